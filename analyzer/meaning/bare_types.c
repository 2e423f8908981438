#include "analyzer/meaning/bare_types.h"

#include "analyzer/meaning/names.h"

bool tm_is_atens_space(TmStr space) {
  TmStr first = {0}, rest = space;
  tm_str_split(&rest, ':', &first);
  return tm_str_in(first, "at torch autograd") && !tm_str_hints(space, "stable executor");
}

// What one file says about a name.
typedef struct {
  TmMeanings meanings;
  const TmSpan *templates; // the outermost that have it as a parameter, in order
  size_t template_count;
} Declarations;

static bool is_parameter(const TmSource *source, const TmToken *name) {
  return tm_token_among(name + 1, ",>=") && name[-1].kind == TM_TOKEN_WORD &&
         !tm_token_in(source, name - 1, "const using") && tm_token_among(name - 2, "<,>");
}

// The last token of the declaration that `token` is in the head of.
static const TmToken *end_of_declaration(const TmToken *token) {
  while (token[1].kind && !tm_token_among(token, "{;}")) token++;
  return token + (token->partner > 0 ? token->partner : 0);
}

// `[first, end)` spells the type that a name is declared to stand for.
static void add_target(TmMeanings *meanings, const TmSource *source, const TmToken *first,
                       const TmToken *end) {
  while (first < end && first->symbol == TM_SYMBOL_SCOPE) first++;
  TmStr text = first < end ? tm_source_text(source, (TmSpan){first->span.start, end[-1].span.end})
                           : tm_str("");
  bool is_atens = tm_is_atens_space(text) && tm_token_in(source, end - 1, "Tensor Variable");
  *(is_atens ? &meanings->is_atens : &meanings->is_another) = true;
}

static void add_declaration(TmMeanings *meanings, TmOutline *outline, const TmToken *name) {
  const TmSource *source = outline->source;
  if (tm_token_in(source, name - 1, "struct class") &&
      (tm_token_among(name + 1, "{:;") || tm_token_is(source, name + 1, "final"))) {
    const TmUnit *unit = tm_unit_at(outline, name->span.start);
    // `namespace at { class Tensor; }` is common. A class with a body is no unit itself.
    for (const TmToken *next = name; !unit && next->kind; next++)
      unit = tm_unit_at(outline, next->span.start);
    meanings->is_another |= !unit || !tm_is_atens_space(tm_str(unit->space));
  } else if (name[1].symbol == '=' && tm_token_is(source, name - 1, "using")) {
    add_target(meanings, source, name + 2, end_of_declaration(name));
  } else if (name[1].symbol == ';') {
    const TmToken *first = name;
    while (first[-1].kind && first[-1].kind != TM_TOKEN_DIRECTIVE &&
           !tm_token_among(first - 1, ";{") && !tm_token_in(source, first, "using typedef"))
      first += first[-1].partner < 0 ? first[-1].partner - 1 : -1;
    if (tm_token_in(source, first, "using typedef"))
      add_target(meanings, source, first + 1, name + tm_token_is(source, first, "using"));
  }
}

static const Declarations *declarations_in(TmOutline *outline, TmStr name) {
  TmAnswer *answer = tm_memo(outline->memo, __func__, NULL, name);
  if (answer->found) return answer->found;
  Declarations *found = TM_NEW(&outline->arena, Declarations);
  TmSpan *templates = NULL;
  for (const TmToken *token = outline->tokens.code + 1; token->kind; token++) {
    if (!tm_str_equal(tm_token_text(outline->source, token), name)) continue;
    if (!is_parameter(outline->source, token))
      add_declaration(&found->meanings, outline, token);
    else if (!templates || arrlast(templates).end < token->span.start)
      arrput(templates, ((TmSpan){token->span.start, end_of_declaration(token)->span.end}));
  }
  TM_EACH(macro, outline->macros)
    if (tm_str_equal(macro->name, name))
      add_target(&found->meanings, outline->source, macro->body, macro->end);
  found->template_count = arrlenu(templates);
  found->templates =
      tm_arena_copy(&outline->arena, templates, arrlenu(templates) * sizeof *templates);
  arrfree(templates);
  return answer->found = found;
}

bool tm_is_template_parameter(const TmUnit *unit, TmStr name) {
  const Declarations *found = declarations_in(unit->outline, name);
  TmSpan span = tm_unit_span(unit);
  return bsearch(&span, found->templates, found->template_count, sizeof span, tm_compare_spans);
}

static bool opens_aten(const TmOutline *outline, uint32_t offset) {
  return tm_has_star(outline, "at", offset) || tm_has_star(outline, "torch", offset) ||
         tm_has_star(outline, "torch::autograd", offset);
}

TmMeanings tm_meanings_of(TmLibrary *library, const TmUnit *unit, TmStr name) {
  TmMeanings all = {tm_is_atens_space(tm_str(unit->space)), false};
  TmOutline **visible = library ? tm_library_visible(library, unit->outline) : NULL;
  if (!library) arrput(visible, unit->outline);
  TM_EACH(each, visible) {
    TmMeanings own = declarations_in(*each, name)->meanings;
    uint32_t offset = *each == unit->outline ? unit->end[-1].span.start : (*each)->region.end - 1;
    all.is_atens |= own.is_atens || opens_aten(*each, offset);
    all.is_another |= own.is_another;
  }
  arrfree(visible);
  return all;
}
