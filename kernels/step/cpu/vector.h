/* Vectors of VECTOR_BYTES. The few operations that C cannot spell are intrinsics on x86, and plain
 * vector arithmetic elsewhere. */
#pragma once

/* GCC otherwise emits independent chains one after another, which overflows the core's scheduler.
 */
#ifndef __clang__
#pragma GCC optimize("schedule-insns", "sched-pressure")
#endif

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 128")
#define GLOBAL
#define NOT_A_NUMBER __builtin_nanf("")

#if DOUBLE_PRECISION
typedef double scalar;
typedef int64_t scalar_bits;
#define WIDTH (VECTOR_BYTES / 8)
#define TYPED(name) name##_pd
#else
typedef float scalar;
typedef int32_t scalar_bits;
#define WIDTH (VECTOR_BYTES / 4)
#define TYPED(name) name##_ps
#endif

typedef scalar real __attribute__((vector_size(VECTOR_BYTES)));
typedef scalar_bits bits __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t words __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t wide_words __attribute__((vector_size(VECTOR_BYTES)));
typedef scalar unaligned_real __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(scalar))));
typedef scalar four_steps __attribute__((vector_size(4 * sizeof(scalar)), aligned(sizeof(scalar))));

/* GCC takes as long over the whole of immintrin.h as over a kernel, so it gets just these parts. */
#if defined(__x86_64__) && VECTOR_BYTES > 16 && defined(__clang__)
#include <immintrin.h>
#elif defined(__x86_64__) && VECTOR_BYTES > 16
#include <smmintrin.h>
#define _IMMINTRIN_H_INCLUDED
#include <avxintrin.h>

#include <avx2intrin.h>
#include <avx512fintrin.h>
#include <fmaintrin.h>
#endif

#if defined(__x86_64__) && VECTOR_BYTES == 64
#define INTRINSIC(name) TYPED(_mm512_##name)
#define MULTIPLY_WORDS(a, b) _mm512_mul_epu32((__m512i)(a), (__m512i)(b))
#elif defined(__x86_64__) && VECTOR_BYTES == 32
#define INTRINSIC(name) TYPED(_mm256_##name)
#define MULTIPLY_WORDS(a, b) _mm256_mul_epu32((__m256i)(a), (__m256i)(b))
#elif defined(__x86_64__)
#include <emmintrin.h>
#define INTRINSIC(name) TYPED(_mm_##name)
#define MULTIPLY_WORDS(a, b) _mm_mul_epu32((__m128i)(a), (__m128i)(b))
#else
#define MULTIPLY_WORDS(a, b) (((a)&0xffffffffU) * ((b)&0xffffffffU))
#endif

INLINE real splat(scalar value) { return value - (real){0}; }

INLINE real load(const scalar *from) { return *(const unaligned_real *)from; }

INLINE void store(scalar *to, real value) { *(unaligned_real *)to = value; }

INLINE bits lane_numbers(void) {
    bits numbers = {0};
    UNROLL for (int lane = 0; lane < WIDTH; lane++) numbers[lane] = lane;
    return numbers;
}

/* Kernels are compiled without contraction and fuse only here, so that a run has the same bits in
 * every layout. */
#define HAS_FMA (VECTOR_BYTES > 16)
#if HAS_FMA
INLINE real fused(real a, real b, real c) { return INTRINSIC(fmadd)(a, b, c); }
#if DOUBLE_PRECISION
#define FUSED_FOUR _mm256_fmadd_pd
#else
#define FUSED_FOUR _mm_fmadd_ps
#endif
#else
INLINE real fused(real a, real b, real c) { return a * b + c; }
#define FUSED_FOUR(a, b, c) ((a) * (b) + (c))
#endif

#if VECTOR_BYTES == 64
typedef __mmask16 truth;
#if DOUBLE_PRECISION
#define COMPARE(a, operator, b, predicate) _mm512_cmp_pd_mask(a, b, predicate)
#else
#define COMPARE(a, operator, b, predicate) _mm512_cmp_ps_mask(a, b, predicate)
#endif
INLINE real choose(truth test, real yes, real no) { return INTRINSIC(mask_blend)(test, no, yes); }
INLINE bool any(truth test) { return test != 0; }
#else
typedef bits truth;
#define COMPARE(a, operator, b, predicate) ((truth)((a) operator(b)))
INLINE real choose(truth test, real yes, real no) {
    return (real)((test & (bits)yes) | (~test & (bits)no));
}
INLINE bool any(truth test) {
#ifdef INTRINSIC
    return INTRINSIC(movemask)((real)test) != 0;
#else
    scalar_bits found = 0;
    UNROLL for (int lane = 0; lane < WIDTH; lane++) found |= test[lane];
    return found != 0;
#endif
}
#endif

INLINE truth is_less(real a, real b) { return COMPARE(a, <, b, _CMP_LT_OQ); }
INLINE truth is_less_equal(real a, real b) { return COMPARE(a, <=, b, _CMP_LE_OQ); }
INLINE truth is_equal(real a, real b) { return COMPARE(a, ==, b, _CMP_EQ_OQ); }
INLINE truth is_not_equal(real a, real b) { return COMPARE(a, !=, b, _CMP_NEQ_UQ); }

/* Both keep a NaN in x. */
#ifdef INTRINSIC
INLINE real at_least(real x, real bound) { return INTRINSIC(max)(bound, x); }
INLINE real at_most(real x, real bound) { return INTRINSIC(min)(bound, x); }
INLINE real fn_sqrt(real x) { return INTRINSIC(sqrt)(x); }
#else
INLINE real at_least(real x, real bound) { return choose(is_less(x, bound), bound, x); }
INLINE real at_most(real x, real bound) { return choose(is_less(bound, x), bound, x); }
INLINE real fn_sqrt(real x) {
    UNROLL for (int lane = 0; lane < WIDTH; lane++) x[lane] = (scalar)__builtin_sqrt(x[lane]);
    return x;
}
#endif

/* Plain loads, which beat the gather instruction on Zen 4. */
INLINE real gather(const scalar *from, const int32_t *index) {
#define LANE(i) from[index[i]]
#if WIDTH == 16
    return (real){LANE(0), LANE(1), LANE(2),  LANE(3),  LANE(4),  LANE(5),  LANE(6),  LANE(7),
                  LANE(8), LANE(9), LANE(10), LANE(11), LANE(12), LANE(13), LANE(14), LANE(15)};
#elif WIDTH == 8
    return (real){LANE(0), LANE(1), LANE(2), LANE(3), LANE(4), LANE(5), LANE(6), LANE(7)};
#elif WIDTH == 4
    return (real){LANE(0), LANE(1), LANE(2), LANE(3)};
#else
    return (real){LANE(0), LANE(1)};
#endif
}

/* The lanes of two vectors in turn, from lane `first` of each on. */
#define PAIR(first) (first), (first) + WIDTH
#define PAIRS_2(first) PAIR(first)
#define PAIRS_4(first) PAIRS_2(first), PAIRS_2((first) + 1)
#define PAIRS_8(first) PAIRS_4(first), PAIRS_4((first) + 2)
#define PAIRS_16(first) PAIRS_8(first), PAIRS_8((first) + 4)
#if WIDTH == 16
#define PAIRS PAIRS_16
#elif WIDTH == 8
#define PAIRS PAIRS_8
#elif WIDTH == 4
#define PAIRS PAIRS_4
#else
#define PAIRS PAIRS_2
#endif
#ifdef __clang__
#define INTERLEAVE(a, b, first) __builtin_shufflevector(a, b, PAIRS(first))
#else
#define INTERLEAVE(a, b, first) __builtin_shuffle(a, b, (bits){PAIRS(first)})
#endif

/* Transposes count vectors that hold a matrix of `rows` rows; both are powers of two up to 16. */
INLINE void transpose(real *matrix, int count, int rows) {
    UNROLL for (int pass = 0; pass < __builtin_ctz(rows); pass++) {
        real shuffled[16];
        UNROLL for (int i = 0; i < count / 2; i++) {
            shuffled[2 * i] = INTERLEAVE(matrix[i], matrix[i + count / 2], 0);
            shuffled[2 * i + 1] = INTERLEAVE(matrix[i], matrix[i + count / 2], WIDTH / 2);
        }
        UNROLL for (int i = 0; i < count; i++) matrix[i] = shuffled[i];
    }
}
