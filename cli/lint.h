// What `check` and `fix` share.
#pragma once

#include "cli/commands.h"

#define TM_LINT_FLAGS                                                                              \
  "  --select A,B      Run only these rules (see `tensormod rules`)\n"                             \
  "  --ignore A,B      Do not run these rules\n"                                                   \
  "  --torch X.Y       The release whose behaviour the code relies on (default: current).\n"       \
  "                    Below 1.5 an omitted format meant Contiguous; since, Preserve\n"            \
  "  --assume-strided  Promise that only ordinary dense tensors reach the code\n"                  \
  "  --unsafe-fixes    Allow fixes that may change behaviour\n"                                    \
  "  --spelling NAME   The format to write: preserve, contiguous, legacy, or a C++ name\n"         \
  "                    such as LEGACY_CONTIGUOUS_MEMORY_FORMAT\n"                                  \
  "  --format NAME     text (default), concise or json\n"                                          \
  "  --color WHEN      auto (default), always or never\n"                                          \
  "  -p DIR            Where compile_commands.json is\n"                                           \
  "  --clang WHEN      When to ask libclang: auto (default), always or never\n"                    \
  "  -j N              How many threads (default: one for each core)\n"                            \
  "\n"                                                                                             \
  "Exit status: 0 if nothing is left to find, 1 if findings remain, 2 on an error.\n"

TmStatus tm_run_lint(const TmOptions *options, TmOutcome outcome);
