// flags: --torch 1.4
// An omitted format meant Contiguous then.
void fill(at::Tensor x) {
  external(x.contiguous().data_ptr(), at::empty_like(x).data_ptr());
  external(x.contiguous().data_ptr(), at::empty_like(x, at::MemoryFormat::Preserve).data_ptr()); // <- unsafe
}
