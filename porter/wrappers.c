// Makes the header's functions for operators that have no stable wrapper, from ATen's own schemas.
#include "porter/porter.h"

enum { MOST_ARGUMENTS = 32, OPTIONS_IN_SCHEMA = 4, LINE_WIDTH = 100 };

typedef struct {
  TmStr type, name, fallback;
} Argument;

typedef struct {
  TmStr name, overload, results;
  Argument arguments[MOST_ARGUMENTS];
  size_t count, first_output; // the outputs of `add.out` come last here, and first in C++
} Schema;

static TmStr trimmed(TmStr text) { return tm_str_from(text, text.len && *text.at == ' '); }

// Cuts off the next of some items that have no commas outside their brackets.
static bool next_item(TmStr *rest, TmStr *item) {
  size_t end = 0;
  for (int depth = 0; end < rest->len && (depth || rest->at[end] != ','); end++)
    depth += (rest->at[end] == '[') - (rest->at[end] == ']');
  *item = trimmed((TmStr){rest->at, end});
  *rest = tm_str_from(*rest, end + (end < rest->len));
  return end;
}

// `text` goes on as in `add.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)"`.
static Schema read_schema(const char *text) {
  const char *open = strchr(text, '('), *close = strstr(open, ") -> ");
  Schema schema = {.overload = {text, open - text}, .first_output = MOST_ARGUMENTS};
  tm_str_split(&schema.overload, '.', &schema.name);
  schema.results = (TmStr){close + 5, strcspn(close + 5, "\"")};
  bool by_keyword = false;
  for (TmStr rest = {open + 1, close - open - 1}, item;
       schema.count < MOST_ARGUMENTS && next_item(&rest, &item);) {
    if (tm_str_is(item, "*")) {
      by_keyword = true;
      continue;
    }
    Argument *argument = &schema.arguments[schema.count];
    TmStr declared;
    tm_str_split(&item, '=', &declared);
    argument->name = tm_str_last_part(declared, " ");
    argument->type = (TmStr){declared.at, declared.len - argument->name.len - 1};
    argument->fallback = item;
    if (by_keyword && tm_str_has(argument->type, "!") && schema.first_output == MOST_ARGUMENTS)
      schema.first_output = schema.count;
    schema.count++;
  }
  if (schema.first_output > schema.count) schema.first_output = schema.count;
  return schema;
}

// The next schema of this name at or after `*from`.
static bool next_schema(TmArena *arena, const char **from, TmStr name, Schema *schema) {
  const char *start = tm_format(arena, "\"aten::%.*s", TM_FMT(name));
  while (*from && (*from = strstr(*from, start))) {
    *from += strlen(start);
    if (**from != '.' && **from != '(') continue;
    *schema = read_schema(*from - name.len);
    return true;
  }
  return false;
}

bool tm_is_operator_name(const TmPorter *porter, TmStr name) {
  const char *from = porter->schemas;
  return next_schema(porter->arena, &from, name, &(Schema){0});
}

static TmStr base_of(TmStr type) { return (TmStr){type.at, strcspn(type.at, "([? ,)\"")}; }

static bool is_options(const Schema *schema, size_t i) {
  return i + OPTIONS_IN_SCHEMA <= schema->count && tm_str_is(schema->arguments[i].name, "dtype") &&
         tm_str_is(schema->arguments[i + OPTIONS_IN_SCHEMA - 1].name, "pin_memory");
}

// Overloads whose parameters have the same names differ in these.
static bool is_like(TmStr in_schema, TmStr in_cpp) {
  TmStr base = base_of(in_schema);
  return tm_str_is(base, "Tensor") == tm_str_has_word(in_cpp, tm_str("Tensor")) &&
         tm_str_is(base, "Scalar") == tm_str_has_word(in_cpp, tm_str("Scalar")) &&
         tm_str_is(base, "Dimname") == tm_str_has(in_cpp, "Dimname") &&
         tm_str_has(in_schema, "[") == tm_str_hints(in_cpp, "arrayref list array<");
}

// The position in the schema of the argument that is at `position` in C++, options apart.
static size_t in_cpp_order(const Schema *schema, size_t position) {
  return (position + schema->first_output) % schema->count;
}

static bool is_schema_of(const Schema *schema, const TmReference *function, bool is_method) {
  if (is_method && !(schema->count && tm_str_is(schema->arguments->name, "self"))) return false;
  size_t position = 0;
  for (size_t k = is_method; k < schema->count; k++, position++) {
    const Argument *argument = &schema->arguments[in_cpp_order(schema, k)];
    const char *name = tm_parameter_name(function, position);
    bool takes_options = name && strcmp(name, "options") == 0 && is_options(schema, k);
    if (takes_options)
      k += OPTIONS_IN_SCHEMA - 1;
    else if (!name || !tm_str_is(argument->name, name) ||
             !is_like(argument->type, tm_parameter_type(function, position)))
      return false;
  }
  return position == json_array_size(function->parameters);
}

// NULL for a type that the dispatcher cannot carry.
static const char *cpp_type(TmArena *arena, TmStr type) {
  static const char *const types[][2] = {{"Tensor", "Tensor"},
                                         {"int", "int64_t"},
                                         {"SymInt", "int64_t"},
                                         {"float", "double"},
                                         {"bool", "bool"},
                                         {"str", "std::string"},
                                         {"Device", "Device"},
                                         {"ScalarType", "ScalarType"},
                                         {"Layout", "Layout"},
                                         {"Scalar", "Scalar"},
                                         {"MemoryFormat", "MemoryFormat"}};
  const char *one = NULL;
  for (size_t i = 0; i < TM_COUNT(types); i++)
    if (tm_str_is(base_of(type), types[i][0])) one = types[i][1];
  bool is_list = tm_str_has(type, "["), is_optional = tm_str_ends(type, "?");
  if (!one || tm_str_has(type, "?[") || (is_list && tm_str_in(tm_str(one), "Scalar bool")))
    return NULL;
  if (is_list && strcmp(one, "int64_t") == 0)
    return is_optional ? "OptionalIntArrayRef" : "IntHeaderOnlyArrayRef";
  if (is_list) one = tm_format(arena, "torch::headeronly::HeaderOnlyArrayRef<%s>", one);
  return is_optional ? tm_format(arena, "std::optional<%s>", one) : one;
}

static const char *cpp_default(TmArena *arena, const Argument *argument) {
  static const char *const words[][2] = {
      {"None", "std::nullopt"},     {"True", "true"},
      {"False", "false"},           {"Mean", "1"},
      {"long", "ScalarType::Long"}, {"contiguous_format", "MemoryFormat::Contiguous"}};
  TmStr text = argument->fallback;
  for (size_t i = 0; i < TM_COUNT(words); i++)
    if (tm_str_is(text, words[i][0])) return words[i][1];
  size_t quote = strspn(text.at, "\\\"'");
  if (quote) return tm_format(arena, "\"%.*s\"", (int)(text.len - 2 * quote), text.at + quote);
  return *text.at == '[' ? tm_format(arena, "{%.*s}", (int)text.len - 2, text.at + 1)
                         : tm_copy(arena, text);
}

static const char *cpp_result(TmArena *arena, TmStr results) {
  bool is_tuple = *results.at == '(';
  if (is_tuple) results = (TmStr){results.at + 1, results.len - 2};
  const char *list = "";
  size_t count = 0;
  for (TmStr result; next_item(&results, &result); count++) {
    TmStr base = base_of(result);
    const char *one = tm_str_is(base, "Scalar") ? NULL : cpp_type(arena, base);
    if (!one) return NULL;
    if (tm_str_has(result, "[")) one = tm_format(arena, "std::vector<%s>", one);
    list = tm_format(arena, "%s%s%s", list, count ? ", " : "", one);
  }
  return count > 1 ? tm_format(arena, "std::tuple<%s>", list) : count ? list : "void";
}

static bool has_scalar(const Schema *schema) {
  for (size_t i = 0; i < schema->count; i++)
    if (tm_str_is(base_of(schema->arguments[i].type), "Scalar")) return true;
  return false;
}

// The overload that has tensors for the Scalars of `schema`.
static bool find_sibling(TmPorter *porter, const Schema *schema, Schema *sibling) {
  for (const char *from = porter->schemas;
       next_schema(porter->arena, &from, schema->name, sibling);) {
    bool is_same = sibling->count == schema->count && !has_scalar(sibling);
    for (size_t i = 0; is_same && i < schema->count; i++)
      is_same = tm_str_equal(sibling->arguments[i].name, schema->arguments[i].name) &&
                (tm_str_starts(sibling->arguments[i].type, "Tensor") ||
                 tm_str_equal(sibling->arguments[i].type, schema->arguments[i].type));
    if (is_same) return true;
  }
  return false;
}

// The tensor that a Scalar is combined with, or NULL.
static const char *partner_in(TmArena *arena, const Schema *schema) {
  for (const Argument *argument = schema->arguments;
       argument < schema->arguments + schema->first_output; argument++)
    if (tm_str_starts(argument->type, "Tensor") && !tm_str_is(argument->name, "condition"))
      return tm_copy(arena, argument->name);
  return NULL;
}

// How a Scalar is passed to the sibling, or NULL.
static const char *as_tensor(TmPorter *porter, const Schema *schema, TmStr scalar) {
  TmArena *arena = porter->arena;
  TmStr name = {schema->name.at, schema->name.len - tm_str_ends(schema->name, "_")};
  const char *template =
      tm_stable_spelling(arena, porter->spellings, "scalars", tm_copy(arena, name));
  TmArguments values = {.numbered = {tm_copy(arena, scalar), partner_in(arena, schema)}};
  return template ? tm_fill_template(arena, template, &values) : NULL;
}

// Appends an item to a list in parentheses, on a new line if this one is full.
static void add_item(TmArena *arena, const char **list, const char *item) {
  bool is_first = tm_str_ends(tm_str(*list), "(");
  bool fits =
      tm_str_last_part(tm_str(*list), "\n").len + strlen(item) + strlen(", ) {") <= LINE_WIDTH;
  *list = tm_format(arena, "%s%s%s", *list, is_first ? "" : fits ? ", " : ",\n      ", item);
}

static bool add_wrapper(TmPorter *porter, const Schema *schema, const char *name, size_t given) {
  TmArena *arena = porter->arena;
  Schema called = *schema, sibling;
  bool converts = has_scalar(schema) && find_sibling(porter, schema, &sibling);
  if (converts) called = sibling;
  const char *result = cpp_result(arena, schema->results), *passed[MOST_ARGUMENTS] = {0};
  if (!result) return false;
  const char *head = tm_format(arena, "inline %s %s(", result, name);
  bool has_options = false;
  bool is_closed = false; // a parameter has been left out, and so must those after it be
  for (size_t k = 0, position = 0; k < schema->count; k++, position++) {
    size_t i = in_cpp_order(schema, k);
    const Argument *argument = &schema->arguments[i];
    const char *type = cpp_type(arena, argument->type), *word = tm_copy(arena, argument->name),
               *fallback = argument->fallback.len ? cpp_default(arena, argument) : NULL;
    bool is_scalar = tm_str_is(base_of(argument->type), "Scalar");
    if (is_options(schema, i)) {
      type = "TensorOptions", word = "options", k += OPTIONS_IN_SCHEMA - 1;
      if (fallback && strcmp(fallback, "std::nullopt") == 0) fallback = "{}";
      passed[i] = "options.dtype_, options.layout_, options.device_, options.pinned_";
      has_options = true;
    } else if (has_options && strcmp(word, "memory_format") == 0) {
      passed[i] = "memory_format ? memory_format : options.format_";
    } else if (type && !is_closed && is_scalar && converts) {
      passed[i] = as_tensor(porter, schema, argument->name);
    } else if (type && !is_closed && !is_scalar) {
      passed[i] =
          tm_str_starts(tm_str(type), "Optional") ? tm_format(arena, "%s.list()", word) : word;
    }
    if (!passed[i]) {
      if (position < given || !tm_str_is(argument->fallback, "None")) {
        if (!is_closed || !type || is_scalar || !fallback) return false;
        passed[i] = tm_format(arena, "%s{%s}", type, fallback);
        continue;
      }
      passed[i] = "std::nullopt";
      is_closed = true;
      continue;
    }
    if (is_closed) return false;
    // Only the last parameters can have defaults.
    for (size_t later = k + 1; later < schema->count; later++)
      if (!schema->arguments[in_cpp_order(schema, later)].fallback.len) fallback = NULL;
    bool is_large = tm_str_hints(tm_str(type), "tensor string optionalint");
    add_item(arena, &head,
             tm_format(arena, "%s%s %s%s%s%s", is_large ? "const " : "", type, is_large ? "&" : "",
                       word, fallback ? " = " : "", fallback ? fallback : ""));
  }
  const char *lifted = NULL;
  for (size_t i = 0; i < schema->count; i++)
    if (passed[i] && tm_str_starts(tm_str(passed[i]), "operand"))
      lifted = partner_in(arena, schema);
  if (lifted && schema->first_output < schema->count) return false;
  bool is_in_place = tm_str_ends(schema->name, "_");
  const char *body = lifted ? (is_in_place ? "  call(" : "  return lowered(call(")
                     : strcmp(result, "Tensor") == 0
                         ? "  return call("
                         : tm_format(arena, "  return call<%s>(", result);
  add_item(
      arena, &body,
      tm_format(arena, "\"aten::%.*s\", \"%.*s\"", TM_FMT(called.name), TM_FMT(called.overload)));
  for (size_t i = 0; i < schema->count; i++)
    if (passed[i])
      add_item(arena, &body,
               lifted && strcmp(passed[i], lifted) == 0 ? tm_format(arena, "lifted(%s)", lifted)
                                                        : passed[i]);
  const char *end =
      lifted ? tm_format(arena, is_in_place ? ");\n  return %s" : "), %s)", lifted) : ")";
  tm_add_part(porter,
              (TmPart){name, "aten", tm_format(arena, "%s) {\n%s%s;\n}\n", head, body, end)});
  return true;
}

bool tm_add_wrapper(TmPorter *porter, const TmReference *function, bool is_method, size_t given) {
  if (!is_method && !tm_str_in(tm_str(function->scope), "at torch")) return false;
  TmStr name = tm_str(function->name);
  bool has_outputs = tm_str_ends(name, "_out");
  if (has_outputs) name.len -= strlen("_out");
  Schema schema;
  for (const char *from = porter->schemas; next_schema(porter->arena, &from, name, &schema);)
    if (has_outputs == (schema.first_output < schema.count) &&
        is_schema_of(&schema, function, is_method))
      return add_wrapper(porter, &schema, tm_copy(porter->arena, tm_str(function->name)), given);
  return false;
}

static void add_cpp_operator(TmPorter *porter, const char *symbol, const char *parameters,
                             const char *body) {
  TmArena *arena = porter->arena;
  const char *name = tm_format(arena, "operator%s", symbol);
  tm_add_part(porter, (TmPart){name, "torch, stable",
                               tm_format(arena, "inline Tensor %s(%s) {\n  return %s;\n}\n", name,
                                         parameters, body)});
  tm_want_part(porter, name);
}

// `sides` has `T` for a tensor and `s` for a Scalar.
static void add_overload(TmPorter *porter, const char *symbol, const char *sides) {
  TmArena *arena = porter->arena;
  const char *body = tm_stable_spelling(arena, porter->spellings, "operators",
                                        tm_format(arena, "%s%s",
                                                  !sides[1]       ? "unary"
                                                  : *sides == 's' ? "s"
                                                                  : "",
                                                  symbol));
  if (!body) return;
  if (!sides[1]) {
    add_cpp_operator(porter, symbol, "const Tensor &x", body);
  } else if (*sides == 's') {
    if (*body == 'y')
      add_overload(porter, tm_copy(arena, (TmStr){body + 2, strlen(body) - 4}), "Ts");
    add_cpp_operator(porter, symbol, "aten::Scalar x, const Tensor &y", body);
  } else if (sides[1] == 's') {
    if (tm_str_starts(tm_str(body), "aten::call")) {
      add_overload(porter, symbol, "TT");
      bool is_in_place = symbol[1] == '=' && !strchr("=!<>", *symbol);
      body = tm_format(arena, "aten::lifted(x) %s aten::operand(y, x)", symbol);
      body = tm_format(arena, is_in_place ? "(%s), x" : "aten::lowered(%s, x)", body);
    }
    add_cpp_operator(porter, symbol, "const Tensor &x, aten::Scalar y", body);
  } else {
    add_cpp_operator(porter, symbol, "const Tensor &x, const Tensor &y", body);
  }
}

void tm_add_cpp_operator(TmPorter *porter, const TmReference *function) {
  const char *symbol = function->name + strlen("operator"),
             *sides = strcmp(function->scope, "at::Tensor") == 0 ? "T" : "";
  for (size_t i = 0; i < json_array_size(function->parameters); i++) {
    TmStr type = tm_parameter_type(function, i);
    if (tm_str_has(type, "ArrayRef<") && tm_str_in(tm_str(symbol), "== !="))
      tm_want_part(porter, "compared_lists");
    if (tm_str_has(type, "ArrayRef<") && strcmp(symbol, "<<") == 0)
      tm_want_part(porter, "printed_lists");
    if (tm_str_has(type, "DeprecatedTypeProperties")) tm_want_part(porter, "same_types");
    sides = tm_format(porter->arena, "%s%s", sides,
                      tm_str_is(type, "const at::Tensor &")    ? "T"
                      : tm_str_is(type, "const c10::Scalar &") ? "s"
                                                               : "?");
  }
  if (tm_str_in(tm_str(sides), "T TT Ts sT")) add_overload(porter, symbol, sides);
}
