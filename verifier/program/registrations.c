#include "verifier/program/registrations.h"

#include "rules/stable/schema.h"

static const char wrappers[] = "TORCH_BOX TORCH_FN TORCH_SELECTIVE_NAME TORCH_SELECTIVE_SCHEMA";

typedef struct {
  TmArena *arena;
  const TmSource *source;
  TmRegistration **registrations;
} Reader;

static const TmToken *item_end(const TmToken *token) {
  while (token->kind && !tm_token_among(token, ",)")) token = tm_token_skip(token);
  return token;
}

static const TmToken *unwrapped(const Reader *reader, const TmToken *token) {
  return token + (tm_token_in(reader->source, token, wrappers) && token[1].symbol == '(' ? 2 : 0);
}

static TmStr text_until(const Reader *reader, const TmToken *first, const TmToken *end) {
  return tm_source_text(reader->source, (TmSpan){first->span.start, end[-1].span.end});
}

static TmStr without_quotes(const Reader *reader, const TmToken *string) {
  return tm_source_text(reader->source, (TmSpan){string->span.start + 1, string->span.end - 1});
}

// One spelling for a default in C++ and in a schema.
static const char *plain_default(TmArena *arena, TmStr text) {
  char *end;
  double number = strtod(text.at, &end);
  if (end > text.at && end == text.at + text.len) return tm_format(arena, "%.17g", number);
  size_t quote = strspn(text.at, "\\\"'");
  if (quote && text.len >= 2 * quote)
    return tm_format(arena, "'%.*s'", (int)(text.len - 2 * quote), text.at + quote);
  if (tm_str_in(tm_str_last_part(text, ":"), "none() nullopt None")) return "None";
  return tm_str_is(text, "True")    ? "true"
         : tm_str_is(text, "False") ? "false"
                                    : tm_copy(arena, text);
}

// Reads `py::arg("by") = 2`, `"by"_a` or a docstring.
static bool read_keyword(const Reader *reader, const TmToken *token, const char **keywords) {
  const TmToken *end = item_end(token), *name = token;
  if (token[1].symbol == TM_SYMBOL_SCOPE && tm_token_is(reader->source, token + 2, "arg"))
    name = token + 4, token += 6;
  else if (tm_token_is(reader->source, token + 1, "_a"))
    token += 2;
  else
    return token->kind == TM_TOKEN_STRING && end[-1].kind == TM_TOKEN_STRING;
  if (name->kind != TM_TOKEN_STRING || (token != end && token->symbol != '=')) return false;
  *keywords = tm_format(
      reader->arena, "%s%.*s=%s,", *keywords, TM_FMT(without_quotes(reader, name)),
      token == end ? "" : plain_default(reader->arena, text_until(reader, token + 1, end)));
  return true;
}

// Reads `("name or schema", &function, keywords...)`.
static bool read_call(const Reader *reader, TmRegistration *read) {
  const TmToken *token = unwrapped(reader, read->call + 1);
  const char *text = "";
  for (; token->kind == TM_TOKEN_STRING; token++)
    text = tm_format(reader->arena, "%s%.*s", text, TM_FMT(without_quotes(reader, token)));
  if (!*text || token != item_end(token)) return false;
  TmStr whole = {text, strcspn(text, "( ")};
  read->name = tm_str_last_part(whole, ":");
  if (read->name.len < whole.len) read->library = (TmStr){text, strcspn(text, ":")};
  read->schema = tm_str(text + strcspn(text, "("));
  if ((token = item_end(read->call + 1))->symbol != ',') return true;
  // As in `torch::kCPU` or `c10::DispatchKey::CPU`.
  const TmToken *after_key = item_end(token + 1);
  TmStr key = tm_token_text(reader->source, after_key - 1);
  if (!read->defines && after_key->symbol == ',')
    read->key = tm_str_from(key, *key.at == 'k'), token = after_key;
  read->is_boxed = tm_token_is(reader->source, ++token, "TORCH_BOX");
  const TmToken *first = unwrapped(reader, token);
  first += first->symbol == '&';
  if (first->kind != TM_TOKEN_WORD || item_end(first)[-1].symbol == ')') return false;
  read->function = text_until(reader, first, item_end(first));
  while ((token = item_end(token))->symbol == ',')
    if (read->library.len || !read_keyword(reader, ++token, &read->keywords)) return false;
  return true;
}

// Reads a chain of calls up to its semicolon, which it returns. NULL if any says something else.
static const TmToken *read_statement(const Reader *reader, const TmToken *token,
                                     TmRegistration model) {
  ptrdiff_t count = arrlen(*reader->registrations);
  for (; token->kind && !tm_token_among(token, ";{}"); token = tm_token_skip(token)) {
    if (token->symbol != '(' || token->partner == 1) continue;
    // `port` writes `aten::library(name, "CPU").impl(...)` for an impl with a key of its own.
    if (tm_token_is(reader->source, token - 1, "library") &&
        token[token->partner - 1].kind == TM_TOKEN_STRING) {
      model.key = without_quotes(reader, token + token->partner - 1);
      continue;
    }
    TmRegistration read = model;
    read.call = token;
    read.defines = !tm_token_is(reader->source, token - 1, "impl");
    bool is_method = token[-2].symbol == '.';
    if ((is_method && !tm_token_in(reader->source, token - 1, "def impl op")) ||
        !read_call(reader, &read))
      break;
    arrput(*reader->registrations, read);
  }
  if (token->symbol == ';' && arrlen(*reader->registrations) > count) return token;
  arrsetlen(*reader->registrations, count);
  return NULL;
}

static void read_block(const Reader *reader, const TmToken *head, TmRegistration model,
                       TmSpan **spans) {
  const TmToken *open = tm_token_skip(head + 1), *close = open + open->partner;
  TmStr macro = tm_token_text(reader->source, head);
  if (open->symbol != '{') return;
  if (!tm_str_is(macro, "PYBIND11_MODULE")) model.library = tm_token_text(reader->source, head + 2);
  if (tm_str_ends(macro, "_IMPL") &&
      !tm_token_is(reader->source, head + 4, "CompositeImplicitAutograd"))
    model.key = tm_token_text(reader->source, head + 4);
  bool is_all_read = true;
  for (const TmToken *token = open + 1, *end; token < close; token = end + 1) {
    end = token[1].symbol == '.' || tm_token_is(reader->source, token, "aten")
              ? read_statement(reader, token, model)
              : NULL;
    if (end) arrput(*spans, ((TmSpan){token->span.start, end->span.end}));
    if (end) continue;
    is_all_read = false;
    for (end = token; end < close && end->symbol != ';' && end->kind != TM_TOKEN_DIRECTIVE;)
      end = tm_token_skip(end);
  }
  if (is_all_read) arrput(*spans, ((TmSpan){head->span.start, close->span.end}));
}

void tm_read_registrations(TmArena *arena, const TmFile *file, bool with_modules,
                           TmRegistration **registrations, TmSpan **spans) {
  Reader reader = {arena, file->source, registrations};
  TmRegistration model = {.file = file, .keywords = ""};
  TM_EACH(token, file->tokens.code) {
    if (token->kind != TM_TOKEN_WORD) continue;
    TmStr word = tm_token_text(file->source, token);
    if (token[1].symbol == '(' &&
        (tm_str_has(word, "TORCH_LIBRARY") || (with_modules && tm_str_is(word, "PYBIND11_MODULE"))))
      read_block(&reader, token, model, spans);
    if (!tm_str_is(word, "RegisterOperators")) continue;
    const TmToken *first = token, *end = read_statement(&reader, token, model);
    while (first[-1].kind == TM_TOKEN_WORD || first[-1].symbol == TM_SYMBOL_SCOPE ||
           first[-1].symbol == '=')
      first--;
    if (end) arrput(*spans, ((TmSpan){first->span.start, end->span.end}));
  }
}

static bool is_same_operator(const TmRegistration *a, const TmRegistration *b) {
  return tm_str_equal(a->name, b->name) &&
         (!a->library.len || !b->library.len || tm_str_equal(a->library, b->library));
}

static const TmRegistration *definition_of(const TmRegistration *registration,
                                           const TmRegistration *all) {
  TM_EACH(other, all)
    if (other->defines && is_same_operator(registration, other)) return other;
  return NULL;
}

static TmStr arguments_of(TmStr schema) {
  const char *end = strstr(schema.at, ") ->");
  return (TmStr){schema.at + 1, end ? end - schema.at - 1 : 0};
}

static const char *keywords_of(TmArena *arena, TmStr schema) {
  const char *keywords = "";
  for (TmStr rest = arguments_of(schema), type; tm_next_schema_type(&rest, &type);) {
    const char *start = type.at + type.len + 1;
    TmStr value = {start, rest.at > start ? rest.at - start : 0}, name = {0};
    tm_str_split(&value, '=', &name);
    keywords = tm_format(arena, "%s%.*s=%s,", keywords, TM_FMT(name),
                         value.len ? plain_default(arena, value) : "");
  }
  return keywords;
}

const char *tm_match_registration(TmArena *arena, TmRegistration *registration,
                                  const TmRegistration *own, const TmRegistration *others,
                                  bool is_new) {
  bool has_equal = !registration->function.len;
  TM_EACH(other, others) {
    if (!is_same_operator(registration, other) ||
        !tm_str_equal(registration->function, other->function))
      continue;
    TmStr old_key = (is_new ? other : registration)->key,
          key = (is_new ? registration : other)->key;
    registration->hides_autograd |= !old_key.len && tm_str_is(key, "CompositeExplicitAutograd");
    has_equal |= registration->hides_autograd || tm_str_equal(old_key, key);
  }
  if (!has_equal) return "the other version gives this name another function or dispatch key";
  const TmRegistration *before = definition_of(registration, is_new ? others : own),
                       *after = definition_of(registration, is_new ? own : others);
  if (!before && !after) return NULL;
  if (!before || !after || (!after->schema.len && !after->function.len))
    return "only one version defines this operator";
  if (before->schema.len)
    return tm_str_equal(before->schema, after->schema) ? NULL : "the schema has changed";
  registration->new_schema = after->schema;
  return after->schema.len && *before->keywords &&
                 strcmp(before->keywords, keywords_of(arena, after->schema)) != 0
             ? "the schema has other keywords or defaults than the module had"
             : NULL;
}

// The types in a C++ type or in part of a schema, as in " Tensor? int[".
static const char *types_in(TmArena *arena, TmStr text) {
  static const char *const names[][2] = {
      {"Tensor", "Tensor"},      {"long int SymInt", "int"},
      {"double float", "float"}, {"bool", "bool"},
      {"str char", "str"},       {"ScalarType", "ScalarType"},
      {"Device", "Device"},      {"MemoryFormat", "MemoryFormat"}};
  const char *types = "", *suffix = "";
  for (size_t at = 0, end; at < text.len; at = end + (end == at)) {
    for (end = at; end < text.len && tm_is_word_byte(text.at[end]);) end++;
    TmStr word = {text.at + at, end - at};
    if (text.at[at] == '?' || text.at[at] == '[')
      types = tm_format(arena, "%s%c", types, text.at[at]);
    if (tm_str_in(word, "optional vector HeaderOnlyArrayRef"))
      suffix = tm_format(arena, "%c%s", *word.at == 'o' ? '?' : '[', suffix);
    for (size_t i = 0; i < TM_COUNT(names); i++)
      if (tm_str_in(word, names[i][0]))
        types = tm_format(arena, "%s %s%s", types, names[i][1], suffix), suffix = "";
  }
  return types;
}

const char *tm_misboxing(TmArena *arena, const TmRegistration *registration, const TmEntry *entry,
                         TmUses uses) {
  if (entry->misboxed)
    return "TORCH_BOX needs `double` and `int64_t` for numbers, and it is not run";
  if (registration->hides_autograd && uses.real)
    return "under its new dispatch key, autograd treats it otherwise, and that is not run";
  if (!registration->new_schema.len) return NULL;
  TmStr rest = arguments_of(registration->new_schema), type;
  TM_EACH(parameter, entry->parameters) {
    if (!tm_next_schema_type(&rest, &type) ||
        strcmp(types_in(arena, type), types_in(arena, tm_str(parameter->type))) != 0)
      return tm_format(arena, "its schema has another type for `%s`", parameter->name);
    if (uses.written >> (parameter - entry->parameters) & 1 && !tm_str_has(type, "!"))
      return tm_format(arena, "it writes `%s`, which its schema does not mark", parameter->name);
  }
  if (tm_next_schema_type(&rest, &type)) return "its schema has more arguments";
  return strcmp(types_in(arena, tm_str(rest.at)), types_in(arena, tm_str(entry->result))) != 0
             ? "its schema has other results"
             : NULL;
}
