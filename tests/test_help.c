// The man page and the completions, which are made from the help texts.
#include "cli/commands.h"
#include "cli/help.h"
#include "tests/support/scratch.h"

static void every_flag_in_the_help_is_accepted(void **state) {
  (void)state;
  const char *page = shell("tensormod manual | sed 's/\\\\-/-/g'").out;
  for (size_t i = 0; tm_commands[i]; i++) {
    const char *script = "";
    TmFlagHelp *flags = tm_flags_in_help(scratch_arena(), tm_commands[i]->help);
    TM_EACH(flag, flags) {
      assert_contains(page, TEXT("\\fB\\&%.*s\\fR", TM_FMT(flag->name)));
      script = TEXT("%stensormod %s --help %.*s 2>&1 >/dev/null\n", script, tm_commands[i]->name,
                    TM_FMT(flag->name));
    }
    size_t with_values = 0;
    TM_EACH(flag, flags) with_values += flag->value.len > 0;
    const char *errors = shell("%s", script).out;
    assert_int_equal(count_of(errors, "needs a value"), with_values);
    assert_int_equal(count_of(errors, "\n"), with_values);
    arrfree(flags);
  }
}

static const char *completed(const char *words) {
  return shell("source <(tensormod completions bash); COMP_WORDS=(tensormod %s); "
               "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _tensormod; echo -n ${COMPREPLY[@]}",
               words)
      .out;
}

static void bash_completes_commands_flags_and_values(void **state) {
  (void)state;
  assert_string_equal(completed("ch"), "check");
  assert_string_equal(completed("fix . --pat"), "--patches");
  assert_string_equal(completed("check --format s"), "sarif");
  assert_string_equal(completed("rules like"), "like-missing-format");
  assert_string_equal(completed("check src"), "");
  assert_contains(shell("tensormod completions fsh").err, "did you mean");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(every_flag_in_the_help_is_accepted),
      SCRATCH_TEST(bash_completes_commands_flags_and_values),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
