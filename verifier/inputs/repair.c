// Changes an input so that a comparison which turned it away comes out otherwise.
#include "verifier/inputs/input.h"

typedef enum { DTYPE, RANK, SIZE, NUMBER, LENGTH, TRAITS } Trait;

typedef struct {
  const TmInputSpace *space;
  TmInput *input;
  Trait trait;
  int32_t from, to;
  int seen, chosen; // of the places that hold `from`; all are changed if `chosen` is negative
} Repair;

static bool takes(Repair *repair, Trait trait, double value) {
  if (trait != repair->trait || value != repair->from) return false;
  return repair->seen++ == repair->chosen || repair->chosen < 0;
}

static void repair_tensor(Repair *repair, TmTensorRecipe *tensor) {
  int32_t to = repair->to;
  if (to > TMR_NO_DTYPE && to < TMR_DTYPE_END && takes(repair, DTYPE, tensor->dtype)) {
    if (tm_is_floating(tensor->dtype) != tm_is_floating(to))
      tensor->filling = tm_is_floating(to) ? TM_QUARTERS : TM_INDICES;
    tensor->dtype = to;
  }
  for (int d = 0; d < tensor->rank; d++)
    if (takes(repair, SIZE, tensor->sizes[d])) tensor->sizes[d] = to;
  if (to > TM_MOST_DIMS || !takes(repair, RANK, tensor->rank)) return;
  for (int d = tensor->rank; d < to; d++) tensor->sizes[d] = d ? tensor->sizes[d - 1] : 2;
  tensor->rank = to;
}

// Returns how many places hold the value.
static int apply(Repair repair) {
  const TmParameter *parameters = repair.space->entry->parameters;
  TM_EACH(parameter, parameters) {
    int index = (int)(parameter - parameters);
    TmArgument *argument = &repair.input->arguments[index];
    if (!tm_is_passed(repair.space, repair.input, index)) continue;
    for (int item = 0; item < argument->count; item++) {
      if (parameter->kind == TM_TAKES_TENSOR) repair_tensor(&repair, &argument->tensors[item]);
      if (parameter->kind == TM_TAKES_INTEGER && takes(&repair, NUMBER, argument->numbers[item]))
        argument->numbers[item] = repair.to;
    }
    if (parameter->list && repair.to <= TM_MOST_NUMBERS && takes(&repair, LENGTH, argument->count))
      argument->count = repair.to;
  }
  return repair.seen;
}

static bool repair_dtype(const TmInputSpace *space, const TmClues *clues, TmInput *input) {
  TmTensorRecipe *tensors[TM_MOST_ARGUMENTS * TM_MOST_TENSORS];
  if (clues->tensor < 1 || clues->tensor > tm_list_tensors(space, input, tensors)) return false;
  TmTensorRecipe *tensor = tensors[clues->tensor - 1];
  repair_tensor(&(Repair){space, input, DTYPE, tensor->dtype, clues->dtype, 0, 0}, tensor);
  return true;
}

bool tm_repair_input(const TmInputSpace *space, TmRandom *random, const TmClues *clues,
                     TmInput *input) {
  if (tm_chance(random, 70) && repair_dtype(space, clues, input)) return true;
  for (int tries = 0; clues->count && tries < 4 * TRAITS; tries++) {
    uint32_t kept = clues->count < TM_MOST_CLUES ? clues->count : TM_MOST_CLUES,
             age = tm_chance(random, 60) ? 0 : tm_below(random, kept), side = tm_below(random, 2);
    const int32_t *pair = clues->unequal[(clues->count - 1 - age) % TM_MOST_CLUES];
    Repair repair = {space, input, tm_below(random, TRAITS), pair[side], pair[!side], 0, INT32_MAX};
    // The code may have written over its clues.
    if ((uint32_t)repair.to > TM_LARGEST_CLUE) continue;
    // The comparison may have been a strict one.
    if (repair.trait != DTYPE && tm_chance(random, 25)) repair.to++;
    int places = apply(repair);
    if (!places) continue;
    repair.chosen = tm_chance(random, 25) ? -1 : (int)tm_below(random, places);
    return apply(repair);
  }
  return false;
}
