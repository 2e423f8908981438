// Something that can be called: a function or a Caffe2 operator.
#pragma once

#include "base/text.h"
#include "verifier/harness/wire.h"

typedef enum {
  TM_TAKES_TENSOR,
  TM_TAKES_BLOB, // an operator's output: fresh, used before, or one of the inputs
  TM_TAKES_INTEGER,
  TM_TAKES_REAL,
  TM_TAKES_SCALAR,
  TM_TAKES_BOOL,
  TM_TAKES_DTYPE,
  TM_TAKES_FORMAT,
  TM_TAKES_DEVICE,
  TM_TAKES_TEXT,
} TmParameterKind;

typedef struct {
  const char *name;
  TmParameterKind kind;
  bool optional, list, is_unsigned;
  bool is_tuple;              // a list, in a std::pair or std::tuple
  bool nested;                // a list of lists, each of which gets one tensor
  bool guessed;               // the code does not state its kind, so a hint may
  int length;                 // of a std::array, else 0
  const char *type, *element; // in C++, without const or reference
  bool rebindable, moved;     // taken by plain reference, or by rvalue reference
} TmParameter;

typedef struct {
  int inputs, outputs;
  uint32_t in_place[TM_MOST_OUTPUTS]; // masks of the inputs that each output may be
  bool enforced[TM_MOST_OUTPUTS];
} TmOperatorForm;

typedef struct {
  const char *name; // with its namespaces
  int index;        // in its unit's glue, or TM_CALL_OPERATOR
  int file;         // among its unit's
  uint32_t first_line, last_line;
  const char *result;   // its C++ type
  const char *obstacle; // why it cannot be called, or NULL
  int defaults;         // how many of the last parameters have one
  bool returns, internal;
  bool misboxed;         // TORCH_BOX would garble a parameter or the result
  bool called, exported; // by another function; to Python, a registry or main
  bool makes_tensors;    // Python that takes none and launches a kernel: its own stand for inputs
  // stb_ds arrays. An operator's parameters are its inputs, its outputs, then its arguments.
  TmParameter *parameters;
  TmOperatorForm *forms;
} TmEntry;

// Fills in a parameter from the canonical spelling of its type. Returns false if no input can be
// made for it.
bool tm_parse_parameter_type(TmArena *arena, const char *spelling, bool is_enum,
                             TmParameter *parameter);
bool tm_is_comparable_type(const char *spelling);
bool tm_is_misboxed_type(const char *spelling);

// Appends the C++ that calls the entries for the runner, and then reports the global variables.
// Both are stb_ds arrays.
void tm_append_glue(char **buffer, const TmEntry *entries, const char **globals);

static inline TmStr tm_entry_short_name(const TmEntry *entry) {
  return tm_str_last_part(tm_str(entry->name), ":");
}
static inline bool tm_entry_is(const TmEntry *entry, TmStr name) {
  return tm_str_is(name, entry->name) || tm_str_equal(name, tm_entry_short_name(entry));
}
static inline void tm_entry_free(TmEntry *entry) {
  arrfree(entry->parameters);
  arrfree(entry->forms);
}
