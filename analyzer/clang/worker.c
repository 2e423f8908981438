// Both ends of the worker's protocol. Paths and sources need not be UTF-8, so a request is the
// question's kind, its detail, the path, each flag and an empty word, each ended by a zero byte;
// then a block for the text, and a path and a block for each file of the project. The answer is
// JSON.
#include "analyzer/clang/worker.h"

#include "analyzer/clang/clang.h"
#include "base/files.h"
#include "base/packing.h"
#include "base/process.h"

#include <unistd.h>

enum { TIME_LIMIT_SECONDS = 300 };

json_t *tm_ask_worker(TmQuestion question) { return tm_ask_worker_about(question, NULL); }

json_t *tm_ask_worker_about(TmQuestion question, const TmProjectText *project) {
  char *request = NULL, *output = NULL;
  tm_appendf(&request, "%d%c%s%c%s%c", question.kind, 0, question.detail, 0, question.path, 0);
  TM_EACH(flag, question.flags)
    if (**flag) tm_append(&request, (TmStr){*flag, strlen(*flag) + 1});
  tm_append(&request, (TmStr){"", 1});
  tm_put_block(&request, question.text);
  TM_EACH(file, project) {
    tm_put_text(&request, file->path);
    tm_put_block(&request, file->text);
  }
  int status = tm_run((TmCommand){.argv = TM_ARGV("/proc/self/exe", TM_CLANG_WORKER_COMMAND),
                                  .input = tm_buffer_str(request)},
                      &output);
  json_t *answer = status == 0 ? json_loads(output, 0, NULL) : NULL;
  arrfree(request);
  arrfree(output);
  return answer ? answer : json_pack("{s:s}", "problem", "libclang crashed or ran out of time");
}

static json_t *answer(TmStr request) {
  TmParsed parsed = {0};
  TmError err;
  TmStr kind, detail, path, flag;
  if (!tm_str_split(&request, 0, &kind) || !tm_str_split(&request, 0, &detail) ||
      !tm_str_split(&request, 0, &path))
    return NULL;
  if (!tm_libclang_load(&parsed.lib, &err))
    return json_pack("{s:s, s:b}", "problem", err.message, "unavailable", true);
  const char **flags = NULL;
  while (tm_str_split(&request, 0, &flag) && flag.len) arrput(flags, flag.at);
  struct CXUnsavedFile *files = NULL;
  for (const char *name = path.at; name; name = request.len ? tm_take_text(&request) : NULL) {
    TmStr text = tm_take_block(&request);
    arrput(files, ((struct CXUnsavedFile){name, text.at, text.len}));
  }
  TmQuestionKind asked = strtol(kind.at, NULL, 10);
  parsed.unit = tm_libclang_parse(&parsed.lib, files, flags, asked != TM_ASK_ERRORS);
  if (!parsed.unit) return json_pack("{s:s}", "problem", "libclang could not parse it");
  parsed.file = parsed.lib.getFile(parsed.unit, path.at);
  for (ptrdiff_t i = 1; i < arrlen(files); i++)
    arrput(parsed.project, parsed.lib.getFile(parsed.unit, files[i].Filename));
  switch (asked) {
  case TM_ASK_CALLS: return tm_describe_calls(&parsed, detail.at);
  case TM_ASK_DECLARATIONS: return tm_describe_declarations(&parsed);
  case TM_ASK_REFERENCES: return tm_describe_references(&parsed, detail.len);
  default: return tm_describe_errors(&parsed);
  }
}

// The process ends without freeing anything: tearing down an AST takes a while.
int tm_clang_worker_main(void) {
  alarm(TIME_LIMIT_SECONDS);
  char *request = NULL;
  char *output = tm_read_all(STDIN_FILENO, &request)
                     ? json_dumps(answer(tm_buffer_str(request)), JSON_COMPACT)
                     : NULL;
  _exit(output && tm_write_all(STDOUT_FILENO, tm_str(output)) ? 0 : 2);
}
