/* Delimited text and Matrix Market. Each number must also be the one that strtod reads. */
#include "fuzz.h"
#include "io/read/cells.h"

static void check_numbers(const char *line) {
    g_auto(axn_cells) cells = {0};
    g_assert_true(axn_cells_split(&cells, line, ',', NULL) == AXN_OK);
    for (const axn_cell *cell = cells.items; cell && cell < cells.items + cells.count; cell++) {
        if (!axn_cell_is_number(cell)) continue;
        char *end;
        double expected = g_ascii_strtod(cell->start, &end);
        g_assert_true(end != cell->start + cell->length || expected == cell->value);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    g_autofree char *line = g_strndup((const char *)bytes, size);
    if (line) check_numbers(line);
    check_reader(axn_read_stream, bytes, size);
    return 0;
}
