#include "analyzer/meaning/tensor_api.h"

#include "analyzer/text/words.h"

#include <pthread.h>

static const char *const names[] = {
    [TM_API_FACTORY] = "empty zeros ones full rand randn randint eye tensor normal scalar_tensor "
                       "new_empty new_zeros new_ones new_full new_tensor",
    [TM_API_FACTORY_1D] = "arange linspace logspace randperm",
    [TM_API_LIKE] = TM_LIKE_OPERATORS,
    [TM_API_CLONE] = "clone",
    [TM_API_CONVERT] = "to cuda cpu float double half bfloat16 int long short byte char bool "
                       "type_as toType pin_memory",
    [TM_API_ELEMENTWISE] = "abs add sub mul div neg exp expm1 log log1p log2 sqrt rsqrt pow square "
                           "reciprocal sin cos tan tanh sigmoid relu erf "
                           "floor ceil round trunc sign clamp clamp_min clamp_max eq ne lt le gt "
                           "ge logical_not logical_and logical_or "
                           "isnan isinf isfinite where masked_fill",
    [TM_API_COMPUTE] = "sum mean prod norm mm bmm matmul cat stack softmax log_softmax cumsum "
                       "gather index_select repeat tril triu",
    [TM_API_DENSIFY] = "to_dense from_numpy from_blob empty_strided as_strided",
    [TM_API_CONTIGUOUS] = "contiguous expect_contiguous",
    [TM_API_RESHAPE] = "reshape reshape_as flatten ravel",
    [TM_API_VIEW] = "view view_as",
    [TM_API_PERMUTE] = "transpose permute t movedim moveaxis swapaxes swapdims",
    [TM_API_PART] = "select",
    [TM_API_STRIDED_PART] = "narrow slice expand expand_as",
    [TM_API_ALIAS] = "detach squeeze unsqueeze",
    [TM_API_POINTER] = "data_ptr mutable_data_ptr const_data_ptr",
    [TM_API_ACCESSOR] = "accessor packed_accessor packed_accessor32 packed_accessor64 "
                        "generic_packed_accessor numpy storage_offset",
    [TM_API_STRIDE] = "stride strides sym_stride sym_strides",
    [TM_API_SIZE] = "size sizes sym_size sym_sizes",
    [TM_API_COUNT] = "numel nelement dim ndimension element_size itemsize nbytes",
    [TM_API_OPTIONS] = "options",
    [TM_API_PROPERTY] = "dtype scalar_type device get_device layout is_cuda is_cpu defined "
                        "requires_grad is_floating_point is_complex",
    [TM_API_COLLECTIVE] = "all_gather all_gather_into_tensor _all_gather_base reduce_scatter "
                          "reduce_scatter_tensor _reduce_scatter_base "
                          "all_to_all all_to_all_single send recv isend irecv",
};

// Filled once, then only read.
static TmWordSet *apis;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void set_up(void) {
  apis = tm_word_set_new();
  for (size_t api = 1; api < TM_COUNT(names); api++)
    for (TmStr rest = tm_str(names[api]), name; tm_str_split(&rest, ' ', &name);)
      tm_word_set_add(apis, name, api);
}

TmApi tm_api(TmStr name) {
  pthread_once(&once, set_up);
  return (TmApi)tm_word_set_find(apis, name);
}
