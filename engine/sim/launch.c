/* Launching the step kernels. */
#include "sim/internal.h"

static axn_status launch_phase(axn_batch *batch, axn_entry entry, int32_t phase, axn_error *err) {
    const axn_engine *engine = batch->engine;
    const axn_layout *layout = &engine->layout;
    size_t uniform_bytes =
        (engine->formulas->n_constants[AXN_UNIFORM] + 1) * axn_real_size(layout->precision);
    const axn_argument arguments[] = {{.buffer = batch->signals},
                                      {.buffer = axn_tables_buffer(batch->tables)},
                                      {.buffer = batch->indices},
                                      {.buffer = batch->control},
                                      {.buffer = axn_sampler_buffer(batch->sampler)},
                                      {.value = &batch->launch, .size = sizeof batch->launch},
                                      {.value = &batch->uniforms, .size = uniform_bytes},
                                      {.value = &phase, .size = sizeof phase}};
    axn_grid grid = {.groups = layout->team, .group_size = 1};
    if (!axn_layout_is_cpu(layout)) {
        int64_t items = (int64_t)layout->padded_nodes * layout->lanes / layout->item_runs;
        grid =
            (axn_grid){batch->launch.n_tiles * items / layout->group_items, layout->group_items, 0};
        if (entry == AXN_ADVANCE)
            grid.shared_bytes = axn_shared_bytes(
                layout, engine->formulas, engine->description->n_nodes, batch->launch.ring_slots);
    }
    return axn_launch(engine->kernels[entry], grid, arguments, G_N_ELEMENTS(arguments), err);
}

axn_status axn_run_entry(axn_batch *batch, axn_entry entry, axn_error *err) {
    return launch_phase(batch, entry, 0, err);
}

axn_status axn_run_steps(axn_batch *batch, int64_t end, axn_error *err) {
    const axn_description *d = batch->engine->description;
    const axn_layout *layout = &batch->engine->layout;
    int64_t stride = end - batch->step;
    bool in_phases = layout->kind == AXN_GROUPS_PER_TILE && d->surface;
    if (layout->kind == AXN_GROUPS_PER_TILE)
        stride = in_phases || axn_has_step_sums(&batch->launch.network) ? 1 : layout->block;
    for (int64_t n = batch->step; n < end; n += stride) {
        axn_position_rings(batch, n, MIN(stride, end - n));
        batch->launch.table_row = n - batch->step;
        int first = !in_phases ? 0 : n == batch->step ? AXN_PHASE_EXPOSE : AXN_PHASE_SEND_MEANS;
        for (int phase = first; phase < (in_phases ? axn_stage_count(d->integrator) : 1); phase++)
            AXN_TRY(launch_phase(batch, AXN_ADVANCE, phase, err));
    }
    return AXN_OK;
}
