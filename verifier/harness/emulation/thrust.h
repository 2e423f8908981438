// Thrust's everyday algorithms, as those of the standard library. It stands for all of Thrust's
// headers.
#pragma once

#include "cuda_runtime.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <vector>

namespace tmv {
struct Policy {
  Policy on(cudaStream_t) const { return {}; }
  template <class Allocator> Policy operator()(Allocator &&) const { return {}; }
};

// Sorts `keys`, and moves `values` with them.
template <class Keys, class Values, class Less = std::less<>>
void sort_by_key(Keys keys, Keys end, Values values, Less less = {}) {
  std::vector<std::pair<std::decay_t<decltype(*keys)>, std::decay_t<decltype(*values)>>> pairs;
  for (Keys key = keys; key != end; ++key) pairs.emplace_back(*key, values[key - keys]);
  std::stable_sort(pairs.begin(), pairs.end(),
                   [&](const auto &a, const auto &b) { return less(a.first, b.first); });
  for (const auto &pair : pairs) std::tie(*keys++, *values++) = pair;
}

template <class Items, class T = int>
void sequence(Items first, Items end, T value = 0, T step = 1) {
  for (; first != end; value += step) *first++ = value;
}

template <class In, class Out, class T = typename std::iterator_traits<In>::value_type,
          class Op = std::plus<>>
Out exclusive_scan(In first, In end, Out out, T initial = {}, Op op = {}) {
  return std::exclusive_scan(first, end, out, initial, op);
}
} // namespace tmv

namespace thrust {

constexpr tmv::Policy device, host, seq;
namespace cuda {
constexpr tmv::Policy par, par_nosync;
}

using std::equal_to, std::greater, std::less, std::max, std::min, std::plus, std::swap;
using std::get, std::make_pair, std::make_tuple, std::pair, std::tie, std::tuple;

template <class T> using device_ptr = T *;
template <class T> using device_vector = std::vector<T>;
template <class T> using host_vector = std::vector<T>;
template <class T> T *device_pointer_cast(T *address) { return address; }
template <class T> T *raw_pointer_cast(T *address) { return address; }

#define TMV_ALGORITHM(name, as)                                                                    \
  template <class First, class... Rest> auto name(First first, Rest... rest) {                     \
    if constexpr (std::is_same_v<First, tmv::Policy>)                                              \
      return as(rest...);                                                                          \
    else                                                                                           \
      return as(first, rest...);                                                                   \
  }
TMV_ALGORITHM(copy, std::copy)
TMV_ALGORITHM(count, std::count)
TMV_ALGORITHM(exclusive_scan, tmv::exclusive_scan)
TMV_ALGORITHM(fill, std::fill)
TMV_ALGORITHM(for_each, std::for_each)
TMV_ALGORITHM(inclusive_scan, std::inclusive_scan)
TMV_ALGORITHM(max_element, std::max_element)
TMV_ALGORITHM(min_element, std::min_element)
TMV_ALGORITHM(reduce, std::reduce)
TMV_ALGORITHM(sequence, tmv::sequence)
TMV_ALGORITHM(sort, std::stable_sort)
TMV_ALGORITHM(sort_by_key, tmv::sort_by_key)
TMV_ALGORITHM(stable_sort, std::stable_sort)
TMV_ALGORITHM(stable_sort_by_key, tmv::sort_by_key)
TMV_ALGORITHM(transform, std::transform)
TMV_ALGORITHM(unique, std::unique)

} // namespace thrust
