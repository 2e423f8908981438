#include "analyzer/project/project.h"

#include "analyzer/text/discover.h"
#include "base/files.h"
#include "base/paths.h"

#include <dirent.h>
#include <pthread.h>
#include <uthash.h>

enum { LOOK_AHEAD = 24 };

typedef struct {
  const char *path;
  const char *absolute; // once the project is complete
  TmLanguage language;
  dev_t device;
  ino_t inode;
  TmVocabulary vocabulary;
} Entry;

// The files that may hold a name. Looking costs a cache miss for each file of the project.
typedef struct {
  uint64_t hash;
  const Entry **entries;
  UT_hash_handle hh;
} Holders;

struct TmProject {
  Holders *holders;
  pthread_mutex_t lock;
  const char **given, *folder;
  Entry *entries;
  bool complete;
  TmFileList surroundings; // its arena holds the project's strings
};

TmProject *tm_project_new(const char *const *paths, size_t count) {
  TmProject *project = tm_alloc(sizeof *project);
  pthread_mutex_init(&project->lock, NULL);
  for (size_t i = 0; i < count; i++)
    arrput(project->given, tm_copy(&project->surroundings.arena, tm_str(paths[i])));
  return project;
}

void tm_project_free(TmProject *project) {
  if (!project) return;
  TM_EACH(entry, project->entries) tm_vocabulary_free(&entry->vocabulary);
  for (Holders *holders = project->holders; holders; holders = holders->hh.next)
    arrfree(holders->entries);
  HASH_CLEAR(hh, project->holders);
  arrfree(project->entries);
  arrfree(project->given);
  tm_file_list_free(&project->surroundings);
  pthread_mutex_destroy(&project->lock);
  free(project);
}

static void add_entry(TmProject *project, const char *path, const struct stat *status,
                      TmVocabulary vocabulary) {
  arrput(project->entries,
         ((Entry){path, NULL, tm_language_of(path), status->st_dev, status->st_ino, vocabulary}));
}

void tm_project_note(TmProject *project, const char *path, const struct stat *status,
                     TmVocabulary vocabulary) {
  pthread_mutex_lock(&project->lock);
  add_entry(project, path, status, vocabulary);
  pthread_mutex_unlock(&project->lock);
}

static void add_neighbours(TmFileList *list, const char *folder) {
  DIR *stream = opendir(folder);
  for (struct dirent *entry; stream && (entry = readdir(stream));)
    if (tm_language_of(entry->d_name))
      arrput(list->paths, tm_join(&list->arena, folder, entry->d_name));
  if (stream) closedir(stream);
}

static void list_surroundings(TmProject *project) {
  TmFileList *list = &project->surroundings;
  const char **seen = NULL;
  TM_EACH(given, project->given) {
    struct stat status;
    const char *real = tm_real_path(&list->arena, *given);
    bool is_folder = real && stat(real, &status) == 0 && S_ISDIR(status.st_mode);
    const char *folder =
        is_folder ? real
                  : tm_real_path(&list->arena, tm_parent(&list->arena, real ? real : *given));
    if (!folder) continue;
    const char *checkout = tm_find_upwards(&list->arena, folder, ".git"),
               *root = checkout ? checkout : folder;
    bool is_new = !is_folder || strcmp(root, real) != 0; // a given folder's files are noted already
    TM_EACH(other, seen) is_new &= strcmp(*other, root) != 0;
    if (!is_new) continue;
    arrput(seen, root);
    (checkout ? tm_discover : add_neighbours)(list, root);
  }
  arrfree(seen);
}

static int compare_files(const void *left, const void *right) {
  const Entry *a = left, *b = right;
  if (a->device != b->device) return a->device < b->device ? -1 : 1;
  return (a->inode > b->inode) - (a->inode < b->inode);
}

static const char *absolute(const TmProject *project, TmArena *arena, const char *path) {
  return tm_absolute_path(arena, project->folder ? project->folder : "/", path);
}

static void complete(TmProject *project) {
  TmArena *arena = &project->surroundings.arena;
  list_surroundings(project);
  TM_SORT(project->entries, compare_files);
  size_t noted = arrlenu(project->entries);
  TM_EACH(path, project->surroundings.paths) {
    struct stat status;
    if (stat(*path, &status) != 0) continue;
    Entry key = {.device = status.st_dev, .inode = status.st_ino};
    if (noted && bsearch(&key, project->entries, noted, sizeof key, compare_files)) continue;
    TmError ignored;
    TmSource *source = tm_source_read(*path, &ignored);
    if (source) tm_scan_words(source, NULL, NULL, &key.vocabulary);
    add_entry(project, *path, &status, key.vocabulary);
    tm_source_free(source);
  }
  project->folder = tm_real_path(arena, ".");
  TM_EACH(entry, project->entries) entry->absolute = absolute(project, arena, entry->path);
  project->complete = true;
}

typedef struct {
  const Entry *entry;
  size_t shared; // how much of its path it shares with the file that asks
} Candidate;

static int compare_nearness(const void *left, const void *right) {
  const Candidate *a = left, *b = right;
  if (a->shared != b->shared) return a->shared > b->shared ? -1 : 1;
  return strcmp(a->entry->absolute, b->entry->absolute);
}

static const Entry **holders_of(TmProject *project, TmStr name, TmLanguage language) {
  uint64_t hash = tm_word_hash(name), key = hash + language;
  Holders *holders;
  pthread_mutex_lock(&project->lock);
  if (!project->complete) complete(project);
  HASH_FIND(hh, project->holders, &key, sizeof key, holders);
  if (!holders) {
    holders = TM_NEW(&project->surroundings.arena, Holders);
    holders->hash = key;
    HASH_ADD(hh, project->holders, hash, sizeof key, holders);
    TM_EACH(entry, project->entries) {
      if (&arrlast(project->entries) - entry >= LOOK_AHEAD && entry[LOOK_AHEAD].vocabulary.bits)
        __builtin_prefetch(tm_vocabulary_word(&entry[LOOK_AHEAD].vocabulary, hash));
      if (entry->language == language && tm_vocabulary_may_have(&entry->vocabulary, hash))
        arrput(holders->entries, entry);
    }
  }
  pthread_mutex_unlock(&project->lock);
  return holders->entries;
}

const char *tm_project_top(const TmProject *project, TmArena *arena) {
  const char *here = tm_physical_path(arena, "."),
             *first = tm_absolute_path(arena, here, project->given ? project->given[0] : "."),
             *checkout = tm_find_upwards(arena, first, ".git");
  return checkout                     ? checkout
         : tm_path_below(here, first) ? here
         : tm_language_of(first)      ? tm_parent(arena, first)
                                      : first;
}

const char **tm_project_holders(TmProject *project, TmStr name, TmLanguage language) {
  const Entry **holders = holders_of(project, name, language);
  const char **paths = NULL;
  TM_EACH(holder, holders) arrput(paths, (*holder)->absolute);
  return paths;
}

const char **tm_project_files_with(TmProject *project, const TmSource *from, TmStr name,
                                   TmStr also) {
  const Entry **holders = holders_of(project, name, from->language);

  TmArena arena = {0};
  const char *origin = absolute(project, &arena, from->path), **paths = NULL;
  uint64_t hash = tm_word_hash(also);
  Candidate *candidates = NULL;
  TM_EACH(holder, holders) {
    const Entry *entry = *holder;
    if (also.len && !tm_vocabulary_may_have(&entry->vocabulary, hash)) continue;
    size_t shared = 0;
    while (origin[shared] && origin[shared] == entry->absolute[shared]) shared++;
    bool is_itself = origin[shared] == entry->absolute[shared] ||
                     (entry->device == from->status.st_dev && entry->inode == from->status.st_ino);
    if (!is_itself) arrput(candidates, ((Candidate){entry, shared}));
  }
  TM_SORT(candidates, compare_nearness);
  TM_EACH(candidate, candidates) arrput(paths, candidate->entry->path);
  arrfree(candidates);
  tm_arena_free(&arena);
  return paths;
}
