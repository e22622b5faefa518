// Does again, by more accurate methods, the tiles that have too many pending cells for direct sums. Work in
// float32 is first redone in float64, which is guarded in turn, and work in float64 is redone exactly.
#pragma once

#include <mutex>

#include "convolve/overlap_save/recipe.hpp"

namespace papilio {

class Ladder {
 public:
  /// The recipe must outlive it.
  Ladder(const detail::Backend& backend, const recipe::OverlapSave& convolution)
      : backend_(backend), recipe_(convolution) {}

  /// Numbers one item's part of a tile, given the index of its first cell. An item's parts are consecutive.
  [[nodiscard]] i64 number_of(const math::Convolution& job, const math::Index& at) const;
  /// Redoes these parts. Without a guard, or where memory is too short, it marks their cells as pending and
  /// returns false.
  bool run(const math::Convolution& job, std::vector<i64> parts, const Run& run) const;
  [[nodiscard]] i64 table_bytes() const;

 private:
  /// The job of the next method, whose last axis is convolved, and that of one part of it.
  [[nodiscard]] math::Convolution next_job(math::Convolution job) const;
  [[nodiscard]] math::Convolution first_part() const;
  /// The next method's plan, which is made when it is first needed. It is null if none fits.
  [[nodiscard]] const MethodPlan* next_plan() const;

  const detail::Backend& backend_;
  const recipe::OverlapSave& recipe_;
  mutable std::mutex mutex_;
  mutable std::optional<std::unique_ptr<MethodPlan>> next_;
};

}  // namespace papilio
