#include "rules/table/table.h"
#include "rules/table/th_blas.h"

#include <pthread.h>

extern const unsigned char tm_deprecated_api_yaml[], tm_deprecated_python_yaml[];

// Filled once, then only read.
static TmTable table;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void read_table(void) {
  tm_table_add_built_in(&table, tm_deprecated_api_yaml);
  tm_table_add_built_in(&table, tm_deprecated_python_yaml);
}

static const TmTable *table_of(const TmRule *rule) {
  (void)rule;
  pthread_once(&once, read_table);
  return &table;
}

static void check_word(TmLint *lint, const TmToken *word) {
  ptrdiff_t earlier = arrlen(lint->report->findings);
  tm_table_check_word(lint, word);
  if (arrlen(lint->report->findings) > earlier)
    tm_port_th_blas(lint, word, &arrlast(lint->report->findings).fix);
}

const TmRule tm_rule_deprecated_api = {
    .name = "deprecated-api",
    .summary = "A spelling that PyTorch has removed or deprecated",
    .details =
        "The rule reads tokens, so it works on code that no longer compiles. An entry holds from "
        "the release\n"
        "that deprecated it, and is an error from the one that removed it. Set `--torch` to the "
        "oldest release\n"
        "that the code must build with.\n"
        "\n"
        "```diff\n"
        "-AT_DISPATCH_FLOATING_TYPES(x.type(), \"scale\", [&] { scale(x.data<scalar_t>()); });\n"
        "+AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), \"scale\", [&] { "
        "scale(x.data_ptr<scalar_t>()); });\n"
        "```\n"
        "\n"
        "| Finds | Writes |\n"
        "|---|---|\n"
        "| `x.type()` in `AT_DISPATCH_*` | `x.scalar_type()` |\n"
        "| `x.type().is_cuda()`, `.is_sparse()`, `.scalarType()` | the tensor's own method |\n"
        "| `data<T>()` on an ATen tensor; Caffe2's stays | `data_ptr<T>()` |\n"
        "| `packed_accessor`, `PackedTensorAccessor` | the 64-bit or generic names |\n"
        "| `AT_CHECK`, `AT_WARN` | `TORCH_CHECK`, `TORCH_WARN` |\n"
        "| `c10::optional`, `nullopt`, `make_optional` | those of `std` |\n"
        "| `dims()`, `ndim()`, `size()` on a Caffe2 tensor | `sizes()`, `dim()`, `numel()` |\n"
        "| `AT_ERROR`, `AT_ASSERT`, `CHECK_EQ`, `IntList`, moved headers | their successors |\n"
        "| TH's and THC's includes, checks, `THCCeilDiv`, `THCudaMalloc`, streams and state | "
        "ATen's and c10's, with their includes |\n"
        "| TH's and THC's `gemm`, `gemv` and `ger` | cuBLAS, or on the CPU ATen's operators |\n"
        "| TH's and THC's tensors | nothing: each use is reported with its ATen form, in `.c` "
        "files too |\n"
        "| `torch._six`, `Variable(x)`, `torch.range`, `torch.cuda.amp`, `nn.init.normal`, "
        "`nn.Upsampling*`, renamed "
        "collectives, `functorch` | their successors, with their imports |\n"
        "| `symeig`, `solve`, `qr`, `cholesky`, `norm`, `rfft` and their kin | `torch.linalg` and "
        "`torch.fft`, with the old defaults, where the result keeps its form |\n"
        "| `torch.utils.ffi`, `eig`, `lstsq`, `weight_norm`, `assert_allclose` | nothing: the help "
        "says what differs |\n"
        "\n"
        "`rules/deprecated_api.yaml` and `deprecated_python.yaml` have each entry's releases. "
        "Names that the project "
        "defines itself\n"
        "are spared, and a PyTorch checkout is judged by its own release. The fix is unsafe under "
        "an `if` that\n"
        "tests a version, and where the object is not shown to be ATen's tensor.\n"
        "Without `--torch`, a fix is written only if it builds from PyTorch 1.13 on, and with the "
        "headers that\n"
        "Clang finds. So `std::optional` waits for `--torch 2.3` or later.\n",
    .group = "upgrade",
    .languages = TM_CPP | TM_PYTHON,
    .table = table_of,
    .sift = tm_table_sift,
    .on_word = check_word,
    .on_include = tm_table_check_include,
};
