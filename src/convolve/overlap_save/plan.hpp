// Joins the tiles of overlap-save and their repair, which run one after the other in the same memory.
#pragma once

#include "convolve/overlap_save/recipe.hpp"

namespace papilio {

class OverlapSavePlan final : public MethodPlan {
 public:
  /// The tiles set `non_finite` in their outcome unless they know that no cell is pending.
  OverlapSavePlan(std::unique_ptr<MethodPlan> tiles, std::unique_ptr<Plan<math::Convolution>> repair)
      : tiles_(adopt(std::move(tiles))), repair_(adopt(std::move(repair))) {}

  void keep_spectra(const math::Convolution& job, const Run& run) override { tiles_->keep_spectra(job, run); }

  void run(const math::Convolution& job, const Run& run) const override {
    Outcome outcome;
    Run child = for_children(run);
    child.outcome = &outcome;
    tiles_->run(job, child);
    if (run.outcome != nullptr) run.outcome->join({.bytes = outcome.bytes});
    child.progress = run.progress.part(1, 1, 0);
    if (outcome.non_finite) repair_->run(job, child);
  }

 private:
  MethodPlan* tiles_;
  const Plan<math::Convolution>* repair_;
};

}  // namespace papilio
