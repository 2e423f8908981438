// `def`, `impl` and RegisterOperators: the stable ABI infers no schema, and takes boxed kernels.
#include "porter/porter.h"

enum { LAST_RELEASE_THAT_LEAKS_STRINGS = 213, LETTERS = 26 };

static TmStr inside(TmStr type, const char *opening) {
  TmStr inner = {0};
  if (tm_str_starts(type, opening) && tm_str_ends(type, ">"))
    inner = (TmStr){type.at + strlen(opening), type.len - strlen(opening) - 1};
  return inner;
}

// How a schema spells a C++ type that can be boxed, or NULL.
static const char *schema_type(TmArena *arena, TmStr type) {
  static const char *const plain[][2] = {{"at::Tensor", "Tensor"},
                                         {"long", "int"},
                                         {"double", "float"},
                                         {"bool", "bool"},
                                         {"std::basic_string<char>", "str"},
                                         {"std::basic_string_view<char>", "str"},
                                         {"c10::ScalarType", "ScalarType"},
                                         {"c10::Device", "Device"},
                                         {"c10::Layout", "Layout"},
                                         {"c10::MemoryFormat", "MemoryFormat"}};
  static const char *const outer[][2] = {
      {"std::optional<", "?"}, {"std::vector<", "[]"}, {"c10::ArrayRef<", "[]"}};
  if (tm_str_starts(type, "const ")) type = tm_str_from(type, strlen("const "));
  if (tm_str_ends(type, " &")) type.len -= 2;
  for (size_t i = 0; i < TM_COUNT(plain); i++)
    if (tm_str_is(type, plain[i][0])) return plain[i][1];
  for (size_t i = 0; i < TM_COUNT(outer); i++) {
    TmStr inner = inside(type, outer[i][0]);
    const char *element = inner.len ? schema_type(arena, inner) : NULL;
    if (element) return tm_format(arena, "%s%s", element, outer[i][1]);
  }
  return NULL;
}

static const char *schema_results(TmArena *arena, TmStr type) {
  if (tm_str_is(type, "void")) return "()";
  if (tm_str_has(type, "&")) return NULL;
  TmStr rest = inside(type, "std::tuple<"), part;
  if (!rest.len) return schema_type(arena, type);
  const char *list = "";
  while (tm_str_split(&rest, ',', &part)) {
    const char *one = schema_type(arena, tm_str_from(part, *part.at == ' '));
    if (!one) return NULL;
    list = tm_format(arena, "%s%s%s", list, *list ? ", " : "", one);
  }
  return tm_format(arena, "(%s)", list);
}

// A schema, with `(a!)` on each written `Tensor` that has no `!`.
static const char *with_marks(TmPlaceInPort at, const char *text, uint64_t written) {
  int depth = 0;
  for (size_t i = 0, position = 0; text[i] && position < TM_MARKABLE_ARGUMENTS; i++) {
    depth += (strchr("([", text[i]) != NULL) - (strchr(")]", text[i]) != NULL);
    if (!depth && text[i] == ')') break;
    // The `*` before keyword arguments is not one.
    position += depth == 1 && text[i] == ',' && text[i - 1] != '*';
    if (depth != 1 || !(written >> position & 1) || tm_is_word_byte(text[i - 1]) ||
        !tm_str_starts(tm_str(text + i), "Tensor"))
      continue;
    size_t end = i + strlen("Tensor");
    if (tm_is_word_byte(text[end]) ||
        tm_str_has((TmStr){text + end, strcspn(text + end, " ,")}, "!"))
      continue;
    const char *mark = "!";
    if (text[end] == '(')
      end += strcspn(text + end, " )");
    else
      for (int set = 0;
           *mark == '!' || strstr(text, TM_SAY(at, "%.*s", (int)strlen(mark) - 2, mark)); set++)
        mark = TM_SAY(at, "(%c%.0d!)", 'a' + set % LETTERS, set / LETTERS);
    text = TM_SAY(at, "%.*s%s%s", (int)end, text, mark, text + end);
  }
  return text;
}

// The author's word is overruled only by a write that is seen, since a `!` bars
// `register_autograd`.
static const char *marked_schema(TmPlaceInPort at, TmSpan strings, TmWrites writes) {
  const char *text = with_marks(at, tm_ported_text(at, strings), writes.seen);
  if (strcmp(text, with_marks(at, text, writes.possible)) != 0)
    arrput(at.porter->port->leftovers,
           ((TmLeftover){at.file->source, strings.start,
                         "this schema stays as it is, though a tensor without `!` goes to code "
                         "that was not read",
                         "mark it if that writes it, as in `Tensor(a!)`", true}));
  return text;
}

typedef struct {
  const char *boxed;     // TORCH_BOX(&f); NULL if it needs a person
  const char *signature; // (Tensor x) -> Tensor
  const char *hoisted;   // a lambda's definition, which must come first
  TmWrites writes;
} Kernel;

static const char *infer_signature(TmPlaceInPort at, const TmToken *place,
                                   const TmReference *function) {
  TmArena *arena = at.porter->arena;
  const char *list = "", *results = schema_results(arena, tm_str(function->result));
  if (!results) {
    tm_refuse(at, place, TM_SAY(at, "a result of type `%s` cannot be boxed", function->result),
              "return tensors and numbers by value, or nothing");
    return NULL;
  }
  for (size_t i = 0; i < json_array_size(function->parameters); i++) {
    TmStr declared = tm_parameter_type(function, i);
    const char *type = schema_type(arena, declared), *name = tm_parameter_name(function, i);
    if (!type) {
      tm_refuse(at, place,
                TM_SAY(at, "a parameter of type `%.*s` cannot be boxed", TM_FMT(declared)),
                "take a `double` or an `int64_t`, or a `std::vector` or `std::optional` of those");
      return NULL;
    }
    if (tm_str_starts(tm_str(type), "str") &&
        at.porter->header_release <= LAST_RELEASE_THAT_LEAKS_STRINGS) {
      tm_refuse(at, place, "these headers leak a copy of a boxed string at each call",
                "port and build with the headers of 2.14 or later, or take an `int64_t`");
      return NULL;
    }
    // A schema has Python's keywords.
    if (!*name ||
        tm_str_in(tm_str(name), "in is as from def del lambda pass with global import None"))
      name = TM_SAY(at, "_%zu", i);
    list = TM_SAY(at, "%s%s%s %s", list, i ? ", " : "", type, name);
  }
  return TM_SAY(at, "(%s) -> %s", list, results);
}

static Kernel read_kernel(TmPlaceInPort at, TmPhrase code, TmStr name) {
  Kernel kernel = {.hoisted = ""};
  bool is_lambda = code.first->symbol == '[';
  const TmReference *function = NULL;
  for (const TmToken *token = code.first; token < code.end && !function; token++) {
    function = tm_reference_at(at, token);
    if (function && (*function->scope || !*function->result)) function = NULL;
  }
  const char *text = tm_ported_text(at, tm_phrase_span(code));
  if (function) kernel.writes = tm_writes_of(at.porter, function);
  if (function) kernel.signature = infer_signature(at, code.first, function);
  // TorchScript took a function without a schema to write anything.
  if (kernel.signature) kernel.signature = with_marks(at, kernel.signature, kernel.writes.possible);
  if (!function || (is_lambda && kernel.signature && strstr(kernel.signature, "Tensor")))
    tm_refuse(at, code.first, "`TORCH_BOX` needs a plain function here",
              "make this one, and register its address");
  else if (kernel.signature && is_lambda) {
    const char *own = TM_SAY(at, "%.*s_kernel", TM_FMT(tm_str_last_part(name, ":.")));
    kernel.hoisted = TM_SAY(at, "static constexpr auto %s = +%s;", own, text);
    kernel.boxed = TM_SAY(at, "TORCH_BOX(%s)", own);
  } else if (kernel.signature) {
    kernel.boxed = TM_SAY(at, "TORCH_BOX(%s%s)", *text == '&' ? "" : "&", text);
  }
  return kernel;
}

// The adjacent strings in an argument.
static TmPhrase strings_in(TmPhrase item) {
  while (item.first < item.end && item.first->kind != TM_TOKEN_STRING) item.first++;
  const TmToken *end = item.first;
  while (end < item.end && end->kind == TM_TOKEN_STRING) end++;
  return (TmPhrase){item.first, end};
}

// "name.overload", with its namespace if it has one.
static TmStr operator_name(TmPlaceInPort at, TmPhrase strings) {
  const char *text = tm_word_at(at, strings.first).at + 1;
  return (TmStr){text, strcspn(text, "(\" ")};
}

static bool has_signature(TmPlaceInPort at, TmPhrase strings) {
  return tm_str_has(tm_phrase_text(at.unit, strings), "(");
}

static void note(TmPlaceInPort at, TmStr name, TmRegistered registered) {
  registered.name = tm_copy(at.porter->arena, tm_str_last_part(name, ":"));
  arrput(at.porter->registered, registered);
}

// The library's name in the macro that opens the block.
static TmPhrase library_around(TmPlaceInPort at, const TmToken *token) {
  for (; token > at.unit->first; token += (token->partner < 0 ? token->partner : 0) - 1) {
    const TmToken *open =
        token->symbol == '{' && token[-1].symbol == ')' ? token - 1 + token[-1].partner : NULL;
    if (open && tm_str_has(tm_word_at(at, open - 1), "LIBRARY")) return tm_item(at.unit, open, 0);
  }
  return (TmPhrase){0};
}

// `m.impl("name", torch::kCUDA, &f)`.
static void move_to_key(TmPlaceInPort at, const TmToken *method, TmPhrase key, TmPhrase code) {
  TmPhrase library = library_around(at, method), object = tm_object_of(at.unit, method);
  TmStr name = tm_word_at(at, key.end - 1);
  name = tm_str_from(name, *name.at == 'k');
  if (!library.first || !tm_phrase_is_word(object) || !tm_str_in(name, "CPU CUDA Meta XPU MPS")) {
    tm_refuse(at, key.first, "a stable `impl` takes no dispatch key",
              "move it to a `STABLE_TORCH_LIBRARY_IMPL` block for that key");
    return;
  }
  tm_respell(at, tm_phrase_span(object),
             TM_SAY(at, "aten::library(C10_STRINGIZE(%.*s), \"%.*s\")",
                    TM_FMT(tm_phrase_text(at.unit, library)), TM_FMT(name)));
  tm_respell(at, (TmSpan){key.first->span.start, code.first->span.start}, "");
}

void tm_port_registration(TmPlaceInPort at, const TmToken *method) {
  const TmToken *open = method + 1;
  size_t count = tm_item_count(at.unit, open);
  bool defines = tm_token_is(at.file->source, method, "def");
  TmPhrase first = tm_item(at.unit, open, 0), strings = strings_in(first),
           code = tm_item(at.unit, open, defines ? 1 : count - 1);
  bool is_literal = strings.first != strings.end,
       is_whole = is_literal && has_signature(at, strings);
  TmStr name = is_literal ? operator_name(at, strings) : tm_str("");
  if (defines && is_whole)
    note(at, name, (TmRegistered){.file = at.file, .strings = tm_phrase_span(strings)});
  if (defines && is_whole && tm_str_has_word(tm_phrase_text(at.unit, strings), tm_str("Scalar")))
    tm_refuse(at, strings.first, "a `Scalar` cannot be boxed", "take a `float` or an `int`");
  // A second argument in braces holds tags.
  if (!code.first || code.first->symbol == '{') return;
  if (defines && !is_literal) {
    tm_refuse(at, method, "no schema is inferred on the stable ABI",
              "give `def` the schema, and `impl` the function");
    return;
  }
  Kernel kernel = read_kernel(at, code, name);
  if (kernel.boxed && *kernel.hoisted)
    tm_refuse(at, code.first, "`TORCH_BOX` needs a plain function here",
              "make this one, and register its address");
  if (!kernel.boxed || *kernel.hoisted) return;
  note(at, name, (TmRegistered){.writes = kernel.writes});
  tm_respell(at, tm_phrase_span(code), kernel.boxed);
  if (!defines && count == 3) move_to_key(at, method, tm_item(at.unit, open, 1), code);
  if (!defines) return;
  // With no key it is CompositeImplicitAutograd, as it was.
  if (!is_whole)
    tm_respell(at, tm_phrase_span(strings),
               TM_SAY(at, "\"%.*s%s\"", TM_FMT(name), kernel.signature));
  tm_respell(at, first.end->span, TM_SAY(at, ").impl(\"%.*s\",", TM_FMT(name)));
}

void tm_port_old_registry(TmPlaceInPort at, const TmToken *registry, const TmToken *end) {
  const TmToken *first = registry;
  while (first[-1].kind && first[-1].kind != TM_TOKEN_DIRECTIVE &&
         !tm_token_among(first - 1, ";{}"))
    first--;
  TmSpan statement = {first->span.start, end->span.end};
  const char *blocks = "", *hoisted = "";
  TmStr space = {0};
  for (const TmToken *open = registry; open < end; open = tm_token_skip(open)) {
    if (open->symbol != '(' || open->partner == 1) continue;
    TmPhrase strings = strings_in(tm_item(at.unit, open, 0));
    if (tm_item_count(at.unit, open) != 2 || strings.first == strings.end) {
      tm_leave_unported(at, registry, "RegisterOperators");
      return;
    }
    TmStr whole = operator_name(at, strings), name = tm_str_last_part(whole, ":"),
          library = {whole.at, strcspn(whole.at, ":\"")};
    Kernel kernel = read_kernel(at, tm_item(at.unit, open, 1), name);
    if (!kernel.boxed) return;
    if (*kernel.hoisted) hoisted = TM_SAY(at, "%s%s\n\n", hoisted, kernel.hoisted);
    if (!tm_str_equal(library, space))
      blocks = TM_SAY(at, "%s%sSTABLE_TORCH_LIBRARY_FRAGMENT(%.*s, m) {\n", blocks,
                      *blocks ? "}\n\n" : "", TM_FMT(library));
    space = library;
    const char *schema = has_signature(at, strings)
                             ? marked_schema(at, tm_phrase_span(strings), kernel.writes)
                             : TM_SAY(at, "\"%.*s%s\"", TM_FMT(name), kernel.signature);
    blocks = TM_SAY(at, "%s  m.def(%s);\n  m.impl(\"%.*s\", %s);\n", blocks, schema, TM_FMT(name),
                    kernel.boxed);
  }
  if (!*blocks) return;
  TmEditor editor = {NULL, at.unit, at.porter->arena};
  tm_respell(at, statement,
             TM_SAY(at, "%s%s%s}", tm_comments_within(editor, statement, statement.start), hoisted,
                    blocks));
}

void tm_mark_written_tensors(TmPorter *porter) {
  TM_EACH(schema, porter->registered) {
    TmWrites writes = {0};
    TM_EACH(kernel, porter->registered)
      if (strcmp(kernel->name, schema->name) == 0)
        writes.seen |= kernel->writes.seen, writes.possible |= kernel->writes.possible;
    TmPlaceInPort at = {porter, schema->file, NULL};
    if (at.file) tm_respell(at, schema->strings, marked_schema(at, schema->strings, writes));
  }
}
