// `index` and `index_put_`, with slices.

//: Slice Ellipsis TensorIndex
struct Slice {
  std::optional<int64_t> start, stop, step;
  Slice(std::optional<int64_t> start = {}, std::optional<int64_t> stop = {},
        std::optional<int64_t> step = {})
      : start(start), stop(stop), step(step) {}
};
inline constexpr const char *Ellipsis = "...";
struct TensorIndex : std::variant<std::nullopt_t, const char *, int64_t, Slice, Tensor> {
  TensorIndex(std::nullopt_t none) : variant(none) {}
  TensorIndex(const char *ellipsis) : variant(ellipsis) {}
  TensorIndex(int64_t position) : variant(position) {}
  TensorIndex(int position) : variant(int64_t{position}) {}
  TensorIndex(bool) = delete;
  TensorIndex(Slice slice) : variant(slice) {}
  TensorIndex(Tensor tensor) : variant(tensor) {
    if (!tensor.dim() && !is_mask(tensor)) emplace<int64_t>(position(tensor));
  }
  static bool is_mask(const Tensor &tensor) {
    return tensor.scalar_type() == ScalarType::Bool || tensor.scalar_type() == ScalarType::Byte;
  }
};

//: sliced
// Applies every index but the tensors, which it lists by their dimensions in the result.
inline Tensor sliced(Tensor self, const std::vector<TensorIndex> &indices,
                     std::vector<std::optional<Tensor>> &tensors) {
  int64_t unnamed = self.dim(), dim = 0, masked = 0;
  for (const TensorIndex &index : indices) {
    const Tensor *tensor = std::get_if<Tensor>(&index);
    unnamed -= tensor && TensorIndex::is_mask(*tensor) ? tensor->dim() : index.index() > 1;
  }
  STD_TORCH_CHECK(unnamed >= 0, "too many indices for tensor of dimension ", self.dim());
  for (const TensorIndex &index : indices) {
    if (auto position = std::get_if<int64_t>(&index)) {
      self = torch::stable::select(self, dim, *position);
    } else if (auto slice = std::get_if<Slice>(&index)) {
      self = call("aten::slice", "Tensor", self, dim++, slice->start, slice->stop,
                  slice->step.value_or(1));
    } else if (auto tensor = std::get_if<Tensor>(&index)) {
      // A mask without dimensions indexes a new one.
      if (!tensor->dim()) self = torch::stable::unsqueeze(self, dim);
      Tensor list = *tensor;
      if (!list.dim()) list = torch::stable::flatten(call("aten::nonzero", "", lifted(list)));
      tensors.resize(dim++ - masked);
      tensors.push_back(list);
      if (TensorIndex::is_mask(list)) dim += list.dim() - 1, masked += list.dim() - 1;
    } else if (std::holds_alternative<std::nullopt_t>(index)) {
      self = torch::stable::unsqueeze(self, dim++);
    } else {
      dim += unnamed;
    }
  }
  return self;
}

//: index
inline Tensor index(const Tensor &self, std::initializer_list<TensorIndex> indices) {
  std::vector<std::optional<Tensor>> tensors;
  Tensor view = sliced(self, indices, tensors);
  return tensors.empty() ? call("aten::alias", "", view)
                         : call("aten::index", "Tensor", view, tensors);
}

//: index_put_
inline Tensor index_put_(const Tensor &self, std::initializer_list<TensorIndex> indices,
                         Tensor value) {
  std::vector<std::optional<Tensor>> tensors;
  Tensor view = sliced(self, indices, tensors);
  while (value.dim() && value.size(0) == 1) value = torch::stable::squeeze(value, 0);
  if (tensors.empty())
    torch::stable::copy_(view, value);
  else
    call("aten::index_put_", "", view, tensors, value, false);
  return self;
}
inline Tensor index_put_(const Tensor &self, std::initializer_list<TensorIndex> indices,
                         Scalar value) {
  return aten::index_put_(self, indices, aten::new_full(self, {}, value));
}
