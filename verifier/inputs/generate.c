// Draws and mutates inputs. Tensors tend to share shapes and dtypes, as code tends to demand.
#include "verifier/inputs/input.h"

#include <math.h>

#define PICK(random, ...)                                                                          \
  ((const double[]){__VA_ARGS__})[tm_below(random, TM_COUNT(((const double[]){__VA_ARGS__})))]

enum { MEMORY_FORMATS = 4 };

typedef struct {
  const TmInputSpace *space;
  TmRandom *random;
  TmInput *input;
  TmTensorRecipe *tensors[TM_MOST_ARGUMENTS * TM_MOST_TENSORS];
  int count;
} Draw;

bool tm_is_passed(const TmInputSpace *space, const TmInput *input, int argument) {
  const TmEntry *entry = space->entry;
  TmParameterKind kind = entry->parameters[argument].kind;
  if (!entry->forms || kind > TM_TAKES_BLOB) return !input->arguments[argument].absent;
  int position = 0;
  while (position < argument && entry->parameters[argument - position - 1].kind == kind) position++;
  const TmOperatorForm *form = &entry->forms[input->form];
  return position < (kind == TM_TAKES_TENSOR ? form->inputs : form->outputs);
}

int tm_list_tensors(const TmInputSpace *space, TmInput *input,
                    TmTensorRecipe *list[TM_MOST_ARGUMENTS * TM_MOST_TENSORS]) {
  int count = 0;
  for (int i = 0; i < arrlen(space->entry->parameters); i++) {
    TmArgument *argument = &input->arguments[i];
    if (space->entry->parameters[i].kind != TM_TAKES_TENSOR || !tm_is_passed(space, input, i))
      continue;
    for (int item = 0; item < argument->count && item < TM_MOST_TENSORS; item++)
      list[count++] = &argument->tensors[item];
  }
  return count;
}

// A number from the code, or one of its neighbours, to get past a threshold.
static double near_literal(const Draw *draw) {
  const double *literals = draw->space->literals;
  if (!literals) return 1;
  return literals[tm_below(draw->random, arrlenu(literals))] + PICK(draw->random, 0, 0, 1, -1);
}

static int32_t draw_size(const Draw *draw) {
  if (tm_chance(draw->random, 12)) return (int32_t)fabs(near_literal(draw));
  return (int32_t)PICK(draw->random, 0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 6, 8, 17);
}

// Mostly one that the input has already.
static int32_t related_size(const Draw *draw) {
  const TmTensorRecipe *other =
      draw->count ? draw->tensors[tm_below(draw->random, draw->count)] : NULL;
  if (!other || !other->rank || tm_chance(draw->random, 35)) return draw_size(draw);
  return other->sizes[tm_below(draw->random, other->rank)];
}

static uint8_t draw_rank(TmRandom *random) {
  return (uint8_t)PICK(random, 0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 4, 4, 5, 5);
}

static uint8_t draw_dtype(TmRandom *random) {
  return (uint8_t)PICK(random, TMR_FLOAT, TMR_FLOAT, TMR_DOUBLE, TMR_DOUBLE, TMR_HALF, TMR_BFLOAT16,
                       TMR_INT64, TMR_INT64, TMR_INT32, TMR_INT32, TMR_INT16, TMR_INT8, TMR_UINT8,
                       TMR_BOOL);
}

static uint8_t draw_filling(TmRandom *random, int dtype) {
  if (tm_chance(random, tm_is_floating(dtype) ? 70 : 20))
    return (uint8_t)PICK(random, TM_QUARTERS, TM_FINE);
  if (!tm_is_floating(dtype) && tm_chance(random, 60))
    return (uint8_t)PICK(random, TM_INDICES, TM_INDICES, TM_INDICES, TM_BOUNDARIES, TM_LENGTHS);
  return tm_below(random, TM_FILLINGS);
}

static double draw_integer(const Draw *draw, TmStr name) {
  TmRandom *random = draw->random;
  if (tm_chance(random, 70)) {
    if (tm_str_in(name, "dim dims axis axes")) return PICK(random, 0, 0, 1, 1, -1, 2, 3);
    if (tm_str_hints(name, "pad")) return PICK(random, 0, 0, 1);
    if (tm_str_hints(name, "stride dilat group step")) return 1;
  }
  if (tm_chance(random, 40)) return related_size(draw);
  return tm_chance(random, 10) ? floor(near_literal(draw))
                               : PICK(random, -1, 0, 0, 1, 1, 1, 2, 2, 3, 4);
}

static double draw_number(const Draw *draw, const TmParameter *parameter) {
  TmRandom *random = draw->random;
  switch (parameter->kind) {
  case TM_TAKES_BOOL: return tm_below(random, 2);
  case TM_TAKES_DTYPE: return draw_dtype(random);
  case TM_TAKES_FORMAT: return tm_below(random, MEMORY_FORMATS);
  case TM_TAKES_DEVICE: return tm_chance(random, 50) ? TMR_CPU : draw->space->device;
  case TM_TAKES_TEXT: return tm_below(random, arrlenu(draw->space->texts));
  case TM_TAKES_INTEGER: return draw_integer(draw, tm_str(parameter->name));
  case TM_TAKES_BLOB:
    return tm_chance(random, 50) ? PICK(random, 0, 0, 0, 1, 1, 2, tm_below(random, 12))
                                 : PICK(random, TM_FRESH_BLOB, TM_USED_BLOB);
  default:
    return tm_chance(random, 10) ? near_literal(draw)
                                 : PICK(random, 1, 1, 0.5, 0.5, 0.1, 0.9, 0.25, 2, 3, 0, -1.5);
  }
}

static void copy_shape(TmTensorRecipe *to, const TmTensorRecipe *from) {
  to->rank = from->rank;
  memmove(to->sizes, from->sizes, sizeof to->sizes);
}

static void set_rank(const Draw *draw, TmTensorRecipe *recipe, uint8_t rank) {
  if (recipe->rank && rank < recipe->rank && tm_chance(draw->random, 50))
    memmove(recipe->sizes, recipe->sizes + recipe->rank - rank, rank * sizeof *recipe->sizes);
  for (int d = recipe->rank; d < rank; d++) recipe->sizes[d] = related_size(draw);
  recipe->rank = rank;
}

static void reseed(TmRandom *random, TmTensorRecipe *recipe) {
  recipe->arrangement_seed = tm_below(random, UINT32_MAX);
  recipe->value_seed = tm_below(random, UINT32_MAX);
}

static TmTensorRecipe draw_tensor(const Draw *draw, TmStr name, const TmTensorRecipe *model,
                                  uint32_t variety) {
  TmRandom *random = draw->random;
  TmTensorRecipe recipe = *model;
  if (tm_chance(random, variety)) set_rank(draw, &recipe, draw_rank(random));
  if (tm_chance(random, variety / 4)) recipe.dtype = draw_dtype(random);
  if (tm_chance(random, 70)) {
    if (tm_str_hints(name, "idx index indices target label length ids"))
      recipe.dtype = (uint8_t)PICK(random, TMR_INT64, TMR_INT64, TMR_INT32);
    if (tm_str_hints(name, "mask")) recipe.dtype = TMR_BOOL;
    if (tm_str_hints(name, "bias length") && recipe.rank > 1) recipe.rank = 1;
  }
  recipe.filling = draw_filling(random, recipe.dtype);
  recipe.extent_seed = tm_below(random, UINT32_MAX);
  reseed(random, &recipe);
  return recipe;
}

void tm_draw_input(const TmInputSpace *space, TmRandom *random, TmInput *input) {
  const TmEntry *entry = space->entry;
  memset(input, 0, sizeof *input);
  TmTensorRecipe model = {.dtype = tm_chance(random, 60) ? TMR_FLOAT : draw_dtype(random),
                          .layout = TMR_STRIDED,
                          .rank = draw_rank(random)};
  model.on_host = space->device == TMR_CUDA && space->either_device && tm_chance(random, 50);
  Draw draw = {space, random, input, {&model}, 1};
  // Where all sizes are equal, any two match.
  int32_t side = tm_chance(random, 50) ? (int32_t)PICK(random, 1, 2, 2, 2, 3, 4) : 0;
  for (int d = 0; d < TM_MOST_DIMS; d++) model.sizes[d] = side ? side : draw_size(&draw);
  for (int i = 0; i < space->symbol_count; i++) input->symbols[i] = draw_size(&draw);
  if (entry->forms)
    input->form = (int)tm_below(random, 1 + tm_below(random, arrlenu(entry->forms)));
  uint32_t variety = (uint32_t)PICK(random, 0, 0, 40);
  // Code that checks nothing stays within its tensors only if all of its counts are small at once.
  bool is_modest = side && tm_chance(random, 30);
  TM_EACH(parameter, entry->parameters) {
    TmArgument *argument = &input->arguments[parameter - entry->parameters];
    argument->absent = tm_chance(random, entry->forms ? 60 : 30);
    argument->count =
        parameter->nested ? TM_MOST_TENSORS : (uint8_t)PICK(random, 1, 2, 2, 3, model.rank);
    for (int i = 0; i < TM_MOST_NUMBERS; i++)
      argument->numbers[i] = parameter->kind == TM_TAKES_BLOB ? TM_FRESH_BLOB
                             : is_modest && parameter->kind == TM_TAKES_INTEGER
                                 ? PICK(random, 1, 1, fmin(side, 2))
                                 : draw_number(&draw, parameter);
    for (int i = 0; parameter->kind <= TM_TAKES_BLOB && i < TM_MOST_TENSORS; i++)
      argument->tensors[i] = draw_tensor(&draw, tm_str(parameter->name), &model, variety);
  }
}

// Gives sizes and integers that are equal another value together, so that they still match.
static void replace_size(Draw *draw, int axis) {
  TmRandom *random = draw->random;
  int32_t from = related_size(draw), to = draw_size(draw);
  uint32_t share = (uint32_t)PICK(random, 100, 100, 50);
  for (TmTensorRecipe **tensor = draw->tensors; tensor < draw->tensors + draw->count; tensor++)
    for (int d = 0, rank = (*tensor)->rank; d < rank; d++)
      if ((*tensor)->sizes[d] == from && (axis == TM_MOST_DIMS || d == axis || d == rank + axis) &&
          tm_chance(random, share))
        (*tensor)->sizes[d] = to;
  const TmParameter *parameters = draw->space->entry->parameters;
  TM_EACH(parameter, parameters) {
    double *numbers = draw->input->arguments[parameter - parameters].numbers;
    for (int i = 0; parameter->kind == TM_TAKES_INTEGER && i < TM_MOST_NUMBERS; i++)
      if (numbers[i] == from && tm_chance(random, 40)) numbers[i] = to;
  }
}

// Changes one tensor, or all that are like it.
static void mutate_tensors(Draw *draw) {
  TmRandom *random = draw->random;
  TmTensorRecipe *one = draw->tensors[tm_below(random, draw->count)], old = *one;
  const TmTensorRecipe *other = draw->tensors[tm_below(random, draw->count)];
  switch (tm_below(random, 12)) {
  case 0:
  case 1: set_rank(draw, one, draw_rank(random)); break;
  case 2:
  case 3:
  case 4:
    if (one->rank) one->sizes[tm_below(random, one->rank)] = related_size(draw);
    break;
  case 5: copy_shape(one, other); break;
  case 6: copy_shape(one, &(TmTensorRecipe){.rank = tm_below(random, 2), .sizes = {1}}); break;
  case 7:
    one->filling =
        tm_chance(random, 50) ? draw_filling(random, one->dtype) : tm_below(random, TM_FILLINGS);
    one->extent_seed = tm_below(random, UINT32_MAX);
    return;
  case 8:
    if (one->rank) one->sizes[tm_below(random, one->rank)] *= (int32_t)PICK(random, 2, 2, 3, 4);
    break;
  default:
    one->dtype = tm_chance(random, 30) ? other->dtype : draw_dtype(random);
    if (tm_is_floating(one->dtype) != tm_is_floating(old.dtype))
      one->filling = draw_filling(random, one->dtype);
  }
  if (tm_chance(random, 50)) return;
  for (TmTensorRecipe **tensor = draw->tensors; tensor < draw->tensors + draw->count; tensor++) {
    if ((*tensor)->dtype == old.dtype) (*tensor)->dtype = one->dtype;
    if ((*tensor)->rank == old.rank &&
        !memcmp((*tensor)->sizes, old.sizes, old.rank * sizeof *old.sizes))
      copy_shape(*tensor, one);
  }
}

static void mutate_argument(Draw *draw) {
  TmRandom *random = draw->random;
  const TmParameter *parameters = draw->space->entry->parameters;
  size_t index = tm_below(random, arrlenu(parameters));
  TmArgument *argument = &draw->input->arguments[index];
  argument->absent = tm_chance(random, 25);
  if (tm_chance(random, 30)) argument->count = tm_below(random, TM_MOST_NUMBERS);
  if (parameters[index].kind == TM_TAKES_TENSOR) return;
  int only = tm_chance(random, 50) ? (int)tm_below(random, argument->count + 1) : -1;
  double number = draw_number(draw, &parameters[index]);
  for (int i = 0; i < TM_MOST_NUMBERS; i++)
    if (only < 0 || i == only || !parameters[index].list) argument->numbers[i] = number;
}

void tm_mutate_input(const TmInputSpace *space, TmRandom *random, TmInput *input) {
  Draw draw = {.space = space, .random = random, .input = input};
  const TmEntry *entry = space->entry;
  if (!entry->parameters) return;
  do {
    draw.count = tm_list_tensors(space, input, draw.tensors);
    if (space->symbol_count && tm_chance(random, 40))
      input->symbols[tm_below(random, space->symbol_count)] = draw_size(&draw);
    else if (entry->forms && tm_chance(random, 12))
      input->form = (int)tm_below(random, arrlenu(entry->forms));
    else if (draw.count && tm_chance(random, 20))
      replace_size(&draw, (int)PICK(random, TM_MOST_DIMS, TM_MOST_DIMS, 0, 0, 1, 2, -1, -2));
    else if (tm_below(random, arrlenu(entry->parameters) + 2 * draw.count) < 2U * draw.count)
      mutate_tensors(&draw);
    else
      mutate_argument(&draw);
  } while (tm_chance(random, 35));
}

static void rearrange_blobs(Draw *draw) {
  TmRandom *random = draw->random;
  const TmParameter *parameters = draw->space->entry->parameters;
  draw->input->twice = tm_chance(random, 15);
  TM_EACH(parameter, parameters) {
    if (parameter->kind != TM_TAKES_BLOB) continue;
    TmArgument *blob = &draw->input->arguments[parameter - parameters];
    blob->numbers[0] = draw_number(draw, parameter);
    TmTensorRecipe *used = blob->tensors;
    if (draw->count) *used = *draw->tensors[tm_below(random, draw->count)];
    if (tm_chance(random, 35)) used->dtype = draw_dtype(random);
    if (tm_chance(random, 25)) set_rank(draw, used, draw_rank(random));
    if (tm_chance(random, 35) && used->rank) used->sizes[0] = draw_size(draw);
    used->arrangement = TM_PACKED;
    reseed(random, used);
  }
}

static uint8_t draw_arrangement(TmRandom *random) {
  return tm_chance(random, 30) ? (uint8_t)PICK(random, TM_CHANNELS_INNERMOST, TM_PERMUTED)
                               : tm_below(random, TM_ARRANGEMENTS);
}

// What two versions may treat differently although no check in them names it.
static void vary_circumstances(Draw *draw) {
  const TmInputSpace *space = draw->space;
  TmRandom *random = draw->random;
  bool is_function = !space->entry->forms, huge = tm_chance(random, 6),
       on_gpu = space->pretends_gpu && tm_chance(random, 10),
       tracked = is_function && tm_chance(random, 10);
  if (is_function) draw->input->twice = space->keeps_state && tm_chance(random, 40);
  draw->input->omitted = tm_chance(random, 30) ? tm_below(random, space->defaults + 1) : 0;
  for (TmTensorRecipe **tensor = draw->tensors; tensor < draw->tensors + draw->count; tensor++) {
    (*tensor)->on_pretend_gpu = on_gpu && tm_chance(random, 90);
    (*tensor)->requires_grad = tracked && tm_chance(random, 70);
    if (huge && tm_chance(random, 70))
      (*tensor)->filling = TM_HUGE;
    else if ((*tensor)->filling == TM_HUGE)
      (*tensor)->filling = TM_FINE;
  }
}

void tm_rearrange_input(const TmInputSpace *space, TmRandom *random, TmInput *input) {
  Draw draw = {.space = space, .random = random, .input = input};
  draw.count = tm_list_tensors(space, input, draw.tensors);
  if (space->entry->forms) rearrange_blobs(&draw);
  // All tensors alike, one alone, or each its own way.
  enum { ALIKE, ALONE, EACH } manner = tm_below(random, 3);
  TmTensorRecipe shared = {.arrangement = draw_arrangement(random)};
  reseed(random, &shared);
  int alone = (int)tm_below(random, draw.count + !draw.count);
  for (int i = 0; i < draw.count; i++) {
    TmTensorRecipe *tensor = draw.tensors[i];
    reseed(random, tensor);
    if (tm_chance(random, 30 / draw.count)) tensor->filling = draw_filling(random, tensor->dtype);
    tensor->arrangement = manner == EACH                  ? draw_arrangement(random)
                          : manner == ALIKE || i == alone ? shared.arrangement
                                                          : TM_PACKED;
    if (manner == ALIKE) tensor->arrangement_seed = shared.arrangement_seed;
    tensor->layout =
        space->sparse && tm_chance(random, 25)
            ? (uint8_t)PICK(random, TMR_SPARSE_COO, TMR_SPARSE_COO, TMR_SPARSE_CSR, TMR_MKLDNN)
            : TMR_STRIDED;
    tensor->is = i && tm_chance(random, 3) ? 1 + tm_below(random, i) : 0;
  }
  if (space->compares_versions) vary_circumstances(&draw);
}
