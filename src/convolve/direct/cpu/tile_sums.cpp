// Sums the cells of a tile directly, on a CPU.
#include "convolve/direct/cpu/tile_sums.hpp"

#include <algorithm>
#include <cmath>

#include "convolve/direct/cell_sum.hpp"
#include "convolve/overlap_save/cpu/scheduler.hpp"

namespace papilio::cpu {
namespace {

using math::Role;

/// Roughly how many cells a tile sums in the time that one takes by itself.
constexpr i64 repair_cost = 64;
/// The memory of `sum_all`.
constexpr i64 stack_bytes = 32 << 10;
/// Rows of fewer packets than this cannot hide the latency of a multiply-add, so they are summed in columns.
constexpr i64 min_row_packets = 4;

/// The terms of one piece of the filter: where each lies in a tile of the signal, and its weight.
template <class Real>
struct Taps {
  std::array<int, recipe::max_piece_taps> offsets;
  /// The real parts, the imaginary parts, and their negatives.
  std::array<std::array<Real, recipe::max_piece_taps>, 3> weights;
  i64 count = 0;
  double lift;
  /// The sum of the magnitudes of all parts.
  double magnitude = 0;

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
      magnitude += std::abs(weights[0][count]) + std::abs(weights[1][count]);
      offsets[count++] = static_cast<int>(place);
    }
  }
};

}  // namespace

/// Its memory holds the sums of each part, then their errors, then the parts of the signal, and then
/// the weights if the items of the last axis have their own.
template <class Real>
class TileSums::Tile {
 public:
  Tile(const TileSums& owner, const math::Tile& tile, std::byte* memory, const Progress& progress)
      : format_(owner.format_),
        routines_(owner.routines_),
        job_(tile.job),
        start_(tile),
        written_(tile),
        progress_(progress),
        parts_(math::parts_of(job_)),
        lift_(recipe::weight_lift(job_, format_.type)),
        sums_(reinterpret_cast<Real*>(memory)) {
    for (int axis = 0; axis < job_.rank; ++axis) {
      const math::Cut& cut = tile.cuts[axis];
      result_cuts_[axis] = {cut.step, cut.step};
      result_cells_ *= cut.step;
      signal_cells_ *= cut.tile;
      has_one_piece_ = has_one_piece_ && cut.piece >= job_.axes[axis].filter;
    }
    written_.cuts = result_cuts_.data();
    signal_ = sums_ + 2 * parts_ * result_cells_;
  }

  void run() {
    add_pieces(lift_);
    if (!write() && !is_tame()) repair();
  }

 private:
  void fill(const math::Tile& tile) const {
    for (int part = 0; part < parts_; ++part) {
      Window(format_, tile, Role::signal, {.part = part})
          .fill(reinterpret_cast<std::byte*>(signal_ + part * signal_cells_), 0, signal_cells_,
                tile.cuts[job_.rank - 1].tile);
    }
  }

  [[nodiscard]] bool has_items() const { return job_.axes[job_.rank - 1].is_per_item(); }

  /// Lays out the weights of a piece as Taps does, with a row of items for each.
  void fill_weights(math::Tile tile, i64 taps, double lift, std::array<const Real*, 3>& planes) const {
    const int last = job_.rank - 1;
    std::array<math::Cut, math::max_axes> cuts;
    for (int axis = 0; axis <= last; ++axis) {
      cuts[axis] = tile.cuts[axis];
      if (axis < last) cuts[axis].tile = std::min(tile.side(Role::filter, axis).end, cuts[axis].piece);
    }
    tile.cuts = cuts.data();
    const i64 count = taps * cuts[last].step;
    for (int plane = 0; plane < 2 * parts_ - 1; ++plane) {
      Real* const weights = signal_ + parts_ * signal_cells_ + plane * count;
      Window(format_, tile, Role::filter, {.part = std::min(plane, 1), .factor = plane == 2 ? -lift : lift})
          .fill(reinterpret_cast<std::byte*>(weights), 0, count, 0);
      planes[plane] = weights;
    }
  }

  /// Sums the tile over all pieces of the filter.
  void add_pieces(double lift) {
    math::Tile tile = start_;
    bool first = true;
    magnitude_ = 0;
    do {
      if (!tile.meets_signal()) continue;
      if (!first) progress_.report(0, 1);
      fill(tile);
      const Taps<Real> taps(tile, lift);
      std::array<const Real*, 3> weights{taps.weights[0].data(), taps.weights[1].data(),
                                         taps.weights[2].data()};
      if (has_items()) fill_weights(tile, taps.count, lift, weights);
      magnitude_ += has_items() ? math::infinity() : taps.magnitude;
      for_each_line(0, 0, 0, [&](i64 from, i64 to, i64 packets, i64 signal_step, i64 sum_step) {
        for (int pair = 0; pair < parts_ * parts_; ++pair) {
          const int p = pair / 2;
          const int part = pair % 2;
          const int q = p ^ part;
          Real* const sums = sums_ + part * result_cells_ + to;
          routines_.sum({signal_ + p * signal_cells_ + from, taps.offsets.data(), weights[q + p * q],
                         taps.count, packets, signal_step, sum_step, sums,
                         has_one_piece_ && parts_ == 1 ? nullptr : sums + parts_ * result_cells_,
                         first && p == 0, has_items() ? tile.cuts[job_.rank - 1].step : 0});
        }
      });
      first = false;
    } while (tile.next_piece());
    if (first) std::fill_n(sums_, parts_ * result_cells_, Real{});
  }

  /// Calls `visit(place in the signal, place in the sums, packets, and the steps between those in both)` for
  /// each row of the tile's results, or for each column of packets.
  template <class Visit>
  void for_each_line(int axis, i64 from, i64 to, const Visit& visit) const {
    const auto count_on = [&](int along) {
      return std::min(start_.cuts[along].step, job_.axes[along].length - start_.at.on[along]);
    };
    const int last = job_.rank - 1;
    const math::Cut& cut = start_.cuts[axis];
    const math::Cut& row = start_.cuts[last];
    const i64 lanes = format_.lanes;
    const i64 count = count_on(axis);
    if (axis == last) return visit(from * cut.tile, to * cut.step, divide_up(count, lanes), lanes, lanes);
    if (axis + 1 == last && !has_items() &&
        count_on(last) <= (std::min(count, min_row_packets) - 1) * lanes) {
      for (i64 x = 0; x < count_on(last); x += lanes)
        visit(from * cut.tile * row.tile + x, to * cut.step * row.step + x, count, row.tile, row.step);
      return;
    }
    for (i64 x = 0; x < count; ++x) for_each_line(axis + 1, from * cut.tile + x, to * cut.step + x, visit);
  }

  /// Writes the sums to the result. Returns whether all are finite.
  [[nodiscard]] bool write() const {
    bool fine = true;
    for (int part = 0; part < parts_; ++part) {
      const auto* const data = reinterpret_cast<const std::byte*>(sums_ + part * result_cells_);
      fine = Window(format_, written_, Role::result, {.part = part, .factor = 1 / lift_})
                 .drain(data, 0, result_cells_, result_cuts_[job_.rank - 1].step) &&
             fine;
    }
    return fine;
  }

  /// Whether no sum can have overflowed or met an infinity. Then each NaN comes from a NaN among its terms.
  [[nodiscard]] bool is_tame() const {
    double peak = 0;
    math::Tile tile = start_;
    do {
      if (!tile.meets_signal()) continue;
      if (!has_one_piece_) fill(tile);
      peak = std::max(peak, routines_.peak(signal_, parts_ * signal_cells_));
    } while (tile.next_piece());
    const double most = 2 * peak * magnitude_;
    return most < math::range_of(format_.type).greatest &&
           most / lift_ < math::range_of(job_.result.type).greatest;
  }

  /// Sums each cell that is not finite by itself: the zeros that stand for absent cells may have met an
  /// infinity, or a partial sum may have overflowed. If many turn out finite, the lift may be the cause, so
  /// the rest first try sums without it.
  void repair() {
    const Type type = job_.result.type;
    const Window result(format_, written_, Role::result);
    const bool reports_each_cell = recipe::taps_of(job_) >= terms_for_a_report;
    i64 finite_cells = 0;
    bool is_unlifted = false;
    result.for_each_cell(0, result_cells_, [&](char* cell, i64 point, int /*half*/) {
      if (math::is_finite_cell(cell, type)) return;
      if (!is_unlifted && lift_ != 1 && finite_cells * repair_cost > result_cells_) {
        add_pieces(1);
        is_unlifted = true;
      }
      if (is_unlifted) {
        math::write_cell(cell, type, {sums_[point], parts_ == 2 ? sums_[result_cells_ + point] : 0},
                         job_.flushes);
        if (math::is_finite_cell(cell, type)) return;
      }
      math::write_float_cell(job_, result.index_of(point, 0));
      finite_cells += math::is_finite_cell(cell, type) ? 1 : 0;
      if (reports_each_cell) progress_.report(0, 1);
    });
  }

  const TileFormat& format_;
  const SumRoutines& routines_;
  const math::Convolution& job_;
  const math::Tile& start_;
  /// The same tile, with no margins.
  math::Tile written_;
  std::array<math::Cut, math::max_axes> result_cuts_;
  const Progress& progress_;
  int parts_;
  double lift_;
  i64 result_cells_ = 1;
  i64 signal_cells_ = 1;
  bool has_one_piece_ = true;
  /// That of all the lifted weights.
  double magnitude_ = 0;
  Real* sums_;
  Real* signal_;
};

TileSums::TileSums(const Processor& processor, RingId ring)
    : format_(processor, ring, TileFormat::Kind::real),
      routines_(ring == rings::complex64 ? PAPILIO_ROUTINES(processor.isa, sum_routines<float>())
                                         : PAPILIO_ROUTINES(processor.isa, sum_routines<double>())) {}

void TileSums::sum(const math::Tile& tile, std::byte* memory, const Progress& progress) const {
  if (format_.type == Type::float32) return Tile<float>(*this, tile, memory, progress).run();
  Tile<double>(*this, tile, memory, progress).run();
}

void TileSums::sum_all(const math::Convolution& job, const Progress& progress) const {
  alignas(64) std::array<std::byte, stack_bytes> memory;
  std::array<math::Cut, math::max_axes> all_cuts;
  const std::span cuts = std::span(all_cuts).first(job.rank);
  convolve_planner::SumTiles tiles{format_.type, format_.lanes, stack_bytes, 1, recipe::max_piece_taps};
  while (convolve_planner::cut_for_sums(job, tiles, cuts) > stack_bytes) tiles.piece_taps /= 2;
  i64 count = 1;
  for (int axis = 0; axis < job.rank; ++axis) count *= divide_up(job.axes[axis].length, cuts[axis].step);
  for (i64 number = 0; number < count; ++number) {
    progress.report(0, 1);
    sum({job, cuts.data(), 0, number}, memory.data(), progress);
  }
}

double TileSums::time_of(const math::Convolution& job, const CpuRates& rates) const {
  const i64 width = job.axes[job.rank - 1].length;
  const auto cells = static_cast<double>(recipe::cells_of(job));
  const double rows = cells / static_cast<double>(width);
  const double taps = recipe::taps_of(job);
  const double pieces = std::ceil(taps / recipe::max_piece_taps);
  const double tiles = std::ceil(4 * cells * static_cast<double>(format_.real_bytes) / stack_bytes);
  const double term =
      format_.lanes * format_.real_bytes > 32 ? rates.direct.wide_packet_term : rates.direct.packet_term;
  const int parts = math::parts_of(job);
  return tiles * (pieces * rates.direct.piece + taps * rates.direct.tap) +
         parts * rows *
             ((2 * pieces + 1) * rates.direct.copied_row +
              parts * static_cast<double>(divide_up(width, format_.lanes)) * taps * term);
}

}  // namespace papilio::cpu
