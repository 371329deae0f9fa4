/* What the networks of a job's runs have in common, and their extremes. */
#pragma once

#include <math.h>

#include "config/description.h"

typedef struct axn_survey {
    int64_t runs_per_network; /* on average, the runs that share a connectome and a speed */
    int64_t n_edges;          /* of the largest connectome */
    int64_t history_slots;    /* the largest sum over sources of their longest delay */
    int32_t longest_delay;
    bool has_lengths;
    bool is_dense;         /* no connectome has lengths, and each is better stored as a matrix */
    double worst_rounding; /* ms; with very many speeds, its bound of half a step */
    int64_t n_rounded_to_zero;
} axn_survey;

/* Refuses delays past the limits. */
axn_status axn_survey_networks(const axn_description *description, axn_survey *out, axn_error *err);

static inline double axn_delay_steps(double length, double speed, double dt) {
    return rint(length / speed / dt);
}

static inline bool axn_fills_matrix(int64_t n_edges, int32_t n_nodes) {
    return n_edges * 4 > (int64_t)n_nodes * n_nodes;
}
