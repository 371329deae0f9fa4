/* On a GPU a cell is one node in one run. A work-item holds ITEM_RUNS neighbouring lanes of a
 * node, and the lanes of a node are neighbouring work-items, so that delayed reads coalesce. */
#pragma once

#include "kernels/step/delay.h"
#include "kernels/step/launch.h"
#include "kernels/step/node.h"
#include "kernels/step/philox.h"

#define LANE_ITEMS (LANES / ITEM_RUNS)
#define N_RUN_CONSTANTS (N_CONSTANTS - N_UNIFORM_CONSTANTS - N_NODE_CONSTANTS)

/* Passed by value, so that they take no registers. */
typedef struct uniform_constants {
    scalar value[N_UNIFORM_CONSTANTS + 1];
} uniform_constants;

typedef struct place {
    int tile, node, lane;
} place;

typedef struct context {
    const axn_step_launch *launch;
    const uniform_constants *uniforms;
    GLOBAL scalar *signals;
    GLOBAL const scalar *tables;
    GLOBAL const int32_t *indices;
    GLOBAL int32_t *control;
    GLOBAL scalar *samples;
} context;

#define STEP_PARAMETERS                                                                            \
    GLOBAL scalar *signals, GLOBAL const scalar *RESTRICT tables,                                  \
        GLOBAL const int32_t *RESTRICT indices, GLOBAL int32_t *control,                           \
        GLOBAL scalar *RESTRICT samples, const axn_step_launch launch,                             \
        const uniform_constants uniforms, const int32_t phase
#define STEP_CONTEXT                                                                               \
    { &launch, &uniforms, signals, tables, indices, control, samples }

/* The first of this work-item's cells. */
INLINE place own_place(void) {
    const int groups_per_tile = PADDED_NODES * LANE_ITEMS / GROUP_ITEMS, group = (int)GROUP_ID;
    int item = group % groups_per_tile * GROUP_ITEMS + ITEM_ID;
    place at = {group / groups_per_tile, item / LANE_ITEMS, item % LANE_ITEMS * ITEM_RUNS};
    return at;
}

INLINE place next_lane(place at, int count) {
    at.lane += count;
    return at;
}

INLINE int tile_of(place at) { return at.tile; }

INLINE GLOBAL scalar *component_of(const context *c, int64_t signal, int n_components,
                                   int component, place at) {
    return c->signals + signal +
           ((int64_t)at.tile * n_components + component) * PADDED_NODES * LANES;
}

INLINE real load_cell(const context *c, int64_t signal, int n_components, int component, place at) {
    return component_of(c, signal, n_components, component, at)[at.node * LANES + at.lane];
}

INLINE void store_cell(const context *c, int64_t signal, int n_components, int component, place at,
                       real value) {
    component_of(c, signal, n_components, component, at)[at.node * LANES + at.lane] = value;
}

INLINE void store_row(const context *c, int64_t position, place at, real value) {
    c->signals[position + at.node * LANES + at.lane] = value;
}

INLINE real load_table(const context *c, int64_t table, int64_t row, place at) {
    return c->tables[table + row * PADDED_NODES + at.node];
}

INLINE real load_weight(const context *c, int64_t slot, place at) {
    if (PLASTIC) slot = (at.tile * c->launch->network.n_slots + slot) * LANES + at.lane;
    return c->signals[c->launch->weights + slot];
}

INLINE void store_sample(const context *c, int64_t output, int n_rows, int row, place at,
                         real value) {
    if (at.node >= NODES) return;
    c->samples[output + (((int64_t)at.tile * n_rows + row) * NODES + at.node) * LANES + at.lane] =
        value;
}

INLINE void load_run_constants(const context *c, place at, real *k) {
    EACH (i, N_UNIFORM_CONSTANTS) k[i] = c->uniforms->value[i];
    EACH (i, N_RUN_CONSTANTS)
        k[N_UNIFORM_CONSTANTS + i] =
            c->signals[c->launch->run_constants + ((int64_t)at.tile * N_RUN_CONSTANTS + i) * LANES +
                       at.lane];
}

/* The draws of step n's group of four, for one variable. */
INLINE void draw_four(const context *c, place at, int variable, int64_t n, real *draw) {
    uint32_t stream = (uint32_t)c->control[c->launch->streams + at.tile * LANES + at.lane];
    uint32_t word[4] = {STEP_WORD(n), stream, VARIABLE_WORD(variable, n), (uint32_t)at.node};
    philox(word, c->launch->seed);
    EACH (pair, 2) {
        real radius = fn_sqrt(-2 * fn_log(((scalar)(word[2 * pair] >> 1) + 0.5f) * 0x1p-31f));
        real half_turns = (scalar)(int32_t)(word[2 * pair + 1] << 1) * 0x1p-32f;
        draw[2 * pair] = radius * sin_of_pi_times(half_turns);
        draw[2 * pair + 1] =
            (word[2 * pair + 1] >> 31 ? -radius : radius) * cos_of_pi_times(half_turns);
    }
}

/* Returns whether there was one. */
INLINE bool record_failure(const context *c, place at, int row, const node_state *s) {
    if (check_health(s, 0) == 0 || at.node >= NODES) return false;
    GLOBAL int32_t *failure = c->control + c->launch->failures + at.tile * LANES + at.lane;
    int first = N_VARIABLES;
    EACH (v, N_VARIABLES)
        if (first == N_VARIABLES && !isfinite(s->value[v])) first = v;
    if (first == N_VARIABLES) return false;
    ATOMIC_MIN(failure, ((uint32_t)row * NODES + at.node) * N_VARIABLES + first);
    return true;
}

INLINE GLOBAL scalar *rings_of(const context *c, place at) {
    return c->signals + c->launch->rings + at.tile * c->launch->ring_slots * (N_CHANNELS * LANES);
}

/* Where a slot is in a tile's rings, once they have slid on to position. */
INLINE int64_t ring_index(const context *c, int channel, uint32_t slot, uint32_t position,
                          place at) {
    uint32_t size = (uint32_t)c->launch->ring_slots;
    return ((int64_t)channel * size + ring_wrap(slot + position, size)) * LANES + at.lane;
}

/* A node's entries in a list are SLICE_ROWS apart. */
INLINE int first_entry(const context *c, const axn_edge_list *list, place at) {
    return c->indices[list->slice_start + at.node / SLICE_ROWS] + at.node % SLICE_ROWS;
}

INLINE int end_entry(const context *c, const axn_edge_list *list, place at) {
    return c->indices[list->slice_start + at.node / SLICE_ROWS + 1];
}

INLINE int deepest_in(const context *c, place at) {
    return c->indices[c->launch->network.depth + at.node];
}

/* Writes what a node sent age steps before the launch's first. */
INLINE void store_past(const context *c, place at, int64_t n, int age, const real *sent) {
    uint32_t slot = c->indices[c->launch->network.head + at.node] - 1 - age;
    EACH (ch, N_CHANNELS)
        rings_of(c, at)[ring_index(c, ch, slot, (uint32_t)c->launch->ring_position, at)] = sent[ch];
}

#include "kernels/step/monitor.h"
#include "kernels/step/signals.h"

#define GPU_KERNEL(name) KERNEL_OF_SIZE(GROUP_ITEMS) name
