#include "rules/engine/scan.h"

#include "base/deadline.h"
#include "base/packing.h"
#include "base/parallel.h"
#include "rules/engine/changes.h"
#include "rules/engine/rule_files.h"

static TmSource *read_source(const TmJob *job, const char *path, TmError *err) {
  if (!job->text) return tm_source_read(path, err);
  if (job->text->len > TM_MAX_FILE_BYTES || memchr(job->text->at, 0, job->text->len < 2 ? 0 : 2) ||
      tm_str_starts(*job->text, "\xFF\xFE") || tm_str_starts(*job->text, "\xFE\xFF")) {
    tm_fail(err, "cannot read %s: it is UTF-16, binary or larger than the limit of 64 MiB", path);
    return NULL;
  }
  TmSource *source = tm_source_new(path, *job->text);
  stat(path, &source->status);
  return source;
}

// Fills in the file's status, its hits and whether it is queued.
static TmSource *read_words(const TmWork *work, TmRunFile *file, int worker,
                            TmVocabulary *vocabulary) {
  TmError err;
  tm_watch_pause(true); // the cache hears of this read in its own way
  TmSource *source = read_source(&work->job, file->path, &err);
  tm_watch_pause(false);
  if (!source) {
    tm_append(&file->problem, tm_str(err.message));
    return NULL;
  }
  file->status = source->status;
  if (!file->settings) {
    tm_scan_words(source, NULL, NULL, vocabulary);
    return source;
  }
  TmLinter linter = work->linters[worker];
  linter.settings = file->settings;
  tm_deadline_start(file->settings->seconds);
  tm_find_hits(&linter, source, &file->hits, work->job.text ? NULL : vocabulary);
  tm_deadline_stop();
  file->is_queued = file->hits || tm_wants_file(file->settings, source) ||
                    tm_may_have_unused_suppressions(file->settings, source);
  return source;
}

static void scan(void *context, size_t index, int worker) {
  const TmWork *work = context;
  size_t given = arrlenu(work->run->files);
  TmRunFile other = {.path = index < given ? NULL : work->surroundings[index - given]},
            *file = other.path ? &other : &work->run->files[index];
  TmCachedFile *cached = work->cache ? tm_cached_file(work->cache, index) : NULL;
  TmVocabulary vocabulary = {0};
  TmSource *source = NULL;
  if (cached && cached->stamp && stat(file->path, &file->status) == 0 &&
      tm_stamp(&file->status) == cached->stamp) {
    vocabulary = cached->sketch.vocabulary;
    file->is_queued = cached->is_wanted;
  } else {
    source = read_words(work, file, worker, &vocabulary);
    if (cached) {
      tm_cache_note_text(work->cache, cached, source, vocabulary);
      cached->is_wanted = file->is_queued;
    }
  }
  vocabulary.is_borrowed = cached;
  if (vocabulary.bits)
    tm_project_note(
        tm_codebase_project(work->codebase), file->path, &file->status,
        (TmSketch){vocabulary, cached ? cached->sketch.definitions : (TmDefinitions){0}},
        !other.path);
  const TmChanges *changes = work->run->changes;
  file->is_skipped = other.path || file->settings->is_excluded ||
                     (changes && !tm_changed_file(changes, file->path));
  file->is_queued &= !file->is_skipped;
  // Most files wait only for the layout analysis, and reading them again costs less than keeping
  // them.
  if (source && file->is_queued && (file->hits || work->job.text))
    file->result.rewrite = tm_rewrite_begin(source);
  else
    tm_source_free(source);
  arrfree(other.problem);
}

// All that bears on a report before its findings are hidden.
static void put_settings(char **key, const TmSettings *settings) {
  TM_PUT(key, settings->rules);
  TM_PUT(key, settings->named);
  tm_appendf(key, "%d %d %d %d %d %d", settings->release, settings->assume_strided,
             settings->unsafe_fixes, settings->views_of_parameters, settings->spelling.format,
             settings->clang);
  tm_put_text(key, settings->spelling.cpp);
  tm_put_text(key, settings->spelling.python);
  tm_put_text(key, settings->contiguity_checks);
}

// Single files are checked in ever new groups, and often need nothing of the project.
static void open_cache(TmWork *work, const TmSettings *settings) {
  char *name = NULL, *key = NULL;
  bool has_folder = false;
  for (size_t i = 0; i < work->job.path_count; i++) {
    has_folder |= S_ISDIR(tm_kind_at(work->job.paths[i]));
    tm_put_text(&name, work->job.paths[i]);
  }
  put_settings(&name, settings);
  tm_append_rule_files(&key);
  const char **paths = NULL;
  TM_EACH(file, work->run->files) {
    arrput(paths, file->path);
    if (file != work->run->files && file->settings == file[-1].settings) continue;
    tm_put_text(&key, file->path);
    put_settings(&key, file->settings);
  }
  if (has_folder) {
    work->surroundings = tm_project_surroundings(tm_codebase_project(work->codebase), paths);
    TM_EACH(path, work->surroundings) arrput(paths, *path);
    work->cache = tm_cache_open(tm_buffer_str(name), tm_buffer_str(key), paths, settings->jobs);
  }
  for (int i = 0; work->cache && i < settings->jobs; i++) arrput(work->traces, (TmTrace){0});
  arrfree(paths);
  arrfree(name);
  arrfree(key);
}

void tm_scan_files(TmWork *work, const TmSettings *settings) {
  if (work->job.may_cache && !work->job.fixes && !work->job.text) open_cache(work, settings);
  tm_parallel_for(arrlenu(work->run->files) + arrlenu(work->surroundings), settings->jobs, scan,
                  work);
  if (work->cache) tm_cache_drop_stale(work->cache, work->codebase);
}
