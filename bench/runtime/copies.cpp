// Times layout-changing copies and small allocations on the runtime and on libtorch: in one
// process, on the same memory and the same threads, taking turns.
//
//   copies cpu|cuda [PART_OF_A_CASE_NAME]
//
// GB/s counts bytes read plus bytes written. Exits with 1 if a target is missed.
#include <ATen/ATen.h>
#include <ATen/DLConvertor.h>
#include <ATen/Parallel.h>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <tmr/tmr.h>
#include <vector>

namespace {

using Shape = std::vector<int64_t>;
using Work = std::function<void()>;
using Shared = std::unique_ptr<TmrTensor, void (*)(TmrTensor *)>;

TmrError error;

void require(bool succeeded) { TORCH_CHECK(succeeded, error.message); }

Shared share(const at::Tensor &x) {
  Shared shared(tmr_from_dlpack(at::toDLPack(x), &error), tmr_release);
  require(shared != nullptr);
  return shared;
}

double seconds_each(const Work &work, int64_t calls, bool gpu) {
  auto start = std::chrono::steady_clock::now();
  for (int64_t i = 0; i < calls; i++) work();
  if (gpu) require(tmr_cuda_synchronize(&error));
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
         static_cast<double>(calls);
}

// The median time of each piece of work, over rounds of at least a millisecond.
std::vector<double> median_seconds(const std::vector<Work> &works, bool gpu) {
  constexpr int rounds = 11;
  std::vector<int64_t> calls;
  for (const Work &work : works) {
    seconds_each(work, 1, gpu);
    calls.push_back(1 + static_cast<int64_t>(1e-3 / seconds_each(work, 2, gpu)));
  }
  std::vector<std::vector<double>> samples(works.size());
  for (int round = 0; round < rounds; round++)
    for (size_t i = 0; i < works.size(); i++)
      samples[i].push_back(seconds_each(works[i], calls[i], gpu));
  std::vector<double> medians;
  for (std::vector<double> &times : samples) {
    std::sort(times.begin(), times.end());
    medians.push_back(times[rounds / 2]);
  }
  return medians;
}

// A contiguous tensor of `shape`, seen through `order`, is copied into a contiguous one.
struct Case {
  std::string name;
  Shape shape, order;
  bool large;
};

std::vector<Case> cases(bool gpu) {
  int64_t batch = gpu ? 256 : 32, side = gpu ? 16384 : 4096;
  const Shape to_nhwc = {0, 2, 3, 1}, to_nchw = {0, 3, 1, 2};
  return {
      {"to NHWC", {batch, 256, 56, 56}, to_nhwc, true},
      {"to NCHW", {batch, 56, 56, 256}, to_nchw, true},
      {"to NHWC", {batch * 4, 3, 224, 224}, to_nhwc, true},
      {"to NCHW", {batch * 4, 224, 224, 3}, to_nchw, true},
      {"transpose", {side, side}, {1, 0}, true},
      {"swap heads", {batch / 2, 1024, 16, 64}, {0, 2, 1, 3}, true},
      {"odd transpose", {side + 3, side - 95}, {1, 0}, true},
      {"odd to NHWC", {batch + 1, 197, 55, 57}, to_nhwc, true},
      {"odd to NCHW", {batch * 3, 223, 225, 5}, to_nchw, true},
      {"odd permute", {37, 19, 23, 41}, {3, 1, 0, 2}, false},
      {"odd swap", {7, 197, 12, 21}, {0, 2, 1, 3}, false},
      {"small to NHWC", {8, 64, 28, 28}, to_nhwc, false},
      {"small to NCHW", {2, 7, 7, 24}, to_nchw, false},
      {"small to NHWC", {1, 3, 32, 32}, to_nhwc, false},
      {"small transpose", {129, 65}, {1, 0}, false},
      {"small transpose", {5, 7}, {1, 0}, false},
  };
}

bool verdict(const char *what, double value, const char *relation, double target) {
  bool met = relation[0] == '>' ? value >= target : value <= target;
  std::printf("%-52s %6.2f  (target %s %.2f)%s\n", what, value, relation, target,
              met ? "" : "  MISSED");
  return met;
}

bool time_copies(at::Device device, const std::string &filter) {
  bool gpu = device.is_cuda();
  double log_sum = 0, count = 0, slowest = INFINITY, least_share = INFINITY;
  std::printf("%-46s %8s %8s %8s %8s %8s\n", "GB/s", "plain", "PyTorch", "runtime", "ratio",
              "of plain");
  for (at::ScalarType type : {at::kFloat, at::kHalf, at::kByte})
    for (const Case &each : cases(gpu)) {
      std::string name = c10::str(type, ' ', each.name, ' ', at::IntArrayRef(each.shape));
      if (name.find(filter) == std::string::npos) continue;
      at::Tensor source = at::randint(100, each.shape, at::device(device).dtype(type));
      at::Tensor from = source.permute(each.order), to = at::zeros(from.sizes(), from.options());
      at::Tensor plain_to = to.view(each.shape);
      Shared our_from = share(from), our_to = share(to);
      Work ours = [&] { require(tmr_copy(our_to.get(), our_from.get(), &error)); };
      seconds_each(ours, 1, gpu);
      TORCH_CHECK(to.equal(from), name, ": the runtime's copy is wrong");
      std::vector<double> times =
          median_seconds({[&] { plain_to.copy_(source); }, [&] { to.copy_(from); }, ours}, gpu);
      double gigabytes = 2e-9 * static_cast<double>(to.nbytes());
      double ratio = times[1] / times[2], share_of_plain = times[0] / times[2];
      std::printf("%-46s %8.1f %8.1f %8.1f %7.1fx %7.0f%%\n", name.c_str(), gigabytes / times[0],
                  gigabytes / times[1], gigabytes / times[2], ratio, 100 * share_of_plain);
      log_sum += std::log(ratio);
      count++;
      slowest = std::min(slowest, ratio);
      if (each.large) least_share = std::min(least_share, share_of_plain);
    }
  bool met = verdict("geometric mean of the ratios", std::exp(log_sum / count), ">=", 2);
  met &= verdict("lowest ratio", slowest, ">=", 1);
  met &= verdict("lowest share of a plain copy, large cases", least_share, ">=", gpu ? 0.8 : 0.7);
  return met;
}

bool time_small_allocations() {
  bool met = true;
  at::Tensor contiguous = at::rand({2, 3, 4, 5});
  for (const at::Tensor &x :
       {contiguous, contiguous.transpose(1, 3), contiguous.slice(3, 0, 5, 2)}) {
    Shared ours = share(x);
    std::vector<double> times = median_seconds(
        {[&] { at::empty_like(x); },
         [&] { tmr_release(tmr_like(ours.get(), {}, {}, TMR_NO_FORMAT, &error)); },
         [&] { x.clone(); }, [&] { tmr_release(tmr_clone(ours.get(), TMR_NO_FORMAT, &error)); }},
        false);
    for (int i : {0, 2}) {
      std::string what =
          c10::str(i ? "clone" : "empty_like", ", strides ", x.strides(), ": ",
                   std::lround(times[i + 1] * 1e9), " / ", std::lround(times[i] * 1e9), " ns");
      met &= verdict(what.c_str(), times[i + 1] / times[i], "<=", 0.5);
    }
  }
  return met;
}

} // namespace

int main(int argc, char **argv) try {
  TORCH_CHECK(argc == 2 || argc == 3, "usage: copies cpu|cuda [PART_OF_A_CASE_NAME]");
  at::Device device{std::string(argv[1])};
  tmr_set_threads(at::get_num_threads());
  std::printf("%s, %d threads\n", argv[1], at::get_num_threads());
  bool met = time_copies(device, argc == 3 ? argv[2] : "");
  if (device.is_cpu() && argc == 2) met &= time_small_allocations();
  return !met;
} catch (const c10::Error &failure) {
  std::fprintf(stderr, "%s\n", failure.what_without_backtrace());
  return 2;
}
