#include "analyzer/meaning/names.h"
#include "analyzer/syntax/phrase.h"
#include "rules/table/table.h"

enum { NINJA_FROM = 105 };

// The import goes beside that of the builder.
static void need_os(TmLint *lint, const TmToken *token, TmFix *fix) {
  const TmOutline *outline = lint->unit->outline;
  const TmAlias *os = tm_alias_at(outline, tm_str("os"), token->span.start);
  if (os && strcmp(os->target, "os") == 0 && os->statement < token) return;
  TM_EACH(alias, outline->aliases) {
    if (!strstr(alias->target, "cpp_extension") || !alias->statement->indent ||
        !tm_span_has(alias->scope, token->span.start))
      continue;
    tm_edit_insert_line(tm_editor(lint, fix), alias->statement->span.start, "import os");
    return;
  }
  tm_withhold(fix, TM_FIX_NONE, "`os` is not imported");
}

static void check(TmLint *lint, const TmToken *word) {
  const TmOutline *outline = lint->unit->outline;
  const TmToken *callee = word->indent ? NULL : tm_call_around(lint->unit, word);
  if (word[1].symbol != '=' || word[2].symbol != '[' || word[2].partner <= 0 ||
      (!word->indent &&
       (!callee || !tm_token_in(outline->source, callee, "CppExtension CUDAExtension"))) ||
      !tm_outline_mentions(outline, tm_str("BuildExtension")) ||
      tm_outline_mentions(outline, tm_str("use_ninja")) ||
      tm_target_release(lint->settings, outline->source) < NINJA_FROM)
    return;
  TM_EACH_ITEM(item, lint->unit, word + 2) {
    TmStr text = tm_phrase_text(lint->unit, item);
    if (item.first + 1 != item.end || item.first->kind != TM_TOKEN_STRING ||
        tm_is_word_byte(*text.at) || strchr("/\\\"'", text.at[1]) || tm_str_has(text, ":"))
      continue;
    TmFinding *finding =
        tm_report(lint, item.first->span,
                  "ninja compiles in another folder, where this relative path leads nowhere");
    finding->help = "make it absolute";
    tm_edit_replace(tm_editor(lint, &finding->fix), item.first->span,
                    TM_TEXT(lint, "os.path.abspath(%.*s)", TM_FMT(text)));
    need_os(lint, word, &finding->fix);
    tm_withhold(&finding->fix, TM_FIX_UNSAFE,
                "a header in that folder may take the place of one that the build finds now");
  }
}

const TmRule tm_rule_relative_include_dir = {
    .name = "relative-include-dir",
    .summary = "An extension's `include_dirs` that ninja will not find",
    .details =
        "From PyTorch 1.5 on, `BuildExtension` runs ninja where it is installed, and does so in "
        "the build folder.\n"
        "\n"
        "```diff\n"
        "-CUDAExtension(\"ops\", [\"ops.cu\"], include_dirs=[\"include\"])\n"
        "+CUDAExtension(\"ops\", [\"ops.cu\"], include_dirs=[os.path.abspath(\"include\")])\n"
        "```\n",
    .group = "upgrade",
    .default_below = -1, // below no release
    .languages = TM_PYTHON,
    .words = "include_dirs",
    .on_word = check,
};
