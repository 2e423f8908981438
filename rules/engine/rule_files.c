#include "rules/engine/rule_files.h"

#include "base/files.h"
#include "rules/table/table.h"

typedef struct {
  TmRule rule;
  TmTable table;
  const char *file; // its real path
} OwnRule;

extern const TmRule *const tm_built_in_rules[];

// Bits stand for rules everywhere, so the list is one for the process, and only grows.
const TmRule *tm_rules[TM_MOST_RULES + 1];
static OwnRule own_rules[TM_MOST_RULES]; // at the same positions
static TmArena texts;

__attribute__((constructor)) static void list_built_in_rules(void) {
  for (int i = 0; tm_built_in_rules[i]; i++) tm_rules[i] = tm_built_in_rules[i];
}

static const TmTable *table_of(const TmRule *rule) { return &((const OwnRule *)rule)->table; }

// The position of the rule with this name, or else the first free one.
static int position_of(const char *name) {
  int position = 0;
  while (tm_rules[position] && strcmp(tm_rules[position]->name, name) != 0) position++;
  return position;
}

static bool check_entry(const TmEntry *entry, const char *file, TmError *err) {
  const char *name = entry->name;
  if (!name || !entry->message)
    return tm_fail(err, "the rule needs a `%s`", name ? "message" : "name");
  if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_")])
    return tm_fail(err, "the name `%s` must be of lower-case letters, digits, `-` and `_`", name);
  int position = position_of(name);
  if (position == TM_MOST_RULES)
    return tm_fail(err, "there can be %d rules in all; entries that share a name count as one",
                   TM_MOST_RULES);
  const OwnRule *own = &own_rules[position];
  if (tm_rules[position] && !own->file) return tm_fail(err, "`%s` is a built-in rule", name);
  return !own->table.languages || strcmp(own->file, file) == 0 ||
         tm_fail(err, "`%s` is a rule of %s already", name, own->file);
}

static uint64_t add_entry(const TmEntry *entry, const char *file) {
  int position = position_of(entry->name);
  OwnRule *own = &own_rules[position];
  if (!own->table.languages)
    own->rule = (TmRule){
        .name = entry->name,
        .summary = entry->message,
        .details = tm_format(&texts, "Defined at %s:%u.\n", entry->place->path, entry->place->line),
        .severity = entry->severity,
        .is_users = true,
        .table = table_of,
        .sift = tm_table_sift,
        .on_word = tm_table_check_word,
        .on_include = tm_table_check_include};
  own->file = file;
  tm_table_add(&own->table, entry);
  own->rule.languages = own->table.languages;
  tm_rules[position] = &own->rule;
  return 1ULL << position;
}

bool tm_load_rule_file(const char *path, uint64_t *rules, TmError *err) {
  const TmYaml *root = tm_yaml_read(&texts, path, err);
  TmEntry **entries = NULL;
  bool ok = root && tm_read_entries(&texts, root, &entries, err);
  const char *real = tm_real_path(&texts, path),
             *file = real ? real : tm_copy(&texts, tm_str(path));
  for (int i = 0; ok && tm_rules[i]; i++)
    if (own_rules[i].file && strcmp(own_rules[i].file, file) == 0)
      tm_table_clear(&own_rules[i].table);
  TM_EACH(entry, entries) {
    ok = ok && (check_entry(*entry, file, err) || tm_yaml_blame((*entry)->place, err));
    if (ok) *rules |= add_entry(*entry, file);
  }
  arrfree(entries);
  return ok;
}
