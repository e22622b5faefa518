// Redoes the cells that a transform has left non-finite.
#pragma once

#include "backend/cpu/convolution/crews.hpp"
#include "backend/cpu/convolution/window.hpp"

namespace papilio::cpu {

class Mender {
 public:
  /// The recipe must outlive it.
  Mender(const Processor& processor, const recipe::Convolution& convolution);

  [[nodiscard]] i64 workspace_bytes() const { return crews_.bytes(); }
  [[nodiscard]] i64 table_bytes() const { return transform_.table_bytes(); }
  void run(const math::Convolution& job, const recipe::Run& run) const;

 private:
  class Crew;

  const MendRoutines& routines_;
  const recipe::Convolution::Mending& recipe_;
  TileFormat format_;
  Transform transform_;
  Crews crews_;
};

}  // namespace papilio::cpu
