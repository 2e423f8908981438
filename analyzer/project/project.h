// The files around those being analysed, for finding a name's definition or its users.
#pragma once

#include "analyzer/text/words.h"

// Shared by all threads.
typedef struct TmProject TmProject;

// The project is the git checkout that holds each path. Outside one, it is the folder itself, or
// the folder that holds a file, without its subfolders. Nothing is read until a name is sought.
TmProject *tm_project_new(const char *const *paths, size_t count);
void tm_project_free(TmProject *project);

// The sorted keys of the names that a file defines or binds. `at` is NULL if they are not known.
typedef struct {
  const uint64_t *at;
  size_t count;
} TmDefinitions;

static inline uint64_t tm_definition_key(TmStr name, bool is_bound) {
  return tm_name_hash(name) + is_bound;
}
static inline bool tm_has_definition(TmDefinitions names, uint64_t key) {
  return names.at && bsearch(&key, names.at, names.count, sizeof key, tm_compare_hashes);
}

// What is known of a file without reading it.
typedef struct {
  TmVocabulary vocabulary;
  TmDefinitions definitions;
} TmSketch;

// Saves reading a file again. Takes over the vocabulary, and borrows the rest for good.
void tm_project_note(TmProject *project, const char *path, const struct stat *status,
                     TmSketch sketch, bool is_given);
// The project's files besides those in the stb_ds array `noted`, as one that the project owns. The
// caller must note them all, for the project will no longer read them itself.
const char *const *tm_project_surroundings(TmProject *project, const char *const *noted);
// Makes a path absolute.
const char *tm_project_path(const TmProject *project, TmArena *arena, const char *path);

// The absolute path of the folder that holds it.
const char *tm_project_top(const TmProject *project, TmArena *arena);
// Whether the file at an absolute path is a test or a benchmark, or else an example.
typedef enum { TM_PRODUCT, TM_EXAMPLE, TM_TEST } TmPurpose;
TmPurpose tm_purpose_of(const char *top, const char *path);

typedef struct {
  TmDefinitions definitions;
  const char *path;             // absolute
  _Atomic(const void *) opened; // whatever the caller has made of it
} TmHolder;

// The files in a language that may hold `name`, by path and without the tests. Free the stb_ds
// array.
TmHolder **tm_project_holders(TmProject *project, TmStr name, TmLanguage language);
// The other files in the language of `from` that may hold `name`, and `also` unless it is empty,
// nearest to `from` first. Free the stb_ds array, not its strings.
const char **tm_project_files_with(TmProject *project, const TmSource *from, TmStr name,
                                   TmStr also);
