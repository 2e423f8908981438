#include "rewriters/clang_format.h"

#include "base/process.h"

static char *unescape_xml(TmArena *arena, const char *at) {
  char *text = tm_copy(arena, (TmStr){at, strcspn(at, "<")}), *out = text;
  for (const char *in = text; *in; in++) {
    const char *end = *in == '&' ? strchr(in, ';') : NULL;
    *out++ = !end ? *in : in[1] == '#' ? (char)strtol(in + 2, NULL, 10) : in[1] == 'l' ? '<' : '&';
    if (end) in = end;
  }
  *out = 0;
  return text;
}

// Each is `<replacement offset='1' length='2'>text</replacement>`.
static TmEdit *read_replacements(TmArena *arena, const TmSource *source, const char *xml) {
  static const char opening[] = "<replacement offset='", middle[] = "' length='";
  TmEdit *edits = NULL;
  for (char *at = strstr(xml, opening); at; at = strstr(at, opening)) {
    uint32_t start = strtoul(at + strlen(opening), &at, 10);
    if (strncmp(at, middle, strlen(middle)) != 0) break;
    uint32_t end = start + strtoul(at + strlen(middle), &at, 10);
    if (strncmp(at, "'>", 2) != 0 || end < start || end > source->size) break;
    arrput(edits, ((TmEdit){{start, end}, unescape_xml(arena, at + 2)}));
  }
  return edits;
}

static const char **command_line(TmArena *arena, const TmRewrite *rewrite) {
  const char **argv = NULL, *chosen = getenv("TENSORMOD_CLANG_FORMAT");
  arrput(argv, chosen && *chosen ? chosen : "clang-format");
  arrput(argv, "--output-replacements-xml");
  arrput(argv, "--fallback-style=none");
  arrput(argv, "--sort-includes=false");
  arrput(argv, tm_format(arena, "--assume-filename=%s", rewrite->current->path));
  uint32_t done = 0;
  TM_EACH(change, rewrite->changes) {
    TmSpan span = change->after;
    TmPosition start = tm_source_position(rewrite->current, span.start);
    uint32_t last = tm_source_position(rewrite->current, span.end - (span.end > span.start)).line;
    bool removes_lines = span.start == span.end && start.column == 1;
    if (removes_lines || last <= done) continue;
    arrput(argv, tm_format(arena, "--lines=%u:%u", start.line, last));
    done = last;
  }
  // Without a range it would format the whole file.
  if (done)
    arrput(argv, NULL);
  else
    arrfree(argv);
  return argv;
}

bool tm_clang_format(TmRewrite *rewrite, TmError *err) {
  TmArena arena = {0};
  const char **argv = command_line(&arena, rewrite), *path = rewrite->original->path;
  char *output = NULL;
  TmCommand command = {.argv = argv, .input = tm_source_all(rewrite->current), .keep_errors = true};
  int status = argv ? tm_run(command, &output) : 0;
  TmStr said = tm_buffer_str(output), first_line = {0};
  TmEdit *edits = status ? NULL : read_replacements(&arena, rewrite->current, said.at);
  TmSource *formatted = edits ? tm_rewrite_try(rewrite, edits) : NULL;
  tm_str_split(&said, '\n', &first_line);
  if (formatted)
    tm_rewrite_accept(rewrite, formatted, edits);
  else if (status < 0)
    tm_fail(err, "cannot format %s: %s was not found; install it or set TENSORMOD_CLANG_FORMAT",
            path, argv[0]);
  else if (status)
    tm_fail(err, "cannot format %s: %.*s", path, TM_FMT(first_line));
  else if (edits)
    tm_fail(err, "cannot format %s: the result would not parse", path);
  bool ok = formatted || (!status && !edits);
  arrfree(edits);
  arrfree(output);
  arrfree(argv);
  tm_arena_free(&arena);
  return ok;
}
