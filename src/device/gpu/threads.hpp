// What all kernels assume of their threads.
#pragma once

#include "papilio/kernel/ring/lane.hpp"

namespace papilio::gpu {

using kernel::detail::load_wide;
using kernel::detail::store_wide;
using math::i64;
using math::u32;
using math::u64;

/// log2 of the threads in a warp, or a sub-group.
inline constexpr int warp_bits = 5;
/// The threads in a block of a kernel that loops over cells.
inline constexpr int cell_threads = 256;

/// How many threads of a kernel should fit one multiprocessor together, which caps a thread's registers. A
/// kernel says so in a member of this name, unless one block is enough. Where it has a shape, this is the
/// number that suits all shapes.
template <class Kernel>
inline constexpr int resident_threads = cell_threads;
template <class Kernel>
  requires requires { Kernel::resident_threads; }
inline constexpr int resident_threads<Kernel> = Kernel::resident_threads;

/// Takes the lowest digit off a number.
PAPILIO_KERNEL u32 take_digit(u32& rest, u32 base) {
  const u32 digit = rest % base;
  rest /= base;
  return digit;
}

/// A kernel's place in device/gpu/kernels.hpp.
enum class Kind : int {};

}  // namespace papilio::gpu
