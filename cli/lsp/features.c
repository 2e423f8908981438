#include "cli/lsp/features.h"

#include "base/paths.h"
#include "cli/lsp/positions.h"
#include "cli/uri.h"

enum { LSP_ERROR = 1, LSP_WARNING = 2 };

static TmFinding *findings_of(const TmInspection *inspection) {
  return inspection->file ? inspection->file->result.report.findings : NULL;
}

static TmCursor cursor_in(const TmInspection *inspection) {
  return (TmCursor){.source = inspection->file ? inspection->file->result.rewrite.original : NULL};
}

static json_t *diagnostic(const TmDocument *document, TmCursor *cursor, const TmFinding *finding) {
  TmArena arena = {0};
  json_t *related = finding->notes ? json_array() : NULL;
  TM_EACH(note, finding->notes) {
    const char *uri = strcmp(note->path, document->path) == 0
                          ? document->uri
                          : tm_path_to_uri(&arena, tm_physical_path(&arena, note->path));
    json_array_append_new(related, json_pack("{s:{s:s, s:o}, s:o}", "location", "uri", uri, "range",
                                             tm_lsp_range_in_line(note->line, note->position),
                                             "message", tm_json_text(tm_str(note->message))));
  }
  json_t *object = json_pack(
      "{s:o, s:i, s:s, s:s, s:o, s:o*}", "range", tm_lsp_range(cursor, finding->span), "severity",
      finding->severity == TM_WARNING ? LSP_WARNING : LSP_ERROR, "code", finding->rule->name,
      "source", "tensormod", "message", tm_json_text(tm_str(tm_full_message(&arena, finding))),
      "relatedInformation", related);
  tm_arena_free(&arena);
  return object;
}

json_t *tm_lsp_diagnostics(TmWorkspace *workspace, TmDocument *document) {
  const TmInspection *inspection = tm_inspect(workspace, document);
  json_t *list = json_array();
  // A file that could not be checked must not look clean.
  if (inspection->problem.message[0])
    json_array_append_new(list, json_pack("{s:o, s:i, s:s, s:o}", "range",
                                          tm_lsp_range_in_line("", (TmPosition){1, 1}), "severity",
                                          LSP_ERROR, "source", "tensormod", "message",
                                          tm_json_text(tm_str(inspection->problem.message))));
  TmCursor cursor = cursor_in(inspection);
  TmFinding *findings = findings_of(inspection);
  TM_EACH(finding, findings) json_array_append_new(list, diagnostic(document, &cursor, finding));
  return list;
}

static void add_edit(json_t *edits, TmCursor *cursor, TmSpan span, TmStr text) {
  json_array_append_new(edits, json_pack("{s:o, s:o}", "range", tm_lsp_range(cursor, span),
                                         "newText", tm_json_text(text)));
}

static json_t *action(const TmDocument *document, const char *kind, const char *title,
                      json_t *edits) {
  return json_pack("{s:o, s:s, s:{s:{s:o}}}", "title", tm_json_text(tm_str(title)), "kind", kind,
                   "edit", "changes", document->uri, edits);
}

// A withheld fix is offered too, since a person picks it, but its title says what it risks.
static json_t *quick_fix(const TmDocument *document, TmCursor *cursor, const TmFinding *finding) {
  TmArena arena = {0};
  json_t *edits = json_array();
  TmEdit *sorted = NULL;
  tm_merge_edits(&sorted, finding->fix.edits);
  TM_EACH(edit, sorted) add_edit(edits, cursor, edit->span, tm_str(edit->text));
  bool applies = tm_fix_applies(document->inspection.file->settings, &finding->fix);
  const char *what = finding->help ? finding->help : finding->message,
             *title = applies ? tm_format(&arena, "tensormod: %s", what)
                              : tm_format(&arena, "tensormod (unsafe): %s; %s", what,
                                          finding->fix.reason ? finding->fix.reason
                                                              : "it may change behaviour");
  json_t *object = action(document, "quickfix", title, edits);
  json_object_set_new(object, "isPreferred", json_boolean(applies));
  json_object_set_new(object, "diagnostics",
                      json_pack("[o]", diagnostic(document, cursor, finding)));
  arrfree(sorted);
  tm_arena_free(&arena);
  return object;
}

static void add_fix_all(json_t *actions, TmWorkspace *workspace, const TmDocument *document) {
  TmInspection fixed = tm_inspect_fixed(workspace, document);
  if (fixed.file && fixed.file->result.fixed) {
    const TmRewrite *rewrite = &fixed.file->result.rewrite;
    TmCursor cursor = cursor_in(&fixed);
    json_t *edits = json_array();
    TM_EACH(change, rewrite->changes)
      add_edit(edits, &cursor, change->before, tm_source_text(rewrite->current, change->after));
    json_array_append_new(actions, action(document, TM_FIX_ALL_KIND, "tensormod: fix all", edits));
  }
  tm_inspection_free(&fixed);
}

static bool is_wanted(const json_t *parameters, const char *kind) {
  const json_t *only = json_object_get(json_object_get(parameters, "context"), "only"), *wanted;
  size_t index;
  json_array_foreach(only, index, wanted) {
    size_t len = json_string_length(wanted);
    if (!len || (strncmp(kind, json_string_value(wanted), len) == 0 && len <= strlen(kind) &&
                 (!kind[len] || kind[len] == '.')))
      return true;
  }
  return !json_array_size(only);
}

json_t *tm_lsp_code_actions(TmWorkspace *workspace, TmDocument *document,
                            const json_t *parameters) {
  const TmInspection *inspection = tm_inspect(workspace, document);
  TmFinding *findings = findings_of(inspection);
  json_t *actions = json_array();
  if (!arrlen(findings) || document->may_lag) return actions;
  TmCursor cursor = cursor_in(inspection);
  const json_t *range = json_object_get(parameters, "range");
  // Whole lines, so that the cursor need not be on the name.
  uint32_t first = tm_source_position(cursor.source,
                                      tm_lsp_offset(cursor.source, json_object_get(range, "start")))
                       .line,
           last = tm_source_position(cursor.source,
                                     tm_lsp_offset(cursor.source, json_object_get(range, "end")))
                      .line;
  bool wants_quick_fixes = is_wanted(parameters, "quickfix"), can_fix = false;
  TM_EACH(finding, findings) {
    can_fix |= tm_fix_applies(inspection->file->settings, &finding->fix);
    if (wants_quick_fixes && finding->fix.edits && first <= finding->position.line &&
        finding->position.line <= last)
      json_array_append_new(actions, quick_fix(document, &cursor, finding));
  }
  if (can_fix && is_wanted(parameters, TM_FIX_ALL_KIND)) add_fix_all(actions, workspace, document);
  return actions;
}

json_t *tm_lsp_hover(TmWorkspace *workspace, TmDocument *document, const json_t *parameters) {
  const TmInspection *inspection = tm_inspect(workspace, document);
  TmFinding *findings = findings_of(inspection);
  if (!arrlen(findings)) return NULL;
  TmCursor cursor = cursor_in(inspection);
  uint32_t offset = tm_lsp_offset(cursor.source, json_object_get(parameters, "position"));
  char *text = NULL;
  TmSpan span = {0};
  TM_EACH(finding, findings) {
    if (!tm_span_has(finding->span, offset)) continue;
    const TmRule *rule = finding->rule;
    tm_appendf(&text, "%s## %s\n\n%s.\n\n%s", text ? "\n" : "", rule->name, rule->summary,
               rule->details);
    span = finding->span;
  }
  json_t *hover =
      text ? json_pack("{s:{s:s, s:o}, s:o}", "contents", "kind", "markdown", "value",
                       tm_json_text(tm_buffer_str(text)), "range", tm_lsp_range(&cursor, span))
           : NULL;
  arrfree(text);
  return hover;
}
