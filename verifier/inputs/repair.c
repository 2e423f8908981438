// Changes an input so that a comparison which turned it away comes out otherwise.
#include "verifier/inputs/input.h"

#include <math.h>

typedef enum { DTYPE, RANK, SIZE, NUMBER, LENGTH, TRAITS } Trait;

typedef struct {
  const TmInputSpace *space;
  TmInput *input;
  uint64_t among; // a mask of the parameters that may be changed
  Trait trait;
  int32_t from, to;
  int32_t modulus;  // if it is not 0, `from` is a remainder, and the value is rounded up instead
  int seen, chosen; // of the places that hold `from`; all are changed if `chosen` is negative
} Repair;

static bool takes(Repair *repair, Trait trait, double value) {
  if (trait != repair->trait ||
      (repair->modulus ? fmod(value, repair->modulus) : value) != repair->from)
    return false;
  return repair->seen++ == repair->chosen || repair->chosen < 0;
}

static int32_t repaired(const Repair *repair, double value) {
  return repair->modulus ? (int32_t)value - repair->from + repair->modulus : repair->to;
}

static void repair_tensor(Repair *repair, TmTensorRecipe *tensor) {
  int32_t to = repair->to;
  if (to > TMR_NO_DTYPE && to < TMR_DTYPE_END && takes(repair, DTYPE, tensor->dtype)) {
    if (tm_is_floating(tensor->dtype) != tm_is_floating(to))
      tensor->filling = tm_is_floating(to) ? TM_QUARTERS : TM_INDICES;
    tensor->dtype = to;
  }
  for (int d = 0; d < tensor->rank; d++)
    if (takes(repair, SIZE, tensor->sizes[d]))
      tensor->sizes[d] = repaired(repair, tensor->sizes[d]);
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
    if (!(repair.among >> index & 1) || !tm_is_passed(repair.space, repair.input, index)) continue;
    for (int item = 0; item < argument->count; item++) {
      if (parameter->kind == TM_TAKES_TENSOR) repair_tensor(&repair, &argument->tensors[item]);
      if (parameter->kind == TM_TAKES_INTEGER && takes(&repair, NUMBER, argument->numbers[item]))
        argument->numbers[item] = repaired(&repair, argument->numbers[item]);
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
  repair_tensor(&(Repair){space, input, .trait = DTYPE, .from = tensor->dtype, .to = clues->dtype},
                tensor);
  return true;
}

// What was compared with 0 may have been a remainder, by a power of 2 or a number in the code.
static int32_t draw_modulus(const TmInputSpace *space, TmRandom *random) {
  return space->literals && tm_chance(random, 40)
             ? (int32_t)space->literals[tm_below(random, arrlenu(space->literals))]
             : 2 << tm_below(random, 7);
}

static void add_clue(TmClues *clues, const int32_t pair[2]) {
  if (pair[0] >= 0 && pair[1] >= 0 && pair[0] != pair[1])
    memcpy(clues->unequal[clues->count++ % TM_MOST_CLUES], pair, sizeof *clues->unequal);
}

// The library's comparisons are not traced, but its errors name two dtypes or end with two sizes.
void tm_read_clues(const TmInputSpace *space, TmStr message, TmClues *clues) {
  static const char *const dtype_names[] = {"",     "Bool", "Byte",     "Char",  "Short", "Int",
                                            "Long", "Half", "BFloat16", "Float", "Double"};
  int32_t dtypes[] = {-1, -1}, numbers[] = {-1, -1};
  clues->suspects = 0;
  for (const char *at = message.at; at < message.at + message.len; at++) {
    TmStr word = {at, 0};
    for (; tm_is_word_byte(*at); at++) word.len++;
    if (!word.len) continue;
    if (word.len <= 4 && strspn(word.at, "0123456789") == word.len)
      numbers[0] = numbers[1], numbers[1] = (int32_t)strtol(word.at, NULL, 10);
    for (int32_t dtype = 0; dtype < TMR_DTYPE_END; dtype++)
      if (tm_str_is(word, dtype_names[dtype])) dtypes[0] = dtypes[1], dtypes[1] = dtype;
    TM_EACH(parameter, space->entry->parameters)
      if (tm_str_is(word, parameter->name))
        clues->suspects |= 1ULL << (parameter - space->entry->parameters);
  }
  if (tm_str_hints(message, "match size")) add_clue(clues, numbers);
  add_clue(clues, dtypes);
  clues->wants_host = tm_str_hints(message, "cpu host");
}

// Beside the tensors on a GPU, code may want a few on the host.
static bool repair_device(const TmClues *clues, TmRandom *random, TmInput *input) {
  bool has_moved = false;
  for (uint64_t rest = clues->wants_host ? clues->suspects : 0; rest; rest &= rest - 1) {
    TmTensorRecipe *tensor = input->arguments[__builtin_ctzll(rest)].tensors;
    if (!tensor->on_host && tm_chance(random, 70)) has_moved = tensor->on_host = true;
  }
  return has_moved;
}

bool tm_repair_input(const TmInputSpace *space, TmRandom *random, const TmClues *clues,
                     TmInput *input) {
  if (tm_chance(random, 70) && repair_dtype(space, clues, input)) return true;
  if (space->device == TMR_CUDA && repair_device(clues, random, input)) return true;
  for (int tries = 0; clues->count && tries < 4 * TRAITS; tries++) {
    uint32_t kept = clues->count < TM_MOST_CLUES ? clues->count : TM_MOST_CLUES,
             age = tm_chance(random, 60) ? 0 : tm_below(random, kept), side = tm_below(random, 2);
    const int32_t *pair = clues->unequal[(clues->count - 1 - age) % TM_MOST_CLUES];
    uint64_t among = clues->suspects && tm_chance(random, 75) ? clues->suspects : UINT64_MAX;
    Repair repair = {space,
                     input,
                     among,
                     tm_below(random, TRAITS),
                     pair[side],
                     pair[!side],
                     .chosen = INT32_MAX};
    if (!repair.to && (repair.trait == SIZE || repair.trait == NUMBER) && tm_chance(random, 70))
      repair.modulus = draw_modulus(space, random);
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
