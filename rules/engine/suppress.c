#include "rules/engine/suppress.h"

#include "rules/engine/rule.h"

typedef enum { THIS_LINE, NEXT_LINE, THIS_OR_NEXT_LINE, WHOLE_FILE, BEGIN, END } Reach;

typedef struct {
  const char *word, *suffix;
  char opener;
  Reach reach;
} Marker;

static const char own_word[] = "tensormod:", tidy_prefix[] = "tensormod-";
static const char *const words[] = {own_word, "NOLINT", "noqa"};

// Longer suffixes first.
static const Marker markers[] = {
    {own_word, "ignore-file", '[', WHOLE_FILE},
    {own_word, "ignore", '[', THIS_OR_NEXT_LINE},
    {"NOLINT", "NEXTLINE", '(', NEXT_LINE},
    {"NOLINT", "BEGIN", '(', BEGIN},
    {"NOLINT", "END", '(', END},
    {"NOLINT", "", '(', THIS_LINE},
    {"noqa", "", ':', THIS_LINE},
};

enum { STATEMENT_LINES = 64 };

bool tm_may_have_suppressions(const TmSource *source) {
  for (size_t i = 0; i < TM_COUNT(words); i++)
    if (tm_str_has(tm_source_all(source), words[i])) return true;
  return false;
}

static const char *skip_blanks(const char *at) { return at + strspn(at, " \t"); }

static bool stands_alone(TmLocator *locator, uint32_t offset) {
  TmSpan line = tm_source_line(locator->source, offset);
  for (uint32_t at = line.start; at < line.end; at++)
    if (tm_is_word_byte(locator->source->text[at]) && !tm_is_in_comment(locator, at)) return false;
  uint32_t first = skip_blanks(locator->source->text + line.start) - locator->source->text;
  return tm_is_in_comment(locator, first);
}

static uint32_t next_code(TmLocator *locator, uint32_t offset) {
  const TmSource *source = locator->source;
  while (offset < source->size &&
         ((unsigned char)source->text[offset] <= ' ' || tm_is_in_comment(locator, offset)))
    offset++;
  return offset;
}

static void add(TmLocator *locator, TmSuppression **found, const Marker *marker, TmSpan span) {
  TmStr rule = tm_source_text(locator->source, span);
  if (tm_str_starts(rule, tidy_prefix) && !tm_names_rules(rule))
    rule = tm_str_from(rule, strlen(tidy_prefix));
  if ((marker->word != own_word && !tm_names_rules(rule)) || !tm_is_in_comment(locator, span.start))
    return;
  uint32_t line = tm_source_position(locator->source, span.start).line;
  if (marker->reach == END) {
    TM_EACH(begun, *found)
      if (!begun->last && tm_str_equal(begun->rule, rule)) begun->last = line;
    return;
  }
  // A stack of such comments shares its line of code.
  if (marker->reach == THIS_OR_NEXT_LINE && stands_alone(locator, span.start))
    line = *found && arrlast(*found).first > line
               ? arrlast(*found).first
               : tm_source_position(locator->source, next_code(locator, span.start)).line;
  line += marker->reach == NEXT_LINE;
  TmSuppression suppression = {rule, span, line, marker->reach == BEGIN ? 0 : line, false};
  if (marker->reach == WHOLE_FILE) suppression.first = 1, suppression.last = UINT32_MAX;
  arrput(*found, suppression);
}

static void read_names(TmLocator *locator, TmSuppression **found, const Marker *marker,
                       const char *at) {
  const char *text = locator->source->text;
  for (;;) {
    const char *name = at = skip_blanks(at + 1);
    while (tm_is_word_byte(*at) || (*at && strchr("-.*/", *at) && marker->opener != ':') ||
           *at == '-')
      at++;
    if (at > name) add(locator, found, marker, (TmSpan){name - text, at - text});
    // flake8 also takes blanks between names.
    if (*skip_blanks(at) == ',')
      at = skip_blanks(at);
    else if (marker->opener != ':' || at == name || *at != ' ')
      return;
  }
}

static void read_marker(TmLocator *locator, TmSuppression **found, const char *word,
                        const char *start) {
  const char *text = locator->source->text, *at = start + strlen(word);
  if (word == own_word) at = skip_blanks(at);
  for (const Marker *marker = markers; marker < markers + TM_COUNT(markers); marker++) {
    if (strcmp(marker->word, word) != 0 || strncmp(at, marker->suffix, strlen(marker->suffix)) != 0)
      continue;
    const char *end = at + strlen(marker->suffix), *opener = skip_blanks(end);
    if (*opener == marker->opener)
      read_names(locator, found, marker, opener);
    else if (word == own_word && !tm_is_word_byte(*end))
      add(locator, found, marker, (TmSpan){start - text, end - text});
    return;
  }
}

TmSuppression *tm_read_suppressions(TmLocator *locator) {
  TmSuppression *found = NULL;
  const char *text = locator->source->text;
  for (size_t i = 0; i < TM_COUNT(words); i++)
    for (const char *at = text; (at = tm_source_find(locator->source, at, tm_str(words[i]))); at++)
      read_marker(locator, &found, words[i], at);
  return found;
}

static uint32_t line_of(TmLocator *locator, uint32_t offset) {
  return tm_source_position(locator->source, offset).line;
}

static size_t first_from_line(const uint32_t *lines, uint32_t line) {
  size_t low = 0, high = arrlenu(lines);
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (lines[middle] < line)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static bool covers(const TmSuppression *suppression, const TmCandidate *candidate) {
  if (!tm_str_in(suppression->rule, TM_GROUPS))
    return tm_str_is(suppression->rule, candidate->rule);
  TmRuleSet covered = {0};
  tm_add_rules(&covered, suppression->rule);
  return tm_set_has_any(&covered, tm_str(candidate->rule));
}

static void hide(TmSuppression *suppression, TmCandidate *candidate) {
  if (covers(suppression, candidate)) candidate->is_hidden = suppression->is_used = true;
}

// A comment with nothing to hide on its line covers the statement that the line is part of, so
// that it goes on working when a formatter wraps the code.
static void hide_in_statement(TmLocator *locator, TmSuppression *suppression,
                              TmCandidate *candidates, const uint32_t *lines) {
  uint32_t line = suppression->first;
  for (size_t i = first_from_line(lines, line > STATEMENT_LINES ? line - STATEMENT_LINES : 0);
       i < arrlenu(lines) && lines[i] <= line + STATEMENT_LINES; i++) {
    if (!covers(suppression, &candidates[i])) continue;
    TmSpan statement = tm_extent(locator, candidates[i].span).statement;
    if (line_of(locator, statement.start) <= line && line <= line_of(locator, statement.end))
      hide(suppression, &candidates[i]);
  }
}

size_t tm_suppress(TmLocator *locator, TmSuppression *suppressions, TmCandidate *candidates) {
  if (!suppressions) return 0;
  uint32_t *lines = NULL;
  TM_EACH(candidate, candidates) arrput(lines, line_of(locator, candidate->span.start));
  TM_EACH(suppression, suppressions) {
    for (size_t i = first_from_line(lines, suppression->first);
         i < arrlenu(lines) && lines[i] <= suppression->last; i++)
      hide(suppression, &candidates[i]);
    if (!suppression->is_used && suppression->first == suppression->last)
      hide_in_statement(locator, suppression, candidates, lines);
  }
  arrfree(lines);
  size_t hidden = 0;
  TM_EACH(candidate, candidates) hidden += candidate->is_hidden;
  return hidden;
}
