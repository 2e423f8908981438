// A port in progress, as the files of this folder share it.
#pragma once

#include "analyzer/syntax/phrase.h"
#include "base/json.h"
#include "porter/port.h"
#include "porter/spellings.h"
#include "rewriters/style.h"

// What Clang says that a token names. A token in a macro or a template may have several.
typedef struct {
  uint32_t offset;
  const char *name;
  const char *scope;  // "at::Tensor"; empty for the project's own
  const char *result; // empty unless it is a function or a lambda
  const char *usr;    // of the project's own function
  const json_t *parameters;
  bool is_on_variable, needs_temporary; // its object is not constant; it is declared `&&`
} TmReference;

static inline const char *tm_parameter_name(const TmReference *function, size_t position) {
  return json_string_value(json_array_get(json_array_get(function->parameters, position), 0));
}
static inline TmStr tm_parameter_type(const TmReference *function, size_t position) {
  return tm_str(
      json_string_value(json_array_get(json_array_get(function->parameters, position), 1)));
}

typedef struct {
  TmRewrite *rewrite;
  TmSource *source;
  const char *real_path;
  bool reaches_aten;       // through its includes
  TmReference *references; // stb_ds array, by offset
  bool *is_compiled;       // for each byte, in any parse
  TmEdit *edits;           // stb_ds array, sorted
} TmPortFile;

static inline bool tm_port_file_is(const TmPortFile *file, const char *extensions) {
  return tm_str_in(tm_str_last_part(tm_str(file->real_path), "."), extensions);
}

// One parse: a source file, with one choice of macros.
typedef struct {
  TmPortFile *file;
  const char **flags; // stb_ds array
  json_t *answer;
  bool is_guess, is_dropped; // we chose its macros; and it did not compile with them
} TmParse;

// A definition for the generated header, which has it only if the code uses it.
typedef struct {
  const char *names; // space-separated
  const char *space; // as HIDDEN_NAMESPACE_BEGIN takes it, or NULL
  const char *text;
} TmPart;

enum { TM_MARKABLE_ARGUMENTS = 64 };

// Masks of a function's parameters. The second adds those that go to code which was not read.
typedef struct {
  uint64_t seen, possible;
} TmWrites;

// An operator's schema as the code spells it, or the tensors that one of its kernels writes.
typedef struct {
  const char *name;
  TmPortFile *file; // NULL for a kernel
  TmSpan strings;
  TmWrites writes;
} TmRegistered;

typedef struct {
  const TmPortJob *job;
  TmPort *port;
  TmArena *arena;
  const TmYaml *spellings;
  const char *torch_headers; // the folder
  TmRelease header_release;
  char *schemas; // a buffer: ATen's declarations with their schemas, one to a line
  const char *header_path;
  struct {
    json_int_t key;
    int value;
  } * marks;         // stb_ds map
  TmPortFile *files; // stb_ds arrays, these five
  TmParse *parses;
  TmPart *parts;
  TmRegistered *registered;
  TmLeftover *unported; // they count only if the result does not compile, unlike the port's own
  char *wanted;         // a buffer: the parts that the code needs without naming them
} TmPorter;

// The run of tokens that is being ported: a file's code, or one macro.
typedef struct {
  TmPorter *porter;
  TmPortFile *file;
  const TmUnit *unit;
} TmPlaceInPort;

#define TM_SAY(at, ...) tm_format((at).porter->arena, __VA_ARGS__)

static inline TmStr tm_word_at(TmPlaceInPort at, const TmToken *token) {
  return tm_token_text(at.file->source, token);
}

// questions.c
// Plans the parses, and fills in each file's references.
bool tm_read_project(TmPorter *porter, TmError *err);
// Parses the ported texts on the stable headers alone, and returns the errors as an stb_ds array.
TmLeftover *tm_check_port(TmPorter *porter);

// edits.c
// The span's text, as it has been ported so far.
const char *tm_ported_text(TmPlaceInPort at, TmSpan span);
// Takes the place of the edits within the span, which is not empty. `\n` becomes the file's own
// line end.
void tm_respell(TmPlaceInPort at, TmSpan span, const char *text);
// Notes what is left as it is. It cannot compile on the stable headers.
void tm_leave_unported(TmPlaceInPort at, const TmToken *token, const char *name);
// Notes what would compile and then misbehave.
void tm_refuse(TmPlaceInPort at, const TmToken *token, const char *message, const char *advice);
// One of PyTorch's meanings of the token if it has any, or else another, or NULL.
const TmReference *tm_reference_at(TmPlaceInPort at, const TmToken *token);
// The token's next meaning, or NULL.
const TmReference *tm_next_reference(TmPlaceInPort at, const TmReference *reference);
bool tm_is_torch_scope(const char *scope);
// Moves the lines that were aligned with a bracket along with it.
void tm_keep_alignment(TmPlaceInPort at);

// names.c
// A name of PyTorch's, such as `at::cuda::CUDAGuard`.
typedef struct {
  TmSpan span;
  const char *key; // "cuda::CUDAGuard"; NULL if the token ends no such name
} TmTorchName;

TmTorchName tm_torch_name(TmPlaceInPort at, const TmToken *word);
void tm_port_name(TmPlaceInPort at, const TmToken *word);

// includes.c
bool tm_is_aten_include(const TmSource *source, TmSpan include);
// The generated header, as a file includes it.
const char *tm_way_to_header(const TmPorter *porter, const TmPortFile *file);
void tm_port_includes(TmPlaceInPort at);

// calls.c
// These are called at a closing bracket, when all that it holds has been ported.
void tm_port_call(TmPlaceInPort at, const TmToken *close);
void tm_port_subscript(TmPlaceInPort at, const TmToken *close);
// Ports `temporary = value`, given the token that ends the value.
void tm_port_assignment(TmPlaceInPort at, const TmToken *equals, const TmToken *end);

// dispatch.c: AT_DISPATCH macros. Returns false if `name` is not one.
bool tm_port_dispatch(TmPlaceInPort at, const TmToken *name);

// wrappers.c
// Adds a part that calls an operator through the dispatcher, for a call with `given` arguments,
// the object among them. Returns false if there can be none.
bool tm_add_wrapper(TmPorter *porter, const TmReference *function, bool is_method, size_t given);
bool tm_is_operator_name(const TmPorter *porter, TmStr name);
// Adds the part for one of ATen's overloads of `+` and the like.
void tm_add_cpp_operator(TmPorter *porter, const TmReference *function);

// writes.c
TmWrites tm_writes_of(TmPorter *porter, const TmReference *function);

// registrations.c
void tm_port_registration(TmPlaceInPort at, const TmToken *method);
// `end` is the semicolon of a statement that has `RegisterOperators`.
void tm_port_old_registry(TmPlaceInPort at, const TmToken *registry, const TmToken *end);
void tm_mark_written_tensors(TmPorter *porter);

// header.c
void tm_load_parts(TmPorter *porter);
// Whether a part that is not made from a schema defines the name.
bool tm_has_part(TmStr name);
void tm_add_part(TmPorter *porter, TmPart part);
void tm_want_part(TmPorter *porter, const char *name);
// What the header needs beyond its `old` text, which may be empty.
const char *tm_header_addition(TmPorter *porter, const TmSource *old);
