// test_upgrades runs this after its fixes. The matrices are column-major, with padding.
#include <TH/TH.h> // <- safe
#include <cstdio>

template <typename T> void print(const T *values) {
  for (int i = 0; i < 6; i++) printf("%g%c", (double)values[i], i < 5 ? ' ' : '\n');
}

int main() {
  float a[] = {1, 2, 0, 3, 4, 0, 5, 6, 0}, b[] = {1, 0, 2, 0, -1, 0, 3, 1, 1}, c[] = {1, 1, 1, 1, 1, 1};
  long two = 2, three = 3;
  THFloatBlas_gemm('n', 'n', two, two, three, 2.0f, a, three, b, three, 3.0f, c, 3); // <- unsafe
  print(c);
  THFloatBlas_gemm('t', 'T', three, 2, two, 1, a, 3, b, 3, 0, c, three); // <- unsafe
  print(c);
  THFloatBlas_gemv('n', two, three, 2, a, 3, b, 2, 1, c, 3); // <- unsafe
  print(c);
  THFloatBlas_gemv('t', two, three, 1, a, 3, b, 2, 0, c, 1); // <- unsafe
  print(c);
  double x[] = {1, 0, 2}, y[] = {3, 4}, sums[] = {1, 1, 1, 1, 1, 1};
  THDoubleBlas_ger(two, two, 2, x, 2, y, 1, sums, 3); // <- unsafe
  print(sums);
}
