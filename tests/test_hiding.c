// Suppressions, baselines and --since.
#include "tests/support/findings.h"

#define RULE "like-missing-format"
#define CALL "  at::zeros_like(x).data_ptr();"

static void cpp_comments_suppress_by_rule(void **state) {
  (void)state;
  put("a.cc", "void f(at::Tensor x) {\n"                //
      CALL " // tensormod: ignore[" RULE "] reviewed\n" //
      CALL " // NOLINT(bugprone-*, " RULE ")\n"
              "  // NOLINTNEXTLINE(tensormod-" RULE ")\n" //
      CALL "\n"
              "  /* tensormod: ignore[output-resize, " RULE "]\n"
              "     because */\n\n"      //
      CALL "\n"                          //
      CALL " // NOLINT\n"                // 10
      CALL " // NOLINT(output-resize)\n" //
      CALL " puts(\"// NOLINT(" RULE ")\");\n"
              "  // NOLINTBEGIN(" RULE ")\n" //
      CALL "\n"
              "  // NOLINTEND(" RULE ")\n" //
      CALL "\n"                            // 16
              "  at::zeros_like(\n      x).data_ptr(); // NOLINT(" RULE ")\n"
              "  g(at::zeros_like(x), // NOLINT(" RULE ")\n    at::ones_like(x));\n"
              "}\n"
              "#define M(x) at::zeros_like(x) /* NOLINT(" RULE ") */\n");
  static const char expected[] = "a.cc:10 a.cc:11 a.cc:12 a.cc:16 a.cc:20";
  assert_string_equal(places(""), expected);
  assert_status(shell("sed -i 's/$/\\r/; 1s/^/\\xEF\\xBB\\xBF/' a.cc"), 0);
  assert_string_equal(places(""), expected);
  Result result = shell("tensormod fix --clang never --unsafe-fixes");
  assert_status(result, 0);
  assert_contains(result.err, "8 suppressed");
  assert_int_equal(count_of(get("a.cc"), "Preserve"), 5);
}

static void python_comments_suppress_by_rule(void **state) {
  (void)state;
  put("a.py", "import torch\n"                 //
      PYTHON_CALL "  # noqa: E501, " RULE "\n" //
      PYTHON_CALL "  # noqa\n"
              "# tensormod: ignore[" RULE "]\n"
              "y = f(\n    torch.zeros_like(x),\n)\n"
              "y = torch.zeros_like(\n    x,\n)  # noqa:" RULE "\n" //
      PYTHON_CALL "\n"
              "'''\n# tensormod: ignore-file[" RULE "]\n'''\n");
  put("b.py", "import torch\n" PYTHON_CALL "\n# tensormod: ignore-file[" RULE "]\n");
  put("c.cc",
      "auto s = R\"JIT(\ndef f(x):\n    return torch.zeros_like(x)  # noqa: " RULE "\n)JIT\";\n");
  put("d.py",
      "import torch\n" PYTHON_CALL "  # noqa: E501 " RULE "\n"
      "# tensormod: ignore[output-resize]\n# tensormod: ignore[" RULE "]\n" PYTHON_CALL "\n");
  put("e.ipynb", "{\"cells\": [{\"cell_type\": \"code\", \"source\": [\n\"import torch\\n\",\n"
                 "\"# tensormod: ignore[" RULE "]\\n\",\n\"" PYTHON_CALL "\\n\",\n\"" PYTHON_CALL
                 "\"\n]}], \"nbformat\": 4}\n");
  assert_string_equal(places(""), "a.py:3 a.py:11 e.ipynb:5");
}

static void unused_suppressions_are_reported_on_request(void **state) {
  (void)state;
  put("a.py", "import torch\n" PYTHON_CALL "  # noqa: " RULE "\n"
              "a = 1  # noqa: E501, " RULE "\n"
              "b = 1  # noqa: clone-missing-format\n"
              "c = 1  # tensormod: ignore[like-mising-format]\n"
              "d = 1  # tensormod: ignore\n");
  put("b.cc", "int i; // NOLINT(" RULE ")\n");
  assert_string_equal(places(""), "");
  assert_string_equal(places("--extend-select unused-suppression"), "a.py:3 a.py:5 a.py:6 b.cc:1");
}

static void a_baseline_outlives_moves_and_fails_on_new_findings(void **state) {
  (void)state;
  put("src/a.cc", CPP_FUNCTION("f") CPP_FUNCTION("g"));
  assert_status(shell(GIT_INIT " && tensormod check --clang never --write-baseline ci/base"), 0);
  assert_string_equal(get("ci/base"), "# tensormod baseline, version 1\n"
                                      "src/a.cc\t" RULE "\tf\ty=at::zeros_like(x)\n"
                                      "src/a.cc\t" RULE "\tg\ty=at::zeros_like(x)\n");
  put("src/a.cc", "\n\n" CPP_FUNCTION("g") "void renamed(at::Tensor x) {\n  auto y =\n"
                                           "    at::zeros_like( x /* why */ );\n}\n");
  assert_string_equal(places("--baseline ci/base"), "");
  assert_status(shell("cd src && tensormod check --clang never --baseline ../ci/base $PWD/a.cc"),
                0);

  put("src/a.cc", CPP_FUNCTION("added") CPP_FUNCTION("f") CPP_FUNCTION("g"));
  put(".tensormod.yaml", "baseline: ci/base\n");
  assert_string_equal(places(""), "src/a.cc:1");
  assert_string_equal(places("--no-baseline"), "src/a.cc:1 src/a.cc:2 src/a.cc:3");
  assert_status(shell("tensormod fix --clang never"), 0);
  assert_int_equal(count_of(get("src/a.cc"), "Preserve"), 1);
  assert_contains(get("src/a.cc"), CPP_FUNCTION("f") CPP_FUNCTION("g"));

  // Mending one finding buys no room for another.
  put("src/a.cc", "void f() {}\n" CPP_FUNCTION("g") CPP_FUNCTION("added"));
  assert_string_equal(places(""), "src/a.cc:3");
  put("src/a.cc",
      "void f(at::Tensor x) {\n  y = at::zeros_like(x);\n  y = at::zeros_like(x);\n}\n");
  assert_string_equal(places(""), "src/a.cc:3");
}

static void a_baseline_outlives_a_python_formatter(void **state) {
  (void)state;
  put("a.py", "import torch\ny = torch.full_like(d['k'], (1., .5, 1E-3)[0])\n");
  assert_status(shell("tensormod check --write-baseline base"), 0);
  put("a.py", "import torch\ny = (torch.full_like(\n    d[\"k\"],\n    (1.0, 0.5, 1e-3)[0],\n))\n");
  assert_string_equal(places("--baseline base"), "");
  assert_status(shell("sed -i s/0.5/0.6/ a.py"), 0);
  assert_string_equal(places("--baseline base"), "a.py:2");
}

static void a_fix_does_not_bring_out_a_hidden_finding(void **state) {
  (void)state;
  put("a.py", "import torch\ny = torch.zeros_like(torch.ones_like(x))\n");
  put("base", "# tensormod baseline, version 1\r\n"
              "a.py\t" RULE "\t-\ty=torch.zeros_like(torch.ones_like(x))\r\n");
  assert_status(shell("tensormod fix --unsafe-fixes --baseline base"), 0);
  assert_contains(get("a.py"),
                  "zeros_like(torch.ones_like(x, memory_format=torch.preserve_format))");
}

static void a_partial_run_keeps_the_rest_of_a_baseline(void **state) {
  (void)state;
  put("a.cc", CPP_FUNCTION("f"));
  put("b.cc", CPP_FUNCTION("f"));
  put("gone.cc", CPP_FUNCTION("f"));
  assert_status(shell(GIT_INIT " && tensormod check --clang never --write-baseline base"), 0);
  put("a.cc", "\n");
  assert_status(shell("rm gone.cc && tensormod check --clang never --write-baseline base a.cc && "
                      "tensormod check --select output-resize --write-baseline base"),
                0);
  assert_string_equal(shell("cut -f1 base | tail -n+2").out, "b.cc\n");
}

static void a_baseline_follows_a_renamed_file(void **state) {
  (void)state;
  static const char code[] = "void f(at::Tensor x) { AT_CHECK(x.dim()); }\n";
  put("a.cc", code);
  put("twin.cc", code);
  assert_status(shell(GIT_INIT " && tensormod check --clang never --write-baseline base"), 0);
  assert_status(shell("mkdir src && mv a.cc src/b.cc && mv twin.cc src/c.cc"), 0);
  static const char flags[] = "--baseline base --extend-select stale-baseline";
  assert_string_equal(places(flags), "");
  assert_string_equal(places(TEXT("%s src/b.cc", flags)), "");
  put("other.cc", "void g(at::Tensor x) { AT_CHECK(x.dim()); }\n");
  assert_string_equal(places(flags), "other.cc:1");
  put("other.cc", code);
  Result result = shell("tensormod check --clang never --baseline base");
  assert_status(result, 1);
  assert_contains(result.out, "has been copied");
}

static void lines_that_excuse_nothing_are_reported(void **state) {
  (void)state;
  put("a.cc", "void f(at::Tensor x) { AT_CHECK(x.dim()); AT_CHECK(x.numel()); }\n");
  put("b.cc", "void g(at::Tensor x) { AT_CHECK(x.dim()); }\n");
  assert_status(shell(GIT_INIT " && tensormod check --clang never --write-baseline base"), 0);
  put("a.cc", "void renamed(at::Tensor x) { AT_CHECK(x.dim()); }\n");
  Result result = shell("rm b.cc && tensormod check --clang never --baseline base");
  assert_status(result, 0);
  assert_contains(result.err, "2 lines of the baseline excuse nothing");
  assert_string_equal(places("--baseline base --extend-select stale-baseline"), "base:3 base:4");
  assert_string_equal(places("--baseline base --extend-select stale-baseline a.cc"), "base:3");
  assert_string_equal(places("--baseline base --select stale-baseline"), "");
  static const char *const formats[] = {"text", "json", "sarif", "github", "gitlab"};
  for (size_t i = 0; i < TM_COUNT(formats); i++)
    assert_contains(
        shell("tensormod check --baseline base --extend-select stale-baseline --format %s",
              formats[i])
            .out,
        "this line excuses nothing");
}

static void a_bad_baseline_is_refused_and_not_overwritten(void **state) {
  (void)state;
  static const char *const rows[][2] = {
      {"# tensormod baseline, version 2\n", "base:1: this release reads only"},
      {"# tensormod baseline, version 1\n<<<<<<< HEAD\n", "base:2: a merge conflict"},
      {"int main() {}\n", "base:1: this is no line of a baseline"},
      {"# my notes\n", "base is no baseline"},
  };
  put("a.cc", CPP_FUNCTION("f"));
  for (size_t i = 0; i < TM_COUNT(rows); i++) {
    put("base", rows[i][0]);
    assert_contains(shell("tensormod check --baseline base").err, rows[i][1]);
    assert_status(shell("tensormod check --clang never --write-baseline base"), 2);
    assert_string_equal(get("base"), rows[i][0]);
  }
}

static void since_keeps_to_changed_lines(void **state) {
  (void)state;
  static const char odd[] = "sub/caf\xC3\xA9 \"1\".cc";
  put(odd, CPP_FUNCTION("f") CPP_FUNCTION("g"));
  put("moved.cc", CPP_FUNCTION("m") "// some\n// more\n");
  put("on_main.cc", CPP_FUNCTION("f"));
  put("cut.py", "import torch\ny = torch.zeros_like(\n    x,\n    memory_format=f,\n)\n");
  assert_status(shell(GIT_INIT " && " GIT_COMMIT " && echo >on_main.cc && " GIT_COMMIT
                               " && git checkout -qb work HEAD~ && git mv moved.cc here.cc && "
                               "git config diff.interHunkContext 9 && git config color.ui always"),
                0);
  put(odd, "++ i;\n" CPP_FUNCTION("f") CPP_FUNCTION("added") CPP_FUNCTION("g"));
  put("cut.py", "import torch\ny = torch.zeros_like(\n    x,\n)\n");
  put("untracked.cc", CPP_FUNCTION("f"));
  assert_string_equal(places("--since main"), TEXT("cut.py:2 %s:3 untracked.cc:1", odd));
  assert_status(shell("cd sub && tensormod fix --clang never --since main"), 0);
  assert_int_equal(count_of(get(odd), "Preserve"), 1);

  Result result = shell("tensormod check --since mian");
  assert_status(result, 2);
  assert_contains(result.err, "cannot compare with `mian`");
  assert_status(shell("tensormod check --since=--output=x"), 2);
  assert_contains(shell("rm -rf .git; tensormod check --since main").err, "needs a git checkout");
}

static void since_follows_a_finding_to_its_notes(void **state) {
  (void)state;
  static const char start[] = "at::Tensor f(at::Tensor x) {\n  auto y = at::empty_like(x);\n"
                              "  auto c = x.contiguous();\n";
  put("a.cc", TEXT("%s  return y;\n}\n", start));
  assert_status(shell(GIT_INIT " && " GIT_COMMIT), 0);
  put("a.cc",
      TEXT("%s  g(c.data_ptr<float>(), y.data_ptr<float>(), c.numel());\n  return y;\n}\n", start));
  assert_string_equal(places("--since HEAD"), "a.cc:2");
}

static void since_looks_into_submodules(void **state) {
  (void)state;
  put("../inner/a.cc", CPP_FUNCTION("f"));
  put("../outer/b.cc", CPP_FUNCTION("f"));
  assert_status(shell("git() { command git -c protocol.file.allow=always \"$@\"; }\n"
                      "cd ../inner && " GIT_INIT " && " GIT_COMMIT " && cd ../outer && " GIT_INIT
                      " && git submodule add ../inner in && " GIT_COMMIT
                      " && cd ../work && " GIT_INIT
                      " && git submodule add ../outer 's b' && git submodule add ../inner same && "
                      "git submodule update --init --recursive && " GIT_COMMIT
                      " && git config diff.submodule log && git config diff.ignoreSubmodules all"),
                0);
  assert_string_equal(places("--since main"), "");
  put("s b/untracked.cc", CPP_FUNCTION("f"));
  assert_string_equal(places("--since main"), "s b/untracked.cc:1");
  put("s b/b.cc", CPP_FUNCTION("f") CPP_FUNCTION("committed"));
  put("s b/in/a.cc", CPP_FUNCTION("f") "\n" CPP_FUNCTION("edited"));
  assert_status(shell("rm 's b/untracked.cc' && git -C 's b' -c user.name=T -c user.email=t@t "
                      "commit -qm step b.cc && git clone -q ../inner loose && "
                      "git -c protocol.file.allow=always submodule add ../inner added"),
                0);
  assert_string_equal(places("--since main"), "added/a.cc:1 loose/a.cc:1 s b/b.cc:2 s b/in/a.cc:3");
}

static void a_baseline_may_have_stray_blanks(void **state) {
  (void)state;
  put("a.cc", CPP_FUNCTION("f") CPP_FUNCTION("g") CPP_FUNCTION("h"));
  put("base", "# tensormod baseline, version 1 \n \n\t\r\n  # why\n"
              "a.cc\t" RULE "\tf\ty=at::zeros_like(x) \t \r\n"
              "\xEF\xBB\xBF# tensormod baseline, version 1\t\n"
              "a.cc \t " RULE " \tg\t y=at::zeros_like(x)\n  ");
  assert_string_equal(places("--baseline base"), "a.cc:3");
  put("base", " \n");
  assert_string_equal(places("--baseline base"), "a.cc:1 a.cc:2 a.cc:3");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(cpp_comments_suppress_by_rule),
      SCRATCH_TEST(python_comments_suppress_by_rule),
      SCRATCH_TEST(unused_suppressions_are_reported_on_request),
      SCRATCH_TEST(a_baseline_outlives_moves_and_fails_on_new_findings),
      SCRATCH_TEST(a_baseline_outlives_a_python_formatter),
      SCRATCH_TEST(a_fix_does_not_bring_out_a_hidden_finding),
      SCRATCH_TEST(a_partial_run_keeps_the_rest_of_a_baseline),
      SCRATCH_TEST(a_baseline_follows_a_renamed_file),
      SCRATCH_TEST(lines_that_excuse_nothing_are_reported),
      SCRATCH_TEST(a_bad_baseline_is_refused_and_not_overwritten),
      SCRATCH_TEST(since_keeps_to_changed_lines),
      SCRATCH_TEST(since_follows_a_finding_to_its_notes),
      SCRATCH_TEST(since_looks_into_submodules),
      SCRATCH_TEST(a_baseline_may_have_stray_blanks),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
