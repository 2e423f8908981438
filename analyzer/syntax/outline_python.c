// Splits Python tokens into outermost functions and the rest, and reads the imports.
#include "analyzer/syntax/outline.h"

typedef struct {
  uint16_t indent;
  TmStr name, bases;
} Class;

static const TmToken *next_line(const TmToken *token) {
  do token++;
  while (!token->indent);
  return token;
}

static const TmToken *block_end(const TmToken *header) {
  const TmToken *end = next_line(header);
  while (end->indent > header->indent) end = next_line(end);
  return end;
}

static Class read_class(const TmSource *source, const TmToken *keyword) {
  const TmToken *open = keyword + 2;
  Class class = {keyword->indent, tm_token_text(source, keyword + 1), {0}};
  if (open->partner > 0)
    class.bases = tm_source_text(source, (TmSpan){open->span.end, open[open->partner].span.start});
  return class;
}

static void find_units(TmOutline *outline) {
  const TmSource *source = outline->source;
  Class *classes = NULL;
  const TmToken *decorators = NULL;
  for (const TmToken *line = outline->tokens.code + 1, *next; line->kind; line = next) {
    while (arrlen(classes) && arrlast(classes).indent >= line->indent)
      stbds_header(classes)->length--;
    const TmToken *keyword = line + tm_token_is(source, line, "async");
    bool is_named = keyword->kind && keyword[1].kind == TM_TOKEN_WORD;
    next = next_line(line);
    if (is_named && tm_token_is(source, keyword, "class")) {
      arrput(classes, read_class(source, keyword));
    } else if (is_named && tm_token_is(source, keyword, "def")) {
      const TmToken *open = keyword[2].symbol == '[' ? tm_token_skip(keyword + 2) : keyword + 2;
      Class class = arrlen(classes) ? arrlast(classes) : (Class){0};
      TmUnit unit = {.outline = outline,
                     .first = decorators ? decorators : line,
                     .body = next,
                     .end = block_end(line),
                     .parameters = open->partner > 0 ? open : NULL,
                     .name = tm_token_text(source, keyword + 1),
                     .owner = class.name,
                     .bases = class.bases,
                     .space = ""};
      arrput(outline->units, unit);
      next = unit.end;
    }
    decorators = line->symbol != '@' ? NULL : decorators ? decorators : line;
  }
  arrfree(classes);
}

static void add_alias(TmOutline *outline, const TmToken *statement, TmStr name,
                      const char *target) {
  const TmUnit *unit = tm_unit_at(outline, statement->span.start);
  TmSpan scope = unit == &outline->module ? outline->region : tm_unit_span(unit);
  arrput(outline->aliases, ((TmAlias){name, target, scope, statement}));
}

// Reads `a.b as c, d` after `import`. `package` is what followed `from`, or NULL.
static void read_import(TmOutline *outline, const TmToken *statement, const TmToken *token,
                        const char *package) {
  const TmSource *source = outline->source;
  if (token->symbol == '*' && package) add_alias(outline, statement, tm_str("*"), package);
  for (token += token->symbol == '('; token->kind == TM_TOKEN_WORD && !token->indent; token++) {
    TmStr name = tm_token_text(source, token);
    const TmToken *start = token;
    const char *target = tm_read_qualified_name(outline, &token, '.');
    if (token == start) return;
    if (tm_token_is(source, token, "as") && token[1].kind) {
      name = tm_token_text(source, token + 1);
      token += 2;
    } else {
      target = tm_copy(&outline->arena, name); // `import a.b` binds `a`
    }
    if (package)
      target = tm_format(&outline->arena, "%s%s%s", package,
                         tm_str_ends(tm_str(package), ".") ? "" : ".", target);
    add_alias(outline, statement, name, target);
    if (token->symbol != ',') return;
  }
}

// `name = a.b`, outside functions and classes.
static void read_assigned_alias(TmOutline *outline, const TmToken *statement) {
  const TmToken *token = statement + 2;
  if (token->kind != TM_TOKEN_WORD || tm_token_in(outline->source, token, "None True False"))
    return;
  const char *target = tm_read_qualified_name(outline, &token, '.');
  if (token->indent)
    add_alias(outline, statement, tm_token_text(outline->source, statement), target);
}

static void find_aliases(TmOutline *outline) {
  const TmSource *source = outline->source;
  for (const TmToken *token = outline->module.first; token->kind; token++) {
    if (!token->indent && token[-1].symbol != ';' && token[-1].symbol != ':') continue;
    if (tm_token_is(source, token, "import")) {
      read_import(outline, token, token + 1, NULL);
    } else if (tm_token_is(source, token, "from") && token[1].kind) {
      const TmToken *keyword = token + 1;
      const char *package = tm_read_qualified_name(outline, &keyword, '.');
      if (tm_token_is(source, keyword, "import")) read_import(outline, token, keyword + 1, package);
    } else if (token->indent == 1 && token->kind == TM_TOKEN_WORD && token[1].symbol == '=') {
      read_assigned_alias(outline, token);
    }
  }
}

void tm_outline_python(TmOutline *outline) {
  const TmToken *first = outline->tokens.code + 1;
  outline->module = (TmUnit){.outline = outline,
                             .kind = TM_UNIT_STATEMENTS,
                             .first = first,
                             .body = first,
                             .end = &arrlast(outline->tokens.code),
                             .space = ""};
  find_units(outline);
  find_aliases(outline);
}
