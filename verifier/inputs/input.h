// One input to an entry, as a recipe: small enough to copy, mutate and shrink.
#pragma once

#include "verifier/entry.h"

enum { TM_MOST_DIMS = 6, TM_MOST_TENSORS = 5, TM_MOST_NUMBERS = 6, TM_MOST_SYMBOLS = 16 };
enum { TM_MOST_ARGUMENTS = 40 };

typedef enum {
  TM_PACKED,
  TM_CHANNELS_INNERMOST,
  TM_PERMUTED,
  TM_SLICED,
  TM_OFFSET,
  TM_EXPANDED,
  TM_ODD_STRIDES, // of the dimensions of size 1, which address nothing
  TM_ARRANGEMENTS,
} TmArrangement;

typedef enum {
  TM_COUNTING, // 1, 2, 3...
  TM_QUARTERS, // exact in every dtype, with ties and zeros
  TM_FINE,
  TM_FRACTIONS, // between 0 and 1
  TM_ZEROS,
  TM_BITS,
  TM_INDICES,     // below the extent
  TM_BOUNDARIES,  // rising from 0 to the extent
  TM_LENGTHS,     // that sum to the extent
  TM_PERMUTATION, // of the elements' positions
  TM_EXTREMES,    // with NaN and infinities
  TM_FILLINGS,
  TM_HUGE = TM_FILLINGS, // past the narrower dtypes; drawn only between versions
} TmFilling;

typedef struct {
  uint8_t dtype, layout, marks; // a TmrDtype, a TmrLayout and TM_MARK bits
  uint8_t arrangement, filling, rank;
  uint8_t repeats;     // mask of the dimensions along which the values are the same
  uint8_t is;          // the earlier argument that this one is too, from 1
  bool on_host;        // even if the space's device is a GPU
  bool on_pretend_gpu; // although it is the CPU
  bool requires_grad;  // if its dtype can
  bool misread;        // the elements are those that follow the first in its storage
  bool bounded;        // values lie from `low` to `high`
  float low, high;
  uint32_t arrangement_seed, value_seed;
  uint32_t extent_seed;
  int32_t extent; // one of the input's sizes, for integers that refer to it
  int32_t sizes[TM_MOST_DIMS];
} TmTensorRecipe;

// What a blob's first number means, if it is not the index of an input.
enum { TM_FRESH_BLOB = -1, TM_USED_BLOB = -2 };

typedef struct {
  bool absent;
  uint8_t count; // 1 unless it is a list
  TmTensorRecipe tensors[TM_MOST_TENSORS];
  double numbers[TM_MOST_NUMBERS]; // for text, indices into the space's texts
} TmArgument;

typedef struct {
  int form;        // an operator's
  bool twice;      // it is run again before its outputs are read
  uint8_t omitted; // how many of the last arguments are left to their defaults
  int32_t symbols[TM_MOST_SYMBOLS];
  TmArgument arguments[TM_MOST_ARGUMENTS];
} TmInput;

// Two expressions over symbols. A single value has the same at both ends.
typedef struct {
  const char *low, *high;
} TmRange;

// What hints say of one parameter. A zero mask or a NULL range allows anything.
typedef struct {
  uint32_t dtypes, arrangements, layouts, marks, devices;
  bool absent, shaped;
  int rank;
  TmRange sizes[TM_MOST_DIMS]; // or a list's items
  TmRange ranks, values;
  TmRange *choices; // stb_ds array
} TmPin;

// The inputs that an entry may be given. Lists are stb_ds arrays.
typedef struct {
  const TmEntry *entry;
  TmPin pins[TM_MOST_ARGUMENTS];
  const char *symbols[TM_MOST_SYMBOLS];
  TmPin symbol_pins[TM_MOST_SYMBOLS];
  int symbol_count;
  bool skipped;
  double tolerance;       // negative unless a hint gives one
  bool sparse;            // the code deals in tensors that are not strided
  bool distinct;          // no tensor is passed twice
  double *literals;       // the numbers in the code
  const char **texts;     // and its strings
  bool compares_versions; // so huge values, autograd and defaults are worth trying
  bool pretends_gpu;      // and a second device
  bool keeps_state;       // so each call gets a new process, and some are made twice
  int defaults;           // how many arguments may be omitted
  TmrDeviceType device;
  bool either_device; // the code may want its tensors on the CPU instead
} TmInputSpace;

void tm_input_space_free(TmInputSpace *space);

// Takes "NAME = ...; ...". With `lenient`, clauses about other parameters are passed over and
// `used` is set if any is not.
bool tm_apply_hint(TmInputSpace *space, TmArena *arena, TmStr hint, bool lenient, bool *used,
                   TmError *err);
// The value of one end of a range.
double tm_hint_value(const TmInputSpace *space, const TmInput *input, const char *at);
// Brings an input within the hints, the operator's schema and the limit on size.
void tm_constrain(const TmInputSpace *space, TmInput *input);

typedef uint64_t TmRandom;
uint64_t tm_scramble(uint64_t seed);
static inline uint32_t tm_below(TmRandom *random, size_t bound) {
  return (uint32_t)(tm_scramble((*random)++) % bound);
}
static inline bool tm_chance(TmRandom *random, uint32_t percent) {
  return tm_below(random, 100) < percent;
}

// The results of these are still to be constrained.
void tm_draw_input(const TmInputSpace *space, TmRandom *random, TmInput *input);
// Changes what code may check: shapes, dtypes, numbers.
void tm_mutate_input(const TmInputSpace *space, TmRandom *random, TmInput *input);
// Adds what an error's words say to the clues of its call.
void tm_read_clues(const TmInputSpace *space, TmStr message, TmClues *clues);
// Mutates where the clues of a call that threw suggest. Returns false if they suggest nothing.
bool tm_repair_input(const TmInputSpace *space, TmRandom *random, const TmClues *clues,
                     TmInput *input);
// Changes what it rarely does: layouts, values, and the state of an operator's outputs.
void tm_rearrange_input(const TmInputSpace *space, TmRandom *random, TmInput *input);

// Whether an argument is passed, given the operator's form.
bool tm_is_passed(const TmInputSpace *space, const TmInput *input, int argument);
// The tensors that are passed. Returns how many.
int tm_list_tensors(const TmInputSpace *space, TmInput *input,
                    TmTensorRecipe *list[TM_MOST_ARGUMENTS * TM_MOST_TENSORS]);
static inline int tm_parameter_of(const TmInput *input, const TmTensorRecipe *listed) {
  return (int)(((const char *)listed - (const char *)input->arguments) / sizeof(TmArgument));
}
int64_t tm_recipe_numel(const TmTensorRecipe *recipe);

// Appends a value to a buffer. Returns the place for its data.
char *tm_append_datum(char **buffer, const TmDatum *value);
void tm_append_option(char **request, const char *name, const char *value);
// Appends an input to a buffer as the values of a request.
void tm_append_request(char **buffer, const TmInputSpace *space, const TmInput *input);
// Whether a recipe's strides or offset are other than a new contiguous tensor's.
bool tm_is_rearranged(const TmTensorRecipe *recipe);
// Whether its elements also lie in other places, counted from the first.
bool tm_is_strided(const TmTensorRecipe *recipe);

extern const char *const tm_dtype_names[TMR_DTYPE_END];
extern const char *const tm_layout_names[TMR_MKLDNN + 1];
extern const char *const tm_arrangement_names[TM_ARRANGEMENTS];
size_t tm_dtype_size(int dtype);
static inline bool tm_is_floating(int dtype) { return dtype >= TMR_HALF; }
double tm_read_element(const char *data, int dtype, int64_t index);
