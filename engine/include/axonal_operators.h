/* Axonal's operator kernels, on the CPU, CUDA or OpenCL. docs/operators.md defines each of them.
 *
 * Data is float32 and row-major, indices start at 0, and sizes and strides count elements. A bad
 * shape, index or overlap is AXN_ERR_INPUT, and nothing is changed. Operands must come from one
 * context. Objects may be freed in any order, and the free functions accept NULL. */
#ifndef AXONAL_OPERATORS_H
#define AXONAL_OPERATORS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "axonal.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A device and its kernels. A context and its objects serve one thread at a time; threads with a
 * context each work at once. Work happens in the order of the calls, and on a GPU a call may
 * return before it is done. Whatever hands data to the host waits for it. */
typedef struct axn_context axn_context;

/* backend is "cpu", "cuda" or "opencl"; devices count from 0. */
AXN_API axn_status axn_context_open(const char *backend, int device, axn_context **out,
                                    axn_error *err);
AXN_API axn_status axn_context_wait(axn_context *context, axn_error *err);
AXN_API void axn_context_close(axn_context *context);

/* ---- Ragged arrays: one buffer and a table of matrices in it ---- */

typedef struct axn_ragged axn_ragged;
typedef enum axn_element_type { AXN_ELEMENT_FLOAT32, AXN_ELEMENT_INT32 } axn_element_type;

/* item[i, j] = buffer[start + i * row_stride + j * column_stride]. rows may be 0, columns is at
 * least 1, and a stride may be negative but not 0. */
typedef struct axn_item {
    int64_t start, rows, columns, row_stride, column_stride;
} axn_item;

/* Lays n_items contiguous matrices back to back. With columns NULL, each is a column. data[k] holds
 * item k; where data or data[k] is NULL, the item is zeroed. */
AXN_API axn_status axn_ragged_create(axn_context *context, axn_element_type type, int64_t n_items,
                                     const int64_t *rows, const int64_t *columns,
                                     const void *const *data, axn_ragged **out, axn_error *err);
AXN_API void axn_ragged_free(axn_ragged *ragged);
AXN_API int64_t axn_ragged_count(const axn_ragged *ragged);
AXN_API axn_status axn_ragged_item(const axn_ragged *ragged, int64_t number, axn_item *item,
                                   axn_error *err);

/* Appends an item that lies in the existing buffer, and gives its number unless that is NULL. */
AXN_API axn_status axn_ragged_add_view(axn_ragged *ragged, axn_item view, int64_t *number,
                                       axn_error *err);

/* A new table over the same buffer. Numbers may repeat. */
AXN_API axn_status axn_ragged_select(const axn_ragged *ragged, const int64_t *numbers,
                                     int64_t count, axn_ragged **out, axn_error *err);

/* Copy an item to or from contiguous host memory of count elements, which must be its size. */
AXN_API axn_status axn_ragged_read(const axn_ragged *ragged, int64_t number, void *to,
                                   int64_t count, axn_error *err);
AXN_API axn_status axn_ragged_write(axn_ragged *ragged, int64_t number, const void *from,
                                    int64_t count, axn_error *err);

enum {
    AXN_INC_OVERWRITE = 1, /* y = alpha * a * x; the old y is not read */
    AXN_INC_OUTER = 2      /* a and x are columns, and the product is a[i] * x[j] */
};
enum { AXN_CLIP_NONE = 0, AXN_CLIP_NEGATIVES = 1, AXN_CLIP_POSITIVES = 2 }; /* which become 0 */

/* For every item k, in one launch: y = clip(decay[k] * y + alpha[k] * (a * x)), where a and x are
 * broadcast. alpha, decay and clip may be NULL, for 1, 1 and AXN_CLIP_NONE. No y may overlap
 * another, or an a or x, except that an item's a or x may be its y, element for element. To
 * repeat a launch without checking it again, use a plan. */
AXN_API axn_status axn_elementwise_inc(const axn_ragged *a, const axn_ragged *x, axn_ragged *y,
                                       const float *alpha, const float *decay, const int32_t *clip,
                                       unsigned flags, axn_error *err);

/* ---- Plans: operators on the items of one ragged array, ordered and merged into launches ---- */

typedef struct axn_signal_plan axn_signal_plan;

/* On overlapping memory, a step does the sets, then the incs, then the reads, then the updates. */
typedef enum axn_signal_role { AXN_ROLE_SET, AXN_ROLE_INC, AXN_ROLE_UPDATE } axn_signal_role;

AXN_API axn_status axn_signal_plan_create(axn_ragged *signals, axn_signal_plan **out,
                                          axn_error *err);
AXN_API void axn_signal_plan_free(axn_signal_plan *plan);

/* Adds an elementwise_inc that reads items a and x, and sets, increments or updates item y. A set
 * always overwrites, an increment never does, and an update does if flags say so. An element
 * has at most one setter and one updater. */
AXN_API axn_status axn_signal_plan_add(axn_signal_plan *plan, axn_signal_role role, int64_t a,
                                       int64_t x, int64_t y, float alpha, float decay, int32_t clip,
                                       unsigned flags, axn_error *err);

/* Orders the operators, unless that is done, and counts a step's launches. A cycle is an error.
 * n_launches may be NULL. */
AXN_API axn_status axn_signal_plan_build(axn_signal_plan *plan, int64_t *n_launches,
                                         axn_error *err);

/* Builds the plan if need be, and replays its launches n_steps times. */
AXN_API axn_status axn_signal_plan_run(axn_signal_plan *plan, int64_t n_steps, axn_error *err);

/* ---- Dense matrices ----
 *
 * From axn_matrix_unary() on, a result goes to *out: if that is NULL, to a new matrix, and
 * otherwise into the matrix there, which must have the right shape. Elementwise operations and
 * softmax may work in place; any other overlap of result and operand is an error. */

typedef struct axn_matrix axn_matrix;

AXN_API axn_status axn_matrix_empty(axn_context *context, int64_t rows, int64_t columns,
                                    axn_matrix **out, axn_error *err);
AXN_API axn_status axn_matrix_ones(axn_context *context, int64_t rows, int64_t columns,
                                   axn_matrix **out, axn_error *err);

/* A new matrix of from[i * row_stride + j * column_stride]. */
AXN_API axn_status axn_matrix_upload(axn_context *context, const float *from, int64_t rows,
                                     int64_t columns, int64_t row_stride, int64_t column_stride,
                                     axn_matrix **out, axn_error *err);

/* A new matrix that shares rows [first, end) with its parent. end may be AXN_ALL_ROWS. */
#define AXN_ALL_ROWS INT64_MAX
AXN_API axn_status axn_matrix_view(axn_matrix *parent, int64_t first, int64_t end, axn_matrix **out,
                                   axn_error *err);
AXN_API void axn_matrix_free(axn_matrix *matrix);
AXN_API int64_t axn_matrix_rows(const axn_matrix *matrix);
AXN_API int64_t axn_matrix_columns(const axn_matrix *matrix);

/* Copy to or from contiguous host memory of count elements, which must be the matrix's size. */
AXN_API axn_status axn_matrix_download(const axn_matrix *matrix, float *to, int64_t count,
                                       axn_error *err);
AXN_API axn_status axn_matrix_write(axn_matrix *matrix, const float *from, int64_t count,
                                    axn_error *err);

/* A bracketed line for each row, with six decimals, and then a blank line. */
AXN_API axn_status axn_matrix_print(const axn_matrix *matrix, FILE *stream, axn_error *err);

typedef enum axn_unary {
    AXN_UNARY_COPY,
    AXN_UNARY_ABS,
    AXN_UNARY_LOGISTIC,
    AXN_UNARY_LOGISTIC_GRAD, /* x * (1 - x), of the logistic's output */
    AXN_UNARY_RECTIFIED_LINEAR,
    AXN_UNARY_RECTIFIED_LINEAR_GRAD,
    AXN_UNARY_LOG,
    AXN_UNARY_SQRT
} axn_unary;

typedef enum axn_binary {
    AXN_BINARY_ADD,
    AXN_BINARY_SUB,
    AXN_BINARY_MUL,
    AXN_BINARY_DIV,
    AXN_BINARY_SQUARED_DIFFERENCE,
    AXN_BINARY_EQUAL, /* comparisons give 1 or 0 */
    AXN_BINARY_NOT_EQUAL,
    AXN_BINARY_LESS,
    AXN_BINARY_LESS_EQUAL,
    AXN_BINARY_GREATER,
    AXN_BINARY_GREATER_EQUAL
} axn_binary;

/* A NaN makes each of them NaN. A sum of nothing is 0; a maximum or mean of nothing is an error. */
typedef enum axn_reduction { AXN_REDUCE_SUM, AXN_REDUCE_MAX, AXN_REDUCE_MEAN } axn_reduction;

AXN_API axn_status axn_matrix_unary(axn_unary function, const axn_matrix *x, axn_matrix **out,
                                    axn_error *err);
AXN_API axn_status axn_matrix_pow(const axn_matrix *x, float exponent, axn_matrix **out,
                                  axn_error *err);
AXN_API axn_status axn_matrix_binary(axn_binary function, const axn_matrix *x, const axn_matrix *y,
                                     axn_matrix **out, axn_error *err);

/* Adds vector, a row or a column with one value for each column of x, to every row. */
AXN_API axn_status axn_matrix_vector_add(const axn_matrix *x, const axn_matrix *vector,
                                         axn_matrix **out, axn_error *err);
AXN_API axn_status axn_matrix_transpose(const axn_matrix *x, axn_matrix **out, axn_error *err);

/* A copy of rows [first_row, end_row) and columns [first_column, end_column). */
AXN_API axn_status axn_matrix_slice(const axn_matrix *x, int64_t first_row, int64_t end_row,
                                    int64_t first_column, int64_t end_column, axn_matrix **out,
                                    axn_error *err);

/* The matrix product, by BLAS or cuBLAS where they are installed. */
AXN_API axn_status axn_matrix_dot(const axn_matrix *a, const axn_matrix *b, axn_matrix **out,
                                  axn_error *err);

/* Over all elements, to the host. */
AXN_API axn_status axn_matrix_reduce(axn_reduction function, const axn_matrix *x, float *value,
                                     axn_error *err);

/* A column with one value for each row of x, or for each column of x. */
AXN_API axn_status axn_matrix_reduce_rows(axn_reduction function, const axn_matrix *x,
                                          axn_matrix **out, axn_error *err);
AXN_API axn_status axn_matrix_reduce_columns(axn_reduction function, const axn_matrix *x,
                                             axn_matrix **out, axn_error *err);

/* For each row, the lowest column that holds its maximum, or its first NaN. */
AXN_API axn_status axn_matrix_argmax(const axn_matrix *x, axn_matrix **out, axn_error *err);
AXN_API axn_status axn_matrix_softmax(const axn_matrix *x, axn_matrix **out, axn_error *err);

/* out[i, j] is 1 if j is labels[i, 0] truncated, and else 0, for j up to largest_label. */
AXN_API axn_status axn_matrix_one_hot(const axn_matrix *labels, int64_t largest_label,
                                      axn_matrix **out, axn_error *err);

/* Lays lists of weighted rows of embeddings into fields of length elements, cut or padded with
 * zeros. The arrays are on the host: segments and groups are the lists' ends in indices. With no
 * values, every weight is 1. A row of the result is a segment's one list or, in the merged form,
 * its n_groups / n_segments lists. */
AXN_API axn_status axn_tile(const axn_matrix *embeddings, const int32_t *indices, int64_t n_indices,
                            const float *values, int64_t n_values, const int32_t *segments,
                            int64_t n_segments, int64_t length, bool reverse, axn_matrix **out,
                            axn_error *err);
AXN_API axn_status axn_merged_tile(const axn_matrix *embeddings, const int32_t *indices,
                                   int64_t n_indices, const float *values, int64_t n_values,
                                   const int32_t *segments, int64_t n_segments,
                                   const int32_t *groups, int64_t n_groups, int64_t length,
                                   bool reverse, axn_matrix **out, axn_error *err);

/* ---- Tensors: contiguous arrays of up to 16 named axes ----
 *
 * A transpose or broadcast goes to *out: to a new tensor if that is NULL, and otherwise into the
 * tensor there, which must have the right space. */

typedef struct axn_tensor axn_tensor;

/* count must be the product of the extents. */
AXN_API axn_status axn_tensor_upload(axn_context *context, int rank, const char *const *names,
                                     const int64_t *extents, const float *from, int64_t count,
                                     axn_tensor **out, axn_error *err);
AXN_API axn_status axn_tensor_download(const axn_tensor *tensor, float *to, int64_t count,
                                       axn_error *err);
AXN_API void axn_tensor_free(axn_tensor *tensor);

/* For an axis that the tensor lacks, the name is NULL and the extent -1. */
AXN_API int axn_tensor_rank(const axn_tensor *tensor);
AXN_API const char *axn_tensor_name(const axn_tensor *tensor, int axis);
AXN_API int64_t axn_tensor_extent(const axn_tensor *tensor, int axis);
AXN_API bool axn_tensor_same_space(const axn_tensor *a, const axn_tensor *b);

/* names is a permutation of all the tensor's names. */
AXN_API axn_status axn_tensor_transpose(const axn_tensor *tensor, int n_names,
                                        const char *const *names, axn_tensor **out, axn_error *err);

/* Repeats each named axis as a whole, counts[i] times. New names are appended on the right. */
AXN_API axn_status axn_tensor_broadcast(const axn_tensor *tensor, int n_names,
                                        const char *const *names, const int64_t *counts,
                                        axn_tensor **out, axn_error *err);

/* A matrix that shares the tensor's data: the first n_row_axes axes, bracketed, are its rows, and
 * the rest its columns. */
AXN_API axn_status axn_tensor_as_matrix(axn_tensor *tensor, int n_row_axes, axn_matrix **out,
                                        axn_error *err);

/* ---- Delayed coupling of n_nodes nodes, in any number of independent simulations ---- */

typedef struct axn_delayed_coupling axn_delayed_coupling;

/* weights and delays are [n_nodes, n_nodes] on the host; [i, j] is the link from j to i, and its
 * delay is in [0, horizon) steps. horizon is a power of two, at least 2. coupled lists which of a
 * node's n_variables state variables are sent. */
AXN_API axn_status axn_delayed_coupling_create(axn_context *context, int64_t n_nodes,
                                               const float *weights, const int32_t *delays,
                                               int64_t horizon, int64_t n_variables,
                                               const int32_t *coupled, int64_t n_coupled,
                                               axn_delayed_coupling **out, axn_error *err);
AXN_API void axn_delayed_coupling_free(axn_delayed_coupling *coupling);

/* pre(xi, xj) = ai * xi + aj * xj + intercept, at first (0, 1, 0).
 * post(g) = slope * g + offset, at first (1, 0). */
AXN_API void axn_delayed_coupling_set_pre(axn_delayed_coupling *coupling, float ai, float aj,
                                          float intercept);
AXN_API void axn_delayed_coupling_set_post(axn_delayed_coupling *coupling, float slope,
                                           float offset);

/* Writes the state into the ring's slot for this step, and then sums each node's input. Each
 * matrix has a column for each simulation. state has n_nodes * n_variables rows, ring has
 * n_nodes * horizon * n_coupled, and the result, which goes to *out as for dense matrices, has
 * n_nodes * n_coupled. */
AXN_API axn_status axn_delayed_coupling_step(axn_delayed_coupling *coupling, int64_t step,
                                             const axn_matrix *state, axn_matrix *ring,
                                             axn_matrix **out, axn_error *err);

#ifdef __cplusplus
}
#endif

#endif
