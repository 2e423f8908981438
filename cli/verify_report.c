// Verdicts go to standard output, and their counts to standard error.
#include "base/files.h"
#include "cli/verify_job.h"

#include <inttypes.h>

enum { NAME_WIDTH = 15 };

static const char *const kind_names[] = {"same", "inconclusive", "differs"};

static const char *const layout_kind_names[] = {"refused", "same", "inconclusive", "differs"};

// Free the buffer, which is NULL if there is no script.
static char *script_command(TmShowScript script) {
  char *command = NULL;
  if (!script.path) return NULL;
  tm_append_shell_word(&command, tm_str(script.python));
  tm_append_shell_word(&command, tm_str(script.path));
  return memmove(command, command + 1, arrlenu(command)); // without the first space
}

// This run's command line, narrowed to one function. Free the buffer.
static char *repeat_command(const TmOptions *options, const TmVerifyJob *job,
                            const TmVerdict *verdict) {
  char *words = NULL, *command = script_command(verdict->script);
  if (command) return command;
  tm_read_file("/proc/self/cmdline", &words);
  const char *name = words ? words + strlen(words) + 1 : "verify";
  tm_appendf(&command, "tensormod %s", name);
  if (!tm_own_flag(options, "seed")) tm_appendf(&command, " --seed %" PRIu64, job->seed);
  if (!job->function && strcmp(name, "verify") == 0) {
    tm_appendf(&command, " --function");
    tm_append_shell_word(&command, tm_str(verdict->function));
  }
  int position = 0;
  for (TmStr rest = tm_buffer_str(words), word; tm_str_split(&rest, 0, &word);)
    if (position++ >= 2) tm_append_shell_word(&command, word);
  arrfree(words);
  return command;
}

// Later lines are indented like the first.
static void write_field(const char *name, const char *text) {
  for (TmStr rest = tm_str(text), line; tm_str_split(&rest, '\n', &line); name = "") {
    if (strlen(name) > NAME_WIDTH) printf("  %s\n", name), name = "";
    if (line.len) printf("  %-*s ", NAME_WIDTH, name);
    tm_write_plain(stdout, line);
    putchar('\n');
  }
}

static char *headline(const TmVerifyJob *job, const TmVerdict *verdict) {
  char *text = NULL;
  if (verdict->function) tm_appendf(&text, "%s: ", verdict->function);
  if (verdict->kind != TM_SAME) {
    tm_appendf(&text, "%s: %s", kind_names[verdict->kind], verdict->reason);
  } else if (job->mode == TM_SHOW_RESULTS) {
    tm_appendf(&text, "ran");
  } else {
    tm_appendf(&text, "same on %d input%s", verdict->inputs, verdict->inputs == 1 ? "" : "s");
    if (verdict->tolerance > 0) tm_appendf(&text, ", within %g", verdict->tolerance);
  }
  return text;
}

static bool is_of(const TmLayoutVerdict *layout, const TmLayoutVerdict *other) {
  return strcmp(layout->tensor, other->tensor) == 0;
}

// The gravest of the verdicts on a tensor's layouts; NULL unless `first` is the first of them.
static const TmLayoutVerdict *gravest_from(const TmVerdict *verdict, const TmLayoutVerdict *first) {
  const TmLayoutVerdict *gravest = first;
  TM_EACH(layout, verdict->layouts) {
    if (is_of(layout, first) && layout < first) return NULL;
    if (is_of(layout, first) && layout->kind > gravest->kind) gravest = layout;
  }
  return gravest;
}

// As in "x: differs when it is transposed, has gaps; same when it is offset".
static void write_tensors(const TmVerdict *verdict) {
  TM_EACH(first, verdict->layouts) {
    const TmLayoutVerdict *gravest = gravest_from(verdict, first);
    if (!gravest) continue;
    char *text = NULL;
    tm_appendf(&text, "%s:", first->tensor);
    for (int kind = gravest->kind, count = 0; kind >= 0; kind--, count = 0)
      TM_EACH(layout, verdict->layouts) {
        if (!is_of(layout, first) || (int)layout->kind != kind) continue;
        if (!count++)
          tm_appendf(&text, "%s %s when it", kind < (int)gravest->kind ? ";" : "",
                     layout_kind_names[kind]);
        tm_appendf(&text, count > 1 ? ", %s" : " %s", layout->layout);
      }
    write_field(first == verdict->layouts ? "by tensor" : "", text);
    arrfree(text);
  }
}

static void write_text(const TmOptions *options, const TmVerifyJob *job, const TmVerdict *verdict,
                       bool whole) {
  char *text = headline(job, verdict);
  tm_write_plain(stdout, tm_str(verdict->path));
  if (verdict->line) printf(":%u", verdict->line);
  printf(": %s", options->color
                     ? (const char *[]){"\033[32m", "\033[1;33m", "\033[1;31m"}[verdict->kind]
                     : "");
  tm_write_plain(stdout, tm_buffer_str(text));
  puts(options->color ? "\033[0m" : "");
  arrfree(text);
  if (!whole) return;
  TM_EACH(line, verdict->example) write_field(line == verdict->example ? "input" : "", *line);
  for (const TmShownSide *side = verdict->sides; side < verdict->sides + 2; side++)
    if (side->result) write_field(side->name, side->result);
  if (verdict->picture) write_field("X = differs", verdict->picture);
  if (verdict->kind != TM_SAME) write_tensors(verdict);
  TM_EACH(note, verdict->notes) write_field("note", *note);
  if (verdict->kind != TM_DIFFERS) return;
  text = repeat_command(options, job, verdict);
  write_field("repeat with", text);
  putchar('\n');
  arrfree(text);
}

static json_t *text_or_null(const char *text) {
  return text ? tm_json_text(tm_str(text)) : json_null();
}

static json_t *list_of(const char **lines) {
  json_t *list = json_array();
  TM_EACH(line, lines) json_array_append_new(list, text_or_null(*line));
  return list;
}

static json_t *tensors_of(const TmVerdict *verdict) {
  json_t *tensors = json_array();
  TM_EACH(first, verdict->layouts) {
    const TmLayoutVerdict *gravest = gravest_from(verdict, first);
    if (!gravest) continue;
    json_t *layouts = json_array();
    TM_EACH(layout, verdict->layouts) {
      if (!is_of(layout, first)) continue;
      char *repeat = script_command(layout->script);
      json_array_append_new(layouts, json_pack("{s:s,s:s,s:o,s:o}", "layout", layout->layout,
                                               "verdict", layout_kind_names[layout->kind], "reason",
                                               text_or_null(layout->reason), "repeat",
                                               text_or_null(repeat)));
      arrfree(repeat);
    }
    json_array_append_new(tensors, json_pack("{s:o,s:s,s:o}", "tensor", text_or_null(first->tensor),
                                             "verdict", layout_kind_names[gravest->kind], "layouts",
                                             layouts));
  }
  return tensors;
}

static json_t *as_json(const TmOptions *options, const TmVerifyJob *job, const TmVerdict *verdict) {
  char *message = headline(job, verdict),
       *repeat = verdict->kind == TM_DIFFERS ? repeat_command(options, job, verdict) : NULL;
  json_t *results = json_array();
  for (const TmShownSide *side = verdict->sides; side < verdict->sides + 2; side++)
    if (side->result)
      json_array_append_new(results, json_pack("{s:s,s:o}", "side", side->name, "result",
                                               text_or_null(side->result)));
  json_t *item = json_pack("{s:o,s:I,s:o,s:s,s:o,s:o,s:i,s:f,s:o,s:o,s:o,s:o,s:o,s:o,s:o}", "path",
                           text_or_null(verdict->path), "line", (json_int_t)verdict->line,
                           "function", text_or_null(verdict->function), "verdict",
                           kind_names[verdict->kind], "message", text_or_null(message), "reason",
                           text_or_null(verdict->reason), "inputs", verdict->inputs, "tolerance",
                           verdict->tolerance, "seed", json_integer((json_int_t)job->seed), "input",
                           list_of(verdict->example), "results", results, "picture",
                           text_or_null(verdict->picture), "notes", list_of(verdict->notes),
                           "repeat", text_or_null(repeat), "tensors", tensors_of(verdict));
  arrfree(message);
  arrfree(repeat);
  return item;
}

TmStatus tm_report_verdicts(const TmOptions *options, const TmVerifyJob *job,
                            const TmVerdict *verdicts) {
  TmStr format = tm_str(options->reporter->name);
  size_t counts[TM_DIFFERS + 1] = {0}, written = 0, in_python = 0;
  TM_EACH(verdict, verdicts) {
    in_python += tm_language_of(verdict->path) == TM_PYTHON;
    counts[verdict->kind]++;
    if (tm_str_is(format, "json"))
      tm_write_json_item(stdout, as_json(options, job, verdict), &written);
    else
      write_text(options, job, verdict, tm_str_is(format, "text"));
  }
  if (tm_str_is(format, "json")) tm_end_json_array(stdout, written);
  fflush(stdout);
  if (verdicts && job->mode != TM_SHOW_RESULTS)
    fprintf(stderr, "%zu same, %zu differ%s, %zu inconclusive, on %s.\n", counts[TM_SAME],
            counts[TM_DIFFERS], counts[TM_DIFFERS] == 1 ? "s" : "", counts[TM_INCONCLUSIVE],
            job->mode == TM_COMPARE_LIBRARIES ? "the reference runtime and libtorch"
            : in_python == arrlenu(verdicts)  ? "PyTorch"
            : job->libtorch                   ? "libtorch"
            : in_python                       ? "the reference runtime and PyTorch"
                                              : "the reference runtime");
  return counts[TM_DIFFERS] ? TM_FINDINGS : counts[TM_INCONCLUSIVE] ? TM_FAILED : TM_CLEAN;
}
