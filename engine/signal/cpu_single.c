typedef float real;
#define REAL_BYTES 4
#define CPU_OPERATORS axn_cpu_operators_single
#include "signal/cpu_kernels.h"
