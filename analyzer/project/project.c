#include "analyzer/project/project.h"

#include "analyzer/text/discover.h"
#include "base/files.h"
#include "base/memo.h"
#include "base/paths.h"

#include <dirent.h>
#include <pthread.h>

enum { SIZES = 32 };

typedef struct {
  const char *path;
  TmHolder holder; // once the project is complete
  TmLanguage language;
  dev_t device;
  ino_t inode;
  TmVocabulary vocabulary;
  bool is_given;
} Entry;

// The vocabularies of one size, word by word, so that a name is sought in one run of memory.
typedef struct {
  Entry **entries; // stb_ds array
  uint64_t *words;
} Shelf;

struct TmProject {
  Shelf shelves[(TM_HOST + 1) * 2 * SIZES]; // by language, whether they are tests, and size
  pthread_mutex_t lock;
  const char **given, *folder;
  Entry *entries;
  bool is_surrounded, complete;
  TmFileList surroundings; // its arena holds the project's strings
};

TmProject *tm_project_new(const char *const *paths, size_t count) {
  TmProject *project = tm_alloc(sizeof *project);
  pthread_mutex_init(&project->lock, NULL);
  project->folder = tm_real_path(&project->surroundings.arena, ".");
  for (size_t i = 0; i < count; i++)
    arrput(project->given, tm_copy(&project->surroundings.arena, tm_str(paths[i])));
  return project;
}

void tm_project_free(TmProject *project) {
  if (!project) return;
  TM_EACH(entry, project->entries) tm_vocabulary_free(&entry->vocabulary);
  for (Shelf *shelf = project->shelves; shelf < project->shelves + TM_COUNT(project->shelves);
       shelf++) {
    arrfree(shelf->entries);
    free(shelf->words);
  }
  arrfree(project->entries);
  arrfree(project->given);
  tm_file_list_free(&project->surroundings);
  pthread_mutex_destroy(&project->lock);
  free(project);
}

static void add_entry(TmProject *project, const char *path, const struct stat *status,
                      TmSketch sketch, bool is_given) {
  arrput(project->entries, ((Entry){path,
                                    {.definitions = sketch.definitions},
                                    tm_language_of(path),
                                    status->st_dev,
                                    status->st_ino,
                                    sketch.vocabulary,
                                    is_given}));
}

void tm_project_note(TmProject *project, const char *path, const struct stat *status,
                     TmSketch sketch, bool is_given) {
  pthread_mutex_lock(&project->lock);
  add_entry(project, path, status, sketch, is_given);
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
  return a->inode != b->inode ? (a->inode > b->inode) - (a->inode < b->inode)
                              : b->is_given - a->is_given;
}

const char *tm_project_path(const TmProject *project, TmArena *arena, const char *path) {
  return tm_absolute_path(arena, project->folder ? project->folder : "/", path);
}

static int compare_paths(const void *left, const void *right) {
  return strcmp(((const Entry *)left)->holder.path, ((const Entry *)right)->holder.path);
}

const char *const *tm_project_surroundings(TmProject *project, const char *const *noted) {
  TmArena *arena = &project->surroundings.arena;
  list_surroundings(project);
  project->is_surrounded = true;
  const char **paths = project->surroundings.paths;
  TmMemo known = {0};
  for (size_t i = 0; paths && i < arrlenu(noted); i++)
    tm_remember(tm_memo(&known, __func__, NULL, tm_str(tm_project_path(project, arena, noted[i]))),
                true);
  size_t kept = 0;
  TM_EACH(path, paths)
    if (!tm_memo(&known, __func__, NULL, tm_str(*path))->yes) paths[kept++] = *path;
  if (paths) arrsetlen(paths, kept);
  tm_memo_free(&known);
  return paths;
}

static void read_surroundings(TmProject *project) {
  const char **noted = NULL;
  TM_EACH(entry, project->entries) arrput(noted, entry->path);
  const char *const *paths = tm_project_surroundings(project, noted);
  TM_EACH(path, paths) {
    TmError ignored;
    TmSource *source = tm_source_read(*path, &ignored);
    TmVocabulary vocabulary;
    if (source) tm_scan_words(source, NULL, NULL, &vocabulary);
    if (source)
      add_entry(project, *path, &source->status, (TmSketch){.vocabulary = vocabulary}, false);
    tm_source_free(source);
  }
  arrfree(noted);
}

// A file that was given may be among the surroundings under another name.
static void drop_repeats(TmProject *project) {
  TM_SORT(project->entries, compare_files);
  size_t kept = 0;
  TM_EACH(entry, project->entries) {
    const Entry *last = kept ? &project->entries[kept - 1] : NULL;
    if (last && last->is_given && !entry->is_given && last->device == entry->device &&
        last->inode == entry->inode)
      tm_vocabulary_free(&entry->vocabulary);
    else
      project->entries[kept++] = *entry;
  }
  arrsetlen(project->entries, kept);
}

static Shelf *shelves_of(TmProject *project, TmLanguage language, bool of_tests) {
  return &project->shelves[(size_t)(2 * language + of_tests) * SIZES];
}

static void fill_shelf(Shelf *shelf) {
  size_t count = arrlenu(shelf->entries), size = count ? shelf->entries[0]->vocabulary.mask + 1 : 0;
  shelf->words = count ? tm_realloc(NULL, count * size * sizeof *shelf->words) : NULL;
  for (size_t i = 0; i < count; i++)
    for (size_t word = 0; word < size; word++)
      shelf->words[word * count + i] = shelf->entries[i]->vocabulary.bits[word];
}

static int compare_entries(const void *left, const void *right) {
  const Entry *a = *(Entry *const *)left, *b = *(Entry *const *)right;
  return (a > b) - (a < b);
}

static void complete(TmProject *project) {
  TmArena *arena = &project->surroundings.arena;
  if (!project->is_surrounded) read_surroundings(project);
  if (arrlen(project->surroundings.paths)) drop_repeats(project);
  TM_EACH(entry, project->entries)
    entry->holder.path = tm_project_path(project, arena, entry->path);
  TM_SORT(project->entries, compare_paths);
  const char *top = tm_project_top(project, arena);
  TM_EACH(entry, project->entries) {
    Shelf *shelves =
        shelves_of(project, entry->language, tm_purpose_of(top, entry->holder.path) == TM_TEST);
    arrput(shelves[__builtin_popcount(entry->vocabulary.mask)].entries, entry);
  }
  for (size_t i = 0; i < TM_COUNT(project->shelves); i++) fill_shelf(&project->shelves[i]);
  project->complete = true;
}

typedef struct {
  const Entry *entry;
  size_t shared; // how much of its path it shares with the file that asks
} Candidate;

static int compare_nearness(const void *left, const void *right) {
  const Candidate *a = left, *b = right;
  if (a->shared != b->shared) return a->shared > b->shared ? -1 : 1;
  return strcmp(a->entry->holder.path, b->entry->holder.path);
}

// Few files hold any one name, so they are tested several at a time.
static size_t next_holder(const uint64_t *words, size_t at, size_t count, uint64_t bits) {
  enum { BATCH = 16 };
  for (; at + BATCH <= count; at += BATCH) {
    uint64_t signs = 0;
    for (int i = 0; i < BATCH; i++) {
      uint64_t missing = bits & ~words[at + i];
      signs |= ~missing & (missing - 1); // the top bit is set only if none is missing
    }
    if (signs >> 63) break;
  }
  while (at < count && bits & ~words[at]) at++;
  return at;
}

static void add_holders(TmProject *project, TmStr name, TmLanguage language, bool of_tests,
                        Entry ***found) {
  pthread_mutex_lock(&project->lock);
  if (!project->complete) complete(project);
  pthread_mutex_unlock(&project->lock);
  uint64_t hash = tm_word_hash(name);
  uint64_t bits = tm_vocabulary_bits(hash);
  const Shelf *shelf = shelves_of(project, language, of_tests);
  for (uint64_t size = 1; size < 1ULL << SIZES; size *= 2, shelf++) {
    size_t count = arrlenu(shelf->entries);
    const uint64_t *words = count ? shelf->words + (hash & (size - 1)) * count : NULL;
    for (size_t i = next_holder(words, 0, count, bits); i < count;
         i = next_holder(words, i + 1, count, bits))
      arrput(*found, shelf->entries[i]);
  }
  TM_SORT(*found, compare_entries);
}

TmPurpose tm_purpose_of(const char *top, const char *path) {
  const char *below = tm_path_below(top, path);
  TmStr file = tm_str_last_part(tm_str(path), "/"), stem;
  bool is_test = false, is_example = false;
  for (TmStr rest = {below, below ? file.at - below : 0}, folder;
       tm_str_split(&rest, '/', &folder);) {
    is_test |= tm_str_in(folder, "test tests testing unittest benchmark benchmarks bench");
    is_example |= tm_str_in(folder, "example examples tutorials samples demo demos");
  }
  tm_str_split(&file, '.', &stem);
  is_test |= tm_str_starts(stem, "test_") || tm_str_ends(stem, "_test") ||
             tm_str_starts(stem, "bench_") || tm_str_starts(stem, "benchmark_") ||
             tm_str_in(stem, "test tests conftest benchmark");
  return is_test ? TM_TEST : is_example ? TM_EXAMPLE : TM_PRODUCT;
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

TmHolder **tm_project_holders(TmProject *project, TmStr name, TmLanguage language) {
  Entry **entries = NULL;
  TmHolder **holders = NULL;
  add_holders(project, name, language, false, &entries);
  TM_EACH(entry, entries) arrput(holders, &(*entry)->holder);
  arrfree(entries);
  return holders;
}

const char **tm_project_files_with(TmProject *project, const TmSource *from, TmStr name,
                                   TmStr also) {
  Entry **holders = NULL;
  for (int of_tests = 0; of_tests < 2; of_tests++)
    add_holders(project, name, from->language, of_tests, &holders);

  TmArena arena = {0};
  const char *origin = tm_project_path(project, &arena, from->path), **paths = NULL;
  uint64_t hash = tm_word_hash(also);
  Candidate *candidates = NULL;
  TM_EACH(holder, holders) {
    const Entry *entry = *holder;
    if (also.len && !tm_vocabulary_may_have(&entry->vocabulary, hash)) continue;
    size_t shared = tm_shared_length(tm_str(origin), tm_str(entry->holder.path));
    bool is_itself = origin[shared] == entry->holder.path[shared] ||
                     (entry->device == from->status.st_dev && entry->inode == from->status.st_ino);
    if (!is_itself) arrput(candidates, ((Candidate){entry, shared}));
  }
  TM_SORT(candidates, compare_nearness);
  TM_EACH(candidate, candidates) arrput(paths, candidate->entry->path);
  arrfree(candidates);
  arrfree(holders);
  tm_arena_free(&arena);
  return paths;
}
