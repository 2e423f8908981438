// The tensormod reference runtime: tensors that are laid out as PyTorch lays them out.
//
// A function that takes a TmrError returns NULL or false on failure and fills it in. Arguments
// are borrowed. Every returned tensor is a new reference, even where PyTorch returns the argument
// itself; drop it with tmr_release. Negative dimensions count from the end.
#ifndef TMR_TMR_H
#define TMR_TMR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <tmr/ops.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

// ---- Errors

typedef enum {
  TMR_ERROR_INVALID = 1,   // PyTorch throws here too.
  TMR_ERROR_UNSUPPORTED,   // PyTorch may accept this, but the runtime does not model it.
  TMR_ERROR_OUT_OF_BOUNDS, // PyTorch would touch memory outside the tensor's storage.
  TMR_ERROR_NO_MEMORY,
  TMR_ERROR_DEVICE, // There is no GPU, or a CUDA call failed.
} TmrErrorKind;

typedef struct {
  TmrErrorKind kind;
  char message[252];
} TmrError;

// ---- Values. In each enumeration zero means "not given".

enum { TMR_MAX_RANK = 16 };

typedef enum {
  TMR_NO_DTYPE,
  TMR_BOOL,
  TMR_UINT8,
  TMR_INT8,
  TMR_INT16,
  TMR_INT32,
  TMR_INT64,
  TMR_HALF,
  TMR_BFLOAT16,
  TMR_FLOAT,
  TMR_DOUBLE,
  TMR_DTYPE_END,
} TmrDtype;

typedef enum {
  TMR_NO_FORMAT,
  TMR_CONTIGUOUS,
  TMR_PRESERVE,
  TMR_CHANNELS_LAST,
  TMR_CHANNELS_LAST_3D,
} TmrFormat;

// Layouts other than strided are modelled only as far as creation, conversion and resizing.
typedef enum { TMR_NO_LAYOUT, TMR_STRIDED, TMR_SPARSE_COO, TMR_SPARSE_CSR, TMR_MKLDNN } TmrLayout;

typedef enum { TMR_NO_DEVICE, TMR_CPU, TMR_CUDA } TmrDeviceType;

typedef struct {
  TmrDeviceType type;
  int index; // Negative: the current GPU. Always -1 on a CPU tensor.
} TmrDevice;

// What is left out is taken from the source tensor, or else is float, CPU, strided.
typedef struct {
  TmrDtype dtype;
  TmrDevice device;
  TmrLayout layout;
  TmrFormat format;
  bool requires_grad;
} TmrOptions;

typedef struct {
  const int64_t *data;
  size_t count;
} TmrInts;

// A list literal, for C: tmr_view(x, TMR_INTS(2, -1), &err).
#define TMR_INTS(...)                                                                              \
  ((TmrInts){(const int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)})
#define TMR_NO_INTS ((TmrInts){NULL, 0})

// A number of type TMR_BOOL, TMR_INT64 or TMR_DOUBLE, held in both forms.
typedef struct {
  TmrDtype dtype;
  int64_t integer;
  double real;
} TmrScalar;

TmrScalar tmr_bool(bool value);
TmrScalar tmr_int(int64_t value);
TmrScalar tmr_real(double value);
// Fails if `value` overflows `dtype`, as c10::Scalar::to does.
bool tmr_scalar_fits(TmrScalar value, TmrDtype dtype, TmrError *err);

size_t tmr_dtype_size(TmrDtype dtype);
const char *tmr_dtype_name(TmrDtype dtype); // PyTorch's C++ name: "Float", "Long".
bool tmr_dtype_is_floating(TmrDtype dtype);
TmrDtype tmr_promote_types(TmrDtype a, TmrDtype b);
const char *tmr_format_name(TmrFormat format);

// ---- Settings. They are process-wide: change them only while no other thread uses the runtime.

typedef enum {
  TMR_TORCH_CURRENT,    // An omitted format means Preserve.
  TMR_TORCH_1_5_TO_1_7, // The same, but Preserve gives a non-dense tensor its suggested format.
  TMR_TORCH_BEFORE_1_5, // An omitted format means Contiguous.
} TmrTorchRelease;

void tmr_set_torch_release(TmrTorchRelease release);
TmrTorchRelease tmr_torch_release(void);
// Seeds the generator, which then draws what PyTorch's CPU generator draws.
void tmr_manual_seed(uint64_t seed);
// Threads for large CPU tensors. 0, the default, leaves the choice to OpenMP. A forked child
// starts with 1, because OpenMP's threads do not survive a fork.
void tmr_set_threads(int count);
// While this is on, results do not inherit `requires_grad`. Returns what it was.
bool tmr_set_no_grad(bool on);

// ---- Tensors

typedef struct TmrStorage TmrStorage;

// Read the fields freely. Write only `requires_grad`, `named` and `quantized`, which mark a
// tensor as being of a kind that some calls refuse, and `detached`.
typedef struct {
  TmrStorage *storage; // Tensors alias each other when this is equal.
  int64_t offset;      // In elements, like the strides.
  int64_t numel;
  int rank;
  int references;
  TmrDtype dtype;
  TmrDevice device;
  TmrLayout layout;
  bool requires_grad, named, quantized;
  bool wrapped;  // Stands for a plain number, so it yields to tensors in type promotion.
  bool detached; // What is written to its storage does not make it require gradients.
  int64_t sizes[TMR_MAX_RANK];
  int64_t strides[TMR_MAX_RANK];
} TmrTensor;

TmrTensor *tmr_retain(TmrTensor *x); // Both accept NULL.
void tmr_release(TmrTensor *x);

TmrInts tmr_sizes(const TmrTensor *x);
TmrInts tmr_strides(const TmrTensor *x);
bool tmr_wrap_dim(int64_t dim, int64_t rank, int *wrapped, TmrError *err);
// The first element's address, NULL if there is none. Fails unless `dtype` is x's or left out.
bool tmr_data(const TmrTensor *x, TmrDtype dtype, void **data, TmrError *err);
void *tmr_storage_data(const TmrStorage *storage);
size_t tmr_storage_bytes(const TmrStorage *storage);
// The value of a tensor with one element.
bool tmr_item(const TmrTensor *x, TmrScalar *value, TmrError *err);

bool tmr_is_contiguous(const TmrTensor *x, TmrFormat format);
bool tmr_is_dense(const TmrTensor *x); // is_non_overlapping_and_dense
TmrFormat tmr_suggest_format(const TmrTensor *x);
// Whether x is marked, or was written from a marked tensor through any view.
bool tmr_requires_grad(const TmrTensor *x);

// ---- Checking mode

// While it is on, new storage is filled with the poison byte and has a guard at either end.
void tmr_set_checking(bool on);
// The default, 0xFB, reads as a huge negative number in every floating type. A written element
// can equal the poison by chance: to be sure, run twice with different bytes.
void tmr_set_poison(uint8_t byte);
// In checking mode, puts one end of new CPU storage against memory that cannot be touched, in place
// of the guards. A read beyond it then crashes too.
typedef enum { TMR_NO_FENCE, TMR_FENCE_AFTER, TMR_FENCE_BEFORE } TmrFence;
void tmr_set_fence(TmrFence fence);
// A contiguous CPU mask of x's shape, true where the element still holds the poison.
TmrTensor *tmr_unwritten(const TmrTensor *x, TmrError *err);
// Fails with TMR_ERROR_OUT_OF_BOUNDS if a guard of any storage, live or since freed, has been
// written to since the last call.
bool tmr_check_guards(TmrError *err);

// ---- Factories

TmrTensor *tmr_empty(TmrInts sizes, TmrOptions options, TmrError *err);
TmrTensor *tmr_empty_strided(TmrInts sizes, TmrInts strides, TmrOptions options, TmrError *err);
// Without a dtype, takes bool, int64 or float from the value.
TmrTensor *tmr_full(TmrInts sizes, TmrScalar value, TmrOptions options, TmrError *err);
TmrTensor *tmr_arange(TmrScalar start, TmrScalar end, TmrScalar step, TmrOptions options,
                      TmrError *err);
TmrTensor *tmr_linspace(double start, double end, int64_t steps, TmrOptions options, TmrError *err);
TmrTensor *tmr_eye(int64_t rows, int64_t columns, TmrOptions options, TmrError *err);
// A plain number as an operand of tmr_map.
TmrTensor *tmr_wrap_number(TmrScalar value, TmrError *err);

typedef struct {
  void *data;
  void (*deleter)(void *context); // May be NULL. Not called if tmr_from_blob fails.
  void *context;
} TmrForeignMemory;

// A tensor over memory that the caller provides. Empty `strides` mean options.format's.
TmrTensor *tmr_from_blob(TmrForeignMemory memory, TmrInts sizes, TmrInts strides,
                         TmrOptions options, TmrError *err);

typedef enum {
  TMR_FILL_NOTHING, // empty
  TMR_FILL_ZEROS,
  TMR_FILL_VALUE,   // a
  TMR_FILL_UNIFORM, // From a up to b.
  TMR_FILL_NORMAL,  // Mean a, standard deviation b.
  TMR_FILL_INTEGER, // From a up to b.
} TmrFillKind;

typedef struct {
  TmrFillKind kind;
  TmrScalar a, b;
} TmrFill;

// fill_, zero_, uniform_, normal_ and random_. Random numbers land in memory order.
bool tmr_fill(TmrTensor *x, TmrFill fill, TmrError *err);
// zeros, ones, rand, randn and randint.
TmrTensor *tmr_filled(TmrInts sizes, TmrFill fill, TmrOptions options, TmrError *err);
// The seven *_like operators. A format both in `options` and in `format` is an error.
TmrTensor *tmr_like(const TmrTensor *x, TmrFill fill, TmrOptions options, TmrFormat format,
                    TmrError *err);

// ---- Copies

bool tmr_copy(TmrTensor *to, const TmrTensor *from, TmrError *err); // Broadcasts and converts.
TmrTensor *tmr_clone(const TmrTensor *x, TmrFormat format, TmrError *err);
TmrTensor *tmr_contiguous(TmrTensor *x, TmrFormat format, TmrError *err);
TmrTensor *tmr_to(TmrTensor *x, TmrOptions options, bool copy, TmrFormat format, TmrError *err);
// to_sparse, to_sparse_csr, to_mkldnn and, with TMR_STRIDED, to_dense.
TmrTensor *tmr_to_layout(TmrTensor *x, TmrLayout layout, TmrError *err);
TmrTensor *tmr_cat(TmrTensor *const parts[], size_t count, int64_t dim, TmrError *err);
TmrTensor *tmr_stack(TmrTensor *const parts[], size_t count, int64_t dim, TmrError *err);
TmrTensor *tmr_repeat(const TmrTensor *x, TmrInts repeats, TmrError *err);
TmrTensor *tmr_index_select(const TmrTensor *x, int64_t dim, TmrTensor *index, TmrError *err);

// ---- Searching

// Stable, with NaN as the largest value.
TmrTensor *tmr_argsort(const TmrTensor *x, int64_t dim, bool descending, TmrError *err);
TmrTensor *tmr_gather(const TmrTensor *x, int64_t dim, const TmrTensor *index, TmrError *err);
TmrTensor *tmr_nonzero(const TmrTensor *x, TmrError *err);

// ---- Changing a tensor's geometry in place

bool tmr_resize(TmrTensor *x, TmrInts sizes, TmrFormat format, TmrError *err);
bool tmr_resize_as(TmrTensor *x, const TmrTensor *model, TmrFormat format, TmrError *err);
bool tmr_restride(TmrTensor *x, TmrFormat format, TmrError *err); // empty_tensor_restride
// Gives x the storage and geometry of `source`. Applied to a view of x, this is set_,
// as_strided_, transpose_, squeeze_ or unsqueeze_.
bool tmr_set(TmrTensor *x, const TmrTensor *source, TmrError *err);

// ---- Views

TmrTensor *tmr_alias(const TmrTensor *x, TmrError *err);
TmrTensor *tmr_as_strided(const TmrTensor *x, TmrInts sizes, TmrInts strides, int64_t offset,
                          TmrError *err);
TmrTensor *tmr_view(const TmrTensor *x, TmrInts sizes, TmrError *err);
TmrTensor *tmr_reshape(const TmrTensor *x, TmrInts sizes, TmrError *err); // Copies if it must.
TmrTensor *tmr_flatten(TmrTensor *x, int64_t first, int64_t last, TmrError *err);
TmrTensor *tmr_permute(const TmrTensor *x, TmrInts dims, TmrError *err);
TmrTensor *tmr_transpose(const TmrTensor *x, int64_t a, int64_t b, TmrError *err);
TmrTensor *tmr_t(const TmrTensor *x, TmrError *err);
TmrTensor *tmr_slice(const TmrTensor *x, int64_t dim, int64_t start, int64_t end, int64_t step,
                     TmrError *err);
TmrTensor *tmr_narrow(const TmrTensor *x, int64_t dim, int64_t start, int64_t length,
                      TmrError *err);
TmrTensor *tmr_select(const TmrTensor *x, int64_t dim, int64_t index, TmrError *err);
TmrTensor *tmr_expand(const TmrTensor *x, TmrInts sizes, TmrError *err);
TmrTensor *tmr_squeeze(const TmrTensor *x, int64_t dim, TmrError *err);
TmrTensor *tmr_squeeze_all(const TmrTensor *x, TmrError *err);
TmrTensor *tmr_unsqueeze(const TmrTensor *x, int64_t dim, TmrError *err);

// ---- Elementwise operations, listed in tmr/ops.h

typedef struct {
  TmrOp op;
  TmrTensor *inputs[3];
  TmrScalar p, q; // Parameters, for the operations that have them.
} TmrMap;

TmrTensor *tmr_map(TmrMap map, TmrError *err);
// In place if `out` is one of the inputs; otherwise `out` is resized to fit, as out= is.
bool tmr_map_into(TmrTensor *out, TmrMap map, TmrError *err);
// masked_fill_: sets x to `value` where the broadcast mask is true.
bool tmr_masked_fill(TmrTensor *x, TmrTensor *mask, TmrScalar value, TmrError *err);
bool tmr_equal(TmrTensor *a, TmrTensor *b, bool *equal, TmrError *err);

// ---- Reductions, softmax and matrix products

typedef enum {
  TMR_SUM,
  TMR_PROD,
  TMR_MAX,
  TMR_MIN,
  TMR_ARGMAX,
  TMR_ARGMIN,
  TMR_MEAN,
  TMR_ANY,
  TMR_ALL,
  TMR_NORM,     // `parameter` is the order.
  TMR_VARIANCE, // `parameter` is the correction: 1 for the unbiased estimate.
  TMR_DEVIATION,
} TmrReduceOp;

typedef struct {
  TmrReduceOp op;
  TmrInts dims; // Empty: all of them.
  bool keepdim;
  TmrDtype dtype;
  double parameter;
} TmrReduction;

typedef enum { TMR_SOFTMAX, TMR_LOG_SOFTMAX, TMR_CUMSUM } TmrScanOp;

TmrTensor *tmr_reduce(TmrTensor *x, TmrReduction reduction, TmrError *err);
// Operations that work along one dimension and keep the shape.
TmrTensor *tmr_scan(TmrTensor *x, TmrScanOp op, int64_t dim, TmrDtype dtype, TmrError *err);
TmrTensor *tmr_matmul(TmrTensor *a, TmrTensor *b, TmrError *err);
// mv, dot, mm and bmm: matmul for exactly these ranks, with no broadcasting.
TmrTensor *tmr_matmul_ranks(TmrTensor *a, int a_rank, TmrTensor *b, int b_rank, TmrError *err);
// beta * bias + alpha * product, as addmm and baddbmm finish. A zero beta ignores the bias.
TmrTensor *tmr_add_product(TmrTensor *bias, TmrTensor *product, TmrScalar beta, TmrScalar alpha,
                           TmrError *err);

// ---- GPUs. Kernels run on the default stream.

int tmr_cuda_device_count(void); // 0 without a GPU, or in a build without CUDA.
// While this is on, CUDA tensors live in host memory as GPU 0's, and the CPU's kernels serve them.
// It is for tools that emulate CUDA, and is not seen by the other functions of this section.
void tmr_set_pretend_gpu(bool on);
// Makes a GPU the current one. `previous` may be NULL.
bool tmr_cuda_select(int index, int *previous, TmrError *err);
bool tmr_cuda_synchronize(TmrError *err);

// ---- DLPack. Include <dlpack/dlpack.h> to look inside the struct.

struct DLManagedTensor;
// The caller, or the library that it hands the result to, calls the result's deleter.
struct DLManagedTensor *tmr_to_dlpack(const TmrTensor *x, TmrError *err);
// Takes over `managed` on success.
TmrTensor *tmr_from_dlpack(struct DLManagedTensor *managed, TmrError *err);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
