// Rules as data: the built-in table of API changes, and the files that users write.
// docs/own-rules.md describes the format.
#pragma once

#include "base/yaml.h"
#include "rules/engine/rule.h"

// Without `--torch`, a fix must build from this release on.
enum { TM_OLDEST_ASSUMED = 113 };

typedef enum {
  TM_SUBJECT_CALL,
  TM_SUBJECT_METHOD,
  TM_SUBJECT_SYMBOL,
  TM_SUBJECT_INCLUDE
} TmSubject;
typedef enum {
  TM_RECEIVER_ANY,
  TM_RECEIVER_TENSOR,
  TM_RECEIVER_LIKELY_TENSOR,
  TM_RECEIVER_CAFFE2_TENSOR,
} TmReceiver;

typedef enum { TM_FORM_EXPRESSION, TM_FORM_STATEMENT, TM_FORM_BLOCK } TmCallForm;

// Text that is not given is NULL, and numbers are 0.
typedef struct {
  const TmYaml *place;
  const char *name;
  TmSubject subject;
  const TmYaml *names; // one, or a list
  TmLanguage language;
  uint64_t arguments, type_arguments; // a bit for each count that matches
  const TmYaml *inside;               // one, or a list
  TmReceiver receiver;
  const TmYaml *rivals; // likewise: other libraries that have the name

  TmRelease deprecated, removed, works_from;
  const char *gone_from; // a release of something other than PyTorch
  TmSeverity severity;
  const char *message, *help, *source;
  const TmYaml *endings; // a map from the ends of names to their own help

  const char *rename, *added, *keyword;
  int position, dropped, printf_format; // from 1
  TmCallForm form;                      // of the new name
  bool removes, needs_integers;
  const TmYaml *headers; // one, or a list
  bool lacks_header;     // it matches only where none of those is included
  const char *unsafe;

  const char *parameters, *keeps, *written;
  const TmYaml *values; // a map from parameters
} TmEntry;

// One of an entry's names.
typedef struct {
  const TmEntry *entry;
  TmStr name;      // in full, without a final `*`
  TmStr word;      // the part that is searched for
  TmStr qualifier; // what stands before it: `c10::`, `torch.` or `type().`
  bool is_prefix;
} TmPattern;

typedef struct TmTable {
  TmPattern *by_start[1024]; // stb_ds arrays, in the file's order
  char *words;               // a buffer: the whole words, space-separated
  TmStr *stems;              // stb_ds array: every prefix starts with one of these
  unsigned languages;
  bool spares_own; // a name that the project defines itself is not the table's
  TmArena texts;   // of built-in entries
} TmTable;

// Appends the file's entries, which live in the arena, to an stb_ds array.
bool tm_read_entries(TmArena *arena, const TmYaml *root, TmEntry ***entries, TmError *err);
// Borrows the entry.
void tm_table_add(TmTable *table, const TmEntry *entry);
// Adds the entries of an embedded file. They stay until the program ends.
void tm_table_add_built_in(TmTable *table, const unsigned char *text);
void tm_table_clear(TmTable *table);

// The hooks of a rule that has a table.
void tm_table_sift(TmSieve sieve);
void tm_table_check_word(TmLint *lint, const TmToken *word);
void tm_table_check_include(TmLint *lint, TmSpan include);

enum { TM_MOST_PARAMETERS = 16 };

// One of an entry's `parameters`.
typedef struct {
  TmStr name, fallback; // the second is its default, which may be empty
  bool is_required, is_variadic;
} TmParameter;

// Cuts the next parameter off `rest`. Returns false once there is none.
bool tm_next_parameter(TmStr *rest, TmParameter *parameter);
// The identifier that `text` starts with.
TmStr tm_leading_word(const char *text);

// A value that is one text or a list of them.
#define TM_EACH_TEXT(item, node)                                                                   \
  for (const TmYaml *item = (node)->count ? (node)->items : (node);                                \
       (item) < ((node)->count ? (node)->items + (node)->count : (node) + 1); (item)++)

static inline const char *tm_first_text(const TmYaml *node) {
  return (node->count ? node->items : node)->text;
}

// A prefix has two characters at least.
static inline size_t tm_start_of(TmStr word) {
  return (word.at[0] & 31) << 5 |
         (word.len > 1 && tm_is_word_byte(word.at[1]) ? word.at[1] & 31 : 0);
}
static inline const TmPattern *tm_patterns_for(const TmTable *table, TmStr word) {
  return table->by_start[tm_start_of(word)];
}
static inline bool tm_fits(TmStr text, TmStr pattern, bool is_prefix) {
  return (is_prefix ? text.len >= pattern.len : text.len == pattern.len) &&
         memcmp(text.at, pattern.at, pattern.len) == 0;
}
// Whether the entry holds for code that targets `release`.
static inline bool tm_entry_holds(const TmEntry *entry, TmRelease release) {
  return release >= (entry->deprecated ? entry->deprecated : entry->removed);
}
// The release that a file targets. PyTorch's own tree is of its own release.
TmRelease tm_target_release(const TmSettings *settings, const TmSource *source);
