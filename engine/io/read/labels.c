#include "io/read/labels.h"

#include <math.h>
#include <string.h>

enum { FEWEST_NUMBERED = 3 }; /* a shorter run of 0, 1... is too likely to be data */

bool axn_labels_only_count(char **labels) {
    guint64 first = strcmp(labels[0], "1") == 0;
    for (guint64 i = 0; labels[i]; i++)
        if (!g_ascii_string_to_unsigned(labels[i], 10, first + i, first + i, NULL, NULL))
            return false;
    return true;
}

axn_status axn_labels_check_order(const axn_array *table, axn_error *err) {
    char **rows = table->row_labels, **columns = table->column_labels;
    if (!rows || !columns || table->shape[0] != table->shape[1]) return AXN_OK;
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **label = rows; *label; label++) g_hash_table_add(known, *label);
    for (char **label = columns; *label; label++)
        if (!g_hash_table_contains(known, *label)) return AXN_OK;
    for (int i = 0; rows[i] && columns[i]; i++)
        if (strcmp(rows[i], columns[i]) != 0)
            return axn_fail(err, AXN_ERR_INPUT,
                            "row %d is \"%s\" but column %d is \"%s\"; put the rows and columns in "
                            "the same order",
                            i + 1, rows[i], i + 1, columns[i]);
    return AXN_OK;
}

static bool counts(const double *values, int64_t count, int64_t stride) {
    if (count < FEWEST_NUMBERED || (values[0] != 0 && values[0] != 1)) return false;
    for (int64_t i = 1; i < count; i++)
        if (values[i * stride] != values[0] + (double)i) return false;
    return true;
}

static bool has_fractions(const axn_array *table) {
    for (int64_t k = 0, count = axn_array_count(table); k < count; k++)
        if (table->values[k] != floor(table->values[k])) return true;
    return false;
}

static void drop_first_label(char **labels) {
    if (!labels) return;
    size_t n_after = g_strv_length(labels);
    g_free(labels[0]);
    memmove(labels, labels + 1, n_after * sizeof *labels);
}

axn_status axn_labels_drop_numbering(axn_content *content, axn_error *err) {
    axn_array *table = content->dense;
    int64_t n_rows = table->shape[0], width = table->shape[1];
    double *values = table->values;
    bool maybe_header = content->bare_first_row && !table->column_labels;
    bool maybe_index = content->bare_first_column && !table->row_labels;
    if (maybe_header && n_rows == width + 1 && counts(values, width, 1)) {
        memmove(values, values + width, (size_t)(width * width) * sizeof *values);
        drop_first_label(table->row_labels);
        table->shape[0]--;
    } else if (maybe_index && width == n_rows + 1 && counts(values, n_rows, width)) {
        for (int64_t i = 0; i < n_rows; i++)
            memmove(values + i * n_rows, values + i * width + 1, (size_t)n_rows * sizeof *values);
        drop_first_label(table->column_labels);
        table->shape[1]--;
    } else if (maybe_header && maybe_index && n_rows == width && counts(values + 1, width - 1, 1) &&
               counts(values + width, n_rows - 1, width) && has_fractions(table)) {
        return axn_fail(err, AXN_ERR_INPUT,
                        "the first row and column count 1, 2, 3..., so they may be region numbers; "
                        "if so, empty the top left cell, and if they are data, write it as 0.0 or "
                        "with another decimal point");
    }
    return AXN_OK;
}
