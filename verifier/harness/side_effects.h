// What a call does besides returning: what it prints, and the random numbers that it uses up.
#pragma once

#include "values.h"

#include <cstdio>
#include <iostream>
#include <sstream>
#include <unistd.h>

namespace tmv {

// Empties the file behind a standard stream, and returns what it held.
inline std::string take_printed(int stream) {
  std::cout.flush();
  std::fflush(nullptr);
  std::string printed(std::max<off_t>(lseek(stream, 0, SEEK_CUR), 0), 0);
  if (printed.empty()) return printed;
  printed.resize(std::max<ssize_t>(pread(stream, &printed[0], printed.size(), 0), 0));
  if (ftruncate(stream, 0) == 0) lseek(stream, 0, SEEK_SET);
  return printed;
}

// libtorch starts a logged line with its level, the time and its place in the source, as in
// "[W102 11:06 a.cpp:3] ". With glog, the opening bracket is missing.
inline std::string without_stamps(const std::string &text) {
  std::string plain;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    size_t level = line[0] == '[', end = line.find("] ");
    bool stamped = end != std::string::npos && std::strchr("IWE", line[level]) &&
                   std::strchr(" 0123456789", line[level + 1]);
    plain += (stamped ? line[level] + line.substr(end + 1) : line) + (lines.eof() ? "" : "\n");
  }
  return plain;
}

inline void add_side_effects(Reply &reply) {
  std::string output = take_printed(STDOUT_FILENO);
  std::string errors = without_stamps(take_printed(STDERR_FILENO));
  double drawn = at::rand({1}).item<float>() + static_cast<double>(std::rand());
  auto add = [&](TmDatumKind kind, const char *label, TmrDtype type, const std::string &data) {
    reply.add_data(kind, label, type, data).marks = TM_MARK_SIDE_EFFECT;
  };
  add(TM_DATUM_TEXT, "the output", TMR_UINT8, output);
  add(TM_DATUM_TEXT, "the error output", TMR_UINT8, errors);
  add(TM_DATUM_NUMBER, "the next random number", TMR_DOUBLE,
      {reinterpret_cast<const char *>(&drawn), sizeof drawn});
}

} // namespace tmv
