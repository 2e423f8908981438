// Stands in for the real header, so that no Python is needed: the bindings are never run.
#pragma once

#include <c10/macros/Macros.h>

#ifndef C10_UNUSED
#define C10_UNUSED __attribute__((unused))
#endif
#include TMV_PYBIND11
