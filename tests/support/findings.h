// Sample code and short checks for the tests of the command line.
#pragma once

#include "base/json.h"
#include "tests/support/scratch.h"

// Each has one like-missing-format finding, on its first line, with a safe fix.
#define CPP_FUNCTION(name)                                                                         \
  "void " name "(at::Tensor x) { auto y = at::zeros_like(x); y.data_ptr(); }\n"
#define PYTHON_CALL "y = torch.zeros_like(torch.ones(2))"

#define GIT_INIT                                                                                   \
  "git init -q -b main . && git config user.name Tester && git config user.email t@example.org"
#define GIT_COMMIT "git add -A && git commit -qm step"

// The findings of `check FLAGS`, as "path:line path:line".
const char *places(const char *flags);
// Fails the test unless `text` is JSON. Lives until the next call.
json_t *parsed(const char *text);
// Follows keys and indices, as in "runs.0.tool". Numbers and booleans come back as text.
const char *field(json_t *value, const char *steps);
