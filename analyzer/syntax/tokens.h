// Tokens: enough of each language's lexical rules to tell code from comments and strings, and to
// pair brackets. They let us parse one function instead of the file.
#pragma once

#include "analyzer/text/source.h"
#include "base/bytes.h"

typedef enum {
  TM_TOKEN_END, // stands before and after every run of tokens, so neighbours can be read freely
  TM_TOKEN_WORD,
  TM_TOKEN_NUMBER,
  TM_TOKEN_STRING, // character literals too
  TM_TOKEN_PUNCTUATION,
  TM_TOKEN_DIRECTIVE, // the whole line of an #if or its kin
} TmTokenKind;

// Symbols for tokens that are not one punctuation character.
enum {
  TM_SYMBOL_SCOPE = 1, // ::
  TM_SYMBOL_ARROW,     // ->
  TM_SYMBOL_PASTE,     // ##
  TM_SYMBOL_OPERATOR,  // two characters, the second `=`
  TM_SYMBOL_IF,
  TM_SYMBOL_ELIF,
  TM_SYMBOL_ELSE,
  TM_SYMBOL_ENDIF,
  TM_SYMBOL_RAW_STRING,
  TM_SYMBOL_F_STRING,
};

typedef struct {
  TmSpan span;
  int32_t partner; // distance to the matching bracket, or 0
  uint16_t indent; // Python: 1 more than the indentation if this starts a logical line, else 0
  uint8_t kind;
  char symbol;
} TmToken;

typedef struct {
  TmToken *code;      // stb_ds arrays, all of them
  TmToken *macros;    // what follows each #define, with an end token after each
  TmSpan *includes;   // the names, with their quotes or angle brackets
  TmSpan *directives; // each up to its last token; of a #define, only that word
  TmSpan *dropped;    // #if arms that are left out of `code`
  uint32_t unpaired;  // brackets
} TmTokens;

// An #if group that splits a statement keeps one arm: the first that holds one of the sorted
// `wanted` offsets (an stb_ds array), or else its first. Other groups keep every arm.
TmTokens tm_lex_cpp(const TmSource *source, TmSpan region, const uint32_t *wanted);
TmTokens tm_lex_python(const TmSource *source, TmSpan region);
typedef struct {
  uint32_t end;       // after the line end
  uint32_t brackets;  // left open
  const char *quotes; // those that would close a long string which is left open, or ""
} TmPythonLine;

// The logical line that starts at `at`, which goes on through brackets and strings.
TmPythonLine tm_python_line(const TmSource *source, uint32_t at);
void tm_tokens_free(TmTokens *tokens);

void tm_resolve_conditionals(const TmSource *source, TmTokens *tokens, const uint32_t *wanted);
bool tm_is_dropped(const TmTokens *tokens, uint32_t offset);
// Sets the partners in an stb_ds array of tokens. Returns how many brackets have none.
uint32_t tm_pair_brackets(TmToken *tokens);
// The end of the identifier that goes on at `at`. Sixteen bytes at a time leave nothing to
// mispredict.
static inline uint32_t tm_skip_word(const char *text, uint32_t at) {
  for (;; at += sizeof(TmBytes)) {
    TmBytes bytes = tm_load_bytes(text + at);
    uint32_t others = tm_byte_mask(~(tm_word_bytes(bytes) | (TmBytes)(bytes > 127)));
    if (others) return at + __builtin_ctz(others);
  }
}
// Passes up to sixteen spaces.
static inline uint32_t tm_skip_spaces(const char *text, uint32_t at) {
  return at + __builtin_ctz(~tm_byte_mask((TmBytes)(tm_load_bytes(text + at) == ' ')));
}
// A string that is never closed becomes punctuation, which does not parse.
static inline void tm_reject_open_string(const char *text, TmToken *token) {
  const char *start = text + token->span.start, *last = text + token->span.end - 1;
  if (token->kind != TM_TOKEN_STRING) return;
  while (tm_is_word_byte(*start)) start++;
  if (last == start || *last != *start)
    *token = (TmToken){.span = token->span, .kind = TM_TOKEN_PUNCTUATION, .symbol = '`'};
}
// The end of the number that starts at `at`.
uint32_t tm_skip_number(const char *text, uint32_t at);

// The first token in [first, end) that ends after `offset`, or `end`.
const TmToken *tm_token_at(const TmToken *first, const TmToken *end, uint32_t offset);
// The `>` that closes the template arguments opened at `open`, or NULL if it is a comparison.
const TmToken *tm_closing_angle(const TmToken *open);
// The `<` that matches `close`, or NULL.
const TmToken *tm_opening_angle(const TmToken *close);
// The word before `token`, passing over template arguments; or NULL.
const TmToken *tm_word_before(const TmToken *token);

// The token after `token`, or after the brackets that it opens.
static inline const TmToken *tm_token_skip(const TmToken *token) {
  return token + (token->partner > 0 ? token->partner : 0) + 1;
}
static inline TmStr tm_token_text(const TmSource *source, const TmToken *token) {
  return tm_source_text(source, token->span);
}
static inline bool tm_token_is(const TmSource *source, const TmToken *token, const char *word) {
  return token->kind == TM_TOKEN_WORD && tm_str_is(tm_token_text(source, token), word);
}
static inline bool tm_token_in(const TmSource *source, const TmToken *token, const char *words) {
  return token->kind == TM_TOKEN_WORD && tm_str_in(tm_token_text(source, token), words);
}
// Whether the token is one of these punctuation characters.
static inline bool tm_token_among(const TmToken *token, const char *symbols) {
  for (; *symbols; symbols++)
    if (token->symbol == *symbols) return true;
  return false;
}
