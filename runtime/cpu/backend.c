// Host memory and threads.
#include "error.h"
#include "kernels.h"
#include "settings.h"

#include <omp.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
  ALIGNMENT = 64,
  PAGE_BYTES = 4096,
  HUGE_PAGES_FROM = 4 << 20,
  THREADS_FROM = 128 << 10,
};

// malloc and an offset, which is kept in the byte before the block, beat aligned_alloc by far.
static void *allocate(int gpu, size_t bytes, TmrError *err) {
  (void)gpu;
  uint8_t *raw = tmr_malloc(bytes + ALIGNMENT, err);
  if (!raw) return NULL;
  uint8_t shift = ALIGNMENT - (uintptr_t)raw % ALIGNMENT;
  raw[shift - 1] = shift;
  // Only advice: fewer page faults and TLB misses if the kernel takes it.
  if (bytes >= HUGE_PAGES_FROM)
    madvise(raw + PAGE_BYTES - (uintptr_t)raw % PAGE_BYTES, bytes - PAGE_BYTES, MADV_HUGEPAGE);
  return raw + shift;
}

static void release(int gpu, void *memory) {
  (void)gpu;
  uint8_t *block = memory;
  free(block - block[-1]);
}

static bool set_bytes(int gpu, void *to, uint8_t byte, size_t bytes, TmrError *err) {
  (void)gpu, (void)err;
  memset(to, byte, bytes);
  return true;
}

static bool transfer(int gpu, void *to, const void *from, size_t bytes, TmrError *err) {
  (void)gpu, (void)err;
  memcpy(to, from, bytes);
  return true;
}

void tmr_parallel(int64_t count, int64_t bytes, TmrRangeWork *work, const void *context) {
  if (bytes < THREADS_FROM || count < 2 || tmr_settings.threads == 1) {
    work(context, 0, count);
    return;
  }
  int threads = tmr_settings.threads ? tmr_settings.threads : omp_get_max_threads();
  if (threads > bytes / (THREADS_FROM / 2)) threads = (int)(bytes / (THREADS_FROM / 2));
#pragma omp parallel num_threads(threads)
  {
    int64_t share = (count - 1) / omp_get_num_threads() + 1, begin = share * omp_get_thread_num();
    if (begin < count) work(context, begin, count - begin < share ? count : begin + share);
  }
}

const TmrBackend tmr_backend_cpu = {
    .allocate = allocate,
    .release = release,
    .set_bytes = set_bytes,
    .transfer = transfer,
    .copy = tmr_cpu_copy,
    .map = tmr_cpu_map,
    .reduce = tmr_cpu_reduce,
    .scan = tmr_cpu_scan,
    .matmul = tmr_cpu_matmul,
    .sort = tmr_cpu_sort,
    .gather = tmr_cpu_gather,
    .nonzero = tmr_cpu_nonzero,
};
