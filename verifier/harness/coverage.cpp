// What the compiler calls in each basic block and comparison of the code under test. This is the
// runner's hot path, and the only part of it that is optimised.
#include "coverage.h"

#include <cstring>
#include <unistd.h>

namespace tmv {

TmWire *wire;
uintptr_t code_start;

void note_comparison(uint64_t a, uint64_t b) {
  if (a == b || !wire || (a | b) > TM_LARGEST_CLUE) return;
  TmClues &clues = wire->clues;
  int32_t *pair = clues.unequal[clues.count++ % TM_MOST_CLUES];
  pair[0] = static_cast<int32_t>(a);
  pair[1] = static_cast<int32_t>(b);
}

} // namespace tmv

extern "C" {

void __sanitizer_cov_trace_pc() {
  TmWire *wire = tmv::wire;
  if (!wire) return;
  // Other libraries lie at random distances, but always a whole number of pages away.
  uintptr_t place = reinterpret_cast<uintptr_t>(__builtin_return_address(0)) - tmv::code_start;
  if (place >> 22) place %= 4096;
  uint8_t &runs = wire->coverage[(place * 0x9E3779B1U >> 12) % TM_COVERAGE_BYTES];
  runs += runs < UINT8_MAX;
  if (++wire->blocks <= wire->most_blocks) return;
  wire->ending = TM_HUNG;
  wire->reply_bytes = 0;
  std::strcpy(wire->message, "it ran for too long");
  _exit(tmv::status_to_restart);
}

#define TMV_COMPARISON(bytes, Integer)                                                             \
  void __sanitizer_cov_trace_cmp##bytes(Integer a, Integer b) { tmv::note_comparison(a, b); }      \
  void __sanitizer_cov_trace_const_cmp##bytes(Integer a, Integer b) { tmv::note_comparison(a, b); }
TMV_COMPARISON(1, uint8_t)
TMV_COMPARISON(2, uint16_t)
TMV_COMPARISON(4, uint32_t)
TMV_COMPARISON(8, uint64_t)
void __sanitizer_cov_trace_cmpf(float, float) {}
void __sanitizer_cov_trace_cmpd(double, double) {}

// `cases` holds their count, their width and then their values.
void __sanitizer_cov_trace_switch(uint64_t value, const uint64_t *cases) {
  for (uint64_t i = 0; i < cases[0]; i++)
    if (cases[2 + i] == value) return;
  if (cases[0]) tmv::note_comparison(value, cases[2 + value % cases[0]]);
}
}
