# How `port` spells ATen on the stable ABI. `|` separates keys that share a row. `ts::` and `ho::`
# stand for torch::stable:: and torch::headeronly::, and `aten::` is the generated header.

# Types, constants, macros and plainly renamed functions, without `at::`, `torch::` or `c10::`.
# A name that a part of the header defines needs no row.
names:
  Tensor | TensorBase | autograd::Variable | sparse::SparseTensor: ts::Tensor
  TensorList: ho::HeaderOnlyArrayRef<ts::Tensor>
  ArrayRef: ho::HeaderOnlyArrayRef
  IntArrayRef | IntList: ho::IntHeaderOnlyArrayRef
  Device: ts::Device
  DeviceIndex: ts::DeviceIndex
  ScalarType | Dtype | TypeMeta: ho::ScalarType
  ? DeviceType | Layout | MemoryFormat | Half | BFloat16 | complex | Float8_e4m3fn | Float8_e5m2 |
    Float8_e4m3fnuz | Float8_e5m2fnuz | CppTypeToScalarType | toString | DefaultPtrTraits |
    RestrictPtrTraits | kCPU | kCUDA | kHIP | kMPS | kXPU | kMeta | kPrivateUse1 | kStrided | kSparse
  : ho::$name
  optional | nullopt | nullopt_t | make_optional | string_view: std::$name
  TensorAccessor: ho::HeaderOnlyTensorAccessor
  GenericPackedTensorAccessor | PackedTensorAccessor: ho::HeaderOnlyGenericPackedTensorAccessor
  kByte | kUInt8 | kU8: ho::ScalarType::Byte
  kChar | kInt8 | kI8: ho::ScalarType::Char
  kShort | kInt16 | kI16: ho::ScalarType::Short
  kInt | kInt32 | kI32: ho::ScalarType::Int
  kLong | kInt64 | kI64: ho::ScalarType::Long
  kHalf | kFloat16 | kF16: ho::ScalarType::Half
  kFloat | kFloat32 | kF32: ho::ScalarType::Float
  kDouble | kFloat64 | kF64: ho::ScalarType::Double
  kBool: ho::ScalarType::Bool
  kBFloat16: ho::ScalarType::BFloat16
  kUInt16: ho::ScalarType::UInt16
  kUInt32: ho::ScalarType::UInt32
  kUInt64: ho::ScalarType::UInt64
  kComplexFloat: ho::ScalarType::ComplexFloat
  kComplexDouble: ho::ScalarType::ComplexDouble
  kFloat8_e4m3fn: ho::ScalarType::Float8_e4m3fn
  kFloat8_e5m2: ho::ScalarType::Float8_e5m2
  internal::GRAIN_SIZE: int64_t{32768}
  indexing::Slice | indexing::Ellipsis | indexing::TensorIndex: aten::$name
  indexing::None: std::nullopt
  k: ho::k # as in `at::k##device`
  CheckedFrom: const char *
  cuda::ATenCeilDiv: aten::ceil_div
  OptionalDeviceGuard: aten::DeviceGuard
  cuda::CUDAGuard | cuda::OptionalCUDAGuard: aten::CUDAGuard
  cuda::CUDAStream | cuda::getCurrentCUDAStream | cuda::getCurrentCUDABlasHandle: aten::$name
  cuda::getCurrentDeviceProperties | cuda::getDeviceProperties: aten::getDeviceProperties
  cuda::current_device: ts::accelerator::getCurrentDeviceIndex
  Library: ts::detail::StableLibrary
  TORCH_LIBRARY | TORCH_LIBRARY_IMPL | TORCH_LIBRARY_FRAGMENT: STABLE_$name
  TORCH_CHECK | TORCH_INTERNAL_ASSERT | AT_ASSERT | AT_ASSERTM | AT_CHECK: STD_TORCH_CHECK
  TORCH_CHECK_VALUE: STABLE_CHECK_VALUE
  TORCH_CHECK_INDEX: STABLE_CHECK_INDEX
  TORCH_WARN: STABLE_WARN
  C10_CUDA_CHECK | AT_CUDA_CHECK: STD_CUDA_CHECK
  C10_CUDA_KERNEL_LAUNCH_CHECK: STD_CUDA_KERNEL_LAUNCH_CHECK
  AT_DISPATCH_SWITCH: THO_DISPATCH_SWITCH
  AT_DISPATCH_CASE: THO_DISPATCH_CASE
  AT_DISPATCH_V2: THO_DISPATCH_V2
  AT_DISPATCH_INDEX_TYPES: STABLE_DISPATCH_INDEX_TYPES

# Methods that the stable tensor has too.
same: >
  dim numel size stride sizes strides is_contiguous is_cuda is_cpu defined get_device scalar_type
  device storage_offset mutable_data_ptr const_data_ptr

# Functions, macros, and methods with their object first. A key names the parameters that the call
# gives (`dim[]` if that is a list), or has `_` for each, or has no list;
# `variable` is an object that a `Tensor &` can take.
# $1... are the arguments, $* all of them, and $T the template arguments. `.name` renames a method.
# Any other operator goes through the dispatcher.
calls:
  ndimension: .dim
  dtype(self): .scalar_type
  data_ptr<> | data<>: .mutable_data_ptr
  data_ptr: .data_ptr
  element_size | itemsize: int64_t($1.element_size())
  nbytes: aten::nbytes($1)
  type(self): aten::options($1)
  DeprecatedTypeProperties::scalarType: .dtype
  DeprecatedTypeProperties::toScalarType: .dtype
  DeprecatedTypeProperties::is_cuda: $1.device().is_cuda()
  TypeMeta::toScalarType | typeMetaToScalarType: $1
  dtype(dtype) | device | layout(layout): aten::TensorOptions($*)
  CPU: aten::TensorOptions($1)
  CUDA: aten::TensorOptions(ho::kCUDA).dtype($1)
  is_floating_point: (aten::kind_of($1.scalar_type()) == aten::Kind::Real)
  isFloatingType: (aten::kind_of($1) == aten::Kind::Real)
  is_sparse: (aten::layout($1) == ho::kSparse)
  packed_accessor64 | generic_packed_accessor: aten::packed_accessor$T($*)
  multiply_: aten::mul_($*)
  cpu(self): ts::to($1, ts::Device(ho::kCPU))
  cuda(self): ts::to($1, ts::Device(ho::kCUDA))
  toType | to(self, dtype) | to(self, type_meta): ts::to($*)
  # Unlike `torch::tensor`, it takes its dtype from the values' C++ type.
  tensor(values) | tensor(values, options): aten::typed_tensor($*)
  cuda::is_available: aten::is_cuda_available()
  cuda::MaybeSetDevice | cuda::SetDevice: cudaSetDevice($1)
  ? empty(size) | empty_like(self) | clone(self) | contiguous | view(self, size) | reshape |
    transpose(self, dim0, dim1) | select(self, dim, index) | unsqueeze | squeeze(self, dim) | flatten(self) |
   
    flatten(self, start_dim) | flatten(self, start_dim, end_dim) | matmul | sum(self) |
    new_empty(self, size) | new_zeros(self, size) | zero_(variable) | copy_(variable, src) |
    narrow(variable, dim, start, length)
  : ts::$name($*)
  ? TORCH_CHECK(_) | TORCH_INTERNAL_ASSERT(_) | AT_ASSERT(_) | AT_ASSERTM(_) | AT_CHECK(_)
  : STABLE_ASSERT($*)
  TORCH_CHECK_EQ: STABLE_ASSERT(($1) == ($2))
  TORCH_CHECK_NE: STABLE_ASSERT(($1) != ($2))
  TORCH_CHECK_LT: STABLE_ASSERT(($1) < ($2))
  TORCH_CHECK_LE: STABLE_ASSERT(($1) <= ($2))
  TORCH_CHECK_GT: STABLE_ASSERT(($1) > ($2))
  TORCH_CHECK_GE: STABLE_ASSERT(($1) >= ($2))
  AT_ERROR: STD_TORCH_CHECK(false, $*)
  TORCH_SELECTIVE_NAME | TORCH_SELECTIVE_SCHEMA | TORCH_FN: $*
  AT_DISPATCH_CASE_FLOATING_TYPES: >-
    THO_DISPATCH_CASE(ho::ScalarType::Double, $*) THO_DISPATCH_CASE(ho::ScalarType::Float, $*)

# What a person would write for the result of a row above. #2 matches a small literal only.
shorter:
  aten::empty($1, aten::options($2)): ts::new_empty($2, $1)
  aten::zeros($1, aten::options($2)): ts::new_zeros($2, $1)
  aten::empty($1, aten::options($2).dtype($3)): ts::new_empty($2, $1, $3)
  aten::zeros($1, aten::options($2).dtype($3)): ts::new_zeros($2, $1, $3)
  aten::options($1).device().is_cuda(): $1.is_cuda()
  aten::options($1).dtype(): $1.scalar_type()
  "aten::fill_($1, #2)": ts::fill_($1, $2)
  $1.requires_grad(false): $1

# Methods in code that is not compiled, such as an unused macro, which only a tensor has.
untyped:
  $1.type().is_cuda(): $1.is_cuda()
  $1.data_ptr<$2>(): $1.mutable_data_ptr<$2>()
  $1.ndimension(): $1.dim()
  $1.dtype(): $1.scalar_type()

# The types of AT_DISPATCH_NAME and of AT_DISPATCH_NAME_AND, _AND2..., which add more.
dispatched:
  FLOATING_TYPES | INTEGRAL_TYPES | ALL_TYPES | COMPLEX_TYPES | ALL_TYPES_AND_COMPLEX: AT_EXPAND(AT_$name)
  FLOATING_TYPES_AND_HALF: AT_EXPAND(AT_FLOATING_TYPES), ho::ScalarType::Half
  FLOATING_AND_COMPLEX_TYPES: AT_EXPAND(AT_FLOATING_TYPES), AT_EXPAND(AT_COMPLEX_TYPES)
  REDUCED_FLOATING_TYPES: ho::ScalarType::Half, ho::ScalarType::BFloat16

# Operators whose overload for a Scalar does what the one for a tensor does with this in its place.
# $2 is the tensor that it is combined with.
scalars:
  ? mul | multiply | div | divide | true_divide | floor_divide | remainder | fmod | eq | ne | lt |
    le | gt | ge | bitwise_and | bitwise_or | bitwise_xor
  : operand($1, $2)
  where: bound($1, $2)
  masked_fill | index_fill: boxed($1)

# C++ operators on the tensors x and y. `s` is a Scalar in the place of x. A function of the header,
# unlike `call`, takes one for y too.
operators:
  +: aten::add(x, y)
  +=: aten::add_(x, y)
  s+: y + x
  "-": aten::sub(x, y)
  -=: aten::sub_(x, y)
  s-: aten::sub_(aten::fill_(ts::empty_like(y), x), y)
  "*": aten::call("aten::mul", "Tensor", x, y)
  "*=": aten::mul_(x, y)
  s*: y * x
  /: aten::call("aten::div", "Tensor", x, y)
  /=: aten::call("aten::div_", "Tensor", x, y)
  s/: aten::call("aten::div_", "Tensor", aten::fill_(ts::empty_like(y), x), y)
  "%": aten::call("aten::remainder", "Tensor", x, y)
  "&": aten::call("aten::bitwise_and", "Tensor", x, y)
  "&=": aten::call("aten::bitwise_and_", "Tensor", x, y)
  "|": aten::call("aten::bitwise_or", "Tensor", x, y)
  "|=": aten::call("aten::bitwise_or_", "Tensor", x, y)
  ^: aten::call("aten::bitwise_xor", "Tensor", x, y)
  ==: aten::call("aten::eq", "Tensor", x, y)
  "!=": aten::call("aten::ne", "Tensor", x, y)
  <: aten::call("aten::lt", "Tensor", x, y)
  <=: aten::call("aten::le", "Tensor", x, y)
  ">": aten::call("aten::gt", "Tensor", x, y)
  ">=": aten::call("aten::ge", "Tensor", x, y)
  s==: y == x
  s!=: y != x
  s<: y > x
  s<=: y >= x
  s>: y < x
  s>=: y <= x
  unary-: aten::call("aten::neg", "", x)
  unary~: aten::call("aten::bitwise_not", "", x)

# Headers that ATen brought along, by the words that need them.
includes:
  vector | map | set | unordered_map | unordered_set | deque | queue | stack | bitset: <$name>
  mutex | thread | atomic | chrono | variant | tuple | string_view: <$name>
  priority_queue: <queue>
  lock_guard | call_once: <mutex>
  accumulate | iota | partial_sum | inner_product: <numeric>
  sort | stable_sort | nth_element | fill | copy | count: <algorithm>
  exchange: <utility>
  cout | cerr: <iostream>
  FLT_MAX | FLT_MIN | FLT_EPSILON | DBL_MAX | DBL_MIN | DBL_EPSILON: <cfloat>
  unique_lock | scoped_lock | once_flag: <mutex>
  condition_variable | list: <$name>
  setw | setprecision | setfill: <iomanip>
  STABLE_TORCH_LIBRARY | STABLE_TORCH_LIBRARY_IMPL | STABLE_TORCH_LIBRARY_FRAGMENT | StableLibrary: <torch/csrc/stable/library.h>
  THO_DISPATCH_V2 | THO_DISPATCH_SWITCH: <torch/headeronly/core/Dispatch_v2.h>
  HeaderOnlyTensorAccessor | HeaderOnlyGenericPackedTensorAccessor: <torch/headeronly/core/TensorAccessor.h>
  STD_CUDA_CHECK | STD_CUDA_KERNEL_LAUNCH_CHECK: <torch/csrc/stable/macros.h>

# Names that the stable headers have, and that fail when the code is loaded or run.
refused:
  qint8 | quint8 | qint32: a stable tensor cannot give its dtype or its data as a quantized type

# For what has no stable form, by name or by namespace.
advice:
  "autograd::": move it to Python, with `torch.library.register_autograd` or `torch.autograd.Function`
  class_ | CustomClassHolder | intrusive_ptr | make_intrusive: keep the object's state in tensors, or bind it with pybind11
  "nn::": call the ATen operator that it stands for, or do this step in Python
  "native:: | vec:: | TensorIterator | TensorIteratorConfig": write the loop over the data pointers
  Error: the stable ABI throws `std::runtime_error`, so catch that
  TORCH_CHECK_TYPE | TORCH_CHECK_NOT_IMPLEMENTED: >-
    `STD_TORCH_CHECK` raises `RuntimeError`, so use it once no caller catches the other class
  Generator | PhiloxCudaState | CUDAGeneratorImpl: pass a seed from Python
  requires_grad | set_requires_grad | grad | backward: do this step in Python
  impl: give it `TORCH_BOX(&function)`
  pow | pow_: only a square rounds as before; if the last bit may differ, use `sqrt`, a product, or a tensor as the exponent
  SymInt: take an `int64_t`
  globalContext: ask in Python, as with `torch.are_deterministic_algorithms_enabled()`
  checkSameGPU | checkContiguous | checkAllContiguous: write the condition out, with `STD_TORCH_CHECK`
