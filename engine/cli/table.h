/* A result's numbers for each run, as a table. */
#pragma once

#include <stdio.h>

#include "io/result.h"

/* Run, status, swept values, and every feature and score that is one number for each run. */
axn_status cli_write_csv(axn_result *result, FILE *to, axn_error *err);

/* Prints nothing if the result has no scores. */
axn_status cli_print_best(axn_result *result, const int8_t *status, int most, axn_error *err);
