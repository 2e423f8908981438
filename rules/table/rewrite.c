// Writes the edits that an entry of a table asks for.
#include "rewriters/includes.h"
#include "rules/table/match.h"

static const TmSource *source_of(const TmLint *lint) { return lint->unit->outline->source; }

// Whether the name stands in the definition of what it would become, which then calls itself.
static bool is_in_replacement(const TmLint *lint, const char *rename) {
  return tm_str_equal(lint->unit->name, tm_str_last_part(tm_str(rename), ":."));
}

static void rename_match(TmLint *lint, const TmMatch *match, TmFix *fix) {
  const TmEntry *entry = match->pattern->entry;
  TmSpan span = tm_phrase_span(match->name);
  const char *name = entry->rename;
  // A new name without a qualifier takes the old one's.
  if (entry->subject != TM_SUBJECT_METHOD && !strpbrk(name, ":."))
    name = TM_TEXT(lint, "%.*s%s", TM_FMT(match->pattern->qualifier), name);
  if (entry->subject != TM_SUBJECT_METHOD && tm_is_python(lint))
    name = tm_python_spelling(lint, match, name, tm_phrase_is_word(match->name), fix);
  tm_edit_replace(tm_editor(lint, fix), span, TM_TEXT(lint, "%s", name));
  if (is_in_replacement(lint, entry->rename))
    tm_withhold(fix, TM_FIX_UNSAFE,
                "the function that holds it has the new name, and may call itself");
  if (*tm_comments_within(tm_editor(lint, fix), span, span.start))
    tm_withhold(fix, TM_FIX_NONE, "a comment lies inside the name");
}

static void drop_argument(TmLint *lint, const TmMatch *match, TmFix *fix) {
  int position = match->pattern->entry->dropped - 1;
  TmPhrase item = tm_item(lint->unit, match->open, position);
  if (item.first == item.end) {
    tm_withhold(fix, TM_FIX_NONE, "the call has too few arguments");
    return;
  }
  TmSpan span = tm_phrase_span(item);
  if (item.end->symbol == ',')
    span.end = tm_text_after(source_of(lint), item.end->span.end) - source_of(lint)->text;
  else if (position)
    span.start = item.first[-1].span.start;
  tm_edit_replace(tm_editor(lint, fix), span, "");
  TmStr text = tm_phrase_text(lint->unit, item);
  // A getter such as `getTHCState()` does nothing else.
  const TmToken *callee = tm_phrase_callee(item);
  if ((tm_str_has(text, "(") || tm_str_has(text, "++") || tm_str_has(text, "--")) &&
      !(callee && tm_str_starts(tm_token_text(source_of(lint), callee), "get")))
    tm_withhold(fix, TM_FIX_UNSAFE, "the argument that goes may have an effect");
}

static void add_argument(TmLint *lint, const TmMatch *match, TmFix *fix) {
  const TmEntry *entry = match->pattern->entry;
  TmEditor editor = tm_editor(lint, fix);
  size_t count = tm_item_count(lint->unit, match->open),
         position = entry->position && !entry->keyword ? (size_t)entry->position - 1 : count;
  TmPhrase next = tm_item(lint->unit, match->open, position),
           last = tm_item(lint->unit, match->open, count - 1);
  const TmNode *call = tm_call_at(lint->unit, match->name.end - 1);
  if (next.first) {
    tm_edit_replace(editor, (TmSpan){next.first->span.start, next.first->span.start},
                    TM_TEXT(lint, "%s, ", entry->added));
  } else if (!call || position > count || tm_last(call)->kind == TM_COMPREHENSION ||
             (tm_is_python(lint) && !entry->keyword && count && tm_is_keyword_item(last))) {
    tm_withhold(fix, TM_FIX_NONE, "the argument has no place in this call");
  } else {
    tm_edit_append_argument(editor, call, entry->keyword, TM_TEXT(lint, "%s", entry->added));
  }
}

// Arguments that a macro or an #if supplies cannot be counted.
static bool has_hidden_arguments(const TmLint *lint, const TmToken *open) {
  TM_EACH_ITEM(item, lint->unit, open) {
    TmStr text = tm_phrase_text(lint->unit, item);
    if (tm_is_python(lint) ? tm_str_starts(text, "*")
                           : tm_str_ends(text, "...") || tm_str_ends(text, "__VA_ARGS__"))
      return true;
  }
  return tm_has_directive(lint->unit, (TmSpan){open->span.start, open[open->partner].span.end});
}

static bool is_used_again(const TmLint *lint, const TmToken *name) {
  const TmUnit *unit = lint->unit;
  const TmTokens *tokens = &unit->outline->tokens;
  TmPhrase scope = unit->kind == TM_UNIT_FUNCTION
                       ? (TmPhrase){name, unit->end}
                       : (TmPhrase){tokens->code, &arrlast(tokens->code)};
  for (const TmToken *token = scope.first; token < scope.end; token++)
    if (token != name && tm_same_word(unit, token, name)) return true;
  TM_EACH(token, tokens->macros)
    if (tm_same_word(unit, token, name)) return true;
  TM_EACH(arm, tokens->dropped)
    if (tm_str_has_word(tm_source_text(source_of(lint), *arm),
                        tm_token_text(source_of(lint), name)))
      return true;
  return false;
}

// `Type *name = value;` goes once nothing uses it. In a function, the value is still computed.
static void remove_variable(TmLint *lint, const TmMatch *match, TmFix *fix) {
  const TmUnit *unit = lint->unit;
  const TmToken *first = match->name.first, *name = match->name.end, *end;
  first -= tm_token_in(source_of(lint), first - 1, "extern static");
  name += name->symbol == '*';
  if (name->kind != TM_TOKEN_WORD || !tm_token_among(name + 1, "=;") ||
      unit->kind == TM_UNIT_MACRO ||
      (unit->kind == TM_UNIT_STATEMENTS ? first != unit->first || unit->owner.len
                                        : !tm_token_among(first - 1, ";{}")))
    return;
  for (end = name + 1; end->kind && !tm_token_among(end, ";,}");) end = tm_token_skip(end);
  if (end->symbol != ';') return;
  if (is_used_again(lint, name))
    tm_withhold(fix, TM_FIX_NONE, "the variable is still used");
  else if (unit->kind == TM_UNIT_FUNCTION && end > name + 1)
    tm_edit_replace(tm_editor(lint, fix), (TmSpan){first->span.start, name[2].span.start}, "");
  else
    tm_edit_delete_statement(tm_editor(lint, fix), (TmSpan){first->span.start, end->span.end});
}

bool tm_will_be_included(TmLint *lint, const char *header, uint32_t offset) {
  const TmOutline *outline = lint->unit->outline;
  TM_EACH(include, outline->tokens.includes) {
    TmStr old = tm_source_text(outline->source, tm_header_span(*include));
    const TmEntry *entry = tm_entry_of_header(lint, old);
    if (entry && entry->rename && !entry->unsafe && strcmp(entry->rename, header) == 0 &&
        tm_is_included(outline, tm_copy(&lint->analysis.arena, old), offset))
      return true;
  }
  return tm_is_included(outline, header, offset);
}

static void need_header(TmLint *lint, const TmMatch *match, TmFix *fix) {
  const TmYaml *headers = match->pattern->entry->headers;
  uint32_t offset = match->name.first->span.start;
  TM_EACH_TEXT(header, headers) {
    if (tm_will_be_included(lint, header->text, offset)) return;
  }
  tm_edit_add_include(tm_editor(lint, fix), tm_first_text(headers), offset);
}

// Whether Python assigns to the name or deletes it, as code does that patches a library.
static bool is_patched(const TmLint *lint, TmPhrase name) {
  if (tm_token_is(source_of(lint), name.first - 1, "del")) return true;
  const TmNode *root = tm_model(lint->unit)->root;
  if (root && tm_token_among(name.end, (char[]){'=', ',', ')', ']', TM_SYMBOL_OPERATOR, 0}))
    TM_EACH_NODE(node, root) {
      if (node->kind != TM_MEMBER || node->name_span.start != name.end[-1].span.start) continue;
      const TmNode *target = node->parent->kind == TM_LIST ? node->parent : node;
      return target->parent->kind == TM_ASSIGN && target->parent + 1 == target;
    }
  return false;
}

void tm_rewrite_match(TmLint *lint, const TmMatch *match, TmFix *fix) {
  const TmEntry *entry = match->pattern->entry;
  if (match->import) {
    tm_rewrite_import(lint, match, fix);
    return;
  }
  if (tm_is_python(lint) && !match->open && is_patched(lint, match->name))
    tm_withhold(fix, TM_FIX_NONE, "the code sets or deletes this name");
  if (entry->written) tm_write_template(lint, match, fix);
  if (entry->form) tm_check_statement(lint, match, fix);
  if (entry->rename) rename_match(lint, match, fix);
  if (entry->dropped) drop_argument(lint, match, fix);
  if (entry->added) add_argument(lint, match, fix);
  if (entry->printf_format) tm_rewrite_printf_format(lint, match, fix);
  if (entry->needs_integers) tm_check_integers(lint, match, fix);
  if (entry->removes) remove_variable(lint, match, fix);
  if (entry->headers) need_header(lint, match, fix);
  if (match->open && (entry->arguments || entry->dropped) &&
      has_hidden_arguments(lint, match->open))
    tm_withhold(fix, TM_FIX_NONE, "its arguments cannot be counted here");
}
