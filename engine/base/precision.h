/* Numbers whose width is chosen at run time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum axn_precision { AXN_SINGLE, AXN_DOUBLE } axn_precision;

static inline size_t axn_real_size(axn_precision precision) {
    return precision == AXN_DOUBLE ? sizeof(double) : sizeof(float);
}

static inline double axn_real_get(axn_precision precision, const void *reals, int64_t index) {
    return precision == AXN_DOUBLE ? ((const double *)reals)[index] : ((const float *)reals)[index];
}

static inline void axn_real_set(axn_precision precision, void *reals, int64_t index, double value) {
    if (precision == AXN_DOUBLE)
        ((double *)reals)[index] = value;
    else
        ((float *)reals)[index] = (float)value;
}
