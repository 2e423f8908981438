// Myers' greedy algorithm for the shortest edit.
#include "verifier/program/changes.h"

// Beyond this many edits the search's table grows large, and everything counts as changed.
enum { MOST_EDITS = 6000 };

// Row d holds, for the diagonals -d, -d + 2, ... d, how far into `a` that many edits get.
static int32_t *row_of(int32_t *rows, ptrdiff_t edits) { return rows + edits * (edits + 1) / 2; }

static bool inserts(const int32_t *previous, ptrdiff_t edits, ptrdiff_t slot) {
  return slot == 0 || (slot < edits && previous[slot - 1] < previous[slot]);
}

static void trace_back(int32_t *rows, ptrdiff_t edits, ptrdiff_t slot, bool *a_changed,
                       bool *b_changed) {
  for (; edits > 0; edits--) {
    const int32_t *previous = row_of(rows, edits - 1);
    if (inserts(previous, edits, slot))
      b_changed[previous[slot] - (2 * slot - edits + 1)] = true;
    else
      a_changed[previous[--slot]] = true;
  }
}

static bool ends_statement(TmStr text) { return !text.len || strchr(";}#", *text.at); }

// A run of changes that ends as the text before it does could as well stand earlier. It is moved
// there if it then holds whole statements.
static void align(const TmStr *texts, bool *changed) {
  for (ptrdiff_t start = 0, end; start < arrlen(texts); start = end + 1) {
    for (end = start; end < arrlen(texts) && changed[end];) end++;
    ptrdiff_t by = 0;
    while (end - by > start && by < start && !ends_statement(texts[end - by - 1]) &&
           !changed[start - by - 1] && tm_str_equal(texts[start - by - 1], texts[end - by - 1]))
      by++;
    if (end - by == start || !ends_statement(texts[end - by - 1])) continue;
    memset(changed + end - by, false, by);
    memset(changed + start - by, true, by);
  }
}

void tm_mark_differences(const TmStr *a, const TmStr *b, bool *a_changed, bool *b_changed) {
  ptrdiff_t a_len = arrlen(a), b_len = arrlen(b);
  int32_t *rows = NULL;
  for (ptrdiff_t edits = 0; edits <= MOST_EDITS; edits++) {
    int32_t *row = arraddnptr(rows, edits + 1);
    const int32_t *previous = row - edits;
    for (ptrdiff_t slot = 0; slot <= edits; slot++) {
      ptrdiff_t x = !edits                           ? 0
                    : inserts(previous, edits, slot) ? previous[slot]
                                                     : previous[slot - 1] + 1;
      ptrdiff_t y = x - (2 * slot - edits);
      while (x < a_len && y < b_len && tm_str_equal(a[x], b[y])) x++, y++;
      row[slot] = (int32_t)x;
      if (x != a_len || y != b_len) continue;
      trace_back(rows, edits, slot, a_changed, b_changed);
      align(a, a_changed);
      align(b, b_changed);
      arrfree(rows);
      return;
    }
  }
  memset(a_changed, true, a_len);
  memset(b_changed, true, b_len);
  arrfree(rows);
}
