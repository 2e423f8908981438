// Splits tokens into statements and conditional operands. It works on tokens, not on a compiler's
// tree, so that it also sees macro bodies, templates and inactive branches.
#include "verifier/program/sites.h"

enum { DEEPEST = 200 };

typedef struct {
  const TmSource *source;
  const TmToken *first;
  TmProbePoint *anchors;
  int depth;
} Walk;

static void walk_block(Walk *walk, const TmToken *open);
static void walk_declarations(Walk *walk, const TmToken *token, const TmToken *end);

static bool is(const Walk *walk, const TmToken *token, const char *words) {
  return tm_token_in(walk->source, token, words);
}

static void set(Walk *walk, const TmToken *token, const TmToken *end, TmProbePoint anchor) {
  for (; token < end; token++) walk->anchors[token - walk->first] = anchor;
}

static bool opens(const TmToken *token, char bracket) {
  return token->symbol == bracket && token->partner > 0;
}

// A lambda's body, rather than a list of values.
static bool holds_statements(const TmToken *open) {
  bool follows_head = tm_token_among(open - 1, "])");
  for (const TmToken *token = open + 1; token < open + open->partner;
       token = follows_head ? token + 1 : tm_token_skip(token))
    if (token->symbol == ';') return true;
  return false;
}

static bool is_logical(const Walk *walk, const TmToken *token) {
  return tm_token_among(token, "&|") && token[1].symbol == token->symbol &&
         !is(walk, token - 1, "auto") && !tm_token_among(token + 2, ">),.") &&
         (!token[2].kind || !tm_token_among(token + 3, "="));
}

static void walk_expression(Walk *walk, const TmToken *token, const TmToken *end,
                            TmProbePoint outer) {
  TmProbePoint anchor = outer;
  int questions = 0;
  set(walk, token, end, outer);
  for (walk->depth++; walk->depth < DEEPEST && token < end; token = tm_token_skip(token)) {
    if (tm_token_among(token, ",;") && !questions) anchor = outer;
    set(walk, token, token + 1, anchor);
    if (token->symbol == '?' || (token->symbol == ':' && questions)) {
      questions += token->symbol == '?' ? 1 : -1;
      anchor = (TmProbePoint){token + 1, TM_PROBE_BRANCH, NULL};
    } else if (is_logical(walk, token)) {
      anchor = (TmProbePoint){token + 2, token->symbol == '&' ? TM_PROBE_AND : TM_PROBE_OR, NULL};
      token++;
    } else if (opens(token, '{') && holds_statements(token)) {
      walk_block(walk, token);
    } else if (token->partner > 0) {
      walk_expression(walk, token + 1, token + token->partner, anchor);
    }
  }
  walk->depth--;
}

// A macro may end a statement without a semicolon, so a keyword ends one too.
static const TmToken *statement_end(const Walk *walk, const TmToken *token, const TmToken *end) {
  for (const TmToken *start = token; token < end; token = tm_token_skip(token)) {
    if (token->symbol == ';') return token + 1;
    if (token > start && (token->kind == TM_TOKEN_DIRECTIVE ||
                          is(walk, token, "if else for while do switch return case default")))
      break;
  }
  return token;
}

static const TmToken *walk_statement(Walk *walk, const TmToken *token, const TmToken *end,
                                     TmProbeKind kind) {
  if (token >= end || walk->depth >= DEEPEST) return end;
  TmProbePoint anchor = {token, kind, NULL};
  if (token->kind == TM_TOKEN_DIRECTIVE || is(walk, token, "try")) return token + 1;
  if (opens(token, '{')) return walk_block(walk, token), tm_token_skip(token);
  if (is(walk, token, "case") || (token->kind == TM_TOKEN_WORD && token[1].symbol == ':')) {
    while (token < end && token->symbol != ':') token++;
    return token + 1;
  }
  const TmToken *head = token + 1 + is(walk, token + 1, "constexpr"), *after;
  bool governs = token->kind == TM_TOKEN_WORD && opens(head, '(') &&
                 (is(walk, token, "if for while switch") || opens(tm_token_skip(head), '{'));
  if (governs || is(walk, token, "else do")) {
    after = governs ? tm_token_skip(head) : token + 1;
    if (governs && !is(walk, token, "catch")) walk_expression(walk, token, after, anchor);
    walk->depth++;
    after = walk_statement(walk, after, end, TM_PROBE_BODY);
    walk->depth--;
    if (!is(walk, token, "do")) return after;
    const TmToken *condition = after;
    after = condition < end ? statement_end(walk, condition, end) : end;
    walk_expression(walk, condition, after, anchor);
    return after;
  }
  after = statement_end(walk, token, end);
  if (is(walk, token, "struct class union enum"))
    walk_declarations(walk, token, after);
  else
    walk_expression(walk, token, after, anchor);
  return after;
}

static void walk_block(Walk *walk, const TmToken *open) {
  const TmToken *end = open + open->partner;
  walk->depth++;
  for (const TmToken *token = open + 1; token < end;)
    token = walk_statement(walk, token, end, TM_PROBE_STATEMENT);
  walk->depth--;
}

static bool is_body(const Walk *walk, const TmToken *start, const TmToken *open) {
  bool has_parameters = false, has_arrow = false;
  for (const TmToken *token = start; token < open; token = tm_token_skip(token)) {
    has_parameters |= token->symbol == '(';
    has_arrow |= has_parameters && token->symbol == TM_SYMBOL_ARROW;
  }
  return is(walk, open - 1, "do else") || has_arrow ||
         (has_parameters &&
          (tm_token_among(open - 1, ")}") || is(walk, open - 1, "const noexcept override final")));
}

static void walk_declarations(Walk *walk, const TmToken *token, const TmToken *end) {
  const TmToken *start = token, *name = NULL;
  for (walk->depth++; walk->depth < DEEPEST && token < end; token = tm_token_skip(token)) {
    if (!name && tm_token_among(token, "=[") && token[-1].kind == TM_TOKEN_WORD) name = token - 1;
    if (opens(token, '{') && is_body(walk, start, token)) {
      // A change to a function's head shows when the function runs.
      bool switches = is(walk, start, "switch");
      set(walk, start, token,
          (TmProbePoint){token + 1, switches ? TM_NO_PROBE : TM_PROBE_STATEMENT, NULL});
      walk_block(walk, token);
    } else if (opens(token, '{') && token[-1].symbol != '=' &&
               (holds_statements(token) || token[token->partner - 1].symbol == '}' ||
                is(walk, start, "namespace extern"))) {
      walk_declarations(walk, token + 1, token + token->partner);
    } else if (token->symbol == ';') {
      set(walk, start, token, (TmProbePoint){.name = name});
    } else {
      continue;
    }
    start = tm_token_skip(token);
    name = NULL;
  }
  walk->depth--;
}

TmProbePoint *tm_find_anchors(const TmSource *source, const TmToken *tokens, bool macros) {
  Walk walk = {source, tokens, tm_alloc(arrlenu(tokens) * sizeof(TmProbePoint)), 0};
  for (const TmToken *start = tokens + 1, *end; start < tokens + arrlen(tokens); start = end + 1) {
    for (end = start; end->kind;) end++;
    bool has_parameters = macros && end > start && start[1].span.start == start->span.end;
    const TmToken *body = !macros ? start : has_parameters ? tm_token_skip(start + 1) : start + 1;
    walk_declarations(&walk, body, end);
    for (const TmToken *token = start; macros && token < end; token++)
      walk.anchors[token - tokens].name = start;
  }
  return walk.anchors;
}
