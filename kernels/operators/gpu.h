/* The operators' vocabulary on a GPU, where a share is one element and neighbouring work-items
 * have neighbouring elements. cpu.h is its counterpart. */
#pragma once

#include "kernels/gpu/dialect.h"

#define PREFETCH(address)
#define INDEPENDENT
#define KEEP_ROUNDS_APART() (void)0

#define ON_CPU 0
#define FOR_BLOCKS(block, count)                                                                   \
    for (int64_t block = GROUP_ID; block < (count); block += GROUP_COUNT)
#define FOR_EVERY(share, first, end, step)                                                         \
    for (range share = {first, (first) + 1}; share.from < (end);                                   \
         share.from += (step), share.to = share.from + 1)
#define FOR_GROUP_SHARE(share, first, end) FOR_EVERY (share, (first) + ITEM_ID, end, GROUP_SIZE)
#define FOR_GRID_SHARE(share, count) FOR_EVERY (share, GLOBAL_ID, count, (GROUP_COUNT * GROUP_SIZE))

#define SQUARE 1

INLINE void transpose_square(GLOBAL const real *in, int64_t in_row, SHARED real *out,
                             int64_t out_row) {
    *out = *in;
}
