// Turns the claims of a file's functions into bugs: one for each tensor and function.
#include "analyzer/layout/layout.h"

#include "analyzer/layout/fakes.h"
#include "analyzer/layout/reach.h"
#include "analyzer/layout/supply.h"
#include "analyzer/syntax/embedded.h"

struct TmFileLayouts {
  TmCodebase *codebase;
  const TmSource *source;
  TmFlowOptions options;
  TmSummaries summaries; // once opened
  TmSupplier supplier;
  TmBug *bugs;
  TmAnswer is_worth_judging, has_lookalikes;
  bool is_judged;
};

TmFileLayouts *tm_layouts_new(TmCodebase *codebase, const TmSource *source, TmFlowOptions options) {
  TmFileLayouts *layouts = tm_alloc(sizeof *layouts);
  *layouts = (TmFileLayouts){.codebase = codebase, .source = source, .options = options};
  return layouts;
}

void tm_layouts_free(TmFileLayouts *layouts) {
  if (!layouts) return;
  arrfree(layouts->bugs);
  tm_supplier_free(&layouts->supplier);
  TmView view = layouts->summaries.view;
  tm_summaries_close(&layouts->summaries);
  tm_view_close(&view);
  free(layouts);
}

static const TmModule *open_module(TmFileLayouts *layouts) {
  if (!layouts->supplier.summaries) {
    tm_summaries_open(&layouts->summaries, tm_view_open(layouts->codebase, layouts->source),
                      layouts->options);
    layouts->supplier.summaries = &layouts->summaries;
  }
  return layouts->summaries.view.module;
}

TmSummaries *tm_file_summaries(TmFileLayouts *layouts) {
  open_module(layouts);
  return &layouts->summaries;
}

bool tm_uses_stable_abi(const TmSource *source) {
  // Nearly every C++ file is asked, so one scan rules out the three spellings.
  return source->language == TM_CPP &&
         (tm_source_has(source, "STABLE_TORCH_LIBRARY") ||
          (tm_source_has(source, "stable") &&
           (tm_source_has(source, "torch::stable") || tm_source_has(source, "stable::Tensor") ||
            tm_source_has(source, "torch/csrc/stable"))));
}

bool tm_is_stable_code(const TmSource *source, TmSpan function) {
  TmStr text = tm_source_text(source, function);
  return tm_uses_stable_abi(source) && !tm_str_has(text, "at::Tensor") &&
         !tm_str_has(text, "torch::Tensor");
}

static bool names_other_tensor(const TmSource *source) {
  const char *at = tm_source_find(source, source->text, tm_str("::Tensor"));
  return at && !tm_is_word_byte(at[strlen("::Tensor")]) && !tm_uses_stable_abi(source) &&
         !tm_source_has(source, "DLTensor") && !tm_source_has(source, "ffi::");
}

bool tm_may_have_layout_bugs(const TmSource *source) {
  if (source->language == TM_HOST && tm_host_kind(source) == TM_CMAKE) return false;
  if (source->language != TM_CPP)
    return tm_source_has(source, "torch") || tm_source_has(source, "triton") ||
           tm_source_has(source, ".view(");
  if (!tm_source_has(source, "Tensor") && !tm_source_has(source, "data_ptr"))
    return tm_source_has(source, "<<<") || tm_uses_stable_abi(source);
  if (!tm_source_has(source, "data_ptr") && !tm_source_has(source, "at::") &&
      !tm_source_has(source, "torch") && !tm_source_has(source, "ATen") &&
      !tm_source_has(source, "TORCH_"))
    return tm_source_has(source, "Tensor_data(") || tm_source_has(source, "->storage->data");
  // Other libraries have a class of that name too, and Caffe2's is always contiguous.
  return tm_source_has(source, "at::Tensor") || tm_source_has(source, "torch::Tensor") ||
         (!tm_source_has(source, "namespace caffe2") &&
          (!names_other_tensor(source) || tm_source_has(source, "ATen/") ||
           tm_source_has(source, "<torch/")));
}

// A test picks its own inputs, and breaks things on purpose.
static bool is_worth_judging(TmFileLayouts *layouts) {
  TmAnswer *answer = &layouts->is_worth_judging;
  return answer->is_known ? answer->yes
                          : tm_remember(answer, !tm_is_test(layouts->codebase, layouts->source) &&
                                                    tm_may_have_layout_bugs(layouts->source));
}

static bool may_hold_tensors(const TmFunction *function) {
  TmStr text = tm_source_text(function->module->source, function->span);
  return function->module->source->language != TM_CPP || function->takes_context ||
         tm_str_has(text, "Tensor") || tm_str_has(text, "data_ptr") || tm_str_has(text, "at::") ||
         tm_str_has(text, "torch::");
}

static TmBugKind kind_of(const TmClaim *claim) {
  TmSourceKind source = claim->origin.kind;
  if (source == TM_FROM_UNDECIDED) return TM_BUG_UNDECIDED;
  if (claim->is_allocation) return TM_BUG_MISMATCH;
  switch (claim->use.kind) {
  case TM_USE_DANGLING: return TM_BUG_DANGLING;
  case TM_USE_VIEW:
    return source == TM_FROM_OUTSIDE && !claim->use.is_expected ? TM_BUG_VIEW_OF_PARAMETER
                                                                : TM_BUG_VIEW;
  case TM_USE_LOST_WRITE:
  case TM_USE_LOST_FLAG: return TM_BUG_MISMATCH;
  default: return source == TM_FROM_OUTSIDE ? TM_BUG_UNCHECKED : TM_BUG_MISMATCH;
  }
}

// Each view and each pointer is mended by itself. The other uses of a tensor are mended together.
static uint64_t subject_of(const TmBug *bug) {
  const TmClaim *claim = &bug->claim;
  bool stands_alone = !claim->is_allocation &&
                      (claim->use.kind == TM_USE_VIEW || claim->use.kind == TM_USE_DANGLING);
  return stands_alone ? 2ULL << 32 | claim->site.span.end
                      : (uint64_t)claim->is_allocation << 32 | claim->tensor;
}

static int compare_subjects(const void *left, const void *right) {
  const TmBug *a = left, *b = right;
  if (subject_of(a) != subject_of(b)) return subject_of(a) < subject_of(b) ? -1 : 1;
  if (a->kind != b->kind) return (int)a->kind - (int)b->kind;
  if (a->claim.site.span.start != b->claim.site.span.start)
    return a->claim.site.span.start < b->claim.site.span.start ? -1 : 1;
  if (a->claim.origin.kind != b->claim.origin.kind)
    return b->claim.origin.kind - a->claim.origin.kind;
  // A lost write explains more than the addresses that it is made through.
  if (a->claim.use.kind != b->claim.use.kind) return b->claim.use.kind - a->claim.use.kind;
  return (a->claim.use.place.span.start > b->claim.use.place.span.start) -
         (a->claim.use.place.span.start < b->claim.use.place.span.start);
}

static bool subject_is_below(const void *item, const void *key) {
  return subject_of(item) < *(const uint64_t *)key;
}

// When an allocation and its source are both misread, packing the source mends both.
static void fold_sources(TmBug *bugs) {
  TM_EACH(bug, bugs) {
    if (!bug->claim.is_allocation || bug->kind != TM_BUG_MISMATCH) continue;
    uint64_t source = bug->claim.source;
    size_t at = TM_COUNT_BELOW(bugs, &source, subject_is_below);
    if (at == arrlenu(bugs) || subject_of(&bugs[at]) != source ||
        bugs[at].kind > TM_BUG_UNCHECKED || bugs[at].claim.use.kind >= TM_USE_LOST_WRITE)
      continue;
    bug->claim.source_is_misread = bugs[at].claim.source_is_misread = true;
    bug->claim.origin.layouts |= bugs[at].claim.origin.layouts;
    bug->claim.use.is_written = bugs[at].claim.use.is_written;
  }
}

static bool has_partner(const TmBug *bug) {
  TmUseKind use = bug->claim.use.kind;
  return use == TM_USE_IN_STEP || use == TM_USE_BORROWED || use == TM_USE_LENT;
}

static TmAnswer *answer_for_call(TmMemo *calls, const TmBug *bug) {
  return tm_memo(calls, __func__, tm_place_text(tm_start_of_use(&bug->claim)).at, (TmStr){0});
}

// Partners are those that one call is given.
static void note_undecided_partners(TmBug *bugs) {
  TmMemo calls = {0};
  TM_EACH(bug, bugs)
    if (has_partner(bug) && bug->kind == TM_BUG_UNDECIDED) answer_for_call(&calls, bug)->yes = true;
  TM_EACH(bug, bugs)
    bug->has_undecided_partner = has_partner(bug) && answer_for_call(&calls, bug)->yes;
  tm_memo_free(&calls);
}

static void judge_function(TmFileLayouts *layouts, const TmFunction *function) {
  TmBug *bugs = NULL;
  const TmSummary *summary = tm_summary(&layouts->summaries, function);
  bool returns_nothing = summary->result && summary->result->kind == TM_VALUE_NONE;
  TM_EACH_IN(claim, summary->claims) {
    TmBug bug = {.claim = *claim, .may_be_output = claim->use.is_opaque && returns_nothing};
    if (claim->origin.kind == TM_FROM_CALLER) {
      TmSupply supply = tm_supply(&layouts->supplier, function, claim->origin.key);
      bug.claim.origin = supply.origin;
      bug.steps = supply.steps;
    }
    TmOrigin *origin = &bug.claim.origin;
    if ((origin->kind == TM_FROM_GRADIENT || origin->kind == TM_FROM_OUTSIDE) && !bug.steps &&
        !tm_is_plausible(origin->layouts, claim->use.rank))
      *origin = (TmOrigin){TM_FROM_UNDECIDED, TM_DOUBT_SHAPE, .place = origin->place};
    bug.kind = kind_of(&bug.claim);
    // A view of a tensor of unknown origin is everywhere, and would bury the rest.
    bool is_dull =
        bug.kind == TM_BUG_UNDECIDED && (claim->use.kind >= TM_USE_OVERLAP ||
                                         (claim->use.kind == TM_USE_VIEW && !claim->is_allocation));
    if (origin->kind && !is_dull) arrput(bugs, bug);
  }
  TM_SORT(bugs, compare_subjects);
  fold_sources(bugs);
  TmBug *kept = NULL;
  TM_EACH(bug, bugs)
    if ((bug == bugs || subject_of(bug - 1) != subject_of(bug)) &&
        (bug->claim.is_allocation || !bug->claim.source_is_misread))
      arrput(kept, *bug);
  note_undecided_partners(kept);
  TM_EACH(bug, kept) arrput(layouts->bugs, *bug);
  arrfree(kept);
  arrfree(bugs);
}

static int compare_sites(const void *left, const void *right) {
  const TmBug *a = left, *b = right;
  if (a->claim.site.span.start != b->claim.site.span.start)
    return a->claim.site.span.start < b->claim.site.span.start ? -1 : 1;
  return a->kind != b->kind ? (int)a->kind - (int)b->kind : compare_subjects(left, right);
}

const TmBug *tm_layout_bugs(TmFileLayouts *layouts) {
  if (layouts->is_judged) return layouts->bugs;
  layouts->is_judged = true;
  if (!is_worth_judging(layouts)) return NULL;
  const TmModule *module = open_module(layouts);
  TM_EACH(function, module->functions)
    if (may_hold_tensors(function)) judge_function(layouts, function);
  tm_compare_fakes(&layouts->summaries, module, &layouts->bugs);
  TM_SORT(layouts->bugs, compare_sites);
  return layouts->bugs;
}

static bool offset_is_below(const void *item, const void *key) {
  return *(const uint32_t *)item < *(const uint32_t *)key;
}

static bool has_offset(const uint32_t *offsets, size_t count, uint32_t offset) {
  size_t at = tm_count_below(offsets, count, sizeof offset, &offset, offset_is_below);
  return at < count && offsets[at] == offset;
}

static bool site_is_below(const void *item, const void *key) {
  return ((const TmBug *)item)->claim.site.span.start < *(const uint32_t *)key;
}

// A class with `__torch_function__` can have a tensor's methods and still refuse a format.
static bool find_lookalikes(const TmView *view) {
  TmStr hook = tm_str("__torch_function__");
  if (tm_source_has(view->module->source, hook.at)) return true;
  TmModules modules = tm_modules_defining(view, hook, false, TM_PYTHON);
  TM_EACH_IN(module, modules)
    if (!(*module)->is_sample) return true;
  return false;
}

static bool has_lookalikes(TmFileLayouts *layouts) {
  TmAnswer *answer = &layouts->has_lookalikes;
  return answer->is_known ? answer->yes
                          : tm_remember(answer, find_lookalikes(&layouts->summaries.view));
}

TmSiteFacts tm_site_facts(TmFileLayouts *layouts, uint32_t offset) {
  const TmBug *bugs = tm_layout_bugs(layouts);
  const TmFunction *function = tm_function_at(open_module(layouts), offset);
  if (!function) return (TmSiteFacts){0};
  const TmSummary *summary = tm_summary(&layouts->summaries, function);
  TmSiteFacts facts = {.is_near_sparse = summary->is_near_sparse ||
                                         tm_str_hints(function->name, "sparse mkldnn")};
  facts.is_strided = has_offset(summary->dense_sites.at, summary->dense_sites.count, offset) ||
                     (has_offset(summary->strided_sites.at, summary->strided_sites.count, offset) &&
                      !(summary->trusts_python_uses && has_lookalikes(layouts)));
  for (size_t at = TM_COUNT_BELOW(bugs, &offset, site_is_below);
       at < arrlenu(bugs) && bugs[at].claim.site.span.start == offset && !facts.bug; at++)
    if (bugs[at].claim.is_allocation) facts.bug = &bugs[at];
  return facts;
}

TmUnguarded *tm_unguarded_launches(TmFileLayouts *layouts) {
  TmUnguarded *launches = NULL;
  if (!is_worth_judging(layouts)) return NULL;
  const TmModule *module = open_module(layouts);
  TM_EACH(function, module->functions) {
    const TmSummary *summary = function->tensor_parameters && function->kind == TM_UNIT_FUNCTION
                                   ? tm_summary(&layouts->summaries, function)
                                   : NULL;
    if (summary && summary->launch.module &&
        tm_is_reached_from_python(&layouts->summaries, function, true))
      arrput(launches, ((TmUnguarded){summary->launch, summary->launched_tensor}));
  }
  return launches;
}

bool tm_runs_for_python(TmFileLayouts *layouts, uint32_t offset) {
  if (tm_is_test(layouts->codebase, layouts->source)) return false;
  const TmFunction *function = tm_function_at(open_module(layouts), offset);
  return function && tm_is_reached_from_python(&layouts->summaries, function, false);
}

TmLocated tm_locate(TmFileLayouts *layouts, TmPlace place) {
  const TmView *view = &layouts->summaries.view;
  TmSource *source = place.module->source;
  bool is_here = strcmp(place.module->path, view->module->path) == 0;
  // A source remembers the last position that it was asked for.
  tm_codebase_lock(view->codebase);
  TmLocated located = {is_here ? NULL : tm_shown_path(view, place.module),
                       tm_source_position(source, place.span.start),
                       tm_source_text(source, tm_source_line(source, place.span.start))};
  tm_codebase_unlock(view->codebase);
  return located;
}
