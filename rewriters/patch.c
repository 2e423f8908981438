#include "rewriters/patch.h"

enum { CONTEXT_LINES = 3 };

// For a patch, only a line feed ends a line.
static bool is_line_start(const TmSource *source, uint32_t offset) {
  return !offset || source->text[offset - 1] == '\n';
}

static uint32_t line_start(const TmSource *source, uint32_t offset) {
  const char *feed = memrchr(source->text, '\n', offset);
  return feed ? feed + 1 - source->text : 0;
}

static uint32_t next_line(const TmSource *source, uint32_t offset) {
  const char *feed = memchr(source->text + offset, '\n', source->size - offset);
  return feed ? feed + 1 - source->text : source->size;
}

static uint32_t count_lines(const TmSource *source, TmSpan span) {
  uint32_t count = 0;
  for (; span.start < span.end; span.start = next_line(source, span.start)) count++;
  return count;
}

static void append_lines(char **buffer, char mark, const TmSource *source, TmSpan span) {
  for (uint32_t end; span.start < span.end; span.start = end) {
    end = next_line(source, span.start);
    tm_append(buffer, (TmStr){&mark, 1});
    tm_append(buffer, tm_source_text(source, (TmSpan){span.start, end}));
    if (!is_line_start(source, end)) tm_append(buffer, tm_str("\n\\ No newline at end of file\n"));
  }
}

// Widens the changes to whole lines, joining those that then touch.
static TmChangedSpan *changed_lines(const TmRewrite *rewrite) {
  const TmSource *old = rewrite->original, *new = rewrite->current;
  TmChangedSpan *blocks = NULL;
  TM_EACH(change, rewrite->changes) {
    if (!blocks || change->before.start >= arrlast(blocks).before.end +
                                               !is_line_start(old, arrlast(blocks).before.end)) {
      uint32_t lead = change->before.start - line_start(old, change->before.start);
      if (!blocks || change->before.start - lead > arrlast(blocks).before.end)
        arrput(blocks, ((TmChangedSpan){{change->before.start - lead, 0},
                                        {change->after.start - lead, 0}}));
    }
    TmChangedSpan *block = &arrlast(blocks);
    bool is_whole = is_line_start(old, change->before.end) && is_line_start(new, change->after.end);
    if (is_whole)
      block->before.end = change->before.end;
    else if (block->before.end <= change->before.end)
      block->before.end = next_line(old, change->before.end);
    block->after.end = change->after.end + (block->before.end - change->before.end);
  }
  return blocks;
}

static void append_name(char **buffer, const char *lead, const char *path) {
  char *escaped = NULL;
  for (const unsigned char *at = (const unsigned char *)path; *at; at++)
    tm_appendf(&escaped, *at < ' ' || *at == '"' || *at == '\\' ? "\\%03o" : "%c", *at);
  if (strcmp(escaped, path) != 0)
    tm_appendf(buffer, "%.4s\"%s%s\"\n", lead, lead + 4, escaped);
  else
    tm_appendf(buffer, "%s%s%s\n", lead, path, strchr(path, ' ') ? "\t" : "");
  arrfree(escaped);
}

static TmSpan with_context(const TmSource *source, TmSpan span, int lines) {
  for (int i = 0; i < lines; i++)
    span =
        (TmSpan){span.start ? line_start(source, span.start - 1) : 0, next_line(source, span.end)};
  return span;
}

void tm_append_patch(char **buffer, const TmRewrite *rewrite, const char *path) {
  const TmSource *old = rewrite->original, *new = rewrite->current;
  if (old->size)
    append_name(buffer, "--- a/", path);
  else
    tm_append(buffer, tm_str("--- /dev/null\n"));
  append_name(buffer, "+++ b/", path);
  TmChangedSpan *blocks = changed_lines(rewrite);
  uint32_t done = 0, line = 1, growth = 0;
  for (size_t first = 0, end; first < arrlenu(blocks); first = end) {
    for (end = first + 1; end < arrlenu(blocks) &&
                          blocks[end].before.start <=
                              with_context(old, blocks[end - 1].before, 2 * CONTEXT_LINES).end;)
      end++;
    TmSpan hunk = with_context(
        old, (TmSpan){blocks[first].before.start, blocks[end - 1].before.end}, CONTEXT_LINES);
    uint32_t old_count = count_lines(old, hunk), new_count = old_count;
    for (size_t i = first; i < end; i++)
      new_count += count_lines(new, blocks[i].after) - count_lines(old, blocks[i].before);
    line += count_lines(old, (TmSpan){done, hunk.start});
    done = hunk.start;
    tm_appendf(buffer, "@@ -%u,%u +%u,%u @@\n", old_count ? line : 0, old_count, line + growth,
               new_count);
    growth += new_count - old_count;
    for (size_t i = first; i < end; hunk.start = blocks[i++].before.end) {
      append_lines(buffer, ' ', old, (TmSpan){hunk.start, blocks[i].before.start});
      append_lines(buffer, '-', old, blocks[i].before);
      append_lines(buffer, '+', new, blocks[i].after);
    }
    append_lines(buffer, ' ', old, hunk);
  }
  arrfree(blocks);
}
