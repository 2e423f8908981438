// `check` says the same with its cache as without, whatever has changed in between.
#include "tests/support/scratch.h"

static const char kernel[] = "#include <torch/extension.h>\n"
                             "#include \"checks.h\"\n"
                             "double trace(at::Tensor x) {\n"
                             "  CHECK(x);\n"
                             "  double total = 0;\n"
                             "  for (int i = 0; i < x.size(0); i++)\n"
                             "    total += x.data_ptr<float>()[i * x.size(1) + i];\n"
                             "  return total;\n"
                             "}\n",
                  binding[] = "PYBIND11_MODULE(ext, m) { m.def(\"trace\", &trace); }\n",
                  no_check[] = "#define CHECK(x) TORCH_CHECK(x.is_cpu())\n",
                  check[] = "#define CHECK(x) TORCH_CHECK(x.is_contiguous())\n",
                  wrapper[] = "import torch, ext\nfrom prepare import prepare\n"
                              "def trace(x: torch.Tensor):\n    return ext.trace(prepare(x))\n",
                  packs[] = "def prepare(x):\n    return x.contiguous()\n",
                  passes[] = "def prepare(x):\n    return x.float()\n";

#define CHECK "TENSORMOD_CACHE_DIR=$PWD/cache tensormod check --clang never "

static void put_project(void) {
  put("project/src/kernel.cpp", kernel);
  put("project/src/checks.h", no_check);
  put("project/src/binding.cpp", binding);
  put("project/wrapper.py", wrapper);
  put("project/prepare.py", packs);
  put("project/other.py", "import torch\n");
}

// Returns how many layout findings there are.
static size_t findings(const char *arguments) {
  Result cached = shell(CHECK "%s", arguments), fresh = shell(CHECK "--no-cache %s", arguments);
  assert_string_equal(cached.out, fresh.out);
  assert_string_equal(cached.err, fresh.err);
  assert_int_equal(cached.status, fresh.status);
  return count_of(cached.out, "[unchecked-layout]") + count_of(cached.out, "[layout-mismatch]");
}

static void edits_elsewhere_reach_a_report(void **state) {
  (void)state;
  static const struct {
    const char *file, *text;
    size_t findings;
  } steps[] = {
      {"prepare.py", passes, 1},
      {"src/checks.h", check, 0},
      {"src/checks.h", no_check, 1},
      {"prepare.py", packs, 0},
      // A caller where there was none, and then a line further down.
      {"other.py", "import torch, ext\ndef f(x: torch.Tensor):\n    return ext.trace(x)\n", 1},
      {"other.py", "\nimport torch, ext\ndef f(x: torch.Tensor):\n    return ext.trace(x)\n", 1},
      {"other.py", "import torch\n", 0},
      {"src/binding.cpp", "", 1},
      {"src/binding.cpp", binding, 0},
      {"new.py", "import torch, ext\ndef f(x: torch.Tensor):\n    return ext.trace(x)\n", 1},
  };
  put_project();
  assert_int_equal(findings("project"), 0);
  for (size_t i = 0; i < TM_COUNT(steps); i++) {
    put(TEXT("project/%s", steps[i].file), steps[i].text);
    assert_int_equal(findings("project"), steps[i].findings);
  }
  assert_int_equal(findings("--ignore unchecked-layout project"), 0);
}

// Only some mentions of a name make a search for its callers stale.
static void each_way_to_become_a_caller_reaches_a_report(void **state) {
  (void)state;
  static const char packed_call[] = "def f(x):\n    return total(x.contiguous())\n";
  const struct {
    const char *text;
    size_t findings;
  } steps[] = {
      {"import torch\ndef f(x):\n    return torch.total(x)\n", 1},
      {TEXT("from kernels import total\n%s", packed_call), 0},
      {TEXT("from kernels import total\n__all__ = ['total']\n%s", packed_call), 1},
      {"from kernels import total as add\ndef f(x):\n    return add(x.contiguous())\n", 0},
      {TEXT("from kernels import *\ndef total(x):\n    pass\n%s", packed_call), 1},
      {TEXT("from kernels import *\n%s", packed_call), 0},
      {"", 1},
  };
  put("project/kernels.py", "import triton, triton.language as tl\n"
                            "@triton.jit\ndef kernel(x, width):\n"
                            "    tl.load(x + tl.program_id(0) * width + tl.arange(0, 8))\n"
                            "def total(x):\n    kernel[(1,)](x, x.shape[1])\n");
  for (size_t i = 0; i < TM_COUNT(steps); i++) {
    put("project/user.py", steps[i].text);
    assert_int_equal(findings("project"), steps[i].findings);
  }
}

static void files_that_are_not_checked_count_too(void **state) {
  (void)state;
  put_project();
  assert_status(shell("git init -q project && echo prepare.py >project/.gitignore && sleep 4"), 0);
  assert_int_equal(findings("project/src"), 0);
  put("project/prepare.py", passes);
  assert_int_equal(findings("project/src"), 1);
  assert_status(shell("sleep 4"), 0);
  assert_int_equal(findings("project/src"), 1);
  put("project/wrapper.py", "import ext\ndef trace(x):\n    return ext.trace(x.contiguous())\n");
  assert_int_equal(findings("project/src"), 0);
}

static void an_unchanged_project_is_not_analysed_again(void **state) {
  (void)state;
  put_project();
  put("project/prepare.py", passes);
  assert_status(shell("sleep 4"), 0);
  assert_int_equal(findings("project"), 1);
  // A run that analyses anything writes the cache anew.
  const char *listing = shell("ls -i cache/check").out;
  assert_int_equal(count_of(listing, "\n"), 1);
  assert_int_equal(findings("project"), 1);
  assert_string_equal(shell("ls -i cache/check").out, listing);
}

static void a_broken_or_missing_cache_does_no_harm(void **state) {
  (void)state;
  put_project();
  put("project/prepare.py", passes);
  assert_int_equal(findings("project"), 1);
  assert_status(shell("sed -i s/indexed/INDEXED/ cache/check/*"), 0);
  assert_int_equal(findings("project"), 1);
  assert_status(shell("truncate -s 20 cache/check/*"), 0);
  assert_int_equal(findings("project"), 1);
  assert_status(shell("rm -r cache && touch cache"), 0);
  assert_int_equal(findings("project"), 1);
}

static void a_word_that_appears_elsewhere_reaches_a_report(void **state) {
  (void)state;
  put("project/kernel.cpp",
      "using torch::stable::Tensor;\nTensor f(Tensor x) { return x; }\n"
      "STABLE_TORCH_LIBRARY_IMPL(d, CPU, m) { m.impl(\"shift\", TORCH_BOX(&f)); }\n"
      "PYBIND11_MODULE(d, m) { m.def(\"f\", &f); }\n");
  put("project/other.cpp", "int unrelated;\n");
  assert_contains(shell(CHECK "project").out, "pybind11 cannot convert");
  put("project/other.cpp", "template <> struct type_caster<Tensor> {};\n");
  assert_status(shell(CHECK "project"), 0);
  put("project/other.cpp", "int unrelated;\n");
  assert_contains(shell(CHECK "project").out, "pybind11 cannot convert");
  put("project/other.cpp",
      "STABLE_TORCH_LIBRARY(d, m) { m.def(\"shift(Tensor? x) -> Tensor\"); }\n");
  assert_contains(shell(CHECK "project").out, "the schema's `Tensor?`");
}

int main(void) {
  const struct CMUnitTest tests[] = {SCRATCH_TEST(edits_elsewhere_reach_a_report),
                                     SCRATCH_TEST(each_way_to_become_a_caller_reaches_a_report),
                                     SCRATCH_TEST(a_word_that_appears_elsewhere_reaches_a_report),
                                     SCRATCH_TEST(files_that_are_not_checked_count_too),
                                     SCRATCH_TEST(an_unchanged_project_is_not_analysed_again),
                                     SCRATCH_TEST(a_broken_or_missing_cache_does_no_harm)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
