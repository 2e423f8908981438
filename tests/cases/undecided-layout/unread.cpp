#include <torch/extension.h>

float corner(int64_t row) {
  at::Tensor table = load_table();
  return table.data_ptr<float>()[row * next_row() * table.size(1)]; // <- none: code that was not read
}
