#include "analyzer/syntax/phrase.h"
#include "rules/build/flags.h"
#include "rules/table/table.h"

// The oldest GPU that nvcc builds for, from the first PyTorch release that came for that CUDA.
static const struct {
  TmRelease from;
  int cuda, oldest;
} limits[] = {{209, 13, 75}, {201, 12, 50}};

// The CUDA release that refuses the architecture, or 0.
static int refuser(const TmLint *lint, long architecture) {
  for (size_t i = 0; i < TM_COUNT(limits); i++)
    if (architecture >= 10 && architecture < limits[i].oldest &&
        tm_target_release(lint->settings, lint->unit->outline->source) >= limits[i].from)
      return limits[i].cuda;
  return 0;
}

// Returns NULL if the architecture can be built.
static TmFinding *report(TmLint *lint, const TmToken *string, long architecture) {
  int cuda = refuser(lint, architecture);
  if (!cuda) return NULL;
  TmFinding *finding =
      tm_report(lint, string->span, "CUDA %d cannot build for `sm_%ld`", cuda, architecture);
  finding->help =
      "remove it: given none, PyTorch builds for the GPUs at hand or in `TORCH_CUDA_ARCH_LIST`";
  tm_withhold(&finding->fix, TM_FIX_UNSAFE,
              "the build would serve fewer GPUs, also with an older CUDA");
  return finding;
}

// `os.environ["TORCH_CUDA_ARCH_LIST"] = "3.7+PTX;8.0"` keeps what can be built, and its PTX.
static void check_list(TmLint *lint, const TmToken *list) {
  TmStr text = tm_string_content(lint->unit->outline->source, list), each;
  const char *kept = "";
  long dropped = 0;
  char separator = tm_str_has(text, ";") ? ';' : ' ';
  for (TmStr rest = text; tm_str_split(&rest, separator, &each);) {
    char *end;
    long architecture = 10 * strtol(each.at, &end, 10);
    architecture += *end == '.' ? end[1] - '0' : 0;
    if (refuser(lint, architecture))
      dropped = architecture;
    else
      kept = TM_TEXT(lint, "%s%c%.*s", kept, separator, TM_FMT(each));
  }
  TmFinding *finding = report(lint, list, dropped);
  const TmToken *first = tm_phrase_ending_at(lint->unit, list - 2).first;
  if (!finding || !first->indent || !list[1].indent) return;
  uint32_t start = text.at - lint->unit->outline->source->text;
  if (*kept)
    tm_edit_replace(tm_editor(lint, &finding->fix), (TmSpan){start, start + text.len},
                    TM_TEXT(lint, "%s%s", kept + 1,
                            tm_str_has(text, "PTX") && !strstr(kept, "PTX") ? "+PTX" : ""));
  else
    tm_edit_delete_python_statement(tm_editor(lint, &finding->fix), (TmPhrase){first, list + 1});
}

static void check_string(TmLint *lint, const TmToken *string) {
  const TmSource *source = lint->unit->outline->source;
  TmStr text = tm_string_content(source, string);
  if (tm_str_is(text, "TORCH_CUDA_ARCH_LIST") && string[1].symbol == ']' &&
      string[2].symbol == '=' && string[3].kind == TM_TOKEN_STRING)
    check_list(lint, string + 3);
  bool is_flag = tm_str_starts(text, "-")
                     ? tm_str_hints(text, "arch=sm_ arch=compute_")
                     : tm_str_starts(text, "arch=compute_") ||
                           (string[-1].symbol == ',' && string[-2].kind == TM_TOKEN_STRING &&
                            tm_str_is(tm_string_content(source, string - 2), "-arch"));
  const char *mark = is_flag ? memchr(text.at, '_', text.len) : NULL;
  TmFinding *finding = mark ? report(lint, string, strtol(mark + 1, NULL, 10)) : NULL;
  if (!finding) return;
  tm_remove_flag(lint, string, "-gencode --generate-code -arch", finding);
  if (tm_str_has(text, " -"))
    tm_withhold(&finding->fix, TM_FIX_NONE, "the string holds other flags too");
}

static void check(TmLint *lint, const TmToken *word) {
  tm_each_build_string(lint, word, check_string);
}

const TmRule tm_rule_pinned_architecture = {
    .name = "pinned-architecture",
    .summary = "A build that asks nvcc for a GPU that it has dropped",
    .details = "CUDA 12 refuses architectures before `sm_50`, and CUDA 13 those before `sm_75`. "
               "The rule holds from\n"
               "PyTorch 2.1 and 2.9, the first to come for them. It reads Python files that name "
               "`cpp_extension`.\n"
               "\n"
               "```diff\n"
               "-nvcc_flags = [\"-O2\", \"-gencode\", \"arch=compute_52,code=sm_52\"]\n"
               "+nvcc_flags = [\"-O2\"]\n"
               "-os.environ[\"TORCH_CUDA_ARCH_LIST\"] = \"3.7+PTX;8.0\"\n"
               "+os.environ[\"TORCH_CUDA_ARCH_LIST\"] = \"8.0+PTX\"\n"
               "```\n"
               "\n"
               "The fix is unsafe, since a build with an older CUDA may be meant for those GPUs.\n",
    .group = "upgrade",
    .default_below = -1, // below no release
    .languages = TM_PYTHON,
    .words = TM_BUILDER,
    .on_word = check,
};
