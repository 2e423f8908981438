// Bad input, limits, checking mode and memory that is shared with others.
#include "support.h"

#include <dlpack/dlpack.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <tmr/half.h>
#include <unistd.h>

static const TmrOptions floats = {0};

static void overflowing_sizes_are_refused(void **state) {
  (void)state;
  const int64_t big = INT64_C(1) << 40;
  assert_invalid(tmr_empty(TMR_INTS(big, big), floats, &err), "overflows");
  assert_invalid(tmr_empty(TMR_INTS(INT64_MAX), floats, &err), "overflows");
  assert_invalid(tmr_empty(TMR_INTS(2, -1), floats, &err), "negative");
  assert_invalid(tmr_empty_strided(TMR_INTS(big), TMR_INTS(big), floats, &err), "overflows");
  assert_invalid(tmr_empty_strided(TMR_INTS(2), TMR_INTS(1, 1), floats, &err), "strides");
  TmrTensor *x = counting(TMR_INTS(1, 2), TMR_INTS(2, 1));
  assert_invalid(tmr_expand(x, TMR_INTS(big, big, 2), &err), "overflows");
  assert_invalid(tmr_view(x, TMR_INTS(big, big, -1), &err), "invalid");
  assert_invalid(tmr_repeat(x, TMR_INTS(1, INT64_MAX), &err), "repeats");
  assert_invalid(tmr_arange(tmr_int(0), tmr_int(1), tmr_int(0), floats, &err), "arange");
}

static void a_failed_allocation_loses_nothing(void **state) {
  (void)state;
  TmrInts vast = TMR_INTS(INT64_C(1) << 58);
  assert_fails(tmr_empty(vast, floats, &err), TMR_ERROR_NO_MEMORY, "cannot allocate");
  TmrTensor *x = counting(TMR_INTS(3), TMR_INTS(1));
  assert_fails(tmr_resize(x, vast, TMR_NO_FORMAT, &err), TMR_ERROR_NO_MEMORY, "cannot allocate");
  assert_values(x, TMR_INTS(0, 1, 2));
}

static void gather_follows_both_layouts(void **state) {
  (void)state;
  TmrTensor *x = counting(TMR_INTS(3, 3), TMR_INTS(1, 3));
  TmrTensor *places = counting(TMR_INTS(2, 2), TMR_INTS(1, 1));
  places = ok(tmr_to(places, (TmrOptions){.dtype = TMR_INT64}, true, TMR_CONTIGUOUS, &err));
  places = ok(tmr_t(places, &err));
  assert_values(ok(tmr_gather(x, 0, places, &err)), TMR_INTS(0, 4, 1, 5));
  assert_values(ok(tmr_gather(x, 1, places, &err)), TMR_INTS(0, 3, 4, 7));
}

static void views_stay_inside_their_storage(void **state) {
  (void)state;
  TmrTensor *x = counting(TMR_INTS(6), TMR_INTS(1));
  assert_values(ok(tmr_as_strided(x, TMR_INTS(2), TMR_INTS(4), 1, &err)), TMR_INTS(1, 5));
  assert_invalid(tmr_as_strided(x, TMR_INTS(2), TMR_INTS(4), 2, &err), "out of bounds");
  assert_invalid(tmr_as_strided(x, TMR_INTS(2), TMR_INTS(-1), 2, &err), "negative");
  assert_invalid(tmr_as_strided(x, TMR_INTS(1), TMR_INTS(1), -1, &err), "offset");
  assert_invalid(tmr_as_strided(x, TMR_INTS(1), TMR_INTS(1), INT64_MAX, &err), "overflows");
  assert_invalid(tmr_narrow(x, 0, 1, INT64_MAX, &err), "narrow");
  assert_invalid(tmr_select(x, 0, INT64_MIN, &err), "out of range");
  TmrTensor *past = ok(tmr_full(TMR_INTS(1), tmr_int(6), floats, &err));
  assert_invalid(tmr_gather(x, 0, past, &err), "out of bounds");
  assert_invalid(tmr_index_select(x, 0, past, &err), "out of range");
}

static void a_wrong_dtype_is_named(void **state) {
  (void)state;
  void *data;
  assert_invalid(tmr_data(counting(TMR_INTS(1), TMR_INTS(1)), TMR_INT64, &data, &err),
                 "expected scalar type Long but found Float");
  assert_fails(tmr_empty(TMR_INTS(1), (TmrOptions){.dtype = TMR_DTYPE_END}, &err),
               TMR_ERROR_UNSUPPORTED, "not modelled");
  assert_invalid(tmr_full(TMR_INTS(1), tmr_int(300), (TmrOptions){.dtype = TMR_INT8}, &err),
                 "overflow");
}

static void rank_goes_to_sixteen(void **state) {
  (void)state;
  int64_t twos[TMR_MAX_RANK], reversed[TMR_MAX_RANK];
  for (int d = 0; d < TMR_MAX_RANK; d++) twos[d] = 2, reversed[d] = TMR_MAX_RANK - 1 - d;
  TmrTensor *x = ok(tmr_view(counting(TMR_INTS(1 << 16), TMR_INTS(1)), (TmrInts){twos, 16}, &err));
  TmrTensor *flat = ok(tmr_flatten(ok(tmr_permute(x, (TmrInts){reversed, 16}, &err)), 0, -1, &err));
  assert_values(ok(tmr_narrow(flat, 0, 0, 4, &err)), TMR_INTS(0, 32768, 16384, 49152));
  assert_fails(tmr_unsqueeze(x, 0, &err), TMR_ERROR_UNSUPPORTED, "limit of 16");
}

// Untouched pages cost nothing, so offsets past 2^32 can be tried for real.
static void offsets_have_64_bits(void **state) {
  (void)state;
  const int64_t far = (INT64_C(1) << 32) + 5;
  uint8_t *memory = mmap(NULL, far + 2, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  assert_ptr_not_equal(memory, MAP_FAILED);
  memory[1] = 1, memory[far] = 2, memory[far + 1] = 3;
  TmrTensor *x = ok(tmr_from_blob((TmrForeignMemory){.data = memory}, TMR_INTS(2, 2),
                                  TMR_INTS(1, far), (TmrOptions){.dtype = TMR_UINT8}, &err));
  assert_values(ok(tmr_clone(x, TMR_CONTIGUOUS, &err)), TMR_INTS(0, 2, 1, 3));
  assert_values(ok(tmr_map((TmrMap){.op = TMR_OP_mul, .inputs = {x, x}}, &err)),
                TMR_INTS(0, 4, 1, 9));
  munmap(memory, far + 2);
}

static void unwritten_elements_show(void **state) {
  (void)state;
  tmr_set_checking(true);
  for (TmrDtype dtype = TMR_BOOL; dtype < TMR_DTYPE_END; dtype++) {
    TmrTensor *x =
        ok(tmr_empty_strided(TMR_INTS(2, 2), TMR_INTS(1, 2), (TmrOptions){.dtype = dtype}, &err));
    must(tmr_fill(ok(tmr_select(x, 0, 0, &err)), (TmrFill){.kind = TMR_FILL_ZEROS}, &err));
    assert_values(ok(tmr_unwritten(x, &err)), TMR_INTS(0, 0, 1, 1));
    must(tmr_resize(x, TMR_INTS(5), TMR_NO_FORMAT, &err));
    assert_values(ok(tmr_unwritten(x, &err)), TMR_INTS(0, 1, 0, 1, 1));
  }
  must(tmr_check_guards(&err));
}

static void overruns_show_once_even_after_a_release(void **state) {
  (void)state;
  tmr_set_checking(true);
  float *data = tmr_storage_data(counting(TMR_INTS(3), TMR_INTS(1))->storage);
  data[3] = 1;
  assert_fails(tmr_check_guards(&err), TMR_ERROR_OUT_OF_BOUNDS, "past the end of a storage of 12");
  must(tmr_check_guards(&err));
  data[-1] = 1;
  clean_up(NULL);
  assert_fails(tmr_check_guards(&err), TMR_ERROR_OUT_OF_BOUNDS, "before the start");
}

static void dlpack_shares_memory_both_ways(void **state) {
  (void)state;
  TmrTensor *source = counting(TMR_INTS(3, 2), TMR_INTS(1, 3));
  for (TmrDtype dtype = TMR_BOOL; dtype < TMR_DTYPE_END; dtype++) {
    TmrTensor *x = ok(tmr_to(source, (TmrOptions){.dtype = dtype}, true, TMR_PRESERVE, &err));
    DLManagedTensor *exported = tmr_to_dlpack(ok(tmr_narrow(x, 0, 1, 2, &err)), &err);
    assert_non_null(exported);
    assert_int_equal(exported->dl_tensor.dtype.bits, 8 * tmr_dtype_size(dtype));
    TmrTensor *back = ok(tmr_from_dlpack(exported, &err));
    assert_int_equal(back->dtype, dtype);
    assert_ints(tmr_strides(back), TMR_INTS(1, 3));
    must(tmr_fill(back, (TmrFill){.kind = TMR_FILL_ZEROS}, &err));
    assert_values(x, TMR_INTS(0, dtype == TMR_BOOL ? 1 : 3, 0, 0, 0, 0));
    assert_invalid(tmr_resize(back, TMR_INTS(99), TMR_NO_FORMAT, &err), "not resizable");
  }
  DLManagedTensor complex = {.dl_tensor = {.device = {kDLCPU, 0}, .dtype = {kDLComplex, 64, 1}}};
  assert_fails(tmr_from_dlpack(&complex, &err), TMR_ERROR_UNSUPPORTED, "dtype");
}

static void sixteen_bit_floats_round_to_even(void **state) {
  (void)state;
  for (uint16_t bits = 0; bits < 0x7C00; bits++) {
    float value = tmr_half_to_float(bits),
          next = bits == 0x7BFF ? 65536 : tmr_half_to_float(bits + 1);
    assert_int_equal(tmr_float_to_half(-value), bits | 0x8000);
    assert_int_equal(tmr_float_to_half((value + next) / 2), bits + bits % 2);
    assert_int_equal(tmr_float_to_half(nextafterf((value + next) / 2, 0)), bits);
  }
  assert_true(tmr_half_to_float(0x3C00) == 1 && tmr_half_to_float(1) == 0x1p-24F);
  assert_true(isnan(tmr_half_to_float(tmr_float_to_half(NAN))));
  assert_int_equal(tmr_float_to_bfloat16(0x1.01p0F), 0x3F80);
  assert_int_equal(tmr_float_to_bfloat16(0x1.03p0F), 0x3F82);
}

static void a_forked_child_can_copy(void **state) {
  (void)state;
  tmr_set_threads(2);
  TmrTensor *x = counting(TMR_INTS(512, 512), TMR_INTS(1, 512));
  ok(tmr_clone(x, TMR_CONTIGUOUS, &err));
  pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(tmr_clone(x, TMR_CONTIGUOUS, &err) == NULL);
  }
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

static void cuda_without_a_gpu_is_an_error(void **state) {
  (void)state;
  if (tmr_cuda_device_count() > 0) skip();
  TmrOptions gpu = {.device = {TMR_CUDA, -1}};
  assert_fails(tmr_empty(TMR_INTS(0), gpu, &err), TMR_ERROR_DEVICE, "CUDA");
  assert_fails(tmr_to(counting(TMR_INTS(1), TMR_INTS(1)), gpu, false, TMR_NO_FORMAT, &err),
               TMR_ERROR_DEVICE, "CUDA");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(overflowing_sizes_are_refused),
      TEST(a_failed_allocation_loses_nothing),
      TEST(views_stay_inside_their_storage),
      TEST(gather_follows_both_layouts),
      TEST(a_wrong_dtype_is_named),
      TEST(rank_goes_to_sixteen),
      TEST(offsets_have_64_bits),
      TEST(unwritten_elements_show),
      TEST(overruns_show_once_even_after_a_release),
      TEST(dlpack_shares_memory_both_ways),
      TEST(sixteen_bit_floats_round_to_even),
      TEST(a_forked_child_can_copy),
      TEST(cuda_without_a_gpu_is_an_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
