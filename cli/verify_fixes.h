// `fix --verify`.
#pragma once

#include "cli/options.h"

// Call between tm_run_job and tm_run_save. Each changed file that does not verify as the same
// loses its edits and gets a problem that says why. Verify's own flags are read if the command
// has them: see TM_BUILD_OWN_FLAGS.
void tm_verify_fixes(TmRun *run, const TmOptions *options);
