// Notes where a function launches a CUDA kernel, and whether it chooses the device.
#include "analyzer/flow/flow.h"

void tm_note_addressed(TmFlow *flow, TmValue *tensor) {
  while (tensor->kind == TM_VALUE_DERIVED || tensor->kind == TM_VALUE_CHOICE) tensor = tensor->a;
  if (tensor->kind == TM_VALUE_PARAMETER && !flow->summary.launched_tensor.module)
    flow->summary.launched_tensor = tensor->place;
}

void tm_note_launch(TmFlow *flow, const TmNode *call) {
  flow->summary.reaches_launch = true;
  if (!flow->summary.launch.module) flow->summary.launch = tm_place(flow, call);
}

static bool chooses_device(TmStr name) {
  return (name.len > 8 &&
          (tm_str_ends(name, "SetDevice") || tm_str_in(name, "set_device device_of"))) ||
         (tm_str_has(name, "Guard") && tm_str_hints(name, "device cuda hip"));
}

void tm_note_device_choice(TmFlow *flow, const TmNode *node) {
  const TmNode *module = node->kind == TM_CALL ? tm_receiver(node) : NULL;
  flow->summary.chooses_device |=
      node->kind == TM_DECLARE
          ? chooses_device(node->type)
          : chooses_device(node->name) ||
                // `torch.cuda.device(index)`, through whatever module.
                (flow->is_python && module && tm_str_in(node->name, "device stream") &&
                 tm_argument(node, 0) && !tm_str_is(module->name, "torch"));
}

void tm_note_callee_launch(TmFlow *flow, const TmFunction *callee, const TmSummary *summary,
                           const TmNode *call) {
  // A callee that launches nothing chooses the device for its caller's sake.
  flow->summary.chooses_device |=
      summary->chooses_device && (callee->kind == TM_UNIT_MACRO || !summary->reaches_launch);
  flow->summary.reaches_launch |= summary->reaches_launch;
  // One without tensors cannot know the device, so its launch counts as the caller's.
  if (summary->launch.module && !summary->chooses_device && !callee->tensor_parameters &&
      !flow->is_python)
    tm_note_launch(flow, call);
}
