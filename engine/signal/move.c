/* Turning slices, broadcasts, transposes and row look-ups into launches. */
#include "base/rounding.h"
#include "signal/kernels.h"

/* Drops axes of extent 1 and joins those that run on in the input. Returns how many are left. */
static int simplify(int rank, const int64_t *extents, const int64_t *strides, move_axis *axes) {
    int count = 0;
    for (int d = 0; d < rank; d++) {
        if (extents[d] == 1) continue;
        if (count > 0 && axes[count - 1].in == extents[d] * strides[d])
            axes[count - 1] = (move_axis){axes[count - 1].extent * extents[d], strides[d], 0};
        else
            axes[count++] = (move_axis){extents[d], strides[d], 0};
    }
    return count;
}

static int64_t count_patches(const move_job *job) {
    return job->n_planes * divide_up(job->rows.extent, GPU_PATCH_SIDE) *
           divide_up(job->columns.extent, GPU_PATCH_SIDE);
}

axn_status axn_ops_gather(axn_ops *ops, axn_span in, int rank, const int64_t *extents,
                          const int64_t *strides, axn_span out, axn_error *err) {
    for (int d = 0; d < rank; d++)
        if (extents[d] == 0) return AXN_OK;
    move_axis axes[MAX_MOVE_AXES + 1];
    int count = simplify(rank, extents, strides, axes);
    int contiguous = count - 1;
    while (contiguous >= 0 && axes[contiguous].in != 1) contiguous--;
    bool scattered = count > 0 && axes[count - 1].in > 1;
    bool transposing = scattered && contiguous >= 0;
    if (count == 0 || (scattered && !transposing)) axes[count++] = (move_axis){1, 1, 0};

    int64_t size = 1;
    for (int d = count - 1; d >= 0; size *= axes[d--].extent) axes[d].out = size;

    move_job job = {.in_start = in.start, .out_start = out.start, .columns = axes[count - 1]};
    int row_axis = transposing ? contiguous : count - 2;
    job.rows = row_axis >= 0 ? axes[row_axis] : (move_axis){1, 0, 0};
    job.n_planes = size / (job.rows.extent * job.columns.extent);
    for (int d = 0; d < count - 1; d++)
        if (d != row_axis) job.batch[job.n_batch_axes++] = axes[d];
    const axn_buffer *buffers[] = {in.buffer, out.buffer};
    if (!transposing) return axn_ops_launch(ops, AXN_KERNEL_copy_planes, &job, buffers, size, err);
    return axn_ops_launch(ops, AXN_KERNEL_transpose_planes, &job, buffers,
                          count_patches(&job) * AXN_OPERATOR_GROUP_SIZE, err);
}

axn_status axn_ops_transpose(axn_ops *ops, axn_span in, int rank, const int64_t *extents,
                             const int *order, axn_span out, axn_error *err) {
    int64_t strides[MAX_MOVE_AXES], new_extents[MAX_MOVE_AXES], new_strides[MAX_MOVE_AXES];
    int64_t size = 1;
    for (int d = rank - 1; d >= 0; size *= extents[d--]) strides[d] = size;
    for (int d = 0; d < rank; d++) {
        new_extents[d] = extents[order[d]];
        new_strides[d] = strides[order[d]];
    }
    return axn_ops_gather(ops, in, rank, new_extents, new_strides, out, err);
}

axn_status axn_ops_tile_rows(axn_ops *ops, axn_span tables, int64_t n_tables, int64_t n_rows,
                             int64_t width, axn_span index, int64_t n_indices, axn_span out,
                             axn_error *err) {
    tile_job job = {.n_lists = n_tables,
                    .length = n_indices * width,
                    .width = width,
                    .n_entries = n_indices,
                    .table_size = n_rows * width,
                    .table_start = tables.start,
                    .index_start = index.start,
                    .out_start = out.start};
    /* The third and fourth, values and ends, are not read. */
    const axn_buffer *buffers[] = {tables.buffer, index.buffer, tables.buffer, index.buffer,
                                   out.buffer};
    return axn_ops_launch(ops, AXN_KERNEL_tile_lists, &job, buffers, n_tables * job.length, err);
}
