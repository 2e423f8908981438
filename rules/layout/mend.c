// Chooses the fix for a layout bug. Each changes what some input gives, so none is safe.
#include "analyzer/meaning/callee.h"
#include "analyzer/meaning/tensor_api.h"
#include "rules/formats/add_format.h"
#include "rules/layout/edits.h"
#include "rules/layout/report.h"

static const char packs[] = "make it contiguous first",
                  copies_back[] = "write to a packed copy, and copy that back";

static const TmNode *source_of(const TmNode *call) {
  return tm_is_call(call, "clone") && !tm_argument(call, 0) ? tm_receiver(call)
                                                            : tm_argument(call, 0);
}

static const char *write_format(TmMender mender, const TmNode *call, TmFormat format) {
  TmLint *lint = mender.lint;
  if (tm_mends_stable_code(mender))
    return format == TM_FORMAT_CONTIGUOUS &&
                   (tm_allocate_with_sizes(mender, call) || tm_pack_in_place(mender, call))
               ? "allocate it contiguous"
               : NULL;
  TmCallee callee = tm_callee(&lint->analysis, lint->unit, call);
  TmSpelling chosen = lint->settings->spelling;
  tm_write_format(lint, mender.fix, call, callee,
                  tm_format_argument(&lint->analysis, lint->unit, call, callee.name),
                  chosen.format == format
                      ? chosen
                      : tm_default_spelling(format == TM_FORMAT_PRESERVE ? TM_CURRENT_RELEASE : 0));
  return format == TM_FORMAT_PRESERVE ? "keep the strides, as the real kernel does"
                                      : "allocate it contiguous";
}

static bool makes_like(TmLint *lint, const TmNode *call) {
  TmApi api = call->kind == TM_CALL
                  ? tm_api(tm_spelled_callee(&lint->analysis, lint->unit, call).name)
                  : TM_API_NONE;
  return api == TM_API_LIKE || api == TM_API_CLONE;
}

// A gradient is the function's own to change, but any other tensor that is written is the caller's.
// And packing one of two tensors that share their strides would part them.
static bool must_stay(const TmBug *bug) {
  return (bug->claim.use.is_written || bug->may_be_output || bug->has_undecided_partner) &&
         bug->claim.origin.kind != TM_FROM_GRADIENT;
}

// A kernel that takes a row stride is meant for slices, which a check must let through.
static const char *add_check(TmMender mender, const TmClaim *claim, const TmNode *tensor) {
  mender.needs_only_last_stride = claim->use.kind == TM_USE_SOME_STRIDES;
  bool lacks_more =
      !(claim->origin.layouts & TM_GAPS) || claim->origin.layouts & ~TM_LAST_STRIDE_NOT_1;
  if (claim->origin.kind != TM_FROM_OUTSIDE || (mender.needs_only_last_stride && lacks_more) ||
      !tm_check_before(mender, tensor))
    return NULL;
  return mender.needs_only_last_stride ? "check that its last stride is 1"
                                       : "check that it is contiguous";
}

static const char *mend_tensor(TmMender mender, const TmBug *bug, const TmNode *tensor) {
  const TmClaim *claim = &bug->claim;
  bool has_strides = claim->use.kind >= TM_USE_SOME_STRIDES && claim->use.kind <= TM_USE_LENT;
  if (!must_stay(bug) && (tm_pack_variable(mender, tensor) ||
                          (!has_strides && (tm_is_python(mender.lint) || tensor->kind != TM_NAME) &&
                           tm_pack_in_place(mender, tensor))))
    return packs;
  if (claim->origin.kind == TM_FROM_OPERATION)
    return tm_write_through_copy(mender, tensor) ? copies_back : NULL;
  return add_check(mender, claim, tensor);
}

static const char *pack_helper_result(TmMender mender, const TmNode *call) {
  return tm_pack_in_place(mender, call) ? "make the result contiguous" : NULL;
}

static const char *mend_allocation(TmMender mender, const TmBug *bug, const TmNode *call) {
  if (!makes_like(mender.lint, call)) return pack_helper_result(mender, call);
  const TmNode *source = bug->claim.source_is_misread ? source_of(call) : NULL;
  if (source && !must_stay(bug) && tm_pack_variable(mender, source))
    return "make the input contiguous before allocating";
  // A source that must stay gets a finding of its own next, which knows what to check.
  return write_format(mender, call, TM_FORMAT_CONTIGUOUS);
}

static const char *mend_view(TmMender mender, const TmBug *bug, const TmNode *tensor) {
  const TmNode *view = tm_mends_stable_code(mender) ? tensor->parent : tm_method_on(tensor);
  if (!tm_is_call(view, "view")) return NULL;
  if (bug->claim.use.is_written) return mend_tensor(mender, bug, tensor);
  tm_edit_replace(tm_editor(mender.lint, mender.fix), view->name_span, "reshape");
  return "use `reshape`, which copies when it has to";
}

// The context knows which inputs need a gradient, whatever was copied since.
static const char *mend_flag(TmMender mender, const TmNode *tensor) {
  const TmNode *parameter = tensor->kind == TM_NAME && tensor->variable
                                ? tensor->variable->declaration
                                : NULL,
               *context = NULL;
  if (!parameter || parameter->kind != TM_PARAMETER) return NULL;
  int position = 0;
  TM_EACH_CHILD(each, parameter->parent) {
    if (each == parameter) break;
    if (each->kind != TM_PARAMETER) continue;
    position += context != NULL;
    if (!context) context = each;
  }
  if (!context) return NULL;
  tm_edit_replace(
      tm_editor(mender.lint, mender.fix), tensor->parent->span,
      TM_TEXT(mender.lint, "%.*s.needs_input_grad[%d]", TM_FMT(context->name), position));
  return "ask the context instead";
}

static const char *mend_fake(TmMender mender, const TmClaim *claim, const TmNode *call) {
  TmLint *lint = mender.lint;
  if (makes_like(lint, call))
    return write_format(mender, call,
                        claim->is_allocation ? TM_FORMAT_CONTIGUOUS : TM_FORMAT_PRESERVE);
  if (claim->is_allocation) return pack_helper_result(mender, call);
  if (call->kind != TM_CALL || tm_api(call->name) != TM_API_FACTORY || !tm_is_python(lint))
    return NULL;
  TmStr module = tm_torch_module_name(lint->unit, call);
  const TmNode *dtype = tm_keyword(call, "dtype");
  if (!module.len) return NULL;
  tm_edit_replace(tm_editor(lint, mender.fix), call->span,
                  TM_TEXT(lint, "%.*s.empty_like(%.*s%s%.*s)", TM_FMT(module), TM_FMT(claim->name),
                          dtype ? ", dtype=" : "",
                          TM_FMT((dtype ? tm_node_text(lint->unit, dtype) : (TmStr){0}))));
  return "allocate it as the real kernel does";
}

// A macro that takes a variable by name has no expression of its own here.
static const TmNode *variable_named(const TmNode *site, TmStr name) {
  const TmNode *root = site, *found = NULL;
  while (root->parent) root = root->parent;
  for (const TmNode *node = root; node < site; node++)
    if (node->kind == TM_NAME && node->variable && node->variable->declaration &&
        tm_str_equal(node->name, name))
      found = node;
  return found;
}

static const TmNode *without_absent_arm(const TmNode *site) {
  for (int arm = 1; site->kind == TM_CONDITIONAL && arm < 3; arm++)
    if (tm_child_count(site) == 3 && tm_is_null(tm_child(site, arm)))
      return tm_child(site, 3 - arm);
  return site;
}

static const char *mend(TmMender mender, const TmBug *bug, const TmNode *site) {
  const TmClaim *claim = &bug->claim;
  if (bug->kind == TM_BUG_FAKE) return mend_fake(mender, claim, site);
  if (claim->is_allocation) return mend_allocation(mender, bug, site);
  if (claim->name.len) {
    site = variable_named(site, claim->name);
    return site ? add_check(mender, claim, site) : NULL;
  }
  uint32_t use = tm_start_of_use(claim).span.start;
  switch (claim->use.kind) {
  case TM_USE_VIEW: return mend_view(mender, bug, site);
  case TM_USE_LOST_FLAG: return mend_flag(mender, site);
  case TM_USE_LOST_WRITE:
    return tm_copy_back(mender, site, use) ? "let the write reach the tensor itself" : NULL;
  case TM_USE_DANGLING:
    return tm_hold_copy(mender, site, use) ? "keep the copy in a variable" : NULL;
  default: return mend_tensor(mender, bug, without_absent_arm(site));
  }
}

// Another library's class may have `data_ptr`, and lack the methods that a fix calls.
static bool has_other_class(const TmLint *lint, const TmNode *site) {
  const TmNode *declaration =
      site->kind == TM_NAME && site->variable ? site->variable->declaration : NULL;
  return !tm_is_python(lint) && declaration && declaration->type.len &&
         !tm_str_has(declaration->type, "Tensor") && !tm_str_has(declaration->type, "auto") &&
         !tm_str_has(declaration->type, "Variable");
}

void tm_mend_layout_bug(TmLint *lint, const TmBug *bug, const TmNode *site, TmFinding *finding) {
  TmFix *fix = &finding->fix;
  tm_withhold(fix, TM_FIX_UNSAFE, "it changes what such inputs give");
  const TmFunction *function = tm_function_at(bug->claim.site.module, bug->claim.site.span.start);
  bool has_aten =
      (!function || !function->takes_th_tensors) && !(site && has_other_class(lint, site));
  finding->help = site && has_aten && !bug->claim.is_buried && !lint->unit->model->errors
                      ? mend((TmMender){lint, fix, false}, bug, site)
                      : NULL;
  if (finding->help) return;
  finding->help =
      bug->kind == TM_BUG_FAKE                           ? "allocate it as the real kernel does"
      : bug->claim.is_buried && bug->claim.is_allocation ? "allocate it contiguous in that function"
      : bug->kind == TM_BUG_DANGLING ? "keep the copy for as long as its address is used"
      : bug->claim.use.is_written    ? copies_back
                                     : packs;
  tm_withhold(fix, TM_FIX_NONE, "the code here has no room for the change");
}
