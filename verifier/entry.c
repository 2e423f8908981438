// The C++ types that can be passed and compared, and the code that passes them.
#include "verifier/entry.h"

#include "rules/stable/schema.h"

#define INTEGERS "char short int long signed unsigned"

static const struct {
  const char *spelling;
  TmParameterKind kind;
} elements[] = {
    {"at::Tensor", TM_TAKES_TENSOR},
    {"at::TensorBase", TM_TAKES_TENSOR},
    {"std::vector<at::Tensor>", TM_TAKES_TENSOR},
    {"torch::stable::Tensor", TM_TAKES_TENSOR},
    {"float", TM_TAKES_REAL},
    {"double", TM_TAKES_REAL},
    {"bool", TM_TAKES_BOOL},
    {"c10::Scalar", TM_TAKES_SCALAR},
    {"c10::ScalarType", TM_TAKES_DTYPE},
    {"c10::MemoryFormat", TM_TAKES_FORMAT},
    {"c10::Device", TM_TAKES_DEVICE},
    {"char *", TM_TAKES_TEXT},
    {"std::basic_string<char>", TM_TAKES_TEXT},
    {"std::basic_string_view<char>", TM_TAKES_TEXT},
    {"c10::basic_string_view<char>", TM_TAKES_TEXT},
};

static bool strip_suffix(TmStr *type, const char *suffix) {
  if (!tm_str_ends(*type, suffix)) return false;
  type->len -= strlen(suffix);
  return true;
}

static bool strip_const(TmStr *type) {
  if (!tm_str_starts(*type, "const ")) return false;
  *type = tm_str_from(*type, strlen("const "));
  return true;
}

// Narrows `type` to its arguments if it is one of the space-separated `templates`.
static bool unwrap(TmStr *type, const char *templates) {
  TmStr arguments = *type, name;
  if (!tm_str_split(&arguments, '<', &name) || !tm_str_in(name, templates)) return false;
  *type = arguments;
  strip_suffix(type, ">");
  strip_const(type);
  return true;
}

// The same for a pair or a tuple whose items have one type. Returns their count, or 0.
static int unwrap_tuple(TmStr *type) {
  TmStr rest = *type, first, item;
  if (!unwrap(&rest, "std::tuple std::pair") || !tm_str_split(&rest, ',', &first)) return 0;
  int count = 1;
  for (; tm_str_split(&rest, ',', &item); count++)
    if (!item.len || !tm_str_equal(first, tm_str_from(item, 1))) return 0;
  *type = first;
  return count;
}

static bool only_words(TmStr text, const char *words) {
  for (size_t at = 0, end; at < text.len; at = end + 1) {
    for (end = at; end < text.len && tm_is_word_byte(text.at[end]);) end++;
    bool is_number = text.at[at] >= '0' && text.at[at] <= '9';
    if (end > at && !is_number && !tm_str_in((TmStr){text.at + at, end - at}, words)) return false;
  }
  return !tm_str_has(text, "*");
}

bool tm_parse_parameter_type(TmArena *arena, const char *spelling, bool is_enum,
                             TmParameter *parameter) {
  TmStr type = tm_str(spelling);
  bool constant = strip_const(&type);
  parameter->moved = strip_suffix(&type, " &&");
  parameter->rebindable = strip_suffix(&type, " &") && !constant;
  bool is_pointer = tm_str_ends(type, "*");
  if (is_pointer && !constant) return false;
  parameter->type = tm_format(arena, "%s%.*s", is_pointer ? "const " : "", TM_FMT(type));

  parameter->optional = unwrap(&type, "std::optional c10::optional");
  if (unwrap(&type, "c10::OptionalArrayRef")) parameter->optional = parameter->list = true;
  if (unwrap(&type, "std::vector c10::ArrayRef c10::HeaderOnlyArrayRef")) parameter->list = true;
  if (unwrap(&type, "std::array")) {
    TmStr length = type;
    tm_str_split(&length, ',', &type);
    parameter->length = (int)strtol(length.at, NULL, 10);
    parameter->list = true;
  }
  if (!parameter->list && (parameter->length = unwrap_tuple(&type)))
    parameter->list = parameter->is_tuple = true;
  parameter->element = is_pointer ? parameter->type : tm_copy(arena, type);
  parameter->nested = parameter->list && tm_str_is(type, "std::vector<at::Tensor>");
  for (size_t i = 0; i < TM_COUNT(elements); i++)
    if (tm_str_is(type, elements[i].spelling)) {
      parameter->kind = elements[i].kind;
      return true;
    }
  parameter->kind = TM_TAKES_INTEGER;
  parameter->is_unsigned = is_enum || tm_str_has(type, "unsigned");
  return is_enum ? !tm_str_has(type, "(") : only_words(type, INTEGERS);
}

bool tm_is_comparable_type(const char *spelling) {
  return only_words(tm_str(spelling), INTEGERS
                    " void const bool float double at c10 std Tensor Scalar ScalarType MemoryFormat"
                    " tuple pair vector array ArrayRef optional basic_string"
                    " torch stable HeaderOnlyArrayRef");
}

bool tm_is_misboxed_type(const char *spelling) {
  return tm_wide_type_for(tm_str(spelling)) || tm_str_has_word(tm_str(spelling), tm_str("Scalar"));
}

static void append_item(char **buffer, const TmParameter *parameter, ptrdiff_t index) {
  static const char *const makers[] = {[TM_TAKES_TENSOR] = "tensor",
                                       [TM_TAKES_SCALAR] = "scalar",
                                       [TM_TAKES_DTYPE] = "dtype",
                                       [TM_TAKES_DEVICE] = "device",
                                       [TM_TAKES_TEXT] = "text"};
  bool is_stable = strcmp(parameter->element, "torch::stable::Tensor") == 0;
  const char *maker = is_stable ? "handle" : makers[parameter->kind];
  tm_appendf(buffer,
             parameter->nested ? "%s{::tmv::%s(%td, %s)}" : "static_cast<%s>(::tmv::%s(%td, %s))",
             parameter->element, maker ? maker : "number", index, parameter->list ? "tmv_i" : "0");
}

static void append_argument(char **buffer, const TmParameter *parameter, ptrdiff_t index) {
  if (parameter->list) {
    if (parameter->length)
      tm_appendf(buffer, "std::array<%s, %d>", parameter->element, parameter->length);
    else
      tm_appendf(buffer, "std::vector<%s>", parameter->element);
    tm_appendf(buffer, " tmv_list%td{};\nif (::tmv::given(%td))\n", index, index);
    tm_appendf(buffer, "for (int tmv_i = 0; tmv_i < ::tmv::count(%td); tmv_i++) tmv_list%td%s(",
               index, index, parameter->length ? "[tmv_i] = " : ".push_back");
    append_item(buffer, parameter, index);
    tm_appendf(buffer, ");\n");
  }
  tm_appendf(buffer, "%s tmv_%td", parameter->type, index);
  // An optional of a constant cannot be assigned to.
  bool emplaces = parameter->optional && !parameter->list;
  if (parameter->optional) tm_appendf(buffer, ";\nif (::tmv::given(%td)) tmv_%td", index, index);
  tm_appendf(buffer, emplaces ? ".emplace(" : " = ");
  for (int i = 0; parameter->is_tuple && i < parameter->length; i++)
    tm_appendf(buffer, "%stmv_list%td[%d]", i ? ", " : "{", index, i);
  if (parameter->is_tuple)
    tm_appendf(buffer, "}");
  else if (parameter->list)
    tm_appendf(buffer, "tmv_list%td", index);
  else
    append_item(buffer, parameter, index);
  tm_appendf(buffer, emplaces ? ");\n" : ";\n");
}

static void append_call(char **buffer, const TmEntry *entry) {
  const TmParameter *all = entry->parameters;
  TM_EACH(parameter, all) append_argument(buffer, parameter, parameter - all);
  for (int omitted = 0; omitted <= entry->defaults; omitted++) {
    tm_appendf(buffer, "if (::tmv::omitted() == %d) %s(::%s(", omitted,
               entry->returns ? "::tmv::give_as(\"the result\", " : "(", entry->name);
    for (ptrdiff_t i = 0; i < arrlen(all) - omitted; i++)
      tm_appendf(buffer, "%s%s(tmv_%td)", i ? ", " : "", all[i].moved ? "std::move" : "", i);
    tm_appendf(buffer, ")));\n");
  }
  TM_EACH(parameter, all)
    if (parameter->rebindable && parameter->kind != TM_TAKES_DEVICE)
      tm_appendf(buffer, "::tmv::give_as(\"what %s refers to\", tmv_%td);\n", parameter->name,
                 parameter - all);
}

void tm_append_glue(char **buffer, const TmEntry *entries, const char **globals) {
  tm_appendf(buffer, "extern \"C\" void tmv_call(int tmv_entry) {\n");
  TM_EACH(entry, entries) {
    if (entry->obstacle) continue;
    tm_appendf(buffer, "if (tmv_entry == %d) {\n", entry->index);
    if (strcmp(entry->name, "main") == 0)
      tm_appendf(buffer, "char tmv_name[] = \"main\", *tmv_words[] = {tmv_name, nullptr};\n"
                         "::tmv::give_as(\"the exit status\", "
                         "reinterpret_cast<int (*)(int, char **)>(&::main)(1, tmv_words));\n");
    else
      append_call(buffer, entry);
    tm_appendf(buffer, "}\n");
  }
  TM_EACH(name, globals)
    tm_appendf(buffer, "::tmv::give_as(\"the global %1$s\", ::%1$s);\n", *name);
  tm_appendf(buffer, "}\n");
}
