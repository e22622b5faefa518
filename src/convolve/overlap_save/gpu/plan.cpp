// Runs overlap-save convolution on a GPU.
#include <algorithm>
#include <optional>

#include "convolve/guard/gpu/review.hpp"
#include "convolve/overlap_save/gpu/guarded_tiles.hpp"
#include "convolve/overlap_save/gpu/tile_launches.hpp"

namespace papilio::launch {
namespace {

using gpu::u32;

static_assert(gpu::first_gate * sizeof(u32) == recipe::flag_bytes);
static_assert(sizeof(gpu::TilePeaks) == recipe::tile_peak_bytes);

/// The passes of all tiles in one precision, and their review.
class Batches {
 public:
  /// The recipe is the `whole` or its `doubles`, and must outlive it.
  Batches(const Driver& driver, const recipe::OverlapSave& convolution, const recipe::OverlapSave& whole)
      : driver_(driver),
        recipe_(convolution),
        tiling_(recipe_.tiling),
        launches_(driver, recipe_.job, tiling_,
                  recipe_.is_bank ? gpu::ImageBank::of_signal : gpu::ImageBank::none),
        peaks_offset_(recipe::flag_bytes + recipe::gate_memory(whole)),
        header_bytes_(peaks_offset_ + recipe::peak_memory(recipe_)) {
    if (recipe_.job.guards) review_.emplace(driver, recipe_, whole.stencil ? &*whole.stencil : nullptr);
  }

  [[nodiscard]] i64 workspace_bytes() const { return bank_offset() + recipe::bank_memory(recipe_); }
  [[nodiscard]] i64 table_bytes() const { return launches_.table_bytes() + recipe_.kept_bytes; }
  void list_kernels(std::vector<Kernel*>& kernels) {
    std::ranges::copy(launches_.kernels(), std::back_inserter(kernels));
    if (review_) review_->list_kernels(kernels);
  }

  void keep_spectra(const math::Convolution& job, const Run& run) {
    const i64 peaks = review_ ? tiling_.count(job).filters * tiling_.items() : 0;
    kept_ = detail::allocate_shared(driver_, recipe_.kept_bytes + peaks * i64{sizeof(u32)});
    gpu::Images filters = launches_.images_of(job, math::Role::filter);
    filters.spectra = kept_.get();
    filters.spectrum_peaks = kept_peaks();
    if (review_) driver_.clear(kept_peaks(), peaks, run.stream);
    launches_.run(math::Role::filter, filters, kept_.get(), 0, tiling_.count(job).filters, run.stream);
  }

  void run(const math::Convolution& job, const gpu::StencilQueue& queue, const Run& run) const {
    const recipe::Tiling::Count count = tiling_.count(job);
    auto* const flags = reinterpret_cast<u32*>(run.workspace);
    std::byte* const spectra = kept_ ? kept_.get() : run.workspace + header_bytes_;
    std::byte* const between =
        run.workspace + header_bytes_ + (kept_ ? 0 : recipe_.filters_at_once * tiling_.bytes());
    gpu::Images filters = launches_.images_of(job, math::Role::filter);
    gpu::Images signals = launches_.images_of(job, math::Role::signal);
    filters.spectra = signals.spectra = spectra;
    filters.flags = signals.flags = flags;
    filters.any_gate = signals.any_gate = flags + gpu::doubles_flag;
    signals.gates = flags + gpu::first_gate;
    if (kept_ && !review_) driver_.clear(flags, gpu::flag_words, run.stream);
    // The peaks of the spectra come before those of the tiles, so that one call clears all that a batch of
    // tiles starts afresh.
    auto* const spectrum_peaks = reinterpret_cast<u32*>(run.workspace + peaks_offset_);
    u32* const tile_peaks = spectrum_peaks + round_up(recipe_.filters_at_once * tiling_.items(), 4);
    filters.spectrum_peaks = signals.spectrum_peaks = kept_ ? kept_peaks() : spectrum_peaks;
    signals.peaks = reinterpret_cast<gpu::TilePeaks*>(tile_peaks);
    const auto clear_from = [&](u32* first) {
      if (review_)
        driver_.clear(first, reinterpret_cast<u32*>(run.workspace + header_bytes_) - first, run.stream);
    };

    if (recipe_.is_bank) split_signal(signals, count.tiles, run);

    const i64 for_a_report = std::max<i64>(1, bytes_for_a_report / tiling_.bytes());
    const i64 tiles_at_once = launches_.is_fused() && !review_ ? for_a_report : recipe_.tiles_at_once;
    const i64 filters_at_once = kept_ ? count.filters : recipe_.filters_at_once;
    for (i64 filter = 0, reported = 0; filter < count.filters;
         filter += filters_at_once, filters.flags = nullptr) {
      const i64 some = std::min(filters_at_once, count.filters - filter);
      filters.first_filter = signals.first_filter = static_cast<u32>(filter);
      clear_from(filter == 0 && !recipe_.job.in_doubles ? flags : spectrum_peaks);
      if (!kept_) launches_.run(math::Role::filter, filters, spectra, filter, some, run.stream);
      for (i64 tile = filter * count.tiles, end = tile + some * count.tiles; tile < end;
           tile += tiles_at_once) {
        if (tile - reported >= for_a_report && run.progress.wanted() && !driver_.is_capturing(run.stream)) {
          driver_.synchronize(run.stream);
          run.progress.report(reported = tile, count.all());
        }
        if (tile > filter * count.tiles) clear_from(tile_peaks);
        const i64 tiles = std::min(tiles_at_once, end - tile);
        launches_.run(recipe_.is_bank ? math::Role::result : math::Role::signal, signals, between, tile,
                      tiles, run.stream);
        if (review_) review_->run(job, signals, queue, tiles, run.stream);
      }
    }
  }

 private:
  /// A bank's signal ends the workspace.
  [[nodiscard]] i64 bank_offset() const {
    const i64 tiles = (recipe_.keeps_spectra ? 0 : recipe_.filters_at_once) +
                      (launches_.is_fused() ? 0 : recipe_.tiles_at_once);
    return header_bytes_ + tiles * tiling_.bytes();
  }

  /// Takes the tiles of a bank's signal to their spectra, and tells `signals` where those are.
  void split_signal(gpu::Images& signals, i64 tiles, const Run& run) const {
    std::byte* const peaks = run.workspace + bank_offset();
    std::byte* const spectra = peaks + recipe::bank_peak_memory(recipe_);
    signals.signal_spectra = spectra;
    signals.filter_tiles = static_cast<u32>(tiles);
    gpu::Images own = signals;
    if (review_) {
      driver_.clear(reinterpret_cast<u32*>(peaks), (spectra - peaks) / i64{sizeof(u32)}, run.stream);
      signals.signal_peaks = own.peaks = reinterpret_cast<gpu::TilePeaks*>(peaks);
    }
    launches_.run(math::Role::signal, own, spectra, 0, tiles, run.stream);
  }

  /// They follow the kept spectra.
  [[nodiscard]] u32* kept_peaks() const { return reinterpret_cast<u32*>(kept_.get() + recipe_.kept_bytes); }

  const Driver& driver_;
  const recipe::OverlapSave& recipe_;
  const recipe::Tiling& tiling_;
  TileLaunches launches_;
  i64 peaks_offset_;
  /// The flags, the gates and the peaks, with which the workspace starts.
  i64 header_bytes_;
  std::optional<Review> review_;
  std::shared_ptr<std::byte> kept_;
};

}  // namespace

std::unique_ptr<MethodPlan> make_plan(const Driver& driver, const recipe::OverlapSave& convolution) {
  return make_guarded_tiles<Batches>(driver, convolution);
}

}  // namespace papilio::launch
