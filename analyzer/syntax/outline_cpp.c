// Splits C++ tokens into functions, macros and other declarations.
#include "analyzer/syntax/outline.h"

enum { LONGEST_NAMESPACE = 200 }; // rules ask only about the outermost

typedef struct {
  const TmToken *close;
  const char *space;
  TmStr owner, bases;
  bool is_anonymous;
} Scope;

// What stands between the start of a declaration and a brace.
typedef struct {
  const TmToken *namespace_word, *class_word, *parameters, *initializers, *base_colon;
  bool assigns, is_enum, is_operator;
} Header;

static const char not_function_names[] =
    "noexcept throw decltype requires alignas __attribute__ __declspec __launch_bounds__ __align__";

static void read_header_word(const TmSource *source, Header *header, const TmToken *token) {
  if (!tm_token_in(source, token, "namespace class struct union enum operator")) return;
  if (tm_token_is(source, token, "operator")) {
    header->is_operator = true;
  } else if (!header->assigns) {
    // What came before was a macro call without a semicolon, or a return type.
    *header = (Header){.is_enum = header->is_enum || tm_token_is(source, token, "enum")};
    *(tm_token_is(source, token, "namespace") ? &header->namespace_word : &header->class_word) =
        token;
  }
}

// Takes in one token of the header, with the brackets that it opens, and returns the next.
static const TmToken *read_header(const TmSource *source, Header *header, const TmToken *token) {
  if (token->kind == TM_TOKEN_WORD) {
    read_header_word(source, header, token);
  } else if (token->symbol == '<' && !header->is_operator) {
    const TmToken *close = tm_closing_angle(token);
    if (close) return close + 1;
  } else if (token->symbol == '=' && !header->is_operator) {
    header->assigns = true;
  } else if (token->symbol == ':' && !header->initializers && !header->base_colon) {
    *(header->parameters ? &header->initializers : &header->base_colon) = token;
  } else if (token->symbol == '(' && token->partner && !header->initializers &&
             !(header->class_word && (header->base_colon || token - 2 == header->class_word)) &&
             !tm_token_in(source, token - 1, not_function_names)) {
    header->parameters = token;
  }
  return tm_token_skip(token);
}

static TmUnit *add_unit(TmOutline *outline, const Scope *scope, const TmToken *first,
                        const TmToken *end) {
  TmUnit unit = {.outline = outline,
                 .kind = TM_UNIT_STATEMENTS,
                 .first = first,
                 .body = first,
                 .end = end,
                 .space = scope->space,
                 .is_anonymous = scope->is_anonymous,
                 .owner = scope->owner,
                 .bases = scope->bases};
  arrput(outline->units, unit);
  return &arrlast(outline->units);
}

static void describe_function(TmUnit *unit, const Header *header, const TmToken *body) {
  const TmSource *source = unit->outline->source;
  unit->kind = TM_UNIT_FUNCTION;
  unit->parameters = header->parameters;
  unit->initializers = header->initializers;
  unit->body = body;
  const TmToken *name = header->parameters ? tm_word_before(header->parameters) : NULL;
  if (header->is_operator) unit->name = tm_str("operator()");
  if (!name || header->is_operator) return;
  unit->name = tm_token_text(source, name);
  const TmToken *owner = name[-1].symbol == TM_SYMBOL_SCOPE ? tm_word_before(name - 1) : NULL;
  if (owner) unit->owner = tm_token_text(source, owner);
}

static Scope inner_scope(TmOutline *outline, Scope scope, const Header *header,
                         const TmToken *brace) {
  scope.close = brace->partner ? brace + brace->partner : NULL;
  if (header->namespace_word && strlen(scope.space) < LONGEST_NAMESPACE) {
    const TmToken *token = header->namespace_word + 1;
    const char *name = tm_read_qualified_name(outline, &token, TM_SYMBOL_SCOPE);
    scope.is_anonymous |= !*name;
    scope.space =
        tm_format(&outline->arena, "%s%s%s", scope.space, *scope.space && *name ? "::" : "", name);
  } else if (header->class_word) {
    const TmToken *end = header->base_colon ? header->base_colon : brace;
    const TmToken *name = tm_word_before(end - tm_token_is(outline->source, end - 1, "final"));
    scope.owner = name ? tm_token_text(outline->source, name) : (TmStr){0};
    scope.bases = tm_source_text(outline->source, (TmSpan){end->span.start, brace->span.start});
  }
  return scope;
}

static bool opens_scope(const TmSource *source, const Header *header, const TmToken *brace) {
  if (header->assigns || header->parameters || header->is_enum) return false;
  return header->namespace_word || header->class_word ||
         (brace[-1].kind == TM_TOKEN_STRING && tm_token_is(source, brace - 2, "extern"));
}

static bool opens_body(const Header *header, const TmToken *brace) {
  if (header->assigns || header->is_enum) return false;
  if (header->initializers) return brace[-1].kind != TM_TOKEN_WORD && brace[-1].symbol != '>';
  return header->parameters || !tm_token_among(tm_token_skip(brace), ";,");
}

static void find_units(TmOutline *outline) {
  const TmSource *source = outline->source;
  const TmToken *token = outline->tokens.code + 1, *first = token,
                *last = &arrlast(outline->tokens.code);
  Scope *scopes = NULL;
  arrput(scopes, (Scope){.space = ""});
  Header header = {0};
  while (token < last) {
    Scope *scope = &arrlast(scopes);
    if (token->symbol == ';' || token->symbol == '}' || token->kind == TM_TOKEN_DIRECTIVE) {
      if (token > first) add_unit(outline, scope, first, token);
      if (token++ == scope->close) stbds_header(scopes)->length--;
    } else if (token->symbol == ':' && tm_token_in(source, token - 1, "public protected private")) {
      if (token - 1 > first) add_unit(outline, scope, first, token - 1);
      token++;
    } else if (token->symbol == '{' && opens_scope(source, &header, token)) {
      Scope inner = inner_scope(outline, *scope, &header, token++);
      arrput(scopes, inner);
    } else if (token->symbol == '{' && opens_body(&header, token)) {
      const TmToken *end = token->partner ? tm_token_skip(token) : last;
      describe_function(add_unit(outline, scope, first, end), &header, token);
      token = end;
    } else {
      token = read_header(source, &header, token);
      continue;
    }
    first = token;
    header = (Header){0};
  }
  if (last > first) add_unit(outline, &arrlast(scopes), first, last);
  arrfree(scopes);
}

static void find_macros(TmOutline *outline) {
  const TmUnit *neighbour = outline->units, *last = neighbour ? &arrlast(outline->units) : NULL;
  for (const TmToken *name = outline->tokens.macros + 1, *end;
       name <= &arrlast(outline->tokens.macros); name = end + 1) {
    for (end = name; end->kind;) end++;
    if (end == name) continue;
    while (neighbour != last && tm_unit_span(neighbour).end < name->span.start) neighbour++;
    bool takes_arguments =
        name[1].symbol == '(' && name[1].partner && name[1].span.start == name->span.end;
    TmUnit macro = {.outline = outline,
                    .kind = TM_UNIT_MACRO,
                    .first = name,
                    .end = end,
                    .name = tm_token_text(outline->source, name),
                    .parameters = takes_arguments ? name + 1 : NULL,
                    .body = takes_arguments ? tm_token_skip(name + 1) : name + 1,
                    .space = neighbour ? neighbour->space : ""};
    // A macro that is defined inside a method belongs to that class.
    if (neighbour && tm_span_has(tm_unit_span(neighbour), name->span.start))
      macro.owner = neighbour->owner;
    arrput(outline->macros, macro);
  }
}

static void read_alias(TmOutline *outline, const TmToken *statement) {
  const TmSource *source = outline->source;
  const TmToken *token = statement + 1;
  TmAlias alias = {.statement = statement, .scope = {statement->span.start, outline->region.end}};
  if (token->kind && token[1].symbol == '=') {
    alias.name = tm_token_text(source, token);
    token += 2;
  } else if (!tm_token_is(source, statement, "using")) {
    return;
  } else if (tm_token_is(source, token, "namespace")) {
    alias.name = tm_str("*");
    token++;
  }
  alias.target = tm_read_qualified_name(outline, &token, TM_SYMBOL_SCOPE);
  if (token->symbol != ';') return;
  if (!alias.name.len) alias.name = tm_str_last_part(tm_str(alias.target), ":");
  const TmUnit *unit = tm_unit_at(outline, statement->span.start);
  if (unit && unit->kind == TM_UNIT_FUNCTION) {
    while (token < unit->end - 1 && token->symbol != '}') token = tm_token_skip(token);
    alias.scope.end = token->span.end;
  }
  arrput(outline->aliases, alias);
}

void tm_outline_cpp(TmOutline *outline) {
  find_units(outline);
  find_macros(outline);
  for (const TmToken *token = outline->tokens.code + 1; token->kind; token++)
    if (tm_token_is(outline->source, token, "using") ||
        tm_token_is(outline->source, token, "namespace"))
      read_alias(outline, token);
}
