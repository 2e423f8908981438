// What the readers of notebooks, of derivatives.yaml and of CMake share with embedded.c.
#pragma once

#include "analyzer/text/source.h"

typedef struct {
  const TmSource *host;
  char *text;        // stb_ds arrays of one length
  uint32_t *origins; // where each byte lies in the host
} TmExtract;

// Appends text that stands at `origin` in the host, or is made up there.
void tm_extract_at(TmExtract *extract, TmStr text, uint32_t origin);

// Returns why the notebook cannot be read, or NULL.
const char *tm_extract_cells(TmExtract *extract);
void tm_extract_formulas(TmExtract *extract);
void tm_extract_commands(TmExtract *extract);
