// Elementwise kernels. Operands are staged in blocks of the compute type, so that each operation
// needs only three plain loops whatever the dtypes and strides.
#include "element.h"
#include "kernels.h"

#include <tgmath.h>

enum { BLOCK = 256, SHORT_RUN = 8 };

typedef void Stage(void *to, const void *from, TmrDtype dtype, int64_t stride, int count);
typedef void Apply(void *out, const void *const in[3], const TmrMapJob *job, int count);

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-branch-clone,bugprone-signed-char-misuse):
// types cannot be parenthesised, rows may agree, and int8 is a number.
#define GATHER_CASE(dtype, Stored, name, read, write)                                              \
  case dtype:                                                                                      \
    for (int i = 0; i < count; i++) {                                                              \
      Stored v = ((const Stored *)from)[i * stride];                                               \
      ((T *)to)[i] = (T)(read);                                                                    \
    }                                                                                              \
    break;
#define SCATTER_CASE(dtype, Stored, name, read, write)                                             \
  case dtype:                                                                                      \
    for (int i = 0; i < count; i++) {                                                              \
      T v = ((const T *)from)[i];                                                                  \
      ((Stored *)to)[i * stride] = (Stored)(write);                                                \
    }                                                                                              \
    break;
#define DEFINE_STAGE(function, Type, CASE)                                                         \
  static void function(void *to, const void *from, TmrDtype dtype, int64_t stride, int count) {    \
    typedef Type T;                                                                                \
    switch (dtype) {                                                                               \
      TMR_DTYPES(CASE)                                                                             \
    default: break;                                                                                \
    }                                                                                              \
  }
DEFINE_STAGE(gather_i64, int64_t, GATHER_CASE)
DEFINE_STAGE(gather_f32, float, GATHER_CASE)
DEFINE_STAGE(gather_f64, double, GATHER_CASE)
DEFINE_STAGE(scatter_i64, int64_t, SCATTER_CASE)
DEFINE_STAGE(scatter_f32, float, SCATTER_CASE)
DEFINE_STAGE(scatter_f64, double, SCATTER_CASE)

#define APPLY_CASE(name, inputs, expression)                                                       \
  case TMR_OP_##name:                                                                              \
    for (int i = 0; i < count; i++) {                                                              \
      T a = inputs > 0 ? as[i] : 0, b = inputs > 1 ? bs[i] : 0, c = inputs > 2 ? cs[i] : 0;        \
      (void)a, (void)b, (void)c;                                                                   \
      ((T *)out)[i] = (T)(expression);                                                             \
    }                                                                                              \
    break;
#define REAL_CASE(name, inputs, typing, real, integer) APPLY_CASE(name, inputs, real)
#define INTEGER_CASE(name, inputs, typing, real, integer) APPLY_CASE(name, inputs, integer)
#define DEFINE_APPLY(function, Type, field, CASE)                                                  \
  static void function(void *out, const void *const in[3], const TmrMapJob *job, int count) {      \
    typedef Type T;                                                                                \
    const T *as = in[0], *bs = in[1], *cs = in[2];                                                 \
    T p = (T)job->p.field, q = (T)job->q.field;                                                    \
    switch (job->op) {                                                                             \
      TMR_OPS(CASE)                                                                                \
    default: break;                                                                                \
    }                                                                                              \
  }
DEFINE_APPLY(apply_i64, int64_t, integer, INTEGER_CASE)
DEFINE_APPLY(apply_f32, float, real, REAL_CASE)
DEFINE_APPLY(apply_f64, double, real, REAL_CASE)
// NOLINTEND(bugprone-macro-parentheses,bugprone-branch-clone,bugprone-signed-char-misuse)

static const struct {
  Stage *gather, *scatter;
  Apply *apply;
} kernels[] = {
    [TMR_INT64] = {gather_i64, scatter_i64, apply_i64},
    [TMR_FLOAT] = {gather_f32, scatter_f32, apply_f32},
    [TMR_DOUBLE] = {gather_f64, scatter_f64, apply_f64},
};

typedef struct {
  const TmrLoop *loop;
  const TmrMapJob *job; // NULL: only convert.
  TmrDtype compute;
} Work;

static bool is_half_run(const Work *work, int i) {
  const TmrOperand *operand = &work->loop->operands[i];
  return work->compute == TMR_FLOAT && operand->dtype == TMR_HALF && operand->strides[0] == 1;
}

static void map_block(const Work *work, char *const data[], int64_t first, int count) {
  _Alignas(64) char blocks[TMR_MAX_OPERANDS][BLOCK * sizeof(double)];
  void *places[TMR_MAX_OPERANDS] = {0}, *staged[TMR_MAX_OPERANDS] = {0};
  const TmrOperand *operands = work->loop->operands;
  for (int i = 0; i < work->loop->count; i++) {
    const TmrOperand *operand = &operands[i];
    places[i] = data[i] + first * operand->strides[0] * operand->item_size;
    staged[i] = operand->dtype == work->compute && operand->strides[0] == 1 ? places[i] : blocks[i];
    if (i > 0 && staged[i] != places[i] &&
        !(is_half_run(work, i) && tmr_convert_halves(staged[i], places[i], count, true)))
      kernels[work->compute].gather(staged[i], places[i], operand->dtype, operand->strides[0],
                                    count);
  }
  if (work->job)
    kernels[work->compute].apply(staged[0], (const void *const *)staged + 1, work->job, count);
  void *result = staged[work->job ? 0 : 1];
  if (result != places[0] &&
      !(is_half_run(work, 0) && tmr_convert_halves(places[0], result, count, false)))
    kernels[work->compute].scatter(places[0], result, operands[0].dtype, operands[0].strides[0],
                                   count);
}

static void map_range(const void *context, int64_t begin, int64_t end) {
  const Work *work = context;
  TmrCursor at;
  for (tmr_cursor_start(&at, work->loop, work->loop->count, begin, end); at.length;
       tmr_cursor_next(&at, work->loop->count))
    for (int64_t first = 0; first < at.length; first += BLOCK)
      map_block(work, at.data, first, at.length - first < BLOCK ? (int)(at.length - first) : BLOCK);
}

static void swap(int64_t *a, int64_t *b) {
  int64_t old = *a;
  *a = *b;
  *b = old;
}

// Staging a handful of elements costs more than striding along the next dimension does.
static void run(const TmrLoop *given, const TmrMapJob *job, TmrDtype compute) {
  TmrLoop loop = *given;
  if (loop.rank > 1 && loop.sizes[0] < SHORT_RUN && loop.sizes[1] > BLOCK) {
    swap(&loop.sizes[0], &loop.sizes[1]);
    for (int i = 0; i < loop.count; i++)
      swap(&loop.operands[i].strides[0], &loop.operands[i].strides[1]);
  }
  tmr_parallel(loop.numel, loop.numel * (int64_t)sizeof(float), map_range,
               &(Work){&loop, job, compute});
}

// A fill is a copy of one element that is broadcast.
static bool fill(const TmrLoop *loop, const TmrMapJob *job, TmrError *err) {
  TmrElement element;
  TmrLoop copy = *loop;
  TmrDtype dtype = loop->operands[0].dtype;
  if (job->compute == TMR_INT64)
    tmr_store_i64(&element, 0, dtype, job->p.integer);
  else
    tmr_store_f64(&element, 0, dtype, job->p.real);
  copy.operands[copy.count++] =
      (TmrOperand){(char *)&element, dtype, loop->operands[0].item_size, {0}};
  return tmr_cpu_copy(0, &copy, err);
}

bool tmr_cpu_map(int gpu, const TmrLoop *loop, const TmrMapJob *job, TmrError *err) {
  (void)gpu;
  if (job->op == TMR_OP_fill) return fill(loop, job, err);
  run(loop, job, job->compute);
  return true;
}

void tmr_cpu_convert(const TmrLoop *loop) {
  run(loop, NULL, tmr_compute_dtype(loop->operands[1].dtype));
}
