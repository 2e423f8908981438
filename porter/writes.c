// Spreads the marks of analyzer/clang/effects.h over the whole project.
#include "analyzer/clang/effects.h"
#include "porter/porter.h"

// They may return their argument or a view of it, though their schemas do not say so.
static const char undeclared_views[] =
    "data type_as dropout einsum atleast_1d atleast_2d atleast_3d broadcast_tensors meshgrid "
    "to_dense sum_to_size _unsafe_view unsafe_split unsafe_chunk unsafe_split_with_sizes index";

static int marks_of(TmPorter *porter, json_int_t node) {
  return node == TM_NODE_WITH_EVERY_MARK ? ~0 : hmget(porter->marks, node);
}

static bool add_marks(TmPorter *porter, json_int_t node, int marks) {
  int old = marks_of(porter, node);
  if (!(marks & ~old)) return false;
  hmput(porter->marks, node, old | marks);
  return true;
}

static void mark_operators(TmPorter *porter) {
  static const char opening[] = "\"aten::";
  for (const char *at = porter->schemas; (at = strstr(at, opening));) {
    at += strlen(opening);
    TmStr name = {at, strcspn(at, ".(")}, schema = {at, strcspn(at, "\n")};
    bool is_view = tm_str_has(schema, "(a)") || tm_str_in(name, undeclared_views);
    add_marks(porter, tm_effect_node(name, 0), TM_DEFINED | (is_view ? TM_RETURNED : 0));
  }
}

static json_int_t item_of(const json_t *link, size_t position) {
  return json_integer_value(json_array_get(link, position));
}

static bool has_uncompiled_use(const TmPorter *porter, const json_t *variable) {
  const json_t *start = json_array_get(variable, 2), *end = json_array_get(variable, 3);
  if (!end || item_of(start, 0) != item_of(end, 0) || item_of(start, 0) >= arrlen(porter->files))
    return false;
  const TmPortFile *file = &porter->files[item_of(start, 0)];
  const char *name = json_string_value(json_array_get(variable, 1)), *text = file->source->text;
  for (uint32_t at = item_of(start, 1); at < item_of(end, 1); at++)
    if (!file->is_compiled[at] && !tm_is_word_byte(text[at - 1]) && *name &&
        tm_str_is((TmStr){text + at, tm_skip_word(text, at) - at}, name))
      return true;
  return false;
}

static void spread(TmPorter *porter) {
  for (bool grew = true; grew;) {
    grew = false;
    TM_EACH(parse, porter->parses) {
      const json_t *links = parse->is_dropped ? NULL : json_object_get(parse->answer, "effects");
      for (size_t i = json_array_size(links); i--;) {
        const json_t *link = json_array_get(links, i);
        if (marks_of(porter, item_of(link, 3)) & TM_RETURNED)
          grew |= add_marks(porter, item_of(link, 1),
                            marks_of(porter, item_of(link, 0)) & item_of(link, 2));
      }
    }
  }
}

TmWrites tm_writes_of(TmPorter *porter, const TmReference *function) {
  if (!porter->marks) {
    mark_operators(porter);
    size_t index;
    const json_t *variable;
    TM_EACH(parse, porter->parses)
      json_array_foreach(json_object_get(parse->answer, "variables"), index, variable)
        if (has_uncompiled_use(porter, variable))
          add_marks(porter, item_of(variable, 0), TM_ESCAPED | TM_RETURNED);
    spread(porter);
    for (ptrdiff_t i = 0; i < hmlen(porter->marks); i++)
      if ((porter->marks[i].value & (TM_CALLED | TM_DEFINED)) == TM_CALLED)
        porter->marks[i].value |= TM_ESCAPED | TM_RETURNED;
    spread(porter);
  }
  TmWrites writes = {0};
  for (size_t i = 0; i < json_array_size(function->parameters) && i < TM_MARKABLE_ARGUMENTS; i++) {
    int marks = marks_of(porter, tm_effect_node(tm_str(function->usr), (int)i));
    uint64_t bit = tm_str_has(tm_parameter_type(function, i), "Tensor") ? 1ULL << i : 0;
    if (marks & TM_WRITTEN) writes.seen |= bit;
    if (marks & (TM_WRITTEN | TM_ESCAPED) || !(marks & TM_DEFINED)) writes.possible |= bit;
  }
  return writes;
}
