#include "cli/report.h"

typedef struct {
  const TmRule *rule;
  int findings, fixable, files;
  const TmRunFile *last_file;
} Row;

static int compare_rows(const void *left, const void *right) {
  const Row *a = left, *b = right;
  return a->findings != b->findings ? b->findings - a->findings
                                    : strcmp(a->rule->name, b->rule->name);
}

static Row *row_of(Row **rows, const TmRule *rule) {
  TM_EACH(row, *rows)
    if (row->rule == rule) return row;
  arrput(*rows, (Row){.rule = rule});
  return &arrlast(*rows);
}

void tm_write_statistics(const TmOutput *output, const TmRun *run, bool as_json) {
  Row *rows = NULL;
  TM_EACH(file, run->files)
    TM_EACH(finding, file->result.report.findings) {
      Row *row = row_of(&rows, finding->rule);
      row->findings++;
      row->fixable += tm_fix_applies(file->settings, &finding->fix);
      row->files += row->last_file != file;
      row->last_file = file;
    }
  TM_SORT(rows, compare_rows);
  size_t count = 0;
  if (rows && !as_json) fputs("findings  fixable  files  rule\n", output->stream);
  TM_EACH(row, rows) {
    if (as_json)
      tm_write_json_item(output->stream,
                         json_pack("{s:s, s:i, s:i, s:i}", "rule", row->rule->name, "count",
                                   row->findings, "fixable", row->fixable, "files", row->files),
                         &count);
    else
      fprintf(output->stream, "%8d %8d %6d  %s\n", row->findings, row->fixable, row->files,
              row->rule->name);
  }
  if (as_json) tm_end_json_array(output->stream, count);
  arrfree(rows);
}
