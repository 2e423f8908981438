// What `verify`, `run` and `fix --verify` share: from flags and files to a job.
#pragma once

#include "cli/commands.h"
#include "verifier/verify.h"

#define TM_BUILD_FLAGS                                                                             \
  "  --function NAME   Try only this function or operator\n"                                       \
  "  --hint TEXT       Say what inputs are like, as a `// verify:` comment does:\n"                \
  "                    'NAME: x = float[N, 3] in 0..1; k = 1..N'\n"                                \
  "  --seed N          Where the inputs start from (default: 1)\n"                                 \
  "  --device NAME     cpu (default), where CUDA kernels are emulated, or cuda\n"                  \
  "  --libtorch PREFIX Use the PyTorch whose include and lib folders are there\n"                  \
  "  --python PROGRAM  The Python that has PyTorch (default: python3, or the command's)\n"         \
  "  --include DIR     Look for the project's headers there too\n"                                 \
  "  --cxxflags FLAGS  More flags for the compiler and linker, split at spaces\n"
#define TM_BUILD_OWN_FLAGS "function= hint= seed= device= libtorch= python= include= cxxflags="

typedef struct {
  TmVerifyJob job;
  TmArena arena;
} TmJobPlan;

// Reads the flags. Free the plan either way.
bool tm_plan_job(TmJobPlan *plan, const TmOptions *options, TmVerifyMode mode, TmError *err);
void tm_job_plan_free(TmJobPlan *plan);

// Whether a file is of a kind that can be run in this mode.
bool tm_can_verify(const char *path, TmVerifyMode mode);
#define TM_CANNOT_VERIFY "only C++, CUDA and .py files can be verified"
// Adds two versions of a file. One version is given as the same path twice.
bool tm_add_versions(TmJobPlan *plan, const char *before, const char *after,
                     const TmSettings *settings, TmError *err);
// Adds a run's files, with their fixes, which stay the run's.
bool tm_add_run_files(TmJobPlan *plan, const TmRun *run, const TmOptions *options, TmError *err);

// Writes the verdicts in the chosen format and their counts, and picks the status.
TmStatus tm_report_verdicts(const TmOptions *options, const TmVerifyJob *job,
                            const TmVerdict *verdicts);
