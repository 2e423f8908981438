// What the runner shares with its hooks.
#pragma once

#include "wire.h"

namespace tmv {

constexpr int status_to_restart = 121;

extern TmWire *wire;
extern uintptr_t code_start; // of the library under test

void note_comparison(uint64_t a, uint64_t b);

} // namespace tmv
