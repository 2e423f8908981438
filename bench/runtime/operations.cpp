// Prints the microseconds of each operation on each dtype. Built once with the runtime's headers
// and once with PyTorch's.
#include <ATen/ATen.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <vector>

namespace {

struct Operation {
  const char *name;
  bool needs_floats;
  std::function<at::Tensor(const at::Tensor &)> run;
};

std::vector<Operation> operations(int64_t side) {
  at::Tensor rows = at::arange(side, at::kLong), mask = at::eye(side).to(at::kBool);
  at::Tensor places = rows.expand({side, side}).contiguous();
  using In = const at::Tensor &;
  return {
      {"ones_like", false, [](In x) { return at::ones_like(x); }},
      {"randn_like", true, [](In x) { return at::randn_like(x); }},
      {"clone", false, [](In x) { return x.clone(); }},
      {"to", false, [](In x) { return x.to(at::kShort); }},
      {"cat", false,
       [](In x) {
         return at::cat({x, x}, 1);
       }},
      {"repeat", false,
       [](In x) {
         return x.repeat({2, 1});
       }},
      {"index_select", false, [=](In x) { return x.index_select(0, rows); }},
      {"gather", false, [=](In x) { return x.gather(1, places); }},
      {"masked_fill", false, [=](In x) { return x.masked_fill(mask, 1); }},
      {"nonzero", false, [](In x) { return x.nonzero(); }},
      {"argsort", false, [](In x) { return x.argsort(int64_t{1}); }},
      {"add", false, [](In x) { return x + x; }},
      {"exp", true, [](In x) { return x.exp(); }},
      {"sum", false, [](In x) { return x.sum(1); }},
      {"cumsum", false, [](In x) { return x.cumsum(1); }},
      {"softmax", true, [](In x) { return x.softmax(1); }},
      {"matmul", false, [](In x) { return x.matmul(x); }},
  };
}

// The best of at least three calls, and of as many as fit in 10 ms.
double microseconds(const Operation &operation, const at::Tensor &input) {
  double best = 1e30, total = 0;
  for (int calls = 0; calls < 3 || total < 10'000; calls++) {
    auto start = std::chrono::steady_clock::now();
    operation.run(input);
    std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count());
    total += taken.count();
  }
  return best;
}

} // namespace

int main() try {
  for (int64_t side : {8, 256})
    for (const Operation &operation : operations(side))
      for (at::ScalarType dtype :
           {at::kFloat, at::kDouble, at::kHalf, at::kBFloat16, at::kInt, at::kLong, at::kByte}) {
        at::Tensor input = at::randint(4, {side, side}).to(dtype);
        if (input.is_floating_point() || !operation.needs_floats)
          std::printf("%s %d %s %.3f\n", operation.name, static_cast<int>(side),
                      c10::toString(dtype), microseconds(operation, input));
      }
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
