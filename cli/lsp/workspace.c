#include "cli/lsp/workspace.h"

#include "base/files.h"
#include "base/paths.h"
#include "cli/uri.h"

void tm_workspace_refresh(TmWorkspace *workspace) {
  tm_codebase_free(workspace->codebase);
  workspace->codebase = NULL;
  TM_EACH(document, workspace->documents)
    (*document)->is_stale = true, (*document)->is_published = false;
}

void tm_workspace_free(TmWorkspace *workspace) {
  while (arrlen(workspace->documents)) tm_close_document(workspace, workspace->documents[0]);
  tm_codebase_free(workspace->codebase);
  arrfree(workspace->documents);
  arrfree(workspace->project_root);
}

TmDocument *tm_find_document(const TmWorkspace *workspace, const char *uri) {
  TM_EACH(document, workspace->documents)
    if (strcmp((*document)->uri, uri) == 0) return *document;
  return NULL;
}

TmDocument *tm_open_document(TmWorkspace *workspace, const char *uri, const char *language) {
  TmDocument *document = tm_find_document(workspace, uri);
  if (document) return document;
  TmArena arena = {0};
  const char *path = tm_uri_to_path(&arena, uri);
  if (!path)
    path = strcmp(language, "python") == 0                    ? "untitled.py"
           : tm_str_in(tm_str(language), "cpp cuda cuda-cpp") ? "untitled.cpp"
                                                              : "";
  if (!tm_language_of(path)) {
    tm_arena_free(&arena);
    return NULL;
  }
  document = tm_alloc(sizeof *document);
  document->uri = tm_copy(&arena, tm_str(uri));
  document->path = path;
  document->arena = arena;
  arrput(workspace->documents, document);
  return document;
}

void tm_close_document(TmWorkspace *workspace, TmDocument *document) {
  for (ptrdiff_t i = 0; i < arrlen(workspace->documents); i++)
    if (workspace->documents[i] == document) arrdelswap(workspace->documents, i);
  tm_set_text(document, NULL, NULL);
  tm_inspection_free(&document->inspection);
  tm_arena_free(&document->arena);
  free(document);
}

void tm_set_text(TmDocument *document, json_t *text, json_t *version) {
  json_decref(document->text);
  json_decref(document->version);
  document->text = json_incref(text);
  document->version = json_incref(version);
  document->is_stale = true;
  document->is_published = document->may_lag = false;
}

static TmCodebase *codebase_of(TmWorkspace *workspace, const char *path) {
  TmArena arena = {0};
  const char *checkout = tm_checkout_of(&arena, path);
  TmStr root = tm_str(checkout ? checkout : tm_parent(&arena, path));
  if (!workspace->codebase || !tm_str_equal(root, tm_buffer_str(workspace->project_root))) {
    tm_codebase_free(workspace->codebase);
    workspace->codebase = tm_codebase_new(&path, 1);
    TM_CLEAR(workspace->project_root);
    tm_append(&workspace->project_root, root);
  }
  tm_arena_free(&arena);
  return workspace->codebase;
}

// The configuration is read each time, so that an edit to it needs no restart.
static TmInspection inspect(TmWorkspace *workspace, const TmDocument *document, bool fixes) {
  TmInspection inspection = {0};
  TmSettings settings = workspace->options->settings;
  inspection.config = tm_config_new(&workspace->options->config_flags, document->path, &settings,
                                    &inspection.problem);
  // Clang is too slow for each keystroke.
  settings.clang = TM_CLANG_NEVER;
  settings.jobs = 1;
  TmStr text = {json_string_value(document->text), json_string_length(document->text)};
  TmJob job = {.paths = &document->path,
               .path_count = 1,
               .fixes = fixes,
               .text = &text,
               .codebase = codebase_of(workspace, document->path)};
  if (!inspection.config || !tm_run_job(&inspection.run, &settings, job, &inspection.problem) ||
      !arrlen(inspection.run.files))
    return inspection;
  if (inspection.run.files->problem)
    tm_fail(&inspection.problem, "%s", inspection.run.files->problem);
  else
    inspection.file = inspection.run.files;
  return inspection;
}

const TmInspection *tm_inspect(TmWorkspace *workspace, TmDocument *document) {
  if (document->is_stale) {
    tm_inspection_free(&document->inspection);
    document->inspection = inspect(workspace, document, false);
    document->is_stale = false;
  }
  return &document->inspection;
}

TmInspection tm_inspect_fixed(TmWorkspace *workspace, const TmDocument *document) {
  return inspect(workspace, document, true);
}

void tm_inspection_free(TmInspection *inspection) {
  tm_run_free(&inspection->run);
  tm_config_free(inspection->config);
}
