// flags: --select like-missing-format
at::Tensor broken(at::Tensor x) {
  auto y = at::zeros_like(x, ; // <- none: does not parse
  return y;
}

at::Tensor sound(at::Tensor x) {
  return at::ones_like(x.view_as(x)); // <- safe
}
