#include "verifier/program/omissions.h"

#include "verifier/program/changes.h"

#include <stdio.h>

typedef struct {
  TmSpan span;
  const char *reason; // that the block reports; NULL for a declaration
} Cut;

typedef struct {
  TmSource *source;
  TmTokens tokens;
  Cut *cuts;
} Draft;

typedef struct {
  const TmToolchain *tools;
  TmBuildUnit *unit;
  Draft *drafts;
  const char *glue;
  bool changed;
} Mender;

void tm_append_literal(char **buffer, const char *text) {
  tm_appendf(buffer, "\"");
  for (const unsigned char *c = (const unsigned char *)text; *c; c++)
    tm_appendf(buffer, *c == '"' || *c == '\\' || *c < ' ' ? "\\%03o" : "%c", *c);
  tm_appendf(buffer, "\"");
}

static bool opens_scope(const TmSource *source, const TmToken *open) {
  const TmToken *token = open - 1;
  if (token->kind == TM_TOKEN_STRING) return true;
  while ((token->kind == TM_TOKEN_WORD || token->symbol == TM_SYMBOL_SCOPE) &&
         !tm_token_is(source, token, "namespace"))
    token--;
  return token->kind == TM_TOKEN_WORD;
}

static bool opens_type(const TmSource *source, const TmToken *open) {
  if (tm_token_among(open - 1, ")]")) return false;
  for (const TmToken *token = open - 1; token->kind && !tm_token_among(token, ";{}("); token--) {
    const TmToken *angle = token->symbol == '>' ? tm_opening_angle(token) : NULL;
    token = angle ? angle : token->partner < 0 ? token + token->partner : token;
    if (tm_token_in(source, token, "struct class union enum")) return true;
  }
  return false;
}

static bool opens_statements(const TmSource *source, const TmToken *open) {
  if (open->symbol != '{' || opens_scope(source, open) || opens_type(source, open)) return false;
  for (const TmToken *token = open; token < open + open->partner; token++)
    if (token->symbol == ';') return true;
  return open[-1].symbol == ')';
}

// The statements that go with `token`: the whole block, or those between two labels of a switch.
static TmSpan statements_around(const TmSource *source, const TmToken *open, const TmToken *token) {
  const TmToken *first = open, *end = open + 1;
  for (; end < open + open->partner; end = tm_token_skip(end)) {
    if (!tm_token_in(source, end, "case default")) continue;
    if (end > token) break;
    while (end->kind && end->symbol != ':') end++;
    if (end >= token) return (TmSpan){0};
    first = end;
  }
  bool is_switch =
      open[-1].symbol == ')' && tm_token_is(source, open + open[-1].partner - 2, "switch");
  bool is_cut = tm_token_is(source, first + 1, "TMV_LACKS");
  return is_cut || (is_switch && first == open) ? (TmSpan){0}
                                                : (TmSpan){first->span.end, end->span.start};
}

static const TmToken *declaration_end(const TmSource *source, const TmToken *start) {
  bool is_macro = tm_str_is_capitals(tm_token_text(source, start)) && start[1].symbol == '(';
  const TmToken *token = is_macro ? tm_token_skip(start + 1) : start;
  if (start->kind == TM_TOKEN_DIRECTIVE) return start + 1;
  if (is_macro && !tm_token_among(token, "{;.") &&
      memchr(source->text + token[-1].span.end, '\n', token->span.start - token[-1].span.end))
    return token;
  for (; token->kind && token->symbol != '}'; token = tm_token_skip(token))
    if (token->symbol == ';' || (token->symbol == '{' && !opens_type(source, token) &&
                                 !tm_token_among(tm_token_skip(token), ";,{")))
      return tm_token_skip(token);
  return token > start ? token : token + 1;
}

// A class's specialisation stays declared, or else it would give way to the general template.
static TmSpan class_body(const TmSource *source, const TmToken *start, const TmToken *token) {
  const TmToken *bases = NULL;
  for (; start < token; start = tm_token_skip(start)) {
    if (start->symbol == ':' && !bases) bases = start;
    if (start->symbol == '{' && opens_type(source, start) &&
        (bases ? bases : start)[-1].symbol == '>')
      return (TmSpan){(bases ? bases : start)->span.start, start[start->partner].span.end};
  }
  return (TmSpan){0};
}

static const char *declared_by(TmArena *arena, const TmSource *source, const TmToken *token,
                               const TmToken *end) {
  for (; token < end; token = tm_token_skip(token)) {
    const TmToken *close = token->symbol == '<' ? tm_closing_angle(token) : NULL;
    if (close) token = close;
    if (token->kind == TM_TOKEN_WORD && tm_token_among(token + 1, "=[{(:;") &&
        !tm_str_starts(tm_token_text(source, token), "__"))
      return tm_copy(arena, tm_token_text(source, token));
  }
  return NULL;
}

static void cut_around(Mender *mender, Draft *draft, const TmToken *token, TmOmission omission) {
  TmBuildUnit *unit = mender->unit;
  TmSource *source = draft->source;
  const TmToken *open = token;
  TmSpan span = {0};
  while (!span.end && (open = tm_enclosing_bracket(open)) &&
         !(open->symbol == '{' && opens_scope(source, open)))
    if (opens_statements(source, open)) span = statements_around(source, open, token);
  Cut cut = {span, omission.reason};
  if (!span.end) {
    const TmToken *start = open ? open + 1 : draft->tokens.code + 1, *end;
    while ((end = declaration_end(source, start)) <= token) start = end;
    cut = (Cut){class_body(source, start, token), NULL};
    if (!cut.span.end) cut.span = (TmSpan){start->span.start, end[-1].span.end};
    omission.name = declared_by(&unit->arena, source, start, end);
    TM_EACH(entry, unit->entries)
      if (draft == mender->drafts && !entry->obstacle && !entry->file &&
          entry->first_line >= tm_source_position(source, cut.span.start).line &&
          entry->last_line <= tm_source_position(source, cut.span.end).line)
        entry->obstacle = omission.reason;
  }
  TM_EACH(known, draft->cuts)
    if (known->span.start == cut.span.start) return;
  arrput(draft->cuts, cut);
  arrput(unit->omissions, omission);
  mender->changed = true;
}

// What follows "PATH:" in a line of the compiler's, or NULL.
static const char *after_path(TmStr line, const char *path) {
  size_t length = strlen(path);
  return line.len > length && tm_str_starts(line, path) && line.at[length] == ':'
             ? line.at + length + 1
             : NULL;
}

static TmStr line_of(TmStr text, unsigned long number) {
  TmStr line = {text.at, 0};
  while (number-- && tm_str_split(&text, '\n', &line)) continue;
  return line;
}

static void blame_glue(Mender *mender, const char *place, TmOmission omission) {
  TmBuildUnit *unit = mender->unit;
  TmStr line = line_of(tm_str(mender->glue), strtoul(place, NULL, 10));
  for (ptrdiff_t i = arrlen(unit->globals); i--;)
    if (tm_str_has(line, tm_format(&unit->arena, "\"the global %s\"", unit->globals[i]))) {
      arrdel(unit->globals, i);
      arrput(unit->omissions, omission);
      mender->changed = true;
    }
  if (tm_str_has(line, "\"the global ")) return;
  TmEntry *blamed = NULL;
  TM_EACH(entry, unit->entries) {
    const char *call =
        strstr(mender->glue, tm_format(&unit->arena, "tmv_entry == %d)", entry->index));
    if (call && call < line.at) blamed = entry;
  }
  if (!blamed || blamed->obstacle) return;
  blamed->obstacle = omission.reason;
  mender->changed = true;
}

// Returns false unless the line names a place in the unit's code, outside the bodies of macros.
static bool blame(Mender *mender, TmStr line, TmOmission omission) {
  const char *place = after_path(line, TM_GLUE_PATH);
  if (place) return blame_glue(mender, place, omission), true;
  TM_EACH(draft, mender->drafts) {
    if (!(place = after_path(line, draft->source->path))) continue;
    char *after;
    TmStr text = line_of(tm_source_all(draft->source), strtoul(place, &after, 10));
    size_t column = *after == ':' ? strtoul(after + 1, NULL, 10) : 0,
           start = text.at - draft->source->text;
    const TmToken *code = draft->tokens.code,
                  *token = tm_token_at(code + 1, &arrlast(code),
                                       start + (column && column <= text.len ? column - 1 : 0));
    if (!token->kind || token->kind == TM_TOKEN_DIRECTIVE || token->span.start >= start + text.len)
      return false;
    return cut_around(mender, draft, token, omission), true;
  }
  return false;
}

// The use of something that was left out has the same cause.
static TmOmission omission_for(Mender *mender, TmStr error) {
  TmArena *arena = &mender->unit->arena;
  const char *line = tm_copy(arena, error);
  TmOmission omission = {.error = strstr(line, "error:")};
  TM_EACH(earlier, mender->unit->omissions)
    if (!omission.reason && earlier->name &&
        tm_str_has_word(tm_str(omission.error), tm_str(earlier->name)))
      omission.reason = earlier->reason;
  if (!omission.reason) omission.reason = tm_explain_failure(mender->tools, mender->unit, line);
  return omission;
}

// An error in a macro or in a library's template lies with the nearest use in the code. GCC names
// a macro's uses after the error, and a template's before it; Clang names both after.
static void read_errors(Mender *mender, const char *said) {
  TmStr *uses = NULL, line;
  TmOmission pending = {0};
  bool follows_error = false;
  for (TmStr rest = tm_str(said); tm_str_split(&rest, '\n', &line);) {
    if (tm_str_starts(line, " ")) continue;
    bool is_error = tm_str_has(line, " error: ");
    if (pending.error && (is_error || !tm_str_has(line, " note: ") || !rest.len))
      TM_EACH(use, uses)
        if (pending.error && blame(mender, *use, pending)) pending.error = NULL;
    if (is_error) pending = omission_for(mender, line), follows_error = true;
    if (tm_str_has(line, ": In ") && follows_error) {
      TM_CLEAR(uses);
      pending.error = NULL, follows_error = false;
    }
    if (tm_str_has(line, " required from ") || tm_str_has(line, " required by "))
      arrput(uses, line);
    if (pending.error && (is_error || tm_str_hints(line, "expansion requested")) &&
        blame(mender, line, pending))
      pending.error = NULL;
  }
  TM_EACH(use, uses)
    if (pending.error && blame(mender, *use, pending)) pending.error = NULL;
  arrfree(uses);
}

// Only the line ends and the directives stay.
static void append_blanked(char **buffer, TmStr text) {
  bool is_kept = false;
  for (const char *at = text.at, *end; (end = memchr(at, '\n', text.at + text.len - at));
       at = end + 1) {
    TmStr line = {at, end - at};
    is_kept |= at > text.at && at[strspn(at, " \t")] == '#';
    tm_appendf(buffer, "%.*s\n", is_kept ? (int)line.len : 0, line.at);
    is_kept &= tm_str_ends(line, "\\") || tm_str_ends(line, "\\\r");
  }
}

static int compare_cuts(const void *left, const void *right) {
  const Cut *a = left, *b = right;
  return (a->span.start > b->span.start) - (a->span.start < b->span.start);
}

static void apply_cuts(const Draft *draft, char **buffer) {
  TM_SORT(draft->cuts, compare_cuts);
  TM_CLEAR(*buffer);
  uint32_t copied = 0;
  TM_EACH(cut, draft->cuts) {
    if (cut->span.start < copied) continue;
    tm_append(buffer, tm_source_text(draft->source, (TmSpan){copied, cut->span.start}));
    if (cut->reason) {
      tm_appendf(buffer, " TMV_LACKS(");
      tm_append_literal(buffer, cut->reason);
      tm_appendf(buffer, "); ");
    }
    append_blanked(buffer, tm_source_text(draft->source, cut->span));
    copied = cut->span.end;
  }
  tm_append(buffer, tm_str_from(tm_source_all(draft->source), copied));
}

bool tm_omit_failures(const TmToolchain *tools, TmBuildUnit *unit, char **texts, const char *said) {
  Mender mender = {tools, unit, NULL, tm_buffer_str(arrlast(texts)).at, false};
  TM_EACH(file, unit->files) {
    TmSource *source =
        tm_source_new((*file)->source->path, tm_buffer_str(texts[file - unit->files]));
    arrput(mender.drafts,
           ((Draft){source, tm_lex_cpp(source, (TmSpan){0, source->size}, NULL), NULL}));
  }
  read_errors(&mender, said);
  TM_EACH(draft, mender.drafts) {
    if (draft->cuts) apply_cuts(draft, &texts[draft - mender.drafts]);
    arrfree(draft->cuts);
    tm_tokens_free(&draft->tokens);
    tm_source_free(draft->source);
  }
  arrfree(mender.drafts);
  return mender.changed;
}

static ptrdiff_t count_errors(const TmBuildUnit *unit, const char *error) {
  ptrdiff_t count = 0;
  TM_EACH(omission, unit->omissions) count += strcmp(omission->error, error) == 0;
  return count;
}

void tm_require_same_omissions(TmBuildUnit *a, TmBuildUnit *b) {
  TM_EACH(omission, a->omissions)
    if (!a->problem && !b->problem &&
        count_errors(a, omission->error) > count_errors(b, omission->error))
      a->problem = omission->reason;
}
