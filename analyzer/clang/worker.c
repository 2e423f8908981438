// The answering side: parses one file and describes the calls that were asked about.
#include "analyzer/clang/clang.h"
#include "analyzer/clang/libclang.h"
#include "base/files.h"
#include "base/json.h"

#include <stdio.h>
#include <unistd.h>

enum { TIME_LIMIT_SECONDS = 300 };

typedef struct {
  TmLibclang lib;
  CXFile file;
  json_t *calls; // by offset: null until the call is met
} Worker;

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

static void describe_call(Worker *worker, CXCursor call) {
  TmLibclang *lib = &worker->lib;
  CXCursor name = call;
  while (descend(lib, &name) && name.kind == CXCursor_UnexposedExpr) continue;
  if (name.kind != CXCursor_DeclRefExpr && name.kind != CXCursor_MemberRefExpr) return;
  CXFile file;
  unsigned offset;
  lib->getSpellingLocation(lib->getCursorLocation(name), &file, NULL, NULL, &offset);
  char key[16];
  snprintf(key, sizeof key, "%u", offset);
  const json_t *known = json_object_get(worker->calls, key);
  if (!known || !lib->File_isEqual(file, worker->file)) return;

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
  json_object_set_new(worker->calls, key, described);
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data) {
  Worker *worker = data;
  if (parent.kind == CXCursor_TranslationUnit) {
    CXFile file;
    worker->lib.getExpansionLocation(worker->lib.getCursorLocation(cursor), &file, NULL, NULL,
                                     NULL);
    if (!worker->lib.File_isEqual(file, worker->file)) return CXChildVisit_Continue;
  }
  if (cursor.kind == CXCursor_CallExpr) describe_call(worker, cursor);
  return CXChildVisit_Recurse;
}

static json_t *describe_calls(Worker *worker, CXTranslationUnit unit, const json_t *request) {
  worker->file = worker->lib.getFile(unit, tm_json_get(request, "path"));
  worker->calls = json_object();
  size_t index;
  json_t *item, *calls = json_array();
  json_array_foreach(json_object_get(request, "offsets"), index, item)
    json_object_set_new(worker->calls,
                        tm_format(&worker->lib.arena, "%lld", json_integer_value(item)),
                        json_null());
  worker->lib.visitChildren(worker->lib.getTranslationUnitCursor(unit), visit, worker);
  const char *key;
  json_object_foreach(worker->calls, key, item)
    if (json_object_size(item)) json_array_append(calls, item);
  return calls;
}

static json_t *answer(Worker *worker, const json_t *request, TmStr text) {
  TmLibclang *lib = &worker->lib;
  TmError err;
  if (!tm_libclang_load(lib, &err))
    return json_pack("{s:s, s:b}", "problem", err.message, "unavailable", true);
  const char **flags = NULL;
  size_t index;
  const json_t *flag;
  json_array_foreach(json_object_get(request, "flags"), index, flag)
    arrput(flags, json_string_value(flag));
  CXTranslationUnit unit = tm_libclang_parse(lib, tm_json_get(request, "path"), text, flags);
  if (!unit) return json_pack("{s:s}", "problem", "libclang could not parse it");

  json_t *errors = json_array();
  for (unsigned i = 0, count = lib->getNumDiagnostics(unit); i < count; i++) {
    CXDiagnostic diagnostic = lib->getDiagnostic(unit, i);
    TmStr message = tm_str(tm_libclang_string(lib, lib->getDiagnosticSpelling(diagnostic)));
    if (lib->getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error) {
      // Past a missing header, Clang's types and errors are guesses.
      if (tm_str_has(message, "file not found"))
        return json_pack("{s:o}", "problem", tm_json_text(message));
      json_array_append_new(errors, tm_json_text(message));
    }
    lib->disposeDiagnostic(diagnostic);
  }
  return json_pack("{s:o, s:o}", "errors", errors, "calls", describe_calls(worker, unit, request));
}

// The process ends without freeing anything: tearing down an AST takes a while.
int tm_clang_worker_main(void) {
  alarm(TIME_LIMIT_SECONDS);
  char *input = NULL;
  TmStr text, header;
  if (!tm_read_all(STDIN_FILENO, &input)) return 2;
  text = tm_buffer_str(input);
  json_t *request =
      tm_str_split(&text, '\n', &header) ? json_loadb(header.at, header.len, 0, NULL) : NULL;
  Worker worker;
  char *output = request ? json_dumps(answer(&worker, request, text), JSON_COMPACT) : NULL;
  _exit(output && tm_write_all(STDOUT_FILENO, tm_str(output)) ? 0 : 2);
}
