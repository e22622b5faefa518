// Runs overlap-save convolution on a CPU.
#include "convolve/overlap_save/plan.hpp"
#include "convolve/overlap_save/cpu/guarded_tiles.hpp"
#include "convolve/overlap_save/cpu/scheduler.hpp"
#include "runtime/host_memory.hpp"

namespace papilio::cpu {
namespace {

using math::Role;

/// Prefetching needs room in L2 for a tile, its spectrum, its result and the next signal.
constexpr i64 tiles_in_cache = 4;

class Tiles final : public GuardedTiles {
 public:
  Tiles(const detail::Backend& backend, const Processor& processor, const recipe::OverlapSave& convolution)
      : GuardedTiles(backend, processor, convolution),
        shares_filter_(!recipe_.pairs && tiling_.count(recipe_.job).filters == 1),
        prefetches_(tiles_in_cache * tiling_.bytes() <= processor.machine.cache_bytes &&
                    recipe::cells_of(recipe_.job) * format_.real_bytes > processor.machine.cache_bytes),
        filter_bytes_(recipe::filter_memory(recipe_)),
        shared_bytes_(shares_filter_ ? filter_bytes_ : recipe::bank_memory(recipe_)),
        scheduler_(processor.threads, transform_, tiling_, tiling_.count(recipe_.job).all(),
                   shares_filter_ ? 0 : filter_bytes_, recipe::room_of(recipe_) - shared_bytes_, true,
                   recipe::note_memory(tiling_.items())) {
    reserve(shared_bytes_ + scheduler_.bytes());
  }

  void keep_spectra(const math::Convolution& job, const Run& run) override {
    const i64 filters = tiling_.count(job).filters;
    kept_ = {static_cast<std::byte*>(allocate(recipe_.kept_bytes)), release};
    kept_peaks_.resize(filters * tiling_.items());
    scheduler_.for_each(
        filters, run.workspace, run.progress,
        [&](i64 filter, const RoundTrip::TileWorkers& workers, int slot) {
          find_spectrum(workers, {job, tiling_.cuts.data(), filter, 0}, scheduler_.notes(run.workspace, slot),
                        kept_.get() + filter * tiling_.bytes(), &kept_peaks_[filter * tiling_.items()]);
        });
  }

  void run(const math::Convolution& job, const Run& run) const override {
    const recipe::Tiling::Count count = tiling_.count(job);
    std::byte* const memory = run.workspace + shared_bytes_;
    for (int slot = 0; slot < scheduler_.count(); ++slot) new (scheduler_.notes(memory, slot)) Notes;
    std::byte* const first_notes = scheduler_.notes(memory, 0);
    const i64 before = shared_bytes_ > 0 ? 1 : 0;
    if (recipe_.is_bank) {
      split_signal(job, run.workspace, run.progress.part(0, count.all() + 1));
    } else if (before > 0) {
      find_spectrum(scheduler_.together(memory, run.progress.part(0, count.all() + 1)),
                    {job, tiling_.cuts.data(), 0, 0}, first_notes, run.workspace, peaks_in(first_notes));
    }

    Ladder::Parts deferred;
    const Progress progress = run.progress.part(before, count.all() + before, count.all());
    scheduler_.for_each(
        count.all(), memory, progress, [&](i64 number, const RoundTrip::TileWorkers& workers, int slot) {
          const i64 filter = number / count.tiles;
          const math::Tile tile(job, tiling_.cuts.data(), filter, number % count.tiles);
          std::byte* const notes = scheduler_.notes(memory, slot);
          Notes& own = *reinterpret_cast<Notes*>(notes);
          Spectrum spectrum{scheduler_.own(memory, slot), nullptr};
          if (kept_) {
            spectrum = {kept_.get() + filter * tiling_.bytes(), &kept_peaks_[filter * tiling_.items()]};
          } else if (shares_filter_) {
            spectrum = {run.workspace, peaks_in(first_notes)};
          } else if (!recipe_.pairs) {
            if (std::exchange(own.filter, filter) != filter)
              find_spectrum({workers.threads, workers.tile, workers.blocks}, tile, notes, spectrum.data,
                            peaks_in(notes));
            spectrum.peaks = peaks_in(notes);
          }
          // The steps of a small tile prefetch the signal of the tile that this thread likely takes next.
          const i64 next = number % count.tiles + scheduler_.count();
          Prefetch then;
          if (prefetches_ && next < count.tiles) {
            then =
                recipe_.is_bank
                    ? Prefetch{reinterpret_cast<const char*>(kept_tile(run.workspace, next)), tiling_.bytes()}
                    : Window(format_, {job, tiling_.cuts.data(), filter, next}, Role::signal).footprint();
          }
          const std::byte* const kept =
              recipe_.is_bank ? kept_tile(run.workspace, number % count.tiles) : nullptr;
          const SignalPeak* const peak =
              recipe_.is_bank ? &signal_peak(run.workspace, number % count.tiles) : nullptr;
          // Without a guard, only a tile that turns out not to be finite is surveyed.
          if (!job.guards && (peak == nullptr || !peak->has_nan) &&
              convolve(tile, workers, spectrum.data, kept, then) >= 0)
            return;
          Survey survey = survey_for(workers, notes);
          RoundTrip::TileWorkers surveying = workers;
          surveying.observer = &survey;
          if (!job.guards) surveying.progress = workers.progress.part(1, 1, 0);
          const double least = convolve(tile, surveying, spectrum.data, kept, then);
          review(tile, workers, {survey, spectrum.peaks, peak, least}, own.strongest, deferred);
        });
    finish(job, deferred, run);
  }

 private:
  /// What the threads of one tile keep from tile to tile. The first one's notes start with it. Then come the
  /// peaks of the spectrum in the slot's memory, one for each item, and then each thread's survey.
  struct alignas(64) Notes {
    /// The filter whose spectrum that is.
    i64 filter = -1;
    StrongestTap strongest;
  };
  static_assert(sizeof(Notes) + 64 + Survey::bytes_for(1) <= recipe::note_memory(1));
  static_assert(sizeof(Notes) + 16 * sizeof(double) + Survey::bytes_for(16) <= recipe::note_memory(16));

  struct Spectrum {
    std::byte* data;
    /// It is null for a paired filter, whose peaks each tile's survey finds.
    const double* peaks;
  };
  static double* peaks_in(std::byte* notes) { return reinterpret_cast<double*>(notes + sizeof(Notes)); }

  void find_spectrum(RoundTrip::TileWorkers workers, const math::Tile& tile, std::byte* notes,
                     std::byte* spectrum, double* peaks) const {
    Survey survey = survey_for(workers, notes);
    workers.observer = &survey;
    transform_.find_spectrum(workers, Input(*this, tile, Role::filter), spectrum);
    for (i64 item = 0; item < tiling_.items(); ++item) peaks[item] = survey.peak(Role::filter, item);
  }

  static SignalPeak& signal_peak(std::byte* workspace, i64 number) {
    return reinterpret_cast<SignalPeak*>(workspace)[number];
  }
  [[nodiscard]] std::byte* kept_tile(std::byte* workspace, i64 number) const {
    return workspace + bank_peak_bytes_ + number * tiling_.bytes();
  }

  /// Transforms the tiles of a bank's signal.
  void split_signal(const math::Convolution& job, std::byte* workspace, const Progress& progress) const {
    std::byte* const memory = workspace + shared_bytes_;
    scheduler_.for_each(
        tiling_.count(job).tiles, memory, progress,
        [&](i64 number, RoundTrip::TileWorkers workers, int slot) {
          const math::Tile tile(job, tiling_.cuts.data(), 0, number);
          Survey survey = survey_for(workers, scheduler_.notes(memory, slot));
          workers.observer = &survey;
          transform_.split(workers, Input(*this, tile, Role::signal), kept_tile(workspace, number));
          signal_peak(workspace, number) = {survey.peak(Role::signal, 0), survey.has_nan(Role::signal, 0)};
        });
  }

  /// Takes a tile there and back, or on from where it has been `kept`. Gives the least magnitude that it
  /// wrote, or -1 if not all were finite. With a paired filter, `spectrum` is the room for its strips.
  double convolve(const math::Tile& tile, const RoundTrip::TileWorkers& workers, std::byte* spectrum,
                  const std::byte* kept, const Prefetch& then) const {
    const Input signal(*this, tile, Role::signal);
    return write(tile, workers, [&](const Window& result, const RoundTrip::Move& drain) {
      if (recipe_.pairs) {
        transform_.convolve(workers, signal, Input(*this, tile, Role::filter),
                            filter_bytes_ > 0 ? spectrum : workers.tile, drain);
      } else {
        Prefetch ahead = result.footprint();
        ahead.then = &then;
        if (kept != nullptr) {
          transform_.finish(workers, kept, spectrum, drain, prefetches_ ? &ahead : nullptr);
        } else {
          transform_.convolve(workers, signal, spectrum, drain, prefetches_ ? &ahead : nullptr);
        }
      }
    });
  }

  /// All tiles use one spectrum, which comes first in the workspace unless it is kept.
  bool shares_filter_;
  bool prefetches_;
  i64 filter_bytes_;
  /// Those of that spectrum, or of a bank's signal.
  i64 shared_bytes_;
  i64 bank_peak_bytes_ = recipe::bank_peak_memory(recipe_);
  TileScheduler scheduler_;
  std::shared_ptr<std::byte> kept_;
  std::vector<double> kept_peaks_;
};

}  // namespace

std::unique_ptr<MethodPlan> make_plan(const detail::Backend& backend,
                                      const recipe::OverlapSave& convolution) {
  const Processor& processor = *backend.processor();
  return std::make_unique<OverlapSavePlan>(std::make_unique<Tiles>(backend, processor, convolution),
                                           make_plan(processor, convolution.repair));
}

}  // namespace papilio::cpu
