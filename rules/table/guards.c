// Reads tokens, since the model of a function leaves out the `if` that defines it.
#include "rules/table/guards.h"

const char tm_guarded_by_version[] =
    "a test of the version guards it, so it may be meant for an older release";

// The start of the line that holds `token`, or of the nearest before it within this indentation.
static const TmToken *line_within(const TmToken *token, int indent) {
  while (token->kind && (!token->indent || token->indent > indent)) token--;
  return token;
}

static TmStr line_text(const TmSource *source, const TmToken *line) {
  const TmToken *last = line;
  while (last[1].kind && !last[1].indent) last++;
  return tm_source_text(source, (TmSpan){line->span.start, last->span.end});
}

static TmGuard guard_of_condition(TmStr line) {
  if (!tm_str_has_word(line, tm_str("if")) && !tm_str_starts(line, "elif")) return TM_UNGUARDED;
  if (tm_str_hints(line, "hasattr(torch hasattr(dist")) return TM_GUARDED_BY_PRESENCE;
  return tm_str_hints(line, "version torch_m torch_ver torch_1 torch_2 torch_g torch_l is_torch_")
             ? TM_GUARDED_BY_VERSION
             : TM_UNGUARDED;
}

// From a `try` on, whether a handler is for a missing name. Around an import, any handler is.
static bool expects_absence(const TmSource *source, const TmToken *header, bool is_import) {
  for (const TmToken *line = header + 1; line->kind; line++) {
    if (!line->indent || line->indent > header->indent) continue;
    if (line->indent < header->indent || !tm_token_is(source, line, "except")) break;
    if (is_import ||
        tm_str_hints(line_text(source, line), "importerror modulenotfound attributeerror"))
      return true;
  }
  return false;
}

TmGuard tm_python_guard(const TmOutline *outline, const TmToken *token) {
  const TmSource *source = outline->source;
  const TmToken *line = line_within(token, UINT16_MAX);
  bool is_import = line->kind && tm_str_has_word(line_text(source, line), tm_str("import"));
  TmGuard strongest = TM_UNGUARDED;
  while (line->kind) {
    TmGuard guard = !tm_token_is(source, line, "try") ? guard_of_condition(line_text(source, line))
                    : expects_absence(source, line, is_import) ? TM_GUARDED_BY_PRESENCE
                                                               : TM_UNGUARDED;
    if (guard > strongest) strongest = guard;
    // A later clause depends on those before it.
    int indent = line->indent - !tm_token_in(source, line, "elif else except");
    if (!indent) break;
    line = line_within(line - 1, indent);
  }
  return strongest;
}
