/* What decides a result's numbers, to tell whether two pieces of work belong together. */
#pragma once

#include "io/result.h"

typedef struct axn_identity {
    const char *config, *model_text, *inputs, *precision;
} axn_identity;

/* The result owns the texts. */
axn_identity axn_identity_of(axn_result *result);

/* Fails, as bad input, with a line for each difference. Each line starts a new line of the message,
 * so that the caller can put what it means in front. */
axn_status axn_identity_compare(axn_identity before, axn_identity after, bool duration_counts,
                                axn_error *err);
