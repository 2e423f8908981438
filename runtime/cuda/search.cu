// Kernels whose results' positions depend on the values: sort, gather and nonzero.
#include "element.h"

#include <launch.cuh>
#include <primitives.cuh>

namespace tmr_cuda {
namespace {

// Gives each number below `count` a thread, which calls the step with it.
template <class Step> struct ForEach {
  using Shared = char;
  Step step;
  int64_t count;

  __device__ void run(Block block, Shared &) const {
    block.each_thread([&](int thread) {
      int64_t index = block.index * THREADS + thread;
      if (index < count) step(index);
    });
  }
};

template <class Step> bool for_each(int gpu, int64_t count, const Step &step, TmrError *err) {
  return launch(gpu, ForEach<Step>{step, count}, pieces(count, THREADS), err);
}

// All lines are sorted as one array, which keeps the GPU as busy with one line as with many.
struct Entry {
  int64_t line;
  TmrSortItem item;
};

struct ComesFirst {
  __device__ bool operator()(const Entry &a, const Entry &b) const {
    return a.line != b.line ? a.line < b.line : tmr_compare_items(a.item, b.item) < 0;
  }
};

struct MakeEntry {
  TmrLines lines;
  bool descending;
  Entry *entries;

  __device__ void operator()(int64_t n) const {
    const TmrOperand &x = lines.loop.operands[1];
    int64_t line = n / lines.length, i = n % lines.length, starts[2];
    tmr_loop_offsets(&lines.loop, line, 2, starts);
    entries[n] = {line,
                  {tmr_sort_key(x.data, starts[1] + i * lines.in_step, x.dtype, descending), i}};
  }
};

struct WriteOrder {
  TmrLines lines;
  const Entry *entries;

  __device__ void operator()(int64_t n) const {
    int64_t start;
    tmr_loop_offsets(&lines.loop, entries[n].line, 1, &start);
    auto *order = reinterpret_cast<int64_t *>(lines.loop.operands[0].data);
    order[start + n % lines.length * lines.out_step] = entries[n].item.index;
  }
};

struct Pick {
  TmrLines lines;
  int64_t *stray;

  __device__ void operator()(int64_t n) const {
    const TmrOperand *operands = lines.loop.operands;
    int64_t offsets[3], size = operands[0].item_size;
    tmr_loop_offsets(&lines.loop, n, 3, offsets);
    int64_t at = reinterpret_cast<const int64_t *>(operands[2].data)[offsets[2]];
    if (at < 0 || at >= lines.length)
      *stray = at; // Any thread's will do.
    else
      tmr_copy_element(operands[0].data + offsets[0] * size,
                       operands[1].data + (offsets[1] + at * lines.in_step) * size, size);
  }
};

struct MarkNonzero {
  TmrLoop loop;
  int64_t *marks;

  __device__ void operator()(int64_t n) const {
    int64_t offset;
    tmr_loop_offsets(&loop, n, 1, &offset);
    marks[n] = tmr_load_f64(loop.operands[0].data, offset, loop.operands[0].dtype) != 0;
  }
};

struct WriteCoordinates {
  TmrLoop loop;
  const int64_t *totals; // The nonzero elements up to and including each.
  int64_t *coordinates;

  __device__ void operator()(int64_t n) const {
    int64_t before = n ? totals[n - 1] : 0, count = totals[loop.numel - 1];
    if (totals[n] == before) return;
    for (int d = 0; d < loop.rank; n /= loop.sizes[d++])
      coordinates[(loop.rank - 1 - d) * count + before] = n % loop.sizes[d];
  }
};

} // namespace

bool sort(int gpu, const TmrLines *lines, bool descending, TmrError *err) {
  int64_t count = lines->loop.numel * lines->length;
  Buffer<Entry> entries(gpu, count, err);
  return entries.data && for_each(gpu, count, MakeEntry{*lines, descending, entries.data}, err) &&
         sort_array(gpu, entries.data, count, ComesFirst{}, err) &&
         for_each(gpu, count, WriteOrder{*lines, entries.data}, err);
}

bool gather(int gpu, const TmrLines *lines, int64_t *stray, TmrError *err) {
  Buffer<int64_t> found(gpu, 1, err);
  return found.data && tmr_backend_cuda.set_bytes(gpu, found.data, 0, sizeof *stray, err) &&
         for_each(gpu, lines->loop.numel, Pick{*lines, found.data}, err) &&
         tmr_backend_cuda.transfer(gpu, stray, found.data, sizeof *stray, err);
}

bool nonzero(int gpu, const TmrLoop *loop, int64_t *coordinates, int64_t *count, TmrError *err) {
  int64_t numel = loop->numel;
  Buffer<int64_t> totals(gpu, numel, err);
  if (!totals.data || !for_each(gpu, numel, MarkNonzero{*loop, totals.data}, err) ||
      !accumulate_array(gpu, totals.data, numel, err))
    return false;
  return coordinates
             ? for_each(gpu, numel, WriteCoordinates{*loop, totals.data, coordinates}, err)
             : tmr_backend_cuda.transfer(gpu, count, totals.data + numel - 1, sizeof *count, err);
}

} // namespace tmr_cuda
