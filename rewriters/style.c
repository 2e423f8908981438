#include "rewriters/style.h"

static const TmSource *source_of(TmEditor editor) { return editor.unit->outline->source; }

static bool is_blank(TmStr text) { return strspn(text.at, " \t\f") >= text.len; }

static TmStr before_on_line(const TmSource *source, uint32_t offset) {
  return tm_source_text(source, (TmSpan){tm_source_line(source, offset).start, offset});
}

static TmStr after_on_line(const TmSource *source, uint32_t offset) {
  return tm_source_text(source, (TmSpan){offset, tm_source_line(source, offset).end});
}

static TmStr line_end_at(const TmSource *source, uint32_t offset) {
  const char *end = source->text + tm_source_line(source, offset).end;
  if (*end != '\r' && *end != '\n')
    end = source->text + tm_source_line(source, tm_source_begin(source)).end;
  return *end == '\r' || *end == '\n' ? (TmStr){end, end[0] == '\r' && end[1] == '\n' ? 2 : 1}
                                      : tm_str("\n");
}

// A line end, and the indentation of the line that holds `offset`.
static const char *new_line_like(TmEditor editor, uint32_t offset) {
  TmStr indentation = before_on_line(source_of(editor), offset);
  size_t blanks = strspn(indentation.at, " \t");
  if (blanks < indentation.len) indentation.len = blanks;
  return tm_format(editor.arena, "%s%.*s%.*s", editor.unit->kind == TM_UNIT_MACRO ? " \\" : "",
                   TM_FMT(line_end_at(source_of(editor), offset)), TM_FMT(indentation));
}

void tm_edit_replace(TmEditor editor, TmSpan span, const char *text) {
  arrput(editor.fix->edits, ((TmEdit){span, text}));
}

static void insert(TmEditor editor, uint32_t offset, const char *text) {
  tm_edit_replace(editor, (TmSpan){offset, offset}, text);
}

void tm_edit_insert_line(TmEditor editor, uint32_t before, const char *text) {
  insert(editor, before, tm_format(editor.arena, "%s%s", text, new_line_like(editor, before)));
}

void tm_edit_append_line(TmEditor editor, TmSpan statement, const char *text) {
  // A comment stays with the statement that it follows.
  TmStr rest = after_on_line(source_of(editor), statement.end);
  const char *next = rest.at + strspn(rest.at, " \t");
  bool has_comment = *next == '#' || (next[0] == '/' && next[1] == '/');
  insert(editor, statement.end + (has_comment ? rest.len : 0),
         tm_format(editor.arena, "%s%s", new_line_like(editor, statement.start), text));
}

bool tm_has_directive(const TmUnit *unit, TmSpan span) {
  const char *text = unit->outline->source->text;
  if (unit->outline->language != TM_CPP || unit->kind == TM_UNIT_MACRO) return false;
  for (const char *at = text + span.start; (at = memchr(at, '#', text + span.end - at)); at++)
    if (is_blank(before_on_line(unit->outline->source, at - text))) return true;
  return false;
}

// Follows the call's own `key = value` or `key=value`.
static const char *spell_argument(TmEditor editor, const TmNode *call, const char *keyword,
                                  const char *value) {
  if (!keyword) return value;
  bool is_spaced = false;
  TM_EACH_ARGUMENT(argument, call)
    if (argument->kind == TM_KEYWORD)
      is_spaced = source_of(editor)->text[argument->name_span.end] == ' ';
  return tm_format(editor.arena, is_spaced ? "%s = %s" : "%s=%s", keyword, value);
}

static const char *space_after_comma(const TmToken *open) {
  const TmToken *close = open + open->partner;
  for (const TmToken *token = open + 1; token + 1 < close; token = tm_token_skip(token))
    if (token->symbol == ',') return token[1].span.start == token->span.end ? "" : " ";
  return " ";
}

static bool starts_line(const TmSource *source, uint32_t offset) {
  return is_blank(before_on_line(source, offset));
}

// One argument to a line: the last starts its line, and it is not a lone wrapped one.
static bool has_a_line_each(const TmSource *source, const TmNode *call, bool has_trailing_comma) {
  return starts_line(source, tm_last(call)->span.start) &&
         (has_trailing_comma || tm_argument_count(call) > 1);
}

void tm_edit_append_argument(TmEditor editor, const TmNode *call, const char *keyword,
                             const char *value) {
  const TmSource *source = source_of(editor);
  const char *text = spell_argument(editor, call, keyword, value);
  const TmToken *open = tm_open_parenthesis(editor.unit, call);
  if (!tm_argument_count(call)) {
    insert(editor,
           open ? open->span.end
                : strchr(source->text + call->name_span.end, '(') + 1 - source->text,
           text);
    return;
  }
  if (!open) {
    insert(editor, tm_last(call)->span.end, tm_format(editor.arena, ", %s", text));
    return;
  }
  const TmToken *close = open + open->partner, *last = close - 1;
  bool has_comma = last->symbol == ',';
  uint32_t line_end = tm_source_line(source, last->span.end).end;
  const char *new_line = new_line_like(editor, tm_last(call)->span.start);
  if (tm_has_directive(editor.unit, (TmSpan){last->span.end, close->span.start})) {
    insert(editor, close->span.start, tm_format(editor.arena, ", %s", text));
  } else if (!has_a_line_each(source, call, has_comma) || editor.unit->kind == TM_UNIT_MACRO) {
    insert(editor, last->span.end,
           tm_format(editor.arena, has_comma ? "%s%s," : ",%s%s", space_after_comma(open), text));
  } else if (close->span.start <= line_end || source->text[line_end - 1] == '\\' ||
             tm_str_has(after_on_line(source, last->span.end), "/*") ||
             line_end - last->span.end >= TM_LINE_REACH) {
    insert(editor, last->span.end,
           tm_format(editor.arena, has_comma ? "%s%s," : ",%s%s", new_line, text));
  } else {
    // A comment stays with the argument that it follows.
    tm_edit_replace(editor, (TmSpan){last->span.end, line_end},
                    tm_format(editor.arena, has_comma ? "%.*s%s%s," : ",%.*s%s%s",
                              TM_FMT(after_on_line(source, last->span.end)), new_line, text));
  }
}

void tm_edit_delete_statement(TmEditor editor, TmSpan statement) {
  const TmSource *source = source_of(editor);
  TmStr before = before_on_line(source, statement.start),
        after = after_on_line(source, statement.end);
  size_t blanks = strspn(after.at, " \t");
  bool continues = after.at[blanks] == '\\' && is_blank(tm_str_from(after, blanks + 1)),
       ends_line = is_blank(after);
  TmSpan span = {statement.start, statement.end + blanks};
  if (ends_line && (!is_blank(before) || editor.unit->kind == TM_UNIT_MACRO)) {
    // On a macro's last line, the backslash before it goes too.
    const char *gap = editor.unit->kind == TM_UNIT_MACRO ? " \t\r\n\\" : " \t";
    while (span.start && strchr(gap, source->text[span.start - 1])) span.start--;
  } else if (is_blank(before) && (ends_line || continues)) {
    span = (TmSpan){statement.start - before.len, statement.end + after.len};
    if (span.end < source->size) span.end += line_end_at(source, span.end).len;
  }
  tm_edit_replace(editor, span, "");
}

void tm_edit_delete_python_statement(TmEditor editor, TmTokenRange statement) {
  const TmToken *first = statement.first, *next = statement.end;
  TmSpan span = {first->span.start, next[-1].span.end};
  bool opens_block = first[-1].symbol == ':';
  if (!first->indent || (next->kind && !next->indent) ||
      (opens_block && next->indent < first->indent)) {
    tm_edit_replace(editor, span, "pass");
    return;
  }
  tm_edit_delete_statement(editor, span);
  // The next statement must not go in the same pass, or the block might be left empty.
  if (opens_block && next->kind)
    tm_edit_replace(editor, next->span,
                    tm_copy(editor.arena, tm_token_text(source_of(editor), next)));
}

void tm_edit_remove_items(TmEditor editor, TmTokenRange items) {
  const TmSource *source = source_of(editor);
  const TmToken *comma = items.end, *before = items.first - 1;
  TmSpan span = {items.first->span.start, items.end[-1].span.end};
  bool has_comma = comma->symbol == ',';
  if (has_comma) span.end = comma->span.end;
  if (has_comma && comma[1].partner >= 0 && !comma[1].indent &&
      !starts_line(source, comma[1].span.start)) {
    tm_edit_replace(editor, (TmSpan){span.start, comma[1].span.start}, "");
  } else if (has_comma || before->symbol != ',' || starts_line(source, span.start)) {
    tm_edit_delete_statement(editor, span);
  } else {
    // A tuple of one needs its comma.
    bool is_tuple =
        comma->symbol == ')' && !tm_token_is(source, comma + comma->partner - 1, "import");
    tm_edit_replace(editor, (TmSpan){is_tuple ? before->span.end : before->span.start, span.end},
                    "");
  }
}

const char *tm_comments_within(TmEditor editor, TmSpan span, uint32_t place) {
  const char *comments = "";
  for (const TmToken *token = tm_unit_token(editor.unit, span.start); span.start < span.end;
       span.start = token++->span.end) {
    uint32_t gap_end = token->span.start < span.end ? token->span.start : span.end;
    if (gap_end <= span.start) continue;
    TmStr gap = tm_source_text(source_of(editor), (TmSpan){span.start, gap_end});
    while (gap.len && strchr(" \t\r\n\\", gap.at[0])) gap = tm_str_from(gap, 1);
    while (gap.len && strchr(" \t\r\n\\", gap.at[gap.len - 1])) gap.len--;
    if (gap.len)
      comments =
          tm_format(editor.arena, "%s%.*s%s", comments, TM_FMT(gap), new_line_like(editor, place));
  }
  return comments;
}
