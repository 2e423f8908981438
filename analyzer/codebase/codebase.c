#include "analyzer/codebase/codebase.h"

#include "base/files.h"
#include "base/paths.h"

#include <pthread.h>

struct TmCodebase {
  TmProject *project;
  const char *folder; // the current one
  const char *top;    // of the project
  pthread_mutex_t lock;
  TmMemo answers;
  TmModule **modules; // stb_ds arrays
  TmArena **arenas, **idle_arenas;
  TmArena arena;
};

static const char no_module;

TmCodebase *tm_codebase_new(const char *const *paths, size_t count) {
  TmCodebase *codebase = tm_alloc(sizeof *codebase);
  codebase->project = tm_project_new(paths, count);
  codebase->folder = tm_physical_path(&codebase->arena, ".");
  codebase->top = tm_project_top(codebase->project, &codebase->arena);
  pthread_mutex_init(&codebase->lock, NULL);
  return codebase;
}

TmProject *tm_codebase_project(TmCodebase *codebase) { return codebase->project; }

void tm_codebase_free(TmCodebase *codebase) {
  if (!codebase) return;
  TM_EACH(module, codebase->modules) tm_module_free(*module);
  TM_EACH(arena, codebase->arenas) tm_arena_free(*arena);
  arrfree(codebase->modules);
  arrfree(codebase->arenas);
  arrfree(codebase->idle_arenas);
  tm_memo_free(&codebase->answers);
  tm_project_free(codebase->project);
  tm_arena_free(&codebase->arena);
  pthread_mutex_destroy(&codebase->lock);
  free(codebase);
}

void tm_codebase_lock(TmCodebase *codebase) { pthread_mutex_lock(&codebase->lock); }

void tm_codebase_unlock(TmCodebase *codebase) { pthread_mutex_unlock(&codebase->lock); }

const void *tm_keep(const TmView *view, const void *question, TmStr text, const void *answer) {
  tm_codebase_lock(view->codebase);
  TmAnswer *known = tm_memo(&view->codebase->answers, question, NULL, text);
  if (!known->found) known->found = answer;
  answer = known->found;
  tm_codebase_unlock(view->codebase);
  return answer;
}

const void *tm_recall(const TmView *view, const void *question, TmStr text) {
  return tm_keep(view, question, text, NULL);
}

static TmModule *new_module(const TmCodebase *codebase, TmSource *source, const char *path) {
  return tm_module_new(source, tm_purpose_of(codebase->top, path));
}

bool tm_is_test(const TmCodebase *codebase, const TmSource *source) {
  TmArena scratch = {0};
  TmPurpose purpose =
      tm_purpose_of(codebase->top, tm_absolute_path(&scratch, codebase->folder, source->path));
  tm_arena_free(&scratch);
  return purpose == TM_TEST;
}

static TmSource *twin_of(const TmSource *source, const char *path) {
  TmSource *twin = tm_source_new(path, (TmStr){0});
  tm_source_share_text(twin, source);
  return twin;
}

static const TmModule *open_module_at(TmCodebase *codebase, const char *path) {
  const void *known = tm_recall(&(TmView){.codebase = codebase}, &no_module, tm_str(path));
  return known == &no_module ? NULL : known;
}

static const TmSource *file_of(const TmModule *module) {
  return module->host ? module->host : module->source;
}

void tm_share_open_text(TmCodebase *codebase, TmSource *source) {
  TmArena scratch = {0};
  const TmModule *module =
      open_module_at(codebase, tm_absolute_path(&scratch, codebase->folder, source->path));
  if (module && tm_str_equal(tm_source_all(file_of(module)), tm_source_all(source)))
    tm_source_share_text(source, file_of(module));
  tm_arena_free(&scratch);
}

// `text` is what the file is known to hold, or NULL.
static const TmModule *saved_module(const TmView *view, const char *path, const TmSource *text) {
  const void *known = tm_recall(view, &no_module, tm_str(path));
  if (!known) {
    TmError ignored; // a run reports the files that it was asked about
    TmSource *source = text ? twin_of(text, path) : tm_source_read(path, &ignored);
    TmModule *module = source ? new_module(view->codebase, source, path) : NULL;
    known = tm_keep(view, &no_module, tm_str(path), module ? (void *)module : &no_module);
    if (known != module) {
      tm_module_free(module);
    } else {
      tm_codebase_lock(view->codebase);
      arrput(view->codebase->modules, module);
      tm_codebase_unlock(view->codebase);
    }
  }
  return known == &no_module ? NULL : known;
}

TmDefinitions tm_definitions_at(TmCodebase *codebase, const char *path, TmArena *arena) {
  const TmModule *module = open_module_at(codebase, path);
  if (!module) return (TmDefinitions){0};
  uint64_t *keys = NULL;
  TM_EACH(named, module->by_name) arrput(keys, named->hash);
  TM_EACH(binding, module->bindings) arrput(keys, tm_definition_key(binding->name, true));
  TM_EACH(prefix, module->prefixes) arrput(keys, ~tm_name_hash(*prefix));
  if (module->bindings || module->prefixes) arrput(keys, TM_ANY_BINDING);
  TM_SORT(keys, tm_compare_hashes);
  TmDefinitions names = {tm_arena_copy(arena, keys, arrlenu(keys) * sizeof *keys), arrlenu(keys)};
  arrfree(keys);
  return names;
}

const TmModule *tm_module_at(const TmView *view, const char *path) {
  return view->module && strcmp(path, view->module->path) == 0 ? view->module
                                                               : saved_module(view, path, NULL);
}

TmView tm_view_open(TmCodebase *codebase, const TmSource *source) {
  TmView view = {.codebase = codebase};
  tm_codebase_lock(codebase);
  if (!arrlen(codebase->idle_arenas)) {
    arrput(codebase->arenas, TM_NEW(&codebase->arena, TmArena));
    arrput(codebase->idle_arenas, arrlast(codebase->arenas));
  }
  view.lasting = arrpop(codebase->idle_arenas);
  tm_codebase_unlock(codebase);

  TmArena scratch = {0};
  const char *path = tm_absolute_path(&scratch, codebase->folder, source->path);
  // Other files hardly ask about a test, so it is not kept for them.
  if (tm_purpose_of(codebase->top, path) != TM_TEST)
    view.module = view.saved = saved_module(&view, path, source->is_saved ? source : NULL);
  if (!view.saved || !tm_str_equal(tm_source_all(file_of(view.saved)), tm_source_all(source)))
    view.module = new_module(codebase, twin_of(source, path), path);
  tm_arena_free(&scratch);
  return view;
}

void tm_view_close(TmView *view) {
  if (!view->codebase) return;
  if (tm_view_is_edited(view)) tm_module_free((TmModule *)view->module);
  tm_codebase_lock(view->codebase);
  arrput(view->codebase->idle_arenas, view->lasting);
  tm_codebase_unlock(view->codebase);
  *view = (TmView){0};
}

// A `key` that is not 0 leaves out the files that are known to lack that definition.
static const TmModule **open_holders(const TmView *view, TmStr word, TmLanguage language,
                                     uint64_t key) {
  const TmModule **modules = NULL;
  TmHolder **holders = tm_project_holders(view->codebase->project, word, language);
  TM_EACH(holder, holders) {
    TmDefinitions known = (*holder)->definitions;
    if (key && known.at && !tm_has_definition(known, key)) continue;
    const TmModule *module = (*holder)->opened;
    if (!module) (*holder)->opened = module = saved_module(view, (*holder)->path, NULL);
    if (module) arrput(modules, module);
  }
  arrfree(holders);
  return modules;
}

static bool binds(const TmModule *module, TmStr name) {
  TM_EACH(binding, module->bindings)
    if (tm_str_equal(binding->name, name)) return true;
  return false;
}

static const TmModules *keep_modules(const TmView *view, const void *question, TmStr word,
                                     const TmModule **modules, size_t count) {
  TmModules kept = {tm_arena_copy(view->lasting, modules, count * sizeof *modules), count};
  arrfree(modules);
  return tm_keep(view, question, word, tm_arena_copy(view->lasting, &kept, sizeof kept));
}

static TmModules holders_of(const TmView *view, TmStr word, TmLanguage language, bool binds_any) {
  static const char questions[2][TM_HOST];
  const TmModules *known = tm_recall(view, &questions[binds_any][language], word);
  if (known) return *known;
  const TmModule **modules = open_holders(view, word, language, binds_any ? TM_ANY_BINDING : 0);
  return *keep_modules(view, &questions[binds_any][language], word, modules, arrlenu(modules));
}

TmModules tm_modules_with(const TmView *view, TmStr word, TmLanguage language) {
  tm_depend(TM_ON_MENTIONS, tm_mention_key((TmSought){word, language, TM_AS_WORD}));
  TmModules modules = holders_of(view, word, language, false);
  TM_EACH_IN(module, modules) tm_consult(*module);
  return modules;
}

const TmModule **tm_modules_where(const TmView *view, TmSought sought,
                                  bool (*matters)(const TmSource *, TmSought)) {
  tm_depend(TM_ON_MENTIONS, tm_mention_key(sought));
  const TmModule **modules = NULL;
  TmHolder **holders = tm_project_holders(view->codebase->project, sought.text, sought.language);
  TM_EACH(holder, holders) {
    TmError ignored;
    const TmModule *module = (*holder)->opened;
    TmSource *text = module ? NULL : tm_source_read((*holder)->path, &ignored);
    if (text && matters(text, sought))
      (*holder)->opened = module = saved_module(view, (*holder)->path, text);
    if (module) arrput(modules, module);
    tm_source_free(text);
  }
  arrfree(holders);
  return modules;
}

TmModules tm_modules_binding_by(const TmView *view, TmStr word, TmLanguage language) {
  tm_depend(TM_ON_BINDINGS, language);
  return holders_of(view, word, language, true);
}

TmModules tm_modules_defining(const TmView *view, TmStr name, bool as_binding,
                              TmLanguage language) {
  static const char questions[2][TM_HOST];
  uint64_t key = tm_definition_key(name, as_binding);
  tm_depend(TM_ON_DEFINITIONS, key);
  const TmModules *known = tm_recall(view, &questions[as_binding][language], name);
  if (known) return *known;
  const TmModule **modules = open_holders(view, name, language, key);
  size_t kept = 0;
  TM_EACH(module, modules)
    if ((as_binding ? binds : tm_module_defines)(*module, name)) modules[kept++] = *module;
  return *keep_modules(view, &questions[as_binding][language], name, modules, kept);
}

const char *tm_shown_path(const TmView *view, const TmModule *module) {
  const char *below = tm_path_below(view->codebase->folder, module->path);
  return below ? below : module->path;
}
