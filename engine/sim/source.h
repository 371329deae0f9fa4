/* A kernel's source: its sizes and formulas, and then the hand-written loops of kernels/step/. */
#pragma once

#include "sim/layout.h"

/* Free it with g_free(). */
char *axn_kernel_source(const axn_job_shape *job, const axn_layout *layout);
