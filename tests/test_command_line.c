// Flags, statuses, output formats and which files are read.
#include "base/json.h"
#include "tests/support/scratch.h"

static const char site[] = "import torch\ny = torch.zeros_like(torch.ones(2))\n";

static void mistakes_name_their_cause(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"check absent.py", "absent.py: No such file"},
      {"check notes.txt", "extension"},
      {"check --selct x", "did you mean `--select`"},
      {"check -q", "unknown flag `-q`"},
      {"check --select", "needs a value"},
      {"check --select like-mising-format", "did you mean `like-missing-format`"},
      {"check --torch new", "such as 1.4"},
      {"check --format xml", "unknown format"},
      {"check --clang maybe", "auto always never"},
      {"check -j 0", "from 1"},
      {"fix --spelling 'x); evil('", "not a memory format"},
      {"fix --unsafe-fixes=yes", "takes no value"},
      {"chek", "did you mean `check`"},
      {"rules nothing", "unknown rule"},
  };
  put("notes.txt", "");
  for (size_t i = 0; i < TM_COUNT(cases); i++) {
    Result result = shell("tensormod %s", cases[i][0]);
    assert_status(result, 2);
    assert_contains(result.err, cases[i][1]);
  }
}

static void statuses_follow_the_findings(void **state) {
  (void)state;
  put("a.py", site);
  assert_status(shell("tensormod check"), 1);
  assert_status(shell("tensormod check --ignore like-missing-format"), 0);
  assert_status(shell("tensormod fix --diff"), 1);
  assert_string_equal(get("a.py"), site);
  Result result = shell("tensormod check a.py absent.py --format concise");
  assert_status(result, 2);
  assert_contains(result.out, "a.py:2:11: like-missing-format: ");
  assert_status(shell("tensormod check >/dev/full"), 2);
  assert_status(shell("tensormod fix"), 0);
  assert_status(shell("tensormod check"), 0);
}

static void each_grade_waits_for_its_flag(void **state) {
  (void)state;
  put("a.py", "import torch\n"
              "def f(x):\n  return torch.zeros_like(x.view(3))\n"
              "def g(x):\n  return torch.zeros_like(x)\n"
              "def h(x):\n  return torch.zeros_like(x.to_sparse())\n");
  static const char *const flags[] = {"", "--assume-strided", "--unsafe-fixes"};
  for (size_t i = 0; i < TM_COUNT(flags); i++) {
    Result result = shell("tensormod fix %s", flags[i]);
    assert_int_equal(count_of(get("a.py"), "preserve_format"), i + 1);
    if (i + 1 < TM_COUNT(flags)) assert_contains(result.out, TEXT("(%s applies it)", flags[i + 1]));
  }
}

static void clone_is_on_only_for_old_releases(void **state) {
  (void)state;
  put("a.py", "import torch\ny = torch.ones(2).clone()\n");
  assert_status(shell("tensormod check"), 0);
  assert_status(shell("tensormod check --torch 1.5"), 0);
  assert_status(shell("tensormod fix --torch 1.4"), 0);
  assert_contains(get("a.py"), "clone(memory_format=torch.contiguous_format)");
}

static void text_shows_source_caret_and_edit(void **state) {
  (void)state;
  put("a.py", "import torch\nif 1:\n\t\xC3\xA9 = torch.zeros_like(torch.ones(2))\n");
  Result result = shell("tensormod check");
  assert_contains(result.out, "--> a.py:3:12\n3 | \t\xC3\xA9 = torch.zeros_like(torch.ones(2))\n  "
                              "| \t          ^^^^^^^^^^\n");
  assert_contains(
      result.out,
      "  + \t\xC3\xA9 = torch.zeros_like(torch.ones(2), memory_format=torch.preserve_format)\n");
  assert_null(strchr(result.out, '\033'));
  assert_contains(shell("tensormod check --color always").out, "\033[");
}

static void odd_names_stay_text(void **state) {
  (void)state;
  static const char *const names[] = {"-dash.py",     "a b.py",       "caf\xC3\xA9.py",
                                      "latin\xE9.py", "new\nline.py", "q\"uote\\.py"};
  for (size_t i = 0; i < TM_COUNT(names); i++) put(names[i], site);
  json_t *findings = json_loads(shell("tensormod check --format json").out, 0, NULL);
  assert_int_equal(json_array_size(findings), TM_COUNT(names));
  assert_string_equal(tm_json_get(json_array_get(findings, 5), "path"), names[5]);
  json_decref(findings);
  assert_int_equal(count_of(shell("tensormod check --format concise").out, "\n"), TM_COUNT(names));
  assert_status(shell("tensormod check -- -dash.py"), 1);
  assert_status(shell("tensormod fix --diff | git apply"), 0);
  assert_status(shell("tensormod check"), 0);
}

static void ignored_and_installed_files_are_skipped(void **state) {
  (void)state;
  static const char *const paths[] = {
      "a.py",        "new/b.py",    "build/c.py", "env/lib/site-packages/d.py",
      "nested/e.py", "nested/f.py", "._a.py"};
  for (size_t i = 0; i < TM_COUNT(paths); i++) put(paths[i], site);
  put(".gitignore", "build/\n");
  put("nested/.gitignore", "f.py\n");
  assert_status(shell("git init -q && git init -q nested && git add a.py && ln -s . loop && ln -s "
                      "absent dangling.py"),
                0);
  static const char listed[] = "--format concise | cut -d: -f1 | xargs";
  assert_string_equal(shell("tensormod check %s", listed).out, "a.py nested/e.py new/b.py\n");
  assert_string_equal(shell("tensormod check build %s", listed).out, "build/c.py\n");
  assert_string_equal(shell("rm -rf .git; tensormod check %s", listed).out,
                      "a.py build/c.py nested/e.py new/b.py\n");
}

static void output_does_not_depend_on_threads(void **state) {
  (void)state;
  Result one =
      shell("tensormod check -j1 --clang never --format json " PROJECT_ROOT "/tests/cases");
  assert_true(count_of(one.out, "\"rule\"") > 50);
  assert_string_equal(
      shell("tensormod check -j8 --clang never --format json " PROJECT_ROOT "/tests/cases").out,
      one.out);
}

static void the_rule_reference_is_current(void **state) {
  (void)state;
  Result result = shell("tensormod rules | cut -d' ' -f1 | xargs tensormod rules");
  assert_contains(result.out, "## like-missing-format");
  assert_contains(get(PROJECT_ROOT "/docs/rules.md"), result.out);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(mistakes_name_their_cause),
      SCRATCH_TEST(statuses_follow_the_findings),
      SCRATCH_TEST(each_grade_waits_for_its_flag),
      SCRATCH_TEST(clone_is_on_only_for_old_releases),
      SCRATCH_TEST(text_shows_source_caret_and_edit),
      SCRATCH_TEST(odd_names_stay_text),
      SCRATCH_TEST(ignored_and_installed_files_are_skipped),
      SCRATCH_TEST(output_does_not_depend_on_threads),
      SCRATCH_TEST(the_rule_reference_is_current),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
