// The real PyTorch that tests build and run against: Debian's, unless the environment names
// another.
#pragma once

// Shell words. $TENSORMOD_TEST_TORCH is a folder with `include` and `bin/python3`.
#define TORCH_ROOT "\"${TENSORMOD_TEST_TORCH:-/usr}\""
#define TORCH_PYTHON TORCH_ROOT "/bin/python3"
// Headers from 2.14 on need C++20, and those before take it.
#define TORCH_COMPILER "LC_ALL=C CPATH=" TORCH_ROOT "/include c++ -std=c++20 -w"
