// Splits tokens into statements and conditional operands. It works on tokens, not on a compiler's
// tree, so that it also sees macro bodies, templates and inactive branches.
#include "verifier/program/anchors.h"

enum { DEEPEST = 200 };

typedef struct {
  const TmSource *source;
  const TmToken *first;
  TmProbePoint *anchors;
  int depth;
} Walk;

static void walk_block(Walk *walk, const TmToken *open);
static void walk_declarations(Walk *walk, const TmToken *token, const TmToken *end, bool members);

static bool is(const Walk *walk, const TmToken *token, const char *words) {
  return tm_token_in(walk->source, token, words);
}

static void set(Walk *walk, const TmToken *token, const TmToken *end, TmProbePoint anchor) {
  for (; token < end; token++) walk->anchors[token - walk->first] = anchor;
}

static bool opens(const TmToken *token, char bracket) {
  return token->symbol == bracket && token->partner > 0;
}

static TmProbePoint probe_at(const TmToken *token, TmProbeKind kind) {
  return (TmProbePoint){.token = token, .kind = kind};
}

// Nothing runs before the first label of a switch.
static TmProbePoint start_of(const Walk *walk, const TmToken *open) {
  return probe_at(open + 1, !opens(open, '{') || is(walk, open + 1, "case default")
                                ? TM_NO_PROBE
                                : TM_PROBE_STATEMENT);
}

// The token after `token`, after its brackets, or after its template arguments.
static const TmToken *skip_angles(const TmToken *token) {
  const TmToken *close = token->symbol == '<' ? tm_closing_angle(token) : NULL;
  return close ? close + 1 : tm_token_skip(token);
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
      anchor = probe_at(token + 1, TM_PROBE_BRANCH);
    } else if (is_logical(walk, token)) {
      anchor = probe_at(token + 2, token->symbol == '&' ? TM_PROBE_AND : TM_PROBE_OR);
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

// The first name that a declaration defines, or NULL. An enum also defines its members, so it has
// no one name.
static const TmToken *declared_name(const Walk *walk, const TmToken *token, const TmToken *end) {
  for (; token < end && !is(walk, token, "enum namespace"); token = skip_angles(token)) {
    if (is(walk, token, "__attribute__ __launch_bounds__ alignas decltype")) continue;
    if (token->kind == TM_TOKEN_WORD && tm_token_among(token + 1, "=[{(,;")) return token;
  }
  return NULL;
}

// Whether a declaration is of a variable that can carry a result from one call to the next. What
// a constant tensor or pointer refers to can still change.
static bool is_mutable(const Walk *walk, const TmToken *token, const TmToken *name) {
  bool constant = false, refers = false;
  for (; token < name; token = skip_angles(token)) {
    if (is(walk, token, "constexpr typedef using struct class mutex once_flag THCState"))
      return false;
    constant |= is(walk, token, "const");
    refers |= is(walk, token, "Tensor shared_ptr unique_ptr") || token->symbol == '*';
  }
  bool is_text = name[1].symbol == '=' && name[2].kind == TM_TOKEN_STRING;
  return !constant || (refers && !is_text);
}

static const TmToken *walk_statement(Walk *walk, const TmToken *token, const TmToken *end,
                                     TmProbeKind kind) {
  if (token >= end || walk->depth >= DEEPEST) return end;
  TmProbePoint anchor = probe_at(token, kind);
  if (token->kind == TM_TOKEN_DIRECTIVE) return token + 1;
  if (is(walk, token, "try"))
    return set(walk, token, token + 1, start_of(walk, token + 1)), token + 1;
  if (opens(token, '{')) return walk_block(walk, token), tm_token_skip(token);
  if (is(walk, token, "case") || (token->kind == TM_TOKEN_WORD && token[1].symbol == ':')) {
    const TmToken *colon = token;
    while (colon < end && colon->symbol != ':') colon++;
    if (colon < end) set(walk, token, colon + 1, probe_at(colon + 1, TM_PROBE_STATEMENT));
    return colon + 1;
  }
  const TmToken *head = token + 1 + is(walk, token + 1, "constexpr"), *after;
  bool governs = token->kind == TM_TOKEN_WORD && opens(head, '(') &&
                 (is(walk, token, "if for while switch") || opens(tm_token_skip(head), '{'));
  if (governs || is(walk, token, "else do")) {
    after = governs ? tm_token_skip(head) : token + 1;
    if (is(walk, token, "catch"))
      set(walk, token, after, start_of(walk, after));
    else if (governs)
      walk_expression(walk, token, after, anchor);
    else if (after->kind != TM_TOKEN_DIRECTIVE)
      set(walk, token, after, probe_at(after, TM_PROBE_BODY));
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
    return walk_declarations(walk, token, after, true), after;
  walk_expression(walk, token, after, anchor);
  const TmToken *name =
      is(walk, token, "static thread_local") ? declared_name(walk, token, after) : NULL;
  if (name) walk->anchors[name - walk->first].is_state = is_mutable(walk, token, name);
  return after;
}

static void walk_block(Walk *walk, const TmToken *open) {
  const TmToken *end = open + open->partner;
  set(walk, open, open + 1, start_of(walk, open));
  set(walk, end, end + 1, start_of(walk, open));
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

// A default argument runs only in a call that omits it. A probe cannot go before a list in braces,
// a null pointer or a template's default.
static void walk_defaults(Walk *walk, const TmToken *token, const TmToken *end, bool of_template) {
  for (const TmToken *after; token < end; token = skip_angles(token)) {
    if (token->symbol != '=') continue;
    for (after = token; after < end && after->symbol != ',';) after = skip_angles(after);
    bool is_pointer = token[-2].symbol == '*' || token[-1].symbol == '*';
    set(walk, token, after,
        probe_at(token + 1, of_template || token[1].symbol == '{' || is_pointer ? TM_NO_PROBE
                                                                                : TM_PROBE_BRANCH));
  }
}

static void walk_signature(Walk *walk, const TmToken *start, const TmToken *end,
                           TmProbePoint anchor) {
  set(walk, start, end, anchor);
  if (is(walk, start, "template")) walk_defaults(walk, start + 2, skip_angles(start + 1) - 1, true);
  if (anchor.name && opens(anchor.name + 1, '('))
    walk_defaults(walk, anchor.name + 2, tm_token_skip(anchor.name + 1) - 1, false);
}

static void walk_function(Walk *walk, const TmToken *start, const TmToken *open) {
  // A change to a function's head shows when the function runs.
  TmProbePoint head = start_of(walk, open);
  head.name = declared_name(walk, start, open);
  head.role = TM_IN_HEAD;
  walk_signature(walk, start, open, head);
  walk_block(walk, open);
}

// `end` is its semicolon.
static void walk_declaration(Walk *walk, const TmToken *start, const TmToken *end, bool member) {
  if (is(walk, start, "namespace") && start[1].kind && start[2].symbol == '=')
    return set(walk, start, end + 1, (TmProbePoint){.name = start + 1, .role = TM_IN_DEFINITION});
  const TmToken *name = declared_name(walk, start, end + 1);
  if (!name) return;
  bool is_function =
      name[1].symbol == '(' && name[2].kind != TM_TOKEN_NUMBER && name[2].kind != TM_TOKEN_STRING;
  if (is_function)
    return walk_signature(walk, start, end + 1,
                          (TmProbePoint){.name = name, .role = TM_IN_PROTOTYPE});
  bool lasts = !member, varies = name > start && is_mutable(walk, start, name);
  for (const TmToken *token = start; token < name; token++) lasts |= is(walk, token, "static");
  walk_signature(walk, start, end + 1, (TmProbePoint){.name = name, .role = TM_IN_DEFINITION});
  walk->anchors[name - walk->first].is_state = lasts && varies;
  for (const TmToken *token = name; token < end; token = skip_angles(token)) {
    const TmToken *other = token->symbol == ',' ? declared_name(walk, token, end + 1) : NULL;
    if (!other) continue;
    set(walk, start, name, (TmProbePoint){0}); // The type belongs to several names.
    set(walk, token, end + 1, (TmProbePoint){.name = other, .role = TM_IN_DEFINITION});
    walk->anchors[other - walk->first].is_state = lasts && varies;
  }
}

static void walk_declarations(Walk *walk, const TmToken *token, const TmToken *end, bool members) {
  const TmToken *start = token;
  for (walk->depth++; walk->depth < DEEPEST && token < end; token = tm_token_skip(token)) {
    bool is_scope = is(walk, start, "namespace") || is(walk, start + 1, "namespace") ||
                    (is(walk, start, "extern") && token[-1].kind == TM_TOKEN_STRING);
    if (opens(token, '{') && is_body(walk, start, token))
      walk_function(walk, start, token);
    else if (opens(token, '{') && token[-1].symbol != '=' &&
             (holds_statements(token) || token[token->partner - 1].symbol == '}' || is_scope))
      walk_declarations(walk, token + 1, token + token->partner, !is_scope);
    else if (token->symbol == ';')
      walk_declaration(walk, start, token, members);
    else if (token->kind != TM_TOKEN_DIRECTIVE)
      continue;
    start = tm_token_skip(token);
  }
  walk->depth--;
}

TmProbePoint *tm_find_anchors(const TmSource *source, const TmToken *tokens, bool macros) {
  Walk walk = {source, tokens, tm_alloc(arrlenu(tokens) * sizeof(TmProbePoint)), 0};
  for (const TmToken *start = tokens + 1, *end; start < tokens + arrlen(tokens); start = end + 1) {
    for (end = start; end->kind;) end++;
    bool has_parameters = macros && end > start && start[1].span.start == start->span.end;
    const TmToken *body = !macros ? start : has_parameters ? tm_token_skip(start + 1) : start + 1;
    walk_declarations(&walk, body, end, macros);
    for (const TmToken *token = start; macros && token <= end; token++) {
      walk.anchors[token - tokens].name = start;
      walk.anchors[token - tokens].role = TM_IN_MACRO;
    }
  }
  return walk.anchors;
}
