/* Linear stability of a network of excitatory-inhibitory pairs at rest. */
#pragma once

#include "config/description.h"

/* Near rest, (e, i)' = local (e, i) + input * (sum over edges of gain * the sender's e). */
typedef struct axn_linear_pair {
    double local[2][2];
    double input[2];
} axn_linear_pair;

/* gains is [n_edges]. Two quick tests, which hold for any delays, settle nearly every case. The
 * rest are judged by the eigenvalues of the network without its delays. */
axn_status axn_pairs_are_stable(const axn_linear_pair *pairs, int32_t n_pairs,
                                const axn_connectome *connectome, const double *gains, bool *stable,
                                axn_error *err);
