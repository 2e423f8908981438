#include "rules/layout/report.h"

enum { LONGEST_NAME = 40, MOST_STEPS_SHOWN = 6 };

typedef struct {
  const char *problem, *use, *other;
} Story;

static const Story stories[] = {
    [TM_USE_ROW_MAJOR] = {"is indexed as row-major", "its memory is used here without its strides",
                          NULL},
    [TM_USE_FLAT] = {"is walked flat", "its memory is used here without its strides", NULL},
    [TM_USE_IN_STEP] = {"is walked in step with a tensor that has other strides",
                        "both are indexed alike here", "this is the other tensor"},
    [TM_USE_SOME_STRIDES] = {"reaches a kernel with only some of its strides",
                             "this address takes the other strides for granted", NULL},
    [TM_USE_BORROWED] = {"is indexed with another tensor's strides", "they are applied to it here",
                         "the strides come from this tensor"},
    [TM_USE_LENT] = {"lends its strides to another tensor", "they are applied to that one here",
                     "this is the other tensor"},
    [TM_USE_VIEW] = {"is viewed with dimensions merged",
                     "this view needs those dimensions in row-major order", NULL},
    [TM_USE_LOST_WRITE] = {"is written through a copy that is thrown away",
                           "the write goes to the copy",
                           "this copies a tensor that is not contiguous"},
    [TM_USE_LOST_FLAG] = {"is asked for `requires_grad` after it was packed",
                          "a copy that `forward` makes never requires grad",
                          "this copies a tensor that is not contiguous"},
    [TM_USE_DANGLING] = {"is a copy that is freed while its address is kept",
                         "the address is kept here", NULL},
    [TM_USE_OVERLAP] = {"is written in place though its elements may overlap", "it is written here",
                        NULL},
    [TM_USE_REJECTED] = {"goes to code that needs it contiguous",
                         "a tensor that is not contiguous is rejected here", NULL},
};

static Story story_of(const TmUse *use) {
  return use->is_opaque && use->kind <= TM_USE_IN_STEP
             ? (Story){"is handed on as a bare address",
                       "this code was not read, and gets none of its strides", NULL}
             : stories[use->kind];
}

static const char *const doubts[] = {
    [TM_DOUBT_SOURCE] = "it comes from code that was not read",
    [TM_DOUBT_ATTRIBUTE] = "it is an attribute or a global that is set elsewhere",
    [TM_DOUBT_CALLERS] = "the function's callers were not found",
    [TM_DOUBT_OPERATOR] = "it comes from an operator whose layout is not followed",
    [TM_DOUBT_DECORATOR] = "the function has a decorator that was not read",
    [TM_DOUBT_EXAMINED] = "its strides are tested in a way that was not understood",
    [TM_DOUBT_ADDRESS] = "its strides are read, but were not followed to the address",
    [TM_DOUBT_SHAPE] = "the answer depends on its rank or its sizes",
    [TM_DOUBT_INTENT] = "it is always permuted, so the code may expect that",
    [TM_DOUBT_LIMIT] = "its history is longer than the analysis follows",
    [TM_DOUBT_SYNTAX] = "the code that makes it does not parse",
};

// A layout that breaks the use, and that the tensor's rank is known to allow.
static const char *example(const TmClaim *claim) {
  static const struct {
    TmLayout layout;
    const char *text;
  } examples[] = {
      {TM_GAPS, "a tensor with gaps, such as `torch.rand(3, 8)[..., ::2]`"},
      {TM_TRANSPOSED, "a transposed or channels-last tensor, such as `torch.rand(4, 3).t()`"},
      {TM_WIDE_ROWS, "a slice of wider rows, such as `torch.rand(3, 8)[..., :4]`"},
      {TM_OUTER_PERMUTED, "a tensor with its outer dimensions swapped, such as "
                          "`torch.rand(3, 2, 4).transpose(0, 1)`"},
      {TM_OUTER_GAPS, "a slice of a middle dimension, such as `torch.rand(2, 6, 4)[:, :3]`"},
      {TM_BROADCAST, "an expanded tensor, such as `torch.rand(1).expand(3, 4)`"},
  };
  TmLayouts layouts = claim->origin.layouts;
  if (layouts & TM_TRANSPOSED && claim->use.rank > 1 && !claim->use.is_reshaped &&
      claim->use.kind != TM_USE_FLAT &&
      ((claim->is_allocation && !claim->source_is_misread) || claim->use.kind != TM_USE_IN_STEP))
    layouts = TM_TRANSPOSED;
  if (layouts == TM_TRANSPOSED && claim->use.rank > 2)
    return "a transposed or channels-last tensor, such as `torch.rand(2, 4, 3).mT`";
  size_t i = 0;
  while (i + 1 < TM_COUNT(examples) && !(layouts & examples[i].layout)) i++;
  return examples[i].text;
}

static const char *operation(const TmOrigin *origin) {
  if (origin->is_expansion) return "this repeats elements, with a stride of 0";
  switch (origin->effect) {
  case TM_MOVES_LAST:
  case TM_MOVES_OUTER: return "this leaves the dimensions out of row-major order";
  case TM_SKIPS_LAST: return "this leaves gaps between the elements";
  default: return "this leaves gaps between the rows";
  }
}

static const char *origin_note(TmLint *lint, const TmClaim *claim) {
  TmLayouts layouts = claim->origin.layouts;
  switch (claim->origin.kind) {
  case TM_FROM_OUTSIDE:
    return TM_TEXT(lint, "nothing packs or checks this: try %s", example(claim));
  case TM_FROM_GRADIENT:
    return TM_TEXT(lint, "autograd gives this any strides: try a backward pass through %s",
                   layouts & TM_BROADCAST ? "`sum()`, which makes them all 0"
                   : layouts & TM_WIDE_ROWS
                       ? "`torch.cat` on the last dimension, which widens the rows"
                       : "a `transpose` of the result");
  case TM_FROM_OPERATION:
    return claim->use.kind == TM_USE_DANGLING && !claim->origin.effect ? NULL
                                                                       : operation(&claim->origin);
  default: return "the trail ends here";
  }
}

static const char *subject(TmLint *lint, const TmClaim *claim) {
  TmStr name = claim->name.len ? claim->name : tm_place_text(claim->site);
  if (name.len > LONGEST_NAME || memchr(name.at, '\n', name.len)) return "this tensor";
  return TM_TEXT(lint,
                 claim->is_buried       ? "a tensor from `%.*s`"
                 : claim->is_allocation ? "the result of `%.*s`"
                                        : "`%.*s`",
                 TM_FMT(name));
}

static const char *consequence(const TmBug *bug) {
  const TmClaim *claim = &bug->claim;
  bool throws = claim->use.kind == TM_USE_VIEW || claim->use.kind == TM_USE_REJECTED;
  if (claim->use.kind == TM_USE_LOST_FLAG)
    return "an input that is not contiguous gets no gradient";
  if (claim->use.kind == TM_USE_LOST_WRITE) return "the write is lost unless it is contiguous";
  if (claim->use.kind == TM_USE_DANGLING)
    return "freed memory is read whenever a copy has to be made";
  if (claim->origin.kind == TM_FROM_OPERATION)
    return throws ? "it throws, since the layout made here does not allow that"
                  : "the values are silently wrong, since it does not have that layout";
  if (claim->origin.kind == TM_FROM_GRADIENT)
    return throws ? "it throws unless the gradient happens to be contiguous"
                  : "the values are silently wrong unless the gradient happens to be contiguous";
  return throws ? "it throws unless the input is contiguous"
                : "the values are silently wrong unless the input is contiguous";
}

static bool same_place(TmPlace a, TmPlace b) {
  return a.module == b.module && a.span.start == b.span.start;
}

static void note_steps(TmLint *lint, TmFinding *finding, const TmStep *step) {
  const TmStep *shown[MOST_STEPS_SHOWN];
  size_t count = 0;
  for (; step && count < MOST_STEPS_SHOWN; step = step->earlier) shown[count++] = step;
  while (count--) tm_note(lint, finding, shown[count]->call, "it is passed on here");
}

// `verify` varies the layouts of parameters, and in Python those of gradients too.
static void note_confirmation(TmLint *lint, TmFinding *finding, const TmOrigin *origin) {
  const TmModule *module = origin->place.module;
  const TmFunction *function = module ? tm_function_at(module, origin->place.span.start) : NULL;
  if (!function || module->host) return;
  bool is_python = module->source->language == TM_PYTHON;
  if (is_python ? origin->kind != TM_FROM_OUTSIDE && origin->kind != TM_FROM_GRADIENT
                : origin->kind != TM_FROM_OUTSIDE || function->owner.len)
    return;
  const char *path = tm_locate(lint->layouts, origin->place).path;
  if (!path) path = lint->source->path;
  char *words = NULL;
  if (!is_python) tm_appendf(&words, " --function %.*s", TM_FMT(function->name));
  tm_append_shell_word(&words, tm_str(*path == '-' ? TM_TEXT(lint, "./%s", path) : path));
  tm_note(lint, finding, origin->place,
          TM_TEXT(lint, "to confirm it, run `tensormod verify --layouts%s%s`", words,
                  is_python ? " -- python -m pytest" : ""));
  arrfree(words);
}

static void explain(TmLint *lint, TmFinding *finding, const TmBug *bug) {
  const TmClaim *claim = &bug->claim;
  const char *origin = origin_note(lint, claim), *other = story_of(&claim->use).other;
  if (origin) tm_note(lint, finding, claim->origin.place, origin);
  note_steps(lint, finding, bug->steps);
  if (other) tm_note(lint, finding, claim->use.other, other);
  if (claim->is_allocation && !same_place(claim->call, claim->use.place))
    tm_note(lint, finding, claim->call, "it is passed on here");
  if (claim->use.kind != TM_USE_VIEW || claim->is_allocation)
    tm_note(lint, finding, claim->use.place, story_of(&claim->use).use);
  if (bug->kind != TM_BUG_UNDECIDED) note_confirmation(lint, finding, &claim->origin);
}

static TmFinding *report_fake(TmLint *lint, const TmClaim *claim) {
  TmFinding *finding = tm_report(
      lint, claim->site.span,
      claim->is_allocation
          ? "this fake result keeps the strides of `%.*s`, but the real one is contiguous: "
            "`torch.compile` believes the fake"
          : "this fake result is contiguous, but the real one keeps the strides of `%.*s`: "
            "`torch.compile` believes the fake",
      TM_FMT(claim->name));
  tm_note(lint, finding, claim->origin.place,
          "try a transposed tensor, such as `torch.rand(4, 3).t()`");
  tm_note(lint, finding, claim->use.place, "the real result is made here");
  return finding;
}

static TmFinding *report(TmLint *lint, const TmBug *bug) {
  const TmClaim *claim = &bug->claim;
  if (bug->kind == TM_BUG_FAKE) return report_fake(lint, claim);
  bool is_undecided = bug->kind == TM_BUG_UNDECIDED;
  TmFinding *finding = tm_report(
      lint, claim->site.span, "%s %s%s%s%s %s", subject(lint, claim),
      claim->is_allocation ? "keeps its input's strides but " : "", story_of(&claim->use).problem,
      claim->source_is_misread && !is_undecided ? ", and the input is misread too" : "",
      is_undecided ? ", and its layout is undecided:" : ":",
      is_undecided ? doubts[claim->origin.doubt] : consequence(bug));
  explain(lint, finding, bug);
  return finding;
}

// The innermost node that a place spells, or the call that it names.
static const TmNode *node_at(TmUnit *unit, TmSpan span) {
  const TmNode *node = tm_model(unit)->root, *found = NULL;
  for (const TmNode *end = node ? tm_after(node) : NULL; node < end;) {
    if (node->kind == TM_CALL && node->name_span.start == span.start &&
        node->name_span.end == span.end)
      return node;
    if (node->span.start == span.start && node->span.end == span.end) found = node;
    node = node->span.start <= span.start && span.end <= node->span.end ? node + 1 : tm_after(node);
  }
  return found;
}

void tm_report_layout_bugs(TmLint *lint, TmBugKind kind) {
  TM_EACH(bug, tm_layout_bugs(lint->layouts)) {
    if (bug->kind != kind) continue;
    TmFinding *finding = report(lint, bug);
    if (kind == TM_BUG_UNDECIDED) continue;
    lint->unit = tm_unit_at(tm_lint_outline(lint), bug->claim.site.span.start);
    tm_mend_layout_bug(lint, bug, lint->unit ? node_at(lint->unit, bug->claim.site.span) : NULL,
                       finding);
  }
}
