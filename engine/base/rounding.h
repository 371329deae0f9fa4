/* Whole-number division that rounds up. */
#pragma once

#include <stdint.h>

static inline int64_t divide_up(int64_t count, int64_t set) { return (count + set - 1) / set; }

static inline int64_t round_up(int64_t count, int64_t set) { return divide_up(count, set) * set; }
