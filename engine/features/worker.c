/* One run's features, from its series to its record. */
#include <math.h>
#include <string.h>

#include "features/workspace.h"

struct axn_feature_worker {
    const axn_features *features;
    axn_precision precision;
    axn_device *device;
    axn_ops *ops;
    axn_buffer *memory;    /* enough for any one feature */
    axn_fourier **fourier; /* [n_features], NULL where unused */
    axn_scorer **scorers;  /* [n_features], NULL where unused */
    char *record;          /* that is being filled */
};

/* The parts of a workspace, in doubles. Floating point, so that an absurd size cannot wrap. */
typedef struct sizes {
    double padding, signal, scratch, data, per_node;
} sizes;

static bool needs_fourier(const axn_feature *feature) {
    return feature->kind == AXN_FEATURE_SPECTRUM ||
           (feature->kind == AXN_FEATURE_KURAMOTO && !feature->is_phase);
}

static sizes sizes_of(const axn_feature *feature) {
    double width = (double)feature->width;
    sizes s = {.padding = (double)axn_feature_padding(feature) * width,
               .signal = (double)feature->n_samples * width,
               .data = width,
               .per_node = 2 * width};
    if (feature->kind == AXN_FEATURE_FC || feature->kind == AXN_FEATURE_FCD) {
        s.scratch = axn_connectivity_scratch(feature);
        s.data = (double)feature->scoring.side * (double)feature->scoring.side;
    }
    if (feature->kind == AXN_FEATURE_SPECTRUM) s.data = width * (double)feature->n_frequencies;
    if (feature->kind == AXN_FEATURE_KURAMOTO) s.data = (double)feature->n_samples;
    if (needs_fourier(feature)) s.scratch = s.signal;
    return s;
}

static double workspace_bytes(const axn_features *features) {
    double most = 0;
    for (int f = 0; f < features->n_features; f++) {
        sizes s = sizes_of(&features->list[f]);
        most = fmax(most, 2 * s.padding + s.signal + s.scratch + s.data + s.per_node);
    }
    return most * sizeof(double);
}

double axn_feature_worker_memory(const axn_features *features) {
    double bytes = workspace_bytes(features);
    for (int f = 0; f < features->n_features; f++) {
        const axn_feature *feature = &features->list[f];
        if (needs_fourier(feature)) bytes += axn_fourier_memory(feature);
        if (feature->scoring.target) bytes += axn_scorer_memory(&feature->scoring);
    }
    return bytes;
}

axn_status axn_feature_worker_create(const axn_features *features, axn_precision precision,
                                     axn_feature_worker **out, axn_error *err) {
    *out = NULL;
    g_autoptr(axn_feature_worker) worker = g_new0(axn_feature_worker, 1);
    worker->features = features;
    worker->precision = precision;
    worker->fourier = g_new0(axn_fourier *, features->n_features);
    worker->scorers = g_new0(axn_scorer *, features->n_features);
    AXN_TRY(axn_device_open(AXN_CPU, 0, &worker->device, err));
    AXN_TRY(axn_ops_create(worker->device, AXN_DOUBLE, &worker->ops, err));
    AXN_TRY(
        axn_buffer_create(worker->device, (size_t)workspace_bytes(features), &worker->memory, err));
    for (int f = 0; f < features->n_features; f++) {
        const axn_feature *feature = &features->list[f];
        if (needs_fourier(feature)) AXN_TRY(axn_fourier_create(feature, &worker->fourier[f], err));
        if (feature->scoring.target)
            AXN_TRY(axn_scorer_create(&feature->scoring, &worker->scorers[f], err));
    }
    *out = g_steal_pointer(&worker);
    return AXN_OK;
}

void axn_feature_worker_free(axn_feature_worker *worker) {
    if (!worker) return;
    for (int f = 0; f < worker->features->n_features; f++) {
        axn_fourier_free(worker->fourier[f]);
        axn_scorer_free(worker->scorers[f]);
    }
    g_free((void *)worker->fourier);
    g_free((void *)worker->scorers);
    axn_buffer_free(worker->memory);
    axn_ops_free(worker->ops);
    axn_device_close(worker->device);
    g_free(worker);
}

static axn_workspace workspace_for(const axn_feature_worker *worker, sizes s) {
    axn_area all = {axn_buffer_host(worker->memory), {worker->memory, 0}};
    axn_workspace work = {.ops = worker->ops, .signal = axn_area_at(all, (int64_t)s.padding)};
    work.scratch = axn_area_at(work.signal, (int64_t)(s.signal + s.padding));
    work.data = axn_area_at(work.scratch, (int64_t)s.scratch);
    work.per_node = work.data.values + (int64_t)s.data;
    return work;
}

/* Every NaN is stored with the same bits. */
static void put(const axn_feature_worker *worker, int dataset, const double *values,
                int64_t count) {
    if (dataset < 0) return;
    const axn_features *features = worker->features;
    void *to = worker->record + axn_features_offset(features, worker->precision, dataset);
    bool always_double = axn_features_dataset(features, dataset)->always_double;
    for (int64_t i = 0; i < count; i++)
        axn_real_set(always_double ? AXN_DOUBLE : worker->precision, to, i,
                     isnan(values[i]) ? NAN : values[i]);
}

static void put_number(const axn_feature_worker *worker, int dataset, double value) {
    put(worker, dataset, &value, 1);
}

static void put_score(const axn_feature_worker *worker, int own, int pooled, double score) {
    put_number(worker, own, score);
    put_number(worker, pooled, worker->features->repeats == 1 ? score : NAN);
}

static void compute_moment(axn_workspace *work, const axn_feature *feature) {
    int64_t width = feature->width;
    axn_signal_centre(work->signal.values, feature->n_samples, width, work->signal.values,
                      work->per_node);
    for (int64_t i = 0; i < width; i++)
        work->data.values[i] = feature->kind == AXN_FEATURE_MEAN
                                   ? work->per_node[i]
                                   : work->per_node[width + i] / (double)feature->n_samples;
}

static axn_status compute_data(axn_workspace *work, const axn_feature *feature,
                               axn_fourier *fourier, axn_error *err) {
    switch (feature->kind) {
    case AXN_FEATURE_FC: return axn_compute_fc(work, feature, err);
    case AXN_FEATURE_FCD: return axn_compute_fcd(work, feature, err);
    case AXN_FEATURE_SPECTRUM: return axn_compute_spectrum(work, feature, fourier, err);
    case AXN_FEATURE_KURAMOTO: return axn_compute_synchrony(work, feature, fourier, err);
    default: compute_moment(work, feature); return AXN_OK;
    }
}

/* The frequency of the most power, leaving out 0 Hz. NaN if there is no power. */
static double peak_of(const axn_feature *feature, const double *power) {
    int64_t peak = 1;
    for (int64_t k = 2; k < feature->n_frequencies; k++)
        if (power[k] > power[peak]) peak = k;
    return power[peak] > 0 ? (double)peak * feature->sample_rate / (double)feature->window : NAN;
}

static void put_peaks(const axn_feature_worker *worker, axn_workspace *work,
                      const axn_feature *feature) {
    double *total = work->scratch.values;
    memset(total, 0, (size_t)feature->n_frequencies * sizeof(double));
    for (int64_t i = 0; i < feature->width; i++) {
        const double *power = work->data.values + i * feature->n_frequencies;
        work->per_node[i] = peak_of(feature, power);
        if (isnan(work->per_node[i])) axn_undefined(work, AXN_CAUSE_CONSTANT, i);
        for (int64_t k = 0; k < feature->n_frequencies; k++) total[k] += power[k];
    }
    put(worker, feature->datasets[AXN_OUTPUT_PEAK], work->per_node, feature->width);
    put_number(worker, feature->datasets[AXN_OUTPUT_NETWORK_PEAK], peak_of(feature, total));
}

static void put_summaries(const axn_feature_worker *worker, axn_workspace *work,
                          const axn_feature *feature, int64_t count) {
    double *data = work->data.values, moments[2];
    if (feature->kind == AXN_FEATURE_SPECTRUM) {
        put_peaks(worker, work, feature);
    } else if (feature->kind == AXN_FEATURE_FC || feature->kind == AXN_FEATURE_FCD) {
        put_number(worker, feature->datasets[AXN_OUTPUT_AVERAGE],
                   axn_triangle_mean(data, feature->scoring.side));
    } else {
        axn_signal_centre(data, count, 1, work->signal.values, moments);
        put_number(worker, feature->datasets[AXN_OUTPUT_AVERAGE], moments[0]);
        put_number(worker, feature->datasets[AXN_OUTPUT_VARIABILITY],
                   sqrt(moments[1] / (double)count));
    }
}

/* Scores then agree with those that anyone works out from the stored data. */
static void round_as_stored(axn_workspace *work, int64_t count, axn_precision precision) {
    for (int64_t i = 0; i < count; i++) {
        double *value = &work->data.values[i];
        if (precision == AXN_SINGLE) *value = (float)*value;
        if (isfinite(*value)) continue;
        *value = NAN;
        axn_undefined(work, AXN_CAUSE_OVERFLOW, -1);
    }
}

/* Returns the feature's term of the goodness of fit. */
static double put_scores(const axn_feature_worker *worker, axn_workspace *work, int f) {
    const axn_feature *feature = &worker->features->list[f];
    const int *datasets = feature->datasets;
    axn_scorer_add(worker->scorers[f], work->data.values);
    axn_scores scores = axn_scorer_close(worker->scorers[f]);
    if (isnan(scores.score)) axn_undefined(work, AXN_CAUSE_UNIFORM_FC, -1);
    put_score(worker, datasets[AXN_OUTPUT_SCORE], datasets[AXN_OUTPUT_POOLED_SCORE], scores.score);
    put_score(worker, datasets[AXN_OUTPUT_MEAN_DIFFERENCE],
              datasets[AXN_OUTPUT_POOLED_MEAN_DIFFERENCE], scores.mean_difference);
    return axn_goodness_term(&feature->scoring, scores);
}

axn_status axn_features_compute(axn_feature_worker *worker, const void *const *series, void *record,
                                axn_outcome *outcome, axn_error *err) {
    const axn_features *features = worker->features;
    worker->record = record;
    memset(record, 0, axn_features_record_size(features, worker->precision));
    double goodness = 0;
    for (int f = 0; f < features->n_features; f++) {
        const axn_feature *feature = &features->list[f];
        sizes s = sizes_of(feature);
        int64_t count = (int64_t)s.data;
        axn_workspace work = workspace_for(worker, s);
        if (axn_signal_load(&work, feature, worker->precision, series[feature->monitor]))
            AXN_TRY(compute_data(&work, feature, worker->fourier[f], err));
        else
            for (int64_t i = 0; i < count; i++) work.data.values[i] = NAN;
        round_as_stored(&work, count, worker->precision);
        put(worker, feature->datasets[AXN_OUTPUT_DATA], work.data.values, count);
        put_summaries(worker, &work, feature, count);
        if (feature->scoring.target) goodness += put_scores(worker, &work, f);
        if (work.cause != AXN_CAUSE_NONE && outcome->status == AXN_RUN_OK)
            *outcome = (axn_outcome){AXN_RUN_BAD_FEATURE, work.node, f, work.cause};
    }
    if (features->goodness >= 0)
        put_score(worker, features->goodness, features->goodness + 1, goodness);
    return AXN_OK;
}
