#include <ATen/ATen.h>

#include "aten.h"

struct Plain {
  template <class T> T *data();
};

template <class Tensor> float *generic(Tensor x) {
  return x.template data<float>(); // <- unsafe: not certain
}

template <int N, typename Tensor = Plain> struct Box {
  float *get(Tensor x) { return x.template data<float>(); } // <- unsafe: not certain
};

float *used(Plain x) { return generic(x) ? Box<1>().get(x) : nullptr; }
float *atens(Tensor x) { return x.data<float>(); } // <- safe

void dispatch(Tensor x, std::pair<at::Scalar, int> scale) {
  AT_DISPATCH_ALL_TYPES(x.type(), "tensor", [&] {}); // <- safe
  AT_DISPATCH_ALL_TYPES(scale.first.type(), "scalar", [&] {}); // <- unsafe: not certain
  AT_DISPATCH_ALL_TYPES(x.item().type(), "scalar", [&] {}); // <- unsafe: not certain
}
