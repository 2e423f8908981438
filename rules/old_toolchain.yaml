# What `old-toolchain` finds. docs/own-rules.md describes the format. Each Python entry with a fix is used in
# tests/cases/old-toolchain/rows.py, which test_upgrades runs before and after its fixes.
version: 1
language: cpp
rules:
  # CUDA
  - {call: cudaThreadSynchronize, rename: cudaDeviceSynchronize, gone-from: CUDA 13}
  - {call: cudaThreadExit, rename: cudaDeviceReset, gone-from: CUDA 13}
  - {call: cudaThreadSetLimit, rename: cudaDeviceSetLimit, gone-from: CUDA 13}
  - call: [cudaBindTexture, cudaBindTexture2D, cudaBindTextureToArray, cudaUnbindTexture]
    help: make a texture object with `cudaCreateTextureObject`, and pass it to the kernel
    gone-from: CUDA 12
  - call: __shfl
    rename: __shfl_sync
    add-argument: &warp "0xffffffff"
    position: 1
    unsafe: &lanes every thread of the warp that has not returned must reach the call
    gone-from: sm_70
  - {call: __shfl_up, rename: __shfl_up_sync, add-argument: *warp, position: 1, unsafe: *lanes, gone-from: sm_70}
  - {call: __shfl_down, rename: __shfl_down_sync, add-argument: *warp, position: 1, unsafe: *lanes, gone-from: sm_70}
  - {call: __shfl_xor, rename: __shfl_xor_sync, add-argument: *warp, position: 1, unsafe: *lanes, gone-from: sm_70}
  - {call: __ballot, rename: __ballot_sync, add-argument: *warp, position: 1, unsafe: *lanes, gone-from: sm_70}
  - {call: __any, rename: __any_sync, add-argument: *warp, position: 1, unsafe: *lanes, gone-from: sm_70}
  - {call: __all, rename: __all_sync, add-argument: *warp, position: 1, unsafe: *lanes, gone-from: sm_70}

  # Headers that those of PyTorch or Thrust used to bring in
  - symbol: [FLT_MAX, FLT_MIN, FLT_EPSILON, DBL_MAX, DBL_MIN, DBL_EPSILON]
    declared-in: [cfloat, float.h]
    message: &lacking nothing here includes the header that declares this
  - call: [at::cuda::getCurrentCUDAStream, at::cuda::getDefaultCUDAStream]
    declared-in: [ATen/cuda/CUDAContext.h, c10/cuda/CUDAStream.h, c10/cuda/CUDAGuard.h, ATen/cuda/CUDAApplyUtils.cuh, THC/THC.h]
    message: *lacking
  - symbol: [thrust::device, thrust::seq, thrust::cuda::par]
    declared-in: [thrust/execution_policy.h, thrust/system/cuda/execution_policy.h]
    message: *lacking
  - {symbol: [thrust::tuple, thrust::make_tuple], declared-in: thrust/tuple.h, message: *lacking}
  - {symbol: [thrust::host_vector], declared-in: thrust/host_vector.h, message: *lacking}
  - {symbol: [thrust::sort, thrust::sort_by_key, thrust::stable_sort, thrust::stable_sort_by_key], declared-in: thrust/sort.h, message: *lacking}
  - {symbol: [thrust::unique, thrust::unique_by_key], declared-in: thrust/unique.h, message: *lacking}
  - {symbol: [thrust::remove, thrust::remove_if], declared-in: thrust/remove.h, message: *lacking}
  - {symbol: [thrust::reduce, thrust::reduce_by_key], declared-in: thrust/reduce.h, message: *lacking}
  - {symbol: [thrust::inclusive_scan, thrust::exclusive_scan], declared-in: thrust/scan.h, message: *lacking}
  - {symbol: [thrust::max_element, thrust::min_element], declared-in: thrust/extrema.h, message: *lacking}
  - {symbol: [thrust::count, thrust::count_if], declared-in: thrust/count.h, message: *lacking}
  - {symbol: [thrust::sequence], declared-in: thrust/sequence.h, message: *lacking}

  # Python
  - {language: python, symbol: collections.Callable, write: collections.abc.Callable, gone-from: Python 3.10}
  - {language: python, symbol: collections.Iterable, write: collections.abc.Iterable, gone-from: Python 3.10}
  - {language: python, symbol: collections.Iterator, write: collections.abc.Iterator, gone-from: Python 3.10}
  - {language: python, symbol: collections.Mapping, write: collections.abc.Mapping, gone-from: Python 3.10}
  - {language: python, symbol: collections.MutableMapping, write: collections.abc.MutableMapping, gone-from: Python 3.10}
  - {language: python, symbol: collections.Sequence, write: collections.abc.Sequence, gone-from: Python 3.10}
  - {language: python, symbol: time.clock, help: use `time.perf_counter` or `time.process_time`, gone-from: Python 3.8}
  - {language: python, symbol: inspect.getargspec, help: use `inspect.signature`, gone-from: Python 3.11}
  - {language: python, symbol: imp, help: use `importlib`, gone-from: Python 3.12}
  - {language: python, symbol: pkg_resources, help: use `importlib.metadata` or `packaging`, gone-from: setuptools 82}

  # NumPy
  - {language: python, symbol: numpy.int, write: int, gone-from: NumPy 1.24}
  - {language: python, symbol: numpy.float, write: float, gone-from: NumPy 1.24}
  - {language: python, symbol: numpy.complex, write: complex, gone-from: NumPy 1.24}
  - {language: python, symbol: numpy.object, write: object, gone-from: NumPy 1.24}
  - {language: python, symbol: numpy.str, write: str, gone-from: NumPy 1.24}
  - {language: python, symbol: numpy.float_, write: numpy.float64, gone-from: NumPy 2}
  - {language: python, symbol: numpy.Inf, write: numpy.inf, gone-from: NumPy 2}
  - {language: python, symbol: numpy.NaN, write: numpy.nan, gone-from: NumPy 2}
