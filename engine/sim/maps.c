#include "sim/maps.h"

#include "signal/ops.h"

/* The sums are made on the host in double precision, since the kernels' constants are worked out
 * from them there. The buffer holds one weight, then each mapped parameter followed by its maps. */
struct axn_maps {
    const axn_description *description;
    axn_device *host;
    axn_ops *ops;
    axn_buffer *buffer;
    int *first_map;        /* [n_parameters] into increments */
    int64_t *position;     /* [n_parameters] in the buffer */
    GPtrArray *increments; /* for each map: parameter += weight * map */
};

static axn_status prepare_parameter(axn_maps *maps, int index, axn_error *err) {
    const axn_parameter *parameter = &maps->description->parameters[index];
    int64_t n = maps->description->n_nodes, position = maps->position[index];
    maps->first_map[index] = (int)maps->increments->len;
    for (int m = 0; m < parameter->n_maps; m++) {
        int64_t map = position + (m + 1) * n;
        memcpy((double *)axn_buffer_host(maps->buffer) + map, parameter->maps[m].values,
               n * sizeof(double));
        const axn_increment_item item = {.a = {0, 1, 1, 1, 1},
                                         .x = {map, 1, n, n, 1},
                                         .y = {position, 1, n, n, 1},
                                         .alpha = 1,
                                         .decay = 1};
        axn_increment *increment;
        AXN_TRY(axn_increment_create(maps->ops, &item, 1, true, false, &increment, err));
        g_ptr_array_add(maps->increments, increment);
    }
    return AXN_OK;
}

axn_status axn_maps_create(const axn_description *d, axn_maps **out, axn_error *err) {
    g_autofree int64_t *position = g_new0(int64_t, d->n_parameters);
    int64_t end = 1;
    for (int i = 0; i < d->n_parameters; i++) {
        position[i] = end;
        if (d->parameters[i].n_maps) end += (int64_t)(d->parameters[i].n_maps + 1) * d->n_nodes;
    }
    *out = NULL;
    if (end == 1) return AXN_OK;
    axn_maps *maps = *out = g_new(axn_maps, 1);
    *maps = (axn_maps){.description = d,
                       .first_map = g_new0(int, d->n_parameters),
                       .position = g_steal_pointer(&position),
                       .increments =
                           g_ptr_array_new_with_free_func((GDestroyNotify)axn_increment_free)};
    AXN_TRY(axn_device_open(AXN_CPU, 0, &maps->host, err));
    AXN_TRY(axn_ops_create(maps->host, AXN_DOUBLE, &maps->ops, err));
    AXN_TRY(axn_buffer_create(maps->host, end * sizeof(double), &maps->buffer, err));
    for (int i = 0; i < d->n_parameters; i++) AXN_TRY(prepare_parameter(maps, i, err));
    return AXN_OK;
}

void axn_maps_free(axn_maps *maps) {
    if (!maps) return;
    g_ptr_array_unref(maps->increments);
    axn_buffer_free(maps->buffer);
    axn_ops_free(maps->ops);
    axn_device_close(maps->host);
    g_free(maps->first_map);
    g_free(maps->position);
    g_free(maps);
}

axn_status axn_maps_apply(axn_maps *maps, int index, const double *knobs, const double **values,
                          axn_error *err) {
    const axn_parameter *parameter = &maps->description->parameters[index];
    double *weight = axn_buffer_host(maps->buffer), *sum = weight + maps->position[index];
    for (int32_t node = 0; node < maps->description->n_nodes; node++)
        sum[node] = parameter->values ? parameter->values[node] : knobs[parameter->knob];
    for (int m = 0; m < parameter->n_maps; m++) {
        *weight = knobs[parameter->maps[m].weight];
        axn_increment *increment = g_ptr_array_index(maps->increments, maps->first_map[index] + m);
        AXN_TRY(axn_increment_run(increment, maps->buffer, maps->buffer, maps->buffer, err));
    }
    *values = sum;
    return AXN_OK;
}
