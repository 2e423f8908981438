// Holds inputs to their hints.
#include "verifier/inputs/input.h"

#include <math.h>

enum { MOST_ELEMENTS = 1 << 14, MOST_PINNED_ELEMENTS = 1 << 19 };

typedef struct {
  const TmInputSpace *space;
  TmInput *input;
} Holder;

// A value outside the range is wrapped into it, so that different values stay different.
static double within(const Holder *holder, TmRange range, double value) {
  if (!range.low) return value;
  double low = tm_hint_value(holder->space, holder->input, range.low),
         high = tm_hint_value(holder->space, holder->input, range.high);
  if (value >= low && value <= high) return value;
  bool whole = value == floor(value) && low == floor(low) && high == floor(high);
  return high > low ? low + fmod(fabs(value), high - low + whole) : low;
}

static double chosen(const Holder *holder, const TmPin *pin, double value) {
  TM_EACH(choice, pin->choices)
    if (within(holder, *choice, value) == value) return value;
  if (!pin->choices) return within(holder, pin->values, value);
  return within(holder, pin->choices[tm_scramble((int64_t)(value * 8)) % arrlenu(pin->choices)],
                value);
}

// `value` if the mask has it, else one that it has.
static uint8_t among(uint32_t mask, int value, uint32_t seed) {
  if (!mask || mask >> value & 1) return value;
  for (uint32_t skip = seed % __builtin_popcount(mask); skip--;) mask &= mask - 1;
  return __builtin_ctz(mask);
}

static void limit_size(const TmPin *pin, TmTensorRecipe *recipe) {
  for (int d = 0; d < recipe->rank; d++) {
    bool pinned = pin->shaped && pin->sizes[d].low;
    if (recipe->sizes[d] < 0) recipe->sizes[d] = 0;
    if (!pinned && tm_recipe_numel(recipe) > MOST_ELEMENTS) recipe->sizes[d] = 1;
  }
  // An empty tensor's strides count each size as at least 1.
  double span = 1;
  for (int d = 0; d < recipe->rank; d++)
    if ((span *= fmax(recipe->sizes[d], 1)) > MOST_PINNED_ELEMENTS) recipe->sizes[d] = 1;
}

static void constrain_tensor(const Holder *holder, const TmPin *pin, TmTensorRecipe *recipe) {
  int rank = pin->shaped ? pin->rank : (int)within(holder, pin->ranks, recipe->rank);
  rank = rank < 0 ? 0 : rank > TM_MOST_DIMS ? TM_MOST_DIMS : rank;
  for (int d = recipe->rank; d < rank; d++) recipe->sizes[d] = 2;
  recipe->rank = rank;
  for (int d = 0; pin->shaped && d < rank; d++)
    recipe->sizes[d] = (int32_t)within(holder, pin->sizes[d], recipe->sizes[d]);
  limit_size(pin, recipe);
  recipe->dtype = among(pin->dtypes, recipe->dtype, recipe->value_seed);
  // Caffe2's tensors are contiguous.
  uint32_t usual = holder->space->entry->forms ? 1U << TM_PACKED : 0;
  recipe->arrangement = among(pin->arrangements ? pin->arrangements : usual, recipe->arrangement,
                              recipe->arrangement_seed);
  recipe->layout = among(pin->layouts, recipe->layout, recipe->arrangement_seed);
  recipe->marks = pin->marks;
  if (recipe->requires_grad && !pin->marks && tm_is_floating(recipe->dtype) &&
      recipe->layout == TMR_STRIDED)
    recipe->marks = TM_MARK_REQUIRES_GRAD;
  if (pin->devices) recipe->on_pretend_gpu = false;
  recipe->on_host = among(pin->devices, recipe->on_host, recipe->value_seed);
  recipe->repeats = 0;
  if (recipe->arrangement == TM_EXPANDED && rank)
    recipe->repeats =
        1U << recipe->arrangement_seed % rank | 1U << recipe->arrangement_seed / 7 % rank;
  recipe->bounded = pin->values.low;
  if (!recipe->bounded) return;
  recipe->low = (float)tm_hint_value(holder->space, holder->input, pin->values.low);
  recipe->high =
      fmaxf((float)tm_hint_value(holder->space, holder->input, pin->values.high), recipe->low);
}

static void constrain_blob(const Holder *holder, int index) {
  const TmEntry *entry = holder->space->entry;
  const TmOperatorForm *form = &entry->forms[holder->input->form];
  int output = 0;
  while (output < index && entry->parameters[index - output - 1].kind == TM_TAKES_BLOB) output++;
  double *state = holder->input->arguments[index].numbers;
  if (form->enforced[output] && form->in_place[output])
    *state = among(form->in_place[output], *state < 0 ? 0 : (int)*state, 0);
  else if (*state >= 0 && !(form->in_place[output] >> (int)*state & 1))
    *state = TM_FRESH_BLOB;
  for (int other = index - output; !form->enforced[output] && other < index; other++)
    if (*state >= 0 && holder->input->arguments[other].numbers[0] == *state) *state = TM_FRESH_BLOB;
}

// A tensor is passed twice only while the two recipes agree.
static void constrain_identity(const Holder *holder, int index, TmTensorRecipe *recipe) {
  if (!recipe->is) return;
  int earlier = recipe->is - 1;
  const TmParameter *parameters = holder->space->entry->parameters;
  TmTensorRecipe same = holder->input->arguments[earlier].tensors[0];
  constrain_tensor(holder, &holder->space->pins[index], &same);
  bool fits =
      earlier < index && !holder->space->distinct && !holder->space->entry->forms &&
      parameters[earlier].kind == TM_TAKES_TENSOR && !parameters[earlier].list &&
      !holder->input->arguments[earlier].absent &&
      memcmp((char *)&same, (char *)holder->input->arguments[earlier].tensors, sizeof same) == 0;
  if (fits) *recipe = same;
  recipe->is = fits ? earlier + 1 : 0;
}

static void constrain_argument(const Holder *holder, int index) {
  const TmParameter *parameter = &holder->space->entry->parameters[index];
  const TmPin *pin = &holder->space->pins[index];
  TmArgument *argument = &holder->input->arguments[index];
  TmParameterKind kind = parameter->kind;
  bool tensor = kind == TM_TAKES_TENSOR || kind == TM_TAKES_BLOB;
  bool only_none = pin->absent && !(pin->shaped || pin->choices || pin->dtypes || pin->ranks.low);
  argument->absent = (parameter->optional || (pin->absent && tensor && !parameter->list)) &&
                     (argument->absent || only_none);
  if (pin->shaped && !tensor) argument->count = pin->rank;
  if (tensor && argument->count > TM_MOST_TENSORS) argument->count = TM_MOST_TENSORS;
  if (parameter->length) argument->count = parameter->length;
  if (!parameter->list) argument->count = 1;
  if (kind == TM_TAKES_BLOB) constrain_blob(holder, index);
  for (int item = 0; tensor && item < argument->count; item++) {
    constrain_tensor(holder, pin, &argument->tensors[item]);
    constrain_identity(holder, index, &argument->tensors[item]);
  }
  for (double *number = argument->numbers; !tensor && number < argument->numbers + argument->count;
       number++) {
    *number = pin->shaped ? within(holder, pin->sizes[number - argument->numbers], *number)
                          : chosen(holder, pin, *number);
    if (kind == TM_TAKES_DTYPE) *number = among(pin->dtypes, (int)*number % TMR_DTYPE_END, index);
    if (kind != TM_TAKES_REAL && kind != TM_TAKES_SCALAR) *number = floor(*number);
    if (parameter->is_unsigned) *number = fabs(*number);
  }
}

// Integers refer to the least of the sizes, which is in range whatever they index, or to any one.
static void choose_extents(const TmInputSpace *space, TmInput *input) {
  TmTensorRecipe *tensors[TM_MOST_ARGUMENTS * TM_MOST_TENSORS];
  int count = tm_list_tensors(space, input, tensors);
  int32_t least = 0;
  for (int i = 0; i < count; i++)
    for (int32_t *size = tensors[i]->sizes; size < tensors[i]->sizes + tensors[i]->rank; size++)
      if (*size > 1 && (!least || *size < least)) least = *size;
  for (int i = 0; i < count; i++) {
    TmRandom random = tensors[i]->extent_seed;
    const TmTensorRecipe *other = tensors[tm_below(&random, count)];
    int d = other->rank && tm_chance(&random, 40) ? (int)tm_below(&random, other->rank) : 0;
    bool is_least = !other->rank || tm_chance(&random, tensors[i]->filling == TM_INDICES ? 60 : 20);
    tensors[i]->extent = is_least ? least : other->sizes[d];
  }
}

void tm_constrain(const TmInputSpace *space, TmInput *input) {
  Holder holder = {space, input};
  for (int i = 0; i < space->symbol_count; i++)
    input->symbols[i] = (int32_t)chosen(&holder, &space->symbol_pins[i], input->symbols[i]);
  for (int i = 0; i < arrlen(space->entry->parameters); i++) constrain_argument(&holder, i);
  choose_extents(space, input);
}
