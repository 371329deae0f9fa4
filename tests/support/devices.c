#include "support/devices.h"

#include <stdio.h>

axn_device *test_device;

static bool is_listed(const char *variable, const char *back_end, bool if_unset) {
    const char *list = g_getenv(variable);
    if (!list || !*list) return if_unset;
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    return g_strv_contains((const char *const *)names, back_end);
}

bool is_wanted(axn_device_kind kind) {
    return is_listed("AXONAL_TEST_BACKENDS", axn_device_kind_name(kind), true);
}

static int run_on(axn_device_kind kind, const char *name, CU_TestInfo *tests) {
    const char *back_end = axn_device_kind_name(kind);
    axn_error err = {"it is not in AXONAL_TEST_BACKENDS"};
    if (!is_wanted(kind) || axn_device_open(kind, 0, &test_device, &err) != AXN_OK) {
        bool required = is_listed("AXONAL_TEST_REQUIRE", back_end, false);
        printf("%s %s on %s: %s\n", required ? "FAILED" : "SKIPPED", name, back_end, err.message);
        return required ? 1 : TEST_SKIPPED;
    }
    g_autofree char *title =
        g_strdup_printf("%s on %s (%s)", name, back_end, axn_device_describe(test_device)->name);
    int status = run_suite(title, tests);
    g_clear_pointer(&test_device, axn_device_close);
    return status;
}

static int run_from(axn_device_kind first, const char *name, CU_TestInfo *tests) {
    int result = TEST_SKIPPED;
    for (axn_device_kind kind = first; kind <= AXN_OPENCL; kind++) {
        int status = run_on(kind, name, tests);
        if (status != TEST_SKIPPED && result != 1) result = status;
    }
    return result;
}

int run_suite_on_devices(const char *name, CU_TestInfo *tests) {
    return run_from(AXN_CPU, name, tests);
}

int run_suite_on_gpus(const char *name, CU_TestInfo *tests) {
    return run_from(AXN_CUDA, name, tests);
}
