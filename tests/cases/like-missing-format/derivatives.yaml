# A formula such as zeros_like(grad) is C++.
- name: floor(Tensor self) -> Tensor
  self: zeros_like(grad)  # <- if-strided

- name: zeros_like(Tensor self) -> Tensor
  self: at::ones_like(self.view_as(grad)) * grad.clone()  # <- safe

- name: pair(Tensor self, Tensor other) -> Tensor
  self, other: "grad.defined() ? pair_backward(zeros_like(grad)) : empty_pair()"  # <- if-strided
  result: blend(grad,
    full_like(other, 2))  # <- if-strided

- name: sparse_mask(Tensor self, Tensor mask) -> Tensor
  self: zeros_like(grad)  # <- unsafe: sparse
  mask: zeros_like(mask, at::MemoryFormat::Preserve)
