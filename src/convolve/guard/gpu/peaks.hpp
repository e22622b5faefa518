// How a GPU's passes record the peaks that the guard reads.
//
// A magnitude is kept as a key: the bits of a float, or the high word of a double. Keys compare as the
// magnitudes do, with NaN above infinity, so atomic maxima gather them.
#pragma once

#include "device/gpu/threads.hpp"
#include "papilio/kernel/atomic.hpp"

namespace papilio::gpu {

/// Some of the words at the start of a workspace: the length of the stencil's queue, the flag that asks for
/// any tile in float64, and the flag that tells of any tile that the sieve has left to the review.
inline constexpr int queue_length = 32;
inline constexpr int doubles_flag = 34;
inline constexpr int review_flag = 35;
/// After the flags, a word for each tile in float64 asks for it.
inline constexpr int first_gate = 64;

/// The stencil's tiles that hold marked cells. Tile t belongs to bucket t modulo `buckets`.
struct StencilQueue {
  u32* length;
  /// A word for each bucket, which is set once it is queued, and then the queue. All start as zero.
  u32* words;
  u32 buckets;

  PAPILIO_KERNEL void add(u32 tile) const {
    constexpr auto relaxed = kernel::MemoryOrder::relaxed;
    u32* const is_queued = words + tile % buckets;
    if (kernel::atomic_exchange<relaxed>(is_queued, 1) == 0)
      words[buckets + kernel::atomic_add<relaxed>(length, 1)] = tile % buckets;
  }
  [[nodiscard]] PAPILIO_KERNEL u32 bucket_at(u32 place) const { return words[buckets + place]; }
};

/// For one item of one tile. All start as zero.
struct TilePeaks {
  u32 signal;
  u32 result;
  /// The complement of the key of the least magnitude that was written.
  u32 least;
  /// Its bit `unsettled` is set if the sieve has left a cell in doubt, and bit 0 if the signal has a NaN.
  u32 has_nan;
  static constexpr u32 unsettled = 2;
};

template <class Real>
inline constexpr u32 infinite_key = sizeof(Real) == 4 ? 0x7f800000 : 0x7ff00000;

template <class Real>
PAPILIO_KERNEL u32 key_of(Real x) {
  using Bits = kernel::detail::Conditional<sizeof(Real) == 4, u32, u64>;
  return u32(kernel::detail::bit_cast<Bits>(x) >> (8 * sizeof(Real) - 32)) & 0x7fffffff;
}

/// The least magnitude that has this key.
template <class Real>
PAPILIO_KERNEL double magnitude_of(u32 key) {
  if constexpr (sizeof(Real) == 4) return kernel::detail::bit_cast<float>(key);
  return kernel::detail::bit_cast<double>(u64{key} << 32);
}

PAPILIO_KERNEL void raise_key(u32* peak, u32 key) {
  if (key != 0) kernel::atomic_max<kernel::MemoryOrder::relaxed>(peak, key);
}

}  // namespace papilio::gpu
