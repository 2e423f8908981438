#include "cli/choices.h"

#include "rules/engine/rule_files.h"
#include "rules/formats/add_format.h"

enum { LONGEST_NAME = 64, NEAR_MISS = 3 };

static size_t edit_distance(TmStr a, TmStr b) {
  if (b.len >= LONGEST_NAME) return SIZE_MAX;
  size_t row[LONGEST_NAME];
  for (size_t j = 0; j <= b.len; j++) row[j] = j;
  for (size_t i = 0; i < a.len; i++) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.len; j++) {
      size_t replaced = diagonal + (a.at[i] != b.at[j - 1]),
             shifted = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
      diagonal = row[j];
      row[j] = replaced < shifted ? replaced : shifted;
    }
  }
  return row[b.len];
}

bool tm_fail_unknown(TmError *err, const char *what, TmStr given, const char *known) {
  TmStr nearest = {0}, name;
  size_t best = NEAR_MISS + 1;
  for (TmStr rest = tm_str(known); tm_str_split(&rest, ' ', &name);) {
    size_t distance = edit_distance(given, name);
    if (distance < best && distance < name.len / 2 + 1) best = distance, nearest = name;
  }
  if (nearest.len)
    return tm_fail(err, "unknown %s `%.*s`; did you mean `%.*s`?", what, TM_FMT(given),
                   TM_FMT(nearest));
  return tm_fail(err, "unknown %s `%.*s`; expected one of: %s", what, TM_FMT(given), known);
}

const char *tm_rule_names(TmArena *arena) {
  char *buffer = NULL;
  for (size_t i = 0; tm_rules[i]; i++) tm_appendf(&buffer, " %s", tm_rules[i]->name);
  const char *names = tm_format(arena, TM_GROUPS "%.*s", TM_FMT(tm_buffer_str(buffer)));
  arrfree(buffer);
  return names;
}

bool tm_find_rule(TmStr name, TmRuleSet *rules, TmError *err) {
  TmArena arena = {0};
  bool ok = tm_add_rules(rules, name) || tm_fail_unknown(err, "rule", name, tm_rule_names(&arena));
  tm_arena_free(&arena);
  return ok;
}

static bool parse_rules(const char *list, TmRuleSet *rules, TmError *err) {
  if (!*list) return tm_fail(err, "the list of rules is empty");
  for (TmStr rest = tm_str(list), name; tm_str_split(&rest, ',', &name);) {
    while (tm_str_starts(name, " ")) name = tm_str_from(name, 1);
    if (!tm_find_rule(name, rules, err)) return false;
  }
  return true;
}

static bool parse_release(const char *text, TmRelease *release, TmError *err) {
  char *end;
  long major = strtol(text, &end, 10),
       minor = *end == '.' && end[1] >= '0' && end[1] <= '9' ? strtol(end + 1, &end, 10) : -1;
  if (end == text || major < 0 || major > 9 || minor < 0 || minor > 99 || (*end && *end != '.') ||
      major + minor == 0)
    return tm_fail(err, "`torch` takes a release such as 1.4 or 2.10, not `%s`", text);
  *release = 100 * major + minor;
  return true;
}

int tm_pick(const char *what, const char *given, const char *known, TmError *err) {
  int position = 0;
  for (TmStr rest = tm_str(known), name; tm_str_split(&rest, ' ', &name); position++)
    if (tm_str_is(name, given)) return position;
  tm_fail_unknown(err, what, tm_str(given), known);
  return -1;
}

static bool parse_switch(const char *key, const char *text, TmSwitch *value, TmError *err) {
  *value = tm_str_in(tm_str(text), "true True TRUE yes on") ? TM_ON : TM_OFF;
  return *value == TM_ON || tm_str_in(tm_str(text), "false False FALSE no off") ||
         tm_fail(err, "`%s` takes true or false, not `%s`", key, text);
}

// Calls are matched by their last name, so `ext::check` and `utils.check` mean `check`.
static bool add_check(TmChoices *choices, TmArena *arena, const char *text, TmError *err) {
  TmStr name = tm_str_last_part(tm_str(text), ":.");
  bool is_name = name.len;
  for (size_t i = 0; i < name.len; i++) is_name &= tm_is_word_byte(name.at[i]);
  const char *known = choices->contiguity_checks;
  choices->contiguity_checks = known ? tm_format(arena, "%s %s", known, name.at) : name.at;
  return is_name || tm_fail(err, "`%s` is not the name of a function or macro", text);
}

bool tm_choose(TmChoices *choices, TmArena *arena, const char *key, const char *value,
               TmError *err) {
  TmStr name = tm_str(key);
  if (tm_str_is(name, "select")) {
    choices->has_selection = true;
    return parse_rules(value, &choices->selected, err);
  }
  if (tm_str_is(name, "extend-select")) return parse_rules(value, &choices->added, err);
  if (tm_str_is(name, "rules")) return tm_load_rule_file(value, &choices->own, err);
  if (tm_str_is(name, "ignore")) return parse_rules(value, &choices->ignored, err);
  if (tm_str_is(name, "torch")) return parse_release(value, &choices->release, err);
  if (tm_str_is(name, "spelling")) return tm_parse_spelling(value, &choices->spelling, err);
  if (tm_str_is(name, "assume-strided"))
    return parse_switch(key, value, &choices->assume_strided, err);
  if (tm_str_is(name, "views-of-parameters"))
    return parse_switch(key, value, &choices->views_of_parameters, err);
  if (tm_str_is(name, "clang-format")) return parse_switch(key, value, &choices->clang_format, err);
  return add_check(choices, arena, value, err);
}

void tm_choices_merge(TmChoices *choices, const TmChoices *over) {
  if (over->has_selection) {
    choices->has_selection = true;
    choices->selected = over->selected;
    choices->added = choices->ignored = (TmRuleSet){0};
  }
  choices->own |= over->own;
  // A file named after a selection would otherwise be loaded for nothing.
  if (!over->has_selection) choices->added |= over->own;
  choices->added |= over->added;
  choices->ignored = (choices->ignored & ~over->added) | over->ignored;
  choices->warnings = (choices->warnings & ~over->errors) | over->warnings;
  choices->errors = (choices->errors & ~over->warnings) | over->errors;
  if (over->release) choices->release = over->release;
  if (over->assume_strided) choices->assume_strided = over->assume_strided;
  if (over->clang_format) choices->clang_format = over->clang_format;
  if (over->views_of_parameters) choices->views_of_parameters = over->views_of_parameters;
  if (over->spelling.cpp) choices->spelling = over->spelling;
  if (over->contiguity_checks) choices->contiguity_checks = over->contiguity_checks;
}

void tm_choices_apply(const TmChoices *choices, TmSettings *settings) {
  settings->release = choices->release ? choices->release : TM_CURRENT_RELEASE;
  TmRuleSet rules = choices->has_selection ? choices->selected : choices->own;
  if (choices->has_selection)
    tm_add_rules(&rules, tm_str("unparsed"));
  else
    tm_add_default_rules(&rules, settings->release);
  settings->rules = (rules | choices->added) & ~choices->ignored;
  settings->named = choices->selected | choices->added;
  settings->views_of_parameters = choices->views_of_parameters == TM_ON;
  settings->warnings = choices->warnings;
  settings->errors = choices->errors;
  settings->assume_strided = choices->assume_strided == TM_ON;
  settings->runs_clang_format = choices->clang_format == TM_ON;
  settings->spelling =
      choices->spelling.cpp ? choices->spelling : tm_default_spelling(settings->release);
  settings->contiguity_checks = choices->contiguity_checks;
}
