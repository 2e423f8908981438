#include "rules/table/table.h"

#include "analyzer/meaning/checkout.h"

#include <assert.h>

static TmPattern pattern_of(const TmEntry *entry, TmStr name) {
  TmPattern pattern = {.entry = entry, .is_prefix = tm_str_ends(name, "*")};
  pattern.name = (TmStr){name.at, name.len - pattern.is_prefix};
  if (entry->subject == TM_SUBJECT_INCLUDE) {
    pattern.word = tm_leading_word(name.at);
  } else {
    pattern.word = tm_str_last_part(pattern.name, ":.");
    pattern.qualifier = (TmStr){name.at, pattern.name.len - pattern.word.len};
  }
  return pattern;
}

// Each stem costs a pass over every file, so prefixes that start alike share one.
static void add_stem(TmTable *table, TmStr prefix) {
  TM_EACH(stem, table->stems) {
    size_t shared = tm_shared_length(*stem, prefix);
    if (shared < 2) continue;
    stem->len = shared;
    return;
  }
  arrput(table->stems, prefix);
}

void tm_table_add(TmTable *table, const TmEntry *entry) {
  table->languages |= entry->language;
  TM_EACH_TEXT(name, entry->names) {
    TmPattern pattern = pattern_of(entry, tm_str(name->text));
    arrput(table->by_start[tm_start_of(pattern.word)], pattern);
    if (pattern.is_prefix && pattern.word.at[pattern.word.len] == '*')
      add_stem(table, pattern.word);
    else
      tm_appendf(&table->words, "%.*s ", TM_FMT(pattern.word));
  }
}

void tm_table_add_built_in(TmTable *table, const unsigned char *text) {
  TmError err;
  TmEntry **entries = NULL;
  const TmYaml *root = tm_yaml_parse(&table->texts, "built-in", tm_str((const char *)text), &err);
  bool ok = root && tm_read_entries(&table->texts, root, &entries, &err);
  assert(ok);
  for (ptrdiff_t i = 0; ok && i < arrlen(entries); i++) tm_table_add(table, entries[i]);
  arrfree(entries);
  table->spares_own = true;
}

void tm_table_clear(TmTable *table) {
  for (size_t i = 0; i < TM_COUNT(table->by_start); i++) arrfree(table->by_start[i]);
  arrfree(table->words);
  arrfree(table->stems);
  table->languages = 0;
}

TmStr tm_leading_word(const char *text) {
  TmStr word = {text, 0};
  while (tm_is_word_byte(text[word.len])) word.len++;
  return word;
}

bool tm_next_parameter(TmStr *rest, TmParameter *parameter) {
  TmStr text;
  if (!tm_str_split(rest, ',', &text)) return false;
  while (tm_str_starts(text, " ")) text = tm_str_from(text, 1);
  bool is_variadic = tm_str_starts(text, "*");
  TmStr name = tm_leading_word(text.at + is_variadic),
        after = tm_str_from(text, is_variadic + name.len);
  *parameter = (TmParameter){name, tm_str_from(after, after.len > 0), !after.len, is_variadic};
  return true;
}

TmRelease tm_target_release(const TmSettings *settings, const TmSource *source) {
  TmRelease own = tm_checkout_release(source->path);
  return own && own < settings->release ? own : settings->release;
}
