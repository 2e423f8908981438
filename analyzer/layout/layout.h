// The layout analysis as rules see it: the bugs in one file, and what is known of its allocations.
#pragma once

#include "analyzer/flow/summary.h"

// A call on the way from where a layout arises to the function that cannot handle it.
typedef struct TmStep {
  TmPlace call;
  const struct TmStep *earlier;
} TmStep;

typedef enum {
  TM_BUG_MISMATCH,  // the project or autograd supplies the layout
  TM_BUG_UNCHECKED, // an entry point's caller may
  TM_BUG_VIEW,
  TM_BUG_VIEW_OF_PARAMETER,
  TM_BUG_DANGLING,
  TM_BUG_FAKE,
  TM_BUG_UNDECIDED,
} TmBugKind;

typedef struct {
  TmBugKind kind;
  TmClaim claim;              // its origin is the first one, in whatever function that lies
  const TmStep *steps;        // the last first
  bool may_be_output;         // unread code gets it from a function that returns nothing
  bool has_undecided_partner; // it must have another tensor's strides, and those are not known
} TmBug;

typedef struct TmFileLayouts TmFileLayouts;

// Nothing is read before the first question. `source` is borrowed.
TmFileLayouts *tm_layouts_new(TmCodebase *codebase, const TmSource *source, TmFlowOptions options);
void tm_layouts_free(TmFileLayouts *layouts);

// For a rule that asks about other files, or about what a function does.
TmSummaries *tm_file_summaries(TmFileLayouts *layouts);

bool tm_uses_stable_abi(const TmSource *source);
// Whether a function's tensors are the stable ABI's. A file that is being ported has both kinds.
bool tm_is_stable_code(const TmSource *source, TmSpan function);
// False if the text shows that the file has no bugs to find.
bool tm_may_have_layout_bugs(const TmSource *source);
// An stb_ds array in source order, with what stayed undecided.
const TmBug *tm_layout_bugs(TmFileLayouts *layouts);

typedef struct {
  bool is_strided;     // shown to be an ordinary strided tensor
  bool is_near_sparse; // the function deals in sparse, mkldnn or quantized tensors
  const TmBug *bug;    // or what stayed undecided; NULL if neither
} TmSiteFacts;

// For the call that makes a tensor, whose name starts at `offset`.
TmSiteFacts tm_site_facts(TmFileLayouts *layouts, uint32_t offset);

typedef struct {
  TmPlace call, tensor; // the second is a parameter, and may be missing
} TmUnguarded;

// The first launch of each function that Python can reach with no device guard; an stb_ds array.
TmUnguarded *tm_unguarded_launches(TmFileLayouts *layouts);
// Whether Python can reach the function or macro that holds `offset`.
bool tm_runs_for_python(TmFileLayouts *layouts, uint32_t offset);

// What a note needs of a place, which may lie in any file.
typedef struct {
  const char *path; // NULL for the file at hand
  TmPosition position;
  TmStr line;
} TmLocated;

TmLocated tm_locate(TmFileLayouts *layouts, TmPlace place);
static inline TmStr tm_place_text(TmPlace place) {
  return tm_source_text(place.module->source, place.span);
}
