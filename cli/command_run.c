#include "cli/verify_job.h"

enum { INPUTS_TO_CHOOSE_FROM = 50 };

static TmStatus run(const TmOptions *options) {
  TmError err;
  TmJobPlan plan;
  TmVerification verification = {0};
  bool ok = tm_plan_job(&plan, options, TM_SHOW_RESULTS, &err) &&
            (options->operand_count || tm_fail(&err, "name the files to run"));
  plan.job.inputs = INPUTS_TO_CHOOSE_FROM;
  for (size_t i = 0; ok && i < options->operand_count; i++)
    ok = tm_add_versions(&plan, options->operands[i], options->operands[i], &options->settings,
                         &err);
  ok = ok && (plan.job.function || tm_exec_main(&plan.job, &err)) &&
       tm_verify(&plan.job, &verification, &err);
  TmStatus status =
      ok ? tm_report_verdicts(options, &plan.job, verification.verdicts) : tm_complain(err.message);
  tm_verification_free(&verification);
  tm_job_plan_free(&plan);
  return status;
}

const TmCliCommand tm_command_run = {
    "run", "Build and run code on the reference runtime",
    "Usage: tensormod run [FLAGS] FILE...\n"
    "\n"
    "Builds the files together. If one has a `main`, that runs, with standard output and the exit\n"
    "status to itself. Otherwise each function and operator is shown on an input that it accepts.\n"
    "\n"
    "  --torch X.Y       The release whose defaults apply (default: current)\n" TM_BUILD_FLAGS
    "  --format NAME     text (default) or json\n"
    "  -p DIR            Take include folders and macros from compile_commands.json there\n",
    run, TM_BUILD_OWN_FLAGS};
