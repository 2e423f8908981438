#include "rules/engine/rule_files.h"

#include "base/files.h"
#include "rules/table/table.h"

#include <errno.h>

typedef struct {
  TmRule rule;
  TmTable table;
  const char *file; // its real path
} OwnRule;

// One version of a file. Its rules, and findings of them, may outlive the next.
typedef struct {
  const char *file; // its real path
  TmStr text;
  TmRuleSet rules;
  bool is_current; // it was read whole, and has not been replaced
  TmArena arena;
} Load;

extern const TmRule *const tm_built_in_rules[];

// Positions stand for rules everywhere, so the list is one for the process, and only grows.
const TmRule *tm_rules[TM_MOST_RULES + 1];
static OwnRule *own_rules[TM_MOST_RULES]; // at the same positions; NULL for the built-in ones
static Load *loads;                       // stb_ds array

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
  const OwnRule *own = own_rules[position];
  if (tm_rules[position] && !own) return tm_fail(err, "`%s` is a built-in rule", name);
  return !own || !own->table.languages || strcmp(own->file, file) == 0 ||
         tm_fail(err, "`%s` is a rule of %s already", name, own->file);
}

static void add_entry(const TmEntry *entry, Load *load) {
  int position = position_of(entry->name);
  if (!own_rules[position]) own_rules[position] = tm_alloc(sizeof(OwnRule));
  OwnRule *own = own_rules[position];
  if (!own->table.languages)
    own->rule = (TmRule){.name = entry->name,
                         .summary = entry->message,
                         .details = tm_format(&load->arena, "Defined at %s:%u.\n",
                                              entry->place->path, entry->place->line),
                         .severity = entry->severity,
                         .is_users = true,
                         .table = table_of,
                         .sift = tm_table_sift,
                         .on_word = tm_table_check_word,
                         .on_include = tm_table_check_include};
  own->file = load->file;
  tm_table_add(&own->table, entry);
  own->rule.languages = own->table.languages;
  tm_rules[position] = &own->rule;
  tm_set_add(&load->rules, position);
}

static bool replace_rules(Load *load, TmEntry **entries, TmError *err) {
  TM_EACH(old, loads)
    if (strcmp(old->file, load->file) == 0) old->is_current = false;
  for (int i = 0; tm_rules[i]; i++)
    if (own_rules[i] && strcmp(own_rules[i]->file, load->file) == 0)
      tm_table_clear(&own_rules[i]->table);
  bool ok = true;
  TM_EACH(entry, entries) {
    ok = ok && (check_entry(*entry, load->file, err) || tm_yaml_blame((*entry)->place, err));
    if (ok) add_entry(*entry, load);
  }
  load->is_current = ok;
  arrput(loads, *load);
  return ok;
}

static bool load_text(const char *path, TmStr text, TmRuleSet *rules, TmError *err) {
  Load load = {0};
  const char *real = tm_real_path(&load.arena, path);
  load.file = real ? real : tm_copy(&load.arena, tm_str(path));
  load.text = (TmStr){tm_copy(&load.arena, text), text.len};
  TM_EACH(old, loads)
    if (old->is_current && strcmp(old->file, load.file) == 0 && tm_str_equal(old->text, text)) {
      *rules |= old->rules;
      tm_arena_free(&load.arena);
      return true;
    }
  TmEntry **entries = NULL;
  const TmYaml *root = tm_yaml_parse(&load.arena, path, text, err);
  bool ok = root && tm_read_entries(&load.arena, root, &entries, err);
  if (ok && entries)
    ok = replace_rules(&load, entries, err);
  else
    tm_arena_free(&load.arena);
  if (ok) *rules |= load.rules;
  arrfree(entries);
  return ok;
}

void tm_append_rule_files(char **buffer) {
  TM_EACH(load, loads) tm_append(buffer, load->text);
}

bool tm_load_rule_file(const char *path, TmRuleSet *rules, TmError *err) {
  char *text = NULL;
  bool ok = tm_read_file(path, &text) ? load_text(path, tm_buffer_str(text), rules, err)
                                      : tm_fail(err, "cannot read %s: %s", path, strerror(errno));
  arrfree(text);
  return ok;
}
