// cuBLAS's matrix products, which are column-major. Sums are taken in double.
#pragma once

#include "cuda_runtime.h"

#include <c10/util/Exception.h>

#define CUBLAS_VERSION 120000
#define TORCH_CUDABLAS_CHECK(call) TORCH_CHECK((call) == CUBLAS_STATUS_SUCCESS, "cuBLAS error")

using cublasHandle_t = struct cublasContext *;
enum cublasStatus_t {
  CUBLAS_STATUS_SUCCESS,
  CUBLAS_STATUS_NOT_INITIALIZED,
  CUBLAS_STATUS_ALLOC_FAILED,
  CUBLAS_STATUS_INVALID_VALUE,
  CUBLAS_STATUS_ARCH_MISMATCH,
  CUBLAS_STATUS_MAPPING_ERROR,
  CUBLAS_STATUS_EXECUTION_FAILED,
  CUBLAS_STATUS_INTERNAL_ERROR,
  CUBLAS_STATUS_NOT_SUPPORTED,
  CUBLAS_STATUS_LICENSE_ERROR,
};
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C };
enum cublasGemmAlgo_t { CUBLAS_GEMM_DEFAULT, CUBLAS_GEMM_DEFAULT_TENSOR_OP };
enum cublasMath_t { CUBLAS_DEFAULT_MATH, CUBLAS_TENSOR_OP_MATH };
enum cublasPointerMode_t { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE };
enum cudaDataType_t { CUDA_R_32F, CUDA_R_64F, CUDA_R_16F, CUDA_R_16BF };
using cudaDataType = cudaDataType_t;
using cublasComputeType_t = cudaDataType_t;
constexpr cublasComputeType_t CUBLAS_COMPUTE_16F = CUDA_R_16F, CUBLAS_COMPUTE_32F = CUDA_R_32F,
                              CUBLAS_COMPUTE_64F = CUDA_R_64F;

namespace at::cuda {
inline cublasHandle_t getCurrentCUDABlasHandle() { return nullptr; }
} // namespace at::cuda

inline cublasStatus_t cublasCreate(cublasHandle_t *handle) {
  return *handle = nullptr, cublasStatus_t();
}
inline cublasStatus_t cublasDestroy(cublasHandle_t) { return {}; }
inline cublasStatus_t cublasSetStream(cublasHandle_t, cudaStream_t) { return {}; }
inline cublasStatus_t cublasGetStream(cublasHandle_t, cudaStream_t *stream) {
  return *stream = nullptr, cublasStatus_t();
}
inline cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t) { return {}; }
inline cublasStatus_t cublasSetPointerMode(cublasHandle_t, cublasPointerMode_t) { return {}; }

namespace tmv {
template <class Use> void with_type(cudaDataType_t type, const void *data, Use use) {
  void *address = const_cast<void *>(data);
  switch (type) {
  case CUDA_R_32F: return use(static_cast<float *>(address));
  case CUDA_R_64F: return use(static_cast<double *>(address));
  case CUDA_R_16F: return use(static_cast<__half *>(address));
  case CUDA_R_16BF: return use(static_cast<__nv_bfloat16 *>(address));
  }
}
inline double element(cudaDataType_t type, const void *data, long long index) {
  double value = 0;
  with_type(type, data, [&](auto *items) { value = items[index]; });
  return value;
}
} // namespace tmv

inline cublasStatus_t
cublasGemmStridedBatchedEx(cublasHandle_t, cublasOperation_t a_op, cublasOperation_t b_op, int m,
                           int n, int k, const void *alpha, const void *a, cudaDataType_t a_type,
                           int lda, long long a_step, const void *b, cudaDataType_t b_type, int ldb,
                           long long b_step, const void *beta, void *c, cudaDataType_t c_type,
                           int ldc, long long c_step, int batches, cublasComputeType_t type,
                           cublasGemmAlgo_t) {
  if (m < 0 || n < 0 || k < 0 || lda < max(a_op ? k : m, 1) || ldb < max(b_op ? n : k, 1) ||
      ldc < max(m, 1))
    return CUBLAS_STATUS_INVALID_VALUE;
  double scale = tmv::element(type, alpha, 0), kept = tmv::element(type, beta, 0);
  for (long long batch = 0; batch < batches; batch++)
    for (long long j = 0; j < n; j++)
      for (long long i = 0; i < m; i++) {
        double sum = 0;
        for (long long l = 0; l < k; l++)
          sum += tmv::element(a_type, a, batch * a_step + (a_op ? l + i * lda : i + l * lda)) *
                 tmv::element(b_type, b, batch * b_step + (b_op ? j + l * ldb : l + j * ldb));
        long long at = batch * c_step + i + j * ldc;
        sum = scale * sum + (kept ? kept * tmv::element(c_type, c, at) : 0);
        tmv::with_type(c_type, c, [&](auto *items) { items[at] = sum; });
      }
  return CUBLAS_STATUS_SUCCESS;
}

inline cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t a_op,
                                   cublasOperation_t b_op, int m, int n, int k, const void *alpha,
                                   const void *a, cudaDataType_t a_type, int lda, const void *b,
                                   cudaDataType_t b_type, int ldb, const void *beta, void *c,
                                   cudaDataType_t c_type, int ldc, cublasComputeType_t type,
                                   cublasGemmAlgo_t algorithm) {
  return cublasGemmStridedBatchedEx(handle, a_op, b_op, m, n, k, alpha, a, a_type, lda, 0, b,
                                    b_type, ldb, 0, beta, c, c_type, ldc, 0, 1, type, algorithm);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define TMV_GEMM(letter, T, type)                                                                  \
  inline cublasStatus_t cublas##letter##gemmStridedBatched(                                        \
      cublasHandle_t handle, cublasOperation_t a_op, cublasOperation_t b_op, int m, int n, int k,  \
      const T *alpha, const T *a, int lda, long long a_step, const T *b, int ldb,                  \
      long long b_step, const T *beta, T *c, int ldc, long long c_step, int batches) {             \
    return cublasGemmStridedBatchedEx(handle, a_op, b_op, m, n, k, alpha, a, type, lda, a_step, b, \
                                      type, ldb, b_step, beta, c, type, ldc, c_step, batches,      \
                                      type, {});                                                   \
  }                                                                                                \
  inline cublasStatus_t cublas##letter##gemm(                                                      \
      cublasHandle_t handle, cublasOperation_t a_op, cublasOperation_t b_op, int m, int n, int k,  \
      const T *alpha, const T *a, int lda, const T *b, int ldb, const T *beta, T *c, int ldc) {    \
    return cublasGemmEx(handle, a_op, b_op, m, n, k, alpha, a, type, lda, b, type, ldb, beta, c,   \
                        type, ldc, type, {});                                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)
TMV_GEMM(S, float, CUDA_R_32F)
TMV_GEMM(D, double, CUDA_R_64F)
TMV_GEMM(H, __half, CUDA_R_16F)
