/* The operators' vocabulary on the CPU, where one thread does a whole launch: a share is a whole
 * range, and the loops over it are vectorised. gpu.h is its counterpart. */
#pragma once

#include <stdint.h>
#include <string.h>
#include <tgmath.h>

#define INLINE static inline __attribute__((always_inline))
#define KERNEL INLINE void
#define GLOBAL
#define SHARED
#define SHARED_ARRAY _Alignas(64)
#define BARRIER()
#define PREFETCH(address) __builtin_prefetch(address, 0, 2)
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety) interleave_count(1)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif
/* Stops GCC from jamming a loop's rounds together, which moves sums from registers to memory. */
#define KEEP_ROUNDS_APART() __asm__ volatile("")

#define ON_CPU 1
#define FOR_BLOCKS(block, count) for (int64_t block = 0; block < (count); block++)
#define FOR_GROUP_SHARE(share, first, end)                                                         \
    for (range share = {first, end}; share.from < share.to; share.from = share.to)
#define FOR_GRID_SHARE(share, count) FOR_GROUP_SHARE (share, 0, count)

#define SQUARE ((int)(16 / sizeof(real)))
typedef real square_row __attribute__((vector_size(16), aligned(sizeof(real)), may_alias));

INLINE void transpose_square(const real *in, int64_t in_row, real *out, int64_t out_row) {
    square_row a = *(const square_row *)in, b = *(const square_row *)(in + in_row);
#if REAL_BYTES == 8
    *(square_row *)out = (square_row){a[0], b[0]};
    *(square_row *)(out + out_row) = (square_row){a[1], b[1]};
#else
    square_row c = *(const square_row *)(in + 2 * in_row);
    square_row d = *(const square_row *)(in + 3 * in_row);
#ifdef __clang__
#define PICK(x, y, ...) __builtin_shufflevector(x, y, __VA_ARGS__)
#else
    typedef int32_t choice __attribute__((vector_size(16)));
#define PICK(x, y, ...) __builtin_shuffle(x, y, (choice){__VA_ARGS__})
#endif
    square_row ab_low = PICK(a, b, 0, 4, 1, 5), ab_high = PICK(a, b, 2, 6, 3, 7);
    square_row cd_low = PICK(c, d, 0, 4, 1, 5), cd_high = PICK(c, d, 2, 6, 3, 7);
    *(square_row *)out = PICK(ab_low, cd_low, 0, 1, 4, 5);
    *(square_row *)(out + out_row) = PICK(ab_low, cd_low, 2, 3, 6, 7);
    *(square_row *)(out + 2 * out_row) = PICK(ab_high, cd_high, 0, 1, 4, 5);
    *(square_row *)(out + 3 * out_row) = PICK(ab_high, cd_high, 2, 3, 6, 7);
#endif
}
