// Assertions and warnings, and what their messages print.

//: str
template <class... Parts> std::string str(const Parts &...parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

//: STABLE_ASSERT global
#define STABLE_ASSERT(condition)                                                                   \
  STD_TORCH_CHECK(condition, "Expected " #condition " to be true, but got false.")

//: STABLE_CHECK_VALUE global
// Python gets a ValueError.
#define STABLE_CHECK_VALUE(condition, ...)                                                         \
  if (!(condition)) {                                                                              \
    throw std::invalid_argument(aten::str(__VA_ARGS__));                                           \
  }

//: STABLE_CHECK_INDEX global
// Python gets an IndexError.
#define STABLE_CHECK_INDEX(condition, ...)                                                         \
  if (!(condition)) {                                                                              \
    throw std::out_of_range(aten::str(__VA_ARGS__));                                               \
  }

//: STABLE_WARN global
#define STABLE_WARN(...)                                                                           \
  aoti_torch_warn(__func__, __FILE__, __LINE__, aten::str(__VA_ARGS__).c_str())

//: printed_lists global
namespace c10 {
inline std::ostream &operator<<(std::ostream &out, torch::headeronly::IntHeaderOnlyArrayRef list) {
  out << "[";
  for (size_t i = 0; i < list.size(); i++) out << (i ? ", " : "") << list[i];
  return out << "]";
}
} // namespace c10

//: DeviceTypeName
inline std::string DeviceTypeName(torch::headeronly::DeviceType type, bool lower_case = false) {
  static const char *const names[] = {"CPU", "CUDA", "MKLDNN",       "OPENGL", "OPENCL", "IDEEP",
                                      "HIP", "FPGA", "MAIA",         "XLA",    "VULKAN", "METAL",
                                      "XPU", "MPS",  "META",         "HPU",    "VE",     "LAZY",
                                      "IPU", "MTIA", "PRIVATEUSEONE"};
  STD_TORCH_CHECK(static_cast<size_t>(type) < std::size(names), "Unknown device type");
  std::string name = names[static_cast<size_t>(type)];
  for (char &letter : name) letter += lower_case ? 'a' - 'A' : 0;
  return name;
}

//: printed_devices global
HIDDEN_NAMESPACE_BEGIN(torch, stable)
inline std::ostream &operator<<(std::ostream &out, const Device &device) {
  out << aten::DeviceTypeName(device.type(), true);
  return device.has_index() ? out << ":" << device.index() : out;
}
HIDDEN_NAMESPACE_END(torch, stable)
