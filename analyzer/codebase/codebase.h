// The project's files as one program: what each name means, across files and languages.
#pragma once

#include "analyzer/codebase/module.h"
#include "analyzer/project/project.h"
#include "analyzer/project/trace.h"

// Shared by all threads. It opens files as they are needed, and keeps them.
typedef struct TmCodebase TmCodebase;

// The paths are as for tm_project_new.
TmCodebase *tm_codebase_new(const char *const *paths, size_t count);
TmProject *tm_codebase_project(TmCodebase *codebase);
void tm_codebase_free(TmCodebase *codebase);

// Lets a source use the codebase's copy of its text, if there is one. Nothing may point into it
// yet.
void tm_share_open_text(TmCodebase *codebase, TmSource *source);

// Those of the file at an absolute path. They are not known if it is not open.
TmDefinitions tm_definitions_at(TmCodebase *codebase, const char *path, TmArena *arena);

bool tm_is_test(const TmCodebase *codebase, const TmSource *source);

// One thread's view of the program, in which one file may have a text that is not saved.
typedef struct {
  TmCodebase *codebase;
  const TmModule *module; // that file
  const TmModule *saved;  // the same, unless its text differs; NULL if it is new or a test
  TmArena *lasting;       // for what other views may go on using
} TmView;

TmView tm_view_open(TmCodebase *codebase, const TmSource *source);
void tm_view_close(TmView *view);
static inline bool tm_view_is_edited(const TmView *view) { return view->module != view->saved; }
// The view in which every file is as it was saved.
static inline TmView tm_saved_view(const TmView *view) {
  return (TmView){view->codebase, view->saved, view->saved, view->lasting};
}

// The file at an absolute path, or NULL.
const TmModule *tm_module_at(const TmView *view, const char *path);
// Saved files in one language, by path. None is a test.
typedef TM_SLICE_OF(const TmModule *const) TmModules;

// Those that may hold a word.
TmModules tm_modules_with(const TmView *view, TmStr word, TmLanguage language);
// The same as an stb_ds array, less some whose text does not matter. Those are only read, which
// costs a tenth of opening them. The caller consults those that bear on its answer.
const TmModule **tm_modules_where(const TmView *view, TmSought sought,
                                  bool (*matters)(const TmSource *, TmSought));
// Those of them that may bind names, for a caller that reads only those, so that fewer edits make
// its answer stale.
TmModules tm_modules_binding_by(const TmView *view, TmStr word, TmLanguage language);
// Those that define a function, a method or a macro, or else that register one under this name.
TmModules tm_modules_defining(const TmView *view, TmStr name, bool as_binding, TmLanguage language);
// The path that the user would type.
const char *tm_shown_path(const TmView *view, const TmModule *module);

// Answers that hold for the saved files, by the address of `question` and by `text`. Two threads
// may work one out at once: keeping returns the one that came first.
const void *tm_recall(const TmView *view, const void *question, TmStr text);
const void *tm_keep(const TmView *view, const void *question, TmStr text, const void *answer);
// For steps that other threads must see together or not at all.
void tm_codebase_lock(TmCodebase *codebase);
void tm_codebase_unlock(TmCodebase *codebase);

enum { TM_MOST_NAMESAKES = 4 };

// What a name stands for. With no functions, class or package, it lies outside the project.
typedef struct {
  const TmFunction *functions[TM_MOST_NAMESAKES];
  size_t count;
  const TmModule *module; // where the class is
  TmStr class_name;
  const char *package; // the path of a Python module or package, without `.py`
  const char *foreign; // the dotted name, if it is imported from elsewhere
  // A Bloom filter of the files that were asked.
  uint64_t asked;
} TmMeaning;

static inline uint64_t tm_module_bit(const TmModule *module) { return 1ULL << module->hash % 64; }
// Notes that an answer rests on the module's text, and returns its bit.
static inline uint64_t tm_consult(const TmModule *module) {
  tm_depend(TM_ON_TOPIC, tm_topic(TM_TEXT_OF, module->hash));
  return tm_module_bit(module);
}
static inline void tm_add_function(TmMeaning *meaning, const TmFunction *function) {
  if (meaning->count < TM_MOST_NAMESAKES) meaning->functions[meaning->count++] = function;
}

// A Python name that is not local, where it stands at `offset`.
TmMeaning tm_python_meaning(const TmView *view, const TmModule *module, TmStr name,
                            uint32_t offset);
// The same, for the summaries of the module's own functions, which all rest on what the first of
// them noted. It follows each import once.
TmMeaning tm_python_global(const TmView *view, const TmModule *module, TmStr name, uint32_t offset);
// An attribute of a package or a class, inherited ones included.
TmMeaning tm_member_meaning(const TmView *view, const TmMeaning *object, TmStr name);

typedef struct {
  TmStr name;
  TmStr owner; // the class or namespace that qualifies it, or else the caller's class
  size_t arguments;
  uint32_t tensors, pointers, numbers; // by position, the arguments that are known to be such
  bool is_method;                      // of a class that we do not know
} TmCppCall;

TmMeaning tm_cpp_meaning(const TmView *view, const TmModule *module, TmCppCall call);

// The functions that are registered under a name. `space` helps to choose, and may be empty.
typedef enum { TM_BOUND, TM_BOUND_BY_PREFIX, TM_BOUND_FAKE, TM_DISPATCHED } TmBindingKind;
TmMeaning tm_bound_meaning(const TmView *view, const TmModule *from, TmBindingKind kind,
                           TmStr space, TmStr name, size_t arguments);
