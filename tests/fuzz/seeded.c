// Feeds a fuzz target the test cases, cut and spliced at random from a fixed seed.
#include "tests/fuzz/target.h"
#include "tests/support/scratch.h"

#include <glob.h>

enum { ROUNDS = 30, MOST_SPLICES = 6, LONGEST_SPLICE = 24 };

static void spliced_cases_keep_the_properties(void **state) {
  (void)state;
  unsigned short seed[3] = {1, 2, 3};
  glob_t found;
  assert_int_equal(glob(PROJECT_ROOT "/tests/cases/*/*.{cpp,cc,cu,py}", GLOB_BRACE, NULL, &found),
                   0);
  for (size_t i = 0; i < found.gl_pathc * ROUNDS; i++) {
    char *text = TEXT("%s", get(found.gl_pathv[i / ROUNDS]));
    size_t size = strlen(text);
    for (long splices = nrand48(seed) % MOST_SPLICES; splices && size > LONGEST_SPLICE; splices--) {
      size_t to = nrand48(seed) % (size - LONGEST_SPLICE),
             from = nrand48(seed) % (size - LONGEST_SPLICE);
      memmove(text + to, text + from, nrand48(seed) % LONGEST_SPLICE);
    }
    size_t start = i % 3 ? 0 : nrand48(seed) % size;
    assert_int_equal(
        LLVMFuzzerTestOneInput((uint8_t *)text + start, size - start - (size - start ? i % 2 : 0)),
        0);
  }
  globfree(&found);
}

int main(void) {
  const struct CMUnitTest tests[] = {SCRATCH_TEST(spliced_cases_keep_the_properties)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
