#include "base/paths.h"
#include "tests/support/findings.h"

static void patterns_match_as_in_gitignore(void **state) {
  (void)state;
  static const struct {
    const char *pattern, *path;
    bool matches;
  } rows[] = {
      {"test", "a/test/b.py", true},
      {"test/", "a/test/b.py", true},
      {"test", "a/tests/b.py", false},
      {"/test", "a/test/b.py", false},
      {"./test", "test/b.py", true},
      {"*_test.cc", "a/b_test.cc", true},
      {"a/*.py", "a/b/c.py", false},
      {"a/**/*.py", "a/c.py", true},
      {"a/**/*.py", "a/b/c/d.py", true},
      {"**/b/c", "b/x/b/c/d.py", true},
      {"a/**", "a/b.py", true},
      {"a/b", "x/a/b/c.py", false},
      {"**/b/**/d.py", "a/c/d.py", false},
  };
  for (size_t i = 0; i < TM_COUNT(rows); i++)
    if (tm_path_matches(rows[i].pattern, rows[i].path) != rows[i].matches)
      fail_msg("%s and %s", rows[i].pattern, rows[i].path);
}

static void overrides_choose_the_spelling_by_path(void **state) {
  (void)state;
  put(".tensormod.yaml", "\xEF\xBB\xBFversion: 1\r\ntorch: 1.4\r\nspelling: legacy\r\n"
                         "overrides:\r\n  - paths: [test, '*_test.cc']\r\n"
                         "    torch: 2.10\r\n    spelling: preserve\r\n");
  put("src/a.cc", CPP_FUNCTION("f"));
  put("src/a_test.cc", CPP_FUNCTION("f"));
  put("test/deep/b.cc", CPP_FUNCTION("f"));
  assert_status(shell("cd test/deep && tensormod fix --clang never . ../../src"), 0);
  assert_contains(get("src/a.cc"), "(x, LEGACY_CONTIGUOUS_MEMORY_FORMAT)");
  assert_contains(get("src/a_test.cc"), "(x, at::MemoryFormat::Preserve)");
  assert_contains(get("test/deep/b.cc"), "(x, at::MemoryFormat::Preserve)");
}

static void flags_win_and_the_nearest_file_counts(void **state) {
  (void)state;
  put(".tensormod.yaml", "ignore: like-missing-format\n");
  put("inner/.tensormod.yaml", "# nothing\n");
  put("other.yaml", "exclude: [inner]\n");
  put("a.cc", CPP_FUNCTION("f"));
  put("inner/b.cc", CPP_FUNCTION("f"));
  assert_string_equal(places(""), "inner/b.cc:1");
  assert_string_equal(places("--select like-missing-format"), "a.cc:1 inner/b.cc:1");
  assert_string_equal(places("--extend-select like-missing-format a.cc"), "a.cc:1");
  assert_string_equal(places("--no-config"), "a.cc:1 inner/b.cc:1");
  assert_string_equal(places("--config other.yaml"), "a.cc:1");
}

static void an_override_adds_and_bars_rules(void **state) {
  (void)state;
  put(".tensormod.yaml", "overrides:\n- {paths: old, extend-select: [clone-missing-format]}\n"
                         "- {paths: frozen, ignore: [clone-missing-format]}\n");
  for (TmStr rest = tm_str("old new frozen"), name; tm_str_split(&rest, ' ', &name);)
    put(TEXT("%.*s/a.cc", TM_FMT(name)), "void f(at::Tensor x) { auto y = x.clone(); }\n");
  assert_string_equal(places(""), "old/a.cc:1");
  assert_string_equal(places("--select clone-missing-format"), "new/a.cc:1 old/a.cc:1");
}

static void excluded_files_are_never_touched(void **state) {
  (void)state;
  put(".tensormod.yaml", "exclude:\n  - third_party\n");
  put("third_party/lib/.tensormod.yaml", "torch: 2.1\n");
  put("third_party/lib/a.cc", CPP_FUNCTION("f"));
  put("third_party/wide.cc", "\xFF\xFEx");
  put("b.cc", CPP_FUNCTION("f"));
  assert_status(shell("ln -s third_party/lib/a.cc link.cc"), 0);
  assert_string_equal(places(""), "b.cc:1");
  assert_string_equal(places("third_party/lib/a.cc"), "");
  assert_string_equal(places("--exclude 'x,b.*'"), "");
  assert_status(shell("tensormod fix --clang never"), 0);
  assert_string_equal(get("third_party/lib/a.cc"), CPP_FUNCTION("f"));
  assert_status(shell("cd third_party/lib && tensormod check --clang never"), 1);
}

static void severity_and_fail_on_set_the_status(void **state) {
  (void)state;
  put("a.py", "import torch\ndef f(x):\n    return torch.zeros_like(x)\n");
  put(".tensormod.yaml", "fail-on: error\nassume-strided: true\n");
  Result result = shell("tensormod check");
  assert_status(result, 0);
  assert_contains(result.out, "warning[like-missing-format]");
  assert_contains(result.err, "1 can be fixed with `tensormod fix`.");
  assert_status(shell("tensormod check --fail-on warning"), 1);
  put(".tensormod.yaml", "fail-on: error\nseverity: {like-missing-format: error}\n");
  result = shell("tensormod check");
  assert_status(result, 1);
  assert_contains(result.out, "error[like-missing-format]");
}

static void rule_files_hold_where_they_are_named(void **state) {
  (void)state;
  put("team/lint/rules.yaml", "version: 1\nlanguage: cpp\nrules:\n"
                              "  - {name: old-call, call: old_call, message: it is old}\n");
  put("team/.tensormod.yaml", "severity: {old-call: error}\nrule-files: lint/rules.yaml\n");
  put("team/a.cc", "void f() { old_call(); }\nvoid g() { old_call(); } // NOLINT(old-call)\n");
  put("b.cc", "void f() { old_call(); }\n");
  assert_string_equal(places(""), "team/a.cc:1");
  assert_string_equal(places("--select old-call --rules team/lint/rules.yaml"),
                      "b.cc:1 team/a.cc:1");
  assert_string_equal(places("--ignore old-call team"), "");
  assert_contains(shell("cd team && tensormod check --format sarif").out, "\"level\":\"error\"");
  assert_contains(shell("cd team && tensormod rules").out, "old-call");
}

static void a_projects_own_check_shows_contiguity(void **state) {
  (void)state;
  put("a.cc", "void f(at::Tensor x) {\n  util::require_packed(x);\n  auto y = at::empty_like(x);\n "
              " y.view(-1);\n}\n");
  assert_string_equal(places("--select layout-mismatch"), "a.cc:3");
  put(".tensormod.yaml", "contiguity-checks: [OTHER, util::require_packed]\n");
  assert_string_equal(places("--select layout-mismatch"), "");
}

static void mistakes_name_the_line_and_the_near_miss(void **state) {
  (void)state;
  static const char *const rows[][2] = {
      {"torch: 2.1\nassume_strided: true\n",
       ":2: unknown key `assume_strided`; did you mean `assume-strided`?"},
      {"select:\n  - output-resize\n  - like-mising-format\n",
       ":3: unknown rule `like-mising-format`; did you mean `like-missing-format`?"},
      {"severity:\n  output-resize: eror\n", ":2: unknown severity `eror`; did you mean `error`?"},
      {"overrides:\n  - path: a\n", ":2: unknown key `path`; did you mean `paths`?"},
      {"overrides:\n  - torch: 1.4\n", ":2: an override needs `paths`"},
      {"overrides:\n  - {paths: a, exclude: b}\n", "`exclude` cannot be set in an override"},
      {"future: 1\nversion: 2\n", ":2: this release reads only configurations of `version: 1`"},
      {"torch: [1.4]\n", "`torch` takes one value"},
      {"torch: new\n", "`torch` takes a release such as"},
      {"assume-strided: maybe\n", "takes true or false"},
      {"torch: 1.4\ntorch: 2.1\n", ":2: `torch` is given twice"},
      {"exclude: [a\n", "invalid YAML"},
      {"exclude: &a [*a]\n", "nested too deeply"},
      {"exclude: ['!a']\n", "cannot start with `!`"},
      {"torch: 1.4\n---\ntorch: 2.1\n", "one YAML document"},
      {"contiguity-checks: ['a b']\n", "not the name of a function"},
      {"baseline: lost.txt\n", "cannot read the baseline"},
      {"- torch\n", "expected lines such as"},
  };
  put("a.cc", CPP_FUNCTION("f"));
  for (size_t i = 0; i < TM_COUNT(rows); i++) {
    put(".tensormod.yaml", rows[i][0]);
    Result result = shell("tensormod fix --clang never");
    assert_status(result, 2);
    assert_contains(result.err, rows[i][1]);
  }
  assert_string_equal(get("a.cc"), CPP_FUNCTION("f"));
  assert_status(shell("tensormod check --help"), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(patterns_match_as_in_gitignore),
      SCRATCH_TEST(overrides_choose_the_spelling_by_path),
      SCRATCH_TEST(flags_win_and_the_nearest_file_counts),
      SCRATCH_TEST(an_override_adds_and_bars_rules),
      SCRATCH_TEST(excluded_files_are_never_touched),
      SCRATCH_TEST(severity_and_fail_on_set_the_status),
      SCRATCH_TEST(rule_files_hold_where_they_are_named),
      SCRATCH_TEST(a_projects_own_check_shows_contiguity),
      SCRATCH_TEST(mistakes_name_the_line_and_the_near_miss),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
