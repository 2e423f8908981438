#include <torch/extension.h>

#define REQUIRE_PACKED(t) TORCH_CHECK(t.is_contiguous(), #t " must be contiguous")

struct Job {
  const float *left, *right;
  int64_t pitch, width;
};

__global__ void compare(Job job, int *differences) {
  int64_t at = blockIdx.x * job.pitch + threadIdx.x;
  if (job.left[at] != job.right[at]) atomicAdd(differences, 1);
}

void one_is_forgotten(at::Tensor a, at::Tensor b, int *differences) {
  REQUIRE_PACKED(a);
  Job job;
  job.left = a.data_ptr<float>();
  job.right = b.data_ptr<float>(); // <- unsafe: `b` is indexed as row-major
  job.pitch = a.size(1);
  compare<<<a.size(0), a.size(1)>>>(job, differences);
}

void both_are_checked(at::Tensor a, at::Tensor b, int *differences) {
  REQUIRE_PACKED(a);
  TORCH_CHECK(b.numel() == 0 || b.is_contiguous());
  Job job;
  job.left = a.data_ptr<float>();
  job.right = b.data_ptr<float>();
  job.pitch = a.size(1);
  compare<<<a.size(0), a.size(1)>>>(job, differences);
}

#define REQUIRE_INPUT(t) TORCH_CHECK(t.is_cuda()); REQUIRE_PACKED(t)
float checked_by_a_macro_in_a_macro(at::Tensor a, int i) {
  REQUIRE_INPUT(a);
  return total(a.data_ptr<float>(), a.size(1));
}

float checked_by_exit(at::Tensor a) {
  if (!a.is_contiguous()) exit(1);
  return total(a.data_ptr<float>(), a.size(1));
}

float through_an_accessor(at::Tensor a) { return a.accessor<float, 2>()[1][1]; }

float takes_a_row(at::Tensor a) {
  auto rows = a.accessor<float, 2>(); // <- unsafe: only some of its strides
  return total(&rows[1][0], a.size(1));
}

float adds_to_one_element(at::Tensor a) {
  auto rows = a.accessor<float, 2>();
  return atomicAdd(&rows[1][0], 1);
}

// One name stands for both tensors here.
#define FIRST_PRODUCT(i) left.data_ptr<float>()[i * left.size(1)] * right.data_ptr<float>()[i * right.size(1)]
float in_a_macro(at::Tensor left, at::Tensor right) {
  float total = left.dim() + right.dim();
  for (int i = 0; i < 4; i++) {
    total += FIRST_PRODUCT(i); // <- unsafe: `left` <- unsafe: `right`
  }
  return total;
}
