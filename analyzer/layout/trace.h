// Private to the layout analysis. A trace runs a function once on abstract values, through every
// branch and into the callees that matter, and records what happens to its tensors.
#pragma once

#include "analyzer/layout/layout.h"

typedef struct TmValue TmValue;
typedef struct TmFrame TmFrame;

typedef enum {
  TM_VALUE_UNKNOWN,
  TM_VALUE_INPUT,   // chosen by a caller, so in any layout
  TM_VALUE_ELEMENT, // `of[i]`, where `of` may be a tensor or a list
  TM_VALUE_CHOICE,  // `of` or `other`
  TM_VALUE_CHECKED, // `of`, on a path where it is contiguous
  // Tensors made from `of`.
  TM_VALUE_FRESH,  // contiguous; `of`, if any, lends its options
  TM_VALUE_OPAQUE, // in a layout that is not followed
  TM_VALUE_KEPT,   // new, with the strides of `of`
  TM_VALUE_PACKED,
  TM_VALUE_RESHAPED,
  TM_VALUE_VIEWED,
  TM_VALUE_PERMUTED,
  TM_VALUE_PART,
  TM_VALUE_ALIAS,
  // Anything else.
  TM_VALUE_NUMBER, // or, with `of`, an address in that tensor
  TM_VALUE_OPTIONS,
  TM_VALUE_SHAPE,
  TM_VALUE_STRIDES,
  TM_VALUE_ITEMS, // a list or tuple
  TM_VALUE_SAVED, // what `save_for_backward` was given
  TM_VALUE_CLOSURE,
  TM_VALUE_TEST, // true if `of` has the fact `tested`
  TM_VALUE_NOT,
  TM_VALUE_AND,
  TM_VALUE_OR,
} TmValueKind;

typedef enum {
  TM_FACT_CONTIGUOUS, // or one-dimensional, or viewed flat: an imitation is contiguous
  TM_FACT_STRIDED,
  TM_FACT_SPARSE, // only ever tested; its absence is the next fact
  TM_FACT_NOT_SPARSE,
  TM_FACT_USED_AS_STRIDED, // holds on every path through the use, before it too
} TmFactKind;

// What a number is made of.
typedef enum {
  TM_TERM_SIZE = 1 << 0, // a dimension's size
  TM_TERM_STRIDE = 1 << 1,
  TM_TERM_UNIT = 1 << 2,   // an index that no stride multiplies
  TM_TERM_ROWS = 1 << 3,   // an index times a size
  TM_TERM_SCALED = 1 << 4, // an index times a stride
  TM_TERM_SPLIT = 1 << 5,  // an index divided by a size
  TM_TERM_LOADED = 1 << 6, // read from a tensor
  TM_TERM_OPAQUE = 1 << 7, // an index times something unknown
  TM_TERM_VARIES = TM_TERM_UNIT | TM_TERM_SCALED,
} TmTerm;

// One arm of a branch.
typedef struct TmArm {
  const struct TmArm *outer;
  uint32_t depth, branch;
  bool exits;
} TmArm;

typedef struct {
  uint32_t time;
  uint32_t exits; // how many `return`, `break` and `continue` came before
  const TmArm *arm;
} TmMoment;

typedef struct TmFact {
  TmFactKind kind;
  TmValue *subject;
  TmMoment from;
  uint32_t until;
  bool asserted; // by a check, rather than by a branch; of a use, that it is of this very value
  struct TmFact *next;
} TmFact;

typedef struct TmMember {
  TmStr name;
  TmValue *value;
  struct TmMember *next;
} TmMember;

typedef struct TmSite TmSite;

struct TmValue {
  TmValueKind kind;
  TmValue *of, *other;
  TmPlace place;
  TmSite *site; // if it is an allocation under study
  TmFact *facts;
  TmMember *members;
  TmValue **items;    // of a list; `other` stands for any beyond them
  uint32_t count;     // of items; for a saved input, 1 more than its position
  uint32_t last_read; // when its contents were last used or handed out
  uint32_t group;     // of the pointers stored in this struct
  uint32_t terms;
  uint64_t identity; // equal for numbers that are computed alike
  TmValue *stride_of;
  TmFrame *frame; // of a closure
  TmFactKind tested;
  uint8_t rank; // at least
  bool is_rank_exact;
  bool is_tensor;  // certainly
  bool is_strided; // by construction; of a test, that only strided tensors pass it
  bool is_mixed;   // computed from `of` and `other`, so not of one kind with either
  bool is_flat;    // one-dimensional
  bool is_written;
  bool is_followed; // callees that receive it are traced
  bool strides_read, layout_tested, maybe_checked;
};

typedef enum {
  TM_EVENT_HANDED,   // its address goes to a kernel, a call or a struct
  TM_EVENT_ACCESSED, // its memory is read or written through an address
  TM_EVENT_WRITTEN,  // by a tensor operation
  TM_EVENT_MERGED,   // a view merges its dimensions
  TM_EVENT_REQUIRED, // it must be contiguous
} TmEventKind;

typedef struct {
  TmEventKind kind;
  TmValue *tensor, *address;
  uint32_t group; // events of one launch or call share it
  TmMoment moment;
  TmPlace call, place;
  bool writes, has_shape;
} TmEvent;

// An event that reaches an allocation, perhaps through a copy.
typedef struct TmUse {
  size_t event;
  TmValue *copy;
  bool is_indirect; // through arithmetic
  struct TmUse *next;
} TmUse;

struct TmSite {
  TmValue *result, *source;
  TmMoment moment;
  bool keeps_strides, is_clone;
  TmUse *uses, **last_use;
};

struct TmFrame {
  TmUnit *unit;
  TmValue **slots; // by variable
  TmValue *result;
  const TmFrame *caller;
  uint32_t depth, group;
  TmPlace call; // in the traced function, that led here
  bool on_device, in_callee;
};

typedef struct {
  TmValue **slot, *value;
} TmChange;

typedef struct {
  const TmNode *node;
  TmValue *result, **arguments; // the receiver, if any, is first
  size_t count;
  TmMoment moment;
} TmCallRecord;

typedef struct {
  uint32_t first_event;
  bool reduces; // combines several elements
} TmGroup;

typedef struct {
  TmAnalysis *analysis;
  TmArena arena;
  TmFrame *frame;
  const uint64_t *follow; // by node of the traced function: the arguments to follow; or NULL
  bool follows_inputs;    // follow every input instead, short of kernels
  bool is_in_test_module;
  TmMoment now;
  bool live;
  uint32_t branches, callees;
  TmChange *trail; // stb_ds arrays: each slot's earlier value, to undo an arm
  TmFact **open_facts;
  TmEvent *events;
  TmGroup *groups;
  TmSite **sites;
  TmCallRecord *calls; // those of the traced function that were not PyTorch's
  TmValue **closures;
} TmTrace;

// values.c
TmValue *tm_value(TmTrace *t, TmValueKind kind, TmValue *of, const TmNode *node);
TmValue *tm_choice(TmTrace *t, TmValue *a, TmValue *b);
TmValue *tm_items(TmTrace *t, TmValue **items, size_t count, const TmNode *node);
TmValue *tm_element(TmTrace *t, TmValue *container, int64_t position,
                    const TmNode *node); // -1: any
TmValue **tm_member_slot(TmTrace *t, TmValue *object, TmStr name);
void tm_set(TmTrace *t, TmValue **slot, TmValue *value);
static inline bool tm_may_be_tensor(const TmValue *value) { return value->kind < TM_VALUE_NUMBER; }
static inline bool tm_is_address(const TmValue *value) {
  return value->kind == TM_VALUE_NUMBER && value->of;
}

// Visits a value and those it was made from for as long as `visit` returns true.
typedef bool TmVisitor(TmValue *value, void *context);
void tm_visit_sources(TmValue *value, TmVisitor *visit, void *context);
// Whether the value shows the memory of `of`, rather than a copy.
bool tm_shares_memory(const TmValue *value);
void tm_note_rank(TmValue *tensor, int64_t rank, bool is_exact);
void tm_mark_read(TmTrace *t, TmValue *value);
void tm_mark_strides_read(TmValue *value, bool in_test);
void tm_record(TmTrace *t, TmEvent event, const TmNode *node);
uint32_t tm_new_group(TmTrace *t);

// facts.c
void tm_assume(TmTrace *t, TmValue *test, bool truth, const TmNode *assertion); // NULL for a branch
void tm_add_fact(TmTrace *t, TmValue *subject, TmFactKind kind, bool asserted);
void tm_use_as_strided(TmTrace *t, TmValue *tensor);
bool tm_holds(const TmValue *value, TmFactKind kind, uint32_t time);
bool tm_is_asserted(const TmValue *value, TmFactKind kind);
// Whether every run that gets to `moment` and does not throw passes `other` too.
bool tm_always_passes(TmMoment moment, TmMoment other);
bool tm_on_one_path(TmMoment a, TmMoment b);
// The value with what is known of it at `time` built in, to carry it out of an arm or a callee.
TmValue *tm_narrowed(TmTrace *t, TmValue *value, uint32_t time);

// Runs `then` and `otherwise`, either of which may be NULL, and joins what they did.
TmValue *tm_branch(TmTrace *t, TmValue *test, const TmNode *then, const TmNode *otherwise);

// run.c
void tm_trace_unit(TmTrace *t, TmUnit *unit);
void tm_trace_free(TmTrace *t);
TmValue *tm_run_node(TmTrace *t, const TmNode *node);
void tm_bind(TmTrace *t, const TmNode *target, TmValue *value);

// expressions.c
TmValue *tm_evaluate(TmTrace *t, const TmNode *node);
TmValue *tm_operate(TmTrace *t, TmStr symbol, TmValue *left, TmValue *right, const TmNode *node);
void tm_store(TmTrace *t, const TmNode *target, TmValue *value);

// A call with its arguments evaluated. Keywords' values are among them.
typedef struct {
  const TmNode *node;
  TmValue *callee, *object; // the receiver is NULL for a free function
  TmValue **arguments;
  size_t count;
} TmCall;

// calls.c
TmValue *tm_evaluate_call(TmTrace *t, const TmNode *node);
void tm_hand_over(TmTrace *t, const TmCall *call, uint32_t group);
// callees.c
TmValue *tm_enter_callee(TmTrace *t, const TmCall *call, uint32_t group); // NULL if it is not seen
TmValue *tm_enter_closure(TmTrace *t, TmValue *closure, const TmCall *call); // inputs if no call

// tensor_calls.c: NULL if the call is not one of PyTorch's that we know
TmValue *tm_evaluate_tensor_call(TmTrace *t, const TmCall *call);
TmValue *tm_elementwise(TmTrace *t, TmValue *first, TmValue *second, const TmNode *node);

// numbers.c
TmValue *tm_number(TmTrace *t, uint32_t terms, const TmNode *node);
TmValue *tm_address(TmTrace *t, TmValue *tensor, const TmNode *node);
TmValue *tm_arithmetic(TmTrace *t, TmStr symbol, TmValue *left, TmValue *right, const TmNode *node);
TmValue *tm_access(TmTrace *t, TmValue *address, bool writes, const TmNode *node);
TmValue *tm_evaluate_device_call(TmTrace *t, const TmCall *call); // NULL if it is no built-in

// origins.c
typedef struct {
  TmValue *origin; // an input or a transpose; NULL if other strides cannot be shown to arrive
  bool layout_tested;
  bool has_unknown; // it may come from code that cannot be seen
} TmRisk;
// Whether an imitation of `value` may not be contiguous, at either of two times.
TmRisk tm_risk(TmValue *value, uint32_t time, uint32_t later);
// Whether every caller that can be seen passes something harmless for the input. A tensor of
// unknown origin counts as harmless unless `needs_proof`.
bool tm_is_shielded(TmAnalysis *analysis, const TmValue *input, bool needs_proof);

// strided.c, hazards.c
void tm_judge_kind(const TmUnit *unit, const TmSite *site, TmSiteFacts *facts);
TmHazard tm_find_hazard(TmTrace *t, const TmSite *site);
