// Copies between tensors of one dtype, in the widest units that their alignment allows.
#include "copying.cuh"

#include <launch.cuh>

namespace tmr_cuda {
namespace {

// About as many threads as a large GPU holds at once. Below that, a copy waits for latency and not
// for memory, and is quickest with the least work for each thread.
constexpr int64_t RESIDENT_THREADS = 1 << 18;
// The elements from which tiles are worth their two phases, and from which there could be too many.
constexpr int64_t TILES_FROM = 1 << 16, TILES_BELOW = INT64_C(1) << 38;

// Neighbouring threads take neighbouring units of the destination.
template <int bytes> struct CopyUnits {
  using Shared = char;
  Unit<bytes> *to;
  const Unit<bytes> *from;
  Places places;
  int64_t count, per_block;

  __device__ void run(Block block, Shared &) const {
    block.each_thread([&](int thread) {
      int64_t first = block.index * per_block + thread, targets[LOADS] = {};
      int64_t end = smaller((block.index + 1) * per_block, count);
      Unit<bytes> units[LOADS] = {};
      for (int i = 0; i < LOADS; i++) {
        if (first + i * THREADS >= end) continue;
        uint64_t index = first + i * THREADS;
        Offsets offsets = index >> 31 ? places.of(index) : places.of(static_cast<uint32_t>(index));
        units[i] = from[offsets.from];
        targets[i] = offsets.to;
      }
      for (int i = 0; i < LOADS; i++)
        if (first + i * THREADS < end) to[targets[i]] = units[i];
    });
  }
};

template <int bytes> bool copy_units(int gpu, TmrLoop loop, TmrError *err) {
  int64_t per_unit = bytes / loop.operands[0].item_size, count = loop.numel / per_unit;
  loop.sizes[0] /= per_unit;
  for (int d = 1; d < loop.rank; d++)
    for (int i = 0; i < 2; i++) loop.operands[i].strides[d] /= per_unit;
  int64_t per_block = smaller(pieces(count, RESIDENT_THREADS), LOADS) * THREADS;
  CopyUnits<bytes> kernel = {reinterpret_cast<Unit<bytes> *>(loop.operands[0].data),
                             reinterpret_cast<Unit<bytes> *>(loop.operands[1].data), Places(loop),
                             count, per_block};
  return launch(gpu, kernel, pieces(count, per_block), err);
}

int64_t unit_bytes(const TmrLoop &loop) {
  int size = loop.operands[0].item_size;
  if (loop.operands[0].strides[0] != 1 || loop.operands[1].strides[0] != 1) return size;
  int64_t run = loop.sizes[0] * size;
  return smaller(alignment(loop, 0, 1, run), alignment(loop, 1, 1, run));
}

} // namespace

bool copy(int gpu, const TmrLoop *loop, TmrError *err) {
  if (loop->operands[0].dtype != loop->operands[1].dtype) return convert(gpu, loop, err);
  TmrCrossing matrix;
  TmrLoop batch;
  if (loop->numel >= TILES_FROM && loop->numel < TILES_BELOW &&
      tmr_loop_crossing(loop, loop->operands[0].item_size, &matrix, &batch) &&
      matrix.rows * matrix.columns >= THREADS)
    return transpose(gpu, *loop, matrix, batch, err);
  switch (unit_bytes(*loop)) {
  case 1: return copy_units<1>(gpu, *loop, err);
  case 2: return copy_units<2>(gpu, *loop, err);
  case 4: return copy_units<4>(gpu, *loop, err);
  case 8: return copy_units<8>(gpu, *loop, err);
  default: return copy_units<WIDEST>(gpu, *loop, err);
  }
}

} // namespace tmr_cuda
