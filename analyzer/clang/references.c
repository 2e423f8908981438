// Describes what the names in a project's files refer to, in every expansion of their macros and
// every instance of their templates; and the errors there.
#include "analyzer/clang/effects.h"
#include "analyzer/clang/worker.h"

typedef struct {
  TmParsed *parsed;
  TmLibclang *lib;
  json_t *references; // by their own text, which drops repeats
  json_t *instances;  // those that have been read
  json_t *included, *variables;
  TmEffects effects; // without links if they are not wanted
} Reader;

int tm_project_index(const TmParsed *parsed, CXFile file) {
  TM_EACH(own, parsed->project)
    if (file && parsed->lib.File_isEqual(file, *own)) return own - parsed->project;
  return -1;
}

// Appends the file and offset of a place that lies in the project.
static void add_place(TmParsed *parsed, json_t *places, CXSourceLocation location) {
  CXFile file;
  unsigned offset;
  parsed->lib.getFileLocation(location, &file, NULL, NULL, &offset);
  int index = tm_project_index(parsed, file);
  if (index >= 0) json_array_append_new(places, json_pack("[i,i]", index, (int)offset));
}

json_t *tm_describe_errors(TmParsed *parsed) {
  TmLibclang *lib = &parsed->lib;
  json_t *errors = json_array();
  for (unsigned i = 0, count = lib->getNumDiagnostics(parsed->unit); i < count; i++) {
    CXDiagnostic error = lib->getDiagnostic(parsed->unit, i);
    if (lib->getDiagnosticSeverity(error) < CXDiagnostic_Error) continue;
    json_t *places = json_array();
    add_place(parsed, places, lib->getDiagnosticLocation(error));
    CXDiagnosticSet notes = lib->getChildDiagnostics(error);
    for (unsigned k = 0; k < lib->getNumDiagnosticsInSet(notes); k++)
      add_place(parsed, places, lib->getDiagnosticLocation(lib->getDiagnosticInSet(notes, k)));
    CXFile file;
    lib->getFileLocation(lib->getDiagnosticLocation(error), &file, NULL, NULL, NULL);
    const char *message = tm_libclang_string(lib, lib->getDiagnosticSpelling(error)),
               *path = tm_libclang_string(lib, lib->getFileName(file));
    json_array_append_new(errors,
                          json_pack("{s:o,s:o,s:o}", "message", tm_json_text(tm_str(message)),
                                    "path", tm_json_text(tm_str(path)), "places", places));
  }
  return json_pack("{s:o}", "errors", errors);
}

static bool is_own(const Reader *reader, CXCursor cursor) {
  CXFile file;
  reader->lib->getExpansionLocation(reader->lib->getCursorLocation(cursor), &file, NULL, NULL,
                                    NULL);
  return tm_project_index(reader->parsed, file) >= 0;
}

static const char *name_of(TmLibclang *lib, CXCursor cursor) {
  return tm_libclang_string(lib, lib->getCursorSpelling(cursor));
}

static json_t *spelling_of(TmLibclang *lib, CXType type) {
  return tm_json_text(
      tm_str(tm_libclang_string(lib, lib->getTypeSpelling(lib->getCanonicalType(type)))));
}

static const char *scope_of(TmLibclang *lib, CXCursor declaration) {
  const char *scope = "";
  for (CXCursor outer = lib->getCursorSemanticParent(declaration); outer.kind < CXCursor_FirstRef;
       outer = lib->getCursorSemanticParent(outer))
    scope = tm_format(&lib->arena, *scope ? "%s::%s" : "%s%s", name_of(lib, outer), scope);
  return scope;
}

static enum CXChildVisitResult take_object(CXCursor cursor, CXCursor parent, CXClientData object) {
  (void)parent;
  *(CXCursor *)object = cursor;
  return cursor.kind == CXCursor_UnexposedExpr ? CXChildVisit_Recurse : CXChildVisit_Break;
}

// Whether a method's object is a variable that is not constant.
static bool is_on_variable(TmLibclang *lib, CXCursor member) {
  CXCursor object = {.kind = CXCursor_InvalidCode};
  lib->visitChildren(member, take_object, &object);
  CXType type = lib->getCanonicalType(lib->getCursorType(object));
  return object.kind == CXCursor_DeclRefExpr && type.kind == CXType_Record &&
         !lib->isConstQualifiedType(type);
}

static void add_parameter(TmLibclang *lib, json_t *reference, CXCursor parameter) {
  json_array_append_new(json_object_get(reference, "parameters"),
                        json_pack("[o,o]", tm_json_text(tm_str(name_of(lib, parameter))),
                                  spelling_of(lib, lib->getCursorType(parameter))));
}

typedef struct {
  TmLibclang *lib;
  json_t *reference;
} Lambda;

static enum CXChildVisitResult read_lambda(CXCursor cursor, CXCursor parent, CXClientData data) {
  Lambda *lambda = data;
  if (cursor.kind == CXCursor_ParmDecl) add_parameter(lambda->lib, lambda->reference, cursor);
  if (parent.kind != CXCursor_ReturnStmt)
    return cursor.kind == CXCursor_LambdaExpr ? CXChildVisit_Continue : CXChildVisit_Recurse;
  json_object_set_new(lambda->reference, "result",
                      spelling_of(lambda->lib, lambda->lib->getCursorType(cursor)));
  return CXChildVisit_Break;
}

static void describe(TmLibclang *lib, json_t *reference, CXCursor use, CXCursor target) {
  if (use.kind == CXCursor_LambdaExpr) {
    json_object_set_new(reference, "result", json_string("void"));
    lib->visitChildren(use, read_lambda, &(Lambda){lib, reference});
    return;
  }
  int count = lib->Cursor_getNumArguments(target);
  if (count < 0) return;
  for (int i = 0; i < count; i++) add_parameter(lib, reference, lib->Cursor_getArgument(target, i));
  json_object_set_new(reference, "result", spelling_of(lib, lib->getCursorResultType(target)));
  json_object_set_new(reference, "variable",
                      json_boolean(use.kind == CXCursor_MemberRefExpr && is_on_variable(lib, use)));
  json_object_set_new(reference, "temporary",
                      json_boolean(lib->Type_getCXXRefQualifier(lib->getCursorType(target)) ==
                                   CXRefQualifier_RValue));
}

static void add_reference(Reader *reader, CXCursor use, CXCursor target) {
  TmLibclang *lib = reader->lib;
  CXFile file;
  unsigned offset;
  bool is_subscript = use.kind == CXCursor_CallExpr;
  lib->getSpellingLocation(is_subscript ? lib->getRangeEnd(lib->getCursorExtent(use))
                                        : lib->getCursorLocation(use),
                           &file, NULL, NULL, &offset);
  offset -= is_subscript;
  int index = tm_project_index(reader->parsed, file);
  if (index < 0) return;
  bool is_lambda = use.kind == CXCursor_LambdaExpr;
  const char *name = is_lambda ? "[" : name_of(lib, target),
             *scope = is_lambda || is_own(reader, target) ? "" : scope_of(lib, target);
  json_t *reference =
      json_pack("{s:i,s:i,s:o,s:o,s:[]}", "file", index, "offset", (int)offset, "name",
                tm_json_text(tm_str(name)), "scope", tm_json_text(tm_str(scope)), "parameters");
  describe(lib, reference, use, target);
  if (!*scope && reader->effects.links)
    json_object_set_new(reference, "usr",
                        tm_json_text(tm_str(tm_libclang_string(lib, lib->getCursorUSR(target)))));
  char *key = json_dumps(reference, JSON_COMPACT);
  json_object_set_new(reader->references, key, reference);
  free(key);
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data);

// Only in an instance of a template are its calls resolved.
static void read_instance(Reader *reader, CXCursor function) {
  TmLibclang *lib = reader->lib;
  CXCursor body = lib->getCursorDefinition(function);
  if (body.kind >= CXCursor_FirstRef || !is_own(reader, body) ||
      lib->getSpecializedCursorTemplate(body).kind >= CXCursor_FirstRef)
    return;
  const char *key = tm_libclang_string(lib, lib->getCursorUSR(body));
  if (json_object_get(reader->instances, key)) return;
  json_object_set_new_nocheck(reader->instances, key, json_true());
  TmEffects outer = reader->effects;
  lib->visitChildren(body, visit, reader);
  reader->effects = outer;
}

// As tm_note_effects takes it.
static const char *scope_of_callee(Reader *reader, CXCursor call) {
  CXCursor function = reader->lib->getCursorReferenced(call);
  if (call.kind != CXCursor_CallExpr || reader->lib->Cursor_getNumArguments(function) < 0)
    return NULL;
  if (is_own(reader, function)) return "";
  const char *scope = scope_of(reader->lib, function);
  return *scope ? scope : "::";
}

// An #if arm that is left out may write through it.
static void add_variable(Reader *reader, CXCursor variable) {
  TmLibclang *lib = reader->lib;
  json_t *item = json_pack("[I,o]", tm_variable_node(&reader->effects, variable),
                           tm_json_text(tm_str(name_of(lib, variable))));
  add_place(reader->parsed, item, lib->getCursorLocation(variable));
  add_place(reader->parsed, item,
            lib->getRangeEnd(lib->getCursorExtent(lib->getCursorSemanticParent(variable))));
  json_array_append_new(reader->variables, item);
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data) {
  Reader *reader = data;
  if (parent.kind == CXCursor_TranslationUnit && !is_own(reader, cursor))
    return CXChildVisit_Continue;
  if (reader->effects.links)
    tm_note_effects(&reader->effects, cursor, parent, scope_of_callee(reader, cursor));
  if (reader->effects.links &&
      (cursor.kind == CXCursor_VarDecl || cursor.kind == CXCursor_ParmDecl))
    add_variable(reader, cursor);
  bool is_name = cursor.kind == CXCursor_TypeRef || cursor.kind == CXCursor_TemplateRef ||
                 cursor.kind == CXCursor_DeclRefExpr || cursor.kind == CXCursor_MemberRefExpr;
  if (cursor.kind == CXCursor_LambdaExpr) add_reference(reader, cursor, cursor);
  if (!is_name && cursor.kind != CXCursor_CallExpr) return CXChildVisit_Recurse;
  CXCursor target = reader->lib->getCursorReferenced(cursor);
  if (!reader->lib->isDeclaration(target.kind)) return CXChildVisit_Recurse;
  bool is_function = reader->lib->Cursor_getNumArguments(target) >= 0;
  if (is_name && (is_function || !is_own(reader, target))) add_reference(reader, cursor, target);
  // An instance of a template knows where a subscript ends, but not where its bracket opens.
  if (!is_name && strcmp(name_of(reader->lib, target), "operator[]") == 0)
    add_reference(reader, cursor, target);
  if (is_function) read_instance(reader, target);
  return CXChildVisit_Recurse;
}

static void add_included(CXFile file, CXSourceLocation *stack, unsigned depth, CXClientData data) {
  (void)stack, (void)depth;
  Reader *reader = data;
  int index = tm_project_index(reader->parsed, file);
  if (index >= 0) json_array_append_new(reader->included, json_integer(index));
}

json_t *tm_describe_references(TmParsed *parsed, bool with_effects) {
  TmLibclang *lib = &parsed->lib;
  TmMemo versions = {0};
  Reader reader = {parsed,
                   lib,
                   json_object(),
                   json_object(),
                   json_array(),
                   json_array(),
                   {lib, with_effects ? json_array() : NULL, .versions = &versions}};
  lib->visitChildren(lib->getTranslationUnitCursor(parsed->unit), visit, &reader);
  json_t *answer = tm_describe_errors(parsed), *references = json_array(), *skipped = json_array(),
         *reference;
  const char *key;
  json_object_foreach(reader.references, key, reference) json_array_append(references, reference);
  const CXSourceRangeList *ranges = lib->getAllSkippedRanges(parsed->unit);
  for (unsigned i = 0; i < ranges->count; i++) {
    add_place(parsed, skipped, lib->getRangeStart(ranges->ranges[i]));
    add_place(parsed, skipped, lib->getRangeEnd(ranges->ranges[i]));
  }
  lib->getInclusions(parsed->unit, add_included, &reader);
  json_object_update(answer, json_pack("{s:o,s:o,s:o}", "references", references, "skipped",
                                       skipped, "included", reader.included));
  json_object_set_new(answer, "variables", reader.variables);
  json_object_set_new(answer, "effects", reader.effects.links);
  return answer;
}
