#include "analyzer/syntax/render.h"

#include "analyzer/model.h"
#include "analyzer/syntax/chains.h"

typedef struct {
  const TmUnit *unit;
  const TmSource *source;
  TmRendering *out;
  const TmTokenRange *omitted; // the next
  const TmWordSet *keywords;
} Renderer;

// Text that is not in the source counts as standing at `origin`.
static void invent(Renderer *r, const char *text, uint32_t origin) {
  for (; *text; text++) {
    arrput(r->out->text, *text);
    arrput(r->out->origin, origin);
  }
}

static void copy_token(Renderer *r, const TmToken *token) {
  TmSpan span = token->span;
  TmStr text = tm_token_text(r->source, token);
  if (token[-1].span.end != span.start && !token->indent && token[-1].symbol != TM_SYMBOL_PASTE)
    invent(r, " ", span.start);
  if (token->symbol == '`') {
    invent(r, "`", span.start);
    return;
  }
  if (token->kind == TM_TOKEN_STRING &&
      !(token->symbol == TM_SYMBOL_F_STRING && tm_str_has(text, "("))) {
    invent(r, "\"", span.start);
    invent(r, "\"", span.end - 1);
    return;
  }
  memcpy(arraddnptr(r->out->text, text.len), text.at, text.len);
  uint32_t *origin = arraddnptr(r->out->origin, text.len);
  for (size_t i = 0; i < text.len; i++) origin[i] = span.start + i;
}

// Copies the tokens of one chain, and returns the last.
static const TmToken *copy_name(Renderer *r, const TmToken *token, const TmToken *end) {
  copy_token(r, token);
  uint32_t start = arrlen(r->out->text) - (token->span.end - token->span.start);
  if (token + 1 == end && (tm_word_set_find(r->keywords, tm_token_text(r->source, token)) ||
                           token[1].symbol == TM_SYMBOL_PASTE))
    return token;
  while (++token < end)
    if (r->unit->outline->language == TM_PYTHON || !tm_token_is(r->source, token, "template"))
      copy_token(r, token);
  arrput(r->out->names, ((TmSpan){start, arrlen(r->out->text)}));
  return end - 1;
}

// The token after a name such as `a::b<c>::d`.
static const TmToken *skip_name(const TmToken *token) {
  while (token->kind == TM_TOKEN_WORD) {
    const TmToken *close = token[1].symbol == '<' ? tm_closing_angle(token + 1) : NULL;
    token = (close ? close : token) + 1;
    if (token->symbol != TM_SYMBOL_SCOPE && token->symbol != TM_SYMBOL_PASTE) break;
    token++;
  }
  return token;
}

// In `Tensor y(f(x));` the grammar sees a function's declaration. Returns that parenthesis.
static const TmToken *constructor_arguments(const Renderer *r, const TmToken *token) {
  while (tm_token_in(r->source, token, "const static thread_local")) token++;
  if (token->kind != TM_TOKEN_WORD || tm_token_in(r->source, token, TM_STATEMENT_KEYWORDS))
    return NULL;
  const TmToken *name = skip_name(token);
  name += tm_token_among(name, "*&");
  if (name->kind != TM_TOKEN_WORD) return NULL;
  const TmToken *open = skip_name(name);
  return open->symbol == '(' && open->partner && tm_token_among(tm_token_skip(open), ";,") ? open
                                                                                           : NULL;
}

// The token after `NAME(...)` or a bare `NAME` that is a statement by itself, or NULL.
static const TmToken *macro_statement_end(const Renderer *r, const TmToken *token) {
  if (token->kind != TM_TOKEN_WORD || tm_token_in(r->source, token, TM_STATEMENT_KEYWORDS))
    return NULL;
  bool is_capitals = tm_str_is_capitals(tm_token_text(r->source, token));
  if (token[1].symbol != '(' || !token[1].partner) {
    bool alone = token[1].symbol == '}' ||
                 (token[1].kind == TM_TOKEN_WORD &&
                  token[1].span.start > tm_source_line(r->source, token->span.end).end);
    return is_capitals && alone ? token + 1 : NULL;
  }
  const TmToken *next = tm_token_skip(token + 1);
  return next->symbol == '{' ||
                 (is_capitals && (next->kind == TM_TOKEN_WORD || next->symbol == '}'))
             ? next
             : NULL;
}

// `x.template f<T>()` and `[=] GPU_LAMBDA (int i)` mean the same without the middle word.
static bool is_noise(const Renderer *r, const TmToken *token) {
  if (token[-1].symbol == ']')
    return token[1].symbol == '(' && !tm_token_in(r->source, token, "and or if");
  return tm_token_is(r->source, token, "template") && token[1].symbol != '<';
}

static const char *directive_text(char symbol) {
  switch (symbol) {
  case TM_SYMBOL_IF: return " if(" TM_PREPROCESSOR_CONDITION "){";
  case TM_SYMBOL_ELIF: return "}else if(" TM_PREPROCESSOR_CONDITION "){";
  case TM_SYMBOL_ELSE: return "}else{";
  default: return "}";
  }
}

// Text to put in place of a token, or after it, once the walk gets there.
typedef struct {
  const TmToken *token;
  const char *instead, *after;
} Patch;

static void plan_statement(Renderer *r, const TmToken *token, Patch **patches) {
  const TmToken *open = r->unit->kind == TM_UNIT_STATEMENTS && token == r->unit->body
                            ? NULL
                            : constructor_arguments(r, token);
  const TmToken *next = open ? NULL : macro_statement_end(r, token);
  if (open) {
    arrput(*patches, ((Patch){open + open->partner, .instead = "}"}));
    arrput(*patches, ((Patch){open, .instead = "{"}));
  } else if (next && next->symbol == '{') {
    invent(r, " while(", token->span.start);
    arrput(*patches, ((Patch){next - 1, .after = ")"}));
  } else if (next) {
    arrput(*patches, ((Patch){next - 1, .after = ";"}));
  }
}

// Whether the statement that starts here is left out. If so, moves to its last token.
static bool skip_omitted(Renderer *r, const TmToken **token) {
  while (r->omitted && r->omitted->first && r->omitted->first < *token) r->omitted++;
  if (!r->omitted || r->omitted->first != *token) return false;
  *token = r->omitted->end - 1;
  return true;
}

static void render_cpp_tokens(Renderer *r, const TmToken *token, const TmToken *end,
                              bool are_statements) {
  Patch *patches = NULL;
  for (bool starts_statement = are_statements; token < end; token++) {
    if (starts_statement && !arrlen(patches) && skip_omitted(r, &token)) continue;
    if (starts_statement) plan_statement(r, token, &patches);
    Patch patch = arrlen(patches) && arrlast(patches).token <= token ? arrpop(patches) : (Patch){0};
    if (patch.instead) {
      invent(r, patch.instead, token->span.start);
    } else if (token->kind == TM_TOKEN_DIRECTIVE) {
      invent(r, directive_text(token->symbol), token->span.start);
    } else if (token->symbol == TM_SYMBOL_PASTE) {
      if (token[-1].kind == TM_TOKEN_WORD) invent(r, "$", token->span.start);
    } else if (token->symbol == '#' && token + 1 < end) {
      invent(r, " \"\"", token++->span.start);
    } else if (token->symbol == '@') {
      token += token + 1 < end && token[1].kind == TM_TOKEN_WORD; // Objective-C: @autoreleasepool
    } else if (token->kind != TM_TOKEN_WORD || token[-1].symbol == TM_SYMBOL_PASTE) {
      copy_token(r, token);
    } else if (!is_noise(r, token)) {
      const TmToken *limit = patch.after       ? token + 1
                             : arrlen(patches) ? arrlast(patches).token
                                               : end;
      token = copy_name(
          r, token, tm_chain_end(r->unit->outline, r->keywords, token, limit < end ? limit : end));
    }
    if (patch.after) invent(r, patch.after, token->span.end - 1);
    starts_statement =
        tm_token_among(token, ";{}") || token->kind == TM_TOKEN_DIRECTIVE || patch.after;
  }
  arrfree(patches);
}

static void render_parameters(Renderer *r) {
  const TmToken *open = r->unit->parameters;
  if (!open) return;
  if (r->unit->kind != TM_UNIT_MACRO) {
    render_cpp_tokens(r, open + 1, open + open->partner, false);
    return;
  }
  for (const TmToken *token = open + 1; token < open + open->partner; token++) {
    if (token->kind == TM_TOKEN_WORD) invent(r, "$ ", token->span.start);
    if (token->symbol != '.')
      copy_token(r, token);
    else if (token[-1].symbol != '.' && token[-1].kind != TM_TOKEN_WORD)
      invent(r, "$...__VA_ARGS__", token->span.start);
  }
}

static void render_cpp(Renderer *r) {
  const TmUnit *unit = r->unit;
  TmSpan span = tm_unit_span(unit);
  bool is_fragment = unit->kind == TM_UNIT_FRAGMENT;
  invent(r, "void f(", span.start);
  render_parameters(r);
  invent(r, is_fragment ? "){return " : "){", span.start);
  if (unit->initializers) {
    invent(r, "$(", unit->initializers->span.start);
    render_cpp_tokens(r, unit->initializers + 1, unit->body, false);
    invent(r, ");", unit->body->span.start);
  }
  render_cpp_tokens(r, unit->body, unit->end, !is_fragment);
  invent(r, ";}", span.end - 1);
}

// The grammar is slow on wide indentation and unsafe on deep: each level becomes one space.
static bool render_python(Renderer *r) {
  const TmUnit *unit = r->unit, *function = unit->outline->units;
  const TmUnit *functions_end =
      unit->kind == TM_UNIT_STATEMENTS && function ? &arrlast(unit->outline->units) + 1 : function;
  uint16_t levels[TM_MAX_PYTHON_INDENTS] = {unit->first->indent};
  int level = 0;
  for (const TmToken *token = unit->first; token < unit->end; token++) {
    bool opens_block = token[-1].symbol == ':';
    if (!opens_block && skip_omitted(r, &token)) continue;
    if (token->indent && token > unit->first) {
      while (level && token->indent < levels[level]) level--;
      if (token->indent > levels[level]) {
        if (++level == TM_MAX_PYTHON_INDENTS) return false;
        levels[level] = token->indent;
      }
      invent(r, "\n", token[-1].span.end - 1);
      for (int i = 0; i < level; i++) invent(r, " ", token->span.start);
    }
    if (function != functions_end && token == function->first) {
      invent(r, "pass", token->span.start);
      token = function++->end - 1;
    } else if (skip_omitted(r, &token)) {
      invent(r, "pass", token->span.start);
    } else if (token->kind == TM_TOKEN_WORD) {
      token = copy_name(r, token, tm_chain_end(unit->outline, r->keywords, token, unit->end));
    } else {
      copy_token(r, token);
    }
  }
  invent(r, "\n", tm_unit_span(unit).end - 1);
  return true;
}

bool tm_render(const TmUnit *unit, const TmWordSet *keywords, TmRendering *out) {
  Renderer renderer = {unit, unit->outline->source, out, unit->omitted, keywords};
  if (unit->outline->language == TM_PYTHON) return render_python(&renderer);
  render_cpp(&renderer);
  return true;
}
