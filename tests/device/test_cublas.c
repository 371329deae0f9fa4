/* The real cuBLAS, where there is a GPU for it. */
#include <stdio.h>

#include "gemm_case.h"
#include "support/devices.h"

static axn_error err;

static void test_products_are_row_major(void) {
    for (int i = 0; i < 4; i++) {
        bool right = false;
        ASSERT_OK(try_gemm(test_device, i / 2 ? AXN_DOUBLE : AXN_SINGLE, i % 2, &right, &err),
                  &err);
        CU_ASSERT(right);
    }
}

int main(void) {
    g_autoptr(axn_device) device = NULL;
    bool opened = axn_device_open(AXN_CUDA, 0, &device, &err) == AXN_OK;
    if (!opened || !axn_device_has_gemm(device)) {
        printf("SKIPPED cuBLAS: %s\n", opened ? "it is not installed" : err.message);
        return TEST_SKIPPED;
    }
    test_device = device;
    return run_suite("cuBLAS",
                     (CU_TestInfo[]){TEST(test_products_are_row_major), CU_TEST_INFO_NULL});
}
