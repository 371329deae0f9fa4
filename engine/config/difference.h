/* How two configs differ, setting by setting. */
#pragma once

#include "base/error.h"

/* Appends a line such as "model.a was 1, and is now 2" to lines for each difference. Top-level
 * settings named in the NULL-terminated list ignored are left out. */
axn_status axn_config_difference(const char *before, const char *after, const char *const *ignored,
                                 GPtrArray *lines, axn_error *err);
