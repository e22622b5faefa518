// Redoes the cells that a transform has left non-finite.
#pragma once

#include "convolve/cpu/window.hpp"
#include "convolve/overlap_save/cpu/scheduler.hpp"
#include "convolve/repair/cpu/routines.hpp"

namespace papilio::cpu {

class Repair {
 public:
  /// The recipe must outlive it.
  Repair(const Processor& processor, const recipe::Convolution& convolution);

  [[nodiscard]] i64 workspace_bytes() const { return scheduler_.bytes(); }
  [[nodiscard]] i64 table_bytes() const { return transform_.table_bytes(); }
  void run(const math::Convolution& job, const Run& run) const;

 private:
  class TileWorkers;

  const RepairRoutines& routines_;
  const recipe::Convolution::Repair& recipe_;
  TileFormat format_;
  RoundTrip transform_;
  TileScheduler scheduler_;
};

}  // namespace papilio::cpu
