typedef double real;
#define REAL_BYTES 8
#define CPU_OPERATORS axn_cpu_operators_double
#include "signal/cpu_kernels.h"
