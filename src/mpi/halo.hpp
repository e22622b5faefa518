// Convolution with halos, which suits a small input. A block's halo is the cells round it that its sums read.
#pragma once

#include <vector>

#include "mpi/convolution.hpp"

namespace papilio::mpi {

/// An input of at most this many cells is cheap to send whole, and needs few points however thin a block is.
inline constexpr i64 small_cells = 1024;

/// Each rank fetches the parts of a and b that its blocks of the result depend on, and runs a local plan on
/// them.
class Halo {
 public:
  Halo(Runner& runner, const ConvolutionProblem& problem, const Budget& budget, const Array& out);

  /// Whether the blocks and their halos could be made small enough for the budget.
  [[nodiscard]] bool fits() const { return fits_; }
  /// Whether a local exact plan is likely to fit tiles that are twice as long as the smaller input. With less
  /// it would be far slower than the distributed transform.
  [[nodiscard]] bool has_room_for_primes() const;
  /// The points that the busiest rank would transform.
  [[nodiscard]] double points() const;
  /// Returns false, on all ranks, if any rank found no local plan that fits its memory or its device. Any
  /// other error is thrown.
  [[nodiscard]] bool run(Array a, const Array& b, const Array& out) const;

 private:
  [[nodiscard]] double points_of(const Extents& block) const;
  /// What the halos leave of the budget.
  [[nodiscard]] double local_bytes() const;
  [[nodiscard]] double bytes_for(const Extents& block) const;
  /// Whether the halos on this axis are fetched with the boundary's repeats already in them.
  [[nodiscard]] bool is_extended(std::size_t axis, const Extents& block) const;
  [[nodiscard]] Reach reach(std::size_t axis, const Box& chunk) const;

  Runner& runner_;
  const ConvolutionProblem& problem_;
  Budget budget_;
  /// Each rank's part of the result, which it works through in blocks.
  std::vector<Box> parts_;
  /// The greatest extents of a part, and of a block.
  Extents part_;
  Extents block_;
  bool fits_ = true;
};

}  // namespace papilio::mpi
