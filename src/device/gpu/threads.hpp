// What all kernels assume of their threads.
#pragma once

#include "base/lane.hpp"

namespace papilio::gpu {

using math::i64;
using math::u32;
using math::u64;

/// log2 of the threads in a warp, or a sub-group.
inline constexpr int warp_bits = 5;
/// The threads in a block of a kernel that loops over cells.
inline constexpr int cell_threads = 256;

/// A kernel's place in device/gpu/kernels.hpp.
enum class Kind : int {};

}  // namespace papilio::gpu
