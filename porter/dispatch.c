// AT_DISPATCH_FLOATING_TYPES_AND(extra, type, name, body) and its kin.
#include "porter/porter.h"

// The list of types in a macro's name, and how many more its first arguments add.
static const char *types_of(TmPlaceInPort at, TmStr set, size_t *extra) {
  *extra = 0;
  if (set.len && tm_str_ends((TmStr){set.at, set.len - 1}, "_AND"))
    *extra = set.at[--set.len] - '0';
  if (tm_str_ends(set, "_AND")) {
    *extra += !*extra;
    set.len -= strlen("_AND");
  }
  return tm_stable_spelling(at.porter->arena, at.porter->spellings, "dispatched",
                            tm_copy(at.porter->arena, set));
}

bool tm_port_dispatch(TmPlaceInPort at, const TmToken *name) {
  static const char prefix[] = "AT_DISPATCH_";
  TmStr macro = tm_word_at(at, name);
  const TmToken *open = name + 1, *close = open + open->partner;
  size_t extra;
  const char *types = tm_str_starts(macro, prefix)
                          ? types_of(at, tm_str_from(macro, strlen(prefix)), &extra)
                          : NULL;
  const TmToken *body = types ? tm_item(at.unit, open, extra + 2).first : NULL;
  bool is_passed_on = types && tm_item_count(at.unit, open) > extra &&
                      tm_token_is(at.file->source, close - 1, "__VA_ARGS__");
  if (!body && !is_passed_on) return false;

  for (size_t i = 0; i < extra; i++)
    types =
        TM_SAY(at, "%s, %s", types, tm_ported_text(at, tm_phrase_span(tm_item(at.unit, open, i))));
  TmPhrase dtype = tm_item(at.unit, open, extra);
  // The body cannot be wrapped here, since it comes together with other arguments.
  if (!body) {
    tm_respell(at, (TmSpan){name->span.start, dtype.first->span.start},
               TM_SAY(at, "STABLE_DISPATCH((%s), ", types));
    return true;
  }
  tm_respell(at, name->span, "THO_DISPATCH_V2");
  if (extra) tm_respell(at, (TmSpan){open[1].span.start, dtype.first->span.start}, "");
  // A comma in the body would end the macro's argument.
  bool has_parentheses = body->symbol == '(' && tm_token_skip(body) == close;
  TmSpan gap = {body[-1].span.start, body->span.start};
  tm_respell(at, gap,
             TM_SAY(at, "%sAT_WRAP(%s", tm_ported_text(at, gap), has_parentheses ? "" : "("));
  TmSpan end = {close[-1].span.end, close->span.end};
  tm_respell(at, end,
             TM_SAY(at, "%s), %s%s", has_parentheses ? "" : ")", types, tm_ported_text(at, end)));
  return true;
}
