// Writes random programs from a grammar file, such as those in tests/programs/.
//
// `== name` starts a rule, and each line after it is one alternative. `| ` goes on with the
// alternative above on a new line, and `3* ` makes one three times as likely. `$name` is replaced
// by an alternative of that rule, at the indentation of its line. Deep in a program, one that has a
// `$` gives way to the rule's first, which must lead to an end. Lines that start with `//` are
// comments.
#pragma once

// Writes programs/0.EXTENSION and so on, from the rule `program` of tests/programs/NAME.grammar.
// They are the same each time, unless $TENSORMOD_TEST_SEED asks for others.
void put_programs(const char *name, const char *extension, int count);
// Fails unless `check` and `fix` end cleanly on them, with every rule, and all of them parse.
void expect_programs_to_end_cleanly(void);
// Copies them to `folder`, and runs `fix` there.
void fix_programs(const char *folder, const char *flags);
