// Stands in for the real header, so that no Python is needed: the bindings are never run.
#pragma once

#include <torch/all.h>
#include <torch/library.h>

#include <pybind11/pybind11.h>

namespace py = pybind11;
