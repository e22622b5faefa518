// Launches the review of the tiles that a GPU's passes have just written.
#pragma once

#include "convolve/overlap_save/recipe.hpp"
#include "device/gpu/driver.hpp"

namespace papilio::launch {

/// One launch of gpu::Review.
class ReviewStage {
 public:
  /// The recipe must outlive it. `stencil` has the tiles of a stencil that follows, or is null. `stage` is a
  /// gpu::ImageReview.
  ReviewStage(const Driver& driver, const recipe::OverlapSave& convolution, const recipe::Tiling* stencil,
              int stage);

  /// The caller loads it before the first run.
  Kernel kernel;

  /// Reviews `count` tiles from `images.first_tile` on. The gates follow the flags.
  void run(const math::Convolution& job, const gpu::Images& images, const gpu::StencilQueue& queue, i64 count,
           Stream stream) const;

 private:
  const Driver& driver_;
  const recipe::Tiling& tiling_;
  const recipe::OverlapSave* doubles_;
  const recipe::Tiling* stencil_;
  gpu::PassShape shape_{};
  /// The job's axes in the order in which they number the tiles, and the cells of a chunk on each.
  std::vector<int> order_;
  std::vector<i64> chunk_;
  int first_axis_ = 0;
  int signal_words_ = 0;
};

/// The review, and before it the sieve if the job is a layer's.
class Review {
 public:
  Review(const Driver& driver, const recipe::OverlapSave& convolution, const recipe::Tiling* stencil);

  void list_kernels(std::vector<Kernel*>& kernels) {
    for (ReviewStage& stage : stages_) kernels.push_back(&stage.kernel);
  }
  void run(const math::Convolution& job, const gpu::Images& images, const gpu::StencilQueue& queue, i64 count,
           Stream stream) const {
    for (const ReviewStage& stage : stages_) stage.run(job, images, queue, count, stream);
  }

 private:
  std::vector<ReviewStage> stages_;
};

}  // namespace papilio::launch
