#include "tests/support/findings.h"

const char *places(const char *flags) {
  Result result = shell("tensormod check --clang never --format concise %s >../found", flags);
  const char *found = shell("cut -d: -f1,2 ../found | paste -sd' ' | tr -d '\\n'").out;
  assert_status(result, *found != 0);
  return found;
}

json_t *parsed(const char *text) {
  static json_t *last;
  json_decref(last);
  last = json_loads(text, 0, NULL);
  if (!last) fail_msg("not JSON: %s", text);
  return last;
}

const char *field(json_t *value, const char *steps) {
  for (TmStr rest = tm_str(steps), step; tm_str_split(&rest, '.', &step);)
    value = json_is_array(value) ? json_array_get(value, strtol(step.at, NULL, 10))
                                 : json_object_getn(value, step.at, step.len);
  if (!value) return "(absent)";
  if (json_is_string(value)) return json_string_value(value);
  char *text = json_dumps(value, JSON_ENCODE_ANY), *copy = TEXT("%s", text);
  free(text);
  return copy;
}
