#include "analyzer/syntax/tokens.h"

enum { LONGEST_RAW_DELIMITER = 16 };

typedef struct {
  const char *text;
  uint32_t at, end;
  bool has_conditionals;
} Lexer;

static bool is_newline(char c) { return c == '\n' || c == '\r'; }

// The length of the backslash and line end at `at`, or 0. Compilers allow blanks between them.
static uint32_t splice_length(const char *at) {
  size_t len = 1 + strspn(at + 1, " \t");
  return *at == '\\' && is_newline(at[len]) ? len + 1 + (at[len] == '\r' && at[len + 1] == '\n')
                                            : 0;
}

// The end of the line or, sooner, the position of `quote`.
static uint32_t line_end(const Lexer *lexer, uint32_t at, char quote) {
  const char stops[] = {'\n', '\r', '\\', quote, 0};
  while (at < lexer->end) {
    at += strcspn(lexer->text + at, stops);
    if (lexer->text[at] && lexer->text[at] != '\\') break;
    uint32_t splice = splice_length(lexer->text + at);
    at += splice ? splice : quote ? 2 : 1;
  }
  return at < lexer->end ? at : lexer->end;
}

static uint32_t after(const Lexer *lexer, uint32_t at, const char *closer, size_t len) {
  const char *found =
      at < lexer->end ? memmem(lexer->text + at, lexer->end - at, closer, len) : NULL;
  return found ? found - lexer->text + len : lexer->end;
}

// Moves to the next token, or to the end of a directive's line.
static inline void skip_blanks(Lexer *lexer, bool in_directive) {
  uint32_t at = tm_skip_spaces(lexer->text, lexer->at), splice;
  while (at < lexer->end) {
    const char *c = lexer->text + at;
    if ((unsigned char)*c <= ' ') {
      if (in_directive && is_newline(*c)) break;
      at = tm_skip_spaces(lexer->text, at + 1);
    } else if (c[0] == '/' && c[1] == '/') {
      at = line_end(lexer, at, 0);
    } else if (c[0] == '/' && c[1] == '*') {
      at = after(lexer, at + 2, "*/", 2);
    } else if (*c == '\\' && (splice = splice_length(c))) {
      at += splice;
    } else {
      break;
    }
  }
  lexer->at = at;
}

static uint32_t quoted_end(const Lexer *lexer, uint32_t quote) {
  uint32_t end = line_end(lexer, quote + 1, lexer->text[quote]);
  return end + (end < lexer->end && lexer->text[end] == lexer->text[quote]);
}

static void lex_prefixed_string(const Lexer *lexer, TmToken *token) {
  uint32_t quote = token->span.end, len = strcspn(lexer->text + quote + 1, "( \n");
  token->kind = TM_TOKEN_STRING;
  if (lexer->text[quote - 1] != 'R' || len > LONGEST_RAW_DELIMITER) {
    token->span.end = quoted_end(lexer, quote);
    return;
  }
  char closer[LONGEST_RAW_DELIMITER + 2] = ")";
  memcpy(closer + 1, lexer->text + quote + 1, len);
  closer[len + 1] = '"';
  token->symbol = TM_SYMBOL_RAW_STRING;
  token->span.end = after(lexer, quote + len + 2, closer, len + 2);
}

static inline void lex_token(Lexer *lexer, TmToken *token) {
  const char *text = lexer->text, first = text[lexer->at], second = text[lexer->at + 1];
  *token = (TmToken){.span = {lexer->at, lexer->at + 1}};
  if (first >= '0' && first <= '9') {
    token->kind = TM_TOKEN_NUMBER;
    token->span.end = tm_skip_number(text, token->span.end);
  } else if (tm_is_word_byte(first)) {
    token->kind = TM_TOKEN_WORD;
    token->span.end = tm_skip_word(text, token->span.end);
    TmStr word = {text + lexer->at, token->span.end - lexer->at};
    if ((word.at[word.len] == '"' || word.at[word.len] == '\'') &&
        tm_str_in(word, "R LR uR UR u8R L u U u8"))
      lex_prefixed_string(lexer, token);
  } else if (first == '"' || first == '\'') {
    token->kind = TM_TOKEN_STRING;
    token->span.end = quoted_end(lexer, lexer->at);
  } else {
    char pair = first == ':' && second == ':'                    ? TM_SYMBOL_SCOPE
                : first == '-' && second == '>'                  ? TM_SYMBOL_ARROW
                : first == '#' && second == '#'                  ? TM_SYMBOL_PASTE
                : second == '=' && strchr("=!<>+-*/%&|^", first) ? TM_SYMBOL_OPERATOR
                                                                 : 0;
    token->kind = TM_TOKEN_PUNCTUATION;
    token->symbol = pair ? pair : first;
    token->span.end += pair != 0;
  }
  tm_reject_open_string(text, token);
  lexer->at = token->span.end;
}

static bool directive_goes_on(Lexer *lexer) {
  skip_blanks(lexer, true);
  return lexer->at < lexer->end && !is_newline(lexer->text[lexer->at]);
}

static char conditional_symbol(TmStr name) {
  if (tm_str_starts(name, "if")) return TM_SYMBOL_IF;
  if (tm_str_starts(name, "elif")) return TM_SYMBOL_ELIF;
  return tm_str_is(name, "else") ? TM_SYMBOL_ELSE : tm_str_is(name, "endif") ? TM_SYMBOL_ENDIF : 0;
}

static void lex_directive(Lexer *lexer, TmTokens *tokens) {
  TmSpan line = {lexer->at++, 0}, operand = {0};
  if (!directive_goes_on(lexer)) return;
  TmToken token;
  lex_token(lexer, &token);
  TmSpan word = token.span;
  TmStr name = {lexer->text + word.start, word.end - word.start};
  bool defines = tm_str_is(name, "define");
  while (directive_goes_on(lexer)) {
    lex_token(lexer, &token);
    operand = (TmSpan){operand.end ? operand.start : token.span.start, token.span.end};
    if (defines) arrput(tokens->macros, token);
  }
  line.end = lexer->at;
  char symbol = conditional_symbol(name);
  lexer->has_conditionals |= symbol != 0;
  arrput(tokens->directives,
         ((TmSpan){line.start, defines || !operand.end ? word.end : operand.end}));
  if (defines) arrput(tokens->macros, ((TmToken){.span = {line.end, line.end}}));
  if (symbol)
    arrput(tokens->code, ((TmToken){.span = line, .kind = TM_TOKEN_DIRECTIVE, .symbol = symbol}));
  if (tm_str_in(name, "include import") && operand.end - operand.start > 2)
    arrput(tokens->includes, operand);
}

TmTokens tm_lex_cpp(const TmSource *source, TmSpan region, const uint32_t *wanted) {
  Lexer lexer = {source->text, region.start, region.end, false};
  TmTokens tokens = {0};
  TmToken start = {.span = {region.start, region.start}};
  arrsetcap(tokens.code, (region.end - region.start) / 4 + 2);
  arrput(tokens.code, start);
  arrput(tokens.macros, start);
  for (skip_blanks(&lexer, false); lexer.at < lexer.end; skip_blanks(&lexer, false)) {
    // Outside a macro, `#` can only start a directive.
    if (lexer.text[lexer.at] == '#')
      lex_directive(&lexer, &tokens);
    else
      lex_token(&lexer, arraddnptr(tokens.code, 1));
  }
  arrput(tokens.code, ((TmToken){.span = {region.end, region.end}}));
  if (lexer.has_conditionals) tm_resolve_conditionals(source, &tokens, wanted);
  tokens.unpaired = tm_pair_brackets(tokens.code) + tm_pair_brackets(tokens.macros);
  return tokens;
}
