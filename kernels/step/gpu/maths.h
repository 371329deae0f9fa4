/* The expression language's functions on a GPU, where `real` is one number. */
#pragma once

#include "kernels/gpu/dialect.h"

#if DOUBLE_PRECISION
typedef double scalar;
#else
typedef float scalar;
#endif
typedef scalar real;

#ifdef __OPENCL_VERSION__
#define C_NAME(name) name
#define ATOMIC_MIN(word, value) atomic_min((volatile GLOBAL uint32_t *)(word), value)
#define NOT_A_NUMBER as_float(0x7fc00000)
#else
#if DOUBLE_PRECISION
#define C_NAME(name) name
#else
#define C_NAME(name) name##f
#endif
#define ATOMIC_MIN(word, value) atomicMin((uint32_t *)(word), value)
#define NOT_A_NUMBER __int_as_float(0x7fc00000)
#endif

INLINE real splat(scalar value) { return value; }
INLINE real fused(real a, real b, real c) { return C_NAME(fma)(a, b, c); }
INLINE real choose(bool test, real yes, real no) { return test ? yes : no; }
INLINE bool is_less(real a, real b) { return a < b; }
INLINE bool is_less_equal(real a, real b) { return a <= b; }
INLINE bool is_equal(real a, real b) { return a == b; }
INLINE bool is_not_equal(real a, real b) { return a != b; }

/* Both keep a NaN in x. */
INLINE real at_least(real x, real bound) { return x < bound ? bound : x; }
INLINE real at_most(real x, real bound) { return bound < x ? bound : x; }

// clang-format off
#define UNARY(own, name) INLINE real own(real x) { return C_NAME(name)(x); }
#define BINARY(own, name) INLINE real own(real x, real y) { return C_NAME(name)(x, y); }
UNARY(fn_abs, fabs) UNARY(fn_floor, floor) UNARY(fn_sqrt, sqrt) UNARY(fn_exp, exp)
UNARY(fn_expm1, expm1) UNARY(bounded_expm1, expm1) UNARY(fn_log, log) UNARY(fn_log1p, log1p)
UNARY(fn_sin, sin) UNARY(fn_cos, cos) UNARY(fn_tan, tan) UNARY(fn_asin, asin) UNARY(fn_acos, acos)
UNARY(fn_atan, atan) UNARY(fn_sinh, sinh) UNARY(fn_cosh, cosh) UNARY(fn_tanh, tanh)
UNARY(fn_erf, erf) UNARY(fn_erfc, erfc) UNARY(sin_of_pi_times, sinpi) UNARY(cos_of_pi_times, cospi)
BINARY(fn_pow, pow) BINARY(fn_atan2, atan2)
// clang-format on

#include "kernels/step/derived_maths.h"
