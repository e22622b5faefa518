// Does again, by more accurate methods, the tiles that have too many pending cells for direct sums. One is
// the transform in float64, which is guarded in turn, and the other is exact convolution.
#pragma once

#include <array>
#include <mutex>

#include "convolve/overlap_save/recipe.hpp"

namespace papilio {

class Ladder {
 public:
  enum Rung : int { doubles, exact };

  /// What one run has deferred. A part is one item's part of a tile, and an item's parts have consecutive
  /// numbers.
  struct Parts {
    std::mutex mutex;
    std::vector<std::pair<i64, Rung>> numbers;
    bool has_pending = false;
  };

  /// The recipe must outlive it.
  Ladder(const detail::Backend& backend, const recipe::OverlapSave& convolution)
      : backend_(backend), recipe_(convolution) {}

  /// Defers the part that starts `at` this cell. Without a guard, its cells are left pending at once.
  void defer(const math::Convolution& job, const math::Index& at, Rung rung, Parts& parts) const;
  /// Redoes the parts. Returns false if cells are left pending, as they are where memory is too short.
  bool run(const math::Convolution& job, Parts& parts, const Run& run) const;
  [[nodiscard]] i64 table_bytes() const;

 private:
  /// The first part of a rung's job.
  [[nodiscard]] math::Convolution first_part() const;
  /// A rung's plan is made when it is first needed. It is null if none fits.
  [[nodiscard]] const MethodPlan* plan_for(Rung rung) const;
  /// Redoes the parts with these numbers, which are in order.
  bool climb(const math::Convolution& job, Rung rung, std::span<const i64> numbers, const Run& run) const;

  const detail::Backend& backend_;
  const recipe::OverlapSave& recipe_;
  mutable std::mutex mutex_;
  mutable std::array<std::optional<std::unique_ptr<MethodPlan>>, 2> plans_;
};

}  // namespace papilio
