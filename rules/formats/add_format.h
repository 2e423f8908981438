// Adds a memory format to a call: shared by the rules that find one missing or wrong.
#pragma once

#include "analyzer/meaning/names.h"
#include "rules/engine/rule.h"

// The format that a call gets under `release` when it names none.
TmSpelling tm_default_spelling(TmRelease release);
// Reads a user's choice, such as "legacy" or "torch::MemoryFormat::Preserve", which it borrows.
bool tm_parse_spelling(const char *text, TmSpelling *spelling, TmError *err);

// Writes the format into the call, in place of `argument.node` if that is a null or a format.
void tm_write_format(TmLint *lint, TmFix *fix, const TmNode *call, TmCallee callee,
                     TmFormatArgument argument, TmSpelling spelling);
TmSiteFacts tm_facts_of_call(TmLint *lint, const TmNode *call);
// Lowers the grade unless the call's tensor is shown to be strided.
void tm_judge_tensor_kind(TmFix *fix, const TmSiteFacts *facts);
// Reports the call unless it has a format, with a fix that keeps its behaviour. Returns the
// finding.
TmFinding *tm_report_missing_format(TmLint *lint, const TmNode *call, TmCallee callee);

// For sift: Python that never says `torch`, and a `clone` that is not called, hold nothing.
void tm_sift_tensor_calls(TmSieve sieve);
// For is_worth_parsing: the format that the call's own tokens plainly name, or NULL.
const TmToken *tm_named_format(const TmUnit *unit, const TmToken *name);
// Likewise: whether the name is called through NumPy or its like.
bool tm_is_numpy_call(const TmUnit *unit, const TmToken *name);
