#include "expr/simplify.h"

#include <math.h>

#include "expr/evaluate.h"
#include "expr/proportion.h"

#define LARGEST_EXPANDED_POWER 16
#define DEEPEST_FACTOR 6

static axn_expr number(axn_pool *pool, double value) { return axn_expr_number(pool, value); }

static bool is_literal(const axn_pool *pool, axn_expr expr) {
    return axn_pool_node(pool, expr).op == AXN_OP_NUMBER;
}

/* Builds the node as it is, or its value if all its arguments are numbers. */
static axn_expr fold(axn_pool *pool, axn_op op, axn_expr a, axn_expr b, axn_expr c) {
    const axn_expr argument[3] = {a, b, c};
    double value[3] = {0};
    for (int i = 0; i < MIN(axn_op_arity(op), 3); i++) {
        if (!is_literal(pool, argument[i])) return axn_expr_apply(pool, op, a, b, c);
        value[i] = axn_pool_node(pool, argument[i]).number;
    }
    return number(pool, axn_op_evaluate(op, value[0], value[1], value[2]));
}

/* Puts a fixed argument first. */
static axn_expr symmetric(axn_pool *pool, axn_op op, axn_expr a, axn_expr b) {
    bool a_is_fixed = axn_expr_is_fixed(pool, a), b_is_fixed = axn_expr_is_fixed(pool, b);
    bool swap = b_is_fixed && !a_is_fixed;
    return fold(pool, op, swap ? b : a, swap ? a : b, AXN_NO_EXPR);
}

static axn_expr plain_product(axn_pool *pool, axn_expr a, axn_expr b) {
    if (axn_expr_is_number(pool, a, 0) || axn_expr_is_number(pool, b, 1)) return a;
    if (axn_expr_is_number(pool, b, 0) || axn_expr_is_number(pool, a, 1)) return b;
    return symmetric(pool, AXN_OP_MUL, a, b);
}

static axn_expr plain_sum(axn_pool *pool, axn_expr a, axn_expr b) {
    if (axn_expr_is_number(pool, a, 0)) return b;
    if (axn_expr_is_number(pool, b, 0)) return a;
    return symmetric(pool, AXN_OP_ADD, a, b);
}

static axn_expr plain_quotient(axn_pool *pool, axn_expr a, axn_expr b) {
    if (axn_expr_is_number(pool, a, 0) && !axn_expr_is_number(pool, b, 0)) return a;
    return axn_expr_is_number(pool, b, 1) ? a : fold(pool, AXN_OP_DIV, a, b, AXN_NO_EXPR);
}

/* The fixed first argument of a product or sum, and the rest. */
static axn_scaled split_fixed(axn_pool *pool, axn_expr expr, axn_op op, double neutral) {
    if (axn_expr_is_fixed(pool, expr)) return (axn_scaled){expr, number(pool, neutral)};
    axn_expr_node node = axn_pool_node(pool, expr);
    if (node.op == op && axn_expr_is_fixed(pool, node.argument[0]))
        return (axn_scaled){node.argument[0], node.argument[1]};
    return (axn_scaled){number(pool, neutral), expr};
}

axn_scaled axn_split_scale(axn_pool *pool, axn_expr expr) {
    return split_fixed(pool, expr, AXN_OP_MUL, 1);
}

axn_expr axn_simple_product(axn_pool *pool, axn_expr a, axn_expr b) {
    /* A power keeps its scale inside: (x / 1000)^13 fits a float, and 1000^-13 does not. */
    if (a == b) return plain_product(pool, a, b);
    axn_scaled left = axn_split_scale(pool, a), right = axn_split_scale(pool, b);
    axn_expr scale = plain_product(pool, left.scale, right.scale);
    axn_expr whole = plain_product(pool, left.core, right.core);
    axn_expr_node core = axn_pool_node(pool, whole);
    /* A fixed numerator takes the scale in at no cost. */
    if (core.op == AXN_OP_DIV && axn_expr_is_fixed(pool, core.argument[0]) &&
        axn_pool_node(pool, core.argument[1]).op != AXN_OP_EXPREL)
        return plain_quotient(pool, plain_product(pool, scale, core.argument[0]), core.argument[1]);
    return plain_product(pool, scale, whole);
}

static axn_expr negative(axn_pool *pool, axn_expr a) {
    return axn_simple_product(pool, number(pool, -1), a);
}

/* k exp(y) - k is k expm1(y), which keeps its digits near y = 0. */
static axn_expr as_expm1(axn_pool *pool, axn_expr offset, axn_expr rest) {
    axn_scaled term = axn_split_scale(pool, rest);
    axn_expr_node core = axn_pool_node(pool, term.core);
    if (core.op != AXN_OP_EXP || !axn_expr_is_number(pool, plain_sum(pool, offset, term.scale), 0))
        return AXN_NO_EXPR;
    return plain_product(pool, term.scale, axn_expr_unary(pool, AXN_OP_EXPM1, core.argument[0]));
}

axn_expr axn_simple_sum(axn_pool *pool, axn_expr a, axn_expr b) {
    if (!axn_expr_is_fixed(pool, a) && !axn_expr_is_fixed(pool, b)) return plain_sum(pool, a, b);
    axn_scaled left = split_fixed(pool, a, AXN_OP_ADD, 0);
    axn_scaled right = split_fixed(pool, b, AXN_OP_ADD, 0);
    axn_expr offset = plain_sum(pool, left.scale, right.scale);
    axn_expr rest = plain_sum(pool, left.core, right.core);
    axn_expr careful = as_expm1(pool, offset, rest);
    return careful != AXN_NO_EXPR ? careful : plain_sum(pool, offset, rest);
}

/* product / y, if one of its factors is a fixed multiple of y. */
static axn_expr cancel(axn_pool *pool, axn_expr product, axn_expr y, int depth) {
    axn_expr ratio = axn_fixed_ratio(pool, product, y);
    if (ratio != AXN_NO_EXPR) return axn_simplify(pool, ratio);
    axn_expr_node node = axn_pool_node(pool, product);
    if (node.op != AXN_OP_MUL || depth == DEEPEST_FACTOR) return AXN_NO_EXPR;
    for (int i = 0; i < 2; i++) {
        axn_expr rest = cancel(pool, node.argument[i], y, depth + 1);
        if (rest != AXN_NO_EXPR) return axn_simple_product(pool, rest, node.argument[1 - i]);
    }
    return AXN_NO_EXPR;
}

static axn_expr quotient(axn_pool *pool, axn_expr a, axn_expr b) {
    axn_scaled top = axn_split_scale(pool, a), bottom = axn_split_scale(pool, b);
    axn_expr scale = plain_quotient(pool, top.scale, bottom.scale), one = number(pool, 1);
    axn_expr_node divisor = axn_pool_node(pool, bottom.core);
    /* y / expm1(y) is 0 / 0 at a firing threshold, where 1 / exprel(y) is 1. */
    if (divisor.op == AXN_OP_EXPM1) {
        axn_expr rest = cancel(pool, top.core, divisor.argument[0], 0);
        if (rest != AXN_NO_EXPR) {
            axn_expr exprel = axn_expr_unary(pool, AXN_OP_EXPREL, divisor.argument[0]);
            axn_expr factor = axn_simple_product(pool, scale, rest);
            return axn_simple_product(pool, factor, plain_quotient(pool, one, exprel));
        }
    }
    if (divisor.op == AXN_OP_EXPREL)
        return axn_simple_product(pool, plain_product(pool, scale, top.core),
                                  plain_quotient(pool, one, bottom.core));
    return axn_simple_product(pool, scale, plain_quotient(pool, top.core, bottom.core));
}

static axn_expr whole_power(axn_pool *pool, axn_expr base, int exponent) {
    if (exponent < 0) return quotient(pool, number(pool, 1), whole_power(pool, base, -exponent));
    if (exponent == 0) return number(pool, 1);
    axn_expr root = whole_power(pool, base, exponent / 2);
    axn_expr square = axn_simple_product(pool, root, root);
    return exponent % 2 ? axn_simple_product(pool, square, base) : square;
}

static axn_expr power(axn_pool *pool, axn_expr base, axn_expr exponent) {
    double value = axn_pool_node(pool, exponent).number;
    if (is_literal(pool, exponent) && !axn_expr_is_fixed(pool, base)) {
        if (value == rint(value) && fabs(value) <= LARGEST_EXPANDED_POWER)
            return whole_power(pool, base, (int)value);
        if (value == 0.5) return axn_expr_unary(pool, AXN_OP_SQRT, base);
    }
    return fold(pool, AXN_OP_POW, base, exponent, AXN_NO_EXPR);
}

axn_expr axn_simple_unary(axn_pool *pool, axn_op op, axn_expr a) {
    if (op == AXN_OP_NEG) return negative(pool, a);
    axn_expr_node node = axn_pool_node(pool, a);
    bool is_varying = !axn_expr_is_fixed(pool, a);
    if (is_varying && node.op == AXN_OP_MUL && axn_expr_is_number(pool, node.argument[0], -1)) {
        if (op == AXN_OP_COS) return axn_expr_unary(pool, op, node.argument[1]);
        if (op == AXN_OP_SIN) return negative(pool, axn_expr_unary(pool, op, node.argument[1]));
    }
    return fold(pool, op, a, AXN_NO_EXPR, AXN_NO_EXPR);
}

axn_expr axn_simple_apply(axn_pool *pool, axn_op op, axn_expr a, axn_expr b, axn_expr c) {
    switch (op) {
    case AXN_OP_ADD: return axn_simple_sum(pool, a, b);
    case AXN_OP_SUB: return axn_simple_sum(pool, a, negative(pool, b));
    case AXN_OP_MUL: return axn_simple_product(pool, a, b);
    case AXN_OP_DIV: return quotient(pool, a, b);
    case AXN_OP_POW: return power(pool, a, b);
    case AXN_OP_MIN:
    case AXN_OP_MAX: return symmetric(pool, op, a, b);
    case AXN_OP_WHERE:
        if (is_literal(pool, a)) return axn_expr_is_number(pool, a, 0) ? c : b;
        return axn_expr_apply(pool, op, a, b, c);
    default: return axn_op_arity(op) == 1 ? axn_simple_unary(pool, op, a) : fold(pool, op, a, b, c);
    }
}

static axn_expr simplify_node(axn_pool *pool, axn_expr expr, axn_expr_node node, void *unused) {
    (void)unused;
    if (axn_op_arity(node.op) == 0) return expr;
    return axn_simple_apply(pool, node.op, node.argument[0], node.argument[1], node.argument[2]);
}

/* A product with a reciprocal can fall short of a whole number: floor(49 / 49) would be 0. */
static axn_expr keep_floored_division(axn_pool *pool, axn_expr expr, axn_expr_node node,
                                      void *unused) {
    (void)expr, (void)unused;
    if (node.op != AXN_OP_FLOOR) return axn_expr_rebuild(pool, node);
    axn_expr_node inner = axn_pool_node(pool, node.argument[0]);
    if (inner.op != AXN_OP_DIV) return axn_expr_rebuild(pool, node);
    return axn_expr_binary(pool, AXN_OP_FLOOR_DIV, inner.argument[0], inner.argument[1]);
}

axn_expr axn_simplify(axn_pool *pool, axn_expr expr) {
    expr = axn_expr_rewrite(pool, expr, keep_floored_division, NULL);
    return axn_expr_rewrite(pool, expr, simplify_node, NULL);
}
