// Python for the tests of `verify`.
#pragma once

#include "tests/support/scratch.h"
#include "tests/support/torch.h"

// `flat` reads a tensor as a kernel that ignores strides does, and `put_flat` writes one so.
#define KERNELS                                                                                    \
  "import ctypes, torch\n"                                                                         \
  "def put_flat(to, x):\n"                                                                         \
  "    ctypes.memmove(to.data_ptr(), x.data_ptr(), x.numel() * x.element_size())\n"                \
  "    return to\n"                                                                                \
  "def flat(x):\n"                                                                                 \
  "    return put_flat(x.new_empty(x.shape), x)\n"

// Debian's PyTorch has neither Triton nor `custom_op`.
static inline void need_python(const char *statement) {
  if (shell(TORCH_PYTHON " -c '%s'", statement).status == 0) return;
  print_message("Skipped, since `%s` fails. See TENSORMOD_TEST_TORCH.\n", statement);
  skip();
}
