#include <ATen/ATen.h>

at::Tensor fetch();
void download(void *to, const void *from, size_t bytes);

static void stages(at::Tensor target, const at::Tensor &packed) {
  auto staged = target.is_contiguous() ? target : at::empty_like(target); // <- unsafe: bare address
  download(staged.data_ptr(), packed.contiguous().data_ptr(), staged.nbytes());
  target.copy_(staged);
}

static void clears(const at::Tensor &target) {
  auto packed = target.contiguous(); // <- unsafe: thrown away
  for (int64_t i = 0; i < packed.numel(); i++) packed.data_ptr<float>()[i] = 0;
}

static void gives_no_sign(const at::Tensor &source, const at::Tensor &packed) {
  auto staged = at::empty_like(source);
  download(staged.data_ptr(), packed.contiguous().data_ptr(), staged.nbytes());
}

void run() {
  stages(fetch(), fetch());
  clears(fetch());
  gives_no_sign(fetch(), fetch());
}
