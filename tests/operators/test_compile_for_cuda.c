/* Every operator kernel compiles for an NVIDIA GPU. Nothing is run. */
#include <stdio.h>

#include "device/nvrtc.h"
#include "signal/kernels.h"
#include "support/devices.h"

static void check_kernels(axn_precision precision) {
    g_autofree char *previous = NULL;
    int n_compiled = 0;
    for (axn_operator_kernel kernel = 0; kernel < AXN_N_OPERATOR_KERNELS; kernel++) {
        g_autofree char *source = axn_ops_source(kernel, precision);
        if (g_strcmp0(source, previous) == 0) continue;
        axn_error err;
        axn_nvrtc_report report;
        ASSERT_OK(axn_nvrtc_inspect(source, 90, AXN_KEEP_DENORMALS, &report, &err), &err);
        if (report.stack_bytes > 0) fputs(report.log, stderr);
        CU_ASSERT_EQUAL(report.stack_bytes, 0);
        n_compiled += report.kernels;
        g_free(previous);
        previous = g_steal_pointer(&source);
    }
    CU_ASSERT_EQUAL(n_compiled, AXN_N_OPERATOR_KERNELS);
}

static void single_precision_needs_no_local_memory(void) { check_kernels(AXN_SINGLE); }
static void double_precision_needs_no_local_memory(void) { check_kernels(AXN_DOUBLE); }

int main(void) {
    const char *version;
    axn_error err;
    if (axn_nvrtc_version(&version, &err) != AXN_OK) {
        printf("SKIPPED compiling for CUDA: %s\n", err.message);
        return TEST_SKIPPED;
    }
    CU_TestInfo tests[] = {TEST(single_precision_needs_no_local_memory),
                           TEST(double_precision_needs_no_local_memory), CU_TEST_INFO_NULL};
    return run_suite(version, tests);
}
