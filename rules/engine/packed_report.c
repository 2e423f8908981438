#include "rules/engine/packed_report.h"

#include "base/packing.h"

static void pack_finding(char **buffer, const TmFinding *finding) {
  tm_put_count(buffer, tm_rule_position(tm_str(finding->rule->name)));
  TM_PUT(buffer, finding->severity);
  TM_PUT(buffer, finding->span);
  TM_PUT(buffer, finding->position);
  TM_PUT(buffer, finding->fix.grade);
  tm_put_text(buffer, finding->message);
  tm_put_text(buffer, finding->help);
  tm_put_text(buffer, finding->fix.reason);
  tm_put_count(buffer, arrlenu(finding->fix.edits));
  TM_EACH(edit, finding->fix.edits) {
    TM_PUT(buffer, edit->span);
    tm_put_text(buffer, edit->text);
  }
  tm_put_count(buffer, arrlenu(finding->notes));
  TM_EACH(note, finding->notes) {
    TM_PUT(buffer, note->position);
    tm_put_text(buffer, note->path);
    tm_put_text(buffer, note->message);
    tm_put_text(buffer, note->line);
  }
}

void tm_pack_report(char **buffer, const TmReport *report) {
  tm_put_count(buffer, report->undecided);
  TM_EACH(finding, report->findings) pack_finding(buffer, finding);
}

static TmFinding unpack_finding(TmStr *rest) {
  TmFinding finding = {.rule = tm_rules[tm_take_count(rest)]};
  TM_TAKE(rest, finding.severity);
  TM_TAKE(rest, finding.span);
  TM_TAKE(rest, finding.position);
  TM_TAKE(rest, finding.fix.grade);
  finding.message = tm_take_text(rest);
  finding.help = tm_take_text(rest);
  finding.fix.reason = tm_take_text(rest);
  for (uint32_t left = tm_take_count(rest); left; left--) {
    TmEdit *edit = arraddnptr(finding.fix.edits, 1);
    TM_TAKE(rest, edit->span);
    edit->text = tm_take_text(rest);
  }
  for (uint32_t left = tm_take_count(rest); left; left--) {
    TmNote *note = arraddnptr(finding.notes, 1);
    TM_TAKE(rest, note->position);
    note->path = tm_take_text(rest);
    note->message = tm_take_text(rest);
    note->line = tm_take_text(rest);
  }
  return finding;
}

TmReport tm_unpack_report(TmStr bytes) {
  TmReport report = {0};
  TmStr rest = {tm_copy(&report.arena, bytes), bytes.len};
  report.undecided = tm_take_count(&rest);
  while (rest.len) arrput(report.findings, unpack_finding(&rest));
  return report;
}
