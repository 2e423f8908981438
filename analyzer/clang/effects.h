// Which memory a project's functions may write. Each parse gives links between nodes, which are
// hashes that stand for the same variables, fields and parameters in every file. Marks spread along
// the links: from a pointer to the tensor that it was taken from, and so on up to the callers.
#pragma once

#include "analyzer/clang/libclang.h"
#include "base/json.h"
#include "base/memo.h"

enum {
  TM_WRITTEN = 1,
  TM_ESCAPED = 2,  // to code that was not read
  TM_RETURNED = 4, // by its function; or it is a function of PyTorch's that may return a view
  TM_CALLED = 8,   // a parameter, or a function of PyTorch's
  TM_DEFINED = 16, // and what that does is known
};
enum { TM_NODE_WITH_EVERY_MARK = 0 };

// For the project's parameters, `name` is the USR of their function.
static inline json_int_t tm_effect_node(TmStr name, int position) {
  // As the key of an stb_ds map, it must leave the sign bit of each half clear.
  return (json_int_t)((tm_name_hash(name) + position) & 0x7FFFFFFF7FFFFFFF);
}

typedef struct {
  TmLibclang *lib;
  json_t *links; // each is [from, to, marks, guard], and holds once the guard is TM_RETURNED
  TmMemo *versions;
  TmStr function;           // the USR of the one being read
  CXCursor body, statement; // its outermost block, and the last statement to begin there
} TmEffects;

json_int_t tm_variable_node(TmEffects *effects, CXCursor variable);
// Is given each cursor of the project's code, outer ones first. For a call, `scope` is that of its
// function: empty for the project's own, and NULL if that is unknown.
void tm_note_effects(TmEffects *effects, CXCursor cursor, CXCursor parent, const char *scope);
