// SARIF 2.1.0, for code scanning services and viewers.
#include "base/paths.h"
#include "cli/line_hashes.h"
#include "cli/report.h"
#include "cli/uri.h"

// Viewers make links of brackets.
static void append_escaped(char **buffer, const char *text) {
  for (const char *at = text; *at; at++) {
    if (*at == '[' || *at == ']') tm_append(buffer, tm_str("\\"));
    tm_append(buffer, (TmStr){at, 1});
  }
}

// GitHub shows a related location only if the message links to it.
static json_t *linked_message(const char *text, const TmNote *notes) {
  char *escaped = NULL;
  append_escaped(&escaped, text);
  TM_EACH(note, notes) {
    tm_appendf(&escaped, "\nnote: [");
    append_escaped(&escaped, note->message);
    tm_appendf(&escaped, "](%d)", (int)(note - notes) + 1);
  }
  json_t *object = json_pack("{s:o}", "text", tm_json_text(tm_buffer_str(escaped)));
  arrfree(escaped);
  return object;
}

static json_t *message(const char *text) { return linked_message(text, NULL); }

static json_t *artifact(TmArena *arena, const char *portable_path) {
  return json_pack("{s:s, s:s*}", "uri", tm_path_to_uri(arena, portable_path), "uriBaseId",
                   portable_path[0] == '/' ? NULL : "%SRCROOT%");
}

static json_t *region(TmSource *source, TmSpan span) {
  TmPosition start = tm_source_position(source, span.start),
             end = tm_source_position(source, span.end);
  return json_pack("{s:i, s:i, s:i, s:i}", "startLine", start.line, "startColumn", start.column,
                   "endLine", end.line, "endColumn", end.column);
}

static json_t *related_locations(TmArena *arena, const TmFinding *finding) {
  json_t *locations = finding->notes ? json_array() : NULL;
  TM_EACH(note, finding->notes)
    json_array_append_new(
        locations,
        json_pack("{s:i, s:o, s:{s:o, s:{s:i, s:i}}}", "id", (int)(note - finding->notes) + 1,
                  "message", message(note->message), "physicalLocation", "artifactLocation",
                  artifact(arena, tm_portable_path(arena, note->path)), "region", "startLine",
                  note->position.line, "startColumn", note->position.column));
  return locations;
}

// A viewer applies a fix on one click, so only those that `fix` would apply are offered.
static json_t *fixes(const TmRunFile *file, const TmFinding *finding, json_t *place) {
  if (!tm_fix_applies(file->settings, &finding->fix)) return NULL;
  json_t *replacements = json_array();
  TmEdit *edits = NULL;
  tm_merge_edits(&edits, finding->fix.edits);
  TM_EACH(edit, edits)
    json_array_append_new(replacements,
                          json_pack("{s:o, s:{s:o}}", "deletedRegion",
                                    region(file->result.rewrite.current, edit->span),
                                    "insertedContent", "text", tm_json_text(tm_str(edit->text))));
  arrfree(edits);
  return json_pack("[{s:o, s:[{s:O, s:o}]}]", "description",
                   message(finding->help ? finding->help : finding->message), "artifactChanges",
                   "artifactLocation", place, "replacements", replacements);
}

// The summary and the first paragraph of the details, as one line.
static json_t *full_description(const TmRule *rule) {
  enum { LONGEST = 1000 }; // GitHub's limit
  const char *end = strstr(rule->details, "\n\n");
  TmStr first = {rule->details, end ? (size_t)(end - rule->details) : strlen(rule->details)};
  char *text = NULL;
  tm_appendf(&text, "%s%s", rule->summary, tm_str_ends(tm_str(rule->summary), ".") ? "" : ".");
  if (!tm_str_starts(first, "```") && arrlenu(text) + first.len < LONGEST)
    for (TmStr line; tm_str_split(&first, '\n', &line);) tm_appendf(&text, " %.*s", TM_FMT(line));
  json_t *description = json_pack("{s:o}", "text", tm_json_text(tm_buffer_str(text)));
  arrfree(text);
  return description;
}

static json_t *describe(const TmRule *rule) {
  return json_pack("{s:s, s:{s:s}, s:o, s:{s:o, s:o}, s:{s:s}}", "id", rule->name,
                   "shortDescription", "text", rule->summary, "fullDescription",
                   full_description(rule), "help", "text", tm_json_text(tm_str(rule->details)),
                   "markdown", tm_json_text(tm_str(rule->details)), "defaultConfiguration", "level",
                   tm_severity_name(rule->severity));
}

static void add_results(json_t *results, json_t *rules, const TmRunFile *file) {
  TmArena arena = {0};
  const char *path = tm_portable_path(&arena, file->path),
             **prints = tm_fingerprints(&arena, file, path);
  json_t *place = artifact(&arena, path);
  const char **lines = tm_line_hashes(&arena, tm_source_all(file->result.rewrite.current));
  const TmFinding *findings = file->result.report.findings;
  for (size_t i = 0; i < arrlenu(prints); i++) {
    const TmFinding *finding = &findings[i];
    const TmRule *rule = finding->rule;
    if (!json_object_get(rules, rule->name)) json_object_set_new(rules, rule->name, describe(rule));
    // In source order, since going back along a very long line is slow.
    json_t *where = region(file->result.rewrite.current, finding->span);
    json_array_append_new(
        results,
        json_pack("{s:s, s:s, s:o, s:[{s:{s:O, s:o}}], s:o*, s:o*, s:{s:s, s:s}}", "ruleId",
                  rule->name, "level", tm_severity_name(finding->severity), "message",
                  linked_message(tm_full_message(&arena, finding), finding->notes), "locations",
                  "physicalLocation", "artifactLocation", place, "region", where,
                  "relatedLocations", related_locations(&arena, finding), "fixes",
                  fixes(file, finding, place), "partialFingerprints", "tensormod/v1", prints[i],
                  "primaryLocationLineHash", lines[finding->position.line - 1]));
  }
  json_decref(place);
  arrfree(lines);
  arrfree(prints);
  tm_arena_free(&arena);
}

static void add_problem(json_t *notifications, const char *problem) {
  json_array_append_new(notifications,
                        json_pack("{s:s, s:o}", "level", "error", "message", message(problem)));
}

void tm_write_sarif_log(FILE *stream, json_t *rules, json_t *results, json_t *problems) {
  json_t *descriptions = json_array(), *rule;
  const char *name;
  json_object_foreach(rules, name, rule) json_array_append(descriptions, rule);
  json_t *log = json_pack("{s:s, s:s, s:[{s:{s:{s:s, s:s, s:o}}, s:[{s:b, s:O}], s:s, s:O}]}",
                          "$schema", "https://json.schemastore.org/sarif-2.1.0.json", "version",
                          "2.1.0", "runs", "tool", "driver", "name", "tensormod", "version",
                          TM_VERSION, "rules", descriptions, "invocations", "executionSuccessful",
                          !json_array_size(problems), "toolExecutionNotifications", problems,
                          "columnKind", "unicodeCodePoints", "results", results);
  char *text = json_dumps(log, JSON_COMPACT);
  fprintf(stream, "%s\n", text);
  free(text);
  json_decref(log);
}

void tm_write_sarif(const TmOutput *output, const TmRun *run) {
  json_t *results = json_array(), *rules = json_object(), *problems = json_array();
  TM_EACH(problem, run->list.problems) add_problem(problems, *problem);
  TM_EACH(file, run->files) {
    if (file->problem) add_problem(problems, file->problem);
    if (arrlen(file->result.report.findings)) add_results(results, rules, file);
  }
  tm_write_sarif_log(output->stream, rules, results, problems);
  json_decref(problems);
  json_decref(rules);
  json_decref(results);
}
