// Builds a function's graph by walking its model once, in any of the languages. The files of this
// folder share this state; summary.h is what they leave behind.
#pragma once

#include "analyzer/flow/summary.h"
#include "analyzer/syntax/model.h"

// A variable, a field or a value's facts, and what it held.
typedef struct {
  void *slot;
  TmValue *value;
  TmFacts facts;
  bool is_facts;
  uint32_t path, order;
} TmChange;

// Where paths that left one point meet again.
typedef struct {
  size_t base; // in the trail
  uint32_t start, outer_region;
  TmChange *changes; // stb_ds arrays
  uint32_t *times;   // at which each path arrived
} TmJunction;

// Some code needs the tensor not to have the `bad` layouts.
typedef struct {
  TmValue *tensor, *partner;
  TmLayouts bad, bad_if_same;
  uint32_t time;
  TmUse use;
  TmPlace site, call;
  bool is_doubtful;
  bool is_buried;           // the site only holds the tensor
  bool belongs_to_caller;   // only that has the tensor
  TmStr name;               // of the tensor, if the site does not spell it
  const TmFunction *callee; // if it is that function's `demand`
  const TmDemand *demand;
} TmNeed;

typedef struct {
  TmAccess access;
  uint32_t time;
  uint32_t group; // the same for those of one launch
  TmPlace call;
} TmTimedAccess;

typedef struct {
  TmValue *tensor;
  uint32_t time, group;
  TmPlace place;
  bool only_fills; // through an address, so without reading
} TmWrite;

typedef struct {
  TmValue *given;
  TmFacts at_exit;
  TmValue **slot;  // the field or reference that it was read from, or NULL
  TmValue *stored; // what the function leaves there
  uint32_t time;   // of the last return that did
} TmGiven;

// A function, or a nested one that is being run in place.
typedef struct TmFrame {
  const TmNode *node;
  TmJunction *returns; // NULL for the outermost
  TmValue *result;
  uint32_t result_time;
  TmJunction *breaks, *continues;
  bool is_detached; // it may run at any time, or never
  struct TmFrame *outer;
} TmFrame;

typedef struct {
  TmSummaries *summaries;
  const TmView *view;
  const TmFunction *function;
  const TmModule *module;
  TmUnit *unit;
  bool is_python, in_forward, in_kernel; // the last for Triton
  bool shares_globals; // this is a module's own code, and its functions can rebind its names
  TmArena arena;
  TmSummary summary; // its flags, so far

  TmValue **variables; // by index
  TmChange *trail;     // stb_ds arrays, down to `mentioned`
  TmGiven *givens;
  TmNeed *needs;
  TmTimedAccess *accesses;
  TmWrite *writes, *reads, *handed;
  TmSite **sites;
  TmValue **closures;
  const TmFunction **callees, **mentioned;

  TmFrame *frame;
  TmValue *none, *self;
  uint32_t now;
  uint32_t region; // when the innermost arm, loop or nested function began
  uint32_t exits;  // how many returns and jumps have been passed
  uint32_t groups;
  int guards;        // the blocks around here that may swallow an exception
  size_t steps_left; // of nested functions that are run in place
  size_t work;       // how many nodes it may yet visit: some are visited twice, and they nest
  bool is_dead, has_returned, is_over;
  bool has_pointers, has_tensors, packs_parameter;
  bool is_async;       // or a generator: a call does not run it
  bool is_wrapped;     // in a decorator of the project's
  size_t first_packed; // of the parameters, by such a decorator; or SIZE_MAX
} TmFlow;

static inline TmPlace tm_place(const TmFlow *flow, const TmNode *node) {
  return (TmPlace){flow->module,
                   node->kind == TM_CALL && node->name.len ? node->name_span : node->span};
}
static inline TmPlace tm_whole_place(const TmFlow *flow, const TmNode *node) {
  return (TmPlace){flow->module, node->span};
}

// Once this is false, nothing that is learnt of the function can be trusted.
static inline bool tm_spend(TmFlow *flow) { return flow->work && flow->work--; }

// values.c
TmValue *tm_new_value(TmFlow *flow, TmValueKind kind, TmValue *a, TmValue *b);
TmValue *tm_unknown(TmFlow *flow, TmDoubt doubt, TmPlace place);
TmValue *tm_constant(TmFlow *flow, int64_t number);
TmValue *tm_index(TmFlow *flow, TmStr name);
TmValue *tm_about(TmFlow *flow, TmValueKind kind, TmValue *tensor, int dimension, TmPlace place);
TmValue *tm_derive(TmFlow *flow, TmValue *source, TmEffect effect, TmRole role, TmPlace place);
TmValue *tm_fresh(TmFlow *flow, TmFacts facts, TmPlace place);
// The same value, of which less is known: it may have been replaced by one of another kind.
TmValue *tm_weaken(TmFlow *flow, TmValue *value);
TmValue *tm_choice(TmFlow *flow, TmValue *a, uint32_t time_a, TmValue *b, uint32_t time_b);
static inline TmValue *tm_either(TmFlow *flow, TmValue *a, TmValue *b) {
  return tm_choice(flow, a, flow->now, b, flow->now);
}
TmValue *tm_list(TmFlow *flow, TmValue *const *items, size_t count, TmValue *rest);
TmValue *tm_new_given(TmFlow *flow, TmValueKind kind, TmValue *parent, TmStr name, int number);
TmValue *tm_field(TmFlow *flow, TmValue *object, TmStr name, TmPlace place);
void tm_set_field(TmFlow *flow, TmValue *object, TmStr name, TmValue *value);
// `position` may be negative, or TM_ANY_ELEMENT.
TmValue *tm_element(TmFlow *flow, TmValue *list, int position, TmPlace place);
void tm_add_element(TmFlow *flow, TmValue *list, TmValue *value, bool at_end);
// Notes that the value's contents are used at `time`, so a write into it is not lost.
void tm_keep_alive(TmValue *value, uint32_t time);

// state.c
void tm_set(TmFlow *flow, TmValue **slot, TmValue *value);
void tm_learn(TmFlow *flow, TmValue *value, TmFacts facts);
// The tensor is used in a way that only strided ones allow.
void tm_learn_strided(TmFlow *flow, TmValue *value);
void tm_add_site(TmFlow *flow, const TmNode *call, TmValue *source, TmValue *result);
TmJunction tm_fork(TmFlow *flow);
// Adds the present path to the junction, unless it is dead.
void tm_arrive(TmFlow *flow, TmJunction *junction);
// Goes back to where the paths parted.
void tm_rewind(TmFlow *flow, const TmJunction *junction);
static inline void tm_next_path(TmFlow *flow, TmJunction *junction) {
  tm_arrive(flow, junction);
  tm_rewind(flow, junction);
}
// Goes on from all the paths that arrived. `condition`, or NULL, holds on the first of two.
void tm_meet(TmFlow *flow, TmJunction *junction, TmValue *condition);

// conditions.c
TmValue *tm_test(TmFlow *flow, TmValue *value, TmFacts if_true, TmFacts if_false);
TmValue *tm_comparison(TmFlow *flow, TmStr operator, TmValue * a, TmValue *b);
void tm_assume(TmFlow *flow, TmValue *condition, bool truth);
// The same, where the code throws otherwise.
void tm_require(TmFlow *flow, TmValue *condition, bool truth, TmPlace place);
bool tm_is_condition(const TmValue *value);
bool tm_tests_layout(TmValue *condition);
// The tensors whose layouts the value tests are dealt with in a way that we do not follow.
void tm_examine_tested(TmFlow *flow, TmValue *value);

// statements.c
void tm_run_statement(TmFlow *flow, const TmNode *node);
// Runs a nested function in place. Without `arguments`, it is called by code that we cannot see.
TmValue *tm_run_closure(TmFlow *flow, TmValue *closure, TmValue *const *arguments, size_t count,
                        bool is_detached);
void tm_return(TmFlow *flow, TmValue *value);
TmValue *tm_run_comprehension(TmFlow *flow, const TmNode *node);

// expressions.c
TmValue *tm_evaluate(TmFlow *flow, const TmNode *node);
TmValue *tm_concatenate(TmFlow *flow, TmValue *a, TmValue *b, TmPlace place);
TmValue *tm_member(TmFlow *flow, TmValue *object, const TmNode *node);
// `&accessor[i][0]` and `accessor[i].data()` hand on a row as if its elements were adjacent.
void tm_take_row(TmFlow *flow, const TmNode *row, const TmNode *use);

// variables.c
TmValue *tm_read_name(TmFlow *flow, const TmNode *node);
TmValue *tm_from_meaning(TmFlow *flow, TmMeaning meaning, TmStr name);
// What a macro that is used at `node` means by a name of its own.
TmValue **tm_slot_named(TmFlow *flow, const TmNode *node, TmStr name);
void tm_assign(TmFlow *flow, const TmNode *target, TmValue *value);
TmValue *tm_run_assignment(TmFlow *flow, const TmNode *node);
void tm_run_declaration(TmFlow *flow, const TmNode *node);
void tm_apply_type(TmFlow *flow, TmValue *value, const TmNode *declaration);

typedef enum {
  TM_LIBRARY_OTHER,
  TM_LIBRARY_BUILT_IN, // Python's own, or a name that C++ does not qualify
  TM_LIBRARY_TORCH,
  TM_LIBRARY_TORCH_OPS,
  TM_LIBRARY_TORCH_OTHER, // its subpackages
  TM_LIBRARY_TRITON,
  TM_LIBRARY_STANDARD, // of either language, and NumPy
} TmLibraryKind;

// A call with its arguments evaluated and unpacked.
typedef struct {
  const TmNode *node;
  TmStr name;
  TmValue **values; // the receiver first, if there is one
  const TmNode **nodes;
  size_t count, positional; // the keywords come last
  bool has_receiver;
  bool is_open;      // it has more arguments than we could unpack
  TmValue *keywords; // what `**` unpacks, or NULL
} TmCall;

static inline TmValue *tm_positional(const TmCall *call, size_t position) {
  return position < call->positional ? call->values[position] : NULL;
}
// The argument at a position, or with a keyword; or NULL.
TmValue *tm_call_argument(const TmCall *call, size_t position, const char *keyword);

// calls.c
TmValue *tm_evaluate_call(TmFlow *flow, const TmNode *node);
TmValue *tm_call_value(TmFlow *flow, TmValue *callee, TmCall *call);
TmValue *tm_call_unread(TmFlow *flow, TmCall *call);
TmValue *tm_call_all(TmFlow *flow, const TmMeaning *meaning, const TmCall *call);
// The callee was chosen by its name alone, so nothing in it proves a tensor's kind.
TmValue *tm_call_guessed(TmFlow *flow, const TmMeaning *meaning, const TmCall *call);
TmValue *tm_call_with_object(TmFlow *flow, const TmMeaning *method, TmValue *object,
                             const TmCall *call);
TmCall tm_without_first(const TmCall *call, size_t count);
// The tensor that something made from these values describes, or NULL. An object keeps it in the
// field with no name.
TmValue *tm_described_by(TmValue *const *values, size_t count);
bool tm_holds_tensors(TmFlow *flow, const TmCall *call);

// cpp_calls.c and python_calls.c. These return NULL if they find no callee.
TmValue *tm_call_cpp_name(TmFlow *flow, const TmValue *callee, TmCall *call);
TmValue *tm_call_cpp_method(TmFlow *flow, TmCall *call);
TmValue *tm_call_python_name(TmFlow *flow, const TmValue *callee, TmCall *call);
TmValue *tm_call_class(TmFlow *flow, const TmMeaning *class, TmCall *call);
TmValue *tm_call_python_object(TmFlow *flow, TmValue *object, const TmCall *call);
TmValue *tm_call_own_method(TmFlow *flow, const TmMeaning *class, const TmCall *call);
TmValue *tm_launch_unread(TmFlow *flow, const TmValue *grid, const TmCall *call);
TmValue *tm_call_extension(TmFlow *flow, TmCall *call);
TmValue *tm_call_bound(TmFlow *flow, TmBindingKind kind, TmStr space, TmCall *call);

// instantiate.c
TmValue *tm_call_function(TmFlow *flow, const TmFunction *function, const TmCall *call);
const TmSummary *tm_ask(TmFlow *flow, const TmFunction *function);

// These return NULL if the call is none of theirs.
TmValue *tm_call_tensor_operator(TmFlow *flow, TmCall *call);                // operators.c
TmValue *tm_call_library(TmFlow *flow, TmCall *call, TmLibraryKind library); // libraries.c
TmValue *tm_call_holder_method(TmFlow *flow, TmCall *call);                  // libraries.c
TmValue *tm_call_th(TmFlow *flow, const TmCall *call);                       // th_calls.c

TmValue *tm_rearrange(TmFlow *flow, const TmCall *call); // einops.c

// views.c
TmValue *tm_permute(TmFlow *flow, const TmCall *call);
TmValue *tm_swap_dimensions(TmFlow *flow, TmValue *tensor, int first, int second, TmPlace place);
TmValue *tm_reorder(TmFlow *flow, TmValue *tensor, const int *order, int rank, TmPlace place);
TmValue *tm_reshape(TmFlow *flow, const TmCall *call, bool may_copy);
TmValue *tm_expand(TmFlow *flow, const TmCall *call);
TmValue *tm_broadcast(TmFlow *flow, const TmCall *call);
TmValue *tm_change_units(TmFlow *flow, const TmCall *call);
TmValue *tm_part(TmFlow *flow, const TmCall *call);
// `index` is the first of the indices, and `values` are theirs.
TmValue *tm_subscript(TmFlow *flow, TmValue *tensor, const TmNode *node, const TmNode *index,
                      TmValue *const *values);
// The rank and shape that a factory's or a view's sizes give, from this argument on.
void tm_apply_sizes(TmFlow *flow, TmValue *tensor, const TmCall *call, size_t first);
// The layouts that break a view which merges `joints`: `bad`, unless the tensor's history tells.
TmLayouts tm_unviewable(const TmValue *tensor, TmDimensions joints, TmLayouts bad);
// Reads the dimension that a value names.
int tm_dimension(const TmValue *value);

// addresses.c
enum { TM_MOST_FACTORS = 4, TM_MOST_TERMS = 24 };

// One product of a sum. Only the factors that are, or may be, a stride or a pointer are kept.
typedef struct {
  TmValue *factors[TM_MOST_FACTORS];
  uint8_t count;
  bool varies : 1, is_sized : 1; // it has an index, or a tensor's size, as a factor
  bool is_scaled : 1;            // an index is multiplied by something
  bool is_murky : 1;             // it has a factor that we could not read
  bool is_optional : 1, is_first : 1;
} TmTerm;

typedef struct TmTerms {
  uint32_t count;
  TmTerm at[];
} TmTerms;

typedef union {
  TmTerms terms;
  char room[sizeof(TmTerms) + TM_MOST_TERMS * sizeof(TmTerm)];
} TmRoomForTerms;

const TmTerms *tm_terms(TmFlow *flow, TmValue *value);
// The pointer or the given value that a term consists of, or NULL.
TmValue *tm_base_of(const TmTerm *term);
// Adds the product of two sums to an array of TM_MOST_TERMS.
void tm_multiply_terms(TmTerms *sum, const TmTerms *a, const TmTerms *b);
TmValue *tm_sum_of_terms(TmFlow *flow, const TmTerms *terms, uint32_t hash);
bool tm_has_strides_of(TmFlow *flow, TmValue *value, TmValue *tensor);
bool tm_has_pointer(TmFlow *flow, TmValue *value);
TmValue *tm_pointer_to(TmFlow *flow, TmValue *tensor, TmPlace place);
void tm_access(TmFlow *flow, TmAccess access, uint32_t group, TmPlace call);
// Hands values to code that we cannot read.
void tm_escape(TmFlow *flow, TmValue *const *values, size_t count, TmPlace place);

// accesses.c and copies.c
static inline void tm_need(TmFlow *flow, TmNeed need) {
  if (!need.time) need.time = flow->now;
  arrput(flow->needs, need);
}
void tm_write(TmFlow *flow, TmValue *tensor, TmPlace place);
void tm_note_handed_over(TmFlow *flow, const TmValue *callee, const TmCall *call);
void tm_note_unread_launch(TmFlow *flow, const TmValue *callee, const TmCall *call);
void tm_note_returned(TmFlow *flow, TmValue *result);
void tm_note_copied_back(TmValue *tensor);
// Turns the accesses to tensors' memory, and the writes, into needs.
void tm_judge_accesses(TmFlow *flow);
void tm_judge_writes(TmFlow *flow);
// The pointer is kept in `target`, which may outlive its tensor.
void tm_judge_kept_pointer(TmFlow *flow, TmValue *value, const TmNode *target);
void tm_dangle(TmFlow *flow, TmValue *pointer, TmPlace use);

// launches.c
void tm_note_addressed(TmFlow *flow, TmValue *tensor);
void tm_note_launch(TmFlow *flow, const TmNode *call);
// `node` is a declaration or a call.
void tm_note_device_choice(TmFlow *flow, const TmNode *node);
void tm_note_callee_launch(TmFlow *flow, const TmFunction *callee, const TmSummary *summary,
                           const TmNode *call);

// export.c
TmSummary *tm_export(TmFlow *flow);
