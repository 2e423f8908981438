// The formats for CI, statistics and standard input.
#include "tests/support/findings.h"

static const char layout_bug[] = "at::Tensor f(at::Tensor x) {\n  auto y = at::empty_like(x);\n"
                                 "  auto c = x.contiguous();\n"
                                 "  g(c.data_ptr<float>(), y.data_ptr<float>(), c.numel());\n"
                                 "  return y;\n}\n";

static json_t *report(const char *flags) {
  return parsed(shell("tensormod check --clang never %s", flags).out);
}

static void sarif_has_fixes_notes_and_lasting_fingerprints(void **state) {
  (void)state;
  put("a b#.py", "import torch\n'\xF0\x9F\x98\x80'; " PYTHON_CALL "\n" PYTHON_CALL "\n");
  put("bug.cc", layout_bug);
  put("wide.cc", "\xFF\xFEx");
  json_t *log = report("--format sarif"), *run = json_array_get(json_object_get(log, "runs"), 0);
  assert_string_equal(field(log, "version"), "2.1.0");
  assert_string_equal(field(run, "invocations.0.executionSuccessful"), "false");
  assert_string_equal(field(run, "tool.driver.rules.0.id"), "like-missing-format");
  assert_string_equal(field(run, "results.0.locations.0.physicalLocation.artifactLocation.uri"),
                      "a%20b%23.py");
  assert_string_equal(field(run, "results.0.locations.0.physicalLocation.region.startColumn"),
                      "16");
  assert_string_equal(
      field(run, "results.0.fixes.0.artifactChanges.0.replacements.0.insertedContent.text"),
      ", memory_format=torch.preserve_format");
  assert_string_equal(field(run, "results.2.ruleId"), "layout-mismatch");
  assert_string_equal(
      field(run, "results.2.relatedLocations.0.physicalLocation.artifactLocation.uri"), "bug.cc");
  assert_string_equal(field(run, "results.2.relatedLocations.0.id"), "1");
  assert_contains(field(run, "results.2.message.text"),
                  TEXT("[%s](1)", field(run, "results.2.relatedLocations.0.message.text")));
  assert_contains(field(run, "tool.driver.rules.0.fullDescription.text"),
                  field(run, "tool.driver.rules.0.shortDescription.text"));
  const char *print = TEXT("%s", field(run, "results.0.partialFingerprints.tensormod/v1"));
  assert_string_not_equal(print, field(run, "results.1.partialFingerprints.tensormod/v1"));
  put("a b#.py", "import torch\n\n\n" PYTHON_CALL "\n");
  assert_string_equal(
      print, field(report("--format sarif"), "runs.0.results.0.partialFingerprints.tensormod/v1"));
}

static void annotations_name_files_from_the_checkout(void **state) {
  (void)state;
  put("sub/a,b:%\n::c.cc", CPP_FUNCTION("f"));
  Result result = shell(GIT_INIT " && cd sub && tensormod check --clang never --format github");
  assert_status(result, 1);
  assert_int_equal(count_of(result.out, "\n"), 1);
  assert_contains(result.out,
                  "::warning title=tensormod (like-missing-format),"
                  "file=sub/a%2Cb%3A%25%0A%3A%3Ac.cc,line=1,endLine=1,col=37,endColumn=47::");
  json_t *issues = report("--format gitlab $PWD/sub");
  assert_string_equal(field(issues, "0.location.path"), "sub/a,b:%\n::c.cc");
  assert_string_equal(field(issues, "0.location.lines.begin"), "1");
  assert_string_equal(field(issues, "0.severity"), "minor");
  assert_int_equal(strlen(field(issues, "0.fingerprint")), 32);
}

static void clean_code_gives_valid_empty_reports(void **state) {
  (void)state;
  put("a.cc", "int i;\n");
  assert_string_equal(field(report("--format sarif"), "runs.0.results"), "[]");
  assert_string_equal(field(report("--format gitlab"), ""), "[]");
  assert_string_equal(shell("tensormod check --format github").out, "");
}

static void statistics_count_each_rule(void **state) {
  (void)state;
  put("a.cc", CPP_FUNCTION("g") CPP_FUNCTION("h"));
  put("bug.cc", layout_bug);
  Result result =
      shell("tensormod check --clang never --statistics --select like-missing-format a.cc");
  assert_status(result, 1);
  assert_string_equal(result.out, "findings  fixable  files  rule\n"
                                  "       2        2      1  like-missing-format\n");
  json_t *rows = report("--statistics --format json");
  assert_string_equal(field(rows, "1.rule"), "layout-mismatch");
  assert_string_equal(field(rows, "1.count"), "1");
  assert_status(shell("tensormod check --statistics --format sarif"), 2);
}

static void standard_input_stands_for_a_file(void **state) {
  (void)state;
  put(".tensormod.yaml", "exclude: [vendor]\noverrides: [{paths: old, torch: 1.4}]\n");
  put("old/a.cc", "int untouched;\n");
  put("../input", CPP_FUNCTION("f"));
  assert_string_equal(places("--stdin-filename new/b.cc - <../input"), "new/b.cc:1");
  Result result = shell("tensormod fix --clang never --stdin-filename old/a.cc <../input");
  assert_status(result, 0);
  assert_contains(result.out, "at::zeros_like(x, at::MemoryFormat::Contiguous)");
  assert_string_equal(get("old/a.cc"), "int untouched;\n");
  assert_string_equal(shell("tensormod fix --stdin-filename vendor/a.cc <../input").out,
                      CPP_FUNCTION("f"));
  assert_string_equal(shell("echo 'x = 1' | tensormod fix --stdin-filename a.py").out, "x = 1\n");
  assert_status(shell("tensormod fix --stdin-filename a.py </dev/null"), 0);
  assert_contains(shell("tensormod check - <../input").err, "--stdin-filename");
  assert_contains(shell("tensormod check --stdin-filename a.txt <../input").err, "extension");
}

static void sarif_has_the_line_hashes_that_github_computes(void **state) {
  (void)state;
  put("a.py", "import torch\r\n\t# \xF0\x9F\x98\x80 caf\xC3\xA9\r\n");
  assert_status(
      shell("for i in 1 2 3 4 5; do echo 'y = torch.ones_like(x) # \xF0\x9F\x98\x80\xC3\xA9"
            " and so on, for a good while'; done >>a.py"),
      0);
  json_t *log = report("--format sarif");
  static const char *const hashes[] = {"82978701aa7a13f2:1", "82978701aa7a13f2:2",
                                       "82978701aa7a13f2:3", "82ad96b4382e35cd:1",
                                       "db62fac5d0b2c4cc:1"};
  for (size_t i = 0; i < TM_COUNT(hashes); i++)
    assert_string_equal(
        field(log, TEXT("runs.0.results.%zu.partialFingerprints.primaryLocationLineHash", i)),
        hashes[i]);
}

static void a_flood_folds_and_bugs_come_last(void **state) {
  (void)state;
  put("a.cc", layout_bug);
  for (int i = 0; i < 12; i++) put(TEXT("b%d.cc", i), CPP_FUNCTION("f"));
  put("c.cc", "#include <ATen/ATen.h>\nvoid f(bool b) { AT_CHECK(b); }\n");
  const char *text = shell("tensormod check --clang never").out;
  assert_contains(text, "13 calls have no memory format");
  assert_null(strstr(text, "[like-missing-format]"));
  assert_contains(text, "[deprecated-api]");
  assert_contains(strstr(text, "[deprecated-api]"), "[layout-mismatch]");
  assert_int_equal(count_of(shell("tensormod check --clang never --select explicit").out,
                            "[like-missing-format]"),
                   13);
  assert_int_equal(json_array_size(report("--format json")), 15);
}

static void a_group_stands_for_its_rules(void **state) {
  (void)state;
  put("a.cc", layout_bug);
  assert_string_equal(places("--clang never --select bugs"), "a.cc:2");
  assert_string_equal(places("--clang never --ignore bugs,explicit"), "");
  put(".tensormod.yaml", "ignore: explicit\nfail-on: error\nseverity:\n  bugs: warning\n");
  assert_status(shell("tensormod check --clang never"), 0);
  put("a.cc", TEXT("// tensormod: ignore-file[bugs]\n%s", layout_bug));
  assert_string_equal(places("--clang never"), "");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(sarif_has_fixes_notes_and_lasting_fingerprints),
      SCRATCH_TEST(annotations_name_files_from_the_checkout),
      SCRATCH_TEST(clean_code_gives_valid_empty_reports),
      SCRATCH_TEST(statistics_count_each_rule),
      SCRATCH_TEST(a_flood_folds_and_bugs_come_last),
      SCRATCH_TEST(a_group_stands_for_its_rules),
      SCRATCH_TEST(standard_input_stands_for_a_file),
      SCRATCH_TEST(sarif_has_the_line_hashes_that_github_computes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
