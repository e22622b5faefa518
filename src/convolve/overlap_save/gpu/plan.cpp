// Runs overlap-save convolution on a GPU.
#include <algorithm>

#include "convolve/overlap_save/gpu/tile_launches.hpp"
#include "convolve/overlap_save/plan.hpp"
#include "convolve/repair/gpu/plan.hpp"

namespace papilio::launch {
namespace {

using gpu::u32;

/// The bytes of tiles between reports of progress, which take some tens of milliseconds.
constexpr i64 bytes_for_a_report = i64{8} << 30;

class Tiles final : public MethodPlan {
 public:
  Tiles(const Driver& driver, const recipe::OverlapSave& convolution)
      : driver_(driver),
        recipe_(convolution),
        tiling_(recipe_.tiling),
        launches_(driver, recipe_.job, tiling_) {
    const i64 tiles = (recipe_.keeps_spectra ? 0 : recipe_.filters_at_once) +
                      (launches_.is_fused() ? 0 : recipe_.tiles_at_once);
    reserve(recipe::flag_bytes + tiles * tiling_.bytes());
  }

  [[nodiscard]] std::vector<Kernel*> kernels() { return launches_.kernels(); }
  [[nodiscard]] i64 own_table_bytes() const override { return launches_.table_bytes() + recipe_.kept_bytes; }

  void keep_spectra(const math::Convolution& job, const Run& run) override {
    kept_ = detail::allocate_shared(driver_, recipe_.kept_bytes);
    gpu::Images filters = launches_.images_of(job, math::Role::filter);
    filters.spectra = kept_.get();
    launches_.run(math::Role::filter, filters, kept_.get(), 0, tiling_.count(job).filters, run.stream);
  }

  void run(const math::Convolution& job, const Run& run) const override {
    const recipe::Tiling::Count count = tiling_.count(job);
    auto* const flags = reinterpret_cast<u32*>(run.workspace);
    std::byte* const spectra = kept_ ? kept_.get() : run.workspace + recipe::flag_bytes;
    std::byte* const between =
        run.workspace + recipe::flag_bytes + (kept_ ? 0 : recipe_.filters_at_once * tiling_.bytes());
    gpu::Images filters = launches_.images_of(job, math::Role::filter);
    gpu::Images signals = launches_.images_of(job, math::Role::signal);
    filters.spectra = signals.spectra = spectra;
    filters.flags = signals.flags = flags;
    if (kept_) driver_.clear(flags, gpu::flag_words, run.stream);

    const i64 for_a_report = std::max<i64>(1, bytes_for_a_report / tiling_.bytes());
    const i64 tiles_at_once = launches_.is_fused() ? for_a_report : recipe_.tiles_at_once;
    const i64 filters_at_once = kept_ ? count.filters : recipe_.filters_at_once;
    for (i64 filter = 0, reported = 0; filter < count.filters;
         filter += filters_at_once, filters.flags = nullptr) {
      const i64 some = std::min(filters_at_once, count.filters - filter);
      filters.first_filter = signals.first_filter = static_cast<u32>(filter);
      if (!kept_) launches_.run(math::Role::filter, filters, spectra, filter, some, run.stream);
      for (i64 tile = filter * count.tiles, end = tile + some * count.tiles; tile < end;
           tile += tiles_at_once) {
        if (tile - reported >= for_a_report && run.progress.wanted() && !driver_.is_capturing(run.stream)) {
          driver_.synchronize(run.stream);
          run.progress.report(reported = tile, count.all());
        }
        launches_.run(math::Role::signal, signals, between, tile, std::min(tiles_at_once, end - tile),
                      run.stream);
      }
    }
    // Only the device knows. The repair's kernel reads the flag, and returns at once if it is clear.
    run.outcome->non_finite = true;
  }

 private:
  const Driver& driver_;
  recipe::OverlapSave recipe_;
  const recipe::Tiling& tiling_;
  TileLaunches launches_;
  std::shared_ptr<std::byte> kept_;
};

}  // namespace

std::unique_ptr<MethodPlan> make_plan(const Driver& driver, const recipe::OverlapSave& convolution) {
  auto tiles = std::make_unique<Tiles>(driver, convolution);
  auto repair = std::make_unique<RepairPlan>(driver, convolution.repair);
  // The repair's kernel compiles beside the passes, since it takes about as long as they do.
  std::vector<Kernel*> kernels = tiles->kernels();
  kernels.push_back(&repair->kernel);
  driver.load(kernels);
  return std::make_unique<OverlapSavePlan>(std::move(tiles), std::move(repair));
}

}  // namespace papilio::launch
