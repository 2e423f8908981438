#include "analyzer/meaning/tensor_api.h"

#include "analyzer/text/words.h"

#include <pthread.h>

enum { STRIDED_ONLY = 1 << 8 };

static const char *const names[TM_API_KINDS] = {
    [TM_API_NONE] = "",
    [TM_API_FACTORY] = "empty zeros ones full rand randn randint eye scalar_tensor new_empty "
                       "new_zeros new_ones new_full",
    [TM_API_FACTORY_1D] = "arange linspace logspace randperm",
    [TM_API_LIKE] = TM_LIKE_OPERATORS,
    [TM_API_CLONE] = "clone",
    [TM_API_CONVERT] = "to cuda cpu float double half bfloat16 int long short byte char bool "
                       "type_as toType pin_memory as_tensor",
    [TM_API_ELEMENTWISE] =
        "abs add sub mul div neg exp exp2 expm1 log log1p log2 sqrt rsqrt pow square reciprocal "
        "gelu elu leaky_relu softplus sin cos tan tanh sigmoid relu silu erf floor ceil round "
        "trunc sign clamp clamp_min clamp_max "
        "maximum minimum eq ne lt le gt ge logical_not logical_and logical_or isnan nan_to_num "
        "acos asin atan atan2 sinh cosh asinh atanh erfc erfinv log10 frac sgn logit isinf "
        "isfinite fmod remainder true_divide floor_divide lerp addcmul addcdiv clip logical_xor "
        "hardtanh hardswish hardsigmoid mish selu celu relu6 flip argsort",
    [TM_API_COMPUTE] = "sum mean prod mm bmm softmax log_softmax cumsum gather index_select repeat "
                       "masked_fill masked_select bincount amax amin logsumexp argmax argmin "
                       "cumprod repeat_interleave tril triu",
    [TM_API_BY_COLUMNS] = "inverse inv linalg_inv cholesky linalg_cholesky cholesky_inverse "
                          "cholesky_solve",
    [TM_API_OTHER] = "norm matmul cat stack where roll normal tensor new_tensor nonzero",
    [TM_API_DENSIFY] = "to_dense from_numpy from_blob empty_strided as_strided",
    [TM_API_CONTIGUOUS] = "contiguous expect_contiguous",
    [TM_API_RESHAPE] = "reshape reshape_as flatten",
    [TM_API_VIEW] = "view view_as",
    [TM_API_PERMUTE] = "transpose permute t movedim moveaxis swapaxes swapdims",
    [TM_API_PART] = "select narrow slice",
    [TM_API_EXPAND] = "expand expand_as broadcast_to",
    [TM_API_ALIAS] = "detach squeeze unsqueeze unflatten atleast_1d atleast_2d atleast_3d",
    [TM_API_SPLIT] = "chunk split split_with_sizes tensor_split unbind",
    [TM_API_SORT] = "sort",
    [TM_API_SELECT] = "topk cummax cummin",
    [TM_API_POINTER] = "data_ptr mutable_data_ptr const_data_ptr",
    [TM_API_ACCESSOR] = "accessor packed_accessor packed_accessor32 packed_accessor64 "
                        "generic_packed_accessor numpy",
    [TM_API_STRIDE] = "stride strides sym_stride sym_strides",
    [TM_API_SIZE] = "size sizes sym_size sym_sizes",
    [TM_API_COUNT] = "numel nelement sym_numel nbytes",
    [TM_API_RANK] = "dim ndimension",
    [TM_API_OPTIONS] = "options",
    [TM_API_PROPERTY] = "dtype scalar_type device get_device layout is_cuda is_cpu defined "
                        "requires_grad is_floating_point is_complex element_size itemsize",
};

const char tm_strided_only_methods[] =
    "data_ptr mutable_data_ptr const_data_ptr accessor packed_accessor packed_accessor32 "
    "packed_accessor64 generic_packed_accessor numpy view view_as expand expand_as narrow chunk "
    "split";

// Filled once, then only read.
static TmWordSet *apis;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void set_up(void) {
  apis = tm_word_set_new();
  for (size_t api = 1; api < TM_COUNT(names); api++) tm_word_set_add_all(apis, names[api], api);
  tm_word_set_add_all(apis, tm_strided_only_methods, STRIDED_ONLY);
}

static uint64_t look_up(TmStr name) {
  pthread_once(&once, set_up);
  return tm_word_set_find(apis, name);
}

TmApi tm_api(TmStr name) { return (TmApi)(look_up(name) & ~STRIDED_ONLY); }

const char *tm_api_names(TmApi api) { return names[api]; }

bool tm_is_strided_only(TmStr name) { return look_up(name) & STRIDED_ONLY; }
