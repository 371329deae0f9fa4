/* The machine's memory. */
#pragma once

#include "base/error.h"

/* Bytes that this process may use: the least of physical memory, its cgroup's limit and its
 * address-space limit. */
double axn_memory_limit(void);

/* Refuses, as bad input, a need past axn_memory_limit(). The message reads
 * "WHAT needs 30 GB, but this machine has 8 GB". */
axn_status axn_memory_check(double bytes, const char *what, axn_error *err);
