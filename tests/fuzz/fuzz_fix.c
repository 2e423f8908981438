// Fixes arbitrary text with every rule: tokens, outline, lowering, analyses, edits and patch.
#include "rewriters/patch.h"
#include "rules/engine/file.h"
#include "rules/formats/add_format.h"
#include "tests/fuzz/target.h"

static TmFileResult fix(const TmLinter *linter, const char *path, TmStr text) {
  return tm_fix_source(linter, tm_source_new(path, text), NULL);
}

static void require_rest_untouched(const TmRewrite *rewrite) {
  TmSpan before = {0}, after = {0};
  TM_EACH(change, rewrite->changes) {
    before.end = change->before.start;
    after.end = change->after.start;
    REQUIRE(tm_str_equal(tm_source_text(rewrite->original, before),
                         tm_source_text(rewrite->current, after)));
    before.start = change->before.end;
    after.start = change->after.end;
  }
  before.end = rewrite->original->size;
  after.end = rewrite->current->size;
  REQUIRE(tm_str_equal(tm_source_text(rewrite->original, before),
                       tm_source_text(rewrite->current, after)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  TmStr text = {(const char *)data, size};
  const char *path = tm_str_has(text, "import ") ? "/absent/input.py" : "/absent/input.cu";
  TmRelease release = size % 2 ? TM_CURRENT_RELEASE : 104;
  TmSettings settings = {
      .release = release, .unsafe_fixes = true, .spelling = tm_default_spelling(release)};
  tm_add_default_rules(&settings.rules, release);
  TmWordSet *words = tm_trigger_words(&settings);
  TmCodebase *codebase = tm_codebase_new(NULL, 0);
  TmLinter linter = {&settings, words, tm_library_new(tm_codebase_project(codebase)), codebase,
                     NULL};

  TmFileResult first = fix(&linter, path, text);
  if (first.fixed) {
    require_rest_untouched(&first.rewrite);
    char *patch = NULL;
    tm_append_patch(&patch, &first.rewrite, path);
    arrfree(patch);
    TmFileResult second = fix(&linter, path, tm_source_all(first.rewrite.current));
    REQUIRE(!second.fixed);
    tm_file_result_free(&second);
  }
  tm_file_result_free(&first);
  tm_library_free(linter.library);
  tm_codebase_free(codebase);
  tm_word_set_free(words);
  return 0;
}
