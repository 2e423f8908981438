#include "analyzer/project/library.h"

#include "analyzer/project/trace.h"
#include "base/deadline.h"

#include <uthash.h>

enum { LARGEST_LIBRARY = 4 << 20 };

typedef struct {
  TmSource *source; // NULL if it cannot be read
  TmOutline *outline;
  UT_hash_handle hh;
} File;

struct TmLibrary {
  TmProject *project;
  File *files;
  TmArena arena;
};

TmLibrary *tm_library_new(TmProject *project) {
  TmLibrary *library = tm_alloc(sizeof *library);
  library->project = project;
  return library;
}

static void empty(TmLibrary *library) {
  for (File *file = library->files; file; file = file->hh.next) {
    tm_outline_free(file->outline);
    tm_source_free(file->source);
  }
  HASH_CLEAR(hh, library->files);
  tm_arena_free(&library->arena);
}

void tm_library_free(TmLibrary *library) {
  if (!library) return;
  empty(library);
  free(library);
}

void tm_library_trim(TmLibrary *library) {
  size_t bytes = library->arena.total;
  for (File *file = library->files; file; file = file->hh.next)
    bytes += file->outline  ? tm_outline_bytes(file->outline)
             : file->source ? file->source->size
                            : sizeof(TmSource) * 16;
  if (bytes > LARGEST_LIBRARY || tm_deadline_passed()) empty(library);
}

// Outlines remember what was learnt from others, so all that is read here counts as one topic.
static void depend(TmDependenceKind kind, uint64_t on) {
  TmTopic outer = tm_enter_topic(TM_LIBRARY_TOPIC);
  tm_depend(kind, on);
  tm_leave_topic(outer);
}

static File *read_file(TmLibrary *library, const char *path) {
  File *file;
  tm_depend(TM_ON_TOPIC, TM_LIBRARY_TOPIC);
  HASH_FIND_STR(library->files, path, file);
  if (file) return file;
  const char *absolute = tm_project_path(library->project, &library->arena, path);
  depend(TM_ON_TOPIC, tm_topic(TM_TEXT_OF, tm_name_hash(tm_str(absolute))));
  TmError ignored; // a run reports the files that it was asked about
  file = TM_NEW(&library->arena, File);
  file->source = tm_language_of(path) ? tm_source_read(path, &ignored) : NULL;
  const char *key = tm_copy(&library->arena, tm_str(path));
  HASH_ADD_KEYPTR(hh, library->files, key, strlen(key), file);
  return file;
}

TmOutline *tm_library_open(TmLibrary *library, const char *path) {
  File *file = read_file(library, path);
  if (file->source && !file->outline) file->outline = tm_outline_of_file(file->source);
  return file->outline;
}

const char **tm_library_files_with_both(TmLibrary *library, const TmOutline *from, TmStr first,
                                        TmStr second) {
  const char **candidates =
                 second.len ? tm_project_files_with(library->project, from->source, first, second)
                            : NULL,
             **paths = NULL;
  if (second.len)
    depend(TM_ON_MENTIONS,
           tm_mention_key((TmSought){second, from->source->language, TM_AS_ANY_TEXT}));
  TM_EACH(path, candidates) {
    const TmSource *source = read_file(library, *path)->source;
    if (source && tm_str_has_word(tm_source_all(source), second) &&
        tm_str_has_word(tm_source_all(source), first))
      arrput(paths, *path);
  }
  arrfree(candidates);
  return paths;
}

const TmSource *tm_library_read(TmLibrary *library, const char *path) {
  return read_file(library, path)->source;
}
