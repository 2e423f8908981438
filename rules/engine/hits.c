// Finds the words that make a file worth lexing.
#include "analyzer/syntax/embedded.h"
#include "rules/engine/lint.h"
#include "rules/table/table.h"

TmWordSet *tm_trigger_words(const TmSettings *settings) {
  TmWordSet *set = tm_word_set_new();
  for (int i = 0; tm_rules[i]; i++) {
    const TmRule *rule = tm_rules[i];
    if (!tm_set_has(&settings->rules, i) || (!rule->words && !rule->table)) continue;
    TmStr rest = rule->table ? tm_buffer_str(rule->table(rule)->words) : tm_str(rule->words);
    for (TmStr word; tm_str_split(&rest, ' ', &word);) tm_word_set_add(set, word, tm_tag_of(i));
  }
  return set;
}

static void find_stem(const TmSource *source, TmStr stem, uint64_t bit, TmHit **hits) {
  const char *text = source->text;
  for (const char *at = text; (at = tm_source_find(source, at, stem)); at++) {
    if (at > text && tm_is_word_byte(at[-1])) continue;
    TmHit hit = {{at - text, at - text}, bit};
    while (tm_is_word_byte(text[hit.span.end])) hit.span.end++;
    arrput(*hits, hit);
  }
}

static int compare_hits(const void *left, const void *right) {
  const TmHit *a = left, *b = right;
  return (a->span.start > b->span.start) - (a->span.start < b->span.start);
}

// Leaves one hit for each word that a rule still wants.
static void compact(TmHit **hits) {
  size_t kept = 0;
  TM_EACH(hit, *hits) {
    if (kept && (*hits)[kept - 1].span.start == hit->span.start)
      (*hits)[kept - 1].tags |= hit->tags;
    else if (hit->tags)
      (*hits)[kept++] = *hit;
  }
  if (kept)
    arrsetlen(*hits, kept);
  else
    arrfree(*hits);
}

// C++ can hold TorchScript, but Python holds no C++.
static bool reads(const TmRule *rule, const TmSource *source) {
  if (source->host && source->language == TM_CPP) return rule->reads_formulas;
  return source->language != TM_PYTHON || rule->languages & TM_PYTHON;
}

// The shared tag stays where any of its rules wants it. They are users', so each has a sieve.
static void sift_shared(const TmSettings *settings, const TmSource *source, TmHit *hits) {
  uint64_t tag = tm_tag_of(TM_SHARED_TAG);
  TmHit **places = NULL, *copies = NULL;
  TM_EACH(hit, hits) {
    if (hit->tags & tag) arrput(places, hit);
    hit->tags &= ~tag;
  }
  for (int i = TM_SHARED_TAG; tm_rules[i]; i++) {
    if (!tm_set_has(&settings->rules, i)) continue;
    TM_CLEAR(copies);
    TM_EACH(place, places) arrput(copies, ((TmHit){(*place)->span, tag}));
    tm_rules[i]->sift((TmSieve){tm_rules[i], settings, source, copies, tag});
    for (size_t k = 0; k < arrlenu(copies); k++) places[k]->tags |= copies[k].tags;
  }
  arrfree(places);
  arrfree(copies);
}

static void sift(const TmSettings *settings, const TmSource *source, TmHit **hits) {
  uint64_t found = 0, wanted = 0;
  size_t whole_words = arrlenu(*hits);
  for (int i = 0; tm_rules[i]; i++) {
    const TmRule *rule = tm_rules[i];
    if (!tm_set_has(&settings->rules, i) || !reads(rule, source)) continue;
    wanted |= tm_tag_of(i);
    if (rule->table)
      TM_EACH(stem, rule->table(rule)->stems) find_stem(source, *stem, tm_tag_of(i), hits);
  }
  bool is_sorted = whole_words == arrlenu(*hits);
  TM_EACH(hit, *hits) found |= hit->tags &= wanted;
  if (source->language == TM_HOST) found = 0;
  for (int i = 0; i < TM_SHARED_TAG && tm_rules[i]; i++)
    if (found >> i & 1 && tm_rules[i]->sift)
      tm_rules[i]->sift((TmSieve){tm_rules[i], settings, source, *hits, tm_tag_of(i)});
  if (found >> TM_SHARED_TAG) sift_shared(settings, source, *hits);
  compact(hits);
  if (is_sorted) return;
  TM_SORT(*hits, compare_hits);
  compact(hits);
}

void tm_find_hits(const TmLinter *linter, const TmSource *source, TmHit **hits,
                  TmVocabulary *vocabulary) {
  // A host that cannot be read keeps the hits of its raw text, so that it is reported.
  TmSource *code = tm_hosted_code(source, NULL);
  tm_scan_words(code ? code : source, linter->words, hits, vocabulary);
  sift(linter->settings, code ? code : source, hits);
  tm_source_free(code);
}
