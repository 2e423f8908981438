// flags: --torch 1.4 --spelling LEGACY_CONTIGUOUS_MEMORY_FORMAT
namespace at {
namespace native {

Tensor empty_like(const Tensor &self);

Tensor step(const Tensor &self) {
  auto packed = self.view_as(self);
  keep(native::empty_like(packed)); // <- safe: from PyTorch 1.5
  return zeros_like(packed);        // <- safe
}

} // namespace native
} // namespace at
