#include "rules/engine/run.h"

#include "base/deadline.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/paths.h"
#include "rewriters/save.h"
#include "rules/engine/changes.h"
#include "rules/engine/packed_report.h"
#include "rules/engine/scan.h"

static bool is_same_file(const TmRunFile *a, const TmRunFile *b) {
  return a->status.st_dev == b->status.st_dev && a->status.st_ino == b->status.st_ino;
}

// Largest first, so that no core is left with a long tail. Links to one file come together.
static int compare_queued(const void *left, const void *right) {
  const TmRunFile *a = *(TmRunFile *const *)left, *b = *(TmRunFile *const *)right;
  if (a->status.st_size != b->status.st_size) return a->status.st_size > b->status.st_size ? -1 : 1;
  if (a->status.st_ino != b->status.st_ino) return a->status.st_ino < b->status.st_ino ? -1 : 1;
  return strcmp(a->path, b->path);
}

// A link must not lead a rewrite into excluded code.
static bool links_to_excluded(const TmRunFile *file) {
  struct stat status;
  TmSettings target = *file->settings;
  if (!target.by_path || lstat(file->path, &status) != 0 || !S_ISLNK(status.st_mode)) return false;
  TmArena arena = {0};
  TmError ignored;
  const char *real = tm_real_path(&arena, file->path);
  bool is_excluded =
      real && target.by_path->adjust(target.by_path, real, &target, &ignored) && target.is_excluded;
  tm_arena_free(&arena);
  return is_excluded;
}

static void fill_queue(TmWork *work) {
  TM_EACH(file, work->run->files)
    if (file->is_queued && !(file->is_skipped = links_to_excluded(file))) arrput(work->queue, file);
  TM_SORT(work->queue, compare_queued);
  size_t kept = 0;
  TM_EACH(file, work->queue) {
    if (!kept || !is_same_file(*file, work->queue[kept - 1])) {
      work->queue[kept++] = *file;
      continue;
    }
    arrput(work->queue[kept - 1]->other_paths, (*file)->path);
    tm_rewrite_free(&(*file)->result.rewrite);
  }
  arrsetlen(work->queue, kept);
}

// A file's shard follows from its name in the project alone. So it is the same on every machine,
// and while other shards rewrite their files.
static void keep_shard(TmWork *work, TmShard shard) {
  TmArena arena = {0};
  const char *here = tm_physical_path(&arena, "."),
             *first = tm_absolute_path(&arena, here, work->job.paths[0]),
             *top = tm_find_upwards(&arena, first, ".git");
  if (!top) top = tm_path_below(here, first) ? here : first;
  TM_EACH(file, work->run->files) {
    const char *path = tm_absolute_path(&arena, here, file->path), *name = tm_path_below(top, path);
    uint64_t hash = strtoull(tm_cache_name(&arena, tm_str(name ? name : path)) + 16, NULL, 16);
    file->is_skipped |= (int)(hash % shard.count) + 1 != shard.index;
  }
  size_t kept = 0;
  TM_EACH(file, work->queue)
    if (!(*file)->is_skipped) work->queue[kept++] = *file;
  arrsetlen(work->queue, kept);
  tm_arena_free(&arena);
}

// Whatever was cut short may be wrong: the findings, the fixes, and what was learnt of other files.
static void abandon_late(const TmLinter *linter, TmRunFile *file) {
  TmError err;
  tm_fail(&err, "cannot analyse %s: it takes more than %d s of CPU; --time-limit allows more",
          file->path, file->settings->seconds);
  TM_CLEAR(file->problem);
  tm_run_abandon(file, &err);
  tm_library_trim(linter->library);
}

static void analyse(void *context, size_t index, int worker) {
  TmWork *work = context;
  TmRunFile *file = work->queue[index];
  TmLinter *linter = &work->linters[worker];
  linter->settings = file->settings;
  TmFileResult *result = &file->result;
  TmCachedFile *cached = work->cache ? tm_cached_file(work->cache, file - work->run->files) : NULL;
  if (cached && cached->report.len && tm_is_packed_clean(cached->report) &&
      !tm_runs(file->settings, "unused-suppression")) {
    tm_rewrite_free(&result->rewrite);
    result->report = tm_unpack_report(cached->report);
    return;
  }
  TmError err;
  TmSource *source =
      result->rewrite.original ? result->rewrite.original : tm_source_read(file->path, &err);
  if (!source) {
    tm_run_abandon(file, &err);
    return;
  }
  tm_share_open_text(work->codebase, source);
  tm_deadline_start(file->settings->seconds);
  tm_trace = cached ? &work->traces[worker] : NULL;
  if (cached) tm_trace->topic = tm_topic(TM_REPORT_OF, tm_name_hash(tm_str(cached->path)));
  *result = work->job.fixes ? tm_fix_source(linter, source, file->hits)
            : cached && cached->report.len
                ? tm_recall_source(linter, source, cached->report)
                : tm_check_source(linter, source, file->hits, cached ? &cached->new_report : NULL);
  tm_trace = NULL;
  if (result->report.refusal)
    tm_appendf(&file->problem, "cannot analyse %s: %s", file->path, result->report.refusal);
  else if (result->clang == TM_CLANG_UNAVAILABLE && linter->settings->clang == TM_CLANG_ALWAYS)
    tm_appendf(&file->problem, "cannot ask Clang about %s: %s", file->path, result->clang_problem);
  else if (result->fixed && file->settings->runs_clang_format &&
           result->rewrite.original->language == TM_CPP && !tm_format_result(linter, result, &err))
    tm_run_abandon(file, &err);
  if (tm_deadline_passed()) abandon_late(linter, file);
  tm_deadline_stop();
  if (cached && file->problem) arrfree(cached->new_report);
  if (!arrlen(result->report.findings) && !result->fixed) tm_rewrite_free(&result->rewrite);
  if (result->rewrite.current) tm_source_forget_lines(result->rewrite.current);
  arrfree(file->hits);
  if (work->job.progress) work->job.progress->done++;
}

static bool find_changes(TmRun *run, const TmSettings *settings, TmJob job, TmError *err) {
  if (!settings->since) return true;
  if (job.text) return tm_fail(err, "--since works on files, not on standard input");
  if (!(run->changes = tm_changes_since(settings->since, job.paths[0], err))) return false;
  for (size_t i = 0; i < job.path_count; i++)
    if (tm_exists(job.paths[i]) && !tm_changes_cover(run->changes, job.paths[i]))
      return tm_fail(err, "--since works in one git checkout, and %s is outside it", job.paths[i]);
  return true;
}

static bool list_files(TmRun *run, const TmSettings *settings, TmJob job, TmError *err) {
  if (!job.text)
    for (size_t i = 0; i < job.path_count; i++) tm_discover(&run->list, job.paths[i]);
  else if (tm_language_of(job.paths[0]))
    arrput(run->list.paths, job.paths[0]);
  else
    return tm_fail(err, "the extension of %s is not that of C++, CUDA, Python or a notebook",
                   job.paths[0]);
  tm_file_list_sort(&run->list);
  const TmSettings *last = NULL;
  TM_EACH(path, run->list.paths) {
    TmSettings own;
    memcpy(&own, settings, sizeof own);
    own.changes = run->changes;
    if (own.by_path && !own.by_path->adjust(own.by_path, *path, &own, err)) return false;
    // Unequal padding costs only a copy.
    if (!last || memcmp((const char *)last, (const char *)&own, sizeof own) != 0)
      last = tm_arena_copy(&run->list.arena, &own, sizeof own);
    arrput(run->files, ((TmRunFile){.path = *path, .settings = last}));
  }
  return true;
}

static void file_free(TmRunFile *file) {
  tm_file_result_free(&file->result);
  arrfree(file->other_paths);
  arrfree(file->problem);
  arrfree(file->hits);
}

static void drop_skipped(TmRun *run) {
  size_t kept = 0;
  TM_EACH(file, run->files) {
    if (file->is_skipped && !file->settings->is_excluded && !file->problem)
      arrput(run->set_aside, ((TmRunFile){.path = file->path, .settings = file->settings}));
    if (file->is_skipped)
      file_free(file);
    else
      run->files[kept++] = *file;
  }
  run->skipped = arrlenu(run->files) - kept;
  arrsetlen(run->files, kept);
}

bool tm_run_job(TmRun *run, const TmSettings *settings, TmJob job, TmError *err) {
  *run = (TmRun){0};
  if (!find_changes(run, settings, job, err) || !list_files(run, settings, job, err)) return false;
  int release = settings->release == TM_CURRENT_RELEASE ? 0 : settings->release;
  TmClang *clang = settings->clang == TM_CLANG_NEVER
                       ? NULL
                       : tm_clang_new(settings->compile_commands, release, err);
  if (!clang && settings->clang != TM_CLANG_NEVER) return false;

  TmCodebase *codebase = job.codebase ? job.codebase : tm_codebase_new(job.paths, job.path_count);
  TmWork work = {run, job, .codebase = codebase};
  TmSettings all = *settings;
  TM_EACH(file, run->files) all.rules |= file->settings->rules;
  TmWordSet *words = tm_trigger_words(&all);
  for (int i = 0; i < settings->jobs; i++)
    arrput(work.linters, ((TmLinter){settings, words, tm_library_new(tm_codebase_project(codebase)),
                                     codebase, clang}));
  tm_scan_files(&work, settings);
  fill_queue(&work);
  if (settings->shard.count) keep_shard(&work, settings->shard);
  if (job.progress) job.progress->total = arrlenu(work.queue);
  tm_parallel_for(arrlenu(work.queue), settings->jobs, analyse, &work);
  if (work.cache) tm_cache_note_definitions(work.cache, codebase);
  drop_skipped(run);

  TM_EACH(linter, work.linters) tm_library_free(linter->library);
  arrfree(work.linters);
  arrfree(work.queue);
  tm_word_set_free(words);
  if (!job.codebase) tm_codebase_free(codebase);
  // Last, so that it can use the memory that the codebase had.
  if (work.cache) tm_cache_close(work.cache, work.traces);
  TM_EACH(trace, work.traces) arrfree(trace->dependences);
  arrfree(work.traces);
  tm_clang_free(clang);
  return true;
}

void tm_run_abandon(TmRunFile *file, const TmError *err) {
  tm_append(&file->problem, tm_str(err->message));
  tm_file_result_free(&file->result);
  file->result.fixed = 0;
}

static void save(void *context, size_t index, int worker) {
  (void)worker;
  TmRunFile *file = &((TmRun *)context)->files[index];
  TmError err;
  if (file->result.fixed && !tm_save(&file->result.rewrite, file->other_paths, &err))
    tm_run_abandon(file, &err);
}

// Writing comes last, so that every file was analysed beside the others' old text.
void tm_run_save(TmRun *run, const TmSettings *settings) {
  tm_parallel_for(arrlenu(run->files), settings->jobs, save, run);
}

void tm_run_free(TmRun *run) {
  TM_EACH(file, run->files) file_free(file);
  arrfree(run->files);
  arrfree(run->set_aside);
  tm_changes_free(run->changes);
  tm_file_list_free(&run->list);
}
