/* One pass of a reduction: each row is folded onto its first width columns. Passes repeat until a
 * row, a column or a matrix is one value, which adds in a tree, the same on every device. */
#pragma once

#include "kernels/operators/walk.h"

#define FOLD_STRIP (ON_CPU ? 512 : 1)

/* A NaN wins. */
INLINE real fold_pair(int function, real kept, real value) {
    if (function == FOLD_SUM) return kept + value;
    int better = function == FOLD_MAX ? value > kept : value < kept;
    return (better | (value != value)) ? value : kept;
}

INLINE void fold_piece(fold_job job, int function, row_piece piece, GLOBAL const real *in,
                       GLOBAL real *out) {
    real kept[FOLD_STRIP];
    for (int64_t first = piece.from; first < piece.to; first += FOLD_STRIP) {
        int64_t width = ON_CPU ? least(FOLD_STRIP, piece.to - first) : 1;
        FOR_RANGE (j, 0, width) kept[j] = in[first + j];
        for (int64_t at = first + job.width; at < job.length; at += job.width) {
            int64_t count = ON_CPU ? least(width, job.length - at) : 1;
            FOR_RANGE (j, 0, count) kept[j] = fold_pair(function, kept[j], in[at + j]);
        }
        FOR_RANGE (j, 0, width) out[first + j] = kept[j] / (real)job.divisor;
    }
}

KERNEL fold_rows(fold_job job, GLOBAL const real *ins, GLOBAL real *outs) {
    FOR_GRID_SHARE (share, job.rows * job.width) {
        FOR_PIECES (piece, share, job.width) {
            GLOBAL const real *in = ins + job.in_start + piece.row * job.length;
            GLOBAL real *out = outs + job.out_start + piece.row * job.width;
            if (job.function == FOLD_SUM)
                fold_piece(job, FOLD_SUM, piece, in, out);
            else if (job.function == FOLD_MAX)
                fold_piece(job, FOLD_MAX, piece, in, out);
            else
                fold_piece(job, FOLD_MIN, piece, in, out);
        }
    }
}
