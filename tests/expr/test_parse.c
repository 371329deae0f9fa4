#include <math.h>
#include <string.h>

#include "base/limits.h"
#include "expr/evaluate.h"
#include "expr/parse.h"
#include "support/suite.h"

/* x is 3, speed is 0.5, P[1] is 7, and twice(v) is 2 v + x. */
static axn_scope *new_scope(axn_pool *pool) {
    axn_scope *scope = axn_scope_new(pool, NULL);
    const char *names[] = {"x", "speed", "P[1]"};
    for (int i = 0; i < 3; i++)
        axn_scope_define(scope, names[i], axn_expr_symbol(pool, AXN_VARIABLE, i), NULL);
    axn_scope_define_function(scope, "twice", (const char *[]){"v", NULL}, "2 * v + x", NULL);
    return scope;
}

static double value_in(const axn_scope *scope, const char *text) {
    axn_error err;
    axn_expr expr;
    if (!succeeded(axn_expr_parse(scope, text, &expr, &err), &err)) return NAN;
    g_autoptr(axn_evaluator) evaluator = axn_evaluator_new(axn_scope_pool(scope), &expr, 1);
    const double *symbols[AXN_N_SYMBOLS] = {[AXN_VARIABLE] = (const double[]){3, 0.5, 7}};
    double result;
    axn_evaluate(evaluator, symbols, &result);
    return result;
}

static double value(const char *text) {
    g_autoptr(axn_pool) pool = axn_pool_new();
    g_autoptr(axn_scope) scope = new_scope(pool);
    return value_in(scope, text);
}

static bool refused(const char *text, const char *words) {
    g_autoptr(axn_pool) pool = axn_pool_new();
    g_autoptr(axn_scope) scope = new_scope(pool);
    axn_error err = {"it was accepted"};
    axn_expr expr;
    if (axn_expr_parse(scope, text, &expr, &err) == AXN_ERR_INPUT && strstr(err.message, words))
        return true;
    fprintf(stderr, "\nwanted \"%s\", but: %s\n", words, err.message);
    return false;
}

static void test_precedence_and_association(void) {
    CU_ASSERT_EQUAL(value("1 + 2 * x"), 7);
    CU_ASSERT_EQUAL(value("10 - x - 2"), 5);
    CU_ASSERT_EQUAL(value("24 / x / 2"), 4);
    CU_ASSERT_EQUAL(value("-x^2"), -9);
    CU_ASSERT_EQUAL(value("2 * x ** 2"), 18);
    CU_ASSERT_EQUAL(value("2^x^2"), 512);
    CU_ASSERT_EQUAL(value("2^-1 * 4"), 2);
    CU_ASSERT_EQUAL(value("1 / 2"), 0.5);
    CU_ASSERT_EQUAL(value("+(1 + 2)\n* - - x"), 9);
    CU_ASSERT_EQUAL(value(".5 + 2. + 1e1 + 25E-2 + P[ 1 ]"), 19.75);
    CU_ASSERT_EQUAL(value("pi"), G_PI);
}

static void test_comparisons_and_logic_give_one_or_zero(void) {
    CU_ASSERT_EQUAL(value("(x < 3) + 2 * (x <= 3) + 4 * (x > 2) + 8 * (x >= 4)"), 6);
    CU_ASSERT_EQUAL(value("(x == 3) + 2 * (x != 3)"), 1);
    CU_ASSERT_EQUAL(value("x && speed"), 1);
    CU_ASSERT_EQUAL(value("-x || 0"), 1);
    CU_ASSERT_EQUAL(value("0 || 0 || x"), 1);
    CU_ASSERT_EQUAL(value("1 || 0 && 0"), 1);
    CU_ASSERT_EQUAL(value("x + 1 > 3 && !speed"), 0);
    CU_ASSERT_EQUAL(value("where(x > 5, 1, 2)"), 2);
}

static void test_written_out_functions(void) {
    CU_ASSERT_EQUAL(value("mod(7, x)"), 1);
    CU_ASSERT_EQUAL(value("mod(-7, x)"), 2);
    CU_ASSERT_EQUAL(value("mod(7, -x)"), -2);
    CU_ASSERT_EQUAL(value("mod(1, 0.1)"), 0.09999999999999995); /* as in NumPy and Python */
    CU_ASSERT_EQUAL(value("clip(x, 0, 1) + 10 * clip(-x, -2, 1)"), -19);
    CU_ASSERT_DOUBLE_EQUAL(value("logistic(log(x))"), 0.75, 1e-15);
    for (int t = -12; t < 30; t++) {
        g_autofree char *text = g_strdup_printf("pulse_train(%d, 5, 10, 2)", t);
        CU_ASSERT_EQUAL(value(text), t >= 5 && (t - 5) % 10 < 2);
    }
}

static void test_helpers_bind_their_own_arguments(void) {
    g_autoptr(axn_pool) pool = axn_pool_new();
    g_autoptr(axn_scope) scope = new_scope(pool);
    axn_error err;
    const char *arguments[] = {"x", "y", NULL};
    ASSERT_OK(axn_scope_define_function(scope, "less", arguments, "x - y", &err), &err);
    ASSERT_OK(axn_scope_define_function(scope, "swap", arguments, "less(y, twice(x))", &err), &err);
    CU_ASSERT_EQUAL(value_in(scope, "swap(10, 1)"), 1 - (2 * 10 + 3));
    CU_ASSERT_EQUAL(axn_scope_define_function(scope, "loop", arguments, "loop(x, y)", &err),
                    AXN_ERR_INPUT);
    CU_ASSERT_EQUAL(axn_scope_define_function(scope, "exp", arguments, "x", &err), AXN_ERR_INPUT);
    CU_ASSERT_EQUAL(axn_scope_define(scope, "x", 0, &err), AXN_ERR_INPUT);
    CU_ASSERT_EQUAL(axn_scope_define(scope, "a-b", 0, &err), AXN_ERR_INPUT);
}

static void test_tree_is_as_written(void) {
    g_autoptr(axn_pool) pool = axn_pool_new();
    g_autoptr(axn_scope) scope = new_scope(pool);
    axn_expr expr;
    CU_ASSERT_EQUAL_FATAL(axn_expr_parse(scope, "x * 1 + 0", &expr, NULL), AXN_OK);
    axn_expr_node sum = axn_pool_node(pool, expr);
    CU_ASSERT_EQUAL(sum.op, AXN_OP_ADD);
    CU_ASSERT_EQUAL(axn_pool_node(pool, sum.argument[0]).op, AXN_OP_MUL);
}

static void test_errors_quote_point_and_suggest(void) {
    CU_ASSERT(refused("x + sped", "did you mean 'speed'?\n    x + sped\n        ^"));
    CU_ASSERT(refused("X", "did you mean 'x'?"));
    CU_ASSERT(refused("tnah(x)", "did you mean 'tanh'?"));
    CU_ASSERT(refused("x); abort(); (0", "x); abort(); (0\n     ^"));
    CU_ASSERT(refused("", "ends where"));
    CU_ASSERT(refused("(x", "ends where"));
    CU_ASSERT(refused("2x", "expected an operator"));
    CU_ASSERT(refused("0,5", "expected an operator"));
    CU_ASSERT(refused("x(2)", "to multiply"));
    CU_ASSERT(refused("exp", "is a function"));
    CU_ASSERT(refused("min(x)", "takes 2 arguments, not 1"));
    CU_ASSERT(refused("twice()", "takes 1 argument, not 0"));
    CU_ASSERT(refused("1 < x < 2", "do not chain"));
    CU_ASSERT(refused("x % 2", "mod(a, b)"));
    CU_ASSERT(refused("x = 2", "=="));
    CU_ASSERT(refused("x \u2212 2", "not ASCII"));
    CU_ASSERT(refused("1e999", "too large"));
    CU_ASSERT(refused("P[2]", "unknown name 'P[2]'"));
}

static void test_depth_is_limited(void) {
    const char *openers[] = {"(", "-", "x^", "exp(", "!"};
    for (size_t i = 0; i < G_N_ELEMENTS(openers); i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int n = 0; n < 100000; n++) g_string_append(text, openers[i]);
        CU_ASSERT(refused(text->str, "nests deeper"));
    }
    g_autofree char *signs = g_strnfill(AXN_MAX_EXPRESSION_DEPTH - 1, '+');
    g_autofree char *deepest = g_strconcat(signs, "x", NULL);
    CU_ASSERT_EQUAL(value(deepest), 3);
}

static void test_size_is_limited_with_helpers_written_out(void) {
    g_autoptr(axn_pool) pool = axn_pool_new();
    g_autoptr(axn_scope) scope = new_scope(pool);
    axn_error err;
    axn_status status =
        axn_scope_define_function(scope, "f0", (const char *[]){"v", NULL}, "sin(v)", &err);
    for (int i = 1; i < 40 && status == AXN_OK; i++) {
        g_autofree char *name = g_strdup_printf("f%d", i);
        g_autofree char *body = g_strdup_printf("f%d(f%d(v))", i - 1, i - 1);
        status = axn_scope_define_function(scope, name, (const char *[]){"v", NULL}, body, &err);
    }
    CU_ASSERT_EQUAL_FATAL(status, AXN_ERR_INPUT);
    CU_ASSERT_PTR_NOT_NULL(strstr(err.message, "pass the limit"));
    CU_ASSERT(axn_pool_size(pool) <= 2 * AXN_MAX_EXPRESSION_NODES);
}

int main(void) {
    CU_TestInfo tests[] = {
        TEST(test_precedence_and_association),
        TEST(test_comparisons_and_logic_give_one_or_zero),
        TEST(test_written_out_functions),
        TEST(test_helpers_bind_their_own_arguments),
        TEST(test_tree_is_as_written),
        TEST(test_errors_quote_point_and_suggest),
        TEST(test_depth_is_limited),
        TEST(test_size_is_limited_with_helpers_written_out),
        CU_TEST_INFO_NULL,
    };
    return run_suite("parse", tests);
}
