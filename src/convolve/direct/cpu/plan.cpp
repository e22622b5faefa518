// Runs convolution on a CPU by direct sums.
#include <algorithm>

#include "convolve/cpu/window.hpp"
#include "convolve/direct/cell_sum.hpp"
#include "convolve/direct/cpu/routines.hpp"
#include "convolve/direct/recipe.hpp"
#include "convolve/overlap_save/cpu/scheduler.hpp"

namespace papilio::cpu {
namespace {

using math::Role;

/// Roughly how many cells a tile sums in the time that one takes by itself.
constexpr i64 repair_cost = 64;

/// The terms of one piece of the filter: where each lies in a tile of the signal, and its weight.
template <class Real>
struct Taps {
  std::array<int, recipe::max_piece_taps> offsets;
  /// The real parts, the imaginary parts, and their negatives.
  std::array<std::array<Real, recipe::max_piece_taps>, 3> weights;
  i64 count = 0;
  double lift;

  Taps(const math::Tile& tile, double lift) : lift(lift) { add(tile, 0, tile.job.filter.data, 0); }

  void add(const math::Tile& tile, int axis, const char* cell, i64 offset) {
    const math::Side side = tile.side(Role::filter, axis);
    const math::Cut& cut = tile.cuts[axis];
    for (i64 j = 0; j < std::min(side.end, cut.piece); ++j) {
      const char* const tap = cell + (side.corner + j) * side.stride;
      const i64 place = offset * cut.tile + cut.skip - j;
      if (axis + 1 < tile.job.rank) {
        add(tile, axis + 1, tap, place);
        continue;
      }
      const math::Complex<double> weight = math::read_input(tile.job, tile.job.filter, tap);
      weights[0][count] = static_cast<Real>(weight.re * lift);
      weights[1][count] = static_cast<Real>(weight.im * lift);
      weights[2][count] = -weights[1][count];
      offsets[count++] = static_cast<int>(place);
    }
  }
};

template <class Real>
class DirectPlan final : public MethodPlan {
 public:
  DirectPlan(const Processor& processor, const recipe::DirectSums& convolution)
      : tiling_(convolution.tiling),
        format_(processor, tiling_.network.ring, TileFormat::Kind::real),
        sum_(PAPILIO_ROUTINES(processor.isa, sum_routine<Real>())),
        signal_cells_(tiling_.cells()),
        worker_bytes_(recipe::sum_memory(convolution)),
        one_piece_(tiling_.has_one_piece(convolution.job)),
        reports_each_cell_(recipe::taps_of(convolution.job) >= terms_for_a_report),
        lift_(recipe::weight_lift(convolution)) {
    for (const math::Cut& cut : tiling_.cuts) {
      result_cuts_.push_back({cut.step, cut.step});
      result_cells_ *= cut.step;
    }
    threads_ = processor.threads.at_most(std::min<i64>(
        convolution.memory_limit / worker_bytes_, processor.threads.workers_for(all_tiles(convolution.job))));
    reserve(threads_.count() * worker_bytes_);
  }

  void run(const math::Convolution& job, const Run& run) const override {
    const i64 tiles = tiling_.count(job).tiles;
    threads_.for_each(all_tiles(job), run.progress, [&](i64 number, int worker, const Progress& inner) {
      auto* const memory = reinterpret_cast<Real*>(run.workspace + worker * worker_bytes_);
      math::Tile tile(job, tiling_.cuts.data(), number / tiles, number % tiles);
      const auto sum = [&, start = tile](double lift) { add_pieces(start, lift, memory, inner); };
      sum(lift_);
      tile.cuts = result_cuts_.data();
      if (!write(tile, memory)) repair(tile, memory, [&] { sum(1); }, inner);
    });
  }

 private:
  [[nodiscard]] Work all_tiles(const math::Convolution& job) const {
    return {tiling_.count(job).all(),
            static_cast<double>(result_cells_) * (1 + task_time::packet_term * recipe::terms_of(job))};
  }

  /// Sums a tile over all pieces of the filter. `memory` holds the sums of each part, then their errors, then
  /// the parts of the signal.
  void add_pieces(math::Tile tile, double lift, Real* memory, const Progress& progress) const {
    const int parts = math::parts_of(tile.job);
    Real* const signal = memory + 2 * parts * result_cells_;
    bool first = true;
    do {
      if (!tile.meets_signal()) continue;
      if (!first) progress.report(0, 1);
      for (int part = 0; part < parts; ++part) {
        const Window window(format_, tile, Role::signal, {.part = part});
        window.fill(reinterpret_cast<std::byte*>(signal + part * signal_cells_), 0, signal_cells_,
                    tiling_.cuts.back().tile);
      }
      const Taps<Real> taps(tile, lift);
      for_each_row(tile, 0, 0, 0, [&](i64 from, i64 to, i64 cells) {
        for (int pair = 0; pair < parts * parts; ++pair) {
          const int p = pair / 2;
          const int part = pair % 2;
          const int q = p ^ part;
          Real* const sums = memory + part * result_cells_ + to;
          sum_({signal + p * signal_cells_ + from, taps.offsets.data(), taps.weights[q + p * q].data(),
                taps.count, cells, sums, one_piece_ && parts == 1 ? nullptr : sums + parts * result_cells_,
                first && p == 0});
        }
      });
      first = false;
    } while (tile.next_piece());
  }

  /// Calls `visit(place in the signal, place in the sums, cells)` for each row of a tile's results.
  template <class Visit>
  void for_each_row(const math::Tile& tile, int axis, i64 from, i64 to, const Visit& visit) const {
    const math::Cut& cut = tile.cuts[axis];
    const i64 count = std::min(cut.step, tile.job.axes[axis].length - tile.at.on[axis]);
    if (axis + 1 == tile.job.rank)
      return visit(from * cut.tile, to * cut.step, round_up(count, format_.lanes));
    for (i64 x = 0; x < count; ++x)
      for_each_row(tile, axis + 1, from * cut.tile + x, to * cut.step + x, visit);
  }

  /// Writes a tile's sums to the result. Returns whether all its cells are finite.
  bool write(const math::Tile& tile, const Real* sums) const {
    bool fine = true;
    for (int part = 0; part < math::parts_of(tile.job); ++part) {
      const auto* const data = reinterpret_cast<const std::byte*>(sums + part * result_cells_);
      fine = Window(format_, tile, Role::result, {.part = part, .factor = 1 / lift_})
                 .drain(data, 0, result_cells_, tiling_.cuts.back().step) &&
             fine;
    }
    return fine;
  }

  /// Sums each cell that is not finite by itself: the zeros that stand for absent cells may have met an
  /// infinity, or a partial sum may have overflowed. If many turn out finite, the lift may be the cause, so
  /// the rest first try what `sum_unlifted()` leaves in `sums`.
  template <class SumUnlifted>
  void repair(const math::Tile& tile, const Real* sums, const SumUnlifted& sum_unlifted,
              const Progress& progress) const {
    const math::Convolution& job = tile.job;
    const Window result(format_, tile, Role::result);
    i64 finite_cells = 0;
    bool is_unlifted = false;
    result.for_each_cell(0, result_cells_, [&](char* cell, i64 point, int /*half*/) {
      if (math::is_finite_cell(cell, job.result.type)) return;
      if (!is_unlifted && lift_ != 1 && finite_cells * repair_cost > result_cells_) {
        sum_unlifted();
        is_unlifted = true;
      }
      if (is_unlifted) {
        const Real imaginary = math::is_complex(job.result.type) ? sums[result_cells_ + point] : 0;
        math::write_cell(cell, job.result.type, {sums[point], imaginary}, job.flushes);
        if (math::is_finite_cell(cell, job.result.type)) return;
      }
      math::write_float_cell(job, result.index_of(point, 0));
      finite_cells += math::is_finite_cell(cell, job.result.type) ? 1 : 0;
      if (reports_each_cell_) progress.report(0, 1);
    });
  }

  recipe::Tiling tiling_;
  TileFormat format_;
  SumRoutine sum_;
  i64 signal_cells_;
  i64 worker_bytes_;
  bool one_piece_;
  bool reports_each_cell_;
  double lift_;
  std::vector<math::Cut> result_cuts_;
  i64 result_cells_ = 1;
  Threads threads_;
};

}  // namespace

std::unique_ptr<MethodPlan> make_plan(const Processor& processor, const recipe::DirectSums& convolution) {
  if (convolution.tiling.real_type() == Type::float32)
    return std::make_unique<DirectPlan<float>>(processor, convolution);
  return std::make_unique<DirectPlan<double>>(processor, convolution);
}

}  // namespace papilio::cpu
