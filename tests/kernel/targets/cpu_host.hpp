// Threads for the CPU probes.
#pragma once

#include "target.hpp"

namespace papilio::kernel_test {

/// Calls `body` with each index below `count`. Neighbouring indices go to different threads.
void on_threads(i64 count, const void* context, void (*body)(const void* context, i64 index));

}  // namespace papilio::kernel_test
