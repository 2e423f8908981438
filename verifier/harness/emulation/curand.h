// cuRAND's generators in device code. The numbers repeat with the seed, but are not a GPU's.
#pragma once

#include "cuda_runtime.h"

struct curandState {
  uint64_t position;
};
using curandState_t = curandState;
using curandStatePhilox4_32_10_t = curandState;

inline unsigned curand(curandState *state) {
  state->position = state->position * 6364136223846793005U + 1442695040888963407U;
  return state->position >> 32;
}
inline void curand_init(uint64_t seed, uint64_t sequence, uint64_t offset, curandState *state) {
  state->position = (seed + offset) ^ sequence * 0x9E3779B97F4A7C15U;
}
inline float curand_uniform(curandState *state) {
  return static_cast<float>((curand(state) >> 8) + 1) / (1 << 24);
}
inline double curand_uniform_double(curandState *state) { return curand_uniform(state); }
inline float4 curand_uniform4(curandState *state) {
  return {curand_uniform(state), curand_uniform(state), curand_uniform(state),
          curand_uniform(state)};
}
inline float curand_normal(curandState *state) {
  float radius = sqrtf(-2 * logf(curand_uniform(state)));
  return radius * cosf(2 * CUDART_PI_F * curand_uniform(state));
}
