# What `deprecated-api` finds. docs/own-rules.md describes the format. The first entry that matches
# is used. `source` is the PyTorch commit that made the change, or the header that shows it. Every
# replacement exists in the first release that its entry holds for.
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
    rename: AT_ERROR
    expands-to: statement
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

  # TH and THC: what needs a person
  - symbol: THCudaBlas_*
    help: use `at::addmm`, `at::baddbmm` or `at::addmv`, or cuBLAS with `at::cuda::getCurrentCUDABlasHandle()`
    removed: 1.11
    source: ATen/cuda/CUDABlas.h
  - symbol: [THBlas_*, THFloatBlas_*, THDoubleBlas_*]
    help: use `at::addmm` or `at::addmv`; TH's matrices are column-major
    removed: 1.11
    source: ATen/Functions.h
  - symbol: [THTensor*, THStorage*, THFloat*, THDouble*, THHalf*, THLong*, THInt*, THShort*, THChar*,
             THByte*, THBool*, THCuda*, THCTensor*, THCStorage*, THCState_*, THCDeviceTensor*,
             THCNumerics, THCAssertSameGPU, THCThrustAllocator, THCUNN_*, THNN_*, THAlloc, THFree,
             THGenerator, THRandom_*, THVector_*]
    help: port it to `at::Tensor` and its operators
    removed: 1.11
    source: ATen/ATen.h
