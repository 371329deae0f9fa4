/* A value for each node: a number, an array, a file, or regions by label. */
#include <inttypes.h>
#include <string.h>

#include "config/loader.h"

static axn_status check_count(const axn_description *d, const axn_setting *setting, int64_t count,
                              axn_error *err) {
    if (count == d->n_nodes || count == d->n_regions) return AXN_OK;
    const char *file = setting->text ? setting->text : "the list";
    if (d->surface)
        return axn_refuse(setting, err,
                          "%s has %" PRId64 " values, but there are %d vertices in %d regions",
                          file, count, d->n_nodes, d->n_regions);
    return axn_refuse(setting, err, "%s has %" PRId64 " values, but the connectome has %d regions",
                      file, count, d->n_regions);
}

/* given holds count values, of nodes or of regions; order may be NULL. */
static void spread(const axn_description *d, const double *given, int64_t count,
                   const int32_t *order, double *values) {
    for (int32_t node = 0; node < d->n_nodes; node++) {
        int32_t i = count == d->n_nodes ? node : d->surface->region[node];
        values[node] = given[order ? order[i] : i];
    }
}

axn_status axn_load_vector(axn_loader *loader, const axn_setting *file, axn_array **out,
                           int64_t *count, axn_error *err) {
    AXN_TRY(axn_load_array(loader, file, out, err));
    int64_t longest = 1;
    *count = 1;
    for (int axis = 0; axis < (*out)->rank; axis++) {
        *count *= (*out)->shape[axis];
        longest = MAX(longest, (*out)->shape[axis]);
    }
    if (*count == longest) return AXN_OK;
    g_autofree char *shape = axn_shape_text(*out);
    return axn_refuse(file, err, "%s has the shape %s, but one row or one column is needed%s",
                      file->text, shape,
                      (*out)->rank == 2 && (*out)->shape[1] == 2
                          ? "; if its commas are decimal marks, save it with points; if its first "
                            "column numbers the regions, leave that out"
                          : "");
}

static axn_status from_file(axn_loader *loader, const axn_setting *file, axn_range range,
                            double *values, axn_error *err) {
    g_autofree char *path = axn_reference_path(file->text, loader->folder);
    bool numeric = g_regex_match_simple("^ *[-+]?([.,]?[0-9]+[-+0-9.,e ]*|nan|inf)$", file->text,
                                        G_REGEX_CASELESS, 0);
    if (numeric && !g_file_test(path, G_FILE_TEST_EXISTS))
        return axn_refuse(file, err,
                          "\"%s\" is no file; a number is finite, has a decimal point and no "
                          "quotes, and several go in brackets",
                          file->text);
    g_autoptr(axn_array) array = NULL;
    int64_t count;
    AXN_TRY(axn_load_vector(loader, file, &array, &count, err));
    AXN_TRY(check_count(loader->description, file, count, err));
    for (int64_t i = 0; i < count; i++)
        if (!axn_range_holds(range, array->values[i]))
            return axn_refuse(file, err, "value %" PRId64 " of %s is %g, but must be %s", i + 1,
                              file->text, array->values[i], axn_range_text(range));
    bool is_column = array->rank == 0 || array->shape[0] == count;
    g_autofree int32_t *order = NULL;
    AXN_TRY(axn_region_order(loader, file, is_column ? array->row_labels : array->column_labels,
                             count, &order, err));
    spread(loader->description, array->values, count, order, values);
    return AXN_OK;
}

static axn_status from_list(const axn_description *d, const axn_setting *list, axn_range range,
                            double *values, axn_error *err) {
    int count = axn_setting_count(list);
    AXN_TRY(check_count(d, list, count, err));
    g_autofree double *given = g_new0(double, count);
    for (int i = 0; i < count; i++)
        AXN_TRY(axn_as_real(axn_setting_at(list, i), range, &given[i], err));
    spread(d, given, count, NULL, values);
    return AXN_OK;
}

typedef struct regional {
    const axn_description *description;
    axn_label_index *index; /* NULL if the connectome has no labels */
    axn_range range;
    double *values; /* [n_regions]; NAN until given */
} regional;

static axn_status set_region(regional *r, int32_t region, axn_setting *value, axn_error *err) {
    if (!isnan(r->values[region])) return axn_refuse(value, err, "this region is given twice");
    return axn_as_real(value, r->range, &r->values[region], err);
}

static axn_status set_label(regional *r, const char *label, axn_setting *value, axn_error *err) {
    if (!r->index)
        return axn_refuse(value, err,
                          "the connectome has no labels to find '%.100s' in; give regions by "
                          "index from 0, as in regions = ( (3, 1.0) )",
                          label);
    int32_t region = axn_label_find(r->index, label);
    if (region == AXN_LABEL_AMBIGUOUS)
        return axn_refuse(value, err, "several regions are called '%.100s'; give an index", label);
    if (region == AXN_LABEL_ABSENT)
        return axn_refuse_unknown(value, "region", label, (const char **)r->description->labels,
                                  err);
    return set_region(r, region, value, err);
}

static axn_status set_pair(regional *r, const axn_setting *pair, axn_error *err) {
    if (pair->type != AXN_SETTING_LIST || axn_setting_count(pair) != 2)
        return axn_refuse(pair, err, "expected a region and its value, as in (\"rA1\", 1.0)");
    axn_setting *region = axn_setting_at(pair, 0), *value = axn_setting_at(pair, 1);
    if (region->type == AXN_SETTING_TEXT) return set_label(r, region->text, value, err);
    double index;
    AXN_TRY(axn_as_real(region, AXN_NOT_NEGATIVE, &index, err));
    if (index != floor(index) || index >= r->description->n_regions)
        return axn_refuse(region, err, "a region's index is a whole number from 0 to %d",
                          r->description->n_regions - 1);
    return set_region(r, (int32_t)index, value, err);
}

static axn_status set_pairs(regional *r, axn_setting *pairs, axn_error *err) {
    axn_setting_make_list(pairs);
    if (axn_setting_count(pairs) && axn_setting_at(pairs, 0)->type != AXN_SETTING_LIST)
        return set_pair(r, pairs, err);
    for (int i = 0; i < axn_setting_count(pairs); i++)
        AXN_TRY(set_pair(r, axn_setting_at(pairs, i), err));
    return AXN_OK;
}

static axn_status from_labels(const axn_description *d, axn_setting *group, double fallback,
                              axn_range range, double *values, axn_error *err) {
    g_autoptr(axn_label_index) index = d->labels ? axn_label_index_new(d->labels) : NULL;
    g_autofree double *given = g_new(double, d->n_regions);
    for (int32_t i = 0; i < d->n_regions; i++) given[i] = NAN;
    regional r = {.description = d, .index = index, .range = range, .values = given};
    axn_setting *standard = axn_setting_find_any_case(group, "default");
    if (!standard && !isnan(fallback)) standard = axn_setting_add_real(group, "default", fallback);
    for (int i = 0; i < axn_setting_count(group); i++) {
        axn_setting *member = axn_setting_at(group, i);
        if (member == standard)
            AXN_TRY(axn_as_real(member, range, &fallback, err));
        else if (g_ascii_strcasecmp(member->name, "regions") == 0)
            AXN_TRY(set_pairs(&r, member, err));
        else
            AXN_TRY(set_label(&r, member->name, member, err));
    }
    for (int32_t i = 0; i < d->n_regions; i++) {
        if (isnan(given[i])) given[i] = fallback;
        if (isnan(given[i]))
            return axn_refuse(group, err, "some regions are not named, so add a 'default'");
    }
    spread(d, given, d->n_regions, NULL, values);
    return AXN_OK;
}

axn_status axn_load_per_node(axn_loader *loader, axn_setting *setting, double fallback,
                             axn_range range, double **values, axn_error *err) {
    const axn_description *d = loader->description;
    *values = axn_allocate(setting, d->n_nodes, sizeof **values, err);
    if (!*values) return AXN_ERR_INPUT;
    switch (setting->type) {
    case AXN_SETTING_TEXT: return from_file(loader, setting, range, *values, err);
    case AXN_SETTING_LIST: return from_list(d, setting, range, *values, err);
    case AXN_SETTING_GROUP: return from_labels(d, setting, fallback, range, *values, err);
    default:
        AXN_TRY(axn_as_real(setting, range, *values, err));
        for (int32_t node = 1; node < d->n_nodes; node++) (*values)[node] = (*values)[0];
        return AXN_OK;
    }
}

axn_status axn_load_region_mapping(axn_loader *loader, const axn_setting *file, int32_t **region,
                                   int32_t *n_vertices, axn_error *err) {
    int32_t n_regions = loader->description->n_regions;
    g_autoptr(axn_array) array = NULL;
    int64_t count;
    AXN_TRY(axn_load_vector(loader, file, &array, &count, err));
    if (count > AXN_MAX_NODES)
        return axn_refuse(file, err, "%" PRId64 " vertices pass the limit of %d", count,
                          AXN_MAX_NODES);
    *region = axn_allocate(file, count, sizeof **region, err);
    if (!*region) return AXN_ERR_INPUT;
    for (int64_t v = 0; v < count; v++) {
        double value = array->values[v];
        if (value != floor(value) || value < 0 || value >= n_regions)
            return axn_refuse(file, err,
                              "value %" PRId64 " of %s is %g, but regions count from 0 to %d",
                              v + 1, file->text, value, n_regions - 1);
        (*region)[v] = (int32_t)value;
    }
    *n_vertices = (int32_t)count;
    return AXN_OK;
}
