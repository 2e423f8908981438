#include "rules/caffe2/sizes.h"

#include "analyzer/meaning/types.h"

static bool is_postfix(const TmNode *node) {
  return node->kind == TM_NAME || node->kind == TM_MEMBER || node->kind == TM_CALL ||
         node->kind == TM_INDEX;
}

static void append_sizes_of(char **text, const TmUnit *unit, const TmNode *tensor) {
  if (tensor->kind == TM_UNARY && tm_str_is(tensor->name, "*") && is_postfix(tensor + 1))
    tm_appendf(text, "%.*s->sizes()", TM_FMT(tm_node_text(unit, tensor + 1)));
  else
    tm_appendf(text, is_postfix(tensor) ? "%.*s.sizes()" : "(%.*s).sizes()",
               TM_FMT(tm_node_text(unit, tensor)));
}

// Braces refuse to narrow a size_t or a float, which `Resize` converted silently.
static void append_dimensions(char **text, TmLint *lint, const TmNode *first) {
  const TmSource *source = lint->unit->outline->source;
  tm_append(text, tm_str("{"));
  for (const TmNode *node = first; node; node = tm_next(node)) {
    bool fits = tm_type(&lint->analysis, lint->unit, node) == TM_TYPE_INTEGER;
    tm_appendf(text, fits ? "%.*s" : "static_cast<int64_t>(%.*s)",
               TM_FMT(tm_node_text(lint->unit, node)));
    if (tm_next(node))
      tm_append(text, tm_source_text(source, (TmSpan){node->span.end, tm_next(node)->span.start}));
  }
  tm_append(text, tm_str("}"));
}

static void append_converted_list(char **text, TmLint *lint, TmFix *fix, const TmNode *list) {
  TmStr spelled = tm_node_text(lint->unit, list);
  bool is_construction = tm_is_call(list, "vector") && list->type.len;
  if (is_construction && !tm_argument_count(list))
    tm_append(text, tm_str("std::vector<int64_t>()"));
  else if (is_construction && spelled.at[spelled.len - 1] == '}')
    append_dimensions(text, lint, tm_argument(list, 0));
  else if (is_construction)
    tm_appendf(text, "std::vector<int64_t>%.*s",
               TM_FMT(tm_str_from(spelled, list[1].span.end - list->span.start)));
  else
    tm_appendf(text, "std::vector<int64_t>(%.*s.begin(), %.*s.end())", TM_FMT(spelled),
               TM_FMT(spelled));
  if (!is_construction && list->kind != TM_NAME && list->kind != TM_MEMBER)
    tm_withhold(
        fix, TM_FIX_NONE,
        "the sizes are not an `int64_t` list, and converting them would evaluate them twice");
}

// A lone argument is a list of sizes or a single size.
static TmType lone_argument_type(TmLint *lint, TmFix *fix, const TmNode *argument) {
  TmType type = tm_type(&lint->analysis, lint->unit, argument);
  if (type == TM_TYPE_INTEGER || type == TM_TYPE_NUMBER || type == TM_TYPE_INT64_LIST ||
      type == TM_TYPE_NUMBER_LIST)
    return type;
  const TmNode *definition = tm_definition(argument);
  if (definition->kind == TM_BINARY) return TM_TYPE_NUMBER;
  tm_withhold(fix, TM_FIX_UNSAFE,
              TM_TEXT(lint,
                      "the type of `%.*s` is not known, and `Output` takes only `int64_t` lists",
                      TM_FMT(tm_node_text(lint->unit, argument))));
  if (!tm_str_hints(argument->name, "dims shape sizes") &&
      !tm_str_hints(definition->name, "dims shape sizes"))
    return TM_TYPE_NUMBER;
  return argument->kind == TM_NAME ? TM_TYPE_NUMBER_LIST : TM_TYPE_INT64_LIST;
}

const char *tm_spell_sizes(TmLint *lint, TmFix *fix, const TmNode *resize) {
  char *text = NULL;
  const TmNode *first = tm_argument(resize, 0);
  bool is_lone = first && !tm_next(first);
  TM_EACH_ARGUMENT(argument, resize)
    if (argument->kind == TM_SPLAT || tm_str_is(argument->name, "__VA_ARGS__"))
      tm_withhold(fix, TM_FIX_NONE, "the sizes are a parameter pack");
  if (tm_str_is(resize->name, "ResizeLike")) {
    if (is_lone)
      append_sizes_of(&text, lint->unit, first);
    else
      tm_withhold(fix, TM_FIX_NONE, "`ResizeLike` takes one tensor");
  } else if (is_lone && first->kind == TM_LIST) {
    append_dimensions(&text, lint, tm_first(first));
  } else {
    TmType type = is_lone ? lone_argument_type(lint, fix, first) : TM_TYPE_NUMBER;
    if (type == TM_TYPE_INT64_LIST)
      tm_append(&text, tm_node_text(lint->unit, first));
    else if (type == TM_TYPE_NUMBER_LIST)
      append_converted_list(&text, lint, fix, first);
    else
      append_dimensions(&text, lint, first);
  }
  const char *sizes = tm_copy(&lint->report->arena, tm_buffer_str(text));
  arrfree(text);
  return sizes;
}
