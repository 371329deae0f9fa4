/* Compiling for NVIDIA GPUs, which needs the CUDA Toolkit but no GPU. An architecture is a number
 * such as 90, for sm_90. */
#pragma once

#include "device/device.h"

/* Such as "NVRTC 13.0". Fails, saying why, where there is none. */
axn_status axn_nvrtc_version(const char **version, axn_error *err);

/* What ptxas says of a program: the most registers of any kernel, and sums of bytes a thread. */
typedef struct axn_nvrtc_report {
    int kernels;
    int registers;
    int stack_bytes; /* arrays and spills in local memory */
    int spill_bytes; /* stores and loads */
    char log[8192];
} axn_nvrtc_report;

/* Compiles source as axn_program_build() would for such a GPU, always afresh. */
axn_status axn_nvrtc_inspect(const char *source, int architecture, axn_denormals denormals,
                             axn_nvrtc_report *report, axn_error *err);

/* An A100 for 80 and an H100 for 90, both SXM with 80 GB, for axn_engine_sketch(); else NULL. */
const axn_device_info *axn_nvrtc_nominal_device(int architecture);

/* Gives load a cubin, or PTX for a GPU newer than NVRTC, from the cache or freshly compiled.
 * source has its includes written out. */
typedef axn_status axn_nvrtc_loader(void *context, const void *image, axn_error *err);
axn_status axn_nvrtc_build(const char *source, int architecture, axn_denormals denormals,
                           axn_nvrtc_loader *load, void *context, axn_error *err);
