/* Knobs, and the parameters that are made from them. */
#include <string.h>

#include "config/loader.h"

int axn_add_knob(axn_loader *loader, const char *path, double value, axn_knob_rule rule) {
    axn_description *d = loader->description;
    d->knobs = g_renew(axn_knob, d->knobs, d->n_knobs + 1);
    d->knobs[d->n_knobs] = (axn_knob){.path = g_strdup(path), .value = value};
    g_array_append_val(loader->knob_rules, rule);
    return d->n_knobs++;
}

static axn_status load_knob(axn_loader *loader, axn_setting *setting, const char *path,
                            axn_range range, int *knob, axn_error *err) {
    double value;
    AXN_TRY(axn_as_real(setting, range, &value, err));
    axn_knob_rule rule = {.range = range, .given = axn_setting_is_given(setting) ? setting : NULL};
    *knob = axn_add_knob(loader, path, value, rule);
    return AXN_OK;
}

axn_status axn_get_knob(axn_loader *loader, axn_setting *group, const char *key, double fallback,
                        axn_range range, int *knob, axn_error *err) {
    double value;
    AXN_TRY(axn_get_real(group, key, fallback, range, &value, err));
    axn_setting *setting = axn_setting_find(group, key);
    g_autofree char *path = axn_setting_path(setting);
    return load_knob(loader, setting, path, range, knob, err);
}

char *axn_knob_path(const char *path) {
    g_autofree char *trimmed = g_strstrip(g_strdup(path));
    g_auto(GStrv) parts = g_strsplit(trimmed, ".", -1);
    guint count = g_strv_length(parts);
    for (guint i = 0; i < count; i++) {
        char *lower = g_ascii_strdown(parts[i], -1);
        bool fixed_word =
            i == 0 ||
            (i == 1 && !g_strv_contains(AXN_NAMES("model", "coupling", "initial"), parts[0])) ||
            (i >= 2 && i == count - 1 && g_strv_contains(AXN_NAMES("base", "weight"), lower));
        g_free(fixed_word ? parts[i] : lower);
        if (fixed_word) parts[i] = lower;
    }
    if (count > 2 && strcmp(parts[count - 1], "base") == 0)
        g_clear_pointer(&parts[count - 1], g_free);
    return g_strjoinv(".", parts);
}

axn_status axn_find_knob(const axn_loader *loader, const axn_setting *setting, const char *path,
                         int *knob, axn_error *err) {
    const axn_description *d = loader->description;
    g_autofree char *wanted = axn_knob_path(path);
    g_autofree const char **paths = g_new0(const char *, d->n_knobs + 1);
    for (*knob = 0; *knob < d->n_knobs; ++*knob) {
        paths[*knob] = d->knobs[*knob].path;
        if (strcmp(paths[*knob], wanted) == 0) return AXN_OK;
    }
    for (int p = 0; p < d->n_parameters; p++)
        if (strcmp(d->parameters[p].name, wanted) == 0)
            return axn_refuse(setting, err,
                              "%s has a value for each node, which one number would replace; give "
                              "it a base and a map, and vary the base or the map's weight",
                              wanted);
    for (int k = 0; k < d->n_knobs; k++) {
        const char *dot = strchr(paths[k], '.');
        if (dot && strcmp(dot + 1, path) == 0)
            return axn_refuse(setting, err, "give the whole path, as in '%s'", paths[k]);
    }
    return axn_refuse_unknown(setting, "parameter", path, paths, err);
}

static bool is_single_value(const axn_setting *setting) {
    return setting->type == AXN_SETTING_REAL || setting->type == AXN_SETTING_WHOLE ||
           setting->type == AXN_SETTING_BOOLEAN;
}

static bool has_maps(const axn_setting *setting) {
    if (setting->type != AXN_SETTING_GROUP) return false;
    for (int i = 0; i < axn_setting_count(setting); i++)
        if (axn_setting_at(setting, i)->type == AXN_SETTING_GROUP) return true;
    return axn_setting_find_any_case(setting, "base") != NULL;
}

static axn_status load_base(axn_loader *loader, axn_setting *setting, double fallback,
                            axn_range range, axn_parameter *parameter, axn_error *err) {
    if (is_single_value(setting))
        return load_knob(loader, setting, parameter->name, range, &parameter->knob, err);
    return axn_load_per_node(loader, setting, fallback, range, &parameter->values, err);
}

static axn_status load_map(axn_loader *loader, axn_setting *group, axn_map *map, axn_error *err) {
    AXN_TRY(axn_check_keys(group, AXN_NAMES("map", "weight"), err));
    axn_setting *values;
    AXN_TRY(axn_require(group, "map", &values, err));
    AXN_TRY(axn_load_per_node(loader, values, 0, AXN_ANY, &map->values, err));
    return axn_get_knob(loader, group, "weight", 1, AXN_ANY, &map->weight, err);
}

static axn_status load_base_and_maps(axn_loader *loader, axn_setting *group, double fallback,
                                     axn_range range, axn_parameter *parameter, axn_error *err) {
    /* A weighted map could take the value out of its range at some node of some run. */
    if (range == AXN_POSITIVE || range == AXN_ZERO_OR_ONE)
        return axn_refuse(group, err, "must be %s, so it takes no maps", axn_range_text(range));
    axn_setting *base = axn_setting_find_any_case(group, "base");
    if (!base && isnan(fallback)) return axn_require(group, "base", &base, err);
    if (!base) base = axn_setting_add_real(group, "base", fallback);
    AXN_TRY(load_base(loader, base, fallback, range, parameter, err));
    parameter->maps = g_new0(axn_map, axn_setting_count(group));
    for (int i = 0; i < axn_setting_count(group); i++) {
        axn_setting *map = axn_setting_at(group, i);
        if (map != base) AXN_TRY(load_map(loader, map, &parameter->maps[parameter->n_maps++], err));
    }
    g_free(base->name);
    base->name = g_strdup("base");
    group->keys = g_strdupv((char **)AXN_NAMES("base"));
    return AXN_OK;
}

axn_status axn_load_parameter(axn_loader *loader, axn_setting *setting, double fallback,
                              axn_range range, int *parameter, axn_error *err) {
    axn_description *d = loader->description;
    if (d->n_parameters == AXN_MAX_PARAMETERS)
        return axn_refuse(setting, err, "the parameters pass the limit of %d", AXN_MAX_PARAMETERS);
    *parameter = d->n_parameters++;
    d->parameters = g_renew(axn_parameter, d->parameters, d->n_parameters);
    axn_parameter *added = &d->parameters[*parameter];
    *added = (axn_parameter){.name = axn_setting_path(setting), .knob = -1};
    bool is_default = is_single_value(setting) && setting->real == fallback;
    g_ptr_array_add(loader->given, is_default ? NULL : setting);
    if (has_maps(setting)) return load_base_and_maps(loader, setting, fallback, range, added, err);
    return load_base(loader, setting, fallback, range, added, err);
}
