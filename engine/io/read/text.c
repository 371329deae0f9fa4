/* Delimited text, in one pass. The first lines are held back until they have shown the layout. */
#include <inttypes.h>
#include <string.h>

#include "io/read/formats.h"
#include "io/read/labels.h"
#include "io/read/layout.h"
#include "io/read/lines.h"

enum { HEAD_LINES = 64, FEWEST_HEAD_LINES = 12, HEAD_BYTES = 1 << 18, SHOWN_BYTES = 40 };

typedef struct table {
    axn_layout layout;
    axn_cells row;
    axn_content *content;
    int64_t capacity; /* rows */
    GPtrArray *labels;
    int64_t point_line, comma_line; /* the first with each decimal mark, or 0 */
    bool comma_is_decimal;          /* some number rules out a thousands separator */
    char comma_example[SHOWN_BYTES];
} table;

static void table_clear(table *t) {
    axn_cells_clear(&t->row);
    g_ptr_array_unref(t->labels);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(table, table_clear)

static axn_status refuse_cell(const table *t, int64_t line, int64_t column, axn_error *err) {
    const axn_cell *cell = &t->row.items[column];
    int shown = MIN(cell->length, SHOWN_BYTES);
    if (cell->kind == AXN_CELL_EMPTY)
        axn_error_set(
            err,
            "the cell is empty; write 0 if that is what it means, and one separator between cells");
    else if (cell->kind == AXN_CELL_NOT_FINITE)
        axn_error_set(err, "found %.*s, but every value must be finite", shown, cell->start);
    else
        axn_error_set(err,
                      "\"%.*s\" is not a number; write numbers without units or thousands "
                      "separators, put labels in the first row or column, and start notes with #",
                      shown, cell->start);
    axn_error_prefix(err, "line %" PRId64 ", column %" PRId64, line, column + 1);
    return AXN_ERR_INPUT;
}

static void note_comma(table *t, const axn_cell *cell, int64_t line) {
    if (!t->comma_line) {
        t->comma_line = line;
        g_strlcpy(t->comma_example, cell->start, MIN((size_t)cell->length + 1, SHOWN_BYTES));
    }
    if (t->comma_is_decimal) return;
    const char *digits = cell->start + (*cell->start == '-'), *comma = strchr(digits, ',');
    t->comma_is_decimal = t->layout.separator == ';' || *digits == '0' || comma == digits ||
                          comma - digits > 3 || cell->start + cell->length - comma != 4;
}

static axn_status check_decimal_marks(const table *t, axn_error *err) {
    if (t->comma_line && t->point_line)
        return axn_fail(err, AXN_ERR_INPUT,
                        "line %" PRId64 " has a comma in a number (%s) and line %" PRId64
                        " a point; use one decimal mark, and no thousands separators",
                        t->comma_line, t->comma_example, t->point_line);
    if (t->comma_line && !t->comma_is_decimal)
        return axn_fail(err, AXN_ERR_INPUT,
                        "line %" PRId64 ": the comma in %s may mark decimals or thousands; save "
                        "the file with decimal points, and no thousands separators",
                        t->comma_line, t->comma_example);
    return AXN_OK;
}

static axn_status check_row(table *t, int64_t first, int64_t line, axn_error *err) {
    const axn_cell *cells = t->row.items;
    for (int64_t j = 0; j < MIN(t->layout.margin, t->row.count); j++)
        if (cells[j].kind != AXN_CELL_EMPTY && !t->layout.margin_has_sizes)
            return axn_fail(err, AXN_ERR_INPUT,
                            "line %" PRId64 " starts in column %" PRId64
                            ", which is empty in the rows above",
                            line, j + 1);
    for (int64_t j = first; j < t->row.count; j++) {
        if (!axn_cell_is_number(&cells[j])) return refuse_cell(t, line, j, err);
        if (cells[j].kind == AXN_CELL_COMMA) note_comma(t, &cells[j], line);
        if (!t->point_line && cells[j].kind == AXN_CELL_POINT) t->point_line = line;
    }
    int64_t count = MAX(t->row.count - first, 0);
    if (count == t->layout.width) return AXN_OK;
    return axn_fail(err, AXN_ERR_INPUT,
                    "line %" PRId64 " has %" PRId64 " value%s, but other rows have %" PRId64
                    "; every row must be complete, and a note must start with #",
                    line, count, count == 1 ? "" : "s", t->layout.width);
}

static axn_status add_label(GPtrArray *labels, const axn_cell *first, const axn_cell *last,
                            int64_t line, axn_error *err) {
    char *label;
    axn_status status = axn_cells_label(first, last, &label, err);
    if (status == AXN_OK)
        g_ptr_array_add(labels, label);
    else
        axn_error_prefix(err, "line %" PRId64, line);
    return status;
}

static axn_status add_row(table *t, const char *text, int64_t line, axn_error *err) {
    AXN_TRY(axn_cells_split(&t->row, text, t->layout.separator, err));
    if (t->row.count == 0) return AXN_OK;
    int64_t first = axn_layout_first_value(&t->layout, &t->row), width = t->layout.width;
    AXN_TRY(check_row(t, first, line, err));
    const axn_cell *cells = t->row.items + first;
    if (t->layout.has_labels)
        AXN_TRY(add_label(t->labels, &t->row.items[t->layout.margin], cells - 1, line, err));
    axn_array *array = t->content->dense;
    if (array->shape[0] == t->capacity) {
        int64_t grown = t->capacity + t->capacity / 2 + 1;
        t->capacity = t->capacity < width ? MIN(grown, width) : grown; /* most tables are square */
        AXN_TRY(axn_resize(&array->values, t->capacity * width, sizeof(double), err));
    }
    double *values = array->values + array->shape[0]++ * width;
    for (int64_t j = 0; j < width; j++) values[j] = cells[j].value;
    for (int64_t j = 0; j < width && array->shape[0] == 1; j++)
        t->content->bare_first_row &= cells[j].kind == AXN_CELL_WHOLE;
    t->content->bare_first_column &= cells[0].kind == AXN_CELL_WHOLE;
    return AXN_OK;
}

/* NULL where the labels say nothing. */
static char **take_labels(GPtrArray *labels) {
    if (labels->len == 0) return NULL;
    g_ptr_array_add(labels, NULL);
    if (axn_labels_only_count((char **)labels->pdata)) return NULL;
    return (char **)g_ptr_array_steal(labels, NULL);
}

static axn_status read_header(table *t, const char *text, int64_t line, axn_error *err) {
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    AXN_TRY(axn_cells_split(&t->row, text, t->layout.separator, err));
    for (int64_t j = t->row.count - t->layout.width; j < t->row.count; j++)
        AXN_TRY(add_label(labels, &t->row.items[j], &t->row.items[j], line, err));
    t->content->dense->column_labels = take_labels(labels);
    return AXN_OK;
}

static axn_status read_head(table *t, axn_lines *lines, axn_error *err) {
    g_autoptr(GPtrArray) head = g_ptr_array_new_with_free_func(g_free);
    int64_t numbers[HEAD_LINES];
    size_t bytes = 0;
    while (head->len < (bytes < HEAD_BYTES ? HEAD_LINES : FEWEST_HEAD_LINES)) {
        const char *text;
        AXN_TRY(axn_lines_next(lines, &text, err));
        if (!text) break;
        AXN_TRY(axn_cells_split(&t->row, text, AXN_BLANKS, err));
        if (t->row.count == 0 || !text[strspn(text, " \t,;|\"")]) continue;
        numbers[head->len] = lines->number;
        g_ptr_array_add(head, g_strdup(text));
        bytes += strlen(text);
    }
    if (head->len == 0) return AXN_OK;
    char **texts = (char **)head->pdata;
    AXN_TRY(axn_layout_find(texts, (int)head->len, &t->layout, err));
    int header = t->layout.header;
    if (header >= 0) AXN_TRY(read_header(t, texts[header], numbers[header], err));
    for (int i = t->layout.first_row; i < (int)head->len; i++)
        AXN_TRY(add_row(t, texts[i], numbers[i], err));
    return AXN_OK;
}

axn_status axn_read_text(axn_stream *stream, axn_content *out, axn_error *err) {
    g_auto(axn_lines) lines = {.stream = stream};
    g_auto(table) t = {.content = out, .labels = g_ptr_array_new_with_free_func(g_free)};
    axn_array *array = out->dense = g_new0(axn_array, 1);
    out->bare_first_row = out->bare_first_column = true;
    AXN_TRY(read_head(&t, &lines, err));
    for (;;) {
        const char *text;
        AXN_TRY(axn_lines_next(&lines, &text, err));
        if (!text) break;
        AXN_TRY(add_row(&t, text, lines.number, err));
    }
    if (array->shape[0] == 0) return axn_fail(err, AXN_ERR_INPUT, "the file holds no numbers");
    AXN_TRY(check_decimal_marks(&t, err));
    array->rank = 2;
    array->shape[1] = t.layout.width;
    array->row_labels = take_labels(t.labels);
    return axn_resize(&array->values, axn_array_count(array), sizeof(double), err);
}
