#include "analyzer/clang/flags.h"
#include "base/files.h"

#include <errno.h>

enum { DEEPEST_RESPONSE_FILE = 4 };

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

const json_t *tm_find_compile_command(const json_t *commands, const char *real_path) {
  const json_t *best = NULL, *entry;
  size_t index, longest = 0;
  json_array_foreach(commands, index, entry) {
    const char *path = tm_json_get(entry, "real_path");
    if (strcmp(path, real_path) == 0) return entry;
    size_t shared = 0;
    while (path[shared] && path[shared] == real_path[shared]) shared++;
    if (shared > longest) best = entry, longest = shared;
  }
  return best;
}

// Splits a command as a shell would, without expanding anything.
static void split_words(const char ***words, TmArena *arena, const char *text) {
  char *out = tm_copy(arena, tm_str(text));
  while (*(text += strspn(text, " \t\r\n"))) {
    arrput(*words, out);
    for (char quote = 0; *text && (quote || !strchr(" \t\r\n", *text)); text++) {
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

typedef enum { PATH, VALUE, RESPONSE_FILE, SKIPPED } Operand;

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
    {"--compiler-options", "", SKIPPED},
    {"--sysroot", "--sysroot=", PATH},
    {"--std", "-std=", VALUE},
    {"-include-pch", "", SKIPPED},
    {"-idirafter", "-idirafter", PATH},
    {"-isystem", "-isystem", PATH},
    {"-include", "-include", PATH},
    {"-iquote", "-iquote", PATH},
    {"-Xcompiler", "", SKIPPED},
    {"-Xclang", "", SKIPPED},
    {"-stdlib", "-stdlib=", VALUE},
    {"-std", "-std=", VALUE},
    {"-optf", "", RESPONSE_FILE},
    {"@", "", RESPONSE_FILE},
    {"-I", "-I", PATH},
    {"-D", "-D", VALUE},
    {"-U", "-U", VALUE},
};

static void add_allowed(const char ***flags, TmArena *arena, const char *folder, const char **words,
                        int depth) {
  for (ptrdiff_t i = 0; i < arrlen(words); i++) {
    TmStr word = tm_str(words[i]);
    if (tm_str_in(word, "-O1 -O2 -O3 -Os -fno-rtti -fno-exceptions -fms-extensions -mavx -mavx2 "
                        "-mfma -mf16c -mavx512f"))
      arrput(*flags, words[i]);
    size_t k = 0;
    while (k < TM_COUNT(options) && !tm_str_starts(word, options[k].spelling)) k++;
    if (k == TM_COUNT(options)) continue;
    const char *operand = words[i] + strlen(options[k].spelling);
    if (*operand == '=')
      operand++;
    else if (!*operand && i + 1 < arrlen(words))
      operand = words[++i];
    if (options[k].operand != VALUE) operand = tm_join(arena, folder, operand);

    char *text = NULL;
    const char **more = NULL;
    if (options[k].operand == RESPONSE_FILE && depth && tm_read_file(operand, &text)) {
      split_words(&more, arena, text);
      add_allowed(flags, arena, folder, more, depth - 1);
    } else if (*options[k].for_clang) {
      arrput(*flags, tm_format(arena, "%s%s", options[k].for_clang, operand));
    }
    arrfree(more);
    arrfree(text);
  }
}

void tm_add_command_flags(const char ***flags, TmArena *arena, const json_t *entry) {
  const char **words = NULL;
  size_t index;
  const json_t *argument;
  json_array_foreach(json_object_get(entry, "arguments"), index, argument)
    if (json_is_string(argument))
      arrput(words, tm_copy(arena, tm_str(json_string_value(argument))));
  if (!words) split_words(&words, arena, tm_json_get(entry, "command"));
  add_allowed(flags, arena, tm_json_get(entry, "directory"), words, DEEPEST_RESPONSE_FILE);
  arrfree(words);
}
