#include "analyzer/embedded.h"

TmOutline *tm_embedded_outline(TmOutline *outer, uint32_t offset) {
  const TmUnit *unit = outer->language == TM_CPP ? tm_unit_at(outer, offset) : NULL;
  const TmToken *string = unit ? tm_unit_token(unit, offset) : NULL;
  if (!string || string->symbol != TM_SYMBOL_RAW_STRING || !tm_span_has(string->span, offset))
    return NULL;
  TmStr text = tm_token_text(outer->source, string);
  const char *open = memchr(text.at, '(', text.len), *close = memrchr(text.at, ')', text.len);
  if (!open || close < open) return NULL;
  TmSpan region = {open + 1 - outer->source->text, close - outer->source->text};
  TmOutline *script = tm_outline_new(outer->source, TM_PYTHON, region, NULL);
  // Prose, messages and graph dumps define no function.
  if (script->units && tm_span_has(region, offset)) return script;
  tm_outline_free(script);
  return NULL;
}
