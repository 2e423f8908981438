// A differential test is one program, built twice: against PyTorch with -DORACLE, and against the
// runtime. The oracle writes what each step did to standard output, and the other compares:
//
//   oracle FIRST_SEED COUNT | replay FIRST_SEED COUNT
//
// It is C++14, for PyTorch 1.1.
#pragma once

#include <ATen/ATen.h>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <random>
#include <sstream>
#include <string>
#include <vector>

namespace differential {

using Ints = std::vector<int64_t>;

// What is known after a step. Only `facts` and `values` are compared.
struct Observation {
  std::string facts;
  std::vector<double> values;
  double tolerance = 0;
  std::string error;
};

inline void write_bytes(const void *data, size_t size) {
  std::fwrite(&size, sizeof size, 1, stdout);
  if (size) std::fwrite(data, 1, size, stdout);
}

template <class List> bool read_bytes(List &list) {
  size_t size = 0;
  bool complete = std::fread(&size, sizeof size, 1, stdin) == 1;
  list.resize(size / sizeof list[0]);
  return complete && (size == 0 || std::fread(&list[0], 1, size, stdin) == size);
}

inline bool close(double a, double b, double tolerance) {
  if (!std::isfinite(a) || !std::isfinite(b)) return a == b || (std::isnan(a) && std::isnan(b));
  return std::abs(a - b) <= tolerance * (1 + std::abs(b));
}

// One seeded sequence: its random choices, and the comparison of its steps.
class Trace {
public:
  explicit Trace(uint64_t seed) : seed_(seed), random_(seed) {}

  int64_t between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random_() % static_cast<uint64_t>(most - least + 1));
  }
  bool one_in(int n) { return between(1, n) == 1; }
  template <class T> T pick(const std::vector<T> &options) {
    return options[between(0, static_cast<int64_t>(options.size()) - 1)];
  }

  // Adds to the story that a mismatch prints, and hands the value on.
  template <class T> T say(T value) {
    story_ << ' ' << value;
    return value;
  }

  // Runs a step; returns whether it threw. A tmr::Fault ends the program.
  bool attempt(const std::string &name, const std::function<void()> &step, Observation &seen) {
    story_ << "\n  " << name;
    try {
      step();
    } catch (const c10::Error &error) {
      seen.error = error.what_without_backtrace();
    } catch (const std::runtime_error &error) {
      seen.error = error.what();
    } catch (const std::logic_error &error) {
      seen.error = error.what();
    }
    seen.facts += seen.error.empty() ? "returned" : "threw";
    return !seen.error.empty();
  }

  void record(const Observation &seen) {
#ifdef ORACLE
    write_bytes(seen.facts.data(), seen.facts.size());
    write_bytes(seen.values.data(), seen.values.size() * sizeof(double));
    write_bytes(seen.error.data(), seen.error.size());
#else
    if (!next_expected()) return report("PyTorch took fewer steps", "", "");
    if (seen.facts != expected_.facts || seen.values.size() != expected_.values.size())
      return report("facts differ", seen.facts + " " + seen.error,
                    expected_.facts + " " + expected_.error);
    for (size_t i = 0; i < seen.values.size(); i++)
      if (!close(seen.values[i], expected_.values[i], seen.tolerance))
        return report("value " + std::to_string(i) + " differs: " + seen.facts,
                      std::to_string(seen.values[i]), std::to_string(expected_.values[i]));
#endif
  }

  void finish() {
#ifdef ORACLE
    record({});
#else
    while (next_expected())
      if (!failed_) report("PyTorch took more steps", "", "");
#endif
  }

  bool failed() const { return failed_; }

private:
  bool next_expected() {
    if (ended_) return false;
    if (!read_bytes(expected_.facts) || !read_bytes(expected_.values) ||
        !read_bytes(expected_.error)) {
      report("the oracle's output ended early", "", "");
      std::exit(2);
    }
    ended_ = expected_.facts.empty();
    return !ended_;
  }

  void report(const std::string &what, const std::string &here, const std::string &there) {
    failed_ = true;
    std::printf("seed %llu:%s\n%s\n  runtime: %s\n  PyTorch: %s\n\n",
                static_cast<unsigned long long>(seed_), story_.str().c_str(), what.c_str(),
                here.c_str(), there.c_str());
  }

  uint64_t seed_;
  std::mt19937_64 random_;
  std::ostringstream story_;
  Observation expected_;
  bool ended_ = false, failed_ = false;
};

// `sequence` returns the number of steps that it took.
inline int run(int argc, char **argv, int (*sequence)(Trace &)) {
  if (argc != 3) {
    std::fprintf(stderr, "usage: %s FIRST_SEED COUNT\n", argv[0]);
    return 2;
  }
  uint64_t first = std::strtoull(argv[1], nullptr, 10), count = std::strtoull(argv[2], nullptr, 10);
  unsigned long long sequences = 0, steps = 0, mismatches = 0;
  for (; sequences < count; sequences++) {
    Trace trace(first + sequences);
    steps += sequence(trace);
    trace.finish();
    mismatches += trace.failed();
  }
#ifndef ORACLE
  std::printf("%llu sequences, %llu steps, %llu mismatches\n", sequences, steps, mismatches);
#endif
  return mismatches > 0 || steps == 0;
}

} // namespace differential
