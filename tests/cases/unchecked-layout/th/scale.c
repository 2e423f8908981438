#include <THC/THC.h>

extern THCState *state;

void scale_forward(THCudaTensor *input, THCudaTensor *output) {
  int rows = THCudaTensor_size(state, input, 0), width = THCudaTensor_size(state, input, 1);
  float *from = THCudaTensor_data(state, input); // <- none: `input`
  launch_scale(from, THCudaTensor_data(state, output), rows, width);
}

void scale_packed(THCudaTensor *input) {
  input = THCudaTensor_newContiguous(state, input);
  launch_sum(THCudaTensor_data(state, input), THCudaTensor_size(state, input, 1));
}

float sum_on_host(THFloatTensor *input) {
  float *from = input->storage->data + input->storageOffset, sum = 0; // <- none: `input`
  for (int i = 0; i < THFloatTensor_nElement(input); i++) sum += from[i];
  return sum;
}
