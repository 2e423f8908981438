#include "cli/config.h"

#include "base/files.h"
#include "base/paths.h"
#include "rules/engine/rule.h"

// A folder that has a configuration file.
typedef struct Scope {
  const char *path;
  TmConfigFile *file; // once it has been needed
  struct Scope *outer;
} Scope;

struct TmConfig {
  TmPathSettings by_path; // first, so that it leads back here
  const TmConfigFlags *flags;
  TmChoices choices;
  TmBaseline *baseline;
  const char *here;
  Scope *given; // by --config
  struct {
    char *key;
    Scope *value;
  } * folders;    // stb_ds map to the nearest scope
  Scope **scopes; // stb_ds array
  TmArena arena;
};

static Scope *add_scope(TmConfig *config, const char *path, Scope *outer) {
  Scope *scope = TM_NEW(&config->arena, Scope);
  *scope = (Scope){path, NULL, outer};
  arrput(config->scopes, scope);
  return scope;
}

static Scope *nearest_scope(TmConfig *config, const char *folder) {
  if (config->given || config->flags->no_config) return config->given;
  ptrdiff_t known = shgeti(config->folders, folder);
  if (known >= 0) return config->folders[known].value;
  TmArena *arena = &config->arena;
  Scope *scope = folder[1] ? nearest_scope(config, tm_parent(arena, folder)) : NULL;
  const char *path = tm_join(arena, folder, TM_CONFIG_NAME);
  if (tm_exists(path)) scope = add_scope(config, path, scope);
  char *key = tm_copy(arena, tm_str(folder));
  shput(config->folders, key, scope);
  return scope;
}

static bool load(Scope *scope, TmError *err) {
  if (!scope->file) scope->file = tm_config_file_read(scope->path, err);
  return scope->file;
}

static bool matches_any(const char **patterns, const char *folder, const char *path) {
  const char *relative = patterns ? tm_path_below(folder, path) : NULL;
  TM_EACH(pattern, patterns)
    if (relative && tm_path_matches(*pattern, relative)) return true;
  return false;
}

// A project's exclusions hold for vendored code that has its own configuration, unless the user
// works inside that code.
static bool find_exclusion(TmConfig *config, TmArena *arena, Scope *scope, const char *path,
                           bool *is_excluded, TmError *err) {
  if (scope->outer && !tm_path_below(tm_parent(arena, scope->path), config->here) &&
      !find_exclusion(config, arena, scope->outer, path, is_excluded, err))
    return false;
  if (*is_excluded) return true;
  if (!load(scope, err)) return false;
  *is_excluded = matches_any(scope->file->excluded, scope->file->folder, path);
  return true;
}

static void apply_choices(const TmConfig *config, const TmConfigFile *file, const char *path,
                          TmSettings *settings) {
  TmChoices choices = file ? file->choices : (TmChoices){0};
  TmRuleSet barred = {0}; // no flag brings a rule back to where an override has taken it away
  TmOverride *overrides = file && path ? file->overrides : NULL;
  TM_EACH(override, overrides) {
    if (!matches_any(override->patterns, file->folder, path)) continue;
    const TmChoices *over = &override->choices;
    tm_choices_merge(&choices, over);
    if (over->has_selection) {
      barred = over->selected;
      tm_add_rules(&barred, tm_str("unparsed"));
      barred = ~barred;
    }
    barred = (barred & ~over->added) | over->ignored;
  }
  tm_choices_merge(&choices, &config->choices);
  choices.ignored |= barred;
  tm_choices_apply(&choices, settings);
}

static bool read_baseline(const char *path, TmBaseline **baseline, TmError *err) {
  if (!path || *baseline) return true;
  *baseline = tm_baseline_new(path);
  return tm_baseline_read(*baseline, err);
}

static bool find_baseline(TmConfig *config, TmConfigFile *file, TmSettings *settings,
                          TmError *err) {
  if (config->flags->no_baseline) return true;
  bool is_from_file = file && !config->flags->baseline;
  TmBaseline **baseline = is_from_file ? &file->baseline : &config->baseline;
  bool ok =
      read_baseline(is_from_file ? file->baseline_path : config->flags->baseline, baseline, err);
  settings->baseline = *baseline;
  return ok;
}

static bool adjust(TmPathSettings *self, const char *path, TmSettings *settings, TmError *err) {
  TmConfig *config = (TmConfig *)self;
  TmArena arena = {0};
  path = tm_absolute_path(&arena, config->here, path);
  Scope *scope = nearest_scope(config, tm_parent(&arena, path));
  settings->is_excluded =
      matches_any(config->flags->excluded, config->here, path) ||
      (!tm_path_below(config->here, path) && matches_any(config->flags->excluded, "/", path));
  bool ok = !scope || find_exclusion(config, &arena, scope, path, &settings->is_excluded, err);
  if (ok && !settings->is_excluded) {
    apply_choices(config, scope ? scope->file : NULL, path, settings);
    ok = find_baseline(config, scope ? scope->file : NULL, settings, err);
  }
  tm_arena_free(&arena);
  return ok;
}

static const char *either(const char *first, const char *second) { return first ? first : second; }

static bool read_flags(TmConfig *config, bool rule_files, TmError *err) {
  TM_EACH(flag, config->flags->choices)
    if ((strcmp(flag->name, "rules") == 0) == rule_files &&
        !tm_choose(&config->choices, &config->arena, flag->name, flag->value, err))
      return false;
  return true;
}

static bool configure(TmConfig *config, const char *path, TmSettings *settings, TmError *err) {
  const TmConfigFlags *flags = config->flags;
  TmArena *arena = &config->arena;
  if (flags->config)
    config->given = add_scope(config, tm_absolute_path(arena, config->here, flags->config), NULL);
  Scope *scope = nearest_scope(config, tm_absolute_path(arena, config->here, path));
  // Each may name rules from the other's rule files.
  if (!read_flags(config, true, err) || (scope && !load(scope, err)) ||
      !read_flags(config, false, err))
    return false;

  const TmConfigFile *file = scope ? scope->file : &(TmConfigFile){0};
  apply_choices(config, file, NULL, settings);
  int clang =
      tm_pick("value of --clang", either(flags->clang, either(file->clang, "auto")), TM_WHEN, err);
  if (clang < 0) return false;
  int fail_on =
      tm_pick("value of --fail-on", either(flags->fail_on, either(file->fail_on, "warning")),
              TM_SEVERITIES, err);
  settings->clang = clang;
  settings->passes_warnings = fail_on == TM_ERROR_SEVERITY;
  settings->compile_commands = either(flags->compile_commands, file->compile_commands);
  settings->by_path = &config->by_path;
  return fail_on >= 0;
}

TmConfig *tm_config_new(const TmConfigFlags *flags, const char *path, TmSettings *settings,
                        TmError *err) {
  TmConfig *config = tm_alloc(sizeof *config);
  *config = (TmConfig){.by_path = {adjust}, .flags = flags};
  config->here = tm_physical_path(&config->arena, ".");
  if (configure(config, path, settings, err)) return config;
  tm_config_free(config);
  return NULL;
}

void tm_config_free(TmConfig *config) {
  if (!config) return;
  TM_EACH(scope, config->scopes) tm_config_file_free((*scope)->file);
  arrfree(config->scopes);
  shfree(config->folders);
  tm_baseline_free(config->baseline);
  tm_arena_free(&config->arena);
  free(config);
}
