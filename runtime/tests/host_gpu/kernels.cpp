// The CUDA back end as plain C++. This folder's launch.cuh and cuda_runtime.h are found first.
// NOLINTBEGIN(bugprone-suspicious-include)
#include <backend.cu>
#include <copy.cu>
#include <map.cu>
#include <rows.cu>
// NOLINTEND(bugprone-suspicious-include)
