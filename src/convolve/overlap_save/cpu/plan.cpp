// Runs overlap-save convolution on a CPU.
#include <atomic>

#include "convolve/blocks.hpp"
#include "convolve/guard/cpu/review.hpp"
#include "convolve/guard/cpu/survey.hpp"
#include "convolve/guard/ladder.hpp"
#include "convolve/overlap_save/cpu/scheduler.hpp"
#include "convolve/overlap_save/plan.hpp"
#include "runtime/host_memory.hpp"

namespace papilio::cpu {
namespace {

using math::Role;

/// Prefetching needs room in L2 for a tile, its spectrum, its result and the next signal.
constexpr i64 tiles_in_cache = 4;

/// The job that gives one item's part of a tile, from its first cell on. It has only the convolved axes.
math::Convolution item_of(const math::Tile& tile, const math::Index& at) {
  math::Convolution item = tile.job;
  item.rank = 0;
  for (int axis = 0; axis < tile.job.rank; ++axis) {
    const math::Axis& along = item.axes[item.rank] = tile.job.axes[axis];
    convolve_planner::crop_result(item, item.rank, at.on[axis],
                                  std::min(tile.cuts[axis].step, along.length - at.on[axis]));
    if (along.is_convolved()) ++item.rank;
  }
  return item;
}

class Tiles final : public MethodPlan {
 public:
  Tiles(const detail::Backend& backend, const Processor& processor, const recipe::OverlapSave& convolution)
      : recipe_(convolution),
        tiling_(recipe_.tiling),
        format_(processor, tiling_.network.ring,
                tiling_.right_angle ? TileFormat::Kind::right_angle : TileFormat::Kind::complex),
        transform_(processor, tiling_),
        shares_filter_(!recipe_.pairs && tiling_.count(recipe_.job).filters == 1),
        prefetches_(tiles_in_cache * tiling_.bytes() <= processor.machine.cache_bytes &&
                    recipe::cells_of(recipe_.job) * format_.real_bytes > processor.machine.cache_bytes),
        filter_bytes_(recipe::filter_memory(recipe_)),
        shared_bytes_(shares_filter_ ? filter_bytes_ : 0),
        scheduler_(processor.threads, transform_, tiling_, tiling_.count(recipe_.job).all(),
                   filter_bytes_ - shared_bytes_, recipe::room_of(recipe_) - shared_bytes_),
        model_(recipe::noise_model(recipe_.job, tiling_)),
        tools_(processor, tiling_.network.ring),
        ladder_(backend, recipe_) {
    reserve(shared_bytes_ + scheduler_.bytes());
  }

  [[nodiscard]] i64 own_table_bytes() const override {
    return transform_.table_bytes() + recipe_.kept_bytes + ladder_.table_bytes();
  }

  void keep_spectra(const math::Convolution& job, const Run& run) override {
    const i64 filters = tiling_.count(job).filters;
    kept_ = {static_cast<std::byte*>(allocate(recipe_.kept_bytes)), release};
    kept_peaks_.resize(filters * tiling_.items());
    std::vector<Slot> slots = make_slots();
    scheduler_.for_each(filters, run.workspace, run.progress,
                        [&](i64 filter, const RoundTrip::TileWorkers& workers, int slot) {
                          find_spectrum(workers, {job, tiling_.cuts.data(), filter, 0}, slots[slot].survey,
                                        kept_.get() + filter * tiling_.bytes(),
                                        &kept_peaks_[filter * tiling_.items()]);
                        });
  }

  void run(const math::Convolution& job, const Run& run) const override {
    const recipe::Tiling::Count count = tiling_.count(job);
    std::byte* const memory = run.workspace + shared_bytes_;
    std::vector<Slot> slots = make_slots();
    const i64 before = shared_bytes_ > 0 ? 1 : 0;
    if (before > 0) {
      const RoundTrip::TileWorkers all = scheduler_.together(memory, run.progress.part(0, count.all() + 1));
      find_spectrum(all, {job, tiling_.cuts.data(), 0, 0}, slots[0].survey, run.workspace,
                    slots[0].peaks.data());
    }

    const Progress progress = run.progress.part(before, count.all() + before, count.all());
    scheduler_.for_each(
        count.all(), memory, progress, [&](i64 number, const RoundTrip::TileWorkers& workers, int index) {
          const i64 filter = number / count.tiles;
          const math::Tile tile(job, tiling_.cuts.data(), filter, number % count.tiles);
          Slot& slot = slots[index];
          Spectrum spectrum{scheduler_.own(memory, index), slot.peaks.data()};
          if (kept_) {
            spectrum = {kept_.get() + filter * tiling_.bytes(), &kept_peaks_[filter * tiling_.items()]};
          } else if (shares_filter_) {
            spectrum = {run.workspace, slots[0].peaks.data()};
          } else if (!recipe_.pairs && std::exchange(slot.filter, filter) != filter) {
            find_spectrum({workers.threads, workers.tile, workers.blocks}, tile, slot.survey, spectrum.data,
                          slot.peaks.data());
          }
          // The steps of a small tile prefetch the signal of the tile that this thread likely takes next.
          const i64 next = number % count.tiles + scheduler_.count();
          Prefetch then;
          if (prefetches_ && next < count.tiles)
            then = Window(format_, {job, tiling_.cuts.data(), filter, next}, Role::signal).footprint();
          // Without a guard, only a tile that turns out not to be finite is surveyed.
          if (!job.guards && convolve(tile, workers, spectrum.data, nullptr, then) >= 0) return;
          const RoundTrip::TileWorkers again{workers.threads, workers.tile, workers.blocks,
                                             workers.progress.part(1, 1, 0)};
          const double least =
              convolve(tile, job.guards ? workers : again, spectrum.data, &slot.survey, then);
          review(tile, again, least, recipe_.pairs ? nullptr : spectrum.peaks, slot);
        });

    std::vector<i64> deferred;
    for (const Slot& slot : slots)
      deferred.insert(deferred.end(), slot.deferred.begin(), slot.deferred.end());
    if (deferred.empty()) return;
    const Run last{.progress = run.progress.part(1, 1, 0), .outcome = run.outcome};
    run.outcome->non_finite = !ladder_.run(job, std::move(deferred), last);
  }

 private:
  /// What the threads of one tile keep from tile to tile.
  struct Slot {
    Survey survey;
    /// The filter whose spectrum is in the slot's memory, and that spectrum's peak for each item.
    std::vector<double> peaks;
    i64 filter = -1;
    StrongestTap strongest{};
    /// The parts of tiles that are left to the ladder.
    std::vector<i64> deferred{};
  };
  struct Spectrum {
    std::byte* data;
    const double* peaks;
  };

  class Input : public RoundTrip::Source {
   public:
    Input(const Tiles& tiles, const math::Tile& tile, Role role)
        : window_(tiles.format_, tile, role,
                  {.factor = math::lift_of(math::operand_of(tile.job, role).type, tiles.format_.type)}) {
      fill = [this](std::byte* data, i64 point, i64 count, i64 next) {
        window_.fill(data, point, count, next);
      };
      ends = window_.ends();
    }
    Input(const Input&) = delete;
    Input& operator=(const Input&) = delete;

   private:
    Window window_;
  };

  [[nodiscard]] std::vector<Slot> make_slots() const {
    std::vector<Slot> slots;
    slots.reserve(scheduler_.count());
    // All threads share the first slot's tile while they make a spectrum for all.
    for (int slot = 0; slot < scheduler_.count(); ++slot) {
      slots.push_back({{tools_.routines, format_, tiling_.items(), slot == 0 ? scheduler_.threads() : 1},
                       std::vector<double>(tiling_.items())});
    }
    return slots;
  }

  void find_spectrum(RoundTrip::TileWorkers workers, const math::Tile& tile, Survey& survey,
                     std::byte* spectrum, double* peaks) const {
    survey.forget(Role::filter);
    workers.observer = &survey;
    transform_.find_spectrum(workers, Input(*this, tile, Role::filter), spectrum);
    for (i64 item = 0; item < tiling_.items(); ++item) peaks[item] = survey.peak(Role::filter, item);
  }

  /// Takes a tile there and back. Gives the least magnitude that it wrote, or -1 if not all were finite. With
  /// a paired filter, `spectrum` is the room for its strips.
  double convolve(const math::Tile& tile, RoundTrip::TileWorkers workers, std::byte* spectrum, Survey* survey,
                  const Prefetch& then) const {
    workers.observer = survey;
    for (const Role role : {Role::signal, Role::filter, Role::result}) {
      if (survey != nullptr) survey->forget(role);
    }
    const Window result(format_, tile, Role::result, {.factor = model_.drops.result});
    std::atomic<double> least = math::infinity();
    const auto drain = [&](std::byte* data, i64 point, i64 points, i64 next) {
      const double found = result.drain(data, point, points, next);
      for (double known = least; found < known && !least.compare_exchange_weak(known, found);) {
      }
    };
    const Input signal(*this, tile, Role::signal);
    if (recipe_.pairs) {
      transform_.convolve(workers, signal, Input(*this, tile, Role::filter),
                          filter_bytes_ > 0 ? spectrum : workers.tile, std::cref(drain));
    } else {
      Prefetch ahead = result.footprint();
      ahead.then = &then;
      transform_.convolve(workers, signal, spectrum, std::cref(drain), prefetches_ ? &ahead : nullptr);
    }
    return least;
  }

  /// Settles or defers each item of a tile that has been surveyed. The spectrum's peaks are in the survey
  /// too, unless they are given.
  void review(const math::Tile& tile, const RoundTrip::TileWorkers& workers, double least,
              const double* peaks, Slot& slot) const {
    const math::Convolution& job = tile.job;
    const int last = job.rank - 1;
    const Survey& survey = slot.survey;
    const i64 items = std::min(tiling_.items(), job.axes[last].length - tile.at.on[last]);
    for (i64 item = 0; item < items; ++item) {
      const math::Doubt doubt = math::doubt_of(
          job, model_,
          {survey.peak(Role::signal, item), peaks != nullptr ? peaks[item] : survey.peak(Role::filter, item),
           survey.peak(Role::result, item)});
      const bool has_nan = survey.has_nan(Role::signal, item);
      const bool has_doubts = doubt.floor >= 0 && least * math::modulus_per_size <= doubt.floor;
      if (!doubt.is_spoilt && !has_nan && !has_doubts) continue;
      math::Index at = tile.at;
      at.on[last] += item;
      const math::Convolution part = item_of(tile, at);
      Review review(
          tools_, part,
          {workers.threads, {workers.tile, static_cast<std::size_t>(tiling_.bytes())}, workers.progress});
      if (doubt.is_spoilt || (has_nan && !review.settle_nans()) ||
          (has_doubts && !review.settle_doubts(doubt, slot.strongest, recipe_.redo_time)))
        slot.deferred.push_back(ladder_.number_of(job, at));
    }
  }

  recipe::OverlapSave recipe_;
  const recipe::Tiling& tiling_;
  TileFormat format_;
  RoundTrip transform_;
  /// All tiles use one spectrum, which comes first in the workspace unless it is kept.
  bool shares_filter_;
  bool prefetches_;
  i64 filter_bytes_;
  i64 shared_bytes_;
  TileScheduler scheduler_;
  math::NoiseModel model_;
  ReviewTools tools_;
  Ladder ladder_;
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
