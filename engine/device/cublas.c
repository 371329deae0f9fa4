/* Matrix products by cuBLAS, on a CUDA device's stream. Its default maths mode rounds no input
 * to fewer bits. */
#include "device/cuda_context.h"

static struct { AXN_CUBLAS_FUNCTIONS(AXN_API_FIELD) } cublas;

static void *load(G_GNUC_UNUSED void *unused) {
    static const char *const names[] = {AXN_CUBLAS_FUNCTIONS(AXN_API_NAME) NULL};
    void *library;
    if (axn_library_open_toolkit("cublas", axn_cuda_newest_toolkit(), &library, NULL) != AXN_OK)
        return NULL;
    return axn_library_bind(library, names, &cublas, NULL) == AXN_OK ? library : NULL;
}

bool axn_cublas_start(axn_device *base) {
    static GOnce once = G_ONCE_INIT;
    axn_cuda_device *device = axn_as_cuda(base);
    if (device->cublas_tried) return device->cublas != NULL;
    device->cublas_tried = true;
    if (!g_once(&once, load, NULL) || !axn_cuda_enter(device, NULL)) return false;
    cublasHandle_t handle;
    if (cublas.cublasCreate_v2(&handle) == CUBLAS_STATUS_SUCCESS) device->cublas = handle;
    bool ready =
        device->cublas && cublas.cublasSetStream_v2(handle, device->work) == CUBLAS_STATUS_SUCCESS;
    if (axn_cuda_leave(CUDA_SUCCESS, "cuBLAS", NULL) != AXN_OK || !ready) axn_cublas_stop(device);
    return device->cublas != NULL;
}

void axn_cublas_stop(axn_cuda_device *device) {
    cublasHandle_t handle = g_steal_pointer(&device->cublas);
    if (!handle || !axn_cuda_enter(device, NULL)) return;
    (void)cublas.cublasDestroy_v2(handle);
    (void)axn_cuda_leave(CUDA_SUCCESS, "cuBLAS", NULL);
}

static void *first_element(const axn_gemm *gemm, const axn_gemm_operand *operand) {
    size_t offset = (size_t)operand->offset * axn_real_size(gemm->precision);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (void *)(uintptr_t)(axn_cuda_address(operand->buffer) + offset);
}

static unsigned operation(const axn_gemm_operand *operand) {
    return operand->transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

/* cuBLAS is column-major, so it sees every matrix transposed, and is asked for c' = b' a'. */
static unsigned multiply(cublasHandle_t handle, const axn_gemm *gemm) {
#define OPERAND(x) first_element(gemm, &gemm->x), (int)gemm->x.row_stride, gemm->x.batch_stride
#define ARGUMENTS(alpha, beta)                                                                     \
    handle, operation(&gemm->b), operation(&gemm->a), gemm->n, gemm->m, gemm->k, alpha,            \
        OPERAND(b), OPERAND(a), beta, OPERAND(c), gemm->batch
    if (gemm->precision == AXN_DOUBLE)
        return cublas.cublasDgemmStridedBatched(ARGUMENTS(&gemm->alpha, &gemm->beta));
    float alpha = (float)gemm->alpha, beta = (float)gemm->beta;
    return cublas.cublasSgemmStridedBatched(ARGUMENTS(&alpha, &beta));
}

axn_status axn_cublas_gemm(axn_device *base, const axn_gemm *gemm, axn_error *err) {
    axn_cuda_device *device = axn_as_cuda(base);
    if (!axn_cuda_enter(device, err)) return AXN_ERR_DEVICE;
    unsigned result = multiply(device->cublas, gemm);
    AXN_TRY(axn_cuda_leave(CUDA_SUCCESS, "cuBLAS", err));
    if (result == CUBLAS_STATUS_SUCCESS) return AXN_OK;
    return axn_fail(err, AXN_ERR_DEVICE, "a matrix product failed with cuBLAS error %u", result);
}
