#include <ATen/ATen.h>

#define REQUIRE(x) AT_ASSERT(x) // <- unsafe: before an `else`

template <typename T> T mixed(T a, float scale, int n, const char *why) {
  THError(why); // <- unsafe: printf
  THError("%d"); // <- none: printf
  n ? THError("set") : THError("unset"); // <- none: expression <- none: expression
  return THCudaCheck(n), a; // <- none: expression
  auto half = scale / 2;
  THCCeilDiv(scale, half); // <- none: integers
  THCCeilDiv(n * half, get()); // <- none: integers
  THCRoundUp((double)n, 2.); // <- none: integers
  THCCeilDiv(get(), 1e3); // <- none: integers
  THCCeilDiv<float>(n, n); // <- none: integers
  THCCeilDiv(a, a); // <- unsafe: integers
  at::globalContext().lazyInitCUDA(); // <- none: before PyTorch 2.6
}
