/* The yardstick for kernels that are bound by device memory. */
#include "kernels/gpu/dialect.h"

KERNEL copy_words(GLOBAL uint4 *RESTRICT to, GLOBAL const uint4 *RESTRICT from, int64_t n) {
    if (GLOBAL_ID < n) to[GLOBAL_ID] = from[GLOBAL_ID];
}
