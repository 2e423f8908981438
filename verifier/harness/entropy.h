// What code seeds its own generators from. It is the same in each call, so that results repeat.
#pragma once

#include <chrono>
#include <random>

namespace tmv {

struct Entropy {
  void seed(unsigned value) { bits.seed(value), ticks = 0; }
  // Each reading is a millisecond later, so that a loop that waits comes to an end.
  std::chrono::milliseconds now() { return std::chrono::milliseconds(++ticks); }

  std::mt19937 bits;
  int64_t ticks = 0;
};
static Entropy entropy;

} // namespace tmv

// These take the place of the C++ library's definitions.
// NOLINTBEGIN(misc-definitions-in-headers): only the runner includes this file.
#ifdef __GLIBCXX__
unsigned std::random_device::_M_getval() { return static_cast<unsigned>(tmv::entropy.bits()); }
#endif
#ifndef TMV_LIBTORCH // Its threads wait by the real time.
std::chrono::system_clock::time_point std::chrono::system_clock::now() noexcept {
  return time_point(tmv::entropy.now());
}
std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  return time_point(tmv::entropy.now());
}
#endif
// NOLINTEND(misc-definitions-in-headers)
