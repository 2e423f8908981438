// Loads the code under test and calls it on request, in a child that is replaced when it dies.
//
//   runner serve LIBRARY...    Standard input is the socket, and standard output the TmWire.
//   runner RELEASE LIBRARY...  Runs `main` as that TmrTorchRelease would.
#include "coverage.h"
#include "entropy.h"
#include "side_effects.h"
#include "values.h"
#ifndef TMV_LIBTORCH
#include "kernels.h"
#endif
#ifdef TMV_CAFFE2
#include "operators.h"
#endif

#include <csignal>
#include <dlfcn.h>
#include <fcntl.h>
#include <fstream>
#include <iostream>
#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <typeinfo>
#include <unistd.h>

namespace tmv {
namespace {

// For hangs outside the code under test, whose blocks are counted.
constexpr int seconds_to_hang = 20;
constexpr int status_to_stop = 122, status_of_missing_symbol = 127;
constexpr int seed = 580327; // none that the code is likely to set itself
constexpr int open_mode = RTLD_LAZY | RTLD_GLOBAL;
constexpr int field_of_data = 6;
constexpr rlim_t most_bytes = 1 << 30, bytes_per_thread = 32 << 20;

struct Call {
  std::vector<Argument> arguments;
  std::vector<std::pair<const TmDatum *, at::Tensor>> inputs;
  std::vector<std::string> labels;
  Reply reply;
  Fences fences{wire->fence & ~TM_FENCE_ALL};
  bool is_over = false;
};

// The code under test reaches these through free functions.
Call *call;
unsigned char unwatched[TM_MOST_SITES];
static_assert(most_sites == sizeof unwatched, "the probes and the wire must agree");
std::vector<TakeMarks> gpu_files;

const TmDatum *item_of(int argument, int item) { return call->arguments[argument].items[item]; }

void end_with(TmEnding ending, const char *message) {
  wire->ending = ending;
  wire->reply_bytes = 0;
  std::snprintf(wire->message, sizeof wire->message, "%s", message);
}

void spare_users_files() {
  for (const Argument &argument : call->arguments)
    for (const TmDatum *item : argument.items)
      if (item->marks & TM_MARK_GUESSED && chdir(wire->scratch_folder) != 0)
        throw Unmodelled{"its temporary folder cannot be entered"};
}

void make_inputs() {
  for (const Argument &argument : call->arguments)
    for (const TmDatum *item : argument.items) {
      if (item->kind != TM_DATUM_TENSOR) continue;
      at::Tensor x =
          item->is ? call->inputs[item->is - 1].second : make_tensor(*item, call->fences);
      call->inputs.emplace_back(item, x);
      call->reply.add_tensor(item->label, x, TM_MARK_INPUT);
    }
}

#ifndef TMV_LIBTORCH
bool has_gpu_inputs() {
  for (const Argument &argument : call->arguments)
    for (const TmDatum *item : argument.items)
      if (item->kind == TM_DATUM_TENSOR && item->device == TMR_CUDA) return true;
  return false;
}
#endif

// Code may take a huge value in an input for a size. Each of the library's threads needs some more.
void limit_memory() {
  rlim_t pages = 0;
  std::ifstream usage("/proc/self/statm");
  for (int field = 0; field < field_of_data; field++) usage >> pages;
  rlim_t most = pages * getpagesize() + most_bytes + get_nprocs() * bytes_per_thread;
  rlimit limit = {most, most};
  if (usage) setrlimit(RLIMIT_DATA, &limit);
}

void prepare_call() {
  wire->clues = {};
  mallopt(M_PERTURB, wire->poison ^ 0xFF); // The C library fills new memory with the complement.
#ifndef TMV_LIBTORCH
  launch_error = 0;
  pretending = emulates || (wire->device == TMR_CPU && has_gpu_inputs());
  tmr_set_pretend_gpu(pretending);
  tmr_set_checking(true);
  tmr_set_poison(wire->poison);
  tmr_set_fence(TmrFence(wire->fence & TM_FENCE_ALL ? wire->fence - TM_FENCE_ALL : 0));
  tmr_set_torch_release(static_cast<TmrTorchRelease>(wire->release));
#endif
  at::manual_seed(seed);
  std::srand(seed);
  entropy.seed(seed);
  take_printed(STDOUT_FILENO);
  take_printed(STDERR_FILENO);
}

// A GPU that has failed gives no marks, so its sites count as not reached.
void add_marks_from_gpu() {
  static unsigned char marks[most_sites];
  for (TakeMarks take : gpu_files)
    if (take(marks) && std::memchr(marks, 1, sizeof marks))
      for (int site = 0; site < most_sites; site++) reached[site] |= marks[site];
}

void require_gpu() {
#ifdef TMV_LIBTORCH
  if (!at::hasCUDA()) throw Unmodelled{"there is no GPU, or the library was built without CUDA"};
#else
  at::empty({0}, at::kCUDA); // Throws with CUDA's reason.
#endif
}

struct Program {
  void *library;
  std::vector<std::string> operators[TMR_CUDA + 1];

  void run() const {
    Call current;
    call = &current;
    current.arguments = read_arguments(*wire);
    spare_users_files();
    prepare_call();
    if (wire->device == TMR_CUDA) require_gpu();
    if (wire->entry >= 0) {
      make_inputs();
      for (int run = 0; run <= wire->repeats; run++)
        reinterpret_cast<void (*)(int)>(dlsym(library, "tmv_call"))(wire->entry);
    }
#ifdef TMV_CAFFE2
    if (wire->entry == TM_LIST_OPERATORS) list_operators(operators[wire->device], current.reply);
    if (wire->entry == TM_CALL_OPERATOR && !run_operator(*wire, current.arguments, current.reply))
      return end_with(TM_THREW, "RunOnDevice returned false");
#endif
    current.is_over = true;
    if (wire->reports_side_effects) add_side_effects(current.reply);
    try {
      current.reply.write(*wire);
    } catch (const c10::Error &) {
      end_with(TM_OVERRAN, "a tensor reaches past its storage");
    }
  }

  void answer() const {
    try {
      run();
    } catch (const Unmodelled &lack) {
      end_with(TM_UNMODELLED, lack.what);
#ifndef TMV_LIBTORCH
    } catch (const tmr::Fault &fault) {
      end_with(fault.kind() == TMR_ERROR_OUT_OF_BOUNDS ? TM_OVERRAN : TM_UNMODELLED, fault.what());
#endif
    } catch (const std::exception &error) {
      end_with(TM_THREW, error.what());
      std::snprintf(wire->error_type, sizeof wire->error_type, "%s", typeid(error).name());
    } catch (...) {
      end_with(TM_THREW, "an exception of unknown type");
    }
    call = nullptr;
    add_marks_from_gpu();
#ifndef TMV_LIBTORCH
    TmrError damage;
    if (!tmr_check_guards(&damage)) end_with(TM_OVERRAN, damage.message);
#endif
  }

  [[noreturn]] void serve(int socket) const {
    bool first = true;
    for (char turn; read(socket, &turn, 1) == 1;) {
      if (wire->entry == TM_RESTART) _exit(status_to_restart);
      if (std::exchange(first, false) && wire->device == TMR_CPU) limit_memory();
      alarm(seconds_to_hang);
      answer();
      alarm(0);
      // The heap, or the GPU's context, may be damaged.
      if (wire->ending == TM_OVERRAN || std::strstr(wire->message, "CUDA error"))
        _exit(status_to_restart);
      if (write(socket, &turn, 1) != 1) break;
    }
    _exit(status_to_stop);
  }
};

void *open_library(const char *path) {
  void *library = dlopen(path, open_mode);
  if (library) return library;
  std::fprintf(stderr, "%s\n", dlerror());
  _exit(status_of_missing_symbol);
}

// The first library is the one under test. The others supply what it calls.
Program load(char **paths) {
  Program program;
#ifdef TMV_CAFFE2
  std::vector<std::string> built_in[] = {{}, operator_names(TMR_CPU), operator_names(TMR_CUDA)};
#endif
  // A table of functions is filled in on loading, so its library waits for those that define them.
  for (char **path = paths + 1; *path && !dlopen(*paths, open_mode); path++)
    for (char **other = paths + 1; *other; other++) dlopen(*other, open_mode);
  program.library = open_library(*paths);
#ifdef TMV_CAFFE2
  for (int device : {TMR_CPU, TMR_CUDA})
    for (const std::string &name : operator_names(device))
      if (!std::count(built_in[device].begin(), built_in[device].end(), name))
        program.operators[device].push_back(name);
#endif
  // One that cannot be loaded costs only the calls that need it.
  for (char **path = paths + 1; *path; path++)
    for (char **other = paths + 1; *other; other++) dlopen(*other, open_mode);
  return program;
}

void note_death(int status) {
  if (WIFSIGNALED(status))
    end_with(WTERMSIG(status) == SIGALRM ? TM_HUNG : TM_CRASHED, strsignal(WTERMSIG(status)));
  else if (WEXITSTATUS(status) == status_of_missing_symbol)
    end_with(TM_UNMODELLED, "");
  else if (WEXITSTATUS(status) != status_to_restart)
    end_with(TM_CRASHED, ("exit status " + std::to_string(WEXITSTATUS(status))).c_str());
}

int supervise(char **paths) {
  void *shared = mmap(nullptr, sizeof *wire, PROT_READ | PROT_WRITE, MAP_SHARED, STDOUT_FILENO, 0);
  int socket = dup(STDIN_FILENO);
  if (shared == MAP_FAILED || dup2(open("/dev/null", O_RDONLY), STDIN_FILENO) < 0 ||
      dup2(memfd_create("output", 0), STDOUT_FILENO) < 0)
    return 1;
  rlimit no_core = {};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(SIGSEGV, SIG_DFL); // A crash is a result, and needs no library's report.
  alarm(seconds_to_hang);
  Program program = load(paths);
  alarm(0);
  link_map *map;
  dlinfo(program.library, RTLD_DI_LINKMAP, &map);
  code_start = map->l_addr;
  wire = static_cast<TmWire *>(shared);
  reached = wire->reached;
  for (int status;;) {
    pid_t child = fork();
    if (child == 0) program.serve(socket);
    if (child < 0 || waitpid(child, &status, 0) < 0) return 1;
    if (WIFEXITED(status) && WEXITSTATUS(status) == status_to_stop) _exit(0);
    note_death(status);
    if (write(socket, "", 1) != 1) _exit(0);
  }
}

int run_main(char **words) {
#ifndef TMV_LIBTORCH
  tmr_set_torch_release(static_cast<TmrTorchRelease>(std::atoi(words[0])));
#endif
  char *arguments[] = {words[1], nullptr};
  void *entry = dlsym(load(words + 1).library, "main");
  try {
    return reinterpret_cast<int (*)(int, char **)>(entry)(1, arguments);
  } catch (const std::exception &error) {
    std::cerr << "tensormod: error: main threw: " << error.what() << '\n';
    return 2;
  }
}

template <class T> void give_number(TmrDtype type, T value) {
  call->reply.add_data(TM_DATUM_NUMBER, call->labels.back(), type,
                       {reinterpret_cast<const char *>(&value), sizeof value});
}

} // namespace

unsigned char *reached = unwatched;

// An exception might be caught, and could not leave a destructor or a kernel's thread.
void lacks(const char *reason) {
  if (!wire) {
    std::fprintf(stderr, "%s\n", reason);
    _exit(status_of_missing_symbol);
  }
  end_with(TM_UNMODELLED, reason);
  _exit(status_to_restart);
}

bool watch_gpu(TakeMarks take) { return gpu_files.push_back(take), true; }

bool given(int argument) { return call->arguments[argument].value->kind != TM_DATUM_NONE; }
int omitted() { return wire->omitted; }
int count(int argument) { return static_cast<int>(call->arguments[argument].items.size()); }
double number(int argument, int item) { return number_of(item_of(argument, item)); }
const char *text(int argument, int item) { return tm_datum_data(item_of(argument, item)); }
at::ScalarType dtype(int argument, int item) {
  return dtypes[static_cast<int>(number(argument, item))];
}
at::Device device(int argument, int item) {
  return device_of(static_cast<int>(number(argument, item)));
}
at::Scalar scalar(int argument, int item) {
  double value = number(argument, item);
  if (item_of(argument, item)->dtype == TMR_DOUBLE) return value;
  return static_cast<int64_t>(value);
}
at::Tensor tensor(int argument, int item) {
  for (const auto &input : call->inputs)
    if (input.first == item_of(argument, item)) return input.second;
  return {};
}

void label(const char *name) { call->labels = {name}; }
void enter(size_t index) {
  call->labels.push_back(call->labels.back() + "[" + std::to_string(index) + "]");
}
void leave() { call->labels.pop_back(); }
void give_none() { call->reply.add(TM_DATUM_NONE, call->labels.back()); }
void give_length(size_t length) {
  call->reply.add(TM_DATUM_LIST, call->labels.back()).sizes[0] = static_cast<int64_t>(length);
}
void give_integer(int64_t value) { give_number(TMR_INT64, value); }
void give_real(double value) { give_number(TMR_DOUBLE, value); }
void give_text(const std::string &value) {
  call->reply.add_data(TM_DATUM_TEXT, call->labels.back(), TMR_UINT8, value);
}
void give_tensor(const at::Tensor &value) { call->reply.add_tensor(call->labels.back(), value, 0); }

} // namespace tmv

#ifndef TMV_LIBTORCH
// Tells code that refuses a strided input from code that trips over a tensor of its own making.
extern "C" bool tmr_is_contiguous(const TmrTensor *x, TmrFormat format) {
  static auto real = reinterpret_cast<decltype(&tmr_is_contiguous)>(dlsym(RTLD_NEXT, __func__));
  bool contiguous = real(x, format);
  if (contiguous || !tmv::call) return contiguous;
  tmv::wire->blames_temporary = true;
  tmv::wire->clues.strided_at = tmv::wire->blocks;
  for (const auto &input : tmv::call->inputs)
    if (input.second.c()->storage == x->storage) tmv::wire->blames_temporary = false;
  return false;
}

extern "C" bool tmr_wrap_dim(int64_t dim, int64_t rank, int *wrapped, TmrError *err) {
  static auto real = reinterpret_cast<decltype(&tmr_wrap_dim)>(dlsym(RTLD_NEXT, __func__));
  if (dim >= rank || dim < -rank) tmv::note_comparison(rank, dim < 0 ? -dim : dim + 1);
  return real(dim, rank, wrapped, err);
}

extern "C" bool tmr_data(const TmrTensor *x, TmrDtype dtype, void **data, TmrError *err) {
  static auto real = reinterpret_cast<decltype(&tmr_data)>(dlsym(RTLD_NEXT, __func__));
  if (!tmv::call) return real(x, dtype, data, err);
  TmClues &clues = tmv::wire->clues;
  bool is_mistaken = dtype && dtype != x->dtype;
  if (is_mistaken) tmv::note_comparison(x->dtype, clues.dtype = dtype);
  for (size_t i = 0; i < tmv::call->inputs.size() && !tmv::call->is_over; i++) {
    if (tmv::call->inputs[i].second.c()->storage != x->storage) continue;
    if (is_mistaken) clues.tensor = static_cast<int32_t>(i + 1);
    if (i < 64) clues.addressed |= 1ULL << i;
  }
  return real(x, dtype, data, err);
}
#endif

// An assertion about strides is a way to refuse a layout.
extern "C" void __assert_fail(const char *__assertion, const char *__file, unsigned __line,
                              const char *) noexcept {
  if (tmv::wire && std::strstr(__assertion, "stride("))
    tmv::wire->clues.strided_at = tmv::wire->blocks;
  std::fprintf(stderr, "%s:%u: the assertion `%s` failed\n", __file, __line, __assertion);
  std::abort();
}

// A port is linked to these in the place of `new[]` and `delete[]`.
extern "C" void *__wrap__Znam(size_t bytes) {
  bool fences = tmv::call && tmv::wire->fence & TM_FENCE_ALL;
  void *fenced = fences ? tmv::call->fences.place(bytes) : nullptr;
  return fenced ? fenced : operator new[](bytes);
}
extern "C" void __wrap__ZdaPv(void *memory) {
  if (!tmv::Fences::holds(memory)) operator delete[](memory);
}
extern "C" void __wrap__ZdaPvm(void *memory, size_t) { __wrap__ZdaPv(memory); }

int main(int argc, char **argv) {
  if (argc < 3) return 2;
  return std::strcmp(argv[1], "serve") == 0 ? tmv::supervise(argv + 2) : tmv::run_main(argv + 1);
}
