#include "analyzer/syntax/tokens.h"

enum { DEEPEST_F_STRING = 8, TAB_WIDTH = 8, WIDEST_INDENT = UINT16_MAX - 1 };

static bool is_newline(char c) { return c == '\n' || c == '\r'; }
static bool is_quote(char c) { return c == '"' || c == '\''; }

// The end of the string whose opening quote is at `at`. `nesting` is 0 unless it is an f-string,
// whose fields may hold strings in the same quotes.
static uint32_t string_end(const char *text, uint32_t at, uint32_t end, int nesting) {
  const char quote = text[at], plain_stops[] = {quote, '\\', '\n', '\r', 0};
  bool triple = text[at + 1] == quote && text[at + 2] == quote;
  int fields = 0;
  for (at += triple ? 3 : 1; at < end;) {
    at += strcspn(text + at, nesting ? "\"'\\\n\r{}" : plain_stops);
    char c = text[at];
    if (c == '\\') {
      at += text[at + 1] == '\r' && text[at + 2] == '\n' ? 3 : text[at + 1] == '{' ? 1 : 2;
    } else if (fields && is_quote(c) && nesting < DEEPEST_F_STRING && text[at - 1] != ':') {
      at = string_end(text, at, end, text[at - 1] == 'f' ? nesting + 1 : 0);
    } else if (c == quote && (!triple || (text[at + 1] == quote && text[at + 2] == quote))) {
      at += triple ? 3 : 1;
      break;
    } else if (is_newline(c) && !triple && !fields) {
      break;
    } else if (c == '{' && !fields && text[at + 1] == '{') {
      at += 2;
    } else {
      fields += (c == '{') - (c == '}' && fields);
      at++;
    }
  }
  return at < end ? at : end;
}

static inline void lex_token(TmToken *token, const char *text, uint32_t at, uint32_t end) {
  *token = (TmToken){.span = {at, at + 1}, .kind = TM_TOKEN_STRING};
  if (text[at] >= '0' && text[at] <= '9') {
    token->kind = TM_TOKEN_NUMBER;
    token->span.end = tm_skip_number(text, at + 1);
  } else if (tm_is_word_byte(text[at])) {
    token->span.end = tm_skip_word(text, token->span.end);
    TmStr word = {text + at, token->span.end - at};
    if (is_quote(word.at[word.len]) && word.len <= 2 && strspn(word.at, "rRbBuUfFtT") == word.len) {
      bool formatted = tm_str_hints(word, "f t");
      token->symbol = formatted ? TM_SYMBOL_F_STRING : 0;
      token->span.end = string_end(text, token->span.end, end, formatted);
    } else {
      token->kind = TM_TOKEN_WORD;
    }
  } else if (is_quote(text[at])) {
    token->span.end = string_end(text, at, end, 0);
  } else {
    bool pair = text[at + 1] == '=' && strchr("=!<>+-*/%&|^:@", text[at]);
    token->kind = TM_TOKEN_PUNCTUATION;
    token->symbol = pair ? TM_SYMBOL_OPERATOR : text[at];
    token->span.end += pair;
  }
  tm_reject_open_string(text, token);
}

static uint16_t indentation(const char *text, uint32_t line, uint32_t token) {
  uint32_t at = tm_skip_spaces(text, line), width = at - line;
  for (; at < token && width < WIDEST_INDENT - TAB_WIDTH; at++)
    width = text[at] == '\t'   ? (width / TAB_WIDTH + 1) * TAB_WIDTH
            : text[at] == '\f' ? 0
                               : width + 1;
  return width;
}

// Passes a comment or an escaped line end, if one starts at `at`.
static inline uint32_t skip_filler(const char *text, uint32_t at) {
  if (text[at] == '#') return at + strcspn(text + at, "\r\n");
  if (text[at] != '\\' || !is_newline(text[at + 1])) return at;
  return at + (text[at + 1] == '\r' && text[at + 2] == '\n' ? 3 : 2);
}

static inline int depth_after(int depth, char c) {
  return depth + (c == '(' || c == '[' || c == '{') - (depth && (c == ')' || c == ']' || c == '}'));
}

TmPythonLine tm_python_line(const TmSource *source, uint32_t at) {
  const char *text = source->text, *quotes = "";
  int depth = 0;
  while (at < source->size && (depth || text[at] != '\n')) {
    uint32_t next = (unsigned char)text[at] <= ' ' ? at + 1 : skip_filler(text, at);
    if (next == at) {
      TmToken token;
      lex_token(&token, text, at, source->size);
      const char *quote = text + at + strspn(text + at, "rRbBuUfFtT");
      if (token.symbol == '`' && is_quote(*quote) && quote[1] == *quote)
        quotes = *quote == '"' ? "\"\"\"" : "'''";
      depth = depth_after(depth, token.symbol);
      next = token.span.end;
    }
    at = next;
  }
  return (TmPythonLine){at + (at < source->size), depth, quotes};
}

TmTokens tm_lex_python(const TmSource *source, TmSpan region) {
  const char *text = source->text;
  TmTokens tokens = {0};
  arrsetcap(tokens.code, (region.end - region.start) / 4 + 2);
  arrput(tokens.code, ((TmToken){.span = {region.start, region.start}}));
  uint32_t line = region.start;
  int depth = 0;
  bool starts_line = true;
  for (uint32_t at = region.start; at < region.end;) {
    char c = text[at];
    if ((unsigned char)c <= ' ') {
      if (is_newline(c) && !depth) {
        starts_line = true;
        line = at + 1;
      }
      at = tm_skip_spaces(text, at + 1);
    } else if (skip_filler(text, at) != at) {
      at = skip_filler(text, at);
    } else {
      TmToken *token = arraddnptr(tokens.code, 1);
      lex_token(token, text, at, region.end);
      if (starts_line) token->indent = 1 + indentation(text, line, at);
      starts_line = false;
      if (token->symbol) depth = depth_after(depth, token->symbol);
      at = token->span.end + (text[token->span.end] == ' ');
    }
  }
  arrput(tokens.code, ((TmToken){.span = {region.end, region.end}, .indent = 1}));
  tokens.unpaired = tm_pair_brackets(tokens.code);
  return tokens;
}
