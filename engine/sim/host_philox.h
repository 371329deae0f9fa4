/* The GPU kernels' Philox, for the host. */
#pragma once

#include <stdint.h>

#define INLINE static inline
#define UNROLL
#define MUL_HIGH(a, b) ((uint32_t)((uint64_t)(a) * (b) >> 32))
#include "kernels/step/philox.h"
