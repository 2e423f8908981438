#define CHECK_INPUT(x) TORCH_CHECK(x.is_cuda() && x.is_contiguous())
#define CHECK_DEVICE(x) TORCH_CHECK(x.is_cuda())
