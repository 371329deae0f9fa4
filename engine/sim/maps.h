/* Regional parameters that are a base plus weighted maps. */
#pragma once

#include "config/description.h"

typedef struct axn_maps axn_maps;

/* *out is NULL where no parameter has maps. Free it on failure too. */
axn_status axn_maps_create(const axn_description *description, axn_maps **out, axn_error *err);
void axn_maps_free(axn_maps *maps);

/* *values is [n_nodes], and holds until the next call for this parameter. */
axn_status axn_maps_apply(axn_maps *maps, int parameter, const double *knobs, const double **values,
                          axn_error *err);
