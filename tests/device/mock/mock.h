/* A stand-in for NVIDIA's driver and cuBLAS. It runs no GPU code: it holds the caller to the rules
 * of the API, and does queued work as late as they allow, so that a missing wait shows. */
#pragma once

#include "device/cuda_api.h"

typedef struct mock_control {
    int calls;        /* so far, of those that can be made to fail */
    int failing_call; /* the one that is to fail; 0 for none */
    int live;         /* contexts, streams, events, modules, handles and allocations */
    int violations;   /* of the API's rules; each is printed */
    int architecture;
    int cubins, ptx_modules; /* loaded so far */
} mock_control;

enum { MOCK_SHARED_BYTES = 227 << 10, MOCK_MEMORY = 1 << 20 };

/* Whatever a module holds, the mock launches one kernel, as if it were this. */
#define MOCK_SOURCE                                                                                \
    "#include \"kernels/gpu/dialect.h\"\n"                                                         \
    "KERNEL add(GLOBAL float *x, float amount) { x[GLOBAL_ID] += amount; }\n"

#pragma GCC visibility push(default)
extern mock_control mock_cuda;

/* For the mock cuBLAS. Every call begins with mock_begin(), and fails unless that returns 0. */
unsigned mock_begin(const char *call);
void mock_drain(CUstream stream);
void *mock_memory(CUdeviceptr address, size_t bytes); /* NULL, and a violation, if out of range */

/* The compiler holds the mock's definitions to the engine's declarations. */
#define MOCK_DECLARE(result, name, parameters) result name parameters;
AXN_CUDA_FUNCTIONS(MOCK_DECLARE)
AXN_CUBLAS_FUNCTIONS(MOCK_DECLARE)
#pragma GCC visibility pop

enum { AXN_CUDA_CONSTANTS(AXN_API_CONSTANT) };
