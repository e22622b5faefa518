// Runs the rounds of convolve/repair/tile.hpp on a GPU, in one launch.
#pragma once

#include "convolve/repair/recipe.hpp"
#include "network/gpu/tables.hpp"

namespace papilio::launch {

class RepairPlan final : public Plan<math::Convolution> {
 public:
  RepairPlan(const Driver& driver, const recipe::Repair& repair);

  /// The caller loads it before the first run.
  Kernel kernel;

  [[nodiscard]] i64 own_table_bytes() const override {
    return tables_.bytes() + cuts_.bytes() + steps_.bytes();
  }
  /// Unless the job is exact, the transform that came before has set the flags at the start of the workspace.
  void run(const math::Convolution& job, const Run& run) const override;

 private:
  const Driver& driver_;
  recipe::Repair recipe_;
  Region flags_ = reserve(recipe::flag_bytes);
  Region stats_ = reserve(recipe::Repair::stats_bytes);
  Region planes_ = reserve(recipe_.concurrent_tiles * recipe_.tile_bytes);
  Tables tables_;
  Uploaded cuts_;
  Uploaded steps_;
  int tile_blocks_ = 1;
};

}  // namespace papilio::launch
