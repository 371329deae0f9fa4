#include <glib/gstdio.h>
#include <math.h>
#include <string.h>

#include "config/source.h"
#include "support/suite.h"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(config_t, config_destroy)

static config_setting_t *parse(config_t *config, const char *text, const char *path) {
    axn_error err;
    config_init(config);
    ASSERT_OK(axn_source_parse(text, "c.cfg", config, &err), &err);
    config_setting_t *setting = config_lookup(config, path);
    CU_ASSERT_PTR_NOT_NULL_FATAL(setting);
    return setting;
}

static bool gives_whole(const char *text, long long expected) {
    g_auto(config_t) config;
    config_setting_t *a = parse(&config, text, "a");
    return a->type == CONFIG_TYPE_INT64 && config_setting_get_int64(a) == expected;
}

static bool gives_real(const char *text, double expected) {
    g_auto(config_t) config;
    config_setting_t *a = parse(&config, text, "a");
    return a->type == CONFIG_TYPE_FLOAT && config_setting_get_float(a) == expected;
}

static bool gives_text(const char *text, const char *expected) {
    g_auto(config_t) config;
    return g_strcmp0(config_setting_get_string(parse(&config, text, "a")), expected) == 0;
}

static bool refuses(const char *text, int line, const char *hint) {
    g_auto(config_t) config;
    config_init(&config);
    axn_error err = {0};
    g_autofree char *place = g_strdup_printf("c.cfg:%d: ", line);
    bool as_expected = axn_source_parse(text, "c.cfg", &config, &err) == AXN_ERR_INPUT &&
                       g_str_has_prefix(err.message, place) && strstr(err.message, hint);
    if (!as_expected) fprintf(stderr, "%s -> %s\n", text, err.message);
    return as_expected;
}

static void test_whole_numbers_keep_their_value(void) {
    CU_ASSERT(gives_whole("a = 5000000000;", 5000000000));
    CU_ASSERT(gives_whole("a = -9223372036854775808", INT64_MIN));
    CU_ASSERT(gives_whole("a = 010", 10));
    CU_ASSERT(gives_whole("a = +7L", 7));
    CU_ASSERT(gives_whole("a = 0xFFFFFFFF", 4294967295));
    CU_ASSERT(refuses("a = 9223372036854775808", 1, "too large"));
    CU_ASSERT(refuses("a = 0xFFFFFFFFFFFFFFFF", 1, "too large"));
}

static void test_real_numbers_keep_their_value(void) {
    CU_ASSERT(gives_real("a = 1e3", 1000));
    CU_ASSERT(gives_real("a = -.5", -0.5));
    CU_ASSERT(gives_real("a = 5.", 5));
    CU_ASSERT(gives_real("a = \u22122.5E-1", -0.25));
    CU_ASSERT(refuses("a = 1e999", 1, "too large"));
    CU_ASSERT(refuses("a = .;", 1, "not a value"));
    CU_ASSERT(refuses("a = NaN;", 1, "finite"));
    CU_ASSERT(refuses("a = 1/256;", 1, "arithmetic"));
    CU_ASSERT(refuses("a = 10ms;", 1, "unit"));
    CU_ASSERT(refuses("a = 10 ms;", 1, "unit"));
}

static void test_random_numbers_survive(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 2000; i++) {
        double real = ldexp(g_rand_double(random) - 0.5, g_rand_int_range(random, -1070, 1020));
        long long whole = (long long)(int32_t)g_rand_int(random) * g_rand_int(random);
        g_autofree char *real_text = g_strdup_printf("a = %.16e", real);
        g_autofree char *whole_text = g_strdup_printf("a = %lld", whole);
        CU_ASSERT(gives_real(real_text, real) && gives_whole(whole_text, whole));
    }
}

static void test_decimal_commas_are_explained(void) {
    CU_ASSERT(refuses("\ndt = 0,1;", 2, "decimal point"));
    CU_ASSERT(refuses("a = [0,5, 1,5];", 1, "decimal commas"));
    CU_ASSERT(refuses("a = [0,05];", 1, "decimal commas"));
    CU_ASSERT(refuses("a = [0,5; 1,5];", 1, "expected a comma"));
    g_auto(config_t) config;
    CU_ASSERT_EQUAL(config_setting_length(parse(&config, "a = [0,5,1,5]; b = [1,2, 0.5]", "a")), 4);
}

static void test_any_sequence_is_a_list(void) {
    g_auto(config_t) config;
    config_setting_t *a = parse(&config, "a = [0, 0.5, [\"x\", TRUE,], {b = False;}, (),\n];", "a");
    CU_ASSERT(config_setting_is_list(a) && config_setting_length(a) == 5);
    CU_ASSERT_EQUAL(config_setting_get_float_elem(a, 1), 0.5);
    CU_ASSERT(config_setting_get_bool_elem(config_setting_get_elem(a, 2), 1));
    CU_ASSERT_EQUAL(config_lookup(&config, "a.[3].b")->type, CONFIG_TYPE_BOOL);
    CU_ASSERT(refuses("a = [\"V\"\n \"W\"];", 2, "expected a comma"));
}

static void test_editors_leave_no_trace(void) {
    CU_ASSERT(gives_whole("\ufeffa\u00a0= 1;; # no line end", 1));
    const char *texts[] = {"# x\n/* y\n*/ b = \"\n\"\n\na = 1", "# x\r/* y\r*/ b = \"\r\"\r\ra = 1",
                           "// x\r\n/* y\r\n*/ b = \"\r\n\"\r\n\r\na = 1"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_auto(config_t) config;
        CU_ASSERT_EQUAL(config_setting_source_line(parse(&config, texts[i], "a")), 6);
    }
}

static void test_strings(void) {
    CU_ASSERT(gives_text("a = \u201cheun\u201d;", "heun"));
    CU_ASSERT(gives_text("a = 'say \"x\"';", "say \"x\""));
    CU_ASSERT(gives_text("a = \"\u201cx\u201d # [1, 2]\";", "\u201cx\u201d # [1, 2]"));
    CU_ASSERT(gives_text("a = \"x +\\n\" /* more */\n \"y\\x41\\\"\";", "x +\nyA\""));
    CU_ASSERT(gives_text("a = \"data\\new\\tracts.csv\";", "data/new/tracts.csv"));
    CU_ASSERT(gives_text("a = \"data\\\\new.h5:/w\";", "data/new.h5:/w"));
    CU_ASSERT(gives_text("a = \"data\\tvb\";", "data/tvb"));
    CU_ASSERT(gives_text("a = \"..\\my files\\t\";", "../my files/t"));
    CU_ASSERT(refuses("a = \"x \\x00 y\";", 1, "\\x"));
}

static void test_mistakes_show_their_line_and_a_hint(void) {
    CU_ASSERT(refuses("a = 1;\n  name = heun; \nb = 2;", 2, "\"heun\""));
    CU_ASSERT(refuses("a = 1;\n  name = heun; \nb = 2;", 2, "\n    name = heun;"));
    CU_ASSERT(refuses("a = 1;\n\na = 2;", 3, "on line 1"));
    CU_ASSERT(refuses("a = {\n b = 1;\n", 1, "never closed"));
    CU_ASSERT(refuses("a = 1; }", 1, "closes nothing"));
    CU_ASSERT(refuses("a = ( { b = 1;\n );", 2, "{ of line 1"));
    CU_ASSERT(refuses("a = 1;\n/* b = 2;\n", 2, "*/"));
    CU_ASSERT(refuses("a = \"x;\nb = \"y\";", 2, "quote missing on line 1"));
    CU_ASSERT(refuses("model.a = 1;", 1, "model = { ... }"));
    CU_ASSERT(refuses("model\n{ a = 1; }", 1, "expected = after model"));
    CU_ASSERT(refuses("a = ;", 1, "missing"));
    CU_ASSERT(refuses("@include \"other.cfg\"", 1, "@include is not supported"));
    CU_ASSERT(refuses("\na = \"caf\xe9\"", 2, "UTF-8"));
}

static void test_deep_nesting_is_refused(void) {
    g_autofree char *brackets = g_strnfill(1000000, '(');
    g_autofree char *text = g_strconcat("a = ", brackets, NULL);
    CU_ASSERT(refuses(text, 1, "32 deep"));
}

static void test_a_nul_byte_does_not_hide_the_rest(void) {
    g_autofree char *path = NULL, *text = NULL;
    axn_error err;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    CU_ASSERT(g_file_set_contents(path, "a = 1;\n\0b = 2;", 14, NULL));
    CU_ASSERT_EQUAL(axn_source_read(path, &text, &err), AXN_ERR_INPUT);
    CU_ASSERT(strstr(err.message, ":2: there is a NUL byte") != NULL);
    g_unlink(path);
    CU_ASSERT_EQUAL(axn_source_read(path, &text, &err), AXN_ERR_INPUT);
}

int main(void) {
    CU_TestInfo tests[] = {TEST(test_whole_numbers_keep_their_value),
                           TEST(test_real_numbers_keep_their_value),
                           TEST(test_random_numbers_survive),
                           TEST(test_decimal_commas_are_explained),
                           TEST(test_any_sequence_is_a_list),
                           TEST(test_editors_leave_no_trace),
                           TEST(test_strings),
                           TEST(test_mistakes_show_their_line_and_a_hint),
                           TEST(test_deep_nesting_is_refused),
                           TEST(test_a_nul_byte_does_not_hide_the_rest),
                           CU_TEST_INFO_NULL};
    return run_suite("source", tests);
}
