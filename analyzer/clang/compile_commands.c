#include "analyzer/clang/flags.h"
#include "base/files.h"

#include <errno.h>
#include <limits.h>

enum { DEEPEST_RESPONSE_FILE = 4 };

#define BLANKS " \t\r\n"

json_t *tm_read_compile_commands(const char *path, TmError *err) {
  char *text = NULL;
  json_t *commands = NULL;
  json_error_t error;
  if (!tm_read_file(path, &text)) {
    tm_fail(err, "cannot read %s: %s", path, strerror(errno));
  } else if (!(commands =
                   json_loads(text + (tm_str_starts(tm_buffer_str(text), "\xEF\xBB\xBF") ? 3 : 0),
                              0, &error))) {
    tm_fail(err, "%s:%d: %s", path, error.line, error.text);
  } else if (!json_is_array(commands)) {
    tm_fail(err, "%s: a compilation database is an array of commands", path);
    json_decref(commands);
    commands = NULL;
  }
  arrfree(text);

  TmArena arena = {0};
  size_t index;
  json_t *entry;
  json_array_foreach(commands, index, entry) {
    const char *folder = tm_join(&arena, tm_parent(&arena, path), tm_json_get(entry, "directory"));
    const char *real = tm_real_path(&arena, tm_join(&arena, folder, tm_json_get(entry, "file")));
    json_object_set_new(entry, "real_path", json_string_nocheck(real ? real : ""));
    real = tm_real_path(&arena, folder);
    json_object_set_new(entry, "directory", json_string_nocheck(real ? real : folder));
  }
  tm_arena_free(&arena);
  return commands;
}

// By the folders that they share. Among equals, a C file's flags are the least likely to serve.
static size_t nearness(const char *path, const char *other) {
  size_t shared = 0, folders = 0;
  for (; path[shared] && path[shared] == other[shared]; shared++) folders += path[shared] == '/';
  return (2 * folders + (folders && !tm_str_ends(tm_str(other), ".c"))) * PATH_MAX + shared;
}

const json_t *tm_find_compile_command(const json_t *commands, const char *real_path) {
  const json_t *best = NULL, *entry;
  size_t index, nearest = 0;
  json_array_foreach(commands, index, entry) {
    const char *path = tm_json_get(entry, "real_path");
    if (strcmp(path, real_path) == 0) return entry;
    size_t near = nearness(real_path, path);
    if (near > nearest) best = entry, nearest = near;
  }
  return best;
}

// Splits text as a shell would, without expanding anything.
static void split_words(const char ***words, TmArena *arena, const char *text,
                        const char *separators) {
  char *out = tm_copy(arena, tm_str(text));
  while (*(text += strspn(text, separators))) {
    arrput(*words, out);
    for (char quote = 0; *text && (quote || !strchr(separators, *text)); text++) {
      if (*text == '\\' && quote != '\'' && text[1])
        *out++ = *++text;
      else if (quote ? *text == quote : *text == '"' || *text == '\'')
        quote = quote ? 0 : *text;
      else
        *out++ = *text;
    }
    *out++ = 0;
  }
}

typedef enum { PATH, VALUE, STANDARD, RESPONSE_FILE, HOST_FLAGS, SKIPPED } Operand;

// The options that take an operand: attached, after `=`, or as the next word. Longest first.
static const struct {
  const char *spelling, *for_clang;
  Operand operand;
} options[] = {
    {"--system-include", "-isystem", PATH},
    {"--include-path", "-I", PATH},
    {"--pre-include", "-include", PATH},
    {"--define-macro", "-D", VALUE},
    {"--options-file", "", RESPONSE_FILE},
    {"--undefine-macro", "-U", VALUE},
    {"--compiler-options", "", HOST_FLAGS},
    {"--sysroot", "--sysroot=", PATH},
    {"--std", "-std=", STANDARD},
    {"-include-pch", "", SKIPPED},
    {"-idirafter", "-idirafter", PATH},
    {"-isystem", "-isystem", PATH},
    {"-include", "-include", PATH},
    {"-iquote", "-iquote", PATH},
    {"-Xcompiler", "", HOST_FLAGS},
    {"-Xclang", "", SKIPPED},
    {"-stdlib", "-stdlib=", VALUE},
    {"-std", "-std=", STANDARD},
    {"-optf", "", RESPONSE_FILE},
    {"@", "", RESPONSE_FILE},
    {"-I", "-I", PATH},
    {"-D", "-D", VALUE},
    {"-U", "-U", VALUE},
};

typedef struct {
  const char ***flags;
  TmArena *arena;
  const char *folder;
  bool is_nvcc; // its operands are lists, between commas
  int depth;    // left
} Reader;

static void add_allowed(Reader reader, const char **words);

static void add_option(Reader reader, Operand kind, const char *for_clang, const char *operand) {
  if (kind == PATH || kind == RESPONSE_FILE)
    operand = tm_join(reader.arena, reader.folder, operand);
  char *text = NULL;
  const char **more = NULL;
  if (kind == HOST_FLAGS)
    split_words(&more, reader.arena, operand, BLANKS ",");
  else if (kind == RESPONSE_FILE && tm_read_file(operand, &text))
    split_words(&more, reader.arena, tm_buffer_str(text).at, BLANKS);
  // Everything is parsed as C++, and Clang refuses a C standard for that.
  else if (*for_clang && (kind != STANDARD || strstr(operand, "++")))
    arrput(*reader.flags, tm_format(reader.arena, "%s%s", for_clang, operand));
  reader.is_nvcc &= kind != HOST_FLAGS;
  if (reader.depth--) add_allowed(reader, more);
  arrfree(more);
  arrfree(text);
}

// Quotes and backslashes keep a comma from splitting. The quotes stay, as in `-DNAME="a,b"`.
static void split_list(const char ***items, TmArena *arena, const char *text) {
  char *out = tm_copy(arena, tm_str(text));
  arrput(*items, out);
  for (bool is_quoted = false; *text; text++) {
    is_quoted ^= *text == '"';
    if (*text == ',' && !is_quoted) {
      *out++ = 0;
      arrput(*items, out);
    } else {
      text += text[0] == '\\' && text[1] == ',';
      *out++ = *text;
    }
  }
  *out = 0;
}

static void add_allowed(Reader reader, const char **words) {
  for (ptrdiff_t i = 0; i < arrlen(words); i++) {
    TmStr word = tm_str(words[i]);
    if (tm_str_in(word, "-O1 -O2 -O3 -Os -fno-rtti -fno-exceptions -fms-extensions -mavx -mavx2 "
                        "-mfma -mf16c -mavx512f"))
      arrput(*reader.flags, words[i]);
    size_t k = 0;
    while (k < TM_COUNT(options) && !tm_str_starts(word, options[k].spelling)) k++;
    if (k == TM_COUNT(options)) continue;
    const char *operand = words[i] + strlen(options[k].spelling), **items = NULL;
    if (*operand == '=')
      operand++;
    else if (!*operand && i + 1 < arrlen(words))
      operand = words[++i];
    if (reader.is_nvcc && options[k].operand != HOST_FLAGS)
      split_list(&items, reader.arena, operand);
    else
      arrput(items, operand);
    TM_EACH(item, items)
      if (**item) add_option(reader, options[k].operand, options[k].for_clang, *item);
    arrfree(items);
  }
}

void tm_add_command_flags(const char ***flags, TmArena *arena, const json_t *entry) {
  const char **words = NULL;
  size_t index;
  const json_t *argument;
  json_array_foreach(json_object_get(entry, "arguments"), index, argument)
    if (json_is_string(argument))
      arrput(words, tm_copy(arena, tm_str(json_string_value(argument))));
  if (!words) split_words(&words, arena, tm_json_get(entry, "command"), BLANKS);
  Reader reader = {flags, arena, tm_json_get(entry, "directory"), false, DEEPEST_RESPONSE_FILE};
  // A launcher such as ccache may come first.
  for (ptrdiff_t i = 0; i < arrlen(words) && words[i][0] != '-'; i++)
    reader.is_nvcc |= tm_str_starts(tm_str_last_part(tm_str(words[i]), "/"), "nvcc");
  add_allowed(reader, words);
  arrfree(words);
}
