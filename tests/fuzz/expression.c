/* Expressions, as values and as the bodies of helper functions. Whatever parses must evaluate. */
#include "expr/evaluate.h"
#include "expr/parse.h"
#include "fuzz.h"

static void define_names(axn_pool *pool, axn_scope *scope) {
    const char *names[] = {"V", "W", "a", "P[0]", "P[1]"};
    for (int i = 0; i < (int)G_N_ELEMENTS(names); i++) {
        axn_expr symbol = axn_expr_symbol(pool, AXN_VARIABLE, i);
        g_assert_true(axn_scope_define(scope, names[i], symbol, NULL) == AXN_OK);
    }
    const char *arguments[] = {"x", "y", NULL};
    g_assert_true(axn_scope_define_function(scope, "S", arguments, "x * y + x", NULL) == AXN_OK);
}

static void check_parse(const axn_scope *scope, const char *text) {
    axn_error err = {0};
    axn_expr expr;
    if (axn_expr_parse(scope, text, &expr, &err) != AXN_OK) {
        g_assert_true(err.message[0]);
        return;
    }
    const double variables[] = {0.5, -2, 3, 0, 1e300};
    const double *symbols[AXN_N_SYMBOLS] = {[AXN_VARIABLE] = variables};
    double result;
    g_autoptr(axn_evaluator) evaluator = axn_evaluator_new(axn_scope_pool(scope), &expr, 1);
    axn_evaluate(evaluator, symbols, &result);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    g_autofree char *text = g_strndup(size ? (const char *)bytes : "", size);
    g_autoptr(axn_pool) pool = axn_pool_new();
    g_autoptr(axn_scope) scope = axn_scope_new(pool, NULL);
    define_names(pool, scope);
    check_parse(scope, text);
    if (axn_scope_define_function(scope, "F", (const char *[]){"x", NULL}, text, NULL) == AXN_OK)
        check_parse(scope, "F(F(V) + 1)");
    return 0;
}
