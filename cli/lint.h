// What `check` and `fix` share.
#pragma once

#include "cli/commands.h"

#define TM_LINT_FLAGS                                                                              \
  "  --select A,B      Run only these rules or groups (see `tensormod rules`)\n"                   \
  "  --extend-select A,B\n"                                                                        \
  "                    Run these rules too\n"                                                      \
  "  --ignore A,B      Do not run these rules\n"                                                   \
  "  --rules FILE      Add the rules of this YAML file; can be repeated\n"                         \
  "  --torch X.Y       The release whose behaviour the code relies on (default: current).\n"       \
  "                    Below 1.5 an omitted format meant Contiguous; since, Preserve\n"            \
  "  --assume-strided  Promise that only ordinary dense tensors reach the code\n"                  \
  "  --unsafe-fixes    Allow fixes that may change behaviour\n"                                    \
  "  --views-of-parameters\n"                                                                      \
  "                    Have view-may-throw report the parameters of entry points too\n"            \
  "  --spelling NAME   The format to write: preserve, contiguous, legacy, or a C++ name\n"         \
  "                    such as LEGACY_CONTIGUOUS_MEMORY_FORMAT\n"                                  \
  "  --config FILE     Use this configuration, not the nearest .tensormod.yaml\n"                  \
  "  --no-config       Use no configuration\n"                                                     \
  "  --exclude A,B     Skip the paths that match these patterns\n"                                 \
  "  --baseline FILE   Leave out the findings that this baseline lists\n"                          \
  "  --no-baseline     Use no baseline, though the configuration names one\n"                      \
  "  --since REV       Leave out the findings on lines unchanged since this git revision\n"        \
  "  --shard I/N       Take part I of N of the files, with I from 1\n"                             \
  "  --stdin-filename FILE\n"                                                                      \
  "                    Read this file's text from standard input\n"                                \
  "  --format NAME     text (default), concise, json, sarif, github or gitlab\n"                   \
  "  --statistics      Count each rule's findings instead of listing them\n"                       \
  "  --fail-on LEVEL   The least severity that fails: warning (default) or error\n"                \
  "  --color WHEN      auto (default), always or never\n"                                          \
  "  -p DIR            Where compile_commands.json is\n"                                           \
  "  --clang WHEN      When to ask libclang: auto (default), always or never\n"                    \
  "  --time-limit N    Give up on a file after this many seconds of CPU (default: 30)\n"           \
  "  -j N              How many threads (default: one for each core)\n"                            \
  "\n"                                                                                             \
  "Exit status: 0 if nothing is left to find, 1 if findings remain, 2 on an error.\n"
#define TM_LINT_OWN_FLAGS "statistics stdin-filename="

// Checks or fixes in memory what the command line names. Returns false with `err` set if that
// cannot start. Free the run either way.
bool tm_run_lint(const TmOptions *options, bool fixes, TmRun *run, TmError *err);
// Writes the findings in the chosen format.
void tm_write_findings(const TmOptions *options, const TmRun *run, FILE *stream);
