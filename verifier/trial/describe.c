// Inputs, results and differences in words.
#include "verifier/trial/compare.h"

#include <inttypes.h>
#include <stdio.h>

enum { SHOWN_ELEMENTS = 24, SHOWN_TEXT = 200, PICTURE_ROWS = 12, PICTURE_COLUMNS = 32 };

static const char *finish(TmArena *arena, char *buffer) {
  const char *text = tm_copy(arena, tm_buffer_str(buffer));
  arrfree(buffer);
  return text;
}

static void append_list(char **text, const int64_t *items, int count) {
  tm_appendf(text, "[");
  for (int i = 0; i < count; i++) tm_appendf(text, i ? ", %" PRId64 : "%" PRId64, items[i]);
  tm_appendf(text, "]");
}

// With as many digits as tell it from its neighbours.
static void append_number(char **text, double value, int dtype) {
  char digits[32];
  for (int precision = 6; precision <= 17; precision++) {
    snprintf(digits, sizeof digits, "%.*g", tm_is_floating(dtype) ? precision : 19, value);
    if (dtype == TMR_DOUBLE ? strtod(digits, NULL) == value : strtof(digits, NULL) == (float)value)
      break;
  }
  tm_appendf(text, "%s", digits);
}

// A result, whose elements may be unwritten, or else an input.
typedef struct {
  const TmDatum *value;
  const TmObservation *seen;
  ptrdiff_t index;
} Shown;

static void append_element(char **text, Shown shown, int64_t position) {
  const TmDatum *value = shown.value;
  int64_t place = tm_datum_place(value, position) + (shown.seen ? 0 : value->offset);
  TmElementState state = shown.seen ? tm_element_state(shown.seen, shown.index, place) : TM_WRITTEN;
  if (state == TM_WRITTEN && value->dtype == TMR_INT64) // which a double may not hold
    tm_appendf(text, "%" PRId64, ((const int64_t *)tm_datum_data(value))[place]);
  else if (state == TM_WRITTEN)
    append_number(text, tm_read_element(tm_datum_data(value), value->dtype, place), value->dtype);
  else
    tm_appendf(text, state == TM_UNWRITTEN ? "unwritten" : "garbage");
}

static void append_elements(char **text, Shown shown) {
  const TmDatum *value = shown.value;
  int64_t numel = tm_datum_numel(value);
  if (numel) tm_appendf(text, ": ");
  for (int64_t i = 0; i < numel && i < SHOWN_ELEMENTS; i++) {
    int opened = 0, closed = 0;
    int64_t block = 1;
    for (int d = value->rank; d--;) {
      block *= value->sizes[d];
      opened += i % block == 0;
      closed += (i + 1) % block == 0;
    }
    tm_appendf(text, "%s%.*s", i ? ", " : "", opened, "[[[[[[[[[[[[[[[[");
    append_element(text, shown, i);
    tm_appendf(text, "%.*s", closed, "]]]]]]]]]]]]]]]]");
  }
  if (numel > SHOWN_ELEMENTS) tm_appendf(text, ", ...");
}

static void append_tensor(char **text, Shown shown) {
  const TmDatum *value = shown.value;
  tm_appendf(text, "%s", tm_dtype_names[value->dtype]);
  append_list(text, value->sizes, value->rank);
  if (value->device == TMR_CUDA) tm_appendf(text, " on the GPU");
  if (value->marks & TM_MARK_UNALLOCATED) {
    tm_appendf(text, ", not allocated");
  } else if (value->layout != TMR_STRIDED) {
    tm_appendf(text, " %s", tm_layout_names[value->layout]);
  } else if (value->rank) {
    tm_appendf(text, " strides ");
    append_list(text, value->strides, value->rank);
  }
  if (value->offset) tm_appendf(text, " offset %" PRId64, value->offset);
  if (value->marks & TM_MARK_REQUIRES_GRAD) tm_appendf(text, ", requires grad");
  if (value->marks & TM_MARK_NAMED) tm_appendf(text, ", named");
  if (value->marks & TM_MARK_QUANTIZED) tm_appendf(text, ", quantized");
  int alias = value->is ? value->is : value->shares;
  if (shown.seen && alias > 0 && alias <= shown.index)
    tm_appendf(text, ", %s %s", value->is ? "the same tensor as" : "in the storage of",
               shown.seen->results[0].values[alias - 1]->label);
  else if (value->is)
    tm_appendf(text, ", passed twice");
  append_elements(text, shown);
}

static void append_value(char **text, Shown shown) {
  const TmDatum *value = shown.value;
  switch (value->kind) {
  case TM_DATUM_TENSOR: append_tensor(text, shown); break;
  case TM_DATUM_NUMBER: append_element(text, shown, 0); break;
  case TM_DATUM_LIST: tm_appendf(text, "%" PRId64 " items", value->sizes[0]); break;
  case TM_DATUM_TEXT:
    tm_appendf(text, "\"%.*s\"", value->bytes < SHOWN_TEXT ? (int)value->bytes : SHOWN_TEXT,
               tm_datum_data(value));
    break;
  default: tm_appendf(text, "none");
  }
}

const char *tm_describe_datum(TmArena *arena, const TmDatum *value) {
  char *text = NULL;
  append_value(&text, (Shown){value, NULL, 0});
  return finish(arena, text);
}

static void append_argument(char **text, const TmDatum *value, TmParameterKind kind) {
  static const char *const formats[] = {"Contiguous", "Preserve", "ChannelsLast", "ChannelsLast3d"};
  if (value->kind != TM_DATUM_NUMBER) {
    if (kind == TM_TAKES_BLOB)
      tm_appendf(text, value->kind == TM_DATUM_NONE ? "a fresh blob" : "a blob that holds ");
    if (kind != TM_TAKES_BLOB || value->kind != TM_DATUM_NONE)
      append_value(text, (Shown){value, NULL, 0});
    return;
  }
  double number = *(const double *)tm_datum_data(value);
  switch (kind) {
  case TM_TAKES_BLOB: tm_appendf(text, "input%d, in place", (int)number); break;
  case TM_TAKES_BOOL: tm_appendf(text, number ? "true" : "false"); break;
  case TM_TAKES_DTYPE: tm_appendf(text, "%s", tm_dtype_names[(int)number]); break;
  case TM_TAKES_FORMAT:
    tm_appendf(text, "%s", formats[(unsigned)number % TM_COUNT(formats)]);
    break;
  case TM_TAKES_DEVICE: tm_appendf(text, number == TMR_CUDA ? "cuda" : "cpu"); break;
  default: append_number(text, number, TMR_DOUBLE);
  }
}

// NULL for the head of an operator's inputs or outputs.
static const TmParameter *parameter_of(const TmEntry *entry, const char *label) {
  TmStr rest = tm_str(label), name = {0};
  tm_str_split(&rest, '[', &name);
  TM_EACH(parameter, entry->parameters)
    if (tm_str_is(name, parameter->name)) return parameter;
  return NULL;
}

static const TmDatum *next_value(const TmDatum *value) {
  return (const TmDatum *)((const char *)value + tm_datum_size(value->bytes));
}

const char **tm_describe_input(TmArena *arena, const TmInputSpace *space, const TmInput *input) {
  char *request = NULL;
  const char **lines = NULL;
  tm_append_request(&request, space, input);
  for (const TmDatum *value = (const TmDatum *)request;
       request && (const char *)value < request + arrlen(request); value = next_value(value)) {
    const TmParameter *all = space->entry->parameters,
                      *parameter = parameter_of(space->entry, value->label);
    if (parameter && parameter >= all + arrlen(all) - input->omitted) break;
    TmParameterKind kind = parameter ? parameter->kind : TM_TAKES_REAL;
    bool list = value->kind == TM_DATUM_LIST;
    if (!*value->label || (list && kind == TM_TAKES_TENSOR && value->sizes[0]) ||
        (space->entry->forms && value->kind == TM_DATUM_NONE && kind != TM_TAKES_BLOB))
      continue;
    char *text = NULL;
    tm_appendf(&text, list ? "%s = [" : "%s = ", value->label);
    for (int64_t i = 0, count = list ? value->sizes[0] : 1; i < count; i++) {
      if (i) tm_appendf(&text, ", ");
      if (list) value = next_value(value);
      append_argument(&text, value, kind);
    }
    if (list) tm_appendf(&text, "]");
    arrput(lines, finish(arena, text));
  }
  for (ptrdiff_t i = arrlen(space->entry->parameters) - input->omitted;
       i < arrlen(space->entry->parameters); i++)
    arrput(lines, tm_format(arena, "%s is left to its default", space->entry->parameters[i].name));
  if (input->twice) arrput(lines, "run twice");
  arrfree(request);
  return lines;
}

static const char *const ending_verbs[] = {"returns", "throws", "overruns memory",
                                           "crashes", "hangs",  "cannot be run"};

const char *tm_describe_result(TmArena *arena, const TmObservation *seen, ptrdiff_t value) {
  const TmCallResult *result = tm_outcome(seen);
  if (result->ending != TM_RETURNED)
    return tm_format(arena, "%s: %s", ending_verbs[result->ending], result->message);
  char *text = NULL;
  for (ptrdiff_t i = 0; i < arrlen(result->values); i++) {
    const TmDatum *item = result->values[i];
    bool quiet = item->marks & TM_MARK_SIDE_EFFECT && (item->kind != TM_DATUM_TEXT || !item->bytes);
    bool implied =
        quiet || item->marks & TM_MARK_INPUT || (item->kind == TM_DATUM_LIST && item->sizes[0]);
    if (value < 0 ? implied : i != value) continue;
    if (value < 0) tm_appendf(&text, "%s%s = ", text ? "\n" : "", item->label);
    append_value(&text, (Shown){item, seen, i});
  }
  return text ? finish(arena, text) : "returns";
}

// Rows run along the last dimension that is longer than 1, and a blank line ends each matrix.
static const char *draw(TmArena *arena, const TmObservation *a, const TmObservation *b,
                        ptrdiff_t index, TmComparison how, int64_t first) {
  const TmDatum *value = a->results[0].values[index];
  int rank = value->rank;
  while (value->sizes[rank - 1] == 1) rank--;
  int64_t columns = value->sizes[rank - 1], rows = tm_datum_numel(value) / columns;
  int64_t matrix = rank > 2 ? value->sizes[rank - 2] : rows;
  int64_t top = first / columns / PICTURE_ROWS * PICTURE_ROWS,
          left = first % columns / PICTURE_COLUMNS * PICTURE_COLUMNS;
  char *text = NULL;
  if (top) tm_appendf(&text, "(from row %" PRId64 ")\n", top);
  for (int64_t row = top; row < rows && row < top + PICTURE_ROWS; row++) {
    if (row > top) tm_appendf(&text, row % matrix || matrix == 1 ? "\n" : "\n\n");
    if (left) tm_appendf(&text, "~ ");
    for (int64_t column = left; column < columns && column < left + PICTURE_COLUMNS; column++)
      tm_appendf(&text, "%s%c", column > left ? " " : "",
                 tm_elements_agree(a, b, index, row * columns + column, how) ? '.' : 'X');
    if (columns > left + PICTURE_COLUMNS) tm_appendf(&text, " ~");
  }
  if (rows > top + PICTURE_ROWS) tm_appendf(&text, "\n~");
  return finish(arena, text);
}

static void append_disagreement(char **text, TmArena *arena, const TmObservation *seen[2],
                                ptrdiff_t index, TmComparison how, TmVerdict *verdict) {
  const TmDatum *value = seen[0]->results[0].values[index];
  if (value->kind == TM_DATUM_TEXT || value->bytes == 0 ||
      seen[1]->results[0].values[index]->bytes == 0)
    return;
  int64_t numel = tm_datum_numel(value), wrong = 0, first = 0, at[TMR_MAX_RANK];
  for (int64_t i = numel; i--;)
    if (!tm_elements_agree(seen[0], seen[1], index, i, how)) wrong++, first = i;
  for (int64_t d = value->rank, rest = first; d--; rest /= value->sizes[d])
    at[d] = rest % value->sizes[d];
  if (numel > 1) {
    tm_appendf(text, " in %" PRId64 " of %" PRId64 " elements; at ", wrong, numel);
    append_list(text, at, value->rank);
  }
  for (int side = 0; side < 2; side++) {
    tm_appendf(text, side ? " became " : numel > 1 ? ", " : ": ");
    append_element(text, (Shown){seen[side]->results[0].values[index], seen[side], index}, first);
  }
  if (numel > 1) verdict->picture = draw(arena, seen[0], seen[1], index, how, first);
}

void tm_describe_difference(TmArena *arena, const TmObservation *a, const TmObservation *b,
                            TmDifference difference, TmComparison how, TmVerdict *verdict) {
  static const char *const complaints[] = {
      [TM_OTHER_ALIASING] = "shares memory differently",
      [TM_OTHER_STRIDES] = "has other strides",
      [TM_OTHER_GAPS] = "has other values in the memory between its elements",
      [TM_OTHER_VALUES] = "has other values",
      [TM_OTHER_DTYPE] = "has another dtype",
      [TM_OTHER_SHAPE] = "has another shape",
      [TM_OTHER_KIND] = "is another kind of value",
  };
  const TmObservation *seen[] = {a, b};
  bool whole = difference.kind == TM_OTHER_ENDING || difference.kind == TM_OTHER_ERROR;
  for (int side = 0; side < 2; side++)
    verdict->sides[side].result =
        tm_describe_result(arena, seen[side], whole ? -1 : difference.value);
  char *text = NULL;
  if (difference.kind == TM_OTHER_ERROR) {
    bool same_words = tm_str_ends(tm_str(tm_outcome(b)->message), tm_outcome(a)->message) &&
                      strcmp(tm_outcome(a)->error_type, tm_outcome(b)->error_type) != 0;
    tm_appendf(&text, "it throws an error %s", same_words ? "of another type" : "with other words");
  } else if (whole) {
    tm_appendf(&text, "it %s (%s) or %s (%s)", ending_verbs[tm_outcome(a)->ending],
               verdict->sides[0].name, ending_verbs[tm_outcome(b)->ending], verdict->sides[1].name);
  } else {
    const TmDatum *value = a->results[0].values[difference.value];
    tm_appendf(&text, value->marks & TM_MARK_INPUT ? "after the call, %s %s" : "%s %s",
               value->label, complaints[difference.kind]);
  }
  if (difference.kind == TM_OTHER_VALUES)
    append_disagreement(&text, arena, seen, difference.value, how, verdict);
  verdict->reason = finish(arena, text);
}
