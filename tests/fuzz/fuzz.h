/* What the libFuzzer targets share. scripts/fuzz builds and runs them. */
#pragma once

#include <math.h>

#include "io/read/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static inline void check_labels(char **labels, int64_t count) {
    g_assert_true(!labels || g_strv_length(labels) == count);
    for (; labels && *labels; labels++) g_assert_true(g_utf8_validate(*labels, -1, NULL));
}

static inline void check_sparse(const axn_sparse *matrix) {
    check_labels(matrix->row_labels, matrix->n_rows);
    check_labels(matrix->column_labels, matrix->n_columns);
    for (int32_t i = 0; i < matrix->n_rows; i++) {
        int32_t previous = -1;
        for (int64_t k = matrix->row_start[i]; k < matrix->row_start[i + 1]; k++) {
            g_assert_true(matrix->column[k] > previous && matrix->column[k] < matrix->n_columns);
            g_assert_true(isfinite(matrix->values[k]) && matrix->values[k] != 0);
            previous = matrix->column[k];
        }
    }
}

/* Either the bytes are refused with a message, or the matrix keeps the promises of io/array.h. */
static inline void check_reader(axn_status (*read)(axn_stream *, axn_content *, axn_error *),
                                const uint8_t *bytes, size_t size) {
    axn_error err = {0};
    g_autoptr(axn_stream) stream = NULL;
    g_auto(axn_content) content = {0};
    g_autoptr(axn_sparse) matrix = NULL;
    if (axn_stream_open_memory(bytes, size, &stream, &err) == AXN_OK &&
        read(stream, &content, &err) == AXN_OK &&
        axn_content_to_sparse(&content, &matrix, &err) == AXN_OK)
        check_sparse(matrix);
    else
        g_assert_true(err.message[0]);
}
