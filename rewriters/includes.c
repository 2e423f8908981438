#include "rewriters/includes.h"

// One arm of an #if group.
typedef struct {
  TmSpan span;
  uint32_t outer;     // the index of the arm around it
  bool tests_version; // its own condition, that of an earlier arm, or one around it
} Arm;

typedef struct {
  const Arm *arms; // in source order, after one for the whole file
  size_t count;
} Arms;

// The tokens have lost the directives that split a statement, so this reads the lines.
static Arm *read_arms(const TmSource *source) {
  Arm *arms = NULL;
  arrput(arms, ((Arm){{0, UINT32_MAX}, 0, false}));
  uint32_t open = 0;
  const char *text = source->text;
  for (const char *at = text; (at = memchr(at, '#', text + source->size - at)); at++) {
    const char *start = at, *word = at + 1 + strspn(at + 1, " \t");
    while (start > text && (start[-1] == ' ' || start[-1] == '\t')) start--;
    if (start > text + tm_source_begin(source) && start[-1] != '\n' && start[-1] != '\r') continue;
    TmStr line = {word, strcspn(word, "\r\n")};
    bool is_next = tm_str_starts(line, "el"), tests_version = arms[open].tests_version;
    if ((is_next || tm_str_starts(line, "endif")) && open) {
      arms[open].span.end = at - text;
      open = arms[open].outer;
    }
    if (!is_next && !tm_str_starts(line, "if")) continue;
    tests_version |= tm_str_hints(line, "version __has_include torch_m") &&
                     !tm_str_hints(line, "cuda_version cudart_version cudnn_version _h_");
    arrput(arms, ((Arm){{at - text + 1, UINT32_MAX}, open, tests_version}));
    open = arrlenu(arms) - 1;
  }
  return arms;
}

static const Arm *innermost_arm(const TmOutline *outline, uint32_t offset) {
  TmAnswer *answer = tm_memo(outline->memo, __func__, NULL, (TmStr){0});
  if (!answer->found) {
    TmArena *arena = &outline->memo->arena;
    Arm *read = read_arms(outline->source);
    Arms kept = {tm_arena_copy(arena, read, arrlenu(read) * sizeof *read), arrlenu(read)};
    answer->found = tm_arena_copy(arena, &kept, sizeof kept);
    arrfree(read);
  }
  const Arms *all = answer->found;
  size_t low = 1, high = all->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (all->arms[middle].span.start <= offset)
      low = middle + 1;
    else
      high = middle;
  }
  const Arm *arm = &all->arms[low - 1];
  while (!tm_span_has(arm->span, offset)) arm = &all->arms[arm->outer];
  return arm;
}

bool tm_is_under_version_test(const TmOutline *outline, uint32_t offset) {
  return outline->language == TM_CPP && innermost_arm(outline, offset)->tests_version;
}

// Whether every build that reaches `offset` has read the line at `earlier`.
static bool comes_before(const TmOutline *outline, uint32_t earlier, uint32_t offset) {
  return earlier < offset && tm_span_has(innermost_arm(outline, earlier)->span, offset);
}

bool tm_is_included(const TmOutline *outline, const char *header, uint32_t offset) {
  TM_EACH(include, outline->tokens.includes)
    if (tm_str_is(tm_source_text(outline->source, tm_header_span(*include)), header) &&
        comes_before(outline, include->start, offset))
      return true;
  return false;
}

// Not inside a function, a namespace or `extern "C"`.
static bool is_outside_braces(const TmOutline *outline, uint32_t offset) {
  const TmToken *token = outline->tokens.code + 1;
  while (token->kind && token->span.start < offset) {
    if (token->partner > 0 && token[token->partner].span.start > offset) return false;
    token = tm_token_skip(token);
  }
  return true;
}

// The last include of PyTorch's that serves `offset`, or else the last of any kind.
static const TmSpan *anchor_for(const TmOutline *outline, uint32_t offset) {
  const TmSpan *anchor = NULL;
  bool is_torch = false;
  TM_EACH(include, outline->tokens.includes) {
    bool hints =
        tm_str_hints(tm_source_text(outline->source, *include), "aten/ c10/ torch/ thc/ th/");
    if ((is_torch && !hints) || !comes_before(outline, include->start, offset) ||
        !is_outside_braces(outline, include->start))
      continue;
    anchor = include;
    is_torch = hints;
  }
  return anchor;
}

void tm_edit_add_include(TmEditor editor, const char *header, uint32_t offset) {
  const TmOutline *outline = editor.unit->outline;
  const TmSource *source = outline->source;
  const TmSpan *anchor = anchor_for(outline, offset);
  uint32_t place = tm_source_begin(source);
  if (anchor) {
    TmSpan line = tm_source_line(source, anchor->end);
    if (tm_str_has(tm_source_text(source, (TmSpan){anchor->end, line.end}), "/*"))
      place = line.start;
    else
      place = line.end + 1 + (source->text[line.end] == '\r' && source->text[line.end + 1] == '\n');
  }
  const char *line_end = strpbrk(source->text + place, "\r\n");
  tm_edit_replace(editor, (TmSpan){place, place},
                  tm_format(editor.arena, "#include <%s>%s", header,
                            line_end && *line_end == '\r' ? "\r\n" : "\n"));
  if (tm_str_has(tm_str(header), "cuda/") &&
      innermost_arm(outline, place) != innermost_arm(outline, offset) &&
      !tm_str_in(tm_str_last_part(tm_str(source->path), "."), "cu cuh"))
    tm_withhold(editor.fix, TM_FIX_UNSAFE,
                "a CUDA header would be included outside the #if that guards the code");
}

void tm_edit_replace_include(TmEditor editor, TmSpan include, const char *header) {
  const TmOutline *outline = editor.unit->outline;
  const char *text = outline->source->text;
  if (header && !tm_is_included(outline, header, include.start))
    tm_edit_replace(editor, tm_header_span(include), tm_copy(editor.arena, tm_str(header)));
  else
    tm_edit_delete_statement(
        editor, (TmSpan){(const char *)memrchr(text, '#', include.start) - text, include.end});
}
