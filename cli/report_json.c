#include "cli/report.h"

static json_t *text_or_null(const char *text) {
  return text ? tm_json_text(tm_str(text)) : json_null();
}

static json_t *describe_fix(TmSource *source, const TmFix *fix) {
  static const char *const grades[] = {"safe", "if-strided", "unsafe", "none"};
  json_t *edits = json_array();
  TmEdit *sorted = NULL;
  tm_merge_edits(&sorted, fix->edits);
  TM_EACH(edit, sorted) {
    TmPosition start = tm_source_position(source, edit->span.start),
               end = tm_source_position(source, edit->span.end);
    json_array_append_new(edits,
                          json_pack("{s:i, s:i, s:i, s:i, s:o}", "line", start.line, "column",
                                    start.column, "end_line", end.line, "end_column", end.column,
                                    "text", text_or_null(edit->text)));
  }
  arrfree(sorted);
  return json_pack("{s:s, s:o, s:o, s:o}", "grade", grades[fix->grade], "reason",
                   text_or_null(fix->reason), "flag", text_or_null(tm_flag_for(fix->grade)),
                   "edits", edits);
}

static json_t *describe(const TmRunFile *file, const TmFinding *finding) {
  TmSource *source = file->result.rewrite.current;
  json_t *notes = json_array();
  TM_EACH(note, finding->notes)
    json_array_append_new(notes,
                          json_pack("{s:o, s:i, s:i, s:o}", "path", text_or_null(note->path),
                                    "line", note->position.line, "column", note->position.column,
                                    "message", text_or_null(note->message)));
  TmPosition end = tm_source_position(source, finding->span.end);
  return json_pack("{s:s, s:s, s:o, s:i, s:i, s:i, s:i, s:o, s:o, s:o, s:o}", "rule",
                   finding->rule->name, "severity", tm_severity_name(finding->severity), "path",
                   text_or_null(file->path), "line", finding->position.line, "column",
                   finding->position.column, "end_line", end.line, "end_column", end.column,
                   "message", text_or_null(finding->message), "help", text_or_null(finding->help),
                   "notes", notes, "fix", describe_fix(source, &finding->fix));
}

void tm_write_json(const TmOutput *output, const TmRun *run) {
  size_t count = 0;
  TM_EACH(file, run->files)
    TM_EACH(finding, file->result.report.findings)
      tm_write_json_item(output->stream, describe(file, finding), &count);
  tm_end_json_array(output->stream, count);
}
