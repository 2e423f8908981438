// Atomic sums in CUDA kernels, for headers older than 2.14.

//: atomics global when:STABLE_ATEN_WITH_ATOMICS
// Types that CUDA has no atomic sum for go through the word that holds them.
template <class T> __device__ T gpuAtomicAdd(T *address, std::common_type_t<T> value) {
  if constexpr (std::is_same_v<T, int64_t>) {
    return atomicAdd(reinterpret_cast<unsigned long long *>(address),
                     static_cast<unsigned long long>(value));
  } else if constexpr (sizeof(T) >= 4) {
    return atomicAdd(address, value);
  } else {
#if __CUDA_ARCH__ >= 700
    if constexpr (std::is_same_v<T, torch::headeronly::Half>)
      return atomicAdd(reinterpret_cast<__half *>(address), __half(value));
#endif
    size_t offset = reinterpret_cast<size_t>(address) % 4;
    auto *word = reinterpret_cast<unsigned *>(reinterpret_cast<char *>(address) - offset);
    for (unsigned old = *word, expected;;) {
      T parts[4 / sizeof(T)];
      memcpy(parts, &(expected = old), 4);
      T before = parts[offset / sizeof(T)];
      parts[offset / sizeof(T)] = before + value;
      memcpy(&old, parts, 4);
      if ((old = atomicCAS(word, expected, old)) == expected) return before;
    }
  }
}
template <class T> __device__ void gpuAtomicAddNoReturn(T *address, std::common_type_t<T> value) {
  gpuAtomicAdd(address, value);
}
template <class T, class = std::enable_if_t<sizeof(T) < 4 || std::is_same_v<T, int64_t>>>
__device__ T atomicAdd(T *address, std::common_type_t<T> value) {
  return gpuAtomicAdd(address, value);
}
