// The state that a call runs in: its gradient mode, device and stream.

//: NoGradGuard
struct NoGradGuard {
  bool was_enabled = aoti_torch_grad_mode_is_enabled();
  NoGradGuard() { aoti_torch_grad_mode_set_enabled(false); }
  NoGradGuard(const NoGradGuard &) = delete;
  ~NoGradGuard() { aoti_torch_grad_mode_set_enabled(was_enabled); }
};

//: is_cuda_available
inline bool is_cuda_available() try {
  torch::stable::empty({0}, std::nullopt, std::nullopt, torch::headeronly::kCUDA);
  return true;
} catch (const std::runtime_error &) {
  return false;
}

//: device_of
inline std::optional<Device> device_of(const std::optional<Tensor> &tensor) {
  if (tensor && tensor->defined()) return tensor->device();
  return std::nullopt;
}

//: DeviceGuard
// The stable guard throws without an accelerator, where ATen's does nothing for the CPU.
class DeviceGuard {
public:
  explicit DeviceGuard(std::optional<Device> device = std::nullopt) {
    if (device && !device->is_cpu() && device->has_index()) guard_.emplace(device->index());
  }

private:
  std::optional<torch::stable::accelerator::DeviceGuard> guard_;
};

//: CUDAGuard
struct CUDAGuard : DeviceGuard {
  explicit CUDAGuard(int index) : DeviceGuard(Device(torch::headeronly::kCUDA, index)) {}
  explicit CUDAGuard(std::optional<Device> device = std::nullopt) : DeviceGuard(device) {
    STD_TORCH_CHECK(!device || device->is_cuda(), "CUDAGuard needs a CUDA device");
  }
};

//: STD_CUDA_CHECK STD_CUDA_KERNEL_LAUNCH_CHECK global
// PyTorch declares these only under USE_CUDA.
extern "C" AOTITorchError torch_c10_cuda_check_msg(int32_t, const char *, const char *, uint32_t,
                                                   bool, char **);
extern "C" void torch_c10_cuda_free_error_msg(char *);

//: CUDAStream getCurrentCUDAStream global
struct CUstream_st;
extern "C" AOTITorchError aoti_torch_get_current_cuda_stream(int32_t, void **);

//: CUDAStream getCurrentCUDAStream
struct CUDAStream {
  CUstream_st *handle;
  CUstream_st *stream() const { return handle; }
  operator CUstream_st *() const { return handle; }
};
inline CUDAStream getCurrentCUDAStream(int32_t device = -1) {
  void *handle;
  TORCH_ERROR_CODE_CHECK(aoti_torch_get_current_cuda_stream(device, &handle));
  return {static_cast<CUstream_st *>(handle)};
}

//: getCurrentCUDABlasHandle global
struct cublasContext;
extern "C" AOTITorchError torch_get_current_cuda_blas_handle(void **);

//: getCurrentCUDABlasHandle
inline cublasContext *getCurrentCUDABlasHandle() {
  void *handle;
  TORCH_ERROR_CODE_CHECK(torch_get_current_cuda_blas_handle(&handle));
  return static_cast<cublasContext *>(handle);
}

//: getDeviceProperties global
#if __has_include(<cuda_runtime_api.h>)
#include <cuda_runtime_api.h>

HIDDEN_NAMESPACE_BEGIN(aten)
inline cudaDeviceProp *getDeviceProperties(int device = -1) {
  static std::mutex lock;
  static std::map<int, cudaDeviceProp> known;
  STD_TORCH_CHECK(device != -1 || !cudaGetDevice(&device), "there is no current CUDA device");
  std::lock_guard<std::mutex> guard(lock);
  if (!known.count(device)) {
    cudaDeviceProp properties;
    STD_TORCH_CHECK(!cudaGetDeviceProperties(&properties, device), "there is no CUDA device ",
                    device);
    known[device] = properties;
  }
  return &known[device];
}
HIDDEN_NAMESPACE_END(aten)
#endif
