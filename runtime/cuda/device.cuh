// The CUDA entries of the back end table, and what they share.
#pragma once

#include "backend.h"
#include "error.h"

#include <cuda_runtime.h>

namespace tmr_cuda {

bool copy(int gpu, const TmrLoop *loop, TmrError *err);
bool convert(int gpu, const TmrLoop *loop, TmrError *err);
bool map(int gpu, const TmrLoop *loop, const TmrMapJob *job, TmrError *err);
bool reduce(int gpu, TmrReduceOp op, const TmrRows *rows, TmrError *err);
bool scan(int gpu, TmrScanOp op, const TmrRows *rows, TmrError *err);
bool matmul(int gpu, const TmrProduct *product, TmrError *err);
bool sort(int gpu, const TmrLines *lines, bool descending, TmrError *err);
bool gather(int gpu, const TmrLines *lines, int64_t *stray, TmrError *err);
bool nonzero(int gpu, const TmrLoop *loop, int64_t *coordinates, int64_t *count, TmrError *err);

constexpr int THREADS = 256; // In every block.

TMR_INLINE int64_t pieces(int64_t whole, int64_t piece) { return (whole + piece - 1) / piece; }
TMR_INLINE int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

inline bool check(cudaError_t status, const char *doing, TmrError *err) {
  if (status == cudaSuccess) return true;
  cudaGetLastError(); // Clears it, so that it is not blamed on the next launch.
  return TMR_FAIL(err, status == cudaErrorMemoryAllocation ? TMR_ERROR_NO_MEMORY : TMR_ERROR_DEVICE,
                  "CUDA failed while %s: %s", doing, cudaGetErrorString(status));
}

// Makes a CUDA call with `gpu` current, and leaves the caller's choice of GPU as it was.
template <class Call> bool on_gpu(int gpu, const char *doing, TmrError *err, Call call) {
  int previous;
  if (!check(cudaGetDevice(&previous), doing, err)) return false;
  if (previous == gpu) return check(call(), doing, err);
  bool done = check(cudaSetDevice(gpu), doing, err) && check(call(), doing, err);
  return check(cudaSetDevice(previous), doing, err) && done;
}

// Device memory for one scope. `data` is null if there was none. Freeing it waits for the kernels.
template <class T> struct Buffer {
  const int gpu;
  T *const data;

  Buffer(int index, int64_t count, TmrError *err)
      : gpu(index), data(static_cast<T *>(tmr_backend_cuda.allocate(gpu, count * sizeof(T), err))) {
  }
  Buffer(const Buffer &) = delete;
  ~Buffer() {
    if (data) tmr_backend_cuda.release(gpu, data);
  }
};

} // namespace tmr_cuda
