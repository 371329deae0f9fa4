/* elementwise_inc: y = clip(decay * y + alpha * (a * x)) over all items of a launch. The host has
 * turned broadcasts and outer products into strides of 0, and clips into bounds. */
#pragma once

#include "kernels/operators/walk.h"

typedef struct increment_factors {
    real alpha, decay, low, high;
} increment_factors;

INLINE void increment_piece(row_piece piece, int inc, increment_factors factors,
                            GLOBAL const real *a, int64_t a_step, GLOBAL const real *x,
                            int64_t x_step, GLOBAL real *y, int64_t y_step) {
    FOR_EACH (j, piece) {
        real value = factors.alpha * (a[j * a_step] * x[j * x_step]);
        if (inc) value = factors.decay * y[j * y_step] + value;
        value = factors.low > value ? factors.low : value;
        y[j * y_step] = factors.high < value ? factors.high : value;
    }
}

/* Each common set of strides gets a loop of its own, in which they are constants. */
INLINE void increment_share(range share, int inc, increment_item item, increment_factors factors,
                            GLOBAL const real *as, GLOBAL const real *xs, GLOBAL real *ys) {
    int dense = ON_CPU && item.y.column == 1;
    FOR_PIECES (piece, share, item.columns) {
        GLOBAL const real *a = as + (item.a.start + piece.row * item.a.row);
        GLOBAL const real *x = xs + (item.x.start + piece.row * item.x.row);
        GLOBAL real *y = ys + (item.y.start + piece.row * item.y.row);
        if (dense && item.a.column == 1 && item.x.column == 1)
            increment_piece(piece, inc, factors, a, 1, x, 1, y, 1);
        else if (dense && item.a.column == 0 && item.x.column == 1)
            increment_piece(piece, inc, factors, a, 0, x, 1, y, 1);
        else if (dense && item.a.column == 1 && item.x.column == 0)
            increment_piece(piece, inc, factors, a, 1, x, 0, y, 1);
        else
            increment_piece(piece, inc, factors, a, item.a.column, x, item.x.column, y,
                            item.y.column);
    }
}

KERNEL increment_items(increment_job job, GLOBAL const increment_block *blocks,
                       GLOBAL const increment_item *items, GLOBAL const real *all_factors,
                       GLOBAL const real *a, GLOBAL const real *x, GLOBAL real *y) {
    FOR_BLOCKS (b, job.n_blocks) {
        increment_block block = blocks[b];
        increment_item item = items[block.item];
        GLOBAL const real *own = all_factors + block.item * N_FACTORS;
        increment_factors factors = {own[FACTOR_ALPHA], own[FACTOR_DECAY], own[FACTOR_LOW],
                                     own[FACTOR_HIGH]};
        FOR_GROUP_SHARE (share, block.offset, least(block.offset + INCREMENT_BLOCK, item.size)) {
            if (job.inc)
                increment_share(share, 1, item, factors, a, x, y);
            else
                increment_share(share, 0, item, factors, a, x, y);
        }
    }
}
