/* Computes and writes the features of a finished batch, on one thread or several. */
#pragma once

#include "features/features.h"
#include "io/result_rows.h"

typedef struct axn_feature_team axn_feature_team;

typedef struct axn_feature_batch {
    const axn_rows *result;
    const int64_t *rows;
    int64_t n_rows;
    const char *series[AXN_MAX_MONITORS]; /* of the first run; NULL unless needed */
    size_t strides[AXN_MAX_MONITORS];     /* bytes from one run's series to the next */
    axn_outcome *outcomes;
} axn_feature_batch;

double axn_feature_member_memory(const axn_features *features, axn_precision precision); /* bytes */

axn_status axn_feature_team_create(const axn_features *features, axn_precision precision,
                                   int n_threads, axn_feature_team **out, axn_error *err);
void axn_feature_team_free(axn_feature_team *team);
axn_status axn_feature_team_run(axn_feature_team *team, const axn_feature_batch *batch,
                                axn_error *err);
