// What a new name asks of a call that the old one did not.
#include "analyzer/meaning/types.h"
#include "rules/table/match.h"

enum { MOST_STEPS = 16 };

static const TmSource *source_of(const TmLint *lint) { return lint->unit->outline->source; }

void tm_check_statement(TmLint *lint, const TmMatch *match, TmFix *fix) {
  const TmUnit *unit = lint->unit;
  const TmToken *first = match->name.first, *before = first - 1,
                *after = tm_token_skip(match->open);
  bool starts = first == unit->body || before->kind == TM_TOKEN_DIRECTIVE ||
                tm_token_among(before, ";{}") || tm_token_in(source_of(lint), before, "else do");
  if (before->symbol == ')') {
    TmStr head = tm_token_text(source_of(lint), before + before->partner - 1);
    starts |= tm_str_in(head, "if for while constexpr") || tm_str_is_capitals(head);
  } else if (before->symbol == ':') {
    while (before > unit->first && !tm_token_among(before, "?;{}"))
      before += before->partner < 0 ? before->partner - 1 : -1;
    starts = before->symbol != '?';
  }
  // A block needs no semicolon, and old code leaves it out.
  bool ends = !after->kind || tm_token_among(after, ";}") ||
              (match->pattern->entry->form == TM_FORM_BLOCK && after->kind == TM_TOKEN_WORD &&
               !tm_token_in(source_of(lint), after, "else and or"));
  if (!starts || !ends) {
    tm_withhold(fix, TM_FIX_NONE, "the new name is a statement, and this is part of an expression");
  } else if (match->pattern->entry->form == TM_FORM_BLOCK && !after->kind &&
             unit->kind == TM_UNIT_MACRO) {
    tm_withhold(fix, TM_FIX_UNSAFE,
                "the new name is an `if`, so this macro could no longer stand before an `else`");
  } else if (match->pattern->entry->form == TM_FORM_BLOCK && after->symbol == ';' &&
             (tm_token_is(source_of(lint), after + 1, "else") ||
              tm_token_is(source_of(lint), first - 1, "do"))) {
    tm_edit_replace(tm_editor(lint, fix), (TmSpan){first->span.start, first->span.start}, "{ ");
    tm_edit_replace(tm_editor(lint, fix), (TmSpan){after->span.end, after->span.end}, " }");
  }
}

void tm_rewrite_printf_format(TmLint *lint, const TmMatch *match, TmFix *fix) {
  TmPhrase format = tm_item(lint->unit, match->open, match->pattern->entry->printf_format - 1);
  const char *text = source_of(lint)->text;
  for (const TmToken *token = format.first; token < format.end; token++) {
    if (token->symbol == '#') {
      token++;
    } else if (token->kind != TM_TOKEN_STRING) {
      tm_withhold(fix, TM_FIX_UNSAFE, "the message is a printf format, and may hold a `%`");
      continue;
    }
    for (uint32_t at = token->span.start; at < token->span.end; at++) {
      if (text[at] != '%') continue;
      if (text[++at] == '%')
        tm_edit_replace(tm_editor(lint, fix), (TmSpan){at, at + 1}, "");
      else
        tm_withhold(fix, TM_FIX_NONE, "the message is a printf format that lacks an argument");
    }
  }
}

static TmCertainty spells_integer(const TmUnit *unit, TmStr type) {
  TmType meant = tm_type_named(unit, type, false);
  if (tm_str_hints(type, "float double half")) return TM_NO;
  return meant == TM_TYPE_INTEGER || tm_str_ends(type, "size_t") || tm_str_ends(type, "uint64_t") ||
                 tm_str_has(type, "unsigned")
             ? TM_YES
             : TM_MAYBE;
}

static TmCertainty is_integer(TmLint *lint, TmUnit *unit, const TmNode *node, int steps) {
  if (!node || !steps) return TM_MAYBE;
  if (node->kind == TM_CAST) return spells_integer(unit, node->type);
  if (node->kind == TM_LITERAL)
    return tm_str_starts(node->name, "sizeof") ||
                   !tm_str_hints(node->name, tm_str_hints(node->name, "0x") ? ". p" : ". e")
               ? TM_YES
               : TM_NO;
  if (node->kind == TM_BINARY && tm_str_in(node->name, "+ - * /")) {
    TmCertainty least = TM_YES;
    TM_EACH_CHILD(operand, node) {
      TmCertainty each = is_integer(lint, unit, operand, steps - 1);
      if (each < least) least = each;
    }
    return least;
  }
  const TmNode *declared = node->variable ? node->variable->declaration : NULL;
  if (node->kind == TM_NAME && declared && !tm_str_is(declared->type, "auto"))
    return spells_integer(unit, declared->type);
  if (node->kind == TM_NAME && unit != lint->unit) {
    TmBinding binding = tm_binding_of(lint->unit, tm_unit_token(unit, node->span.start));
    if (binding.name) return spells_integer(unit, tm_phrase_text(unit, binding.type));
  }
  if (node->kind == TM_NAME && declared && tm_first(declared))
    return is_integer(lint, unit, tm_first(declared), steps / 2);
  return tm_syntactic_type(&lint->analysis, unit, node) == TM_TYPE_INTEGER ? TM_YES : TM_MAYBE;
}

// The arguments have one type, so any of them tells it.
void tm_check_integers(TmLint *lint, const TmMatch *match, TmFix *fix) {
  TmUnit *unit = lint->unit;
  const TmToken *name = match->name.end - 1;
  // The model leaves out what stands between a launch's `<<<` and `>>>`.
  if (!tm_call_at(unit, name))
    unit = tm_fragment_of(unit, (TmPhrase){match->name.first, tm_token_skip(match->open)});
  const TmNode *call = tm_call_at(unit, name);
  TmCertainty certainty =
      call && call->type.len ? spells_integer(lint->unit, call->type) : TM_MAYBE;
  if (call && !call->type.len)
    TM_EACH_ARGUMENT(argument, call) {
      if (certainty == TM_MAYBE) certainty = is_integer(lint, unit, argument, MOST_STEPS);
    }
  if (certainty == TM_NO)
    tm_withhold(fix, TM_FIX_NONE, "the new name takes only integers");
  else if (certainty == TM_MAYBE)
    tm_withhold(fix, TM_FIX_UNSAFE, "the new name takes only integers, which these may not be");
}
