# What `deprecated-api` finds in C++. docs/own-rules.md describes the format. The first entry that matches
# is used. `source` is the PyTorch commit that made the change, or the header that shows it. Every
# replacement exists in the first release that its entry holds for. bench/releases lists the gaps.
version: 1
language: cpp
rules:
  # Tensor::type()
  - method: type
    arguments: 0
    inside: AT_DISPATCH_*
    receiver: tensor
    rename: scalar_type
    message: passing `type()` to a dispatch macro
    deprecated: 1.1
    removed: 2.6
    source: pytorch/pytorch@d1843d4173
  - method: type
    arguments: 0
    inside: [empty, zeros, ones, full, arange, rand, randn, eye]
    receiver: tensor
    rename: options
    message: passing `type()` to a factory
    unsafe: the new tensor is made on this one's GPU, and no longer on the current one
    deprecated: 1.4
    source: pytorch/pytorch@f531815526
  - method: type().is_cuda
    arguments: 0
    receiver: likely-tensor
    rename: is_cuda
    deprecated: 1.4
    source: pytorch/pytorch@f531815526
  - method: type().is_sparse
    arguments: 0
    receiver: likely-tensor
    rename: is_sparse
    deprecated: 1.4
    source: pytorch/pytorch@f531815526
  - method: type().scalarType
    arguments: 0
    receiver: likely-tensor
    rename: scalar_type
    deprecated: 1.4
    source: pytorch/pytorch@f531815526

  - method: [toCFloat, toCDouble, toCInt, toCLong]
    receiver: likely-tensor
    help: use `item<T>()`
    removed: 1.7
  - call: AT_PRIVATE_CASE_TYPE
    help: build the macro from `AT_DISPATCH_SWITCH` and `AT_DISPATCH_CASE`
    removed: 1.13
    source: ATen/Dispatch.h

  # Pointers and accessors
  - method: data
    arguments: 0
    type-arguments: 1
    receiver: tensor
    rename: data_ptr
    message: "`data<T>()` on an ATen tensor"
    deprecated: 1.3
    source: pytorch/pytorch@420b37f3c6
  - method: packed_accessor
    type-arguments: [2, 3]
    receiver: likely-tensor
    rename: packed_accessor64
    deprecated: 1.3
    source: pytorch/pytorch@76ee02f10d
  - method: packed_accessor
    type-arguments: 4
    receiver: likely-tensor
    rename: generic_packed_accessor
    deprecated: 1.3
    source: pytorch/pytorch@76ee02f10d
  - symbol: [at::PackedTensorAccessor, torch::PackedTensorAccessor, PackedTensorAccessor]
    rename: GenericPackedTensorAccessor
    deprecated: 1.3
    source: pytorch/pytorch@76ee02f10d

  # Checks
  - symbol: AT_CHECK
    rename: TORCH_CHECK
    deprecated: 1.2
    removed: 1.5
    source: pytorch/pytorch@a8ca340ad6
  - call: AT_WARN
    rename: TORCH_WARN
    expands-to: block
    removed: 1.5
    source: pytorch/pytorch@027d7f7ba5

  - call: AT_ERROR
    rename: TORCH_CHECK
    add-argument: "false"
    position: 1
    expands-to: block
    help: use `TORCH_CHECK(false, ...)`
    deprecated: 1.6
    source: c10/util/Exception.h
  - call: [AT_ASSERT, AT_ASSERTM]
    rename: TORCH_INTERNAL_ASSERT
    expands-to: block
    help: use `TORCH_INTERNAL_ASSERT`, or `TORCH_CHECK` for a caller's mistake
    deprecated: 1.6
    source: c10/util/Exception.h
  - call: CHECK_EQ
    rename: TORCH_CHECK_EQ
    shared-with: &loggers [glog, dmlc, absl, doctest, logging.h, tensorflow, paddle, oneflow]
    unsafe: &own the macro may come from another library
    removed: 1.13
    source: c10/util/logging_is_not_google_glog.h
  - {call: CHECK_NE, rename: TORCH_CHECK_NE, shared-with: *loggers, unsafe: *own, removed: 1.13}
  - {call: CHECK_LT, rename: TORCH_CHECK_LT, shared-with: *loggers, unsafe: *own, removed: 1.13}
  - {call: CHECK_LE, rename: TORCH_CHECK_LE, shared-with: *loggers, unsafe: *own, removed: 1.13}
  - {call: CHECK_GT, rename: TORCH_CHECK_GT, shared-with: *loggers, unsafe: *own, removed: 1.13}
  - {call: CHECK_GE, rename: TORCH_CHECK_GE, shared-with: *loggers, unsafe: *own, removed: 1.13}
  - {call: CHECK_NOTNULL, rename: TORCH_CHECK_NOTNULL, shared-with: *loggers, unsafe: *own, removed: 1.13}

  # Names that ATen has changed
  - symbol: [at::IntList, c10::IntList, torch::IntList]
    rename: IntArrayRef
    deprecated: 1.1
    source: c10/util/ArrayRef.h
  - call: [at::isIntegralType, c10::isIntegralType, torch::isIntegralType]
    arguments: 1
    add-argument: "false"
    message: "`isIntegralType` without `includeBool`"
    deprecated: 1.6
    removed: 2.14
    source: c10/core/ScalarType.h
  - call: AT_DISPATCH_ALL_TYPES_AND_HALF
    rename: AT_DISPATCH_ALL_TYPES_AND
    add-argument: at::ScalarType::Half
    position: 1
    deprecated: 1.6
    removed: 2.6
    source: ATen/Dispatch.h
  - call: at::autocast::is_enabled
    arguments: 0
    rename: is_autocast_enabled
    add-argument: at::kCUDA
    deprecated: 2.4
    source: ATen/autocast_mode.h
  - call: at::autocast::get_autocast_gpu_dtype
    arguments: 0
    rename: get_autocast_dtype
    add-argument: at::kCUDA
    deprecated: 2.4
    source: ATen/autocast_mode.h
  - call: torch::jit::RegisterOperators
    arguments: [0, 2]
    rename: torch::RegisterOperators
    message: registering a function with `torch::jit::RegisterOperators`
    removed: 1.6
    source: ATen/core/op_registration/op_registration.h
  - call: [at::cholesky, torch::cholesky]
    arguments: 1
    rename: linalg_cholesky
    deprecated: 1.9
    removed: 2.14
    source: ATen/ops/linalg_cholesky.h
  - call: [at::qr, torch::qr]
    arguments: 1
    rename: linalg_qr
    deprecated: 1.9
    removed: 2.14
    source: ATen/ops/linalg_qr.h
  - call: [at::cholesky, torch::cholesky, at::qr, torch::qr]
    help: &linalg use the `at::linalg_` function, whose arguments and results differ
    deprecated: 1.9
    removed: 2.14
    source: ATen/Functions.h
  - {method: [cholesky, qr], receiver: tensor, help: *linalg, deprecated: 1.9, removed: 2.14}
  - {call: [at::symeig, torch::symeig], help: *linalg, deprecated: 1.9, removed: 2.0}
  - {method: symeig, receiver: likely-tensor, help: *linalg, deprecated: 1.9, removed: 2.0}
  - call: [at::eig, torch::eig, at::lstsq, torch::lstsq, at::matrix_rank, torch::matrix_rank]
    help: *linalg
    deprecated: 1.9
    removed: 1.13
  - {call: [at::solve, torch::solve], help: *linalg, deprecated: 1.9, removed: 1.12}
  - call: [at::fft, torch::fft, at::ifft, torch::ifft, at::rfft, torch::rfft, at::irfft, torch::irfft]
    help: use the `at::fft_` function, which takes and gives complex tensors
    removed: 1.8
  - {call: [at::max_values, torch::max_values], rename: amax, removed: 1.7, source: ATen/Functions.h}
  - {call: [at::min_values, torch::min_values], rename: amin, removed: 1.7, source: ATen/Functions.h}
  - method: is_variable
    arguments: 0
    receiver: likely-tensor
    help: every tensor is a variable, so remove the test
    deprecated: 1.6
    removed: 2.14
    source: ATen/core/TensorBase.h
  - method: [has_names, opt_names, refine_names, align_as, align_to]
    receiver: tensor
    help: &named named tensors are gone, so remove what handles them
    removed: 2.13
    source: ATen/core/TensorBase.h
  - {symbol: [at::Dimname, at::DimnameList, at::NoNamesGuard], help: *named, removed: 2.13}

  # Headers that have moved or gone
  - include: [ATen/Dimname.h, ATen/NamedTensor.h, ATen/NamedTensorUtils.h, ATen/TensorNames.h]
    remove: true
    help: *named
    unsafe: the code may rely on what the header brought in
    removed: 2.13
  - {include: ATen/CUDAGeneratorImpl.h, rename: ATen/cuda/CUDAGeneratorImpl.h, removed: 1.11}
  - {include: ATen/cuda/CUDAGuard.h, rename: c10/cuda/CUDAGuard.h, removed: 1.7}
  - {include: ATen/cuda/CUDAStream.h, rename: c10/cuda/CUDAStream.h, removed: 1.7}
  - {include: [ATen/Error.h, ATen/Half.h], rename: ATen/ATen.h, removed: 1.7}
  - include: [ATen/Type.h, ATen/cuda/CUDAHalf.cuh, ATen/cuda/CUDATypeConversion.cuh]
    rename: ATen/ATen.h
    unsafe: &ported what the code takes from the old header must be ported too
    removed: 1.7
  - include: [ATen/CPUGenerator.h, ATen/CUDAGenerator.h]
    help: use `ATen/CPUGeneratorImpl.h` or `ATen/cuda/CUDAGeneratorImpl.h`, whose classes end in `Impl` too
    removed: 1.7
  - {include: ATen/SparseTensorUtils.h, rename: ATen/native/SparseTensorUtils.h, removed: 2.1}
  - include: [ATen/LegacyTHFunctionsCPU.h, ATen/LegacyTHFunctionsCUDA.h]
    help: call ATen's own operators in place of the `_th_` ones
    removed: 1.10
  - {include: c10/util/Array.h, help: use `std::array`, removed: 2.14}
  - {include: c10/util/variant.h, help: use `std::variant`, removed: 2.3}

  # c10's optional, which is the standard one under another name
  - symbol: [c10::optional, at::optional, torch::optional]
    rename: std::optional
    deprecated: 2.3
    source: c10/util/Optional.h
  - symbol: [c10::nullopt, at::nullopt, torch::nullopt]
    rename: std::nullopt
    deprecated: 2.3
    source: c10/util/Optional.h
  - symbol: [c10::nullopt_t, at::nullopt_t]
    rename: std::nullopt_t
    deprecated: 2.3
    source: c10/util/Optional.h
  - symbol: [c10::make_optional, at::make_optional]
    rename: std::make_optional
    deprecated: 2.3
    source: c10/util/Optional.h

  # Caffe2's tensor
  - method: dims
    arguments: 0
    receiver: caffe2-tensor
    rename: sizes
    message: "`dims()` on a Caffe2 tensor"
    deprecated: 1.0
    removed: 1.1
    source: pytorch/pytorch@e866bc7c88
  - method: ndim
    arguments: 0
    receiver: caffe2-tensor
    rename: dim
    message: "`ndim()` on a Caffe2 tensor"
    deprecated: 1.0
    source: caffe2/core/tensor.h
  - method: size
    arguments: 0
    receiver: caffe2-tensor
    rename: numel
    message: "`size()` on a Caffe2 tensor"
    deprecated: 1.0
    source: pytorch/pytorch@99bc541b5b

  # TH and THC: headers
  - include: THC/THCAtomics.cuh
    rename: ATen/cuda/Atomic.cuh
    deprecated: 1.11
    source: ATen/cuda/Atomic.cuh
  - include: THC/THCDeviceUtils.cuh
    rename: ATen/cuda/DeviceUtils.cuh
    deprecated: 1.11
    source: ATen/cuda/DeviceUtils.cuh
  - include: [THC/THC.h, THC/THCGeneral.h, THC.h]
    rename: ATen/cuda/CUDAContext.h
    removed: 1.11
    source: ATen/cuda/CUDAContext.h
  - include: [TH/TH.h, TH/THGeneral.h, TH.h]
    rename: ATen/ATen.h
    removed: 1.11
    source: ATen/ATen.h
  - include: [THC/THCNumerics.cuh, THC/THCTensor.h, THC/THCTensorMath.h, THC/THCApply.cuh, THC/THCBlas.h,
              THC/THCThrustAllocator.cuh, THC/THCDeviceTensor.cuh, THC/THCDeviceTensorUtils.cuh]
    rename: ATen/cuda/CUDAContext.h
    unsafe: *ported
    removed: 1.11
    source: ATen/cuda/CUDAContext.h
  - include: [TH/*, THC/*, THCUNN/*, THNN/*]
    help: include what ATen has in its place
    removed: 1.11
    source: ATen/ATen.h

  # TH and THC: checks
  - call: THCudaCheck
    rename: C10_CUDA_CHECK
    expands-to: statement
    needs-include: [c10/cuda/CUDAException.h, ATen/cuda/CUDAContext.h, ATen/cuda/Exceptions.h]
    removed: 1.11
    source: c10/cuda/CUDAException.h
  - call: THCudaCheckWarn
    rename: C10_CUDA_CHECK_WARN
    expands-to: statement
    needs-include: [c10/cuda/CUDAException.h, ATen/cuda/CUDAContext.h, ATen/cuda/Exceptions.h]
    removed: 1.11
    source: c10/cuda/CUDAException.h
  - call: THCublasCheck
    rename: TORCH_CUDABLAS_CHECK
    expands-to: statement
    needs-include: [ATen/cuda/Exceptions.h, ATen/cuda/CUDAContext.h]
    removed: 1.11
    source: ATen/cuda/Exceptions.h
  - call: THArgCheck
    arguments: 3
    rename: TORCH_CHECK
    expands-to: block
    drop-argument: 2
    printf-format: 3
    removed: 1.11
    source: c10/util/Exception.h
  - call: THError
    arguments: 1
    rename: TORCH_CHECK
    add-argument: "false"
    position: 1
    expands-to: block
    help: use `TORCH_CHECK(false, ...)`
    printf-format: 1
    removed: 1.11
    source: c10/util/Exception.h
  - call: THAssert
    rename: TORCH_INTERNAL_ASSERT
    expands-to: block
    removed: 1.11
    source: c10/util/Exception.h
  - call: [THArgCheck, THError, THAssertMsg]
    help: use `TORCH_CHECK`, which joins its arguments instead of filling in a printf format
    removed: 1.11
    source: c10/util/Exception.h

  # TH and THC: helpers
  - call: THCCeilDiv
    rename: at::ceil_div
    needs-integers: true
    needs-include: ATen/ceil_div.h
    removed: 1.11
    source: ATen/ceil_div.h
  - call: THCRoundUp
    rename: at::round_up
    needs-integers: true
    needs-include: ATen/ceil_div.h
    removed: 1.11
    source: ATen/ceil_div.h
  - call: THCudaMalloc
    arguments: 2
    rename: c10::cuda::CUDACachingAllocator::raw_alloc
    drop-argument: 1
    needs-include: c10/cuda/CUDACachingAllocator.h
    removed: 1.11
    source: c10/cuda/CUDACachingAllocator.h
  - call: THCudaFree
    arguments: 2
    rename: c10::cuda::CUDACachingAllocator::raw_delete
    drop-argument: 1
    needs-include: c10/cuda/CUDACachingAllocator.h
    removed: 1.11
    source: c10/cuda/CUDACachingAllocator.h
  - call: THCState_getCurrentStream
    arguments: 1
    rename: at::cuda::getCurrentCUDAStream
    drop-argument: 1
    needs-include: ATen/cuda/CUDAContext.h
    removed: 1.5
    source: pytorch/pytorch@a5f01846c2
  - call: THCState_getCurrentBlasHandle
    arguments: 1
    rename: at::cuda::getCurrentCUDABlasHandle
    drop-argument: 1
    needs-include: ATen/cuda/CUDAContext.h
    removed: 1.4
    source: pytorch/pytorch@02921e7985
  - symbol: THCState
    remove: true
    help: ATen needs no state, so remove the variable with its last use
    removed: 1.11
    source: ATen/Context.h
  - method: getTHCState
    help: ATen needs no state
    removed: 1.11
    source: ATen/Context.h
  - method: lazyInitCUDA
    arguments: 0
    rename: lazyInitDevice
    add-argument: at::kCUDA
    deprecated: 2.6
    source: ATen/Context.h

  # TH and THC: BLAS, whose fixes table/th_blas.c writes
  - symbol: THCudaBlas_*
    help: call cuBLAS with `at::cuda::getCurrentCUDABlasHandle()`, or use `at::addmm`, `at::baddbmm` or `at::addmv`
    removed: 1.11
    source: ATen/cuda/CUDAContext.h
  - symbol: [THBlas_*, THFloatBlas_*, THDoubleBlas_*]
    help: use `at::addmm`, `at::addmv` or `at::addr`; TH's matrices are column-major
    removed: 1.11
    source: ATen/Functions.h

  # TH and THC: what needs a person
  - symbol: [THTensor*, THStorage*, THFloat*, THDouble*, THHalf*, THLong*, THInt*, THShort*, THChar*,
             THByte*, THBool*, THCuda*, THCTensor*, THCStorage*, THCState_*, THCDeviceTensor*,
             THCNumerics, THCAssertSameGPU, THCThrustAllocator, THCUNN_*, THNN_*, THAlloc, THFree,
             THGenerator, THRandom_*, THVector_*]
    help: port it to `at::Tensor` and its operators
    help-by-ending:
      DeviceTensor: use the `at::PackedTensorAccessor32<T, N>` that `t.packed_accessor32<T, N>()` gives, with `size` for `getSize`
      Tensor: use an `at::Tensor` in place of the pointer, and check its dtype and device with `TORCH_CHECK`
      _data: use `t.data_ptr<T>()`
      _size: use `t.size(dim)`, or `numel()` for a storage
      _stride: use `t.stride(dim)`
      _nDimension: use `t.dim()`
      _nElement: use `t.numel()`
      _isContiguous: use `t.is_contiguous()`
      _isSameSizeAs: use `t.is_same_size(other)`
      _newContiguous: use `t.contiguous()`
      _newClone: use `t.clone(at::MemoryFormat::Contiguous)`
      _new: use `at::empty({0}, t.options())`
      _free: remove the call, since an `at::Tensor` frees itself
      _retain: remove the call, since a copy of an `at::Tensor` keeps it alive
      _resize1d: &resize use `t.resize_({sizes...})`
      _resize2d: *resize
      _resize3d: *resize
      _resize4d: *resize
      _resize5d: *resize
      _resizeAs: use `t.resize_as_(other)`
      _zero: use `t.zero_()`
      _fill: use `t.fill_(value)`
      _copy: use `t.copy_(source)`
      _cadd: use `at::add_out(result, t, other, factor)`
      _select: write `t = source.select(dim, index)`; a `NULL` source is `t` itself
      _narrow: write `t = source.narrow(dim, start, length)`; a `NULL` source is `t` itself
      _transpose: write `t = source.transpose(dim0, dim1)`; a `NULL` source is `t` itself
      _storage: use the tensor itself, or `t.storage()`
      _checkGPU: &device use `TORCH_CHECK(a.device() == b.device())`
      SameGPU: *device
      Numerics: use the operators and `std` functions, which take `at::Half` too
      ThrustAllocator: use `at::cuda::ThrustAllocator` from `ATen/cuda/ThrustAllocator.h`
    removed: 1.11
    source: ATen/ATen.h
