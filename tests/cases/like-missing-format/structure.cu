#include <ATen/ATen.h>

#define MAKE_BUFFER(name, source)              \
  auto name##_buffer = at::empty_like(source); /* <- safe */ \
  launch(name##_buffer.data_ptr<float>())

#define FORWARD(...) at::zeros_like(__VA_ARGS__) // <- unsafe: may already carry

static at::Tensor global = at::ones_like(at::zeros({2})); // <- if-strided

struct State {
  State(const at::Tensor &x) : sum_(at::zeros_like(x)), count_{0} {} // <- if-strided
  at::Tensor sum_;
  int count_;
};

void dispatch(const at::Tensor &x) {
  AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "dispatch", [&] {
    auto y = at::empty_like(x); // <- safe
    kernel<scalar_t, 4><<<1, 32>>>(x.data_ptr<scalar_t>(), y.template data_ptr<scalar_t>());
  });
}

at::Tensor every_arm(const at::Tensor &x) {
#if defined(USE_ROCM)
  auto y = at::empty_like(x); // <- safe
#elif 0
  auto y = at::ones_like(x); // <- safe
#else
  auto y = at::zeros_like(x); // <- safe
#endif
  launch(y.data_ptr());
  return y;
}

#ifdef OLD_SIGNATURE
at::Tensor two_headers(at::Tensor x) {
  auto y = at::ones_like(x); // <- if-strided
#else
at::Tensor two_headers(const at::Tensor &x, int) {
  auto y = at::zeros_like(x); // <- if-strided
#endif
  return y.view_as(y);
}

void inside_arguments(const at::Tensor &x) {
  launch(x.data_ptr());
  auto y = at::full_like(x, // <- safe
#if WIDE
                         2.0
#else
                         1.0
#endif
  );
  auto z = at::empty_like(x, // <- none: other arms
#if OLD
                          x.options()
#else
                          at::MemoryFormat::Contiguous
#endif
  );
}

void one_to_a_line(const at::Tensor &x) {
  launch(x.data_ptr());
  CUDA_KERNEL_LOOP(i, 4) { step(i); }
  auto y = at::full_like( // <- safe
      x,
      3);
  auto z = at::full_like( // <- safe
      x,
      3 // three
  );
  auto w = at::full_like(x,3 /* three */); // <- safe
}

const char *script = R"JIT(
    def backward(self, grad):
        return torch.zeros_like(grad.view(3))  # <- if-strided

    def given(self):
        return torch.zeros_like(self, memory_format=1)
)JIT";
const char *prose = R"(Call torch.zeros_like(x) to begin.)";
