// The probes that `verify` writes at changed sites, which tell that a site has run.
#pragma once

#ifdef __CUDACC__
#define TMV_ANYWHERE __host__ __device__
#else
#define TMV_ANYWHERE
#endif

namespace tmv {

constexpr int most_sites = 1 << 16;
extern unsigned char *reached;

// Ends the call, which has reached something that cannot run here.
[[noreturn]] void lacks(const char *reason);

// Copies a file's marks from the GPU, and clears them there. The runner calls it after each call.
using TakeMarks = bool (*)(unsigned char *marks);
bool watch_gpu(TakeMarks take);

namespace {

#ifdef __CUDACC__
// Each file has its own, since device code is not linked across files.
__device__ unsigned char reached_on_gpu[most_sites];

bool take_marks(unsigned char *marks) {
  void *address;
  return cudaDeviceSynchronize() == cudaSuccess &&
         cudaGetSymbolAddress(&address, reached_on_gpu) == cudaSuccess &&
         cudaMemcpy(marks, address, most_sites, cudaMemcpyDeviceToHost) == cudaSuccess &&
         cudaMemset(address, 0, most_sites) == cudaSuccess;
}

const bool gpu_is_watched = watch_gpu(take_marks);
#endif

} // namespace

TMV_ANYWHERE constexpr bool reach(int site) {
#ifdef __CUDA_ARCH__
  if (!__builtin_is_constant_evaluated()) reached_on_gpu[site] = 1;
#else
  if (!__builtin_is_constant_evaluated()) reached[site] = 1;
#endif
  return false;
}

// A condition has two sites: the first for false, and the next for true.
TMV_ANYWHERE constexpr bool test(int site, bool outcome) { return reach(site + outcome), outcome; }

// An operand of ?: that leaves the type to the other one, as `throw` does. A kernel cannot throw.
struct Untaken {
  template <class T> TMV_ANYWHERE operator T &() const { __builtin_unreachable(); }
};

} // namespace tmv

#define TMV_LACKS(reason) ::tmv::lacks(reason)
#define TMV_REACH(site) ::tmv::reach(site)
#define TMV_TEST(site, ...) ::tmv::test(site, static_cast<bool>(__VA_ARGS__))
// The operand that follows completes it.
#ifdef __CUDA_ARCH__
#define TMV_OPERAND(site) TMV_REACH(site) ? ::tmv::Untaken():
#else
#define TMV_OPERAND(site) TMV_REACH(site) ? throw 0:
#endif
