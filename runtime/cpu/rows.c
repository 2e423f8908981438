// Kernels that work row by row: reductions, scans and matrix products.
#include "element.h"
#include "kernels.h"

typedef struct {
  const TmrRows *rows;
  TmrReduceOp reduce;
  TmrScanOp scan;
} Work;

static inline TmrPartial fold_row(TmrReduceOp op, bool real, const void *row, int64_t length) {
  TmrPartial result = tmr_partial_start(op, real);
  for (int64_t i = 0; i < length; i++)
    result = tmr_partial_combine(op, real, result, tmr_partial_at(row, i));
  return result;
}

// Independent partial sums keep the adder busy.
static double sum_row(const double *row, int64_t length) {
  enum { WAYS = 8 };
  double sums[WAYS] = {0}, sum = 0;
  int64_t i = 0;
  for (; i + WAYS <= length; i += WAYS)
    for (int way = 0; way < WAYS; way++) sums[way] += row[i + way];
  for (; i < length; i++) sum += row[i];
  for (int way = 0; way < WAYS; way++) sum += sums[way];
  return sum;
}

static void reduce_range(const void *context, int64_t begin, int64_t end) {
  const Work *work = context;
  const TmrRows *rows = work->rows;
  for (int64_t r = begin; r < end; r++) {
    const int64_t *row = (const int64_t *)rows->in + r * rows->length;
    if (work->reduce == TMR_SUM && rows->real)
      ((double *)rows->out)[r] = sum_row((const double *)row, rows->length);
    else
      tmr_partial_store(work->reduce, fold_row(work->reduce, rows->real, row, rows->length),
                        rows->out, r);
  }
}

static void softmax_row(TmrScanOp op, double *out, const double *row, int64_t length) {
  // A NaN need not count as the largest: it spreads through the total.
  double largest = -INFINITY;
  for (int64_t i = 0; i < length; i++) largest = row[i] > largest ? row[i] : largest;
  for (int64_t i = 0; i < length; i++) out[i] = exp(row[i] - largest);
  double total = sum_row(out, length), log_total = log(total);
  for (int64_t i = 0; i < length; i++)
    out[i] = op == TMR_SOFTMAX ? out[i] / total : row[i] - largest - log_total;
}

static void scan_range(const void *context, int64_t begin, int64_t end) {
  const Work *work = context;
  const TmrRows *rows = work->rows;
  for (int64_t first = begin * rows->length; first < end * rows->length; first += rows->length) {
    if (work->scan != TMR_CUMSUM) {
      softmax_row(work->scan, (double *)rows->out + first, (const double *)rows->in + first,
                  rows->length);
      continue;
    }
    TmrPartial sum = tmr_partial_start(TMR_SUM, rows->real);
    for (int64_t i = first; i < first + rows->length; i++) {
      sum = tmr_partial_combine(TMR_SUM, rows->real, sum, tmr_partial_at(rows->in, i));
      tmr_partial_store(TMR_SUM, sum, rows->out, i);
    }
  }
}

static void for_rows(TmrRangeWork *range, const Work *work) {
  const TmrRows *rows = work->rows;
  tmr_parallel(rows->count, rows->count * rows->length * (int64_t)sizeof(double), range, work);
}

bool tmr_cpu_reduce(int gpu, TmrReduceOp op, const TmrRows *rows, TmrError *err) {
  (void)gpu, (void)err;
  for_rows(reduce_range, &(Work){.rows = rows, .reduce = op});
  return true;
}

bool tmr_cpu_scan(int gpu, TmrScanOp op, const TmrRows *rows, TmrError *err) {
  (void)gpu, (void)err;
  for_rows(scan_range, &(Work){.rows = rows, .scan = op});
  return true;
}

// Each output row is a sum of b's rows, which keeps the inner loop contiguous.
#define DEFINE_MULTIPLY(function, Type)                                                            \
  static void function(const void *context, int64_t begin, int64_t end) {                          \
    typedef Type T;                                                                                \
    const TmrProduct *job = context;                                                               \
    int64_t n = job->n;                                                                            \
    for (int64_t row = begin; row < end; row++) {                                                  \
      T *restrict out = (T *)job->out + row * n;                                                   \
      const T *a = (const T *)job->a + row * job->k;                                               \
      const T *restrict b = (const T *)job->b + row / job->m * job->k * n;                         \
      memset(out, 0, (size_t)n * sizeof(T));                                                       \
      for (int64_t k = 0; k < job->k; k++, b += n)                                                 \
        for (int64_t j = 0; j < n; j++) out[j] += a[k] * b[j];                                     \
    }                                                                                              \
  }
DEFINE_MULTIPLY(multiply_reals, double)
DEFINE_MULTIPLY(multiply_integers, int64_t)

bool tmr_cpu_matmul(int gpu, const TmrProduct *product, TmrError *err) {
  (void)gpu, (void)err;
  int64_t rows = product->batch * product->m;
  tmr_parallel(rows, rows * product->k * product->n,
               product->real ? multiply_reals : multiply_integers, product);
  return true;
}
