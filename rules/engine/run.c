#include "rules/engine/run.h"

#include "base/parallel.h"
#include "rewriters/save.h"

typedef struct {
  TmRun *run;
  TmJob job;
  TmProject *project;
  TmLinter *linters; // stb_ds arrays: one for each thread
  TmRunFile **queue; // the files with trigger words
} Work;

static void scan(void *context, size_t index, int worker) {
  Work *work = context;
  TmRunFile *file = &work->run->files[index];
  TmError err;
  TmSource *source = tm_source_read(file->path, &err);
  if (!source) {
    tm_append(&file->problem, tm_str(err.message));
    return;
  }
  TmVocabulary vocabulary;
  tm_scan_words(source, work->linters[worker].words, &file->hits, &vocabulary);
  tm_project_note(work->project, file->path, &source->status, vocabulary);
  if (file->hits)
    file->result.rewrite = tm_rewrite_begin(source);
  else
    tm_source_free(source);
}

static const TmSource *source_of(const void *queued) {
  return (*(TmRunFile *const *)queued)->result.rewrite.original;
}

static bool is_same_file(const TmSource *a, const TmSource *b) {
  return a->status.st_dev == b->status.st_dev && a->status.st_ino == b->status.st_ino;
}

// Largest first, so that no core is left with a long tail. Links to one file come together.
static int compare_queued(const void *left, const void *right) {
  const TmSource *a = source_of(left), *b = source_of(right);
  if (a->size != b->size) return a->size > b->size ? -1 : 1;
  if (a->status.st_ino != b->status.st_ino) return a->status.st_ino < b->status.st_ino ? -1 : 1;
  return strcmp(a->path, b->path);
}

static void fill_queue(Work *work) {
  TM_EACH(file, work->run->files)
    if (file->hits) arrput(work->queue, file);
  TM_SORT(work->queue, compare_queued);
  size_t kept = 0;
  TM_EACH(file, work->queue) {
    if (!kept || !is_same_file(source_of(file), source_of(&work->queue[kept - 1]))) {
      work->queue[kept++] = *file;
      continue;
    }
    arrput(work->queue[kept - 1]->other_paths, (*file)->path);
    tm_rewrite_free(&(*file)->result.rewrite);
  }
  arrsetlen(work->queue, kept);
}

static void analyse(void *context, size_t index, int worker) {
  Work *work = context;
  const TmLinter *linter = &work->linters[worker];
  TmRunFile *file = work->queue[index];
  TmFileResult *result = &file->result;
  *result = (work->job.fixes ? tm_fix_source : tm_check_source)(linter, result->rewrite.original,
                                                                file->hits);
  if (result->report.refusal)
    tm_appendf(&file->problem, "cannot analyse %s: %s", file->path, result->report.refusal);
  else if (result->clang == TM_CLANG_UNAVAILABLE && linter->settings->clang == TM_CLANG_ALWAYS)
    tm_appendf(&file->problem, "cannot ask Clang about %s: %s", file->path, result->clang_problem);
  if (!arrlen(result->report.findings) && !result->fixed) tm_rewrite_free(&result->rewrite);
  arrfree(file->hits);
  if (work->job.progress) work->job.progress->done++;
}

bool tm_run_job(TmRun *run, const TmSettings *settings, TmJob job, TmError *err) {
  *run = (TmRun){0};
  int release = settings->release == TM_CURRENT_RELEASE ? 0 : settings->release;
  TmClang *clang = settings->clang == TM_CLANG_NEVER
                       ? NULL
                       : tm_clang_new(settings->compile_commands, release, err);
  if (!clang && settings->clang != TM_CLANG_NEVER) return false;
  for (size_t i = 0; i < job.path_count; i++) tm_discover(&run->list, job.paths[i]);
  tm_file_list_sort(&run->list);
  TM_EACH(path, run->list.paths) arrput(run->files, ((TmRunFile){.path = *path}));

  Work work = {run, job, tm_project_new(job.paths, job.path_count), NULL, NULL};
  TmWordSet *words = tm_trigger_words(settings);
  for (int i = 0; i < settings->jobs; i++)
    arrput(work.linters, ((TmLinter){settings, words, tm_library_new(work.project), clang}));
  tm_parallel_for(arrlenu(run->files), settings->jobs, scan, &work);
  fill_queue(&work);
  if (job.progress) job.progress->total = arrlenu(work.queue);
  tm_parallel_for(arrlenu(work.queue), settings->jobs, analyse, &work);

  TM_EACH(linter, work.linters) tm_library_free(linter->library);
  arrfree(work.linters);
  arrfree(work.queue);
  tm_word_set_free(words);
  tm_project_free(work.project);
  tm_clang_free(clang);
  return true;
}

static void save(void *context, size_t index, int worker) {
  (void)worker;
  TmRunFile *file = &((TmRun *)context)->files[index];
  TmError err;
  if (!file->result.fixed || tm_save(&file->result.rewrite, file->other_paths, &err)) return;
  tm_append(&file->problem, tm_str(err.message));
  tm_file_result_free(&file->result);
  file->result.fixed = 0;
}

// Writing comes last, so that every file was analysed beside the others' old text.
void tm_run_save(TmRun *run, const TmSettings *settings) {
  tm_parallel_for(arrlenu(run->files), settings->jobs, save, run);
}

void tm_run_free(TmRun *run) {
  TM_EACH(file, run->files) {
    tm_file_result_free(&file->result);
    arrfree(file->other_paths);
    arrfree(file->problem);
    arrfree(file->hits);
  }
  arrfree(run->files);
  tm_file_list_free(&run->list);
}
