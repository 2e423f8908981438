#include "analyzer/syntax/cpp.h"
#include "analyzer/text/words.h"

#include <pthread.h>

static const char *const keywords[] = {
    [TM_WORD_BUILT_IN] = "auto void bool char short int long float double signed unsigned",
    [TM_WORD_SPECIFIER] =
        "const constexpr consteval constinit volatile static extern inline register thread_local "
        "mutable typename struct class union enum virtual explicit friend __restrict__ __restrict "
        "__shared__ __device__ __host__ __global__ __constant__ __forceinline__ __grid_constant__ "
        "__const__ __block",
    [TM_WORD_ATTRIBUTE] = "alignas __align__ __attribute__ __declspec __launch_bounds__",
    [TM_WORD_LITERAL] = "true false nullptr NULL",
    [TM_WORD_OPERATOR] = "sizeof alignof new delete not and or throw co_await",
    [TM_WORD_STATEMENT] =
        "if else for while do switch case default return co_return goto try catch "
        "break continue using typedef namespace template static_assert asm "
        "__asm__ __asm",
};

// Filled once, then only read.
static TmWordSet *words;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void set_up(void) {
  words = tm_word_set_new();
  for (size_t kind = 1; kind < TM_COUNT(keywords); kind++)
    tm_word_set_add_all(words, keywords[kind], kind);
}

TmWordKind tm_cpp_word(const TmParser *p, const TmToken *token) {
  if (token->kind != TM_TOKEN_WORD || token >= p->end) return TM_WORD_STATEMENT;
  pthread_once(&once, set_up);
  return (TmWordKind)tm_word_set_find(words, tm_token_text(p->source, token));
}

// Whether `<...>` in an expression is two comparisons, as in `a < b && c > d`.
static bool compares(const TmToken *open, const TmToken *close) {
  for (const TmToken *token = open + 1; token < close; token = tm_token_skip(token)) {
    bool is_logical = tm_token_among(token, "&|") && tm_joins(token, token->symbol) &&
                      !tm_token_among(token + 2, ">,");
    if ((is_logical || token->symbol == '?' || token->symbol == '=') &&
        !(close[1].symbol == TM_SYMBOL_SCOPE ||
          (close[1].symbol == '<' && tm_joins(close + 1, '<'))))
      return !(close[1].symbol == '(' && (close[1].partner == 1 || token->symbol == '?'));
  }
  const TmToken *next = close + 1;
  return next->kind == TM_TOKEN_WORD || next->kind == TM_TOKEN_NUMBER ||
         (tm_joins(close, '>') && close[2].kind != TM_TOKEN_PUNCTUATION);
}

static const TmToken *skip_template_arguments(const TmParser *p, const TmToken *open,
                                              bool is_type) {
  if (open->symbol != '<' || tm_joins(open, '<') || tm_joins(open, TM_SYMBOL_OPERATOR)) return open;
  const TmToken *close = tm_closing_angle(open);
  return close && close < p->end && (is_type || !compares(open, close)) ? close + 1 : open;
}

static const TmToken *skip_operator_name(const TmParser *p, const TmToken *token) {
  if (token->partner == 1) return token + 2;
  while (token < p->end && token->kind && !tm_token_among(token, "(;)")) token++;
  return token;
}

const TmToken *tm_cpp_name_end(const TmParser *p, const TmToken *token, bool is_type,
                               const TmToken **last) {
  const TmToken *end = token;
  for (token += token->symbol == TM_SYMBOL_SCOPE; token < p->end; token = end + 1) {
    token += token[1].kind == TM_TOKEN_WORD && tm_token_is(p->source, token, "template");
    const TmToken *word = token;
    token += token->symbol == '~' && end->symbol == TM_SYMBOL_SCOPE;
    if (token->kind != TM_TOKEN_WORD || token >= p->end) break;
    if (last) *last = word;
    if (tm_token_is(p->source, token, "operator")) return skip_operator_name(p, token + 1);
    while (token[1].symbol == TM_SYMBOL_PASTE && token + 2 < p->end) token += 2;
    bool is_decltype = token[1].symbol == '(' && tm_token_in(p->source, token, "decltype typeof");
    end = is_decltype ? tm_token_skip(token + 1) : skip_template_arguments(p, token + 1, is_type);
    if (end->symbol != TM_SYMBOL_SCOPE) break;
  }
  return end;
}

static const TmToken *skip_specifiers(const TmParser *p, const TmToken *token, uint16_t *flags) {
  for (;;) {
    TmWordKind kind = tm_cpp_word(p, token);
    if (kind == TM_WORD_SPECIFIER) {
      if (tm_str_starts(tm_token_text(p->source, token++), "const")) *flags |= TM_CONST;
    } else if (kind == TM_WORD_ATTRIBUTE) {
      token = token[1].symbol == '(' ? tm_token_skip(token + 1) : token + 1;
    } else if (token->symbol == '[' && token[1].symbol == '[' && token < p->end) {
      token = tm_token_skip(token);
    } else {
      return token;
    }
  }
}

static bool is_spelled_as_macro(const TmParser *p, const TmToken *token) {
  TmStr text = tm_token_text(p->source, token);
  return tm_cpp_word(p, token) == TM_WORD_NAME &&
         (tm_str_is_capitals(text) || tm_str_starts(text, "__"));
}

// A macro among the specifiers, as in `MAYBE_UNUSED int x` and `float *RESTRICT x`.
static bool is_specifier_macro(const TmParser *p, const TmToken *token) {
  return token->kind == TM_TOKEN_WORD && token[1].kind == TM_TOKEN_WORD &&
         (tm_cpp_word(p, token + 1) == TM_WORD_BUILT_IN ||
          (tm_cpp_word(p, token + 1) <= TM_WORD_SPECIFIER && is_spelled_as_macro(p, token) &&
           (token[2].kind == TM_TOKEN_WORD || token[2].symbol == TM_SYMBOL_SCOPE)));
}

TmCppType tm_cpp_type(const TmParser *p, const TmToken *token) {
  TmCppType type = {0};
  const TmToken *first = skip_specifiers(p, token, &type.flags), *end;
  if (tm_cpp_word(p, first) == TM_WORD_NAME && is_specifier_macro(p, first) &&
      !(tm_token_is(p->source, first + 1, "const") && first[3].kind != TM_TOKEN_WORD))
    first = skip_specifiers(p, first + 1, &type.flags);
  for (end = first; tm_cpp_word(p, end) == TM_WORD_BUILT_IN;) end++;
  type.is_certain = end > token;
  if (end == first && (tm_cpp_word(p, first) == TM_WORD_NAME || first->symbol == TM_SYMBOL_SCOPE))
    end = tm_cpp_name_end(p, first, true, NULL);
  if (end == first || end > p->end) return (TmCppType){0};
  type.first = first;
  type.end = end;
  type.rest = skip_specifiers(p, end, &type.flags);
  type.is_certain |= type.rest > end;
  return type;
}

const TmToken *tm_cpp_skip_pointers(const TmParser *p, const TmToken *token, uint16_t *flags) {
  for (uint16_t ignored = 0; token < p->end && tm_token_among(token, "*&.");) {
    if (token->symbol != '.')
      *flags |= token->symbol == '*' ? TM_POINTER : TM_REFERENCE;
    else if (tm_joins(token, '.') && tm_joins(token + 1, '.'))
      *flags |= TM_VARIADIC, token += 2;
    else
      break;
    token = skip_specifiers(p, token + 1, &ignored);
    token += token->kind == TM_TOKEN_WORD && token[1].kind == TM_TOKEN_WORD && token < p->end;
  }
  return token;
}

// `(*name)(...)` and `(&name)[3]`.
static bool is_wrapped_name(const TmToken *token) {
  return token->symbol == '(' && token->partner == 3 && tm_token_among(token + 1, "*&") &&
         token[2].kind == TM_TOKEN_WORD && tm_token_among(token + 4, "([");
}

static void parse_structured_binding(TmParser *p, TmStr type) {
  TmMark mark = tm_mark(p);
  const TmToken *outer_end = tm_enter(p);
  while (tm_at_kind(p, TM_TOKEN_WORD)) {
    tm_leaf(p, TM_DECLARE, 1)->type = type;
    tm_accept(p, ',');
  }
  tm_leave(p, outer_end, tm_cpp_assignment);
  tm_finish(p, TM_LIST, mark);
  if (!tm_accept(p, '=') && !tm_at(p, '(') && !tm_at(p, '{')) return;
  tm_cpp_assignment(p);
  tm_finish(p, TM_ASSIGN, mark)->name = tm_str("=");
}

static void parse_declarator(TmParser *p, TmKind kind, TmMark mark, TmCppType type) {
  TmStr spelling = tm_spelling(p, type.first, type.end);
  p->at = tm_cpp_skip_pointers(p, p->at, &type.flags);
  if (kind == TM_DECLARE && tm_at(p, '[')) {
    parse_structured_binding(p, spelling);
    return;
  }
  const TmToken *name = p->at, *name_end = name;
  if (is_wrapped_name(name) && name + 4 < p->end) {
    name_end = (name += 2) + 1;
    p->at = tm_token_skip(name + 2);
  } else if (tm_cpp_word(p, name) == TM_WORD_NAME) {
    p->at = name_end = tm_cpp_name_end(p, name, true, NULL);
  }
  for (; tm_at(p, '['); p->at = tm_token_skip(p->at)) type.flags |= TM_POINTER;
  p->at = skip_specifiers(p, p->at, &(uint16_t){0});
  p->at += is_spelled_as_macro(p, p->at) && tm_token_among(p->at + 1, "=;,");
  if (p->at > p->end) p->at = p->end;
  // Outside functions, parentheses make it a function's declaration.
  if (tm_at(p, '(') && (kind == TM_PARAMETER || p->unit->kind == TM_UNIT_STATEMENTS)) {
    if (kind == TM_DECLARE) {
      p->at = p->end;
      return;
    }
    p->at = tm_token_skip(p->at);
  }
  bool is_assigned = tm_accept(p, '=');
  if (tm_at(p, '{') || (!is_assigned && tm_at(p, '('))) {
    TmMark list = tm_mark(p);
    tm_cpp_arguments(p);
    tm_finish(p, TM_LIST, list);
    type.flags |= TM_CONSTRUCTED;
  } else if (is_assigned) {
    tm_cpp_assignment(p);
  }
  TmNode *node = tm_finish(p, kind, mark);
  tm_name_node(p, node, name, name_end);
  node->type = spelling;
  node->flags = type.flags;
}

bool tm_cpp_declaration(TmParser *p, const char *sequels) {
  TmCppType type = tm_cpp_type(p, p->at);
  if (!type.first) return false;
  const TmToken *name = tm_cpp_skip_pointers(p, type.rest, &(uint16_t){0});
  if (name->symbol == '[') {
    if (!tm_token_is(p->source, type.first, "auto")) return false;
  } else if (!(type.is_certain && is_wrapped_name(name))) {
    if (tm_cpp_word(p, name) != TM_WORD_NAME) return false;
    const TmToken *sequel = tm_cpp_name_end(p, name, true, NULL);
    bool may_end = strchr(sequels, ';') && (sequel >= p->end || sequel->kind == TM_TOKEN_WORD);
    if (!may_end && !tm_token_among(sequel, sequels)) return false;
  }
  p->at = type.rest;
  do parse_declarator(p, TM_DECLARE, tm_mark(p), type);
  while (tm_accept(p, ','));
  return true;
}

void tm_cpp_parameters(TmParser *p) {
  const TmToken *outer_end = tm_enter(p);
  while (!tm_at_end(p)) {
    TmMark mark = tm_mark(p);
    TmCppType type = tm_cpp_type(p, p->at);
    if (type.first) {
      p->at = type.rest;
      parse_declarator(p, TM_PARAMETER, mark, type);
    }
    // What is left is `...` or a macro, or an argument of a macro that stands for a signature.
    while (!tm_at_end(p) && !tm_accept(p, ',')) p->at = tm_token_skip(p->at);
  }
  p->at = p->end;
  tm_leave(p, outer_end, tm_cpp_assignment);
}
