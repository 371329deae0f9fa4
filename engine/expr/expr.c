#include "expr/expr.h"

#include <string.h>

struct axn_pool {
    GArray *nodes;     /* axn_expr_node */
    GHashTable *index; /* a node's identity, as GBytes, to its index */
};

#define OP_ROW(op, name, arguments) [AXN_OP_##op] = {name, arguments},
static const struct {
    const char *name;
    int arity;
} ops[AXN_N_OPS] = {[AXN_OP_NUMBER] = {"number", 0},
                    [AXN_OP_SYMBOL] = {"symbol", 0},
                    AXN_OPERATORS(OP_ROW) AXN_FUNCTIONS(OP_ROW)};

const char *axn_op_name(axn_op op) { return ops[op].name; }

int axn_op_arity(axn_op op) { return ops[op].arity; }

axn_pool *axn_pool_new(void) {
    axn_pool *pool = g_new(axn_pool, 1);
    pool->nodes = g_array_new(FALSE, FALSE, sizeof(axn_expr_node));
    pool->index =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    return pool;
}

void axn_pool_free(axn_pool *pool) {
    if (!pool) return;
    g_array_unref(pool->nodes);
    g_hash_table_unref(pool->index);
    g_free(pool);
}

int32_t axn_pool_size(const axn_pool *pool) { return (int32_t)pool->nodes->len; }

axn_expr_node axn_pool_node(const axn_pool *pool, axn_expr expr) {
    return g_array_index(pool->nodes, axn_expr_node, expr);
}

static axn_expr intern(axn_pool *pool, axn_expr_node node) {
    int32_t identity[8] = {node.op,          node.argument[0], node.argument[1],
                           node.argument[2], node.symbol,      node.index};
    memcpy(identity + 6, &node.number, sizeof node.number);
    g_autoptr(GBytes) key = g_bytes_new(identity, sizeof identity);
    void *found;
    if (g_hash_table_lookup_extended(pool->index, key, NULL, &found)) return GPOINTER_TO_INT(found);
    axn_expr expr = axn_pool_size(pool);
    g_array_append_val(pool->nodes, node);
    g_hash_table_insert(pool->index, g_bytes_ref(key), GINT_TO_POINTER(expr));
    return expr;
}

axn_pool *axn_pool_copy(const axn_pool *pool) {
    axn_pool *copy = axn_pool_new();
    for (axn_expr expr = 0; expr < axn_pool_size(pool); expr++)
        intern(copy, axn_pool_node(pool, expr));
    return copy;
}

static axn_expr_node leaf(axn_op op) {
    return (axn_expr_node){.op = op, .argument = {AXN_NO_EXPR, AXN_NO_EXPR, AXN_NO_EXPR}};
}

axn_expr axn_expr_number(axn_pool *pool, double number) {
    axn_expr_node node = leaf(AXN_OP_NUMBER);
    node.number = number;
    return intern(pool, node);
}

axn_expr axn_expr_symbol(axn_pool *pool, axn_symbol symbol, int32_t index) {
    axn_expr_node node = leaf(AXN_OP_SYMBOL);
    node.symbol = symbol;
    node.index = index;
    node.symbols = 1U << symbol;
    return intern(pool, node);
}

axn_expr axn_expr_apply(axn_pool *pool, axn_op op, axn_expr a, axn_expr b, axn_expr c) {
    axn_expr_node node = {.op = op, .argument = {a, b, c}};
    for (int i = 0; i < axn_op_arity(op); i++)
        node.symbols |= axn_pool_node(pool, node.argument[i]).symbols;
    return intern(pool, node);
}

GArray *axn_expr_reachable(const axn_pool *pool, const axn_expr *roots, int n_roots) {
    axn_expr end = 0;
    for (int i = 0; i < n_roots; i++) end = MAX(end, roots[i] + 1);
    g_autofree bool *needed = g_new0(bool, end + 1);
    for (int i = 0; i < n_roots; i++) needed[roots[i]] = true;
    for (axn_expr expr = end - 1; expr >= 0; expr--) {
        if (!needed[expr]) continue;
        axn_expr_node node = axn_pool_node(pool, expr);
        for (int i = 0; i < axn_op_arity(node.op); i++) needed[node.argument[i]] = true;
    }
    GArray *order = g_array_new(FALSE, FALSE, sizeof(axn_expr));
    for (axn_expr expr = 0; expr < end; expr++)
        if (needed[expr]) g_array_append_val(order, expr);
    return order;
}

bool axn_expr_is_fixed(const axn_pool *pool, axn_expr expr) {
    return !(axn_pool_node(pool, expr).symbols & ~(1U << AXN_PARAMETER));
}

bool axn_expr_is_number(const axn_pool *pool, axn_expr expr, double number) {
    axn_expr_node node = axn_pool_node(pool, expr);
    return node.op == AXN_OP_NUMBER && node.number == number;
}

bool axn_expr_uses(const axn_pool *pool, axn_expr expr, axn_symbol symbol, int32_t index) {
    g_autoptr(GArray) order = axn_expr_reachable(pool, &expr, 1);
    for (guint i = 0; i < order->len; i++) {
        axn_expr_node node = axn_pool_node(pool, g_array_index(order, axn_expr, i));
        if (node.op == AXN_OP_SYMBOL && node.symbol == symbol && node.index == index) return true;
    }
    return false;
}

axn_expr axn_expr_rebuild(axn_pool *pool, axn_expr_node node) {
    if (axn_op_arity(node.op) == 0) return intern(pool, node);
    return axn_expr_apply(pool, node.op, node.argument[0], node.argument[1], node.argument[2]);
}

axn_expr axn_expr_rewrite(axn_pool *pool, axn_expr expr, axn_rewrite_rule *rule, void *context) {
    g_autoptr(GArray) order = axn_expr_reachable(pool, &expr, 1);
    g_autofree axn_expr *image = g_new0(axn_expr, expr + 1);
    for (guint i = 0; i < order->len; i++) {
        axn_expr old = g_array_index(order, axn_expr, i);
        axn_expr_node node = axn_pool_node(pool, old);
        for (int a = 0; a < axn_op_arity(node.op); a++) node.argument[a] = image[node.argument[a]];
        image[old] = rule(pool, old, node, context);
    }
    return image[expr];
}

typedef struct substitution {
    axn_symbol symbol;
    const axn_expr *replacements;
} substitution;

static axn_expr substitute_node(axn_pool *pool, axn_expr expr, axn_expr_node node, void *context) {
    const substitution *wanted = context;
    if (!(node.symbols & 1U << wanted->symbol)) return expr;
    if (node.op != AXN_OP_SYMBOL) return axn_expr_rebuild(pool, node);
    return wanted->replacements[node.index] == AXN_NO_EXPR ? expr
                                                           : wanted->replacements[node.index];
}

axn_expr axn_expr_substitute(axn_pool *pool, axn_expr expr, axn_symbol symbol,
                             const axn_expr *replacements) {
    return axn_expr_rewrite(pool, expr, substitute_node, &(substitution){symbol, replacements});
}
