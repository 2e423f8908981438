// The graph of one function: a node for each value that it computes, with edges to those that it
// is computed from. Loops make cycles. What is known of a value changes with time, which counts
// steps in the order of the source.
#pragma once

#include "analyzer/codebase/codebase.h"
#include "analyzer/flow/lattice.h"
#include "analyzer/syntax/model.h"

typedef struct {
  const TmModule *module; // NULL if there is no such place
  TmSpan span;
} TmPlace;

// Operands are in brackets.
typedef enum {
  TM_VALUE_UNKNOWN, // `number` is a TmDoubt; `described` may be set
  TM_VALUE_NONE,
  TM_VALUE_CONSTANT, // `number`, if it is exact
  TM_VALUE_STRING,   // `name`
  TM_VALUE_INDEX,    // differs from one element to the next: a thread's number, a loop's counter
  // Arithmetic, on numbers, addresses or tensors.
  TM_VALUE_SUM,     // [a, b]
  TM_VALUE_PRODUCT, // [a, b]
  TM_VALUE_MIX,     // [a, b?] any other; it is about as large as `a`
  TM_VALUE_TERMS,   // a sum of products that has been multiplied out
  // What a tensor says of itself. `number` is the dimension.
  TM_VALUE_SIZE,    // [tensor]
  TM_VALUE_STRIDE,  // [tensor]
  TM_VALUE_COUNT,   // [tensor]
  TM_VALUE_RANK,    // [tensor]
  TM_VALUE_KIND,    // [tensor] its `layout`
  TM_VALUE_OPTIONS, // [tensor?] a dtype, a device or options; `number` is 1 if they may be sparse
  TM_VALUE_POINTER, // [tensor]
  TM_VALUE_FORMAT,  // `number` is a TmFormat
  // What the caller gives.
  TM_VALUE_PARAMETER, // `number` is its position
  TM_VALUE_FREE,      // `name`: one that a macro takes from the code around it
  TM_VALUE_FIELD,     // [one of these] `name`
  TM_VALUE_ELEMENT,   // [one of these] `number`
  // Tensors.
  TM_VALUE_FRESH,    // contiguous
  TM_VALUE_GRADIENT, // from autograd, in any layout
  TM_VALUE_INPUT,    // from a caller that we cannot see
  TM_VALUE_DERIVED,  // [source] by `effect`, in a `role`
  TM_VALUE_CHOICE,   // [a, b] as they were at `times`; after an `if`, `number` is when it began
  // Conditions.
  TM_VALUE_TEST, // [a] `number` and `otherwise` are what it shows if true, and if false
  TM_VALUE_NOT,  // [a]
  TM_VALUE_AND,  // [a, b]
  TM_VALUE_OR,   // [a, b]
  // The rest.
  TM_VALUE_LIST,    // `items`, and [what any others are like?]
  TM_VALUE_OBJECT,  // with fields, the `meaning` of its class if known, and [an accessor's tensor?]
  TM_VALUE_CODE,    // the `meaning` of a name, and [the object that it is a method of?]
  TM_VALUE_CLOSURE, // the nested function at `node`
  TM_VALUE_FOREIGN, // `name`, in the library `number`; [the name before it?]
} TmValueKind;

// Why a question was left open.
typedef enum {
  TM_DOUBT_SOURCE,    // it comes from code that was not read
  TM_DOUBT_ATTRIBUTE, // or from an attribute
  TM_DOUBT_CALLERS,
  TM_DOUBT_OPERATOR,
  TM_DOUBT_DECORATOR,
  TM_DOUBT_EXAMINED,
  TM_DOUBT_ADDRESS,
  TM_DOUBT_SHAPE, // it depends on the rank or the sizes
  TM_DOUBT_INTENT,
  TM_DOUBT_LIMIT,
  TM_DOUBT_SYNTAX,
} TmDoubt;

typedef enum {
  TM_ROLE_SAME,      // the very tensor, of which more or less is known
  TM_ROLE_VIEW,      // shares its memory
  TM_ROLE_RESHAPED,  // shares it, or is a contiguous copy
  TM_ROLE_PACKED,    // the tensor, or a contiguous copy
  TM_ROLE_CONVERTED, // the tensor, or a copy
  TM_ROLE_ALLOCATED, // `*_like`
  TM_ROLE_CLONED,
  TM_ROLE_COMPUTED,
} TmRole;

enum {
  TM_ALL_DIMENSIONS = 100,
  TM_SOME_DIMENSION,
  TM_SEVERAL_DIMENSIONS, // a slice of them; `otherwise` says how many it drops, or is 0
  TM_ANY_ELEMENT = -1000
};

// Bits for dimensions, or for the joints between neighbours. With the rank unknown, only those
// that are counted from the same end can be compared.
typedef struct {
  uint8_t from_first, from_last;
} TmDimensions;

typedef struct {
  TmDimensions units;  // of size 1
  TmDimensions breaks; // that a permutation, a cut or an expansion here has made unmergeable
} TmShape;

typedef struct TmValue TmValue;

typedef struct TmField {
  TmStr name;
  TmValue *value;
  TmValue *initial; // what the caller left in it, once that has been asked
  TmValue *at_exit; // what this function leaves in it, if it stores there
  struct TmField *next;
} TmField;

typedef struct TmPast {
  uint32_t until;
  TmFacts facts;
  const struct TmPast *earlier;
} TmPast;

struct TmValue {
  uint8_t kind, effect, role;
  bool is_tensor : 1;  // it is declared or used as one, or as several
  bool is_single : 1;  // it is declared as one tensor, not several
  bool is_number : 1;  // it is declared as one, or is sure not to be a tensor
  bool is_address : 1; // it is declared as one
  bool is_exact : 1;   // a constant whose `number` is known
  bool is_loop : 1;    // a choice between a loop's first turn and its later ones
  bool is_vague : 1;   // its kind says in what way, where it matters
  bool is_expansion : 1, is_squeezed : 1, is_split : 1;
  bool is_resized : 1;        // to sizes that were put together, and so are likely new
  bool is_unsure_of_last : 1; // a cut that may be of the last dimension or of an outer one
  bool is_computed : 1;  // an expansion or a permutation that does not show which dimensions it
                         // changes
  bool cuts_second : 1;  // of unknown rank, so the first stride takes up the gaps
  bool may_be_whole : 1; // a cut from the start to a bound that is computed
  bool hides_kind : 1;   // it may be of another kind than its source
  bool is_buried : 1;    // `place` spells a call or an argument that only holds the tensor
  bool is_blank : 1;     // from `empty`, and handed to nothing yet
  bool is_temporary : 1; // a pointer into a tensor that nothing holds
  bool is_written : 1, is_read : 1, is_copied_back : 1;
  bool strides_read : 1, strides_escape : 1, strides_escape_alone : 1, is_tested : 1,
      is_counted : 1, is_measured : 1, is_compared : 1, is_packed_somewhere : 1;
  uint16_t depth;
  int32_t number;
  TmFacts facts, otherwise;
  uint32_t hash; // of the arithmetic; equal for equal offsets from different pointers
  uint32_t born, last_use, times[2];
  TmShape shape;
  TmValue *a, *b;
  const TmPast *past;
  TmPlace place;
  TmStr name;
  union {
    TmValue *condition; // of a choice: `a` is taken if it holds
    TmValue **items;    // `number` of them
    const TmMeaning *meaning;
    const TmNode *node; // of a pointer, the tensor that it is taken from
    TmSpan source_span; // of a copy
    TmValue *described; // the tensor that unread code has made this from, such as a descriptor
  };
  TmField *fields;
  const struct TmTerms *terms;
  struct TmSite *waiting; // the calls that it must yet be shown strided for
  TmValue *copy;          // in the summary being written
};

static inline bool tm_is_given(const TmValue *value) {
  return value->kind >= TM_VALUE_PARAMETER && value->kind <= TM_VALUE_ELEMENT;
}
static inline bool tm_is_arithmetic(const TmValue *value) {
  return value->kind >= TM_VALUE_SUM && value->kind <= TM_VALUE_MIX;
}
static inline bool tm_is_allocation(const TmValue *value) {
  return value->kind == TM_VALUE_DERIVED &&
         (value->role == TM_ROLE_ALLOCATED || value->role == TM_ROLE_CLONED);
}
static inline bool tm_may_be_copy(const TmValue *value) {
  return value->kind == TM_VALUE_DERIVED &&
         (value->role == TM_ROLE_RESHAPED || value->role == TM_ROLE_PACKED);
}
static inline bool tm_is_exactly(const TmValue *value, int number) {
  return value && value->is_exact && value->number == number;
}
// The tensor behind an accessor, or else the value itself.
static inline TmValue *tm_accessed(TmValue *value) {
  return value->kind == TM_VALUE_OBJECT && value->a ? value->a : value;
}
bool tm_may_be_tensor(const TmValue *value);
// It is one, or the code has asked it for sizes.
bool tm_seems_tensor(TmValue *value);

// What was known of a value at a time, with what its source's rank tells.
TmFacts tm_facts_at(const TmValue *value, uint32_t time);
static inline TmFacts tm_facts(const TmValue *value) { return tm_facts_at(value, UINT32_MAX); }

// The value, without the wrappers that only add or hide knowledge.
TmValue *tm_plain(TmValue *value);
// The operand whose layout a result of arithmetic on tensors has, or NULL.
TmValue *tm_leading_operand(const TmValue *value);
// The tensor whose memory this one is a view of.
TmValue *tm_memory_of(TmValue *value);

typedef enum { TM_OTHER_STRIDES_APPLY, TM_SAME_IF_DENSE, TM_SAME_STRIDES } TmKinship;
// Whether the strides of one tensor serve for the other.
TmKinship tm_kinship(TmValue *a, TmValue *b);
// Whether the tensor is a new one that has another's order, and so is dense.
bool tm_is_copy_in_order(TmValue *value);
