/* The measured FC and FCD that features are scored against. */
#include <stdlib.h>

#include "config/analysis.h"

/* Files keep correlations to a few digits. */
#define ROUNDING 1e-3

static int64_t size_of(const axn_array *array) {
    int64_t size = 1;
    for (int d = 0; d < array->rank; d++) size *= array->shape[d];
    return size;
}

/* The side of a square matrix, whatever axes of length 1 it has; else 0. */
static int64_t side_of(const axn_array *array) {
    int64_t extents[AXN_MAX_RANK];
    int rank = 0;
    for (int d = 0; d < array->rank; d++)
        if (array->shape[d] != 1) extents[rank++] = array->shape[d];
    return rank == 2 && extents[0] == extents[1] ? extents[0] : 0;
}

/* Mirrors a matrix of which one triangle was saved, and refuses any other asymmetry. */
static axn_status make_symmetric(const axn_setting *file, double *matrix, int64_t side,
                                 axn_error *err) {
    bool has_lower = false, has_upper = false;
    for (int64_t i = 1; i < side; i++) {
        for (int64_t j = 0; j < i; j++) {
            has_lower = has_lower || matrix[i * side + j] != 0;
            has_upper = has_upper || matrix[j * side + i] != 0;
        }
    }
    for (int64_t i = 1; i < side; i++) {
        for (int64_t j = 0; j < i; j++) {
            double *lower = &matrix[i * side + j], *upper = &matrix[j * side + i];
            if (has_lower && has_upper && fabs(*lower - *upper) > ROUNDING)
                return axn_refuse(file, err,
                                  "a matrix of correlations is symmetric, but row %d, column %d "
                                  "holds %g and its mirror image %g",
                                  (int)i + 1, (int)j + 1, *lower, *upper);
            *lower = *upper = has_lower ? *lower : *upper;
        }
    }
    return AXN_OK;
}

static axn_status need_correlation(const axn_setting *file, double value, axn_error *err) {
    if (fabs(value) <= 1 + ROUNDING) return AXN_OK;
    return axn_refuse(file, err,
                      "holds %g, which is not a correlation; if these are Fisher z values, "
                      "take their tanh first",
                      value);
}

static axn_status find_order(axn_loader *loader, const axn_setting *file,
                             const axn_monitor *monitor, char **labels, int32_t **order,
                             axn_error *err) {
    if (!monitor->gain && monitor->sampling != AXN_SAMPLE_WEIGHTS &&
        monitor->width == loader->description->n_regions)
        return axn_region_order(loader, file, labels, monitor->width, order, err);
    if (!labels || !monitor->labels || axn_labels_are_positions(labels) ||
        axn_labels_are_positions(monitor->labels))
        return AXN_OK;
    return axn_blame(file, axn_label_order(monitor->labels, labels, order, err), err);
}

/* Labels on one side of the matrix stand for both. */
static axn_status reorder(axn_loader *loader, const axn_setting *file, const axn_monitor *monitor,
                          const axn_array *array, double *target, axn_error *err) {
    g_autofree int32_t *rows = NULL;
    g_autofree int32_t *columns = NULL;
    bool named_rows = array->row_labels && !axn_labels_are_positions(array->row_labels);
    bool named_columns = array->column_labels && !axn_labels_are_positions(array->column_labels);
    AXN_TRY(find_order(loader, file, monitor, named_rows ? array->row_labels : array->column_labels,
                       &rows, err));
    AXN_TRY(find_order(loader, file, monitor,
                       named_columns ? array->column_labels : array->row_labels, &columns, err));
    int64_t side = monitor->width;
    for (int64_t i = 0; i < side; i++)
        for (int64_t j = 0; j < side; j++)
            target[i * side + j] =
                array->values[(rows ? rows[i] : i) * side + (columns ? columns[j] : j)];
    return AXN_OK;
}

axn_status axn_load_fc_target(axn_loader *loader, const axn_setting *file,
                              const axn_monitor *monitor, axn_scoring *scoring, axn_error *err) {
    g_autoptr(axn_array) array = NULL;
    AXN_TRY(axn_load_array(loader, file, &array, err));
    int64_t side = monitor->width;
    if (side_of(array) != side) {
        g_autoptr(GString) shape = g_string_new(NULL);
        for (int d = 0; d < array->rank; d++)
            g_string_append_printf(shape, "%s%" G_GINT64_FORMAT, d ? " x " : "", array->shape[d]);
        return axn_refuse(
            file, err, "expected a %d x %d matrix for monitor %s, but the file has %s",
            monitor->width, monitor->width, monitor->name, array->rank ? shape->str : "one number");
    }
    if (!array->row_labels || !array->column_labels ||
        g_strv_equal((const char *const *)array->row_labels,
                     (const char *const *)array->column_labels))
        AXN_TRY(make_symmetric(file, array->values, side, err)); /* before a triangle is shuffled */
    scoring->n_target = side * side;
    scoring->target = axn_allocate(file, scoring->n_target, sizeof(double), err);
    if (!scoring->target) return AXN_ERR_MEMORY;
    AXN_TRY(reorder(loader, file, monitor, array, scoring->target, err));
    AXN_TRY(make_symmetric(file, scoring->target, side, err));
    for (int64_t i = 1; i < side; i++)
        for (int64_t j = 0; j < i; j++)
            AXN_TRY(need_correlation(file, scoring->target[i * side + j], err));
    if (!axn_triangle_is_uniform(scoring->target, side)) return AXN_OK;
    return axn_refuse(file, err, "has the same value for every pair, so no FC correlates with it");
}

static int rising(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

axn_status axn_load_fcd_target(axn_loader *loader, const axn_setting *file, axn_scoring *scoring,
                               axn_error *err) {
    g_autoptr(axn_array) array = NULL;
    AXN_TRY(axn_load_array(loader, file, &array, err));
    int64_t side = side_of(array), count = size_of(array);
    double *values = scoring->target = g_steal_pointer(&array->values);
    if (side) {
        AXN_TRY(make_symmetric(file, values, side, err));
        count = 0;
        for (int64_t i = 1; i < side; i++)
            for (int64_t j = 0; j < i; j++) values[count++] = values[i * side + j];
    } else {
        for (int d = 0; d < array->rank; d++)
            if (array->shape[d] != 1 && array->shape[d] != count)
                return axn_refuse(file, err,
                                  "expected FCD values in one row or column, or one square FCD "
                                  "matrix; join several subjects' values into one list");
    }
    if (!count) return axn_refuse(file, err, "holds no values");
    for (int64_t i = 0; i < count; i++) AXN_TRY(need_correlation(file, values[i], err));
    qsort(values, (size_t)count, sizeof *values, rising);
    scoring->n_target = count;
    return AXN_OK;
}
