// The layout analysis on generated programs, from tests/programs/layouts.grammar.
#include "tests/support/grammar.h"
#include "tests/support/scratch.h"
#include "tests/support/torch.h"

#include <stdio.h>

enum { PROGRAMS = 600 };

static const char *const languages[] = {"py", "cu"};

// A line of "program verdict" for each that is not said to be packed, when spelled in `language`.
static const char *verdicts(const char *folder, const char *language, const char *more_rules) {
  if (strcmp(language, "cu") == 0) {
    assert_status(shell("mkdir cuda%s && cd %s && for f in *.py; do sed -Ezf " PROJECT_ROOT
                        "/tests/programs/to_cuda.sed $f >../cuda%s/${f%%py}cu; done",
                        folder, folder, folder),
                  0);
    folder = TEXT("cuda%s", folder);
  }
  Result result = shell("tensormod check --clang never --format concise --select "
                        "layout-mismatch,unchecked-layout,unparsed%s %s"
                        " | sed -E 's|^[a-z]*/([0-9]+)[^ ]* ([a-z-]*):.*|\\1.py \\2|' | sort -u",
                        more_rules, folder);
  assert_true(count_of(result.out, "layout-mismatch") > PROGRAMS / 4);
  assert_int_equal(count_of(result.out, "unparsed"), 0);
  return TEXT("\n%s", result.out);
}

static void expect_agreement(const char *language, const char *truth) {
  const char *said = verdicts("programs", language, ",undecided-layout");
  size_t decided = 0, wrong = 0;
  for (TmStr rest = tm_str(truth), line, name; tm_str_split(&rest, '\n', &line);) {
    tm_str_split(&line, ' ', &name);
    bool is_reported = strstr(said, TEXT("\n%.*s layout-mismatch", TM_FMT(name)));
    if (!is_reported && strstr(said, TEXT("\n%.*s ", TM_FMT(name)))) continue;
    decided++;
    if (is_reported == tm_str_is(line, "strided")) continue;
    fprintf(stderr, "in %s, really %.*s:\n%s\n", language, TM_FMT(line),
            strstr(get(TEXT("programs/%.*s", TM_FMT(name))), "def run"));
    wrong++;
  }
  assert_int_equal(wrong, 0);
  assert_true(decided > PROGRAMS * 2 / 3);
}

static void claims_agree_with_pytorch(void **state) {
  (void)state;
  put_programs("layouts", "py", PROGRAMS);
  Result real =
      shell(TORCH_PYTHON " " PROJECT_ROOT "/tests/programs/layouts.py programs | cut -d/ -f2");
  for (size_t i = 0; i < TM_COUNT(languages); i++) expect_agreement(languages[i], real.out);
}

// `script` is for awk, and rewrites one program.
static void expect_same_verdicts(const char *script) {
  put_programs("layouts", "py", PROGRAMS);
  put("change.awk", script);
  assert_status(shell("mkdir changed && cd programs && for f in *.py; do awk -f ../change.awk $f "
                      ">../changed/$f; done"),
                0);
  assert_status(shell("diff -rq programs changed"), 1);
  for (size_t i = 0; i < TM_COUNT(languages); i++) {
    put("before", verdicts("programs", languages[i], ""));
    put("after", verdicts("changed", languages[i], ""));
    assert_status(shell("diff before after | grep -o '[0-9]*.py' | head -3 | (cd programs && xargs "
                        "-r cat); diff before after"),
                  0);
  }
}

static void names_mean_nothing(void **state) {
  (void)state;
  expect_same_verdicts(
      "{ gsub(/x/, \"attn_bias\"); gsub(/probe/, \"gamma\"); gsub(/values/, \"stride\"); print }");
}

static void unrelated_statements_change_nothing(void **state) {
  (void)state;
  expect_same_verdicts("{ print } /x = / { sub(/x = .*/, \"other = torch.ones(2, "
                       "3).t().contiguous(); print(flag)\"); print }");
}

static void the_order_of_functions_changes_nothing(void **state) {
  (void)state;
  expect_same_verdicts(
      "NR > 3 && NR < 7 { kernel = kernel $0 \"\\n\"; next } { print } END { print kernel }");
}

static void extracting_the_launch_changes_nothing(void **state) {
  (void)state;
  expect_same_verdicts("/probe\\[/ { print \"    launch(x)\\ndef launch(x):\" } { print }");
}

static void extracting_each_step_changes_nothing(void **state) {
  (void)state;
  expect_same_verdicts("/x = / && !/empty\\(/ { value = $0; sub(/.*x = /, \"\", value);\n"
                       "  helpers = helpers \"def step\" NR \"(x):\\n    return \" value \"\\n\";\n"
                       "  sub(/x = .*/, \"x = step\" NR \"(x)\") }\n"
                       "{ print } END { print helpers }");
}

static void what_is_visited_twice_may_nest_deeply(void **state) {
  (void)state;
  const char *steps = "i", *index = "i", *blocks = "";
  for (int depth = 1; depth < 60; depth++) {
    steps = TEXT("--%s", steps);
    index = TEXT("a[%s] += 1", index);
    blocks = TEXT("%s%*stry: g(x)\n%*sfinally:\n", blocks, depth, "", depth, "");
  }
  put("a.cpp", TEXT("void f(at::Tensor x, int i) { %s; }\n"
                    "void g(at::Tensor x, int i, int *a) { %s; x = h(); at::zeros_like(x); }\n",
                    steps, index));
  put("a.py", TEXT("import torch\ndef f(x):\n%s%60spass\n", blocks, ""));
  Result result = shell("timeout 60 tensormod check --clang never");
  assert_status(result, 1);
  assert_contains(result.out, "--assume-strided applies it");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(claims_agree_with_pytorch),
      SCRATCH_TEST(names_mean_nothing),
      SCRATCH_TEST(what_is_visited_twice_may_nest_deeply),
      SCRATCH_TEST(unrelated_statements_change_nothing),
      SCRATCH_TEST(the_order_of_functions_changes_nothing),
      SCRATCH_TEST(extracting_the_launch_changes_nothing),
      SCRATCH_TEST(extracting_each_step_changes_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
