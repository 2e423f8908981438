// Runs the user's command with the recorder in each of its Python processes, and reads the calls.
#include "base/deadline.h"
#include "base/files.h"
#include "base/paths.h"
#include "verifier/python/session.h"

#include <errno.h>
#include <glob.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static void write_instructions(TmWorkbench *workbench) {
  const char *folder = workbench->python->folder;
  json_t *environment = json_object();
  for (char **variable = environ; *variable; variable++) {
    TmStr value = tm_str(*variable), name;
    if (tm_str_split(&value, '=', &name))
      json_object_setn_new(environment, name.at, name.len, tm_json_text(value));
  }
  json_t *job = json_pack("{s:o,s:o,s:s}", "roots", tm_python_roots(workbench), "environment",
                          environment, "own", folder);
  json_dump_file(job, tm_join(&workbench->arena, folder, "recording.json"), 0);
  json_decref(job);
  tm_make_folders(tm_join(&workbench->arena, folder, "calls"));
}

// What it prints goes to standard error, since standard output is for the verdicts.
static bool run_command(TmWorkbench *workbench, TmError *err) {
  const char *const *command = workbench->job->command;
  const char **variables = tm_python_environment(&workbench->arena, workbench->python->folder);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  double start = tm_wall_seconds();
  pid_t child;
  int status = 0, failure = posix_spawnp(&child, command[0], &actions, NULL, (char *const *)command,
                                         (char *const *)variables);
  posix_spawn_file_actions_destroy(&actions);
  arrfree(variables);
  if (failure) return tm_fail(err, "cannot run `%s`: %s", command[0], strerror(failure));
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  workbench->python->seconds = tm_wall_seconds() - start;
  workbench->python->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return true;
}

static int64_t number_in(const json_t *call, const char *key) {
  const json_t *value = json_object_get(call, key);
  return json_is_true(value) + json_integer_value(value);
}

// Gradients and many dimensions show the most, and small calls show it soonest.
static int compare_calls(const void *left, const void *right) {
  const json_t *a = *(json_t *const *)left, *b = *(json_t *const *)right;
  int64_t order = number_in(b, "tracked") - number_in(a, "tracked");
  if (!order) order = number_in(b, "breadth") - number_in(a, "breadth");
  if (!order) order = number_in(a, "bytes") - number_in(b, "bytes");
  if (!order) order = strcmp(tm_json_get(a, "test"), tm_json_get(b, "test"));
  if (!order) order = number_in(a, "order") - number_in(b, "order");
  return (order > 0) - (order < 0);
}

static json_t *read_calls(TmArena *arena, const char *folder) {
  json_t **calls = NULL, *list = json_array();
  glob_t found;
  if (glob(tm_join(arena, folder, "calls/*.json"), GLOB_NOESCAPE, NULL, &found) == 0)
    for (char **path = found.gl_pathv; *path; path++) {
      json_t *call = json_load_file(*path, 0, NULL);
      json_object_set_new(call, "stem", json_stringn(*path, strlen(*path) - strlen(".json")));
      if (call) arrput(calls, call);
    }
  globfree(&found);
  TM_SORT(calls, compare_calls);
  TM_EACH(call, calls) json_array_append_new(list, *call);
  arrfree(calls);
  return list;
}

static bool explain_silence(TmWorkbench *workbench, TmError *err) {
  const char *folder = workbench->python->folder, *name = workbench->job->command[0];
  if (!tm_exists(tm_join(&workbench->arena, folder, "calls/python")))
    return tm_fail(err,
                   "no call was recorded: `%s` started no Python 3.10 or later that reads the "
                   "PYTHONPATH it was given",
                   name);
  if (!tm_exists(tm_join(&workbench->arena, folder, "calls/torch")))
    return tm_fail(err, "no call was recorded: `%s` did not import PyTorch", name);
  return tm_fail(err,
                 "no call was recorded: `%s` passed no tensor to a function under %s%s, tests "
                 "aside. If the package is installed, name the folder that it is imported from",
                 name, workbench->job->roots[0], arrlen(workbench->job->roots) > 1 ? ", ..." : "");
}

// Every function gets a nameless entry, so that a hint's comment goes to the one that it is about.
static void outline(TmBuildUnit *unit) {
  const TmFile *file = unit->files[0];
  TM_EACH(token, file->tokens.code) {
    if (!token->indent || !tm_token_is(file->source, token, "def")) continue;
    const TmToken *last = token;
    while (last[1].kind && (!last[1].indent || last[1].indent > token->indent)) last++;
    TmEntry entry = {.name = "", .called = true, .internal = true};
    entry.first_line = tm_source_position(file->source, token->span.start).line;
    entry.last_line = tm_source_position(file->source, last->span.start).line;
    arrput(unit->entries, entry);
  }
}

static void name_entry(TmBuildUnit *unit, ptrdiff_t index, const json_t *call) {
  TmEntry entry = {.first_line = number_in(call, "line")};
  if (index < 0 || index >= arrlen(unit->entries))
    index = arrlen(unit->entries), arrput(unit->entries, entry);
  TmEntry *named = &unit->entries[index];
  named->name = tm_json_get(call, "function");
  named->called = named->internal = false;
  const json_t *name;
  size_t at;
  json_array_foreach(json_object_get(call, "parameters"), at, name) {
    TmParameter parameter = {.name = json_string_value(name), .guessed = true};
    if (at < TM_MOST_ARGUMENTS) arrput(named->parameters, parameter);
  }
}

// The `def` that follows the call's line, which is that of its first decorator; or -1.
static ptrdiff_t definition_of(const TmBuildUnit *unit, const json_t *call) {
  TM_EACH(entry, unit->entries)
    if (number_in(call, "defined") && entry->first_line >= number_in(call, "line"))
      return *entry->name ? -1 : entry - unit->entries;
  return -1;
}

static bool add_entry(TmWorkbench *workbench, const json_t *call, TmError *err) {
  const TmVerifyJob *job = workbench->job;
  const char *path = tm_json_get(call, "file"),
             *shown = tm_path_below(tm_real_path(&workbench->arena, "."), path);
  TmSource *source = tm_source_read(path, err);
  if (!source) return false;
  TmText text = {shown ? shown : path, tm_source_all(source)};
  int first = tm_first_side(job);
  ptrdiff_t definition = -1;
  for (int side = first; side <= TM_AFTER; side++) {
    TmProgram *program = &workbench->programs[side];
    ptrdiff_t index = tm_add_python_unit(program, text, path, job->settings);
    TmBuildUnit *unit = &program->units[index];
    if (!unit->entries) outline(unit);
    if (side == first) definition = definition_of(unit, call);
    name_entry(unit, definition, call);
  }
  tm_source_free(source);
  return true;
}

bool tm_record_calls(TmWorkbench *workbench, TmError *err) {
  TmPythonSession *session = workbench->python;
  write_instructions(workbench);
  if (!run_command(workbench, err)) return false;
  session->calls = read_calls(&workbench->arena, session->folder);
  if (!json_array_size(session->calls)) return explain_silence(workbench, err);
  // No rewrite is vouched for by a command that fails. Closing the workbench says so.
  bool ok = !session->status || workbench->job->mode != TM_COMPARE_VERSIONS;
  json_t *seen = json_object(), *call;
  size_t index;
  json_array_foreach(session->calls, index, call) {
    // An operator is one function, wherever it is called from.
    const char *key = tm_format(&workbench->arena, "%s %s", tm_json_get(call, "function"),
                                number_in(call, "defined") ? tm_json_get(call, "file") : "");
    if (ok && !json_object_get(seen, key)) ok = add_entry(workbench, call, err);
    json_object_set_new(seen, key, json_true());
  }
  json_decref(seen);
  return ok;
}

bool tm_is_call_of(const json_t *call, const TmSide *side) {
  return strcmp(tm_json_get(call, "function"), side->entry->name) == 0 &&
         (!number_in(call, "defined") ||
          strcmp(tm_json_get(call, "file"), side->unit->files[0]->real_path) == 0);
}
