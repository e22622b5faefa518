// Runs overlap-save convolution on a GPU.
#include <algorithm>

#include "convolve/guard/gpu/review.hpp"
#include "convolve/overlap_save/gpu/tile_launches.hpp"
#include "convolve/overlap_save/plan.hpp"
#include "convolve/repair/gpu/plan.hpp"

namespace papilio::launch {
namespace {

using gpu::u32;

static_assert(sizeof(gpu::TilePeaks) == recipe::tile_peak_bytes);

/// The bytes of tiles between reports of progress, which take some tens of milliseconds.
constexpr i64 bytes_for_a_report = i64{8} << 30;

class Tiles final : public MethodPlan {
 public:
  Tiles(const Driver& driver, const recipe::OverlapSave& convolution)
      : driver_(driver),
        recipe_(convolution),
        tiling_(recipe_.tiling),
        launches_(driver, recipe_.job, tiling_),
        header_bytes_(recipe::flag_bytes + recipe::peak_memory(recipe_)) {
    if (recipe_.job.guards) review_.emplace(driver, recipe_.job, tiling_);
    const i64 tiles = (recipe_.keeps_spectra ? 0 : recipe_.filters_at_once) +
                      (launches_.is_fused() ? 0 : recipe_.tiles_at_once);
    reserve(header_bytes_ + tiles * tiling_.bytes());
  }

  [[nodiscard]] std::vector<Kernel*> kernels() {
    std::vector<Kernel*> kernels = launches_.kernels();
    if (review_) std::ranges::copy(review_->kernels(), std::back_inserter(kernels));
    return kernels;
  }
  [[nodiscard]] i64 own_table_bytes() const override { return launches_.table_bytes() + recipe_.kept_bytes; }

  void keep_spectra(const math::Convolution& job, const Run& run) override {
    const i64 peaks = review_ ? tiling_.count(job).filters * tiling_.items() : 0;
    kept_ = detail::allocate_shared(driver_, recipe_.kept_bytes + peaks * i64{sizeof(u32)});
    gpu::Images filters = launches_.images_of(job, math::Role::filter);
    filters.spectra = kept_.get();
    filters.spectrum_peaks = kept_peaks();
    if (review_) driver_.clear(kept_peaks(), peaks, run.stream);
    launches_.run(math::Role::filter, filters, kept_.get(), 0, tiling_.count(job).filters, run.stream);
  }

  void run(const math::Convolution& job, const Run& run) const override {
    const recipe::Tiling::Count count = tiling_.count(job);
    auto* const flags = reinterpret_cast<u32*>(run.workspace);
    std::byte* const spectra = kept_ ? kept_.get() : run.workspace + header_bytes_;
    std::byte* const between =
        run.workspace + header_bytes_ + (kept_ ? 0 : recipe_.filters_at_once * tiling_.bytes());
    gpu::Images filters = launches_.images_of(job, math::Role::filter);
    gpu::Images signals = launches_.images_of(job, math::Role::signal);
    filters.spectra = signals.spectra = spectra;
    filters.flags = signals.flags = flags;
    if (kept_ && !review_) driver_.clear(flags, gpu::flag_words, run.stream);
    // The flags are followed by the peaks of the spectra and then by those of the tiles, so that one call
    // clears all that a batch of tiles starts afresh.
    u32* const spectrum_peaks = flags + recipe::flag_bytes / sizeof(u32);
    u32* const tile_peaks = spectrum_peaks + round_up(recipe_.filters_at_once * tiling_.items(), 4);
    filters.spectrum_peaks = signals.spectrum_peaks = kept_ ? kept_peaks() : spectrum_peaks;
    signals.peaks = reinterpret_cast<gpu::TilePeaks*>(tile_peaks);
    const auto clear_from = [&](u32* first) {
      if (review_) driver_.clear(first, flags + header_bytes_ / i64{sizeof(u32)} - first, run.stream);
    };

    const i64 for_a_report = std::max<i64>(1, bytes_for_a_report / tiling_.bytes());
    const i64 tiles_at_once = launches_.is_fused() && !review_ ? for_a_report : recipe_.tiles_at_once;
    const i64 filters_at_once = kept_ ? count.filters : recipe_.filters_at_once;
    for (i64 filter = 0, reported = 0; filter < count.filters;
         filter += filters_at_once, filters.flags = nullptr) {
      const i64 some = std::min(filters_at_once, count.filters - filter);
      filters.first_filter = signals.first_filter = static_cast<u32>(filter);
      clear_from(filter == 0 ? flags : spectrum_peaks);
      if (!kept_) launches_.run(math::Role::filter, filters, spectra, filter, some, run.stream);
      for (i64 tile = filter * count.tiles, end = tile + some * count.tiles; tile < end;
           tile += tiles_at_once) {
        if (tile - reported >= for_a_report && run.progress.wanted() && !driver_.is_capturing(run.stream)) {
          driver_.synchronize(run.stream);
          run.progress.report(reported = tile, count.all());
        }
        if (tile > filter * count.tiles) clear_from(tile_peaks);
        const i64 tiles = std::min(tiles_at_once, end - tile);
        launches_.run(math::Role::signal, signals, between, tile, tiles, run.stream);
        if (review_) review_->run(job, signals, tiles, run.stream);
      }
    }
    if (review_) review_->finish(job, run);
    // Only the device knows. The repair's kernel reads the flag, and returns at once if it is clear.
    run.outcome->non_finite = true;
  }

 private:
  /// They follow the kept spectra.
  [[nodiscard]] u32* kept_peaks() const { return reinterpret_cast<u32*>(kept_.get() + recipe_.kept_bytes); }

  const Driver& driver_;
  recipe::OverlapSave recipe_;
  const recipe::Tiling& tiling_;
  TileLaunches launches_;
  /// The flags and the peaks, with which the workspace starts.
  i64 header_bytes_;
  std::optional<Review> review_;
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
