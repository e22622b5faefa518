// Runs convolution on a GPU by direct sums.
#include <array>

#include "convolve/direct/gpu/cell_sums.hpp"
#include "convolve/direct/gpu/stencil.hpp"

namespace papilio::launch {
namespace {

class StencilPlan final : public MethodPlan {
 public:
  StencilPlan(const Driver& driver, const recipe::DirectSums& convolution)
      : stencil_(driver, convolution.job, convolution.tiling, false) {
    driver.load(std::array{&stencil_.kernel});
  }

  void run(const math::Convolution& job, const Run& run) const override { stencil_.run(job, run); }

 private:
  Stencil stencil_;
};

}  // namespace

std::unique_ptr<MethodPlan> make_plan(const Driver& driver, const recipe::DirectSums& convolution) {
  if (convolution.tiling.cuts.empty()) return std::make_unique<CellSumPlan<false>>(driver);
  return std::make_unique<StencilPlan>(driver, convolution);
}

}  // namespace papilio::launch
