#include "analyzer/syntax/embedded.h"
#include "analyzer/syntax/phrase.h"
#include "rules/build/flags.h"
#include "rules/table/guards.h"
#include "rules/table/table.h"

// The standard that the headers need from each release on. PyTorch never chooses an older one.
static const struct {
  TmRelease from;
  int year;
} needs[] = {{214, 20}, {201, 17}, {105, 14}, {0, 11}};

static size_t need_of(TmRelease release) {
  size_t i = 0;
  while (release < needs[i].from) i++;
  return i;
}

// Reads `14` or `1y`. Those before C++11 count as 0, and anything else as the newest.
static int year_of(TmStr text) {
  static const char *const names[] = {"98 03", "11 0x", "14 1y", "17 1z"};
  for (int i = 0; i < (int)TM_COUNT(names); i++)
    if (tm_str_in(text, names[i])) return i ? 8 + 3 * i : 0;
  return 99;
}

// The year in the first `-std=c++14` or the like, or an empty string.
static TmStr year_in(TmStr text) {
  static const char *const flags[] = {"std=c++", "std=gnu++", "std:c++", "std c++"};
  for (size_t i = 0; i < TM_COUNT(flags); i++) {
    const char *flag = memmem(text.at, text.len, flags[i], strlen(flags[i]));
    if (flag) return tm_leading_word(flag + strlen(flags[i]));
  }
  return tm_str("");
}

static TmSpan span_of(const TmSource *source, TmStr text) {
  return (TmSpan){text.at - source->text, text.at + text.len - source->text};
}

// Returns NULL if the standard is new enough.
static TmFinding *report(TmLint *lint, TmStr year, const char *help) {
  const TmSource *source = lint->unit->outline->source;
  if (year_of(year) >= needs[0].year) return NULL;
  TmRelease release = tm_target_release(lint->settings, source);
  size_t need = need_of(release);
  if (year_of(year) >= needs[need].year) return NULL;
  TmFinding *finding = tm_report(
      lint, span_of(source, year), "C++%.*s is pinned, but PyTorch needs C++%d from %d.%d on",
      TM_FMT(year), needs[need].year, needs[need].from / 100, needs[need].from % 100);
  finding->help = help;
  if (release == TM_CURRENT_RELEASE && year_of(year) > needs[need_of(TM_OLDEST_ASSUMED)].year)
    tm_withhold(&finding->fix, TM_FIX_NONE,
                TM_TEXT(lint,
                        "an old PyTorch would choose an older standard; `--torch %d.%d` applies it",
                        needs[need].from / 100, needs[need].from % 100));
  return finding;
}

static void check_string(TmLint *lint, const TmToken *string) {
  const TmSource *source = lint->unit->outline->source;
  TmStr text = tm_string_content(source, string), year = year_in(text);
  if (tm_str_starts(text, "c++") && string[-1].symbol == ',' &&
      string[-2].kind == TM_TOKEN_STRING &&
      tm_str_in(tm_string_content(source, string - 2), "-std --std"))
    year = tm_str_from(text, strlen("c++"));
  else if (!tm_str_starts(text, "-") && !tm_str_starts(text, "/"))
    return;
  TmFinding *finding =
      report(lint, year, "remove the flag: PyTorch then adds the one that it needs");
  if (!finding) return;
  tm_remove_flag(lint, string, "-std --std -Xcompiler --compiler-options", finding);
  if (tm_str_has(text, " ") || tm_str_has(text, ","))
    tm_withhold(&finding->fix, TM_FIX_NONE, "the string holds other flags too");
  if (tm_str_has(text, "gnu"))
    tm_withhold(&finding->fix, TM_FIX_UNSAFE, "PyTorch's flag leaves out GNU's extensions");
}

// CMake's commands, as analyzer/syntax/cmake.c gives them.
typedef struct {
  const TmToken *name;
  const TmToken *block; // the command that opens the innermost block around it, or NULL
} Command;

static const TmToken *end_of(Command command) { return command.name + 1 + command.name[1].partner; }

static TmStr host_text(const TmSource *code, uint32_t start, uint32_t end) {
  return tm_source_text(code->host, tm_host_span(code, (TmSpan){start, end}));
}

// The indentation is the host's alone.
static const char *line_after(TmLint *lint, Command command) {
  const TmSource *code = lint->unit->outline->source, *host = code->host;
  TmSpan line = tm_source_line(host, code->origins[command.name->span.start]);
  return TM_TEXT(lint, "%s%.*s", tm_source_has(host, "\r\n") ? "\r\n" : "\n",
                 (int)strspn(host->text + line.start, " \t"), host->text + line.start);
}

// A `set` before `find_package` moves to after it.
static void fix_command(TmLint *lint, Command pin, TmSpan year, Command find, TmFix *fix) {
  static const char variable[] = "${TORCH_CXX_STANDARD}";
  const TmSource *code = lint->unit->outline->source;
  TmEditor editor = tm_editor(lint, fix);
  if (!tm_str_has_word(host_text(code, find.name->span.start, end_of(find)->span.end),
                       tm_str("REQUIRED")) ||
      (find.block && find.block != pin.block))
    tm_withhold(fix, TM_FIX_UNSAFE, "PyTorch may not have been found when the standard is set");
  const char *added = "";
  const TmToken *anchor = end_of(find);
  // Earlier passes have put their lines here.
  while (anchor[1].kind && anchor[2].partner > 0 &&
         tm_str_has(tm_phrase_text(lint->unit, (TmPhrase){anchor + 1, tm_token_skip(anchor + 2)}),
                    "TORCH_CXX_STANDARD"))
    anchor += 2 + anchor[2].partner;
  if (anchor == end_of(find))
    added = TM_TEXT(lint, "%sget_target_property(TORCH_CXX_STANDARD torch CXX_STANDARD)",
                    line_after(lint, find));
  TmSpan whole = {pin.name->span.start, end_of(pin)->span.end};
  if (pin.name > find.name) {
    tm_edit_replace(editor, year, variable);
  } else if (tm_token_is(code, pin.name, "cmake_set") && pin.block == find.block) {
    tm_edit_delete_statement(editor, whole);
    added = TM_TEXT(lint, "%s%s%.*s%s%.*s", added, line_after(lint, find),
                    TM_FMT(host_text(code, whole.start, year.start)), variable,
                    TM_FMT(host_text(code, year.end, whole.end)));
    tm_withhold(fix, TM_FIX_UNSAFE,
                "the setting moves to after `find_package(Torch)`, so it no longer holds before");
  } else {
    tm_withhold(fix, TM_FIX_NONE, "it must first move to after `find_package(Torch)`");
  }
  uint32_t place = tm_source_line(code, anchor->span.end).end;
  if (*added) tm_edit_replace(editor, (TmSpan){place, place}, added);
}

static TmStr unquoted(const TmSource *code, const TmToken *argument) {
  TmStr text = tm_string_content(code, argument);
  return tm_str_starts(text, " ") && tm_str_ends(text, " ") && text.len > 1
             ? (TmStr){text.at + 1, text.len - 2}
             : text;
}

static void check_command(TmLint *lint, Command command, Command find) {
  const TmSource *code = lint->unit->outline->source;
  if (tm_token_in(code, command.name,
                  "cmake_if cmake_elseif cmake_message cmake_check_cxx_compiler_flag") ||
      (tm_token_in(code, command.name, "cmake_string cmake_list") &&
       !tm_str_is(unquoted(code, command.name + 2), "APPEND")))
    return;
  for (const TmToken *argument = command.name + 2; argument < end_of(command); argument += 2) {
    bool is_value = argument[-1].symbol == ',' &&
                    tm_str_in(unquoted(code, argument - 2),
                              "CXX_STANDARD CUDA_STANDARD CMAKE_CXX_STANDARD CMAKE_CUDA_STANDARD");
    TmStr year = is_value ? unquoted(code, argument) : year_in(unquoted(code, argument));
    TmFinding *finding = report(
        lint, year,
        "take it from PyTorch: `get_target_property(TORCH_CXX_STANDARD torch CXX_STANDARD)`");
    if (!finding) continue;
    fix_command(lint, command, span_of(code, year), find, &finding->fix);
    if (command.block && tm_str_hints(host_text(code, command.block->span.start,
                                                end_of((Command){command.block, NULL})->span.end),
                                      "version")) {
      finding->severity = TM_WARNING;
      tm_withhold(&finding->fix, TM_FIX_UNSAFE, tm_guarded_by_version);
    }
  }
}

static void check_cmake(TmLint *lint, const TmToken *find) {
  const TmSource *code = lint->unit->outline->source;
  if (find[1].partner < 2 || !tm_str_is(unquoted(code, find + 2), "Torch")) return;
  Command *commands = NULL, found = {find, NULL};
  const TmToken **blocks = NULL;
  for (const TmToken *name = lint->unit->outline->tokens.code + 1; name->kind;
       name = tm_token_skip(name)) {
    if (name->kind != TM_TOKEN_WORD || name[1].partner <= 0) continue;
    bool is_else = tm_token_in(code, name, "cmake_else cmake_elseif");
    if ((is_else || tm_str_starts(tm_token_text(code, name), "cmake_end")) && arrlen(blocks))
      stbds_header(blocks)->length--;
    arrput(commands, ((Command){name, arrlen(blocks) ? arrlast(blocks) : NULL}));
    if (name == find) found = arrlast(commands);
    if (is_else ||
        tm_token_in(code, name,
                    "cmake_if cmake_foreach cmake_while cmake_function cmake_macro cmake_block"))
      arrput(blocks, name);
  }
  TM_EACH(command, commands) check_command(lint, *command, found);
  arrfree(commands);
  arrfree(blocks);
}

static void check(TmLint *lint, const TmToken *word) {
  const TmSource *source = lint->unit->outline->source;
  if (tm_token_is(source, word, TM_BUILDER))
    tm_each_build_string(lint, word, check_string);
  else if (source->host)
    check_cmake(lint, word);
}

const TmRule tm_rule_pinned_standard = {
    .name = "pinned-standard",
    .summary = "A build that pins an older C++ standard than PyTorch needs",
    .details =
        "PyTorch's headers need C++14 from 1.5 on, C++17 from 2.1 and C++20 from 2.14. The rule "
        "reads Python\n"
        "files that name `cpp_extension`, and CMake files with `find_package(Torch)`. Its fix "
        "leaves the\n"
        "choice to PyTorch, so that older releases still build.\n"
        "\n"
        "```diff\n"
        "-CppExtension(\"ops\", [\"ops.cpp\"], extra_compile_args=[\"-O2\", \"-std=c++14\"])\n"
        "+CppExtension(\"ops\", [\"ops.cpp\"], extra_compile_args=[\"-O2\"])\n"
        " find_package(Torch REQUIRED)\n"
        "-set(CMAKE_CXX_STANDARD 14)\n"
        "+get_target_property(TORCH_CXX_STANDARD torch CXX_STANDARD)\n"
        "+set(CMAKE_CXX_STANDARD ${TORCH_CXX_STANDARD})\n"
        "```\n"
        "\n"
        "PyTorch 1.13 chooses C++14, so a pin of C++17 is removed only with `--torch 2.14` or "
        "later.\n",
    .group = "upgrade",
    .severity = TM_ERROR_SEVERITY,
    .languages = TM_PYTHON,
    .words = TM_BUILDER " cmake_find_package",
    .on_word = check,
};
