// Takes the blocks of a result through their sums in the spectrum, on any device.
#include "convolve/blocks.hpp"
#include "convolve/spectral_sums/recipe.hpp"

namespace papilio {
namespace {

class SpectralBlocks final : public MethodPlan {
 public:
  SpectralBlocks(const math::Convolution& block, std::unique_ptr<MethodPlan> sums)
      : block_(block), sums_(adopt(std::move(sums))) {}

  void keep_spectra(const math::Convolution& job, const Run& run) override { sums_->keep_spectra(job, run); }

  void run(const math::Convolution& job, const Run& run) const override {
    const i64 blocks = convolve_planner::count_blocks(job, block_);
    for (i64 number = 0; number < blocks; ++number)
      sums_->run(convolve_planner::block_of(job, block_, number), for_children(run.part(number, blocks)));
  }

 private:
  math::Convolution block_;
  MethodPlan* sums_;
};

}  // namespace

std::unique_ptr<MethodPlan> recipe::prepare_method(const detail::Backend& backend,
                                                   const SpectralSums& convolution) {
  const OverlapSave& block = convolution.block;
  return std::make_unique<SpectralBlocks>(
      block.job, backend.is_host() ? cpu::make_summing_plan(backend, block)
                                   : launch::make_summing_plan(*backend.driver(), block));
}

}  // namespace papilio
