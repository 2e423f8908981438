// Python's statements. While a line is read, the parser's end is that of the line.
#include "analyzer/syntax/python.h"

static void parse_statement(TmParser *p);

static const TmToken *line_end(const TmParser *p) {
  const TmToken *token = p->at + 1;
  while (token < p->unit->end && !token->indent) token++;
  return token;
}

static void finish_binding(TmParser *p, TmMark mark, const char *name) {
  tm_finish(p, TM_ASSIGN, mark)->name = tm_str(name);
}

static void parse_assignment(TmParser *p) {
  TmMark mark = tm_mark(p);
  tm_python_expressions(p);
  TmStr type = tm_accept(p, ':') ? tm_python_annotation(p) : (TmStr){0};
  int length = tm_at(p, '=') ? 1 : tm_python_augmented_length(p);
  if (!length) {
    if (type.len) arrsetlen(p->nodes, mark.node);
    return;
  }
  TmKind target = arrlast(p->nodes).kind;
  if (target != TM_NAME && target != TM_MEMBER && target != TM_INDEX && target != TM_LIST)
    tm_syntax_error(p);
  TmStr name = tm_spelling(p, p->at, p->at + length);
  p->at += length;
  tm_descend(p, parse_assignment);
  TmNode *assignment = tm_finish(p, TM_ASSIGN, mark);
  assignment->name = name;
  assignment->type = type;
}

static bool at_statement_end(const TmParser *p) { return tm_at_end(p) || tm_at(p, ';'); }

// The names that `import`, `global` or `nonlocal` binds or shares.
static void parse_names(TmParser *p, TmMark mark, TmFlag flag) {
  while (!at_statement_end(p)) {
    bool is_bound = p->at->kind == TM_TOKEN_WORD && p->at[-1].symbol != '.' &&
                    !tm_token_is(p->source, p->at, "as") &&
                    !tm_token_is(p->source, p->at + 1, "as");
    if (is_bound)
      tm_leaf(p, TM_NAME, 1);
    else
      p->at++;
  }
  tm_finish(p, TM_OTHER, mark)->flags = flag;
}

static void parse_simple(TmParser *p) {
  TmMark mark = tm_mark(p);
  const TmSource *source = p->source;
  if (!tm_token_in(source, p->at,
                   "return raise assert pass break continue import from global nonlocal del")) {
    // `type X = ...`, and Python 2's `print x`.
    p->at += tm_token_in(source, p->at, "type print exec") && p->at + 1 < p->end &&
             p->at[1].kind != TM_TOKEN_PUNCTUATION &&
             !tm_token_in(source, p->at + 1, "in is if not and or");
    parse_assignment(p);
    tm_finish(p, TM_STATEMENT, mark);
  } else if (tm_accept_word(p, "return")) {
    if (!at_statement_end(p)) tm_python_expressions(p);
    tm_finish(p, TM_RETURN, mark);
  } else if (tm_accept_word(p, "raise")) {
    if (!at_statement_end(p)) tm_python_expressions(p);
    if (tm_accept_word(p, "from")) tm_python_expression(p);
    tm_finish(p, TM_THROW, mark);
  } else if (tm_accept_word(p, "assert")) {
    tm_python_expression(p);
    if (tm_accept(p, ',')) tm_python_expression(p);
    tm_finish(p, TM_ASSERT, mark);
  } else if (tm_token_in(source, p->at, "break continue")) {
    tm_leaf(p, TM_JUMP, 1);
  } else if (tm_accept_word(p, "del")) {
    tm_python_targets(p);
    tm_finish(p, TM_OTHER, tm_mark(p));
    finish_binding(p, mark, "del");
    tm_finish(p, TM_STATEMENT, mark);
  } else if (tm_accept_word(p, "global") || tm_accept_word(p, "nonlocal")) {
    parse_names(p, mark, TM_SHARED);
  } else if (!tm_accept_word(p, "pass")) {
    while (!at_statement_end(p) && !tm_accept_word(p, "import")) p->at++;
    parse_names(p, mark, TM_IMPORT);
  }
}

static void parse_simple_line(TmParser *p) {
  do parse_simple(p);
  while (tm_accept(p, ';') && !tm_at_end(p));
  tm_recover(p, tm_python_expression);
}

static bool has_line_at(const TmParser *p, int indent) {
  return p->at < p->unit->end && p->at->indent >= indent && !p->refusal;
}

static void parse_lines(TmParser *p, int least_indent) {
  for (int indent = p->at->indent; has_line_at(p, least_indent);) {
    if (p->at->indent != indent) tm_syntax_error(p);
    tm_descend(p, parse_statement);
  }
}

// The statements after the colon of the line that `header` starts.
static void parse_suite(TmParser *p, const TmToken *header) {
  if (!tm_accept(p, ':')) {
    tm_syntax_error(p);
    tm_recover(p, tm_python_expression);
  }
  TmMark mark = tm_mark(p);
  if (!tm_at_end(p))
    parse_simple_line(p);
  else if (has_line_at(p, header->indent + 1))
    parse_lines(p, header->indent + 1);
  else
    tm_syntax_error(p);
  tm_finish(p, TM_BLOCK, mark);
}

// Moves past `word` if it starts the next clause of the statement at `header`.
static bool accept_clause(TmParser *p, const TmToken *header, const char *word) {
  if (!has_line_at(p, header->indent) || p->at->indent != header->indent ||
      !tm_token_is(p->source, p->at, word))
    return false;
  p->end = line_end(p);
  p->at++;
  return true;
}

// Each `elif` becomes an `if` in the `else` of the one before.
static void parse_if(TmParser *p) {
  TmMark mark = {p->at - 1, arrlenu(p->nodes)};
  tm_python_expression(p);
  parse_suite(p, mark.token);
  TmMark otherwise = tm_mark(p);
  if (accept_clause(p, mark.token, "elif")) {
    tm_descend(p, parse_if);
    tm_finish(p, TM_BLOCK, otherwise);
  } else if (accept_clause(p, mark.token, "else")) {
    parse_suite(p, mark.token);
  }
  tm_finish(p, TM_IF, mark);
}

static void parse_loop(TmParser *p, TmMark mark, bool is_for) {
  if (is_for) {
    tm_python_targets(p);
    if (!tm_accept_word(p, "in")) tm_syntax_error(p);
    tm_python_expressions(p);
    finish_binding(p, mark, "in");
  } else {
    tm_python_expression(p);
  }
  tm_finish(p, TM_BLOCK, mark);
  parse_suite(p, mark.token);
  if (accept_clause(p, mark.token, "else")) parse_suite(p, mark.token);
  tm_finish(p, TM_LOOP, mark);
}

static void parse_as(TmParser *p) {
  TmMark mark = tm_mark(p);
  tm_python_expression(p);
  size_t target = arrlenu(p->nodes);
  if (!tm_accept_word(p, "as")) return;
  tm_python_expression(p);
  tm_swap_nodes(p, mark.node, target);
  finish_binding(p, mark, "as");
}

static void parse_try(TmParser *p, TmMark mark) {
  parse_suite(p, mark.token);
  for (TmMark clause = tm_mark(p);; clause = tm_mark(p)) {
    if (accept_clause(p, mark.token, "except")) {
      while (!tm_at_end(p) && !tm_at(p, ':')) {
        parse_as(p);
        if (!tm_accept(p, ',')) break;
      }
      parse_suite(p, mark.token);
      tm_finish(p, TM_BLOCK, clause);
    } else if (accept_clause(p, mark.token, "else")) {
      parse_suite(p, mark.token);
      arrlast(p->nodes).flags = TM_ELSE;
    } else if (accept_clause(p, mark.token, "finally")) {
      parse_suite(p, mark.token);
      tm_finish(p, TM_BLOCK, clause)->flags = TM_FINALLY;
    } else {
      break;
    }
  }
  tm_finish(p, TM_BRANCHES, mark)->flags = TM_TRY;
}

static void parse_with(TmParser *p, TmMark mark) {
  TmMark items = tm_mark(p);
  bool is_grouped = tm_at(p, '(') && tm_token_skip(p->at)->symbol == ':';
  const TmToken *outer_end = is_grouped ? tm_enter(p) : p->end;
  do parse_as(p);
  while (tm_accept(p, ',') && !tm_at_end(p));
  if (is_grouped) tm_leave(p, outer_end, tm_python_expression);
  tm_finish(p, TM_OTHER, items);
  parse_suite(p, mark.token);
  tm_finish(p, TM_BLOCK, mark)->flags = TM_WITH;
}

// Of a pattern, only the names that it captures are kept.
static void parse_case(TmParser *p) {
  TmMark mark = {p->at - 1, arrlenu(p->nodes)};
  for (int depth = 0; !tm_at_end(p) && (depth || !tm_at(p, ':'));) {
    if (!depth && tm_accept_word(p, "if")) {
      tm_python_expression(p);
      break;
    }
    TmMark capture = tm_mark(p);
    if (p->at->kind == TM_TOKEN_WORD && p->at[-1].symbol != '.' &&
        !tm_token_among(p->at + 1, ".(=") &&
        !tm_token_in(p->source, p->at, "_ as True False None")) {
      tm_leaf(p, TM_NAME, 1);
      tm_finish(p, TM_OTHER, tm_mark(p));
      finish_binding(p, capture, "as");
    } else {
      depth += (p->at->partner > 0) - (p->at->partner < 0);
      p->at++;
    }
  }
  parse_suite(p, mark.token);
  tm_finish(p, TM_BLOCK, mark);
}

static void parse_match(TmParser *p, TmMark mark) {
  tm_python_expressions(p);
  tm_expect(p, ':');
  tm_recover(p, tm_python_expression);
  for (const TmToken *first = p->at; accept_clause(p, first, "case");) parse_case(p);
  tm_finish(p, TM_BRANCHES, mark);
}

static void parse_definition(TmParser *p) {
  TmMark mark = tm_mark(p);
  for (TmMark decorator = mark; tm_accept(p, '@'); decorator = tm_mark(p)) {
    tm_python_expression(p);
    tm_finish(p, TM_DECORATOR, decorator);
    tm_recover(p, tm_python_expression);
    if (has_line_at(p, 1)) p->end = line_end(p);
  }
  const TmToken *header = p->at;
  tm_accept_word(p, "async");
  bool is_class = tm_accept_word(p, "class");
  if ((!is_class && !tm_accept_word(p, "def")) || !tm_at_kind(p, TM_TOKEN_WORD)) {
    tm_syntax_error(p);
    tm_recover(p, tm_python_expression);
    tm_finish(p, TM_ERROR, mark);
    return;
  }
  const TmToken *name = p->at++;
  if (tm_at(p, '[') && tm_token_skip(p->at) <= p->end) p->at = tm_token_skip(p->at);
  if (tm_at(p, '(')) {
    const TmToken *outer_end = tm_enter(p);
    if (is_class)
      p->at = p->end;
    else
      tm_python_parameters(p, true);
    tm_leave(p, outer_end, tm_python_expression);
  }
  if (tm_accept(p, '-') && tm_accept(p, '>')) tm_python_annotation(p);
  parse_suite(p, header);
  TmNode *definition = tm_finish(p, TM_FUNCTION, mark);
  tm_name_node(p, definition, name, name + 1);
  definition->flags = is_class ? TM_CLASS : 0;
}

// A module's model leaves out its functions, which are units of their own.
static bool skip_function(TmParser *p) {
  if (p->unit->kind != TM_UNIT_STATEMENTS) return false;
  const TmUnit *function = tm_unit_at(p->unit->outline, p->at->span.start);
  if (function->kind != TM_UNIT_FUNCTION || function->first != p->at) return false;
  p->at = function->end;
  return true;
}

static void parse_statement(TmParser *p) {
  if (skip_function(p)) return;
  TmMark mark = tm_mark(p);
  p->end = line_end(p);
  const TmToken *word = p->at + (p->at + 1 < p->end && tm_token_is(p->source, p->at, "async"));
  bool is_match = p->end[-1].symbol == ':' && tm_token_is(p->source, word, "match") &&
                  tm_token_is(p->source, p->end, "case");
  if (tm_at(p, '@') || tm_token_in(p->source, word, "def class")) {
    parse_definition(p);
    return;
  }
  if (!is_match && !tm_token_in(p->source, word, "if for while try with")) {
    parse_simple_line(p);
    return;
  }
  p->at = word + 1;
  switch (tm_first_byte(p, word)) {
  case 'i': parse_if(p); break;
  case 'f': parse_loop(p, mark, true); break;
  case 't': parse_try(p, mark); break;
  case 'm': parse_match(p, mark); break;
  default:
    if (tm_token_is(p->source, word, "with"))
      parse_with(p, mark);
    else
      parse_loop(p, mark, false);
  }
}

void tm_parse_python_unit(TmParser *p) {
  TmMark mark = tm_mark(p);
  if (p->unit->kind == TM_UNIT_FRAGMENT)
    parse_simple_line(p);
  else
    parse_lines(p, 1);
  if (p->unit->kind == TM_UNIT_FUNCTION && arrlen(p->nodes) &&
      arrlast(p->nodes).kind == TM_FUNCTION && arrlast(p->nodes).size == arrlenu(p->nodes))
    return;
  tm_finish(p, TM_BLOCK, mark);
  tm_finish(p, TM_FUNCTION, mark);
}
