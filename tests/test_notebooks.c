// Code cells are checked and fixed, and every other byte of a notebook stays.
#include "tests/support/scratch.h"

static const char *notebook(const char *first, const char *second) {
  return TEXT("{\n \"cells\": [\n"
              "  {\"cell_type\": \"markdown\", \"source\": [\"torch.ones_like(x)\"]},\n"
              "  {\"source\": \"%%%%bash\\ntorch.ones_like(x)\", \"cell_type\": \"code\"},\n"
              "  {\n   \"cell_type\": \"code\",\n"
              "   \"outputs\": [{\"text\": [\"torch.ones_like(x)\\n\"], \"source\": [1, null]}],\n"
              "   \"source\": [\n    \"%%matplotlib inline\\n\",\n    \"%s\"\n   ]\n  },\n"
              "  {\"cell_type\": \"code\", \"source\": \"%s\"}\n ],\n"
              " \"metadata\": {\"kernelspec\": {\"language\": \"python\"}},\n \"nbformat\": 4\n}\n",
              first, second);
}

static void expect_fix(const char *before, const char *after) {
  put("a.ipynb", before);
  assert_status(shell("tensormod fix --assume-strided"), 0);
  assert_string_equal(get("a.ipynb"), after);
  assert_status(shell("python3 -m json.tool a.ipynb"), 0);
}

static void fixes_cells_alone(void **state) {
  (void)state;
  expect_fix(
      notebook("import torch as th",
               "s = \\\"caf\\u00e9 th.ones_like(x)\\\"\\nif s:\\n\\t!ls\\n\\ty = th.ones_like(x)"),
      notebook("import torch as th",
               "s = \\\"caf\\u00e9 th.ones_like(x)\\\"\\nif s:\\n\\t!ls\\n\\ty = th.ones_like(x, "
               "memory_format=th.preserve_format)"));
}

static void writes_new_lines_as_jupyter_does(void **state) {
  (void)state;
  expect_fix(notebook("from torch import ones_like", "x = 1\\nones_like(x)"),
             notebook("import torch\\n\",\n    \"from torch import ones_like",
                      "x = 1\\nones_like(x, memory_format=torch.preserve_format)"));
}

static void reports_places_in_the_file(void **state) {
  (void)state;
  put("a.ipynb", notebook("import torch; torch.ones_like(x)",
                          "torch.ones_like(x)  # tensormod: ignore[like-missing-format]"));
  Result result = shell("tensormod check --format concise | cut -d' ' -f1");
  assert_string_equal(result.out, "a.ipynb:10:26:\n");
}

static void spares_other_languages(void **state) {
  (void)state;
  put("a.ipynb", notebook("import torch", "torch.ones_like(x)"));
  assert_status(shell("sed -i s/python/julia/ a.ipynb && tensormod check"), 0);
}

static void refuses_what_is_cut_short(void **state) {
  (void)state;
  put("a.ipynb", notebook("import torch", "torch.ones_like(x)"));
  Result result =
      shell("truncate -s -30 a.ipynb && cp a.ipynb kept && tensormod fix --unsafe-fixes 2>&1");
  assert_status(result, 2);
  assert_non_null(strstr(result.out, "a.ipynb: it is not a notebook"));
  assert_status(shell("cmp a.ipynb kept"), 0);
}

static void no_cell_hides_the_next(void **state) {
  (void)state;
  static const char *const cells[] = {
      "s = '''\\n!important'''",
      "s = \\\"\\\"\\\"\\n%s and so on\\\"\\\"\\\"",
      "s = '(' # (\\n!echo '''",
      "n = [7\\n%size]",
      "n = 7 \\\\\\n%size",
      "!echo \\\\\\n  '''",
      "files = !echo '(' (",
      "s = '''cut short",
      "print(f([1,",
  };
  for (size_t i = 0; i < TM_COUNT(cells); i++) {
    const char *first = TEXT("import torch\\n%s", cells[i]);
    expect_fix(notebook(first, "torch.ones_like(x)"),
               notebook(first, "torch.ones_like(x, memory_format=torch.preserve_format)"));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(fixes_cells_alone),          SCRATCH_TEST(writes_new_lines_as_jupyter_does),
      SCRATCH_TEST(reports_places_in_the_file), SCRATCH_TEST(spares_other_languages),
      SCRATCH_TEST(refuses_what_is_cut_short),  SCRATCH_TEST(no_cell_hides_the_next),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
