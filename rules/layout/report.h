// What the rules on layout share: the wording of a bug, and its fix.
#pragma once

#include "rules/engine/rule.h"

// Reports the file's bugs of one kind.
void tm_report_layout_bugs(TmLint *lint, TmBugKind kind);
// Writes the finding's help and fix. `site` is the bug's place in `lint->unit`, or NULL.
void tm_mend_layout_bug(TmLint *lint, const TmBug *bug, const TmNode *site, TmFinding *finding);
