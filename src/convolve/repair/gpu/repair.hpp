// The launch that redoes the cells that a transform has left non-finite.
#pragma once

#include "convolve/methods.hpp"
#include "network/gpu/tables.hpp"

namespace papilio::launch {

class RepairLaunch {
 public:
  /// The recipe must outlive it.
  RepairLaunch(const Driver& driver, const recipe::Convolution::Repair& repair);

  /// To be loaded before the first run.
  Kernel kernel;

  [[nodiscard]] i64 table_bytes() const { return tables_.bytes() + cuts_.bytes() + steps_.bytes(); }
  /// The workspace starts with the flags, whose counters are zero.
  void run(const Driver& driver, const math::Convolution& job, const Run& run) const;

 private:
  const recipe::Convolution::Repair& recipe_;
  Tables tables_;
  Uploaded cuts_;
  Uploaded steps_;
  int tile_blocks_ = 1;
};

}  // namespace papilio::launch
