/* Rewrites expressions into the form that kernels run: fewer operations at each step, and none of
 * the cancellations that ruin single precision.
 *
 * In the result, a fixed factor or term stands first in its product or sum, and there is no
 * negation, subtraction or division by something fixed. */
#pragma once

#include "expr/expr.h"

axn_expr axn_simplify(axn_pool *pool, axn_expr expr);

/* One operation on arguments that are already simplified. */
axn_expr axn_simple_apply(axn_pool *pool, axn_op op, axn_expr a, axn_expr b, axn_expr c);
axn_expr axn_simple_unary(axn_pool *pool, axn_op op, axn_expr a);
axn_expr axn_simple_sum(axn_pool *pool, axn_expr a, axn_expr b);
axn_expr axn_simple_product(axn_pool *pool, axn_expr a, axn_expr b);

/* A simplified expression as a fixed scale times a core, either of which may be 1. */
typedef struct axn_scaled {
    axn_expr scale, core;
} axn_scaled;

axn_scaled axn_split_scale(axn_pool *pool, axn_expr expr);
