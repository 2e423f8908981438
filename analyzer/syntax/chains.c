#include "analyzer/syntax/chains.h"

enum { LONGEST_CHAIN = 80 };

typedef struct {
  const TmSource *source;
  const TmWordSet *keywords;
  const TmToken *limit;
  bool is_python;
} Reader;

static const char literal_words[] = "true false True False None nullptr";

// The token after `<...>`, if that can only be template arguments; else `open`.
static const TmToken *skip_plain_arguments(const TmToken *open) {
  const TmToken *close =
      open->symbol == '<' && open[1].symbol != '<' ? tm_closing_angle(open) : NULL;
  bool is_list = false;
  for (const TmToken *token = open; close && token < close; token++) {
    is_list |= token->symbol == ',';
    bool is_plain = token->kind == TM_TOKEN_WORD || token->kind == TM_TOKEN_NUMBER ||
                    token->symbol == TM_SYMBOL_SCOPE || tm_token_among(token, "<>,*");
    if (!is_plain) return open;
  }
  if (!close || close[1].symbol == '>') return open;
  // `f(a < b, c > d)` compares.
  return !is_list || close[1].symbol == TM_SYMBOL_SCOPE || tm_token_among(close + 1, "(<{") ||
                 open[-2].symbol == TM_SYMBOL_SCOPE
             ? close + 1
             : open;
}

// The token after the C++ name that starts here, or after the names of `a.b->c` if it is one.
static const TmToken *cpp_name_end(const Reader *r, const TmToken *token) {
  if (!(tm_token_among(token + 1, "<.") || token[1].symbol == TM_SYMBOL_SCOPE ||
        token[1].symbol == TM_SYMBOL_ARROW) ||
      tm_token_in(r->source, token, TM_STATEMENT_KEYWORDS))
    return token + 1;
  bool is_member = token[-1].symbol == '.' || token[-1].symbol == TM_SYMBOL_ARROW;
  for (;;) {
    const TmToken *next = skip_plain_arguments(token + 1);
    bool goes_on = next->symbol == TM_SYMBOL_SCOPE ||
                   (!is_member && (next->symbol == '.' || next->symbol == TM_SYMBOL_ARROW));
    token = next + 1 + (goes_on && tm_token_is(r->source, next + 1, "template"));
    if (!goes_on || token->kind != TM_TOKEN_WORD || token[1].symbol == TM_SYMBOL_PASTE ||
        tm_token_is(r->source, token, "operator"))
      return next;
  }
}

static const TmToken *python_name_end(const Reader *r, const TmToken *token) {
  if (token[1].symbol != '.' || token[-1].symbol == '.' ||
      tm_token_in(r->source, token, "from import"))
    return token + 1;
  while (token[1].symbol == '.' && token[2].kind == TM_TOKEN_WORD && !token[2].indent &&
         !tm_token_is(r->source, token + 2, "import"))
    token += 2;
  return token + 1;
}

static bool is_keyword(const Reader *r, const TmToken *word) {
  return tm_word_set_find(r->keywords, tm_token_text(r->source, word));
}

static bool is_access(const TmToken *token) {
  return token->symbol == '.' || token->symbol == TM_SYMBOL_ARROW;
}

static const TmToken *name_end(const Reader *r, const TmToken *word) {
  return r->is_python ? python_name_end(r, word) : cpp_name_end(r, word);
}

static const TmToken *chain_end(const Reader *r, const TmToken *word);

static bool has_plain_arguments(const Reader *r, const TmToken *open) {
  const TmToken *close = open + open->partner;
  if (open->symbol != '(' || open->partner <= 0 || close >= r->limit || open->indent) return false;
  for (const TmToken *token = open + 1; token < close; token++) {
    if (r->is_python && token->kind == TM_TOKEN_WORD && token[1].symbol == '=') token += 2;
    token += token->symbol == '-' && token[1].kind == TM_TOKEN_NUMBER;
    bool is_literal = token->kind == TM_TOKEN_NUMBER ||
                      (token->kind == TM_TOKEN_STRING && token->symbol != TM_SYMBOL_F_STRING);
    if (is_literal || tm_token_in(r->source, token, literal_words))
      token++;
    else if (token->kind == TM_TOKEN_WORD && !is_keyword(r, token))
      token = chain_end(r, token);
    else
      return false;
    if (token != close && token->symbol != ',') return false;
  }
  return true;
}

static const TmToken *chain_end(const Reader *r, const TmToken *word) {
  const TmToken *end = name_end(r, word);
  while (end < r->limit && has_plain_arguments(r, end)) {
    end = tm_token_skip(end);
    while (end + 1 < r->limit && is_access(end) && !end->indent) {
      const TmToken *member =
          end + 1 + (!r->is_python && tm_token_is(r->source, end + 1, "template"));
      if (member->kind != TM_TOKEN_WORD || member[1].symbol == TM_SYMBOL_PASTE ||
          is_keyword(r, member))
        return end;
      end = r->is_python ? member + 1 : skip_plain_arguments(member + 1);
    }
  }
  return end;
}

// Whether the parenthesis after a lone name may open a parameter list.
static bool may_be_declared(const Reader *r, const TmToken *word, const TmToken *open) {
  if (r->is_python) return tm_token_in(r->source, word - 1, "def class");
  for (const TmToken *token = word; token < open; token++)
    if (is_access(token)) return false;
  return tm_token_among(word - 1, "*&>~:") || tm_token_skip(open)->symbol == '{' ||
         (word[-1].kind == TM_TOKEN_WORD && !tm_token_in(r->source, word - 1, "return else"));
}

const TmToken *tm_chain_end(const TmOutline *outline, const TmWordSet *keywords,
                            const TmToken *word, const TmToken *limit) {
  Reader r = {outline->source, keywords,
              limit - word > LONGEST_CHAIN ? word + LONGEST_CHAIN : limit,
              outline->language == TM_PYTHON};
  const TmToken *end = name_end(&r, word);
  bool is_head = !is_access(word - 1) && word[-1].symbol != TM_SYMBOL_SCOPE;
  if (end->symbol == '(' && is_head && !is_keyword(&r, word) && !may_be_declared(&r, word, end))
    end = chain_end(&r, word);
  return end < limit ? end : limit;
}

// How the bracket at `at` changes the depth, going forwards.
static int depth_change(const char *at) {
  return (*at == '(' || *at == '<') - (*at == ')' || (*at == '>' && at[-1] != '-'));
}

static TmSyntax trimmed(const TmLowering *l, uint32_t start, uint32_t end) {
  TmStr text = tm_syntax_between(l, start, end);
  return (TmSyntax){.start = text.at - l->text, .end = text.at - l->text + text.len};
}

static void lower_argument(TmLowering *l, TmSyntax argument) {
  TmStr text = tm_syntax_text(l, &argument);
  if (!text.len) return; // after a trailing comma
  size_t word = 0;
  while (word < text.len && (tm_is_word_byte(text.at[word]) || text.at[word] == ' ')) word++;
  if (text.at[0] == '-' || (word < text.len && text.at[word] == '=')) {
    size_t node = tm_node_open(l, word ? TM_KEYWORD : TM_UNARY, &argument);
    TmSyntax name = trimmed(l, argument.start, argument.start + (word ? word : 1));
    tm_node_name(l, node, &name);
    lower_argument(l, trimmed(l, argument.start + word + 1, argument.end));
    tm_node_close(l, node);
  } else if (text.at[0] == '"' || (text.at[0] >= '0' && text.at[0] <= '9') ||
             tm_str_in(text, literal_words)) {
    tm_node_name(l, tm_node_open(l, text.at[0] == '"' ? TM_STRING : TM_LITERAL, &argument),
                 &argument);
  } else {
    tm_lower_chain(l, &argument);
  }
}

static void lower_call(TmLowering *l, const TmSyntax *syntax) {
  uint32_t open = syntax->end - 1;
  for (int depth = -1; depth && open > syntax->start;) {
    open--;
    depth += (l->text[open] == '(') - (l->text[open] == ')');
  }
  size_t call = tm_node_open(l, TM_CALL, syntax);
  TmSyntax callee = trimmed(l, syntax->start, open);
  tm_lower_chain(l, &callee);
  tm_drop_cast_keyword(l, call);
  int depth = 0;
  for (uint32_t start = open + 1, at = start; at < syntax->end; at++) {
    if (at + 1 == syntax->end || (l->text[at] == ',' && !depth)) {
      lower_argument(l, trimmed(l, start, at));
      start = at + 1;
    }
    depth += depth_change(l->text + at);
  }
  tm_close_call(l, call, call + 1);
}

// The outermost node is the last part, so a chain is read from its end.
void tm_lower_chain(TmLowering *l, const TmSyntax *syntax) {
  if (syntax->end > syntax->start && l->text[syntax->end - 1] == ')') {
    lower_call(l, syntax);
    return;
  }
  uint32_t access = syntax->end;
  while (access > syntax->start && l->text[access - 1] != '.' && l->text[access - 1] != '-')
    access--;
  size_t node = tm_node_open(l, access > syntax->start ? TM_MEMBER : TM_NAME, syntax);
  bool is_arrow = access > syntax->start && l->text[access - 1] == '-';
  tm_node_full_name(l, node, access + is_arrow, syntax->end);
  if (access == syntax->start) return;
  l->nodes[node].flags = is_arrow ? TM_ARROW : 0;
  TmSyntax object = trimmed(l, syntax->start, access - 1);
  tm_lower_chain(l, &object);
  tm_node_close(l, node);
}
