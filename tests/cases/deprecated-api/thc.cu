// flags: --torch 2.6
#include <ATen/ATen.h>

#include <THC/THC.h> // <- safe
#include <THC/THCAtomics.cuh> // <- safe
#include "TH/TH.h" // <- safe
#include <THC/THCBlas.h> // <- unsafe
#include <THREADS/pool.h>

extern THCState *shared; // <- safe

void launch(const at::Tensor& x, int n) {
  THArgCheck(x.is_contiguous(), 1, "x must be contiguous"); // <- safe
  THArgCheck(n > 0, 2, "n is %d", n); // <- none
  THCState *state = at::globalContext().lazyInitCUDA(); // <- none: still used <- safe: lazyInitCUDA
  void* scratch = THCudaMalloc(state, n * sizeof(float)); // <- safe
  fill<<<THCCeilDiv(n, THREADS), THREADS, 0, // <- safe
         THCState_getCurrentStream(state)>>>(scratch); // <- safe
  THCudaCheck(cudaGetLastError()); // <- safe
  THCudaFree( // <- safe
      state,
      scratch);
  THCudaFree(acquire(), scratch); // <- unsafe: effect
  THFloatBlas_gemm('n', 't', n, n, n); // <- none: gone from PyTorch 1.11
}
