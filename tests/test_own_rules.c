// Rule files, as docs/own-rules.md describes them.
#include "rules/engine/rule_files.h"
#include "rules/table/table.h"
#include "tests/support/scratch.h"

static void put_rule(const char *language, const char *keys) {
  put("team.yaml", TEXT("version: 1\nrules:\n  - {name: ours, message: why, language: %s, %s}\n",
                        language, keys));
}

static void expect_fix(const char *path, const char *keys, const char *before, const char *after) {
  put_rule(tm_str_ends(tm_str(path), ".py") ? "python" : "cpp", keys);
  put(path, before);
  assert_in_range(shell("tensormod fix --rules team.yaml --clang never %s", path).status, 0, 1);
  assert_string_equal(get(path), after);
  assert_string_equal(
      shell(
          "tensormod fix --rules team.yaml --clang never --diff --format concise %s 2>&1 | grep ^+",
          path)
          .out,
      "");
}

static void renames_cpp_calls(void **state) {
  (void)state;
#define SPARED                                                                                     \
  "namespace k { void go(int); }\nvoid h() { go(1); x.go(1); other::go(1); int go = k::go_on(1); " \
  "}\n"
  expect_fix("a.cc", "call: 'k::go', rename: run",
             SPARED "namespace k { void f() { go(1); } }\nnamespace n = k;\nvoid g() { k::go(2); "
                    "n::go<int>(3); }\n",
             SPARED "namespace k { void f() { k::run(1); } }\nnamespace n = k;\nvoid g() { "
                    "k::run(2); k::run<int>(3); }\n");
  expect_fix("b.cc", "method: old, rename: fresh",
             "void f() { a.old(); b->old(1); old(); a.old = 1; }\n",
             "void f() { a.fresh(); b->fresh(1); old(); a.old = 1; }\n");
}

static void renames_python_calls_through_imports(void **state) {
  (void)state;
  expect_fix("a.py", "call: torch.qr, rename: torch.linalg.qr",
             "import torch as th\nfrom torch import qr as q\nimport numpy\nth.qr(x), q(x), "
             "numpy.qr(x), qr(x)\n",
             "import torch as th\nfrom torch import qr as q\nimport numpy\nth.linalg.qr(x), "
             "th.linalg.qr(x), numpy.qr(x), qr(x)\n");
  expect_fix("b.py", "call: lib.old, rename: fresh", "from lib import old\nold(1)\n",
             "from lib import fresh\nfrom lib import old\nfresh(1)\n");
  expect_fix("c.py", "call: lib.old, rename: fresh", "from lib import old\nfresh = old(1)\n",
             "from lib import old\nfresh = old(1)\n");
}

static void rewrites_python_calls(void **state) {
  (void)state;
  expect_fix("a.py", "call: lib.add, parameters: 'a, b=1', write: $a + $b",
             "import lib\nlib.add(x or y) * lib.add(b=2, a=x), lib.add(), lib.add(*x)\n",
             "import lib\n((x or y) + 1) * (x + 2), lib.add(), lib.add(*x)\n");
  expect_fix("b.py", "call: lib.old, parameters: 'a=, b=', write: 'lib.fresh(a=$a, b=$b)'",
             "import lib as l\nl.old(), l.old(1), l.old(b=2), l.old(b=f(), a=g())\n",
             "import lib as l\nl.fresh(), l.fresh(a=1), l.fresh(b=2), l.old(b=f(), a=g())\n");
  put("c.py", "import torch\nw, _ = torch.symeig(x, upper=False)\n");
  shell("(echo 'version: 1'; echo 'rules:'; sed -n '/- name: old-eig/,/message/p' " PROJECT_ROOT
        "/docs/own-rules.md) >team.yaml && tensormod fix c.py --rules team.yaml --select "
        "old-eigenvalues");
  assert_string_equal(get("c.py"), "import torch\nw = torch.linalg.eigvalsh(x, UPLO=\"L\")\n");
}

static void adds_missing_arguments(void **state) {
  (void)state;
  expect_fix(
      "a.py", "call: torch.load, add-argument: 'True', keyword: safe, position: 3",
      "import torch\ntorch.load(p)\ntorch.load(\n    p,\n)\ntorch.load(p, safe=False), "
      "torch.load(p, m, s), torch.load(p, **more)\n",
      "import torch\ntorch.load(p, safe=True)\ntorch.load(\n    p,\n    "
      "safe=True,\n)\ntorch.load(p, safe=False), torch.load(p, m, s), torch.load(p, **more)\n");
  expect_fix("a.cc", "call: fill, arguments: 2, add-argument: stream",
             "void f() { fill(g<1, 2>(x), {1, 2}); fill(a, b, s); fill(a, rest...); }\n",
             "void f() { fill(g<1, 2>(x), {1, 2}, stream); fill(a, b, s); fill(a, rest...); }\n");
  expect_fix("b.cc", "call: fill, arguments: 1, add-argument: stream, position: 1",
             "void f() { fill(a); }\n", "void f() { fill(stream, a); }\n");
}

static void forbids_calls_under_their_own_name(void **state) {
  (void)state;
  put_rule("cpp", "call: 'cudaDevice*', severity: error");
  put("a.cu", "void f() {\n  cudaDeviceReset();\n  cudaDeviceReset(); // tensormod: ignore[ours]\n "
              " log(\"cudaDeviceReset()\");\n}\n");
  Result result = shell("tensormod check --rules team.yaml --format concise --select ours");
  assert_status(result, 1);
  assert_string_equal(result.out, "a.cu:2:3: ours: why\n");
  assert_contains(shell("tensormod check --rules team.yaml").out, "error[ours]: why");
  assert_status(shell("tensormod check --rules team.yaml --ignore ours"), 0);
  assert_status(shell("tensormod check"), 0);
}

static void put_many_rules(int count) {
  assert_status(shell("(printf 'version: 1\\nlanguage: cpp\\nrules:\\n'; for i in $(seq %d); do "
                      "echo \"- {name: r$i, call: f$i, rename: g$i, message: m}\"; done; "
                      "echo '- {name: last, include: old.h, message: m}') >team.yaml",
                      count),
                0);
}

static void there_can_be_thousands_of_names(void **state) {
  (void)state;
  put("a.cc", "#include <old.h>\nvoid h() {\n  f1();\n  f70();\n  f71();\n  f2000(); // tensormod: "
              "ignore[r2000]\n  f3000;\n}\n");
  put(".tensormod.yaml", "rule-files: [team.yaml]\nclang: never\nseverity:\n  r71: error\n");
  put_many_rules(3000);
  assert_string_equal(shell("tensormod check --format concise --ignore r70").out,
                      "a.cc:1:11: last: m\na.cc:3:3: r1: m\na.cc:5:3: r71: m\n");
  assert_contains(shell("tensormod check --select r71").out, "error[r71]");
  assert_status(shell("tensormod fix --select r70"), 0);
  assert_contains(get("a.cc"), "f1();\n  g70();\n  f71();");
  put_many_rules(TM_MOST_RULES);
  assert_contains(shell("tensormod check").err, "there can be 4096 rules in all");
}

static void the_manuals_example_works(void **state) {
  (void)state;
  put("a.py", "import torch\ntorch.load(p)\n");
  put("a.cc", "void f() { kernels::launch(); cudaThreadSynchronize(); }\n");
  Result result = shell(
      "sed -n '/^version/,/^```/p' " PROJECT_ROOT "/docs/own-rules.md | sed '$d' >team.yaml &&"
      "tensormod fix --rules team.yaml --clang never --format concise | cut -d' ' -f2");
  assert_string_equal(result.out, "no-device-sync:\nsafe-load:\n");
  assert_contains(get("a.cc"), "kernels::launch_on_stream()");
}

static void names_the_line_and_cause_of_a_bad_file(void **state) {
  (void)state;
#define HEAD "version: 1\nlanguage: cpp\nrules:\n  - name: ours\n    message: why\n"
  static const char *const bad[][2] = {
      {"rules: []\n", "team.yaml:1: a rule file starts with `version: 1`"},
      {"rules: []\nversion: 2\n", "team.yaml:2: this tensormod reads rule files of version 1"},
      {"version: 1\nrules: none\n", "team.yaml:2: `rules` must be a list"},
      {"version: 1\nrules:\n  - call: f\n", "team.yaml:3: the rule needs `language`"},
      {"version: 1\nrules:\n  - {call: f, language: cpp, name: n}\n",
       "team.yaml:3: the rule needs a `message`"},
      {"version: 1\nrules:\n  - {call: f, language: cpp, name: unparsed, message: m}\n",
       "team.yaml:3: `unparsed` is a built-in rule"},
      {HEAD, "team.yaml:4: the rule needs one of: call"},
      {HEAD "    cal: f\n", "team.yaml:6: unknown key `cal`"},
      {HEAD "    call:\n", "team.yaml:6: `call` has no value"},
      {HEAD "    call: torch.load\n", "team.yaml:6: `torch.load` is not a name"},
      {HEAD "    call: '*'\n", "team.yaml:6: `*` is not a name"},
      {HEAD "    call: f\n    method: g\n", "team.yaml:7: `call` and `method` need an entry each"},
      {HEAD "    call: f\n    rename: f\n", "team.yaml:7: `rename` is the old name"},
      {HEAD "    call: f\n    add-argument: x\n", "team.yaml:7: `add-argument` needs `arguments`"},
      {HEAD "    call: f\n    arguments: two\n", "team.yaml:7: `arguments` must be a number"},
      {HEAD "    call: f\n    removed: soon\n", "team.yaml:7: `removed` must be a release"},
      {HEAD "    call: f\n    help-by-ending: {f: [x]}\n", "team.yaml:7: `help-by-ending` must be"},
      {HEAD "    call: f\n    write: g()\n", "team.yaml:7: `write` needs `call` or `symbol`, and"},
      {HEAD "    language: python\n    call: f\n    write: g($a)\n",
       "team.yaml:8: `$a` is not one of"},
      {HEAD "    language: python\n    call: f\n    write: g()\n    parameters: a b\n",
       "team.yaml:9: `parameters` must be"},
      {HEAD "   call: [f\n", "team.yaml:6: invalid YAML"},
  };
  for (size_t i = 0; i < TM_COUNT(bad); i++) {
    put("team.yaml", bad[i][0]);
    Result result = shell("tensormod check --rules team.yaml");
    assert_status(result, 2);
    assert_contains(result.err, bad[i][1]);
  }
}

static const TmRule *load_rule(const char *keys) {
  TmRuleSet rules = {0};
  TmError err;
  put_rule("cpp", keys);
  assert_true(tm_load_rule_file("team.yaml", &rules, &err));
  assert_true(tm_set_has_any(&rules, tm_str("ours")));
  return tm_rules[tm_rule_position(tm_str("ours"))];
}

// The language server loads its files again and again.
static void a_file_is_read_anew_only_when_it_changes(void **state) {
  (void)state;
  const char *summary = load_rule("call: first")->summary;
  assert_ptr_equal(load_rule("call: first")->summary, summary);
  const TmRule *rule = load_rule("call: second");
  assert_string_equal(rule->table(rule)->words, "second ");
  rule = load_rule("call: first");
  assert_string_equal(rule->table(rule)->words, "first ");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(renames_cpp_calls),
      SCRATCH_TEST(a_file_is_read_anew_only_when_it_changes),
      SCRATCH_TEST(renames_python_calls_through_imports),
      SCRATCH_TEST(rewrites_python_calls),
      SCRATCH_TEST(adds_missing_arguments),
      SCRATCH_TEST(forbids_calls_under_their_own_name),
      SCRATCH_TEST(there_can_be_thousands_of_names),
      SCRATCH_TEST(the_manuals_example_works),
      SCRATCH_TEST(names_the_line_and_cause_of_a_bad_file),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
