// What a port to the stable ABI only respells, and what it changes without an edit.
#include "verifier/program/changes.h"

static const char wrappers[] = "TORCH_BOX TORCH_FN TORCH_SELECTIVE_NAME TORCH_SELECTIVE_SCHEMA";

bool tm_is_port(const TmFileVersions *pairs) {
  bool is_stable[2] = {false, false};
  TM_EACH(pair, pairs)
    for (int side = TM_BEFORE; side <= TM_AFTER; side++) {
      const TmFile *file = pair->files[side];
      TM_EACH(span, file ? file->tokens.includes : NULL)
        is_stable[side] |= tm_str_has(tm_source_text(file->source, *span), "torch/csrc/stable/");
    }
  return !is_stable[TM_BEFORE] && is_stable[TM_AFTER];
}

// The namespace of the TORCH_LIBRARY block whose `def` or `impl` has the token as an argument.
static TmStr library_of(const TmSource *source, const TmToken *token) {
  const TmToken *call = tm_enclosing_bracket(token);
  if (call && tm_token_in(source, call - 1, wrappers)) call = tm_enclosing_bracket(call);
  if (!call || !tm_token_in(source, call - 1, "def impl")) return (TmStr){0};
  const TmToken *body = tm_enclosing_bracket(call);
  if (!body || body[-1].symbol != ')') return (TmStr){0};
  const TmToken *head = body - 1 + body[-1].partner;
  return tm_str_has(tm_token_text(source, head - 1), "TORCH_LIBRARY")
             ? tm_token_text(source, head + 1)
             : (TmStr){0};
}

// As in `using namespace torch::stable;`.
static bool opens_torch_namespace(const TmSource *source, const TmToken *token) {
  while (token[-1].kind &&
         tm_str_in(tm_token_text(source, token), "namespace at c10 torch stable headeronly :: ;") &&
         token[-1].symbol != ';')
    token--;
  return tm_token_is(source, token, "using") && tm_token_is(source, token + 1, "namespace") &&
         tm_token_in(source, token + 2, "at c10 torch");
}

bool tm_only_wraps(const TmSource *source, const TmToken *token) {
  if (opens_torch_namespace(source, token)) return true;
  if (token->symbol == '&') return tm_token_among(token - 1, "(,") && library_of(source, token).len;
  if (token->symbol == ')') token += token->partner;
  return tm_token_in(source, token - (token->symbol == '('), wrappers);
}

TmStr tm_spelling_in_port(const TmSource *source, const TmToken *token, TmStr text) {
  if (tm_str_is(text, "STD_TORCH_CHECK")) return tm_str("TORCH_CHECK");
  if (tm_str_starts(text, "STABLE_TORCH_LIBRARY")) return tm_str_from(text, strlen("STABLE_"));
  TmStr library = token->kind == TM_TOKEN_STRING ? library_of(source, token) : (TmStr){0};
  if (!library.len) return text;
  TmStr name = tm_str_from(text, 1), rest = name, first;
  bool repeats_library =
      tm_str_split(&rest, ':', &first) && tm_str_equal(first, library) && tm_str_starts(rest, ":");
  return repeats_library ? tm_str_from(rest, 1) : name;
}

const char *tm_doubt_in_port(TmStr word) {
  if (tm_str_is(word, "catch")) return "the stable ABI throws errors of another class";
  if (tm_str_is(word, "parallel_for"))
    return "the stable one uses threads even without OpenMP, and races do not show here";
  if (tm_str_in(word, "PYBIND11_MODULE TORCH_LIBRARY_IMPL"))
    return "it cannot pass a stable tensor by itself, and bindings are not run";
  return NULL;
}
