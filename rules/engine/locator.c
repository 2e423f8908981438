#include "rules/engine/locator.h"

#include "analyzer/syntax/embedded.h"

enum { STATEMENT_REACH = 256, LONGEST_CODE = 120 };

void tm_locator_free(TmLocator *locator) {
  tm_outline_free(locator->inner);
  tm_outline_free(locator->outline);
  tm_source_free(locator->code);
}

static TmOutline *whole_file(TmLocator *locator) {
  if (locator->outline) return locator->outline;
  locator->code = tm_hosted_code(locator->source, NULL);
  return locator->outline = tm_outline_of_file(locator->code ? locator->code : locator->source);
}

static TmSpan in_code(TmLocator *locator, TmSpan span) {
  const TmSource *code = whole_file(locator)->source;
  return code->host ? (TmSpan){tm_hosted_offset(code, span.start), tm_hosted_offset(code, span.end)}
                    : span;
}

static TmSpan in_file(const TmLocator *locator, TmSpan span) {
  return locator->code ? tm_host_span(locator->code, span) : span;
}

static const TmToken *token_in(const TmOutline *outline, uint32_t offset) {
  const TmToken *runs[] = {outline->tokens.code, outline->tokens.macros};
  for (size_t i = 0; i < TM_COUNT(runs); i++) {
    if (!runs[i]) continue;
    const TmToken *end = runs[i] + arrlen(runs[i]), *token = tm_token_at(runs[i], end, offset);
    if (token < end && token->kind != TM_TOKEN_DIRECTIVE && tm_span_has(token->span, offset))
      return token;
  }
  return NULL;
}

static TmOutline *dropped_arm(TmOutline *outline, uint32_t offset) {
  TM_EACH(arm, outline->tokens.dropped)
    if (tm_span_has(*arm, offset)) return tm_outline_new(outline->source, TM_CPP, *arm, NULL);
  return NULL;
}

// NULL between tokens. The token lives until the next call.
static const TmToken *find_token(TmLocator *locator, uint32_t offset, TmLanguage *language) {
  TmOutline *outline = whole_file(locator), *inner = locator->inner;
  if (!inner || !tm_span_has(inner->region, offset)) {
    const TmToken *token = token_in(outline, offset);
    tm_outline_free(inner);
    inner = locator->inner = !token                           ? dropped_arm(outline, offset)
                             : token->kind == TM_TOKEN_STRING ? tm_embedded_outline(outline, offset)
                                                              : NULL;
  }
  if (inner) outline = inner;
  *language = outline->language;
  return token_in(outline, offset);
}

bool tm_is_in_comment(TmLocator *locator, uint32_t offset) {
  TmLanguage language;
  TmSpan place = in_code(locator, (TmSpan){offset, offset});
  return in_file(locator, place).start != offset || !find_token(locator, place.start, &language);
}

static const TmToken *end_of_call(const TmToken *last, TmSpan name) {
  while (last[1].kind && last[1].span.start < name.end) last++;
  const TmToken *angle = last[1].symbol == '<' ? tm_closing_angle(last + 1) : NULL;
  if (angle && angle[1].symbol == '(') last = angle;
  return last[1].symbol == '(' ? tm_token_skip(last + 1) - 1 : last;
}

static bool ends_statement(const TmToken *token, TmLanguage language) {
  return !token->kind || token->kind == TM_TOKEN_DIRECTIVE || token[1].indent ||
         tm_token_among(token, language == TM_CPP ? ";{}" : ";");
}

TmExtent tm_extent(TmLocator *locator, TmSpan name) {
  TmLanguage language;
  const TmToken *first = find_token(locator, in_code(locator, name).start, &language);
  if (!first || first->kind == TM_TOKEN_STRING) return (TmExtent){name, name};
  name = in_code(locator, name);
  const TmToken *last = end_of_call(first, name);
  TmSpan call = {name.start, last->span.end};
  for (int i = 0; i < STATEMENT_REACH && !ends_statement(first - 1, language); i++)
    first += first[-1].partner < 0 ? first[-1].partner - 1 : -1;
  for (int i = 0; i < STATEMENT_REACH && !ends_statement(last, language) && last[1].kind; i++)
    last = last[1].symbol == '{' ? last + 1 : tm_token_skip(last + 1) - 1;
  return (TmExtent){in_file(locator, call),
                    in_file(locator, (TmSpan){first->span.start, last->span.end})};
}

// `1.`, `1.0` and `1.00E0` come out alike. Returns the rest of the text, such as a suffix.
static TmStr append_number(char **code, TmStr text) {
  char digits[LONGEST_CODE] = {0}, *end;
  double value = strtod(
      memcpy(digits, text.at, text.len < sizeof digits ? text.len : sizeof digits - 1), &end);
  if (end > digits) tm_appendf(code, "%.15g", value);
  return tm_str_from(text, end - digits);
}

// Formatters change blanks, quotes, trailing commas and how numbers are written.
static void append_code(char **code, const TmSource *source, const TmToken *first,
                        const TmToken *last) {
  for (const TmToken *token = first; token <= last && arrlen(*code) < LONGEST_CODE; token++) {
    if (token->symbol == ',' && tm_token_among(token + 1, ")]}")) continue;
    TmStr text = tm_token_text(source, token);
    if (token->symbol == '.' && token[1].kind == TM_TOKEN_NUMBER)
      text.len += tm_token_text(source, ++token).len;
    if (token->kind == TM_TOKEN_NUMBER) text = append_number(code, text);
    while (text.len && arrlen(*code) < LONGEST_CODE) {
      size_t len = tm_utf8_length(text);
      if (len && (unsigned char)text.at[0] > ' ')
        tm_append(code, text.at[0] == '\'' ? tm_str("\"") : (TmStr){text.at, len});
      text = tm_str_from(text, len ? len : 1);
    }
  }
}

static const char *function_name(TmArena *arena, const TmUnit *unit) {
  if (!unit || !unit->name.len || unit->kind == TM_UNIT_STATEMENTS) return "-";
  char *name = tm_format(arena, "%.*s%s%.*s", TM_FMT(unit->owner), unit->owner.len ? "." : "",
                         TM_FMT(unit->name)),
       *kept = name;
  for (const char *at = name; *at; at++)
    if ((unsigned char)*at > ' ') *kept++ = *at;
  *kept = 0;
  return name;
}

TmAnchor tm_anchor(TmLocator *locator, TmArena *arena, TmSpan name) {
  TmLanguage language;
  name = in_code(locator, name);
  TmToken alone[3] = {[1] = {.span = name, .kind = TM_TOKEN_WORD}};
  const TmToken *first = find_token(locator, name.start, &language);
  if (!first || first->kind == TM_TOKEN_STRING) first = alone + 1;
  const TmToken *last = end_of_call(first, name);
  while ((first[-1].symbol == '.' || first[-1].symbol == TM_SYMBOL_SCOPE ||
          first[-1].symbol == TM_SYMBOL_ARROW) &&
         first[-2].kind == TM_TOKEN_WORD)
    first -= 2;
  // A formatter may put what is assigned in parentheses.
  const TmToken *before = first - 1;
  while (before->symbol == '(') before--;
  char *code = NULL;
  if (before->symbol == '=' && before[-1].kind == TM_TOKEN_WORD)
    append_code(&code, locator->outline->source, before - 1, before);
  append_code(&code, locator->outline->source, first, last);
  TmAnchor anchor = {function_name(arena, tm_unit_at(locator->outline, name.start)),
                     code ? tm_copy(arena, tm_buffer_str(code)) : "-"};
  arrfree(code);
  return anchor;
}

bool tm_defines_function(TmLocator *locator, TmArena *arena, const char *function) {
  if (strcmp(function, "-") == 0) return true;
  TmUnit **units = tm_units_named(whole_file(locator), tm_str_last_part(tm_str(function), "."));
  TM_EACH(unit, units)
    if (strcmp(function_name(arena, *unit), function) == 0) return true;
  return false;
}
