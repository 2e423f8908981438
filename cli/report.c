#include "cli/report.h"

#include "base/files.h"
#include "cli/choices.h"
#include "rules/engine/locator.h"

static const TmReporter reporters[] = {
    {"text", tm_write_text},   {"concise", tm_write_concise}, {"json", tm_write_json},
    {"sarif", tm_write_sarif}, {"github", tm_write_github},   {"gitlab", tm_write_gitlab},
};

const char *tm_reporter_names(TmArena *arena) {
  const char *names = reporters[0].name;
  for (size_t i = 1; i < TM_COUNT(reporters); i++)
    names = tm_format(arena, "%s %s", names, reporters[i].name);
  return names;
}

const TmReporter *tm_find_reporter(const char *name, TmError *err) {
  TmArena arena = {0};
  int index = tm_pick("format", name, tm_reporter_names(&arena), err);
  tm_arena_free(&arena);
  return index < 0 ? NULL : &reporters[index];
}

void tm_write_plain(FILE *stream, TmStr text) {
  for (size_t i = 0; i < text.len; i++) {
    unsigned char byte = text.at[i];
    putc_unlocked((byte < ' ' && byte != '\t') || byte == 127 ? ' ' : byte, stream);
  }
}

const char *tm_flag_for(TmGrade grade) {
  return grade == TM_FIX_IF_STRIDED ? "--assume-strided"
         : grade == TM_FIX_UNSAFE   ? "--unsafe-fixes"
                                    : NULL;
}

void tm_write_json_item(FILE *stream, json_t *item, size_t *count) {
  char *text = json_dumps(item, JSON_ENCODE_ANY);
  fprintf(stream, "%s\n%s", (*count)++ ? "," : "[", text);
  free(text);
  json_decref(item);
}

void tm_end_json_array(FILE *stream, size_t count) { fputs(count ? "\n]\n" : "[]\n", stream); }

const char **tm_fingerprints(TmArena *arena, const TmRunFile *file, const char *path) {
  TmLocator locator = {.source = file->result.rewrite.current};
  const char **prints = NULL;
  struct {
    char *key;
    int value;
  } *repeats = NULL;
  TM_EACH(finding, file->result.report.findings) {
    TmAnchor anchor = tm_anchor(&locator, arena, finding->span);
    char *key =
        tm_format(arena, "%s\t%s\t%s\t%s", path, finding->rule->name, anchor.function, anchor.code);
    int repeat = shget(repeats, key);
    shput(repeats, key, repeat + 1);
    arrput(prints, tm_cache_name(arena, tm_str(tm_format(arena, "%s\t%d", key, repeat))));
  }
  shfree(repeats);
  tm_locator_free(&locator);
  return prints;
}

const char *tm_full_message(TmArena *arena, const TmFinding *finding) {
  return finding->help ? tm_format(arena, "%s\nhelp: %s", finding->message, finding->help)
                       : finding->message;
}

void tm_write_concise(const TmOutput *output, const TmRun *run) {
  TM_EACH(file, run->files)
    TM_EACH(finding, file->result.report.findings) {
      tm_write_plain(output->stream, tm_str(file->path));
      fprintf(output->stream, ":%u:%u: %s: ", finding->position.line, finding->position.column,
              finding->rule->name);
      tm_write_plain(output->stream, tm_str(finding->message));
      putc('\n', output->stream);
    }
}
