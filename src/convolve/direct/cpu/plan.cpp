// Runs convolution on a CPU by direct sums.
#include <algorithm>

#include "convolve/direct/cpu/tile_sums.hpp"

namespace papilio::cpu {
namespace {

class DirectPlan final : public MethodPlan {
 public:
  DirectPlan(const Processor& processor, const recipe::DirectSums& convolution)
      : tiling_(convolution.tiling),
        sums_(processor, tiling_.network.ring),
        worker_bytes_(convolution.workspace_bytes) {
    for (const math::Cut& cut : tiling_.cuts) result_cells_ *= cut.step;
    threads_ = processor.threads.at_most(std::min<i64>(
        convolution.memory_limit / worker_bytes_, processor.threads.workers_for(all_tiles(convolution.job))));
    reserve(threads_.count() * worker_bytes_);
  }

  void run(const math::Convolution& job, const Run& run) const override {
    const i64 tiles = tiling_.count(job).tiles;
    threads_.for_each(all_tiles(job), run.progress, [&](i64 number, int worker, const Progress& inner) {
      sums_.sum({job, tiling_.cuts.data(), number / tiles, number % tiles},
                run.workspace + worker * worker_bytes_, inner);
    });
  }

 private:
  [[nodiscard]] Work all_tiles(const math::Convolution& job) const {
    return {tiling_.count(job).all(),
            static_cast<double>(result_cells_) * (1 + task_time::packet_term * recipe::terms_of(job))};
  }

  recipe::Tiling tiling_;
  TileSums sums_;
  i64 worker_bytes_;
  i64 result_cells_ = 1;
  Threads threads_;
};

}  // namespace

std::unique_ptr<MethodPlan> make_plan(const Processor& processor, const recipe::DirectSums& convolution) {
  return std::make_unique<DirectPlan>(processor, convolution);
}

}  // namespace papilio::cpu
