// Runs the steps of template matching on a GPU.
#include "convolve/match/recipe.hpp"
#include "device/gpu/driver.hpp"

namespace papilio::launch {
namespace {

class Steps final : public Plan<math::MatchStep> {
 public:
  explicit Steps(const Driver& driver) : driver_(driver) { driver.load(std::array{&kernel_}); }

  void run(const math::MatchStep& step, const Run& run) const override {
    const auto [rows, width] = recipe::extent_of(step);
    const gpu::MatchCells functor{step, rows * width, width};
    driver_.launch(kernel_, driver_.blocks_for(functor.cells), &functor, run.stream);
  }

 private:
  const Driver& driver_;
  Kernel kernel_ = kernel_of<gpu::MatchCells>();
};

}  // namespace

std::unique_ptr<Plan<math::MatchStep>> make_plan(const Driver& driver, recipe::MatchSteps /*steps*/) {
  return std::make_unique<Steps>(driver);
}

}  // namespace papilio::launch
