// Launches the direct sums of real numbers in tiles on a GPU.
#pragma once

#include "convolve/direct/recipe.hpp"
#include "device/gpu/driver.hpp"

namespace papilio::launch {

class Stencil {
 public:
  /// If it `is_guard`, it sums only the cells that a review has marked for it.
  Stencil(const Driver& driver, const math::Convolution& job, const recipe::Tiling& tiling, bool is_guard);

  /// The caller loads it before the first run.
  Kernel kernel;

  /// A guard has a queue. An interpolation's workspace starts with its math::Division.
  void run(const math::Convolution& job, const Run& run, const gpu::StencilQueue& queue = {}) const;

 private:
  const Driver& driver_;
  recipe::Tiling tiling_;
  gpu::PassShape shape_{};
};

}  // namespace papilio::launch
