// Ignored files stay unread, whatever state git is in.
#include "tests/support/findings.h"

static void put_checkout(void) {
  put(".gitignore", "/src/made.cc\n");
  put("src/made.cc", CPP_FUNCTION("f"));
  put("src/own.cc", CPP_FUNCTION("f"));
  assert_status(shell(GIT_INIT " && " GIT_COMMIT), 0);
}

static void a_hook_in_a_linked_worktree_spares_ignored_files(void **state) {
  (void)state;
  put_checkout();
  put(".git/hooks/pre-commit",
      "#!/bin/sh\ntest -n \"$GIT_DIR\" && tensormod fix --clang never src\n");
  assert_status(shell("chmod +x .git/hooks/pre-commit && git worktree add -q ../linked && "
                      "cp src/made.cc ../linked/src && cd ../linked && "
                      "git commit -q --allow-empty -m step"),
                0);
  assert_contains(get("../linked/src/own.cc"), "Preserve");
  assert_string_equal(get("../linked/src/made.cc"), CPP_FUNCTION("f"));
}

static void a_checkout_that_git_refuses_is_not_read(void **state) {
  (void)state;
  put_checkout();
  static const char *const rows[][2] = {
      {"GIT_TEST_ASSUME_DIFFERENT_OWNER=1 GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1",
       "dubious ownership"},
      {"PATH=/absent", "git cannot be run"},
      {"echo junk >.git/index;", "index"},
  };
  for (size_t i = 0; i < TM_COUNT(rows); i++) {
    Result result = shell("%s " TENSORMOD " fix --clang never src", rows[i][0]);
    assert_status(result, 2);
    assert_contains(result.err, rows[i][1]);
    assert_string_equal(get("src/made.cc"), CPP_FUNCTION("f"));
  }
  assert_string_equal(places("src/own.cc"), "src/own.cc:1");
}

static void nested_checkouts_keep_their_own_ignores(void **state) {
  (void)state;
  put("all/.gitignore", "*\n");
  put("all/made.cc", CPP_FUNCTION("f"));
  put("copied/.git", "gitdir: ../gone\n");
  put("copied/own.cc", CPP_FUNCTION("f"));
  assert_status(shell("git init -q all"), 0);
  assert_string_equal(places(""), "copied/own.cc:1");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(a_hook_in_a_linked_worktree_spares_ignored_files),
      SCRATCH_TEST(a_checkout_that_git_refuses_is_not_read),
      SCRATCH_TEST(nested_checkouts_keep_their_own_ignores),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
