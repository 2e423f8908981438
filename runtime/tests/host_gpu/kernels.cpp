// The CUDA back end as plain C++. This folder's headers are found first.
// NOLINTBEGIN(bugprone-suspicious-include)
#include <backend.cu>
#include <copy.cu>
#include <map.cu>
#include <rows.cu>
#include <search.cu>
#include <transpose.cu>
// NOLINTEND(bugprone-suspicious-include)
