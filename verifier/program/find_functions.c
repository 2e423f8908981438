// Asks libclang for a unit's functions, in a process of its own. Both ends speak JSON.
#include "analyzer/clang/flags.h"
#include "analyzer/clang/libclang.h"
#include "base/files.h"
#include "base/process.h"
#include "verifier/program/program.h"

#include <dlfcn.h>
#include <unistd.h>

enum { SECONDS_TO_PARSE = 300, MOST_PARAMETERS = 40, LONGEST_ARRAY = 6 };

typedef struct {
  TmLibclang lib;
  __typeof__(clang_isCursorDefinition) *is_definition;
  __typeof__(clang_getCursorResultType) *result_type;
  __typeof__(clang_getCursorLinkage) *linkage;
  __typeof__(clang_getRangeEnd) *range_end;
  __typeof__(clang_getPointeeType) *pointee;
  CXFile file;
  const char *user; // the function whose body is being read, or NULL
  json_t *functions, *callees, *exports;
} Finder;

static const char *name_of(Finder *finder, CXCursor cursor) {
  return tm_libclang_string(&finder->lib, finder->lib.getCursorSpelling(cursor));
}

static json_t *spelling_of(Finder *finder, CXType type) {
  TmLibclang *lib = &finder->lib;
  return tm_json_text(
      tm_str(tm_libclang_string(lib, lib->getTypeSpelling(lib->getCanonicalType(type)))));
}

// 0 outside the unit's own file.
static unsigned line_of(Finder *finder, CXSourceLocation location) {
  CXFile file;
  unsigned line;
  finder->lib.getExpansionLocation(location, &file, &line, NULL, NULL);
  return finder->lib.File_isEqual(file, finder->file) ? line : 0;
}

static void add_function(Finder *finder, CXCursor cursor, unsigned line) {
  TmLibclang *lib = &finder->lib;
  const char *name = name_of(finder, cursor);
  for (CXCursor scope = lib->getCursorSemanticParent(cursor); scope.kind == CXCursor_Namespace;
       scope = lib->getCursorSemanticParent(scope))
    if (tm_is_word_byte(*name_of(finder, scope)))
      name = tm_format(&lib->arena, "%s::%s", name_of(finder, scope), name);
  json_t *parameters = json_array();
  for (int i = 0; i < lib->Cursor_getNumArguments(cursor); i++) {
    CXCursor parameter = lib->Cursor_getArgument(cursor, i);
    CXType type = lib->getCanonicalType(lib->getCursorType(parameter));
    bool is_enum =
        (type.kind == CXType_LValueReference ? finder->pointee(type) : type).kind == CXType_Enum;
    json_array_append_new(parameters,
                          json_pack("{s:o,s:o,s:b}", "name",
                                    tm_json_text(tm_str(name_of(finder, parameter))), "type",
                                    spelling_of(finder, type), "enum", is_enum));
  }
  json_array_append_new(
      finder->functions,
      json_pack("{s:o,s:i,s:i,s:b,s:o,s:o}", "name", tm_json_text(tm_str(name)), "first", line,
                "last", line_of(finder, finder->range_end(lib->getCursorExtent(cursor))),
                "internal", finder->linkage(cursor) != CXLinkage_External, "result",
                spelling_of(finder, finder->result_type(cursor)), "parameters", parameters));
}

// The functions that PYBIND11_MODULE and TORCH_LIBRARY define.
static bool is_registration(const char *name) {
  return tm_str_hints(tm_str(name), "tmr_module tmr_library torch_library_");
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data) {
  (void)parent;
  Finder *finder = data;
  unsigned line = line_of(finder, finder->lib.getCursorLocation(cursor));
  if (!line && !finder->user) return CXChildVisit_Continue;
  enum CXCursorKind kind = cursor.kind;
  if (kind == CXCursor_DeclRefExpr || kind == CXCursor_OverloadedDeclRef) {
    const char *name = name_of(finder, cursor), *user = finder->user;
    bool exports = !user || is_registration(user) || strcmp(user, "main") == 0;
    if (exports || strcmp(user, name) != 0)
      json_object_set_new(exports ? finder->exports : finder->callees, name, json_true());
  }
  if (finder->user || (kind != CXCursor_FunctionDecl && kind != CXCursor_FunctionTemplate &&
                       kind != CXCursor_CXXMethod && kind != CXCursor_Constructor))
    return CXChildVisit_Recurse;
  finder->user = name_of(finder, cursor);
  if (kind == CXCursor_FunctionDecl && finder->is_definition(cursor) &&
      !is_registration(finder->user) && !tm_str_starts(tm_str(finder->user), "operator"))
    add_function(finder, cursor, line);
  finder->lib.visitChildren(cursor, visit, finder);
  finder->user = NULL;
  return CXChildVisit_Continue;
}

static bool load(Finder *finder, TmError *err) {
  Dl_info library;
  if (!tm_libclang_load(&finder->lib, err)) return false;
  dladdr(*(void **)&finder->lib.createIndex, &library);
  void *handle = dlopen(library.dli_fname, RTLD_LAZY);
  *(void **)&finder->is_definition = dlsym(handle, "clang_isCursorDefinition");
  *(void **)&finder->result_type = dlsym(handle, "clang_getCursorResultType");
  *(void **)&finder->linkage = dlsym(handle, "clang_getCursorLinkage");
  *(void **)&finder->range_end = dlsym(handle, "clang_getRangeEnd");
  *(void **)&finder->pointee = dlsym(handle, "clang_getPointeeType");
  return true;
}

// The request is the path, each flag and an empty word, each ended by a zero byte, then the text.
static json_t *answer(TmStr request) {
  TmError err;
  Finder finder = {.functions = json_array(), .callees = json_object(), .exports = json_object()};
  if (!load(&finder, &err)) return json_pack("{s:s}", "problem", err.message);
  TmStr path, flag;
  const char **flags = NULL;
  tm_str_split(&request, 0, &path);
  while (tm_str_split(&request, 0, &flag) && flag.len) arrput(flags, flag.at);
  CXTranslationUnit unit = tm_libclang_parse(&finder.lib, path.at, request, flags);
  if (!unit) return json_pack("{s:s}", "problem", "libclang could not parse it");
  finder.file = finder.lib.getFile(unit, path.at);
  finder.lib.visitChildren(finder.lib.getTranslationUnitCursor(unit), visit, &finder);
  return json_pack("{s:o,s:o,s:o}", "functions", finder.functions, "callees", finder.callees,
                   "exports", finder.exports);
}

int tm_find_functions_main(void) {
  char *request = NULL;
  alarm(SECONDS_TO_PARSE);
  // Tearing libclang down would take as long as the parse.
  _exit(!tm_read_all(STDIN_FILENO, &request) ||
        json_dumpfd(answer(tm_buffer_str(request)), STDOUT_FILENO, JSON_COMPACT) != 0);
}

static char *make_request(const TmProgram *program, TmBuildUnit *unit) {
  const TmToolchain *tools = program->tools;
  const TmFile *file = unit->files[0];
  const char **flags = NULL;
  arrput(flags, file->real_path);
  TM_EACH(flag, tools->header_flags) arrput(flags, *flag);
  TM_EACH(flag, unit->defines) arrput(flags, *flag);
  TM_EACH(flag, tools->user_flags)
    if (tm_str_starts(tm_str(*flag), "-D")) arrput(flags, *flag);
  TM_EACH(folder, unit->folders) arrput(flags, tm_format(&unit->arena, "-idirafter%s", *folder));
  tm_add_stand_in_flags(&flags, program, unit);
  bool native = unit->cuda && program->on_gpu;
  tm_add_language_flags(&flags, &unit->arena, tm_str(native ? ".cu" : ".cpp"), tm_str(""));
  arrput(flags, "");
  char *request = NULL;
  TM_EACH(flag, flags) tm_append(&request, (TmStr){*flag, strlen(*flag) + 1});
  (native ? tm_append : tm_append_emulated)(&request, tm_source_all(file->source));
  arrfree(flags);
  return request;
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
                   .returns = strcmp(result, "void") != 0,
                   .internal = json_is_true(json_object_get(function, "internal"))};
  bool is_main = strcmp(entry.name, "main") == 0, has_tensors = strstr(result, "Tensor");
  if (!tm_is_comparable_type(result))
    entry.obstacle = tm_format(arena, "a result of type `%s` cannot be compared", result);
  size_t index;
  const json_t *given;
  json_array_foreach(is_main ? NULL : json_object_get(function, "parameters"), index, given) {
    TmParameter parameter = {.name = text_of(arena, given, "name")};
    if (!*parameter.name) parameter.name = tm_format(arena, "argument%zu", index);
    const char *type = tm_json_get(given, "type");
    has_tensors |= strstr(type, "at::Tensor") && !strstr(type, "Accessor");
    if (!tm_parse_parameter_type(arena, type, json_is_true(json_object_get(given, "enum")),
                                 &parameter) ||
        parameter.length > LONGEST_ARRAY || index >= MOST_PARAMETERS)
      entry.obstacle =
          tm_format(arena, "no input can be made for `%s`, of type `%s`", parameter.name, type);
    arrput(entry.parameters, parameter);
  }
  if (has_tensors || is_main)
    arrput(unit->entries, entry);
  else
    tm_entry_free(&entry);
}

static const char **read_names(TmArena *arena, json_t *names) {
  const char **list = NULL, *name;
  json_t *unused;
  json_object_foreach(names, name, unused) arrput(list, tm_copy(arena, tm_str(name)));
  return list;
}

void tm_find_functions(const TmProgram *program, TmBuildUnit *unit) {
  TmStr text = tm_source_all(unit->files[0]->source);
  // Operators are listed by their registry, so most Caffe2 files need no parse.
  if (unit->flavour == TM_CAFFE2 && !tm_str_hints(text, "at::tensor torch::tensor main(")) return;
  char *request = make_request(program, unit), *said = NULL;
  tm_run((TmCommand){.argv = TM_ARGV("/proc/self/exe", "verify", "--" TM_FIND_FUNCTIONS_FLAG),
                     .input = tm_buffer_str(request)},
         &said);
  json_t *reply = json_loads(said ? said : "", 0, NULL);
  if (!reply)
    unit->problem = "libclang crashed or took too long on it";
  else if (json_object_get(reply, "problem"))
    unit->problem = text_of(&unit->arena, reply, "problem");
  size_t index;
  const json_t *function;
  json_array_foreach(json_object_get(reply, "functions"), index, function)
    read_function(unit, function);
  unit->callees = read_names(&unit->arena, json_object_get(reply, "callees"));
  unit->exports = read_names(&unit->arena, json_object_get(reply, "exports"));
  json_decref(reply);
  arrfree(request);
  arrfree(said);
}
