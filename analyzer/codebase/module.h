// What stays known of a file while other files are analysed: its text, and where its functions,
// imports and bindings are. Tokens and models are made again for one function at a time.
#pragma once

#include "analyzer/project/project.h"
#include "analyzer/syntax/outline.h"

#include <stdatomic.h>

enum { TM_SHORTEST_PREFIX = 4 };

typedef struct TmModule TmModule;

typedef struct TmFunction {
  const TmModule *module;
  TmUnitKind kind; // TM_UNIT_STATEMENTS for a Python module's own code
  TmStr name, owner, bases;
  TmSpan span;
  uint16_t least_arguments, most_arguments;
  uint32_t tensor_parameters, pointer_parameters; // by position, where C++ declares them so
  bool returns_object;                            // of a class that is not ATen's
  bool takes_context;                             // of autograd, in C++
  bool takes_th_tensors;                          // so `torch.utils.ffi` binds it by its name
  bool is_lambda;                                 // that is bound under a name
  bool takes_object;                              // as such a lambda does, if bound to a class
  bool is_static;                                 // no other C++ file can call it
  _Atomic(const struct TmSummary *) summary;
} TmFunction;

// A function that is registered under a name of its own: for Python, or as an operator.
typedef struct {
  TmStr name, target;
  TmStr owner;                // the class or namespace that qualifies the target
  TmStr space;                // the operator's namespace or the extension's name, if given
  const TmFunction *function; // the target, if it is registered where it is defined
  bool is_fake;
  bool is_dispatched; // `name` is a C++ function or stub that passes its calls on
} TmBoundName;

typedef struct {
  TmStr name;
  const char *target;
  TmSpan scope;
  bool is_assigned; // `name = target`, not an import
  bool renames;     // `name` is not the last part of the target
} TmImport;

typedef struct {
  uint64_t hash;
  TmFunction *function;
} TmNamed;

struct TmModule {
  TmSource *source;      // of a notebook, its code
  TmSource *host;        // the notebook itself, or NULL
  const char *path;      // absolute
  uint64_t hash;         // of the path
  bool is_sample;        // a test or an example: it does not stand for the callers of others' code
  TmFunction *functions; // stb_ds arrays: in source order, then the macros and bound lambdas, then
                         // Python's own code
  size_t function_count; // before the macros
  TmNamed *by_name, *by_owner;
  TmImport *imports; // by name; in C++, only the aliases of `torch::stable`
  TmSpan *includes;
  TmBoundName *bindings;
  TmStr *prefixes;    // of the names that Python puts together to look a function up
  uint64_t *exported; // the sorted hashes of the names that Python uses outside functions
  TmArena arena;
};

// Takes over `source`, whose path is absolute.
TmModule *tm_module_new(TmSource *source, TmPurpose purpose);
void tm_module_free(TmModule *module);

// Some functions, for TM_EACH_NAMED.
typedef struct {
  const TmNamed *first, *end;
} TmNamedRange;

#define TM_EACH_NAMED(each, range)                                                                 \
  for (TmNamedRange each##_range = (range), *each##_once = &each##_range; each##_once;             \
       each##_once = NULL)                                                                         \
    for (const TmNamed *each = each##_range.first; (each) != each##_range.end; (each)++)

TmNamedRange tm_functions_named(const TmModule *module, TmStr name);
// Whether a function, a method or a macro has this name.
static inline bool tm_module_defines(const TmModule *module, TmStr name) {
  TmNamedRange named = tm_functions_named(module, name);
  return named.first != named.end;
}
static inline bool tm_is_header(const TmModule *module) {
  return !tm_str_in(tm_str_last_part(tm_str(module->path), "."), "cpp cc cxx cu hip mm");
}
TmNamedRange tm_methods_of(const TmModule *module, TmStr owner);
// The function, macro or module code that holds `offset`, or NULL.
TmFunction *tm_function_at(const TmModule *module, uint32_t offset);
// The first import of this name, or NULL. Any others follow it.
const TmImport *tm_first_import(const TmModule *module, TmStr name);
// Whether a text ends in the C++ qualifier `torch::stable`, or in an alias of it.
static inline bool tm_is_stable_space(const TmModule *module, TmStr qualifier) {
  if (tm_str_ends(qualifier, "::")) qualifier.len -= 2;
  qualifier = tm_str_last_part(qualifier, ":< ,");
  return tm_str_is(qualifier, "stable") || (qualifier.len && tm_first_import(module, qualifier));
}
// `THFloatTensor` and its kin, but not the generic names that TH itself is written in.
static inline bool tm_is_th_tensor(TmStr type) {
  return tm_str_starts(type, "TH") && tm_str_ends(type, "Tensor") && type.len > strlen("THCTensor");
}
bool tm_module_exports(const TmModule *module, TmStr name);

// Lexes the function again. The caller frees the unit's outline. NULL if it cannot be read alone.
TmUnit *tm_function_unit(const TmFunction *function);

// Fills in the module's bindings.
void tm_read_bindings(TmModule *module, TmOutline *outline);
