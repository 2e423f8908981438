// `merge`: joins the shards' reports into what one run would have printed.
#include "base/files.h"
#include "cli/commands.h"

#include <errno.h>

typedef struct {
  const char *path;
  size_t order; // a file's findings all come from one report, and keep their order
  json_t *value;
} Item;

typedef struct {
  const char *kind;         // of the reports so far, or NULL if they were all empty
  Item *items;              // stb_ds array
  json_t *rules, *problems; // of SARIF logs
} Merger;

static json_t *at(json_t *value, const char *steps) {
  for (TmStr rest = tm_str(steps), step; tm_str_split(&rest, '.', &step);)
    value = tm_str_is(step, "0") ? json_array_get(value, 0)
                                 : json_object_getn(value, step.at, step.len);
  return value;
}

static bool add_item(Merger *merger, json_t *value, const char *path_steps) {
  const char *path = json_string_value(at(value, path_steps));
  if (path) arrput(merger->items, ((Item){path, arrlenu(merger->items), json_incref(value)}));
  return path;
}

static void add_sarif_run(Merger *merger, json_t *run) {
  size_t index;
  json_t *value;
  json_array_foreach(at(run, "tool.driver.rules"), index, value)
    json_object_set(merger->rules, tm_json_get(value, "id"), value);
  json_array_extend(merger->problems, at(run, "invocations.0.toolExecutionNotifications"));
}

static bool add_report(Merger *merger, const char *path, json_t *report, TmError *err) {
  json_t *run = json_array_size(at(report, "runs")) == 1 ? at(report, "runs.0") : NULL,
         *items = run ? at(run, "results") : report, *item;
  bool is_gitlab = at(report, "0.check_name"), ok = json_is_array(items);
  const char *kind = run                    ? "sarif"
                     : is_gitlab            ? "gitlab"
                     : at(report, "0.rule") ? "json"
                     : at(report, "0")      ? "verify"
                                            : NULL;
  size_t index;
  json_array_foreach(items, index, item)
    ok = ok && add_item(merger, item,
                        run         ? "locations.0.physicalLocation.artifactLocation.uri"
                        : is_gitlab ? "location.path"
                                    : "path");
  if (!ok) return tm_fail(err, "%s is no report of tensormod's", path);
  if (kind && merger->kind && strcmp(kind, merger->kind) != 0)
    return tm_fail(err, "%s is a %s report, but those before it are %s reports", path, kind,
                   merger->kind);
  if (kind) merger->kind = kind;
  if (run) add_sarif_run(merger, run);
  return true;
}

static bool read_report(Merger *merger, const char *path, TmError *err) {
  char *text = NULL;
  json_error_t error;
  json_t *report = NULL;
  if (!tm_read_file(path, &text))
    tm_fail(err, "cannot read %s: %s", path, strerror(errno));
  else if (!arrlen(text))
    tm_fail(err, "%s is empty: did its shard fail?", path);
  else if (!(report = json_loadb(text, arrlenu(text), JSON_ALLOW_NUL, &error)))
    tm_fail(err, "%s:%d: %s; merge takes json, sarif and gitlab reports", path, error.line,
            error.text);
  bool ok = report && add_report(merger, path, report, err);
  json_decref(report);
  arrfree(text);
  return ok;
}

static int compare_items(const void *left, const void *right) {
  const Item *a = left, *b = right;
  int order = strcmp(a->path, b->path);
  return order ? order : (a->order > b->order) - (a->order < b->order);
}

static void write_merged(const Merger *merger) {
  if (merger->kind && strcmp(merger->kind, "sarif") == 0) {
    json_t *results = json_array();
    TM_EACH(item, merger->items) json_array_append(results, item->value);
    tm_write_sarif_log(stdout, merger->rules, results, merger->problems);
    json_decref(results);
    return;
  }
  size_t count = 0;
  TM_EACH(item, merger->items) tm_write_json_item(stdout, json_incref(item->value), &count);
  tm_end_json_array(stdout, count);
}

static TmStatus merge(const TmOptions *options) {
  Merger merger = {.rules = json_object(), .problems = json_array()};
  TmError err;
  bool ok = options->operand_count || tm_fail(&err, "merge needs the reports' paths");
  for (size_t i = 0; ok && i < options->operand_count; i++)
    ok = read_report(&merger, options->operands[i], &err);
  TM_SORT(merger.items, compare_items);
  if (ok) write_merged(&merger);
  TM_EACH(item, merger.items) json_decref(item->value);
  arrfree(merger.items);
  json_decref(merger.rules);
  json_decref(merger.problems);
  return ok ? TM_CLEAN : tm_complain(err.message);
}

const TmCliCommand tm_command_merge = {
    "merge", "Join the reports of several shards",
    "Usage: tensormod merge REPORT...\n"
    "\n"
    "Prints one report, in the order of an unsharded run. The reports are all in one format: "
    "json,\n"
    "sarif or gitlab. The other formats and baselines are joined with `cat`.\n"
    "\n"
    "Exit status: 0 if the reports were joined, whatever they hold; 2 on an error.\n",
    merge, ""};
