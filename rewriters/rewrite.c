#include "rewriters/rewrite.h"

#include "analyzer/syntax/embedded.h"
#include "analyzer/syntax/model.h"

TmRewrite tm_rewrite_begin(TmSource *source) { return (TmRewrite){source, source, NULL}; }

void tm_rewrite_undo(TmRewrite *rewrite) {
  if (tm_rewrite_is_changed(rewrite)) tm_source_free(rewrite->current);
  arrfree(rewrite->changes);
  rewrite->current = rewrite->original;
}

void tm_rewrite_free(TmRewrite *rewrite) {
  tm_rewrite_undo(rewrite);
  tm_source_free(rewrite->original);
  *rewrite = (TmRewrite){0};
}

static uint32_t errors_at(TmOutline *outline, uint32_t offset, const TmUnit **last) {
  TmUnit *unit = tm_unit_at(outline, offset);
  if (!unit || unit == *last) return 0;
  *last = unit;
  return tm_model(unit)->errors + !unit->model->root;
}

// Counts what does not parse in the units that hold the sorted offsets.
static uint32_t count_code_errors(TmSource *source, const uint32_t *offsets) {
  TmOutline *outline = tm_outline_new(source, source->language, tm_source_body(source), offsets),
            *embedded = NULL;
  uint32_t errors = outline->tokens.unpaired;
  const TmUnit *last = NULL;
  TM_EACH(offset, offsets) {
    if (!embedded || !tm_span_has(embedded->region, *offset)) {
      if (embedded) last = NULL;
      tm_outline_free(embedded);
      embedded = tm_embedded_outline(outline, *offset);
      if (embedded) errors += embedded->tokens.unpaired;
    }
    errors += errors_at(embedded ? embedded : outline, *offset, &last);
  }
  tm_outline_free(embedded);
  tm_outline_free(outline);
  return errors;
}

static uint32_t count_errors(TmSource *source, uint32_t *offsets) {
  if (source->language != TM_HOST) return count_code_errors(source, offsets);
  TmSource *code = tm_hosted_code(source, NULL);
  if (!code) return UINT32_MAX;
  TM_EACH(offset, offsets) *offset = tm_hosted_offset(code, *offset);
  uint32_t errors = count_code_errors(code, offsets);
  tm_source_free(code);
  return errors;
}

TmSource *tm_rewrite_try(const TmRewrite *rewrite, const TmEdit *edits) {
  TmSource *before = rewrite->current;
  char *text = NULL;
  tm_apply_edits(&text, before, (TmSpan){0, before->size}, edits);
  TmSource *after = tm_source_new(before->path, tm_buffer_str(text));
  after->status = before->status;
  arrfree(text);

  uint32_t *old_offsets = NULL, *new_offsets = NULL, shift = 0;
  TM_EACH(edit, edits) {
    arrput(old_offsets, edit->span.start);
    arrput(new_offsets, edit->span.start + shift);
    shift += strlen(edit->text) - (edit->span.end - edit->span.start);
  }
  uint32_t errors = count_errors(after, new_offsets);
  if (errors && errors > count_errors(before, old_offsets)) {
    tm_source_free(after);
    after = NULL;
  }
  arrfree(old_offsets);
  arrfree(new_offsets);
  return after;
}

// Joins earlier changes and new edits that touch. Both lie in the text between the two passes.
static TmChangedSpan *compose(const TmChangedSpan *changes, const TmEdit *edits) {
  TmChangedSpan *joined = NULL;
  size_t c = 0, e = 0;
  uint32_t back = 0, forward = 0; // what to add to reach the original, and the new text
  while (c < arrlenu(changes) || e < arrlenu(edits)) {
    bool starts_with_change = e == arrlenu(edits) || (c < arrlenu(changes) &&
                                                      changes[c].after.start < edits[e].span.start);
    uint32_t end = starts_with_change ? changes[c].after.start : edits[e].span.start;
    TmChangedSpan change = {{end + back, 0}, {end + forward, 0}};
    for (bool grew = true; grew;) {
      grew = false;
      for (; c < arrlenu(changes) && changes[c].after.start <= end; c++, grew = true) {
        back = changes[c].before.end - changes[c].after.end;
        if (changes[c].after.end > end) end = changes[c].after.end;
      }
      for (; e < arrlenu(edits) && edits[e].span.start <= end; e++, grew = true) {
        forward += strlen(edits[e].text) - (edits[e].span.end - edits[e].span.start);
        if (edits[e].span.end > end) end = edits[e].span.end;
      }
    }
    change.before.end = end + back;
    change.after.end = end + forward;
    arrput(joined, change);
  }
  return joined;
}

void tm_rewrite_accept(TmRewrite *rewrite, TmSource *result, const TmEdit *edits) {
  TmChangedSpan *changes = compose(rewrite->changes, edits);
  arrfree(rewrite->changes);
  if (tm_rewrite_is_changed(rewrite)) tm_source_free(rewrite->current);
  rewrite->changes = changes;
  rewrite->current = result;
}
