// What a device must provide. Shapes, dtypes and bounds are checked above this line.
#ifndef TMR_SRC_BACKEND_H
#define TMR_SRC_BACKEND_H

#include "loop.h"
#include "settings.h"

#ifdef __cplusplus
extern "C" {
#endif

// An elementwise operation. The loop's first operand is the output.
typedef struct {
  TmrOp op;
  TmrDtype compute; // TMR_INT64, TMR_FLOAT or TMR_DOUBLE.
  TmrScalar p, q;
} TmrMapJob;

// Contiguous rows of double or of int64_t.
typedef struct {
  void *out;
  const void *in;
  int64_t count, length;
  bool real;
} TmrRows;

// Contiguous [batch, m, k] times [batch, k, n], of double or of int64_t.
typedef struct {
  void *out;
  const void *a, *b;
  int64_t batch, m, k, n;
  bool real;
} TmrProduct;

// Lines of the input along one dimension. The loop's operands are the output, and the first element
// of each line.
typedef struct {
  TmrLoop loop;
  int64_t length, in_step, out_step; // In elements.
} TmrLines;

// `gpu` is the device index. No kernel is called on zero elements.
typedef struct {
  // Checks that the device exists, and replaces a negative index with the current one.
  bool (*open)(int *gpu, TmrError *err);
  void *(*allocate)(int gpu, size_t bytes, TmrError *err); // Aligned to 64 bytes.
  void (*release)(int gpu, void *memory);
  bool (*set_bytes)(int gpu, void *to, uint8_t byte, size_t bytes, TmrError *err);
  // Either side may be host memory.
  bool (*transfer)(int gpu, void *to, const void *from, size_t bytes, TmrError *err);
  bool (*copy)(int gpu, const TmrLoop *loop, TmrError *err); // Converts if the dtypes differ.
  bool (*map)(int gpu, const TmrLoop *loop, const TmrMapJob *job, TmrError *err);
  // One of the operations up to TMR_ARGMIN, giving one element for each row.
  bool (*reduce)(int gpu, TmrReduceOp op, const TmrRows *rows, TmrError *err);
  bool (*scan)(int gpu, TmrScanOp op, const TmrRows *rows, TmrError *err);
  bool (*matmul)(int gpu, const TmrProduct *product, TmrError *err);
  // Fills a line of int64_t with the order of each line.
  bool (*sort)(int gpu, const TmrLines *lines, bool descending, TmrError *err);
  // Picks from each line the element that a third operand names. `stray` becomes an index that is
  // out of bounds, or else 0.
  bool (*gather)(int gpu, const TmrLines *lines, int64_t *stray, TmrError *err);
  // Sets `count`. Called again with that, fills a column of `coordinates` for each dimension of
  // the loop, outermost first.
  bool (*nonzero)(int gpu, const TmrLoop *loop, int64_t *coordinates, int64_t *count,
                  TmrError *err);
} TmrBackend;

extern const TmrBackend tmr_backend_cpu, tmr_backend_cuda;

static inline const TmrBackend *tmr_backend(TmrDevice device) {
  bool gpu = device.type == TMR_CUDA && !tmr_settings.pretend_gpu;
  return gpu ? &tmr_backend_cuda : &tmr_backend_cpu;
}

#ifdef __cplusplus
}
#endif
#endif
