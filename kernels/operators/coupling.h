/* The stand-alone delayed coupling. Its two phases are two launches, so that every node is written
 * before any is read. A row is a node's coupled variable, and a column is a simulation. */
#pragma once

#include "kernels/operators/walk.h"

INLINE real fused(real a, real b, real c) { return fma(a, b, c); }

#include "kernels/step/delay.h"

#define COUPLING_STRIP (ON_CPU ? 256 : 1)

INLINE int64_t state_row(coupling_job job, int64_t node, int32_t variable) {
    return job.state_start + (node * job.n_variables + variable) * job.n_columns;
}

INLINE int64_t ring_row(coupling_job job, int64_t node, int64_t slot, int64_t c) {
    return job.ring_start + ((node * job.horizon + slot) * job.n_coupled + c) * job.n_columns;
}

KERNEL write_ring(coupling_job job, GLOBAL const int32_t *coupled, GLOBAL const real *state,
                  GLOBAL real *ring) {
    FOR_GRID_SHARE (share, job.n_nodes * job.n_coupled * job.n_columns) {
        FOR_PIECES (piece, share, job.n_columns) {
            int64_t node = piece.row / job.n_coupled, c = piece.row - node * job.n_coupled;
            GLOBAL const real *from = state + state_row(job, node, coupled[c]);
            GLOBAL real *to = ring + ring_row(job, node, job.slot, c);
            FOR_EACH (j, piece) to[j] = from[j];
        }
    }
}

INLINE void sum_strip(coupling_job job, int64_t c, int64_t width, GLOBAL const coupling_edge *edge,
                      GLOBAL const coupling_edge *end, GLOBAL const real *own,
                      GLOBAL const real *ring, GLOBAL real *out) {
    real sum[COUPLING_STRIP];
    FOR_RANGE (j, 0, width) sum[j] = 0;
    for (; edge < end; edge++) {
        uint32_t size = (uint32_t)job.horizon;
        uint32_t slot = ring_wrap((uint32_t)job.slot + size - edge->delay, size);
        GLOBAL const real *sent = ring + ring_row(job, edge->source, slot, c);
        real weight = edge->weight;
        FOR_RANGE (j, 0, width)
            sum[j] = add_edge(sum[j], weight, job.ai * own[j] + job.aj * sent[j] + job.intercept);
    }
    FOR_RANGE (j, 0, width) out[j] = job.slope * sum[j] + job.offset;
}

KERNEL sum_delayed(coupling_job job, GLOBAL const int32_t *coupled, GLOBAL const real *state,
                   GLOBAL const real *ring, GLOBAL const int64_t *first_edges,
                   GLOBAL const coupling_edge *edges, GLOBAL real *outs) {
    FOR_GRID_SHARE (share, job.n_nodes * job.n_coupled * job.n_columns) {
        FOR_PIECES (piece, share, job.n_columns) {
            int64_t node = piece.row / job.n_coupled, c = piece.row - node * job.n_coupled;
            GLOBAL const real *own = state + state_row(job, node, coupled[c]);
            GLOBAL real *out = outs + job.out_start + piece.row * job.n_columns;
            for (int64_t j = piece.from; j < piece.to; j += COUPLING_STRIP)
                sum_strip(job, c, ON_CPU ? least(COUPLING_STRIP, piece.to - j) : 1,
                          edges + first_edges[node], edges + first_edges[node + 1], own + j,
                          ring + j, out + j);
        }
    }
}
