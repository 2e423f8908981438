#include "rules/engine/cache.h"

#include "analyzer/layout/callers.h"
#include "base/files.h"
#include "base/packing.h"
#include "base/parallel.h"
#include "base/paths.h"

#include <malloc.h>
#include <time.h>

// Some file systems keep times to two seconds, so a file may change again without a new stamp.
enum { SETTLING_SECONDS = 3, MOST_EDITS = 200 };

struct TmCache {
  const char *path, *folder; // the second is the current one
  uint64_t key;
  time_t start;
  char *stored;        // a buffer, which the files and probes point into
  TmCachedFile *files; // stb_ds arrays
  TmProbe *probes;
  TmDependence *dependences;
  TmStamp *stamps; // of the files, as this run first saw them
  bool is_warm;
  _Atomic bool has_news, has_failed_probe;
  TmArena arena;
};

static void read_file(TmStr *rest, TmCachedFile *file) {
  TM_TAKE(rest, file->stamp);
  TM_TAKE(rest, file->text_hash);
  TM_TAKE(rest, file->is_wanted);
  file->report = tm_take_block(rest);
  size_t count;
  TmSketch *sketch = &file->sketch;
  sketch->vocabulary.bits = (uint64_t *)tm_take_words(rest, &count);
  sketch->vocabulary.mask = count - 1;
  sketch->vocabulary.is_borrowed = true;
  sketch->definitions.at = tm_take_words(rest, &sketch->definitions.count);
  file->old_definitions = sketch->definitions;
}

static void write_file(char **buffer, const TmCachedFile *file) {
  TM_PUT(buffer, file->stamp);
  TM_PUT(buffer, file->text_hash);
  TM_PUT(buffer, file->is_wanted);
  tm_put_block(buffer, file->new_report ? tm_buffer_str(file->new_report) : file->report);
  tm_put_words(buffer, file->sketch.vocabulary.bits, file->sketch.vocabulary.mask + 1);
  tm_put_words(buffer, file->sketch.definitions.at, file->sketch.definitions.count);
}

static void repeat_probe(void *context, size_t index, int worker) {
  (void)worker;
  TmCache *cache = context;
  if (!tm_probe_holds(&cache->probes[index])) cache->has_failed_probe = true;
}

// The file starts with the hash of the rest, and then the key.
static bool load(TmCache *cache, int jobs) {
  uint64_t head[2];
  if (!tm_read_file(cache->path, &cache->stored) || arrlenu(cache->stored) < sizeof head)
    return false;
  TmStr rest = tm_buffer_str(cache->stored);
  TM_TAKE(&rest, head);
  if (head[1] != cache->key ||
      head[0] != tm_name_hash(tm_str_from(tm_buffer_str(cache->stored), sizeof *head)))
    return false;
  for (uint32_t left = tm_take_count(&rest); left; left--) {
    TmProbe probe = {.path = tm_take_text(&rest)};
    TM_TAKE(&rest, probe.was_read);
    TM_TAKE(&rest, probe.answer);
    arrput(cache->probes, probe);
  }
  tm_parallel_for(arrlenu(cache->probes), jobs, repeat_probe, cache);
  if (cache->has_failed_probe) return false;
  TM_EACH(file, cache->files) read_file(&rest, file);
  if (rest.len)
    memcpy(arraddnptr(cache->dependences, rest.len / sizeof(TmDependence)), rest.at, rest.len);
  return true;
}

static void save(const TmCache *cache) {
  char *buffer = NULL;
  uint64_t head[2] = {0, cache->key};
  arrsetcap(buffer, arrlenu(cache->stored) + 4096);
  TM_PUT(&buffer, head);
  tm_put_count(&buffer, arrlenu(cache->probes));
  TM_EACH(probe, cache->probes) {
    tm_put_text(&buffer, probe->path);
    TM_PUT(&buffer, probe->was_read);
    TM_PUT(&buffer, probe->answer);
  }
  TM_EACH(file, cache->files) write_file(&buffer, file);
  tm_append(&buffer, (TmStr){(const char *)cache->dependences,
                             arrlenu(cache->dependences) * sizeof(TmDependence)});
  head[0] = tm_name_hash(tm_str_from(tm_buffer_str(buffer), sizeof *head));
  memcpy(buffer, head, sizeof *head);
  tm_write_file(cache->path, tm_buffer_str(buffer));
  arrfree(buffer);
}

TmCache *tm_cache_open(TmStr name, TmStr key, const char *const *paths, int jobs) {
  TmCache *cache = tm_alloc(sizeof *cache);
  const char *root = tm_cache_folder(&cache->arena, "check");
  if (!root || !(cache->folder = tm_real_path(&cache->arena, "."))) {
    tm_arena_free(&cache->arena);
    free(cache);
    return NULL;
  }
  cache->start = time(NULL);
  cache->key = tm_name_hash(key) + tm_stamp_at("/proc/self/exe");
  cache->path = tm_join(
      &cache->arena, root,
      tm_cache_name(&cache->arena,
                    tm_str(tm_format(&cache->arena, "%s\n%.*s", cache->folder, TM_FMT(name)))));
  TM_EACH(path, paths) {
    cache->key = cache->key * 0x9E3779B97F4A7C15ULL + tm_name_hash(tm_str(*path));
    arrput(cache->files,
           (TmCachedFile){.path = tm_absolute_path(&cache->arena, cache->folder, *path)});
  }
  if (!(cache->is_warm = load(cache, jobs))) {
    TM_CLEAR(cache->probes);
    if (!cache->stored) tm_remove_unused(&cache->arena, root, "*");
  }
  TM_EACH(file, cache->files) arrput(cache->stamps, file->stamp);
  tm_watch_begin(&cache->arena);
  return cache;
}

TmCachedFile *tm_cached_file(TmCache *cache, size_t position) { return &cache->files[position]; }

static bool has_settled(const TmCache *cache, const struct stat *status) {
  return status->st_ctime + SETTLING_SECONDS < cache->start &&
         status->st_mtime + SETTLING_SECONDS < cache->start;
}

void tm_cache_note_text(TmCache *cache, TmCachedFile *file, const TmSource *source,
                        TmVocabulary vocabulary) {
  uint64_t hash = source ? tm_name_hash(tm_source_all(source)) : 0;
  TmStamp stamp = cache->stamps[file - cache->files] =
      source ? tm_stamp(&source->status) : tm_stamp_at(file->path);
  if (!source || !has_settled(cache, &source->status)) stamp = 0;
  file->is_edited = hash != file->text_hash;
  if (file->is_edited || stamp != file->stamp) cache->has_news = true;
  file->text_hash = hash;
  file->stamp = stamp;
  file->sketch.vocabulary = vocabulary;
  if (file->is_edited) file->sketch.definitions = (TmDefinitions){0};
}

// A vocabulary would not do: of the thousands of words that were sought, it seems to hold a few.
static void find_mentions(const TmCache *cache, const TmModule *module, TmEditedFile *edit) {
  TmStr text = tm_source_all(module->host ? module->host : module->source);
  TmMemo seen = {0};
  for (size_t at = 0, end; at < text.len; at = end + 1) {
    end = tm_skip_word(text.at, at);
    TmSought word = {{text.at + at, end - at}, edit->language, edit->is_test ? TM_AS_ANY_TEXT : 0};
    TmAnswer *met = end > at ? tm_memo(&seen, __func__, NULL, word.text) : NULL;
    if (!met || met->is_known) continue;
    for (tm_remember(met, true); word.kind <= TM_AS_ANY_TEXT; word.kind++)
      if (tm_is_sought(cache->dependences, tm_mention_key(word)) &&
          (word.kind >= TM_AS_WORD || tm_bears_on_callers(module, word)))
        arrput(edit->mentions, tm_mention_key(word));
  }
  tm_memo_free(&seen);
}

static TmEditedFile describe_edit(TmCache *cache, TmCodebase *codebase, TmCachedFile *file) {
  const TmModule *module = tm_module_at(&(TmView){.codebase = codebase}, file->path);
  file->sketch.definitions = tm_definitions_at(codebase, file->path, &cache->arena);
  TmEditedFile edit = {tm_name_hash(tm_str(file->path)), tm_language_of(file->path),
                       module && tm_is_test(codebase, module->host ? module->host : module->source),
                       file->old_definitions, .after = file->sketch.definitions};
  if (module) find_mentions(cache, module, &edit);
  return edit;
}

void tm_cache_drop_stale(TmCache *cache, TmCodebase *codebase) {
  TmEditedFile *edits = NULL;
  size_t count = 0;
  TM_EACH(file, cache->files) count += file->is_edited;
  bool starts_afresh = !cache->is_warm || count > MOST_EDITS;
  TM_EACH(file, cache->files)
    if (file->is_edited && !starts_afresh) arrput(edits, describe_edit(cache, codebase, file));
  if (starts_afresh) TM_CLEAR(cache->dependences);
  TmTopic *stale = !edits ? NULL : tm_drop_stale(&cache->dependences, edits);
  TM_EACH(file, cache->files)
    if (starts_afresh ||
        tm_is_among(stale, tm_topic(TM_REPORT_OF, tm_name_hash(tm_str(file->path)))))
      file->report = (TmStr){0};
  arrfree(stale);
  TM_EACH(edit, edits) arrfree(edit->mentions);
  arrfree(edits);
}

// Reads of the project's files are in the traces. Returns false if one has changed meanwhile, or
// if another file may yet change unseen.
static bool add_probes(TmCache *cache, const TmProbe *probes) {
  TmMemo known = {0};
  TM_EACH(file, cache->files) tm_memo(&known, "file", NULL, tm_str(file->path))->found = file;
  static const char kinds[2];
  TM_EACH(probe, cache->probes)
    tm_memo(&known, &kinds[probe->was_read], NULL, tm_str(probe->path))->found = probe;
  TmProbe *added = NULL;
  bool is_steady = true;
  TM_EACH(probe, probes) {
    const TmCachedFile *file =
        probe->was_read
            ? tm_memo(&known, "file", NULL,
                      tm_str(tm_absolute_path(&cache->arena, cache->folder, probe->path)))
                  ->found
            : NULL;
    const TmProbe *old = tm_memo(&known, &kinds[probe->was_read], NULL, tm_str(probe->path))->found;
    struct stat status;
    if (file)
      is_steady &= probe->answer == cache->stamps[file - cache->files];
    else if (probe->was_read && stat(probe->path, &status) == 0)
      is_steady &= has_settled(cache, &status);
    if (!file && (!old || old->answer != probe->answer)) arrput(added, *probe);
  }
  TM_EACH(probe, added) arrput(cache->probes, *probe);
  arrfree(added);
  tm_memo_free(&known);
  return is_steady;
}

void tm_cache_note_definitions(TmCache *cache, TmCodebase *codebase) {
  TM_EACH(file, cache->files)
    if (!file->sketch.definitions.at)
      file->sketch.definitions = tm_definitions_at(codebase, file->path, &cache->arena);
}

void tm_cache_close(TmCache *cache, const TmTrace *traces) {
  TmProbe *probes = tm_watch_end();
  if (!cache->is_warm) malloc_trim(0); // the other threads' free memory is of no use to this one
  TM_EACH(file, cache->files) cache->has_news |= file->new_report != NULL;
  if (cache->has_news && add_probes(cache, probes)) {
    TM_EACH(trace, traces)
      TM_EACH(each, trace->dependences) arrput(cache->dependences, *each);
    tm_tidy_dependences(&cache->dependences);
    save(cache);
  }
  TM_EACH(file, cache->files) {
    arrfree(file->new_report);
    tm_vocabulary_free(&file->sketch.vocabulary);
  }
  arrfree(probes);
  arrfree(cache->stored);
  arrfree(cache->files);
  arrfree(cache->probes);
  arrfree(cache->dependences);
  arrfree(cache->stamps);
  tm_arena_free(&cache->arena);
  free(cache);
}
