// The schemas that C++ gives its operators, as in `m.def("scale(Tensor(a!) x, float by) -> ()")`.
#pragma once

#include "analyzer/flow/value.h"
#include "analyzer/syntax/phrase.h"

typedef struct {
  TmStr name;      // with its overload, and without its namespace
  TmStr arguments; // between the parentheses; `at` is NULL if there are none
  TmPlace place;
} TmSchema;

// Reads the adjacent strings in a call's first argument. The name is empty if there are none, or if
// a macro supplies a part.
TmSchema tm_schema_in(TmArena *arena, const TmUnit *unit, const TmToken *open);
// Moves past the next argument, and gives its type, such as `Tensor(a!)?`.
bool tm_next_schema_type(TmStr *arguments, TmStr *type);
// A schema's numbers have 64 bits, which TORCH_BOX copies as they are. Returns the C++ type that
// must take the place of a narrower one, or NULL.
const char *tm_wide_type_for(TmStr type);

typedef struct {
  const TmView *view;
  TmSchema *schemas; // stb_ds array, from the files read so far
  TmMemo read;
  TmArena arena;
} TmSchemas;

// The project's one schema with this name, or NULL. It is valid until the next is asked for.
const TmSchema *tm_schema_named(TmSchemas *schemas, TmStr name);
void tm_schemas_free(TmSchemas *schemas);
