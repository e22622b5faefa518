// Launches the review of the tiles that a GPU's passes have just written.
#pragma once

#include <optional>

#include "convolve/direct/gpu/stencil.hpp"
#include "convolve/overlap_save/recipe.hpp"

namespace papilio::launch {

class Review {
 public:
  /// The tiling must outlive it.
  Review(const Driver& driver, const math::Convolution& job, const recipe::Tiling& tiling);

  /// The caller loads them before the first run.
  [[nodiscard]] std::vector<Kernel*> kernels();

  /// Reviews `count` tiles from `images.first_tile` on.
  void run(const math::Convolution& job, const gpu::Images& images, i64 count, Stream stream) const;
  /// After all tiles: sums the cells that the reviews have marked for the stencil.
  void finish(const math::Convolution& job, const Run& run) const;

 private:
  const Driver& driver_;
  const recipe::Tiling& tiling_;
  Kernel kernel_;
  std::optional<Stencil> stencil_;
  gpu::PassShape shape_{};
  /// The job's axes in the order in which they number the tiles, and the cells of a chunk on each.
  std::vector<int> order_;
  std::vector<i64> chunk_;
  int first_axis_ = 0;
  int signal_words_ = 0;
};

}  // namespace papilio::launch
