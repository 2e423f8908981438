#include "rules/build/flags.h"

#include "analyzer/syntax/phrase.h"
#include "base/deadline.h"
#include "rules/table/guards.h"

void tm_each_build_string(TmLint *lint, const TmToken *word,
                          void (*check)(TmLint *, const TmToken *)) {
  TmUnit *unit = lint->unit;
  const TmToken *first = unit->outline->tokens.code + 1;
  for (const TmToken *earlier = word - 1; earlier >= first; earlier--)
    if (tm_same_word(unit, earlier, word)) return;
  for (const TmToken *token = first; token->kind && !tm_deadline_passed(); token++) {
    // One that starts a line is a docstring.
    if (token->kind != TM_TOKEN_STRING || token->indent) continue;
    lint->unit = tm_unit_at(unit->outline, token->span.start);
    check(lint, token);
  }
  lint->unit = unit;
}

TmStr tm_string_content(const TmSource *source, const TmToken *string) {
  TmStr text = tm_token_text(source, string);
  while (text.len && tm_is_word_byte(*text.at)) text = tm_str_from(text, 1);
  return text.len < 2 ? tm_str("") : (TmStr){text.at + 1, text.len - 2};
}

static const TmNode *node_of(TmUnit *unit, const TmToken *string) {
  const TmNode *root = tm_model(unit)->root;
  if (root)
    TM_EACH_NODE(node, root) {
      if (node->kind == TM_STRING && node->span.start == string->span.start &&
          node->span.end == string->span.end)
        return node;
    }
  return NULL;
}

// Whether the flag goes to PyTorch's builder, and to nothing else.
static bool is_for_pytorch(const TmOutline *outline, const TmNode *flag) {
  const TmNode *call = tm_enclosing(flag, TM_CALL);
  if (tm_is_call(call, "load load_inline")) return true;
  bool adds_flags = tm_outline_mentions(outline, tm_str("BuildExtension"));
  if (tm_is_call(call, "CppExtension CUDAExtension")) return adds_flags;
  for (const TmToken *token = outline->tokens.code + 1; token->kind; token++)
    if (token[1].symbol == '(' &&
        tm_token_in(outline->source, token,
                    "Extension Pybind11Extension system run call check_call Popen spawn"))
      return false;
  return adds_flags || tm_outline_mentions(outline, tm_str("extra_cflags")) ||
         tm_outline_mentions(outline, tm_str("extra_cuda_cflags"));
}

void tm_remove_flag(TmLint *lint, const TmToken *string, const char *options, TmFinding *finding) {
  TmUnit *unit = lint->unit;
  const TmSource *source = unit->outline->source;
  TmFix *fix = &finding->fix;
  const TmNode *flag = node_of(unit, string), *holder = flag ? flag->parent : NULL;
  const TmToken *first = string;
  if (first[-1].symbol == ',' && first[-2].kind == TM_TOKEN_STRING &&
      tm_str_in(tm_string_content(source, first - 2), options))
    first -= 2;
  if (holder && holder->kind == TM_LIST && tm_token_among(first - 1, "[(,") &&
      tm_token_among(string + 1, "]),")) {
    tm_edit_remove_items(tm_editor(lint, fix), (TmPhrase){first, string + 1});
  } else if (tm_is_call(holder, "append") && holder->parent->kind == TM_STATEMENT &&
             string[-1].partner == 2 && tm_argument_count(holder) == 1) {
    tm_edit_delete_python_statement(
        tm_editor(lint, fix), (TmPhrase){tm_unit_token(unit, holder->span.start), string + 2});
    const TmToken *last = tm_unit_token(unit, holder->span.start) - 1;
    if (last->symbol == ')' && last[-1].kind == TM_TOKEN_STRING &&
        tm_str_in(tm_string_content(source, last - 1), options))
      tm_withhold(fix, TM_FIX_NONE, "the option before it must go too");
  } else {
    tm_withhold(fix, TM_FIX_NONE, "the flag is no item of a list");
    return;
  }
  if (!is_for_pytorch(unit->outline, flag))
    tm_withhold(fix, TM_FIX_UNSAFE, "the flag may be for a build that PyTorch does not run");
  if (tm_python_guard(unit->outline, string)) {
    finding->severity = TM_WARNING;
    tm_withhold(fix, TM_FIX_UNSAFE, tm_guarded_by_version);
  }
}
