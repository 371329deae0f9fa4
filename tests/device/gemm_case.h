/* Two row-major products with padded rows, whose answer is known by hand. */
#pragma once

#include "device/device.h"

/* Sets *right if c = 2 a b + c came out, with the padding untouched. */
static inline axn_status try_gemm(axn_device *device, axn_precision precision, bool transposed,
                                  bool *right, axn_error *err) {
    enum { A = 1, B = 17, C = 23, SIZE = 35 };
    const double a[2][16] = {{1, 2, 3, 0, 4, 5, 6, 0, 0, 1, 0, 0, 0, 0, 1, 0}, /* [2][2][3 of 4] */
                             {1, 4, 2, 5, 3, 6, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0}};
    const double b[2][6] = {{1, 2, 3, 4, 5, 6}, {1, 3, 5, 2, 4, 6}};
    const double expected[12] = {45, 57, 1, 99, 129, 1, 7, 9, 1, 11, 13, 1};
    double numbers[SIZE] = {0};
    for (int i = 0; i < 16; i++) axn_real_set(precision, numbers, A + i, a[transposed][i]);
    for (int i = 0; i < 6; i++) axn_real_set(precision, numbers, B + i, b[transposed][i]);
    for (int i = 0; i < 12; i++) axn_real_set(precision, numbers, C + i, 1);

    size_t bytes = SIZE * axn_real_size(precision);
    g_autoptr(axn_buffer) buffer = NULL;
    AXN_TRY(axn_buffer_create(device, bytes, &buffer, err));
    AXN_TRY(axn_buffer_write(buffer, 0, numbers, bytes, err));
    axn_gemm gemm = {precision,
                     .m = 2,
                     .n = 2,
                     .k = 3,
                     .batch = 2,
                     .alpha = 2,
                     .beta = 1,
                     .a = {buffer, A, transposed ? 2 : 4, 8, transposed},
                     .b = {buffer, B, transposed ? 3 : 2, 0, transposed},
                     .c = {buffer, C, 3, 6, false}};
    AXN_TRY(axn_device_gemm(device, &gemm, err));
    AXN_TRY(axn_buffer_read(buffer, 0, numbers, bytes, err));
    *right = true;
    for (int i = 0; i < 12; i++) *right &= axn_real_get(precision, numbers, C + i) == expected[i];
    return AXN_OK;
}
