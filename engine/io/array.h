/* The one array reader, behind every file that a config names.
 *
 * A reference is "path", or "path:name" for one array of a container. A relative path starts at
 * folder. Every value returned is finite. Messages name the file, the place and the cause. */
#pragma once

#include "base/error.h"

#define AXN_MAX_RANK 4

typedef struct axn_array {
    int rank; /* a text table has rank 2 */
    int64_t shape[AXN_MAX_RANK];
    double *values;       /* row-major */
    char **row_labels;    /* NULL, or shape[0] of them and a NULL */
    char **column_labels; /* NULL, or shape[1] of them and a NULL */
} axn_array;

/* Compressed rows without zeros; the columns of a row rise. */
typedef struct axn_sparse {
    int32_t n_rows, n_columns;
    int64_t *row_start;   /* [n_rows + 1] */
    int32_t *column;      /* [row_start[n_rows]] */
    double *values;       /* [row_start[n_rows]] */
    char **row_labels;    /* as in axn_array */
    char **column_labels; /* as in axn_array */
} axn_sparse;

void axn_array_free(axn_array *array);
void axn_sparse_free(axn_sparse *matrix);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(axn_array, axn_array_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(axn_sparse, axn_sparse_free)

/* The file or folder that a reference names, without its ":name". Free it with g_free(). */
char *axn_reference_path(const char *reference, const char *folder);

axn_status axn_array_read(const char *reference, const char *folder, axn_array **out,
                          axn_error *err);

/* Reads any matrix. A sparse file is never made dense on the way. Meant for square matrices: a
 * first row or column of a text table that only counts 0, 1, 2... is dropped if that makes it so.
 */
axn_status axn_sparse_read(const char *reference, const char *folder, axn_sparse **out,
                           axn_error *err);

/* Reads a TVB connectivity, zip or folder. The weights carry the region labels, if it has any.
 * *lengths and *centres ([region, 3]) are NULL where it has none. */
axn_status axn_tvb_read(const char *path, const char *folder, axn_sparse **weights,
                        axn_sparse **lengths, axn_array **centres, axn_error *err);

axn_status axn_sparse_transpose(const axn_sparse *matrix, axn_sparse **out, axn_error *err);
