#include "cli/config_file.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/yaml.h"

#define LIST_KEYS "select extend-select ignore contiguity-checks"
#define CHOICE_KEYS                                                                                \
  LIST_KEYS " torch assume-strided spelling clang-format views-of-parameters severity"
#define FILE_KEYS "version exclude overrides rule-files baseline fail-on clang compile-commands"

static bool expect(const TmYaml *node, TmYamlKind kind, const char *what, TmError *err) {
  if (node->kind == kind && (kind != TM_YAML_TEXT || node->text[0])) return true;
  if (node->key)
    tm_fail(err, "`%s` takes %s", node->key, what);
  else
    tm_fail(err, "expected %s", what);
  return tm_yaml_blame(node, err);
}

// One value stands for a list of one, and none for an empty list.
static bool as_list(const TmYaml *node, TmYaml *list, TmError *err) {
  *list = *node;
  if (node->kind == TM_YAML_TEXT) list->items = (TmYaml *)node, list->count = node->text[0] != 0;
  if (node->kind == TM_YAML_MAP) return expect(node, TM_YAML_LIST, "a list", err);
  TM_EACH_YAML(item, list)
    if (!expect(item, TM_YAML_TEXT, "a name", err)) return false;
  return true;
}

static bool read_patterns(const TmYaml *node, const char ***patterns, TmError *err) {
  TmYaml list;
  if (!as_list(node, &list, err)) return false;
  TM_EACH_YAML(item, &list) {
    if (item->text[0] == '!' || tm_str_starts(tm_str(item->text), "../")) {
      tm_fail(err, "a pattern cannot start with `!` or `../`: `%s`", item->text);
      return tm_yaml_blame(item, err);
    }
    arrput(*patterns, item->text);
  }
  return true;
}

static bool read_severities(const TmYaml *node, TmChoices *choices, TmError *err) {
  if (!expect(node, TM_YAML_MAP, "lines such as `like-missing-format: error`", err)) return false;
  TM_EACH_YAML(entry, node) {
    TmRuleSet rules = {0};
    int severity = tm_find_rule(tm_str(entry->key), &rules, err)
                       ? tm_pick("severity", entry->text, TM_SEVERITIES, err)
                       : -1;
    if (severity < 0) return tm_yaml_blame(entry, err);
    *(severity ? &choices->errors : &choices->warnings) |= rules;
    // A later line may make an exception in a group.
    *(severity ? &choices->warnings : &choices->errors) &= ~rules;
  }
  return true;
}

static bool read_choice(TmArena *arena, const TmYaml *node, TmChoices *choices, TmError *err) {
  TmStr key = tm_str(node->key);
  if (tm_str_is(key, "severity")) return read_severities(node, choices, err);
  TmYaml values;
  if (!(tm_str_in(key, LIST_KEYS) || expect(node, TM_YAML_TEXT, "one value", err)) ||
      !as_list(node, &values, err))
    return false;
  choices->has_selection |= tm_str_is(key, "select");
  TM_EACH_YAML(value, &values)
    if (!tm_choose(choices, arena, node->key, value->text, err)) return tm_yaml_blame(value, err);
  return true;
}

static bool is_known_key(const TmYaml *node, const char *keys, TmError *err) {
  return tm_pick("key", node->key, keys, err) >= 0 || tm_yaml_blame(node, err);
}

static bool read_override(TmConfigFile *file, const TmYaml *node, TmError *err) {
  if (!expect(node, TM_YAML_MAP, "an override, which starts with `paths:`", err)) return false;
  arrput(file->overrides, (TmOverride){0});
  TmOverride *override = &arrlast(file->overrides);
  TM_EACH_YAML(entry, node) {
    if (tm_str_in(tm_str(entry->key), FILE_KEYS)) {
      tm_fail(err, "`%s` cannot be set in an override", entry->key);
      return tm_yaml_blame(entry, err);
    }
    if (!is_known_key(entry, "paths " CHOICE_KEYS, err) ||
        !(strcmp(entry->key, "paths") == 0
              ? read_patterns(entry, &override->patterns, err)
              : read_choice(&file->arena, entry, &override->choices, err)))
      return false;
  }
  if (override->patterns) return true;
  tm_fail(err, "an override needs `paths`");
  return tm_yaml_blame(node, err);
}

static bool read_word(const TmYaml *node, const char *known, const char **word, TmError *err) {
  *word = node->text;
  return tm_pick("value", node->text, known, err) >= 0 || tm_yaml_blame(node, err);
}

static bool read_entry(TmConfigFile *file, const TmYaml *node, TmError *err) {
  TmStr key = tm_str(node->key);
  if (!is_known_key(node, FILE_KEYS " " CHOICE_KEYS, err)) return false;
  if (tm_str_in(key, CHOICE_KEYS)) return read_choice(&file->arena, node, &file->choices, err);
  if (tm_str_is(key, "rule-files")) return true;
  if (tm_str_is(key, "exclude")) return read_patterns(node, &file->excluded, err);
  if (tm_str_is(key, "overrides")) {
    if (!expect(node, TM_YAML_LIST, "a list, each item starting with `- paths:`", err))
      return false;
    TM_EACH_YAML(item, node)
      if (!read_override(file, item, err)) return false;
    return true;
  }
  if (!expect(node, TM_YAML_TEXT, "one value", err)) return false;
  if (tm_str_is(key, "fail-on")) return read_word(node, TM_SEVERITIES, &file->fail_on, err);
  if (tm_str_is(key, "clang")) return read_word(node, TM_WHEN, &file->clang, err);
  const char *path = tm_absolute_path(&file->arena, file->folder, node->text);
  if (tm_str_is(key, "baseline")) file->baseline_path = path;
  if (tm_str_is(key, "compile-commands")) file->compile_commands = path;
  return true;
}

static bool read_rule_files(TmConfigFile *file, const TmYaml *node, TmError *err) {
  TmYaml list;
  if (!as_list(node, &list, err)) return false;
  TM_EACH_YAML(item, &list)
    if (!tm_choose(&file->choices, &file->arena, "rules",
                   tm_join(&file->arena, tm_parent(&file->arena, node->path), item->text), err))
      return false;
  return true;
}

static bool read_root(TmConfigFile *file, const TmYaml *root, TmError *err) {
  if (!expect(root, TM_YAML_MAP, "lines such as `torch: 2.1`", err)) return false;
  // First, since a later version's keys would be mistaken for slips.
  TM_EACH_YAML(entry, root) {
    if (strcmp(entry->key, "version") != 0 || strcmp(entry->text, "1") == 0) continue;
    tm_fail(err, "this release reads only configurations of `version: 1`, not `%s`", entry->text);
    return tm_yaml_blame(entry, err);
  }
  // Next, since other keys may name their rules.
  TM_EACH_YAML(entry, root)
    if (strcmp(entry->key, "rule-files") == 0 && !read_rule_files(file, entry, err)) return false;
  TM_EACH_YAML(entry, root)
    if (!read_entry(file, entry, err)) return false;
  return true;
}

TmConfigFile *tm_config_file_read(const char *path, TmError *err) {
  TmConfigFile *file = tm_alloc(sizeof *file);
  file->folder = tm_parent(&file->arena, path);
  const char *near = tm_path_below(tm_physical_path(&file->arena, "."), path);
  const TmYaml *root = tm_yaml_read(&file->arena, near ? near : path, err);
  if (root && read_root(file, root, err)) return file;
  tm_config_file_free(file);
  return NULL;
}

void tm_config_file_free(TmConfigFile *file) {
  if (!file) return;
  TM_EACH(override, file->overrides) arrfree(override->patterns);
  arrfree(file->overrides);
  arrfree(file->excluded);
  tm_baseline_free(file->baseline);
  tm_arena_free(&file->arena);
  free(file);
}
