#include "analyzer/meaning/format_argument.h"

#include "analyzer/meaning/names.h"
#include "analyzer/meaning/types.h"

enum { MOST_STEPS = 64, UNPACKED_OPTIONS = 4 };

typedef struct {
  TmAnalysis *analysis;
  int steps; // left
  TmFormat format;
} Search;

static const char format_hints[] = "memory_format memoryformat mem_format memformat";

TmFormat tm_format_spelled(TmStr spelling) {
  TmStr name = tm_str_last_part(spelling, ":.");
  if (tm_str_in(name, "Preserve preserve_format 1")) return TM_FORMAT_PRESERVE;
  return tm_str_in(name, "Contiguous contiguous_format legacy_contiguous_format "
                         "LEGACY_CONTIGUOUS_MEMORY_FORMAT 0")
             ? TM_FORMAT_CONTIGUOUS
             : TM_FORMAT_OTHER;
}

static TmCertainty either(TmCertainty a, TmCertainty b) { return a == b ? a : TM_MAYBE; }
static TmCertainty any(TmCertainty a, TmCertainty b) { return a > b ? a : b; }

static TmCertainty carries(Search *search, TmUnit *unit, const TmNode *node);

static TmCertainty found(Search *search, const TmNode *format) {
  search->format = tm_format_spelled(tm_definition(format)->name);
  return TM_YES;
}

static TmCertainty any_child_carries(Search *search, TmUnit *unit, const TmNode *node) {
  TmCertainty result = TM_NO;
  TM_EACH_CHILD(child, node)
    if (node->kind != TM_CALL || child != node + 1)
      result = any(result, carries(search, unit, child));
  return result;
}

static TmCertainty call_carries(Search *search, TmUnit *unit, const TmNode *call) {
  const TmNode *object = tm_receiver(call), *argument = tm_argument(call, 0);
  if (tm_str_is(call->name, "memory_format") && argument)
    return tm_is_null(argument) ? TM_NO : found(search, argument);
  if (tm_str_in(call->name, "dtype device layout requires_grad pinned_memory"))
    return object && argument ? carries(search, unit, object) : TM_NO;
  if (tm_str_in(call->name, "options CPU CUDA"))
    return TM_NO; // a tensor's options never hold a format
  if (!object && tm_str_in(call->name, "TensorOptions move"))
    return any_child_carries(search, unit, call);
  return tm_str_hints(call->name, format_hints) ? TM_YES : TM_MAYBE;
}

// Every value that the variable is given. `options = options.dtype(...)` adds nothing.
static TmCertainty local_carries(Search *search, TmUnit *unit, const TmVariable *variable) {
  const TmNode *declaration = variable->declaration;
  if (declaration->kind != TM_DECLARE || declaration->parent->kind != TM_STATEMENT) return TM_MAYBE;
  TmCertainty result = any_child_carries(search, unit, declaration);
  for (const TmNode *use = variable->first_use; use && variable->bindings > (declaration->size > 1);
       use = use->next_use) {
    if (use->parent->kind != TM_ASSIGN || use != use->parent + 1) continue;
    const TmNode *value = tm_next(use), *object = value;
    while (tm_is_call(object, "dtype device layout requires_grad pinned_memory") &&
           tm_receiver(object))
      object = tm_receiver(object);
    if (object->variable != variable) result = any(result, carries(search, unit, value));
  }
  return result;
}

static TmCertainty name_carries(Search *search, TmUnit *unit, const TmNode *name) {
  if (name->variable && name->variable->declaration)
    return local_carries(search, unit, name->variable);
  TmDeclaration outer = tm_library_declaration(search->analysis->library, unit, name->name);
  if (!outer.node) return TM_MAYBE;
  if (outer.node->kind == TM_BLOCK)
    return outer.node->size > 2 ? carries(search, outer.unit, outer.node + 2) : TM_MAYBE;
  TmCertainty initial = any_child_carries(search, outer.unit, outer.node);
  return initial == TM_YES || (outer.node->flags & TM_CONST && outer.node->size > 1) ? initial
                                                                                     : TM_MAYBE;
}

static TmCertainty carries(Search *search, TmUnit *unit, const TmNode *node) {
  if (search->steps-- <= 0 || node->kind == TM_SPLAT) return TM_MAYBE;
  if (tm_is_null(node) || node->kind == TM_LITERAL) return TM_NO;
  if (node->kind == TM_LIST) return any_child_carries(search, unit, node);
  if (node->kind == TM_CONDITIONAL)
    return either(carries(search, unit, tm_child(node, 1)),
                  carries(search, unit, tm_child(node, 2)));
  TmType type = tm_syntactic_type(search->analysis, unit, node);
  if (type == TM_TYPE_FORMAT) return found(search, node);
  if (type != TM_TYPE_UNKNOWN && type != TM_TYPE_OPTIONS && type != TM_TYPE_OTHER) return TM_NO;
  if (node->kind == TM_CALL) return call_carries(search, unit, node);
  TmCertainty result = node->kind == TM_NAME ? name_carries(search, unit, node) : TM_MAYBE;
  return result == TM_MAYBE && tm_str_hints(node->name, format_hints) ? TM_YES : result;
}

// Falls back on Clang, whose type settles everything but a TensorOptions.
static TmCertainty argument_carries(Search *search, TmUnit *unit, const TmNode *argument) {
  TmCertainty result = carries(search, unit, argument);
  if (result != TM_MAYBE) return result;
  TmType type = tm_type(search->analysis, unit, argument);
  if (type == TM_TYPE_FORMAT) return TM_YES;
  return type == TM_TYPE_UNKNOWN || type == TM_TYPE_OPTIONS || type == TM_TYPE_OTHER ? TM_MAYBE
                                                                                     : TM_NO;
}

static TmFormatArgument cpp_argument(TmAnalysis *analysis, TmUnit *unit, const TmNode *call,
                                     TmStr function) {
  size_t required = (tm_receiver(call) ? 0 : 1) + tm_str_in(function, "full_like randint_like");
  size_t count = tm_argument_count(call), position = 0;
  TmFormatArgument result = {TM_NO, TM_FORMAT_OTHER, NULL};
  TM_EACH_ARGUMENT(argument, call) {
    bool is_pack = argument->kind == TM_SPLAT || tm_str_is(argument->name, "__VA_ARGS__");
    if (position++ < required && !is_pack) continue;
    bool is_last = position == count;
    // A bound cannot carry a format, and only the last of the unpacked options is one.
    bool is_bound = tm_str_is(function, "randint_like") && position == 3 && count > 4;
    bool is_unpacked = count > required + 2 + tm_str_ends(function, "randint_like") +
                                   tm_str_starts(function, "rand");
    if (is_bound || (is_unpacked && !is_pack && (!is_last || count <= required + UNPACKED_OPTIONS)))
      continue;
    if (is_last && (tm_is_null(argument) || (argument->kind == TM_LIST && argument->size == 1)) &&
        (is_unpacked || tm_str_is(function, "clone") ||
         (position > required + 1 && tm_is_null(argument)))) {
      if (!result.given) result.node = argument;
      break;
    }
    Search search = {analysis, MOST_STEPS, TM_FORMAT_OTHER};
    // Nothing but a format can stand last among the unpacked options, or be given to `clone`.
    TmCertainty given = argument_carries(&search, unit, argument);
    if (given == TM_MAYBE && !is_pack && (is_unpacked || tm_str_is(function, "clone")))
      given = TM_YES;
    if (given > result.given) result = (TmFormatArgument){given, search.format, argument};
  }
  return result;
}

// `**options` is harmless if it is a local dictionary whose keys can all be read.
static TmCertainty splat_carries(const TmUnit *unit, const TmNode *splat) {
  const TmNode *name = splat + 1, *value = tm_definition(name);
  TmStr text = tm_node_text(unit, value);
  if (tm_str_has(text, "memory_format")) return TM_YES;
  if ((!tm_str_starts(text, "{") && !tm_is_call(value, "dict")) || tm_str_has(text, "**"))
    return TM_MAYBE;
  TM_EACH_CHILD(entry, value)
    if (entry->kind != TM_KEYWORD &&
        (value->kind == TM_CALL ? entry != value + 1
                                : entry->size < 2 || entry[1].kind != TM_STRING))
      return TM_MAYBE;
  for (const TmNode *use = name->variable ? name->variable->first_use : NULL; use;
       use = use->next_use)
    if (use != name->variable->declaration && use->parent->kind != TM_SPLAT) return TM_MAYBE;
  return TM_NO;
}

static TmFormatArgument python_argument(const TmUnit *unit, const TmNode *call) {
  const TmNode *value = tm_keyword(call, "memory_format");
  if (value)
    return (TmFormatArgument){tm_is_null(value) ? TM_NO : TM_YES,
                              tm_format_spelled(tm_definition(value)->name), value};
  TmFormatArgument result = {TM_NO, TM_FORMAT_OTHER, NULL};
  TM_EACH_ARGUMENT(argument, call) {
    TmCertainty given = argument->kind == TM_SPLAT && tm_str_is(argument->name, "**")
                            ? splat_carries(unit, argument)
                            : TM_NO;
    if (given > result.given) result = (TmFormatArgument){given, TM_FORMAT_OTHER, argument};
  }
  return result;
}

TmFormatArgument tm_format_argument(TmAnalysis *analysis, TmUnit *unit, const TmNode *call,
                                    TmStr function) {
  return unit->outline->language == TM_PYTHON ? python_argument(unit, call)
                                              : cpp_argument(analysis, unit, call, function);
}
