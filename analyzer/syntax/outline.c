#include "analyzer/syntax/outline.h"

#include <uthash.h>

typedef struct TmOutlineIndex {
  TmUnit **units;
  UT_hash_handle hh;
} Named;

TmOutline *tm_outline_new(TmSource *source, TmLanguage language, TmSpan region,
                          const uint32_t *wanted) {
  TmOutline *outline = tm_alloc(sizeof *outline);
  *outline = (TmOutline){.source = source, .language = language, .region = region};
  outline->memo = TM_NEW(&outline->arena, TmMemo);
  if (language == TM_CPP) {
    outline->tokens = tm_lex_cpp(source, region, wanted);
    tm_outline_cpp(outline);
  } else {
    outline->tokens = tm_lex_python(source, region);
    tm_outline_python(outline);
  }
  return outline;
}

TmOutline *tm_outline_of_file(TmSource *source) {
  return tm_outline_new(source, source->language, tm_source_body(source), NULL);
}

void tm_outline_free(TmOutline *outline) {
  if (!outline) return;
  for (Named *named = outline->index; named; named = named->hh.next) arrfree(named->units);
  HASH_CLEAR(hh, outline->index);
  tm_memo_free(outline->memo);
  tm_tokens_free(&outline->tokens);
  arrfree(outline->units);
  arrfree(outline->macros);
  arrfree(outline->aliases);
  tm_arena_free(&outline->arena);
  free(outline);
}

size_t tm_outline_bytes(const TmOutline *outline) {
  return outline->source->size + outline->arena.total + arrlenu(outline->units) * sizeof(TmUnit) +
         arrcap(outline->tokens.code) * sizeof(TmToken);
}

static TmUnit *search(TmUnit *units, uint32_t offset) {
  size_t low = 0, high = arrlenu(units);
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (tm_unit_span(&units[middle]).end <= offset)
      low = middle + 1;
    else
      high = middle;
  }
  return low < arrlenu(units) && tm_span_has(tm_unit_span(&units[low]), offset) ? &units[low]
                                                                                : NULL;
}

TmUnit *tm_unit_at(TmOutline *outline, uint32_t offset) {
  TmUnit *unit = search(outline->macros, offset);
  if (!unit) unit = search(outline->units, offset);
  return unit || outline->language == TM_CPP ? unit : &outline->module;
}

static Named *find_named(TmOutline *outline, TmStr name) {
  Named *named = NULL;
  if (name.len) HASH_FIND(hh, outline->index, name.at, name.len, named);
  return named;
}

static void index_units(TmOutline *outline, TmUnit *units) {
  TM_EACH(unit, units) {
    if (!unit->name.len) continue;
    Named *named = find_named(outline, unit->name);
    if (!named) {
      named = TM_NEW(&outline->arena, Named);
      HASH_ADD_KEYPTR(hh, outline->index, unit->name.at, unit->name.len, named);
    }
    arrput(named->units, unit);
  }
}

TmUnit **tm_units_named(TmOutline *outline, TmStr name) {
  if (!outline->index) {
    index_units(outline, outline->units);
    index_units(outline, outline->macros);
  }
  Named *named = find_named(outline, name);
  return named ? named->units : NULL;
}

TmUnit *const *tm_declarations_with(TmOutline *outline, TmStr word) {
  TmAnswer *answer = tm_memo(outline->memo, __func__, NULL, word);
  if (answer->found) return answer->found;
  TmUnit **units = NULL;
  TM_EACH(unit, outline->units)
    if (unit->kind == TM_UNIT_STATEMENTS && tm_str_has_word(tm_unit_text(unit), word))
      arrput(units, unit);
  arrput(units, NULL);
  answer->found = tm_arena_copy(&outline->arena, units, arrlenu(units) * sizeof *units);
  arrfree(units);
  return answer->found;
}

bool tm_outline_mentions(const TmOutline *outline, TmStr word) {
  TmAnswer *answer = tm_memo(outline->memo, __func__, NULL, word);
  return answer->is_known
             ? answer->yes
             : tm_remember(answer, tm_str_has_word(tm_source_all(outline->source), word));
}

bool tm_unit_has_word(const TmUnit *unit, const char *words) {
  TmAnswer *answer = tm_memo(unit->outline->memo, __func__, unit, tm_str(words));
  if (answer->is_known) return answer->yes;
  uint64_t lengths = 0;
  for (TmStr rest = tm_str(words), word; tm_str_split(&rest, ' ', &word);)
    lengths |= 1ULL << word.len % 64;
  const TmToken *token = unit->first;
  while (token < unit->end && !(lengths >> (token->span.end - token->span.start) % 64 & 1 &&
                                tm_token_in(unit->outline->source, token, words)))
    token++;
  return tm_remember(answer, token < unit->end);
}

const char *tm_read_qualified_name(TmOutline *outline, const TmToken **token, char separator) {
  char *text = NULL;
  const TmToken *at = *token;
  for (bool after_word = false; at == *token || !at->indent; at++) {
    if (at->symbol != separator &&
        (after_word || at->kind != TM_TOKEN_WORD || tm_token_is(outline->source, at, "import")))
      break;
    after_word = at->kind == TM_TOKEN_WORD;
    if (at->symbol != TM_SYMBOL_SCOPE || text) tm_append(&text, tm_token_text(outline->source, at));
  }
  *token = at;
  const char *name = tm_copy(&outline->arena, tm_buffer_str(text));
  arrfree(text);
  return name;
}
