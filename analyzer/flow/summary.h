// What the rest of the program needs to know of a function. Its values are a small copy of the
// function's graph, which ends at the parameters.
#pragma once

#include "analyzer/flow/value.h"

// How code depends on a layout.
typedef enum {
  TM_USE_ROW_MAJOR, // an address has none of the tensor's strides
  TM_USE_FLAT,      // it is walked element by element
  TM_USE_IN_STEP,   // the same, together with a tensor that has other strides
  TM_USE_SOME_STRIDES,
  TM_USE_BORROWED, // it is addressed with another tensor's strides
  TM_USE_LENT,     // its strides address another tensor
  TM_USE_VIEW,
  TM_USE_LOST_WRITE,
  TM_USE_LOST_FLAG, // `requires_grad` is read from a copy
  TM_USE_DANGLING,
  TM_USE_OVERLAP,  // it is written through its own strides, which may be 0
  TM_USE_REJECTED, // a check throws
} TmUseKind;

typedef struct {
  uint8_t kind;
  uint8_t rank; // that the code shows the tensor to have at least; 1 if it is used as a vector
  bool is_written;
  bool is_expected;     // the function itself shows that its inputs may not be contiguous
  bool is_rank_assumed; // as for an allocation, which matters only from 2 on
  bool is_opaque;       // its address goes to code that was not read
  bool is_paired;       // its partner comes from the callers too, but was lost on the way
  bool is_reshaped;     // on the way, so only a layout that every reshape keeps is sure to arrive
  bool is_resized;      // on the way, so only a tensor of the very size keeps its strides
  bool is_behind_decorator; // that was not read, and may pack it
  bool suits_matrices;      // a view such as `view(-1, width)`, which leaves a matrix as it is
  TmDimensions joints;      // that a view merges, if they are known
  TmPlace place;            // of the address, the view or the check
  TmPlace other;            // the copy, or the other tensor
} TmUse;

// Where a layout that breaks a use can come from.
typedef enum {
  TM_FROM_NOWHERE,
  TM_FROM_UNDECIDED,
  TM_FROM_CALLER,  // it depends on the function's demand `key`
  TM_FROM_OUTSIDE, // an entry point's parameter
  TM_FROM_GRADIENT,
  TM_FROM_OPERATION, // a transpose, a slice or an expansion
} TmSourceKind;

typedef struct {
  uint8_t kind;
  uint8_t doubt;  // if undecided
  uint8_t effect; // of the operation
  bool is_expansion;
  TmLayouts layouts; // at the source, those that break the use
  uint64_t key;
  TmPlace place;
} TmOrigin;

// A use whose finding, if there is one, belongs in this function.
typedef struct {
  TmUse use;
  TmOrigin origin;
  TmPlace site;    // the tensor, where it is handed over; or else its allocation
  TmStr name;      // of the tensor, if the site does not spell it
  TmPlace call;    // that leads to the use, if that lies elsewhere
  uint32_t tensor; // the same for all uses of one tensor
  uint32_t source; // the same for an allocation and for the uses of what it is made from
  bool is_allocation;
  bool source_is_misread; // of an allocation: what it is made from needs packing too
  bool is_buried;         // `site` spells a call or an argument that only holds the tensor
} TmClaim;

// Where the function itself starts the use.
static inline TmPlace tm_start_of_use(const TmClaim *claim) {
  return claim->call.module ? claim->call : claim->use.place;
}

// What the function needs of something that its callers give it.
typedef struct {
  uint64_t key;
  TmValue *tensor, *partner; // the partner, if any, may have the same strides instead
  TmLayouts bad, bad_if_same;
  const TmModule *claimed_in; // the file in which some claim waits for the answer, or NULL
  bool has_allocation;        // that claim is about an allocation
  TmUse use;
} TmDemand;

// How one of this function's calls meets a demand of the callee.
typedef struct {
  const TmFunction *callee;
  uint64_t key;
  TmOrigin origin;
  TmPlace call;
} TmLink;

// An address that is computed from the parameters.
typedef struct {
  TmValue *address;
  TmValue *beside; // for code that we cannot read, a list of what else it is given; or else NULL
  bool is_written;
  TmPlace place;
} TmAccess;

typedef struct {
  TmValue *given;
  TmFacts facts;   // once the function has returned
  TmValue *stored; // what it leaves there, or NULL
  bool is_written;
} TmOutcomeOfGiven;

typedef struct {
  TmStr name;
  TmPlace place;
  bool is_variadic, has_default;
  bool takes_keywords; // `**rest`
  bool is_constant;    // a `constexpr` of a kernel, which a tuner may fill in
} TmFormal;

// A call that makes a tensor, and could be given a memory format.
typedef struct TmSite {
  uint32_t offset;
  bool is_strided;
  bool is_made_so; // by factories, before any use was taken for proof
  uint32_t time, exits;
  TmValue *source, *result;
  struct TmSite *next_on_source, *next_on_result;
} TmSite;

typedef struct TmSummary {
  TM_SLICE_OF(const TmFormal) parameters;
  TmValue *result;
  TM_SLICE_OF(const TmOutcomeOfGiven) outcomes;
  TM_SLICE_OF(const TmAccess) accesses;
  TM_SLICE_OF(const TmDemand) demands;
  TM_SLICE_OF(const TmClaim) claims;
  TM_SLICE_OF(const TmLink) links; // by callee and key
  TM_SLICE_OF(const TmFunction *const) callees;
  TM_SLICE_OF(const TmFunction *const) mentioned; // without being called
  TM_SLICE_OF(const uint32_t)
  strided_sites, dense_sites; // sorted offsets; the second by `is_made_so`
  TmPlace launch;             // its first of a CUDA kernel, or its first call of a launcher
  TmPlace launched_tensor;    // the first parameter whose memory it uses
  bool reaches_launch, chooses_device;
  uint32_t value_count;
  uint64_t asked; // a Bloom filter of the files that it depends on
  bool has_self;  // its first parameter is the object, if it is called as a method
  bool packs;     // something in it makes a tensor contiguous, or checks that one is
  uint8_t spared; // as a decorator, how many of the first arguments it passes on as they are
  bool never_returns;
  uint8_t shaped_by_rest; // from 1, a macro's parameter whose sizes must be its variadic arguments
  bool is_triton;         // a kernel, to which Python gives each tensor as an address
  bool is_stub;           // its body does nothing, or only raises
  bool is_decorated, has_unread_decorator;
  bool is_near_sparse;
  bool trusts_python_uses; // a site is strided only by a method that a lookalike could have too
} TmSummary;

// What the user has said that bears on summaries.
typedef struct {
  bool allocates_contiguous;     // as PyTorch did before 1.5
  const char *contiguity_checks; // space-separated, or NULL
} TmFlowOptions;

// One thread's way to summaries. Those that depend on an edited file are its own.
typedef struct TmSummaries {
  TmView view;
  TmFlowOptions options;
  bool shares; // the options are those of the other threads
  struct TmPending *pending, **stack, *current;
  uint64_t *words; // of the file at hand, if it is large: a hash above each offset, sorted
  const char *stack_base;
  TmArena arena;
} TmSummaries;

void tm_summaries_open(TmSummaries *summaries, TmView view, TmFlowOptions options);
void tm_summaries_close(TmSummaries *summaries);
// For a function that calls itself, the answer inside that circle holds only its demands.
const TmSummary *tm_summary(TmSummaries *summaries, const TmFunction *function);
// Runs `step`, on a new stack if this one is nearly used up.
void tm_go_deeper(TmSummaries *summaries, void (*step)(void *), void *context);

// Reads one function. `arena_for` says where the summary is to live, given the files it asked.
TmSummary *tm_summarise_function(TmSummaries *summaries, const TmFunction *function);
TmArena *tm_arena_for(TmSummaries *summaries, uint64_t asked);

static inline bool tm_is_autograd_class(TmStr bases) { return tm_str_has(bases, "Function"); }
static inline bool tm_serves_autograd(const TmFunction *function) {
  return tm_is_autograd_class(function->bases) || function->takes_context;
}
