#pragma once

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#define CHECK_MATRIX(x) TORCH_CHECK(x.ndimension() == 2, #x " has sizes ", x.sizes(), " on ", x.device())
#define CHECK_CUDA(x) AT_ASSERTM(x.type().is_cuda(), "never used")
#ifdef OLD
#define ELEMENTS data
#else
#define ELEMENTS data_ptr
#endif
#define OWN_PTR data_ptr
#define FOR_REALS(...) AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, __VA_ARGS__)
#define DEVICE(name) at::k##name
#define FIRST_ROW(x) (x)[0].clone()

// Only an instance shows that `row` is a tensor.
template <class T, class Index> at::Tensor filled_row(at::Tensor x, Index index, T value) {
  auto row = x.select(0, index);
  row.fill_(value);
  x[index + 1] = value;
  return row.unsqueeze(0);
}

template <class T> T trace_of(at::TensorAccessor<T, 2> matrix) { return matrix[0][0] + matrix[1][1]; }

// These are not ATen's, whatever their names.
struct Lookalike {
  int contiguous() const { return 3; }
  int data_ptr() const { return 4; }
  int operator[](int i) const { return i; }
};
