// GitHub's workflow commands and GitLab's code quality report.
#include "base/paths.h"
#include "cli/report.h"

static void write_escaped(FILE *stream, const char *text, const char *special) {
  for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
    if (strchr(special, *at))
      fprintf(stream, "%%%02X", *at);
    else
      tm_write_plain(stream, (TmStr){(const char *)at, 1});
  }
}

static void write_annotation(FILE *stream, TmArena *arena, const TmRunFile *file, const char *path,
                             const TmFinding *finding) {
  static const char in_message[] = "%\r\n", in_property[] = "%\r\n:,";
  TmPosition start = finding->position,
             end = tm_source_position(file->result.rewrite.current, finding->span.end);
  fprintf(stream, "::%s title=tensormod (%s),file=", tm_severity_name(finding->severity),
          finding->rule->name);
  write_escaped(stream, path, in_property);
  fprintf(stream, ",line=%u,endLine=%u", start.line, end.line);
  if (start.line == end.line) fprintf(stream, ",col=%u,endColumn=%u", start.column, end.column);
  // The log shows only the message, so the place is said again.
  fputs("::", stream);
  write_escaped(stream,
                tm_format(arena, "%s:%u:%u: %s: %s", path, start.line, start.column,
                          finding->rule->name, tm_full_message(arena, finding)),
                in_message);
  TM_EACH(note, finding->notes)
    write_escaped(stream,
                  tm_format(arena, "\nnote: %s:%u: %s", tm_portable_path(arena, note->path),
                            note->position.line, note->message),
                  in_message);
  putc('\n', stream);
}

void tm_write_github(const TmOutput *output, const TmRun *run) {
  TM_EACH(file, run->files) {
    if (!arrlen(file->result.report.findings)) continue;
    TmArena arena = {0};
    const char *path = tm_portable_path(&arena, file->path);
    TM_EACH(finding, file->result.report.findings)
      write_annotation(output->stream, &arena, file, path, finding);
    tm_arena_free(&arena);
  }
}

void tm_write_gitlab(const TmOutput *output, const TmRun *run) {
  size_t count = 0;
  TM_EACH(file, run->files) {
    if (!arrlen(file->result.report.findings)) continue;
    TmArena arena = {0};
    const char *path = tm_portable_path(&arena, file->path),
               **prints = tm_fingerprints(&arena, file, path);
    for (size_t i = 0; i < arrlenu(prints); i++) {
      const TmFinding *finding = &file->result.report.findings[i];
      json_t *issue = json_pack(
          "{s:s, s:o, s:s, s:s, s:{s:o, s:{s:i}}}", "check_name", finding->rule->name,
          "description", tm_json_text(tm_str(finding->message)), "severity",
          finding->severity == TM_WARNING ? "minor" : "major", "fingerprint", prints[i], "location",
          "path", tm_json_text(tm_str(path)), "lines", "begin", finding->position.line);
      tm_write_json_item(output->stream, issue, &count);
    }
    arrfree(prints);
    tm_arena_free(&arena);
  }
  tm_end_json_array(output->stream, count);
}
