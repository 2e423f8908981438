#include "rules/table/table.h"

#include <pthread.h>

extern const unsigned char tm_old_toolchain_yaml[];

// Filled once, then only read.
static TmTable table;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void read_table(void) { tm_table_add_built_in(&table, tm_old_toolchain_yaml); }

static const TmTable *table_of(const TmRule *rule) {
  (void)rule;
  pthread_once(&once, read_table);
  return &table;
}

const TmRule tm_rule_old_toolchain = {
    .name = "old-toolchain",
    .summary = "Code that needs an old CUDA, Python or NumPy, or a header that came with another",
    .details = "A new PyTorch comes for new releases of these, which have removed names too.\n"
               "\n"
               "```diff\n"
               "+#include <cfloat>\n"
               " float best = -FLT_MAX;\n"
               "-sum += __shfl_down(sum, 16);\n"
               "+sum += __shfl_down_sync(0xffffffff, sum, 16);\n"
               "-if isinstance(size, collections.Iterable): size = np.array(size, np.int)\n"
               "+if isinstance(size, collections.abc.Iterable): size = np.array(size, int)\n"
               "```\n"
               "\n"
               "`rules/old_toolchain.yaml` has the entries. A missing header is reported once in a "
               "file, even if another library's header still brings it in.\n",
    .group = "upgrade",
    .default_below = -1, // below no release
    .languages = TM_CPP | TM_PYTHON,
    .table = table_of,
    .sift = tm_table_sift,
    .on_word = tm_table_check_word,
};
