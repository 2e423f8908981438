#include "rewriters/fix.h"

// The first edit that does not end before `span` starts.
static size_t first_reaching(const TmEdit *edits, TmSpan span) {
  size_t low = 0, high = arrlenu(edits);
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (edits[middle].span.end < span.start)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

typedef enum { FITS, IS_THERE, OVERLAPS } Fit;

// Two insertions at one place overlap too, since their order is not known.
static Fit find_place(const TmEdit *merged, const TmEdit *edit, size_t *place) {
  TmSpan span = edit->span;
  for (*place = first_reaching(merged, span); *place < arrlenu(merged); ++*place) {
    TmSpan other = merged[*place].span;
    if (other.start == span.start && other.end == span.end)
      return strcmp(merged[*place].text, edit->text) == 0 ? IS_THERE : OVERLAPS;
    if (other.start < span.end && span.start < other.end) return OVERLAPS;
    if (other.start >= span.end) break;
  }
  return FITS;
}

bool tm_merge_edits(TmEdit **merged, const TmEdit *edits) {
  size_t place;
  TM_EACH(edit, edits)
    if (find_place(*merged, edit, &place) == OVERLAPS) return false;
  TM_EACH(edit, edits) {
    if (find_place(*merged, edit, &place) != FITS) continue;
    arrput(*merged, *edit);
    memmove(*merged + place + 1, *merged + place, (arrlenu(*merged) - 1 - place) * sizeof *edit);
    (*merged)[place] = *edit;
  }
  return true;
}

void tm_apply_edits(char **buffer, const TmSource *source, TmSpan range, const TmEdit *edits) {
  for (size_t i = first_reaching(edits, range);
       i < arrlenu(edits) && edits[i].span.end <= range.end; i++) {
    if (edits[i].span.start < range.start) continue;
    tm_append(buffer, tm_source_text(source, (TmSpan){range.start, edits[i].span.start}));
    tm_append(buffer, tm_str(edits[i].text));
    range.start = edits[i].span.end;
  }
  tm_append(buffer, tm_source_text(source, range));
}
