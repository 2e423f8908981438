// Reads hints. docs/verify.md has their grammar.
#include "verifier/inputs/input.h"

#include <math.h>

enum { LARGEST_NUMBER = 1 << 30 };

static const char *const device_names[] = {"cuda", "cpu"};
static const char *const mark_names[] = {"requires-grad", "named", "quantized"};

typedef struct {
  TmInputSpace *space;
  TmArena *arena;
  const char *at;
  TmError *err;
} Reader;

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }

static TmStr word_at(const char *at, bool hyphens) {
  size_t len = 0;
  while (tm_is_word_byte(at[len]) || (hyphens && len && at[len] == '-')) len++;
  return (TmStr){at, len};
}

static void skip_blanks(Reader *reader) { reader->at += strspn(reader->at, " \t\r"); }

static bool take(Reader *reader, const char *text) {
  skip_blanks(reader);
  if (tm_is_word_byte(*text) ? !tm_str_is(word_at(reader->at, true), text)
                             : strncmp(reader->at, text, strlen(text)) != 0)
    return false;
  reader->at += strlen(text);
  return true;
}

static bool expected(Reader *reader, const char *what) {
  if (!*reader->at) return tm_fail(reader->err, "expected %s at the end", what);
  return tm_fail(reader->err, "expected %s at `%.20s`", what, reader->at);
}

static int find_symbol(const TmInputSpace *space, TmStr name) {
  int index = 0;
  while (index < space->symbol_count && !tm_str_is(name, space->symbols[index])) index++;
  return index;
}

// -1 if there are too many.
static int add_symbol(Reader *reader, TmStr name) {
  TmInputSpace *space = reader->space;
  int index = find_symbol(space, name);
  if (index == TM_MOST_SYMBOLS) return tm_fail(reader->err, "there are too many size names"), -1;
  if (index == space->symbol_count)
    space->symbols[space->symbol_count++] = tm_copy(reader->arena, name);
  return index;
}

// Unlike strtod, this leaves the dots of `1..3` alone.
static double read_number(const char **at) {
  char *end;
  double value = strtod(*at, &end);
  *at = end - (end > *at && end[-1] == '.' && *end == '.');
  return value;
}

// Sums of products of numbers and size names. They are kept without blanks.
static bool read_expression(Reader *reader, const char **expression) {
  const char *text = "", *sign = take(reader, "-") ? "-" : "";
  do {
    skip_blanks(reader);
    const char *start = reader->at;
    if (is_digit(*start)) {
      if (fabs(read_number(&reader->at)) > LARGEST_NUMBER)
        return tm_fail(reader->err, "a number is too large");
    } else if (is_capital(*start)) {
      reader->at += word_at(start, false).len;
      if (add_symbol(reader, word_at(start, false)) < 0) return false;
    } else {
      return expected(reader, "a number, or a size name that starts with a capital");
    }
    text = tm_format(reader->arena, "%s%s%.*s", text, sign, (int)(reader->at - start), start);
    sign = take(reader, "+") ? "+" : take(reader, "-") ? "-" : take(reader, "*") ? "*" : NULL;
  } while (sign);
  *expression = text;
  return true;
}

static bool read_range(Reader *reader, TmRange *range) {
  if (take(reader, "_")) return true;
  if (!read_expression(reader, &range->low)) return false;
  range->high = range->low;
  return !take(reader, "..") || read_expression(reader, &range->high);
}

static bool read_sizes(Reader *reader, TmPin *pin) {
  pin->shaped = true;
  for (pin->rank = 0; !take(reader, "]"); pin->rank++) {
    if (pin->rank && !take(reader, ",")) return expected(reader, "`,` or `]`");
    if (pin->rank == TM_MOST_DIMS)
      return tm_fail(reader->err, "a shape or list may have at most %d items", TM_MOST_DIMS);
    if (!read_range(reader, &pin->sizes[pin->rank])) return false;
  }
  return true;
}

static bool take_name(Reader *reader, const char *const *names, size_t count, uint32_t *mask) {
  for (size_t i = count; i--;)
    if (take(reader, names[i])) return *mask |= 1U << i, true;
  return false;
}

static void add_choice(Reader *reader, TmPin *pin, int value) {
  const char *text = tm_format(reader->arena, "%d", value);
  arrput(pin->choices, ((TmRange){text, text}));
}

static bool read_text(Reader *reader, TmPin *pin) {
  const char *end = strchr(reader->at, '"');
  if (!end) return expected(reader, "a closing quote");
  add_choice(reader, pin, (int)arrlen(reader->space->texts));
  arrput(reader->space->texts, tm_copy(reader->arena, (TmStr){reader->at, end - reader->at}));
  reader->at = end + 1;
  return true;
}

static bool read_term(Reader *reader, TmParameterKind kind, TmPin *pin) {
  bool tensor = kind == TM_TAKES_TENSOR || kind == TM_TAKES_BLOB;
  if (take(reader, "|")) return true;
  if (take(reader, "none")) return pin->absent = true;
  if (kind == TM_TAKES_TEXT)
    return take(reader, "\"") ? read_text(reader, pin) : expected(reader, "text in quotes");
  if (take(reader, "[")) return read_sizes(reader, pin);
  if ((tensor || kind == TM_TAKES_DTYPE) && !tm_str_starts(tm_str(reader->at), "untyped") &&
      take_name(reader, tm_dtype_names, TM_COUNT(tm_dtype_names), &pin->dtypes))
    return true;
  if (take(reader, "in")) return read_range(reader, &pin->values);
  if (tensor && take(reader, "rank")) return read_range(reader, &pin->ranks);
  if (tensor)
    return take_name(reader, tm_arrangement_names, TM_ARRANGEMENTS, &pin->arrangements) ||
           take_name(reader, tm_layout_names, TM_COUNT(tm_layout_names), &pin->layouts) ||
           take_name(reader, device_names, TM_COUNT(device_names), &pin->devices) ||
           take_name(reader, mark_names, TM_COUNT(mark_names), &pin->marks) ||
           expected(reader, "a dtype, a layout, [SIZES], `rank N` or `in LOW..HIGH`");
  if (take(reader, "false")) return add_choice(reader, pin, 0), true;
  if (take(reader, "true")) return add_choice(reader, pin, 1), true;
  if (kind == TM_TAKES_DTYPE || kind == TM_TAKES_FORMAT || kind == TM_TAKES_DEVICE)
    return expected(reader, kind == TM_TAKES_DTYPE ? "a dtype" : "`none`");
  TmRange range = {0};
  if (!read_range(reader, &range)) return false;
  arrput(pin->choices, range);
  return true;
}

static bool at_clause_end(Reader *reader) {
  skip_blanks(reader);
  return !*reader->at || *reader->at == ';';
}

// The kind of value that the terms describe.
static TmParameterKind kind_meant(Reader reader, TmParameterKind guess) {
  if (take(&reader, "none") && !take(&reader, "|")) return guess;
  if (take(&reader, "\"")) return TM_TAKES_TEXT;
  if (take(&reader, "true") || take(&reader, "false")) return TM_TAKES_BOOL;
  if (*reader.at == '[' || guess == TM_TAKES_DTYPE) return guess;
  if (!is_digit(*reader.at) && !is_capital(*reader.at) && *reader.at != '-') return TM_TAKES_TENSOR;
  for (const char *at = reader.at + 1; *at && *at != ';'; at++)
    if (*at == '.' && is_digit(at[-1]) && is_digit(at[1])) return TM_TAKES_REAL;
  return guess == TM_TAKES_REAL ? guess : TM_TAKES_INTEGER;
}

static bool read_pin(Reader *reader, TmStr name, bool lenient, bool *used) {
  TmInputSpace *space = reader->space;
  TmPin *pin = NULL;
  TmParameterKind kind = TM_TAKES_INTEGER;
  TM_EACH(parameter, space->entry->parameters)
    if (tm_str_is(name, parameter->name)) {
      if (parameter->guessed) parameter->kind = kind_meant(*reader, parameter->kind);
      pin = &space->pins[parameter - space->entry->parameters], kind = parameter->kind;
    }
  if (!pin && is_capital(*name.at)) {
    int symbol = add_symbol(reader, name);
    if (symbol < 0) return false;
    pin = &space->symbol_pins[symbol];
  }
  if (!pin && !lenient)
    return tm_fail(reader->err, "%s has no parameter `%.*s`", space->entry->name, TM_FMT(name));
  if (!pin) return reader->at += strcspn(reader->at, ";"), true;
  arrfree(pin->choices);
  *pin = (TmPin){0};
  *used = true;
  while (!at_clause_end(reader))
    if (!read_term(reader, kind, pin)) return false;
  return true;
}

static bool read_clause(Reader *reader, bool lenient, bool *used) {
  if (take(reader, "skip")) return reader->space->skipped = *used = true;
  if (take(reader, "tolerance")) {
    take(reader, "=");
    skip_blanks(reader);
    if (!is_digit(*reader->at)) return expected(reader, "a number");
    reader->space->tolerance = read_number(&reader->at);
    return *used = true;
  }
  const char *terms = reader->at + strcspn(reader->at, "=;"), *end;
  do {
    skip_blanks(reader);
    TmStr name = word_at(reader->at, false);
    if (!name.len || *terms != '=') return expected(reader, "`NAME = ...`");
    Reader of_terms = {reader->space, reader->arena, terms + 1, reader->err};
    if (!read_pin(&of_terms, name, lenient, used)) return false;
    end = of_terms.at;
    reader->at += name.len;
  } while (take(reader, ","));
  if (!take(reader, "=")) return expected(reader, "`=`");
  reader->at = end;
  return true;
}

bool tm_apply_hint(TmInputSpace *space, TmArena *arena, TmStr hint, bool lenient, bool *used,
                   TmError *err) {
  Reader reader = {space, arena, tm_copy(arena, hint), err};
  do {
    if (!at_clause_end(&reader) && !read_clause(&reader, lenient, used)) return false;
  } while (take(&reader, ";"));
  return !*reader.at || expected(&reader, "`;`");
}

void tm_input_space_free(TmInputSpace *space) {
  for (int i = 0; i < TM_MOST_ARGUMENTS; i++) arrfree(space->pins[i].choices);
  for (int i = 0; i < TM_MOST_SYMBOLS; i++) arrfree(space->symbol_pins[i].choices);
  arrfree(space->literals);
  arrfree(space->texts);
}

double tm_hint_value(const TmInputSpace *space, const TmInput *input, const char *at) {
  double sum = 0;
  while (*at) {
    double product = *at == '-' ? -1 : 1;
    at += *at == '-' || *at == '+';
    do {
      TmStr name = word_at(at, false);
      if (is_digit(*at)) {
        product *= read_number(&at);
      } else {
        product *= input->symbols[find_symbol(space, name)];
        at += name.len;
      }
    } while (*at == '*' && *++at);
    sum += product;
  }
  return fmax(fmin(sum, LARGEST_NUMBER), -LARGEST_NUMBER);
}
