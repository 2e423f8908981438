// The files that are open in the editor, and what is known about them.
#pragma once

#include "cli/options.h"

// One run over a document's text, with the configuration that its settings come from.
typedef struct {
  TmConfig *config;
  TmRun run;
  const TmRunFile *file; // NULL if it is excluded, or there is a problem
  TmError problem;       // empty if there is none
} TmInspection;

typedef struct {
  const char *uri, *path;
  json_t *text, *version; // as the client sent them
  bool is_stale, is_published;
  bool may_lag; // a message that could not be read may have changed it
  TmInspection inspection;
  TmArena arena;
} TmDocument;

// Set `options` and zero the rest.
typedef struct {
  const TmOptions *options;
  TmDocument **documents; // stb_ds array
  TmCodebase *codebase;   // of the document last inspected, kept while the user types
  char *project_root;     // a buffer
} TmWorkspace;

void tm_workspace_free(TmWorkspace *workspace);
// Files on disk have changed, so every document needs another look.
void tm_workspace_refresh(TmWorkspace *workspace);

// NULL if it is not open.
TmDocument *tm_find_document(const TmWorkspace *workspace, const char *uri);
// NULL if it is in no language of ours.
TmDocument *tm_open_document(TmWorkspace *workspace, const char *uri, const char *language);
void tm_close_document(TmWorkspace *workspace, TmDocument *document);
void tm_set_text(TmDocument *document, json_t *text, json_t *version);

// The findings in the document's present text.
const TmInspection *tm_inspect(TmWorkspace *workspace, TmDocument *document);
// The same after `fix`. The caller frees it.
TmInspection tm_inspect_fixed(TmWorkspace *workspace, const TmDocument *document);
void tm_inspection_free(TmInspection *inspection);
