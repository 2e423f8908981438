// Asks libclang for a unit's functions and global variables, and decides which can be used.
#include "analyzer/clang/flags.h"
#include "analyzer/clang/worker.h"
#include "base/files.h"
#include "verifier/program/program.h"

#include <unistd.h>

enum { MOST_PARAMETERS = 40, LONGEST_ARRAY = 6 };

// Its text may then be another than the disk's.
static bool has_named_header(const TmBuildUnit *unit) {
  TM_EACH(file, unit->files)
    if (file > unit->files && (*file)->settings) return true;
  return false;
}

static json_t *ask_about(const TmProgram *program, TmBuildUnit *unit) {
  const TmToolchain *tools = program->tools;
  const TmFile *file = unit->files[0];
  const char **flags = NULL, *root = "";
  if (has_named_header(unit)) {
    root = tm_format(&unit->arena, "%s/copy%d", tools->cache, (int)gettid());
    tm_copy_unit(unit, root, NULL); // If it fails, so does the build.
  }
  TM_EACH(flag, tools->header_flags) arrput(flags, *flag);
  TM_EACH(flag, unit->defines) arrput(flags, *flag);
  TM_EACH(flag, tools->user_flags)
    if (tm_str_starts(tm_str(*flag), "-D")) arrput(flags, *flag);
  TM_EACH(folder, unit->folders)
    arrput(flags, tm_format(&unit->arena, "-idirafter%s%s", root, *folder));
  tm_add_stand_in_flags(&flags, program, unit);
  bool native = unit->cuda && program->on_gpu;
  tm_add_language_flags(&flags, &unit->arena, tm_str(native ? ".cu" : ".cpp"), tm_str(""));
  char *text = NULL;
  (native ? tm_append : tm_append_emulated)(&text, tm_source_all(file->source));
  TmProjectText *hosted = NULL;
  TM_EACH(header, unit->hosted)
    arrput(hosted, ((TmProjectText){tm_format(&unit->arena, "%s%s", root, (*header)->real_path),
                                    tm_source_all((*header)->source)}));
  json_t *answer = tm_ask_worker_about(
      (TmQuestion){TM_ASK_DECLARATIONS, "", tm_format(&unit->arena, "%s%s", root, file->real_path),
                   flags, tm_buffer_str(text)},
      hosted);
  arrfree(hosted);
  if (*root) tm_remove_tree(root);
  arrfree(flags);
  arrfree(text);
  return answer;
}

static const char *text_of(TmArena *arena, const json_t *object, const char *key) {
  return tm_copy(arena, tm_str(tm_json_get(object, key)));
}

static void read_function(TmBuildUnit *unit, const json_t *function) {
  TmArena *arena = &unit->arena;
  const char *result = tm_json_get(function, "result");
  TmEntry entry = {.name = text_of(arena, function, "name"),
                   .index = (int)arrlen(unit->entries),
                   .first_line = json_integer_value(json_object_get(function, "first")),
                   .last_line = json_integer_value(json_object_get(function, "last")),
                   .defaults = (int)json_integer_value(json_object_get(function, "defaults")),
                   .result = text_of(arena, function, "result"),
                   .returns = strcmp(result, "void") != 0,
                   .misboxed = tm_is_misboxed_type(result),
                   .internal = json_is_true(json_object_get(function, "internal"))};
  json_int_t header = json_integer_value(json_object_get(function, "header"));
  while (header >= 0 && unit->files[entry.file] != unit->hosted[header]) entry.file++;
  bool is_main = strcmp(entry.name, "main") == 0, has_tensors = strstr(result, "Tensor");
  if (!tm_is_comparable_type(result))
    entry.obstacle = tm_format(arena, "a result of type `%s` cannot be compared", result);
  size_t index;
  const json_t *given;
  json_array_foreach(is_main ? NULL : json_object_get(function, "parameters"), index, given) {
    TmParameter parameter = {.name = text_of(arena, given, "name")};
    if (!*parameter.name) parameter.name = tm_format(arena, "argument%zu", index);
    const char *type = tm_json_get(given, "type");
    has_tensors |=
        (strstr(type, "at::Tensor") || strstr(type, "stable::Tensor")) && !strstr(type, "Accessor");
    entry.misboxed |= tm_is_misboxed_type(type);
    if (!tm_parse_parameter_type(arena, type, json_is_true(json_object_get(given, "enum")),
                                 &parameter) ||
        parameter.length > LONGEST_ARRAY)
      entry.obstacle =
          tm_format(arena, "no input can be made for `%s`, of type `%s`", parameter.name, type);
    if (index == MOST_PARAMETERS)
      entry.obstacle = tm_format(arena, "it has more than %d parameters", MOST_PARAMETERS);
    arrput(entry.parameters, parameter);
  }
  if (has_tensors || is_main)
    arrput(unit->entries, entry);
  else
    tm_entry_free(&entry);
}

static void read_names(const char ***list, TmArena *arena, json_t *names) {
  const char *name;
  json_t *unused;
  json_object_foreach(names, name, unused) arrput(*list, tm_copy(arena, tm_str(name)));
}

void tm_find_functions(const TmProgram *program, TmBuildUnit *unit) {
  TmStr text = tm_source_all(unit->files[0]->source);
  // Operators are listed by their registry, so most Caffe2 files need no parse.
  if (unit->flavour == TM_CAFFE2 && !tm_str_hints(text, "at::tensor torch::tensor main(")) return;
  json_t *reply = ask_about(program, unit);
  if (json_object_get(reply, "problem")) unit->problem = text_of(&unit->arena, reply, "problem");
  size_t index;
  const json_t *function;
  json_array_foreach(json_object_get(reply, "functions"), index, function)
    read_function(unit, function);
  read_names(&unit->callees, &unit->arena, json_object_get(reply, "callees"));
  read_names(&unit->exports, &unit->arena, json_object_get(reply, "exports"));
  const char *name;
  json_t *type;
  json_object_foreach(json_object_get(reply, "globals"), name, type) {
    TmStr spelling = tm_str(json_string_value(type));
    if (!tm_str_starts(spelling, "const ") && tm_is_comparable_type(spelling.at))
      arrput(unit->globals, tm_copy(&unit->arena, tm_str(name)));
  }
  json_decref(reply);
}
