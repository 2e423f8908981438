typedef at::Tensor Tensor;
