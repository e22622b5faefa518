// Arranges the taps of a filter in the groups and chains that the vector routines sum.
#pragma once

#include <array>

#include "convolve/sliding/buffers.hpp"
#include "convolve/sliding/cpu/routines.hpp"

namespace papilio::cpu {

/// Taps of zero are left out where that saves time. They make a last chain of their own, for a signal in
/// which they would meet a NaN or an infinity.
class Taps {
 public:
  /// The taps of a column lie `pitch` bytes apart.
  Taps(Type lanes, i64 pitch, int chain_terms) : lanes_(lanes), pitch_(pitch), chain_terms_(chain_terms) {}

  /// Adds `count` taps from this offset on, whose weights lie `stride` numbers apart.
  void add_column(i64 offset, const double* weights, i64 stride, i64 count);
  /// Adds the taps of one line, which lie `pixel` cells apart. The pitch must be a vector, or 0 for groups of
  /// one tap.
  void add_line(const double* weights, i64 count, i64 pixel);
  /// Ends the list.
  void close();

  [[nodiscard]] TapGroups groups(bool with_zeros) const {
    return {chains_.data(), with_zeros ? chain_count_ : nonzero_chains_, offsets_.data(), weights_.data(),
            is_in_groups()};
  }
  /// All taps of one plane, times math::product_lift, for rows of floats that lie `pitch` bytes apart and are
  /// not lifted themselves. Their offsets go to `offsets`.
  [[nodiscard]] TapGroups lifted(i64 pitch, std::span<i64> offsets) const;
  [[nodiscard]] int zeros() const { return zero_count_; }
  [[nodiscard]] bool is_in_groups() const { return pitch_ > 0; }

 private:
  struct Group {
    i64 offset;
    /// The first of its weights, or null if it is one that was left out.
    const double* weights;
    int stride;
    int count;
  };
  void add_chain(std::span<const Group> groups);

  static constexpr int max_taps = recipe::max_sliding_taps;
  Type lanes_;
  i64 pitch_;
  int chain_terms_;
  int group_count_ = 0;
  int chain_count_ = 0;
  int nonzero_chains_ = 0;
  int zero_count_ = 0;
  int offset_count_ = 0;
  int weight_count_ = 0;
  std::array<Group, max_taps> listed_;
  /// Chains of under four terms are planned only for filters of under four taps.
  std::array<TapGroups::Chain, max_taps / 4 + 2> chains_;
  std::array<i64, max_taps> offsets_;
  alignas(double) std::array<std::byte, max_taps * sizeof(double)> weights_;
  alignas(double) std::array<std::byte, max_taps * sizeof(double)> lifted_;
};

}  // namespace papilio::cpu
