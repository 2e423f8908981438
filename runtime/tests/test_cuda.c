// Every CUDA kernel but the plain copies (see test_copy.c) against the CPU's.
#include "support.h"

#include <math.h>
#include <stdio.h>

enum { SKIPPED = 77 };

static const TmrDevice cpu = {TMR_CPU, -1}, gpu = {TMR_CUDA, -1};

static TmrTensor *on(TmrDevice device, TmrTensor *x) {
  return ok(tmr_to(x, (TmrOptions){.device = device}, false, TMR_PRESERVE, &err));
}

// Small numbers, nonzero unless they are bool, with the last two dimensions sometimes swapped.
static TmrTensor *sample(TmrInts sizes, TmrDtype dtype) {
  TmrTensor *x = ok(tmr_empty(sizes, (TmrOptions){.dtype = TMR_DOUBLE}, &err));
  double *data = tmr_storage_data(x->storage), step = tmr_dtype_is_floating(dtype) ? 0.25 : 1;
  for (int64_t i = 0; i < x->numel; i++)
    data[i] = (double)(dtype == TMR_BOOL ? below(2) : 1 + below(7)) *
              (dtype != TMR_UINT8 && below(3) == 0 ? -step : step);
  int64_t other = sizes.count > 1 && below(2) ? -2 : -1;
  TmrTensor *swapped = ok(tmr_transpose(x, -1, other, &err));
  swapped = ok(tmr_to(swapped, (TmrOptions){.dtype = dtype}, true, TMR_CONTIGUOUS, &err));
  return ok(tmr_transpose(swapped, -1, other, &err));
}

static const double *elements(TmrTensor *x) {
  TmrOptions doubles = {.dtype = TMR_DOUBLE};
  return tmr_storage_data(ok(tmr_to(on(cpu, x), doubles, true, TMR_CONTIGUOUS, &err))->storage);
}

// Takes over both results, which may also both be failures.
static void assert_agree(TmrTensor *expected, TmrTensor *actual, const char *what, int which) {
  assert_int_equal(expected != NULL, actual != NULL);
  if (!expected || !actual) return;
  assert_int_equal(ok(actual)->device.type, TMR_CUDA);
  assert_int_equal(actual->dtype, ok(expected)->dtype);
  assert_ints(tmr_sizes(actual), tmr_sizes(expected));
  const double tolerances[TMR_DTYPE_END] = {
      [TMR_HALF] = 2e-3, [TMR_BFLOAT16] = 2e-2, [TMR_FLOAT] = 1e-5, [TMR_DOUBLE] = 1e-11};
  const double *a = elements(actual), *b = elements(expected);
  for (int64_t i = 0; i < actual->numel; i++)
    if (a[i] != b[i] && !(isnan(a[i]) && isnan(b[i])) &&
        !(isfinite(b[i]) && fabs(a[i] - b[i]) <= tolerances[actual->dtype] * (1 + fabs(b[i]))))
      fail_msg("%s %d as %s, element %d: %g on the GPU, %g on the CPU", what, which,
               tmr_dtype_name(actual->dtype), (int)i, a[i], b[i]);
  must(tmr_check_guards(&err));
}

static void start_over(void) {
  clean_up(NULL);
  tmr_set_checking(true);
}

static void elementwise(void **state) {
  (void)state;
  for (TmrOp op = 0; op < TMR_OP_END; op++) {
    int ran = 0;
    for (TmrDtype dtype = TMR_BOOL; dtype < TMR_DTYPE_END; dtype++) {
      start_over();
      TmrMap map = {op,
                    {sample(TMR_INTS(3, 7, 29), op == TMR_OP_where ? TMR_BOOL : dtype),
                     sample(TMR_INTS(7, 29), dtype), sample(TMR_INTS(3, 1, 29), dtype)},
                    tmr_int(1),
                    tmr_int(2)};
      TmrTensor *expected = tmr_map(map, &err);
      for (int i = 0; i < 3; i++) map.inputs[i] = on(gpu, map.inputs[i]);
      assert_agree(expected, tmr_map(map, &err), "operation", op);
      ran += expected != NULL;
    }
    assert_true(ran > 0 || op == TMR_OP_fill);
  }
}

// The CPU walks a short innermost dimension in another order, and the GPU does not.
static void short_rows(void **state) {
  (void)state;
  TmrTensor *a = ok(tmr_contiguous(sample(TMR_INTS(2, 300, 3), TMR_HALF), TMR_CONTIGUOUS, &err));
  TmrTensor *b = sample(TMR_INTS(2, 1, 3), TMR_HALF);
  assert_agree(tmr_map((TmrMap){.op = TMR_OP_mul, .inputs = {a, b}}, &err),
               tmr_map((TmrMap){.op = TMR_OP_mul, .inputs = {on(gpu, a), on(gpu, b)}}, &err),
               "operation", TMR_OP_mul);
}

static void conversions_and_fills(void **state) {
  (void)state;
  for (TmrDtype from = TMR_BOOL; from < TMR_DTYPE_END; from++) {
    start_over();
    TmrTensor *x = sample(TMR_INTS(19, 31), from);
    for (TmrOptions to = {.dtype = TMR_BOOL}; to.dtype < TMR_DTYPE_END; to.dtype++)
      assert_agree(tmr_to(x, to, true, TMR_CONTIGUOUS, &err),
                   tmr_to(on(gpu, x), to, true, TMR_CONTIGUOUS, &err), "conversion from", from);
    for (TmrFill fill = {TMR_FILL_ZEROS, tmr_int(1), tmr_int(2)}; fill.kind <= TMR_FILL_INTEGER;
         fill.kind++) {
      tmr_manual_seed(1);
      TmrTensor *expected = tmr_like(x, fill, (TmrOptions){0}, TMR_PRESERVE, &err);
      tmr_manual_seed(1);
      assert_agree(expected, tmr_like(x, fill, (TmrOptions){.device = gpu}, TMR_PRESERVE, &err),
                   "fill", fill.kind);
    }
  }
}

static void reductions_and_scans(void **state) {
  (void)state;
  const int64_t shapes[][2] = {{1, 1}, {300, 3}, {5, 64}, {7, 100}, {2, 1025}};
  const TmrDtype dtypes[] = {TMR_BOOL, TMR_INT16, TMR_HALF, TMR_DOUBLE};
  for (int i = 0; i < 20; i++) {
    start_over();
    TmrTensor *x = sample((TmrInts){shapes[i % 5], 2}, dtypes[i % 4]), *there = on(gpu, x);
    for (int64_t dim = 0; dim < 2; dim++) {
      for (TmrReduction r = {.dims = {&dim, 1}, .parameter = 1}; r.op <= TMR_DEVIATION; r.op++)
        assert_agree(tmr_reduce(x, r, &err), tmr_reduce(there, r, &err), "reduction", r.op);
      for (TmrScanOp op = TMR_SOFTMAX; op <= TMR_CUMSUM; op++)
        assert_agree(tmr_scan(x, op, dim, 0, &err), tmr_scan(there, op, dim, 0, &err), "scan", op);
    }
  }
}

static void products(void **state) {
  (void)state;
  for (int trial = 0; trial < 30; trial++) {
    start_over();
    TmrDtype dtype = trial % 2 ? TMR_FLOAT : TMR_INT32;
    int64_t k = below(40);
    TmrTensor *a = sample(TMR_INTS(1 + below(3), 1 + below(40), k), dtype);
    TmrTensor *b = sample(TMR_INTS(k, 1 + below(40)), dtype);
    TmrTensor *expected = tmr_matmul(a, b, &err);
    must(expected != NULL);
    assert_agree(expected, tmr_matmul(on(gpu, a), on(gpu, b), &err), "product", trial);
  }
}

// Indices up to `end`, in a tensor of these sizes.
static TmrTensor *indices(TmrInts sizes, int64_t end) {
  TmrTensor *x = sample(sizes, TMR_INT64);
  int64_t *data = tmr_storage_data(x->storage);
  for (int64_t i = 0; i < x->numel; i++) data[i] = below(end);
  return x;
}

static void searches(void **state) {
  (void)state;
  for (int trial = 0; trial < 160; trial++) {
    start_over();
    int64_t sizes[] = {below(5), 1 + below(40), 1 + below(trial % 7 ? 9 : 300)}, picked[3];
    size_t rank = (size_t)below(4);
    TmrTensor *x =
        sample((TmrInts){sizes + 3 - rank, rank}, TMR_BOOL + trial % (TMR_DTYPE_END - 1));
    // Some elements become zero, and some of the floating ones NaN.
    must(tmr_map_into(x, (TmrMap){.op = TMR_OP_mul, .inputs = {x, sample(tmr_sizes(x), TMR_BOOL)}},
                      &err));
    if (tmr_dtype_is_floating(x->dtype) && below(2))
      x = ok(tmr_map((TmrMap){.op = TMR_OP_sqrt, .inputs = {x}}, &err));
    TmrTensor *there = on(gpu, x);
    assert_agree(tmr_nonzero(x, &err), tmr_nonzero(there, &err), "nonzero", trial);
    int64_t dim = rank ? below((int64_t)rank) : 0, length = rank ? x->sizes[dim] : 1;
    for (int down = 0; down < 2; down++)
      assert_agree(tmr_argsort(x, dim, down, &err), tmr_argsort(there, dim, down, &err), "sort",
                   trial);
    if (x->numel == 0) continue;
    for (int d = 0; d < x->rank; d++) picked[d] = 1 + below(d == dim ? 50 : x->sizes[d]);
    TmrTensor *index = indices((TmrInts){picked, rank}, length),
              *expected = tmr_gather(x, dim, index, &err);
    must(expected != NULL);
    assert_agree(expected, tmr_gather(there, dim, on(gpu, index), &err), "gather", trial);
  }
}

static void gather_refuses_a_stray_index(void **state) {
  (void)state;
  TmrTensor *x = on(gpu, counting(TMR_INTS(3), TMR_INTS(1))), *index = indices(TMR_INTS(700), 3);
  int64_t *data = tmr_storage_data(index->storage);
  data[600] = 3;
  assert_invalid(tmr_gather(x, 0, on(gpu, index), &err), "index 3 is out of bounds");
  data[600] = -1;
  assert_invalid(tmr_gather(x, 0, on(gpu, index), &err), "index -1 is out of bounds");
  data[600] = 0;
  assert_invalid(tmr_gather(ok(tmr_narrow(x, 0, 0, 0, &err)), 0, on(gpu, index), &err),
                 "out of bounds");
}

static void devices_do_not_mix(void **state) {
  (void)state;
  TmrTensor *x = counting(TMR_INTS(2, 2), TMR_INTS(1, 4)), *there = on(gpu, x);
  assert_invalid(tmr_map((TmrMap){.op = TMR_OP_mul, .inputs = {x, there}}, &err), "same device");
  TmrTensor *two = ok(tmr_wrap_number(tmr_int(2), &err));
  must(tmr_map_into(there, (TmrMap){.op = TMR_OP_mul, .inputs = {there, two}}, &err));
  must(tmr_copy(x, there, &err));
  assert_values(x, TMR_INTS(0, 8, 2, 10));
  TmrTensor *zeros =
      ok(tmr_full(TMR_INTS(1, 1), tmr_int(0), (TmrOptions){.dtype = TMR_INT64}, &err));
  assert_invalid(tmr_gather(there, 0, zeros, &err), "same device");
  assert_fails(tmr_empty(TMR_INTS(1), (TmrOptions){.device = {TMR_CUDA, 99}}, &err),
               TMR_ERROR_DEVICE, "no GPU 99");
}

static void guards_work_on_the_gpu(void **state) {
  (void)state;
  start_over();
  TmrTensor *x = ok(tmr_empty(TMR_INTS(2), (TmrOptions){.device = gpu}, &err));
  assert_values(ok(tmr_unwritten(x, &err)), TMR_INTS(1, 1));
  TmrTensor *longer =
      ok(tmr_from_blob((TmrForeignMemory){.data = tmr_storage_data(x->storage)}, TMR_INTS(3),
                       TMR_NO_INTS, (TmrOptions){.device = gpu}, &err));
  must(tmr_fill(longer, (TmrFill){.kind = TMR_FILL_ZEROS}, &err));
  assert_fails(tmr_check_guards(&err), TMR_ERROR_OUT_OF_BOUNDS, "past the end");
}

int main(void) {
  if (tmr_cuda_device_count() == 0) {
    puts("skipped: there is no GPU");
    return SKIPPED;
  }
  const struct CMUnitTest tests[] = {
      TEST(elementwise),
      TEST(short_rows),
      TEST(conversions_and_fills),
      TEST(reductions_and_scans),
      TEST(products),
      TEST(searches),
      TEST(gather_refuses_a_stray_index),
      TEST(devices_do_not_mix),
      TEST(guards_work_on_the_gpu),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
