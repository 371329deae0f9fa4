#include "device/bandwidth.h"

#include "base/rounding.h"

enum { WORD_BYTES = 16, GROUP_SIZE = 256, TRIALS = 5, COPIES = 8 };

typedef struct copy_job {
    axn_device *device;
    axn_kernel *kernel;
    axn_buffer *to, *from;
    int64_t words;
} copy_job;

static axn_status time_copies(const copy_job *job, double *seconds, axn_error *err) {
    int size = MIN(GROUP_SIZE, axn_kernel_max_group_size(job->kernel));
    axn_grid grid = {.groups = divide_up(job->words, size), .group_size = size};
    axn_argument arguments[] = {{.buffer = job->to},
                                {.buffer = job->from},
                                {.value = &job->words, .size = sizeof job->words}};
    AXN_TRY(axn_device_wait(job->device, err));
    gint64 start = g_get_monotonic_time();
    for (int i = 0; i < COPIES; i++) AXN_TRY(axn_launch(job->kernel, grid, arguments, 3, err));
    AXN_TRY(axn_device_wait(job->device, err));
    *seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    return AXN_OK;
}

axn_status axn_device_bandwidth(axn_device *device, double *bytes_per_second, axn_error *err) {
    const axn_device_info *info = axn_device_describe(device);
    size_t past_the_caches = (size_t)(info->is_gpu ? 1024 : 256) << 20;
    size_t bytes = MIN(past_the_caches, MIN(info->max_allocation, info->free_bytes / 4));
    g_autoptr(axn_program) program = NULL;
    g_autoptr(axn_buffer) to = NULL;
    g_autoptr(axn_buffer) from = NULL;
    AXN_TRY(axn_program_build(device, "#include \"kernels/gpu/copy.h\"\n", AXN_KEEP_DENORMALS,
                              &program, err));
    AXN_TRY(axn_buffer_create(device, bytes, &to, err));
    AXN_TRY(axn_buffer_create(device, bytes, &from, err));
    copy_job job = {device, NULL, to, from, (int64_t)(bytes / WORD_BYTES)};
    AXN_TRY(axn_program_kernel(program, "copy_words", &job.kernel, err));
    *bytes_per_second = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double seconds;
        AXN_TRY(time_copies(&job, &seconds, err));
        double moved = 2.0 * COPIES * WORD_BYTES * (double)job.words;
        *bytes_per_second = MAX(*bytes_per_second, moved / seconds);
    }
    return AXN_OK;
}
