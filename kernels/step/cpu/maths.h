/* The expression language's functions on vectors. They come from glibc's vector library, but for
 * the few in single precision that dominate profiles. A lane never affects another. */
#pragma once

#include "kernels/step/cpu/vector.h"

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#if DOUBLE_PRECISION
#define C_NAME(name) name
#else
#define C_NAME(name) name##f
#endif

#define LANE_BY_LANE(name, ...)                                                                    \
    for (int lane = 0; lane < WIDTH; lane++)                                                       \
        x[lane] = JOIN(__builtin_, C_NAME(name))(__VA_ARGS__);                                     \
    return x;

#ifdef __x86_64__
#if VECTOR_BYTES == 64
#define VECTOR_ABI JOIN(_ZGVeN, LANE_COUNT)
#elif VECTOR_BYTES == 32
#define VECTOR_ABI JOIN(_ZGVdN, LANE_COUNT)
#else
#define VECTOR_ABI JOIN(_ZGVbN, LANE_COUNT)
#endif
#define VECTOR_NAME(arguments, name) JOIN(JOIN(VECTOR_ABI, arguments), C_NAME(name))
#define UNARY(prefix, name)                                                                        \
    __attribute__((const)) real VECTOR_NAME(v_, name)(real);                                       \
    INLINE real prefix##name(real x) { return VECTOR_NAME(v_, name)(x); }
#define BINARY(name)                                                                               \
    __attribute__((const)) real VECTOR_NAME(vv_, name)(real, real);                                \
    INLINE real fn_##name(real x, real y) { return VECTOR_NAME(vv_, name)(x, y); }
#else
#define UNARY(prefix, name)                                                                        \
    INLINE real prefix##name(real x) { LANE_BY_LANE(name, x[lane]) }
#define BINARY(name)                                                                               \
    INLINE real fn_##name(real x, real y) { LANE_BY_LANE(name, x[lane], y[lane]) }
#endif

// clang-format off
UNARY(fn_, log) UNARY(fn_, expm1) UNARY(fn_, erf) UNARY(fn_, erfc)
UNARY(fn_, tan) UNARY(fn_, asin) UNARY(fn_, acos) UNARY(fn_, atan)
UNARY(fn_, sinh) UNARY(fn_, cosh) UNARY(fn_, tanh)
UNARY(library_, exp) UNARY(library_, log1p) UNARY(library_, sin) UNARY(library_, cos)
BINARY(pow) BINARY(atan2)

INLINE real fn_floor(real x) { LANE_BY_LANE(floor, x[lane]) } // clang-format on

INLINE real fn_abs(real x) {
    return (real)((bits)x & ~(bits)splat(-0.0f));
}

#if DOUBLE_PRECISION || !HAS_FMA
INLINE real fn_sin(real x) { return library_sin(x); }
INLINE real fn_cos(real x) { return library_cos(x); }
INLINE real fn_log1p(real x) { return library_log1p(x); }
#endif

#if DOUBLE_PRECISION

INLINE real fn_exp(real x) { return library_exp(x); }
INLINE real bounded_expm1(real x) { return fn_expm1(x); }

#else

/* Adding this rounds to a whole number, which then stands in the low bits. */
#define ROUNDER 0x1.8p23f

#define POLYNOMIAL(x, ...)                                                                         \
    polynomial(x, (const float[]){__VA_ARGS__}, sizeof((float[]){__VA_ARGS__}) / sizeof(float))

/* The highest power comes first. */
INLINE real polynomial(real x, const float *coefficient, int count) {
    real sum = splat(coefficient[0]);
    UNROLL for (int i = 1; i < count; i++) sum = fused(sum, x, splat(coefficient[i]));
    return sum;
}

/* Returns exp(r) - 1, where x = r + n ln 2, and sets *power to 2^(n + shift). */
INLINE real reduced_expm1(real x, int shift, real *power) {
    real rounder = splat(ROUNDER + 127 + shift);
    real rounded = fused(x, splat(1.44269504f), rounder), n = rounded - rounder;
    real r = fused(n, splat(2.12194440e-4f), fused(n, splat(-0.693359375f), x));
    *power = (real)((words)rounded << 23);
    /* In powers of r * r, which makes a shorter chain. */
    real square = r * r;
    real high = fused(square, splat(0.00139464391f), POLYNOMIAL(r, 0.0083665773f, 0.0416662822f));
    return fused(square, fused(square, high, POLYNOMIAL(r, 0.16666543f, 0.5f)), r);
}

INLINE real fn_exp(real x) {
    real half_power, part;
    part = reduced_expm1(at_most(at_least(x, splat(-87.5f)), splat(89)), -1, &half_power);
    return fused(part, splat(2), splat(2)) * half_power;
}

/* Stops growing near the largest float, which changes no quotient that matters. */
INLINE real bounded_expm1(real x) {
    real power, part = reduced_expm1(at_most(at_least(x, splat(-87)), splat(88)), 0, &power);
    return fused(part, power, power - 1);
}

enum { SQRT_HALF = 0x3f3504f3 }; /* its bits */

/* -2 log((1 + m) 2^power), where 1 + m is within a factor of sqrt(2) of 1. */
INLINE real minus_two_log(real m, bits power) {
    real series = POLYNOMIAL(m, 0.206959777f, -0.325579785f, 0.3440312f, -0.397879918f,
                             0.499467708f, -0.666701821f, 1.00000576f, -2);
    return fused(series, m, __builtin_convertvector(power, real) * -1.38629436f);
}

/* For angles within a quarter turn of 0. */
INLINE real small_sin(real t) {
    real u = t * t;
    return t * POLYNOMIAL(u, 2.60893264e-06f, -0.000198111127f, 0.00833308817f, -0.166666605f, 1);
}

INLINE real small_cos(real t) {
    return POLYNOMIAL(t * t, 2.31943861e-05f, -0.00138559272f, 0.0416639895f, -0.499999323f, 1);
}

#if HAS_FMA
INLINE real fn_log1p(real x) {
    bits power = (bits)((words)(x + 1) - SQRT_HALF) >> 23;
    real scale = (real)((words)(127 - power) << 23);
    real value = -0.5f * minus_two_log(fused(x, scale, scale - 1), power);
    truth is_extreme = is_less_equal(x, splat(-1)) | is_not_equal(at_most(x, splat(1e30f)), x);
    if (__builtin_expect(any(is_extreme), 0)) value = choose(is_extreme, library_log1p(x), value);
    return value;
}

/* The library leaves its vector path at 10,000 radians, which a phase passes within seconds. */
INLINE real sin_or_cos(real x, bool is_sine) {
    real rounded = fused(x, splat(0.318309886f), splat(ROUNDER)), turns = rounded - ROUNDER;
    real t = fused(turns, splat(0x1.777a5cp-24f), fused(turns, splat(-0x1.921fb6p+1f), x));
    real value = (real)((words)(is_sine ? small_sin(t) : small_cos(t)) ^ (words)rounded << 31);
    truth is_huge = is_less(splat(2e6f), fn_abs(x));
    if (__builtin_expect(any(is_huge), 0))
        value = choose(is_huge, is_sine ? library_sin(x) : library_cos(x), value);
    return value;
}

INLINE real fn_sin(real x) { return sin_or_cos(x, true); }
INLINE real fn_cos(real x) { return sin_or_cos(x, false); }
#endif

#endif

#include "kernels/step/derived_maths.h"
