// Describes a file's free functions and global variables, and which functions it refers to.
#include "analyzer/clang/worker.h"

typedef struct {
  TmLibclang *lib;
  const TmParsed *parsed;
  const char *user; // the function whose body is being read, or NULL
  json_t *functions, *globals, *callees, *exports;
} Finder;

static const char *name_of(Finder *finder, CXCursor cursor) {
  return tm_libclang_string(finder->lib, finder->lib->getCursorSpelling(cursor));
}

static json_t *spelling_of(Finder *finder, CXType type) {
  TmLibclang *lib = finder->lib;
  return tm_json_text(
      tm_str(tm_libclang_string(lib, lib->getTypeSpelling(lib->getCanonicalType(type)))));
}

// 0 outside the unit's own file and the project's.
static unsigned line_of(Finder *finder, CXSourceLocation location) {
  CXFile file;
  unsigned line;
  finder->lib->getExpansionLocation(location, &file, &line, NULL, NULL);
  return finder->lib->File_isEqual(file, finder->parsed->file) ||
                 tm_project_index(finder->parsed, file) >= 0
             ? line
             : 0;
}

static const char *full_name_of(Finder *finder, CXCursor cursor) {
  TmLibclang *lib = finder->lib;
  const char *name = name_of(finder, cursor);
  for (CXCursor scope = lib->getCursorSemanticParent(cursor); scope.kind == CXCursor_Namespace;
       scope = lib->getCursorSemanticParent(scope))
    if (tm_is_word_byte(*name_of(finder, scope)))
      name = tm_format(&lib->arena, "%s::%s", name_of(finder, scope), name);
  return name;
}

static enum CXChildVisitResult take_last(CXCursor cursor, CXCursor parent, CXClientData last) {
  (void)parent;
  *(CXCursor *)last = cursor;
  return CXChildVisit_Continue;
}

// A default is an expression with which the parameter ends.
static int count_defaults(TmLibclang *lib, CXCursor function) {
  int count = 0;
  for (int i = lib->Cursor_getNumArguments(function); i-- > 0; count++) {
    CXCursor parameter = lib->Cursor_getArgument(function, i),
             last = {.kind = CXCursor_InvalidCode};
    lib->visitChildren(parameter, take_last, &last);
    if (!lib->isExpression(last.kind) ||
        !lib->equalLocations(lib->getRangeEnd(lib->getCursorExtent(last)),
                             lib->getRangeEnd(lib->getCursorExtent(parameter))))
      break;
  }
  return count;
}

static void add_function(Finder *finder, CXCursor cursor, unsigned line) {
  TmLibclang *lib = finder->lib;
  const char *name = full_name_of(finder, cursor);
  json_t *parameters = json_array();
  for (int i = 0; i < lib->Cursor_getNumArguments(cursor); i++) {
    CXCursor parameter = lib->Cursor_getArgument(cursor, i);
    CXType type = lib->getCanonicalType(lib->getCursorType(parameter));
    bool is_enum = (type.kind == CXType_LValueReference ? lib->getPointeeType(type) : type).kind ==
                   CXType_Enum;
    json_array_append_new(parameters,
                          json_pack("{s:o,s:o,s:b}", "name",
                                    tm_json_text(tm_str(name_of(finder, parameter))), "type",
                                    spelling_of(finder, type), "enum", is_enum));
  }
  CXFile file;
  lib->getExpansionLocation(lib->getCursorLocation(cursor), &file, NULL, NULL, NULL);
  json_array_append_new(
      finder->functions,
      json_pack("{s:i,s:o,s:i,s:i,s:i,s:b,s:o,s:o}", "header",
                tm_project_index(finder->parsed, file), "name", tm_json_text(tm_str(name)),
                "defaults", count_defaults(lib, lib->getCanonicalCursor(cursor)), "first", line,
                "last", line_of(finder, lib->getRangeEnd(lib->getCursorExtent(cursor))), "internal",
                lib->getCursorLinkage(cursor) != CXLinkage_External, "result",
                spelling_of(finder, lib->getCursorResultType(cursor)), "parameters", parameters));
}

// The functions that PYBIND11_MODULE and TORCH_LIBRARY define.
static bool is_registration(const char *name) {
  return tm_str_hints(tm_str(name), "tmr_module tmr_library torch_library_");
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data) {
  Finder *finder = data;
  unsigned line = line_of(finder, finder->lib->getCursorLocation(cursor));
  if (!line && !finder->user) return CXChildVisit_Continue;
  enum CXCursorKind kind = cursor.kind;
  if (kind == CXCursor_DeclRefExpr || kind == CXCursor_OverloadedDeclRef) {
    const char *name = name_of(finder, cursor), *user = finder->user;
    bool exports = !user || is_registration(user) || strcmp(user, "main") == 0;
    if (exports || strcmp(user, name) != 0)
      json_object_set_new(exports ? finder->exports : finder->callees, name, json_true());
  }
  if (kind == CXCursor_VarDecl &&
      (parent.kind == CXCursor_TranslationUnit || parent.kind == CXCursor_Namespace) &&
      finder->lib->getCursorSemanticParent(cursor).kind == parent.kind &&
      finder->lib->isCursorDefinition(cursor))
    json_object_set_new(finder->globals, full_name_of(finder, cursor),
                        spelling_of(finder, finder->lib->getCursorType(cursor)));
  if (finder->user || (kind != CXCursor_FunctionDecl && kind != CXCursor_FunctionTemplate &&
                       kind != CXCursor_CXXMethod && kind != CXCursor_Constructor))
    return CXChildVisit_Recurse;
  finder->user = name_of(finder, cursor);
  if (kind == CXCursor_FunctionDecl && finder->lib->isCursorDefinition(cursor) &&
      !is_registration(finder->user) && !tm_str_starts(tm_str(finder->user), "operator"))
    add_function(finder, cursor, line);
  finder->lib->visitChildren(cursor, visit, finder);
  finder->user = NULL;
  return CXChildVisit_Continue;
}

json_t *tm_describe_declarations(TmParsed *parsed) {
  Finder finder = {&parsed->lib,  parsed,        NULL,         json_array(),
                   json_object(), json_object(), json_object()};
  parsed->lib.visitChildren(parsed->lib.getTranslationUnitCursor(parsed->unit), visit, &finder);
  return json_pack("{s:o,s:o,s:o,s:o}", "functions", finder.functions, "globals", finder.globals,
                   "callees", finder.callees, "exports", finder.exports);
}
