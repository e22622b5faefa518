// Two passes in one launch, where each thread keeps what the first has left in its registers for the second.
#pragma once

#include "device/gpu/threads.hpp"
#include "papilio/kernel/group.hpp"

namespace papilio::gpu {

/// Tile t of the first pass goes with tiles `parts` t to `parts` (t + 1) - 1 of the second. So an extension
/// takes its coefficients to each coset, and a product multiplies the spectrum of one input by that of the
/// other.
template <class First, class Second>
struct Fusion {
  u32 parts;
  /// Whether the second pass has no need of the first.
  bool skips_first;
  First first;
  Second second;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    typename First::Value kept[First::thread_points] = {};
    const u32 tile = u32(group.index());
    if (!skips_first) first.run_points(group, tile, kept, kept);
    PAPILIO_DETAIL_ROLLED
    for (u32 part = 0; part < (Second::has_parts ? parts : 1); ++part) {
      kernel::barrier(group);  // Other warps may still be reading shared memory.
      typename First::Value x[First::thread_points] = {};
      second.run_points(group, Second::has_parts ? tile * parts + part : tile, x, kept);
    }
  }
};

}  // namespace papilio::gpu
