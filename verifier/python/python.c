#include "verifier/python/session.h"

#include "base/files.h"

ptrdiff_t tm_add_python_unit(TmProgram *program, TmText text, const char *real_path,
                             const TmSettings *settings) {
  TM_EACH(unit, program->units)
    if (strcmp(unit->files[0]->real_path, real_path) == 0) return unit - program->units;
  TmFile *file = tm_alloc(sizeof *file);
  TmSource *source = tm_source_new(text.path, text.text);
  *file = (TmFile){.source = source,
                   .real_path = strdup(real_path),
                   .tokens = tm_lex_python(source, tm_source_body(source)),
                   .settings = settings};
  arrput(program->files, file);
  arrput(program->units, ((TmBuildUnit){.device = program->on_gpu ? TMR_CUDA : TMR_CPU}));
  arrput(arrlast(program->units).files, file);
  return arrlen(program->units) - 1;
}

bool tm_python_open(TmWorkbench *workbench, const TmVerifyJob *job, TmError *err) {
  *workbench = (TmWorkbench){.job = job};
  TmPythonSession *session = workbench->python = TM_NEW(&workbench->arena, TmPythonSession);
  for (int side = tm_first_side(job); side <= TM_AFTER; side++) {
    session->places[side] = json_object();
    workbench->programs[side] =
        (TmProgram){.on_gpu = job->on_gpu, .python = &session->servers[side]};
  }
  TM_EACH(pair, job->files) {
    TmFile *files[2];
    for (int side = tm_first_side(job); side <= TM_AFTER; side++) {
      TmProgram *program = &workbench->programs[side];
      TmText text = side == TM_BEFORE ? pair->before : pair->after;
      const char *path = tm_real_path(&workbench->arena, text.path);
      ptrdiff_t known = arrlen(program->units);
      if (!path) return tm_fail(err, "cannot find %s", text.path);
      if (tm_add_python_unit(program, text, path, pair->settings) < known)
        return tm_fail(err, "%s is named twice", text.path);
      files[side] = arrlast(program->files);
    }
    if (job->mode == TM_COMPARE_VERSIONS && tm_find_python_sites(workbench, files))
      arrput(workbench->changed, files[TM_AFTER]);
  }
  return arrlen(workbench->sites) <= TM_MOST_SITES ||
         tm_fail(err, "there are more than %d changes: verify fewer files at once", TM_MOST_SITES);
}

json_t *tm_python_roots(TmWorkbench *workbench) {
  json_t *roots = json_array();
  TM_EACH(root, workbench->job->roots)
    json_array_append_new(roots, json_string(tm_real_path(&workbench->arena, *root)));
  for (int side = TM_BEFORE; side <= TM_AFTER && !workbench->job->command; side++)
    TM_EACH(file, workbench->programs[side].files)
      json_array_append_new(roots, json_string((*file)->real_path));
  return roots;
}

// One call of each function says what to import.
static json_t *calls_to_preload(const TmPythonSession *session) {
  json_t *first = json_array(), *seen = json_object(), *call;
  size_t index;
  json_array_foreach(session->calls, index, call) {
    if (json_object_get(seen, tm_json_get(call, "file"))) continue;
    json_object_set_new(seen, tm_json_get(call, "file"), json_true());
    json_array_append(first, call);
  }
  json_decref(seen);
  return first;
}

static void start_server(TmWorkbench *workbench, int side, const char *python) {
  TmPythonSession *session = workbench->python;
  json_t *texts = json_object();
  TM_EACH(file, workbench->programs[side].files) {
    if (!json_object_get(session->places[side], (*file)->real_path)) continue;
    const char *copy = tm_format(&workbench->arena, "%s/text-%d-%zu", session->folder, side,
                                 json_object_size(texts));
    tm_write_file(copy, tm_source_all((*file)->source));
    json_object_set_new(texts, (*file)->real_path, json_string(copy));
  }
  session->servers[side].replays = workbench->job->command;
  tm_server_start(&session->servers[side], python, session->folder,
                  json_pack("{s:o,s:O,s:o,s:o,s:b}", "texts", texts, "sites", session->places[side],
                            "roots", tm_python_roots(workbench), "records",
                            calls_to_preload(session), "compares_layouts",
                            workbench->job->mode == TM_COMPARE_LAYOUTS));
}

// Where nothing else tells what a parameter takes, its name is the best guess. A hint overrules it.
static TmParameterKind kind_named(TmStr kind, TmStr name) {
  static const char *const kinds[] = {"tensor", "blob",  "integer", "real",   "scalar",
                                      "bool",   "dtype", "format",  "device", "text"};
  for (size_t i = 0; i < TM_COUNT(kinds); i++)
    if (tm_str_is(kind, kinds[i])) return i;
  if (tm_str_in(name, "eps alpha beta scale factor p")) return TM_TAKES_REAL;
  return tm_str_in(name, "dim axis n size count groups") || tm_str_starts(name, "num_") ||
                 tm_str_starts(name, "n_") || tm_str_ends(name, "_size")
             ? TM_TAKES_INTEGER
             : TM_TAKES_TENSOR;
}

static void add_entry(TmBuildUnit *unit, const json_t *found) {
  TmArena *arena = &unit->arena;
  const char *obstacle = tm_json_get(found, "obstacle");
  TmEntry entry = {.name = tm_copy(arena, tm_str(tm_json_get(found, "name"))),
                   .index = (int)arrlen(unit->entries),
                   .first_line = json_integer_value(json_object_get(found, "first_line")),
                   .last_line = json_integer_value(json_object_get(found, "last_line")),
                   .defaults = (int)json_integer_value(json_object_get(found, "defaults")),
                   .obstacle = *obstacle ? tm_copy(arena, tm_str(obstacle)) : NULL,
                   .called = json_is_true(json_object_get(found, "called")),
                   .exported = json_is_true(json_object_get(found, "exported"))};
  entry.internal = *entry.name == '_';
  entry.makes_tensors = json_is_true(json_object_get(found, "launches"));
  const json_t *item;
  size_t index;
  json_array_foreach(json_object_get(found, "parameters"), index, item) {
    TmStr name = tm_str(tm_json_get(item, "name"));
    arrput(entry.parameters, ((TmParameter){
                                 .name = tm_copy(arena, name),
                                 .kind = kind_named(tm_str(tm_json_get(item, "kind")), name),
                                 .optional = json_is_true(json_object_get(item, "optional")),
                                 .list = json_is_true(json_object_get(item, "list")),
                                 .guessed = json_is_true(json_object_get(item, "guessed")),
                             }));
    entry.makes_tensors &= arrlast(entry.parameters).kind != TM_TAKES_TENSOR;
  }
  if (arrlen(entry.parameters) > TM_MOST_ARGUMENTS) entry.obstacle = "it has too many parameters";
  arrput(unit->entries, entry);
}

static void find_entries(const TmProgram *program, TmBuildUnit *unit) {
  TmRunner runner = tm_runner_start(program, unit, 0);
  TmCallResult result = {0};
  TmEntry listing = {.name = "", .index = TM_LIST_OPERATORS};
  tm_runner_send(&runner, (TmCallRequest){.entry = &listing, .arguments = tm_str("")});
  tm_runner_receive(&runner, &result);
  tm_runner_stop(&runner);
  if (result.ending != TM_RETURNED) unit->problem = tm_copy(&unit->arena, tm_str(result.message));
  TM_EACH(value, result.values) {
    json_t *entries = json_loadb(tm_datum_data(*value), (*value)->bytes, 0, NULL), *entry;
    size_t index;
    json_array_foreach(entries, index, entry) add_entry(unit, entry);
    json_decref(entries);
  }
  tm_call_result_free(&result);
}

bool tm_python_build(TmWorkbench *workbench, TmError *err) {
  const TmVerifyJob *job = workbench->job;
  TmPythonSession *session = workbench->python;
  session->folder = tm_install_runner(&workbench->arena, err);
  if (!session->folder || (job->command && !tm_record_calls(workbench, err))) return false;
  const char *python = job->python    ? job->python
                       : job->command ? tm_json_get(json_array_get(session->calls, 0), "python")
                                      : "python3";
  for (int side = tm_first_side(job); side <= TM_AFTER; side++)
    start_server(workbench, side, python);
  for (int side = tm_first_side(job); side <= TM_AFTER; side++) {
    const char *problem = tm_server_await(&session->servers[side], &workbench->arena, python);
    if (problem && job->command) return tm_fail(err, "%s", problem);
    TM_EACH(unit, workbench->programs[side].units)
      if (problem)
        unit->problem = problem;
      else if (!job->command)
        find_entries(&workbench->programs[side], unit);
  }
  return true;
}

bool tm_python_close(TmWorkbench *workbench, TmError *err) {
  TmPythonSession *session = workbench->python;
  for (int side = TM_BEFORE; side <= TM_AFTER; side++) {
    tm_server_stop(&session->servers[side]);
    json_decref(session->places[side]);
  }
  json_decref(session->calls);
  if (session->folder) tm_remove_tree(session->folder);
  return !session->status || tm_fail(err, "the command `%s` failed with status %d",
                                     workbench->job->command[0], session->status);
}
