// Turns a recipe into strides and bytes.
#include "verifier/inputs/input.h"

#include <math.h>
#include <stdio.h>
#include <tmr/half.h>

const char *const tm_dtype_names[] = {"untyped", "bool", "uint8",    "int8",  "int16", "int32",
                                      "int64",   "half", "bfloat16", "float", "double"};
const char *const tm_layout_names[] = {"strided", "strided", "sparse", "csr", "mkldnn"};
const char *const tm_arrangement_names[] = {"contiguous", "channels-last", "permuted",   "sliced",
                                            "offset",     "expanded",      "odd-strides"};

size_t tm_dtype_size(int dtype) { return (const size_t[]){1, 1, 1, 1, 2, 4, 8, 2, 2, 4, 8}[dtype]; }

uint64_t tm_scramble(uint64_t seed) { // SplitMix64
  seed = (seed + 1) * 0x9E3779B97F4A7C15U;
  seed = (seed ^ seed >> 30) * 0xBF58476D1CE4E5B9U;
  seed = (seed ^ seed >> 27) * 0x94D049BB133111EBU;
  return seed ^ seed >> 31;
}

double tm_read_element(const char *data, int dtype, int64_t index) {
  switch (dtype) {
  case TMR_INT8: return ((const int8_t *)data)[index];
  case TMR_INT16: return ((const int16_t *)data)[index];
  case TMR_INT32: return ((const int32_t *)data)[index];
  case TMR_INT64: return (double)((const int64_t *)data)[index];
  case TMR_HALF: return tmr_half_to_float(((const uint16_t *)data)[index]);
  case TMR_BFLOAT16: return tmr_bfloat16_to_float(((const uint16_t *)data)[index]);
  case TMR_FLOAT: return ((const float *)data)[index];
  case TMR_DOUBLE: return ((const double *)data)[index];
  default: return ((const uint8_t *)data)[index];
  }
}

static void write_element(char *data, int dtype, int64_t index, double value) {
  int64_t whole = tm_is_floating(dtype) ? 0 : (int64_t)floor(value);
  whole += fabs(value) > 0x1p53; // so that no double holds it
  switch (dtype) {
  case TMR_BOOL: data[index] = (char)(whole & 1); break;
  case TMR_INT16: ((int16_t *)data)[index] = (int16_t)whole; break;
  case TMR_INT32: ((int32_t *)data)[index] = (int32_t)whole; break;
  case TMR_INT64: ((int64_t *)data)[index] = whole; break;
  case TMR_HALF: ((uint16_t *)data)[index] = tmr_float_to_half((float)value); break;
  case TMR_BFLOAT16: ((uint16_t *)data)[index] = tmr_float_to_bfloat16((float)value); break;
  case TMR_FLOAT: ((float *)data)[index] = (float)value; break;
  case TMR_DOUBLE: ((double *)data)[index] = value; break;
  default: data[index] = (char)whole;
  }
}

int64_t tm_recipe_numel(const TmTensorRecipe *recipe) {
  double numel = 1;
  for (int d = 0; d < recipe->rank; d++) numel *= recipe->sizes[d];
  return (int64_t)fmin(numel, INT32_MAX);
}

// Where a part starts, when the extent is cut unevenly into `parts`.
static double boundary(const TmTensorRecipe *recipe, int64_t part, int64_t parts) {
  if (part <= 0 || part >= parts) return part > 0 ? recipe->extent : 0;
  double shift = (double)(tm_scramble(recipe->value_seed + part) % 100) / 100 - 0.5;
  return round(recipe->extent * ((double)part + shift) / (double)parts);
}

// The element at a row-major position. Negative positions are for the gaps between elements.
static double value_at(const TmTensorRecipe *recipe, int64_t position, int64_t numel) {
  static const double extremes[] = {NAN, INFINITY, -INFINITY, -0.0, 0, 1e4, -1e4, 1e-6, 1, -1};
  static const double huge_reals[] = {1, 7e4, 1e10, 1e30, 1e300, 1e-30, 1e-300};
  static const double huge_integers[] = {1,          200,       50000,      70000,
                                         0x1p24 + 1, INT32_MAX, 0x1p40 + 3, 0x1p60};
  uint64_t bits = tm_scramble(((uint64_t)recipe->value_seed << 32) + position);
  double unit = ((double)(bits >> 11) + 0.5) / (double)(1LL << 53);
  bool real = tm_is_floating(recipe->dtype);
  if (recipe->bounded) {
    double value = recipe->low + unit * (recipe->high - recipe->low + !real);
    return real && recipe->filling == TM_COUNTING ? fmax(floor(value * 4) / 4, recipe->low) : value;
  }
  switch (recipe->filling) {
  case TM_COUNTING: return position < 0 ? 0 : (double)position + 1;
  case TM_QUARTERS: return (floor(unit * 33) - 16) / (real ? 4 : 1);
  case TM_FRACTIONS: return real ? unit : 1 + unit * 2;
  case TM_ZEROS: return 0;
  case TM_BITS: return unit < 0.5;
  case TM_INDICES: return floor(unit * recipe->extent);
  case TM_BOUNDARIES: return position < 0 ? 0 : boundary(recipe, position, numel - 1);
  case TM_LENGTHS:
    return position < 0 ? 0
                        : boundary(recipe, position + 1, numel) - boundary(recipe, position, numel);
  case TM_PERMUTATION:
    return position < 0 ? 0 : (double)((numel - 1 - position + recipe->value_seed) % numel);
  case TM_HUGE:
    return (real ? huge_reals[bits % TM_COUNT(huge_reals)]
                 : huge_integers[bits % TM_COUNT(huge_integers)]) *
           (unit < 0.3 ? -1 : 1);
  case TM_EXTREMES:
    if (real && bits % 3 == 0) return extremes[bits / 3 % TM_COUNT(extremes)];
    return unit * 200 - 100;
  default: return real ? unit * 6 - 3 : unit * 8;
  }
}

// Innermost first.
static void order_dimensions(const TmTensorRecipe *recipe, TmRandom *random, int order[]) {
  int rank = recipe->rank;
  for (int i = 0; i < rank; i++) order[i] = rank - 1 - i;
  TmArrangement like = recipe->arrangement;
  if (like == TM_SLICED || like == TM_EXPANDED || like == TM_ODD_STRIDES)
    like = tm_chance(random, 50) ? TM_PACKED : TM_CHANNELS_INNERMOST + tm_below(random, 2);
  if (rank < 2 || like == TM_PACKED || like == TM_OFFSET) return;
  if (like == TM_CHANNELS_INNERMOST && rank > 2) {
    memmove(order + 1, order, (rank - 2) * sizeof *order);
    order[0] = 1;
    return;
  }
  for (uint32_t swaps = 1 + (rank > 2 && tm_chance(random, 50)); swaps--;) {
    int a = (int)tm_below(random, rank), b = (a + 1 + (int)tm_below(random, rank - 1)) % rank;
    int kept = order[a];
    order[a] = order[b];
    order[b] = kept;
  }
}

// Sets the geometry, and returns the storage's length in elements.
static int64_t arrange(const TmTensorRecipe *recipe, TmDatum *value) {
  TmRandom random = tm_scramble(recipe->arrangement_seed);
  int order[TM_MOST_DIMS], rank = value->rank = recipe->rank;
  order_dimensions(recipe, &random, order);
  bool sliced = recipe->arrangement == TM_SLICED, stepped = tm_chance(&random, 50);
  int cut = rank ? (int)tm_below(&random, rank) : 0;
  int64_t length = 1;
  for (int i = 0; i < rank; i++) {
    int d = order[i];
    int64_t size = value->sizes[d] = recipe->sizes[d];
    if (recipe->arrangement == TM_EXPANDED && recipe->repeats >> d & 1) continue;
    if (sliced && i == cut && stepped) length *= 2;
    value->strides[d] = length;
    if (recipe->arrangement == TM_ODD_STRIDES && size == 1)
      value->strides[d] = (const int64_t[]){1, 1, 7, 99}[tm_below(&random, 4)];
    length *= (size ? size : 1) + (sliced && i == cut && !stepped);
  }
  if (recipe->arrangement == TM_OFFSET || (sliced && tm_chance(&random, 50)))
    value->offset = 1 + tm_below(&random, 4);
  return value->offset + (tm_recipe_numel(recipe) ? length : 0);
}

bool tm_is_strided(const TmTensorRecipe *recipe) {
  TmDatum value = {0};
  arrange(recipe, &value);
  int64_t packed = 1, numel = tm_recipe_numel(recipe);
  for (int d = recipe->rank; numel && d--; packed *= recipe->sizes[d])
    if (recipe->sizes[d] > 1 && value.strides[d] != packed) return true;
  return false;
}

bool tm_is_rearranged(const TmTensorRecipe *recipe) {
  TmTensorRecipe packed = *recipe;
  TmDatum values[2] = {0};
  packed.arrangement = TM_PACKED;
  arrange(recipe, &values[0]);
  arrange(&packed, &values[1]);
  return memcmp(&values[0], &values[1], sizeof(TmDatum)) != 0;
}

char *tm_append_datum(char **buffer, const TmDatum *value) {
  size_t size = tm_datum_size(value->bytes);
  char *at = memset(arraddnptr(*buffer, size), 0, size);
  memcpy(at, value, sizeof *value);
  return at + sizeof *value;
}

void tm_append_option(char **request, const char *name, const char *value) {
  TmDatum option = {.kind = TM_DATUM_OPTION, .bytes = (int64_t)strlen(value)};
  memcpy(option.label, name, strlen(name));
  memcpy(tm_append_datum(request, &option), value, option.bytes);
}

static void append_tensor(char **buffer, TmDatum value, const TmTensorRecipe *recipe) {
  int64_t length = arrange(recipe, &value), numel = tm_recipe_numel(recipe);
  value.kind = TM_DATUM_TENSOR;
  value.dtype = recipe->dtype;
  value.layout = recipe->layout;
  value.marks = recipe->marks;
  if (recipe->on_host) value.device = TMR_CPU;
  if (recipe->on_pretend_gpu) value.device = TMR_CUDA;
  if (recipe->misread && length < value.offset + numel) length = value.offset + numel;
  value.bytes = length * (int64_t)tm_dtype_size(recipe->dtype);
  char *data = tm_append_datum(buffer, &value);
  for (int64_t i = 0; (length > numel || recipe->misread) && i < length; i++)
    write_element(data, recipe->dtype, i, value_at(recipe, -1 - i, numel));
  for (int64_t i = 0; i < numel; i++) {
    int64_t place = value.offset, position = 0, rest = i, weight = 1;
    for (int d = recipe->rank; d--; rest /= recipe->sizes[d], weight *= recipe->sizes[d]) {
      place += rest % recipe->sizes[d] * value.strides[d];
      if (!(recipe->repeats >> d & 1)) position += rest % recipe->sizes[d] * weight;
    }
    write_element(data, recipe->dtype, place, value_at(recipe, position, numel));
  }
  int64_t *strides = ((TmDatum *)data)[-1].strides;
  for (int64_t d = recipe->rank, packed = 1; recipe->misread && d--; packed *= recipe->sizes[d])
    strides[d] = packed;
}

typedef struct {
  char **buffer;
  const TmInputSpace *space;
  const TmInput *input;
  int tensors, first_tensor[TM_MOST_ARGUMENTS]; // counted from 1
} Request;

static void append_item(Request *request, int index, int item) {
  const TmParameter *parameter = &request->space->entry->parameters[index];
  const TmArgument *argument = &request->input->arguments[index];
  const TmTensorRecipe *recipe = &argument->tensors[item % TM_MOST_TENSORS];
  TmParameterKind kind = parameter->kind;
  double number = argument->numbers[item];
  TmDatum value = {.device = request->space->device};
  snprintf(value.label, sizeof value.label, parameter->list ? "%s[%d]" : "%s", parameter->name,
           item);
  if (kind == TM_TAKES_TENSOR || (kind == TM_TAKES_BLOB && number == TM_USED_BLOB)) {
    value.is = recipe->is ? request->first_tensor[recipe->is - 1] : 0;
    request->first_tensor[index] = ++request->tensors;
    append_tensor(request->buffer, value, recipe);
  } else if (kind == TM_TAKES_BLOB && number == TM_FRESH_BLOB) {
    tm_append_datum(request->buffer, &value);
  } else if (kind == TM_TAKES_TEXT) {
    const char *text = request->space->texts[(int)number];
    value.kind = TM_DATUM_TEXT;
    value.marks = request->space->pins[index].choices ? 0 : TM_MARK_GUESSED;
    value.bytes = (int64_t)strlen(text) + 1;
    memcpy(tm_append_datum(request->buffer, &value), text, value.bytes);
  } else {
    bool real = kind == TM_TAKES_REAL || (kind == TM_TAKES_SCALAR && number != floor(number));
    value.kind = TM_DATUM_NUMBER;
    value.dtype = real ? TMR_DOUBLE : TMR_INT64;
    value.bytes = sizeof number;
    memcpy(tm_append_datum(request->buffer, &value), &number, sizeof number);
  }
}

static void append_head(Request *request, TmDatumKind kind, const char *label, int count) {
  TmDatum value = {.kind = kind, .sizes = {count}};
  snprintf(value.label, sizeof value.label, "%s", label);
  tm_append_datum(request->buffer, &value);
}

void tm_append_request(char **buffer, const TmInputSpace *space, const TmInput *input) {
  Request request = {.buffer = buffer, .space = space, .input = input};
  const TmEntry *entry = space->entry;
  const TmParameter *parameters = entry->parameters;
  int index = 0, count = (int)arrlen(parameters);
  for (TmParameterKind kind = TM_TAKES_TENSOR; entry->forms && kind <= TM_TAKES_BLOB; kind++) {
    const TmOperatorForm *form = &entry->forms[input->form];
    append_head(&request, TM_DATUM_LIST, "",
                kind == TM_TAKES_TENSOR ? form->inputs : form->outputs);
    for (; index < count && parameters[index].kind == kind; index++)
      if (tm_is_passed(space, input, index)) append_item(&request, index, 0);
  }
  for (; index < count; index++) {
    const TmArgument *argument = &input->arguments[index];
    if (argument->absent || parameters[index].list)
      append_head(&request, argument->absent ? TM_DATUM_NONE : TM_DATUM_LIST,
                  parameters[index].name, argument->count);
    for (int item = 0; !argument->absent && item < argument->count; item++)
      append_item(&request, index, item);
  }
}
