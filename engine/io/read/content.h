/* What a reader returns, and the dense and sparse arrays that it is made of. */
#pragma once

#include "io/array.h"

/* A reader sets one of the two. Even after a failure, axn_content_clear() frees what is there. */
typedef struct axn_content {
    axn_array *dense;
    axn_sparse *sparse;
    bool bare_first_row; /* of a text table: whole numbers without a point, so perhaps a header */
    bool bare_first_column;
} axn_content;

void axn_content_clear(axn_content *content);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(axn_content, axn_content_clear)

/* Each checks that the values are finite, and takes them out of content. */
axn_status axn_content_to_array(axn_content *content, axn_array **out, axn_error *err);
axn_status axn_content_to_sparse(axn_content *content, axn_sparse **out, axn_error *err);

/* Makes *block, a pointer to any type, hold count items, if the machine has room for them. */
axn_status axn_resize(void *block, int64_t count, size_t item_size, axn_error *err);

/* The values are not set. A scalar becomes one value of rank 1. */
axn_status axn_array_create(int rank, const int64_t *shape, axn_array **out, axn_error *err);
int64_t axn_array_count(const axn_array *array);

/* Copies count values to their row-major places, from position first of column-major order on. */
void axn_array_set_column_major(axn_array *array, int64_t first, int64_t count,
                                const double *values);

axn_status axn_sparse_check_size(int64_t n_rows, int64_t n_columns, int64_t n_entries,
                                 axn_error *err);

/* row_start is zeroed; the entries are not set. */
axn_status axn_sparse_create(int64_t n_rows, int64_t n_columns, int64_t n_entries, axn_sparse **out,
                             axn_error *err);

/* Checks compressed rows that came from a file, sorts them, sums repeats and drops zeros. */
axn_status axn_sparse_tidy(axn_sparse *matrix, int64_t n_entries, axn_error *err);

/* Entries in any order, with indices from 0. */
typedef struct axn_triplets {
    int64_t n_rows, n_columns, count;
    int32_t *row, *column;
    double *values;
} axn_triplets;

/* Makes room for capacity entries. */
axn_status axn_triplets_reserve(axn_triplets *triplets, int64_t capacity, axn_error *err);
void axn_triplets_clear(axn_triplets *triplets);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(axn_triplets, axn_triplets_clear)

axn_status axn_sparse_from_triplets(const axn_triplets *triplets, axn_sparse **out, axn_error *err);
