// The default format: source, carets, the reason and the suggested edit.
#include "cli/report.h"

enum { MOST_ROUTINE = 10 };

static const char BOLD[] = "1", RED[] = "31", GREEN[] = "32", BLUE[] = "1;34", CYAN[] = "1;36";

typedef struct {
  const TmOutput *output;
  FILE *stream;
  const TmSettings *settings;
  TmSource *source;
  int gutter; // digits
} Page;

static void paint(const Page *page, const char *color, TmStr text) {
  if (page->output->color) fprintf(page->stream, "\033[%sm", color);
  tm_write_plain(page->stream, text);
  if (page->output->color) fputs("\033[0m", page->stream);
}

static void write_gutter(const Page *page, uint32_t line, const char *mark, const char *color) {
  char text[32];
  if (line)
    snprintf(text, sizeof text, "%*u %s", page->gutter, line, mark);
  else
    snprintf(text, sizeof text, "%*s %s", page->gutter, "", mark);
  paint(page, color, tm_str(text));
}

static void write_line(const Page *page, uint32_t line, const char *mark, const char *color,
                       TmStr text) {
  write_gutter(page, line, mark, color ? color : BLUE);
  if (text.len) putc(' ', page->stream);
  if (color)
    paint(page, color, text);
  else
    tm_write_plain(page->stream, text);
  putc('\n', page->stream);
}

static void write_label(const Page *page, const char *label, const char *text) {
  write_gutter(page, 0, "= ", BLUE);
  paint(page, CYAN, tm_str(label));
  fputs(": ", page->stream);
  tm_write_plain(page->stream, tm_str(text));
}

static void write_place(const Page *page, const char *path, TmPosition position) {
  fprintf(page->stream, "%*s", page->gutter, "");
  paint(page, BLUE, tm_str("--> "));
  tm_write_plain(page->stream, tm_str(path));
  fprintf(page->stream, ":%u:%u\n", position.line, position.column);
}

static void write_carets(const Page *page, const TmFinding *finding, TmSpan line,
                         const char *color) {
  char *carets = NULL;
  for (uint32_t at = line.start; at < finding->span.end && at < line.end;) {
    size_t len = tm_utf8_length(tm_source_text(page->source, (TmSpan){at, line.end}));
    arrput(carets, at >= finding->span.start ? '^' : page->source->text[at] == '\t' ? '\t' : ' ');
    at += len ? len : 1;
  }
  write_gutter(page, 0, "| ", BLUE);
  paint(page, color, tm_buffer_str(carets));
  putc('\n', page->stream);
  arrfree(carets);
}

static void write_lines(const Page *page, uint32_t first, const char *mark, const char *color,
                        TmStr text) {
  for (TmStr line; tm_str_split(&text, '\n', &line); first += first > 0) {
    line.len -= tm_str_ends(line, "\r");
    write_line(page, first, mark, color, line);
  }
}

static void write_edits(const Page *page, const TmFix *fix) {
  TmEdit *edits = NULL;
  tm_merge_edits(&edits, fix->edits);
  for (ptrdiff_t i = 0; i < arrlen(edits);) {
    TmSpan lines = {tm_source_line(page->source, edits[i].span.start).start, 0};
    do {
      TmSpan span = edits[i].span;
      bool takes_whole_lines = span.end > span.start && page->source->text[span.end - 1] == '\n';
      lines.end = takes_whole_lines ? span.end : tm_source_line(page->source, span.end).end;
    } while (++i < arrlen(edits) && edits[i].span.start <= lines.end);
    char *after = NULL;
    tm_apply_edits(&after, page->source, lines, edits);
    write_lines(page, tm_source_position(page->source, lines.start).line, "-", RED,
                tm_source_text(page->source, lines));
    write_lines(page, 0, "+", GREEN, tm_buffer_str(after));
    arrfree(after);
  }
  arrfree(edits);
}

static void write_fix(const Page *page, const TmFinding *finding) {
  const TmFix *fix = &finding->fix;
  if (finding->help) {
    write_label(page, "help", finding->help);
    putc('\n', page->stream);
  }
  write_edits(page, fix);
  if (!fix->reason || tm_fix_applies(page->settings, fix)) return;
  write_label(page, fix->edits ? "withheld" : "no fix", fix->reason);
  if (fix->edits) fprintf(page->stream, " (%s applies it)", tm_flag_for(fix->grade));
  putc('\n', page->stream);
}

static void write_finding(Page *page, const char *path, const TmFinding *finding) {
  const char *color = finding->severity == TM_WARNING ? "1;33" : "1;31";
  uint32_t widest = finding->position.line;
  TM_EACH(note, finding->notes)
    if (note->position.line > widest) widest = note->position.line;
  page->gutter = snprintf(NULL, 0, "%u", widest);

  char heading[128];
  snprintf(heading, sizeof heading, "%s[%s]", tm_severity_name(finding->severity),
           finding->rule->name);
  paint(page, color, tm_str(heading));
  fputs(": ", page->stream);
  paint(page, BOLD, tm_str(finding->message));
  putc('\n', page->stream);
  write_place(page, path, finding->position);
  TmSpan line = tm_source_line(page->source, finding->span.start);
  write_line(page, finding->position.line, "|", NULL, tm_source_text(page->source, line));
  write_carets(page, finding, line, color);
  TM_EACH(note, finding->notes) {
    write_label(page, "note", note->message);
    putc('\n', page->stream);
    if (strcmp(note->path, path) != 0) write_place(page, note->path, note->position);
    write_line(page, note->position.line, "|", NULL, tm_str(note->line));
  }
  write_fix(page, finding);
  putc('\n', page->stream);
}

// Findings that the user did not ask for by name, and that could bury the bugs.
static bool is_routine(const TmRunFile *file, const TmFinding *finding) {
  const TmRule *rule = finding->rule;
  return rule->group && strcmp(rule->group, "explicit") == 0 && finding->severity == TM_WARNING &&
         !tm_set_has_any(&file->settings->named, tm_str(rule->name));
}

// Bugs come last, where the eye lands, and their errors last of all.
static int round_of(const TmFinding *finding) {
  bool is_bug = finding->rule->group && tm_str_in(tm_str("bugs"), finding->rule->group);
  return is_bug ? 1 + (finding->severity == TM_ERROR_SEVERITY) : 0;
}

void tm_write_text(const TmOutput *output, const TmRun *run) {
  size_t routine = 0;
  TM_EACH(file, run->files)
    TM_EACH(finding, file->result.report.findings) routine += is_routine(file, finding);
  bool folds = routine > MOST_ROUTINE;
  if (folds)
    fprintf(output->stream, "%zu calls have no memory format; `--select explicit` lists them.\n\n",
            routine);
  for (int round = 0; round < 3; round++) {
    TM_EACH(file, run->files) {
      Page page = {output, output->stream, file->settings, file->result.rewrite.current, 0};
      TM_EACH(finding, file->result.report.findings)
        if (round_of(finding) == round && !(folds && is_routine(file, finding)))
          write_finding(&page, file->path, finding);
    }
  }
}
