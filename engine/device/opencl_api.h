/* The part of OpenCL 1.2 in use, declared here so that the build needs no SDK. Names and types
 * are those of CL/cl.h, with which a test compares them. */
#pragma once

#include "device/library.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
typedef struct _cl_platform_id *cl_platform_id;
typedef struct _cl_device_id *cl_device_id;
typedef struct _cl_context *cl_context;
typedef struct _cl_command_queue *cl_command_queue;
typedef struct _cl_mem *cl_mem;
typedef struct _cl_program *cl_program;
typedef struct _cl_kernel *cl_kernel;
typedef struct _cl_event *cl_event;
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

#define AXN_OPENCL_CONSTANTS(X)                                                                    \
    X(CL_SUCCESS, 0)                                                                               \
    X(CL_TRUE, 1)                                                                                  \
    X(CL_FALSE, 0)                                                                                 \
    X(CL_DEVICE_NOT_FOUND, -1)                                                                     \
    X(CL_MEM_OBJECT_ALLOCATION_FAILURE, -4)                                                        \
    X(CL_OUT_OF_RESOURCES, -5)                                                                     \
    X(CL_OUT_OF_HOST_MEMORY, -6)                                                                   \
    X(CL_BUILD_PROGRAM_FAILURE, -11)                                                               \
    X(CL_INVALID_KERNEL_NAME, -46)                                                                 \
    X(CL_PLATFORM_NOT_FOUND_KHR, -1001)                                                            \
    X(CL_PLATFORM_VERSION, 0x0901)                                                                 \
    X(CL_PLATFORM_NAME, 0x0902)                                                                    \
    X(CL_DEVICE_TYPE_CPU, 2)                                                                       \
    X(CL_DEVICE_TYPE_GPU, 4)                                                                       \
    X(CL_DEVICE_TYPE_ACCELERATOR, 8)                                                               \
    X(CL_DEVICE_TYPE, 0x1000)                                                                      \
    X(CL_DEVICE_MAX_COMPUTE_UNITS, 0x1002)                                                         \
    X(CL_DEVICE_MAX_WORK_GROUP_SIZE, 0x1004)                                                       \
    X(CL_DEVICE_MAX_MEM_ALLOC_SIZE, 0x1010)                                                        \
    X(CL_DEVICE_SINGLE_FP_CONFIG, 0x101B)                                                          \
    X(CL_DEVICE_GLOBAL_MEM_SIZE, 0x101F)                                                           \
    X(CL_DEVICE_LOCAL_MEM_SIZE, 0x1023)                                                            \
    X(CL_DEVICE_NAME, 0x102B)                                                                      \
    X(CL_DRIVER_VERSION, 0x102D)                                                                   \
    X(CL_DEVICE_VERSION, 0x102F)                                                                   \
    X(CL_DEVICE_EXTENSIONS, 0x1030)                                                                \
    X(CL_DEVICE_PLATFORM, 0x1031)                                                                  \
    X(CL_DEVICE_HOST_UNIFIED_MEMORY, 0x1035)                                                       \
    X(CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, 128)                                                    \
    X(CL_CONTEXT_PLATFORM, 0x1084)                                                                 \
    X(CL_MEM_READ_WRITE, 1)                                                                        \
    X(CL_MEM_ALLOC_HOST_PTR, 16)                                                                   \
    X(CL_MAP_READ, 1)                                                                              \
    X(CL_MAP_WRITE, 2)                                                                             \
    X(CL_PROGRAM_BINARY_SIZES, 0x1165)                                                             \
    X(CL_PROGRAM_BINARIES, 0x1166)                                                                 \
    X(CL_PROGRAM_BUILD_LOG, 0x1183)                                                                \
    X(CL_KERNEL_WORK_GROUP_SIZE, 0x11B0)

#define AXN_OPENCL_FUNCTIONS(X)                                                                    \
    X(int, clGetPlatformIDs, (unsigned, cl_platform_id *, unsigned *))                             \
    X(int, clGetPlatformInfo, (cl_platform_id, unsigned, size_t, void *, size_t *))                \
    X(int, clGetDeviceIDs, (cl_platform_id, uint64_t, unsigned, cl_device_id *, unsigned *))       \
    X(int, clGetDeviceInfo, (cl_device_id, unsigned, size_t, void *, size_t *))                    \
    X(cl_context, clCreateContext,                                                                 \
      (const intptr_t *, unsigned, const cl_device_id *,                                           \
       void (*)(const char *, const void *, size_t, void *), void *, int *))                       \
    X(int, clReleaseContext, (cl_context))                                                         \
    X(cl_command_queue, clCreateCommandQueue, (cl_context, cl_device_id, uint64_t, int *))         \
    X(int, clReleaseCommandQueue, (cl_command_queue))                                              \
    X(int, clFlush, (cl_command_queue))                                                            \
    X(int, clFinish, (cl_command_queue))                                                           \
    X(cl_mem, clCreateBuffer, (cl_context, uint64_t, size_t, void *, int *))                       \
    X(int, clReleaseMemObject, (cl_mem))                                                           \
    X(int, clEnqueueFillBuffer,                                                                    \
      (cl_command_queue, cl_mem, const void *, size_t, size_t, size_t, unsigned, const cl_event *, \
       cl_event *))                                                                                \
    X(int, clEnqueueWriteBuffer,                                                                   \
      (cl_command_queue, cl_mem, unsigned, size_t, size_t, const void *, unsigned,                 \
       const cl_event *, cl_event *))                                                              \
    X(int, clEnqueueReadBuffer,                                                                    \
      (cl_command_queue, cl_mem, unsigned, size_t, size_t, void *, unsigned, const cl_event *,     \
       cl_event *))                                                                                \
    X(int, clEnqueueCopyBuffer,                                                                    \
      (cl_command_queue, cl_mem, cl_mem, size_t, size_t, size_t, unsigned, const cl_event *,       \
       cl_event *))                                                                                \
    X(void *, clEnqueueMapBuffer,                                                                  \
      (cl_command_queue, cl_mem, unsigned, uint64_t, size_t, size_t, unsigned, const cl_event *,   \
       cl_event *, int *))                                                                         \
    X(int, clEnqueueUnmapMemObject,                                                                \
      (cl_command_queue, cl_mem, void *, unsigned, const cl_event *, cl_event *))                  \
    X(int, clWaitForEvents, (unsigned, const cl_event *))                                          \
    X(int, clReleaseEvent, (cl_event))                                                             \
    X(cl_program, clCreateProgramWithSource,                                                       \
      (cl_context, unsigned, const char **, const size_t *, int *))                                \
    X(cl_program, clCreateProgramWithBinary,                                                       \
      (cl_context, unsigned, const cl_device_id *, const size_t *, const unsigned char **, int *,  \
       int *))                                                                                     \
    X(int, clBuildProgram,                                                                         \
      (cl_program, unsigned, const cl_device_id *, const char *, void (*)(cl_program, void *),     \
       void *))                                                                                    \
    X(int, clGetProgramBuildInfo, (cl_program, cl_device_id, unsigned, size_t, void *, size_t *))  \
    X(int, clGetProgramInfo, (cl_program, unsigned, size_t, void *, size_t *))                     \
    X(int, clReleaseProgram, (cl_program))                                                         \
    X(cl_kernel, clCreateKernel, (cl_program, const char *, int *))                                \
    X(int, clGetKernelWorkGroupInfo,                                                               \
      (cl_kernel, cl_device_id, unsigned, size_t, void *, size_t *))                               \
    X(int, clSetKernelArg, (cl_kernel, unsigned, size_t, const void *))                            \
    X(int, clEnqueueNDRangeKernel,                                                                 \
      (cl_command_queue, cl_kernel, unsigned, const size_t *, const size_t *, const size_t *,      \
       unsigned, const cl_event *, cl_event *))                                                    \
    X(int, clReleaseKernel, (cl_kernel))
