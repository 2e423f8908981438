// bench/survive, on the real code that CI's packages bring.
#include "tests/support/scratch.h"

#define SURVIVE PROJECT_ROOT "/bench/survive"

static void pytorchs_python_and_headers_end_cleanly(void **state) {
  (void)state;
  // Folders named dist-packages are skipped, but not what lies under one that is given.
  Result result = shell("SECONDS_FOR_A_RUN=120 " SURVIVE " " TENSORMOD
                        " /usr/lib/python3/dist-packages/torch /usr/include/{ATen,c10,torch}");
  print_message("%s", result.out);
  assert_status(result, 0);
  assert_contains(result.out, "4 of 4 ended cleanly");
  assert_status(shell("tensormod check --clang never /usr/lib/python3/dist-packages/torch/optim"),
                1);
}

static void each_bad_end_fails_the_run(void **state) {
  (void)state;
  static const char *const rows[][2] = {
      {"kill -SEGV $$", "CRASHED"}, {"exec sleep 60", "STALLED"}, {"exit 2", "FAILED"}};
  for (size_t i = 0; i < TM_COUNT(rows); i++) {
    put("tool", TEXT("#!/bin/sh\ncase \"$*\" in fix*bad) %s;; esac\n", rows[i][0]));
    Result result = shell("chmod +x tool && SECONDS_FOR_A_RUN=2 " SURVIVE " ./tool bad good");
    assert_status(result, 1);
    assert_contains(result.out, rows[i][1]);
    assert_contains(result.out, "1 of 2 ended cleanly");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(pytorchs_python_and_headers_end_cleanly),
      SCRATCH_TEST(each_bad_end_fails_the_run),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
