// Makes an index beyond a std::vector abort, since each version would find other things there. It
// must come before the C++ library's headers.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier)
#define _GLIBCXX_ASSERTIONS 1
#include <cstddef>

// That would also put std::string's code into the file, and its comparisons among the clues.
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE 1
// NOLINTEND(bugprone-reserved-identifier)
