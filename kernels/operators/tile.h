/* tile: lists of weighted table rows, laid side by side in fields of one length. */
#pragma once

#include "kernels/operators/walk.h"

INLINE void tile_field(tile_job job, row_piece field, int64_t first, int64_t end,
                       GLOBAL const real *table, GLOBAL const int32_t *index,
                       GLOBAL const real *values, GLOBAL real *out) {
    FOR_PIECES (piece, field, job.width) {
        GLOBAL real *to = out + piece.row * job.width;
        if (piece.row >= end - first) {
            FOR_EACH (k, piece) to[k] = 0;
            continue;
        }
        int64_t entry = job.reverse ? end - 1 - piece.row : first + piece.row;
        GLOBAL const real *from = table + index[entry] * job.width;
        real weight = job.has_values ? values[entry] : 1;
        FOR_EACH (k, piece) to[k] = weight * from[k];
    }
}

KERNEL tile_lists(tile_job job, GLOBAL const real *tables, GLOBAL const int32_t *indices,
                  GLOBAL const real *values, GLOBAL const int32_t *ends, GLOBAL real *outs) {
    GLOBAL const int32_t *index = indices + job.index_start;
    FOR_GRID_SHARE (share, job.n_lists * job.length) {
        FOR_PIECES (field, share, job.length) {
            int64_t list = field.row;
            int64_t first = job.has_ends && list > 0 ? ends[list - 1] : 0;
            int64_t end = job.has_ends ? ends[list] : job.n_entries;
            GLOBAL const real *table = tables + job.table_start + list * job.table_size;
            GLOBAL real *out = outs + job.out_start + list * job.length;
            int plain_gather = job.width == 1 && !job.has_ends && !job.has_values && !job.reverse;
            if (ON_CPU && plain_gather) {
                FOR_EACH (entry, field) out[entry] = table[index[entry]];
            } else {
                tile_field(job, field, first, end, table, index, values, out);
            }
        }
    }
}
