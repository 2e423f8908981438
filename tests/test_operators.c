// The operator table, row by row on real PyTorch.
#include "analyzer/meaning/tensor_api.h"
#include "tests/support/scratch.h"
#include "tests/support/torch.h"

static Result check_rows(const char *rows) {
  Result result = shell(TORCH_PYTHON " " PROJECT_ROOT "/tests/programs/operators.py %s", rows);
  assert_status(result, 0);
  return result;
}

static void each_row_holds(void **state) {
  (void)state;
  static const char *const claims[TM_API_KINDS] = {
      [TM_API_FACTORY] = "factory", [TM_API_FACTORY_1D] = "vector", [TM_API_LIKE] = "keeps",
      [TM_API_CLONE] = "keeps",     [TM_API_CONVERT] = "keeps",     [TM_API_ELEMENTWISE] = "keeps",
      [TM_API_COMPUTE] = "packs",   [TM_API_CONTIGUOUS] = "packs",  [TM_API_VIEW] = "views",
      [TM_API_PERMUTE] = "views",   [TM_API_PART] = "views",        [TM_API_EXPAND] = "views",
      [TM_API_ALIAS] = "views",     [TM_API_SPLIT] = "views",       [TM_API_BY_COLUMNS] = "columns",
      [TM_API_SORT] = "keeps",      [TM_API_SELECT] = "packs"};
  const char *rows = TEXT("'strided %s'", tm_strided_only_methods);
  for (int api = 0; api < TM_API_KINDS; api++)
    if (claims[api]) rows = TEXT("%s '%s %s'", rows, claims[api], tm_api_names(api));
  const char *said = check_rows(rows).out;
  if (strstr(said, "FAILS")) fail_msg("%s", said);
  assert_true(count_of(said, "holds") > 100);
}

static void a_wrong_row_fails(void **state) {
  (void)state;
  assert_int_equal(
      count_of(check_rows("'keeps contiguous' 'packs clone' 'views abs' 'strided t'").out, "FAILS"),
      4);
}

int main(void) {
  const struct CMUnitTest tests[] = {SCRATCH_TEST(each_row_holds), SCRATCH_TEST(a_wrong_row_fails)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
