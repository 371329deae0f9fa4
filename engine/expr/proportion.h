/* Finding that one expression is a fixed multiple of another, however the two are written. */
#pragma once

#include "expr/expr.h"

/* Returns a / b in terms of parameters alone, or AXN_NO_EXPR if it depends on more. Both are
 * simplified. */
axn_expr axn_fixed_ratio(axn_pool *pool, axn_expr a, axn_expr b);
