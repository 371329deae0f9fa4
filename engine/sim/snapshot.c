/* A run's state in a form that no layout changes. Checkpoints store it, so a change to this file,
 * to the order of the state's components or to what a coupling sends needs a new version.
 *
 * After the header come reals: the state [component][node]; for each channel and each source what
 * it sent, the latest first, as far back as its longest delay; and if plastic the weights [edge].
 */
#include "sim/internal.h"

#define VERSION 1

typedef struct stored_outcome {
    int64_t status, node, part, step;
} stored_outcome;

typedef struct header {
    int64_t shape[6]; /* version, bytes in a real, nodes, components, channels, reals */
    int64_t step;
    stored_outcome divergence, bad_sample;
} header;

static int64_t count_reals(const axn_engine *engine, int64_t history_slots, int64_t n_edges) {
    const axn_description *d = engine->description;
    return (int64_t)engine->formulas->n_components * d->n_nodes +
           engine->formulas->n_channels * (history_slots + d->n_regions) +
           (d->plasticity.period ? n_edges : 0);
}

size_t axn_snapshot_size(const axn_engine *engine) {
    int64_t n_reals = count_reals(engine, engine->survey.history_slots, engine->survey.n_edges);
    return sizeof(header) + n_reals * axn_real_size(engine->layout.precision);
}

static header expected_header(const axn_batch *batch) {
    const axn_engine *engine = batch->engine;
    int64_t history_slots = 0;
    for (int32_t j = 0; j < engine->description->n_regions; j++)
        history_slots += batch->network->depth[j];
    return (header){.shape = {VERSION, (int64_t)axn_real_size(engine->layout.precision),
                              engine->description->n_nodes, engine->formulas->n_components,
                              engine->formulas->n_channels,
                              count_reals(engine, history_slots, batch->network->n_edges)}};
}

/* Walks over a run's values in the snapshot's order, copying one way or the other. */
typedef struct walk {
    char *to;
    const char *from;
    size_t size;
    int64_t lanes, lane;
} walk;

static inline void visit(walk *w, void *signal, int64_t row) {
    char *value = (char *)signal + (row * w->lanes + w->lane) * w->size;
    void *to = w->to ? w->to : value;
    const void *from = w->to ? value : w->from;
    if (w->size == sizeof(float))
        memcpy(to, from, sizeof(float));
    else
        memcpy(to, from, sizeof(double));
    if (w->to)
        w->to += w->size;
    else
        w->from += w->size;
}

static axn_status walk_run(axn_batch *batch, int64_t member, walk *w, axn_error *err) {
    const axn_engine *engine = batch->engine;
    const axn_description *d = engine->description;
    const axn_network *network = batch->network;
    w->size = axn_real_size(engine->layout.precision);
    w->lanes = engine->layout.lanes;
    w->lane = member % w->lanes;
    axn_position_rings(batch, batch->step, 0);
    AXN_TRY(axn_mirror_open(batch, member / w->lanes, err));
    void *const *part = batch->mirror.part;
    for (int64_t component = 0; component < engine->formulas->n_components; component++)
        for (int32_t node = 0; node < d->n_nodes; node++)
            visit(w, part[AXN_MIRROR_STATE], component * engine->layout.padded_nodes + node);
    int64_t slots = batch->launch.ring_slots;
    for (int channel = 0; channel < engine->formulas->n_channels; channel++)
        for (int32_t j = 0; j < d->n_regions; j++)
            for (int32_t age = 0; age <= network->depth[j]; age++) {
                int64_t slot = network->head[j] - 1 - age + batch->launch.ring_position;
                visit(w, part[AXN_MIRROR_RINGS],
                      channel * slots + (slot < slots ? slot : slot - slots));
            }
    for (int64_t e = 0; d->plasticity.period && e < network->n_edges; e++)
        visit(w, part[AXN_MIRROR_WEIGHTS], network->packed.edge_slot[e]);
    return AXN_OK;
}

static stored_outcome to_stored(axn_outcome o) {
    return (stored_outcome){o.status, o.node, o.part, o.step};
}

static axn_outcome from_stored(stored_outcome o) {
    return (axn_outcome){(axn_run_status)o.status, (int32_t)o.node, (int32_t)o.part, o.step};
}

axn_status axn_batch_save(axn_batch *batch, int64_t member, void *snapshot, axn_error *err) {
    header top = expected_header(batch);
    top.step = batch->step;
    top.divergence = to_stored(batch->mishaps[member].divergence);
    top.bad_sample = to_stored(batch->mishaps[member].bad_sample);
    memcpy(snapshot, &top, sizeof top);
    walk w = {.to = (char *)snapshot + sizeof top};
    AXN_TRY(walk_run(batch, member, &w, err));
    memset(w.to, 0, (char *)snapshot + axn_snapshot_size(batch->engine) - w.to);
    return AXN_OK;
}

static bool is_plausible(const axn_description *d, const header *top) {
    stored_outcome divergence = top->divergence, bad = top->bad_sample;
    return top->step >= 0 && top->step <= axn_final_step(d) &&
           (!divergence.status || (divergence.node >= 0 && divergence.node < d->n_nodes &&
                                   divergence.part >= 0 && divergence.part < d->n_variables)) &&
           (!bad.status || (bad.part >= 0 && bad.part < d->n_monitors && bad.node >= 0 &&
                            bad.node < d->monitors[bad.part].width));
}

axn_status axn_batch_restore(axn_batch *batch, int64_t member, const void *snapshot, size_t size,
                             axn_error *err) {
    header expected = expected_header(batch), top = {0};
    if (size >= sizeof top + expected.shape[5] * expected.shape[1])
        memcpy(&top, snapshot, sizeof top);
    if (memcmp(top.shape, expected.shape, sizeof top.shape) != 0 ||
        !is_plausible(batch->engine->description, &top))
        return axn_fail(err, AXN_ERR_IO,
                        "a stored state does not fit this config; start afresh with --force");
    batch->step = top.step;
    batch->ring_origin = top.step - top.step % batch->engine->layout.block;
    batch->mishaps[member].divergence = from_stored(top.divergence);
    batch->mishaps[member].bad_sample = from_stored(top.bad_sample);
    AXN_TRY(walk_run(batch, member, &(walk){.from = (const char *)snapshot + sizeof top}, err));
    batch->mirror.is_changed = true;
    return AXN_OK;
}
