// Stride rules, with the results that PyTorch gives, in each release.
#include "support.h"

static const TmrOptions same = {0};
static const TmrFill unfilled = {0};

static TmrTensor *like(const TmrTensor *x, TmrFormat format) {
  return ok(tmr_like(x, unfilled, same, format, &err));
}

static TmrTensor *formatted(TmrInts sizes, TmrFormat format) {
  return ok(tmr_empty(sizes, (TmrOptions){.format = format}, &err));
}

static void canonical_strides(void **state) {
  (void)state;
  assert_ints(tmr_strides(formatted(TMR_INTS(2, 0, 4, 5), TMR_CONTIGUOUS)), TMR_INTS(20, 20, 5, 1));
  assert_ints(tmr_strides(formatted(TMR_INTS(2, 0, 4, 5), TMR_CHANNELS_LAST)),
              TMR_INTS(0, 1, 0, 0));
  assert_ints(tmr_strides(formatted(TMR_INTS(2, 3, 4, 5, 6), TMR_CHANNELS_LAST_3D)),
              TMR_INTS(360, 1, 90, 18, 3));
  assert_invalid(tmr_empty(TMR_INTS(2, 3), (TmrOptions){.format = TMR_CHANNELS_LAST}, &err),
                 "rank 4");
  assert_invalid(tmr_empty(TMR_INTS(2, 3), (TmrOptions){.format = TMR_PRESERVE}, &err), "Preserve");
}

static void preserve(void **state) {
  (void)state;
  const TmrInts rows[][3] = {
      {TMR_INTS(3, 4), TMR_INTS(1, 3), TMR_INTS(1, 3)},
      {TMR_INTS(3, 4), TMR_INTS(1, 6), TMR_INTS(1, 3)},
      {TMR_INTS(3, 4), TMR_INTS(1, 0), TMR_INTS(4, 1)},
      {TMR_INTS(3, 4), TMR_INTS(1, 1), TMR_INTS(1, 3)},
      {TMR_INTS(4, 3), TMR_INTS(1, 1), TMR_INTS(3, 1)},
      {TMR_INTS(3, 1, 4), TMR_INTS(4, 99, 1), TMR_INTS(4, 99, 1)},
      {TMR_INTS(3, 1, 4), TMR_INTS(8, 99, 2), TMR_INTS(4, 12, 1)},
      {TMR_INTS(0, 3), TMR_INTS(7, 9), TMR_INTS(7, 9)},
      {TMR_INTS(2, 3, 4), TMR_INTS(1, 0, 2), TMR_INTS(1, 2, 6)},
  };
  for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
    assert_ints(tmr_strides(like(counting(rows[i][0], rows[i][1]), TMR_NO_FORMAT)), rows[i][2]);
}

static void releases_differ(void **state) {
  (void)state;
  TmrTensor *dense = counting(TMR_INTS(3, 4), TMR_INTS(1, 3));
  TmrTensor *gapped = counting(TMR_INTS(3, 4), TMR_INTS(1, 6));
  tmr_set_torch_release(TMR_TORCH_1_5_TO_1_7);
  assert_ints(tmr_strides(like(dense, TMR_NO_FORMAT)), TMR_INTS(1, 3));
  assert_ints(tmr_strides(like(gapped, TMR_NO_FORMAT)), TMR_INTS(4, 1));
  tmr_set_torch_release(TMR_TORCH_BEFORE_1_5);
  assert_ints(tmr_strides(like(dense, TMR_NO_FORMAT)), TMR_INTS(4, 1));
  assert_ints(tmr_strides(like(dense, TMR_PRESERVE)), TMR_INTS(1, 3));
  assert_ints(tmr_strides(ok(tmr_clone(dense, TMR_NO_FORMAT, &err))), TMR_INTS(4, 1));
  assert_ints(tmr_strides(ok(tmr_to(dense, same, true, TMR_NO_FORMAT, &err))), TMR_INTS(4, 1));
  TmrTensor *image = formatted(TMR_INTS(2, 3, 4, 5), TMR_CHANNELS_LAST);
  assert_true(
      tmr_is_contiguous(ok(tmr_to(image, same, false, TMR_NO_FORMAT, &err)), TMR_CONTIGUOUS));
}

static void to_is_no_substitute_for_contiguous(void **state) {
  (void)state;
  TmrTensor *x = counting(TMR_INTS(2, 3), TMR_INTS(1, 2));
  assert_ptr_equal(ok(tmr_to(x, same, false, TMR_CONTIGUOUS, &err)), x);
  TmrTensor *copy = ok(tmr_contiguous(x, TMR_CONTIGUOUS, &err));
  assert_ints(tmr_strides(copy), TMR_INTS(3, 1));
  assert_values(copy, TMR_INTS(0, 2, 4, 1, 3, 5));
  assert_invalid(tmr_contiguous(x, TMR_PRESERVE, &err), "preserve");
}

static void a_format_is_given_once(void **state) {
  (void)state;
  TmrTensor *x = formatted(TMR_INTS(2), TMR_CONTIGUOUS);
  TmrOptions with_format = {.format = TMR_CONTIGUOUS};
  assert_invalid(tmr_like(x, unfilled, with_format, TMR_CONTIGUOUS, &err), "both");
  assert_invalid(tmr_to(x, with_format, false, TMR_CONTIGUOUS, &err), "both");
}

static void resize_restrides_without_moving_data(void **state) {
  (void)state;
  TmrTensor *x = counting(TMR_INTS(2, 2), TMR_INTS(1, 2));
  must(tmr_resize(x, TMR_INTS(2, 2), TMR_NO_FORMAT, &err));
  assert_values(x, TMR_INTS(0, 2, 1, 3));
  must(tmr_resize(x, TMR_INTS(2, 2), TMR_CONTIGUOUS, &err));
  assert_values(x, TMR_INTS(0, 1, 2, 3));
  TmrTensor *view = ok(tmr_select(x, 0, 1, &err));
  assert_invalid(tmr_resize(x, TMR_INTS(5, 5), TMR_PRESERVE, &err), "Preserve");
  assert_ints(tmr_sizes(x), TMR_INTS(5, 5));
  assert_values(view, TMR_INTS(2, 3));
}

static void resize_can_reach_past_the_storage(void **state) {
  (void)state;
  TmrTensor *x = counting(TMR_INTS(3, 4), TMR_INTS(0, 1));
  must(tmr_resize(x, TMR_INTS(3, 4), TMR_CONTIGUOUS, &err));
  assert_fails(tmr_clone(x, TMR_NO_FORMAT, &err), TMR_ERROR_OUT_OF_BOUNDS, "past its storage");
}

static void sparse_and_mkldnn_refuse_formats(void **state) {
  (void)state;
  TmrTensor *dense = counting(TMR_INTS(2, 2), TMR_INTS(2, 1));
  TmrTensor *coo = ok(tmr_to_layout(dense, TMR_SPARSE_COO, &err));
  TmrTensor *csr = ok(tmr_to_layout(dense, TMR_SPARSE_CSR, &err));
  TmrTensor *mkldnn = ok(tmr_to_layout(dense, TMR_MKLDNN, &err));
  TmrOptions doubles = {.dtype = TMR_DOUBLE};
  assert_int_equal(like(coo, TMR_NO_FORMAT)->layout, TMR_SPARSE_COO);
  assert_invalid(tmr_like(coo, unfilled, same, TMR_PRESERVE, &err), "strided");
  assert_invalid(tmr_like(coo, unfilled, same, TMR_CONTIGUOUS, &err), "strided");
  assert_invalid(tmr_like(csr, unfilled, same, TMR_PRESERVE, &err), "strided");
  like(csr, TMR_CONTIGUOUS);
  ok(tmr_like(coo, unfilled, (TmrOptions){.layout = TMR_STRIDED}, TMR_PRESERVE, &err));
  ok(tmr_to(coo, doubles, false, TMR_PRESERVE, &err));
  assert_invalid(tmr_to(coo, doubles, false, TMR_CONTIGUOUS, &err), "sparse");
  assert_ptr_equal(ok(tmr_to(coo, same, false, TMR_CONTIGUOUS, &err)), coo);
  assert_invalid(tmr_resize_as(coo, coo, TMR_CONTIGUOUS, &err), "sparse");
  TmrTensor *all[] = {coo, csr, mkldnn};
  for (int i = 0; i < 3; i++) {
    assert_invalid(tmr_clone(all[i], TMR_PRESERVE, &err), "memory format");
    TmrTensor *clone = ok(tmr_clone(all[i], TMR_NO_FORMAT, &err));
    assert_values(ok(tmr_to_layout(clone, TMR_STRIDED, &err)), TMR_INTS(0, 1, 2, 3));
    assert_fails(tmr_t(all[i], &err), TMR_ERROR_UNSUPPORTED, "not modelled");
  }
}

static void marked_tensors_refuse_resizes(void **state) {
  (void)state;
  TmrInts sizes = TMR_INTS(2, 3, 4, 5);
  TmrTensor *x = formatted(sizes, TMR_CHANNELS_LAST);
  x->named = true;
  must(tmr_resize(x, sizes, TMR_NO_FORMAT, &err));
  assert_invalid(tmr_resize(x, sizes, TMR_CONTIGUOUS, &err), "named");
  x->named = false;
  x->quantized = true;
  assert_invalid(tmr_resize(x, sizes, TMR_CHANNELS_LAST, &err), "quantized");
  must(tmr_resize_as(x, x, TMR_PRESERVE, &err));
  assert_true(tmr_is_contiguous(ok(tmr_clone(x, TMR_NO_FORMAT, &err)), TMR_CONTIGUOUS));
  assert_true(tmr_is_contiguous(ok(tmr_clone(x, TMR_PRESERVE, &err)), TMR_CHANNELS_LAST));
  x->quantized = false;
  x->requires_grad = true;
  assert_invalid(tmr_resize(x, sizes, TMR_NO_FORMAT, &err), "require grad");
  assert_true(ok(tmr_clone(x, TMR_NO_FORMAT, &err))->requires_grad);
  assert_false(like(x, TMR_NO_FORMAT)->requires_grad);
}

static void random_numbers_land_in_memory_order(void **state) {
  (void)state;
  TmrTensor *x = counting(TMR_INTS(2, 3), TMR_INTS(1, 2));
  TmrFill digits = {TMR_FILL_INTEGER, tmr_int(0), tmr_int(10)};
  tmr_manual_seed(0);
  assert_values(ok(tmr_like(x, digits, same, TMR_CONTIGUOUS, &err)), TMR_INTS(4, 9, 3, 0, 3, 9));
  tmr_manual_seed(0);
  assert_values(ok(tmr_like(x, digits, same, TMR_PRESERVE, &err)), TMR_INTS(4, 3, 3, 9, 0, 9));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(canonical_strides),
      TEST(preserve),
      TEST(releases_differ),
      TEST(to_is_no_substitute_for_contiguous),
      TEST(a_format_is_given_once),
      TEST(resize_restrides_without_moving_data),
      TEST(resize_can_reach_past_the_storage),
      TEST(sparse_and_mkldnn_refuse_formats),
      TEST(marked_tensors_refuse_resizes),
      TEST(random_numbers_land_in_memory_order),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
