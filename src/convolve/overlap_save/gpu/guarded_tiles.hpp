// Joins a GPU's transformed tiles with all that their guard may ask for.
#pragma once

#include <optional>

#include "convolve/direct/gpu/stencil.hpp"
#include "convolve/overlap_save/plan.hpp"
#include "convolve/repair/gpu/plan.hpp"

namespace papilio::launch {

/// The bytes of tiles between reports of progress, which take some tens of milliseconds.
inline constexpr i64 bytes_for_a_report = i64{8} << 30;

/// The tiles, and after them the guard's tiles in float64 and its stencil, each of which may find nothing to
/// do. Batches takes the tiles through their transforms in one precision, and reviews them.
template <class Batches>
class GuardedTiles final : public MethodPlan {
 public:
  GuardedTiles(const Driver& driver, recipe::OverlapSave convolution)
      : recipe_(std::move(convolution)), first_(driver, recipe_, recipe_) {
    if (recipe_.doubles) doubles_.emplace(driver, *recipe_.doubles, recipe_);
    if (recipe_.stencil) stencil_.emplace(driver, recipe_.job, *recipe_.stencil, true);
    reserve(std::max(first_.workspace_bytes(), doubles_ ? doubles_->workspace_bytes() : 0));
  }

  [[nodiscard]] std::vector<Kernel*> kernels() {
    std::vector<Kernel*> kernels;
    first_.list_kernels(kernels);
    if (doubles_) doubles_->list_kernels(kernels);
    if (stencil_) kernels.push_back(&stencil_->kernel);
    return kernels;
  }
  [[nodiscard]] i64 own_table_bytes() const override {
    return first_.table_bytes() + (doubles_ ? doubles_->table_bytes() : 0);
  }

  void keep_spectra(const math::Convolution& job, const Run& run) override { first_.keep_spectra(job, run); }

  void run(const math::Convolution& job, const Run& run) const override {
    auto* const flags = reinterpret_cast<gpu::u32*>(run.workspace);
    gpu::u32* const end = flags + gpu::first_gate + recipe::gate_memory(recipe_) / i64{sizeof(gpu::u32)};
    const gpu::StencilQueue queue{flags + gpu::queue_length, end - 2 * recipe_.stencil_buckets,
                                  static_cast<gpu::u32>(recipe_.stencil_buckets)};
    first_.run(job, queue, run);
    if (doubles_) doubles_->run(job, queue, {.stream = run.stream, .workspace = run.workspace});
    if (stencil_) stencil_->run(job, run, queue);
    // Only the device knows. The repair's kernel reads the flag, and returns at once if it is clear.
    run.outcome->non_finite = true;
  }

 private:
  recipe::OverlapSave recipe_;
  std::optional<Stencil> stencil_;
  Batches first_;
  std::optional<Batches> doubles_;
};

template <class Batches>
std::unique_ptr<MethodPlan> make_guarded_tiles(const Driver& driver, const recipe::OverlapSave& convolution) {
  auto tiles = std::make_unique<GuardedTiles<Batches>>(driver, convolution);
  auto repair = std::make_unique<RepairPlan>(driver, convolution.repair);
  // The repair's kernel compiles beside the passes, since it takes about as long as they do.
  std::vector<Kernel*> kernels = tiles->kernels();
  kernels.push_back(&repair->kernel);
  driver.load(kernels);
  return std::make_unique<OverlapSavePlan>(std::move(tiles), std::move(repair));
}

}  // namespace papilio::launch
