// Elementwise operations: type promotion, broadcasting and the result's layout.
#include "backend.h"
#include "element.h"
#include "layout.h"
#include "tensor.h"

typedef enum { ANY, NUMBER, DIVISION, BOUNDED, FLOATING, REAL, BITS, TEST, CHOICE } Typing;

#define DESCRIBE(name, inputs, typing, ...) {#name, inputs, typing},
static const struct {
  const char *name;
  int inputs;
  Typing typing;
} ops[] = {TMR_OPS(DESCRIBE)};

// An operation whose operands have been checked and brought to one dtype and device.
typedef struct {
  TmrMapJob job;
  int count;
  TmrTensor *inputs[3]; // Owned.
  const TmrTensor *layout_models[3];
  TmrDtype result;
  TmrDevice device;
  size_t rank;
  int64_t sizes[TMR_MAX_RANK];
} Plan;

static void release_plan(Plan *plan) {
  for (int i = 0; i < plan->count; i++) tmr_release(plan->inputs[i]);
}

static int category(TmrDtype dtype) {
  return tmr_dtype_is_floating(dtype) ? 3 : dtype > TMR_BOOL ? 2 : dtype == TMR_BOOL;
}

// A weaker operand decides the dtype only if it is of a higher category.
static TmrDtype prefer(TmrDtype strong, TmrDtype weak) {
  return category(weak) > category(strong) ? weak : strong;
}

static TmrDtype number_dtype(TmrDtype dtype) { return dtype == TMR_DOUBLE ? TMR_FLOAT : dtype; }

static TmrDtype promoted_dtype(const TmrMap *map) {
  Typing typing = ops[map->op].typing;
  TmrDtype dimensioned = TMR_NO_DTYPE, zero_dim = TMR_NO_DTYPE, numbers = TMR_NO_DTYPE;
  for (int i = typing == CHOICE; i < ops[map->op].inputs; i++) {
    const TmrTensor *x = map->inputs[i];
    TmrDtype *group = x->wrapped ? &numbers : x->rank ? &dimensioned : &zero_dim;
    *group = tmr_promote_types(*group, x->dtype);
  }
  if (typing == BOUNDED) numbers = tmr_promote_types(map->p.dtype, map->q.dtype);
  TmrDtype dtype = prefer(dimensioned, prefer(zero_dim, number_dtype(numbers)));
  return typing == FLOATING && !tmr_dtype_is_floating(dtype) ? TMR_FLOAT : dtype;
}

static bool check_dtypes(const TmrMap *map, TmrDtype dtype, TmrError *err) {
  Typing typing = ops[map->op].typing;
  bool real = tmr_dtype_is_floating(dtype), is_sub = map->op == TMR_OP_sub;
  if (is_sub && (map->inputs[0]->dtype == TMR_BOOL || map->inputs[1]->dtype == TMR_BOOL))
    dtype = TMR_BOOL;
  if (((typing == NUMBER || typing == DIVISION) && dtype == TMR_BOOL) ||
      (typing == REAL && !real) || (typing == BITS && real))
    return TMR_INVALID(err, "%s is not implemented for %s", ops[map->op].name,
                       tmr_dtype_name(dtype));
  if (map->op == TMR_OP_addcdiv && !tmr_dtype_is_floating(map->inputs[1]->dtype) &&
      !tmr_dtype_is_floating(map->inputs[2]->dtype))
    return TMR_INVALID(err, "integer division with addcdiv is not supported");
  if (typing == CHOICE && map->inputs[0]->dtype > TMR_UINT8)
    return TMR_INVALID(err, "where expects a boolean condition, but got %s",
                       tmr_dtype_name(map->inputs[0]->dtype));
  if ((is_sub || map->op == TMR_OP_add) && !real && map->p.dtype == TMR_DOUBLE)
    return TMR_INVALID(err, "for integral tensors, alpha must not be a floating point number");
  if (map->op == TMR_OP_pow_scalar && !real && map->p.integer < 0)
    return TMR_INVALID(err, "integers to negative integer powers are not allowed");
  return tmr_scalar_fits(map->p, dtype, err) && tmr_scalar_fits(map->q, dtype, err);
}

// A 0-dim CPU tensor may join tensors on a GPU.
static bool find_device(const TmrMap *map, Plan *plan, TmrError *err) {
  const TmrTensor *leader = map->inputs[0];
  for (int i = 1; i < plan->count; i++)
    if (leader->device.type == TMR_CPU) leader = map->inputs[i];
  plan->device = leader->device;
  for (int i = 0; i < plan->count; i++) {
    const TmrTensor *x = map->inputs[i];
    if ((x->rank || x->device.type != TMR_CPU) && !tmr_check_same_device(x, leader, err))
      return false;
  }
  return true;
}

static bool all_true(TmrTensor *x, bool *all, TmrError *err) {
  TMR_LOCAL reduced = tmr_reduce(x, (TmrReduction){.op = TMR_ALL}, err);
  TmrScalar value;
  if (!reduced || !tmr_item(reduced, &value, err)) return false;
  *all = value.integer;
  return true;
}

static bool check_divisor(const Plan *plan, TmrError *err) {
  for (size_t d = 0; d < plan->rank; d++)
    if (plan->sizes[d] == 0) return true;
  bool nonzero;
  return all_true(plan->inputs[1], &nonzero, err) &&
         (nonzero || TMR_INVALID(err, "ZeroDivisionError"));
}

// Parameters take the operands' type, so that -1 is 255 beside uint8.
static TmrScalar wrapped_into(TmrScalar value, TmrDtype dtype) {
  if (dtype == TMR_BOOL) return tmr_bool(value.real != 0);
  return dtype == TMR_UINT8 ? tmr_int((uint8_t)value.integer) : value;
}

static bool make_plan(TmrMap map, Plan *plan, TmrError *err) {
  if ((unsigned)map.op >= TMR_OP_END || ops[map.op].inputs == 0)
    return TMR_INVALID(err, "%d is not an elementwise operation with inputs", (int)map.op);
  Typing typing = ops[map.op].typing;
  plan->count = ops[map.op].inputs;
  for (int i = 0; i < plan->count; i++) {
    TmrTensor *x = map.inputs[i];
    if (!x) return TMR_INVALID(err, "%s needs %d inputs", ops[map.op].name, plan->count);
    if (x->quantized) return TMR_UNSUPPORTED(err, "quantized arithmetic is not modelled");
    if (!tmr_check_elements(x, err) || !tmr_broadcast(plan->sizes, &plan->rank, tmr_sizes(x), err))
      return false;
  }
  TmrDtype dtype = promoted_dtype(&map);
  if (!check_dtypes(&map, dtype, err) || !find_device(&map, plan, err)) return false;
  if (map.op == TMR_OP_bitwise_not && dtype == TMR_BOOL) map.op = TMR_OP_logical_not;
  plan->job = (TmrMapJob){map.op, tmr_compute_dtype(dtype), wrapped_into(map.p, dtype),
                          wrapped_into(map.q, dtype)};
  plan->result = typing == TEST ? TMR_BOOL : dtype;
  for (int i = 0; i < plan->count; i++) {
    TmrTensor *x = map.inputs[i];
    TmrDtype wanted = typing == CHOICE && i == 0 ? TMR_BOOL : dtype;
    // A 16-bit tensor is scaled by a number at the number's own precision.
    if (i == 1 && x->numel == 1 && (map.op == TMR_OP_mul || map.op == TMR_OP_div) &&
        (dtype == TMR_HALF || dtype == TMR_BFLOAT16) && x->dtype != dtype)
      wanted = TMR_FLOAT;
    plan->inputs[i] = tmr_to(x, tmr_options_on(plan->device, wanted), false, TMR_PRESERVE, err);
    if (!plan->inputs[i]) return false;
    // PyTorch converts operands first on the CPU, but inside the kernel on a GPU.
    plan->layout_models[i] = plan->device.type == TMR_CPU || typing == CHOICE ? plan->inputs[i] : x;
  }
  return typing != DIVISION || tmr_dtype_is_floating(dtype) || plan->device.type != TMR_CPU ||
         check_divisor(plan, err);
}

static bool run_plan(const Plan *plan, TmrTensor *out, TmrError *err) {
  for (int i = 0; i < plan->count; i++) tmr_inherit_grad(out, plan->inputs[i]);
  if (out->numel == 0) return true;
  TmrLoop loop;
  tmr_loop_build(&loop,
                 (const TmrTensor *[]){out, plan->inputs[0], plan->inputs[1], plan->inputs[2]},
                 plan->count + 1);
  return tmr_backend(plan->device)->map(plan->device.index, &loop, &plan->job, err);
}

static TmrTensor *run_into_new(const Plan *plan, TmrError *err) {
  TmrTensor *out = tmr_tensor_new(tmr_options_on(plan->device, plan->result), err);
  if (!out || !tmr_set_sizes(out, (TmrInts){plan->sizes, plan->rank}, err))
    return tmr_keep_if(out, false);
  tmr_restride_elementwise(out, plan->layout_models, plan->count);
  for (int i = 0; i < plan->count; i++) out->named |= plan->inputs[i]->named;
  return tmr_keep_if(out, tmr_allocate(out, err) && run_plan(plan, out, err));
}

TmrTensor *tmr_map(TmrMap map, TmrError *err) {
  Plan plan = {0};
  TmrTensor *out = make_plan(map, &plan, err) ? run_into_new(&plan, err) : NULL;
  release_plan(&plan);
  return out;
}

static bool run_into(TmrTensor *out, const TmrMap *map, const Plan *plan, TmrError *err) {
  if (!tmr_check_elements(out, err) || !tmr_check_no_self_overlap(out, err) ||
      !tmr_check_same_device(out, plan->inputs[0], err))
    return false;
  if (category(plan->result) > category(out->dtype))
    return TMR_INVALID(err, "result type %s can't be cast to the desired output type %s",
                       tmr_dtype_name(plan->result), tmr_dtype_name(out->dtype));
  bool in_place = false;
  for (int i = 0; i < plan->count; i++) {
    if (!tmr_check_no_partial_overlap(out, map->inputs[i], err)) return false;
    in_place |= out == map->inputs[i];
  }
  TmrInts sizes = {plan->sizes, plan->rank};
  bool fits = tmr_ints_equal(tmr_sizes(out), sizes);
  if (!fits && in_place)
    return TMR_INVALID(err, "output with shape %s doesn't match the broadcast shape %s",
                       tmr_ints_text(tmr_sizes(out)).text, tmr_ints_text(sizes).text);
  if (fits && out->dtype == plan->result) return run_plan(plan, out, err);
  TMR_LOCAL result = run_into_new(plan, err);
  return result &&
         (fits || (tmr_resize(out, sizes, TMR_NO_FORMAT, err) &&
                   tmr_set_strides(out, tmr_strides(result), err))) &&
         tmr_copy(out, result, err);
}

bool tmr_map_into(TmrTensor *out, TmrMap map, TmrError *err) {
  Plan plan = {0};
  bool ok = make_plan(map, &plan, err) && run_into(out, &map, &plan, err);
  release_plan(&plan);
  return ok;
}

bool tmr_masked_fill(TmrTensor *x, TmrTensor *mask, TmrScalar value, TmrError *err) {
  if (mask->dtype != TMR_BOOL)
    return TMR_INVALID(err, "masked_fill_ expects a boolean mask, but got %s",
                       tmr_dtype_name(mask->dtype));
  // PyTorch lets an expanded tensor be filled: an element is set if any of its masks is true.
  for (int d = 0; d < x->rank; d++) {
    if (x->strides[d] != 0 || x->sizes[d] < 2) continue;
    TMR_LOCAL all = tmr_expand(mask, tmr_sizes(x), err);
    TMR_LOCAL any =
        all ? tmr_reduce(all, (TmrReduction){.op = TMR_ANY, .dims = TMR_INTS(d), .keepdim = true},
                         err)
            : NULL;
    TMR_LOCAL distinct = any ? tmr_narrow(x, d, 0, 1, err) : NULL;
    return distinct && tmr_masked_fill(distinct, any, value, err);
  }
  TMR_LOCAL filler = tmr_full(TMR_NO_INTS, value, tmr_options_on(x->device, x->dtype), err);
  return filler && tmr_map_into(x, (TmrMap){.op = TMR_OP_where, .inputs = {mask, filler, x}}, err);
}

bool tmr_equal(TmrTensor *a, TmrTensor *b, bool *equal, TmrError *err) {
  *equal = false;
  if (!tmr_ints_equal(tmr_sizes(a), tmr_sizes(b))) return true;
  TMR_LOCAL same = tmr_map((TmrMap){.op = TMR_OP_eq, .inputs = {a, b}}, err);
  return same && all_true(same, equal, err);
}
