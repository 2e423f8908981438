#include "cli/report.h"

#include "cli/options.h"

static const TmReporter reporters[] = {
    {"text", tm_write_text},
    {"concise", tm_write_concise},
    {"json", tm_write_json},
};

const TmReporter *tm_find_reporter(const char *name, TmError *err) {
  for (size_t i = 0; i < TM_COUNT(reporters); i++)
    if (strcmp(name, reporters[i].name) == 0) return &reporters[i];
  char *names = NULL;
  for (size_t i = 0; i < TM_COUNT(reporters); i++)
    tm_appendf(&names, i ? " %s" : "%s", reporters[i].name);
  tm_fail_unknown(err, "format", tm_str(name), names);
  arrfree(names);
  return NULL;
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
