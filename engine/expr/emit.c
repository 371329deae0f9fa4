#include "expr/emit.h"

#include <float.h>
#include <math.h>

typedef struct emitter {
    GString *text;
    const axn_pool *pool;
    int *constant; /* [pool size] index into k, plus one */
    axn_precision precision;
} emitter;

/* Numbers that a float cannot hold are passed like parameters. */
static bool is_literal(axn_expr_node node) {
    double size = fabs(node.number);
    return node.op == AXN_OP_NUMBER && (size == 0 || (size >= FLT_MIN && size <= FLT_MAX));
}

static void collect(const axn_pool *pool, axn_expr expr, GArray *constants) {
    if (!axn_expr_is_fixed(pool, expr) || is_literal(axn_pool_node(pool, expr))) return;
    for (guint i = 0; i < constants->len; i++)
        if (g_array_index(constants, axn_expr, i) == expr) return;
    g_array_append_val(constants, expr);
}

void axn_collect_constants(const axn_pool *pool, const axn_expr *roots, int n_roots,
                           GArray *constants) {
    g_autoptr(GArray) order = axn_expr_reachable(pool, roots, n_roots);
    for (guint i = 0; i < order->len; i++) {
        axn_expr expr = g_array_index(order, axn_expr, i);
        if (axn_expr_is_fixed(pool, expr)) continue;
        axn_expr_node node = axn_pool_node(pool, expr);
        for (int a = 0; a < axn_op_arity(node.op); a++) collect(pool, node.argument[a], constants);
    }
    for (int r = 0; r < n_roots; r++) collect(pool, roots[r], constants);
}

static void put_operand(const emitter *e, axn_expr expr) {
    axn_expr_node node = axn_pool_node(e->pool, expr);
    if (is_literal(node)) {
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        bool is_single = e->precision == AXN_SINGLE;
        g_ascii_formatd(digits, sizeof digits, is_single ? "%.8e" : "%.16e", node.number);
        g_string_append_printf(e->text, "splat(%s%s)", digits, is_single ? "f" : "");
    } else if (e->constant[expr]) {
        g_string_append_printf(e->text, "k[%d]", e->constant[expr] - 1);
    } else {
        g_string_append_printf(e->text, "v%d", expr);
    }
}

/* Appends the pattern, with each @ replaced by the next operand. */
static void put(const emitter *e, const char *pattern, axn_expr a, axn_expr b, axn_expr c) {
    const axn_expr operands[3] = {a, b, c};
    for (int next = 0; *pattern; pattern++) {
        if (*pattern == '@' && next < 3)
            put_operand(e, operands[next++]);
        else
            g_string_append_c(e->text, *pattern);
    }
}

/* A term of a sum: left * right, or left alone, perhaps negated. */
typedef struct term {
    bool is_negated;
    axn_expr left, right;
} term;

static term as_term(const axn_pool *pool, axn_expr expr) {
    axn_expr_node node = axn_pool_node(pool, expr);
    if (node.op != AXN_OP_MUL || axn_expr_is_fixed(pool, expr))
        return (term){false, expr, AXN_NO_EXPR};
    if (!axn_expr_is_number(pool, node.argument[0], -1))
        return (term){false, node.argument[0], node.argument[1]};
    term inner = as_term(pool, node.argument[1]);
    inner.is_negated = !inner.is_negated;
    return inner;
}

/* A product is always fused, even if it is also used elsewhere, so that the bits of a result do not
 * depend on what else a kernel computes. */
static void put_sum(const emitter *e, axn_expr a, axn_expr b) {
    term first = as_term(e->pool, a), second = as_term(e->pool, b);
    bool takes_first = second.right == AXN_NO_EXPR &&
                       (first.right != AXN_NO_EXPR || (first.is_negated && !second.is_negated));
    term taken = takes_first ? first : second;
    axn_expr other = takes_first ? b : a;
    if (taken.right == AXN_NO_EXPR)
        put(e, taken.is_negated ? "@ - @" : "@ + @", other, taken.left, AXN_NO_EXPR);
    else
        put(e, taken.is_negated ? "fused(-@, @, @)" : "fused(@, @, @)", taken.left, taken.right,
            other);
}

static bool is_comparison(axn_op op) { return op >= AXN_OP_LT && op <= AXN_OP_NE; }

static void put_test(const emitter *e, axn_expr expr) {
    axn_expr_node node = axn_pool_node(e->pool, expr);
    if (is_comparison(node.op) && !axn_expr_is_fixed(e->pool, expr)) {
        g_string_append_printf(e->text, "choose(is_%s", axn_op_name(node.op));
        put(e, "(@, @), ", node.argument[0], node.argument[1], AXN_NO_EXPR);
    } else {
        put(e, "choose(is_not_equal(@, splat(0)), ", expr, AXN_NO_EXPR, AXN_NO_EXPR);
    }
}

static void put_value(const emitter *e, axn_expr expr) {
    axn_expr_node node = axn_pool_node(e->pool, expr);
    axn_expr a = node.argument[0], b = node.argument[1], c = node.argument[2];
    if (node.op == AXN_OP_SYMBOL) {
        g_string_append_printf(e->text, node.symbol == AXN_VARIABLE ? "x[%d]" : "in[%d]",
                               node.index);
    } else if (node.op == AXN_OP_ADD) {
        put_sum(e, a, b);
    } else if (node.op == AXN_OP_MUL) {
        put(e, "@ * @", a, b, c);
    } else if (node.op == AXN_OP_DIV) {
        axn_expr_node divisor = axn_pool_node(e->pool, b);
        if (divisor.op == AXN_OP_EXPREL && axn_expr_is_number(e->pool, a, 1))
            put(e, "over_exprel(@)", divisor.argument[0], b, c);
        else
            put(e, "@ / @", a, b, c);
    } else if (node.op == AXN_OP_WHERE) {
        put_test(e, a);
        put(e, "@, @)", b, c, AXN_NO_EXPR);
    } else if (is_comparison(node.op)) {
        put_test(e, expr);
        g_string_append(e->text, "splat(1), splat(0))");
    } else if ((node.op == AXN_OP_MIN || node.op == AXN_OP_MAX) && axn_expr_is_fixed(e->pool, a)) {
        put(e, node.op == AXN_OP_MIN ? "at_most(@, @)" : "at_least(@, @)", b, a, c);
    } else {
        g_string_append_printf(e->text, "fn_%s", axn_op_name(node.op));
        put(e, axn_op_arity(node.op) == 1 ? "(@)" : "(@, @)", a, b, c);
    }
}

void axn_emit_function(GString *text, const char *name, const axn_pool *pool, const axn_expr *roots,
                       int n_roots, const GArray *constants, axn_precision precision) {
    g_autofree int *constant = g_new0(int, axn_pool_size(pool) + 1);
    for (guint i = 0; i < constants->len; i++)
        constant[g_array_index(constants, axn_expr, i)] = (int)i + 1;
    const emitter e = {text, pool, constant, precision};
    g_string_append_printf(
        text, "INLINE void %s(const real *x, const real *k, const real *in, real *out) {\n", name);
    g_autoptr(GArray) order = axn_expr_reachable(pool, roots, n_roots);
    for (guint i = 0; i < order->len; i++) {
        axn_expr expr = g_array_index(order, axn_expr, i);
        if (axn_expr_is_fixed(pool, expr)) continue;
        g_string_append_printf(text, "    const real v%d = ", expr);
        put_value(&e, expr);
        g_string_append(text, ";\n");
    }
    for (int r = 0; r < n_roots; r++) {
        g_string_append_printf(text, "    out[%d] = ", r);
        put(&e, "@;\n", roots[r], AXN_NO_EXPR, AXN_NO_EXPR);
    }
    g_string_append(text, "}\n\n");
}
