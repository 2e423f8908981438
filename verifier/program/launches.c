// Rewrites the pieces of CUDA syntax that no macro can turn into C++.
#include "verifier/program/program.h"

typedef struct {
  TmSpan span;
  const char *text;
} Change;

static const TmToken *kernel_start(const TmToken *chevrons) {
  const TmToken *token = chevrons - 1;
  while (token->symbol == ']' && token->partner < 0) token += token->partner - 1;
  if (token->partner < 0) token += token->partner;
  if (token->partner > 0 && !tm_token_among(token - 1, ">") &&
      (token[-1].kind != TM_TOKEN_WORD || token[-1].span.end != token->span.start))
    return token;
  token -= token->partner > 0;
  const TmToken *angle = token->symbol == '>' ? tm_opening_angle(token) : NULL;
  if (angle) token = angle - 1;
  static const char joints[] = {TM_SYMBOL_SCOPE, TM_SYMBOL_PASTE, TM_SYMBOL_ARROW, '.', 0};
  while (tm_token_among(token - 1, joints) && token[-2].kind == TM_TOKEN_WORD) token -= 2;
  return token;
}

static TmSpan before(const TmToken *token) {
  return (TmSpan){token->span.start, token->span.start};
}

// `kernel<<<shape>>>` keeps its order, and so its lines: the kernel is wrapped in a lambda, which
// an operator then hands to the launch.
static void change_launch(Change **changes, const TmToken *open) {
  const TmToken *close = open + 3;
  while (close->kind && !(tm_is_triple(close, '>') && close[3].symbol == '('))
    close = tm_token_skip(close);
  if (!close->kind) return;
  arrput(*changes, ((Change){before(kernel_start(open)), "([&](auto... tmv_arguments) { "}));
  arrput(*changes, ((Change){{open->span.start, open[2].span.end},
                             "(tmv_arguments...); } | ::tmv::Launch("}));
  arrput(*changes, ((Change){{close->span.start, close[2].span.end}, "))"}));
}

static void change_shared_array(Change **changes, const TmToken *keyword) {
  const TmToken *bracket = keyword;
  while (bracket->kind && !tm_token_among(bracket, "[;")) bracket = tm_token_skip(bracket);
  if (bracket->symbol != '[' || bracket->partner != 1) return;
  arrput(*changes, ((Change){{keyword->span.start, keyword[1].span.end}, ""}));
  arrput(*changes, ((Change){before(bracket - 1), "*"}));
  arrput(*changes,
         ((Change){{bracket->span.start, bracket[1].span.end}, " = ::tmv::SharedMemory()"}));
}

// An `asm` statement becomes the unused argument of a macro. An empty one is only a barrier.
static void change_assembly(Change **changes, const TmToken *keyword) {
  const TmToken *open = keyword + 1 + (keyword[1].kind == TM_TOKEN_WORD);
  if (open->symbol != '(' || !open[1].kind) return;
  bool is_empty = open[1].span.end - open[1].span.start == 2 && open[2].kind != TM_TOKEN_STRING;
  if (!is_empty) arrput(*changes, ((Change){{keyword->span.start, open[-1].span.end}, "TMV_PTX"}));
}

static bool is_kernel(const TmSource *source, const TmToken *code, TmStr name) {
  TM_EACH(keyword, code)
    for (const TmToken *token = keyword;
         tm_token_is(source, keyword, "__global__") && token->kind && !tm_token_among(token, ";{");
         token = tm_token_skip(token))
      if (token[1].symbol == '(' && tm_str_equal(tm_token_text(source, token), name)) return true;
  return false;
}

// `(void *)kernel` may be on its way to cudaLaunchKernel.
static void change_cast(Change **changes, const TmSource *source, const TmToken *code,
                        const TmToken *open) {
  const TmToken *close = open + open->partner, *name = close + 1 + (close[1].symbol == '&');
  if (close[-1].symbol == '*' && tm_token_is(source, close - 2, "void") && open->partner <= 4 &&
      is_kernel(source, code, tm_token_text(source, name)))
    arrput(*changes, ((Change){{open->span.start, close->span.end}, "::tmv::AddressOf() * "}));
}

static void find_changes(Change **changes, const TmSource *source, const TmToken *code,
                         const TmToken *tokens) {
  TM_EACH(token, tokens) {
    if (token->symbol == '(' && token->partner > 0) change_cast(changes, source, code, token);
    if (tm_is_triple(token, '<') && token[-1].kind && !tm_token_is(source, token - 1, "operator"))
      change_launch(changes, token);
    if ((tm_token_is(source, token, "extern") && tm_token_is(source, token + 1, "__shared__")) ||
        (tm_token_is(source, token, "__shared__") && tm_token_is(source, token + 1, "extern")))
      change_shared_array(changes, token);
    if (tm_token_in(source, token, "asm __asm __asm__")) change_assembly(changes, token);
  }
}

static int compare_changes(const void *left, const void *right) {
  const Change *a = left, *b = right;
  return (a->span.start > b->span.start) - (a->span.start < b->span.start);
}

void tm_append_emulated(char **buffer, TmStr text) {
  TmSource *source = tm_source_new("kernels.cu", text);
  TmTokens tokens = tm_lex_cpp(source, (TmSpan){0, source->size}, NULL);
  Change *changes = NULL;
  find_changes(&changes, source, tokens.code, tokens.code);
  find_changes(&changes, source, tokens.code, tokens.macros);
  TM_SORT(changes, compare_changes);
  uint32_t copied = 0;
  TM_EACH(change, changes) {
    if (change->span.start < copied) continue;
    tm_append(buffer, tm_source_text(source, (TmSpan){copied, change->span.start}));
    tm_append(buffer, tm_str(change->text));
    copied = change->span.end;
  }
  tm_append(buffer, tm_str_from(text, copied));
  arrfree(changes);
  tm_tokens_free(&tokens);
  tm_source_free(source);
}
