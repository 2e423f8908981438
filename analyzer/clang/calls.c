// Describes the calls that were asked about, and the file's errors.
#include "analyzer/clang/worker.h"

#include <stdio.h>

typedef struct {
  TmLibclang *lib;
  CXFile file;
  json_t *calls; // by offset: null until the call is met
} Search;

static enum CXChildVisitResult take_first(CXCursor cursor, CXCursor parent, CXClientData first) {
  (void)parent;
  *(CXCursor *)first = cursor;
  return cursor.kind == CXCursor_NamespaceRef || cursor.kind == CXCursor_TypeRef
             ? CXChildVisit_Continue
             : CXChildVisit_Break;
}

// Returns false, and leaves `cursor` alone, if its first child is not an expression.
static bool descend(TmLibclang *lib, CXCursor *cursor) {
  CXCursor child = {.kind = CXCursor_InvalidCode};
  lib->visitChildren(*cursor, take_first, &child);
  if (lib->isExpression(child.kind)) *cursor = child;
  return lib->isExpression(child.kind);
}

// The type as written, before any conversion to the parameter's; "" if it depends on a template.
static json_t *written_type(TmLibclang *lib, CXCursor cursor) {
  for (CXCursor child = cursor;
       (cursor.kind == CXCursor_UnexposedExpr || cursor.kind == CXCursor_CallExpr) &&
       descend(lib, &child) &&
       lib->equalRanges(lib->getCursorExtent(child), lib->getCursorExtent(cursor));)
    cursor = child;
  const char *type = tm_libclang_string(
      lib, lib->getTypeSpelling(lib->getCanonicalType(lib->getCursorType(cursor))));
  bool is_unknown = type[0] == '<' || strstr(type, "type-parameter") ||
                    tm_str_has_word(tm_str(type), tm_str("auto"));
  return tm_json_text(tm_str(is_unknown ? "" : type));
}

static const char *enclosing_space(TmLibclang *lib, CXCursor function) {
  if (function.kind != CXCursor_FunctionDecl && function.kind != CXCursor_CXXMethod) return "";
  const char *space = NULL;
  for (CXCursor outer = lib->getCursorSemanticParent(function); outer.kind < CXCursor_FirstRef;
       outer = lib->getCursorSemanticParent(outer)) {
    const char *name = tm_libclang_string(lib, lib->getCursorSpelling(outer));
    if (*name) space = space ? tm_format(&lib->arena, "%s::%s", name, space) : name;
  }
  return space ? space : "::";
}

static void describe_call(Search *search, CXCursor call) {
  TmLibclang *lib = search->lib;
  CXCursor name = call;
  while (descend(lib, &name) && name.kind == CXCursor_UnexposedExpr) continue;
  if (name.kind != CXCursor_DeclRefExpr && name.kind != CXCursor_MemberRefExpr) return;
  CXFile file;
  unsigned offset;
  lib->getSpellingLocation(lib->getCursorLocation(name), &file, NULL, NULL, &offset);
  char key[16];
  snprintf(key, sizeof key, "%u", offset);
  const json_t *known = json_object_get(search->calls, key);
  if (!known || !lib->File_isEqual(file, search->file)) return;

  json_t *arguments = json_array();
  for (int i = 0, count = lib->Cursor_getNumArguments(call); i < count; i++)
    json_array_append_new(arguments, written_type(lib, lib->Cursor_getArgument(call, i)));
  CXCursor object = name;
  json_t *receiver = name.kind == CXCursor_MemberRefExpr && descend(lib, &object)
                         ? written_type(lib, object)
                         : json_string("");
  json_t *described = json_pack(
      "{s:i, s:o, s:o, s:o}", "offset", (int)offset, "receiver", receiver, "arguments", arguments,
      "space", tm_json_text(tm_str(enclosing_space(lib, lib->getCursorReferenced(call)))));
  // A macro's expansions may disagree, and then nothing is known.
  if (!json_is_null(known) && !json_equal(known, described)) json_object_clear(described);
  json_object_set_new(search->calls, key, described);
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data) {
  Search *search = data;
  if (parent.kind == CXCursor_TranslationUnit) {
    CXFile file;
    search->lib->getExpansionLocation(search->lib->getCursorLocation(cursor), &file, NULL, NULL,
                                      NULL);
    if (!search->lib->File_isEqual(file, search->file)) return CXChildVisit_Continue;
  }
  if (cursor.kind == CXCursor_CallExpr) describe_call(search, cursor);
  return CXChildVisit_Recurse;
}

static json_t *find_calls(TmParsed *parsed, const char *offsets) {
  Search search = {&parsed->lib, parsed->file, json_object()};
  for (TmStr rest = tm_str(offsets), offset; tm_str_split(&rest, ' ', &offset);)
    json_object_set_new(search.calls, tm_copy(&search.lib->arena, offset), json_null());
  search.lib->visitChildren(search.lib->getTranslationUnitCursor(parsed->unit), visit, &search);
  const char *key;
  json_t *item, *calls = json_array();
  json_object_foreach(search.calls, key, item)
    if (json_object_size(item)) json_array_append(calls, item);
  return calls;
}

json_t *tm_describe_calls(TmParsed *parsed, const char *offsets) {
  TmLibclang *lib = &parsed->lib;
  json_t *errors = json_array();
  for (unsigned i = 0, count = lib->getNumDiagnostics(parsed->unit); i < count; i++) {
    CXDiagnostic diagnostic = lib->getDiagnostic(parsed->unit, i);
    TmStr message = tm_str(tm_libclang_string(lib, lib->getDiagnosticSpelling(diagnostic)));
    if (lib->getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error) {
      // Past a missing header, Clang's types and errors are guesses.
      if (tm_str_has(message, "file not found"))
        return json_pack("{s:o}", "problem", tm_json_text(message));
      json_array_append_new(errors, tm_json_text(message));
    }
    lib->disposeDiagnostic(diagnostic);
  }
  return json_pack("{s:o, s:o}", "errors", errors, "calls", find_calls(parsed, offsets));
}
