// flags: --torch 2.14
#include <THC/THC.h> // <- safe

extern THCState *state; // <- none: still used

void products(float *a, float *b, float *c, const double **xs, double **ys, long n, char flag) {
  THCudaBlas_Sgemm(state, 't', 'N', n, n, n, 1.0f, // <- unsafe: leading dimension
                   a, n, b, n, n > 1, c, n);
  THCudaBlas_Sgemv(state, 'n', n, n, 2, a, n, b, 1, 0, c, 1); // <- unsafe
  THCudaBlas_Sger(state, n, n, 2, a, 1, b, 1, c, n); // <- unsafe
  THCudaBlas_DgemmBatched(state, 'n', 't', n, n, n, 1, xs, n, xs, n, 0, ys, n, 8); // <- unsafe
  THCudaBlas_SgemmStridedBatched(state, 'n', 'n', n, n, n, 1, a, n, 4, b, n, 5, 0, c, n, 6, 8); // <- unsafe
  THCudaBlas_Sgemv(state, flag, n, n, 2, a, n, b, 1, 0, c, 1); // <- none: transposed
  THCudaBlas_Sdot(state, n, a, 1, b, 1); // <- none
  return THCudaBlas_Sger(state, n, n, 2, a, 1, b, 1, c, n); // <- none: statement
}
