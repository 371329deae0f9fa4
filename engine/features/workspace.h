/* The memory in which one thread computes a feature, and the computations. */
#pragma once

#include "features/feature.h"
#include "signal/ops.h"

/* Doubles that both the host and the operators can reach. */
typedef struct axn_area {
    double *values;
    axn_span span;
} axn_area;

static inline axn_area axn_area_at(axn_area area, int64_t offset) {
    return (axn_area){area.values + offset, {area.span.buffer, area.span.start + offset}};
}

typedef struct axn_workspace {
    axn_ops *ops;
    axn_area signal;  /* [n_samples, width], with room for the band-pass's padding around it */
    axn_area scratch; /* as much as the computation asks for */
    axn_area data;    /* the feature */
    double *per_node; /* [2, width] */
    axn_cause cause;  /* why the feature is undefined */
    int32_t node;
} axn_workspace;

/* Notes the first cause, and has the value false. */
bool axn_undefined(axn_workspace *work, axn_cause cause, int64_t node);

/* Puts a feature's samples into work->signal, filtered if it has a band. False if one is not
 * finite. */
bool axn_signal_load(axn_workspace *work, const axn_feature *feature, axn_precision precision,
                     const void *series);

/* Subtracts each column's mean, which leaves a constant column exactly 0. in may be out. moments
 * gets the means, and then the sums of squares. */
void axn_signal_centre(const double *in, int64_t n_rows, int64_t width, double *out,
                       double *moments);

/* Butterworth, forwards and backwards. Uses the padding around signal, and state [2, width]. */
void axn_band_pass(const axn_feature *feature, double *signal, double *state);

/* Each computation fills work->data from work->signal, which it may overwrite. */
double axn_connectivity_scratch(const axn_feature *feature); /* doubles */
axn_status axn_compute_fc(axn_workspace *work, const axn_feature *feature, axn_error *err);
axn_status axn_compute_fcd(axn_workspace *work, const axn_feature *feature, axn_error *err);

/* Fourier transforms of the length that one feature needs. */
typedef struct axn_fourier axn_fourier;

double axn_fourier_memory(const axn_feature *feature); /* bytes */
axn_status axn_fourier_create(const axn_feature *feature, axn_fourier **out, axn_error *err);
void axn_fourier_free(axn_fourier *fourier);

/* Their scratch is the size of the signal. */
axn_status axn_compute_spectrum(axn_workspace *work, const axn_feature *feature,
                                axn_fourier *fourier, axn_error *err);
axn_status axn_compute_synchrony(axn_workspace *work, const axn_feature *feature,
                                 axn_fourier *fourier, axn_error *err);
