// The asking side: chooses a file's flags, runs a worker and reads its answer.
#include "analyzer/clang/clang.h"

#include "analyzer/clang/flags.h"
#include "analyzer/clang/worker.h"
#include "base/files.h"
#include "base/watch.h"

#include <pthread.h>

typedef struct {
  const char *path;
  json_t *commands; // NULL if it is broken
  const char *problem;
} Database;

struct TmClang {
  pthread_mutex_t lock;
  int release;
  bool has_given_database; // the first
  Database *databases;
  bool has_searched;
  const char **installed; // the flags for the machine's PyTorch, if it has one
  TmArena arena;
};

static const char database_name[] = "compile_commands.json";

static Database *open_database(TmClang *clang, const char *path) {
  TM_EACH(known, clang->databases)
    if (strcmp(known->path, path) == 0) return known;
  TmError err;
  Database database = {tm_copy(&clang->arena, tm_str(path)), tm_read_compile_commands(path, &err),
                       NULL};
  if (!database.commands) database.problem = tm_copy(&clang->arena, tm_str(err.message));
  arrput(clang->databases, database);
  return &arrlast(clang->databases);
}

TmClang *tm_clang_new(const char *database, int release, TmError *err) {
  TmClang *clang = tm_alloc(sizeof *clang);
  *clang = (TmClang){.release = release, .has_given_database = database != NULL};
  pthread_mutex_init(&clang->lock, NULL);
  if (!database) return clang;
  const char *problem = open_database(clang, tm_str_ends(tm_str(database), ".json")
                                                 ? database
                                                 : tm_join(&clang->arena, database, database_name))
                            ->problem;
  if (!problem) return clang;
  tm_fail(err, "%s", problem);
  tm_clang_free(clang);
  return NULL;
}

void tm_clang_free(TmClang *clang) {
  if (!clang) return;
  TM_EACH(database, clang->databases) json_decref(database->commands);
  arrfree(clang->databases);
  arrfree(clang->installed);
  tm_arena_free(&clang->arena);
  pthread_mutex_destroy(&clang->lock);
  free(clang);
}

// A database beside the file or above it, or in a `build` folder there, within the checkout.
static Database *find_database(TmClang *clang, TmArena *arena, const char *folder) {
  if (clang->has_given_database) return clang->databases;
  for (;; folder = tm_parent(arena, folder)) {
    const char *places[] = {folder, tm_join(arena, folder, "build")};
    for (size_t i = 0; i < TM_COUNT(places); i++)
      if (tm_exists(tm_join(arena, places[i], database_name)))
        return open_database(clang, tm_join(arena, places[i], database_name));
    if (!folder[1] || tm_exists(tm_join(arena, folder, ".git"))) return NULL;
  }
}

// Without a database, guess where the project's own headers are.
static void add_guessed_includes(const char ***flags, TmArena *arena, const char *folder) {
  const char *root = tm_find_upwards(arena, folder, ".git");
  if (!root) root = tm_find_upwards(arena, folder, "setup.py");
  for (; root; folder = tm_parent(arena, folder)) {
    arrput(*flags, tm_format(arena, "-idirafter%s", folder));
    if (tm_exists(tm_join(arena, folder, "include")))
      arrput(*flags, tm_format(arena, "-idirafter%s/include", folder));
    if (strcmp(folder, root) == 0) break;
  }
}

// Returns why there are no flags for the file, or NULL.
static const char *add_project_flags(TmClang *clang, const char ***flags, TmArena *arena,
                                     const char *path) {
  const char *folder = tm_parent(arena, path);
  const Database *database = find_database(clang, arena, folder);
  if (database && database->problem) return database->problem;
  const json_t *entry = database ? tm_find_compile_command(database->commands, path) : NULL;
  if (entry) {
    tm_add_command_flags(flags, arena, entry);
    return NULL;
  }
  if (tm_find_upwards(arena, folder, "aten/src/ATen/native"))
    return "PyTorch's own tree needs compile_commands.json";
  if (!clang->has_searched)
    tm_add_installed_flags(&clang->installed, &clang->arena, clang->release);
  clang->has_searched = true;
  if (!clang->installed)
    return "neither compile_commands.json nor the headers of this PyTorch release were found";
  TM_EACH(flag, clang->installed) arrput(*flags, *flag);
  add_guessed_includes(flags, arena, folder);
  return NULL;
}

static void read_answer(TmClangFile *file, const json_t *answer) {
  size_t index, position;
  const json_t *item, *argument;
  json_array_foreach(json_object_get(answer, "errors"), index, item)
    arrput(file->errors, tm_copy(&file->arena, tm_str(json_string_value(item))));
  json_array_foreach(json_object_get(answer, "calls"), index, item) {
    TmTypedCall call = {json_integer_value(json_object_get(item, "offset")),
                        tm_copy(&file->arena, tm_str(tm_json_get(item, "space"))),
                        tm_copy(&file->arena, tm_str(tm_json_get(item, "receiver"))), NULL};
    json_array_foreach(json_object_get(item, "arguments"), position, argument)
      arrput(call.arguments, tm_copy(&file->arena, tm_str(json_string_value(argument))));
    arrput(file->calls, call);
  }
}

static const char *ask_about_calls(TmClangFile *file, const char *path, const char **flags) {
  char *offsets = NULL;
  TM_EACH(hit, file->hits) tm_appendf(&offsets, "%u ", hit->span.start);
  json_t *answer = tm_ask_worker((TmQuestion){TM_ASK_CALLS, tm_buffer_str(offsets).at, path, flags,
                                              tm_source_all(file->source)});
  const char *problem = tm_json_get(answer, "problem");
  if (json_is_true(json_object_get(answer, "unavailable"))) file->state = TM_CLANG_UNAVAILABLE;
  if (!*problem) read_answer(file, answer);
  problem = *problem ? tm_copy(&file->arena, tm_str(problem)) : NULL;
  json_decref(answer);
  arrfree(offsets);
  return problem;
}

static int compare_calls(const void *a, const void *b) {
  uint32_t left = ((const TmTypedCall *)a)->offset, right = ((const TmTypedCall *)b)->offset;
  return (left > right) - (left < right);
}

const char *tm_clang_flags(TmClang *clang, const char ***flags, TmArena *arena,
                           const TmSource *source) {
  const char *path = tm_real_path(arena, source->path);
  tm_add_language_flags(flags, arena, tm_str(source->path), tm_source_all(source));
  pthread_mutex_lock(&clang->lock);
  const char *problem =
      path ? add_project_flags(clang, flags, arena, path) : "the file is not on disk";
  pthread_mutex_unlock(&clang->lock);
  return problem;
}

// Answers rest on the environment and on headers that only Clang sees, so no cache keeps them.
static void begin_asking(TmClangFile *file) {
  file->was_asked = true;
  tm_watch_pause(true);
}

bool tm_clang_parse(TmClangFile *file) {
  if (file->state != TM_CLANG_UNASKED) return file->state == TM_CLANG_PARSED;
  begin_asking(file);
  const char **flags = NULL, *path = tm_real_path(&file->arena, file->source->path);
  file->problem = tm_clang_flags(file->clang, &flags, &file->arena, file->source);
  file->state = file->problem ? TM_CLANG_UNAVAILABLE : TM_CLANG_FAILED;
  if (!file->problem) file->problem = ask_about_calls(file, path, flags);
  if (!file->problem) file->state = TM_CLANG_PARSED;
  TM_SORT(file->calls, compare_calls);
  arrfree(flags);
  tm_watch_pause(false);
  return !file->problem;
}

int tm_clang_release(TmClangFile *file) {
  begin_asking(file);
  const char **flags = NULL, *path = tm_real_path(&file->arena, file->source->path);
  pthread_mutex_lock(&file->clang->lock);
  if (path) add_project_flags(file->clang, &flags, &file->arena, path);
  pthread_mutex_unlock(&file->clang->lock);
  int release = 0;
  TM_EACH(flag, flags) {
    const char *option = tm_str_starts(tm_str(*flag), "-I") ? "-I" : "-isystem";
    if (!release && tm_str_starts(tm_str(*flag), option))
      release = tm_release_of_headers(&file->arena, *flag + strlen(option));
  }
  arrfree(flags);
  tm_watch_pause(false);
  return release;
}

void tm_clang_file_clear(TmClangFile *file) {
  TM_EACH(call, file->calls) arrfree(call->arguments);
  arrfree(file->calls);
  arrfree(file->errors);
  tm_arena_free(&file->arena);
}

const TmTypedCall *tm_clang_call(TmClangFile *file, const TmSource *source, uint32_t offset,
                                 bool needed) {
  if (!file || file->source != source) return NULL;
  if (needed) tm_clang_parse(file);
  TmTypedCall key = {.offset = offset};
  return file->calls ? bsearch(&key, file->calls, arrlenu(file->calls), sizeof key, compare_calls)
                     : NULL;
}

static size_t count_error(const TmClangFile *file, const char *message) {
  size_t count = 0;
  TM_EACH(error, file->errors) count += strcmp(*error, message) == 0;
  return count;
}

const char *tm_clang_new_error(const TmClangFile *before, const TmClangFile *after) {
  TM_EACH(error, after->errors)
    if (count_error(after, *error) > count_error(before, *error)) return *error;
  return NULL;
}
