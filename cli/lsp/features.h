// Findings in the protocol's terms. Each result is a new reference.
#pragma once

#include "cli/lsp/workspace.h"

#define TM_FIX_ALL_KIND "source.fixAll.tensormod"

json_t *tm_lsp_diagnostics(TmWorkspace *workspace, TmDocument *document);
json_t *tm_lsp_code_actions(TmWorkspace *workspace, TmDocument *document, const json_t *parameters);
// NULL away from any finding.
json_t *tm_lsp_hover(TmWorkspace *workspace, TmDocument *document, const json_t *parameters);
