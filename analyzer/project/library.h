// One thread's view of the project: it opens other files on demand and keeps their outlines.
#pragma once

#include "analyzer/project/project.h"
#include "analyzer/syntax/model.h"

typedef struct TmLibrary TmLibrary;

TmLibrary *tm_library_new(TmProject *project);
void tm_library_free(TmLibrary *library);
// Lets go of everything if the library has grown large, or a deadline may have cut its work short.
// Earlier results die with it.
void tm_library_trim(TmLibrary *library);

// These return NULL if the file cannot be read.
const TmSource *tm_library_read(TmLibrary *library, const char *path);
TmOutline *tm_library_open(TmLibrary *library, const char *path);

// The other files that do hold both words. It is quick to ask again with the same `first`.
const char **tm_library_files_with_both(TmLibrary *library, const TmOutline *from, TmStr first,
                                        TmStr second);

// `from`, then the project's headers that it includes, up to two steps away. Free the stb_ds array.
TmOutline **tm_library_visible(TmLibrary *library, TmOutline *from);

typedef struct {
  TmUnit *unit;
  const TmNode *node; // a declaration, or a macro's body; NULL if none was found
} TmDeclaration;

// Finds a C++ member, global or object-like macro that code in `from` can see.
TmDeclaration tm_library_declaration(TmLibrary *library, const TmUnit *from, TmStr name);

// The files beside `source` whose names differ from its own only in the extension, as an stb_ds
// array.
const char **tm_library_companions(TmLibrary *library, TmArena *arena, const TmSource *source);
