// The twiddle tables of a network's steps.
#pragma once

#include <cstddef>
#include <vector>

#include "network/network.hpp"

namespace papilio::recipe {

/// Twiddle i of block j is entry (j, i) of the low table. Where a step has more blocks than that holds, it
/// is low (j % low_blocks, i) times high (j / low_blocks, i), so that tables grow as the root of the length.
///
/// The high table is row-major. The low one interleaves `lanes` blocks, for steps in which each lane has its
/// own block: entry (j, i) is at (j / lanes * radix + i) * lanes + j % lanes. A full table is a low one that
/// holds all blocks. If complex, it repeats until it has a multiple of `lanes` blocks.
struct TwiddleTable {
  /// The offsets of the two tables, in bytes.
  std::size_t low = 0;
  std::size_t high = 0;
  i64 low_blocks = 1;
};

/// On every device, a step of up to this many blocks has a full table. The error bound of exact convolution
/// relies on that.
inline constexpr i64 min_full_table_blocks = 256;

struct TwiddleFormat {
  int lanes = 1;
  /// Whether a row of complex lanes holds all its real parts and then its imaginary parts.
  bool planar = false;
  /// A step of up to this many blocks gets a full table.
  i64 full_table_blocks = 4096;

  /// Whether a low table of `blocks` blocks is too short for a step of `step_blocks`.
  [[nodiscard]] bool is_short(i64 blocks, i64 step_blocks) const {
    return step_blocks <= full_table_blocks || blocks % lanes != 0 || blocks < step_blocks / blocks;
  }
};

/// The bytes of a field ring's Constants, for a prime whose root has this order.
std::vector<std::byte> field_constants(RingId ring, i64 order, const Prime& prime);

/// Appends the tables of step `index` to `bytes`, each at a multiple of 128 bytes. In a field they are for
/// one of its primes, in its ring's representation. For a complex network, `prime` is null.
TwiddleTable add_twiddles(const Network& network, const Prime* prime, std::size_t index,
                          const TwiddleFormat& format, std::vector<std::byte>& bytes);

}  // namespace papilio::recipe
