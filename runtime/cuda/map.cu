// Elementwise kernels and conversions. Every thread of a launch takes the same branch on the
// operation and on each dtype, so one kernel for each compute type serves them all.
#include "element.h"

#include <launch.cuh>
#include <type_traits>

namespace tmr_cuda {
namespace {

template <class T> __device__ T load(const TmrOperand &x, int64_t offset) {
  if constexpr (std::is_same_v<T, int64_t>) return tmr_load_i64(x.data, offset, x.dtype);
  if constexpr (std::is_same_v<T, float>) return tmr_load_f32(x.data, offset, x.dtype);
  if constexpr (std::is_same_v<T, double>) return tmr_load_f64(x.data, offset, x.dtype);
}

template <class T> __device__ void store(const TmrOperand &x, int64_t offset, T value) {
  if constexpr (std::is_same_v<T, int64_t>) tmr_store_i64(x.data, offset, x.dtype, value);
  if constexpr (std::is_same_v<T, float>) tmr_store_f32(x.data, offset, x.dtype, value);
  if constexpr (std::is_same_v<T, double>) tmr_store_f64(x.data, offset, x.dtype, value);
}

#define CASE(name, inputs, typing, real, integer)                                                  \
  case TMR_OP_##name:                                                                              \
    if constexpr (std::is_integral_v<T>)                                                           \
      return static_cast<T>(integer);                                                              \
    else                                                                                           \
      return static_cast<T>(real);

// TMR_OP_END passes `a` through, for conversions.
template <class T> __device__ T apply(TmrOp op, T a, T b, T c, T p, T q) {
  switch (op) {
    TMR_OPS(CASE) // NOLINT(bugprone-branch-clone): rows may agree.
  default: return a;
  }
}

template <class T> struct Map {
  using Shared = char;
  TmrLoop loop;
  TmrOp op;
  T p, q;

  __device__ void run(Block block, Shared &) const {
    block.each_thread([&](int thread) {
      int64_t index = block.index * THREADS + thread, offsets[TMR_MAX_OPERANDS];
      if (index >= loop.numel) return;
      tmr_loop_offsets(&loop, index, loop.count, offsets);
      T in[TMR_MAX_OPERANDS] = {};
      for (int i = 1; i < loop.count; i++) in[i] = load<T>(loop.operands[i], offsets[i]);
      store(loop.operands[0], offsets[0], apply(op, in[1], in[2], in[3], p, q));
    });
  }
};

} // namespace

bool map(int gpu, const TmrLoop *loop, const TmrMapJob *job, TmrError *err) {
  int64_t blocks = pieces(loop->numel, THREADS);
  TmrScalar p = job->p, q = job->q;
  if (job->compute == TMR_INT64)
    return launch(gpu, Map<int64_t>{*loop, job->op, p.integer, q.integer}, blocks, err);
  if (job->compute == TMR_DOUBLE)
    return launch(gpu, Map<double>{*loop, job->op, p.real, q.real}, blocks, err);
  return launch(gpu,
                Map<float>{*loop, job->op, static_cast<float>(p.real), static_cast<float>(q.real)},
                blocks, err);
}

bool convert(int gpu, const TmrLoop *loop, TmrError *err) {
  TmrMapJob job = {TMR_OP_END, tmr_compute_dtype(loop->operands[1].dtype), {}, {}};
  return map(gpu, loop, &job, err);
}

} // namespace tmr_cuda
