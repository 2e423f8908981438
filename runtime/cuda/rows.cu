// Kernels that work row by row: reductions, scans and matrix products.
#include "element.h"

#include <launch.cuh>

namespace tmr_cuda {
namespace {

// A team of neighbouring threads shares each row: a whole block for a long row, fewer for a short.
struct Teams {
  struct Shared {
    TmrPartial partials[THREADS];
    double largest[THREADS];
  };
  TmrRows rows;
  int size = 1; // A power of two.

  explicit Teams(const TmrRows &job) : rows(job) {
    while (size < THREADS && size < rows.length) size *= 2;
  }
  int64_t blocks() const { return pieces(rows.count, THREADS / size); }

  // Calls phase(thread, its place in its team, its row's number) for each thread that has a row.
  template <class Phase> __device__ void each_member(Block block, Phase phase) const {
    block.each_thread([&](int thread) {
      int64_t row = (block.index * THREADS + thread) / size;
      if (row < rows.count) phase(thread, thread % size, row);
    });
  }

  __device__ TmrPartial element(int64_t row, int64_t index) const {
    return tmr_partial_at(static_cast<const int64_t *>(rows.in) + row * rows.length, index);
  }

  // Combines term(thread, row, index) over each row, into the partial of its team's first thread.
  template <class Term>
  __device__ void fold(Block block, Shared &shared, TmrReduceOp op, Term term) const {
    each_member(block, [&](int thread, int member, int64_t row) {
      TmrPartial own = tmr_partial_start(op, rows.real);
      for (int64_t i = member; i < rows.length; i += size)
        own = tmr_partial_combine(op, rows.real, own, term(thread, row, i));
      shared.partials[thread] = own;
    });
    for (int half = size / 2; half > 0; half /= 2)
      each_member(block, [&](int thread, int member, int64_t) {
        if (member >= half) return;
        shared.partials[thread] = tmr_partial_combine(op, rows.real, shared.partials[thread],
                                                      shared.partials[thread + half]);
      });
  }

  __device__ void fold(Block block, Shared &shared, TmrReduceOp op) const {
    fold(block, shared, op, [&](int, int64_t row, int64_t i) { return element(row, i); });
  }
};

struct Reduce : Teams {
  TmrReduceOp op;

  __device__ void run(Block block, Shared &shared) const {
    fold(block, shared, op);
    each_member(block, [&](int thread, int member, int64_t row) {
      if (member == 0) tmr_partial_store(op, shared.partials[thread], rows.out, row);
    });
  }
};

struct Softmax : Teams {
  TmrScanOp op;

  __device__ void run(Block block, Shared &shared) const {
    fold(block, shared, TMR_MAX);
    each_member(block, [&](int thread, int member, int64_t) {
      shared.largest[thread] = shared.partials[thread - member].real;
    });
    fold(block, shared, TMR_SUM, [&](int thread, int64_t row, int64_t i) {
      TmrPartial term = element(row, i);
      term.real = exp(term.real - shared.largest[thread]);
      return term;
    });
    each_member(block, [&](int thread, int member, int64_t row) {
      double total = shared.partials[thread - member].real;
      for (int64_t i = member; i < rows.length; i += size) {
        double shifted = element(row, i).real - shared.largest[thread];
        static_cast<double *>(rows.out)[row * rows.length + i] =
            op == TMR_SOFTMAX ? exp(shifted) / total : shifted - log(total);
      }
    });
  }
};

// Each member totals a stretch of the row, then goes through it again from the earlier totals.
struct Cumsum : Teams {
  __device__ TmrPartial add_stretch(TmrPartial sum, int member, int64_t row, bool store) const {
    int64_t stretch = pieces(rows.length, size);
    for (int64_t i = member * stretch; i < smaller((member + 1) * stretch, rows.length); i++) {
      sum = tmr_partial_combine(TMR_SUM, rows.real, sum, element(row, i));
      if (store) tmr_partial_store(TMR_SUM, sum, rows.out, row * rows.length + i);
    }
    return sum;
  }

  __device__ void run(Block block, Shared &shared) const {
    TmrPartial zero = tmr_partial_start(TMR_SUM, rows.real);
    each_member(block, [&](int thread, int member, int64_t row) {
      shared.partials[thread] = add_stretch(zero, member, row, false);
    });
    each_member(block, [&](int thread, int member, int64_t row) {
      TmrPartial before = zero;
      for (int earlier = thread - member; earlier < thread; earlier++)
        before = tmr_partial_combine(TMR_SUM, rows.real, before, shared.partials[earlier]);
      add_stretch(before, member, row, true);
    });
  }
};

constexpr int SIDE = 16;
static_assert(SIDE * SIDE == THREADS);

// A block computes one square of the result, from squares of a and b in shared memory.
template <class T> struct Multiply {
  struct Shared {
    T a[SIDE][SIDE], b[SIDE][SIDE], sums[THREADS];
  };
  TmrProduct job;

  __device__ void run(Block block, Shared &shared) const {
    int64_t across = pieces(job.n, SIDE), down = pieces(job.m, SIDE);
    int64_t matrix = block.index / (across * down);
    int64_t top = block.index / across % down * SIDE, left = block.index % across * SIDE;
    const T *a = static_cast<const T *>(job.a) + matrix * job.m * job.k;
    const T *b = static_cast<const T *>(job.b) + matrix * job.k * job.n;
    T *out = static_cast<T *>(job.out) + matrix * job.m * job.n;
    for (int64_t k = 0; k < job.k; k += SIDE) {
      block.each_thread([&](int thread) {
        int y = thread / SIDE, x = thread % SIDE;
        shared.a[y][x] = top + y < job.m && k + x < job.k ? a[(top + y) * job.k + k + x] : 0;
        shared.b[y][x] = k + y < job.k && left + x < job.n ? b[(k + y) * job.n + left + x] : 0;
      });
      block.each_thread([&](int thread) {
        int y = thread / SIDE, x = thread % SIDE;
        T sum = k ? shared.sums[thread] : 0;
        for (int i = 0; i < SIDE; i++) sum += shared.a[y][i] * shared.b[i][x];
        shared.sums[thread] = sum;
        if (k + SIDE >= job.k && top + y < job.m && left + x < job.n)
          out[(top + y) * job.n + left + x] = sum;
      });
    }
  }
};

} // namespace

bool reduce(int gpu, TmrReduceOp op, const TmrRows *rows, TmrError *err) {
  Teams teams(*rows);
  return launch(gpu, Reduce{teams, op}, teams.blocks(), err);
}

bool scan(int gpu, TmrScanOp op, const TmrRows *rows, TmrError *err) {
  Teams teams(*rows);
  return op == TMR_CUMSUM ? launch(gpu, Cumsum{teams}, teams.blocks(), err)
                          : launch(gpu, Softmax{teams, op}, teams.blocks(), err);
}

bool matmul(int gpu, const TmrProduct *product, TmrError *err) {
  int64_t blocks = product->batch * pieces(product->m, SIDE) * pieces(product->n, SIDE);
  return product->real ? launch(gpu, Multiply<double>{*product}, blocks, err)
                       : launch(gpu, Multiply<int64_t>{*product}, blocks, err);
}

} // namespace tmr_cuda
