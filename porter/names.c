// Types, constants and macros, and the `using` that brings them in.
#include "porter/porter.h"

static const char roots[] = "at c10 torch caffe2";
static const char inner_spaces[] =
    "cuda detail native indexing autograd nn functional internal impl stable headeronly jit vec "
    "util utils guts sparse";

static bool is_space(TmPlaceInPort at, const TmToken *token) {
  return tm_token_in(at.file->source, token, roots) ||
         tm_token_in(at.file->source, token, inner_spaces);
}

// "cuda::" for `c10::cuda`; NULL for a class.
static const char *below_root(TmPlaceInPort at, const char *scope) {
  const char *inner = strstr(scope, "::");
  if (!inner || strcmp(inner, "::headeronly") == 0) return "";
  return tm_str_in(tm_str_last_part(tm_str(inner), ":"), inner_spaces)
             ? TM_SAY(at, "%s::", inner + 2)
             : NULL;
}

TmTorchName tm_torch_name(TmPlaceInPort at, const TmToken *word) {
  TmTorchName none = {word->span, NULL};
  if (tm_member_operator(at.unit, word) ||
      (word[1].symbol == TM_SYMBOL_SCOPE && is_space(at, word)))
    return none;
  const TmToken *first = word;
  while (first[-1].symbol == TM_SYMBOL_SCOPE && is_space(at, first - 2)) first -= 2;
  bool is_global = first[-1].symbol == TM_SYMBOL_SCOPE;
  if (is_global && (first[-2].symbol == '>' || first[-2].kind == TM_TOKEN_WORD) &&
      first[-2].span.end == first[-1].span.start)
    return none;
  TmStr name = tm_word_at(at, word);
  const char *space = NULL;
  const TmReference *reference = tm_reference_at(at, word);
  if (first != word && tm_token_in(at.file->source, first, roots)) {
    space = "";
    for (const TmToken *part = first + 2; part < word; part += 2)
      space = TM_SAY(at, "%s%.*s::", space, TM_FMT(tm_word_at(at, part)));
    if (reference && !*reference->scope) return none; // the project's own
  } else if (reference && tm_is_torch_scope(reference->scope) && *name.at != '_') {
    space = below_root(at, reference->scope);
  } else if (first == word && tm_str_is_capitals(name) &&
             (tm_str_starts(name, "AT_") || tm_str_starts(name, "TORCH_") ||
              tm_str_starts(name, "C10_"))) {
    space = "";
  }
  // Clang takes these for the standard library's, which ATen's namespaces bring in.
  if (first == word && tm_str_in(name, "optional nullopt") && reference &&
      strcmp(reference->scope, "std") == 0 && !tm_source_has(at.file->source, "using std::") &&
      !tm_source_has(at.file->source, "namespace std"))
    space = "";
  if (!space || tm_str_in((TmStr){space, strcspn(space, ":")}, "stable headeronly")) return none;
  return (TmTorchName){{first[-is_global].span.start, word->span.end},
                       TM_SAY(at, "%s%.*s", space, TM_FMT(name))};
}

static void delete_statement(TmPlaceInPort at, TmSpan statement) {
  TmFix fix = {0};
  tm_edit_delete_statement((TmEditor){&fix, at.unit, at.porter->arena}, statement);
  tm_respell(at, fix.edits->span, "");
  arrfree(fix.edits);
}

// The names that it brought in are written in full, but for `Tensor`.
static void port_using_namespace(TmPlaceInPort at, const TmToken *using) {
  const TmToken *root = using + 2 + (using[2].symbol == TM_SYMBOL_SCOPE), *end = root;
  if (!tm_token_in(at.file->source, root, roots)) return;
  for (; end->kind && end->symbol != ';'; end++)
    if (tm_token_in(at.file->source, end, "stable headeronly")) return;
  TmSpan statement = {using->span.start, end->span.end};
  if (end == root + 1 && tm_token_in(at.file->source, root, "at torch"))
    tm_respell(at, statement, "using torch::stable::Tensor;");
  else if (end->kind)
    delete_statement(at, statement);
}

// Whether a `using` in this file, or in a header, lets `Tensor` stand alone.
static bool has_bare_tensor(TmPlaceInPort at) {
  static const char *const ways[] = {"using namespace at;", "using namespace torch;",
                                     "using at::Tensor;", "using torch::Tensor;"};
  TM_EACH(file, at.porter->files)
    for (size_t i = 0; i < TM_COUNT(ways); i++)
      if ((file == at.file || tm_port_file_is(file, "h hpp cuh")) &&
          tm_source_has(file->source, ways[i]))
        return true;
  return false;
}

static bool is_whole_macro(const TmUnit *unit, const TmToken *word) {
  return unit->kind == TM_UNIT_MACRO && word == unit->body && word + 1 == unit->end;
}

// Whether every use of a macro, as in `x.DATA<float>()`, takes a tensor's data. Its definitions in
// other #if arms are judged by the one that was compiled.
static bool names_data_pointer(TmPlaceInPort at) {
  bool is_used = false;
  TM_EACH(macro, at.unit->outline->macros) {
    if (!is_whole_macro(macro, macro->body) ||
        !tm_str_equal(tm_word_at(at, macro->body - 1), tm_word_at(at, at.unit->body - 1)))
      continue;
    for (const TmReference *use = tm_reference_at(at, macro->body); use;
         use = tm_next_reference(at, use)) {
      if (!tm_str_in(tm_str(use->scope), "at::Tensor at::TensorBase") ||
          !tm_str_in(tm_str(use->name), "data data_ptr"))
        return false;
      is_used = true;
    }
  }
  return is_used;
}

void tm_port_name(TmPlaceInPort at, const TmToken *word) {
  TmPorter *porter = at.porter;
  const TmSource *source = at.file->source;
  if (tm_token_is(source, word, "using") && tm_token_is(source, word + 1, "namespace"))
    port_using_namespace(at, word);
  if (is_whole_macro(at.unit, word) && tm_token_in(source, word, "data data_ptr") &&
      names_data_pointer(at))
    tm_respell(at, word->span, "mutable_data_ptr");
  TmTorchName name = tm_torch_name(at, word);
  if (!name.key) return;
  const TmToken *before = tm_token_at(at.unit->first, word, name.span.start) - 1;
  bool is_bare = name.span.start == word->span.start;
  if (tm_token_is(source, before, "namespace") ||
      (is_bare && strcmp(name.key, "Tensor") == 0 && has_bare_tensor(at)))
    return;
  const char *why = tm_stable_spelling(porter->arena, porter->spellings, "refused", name.key);
  if (why) tm_refuse(at, word, why, "pass its bits in a tensor of integers");
  const char *spelling = tm_stable_spelling(porter->arena, porter->spellings, "names", name.key);
  if (!spelling && tm_has_part(tm_str(name.key))) spelling = TM_SAY(at, "aten::%s", name.key);
  if (tm_token_is(source, before, "using") && word[1].symbol == ';' &&
      strcmp(name.key, "Tensor") != 0 && !(spelling && tm_str_starts(tm_str(spelling), "std::")))
    delete_statement(at, (TmSpan){before->span.start, word[1].span.end});
  else if (spelling)
    tm_respell(at, name.span, spelling);
  else if (!why && !tm_call_parenthesis(at.unit, word) && !tm_str_is_capitals(tm_word_at(at, word)))
    tm_leave_unported(at, word, name.key);
}
