// Runs each case in tests/cases/RULE/: a file, or a folder of files. See docs/development.md.
#include "base/json.h"
#include "tests/support/scratch.h"

#include <glob.h>
#include <stdio.h>

static const char marker[] = "<- ";

typedef struct {
  const char *path, *flags;
} Case;

static Case copy_case(const char *path) {
  assert_status(shell("if [ -d '%s' ]; then cp -r '%s'/. .; else cp '%s' .; fi", path, path, path),
                0);
  TmStr rule = tm_str_last_part(tm_str(tm_parent(scratch_arena(), path)), "/");
  const char *extra = shell("grep -rhoP 'flags: \\K.*' . | tr -d '\\r\\n'").out;
  return (Case){path, TEXT("--clang never --select %.*s %s", TM_FMT(rule), extra)};
}

// Crosses the first of the line's expectations that the finding meets off the list.
static bool cross_off(char *expected, const json_t *finding) {
  const json_t *fix = json_object_get(finding, "fix");
  const char *place = TEXT("\n./%s:%lld:", tm_json_get(finding, "path"),
                           json_integer_value(json_object_get(finding, "line")));
  const char *said = TEXT("%s %s", tm_json_get(finding, "message"), tm_json_get(fix, "reason"));
  for (char *at = expected; (at = strstr(at + (at > expected), place)); at++) {
    TmStr rest = {at + strlen(place) + strlen(marker), 0}, grade;
    rest.len = strcspn(rest.at, "\r\n");
    tm_str_split(&rest, ':', &grade);
    while (tm_str_ends(grade, " ")) grade.len--;
    while (tm_str_ends(rest, " ")) rest.len--;
    if (!tm_str_is(grade, tm_json_get(fix, "grade")) ||
        !strstr(said, tm_copy(scratch_arena(), tm_str_from(rest, rest.len > 0))))
      continue;
    at[1] = '-';
    return true;
  }
  return false;
}

static void expect_findings(Case sample) {
  char *expected = TEXT(
      "\n%s",
      shell("grep -rnoaP '%s(safe|if-strided|unsafe|none)\\b((?!<- |\\*/|\\\\\\\\).)*' .", marker)
          .out);
  Result result = shell("tensormod check %s --format json", sample.flags);
  assert_status(result, expected[1] != 0);
  json_t *findings = json_loads(result.out, 0, NULL), *finding;
  assert_true(json_is_array(findings));
  size_t index, wrong = 0;
  json_array_foreach(findings, index, finding) {
    if (cross_off(expected, finding)) continue;
    const json_t *fix = json_object_get(finding, "fix");
    fprintf(stderr, "unexpected: %s:%lld: %s: %s (%s)\n", tm_json_get(finding, "path"),
            json_integer_value(json_object_get(finding, "line")), tm_json_get(fix, "grade"),
            tm_json_get(finding, "message"), tm_json_get(fix, "reason"));
    wrong++;
  }
  json_decref(findings);
  for (const char *at = expected; (at = strstr(at, "\n./")); at++, wrong++)
    fprintf(stderr, "not found: %.*s\n", (int)strcspn(at + 1, "\n"), at + 1);
  assert_int_equal(wrong, 0);
}

// Returns the patch.
static const char *expect_consistent_fixes(Case sample) {
  Result preview = shell("tensormod fix %s --unsafe-fixes --diff", sample.flags);
  assert_in_range(preview.status, 0, 1);
  put("../patch", preview.out);
  assert_status(shell("rm -rf ../patched && cp -r . ../patched && cd ../patched && git apply "
                      "--allow-empty --whitespace=nowarn ../patch"),
                0);
  Result fixed = shell("tensormod fix %s --unsafe-fixes", sample.flags);
  assert_in_range(fixed.status, 0, 1);
  assert_null(strstr(fixed.out, "would not parse"));
  assert_status(shell("diff -r . ../patched"), 0);
  assert_string_equal(shell("tensormod fix %s --unsafe-fixes --diff", sample.flags).out, "");
  assert_status(shell("find . -name '*.py' -print0 | xargs -0 -r -n1 python3 -m ast >/dev/null"),
                0);
  return preview.out;
}

static void expect_snapshot(Case sample, const char *patch) {
  put("../patch", patch);
  const char *edits = shell("grep -aE '^[-+]' ../patch | grep -av '^--- a/'").out,
             *snapshot = TEXT("%s.edits", sample.path);
  if (getenv("TENSORMOD_UPDATE_SNAPSHOTS") && *edits) put(snapshot, edits);
  assert_string_equal(edits, tm_exists(snapshot) ? get(snapshot) : "");
}

static void run_case(void **state) {
  Case sample = copy_case(*state);
  expect_findings(sample);
  expect_snapshot(sample, expect_consistent_fixes(sample));

  // As Windows saves it, the same is found and the same is written.
  static const char to_windows[] =
      "find . -type f -exec sed -i 's/$/\\r/; 1s/^/\\xEF\\xBB\\xBF/' {} +";
  assert_status(
      shell("%s && rm -rf ../fixed && cp -r . ../fixed && find . -mindepth 1 -delete", to_windows),
      0);
  copy_case(*state);
  assert_status(shell("%s", to_windows), 0);
  expect_findings(sample);
  expect_consistent_fixes(sample);
  assert_status(shell("diff -r . ../fixed"), 0);
}

// An argument picks the cases whose paths match it, as in `test_cases '*output*'`.
int main(int argc, char **argv) {
  glob_t found;
  if (glob(PROJECT_ROOT "/tests/cases/*/*", 0, NULL, &found) != 0) return 1;
  struct CMUnitTest *tests = NULL;
  for (size_t i = 0; i < found.gl_pathc; i++) {
    char *path = found.gl_pathv[i];
    if (!tm_str_ends(tm_str(path), ".edits"))
      arrput(tests, ((struct CMUnitTest){path + strlen(PROJECT_ROOT "/tests/cases/"), run_case,
                                         enter_scratch, leave_scratch, path}));
  }
  if (argc > 1) cmocka_set_test_filter(argv[1]);
  int failed = _cmocka_run_group_tests("cases", tests, arrlenu(tests), NULL, NULL);
  arrfree(tests);
  globfree(&found);
  return failed != 0;
}
