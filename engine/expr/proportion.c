#include "expr/proportion.h"

#include <math.h>

#include "expr/evaluate.h"
#include "expr/simplify.h"

/* Both sides are taken as rational functions of their other parts. Two of those that agree at
 * arbitrary points are the same function. */

#define N_TRIALS 4

static bool is_rational(axn_op op) {
    return op == AXN_OP_NUMBER || op == AXN_OP_ADD || op == AXN_OP_MUL || op == AXN_OP_DIV;
}

static double arbitrary(axn_expr part, int trial) {
    return 1.5 + sin(12.9898 * (part + 1) + 78.233 * trial * (part + 2));
}

/* Parameters keep their value from trial to trial. */
static double value_in_trial(const axn_pool *pool, axn_expr expr, int trial) {
    g_autoptr(GArray) order = axn_expr_reachable(pool, &expr, 1);
    g_autofree double *value = g_new0(double, expr + 1);
    for (guint i = 0; i < order->len; i++) {
        axn_expr part = g_array_index(order, axn_expr, i);
        axn_expr_node node = axn_pool_node(pool, part);
        if (!is_rational(node.op))
            value[part] = arbitrary(part, axn_expr_is_fixed(pool, part) ? 0 : trial);
        else if (node.op == AXN_OP_NUMBER)
            value[part] = node.number;
        else
            value[part] =
                axn_op_evaluate(node.op, value[node.argument[0]], value[node.argument[1]], 0);
    }
    return value[expr];
}

static axn_expr freeze(axn_pool *pool, axn_expr expr, axn_expr_node node, void *unused) {
    (void)unused;
    if (axn_expr_is_fixed(pool, expr)) return expr;
    return is_rational(node.op) ? axn_expr_rebuild(pool, node)
                                : axn_expr_number(pool, arbitrary(expr, 1));
}

axn_expr axn_fixed_ratio(axn_pool *pool, axn_expr a, axn_expr b) {
    axn_scaled top = axn_split_scale(pool, a), bottom = axn_split_scale(pool, b);
    if (top.core == bottom.core) return axn_expr_binary(pool, AXN_OP_DIV, top.scale, bottom.scale);
    double ratio = value_in_trial(pool, a, 1) / value_in_trial(pool, b, 1);
    for (int trial = 2; trial <= N_TRIALS; trial++) {
        double other = value_in_trial(pool, a, trial) / value_in_trial(pool, b, trial);
        if (!(fabs(other - ratio) < 1e-13 * fabs(ratio))) return AXN_NO_EXPR;
    }
    return axn_expr_rewrite(pool, axn_expr_binary(pool, AXN_OP_DIV, a, b), freeze, NULL);
}
