// The memory that `verify` shares with a runner. A byte over a socket hands it back and forth.
#pragma once

#include <limits.h>
#include <tmr/tmr.h>

enum {
  TM_WIRE_BYTES = 32 << 20,
  TM_MOST_SITES = 1 << 16,
  TM_COVERAGE_BYTES = 1 << 14,
  TM_MOST_OUTPUTS = 8,
  TM_MOST_CLUES = 8,
  TM_LARGEST_CLUE = 8191,
};

typedef enum {
  TM_DATUM_NONE, // an absent optional, an undefined tensor or an empty blob
  TM_DATUM_TENSOR,
  TM_DATUM_NUMBER, // one element
  TM_DATUM_TEXT,
  TM_DATUM_LIST, // `sizes[0]` values follow
  // A way to call the operator `label`, with `sizes[0]` inputs and `sizes[1]` outputs. Output o
  // may be the inputs in the mask `strides[o]`, and must be one of them if `sizes[2 + o]` is set.
  TM_DATUM_FORM,
  // For Python alone, after the arguments. The tensor `label` gets these strides and this offset,
  // and its first values all along the dimensions in the mask `shares`.
  TM_DATUM_LAYOUT,
  TM_DATUM_OPTION, // `label` names it, and the data is its value
} TmDatumKind;

enum {
  TM_MARK_REQUIRES_GRAD = 1,
  TM_MARK_NAMED = 2,
  TM_MARK_QUANTIZED = 4,
  TM_MARK_UNALLOCATED = 8, // a Caffe2 tensor that has a shape and no memory
  TM_MARK_INPUT = 16,
  TM_MARK_SIDE_EFFECT = 32, // shown only if it differs
  // A string that may be taken for a path, so the call runs in `scratch_folder`.
  TM_MARK_GUESSED = 64,
};

// `bytes` of data follow, padded to 8: in a request the whole storage, in a reply the stretch
// from the first element to the last.
typedef struct {
  int32_t kind, dtype, layout, device, rank, marks;
  int32_t shares, is; // the earlier value with the same storage, or that is this tensor, from 1
  int64_t offset, bytes;
  int64_t sizes[TMR_MAX_RANK], strides[TMR_MAX_RANK];
  char label[96];
} TmDatum;

static inline const char *tm_datum_data(const TmDatum *value) { return (const char *)(value + 1); }
static inline int64_t tm_datum_size(int64_t bytes) {
  return (int64_t)sizeof(TmDatum) + (bytes + 7) / 8 * 8;
}

typedef enum {
  TM_RETURNED,
  TM_THREW,
  TM_OVERRAN,
  TM_CRASHED,
  TM_HUNG,
  TM_UNMODELLED, // says nothing about the code: the runtime or the machine lacks something
} TmEnding;

// A call's fence is a TmrFence for its inputs. With this bit, it holds for the tensors that it
// makes.
enum { TM_FENCE_ALL = 4 };

enum { TM_CALL_OPERATOR = -1, TM_LIST_OPERATORS = -2, TM_RESTART = -3 };

// What the code did with its input, and what may have led it to turn that away.
typedef struct {
  uint32_t count;
  int32_t unequal[TM_MOST_CLUES][2]; // a ring of the last small numbers that were compared
  int32_t tensor, dtype;             // the input tensor, from 1, that was read as another dtype
  int64_t strided_at;                // the blocks run when it last found a tensor to be strided
  uint64_t addressed;                // a mask of the input tensors whose addresses it took
  uint64_t suspects;                 // a mask of the parameters that the error names
  int32_t wants_host;                // it speaks of the CPU
} TmClues;

typedef struct {
  int32_t entry; // a function's index, or one of the above
  int32_t poison, release, device, repeats, fence;
  int32_t omitted; // how many of the last arguments are left to their defaults
  int32_t reports_side_effects;
  int64_t most_blocks; // beyond which a call counts as hung
  int64_t request_bytes;
  char operator_name[96];

  int32_t ending;
  int32_t blames_temporary; // the last failed layout test was of a tensor that the code made
  int64_t blocks;           // basic blocks run
  int64_t reply_bytes;
  char message[512], error_type[96];

  uint8_t coverage[TM_COVERAGE_BYTES]; // how often each block ran, by a hash of its address
  uint8_t reached[TM_MOST_SITES];
  int64_t request[TM_WIRE_BYTES / 8], reply[TM_WIRE_BYTES / 8];
  TmClues clues;
  char scratch_folder[PATH_MAX];
} TmWire;
