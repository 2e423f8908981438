#include "analyzer/meaning/callee.h"
#include "analyzer/meaning/tensor_api.h"
#include "analyzer/meaning/types.h"
#include "rules/formats/add_format.h"

static const struct {
  const char *problem, *copy, *use;
  bool throws;
} stories[] = {
    [TM_HAZARD_INPUT_PACKED] = {"is walked in step with a packed tensor",
                                "this tensor is packed, so it is in row-major order",
                                "both are indexed alike here", false},
    [TM_HAZARD_WRITE_LOST] = {"is written through a copy that is thrown away",
                              "this copies a tensor that is not contiguous",
                              "the write goes to the copy", false},
    [TM_HAZARD_VIEW_THROWS] = {"is viewed with dimensions merged", NULL,
                               "this view needs those dimensions in row-major order", true},
    [TM_HAZARD_ROW_MAJOR] = {"is indexed as row-major", NULL,
                             "its memory is used here without its strides", false},
    [TM_HAZARD_SOME_STRIDES] = {"reaches a kernel with only some of its strides", NULL,
                                "this address takes the innermost stride to be 1", false},
    [TM_HAZARD_WRONG_STRIDES] = {"is indexed with the strides of a copy",
                                 "the strides come from this copy",
                                 "they are applied to the original here", false},
    [TM_HAZARD_REJECTED] = {"goes to code that needs it contiguous", NULL,
                            "a tensor that is not contiguous is rejected here", true},
};

// Other strides come from a parameter, a saved tensor or a transpose, and a test picks its own
// inputs.
static bool has_origin(const TmUnit *unit) {
  bool takes_inputs = unit->kind == TM_UNIT_FUNCTION && !tm_str_starts(unit->name, "test") &&
                      !tm_str_starts(unit->name, "TEST");
  return takes_inputs ||
         (tm_unit_has_word(unit, "transpose transpose_ permute t t_ T mT movedim") &&
          tm_unit_has_word(unit, "view reshape flatten contiguous data_ptr grid"));
}

// `p->clone()` is of a module or a graph.
static void sift(TmSieve sieve) {
  tm_sift_tensor_calls(sieve);
  TM_EACH(hit, sieve.hits)
    if (hit->span.start > 1 && memcmp(sieve.source->text + hit->span.start - 2, "->", 2) == 0)
      hit->tags &= ~sieve.bit;
}

static bool is_worth_parsing(const TmUnit *unit, const TmToken *name) {
  const TmToken *format = tm_named_format(unit, name);
  if (format &&
      tm_format_spelled(tm_token_text(unit->outline->source, format)) != TM_FORMAT_PRESERVE)
    return false;
  return !tm_is_numpy_call(unit, name) && has_origin(unit);
}

static void explain(TmLint *lint, TmFinding *finding, const TmHazard *hazard) {
  const char *origin = hazard->is_permuted
                           ? "this leaves the dimensions out of row-major order"
                           : "nothing makes this contiguous: try a transposed matrix, of size (3, "
                             "4) and strides (1, 3), or a channels-last image";
  tm_note(lint, finding, hazard->origin, origin);
  if (stories[hazard->kind].copy) tm_note(lint, finding, hazard->copy, stories[hazard->kind].copy);
  if (hazard->call.node != hazard->use.node)
    tm_note(lint, finding, hazard->call, "it is passed on here");
  tm_note(lint, finding, hazard->use, stories[hazard->kind].use);
}

static void check(TmLint *lint, const TmNode *call) {
  const TmHazard *hazard = &tm_site_facts(&lint->analysis, lint->unit, call)->hazard;
  if (!hazard->kind) return;
  TmCallee callee = tm_callee(&lint->analysis, lint->unit, call);
  if (!callee.is_torch &&
      !(tm_receiver(call) && tm_receiver_is_tensor(&lint->analysis, lint->unit, call)))
    return;

  TmFinding *finding =
      tm_report(lint, call->name_span, "the result of `%.*s` keeps its input's strides but %s: %s",
                TM_FMT(callee.name), stories[hazard->kind].problem,
                stories[hazard->kind].throws
                    ? "it throws unless the input is contiguous"
                    : "the values are silently wrong unless the input is contiguous");
  explain(lint, finding, hazard);
  if (hazard->input_needs_packing) {
    finding->help = "call `contiguous()` on the input before allocating, and pass that tensor on";
    tm_withhold(&finding->fix, TM_FIX_NONE,
                "the input needs packing too, and a format alone would hide the bug");
    return;
  }
  finding->help = "allocate it contiguous";
  tm_withhold(&finding->fix, TM_FIX_UNSAFE,
              "it changes the result's strides and, for such inputs, its values");
  TmSpelling chosen = lint->settings->spelling;
  tm_write_format(lint, &finding->fix, call, callee,
                  tm_format_argument(&lint->analysis, lint->unit, call, callee.name),
                  chosen.format == TM_FORMAT_CONTIGUOUS ? chosen : tm_default_spelling(0));
}

const TmRule tm_rule_layout_mismatch = {
    .name = "layout-mismatch",
    .summary = "A stride-keeping allocation that is then used as if row-major",
    .details = "A `*_like` or `clone` result has its source's strides. Code that takes it for "
               "row-major returns wrong\n"
               "numbers, or throws, the first time it meets a transposed or channels-last tensor.\n"
               "\n"
               "```diff\n"
               "-out = torch.empty_like(x)\n"
               "+out = torch.empty_like(x, memory_format=torch.contiguous_format)\n"
               " kernel[grid](x.contiguous(), out, x.numel())\n"
               "```\n"
               "\n"
               "It is reported only on evidence:\n"
               "\n"
               "- the input is made contiguous for a kernel, but the output was allocated from the "
               "original;\n"
               "- a write goes through `flatten`, `reshape` or `contiguous` into a copy that is "
               "thrown away;\n"
               "- a later `view` merges dimensions;\n"
               "- a kernel indexes it as row-major, or gets only some of its strides, or those of "
               "a copy;\n"
               "- a callee or collective needs it contiguous.\n"
               "\n"
               "It stays quiet when the source is checked, packed, fresh or one-dimensional, here "
               "or by every caller;\n"
               "when strides or accessors are passed; and when input and output are walked flat "
               "together, which is\n"
               "correct. It does not guess about code that it cannot see.\n"
               "\n"
               "The fix changes behaviour, so it needs `--unsafe-fixes`. There is none if the "
               "input needs packing too.\n",
    .severity = TM_ERROR_SEVERITY,
    .languages = TM_CPP | TM_PYTHON,
    .words = TM_LIKE_OPERATORS " clone",
    .sift = sift,
    .is_worth_parsing = is_worth_parsing,
    .on_call = check,
};
