/* The elementwise functions of dense matrices, listed as MAPS in jobs.h. */
#pragma once

#include "kernels/operators/walk.h"

#define MAP_CASE(name, value)                                                                      \
    case MAP_##name:                                                                               \
        FOR_EACH (j, piece) out[j] = (real)(value);                                                \
        break;

KERNEL map_elements(map_job job, GLOBAL const real *xs, GLOBAL const real *ys, GLOBAL real *outs) {
    real s = job.scalar;
    FOR_GRID_SHARE (share, job.rows * job.columns) {
        FOR_PIECES (piece, share, job.columns) {
            GLOBAL const real *x = xs + job.x_start + piece.row * job.columns;
            GLOBAL const real *y = ys + job.y_start + piece.row * job.y_row;
            GLOBAL real *out = outs + job.out_start + piece.row * job.columns;
            switch (job.function) {
                MAPS(MAP_CASE)
            default: break;
            }
        }
    }
}
