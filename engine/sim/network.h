/* One connectome at one conduction speed, laid out for the kernels. */
#pragma once

#include "sim/edge_list.h"
#include "sim/layout.h"

typedef struct axn_network {
    int connectome;
    double speed;
    int64_t n_edges;
    axn_packed_edges packed;
    axn_network_places places;
    int32_t *head, *depth; /* [padded_regions] */
    int64_t ring_slots;    /* before any room to slide in */
    double *row_sum;       /* [n_regions] */
    /* If plastic, positions in the indices. Padding has the row of zeros at both ends. */
    int64_t edge_slots, slot_receivers, slot_senders;
} axn_network;

axn_status axn_network_create(const axn_description *description, const axn_formulas *formulas,
                              const axn_layout *layout, int connectome, double speed,
                              axn_network **out, axn_error *err);
void axn_network_free(axn_network *network);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(axn_network, axn_network_free)

/* Whether some edge needs the step just before, so that all nodes must advance together. */
static inline bool axn_has_step_sums(const axn_network_places *places) {
    return places->near.n_entries || places->dense >= 0;
}
