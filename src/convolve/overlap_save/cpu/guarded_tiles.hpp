// What a CPU's plans with transformed tiles share: reading a tile, writing it, and its guard.
#pragma once

#include <atomic>

#include "convolve/guard/cpu/review.hpp"
#include "convolve/guard/cpu/survey.hpp"
#include "convolve/guard/ladder.hpp"

namespace papilio::cpu {

class GuardedTiles : public MethodPlan {
 protected:
  GuardedTiles(const detail::Backend& backend, const Processor& processor,
               const recipe::OverlapSave& convolution);

  [[nodiscard]] i64 own_table_bytes() const override {
    return transform_.table_bytes() + recipe_.kept_bytes + ladder_.table_bytes();
  }

  struct SignalPeak {
    double peak;
    bool has_nan;
  };
  static_assert(sizeof(SignalPeak) == recipe::tile_peak_bytes);
  /// What the transform of a tile has shown.
  struct Findings {
    const Survey& survey;
    const double* spectrum_peaks;
    /// It is null unless the signal has had a survey of its own.
    const SignalPeak* signal;
    double least;
  };

  class Input : public RoundTrip::Source {
   public:
    Input(const GuardedTiles& tiles, const math::Tile& tile, math::Role role)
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

  /// The survey lies at the end of the workers' recipe::note_memory.
  [[nodiscard]] Survey survey_for(const RoundTrip::TileWorkers& workers, std::byte* notes) const {
    const i64 items = tiling_.items();
    const i64 bytes = recipe::note_memory(items);
    return {tools_.routines,
            format_,
            items,
            {notes + bytes - Survey::bytes_for(items), bytes, workers.threads.count()}};
  }

  /// Calls `transform(the result's window, its drain)`. Gives the least magnitude that it wrote, or -1 if not
  /// all were finite.
  template <class Transform>
  double write(const math::Tile& tile, const RoundTrip::TileWorkers& workers,
               const Transform& transform) const {
    const Window result(format_, tile, math::Role::result, {.factor = model_.drops.result});
    Least of_one_thread;
    std::atomic<double> least = math::infinity();
    const auto drain = [&](std::byte* data, i64 point, i64 points, i64 next) {
      if (workers.threads.count() == 1) {
        if (!result.drain(data, point, points, next, &of_one_thread))
          least.store(-1, std::memory_order_relaxed);
        return;
      }
      Least own;
      const double found = result.drain(data, point, points, next, &own) ? own.value() : -1;
      for (double known = least; found < known && !least.compare_exchange_weak(known, found);) {
      }
    };
    transform(result, std::cref(drain));
    return std::min<double>(least, of_one_thread.value());
  }

  /// Settles or defers each item of a tile. It may use the workers' tile, and `spare_bytes` after that.
  void review(const math::Tile& tile, const RoundTrip::TileWorkers& workers, const Findings& found,
              StrongestTap& strongest, Ladder::Parts& deferred, i64 spare_bytes = 0) const;

  /// Redoes what has been deferred, and tells the repair whether cells are left pending.
  void finish(const math::Convolution& job, Ladder::Parts& deferred, const Run& run) const {
    run.outcome->non_finite =
        !ladder_.run(job, deferred, {.progress = run.progress.part(1, 1, 0), .outcome = run.outcome});
  }

  recipe::OverlapSave recipe_;
  const recipe::Tiling& tiling_;
  TileFormat format_;
  RoundTrip transform_;

 private:
  math::NoiseModel model_;
  ReviewTools tools_;
  Ladder ladder_;
};

}  // namespace papilio::cpu
