// One file's edits, references and leftovers.
#include "porter/porter.h"

const char *tm_ported_text(TmPlaceInPort at, TmSpan span) {
  char *buffer = NULL;
  tm_apply_edits(&buffer, at.file->source, span, at.file->edits);
  const char *text = tm_copy(at.porter->arena, tm_buffer_str(buffer));
  arrfree(buffer);
  return text;
}

static bool ends_before(const void *edit, const void *span) {
  return ((const TmEdit *)edit)->span.end <= ((const TmSpan *)span)->start;
}

static const char *with_line_ends(TmPlaceInPort at, const char *text) {
  const char *first_end = strchr(at.file->source->text, '\n');
  if (!first_end || first_end == at.file->source->text || first_end[-1] != '\r') return text;
  for (const char *end = text; (end = strchr(end, '\n')); end++)
    if (end == text || end[-1] != '\r') {
      size_t done = end - text;
      text = TM_SAY(at, "%.*s\r%s", (int)done, text, end);
      end = text + done + 1;
    }
  return text;
}

void tm_respell(TmPlaceInPort at, TmSpan span, const char *text) {
  TmEdit **edits = &at.file->edits;
  size_t first = TM_COUNT_BELOW(*edits, &span, ends_before), end = first;
  for (; end < arrlenu(*edits) && (*edits)[end].span.start < span.end; end++)
    if ((*edits)[end].span.start < span.start || (*edits)[end].span.end > span.end) return;
  if (end > first) arrdeln(*edits, first, end - first);
  if (tm_str_is(tm_source_text(at.file->source, span), text)) return;
  TmEdit edit = {span, with_line_ends(at, text)};
  arrput(*edits, edit);
  memmove(*edits + first + 1, *edits + first, (arrlenu(*edits) - 1 - first) * sizeof edit);
  (*edits)[first] = edit;
}

static TmLeftover leftover_at(TmPlaceInPort at, const TmToken *token, const char *message,
                              const char *advice) {
  return (TmLeftover){at.file->source, token->span.start, message, advice,
                      !at.file->is_compiled[token->span.start]};
}

void tm_leave_unported(TmPlaceInPort at, const TmToken *token, const char *name) {
  TmPorter *porter = at.porter;
  const char *advice = tm_stable_spelling(porter->arena, porter->spellings, "advice", name),
             *scope = strstr(name, "::");
  if (!advice && scope)
    advice = tm_stable_spelling(porter->arena, porter->spellings, "advice",
                                TM_SAY(at, "%.*s", (int)(scope + 2 - name), name));
  TmLeftover left = leftover_at(at, token, TM_SAY(at, "`%s` has no stable form", name), advice);
  bool is_operator = tm_is_operator_name(porter, tm_str(name));
  // Without Clang's word, a name in `at::` may be the project's own.
  if (left.is_warning && !advice && !scope && !is_operator) return;
  if (left.is_warning) {
    left.message =
        TM_SAY(at, "`%s` is left as it is, in code that these flags do not compile", name);
    left.advice = "define the macro that guards it, with `--cxxflags -DNAME`, or port it by hand";
  } else if (!advice && is_operator) {
    left.message = TM_SAY(at, "this call of `%s` cannot go through the dispatcher", name);
    left.advice = "it carries no `Scalar` or `Generator`: use other operators, or do "
                  "this step in Python";
  } else if (!advice) {
    left.advice =
        "do this through the data pointers or in Python, or copy the helper that it names";
  }
  arrput(porter->unported, left);
}

void tm_refuse(TmPlaceInPort at, const TmToken *token, const char *message, const char *advice) {
  arrput(at.porter->port->leftovers, leftover_at(at, token, message, advice));
}

bool tm_is_torch_scope(const char *scope) {
  return tm_str_in((TmStr){scope, strcspn(scope, ":")}, "at c10 torch caffe2") &&
         !tm_str_starts(tm_str(scope), "torch::stable");
}

static bool is_before(const void *reference, const void *offset) {
  return ((const TmReference *)reference)->offset < *(const uint32_t *)offset;
}

const TmReference *tm_next_reference(TmPlaceInPort at, const TmReference *reference) {
  return reference != &arrlast(at.file->references) && reference[1].offset == reference->offset
             ? reference + 1
             : NULL;
}

const TmReference *tm_reference_at(TmPlaceInPort at, const TmToken *token) {
  const TmReference *all = at.file->references, *found = NULL;
  size_t first = TM_COUNT_BELOW(all, &token->span.start, is_before);
  for (size_t i = first; i < arrlenu(all) && all[i].offset == token->span.start; i++) {
    // A conversion has the place of the name that it converts.
    TmStr name = tm_str(all[i].name), spelled = tm_word_at(at, token);
    if (token->kind == TM_TOKEN_WORD ? !tm_str_equal(name, spelled)
                                     : !tm_str_has(name, TM_SAY(at, "%.*s", TM_FMT(spelled))))
      continue;
    if (tm_is_torch_scope(all[i].scope)) return &all[i];
    if (!found) found = &all[i];
  }
  return found;
}

static uint32_t line_start(const TmSource *source, uint32_t offset) {
  return tm_source_line(source, offset).start;
}

// Where the token stands on its line once ported, or -1 if an edit has swallowed it.
static ptrdiff_t new_column(TmPlaceInPort at, uint32_t offset) {
  uint32_t start = line_start(at.file->source, offset);
  TM_EACH(edit, at.file->edits) {
    if (edit->span.start < offset && offset < edit->span.end) return -1;
    if (edit->span.start < start && start < edit->span.end) start = edit->span.start;
  }
  const char *before = tm_ported_text(at, (TmSpan){line_start(at.file->source, start), offset});
  return tm_str_last_part(tm_str(before), "\n").len;
}

void tm_keep_alignment(TmPlaceInPort at) {
  const TmSource *source = at.file->source;
  const TmToken **open = NULL;
  for (const TmToken *token = at.unit->first; token < at.unit->end; token++) {
    uint32_t start = line_start(source, token->span.start), column = token->span.start - start;
    const TmToken *first = arrlen(open) && arrlast(open)->symbol == '(' ? arrlast(open) + 1 : token;
    if (first != token && column && strspn(source->text + start, " ") == column &&
        first->span.start - line_start(source, first->span.start) == column &&
        line_start(source, first->span.start) <= first[-1].span.start) {
      ptrdiff_t moved = new_column(at, first->span.start);
      if (moved > 0)
        tm_respell(at, (TmSpan){start, token->span.start}, TM_SAY(at, "%*s", (int)moved, ""));
    }
    if (token->partner > 0) arrput(open, token);
    if (token->partner < 0 && arrlen(open)) (void)arrpop(open);
  }
  arrfree(open);
}
