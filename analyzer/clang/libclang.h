// libclang's C API, loaded at run time: loading it costs more than most whole runs.
#pragma once

#include "base/text.h"

#include <clang-c/Index.h>

// clang-format off
#define TM_LIBCLANG_FUNCTIONS(X) \
  X(createIndex) X(parseTranslationUnit2) X(saveTranslationUnit) \
  X(disposeTranslationUnit) X(getClangVersion) X(getCString) \
  X(disposeString) X(getInclusions) X(getFileName) \
  X(getFile) X(File_isEqual) X(getNumDiagnostics) \
  X(getDiagnostic) X(getDiagnosticSeverity) X(getDiagnosticSpelling) \
  X(disposeDiagnostic) X(getTranslationUnitCursor) X(visitChildren) \
  X(getCursorLocation) X(getCursorExtent) X(equalRanges) \
  X(getSpellingLocation) X(getExpansionLocation) X(getCursorReferenced) \
  X(getCursorSemanticParent) X(getCursorSpelling) X(getCursorType) \
  X(getCanonicalType) X(getTypeSpelling) X(isExpression) \
  X(Cursor_getNumArguments) X(Cursor_getArgument) X(isCursorDefinition) \
  X(getCursorResultType) X(getCursorLinkage) X(getRangeEnd) \
  X(getPointeeType) X(getCanonicalCursor) X(equalLocations) \
  X(getFileLocation) X(getDiagnosticLocation) X(getChildDiagnostics) \
  X(getNumDiagnosticsInSet) X(getDiagnosticInSet) X(getAllSkippedRanges) \
  X(getRangeStart) X(getSpecializedCursorTemplate) X(getCursorDefinition) \
  X(getCursorUSR) X(Type_getCXXRefQualifier) X(isConstQualifiedType) \
  X(isDeclaration) X(equalCursors) X(getElementType) \
  X(isPODType) X(Type_visitFields) X(CXXMethod_isDefaulted) \
  X(CXXMethod_isVirtual) X(CXXMethod_isStatic) X(CXXMethod_isConst)
// clang-format on

typedef struct {
#define TM_DECLARE_FUNCTION(name) __typeof__(clang_##name) *(name);
  TM_LIBCLANG_FUNCTIONS(TM_DECLARE_FUNCTION)
#undef TM_DECLARE_FUNCTION
  const char *builtin_headers; // the flag that names them, or an empty string
  CXIndex index;
  TmArena arena;
} TmLibclang;

// Loads $TENSORMOD_LIBCLANG, or else the newest libclang on the machine, for the rest of the
// process.
bool tm_libclang_load(TmLibclang *lib, TmError *err);
// Copies a string into the library's arena and disposes of it.
const char *tm_libclang_string(TmLibclang *lib, CXString string);

// Parses the first of `files`, whose texts stand in for those on disk. With `precompiles`, ATen's
// headers come from a cached precompiled header that serves every file with these `flags`. Both
// are stb_ds arrays. Returns NULL if Clang gives up.
CXTranslationUnit tm_libclang_parse(TmLibclang *lib, struct CXUnsavedFile *files,
                                    const char **flags, bool precompiles);
