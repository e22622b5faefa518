// Runs the rounds of convolve/repair/tile.hpp on a CPU.
#include <cstring>

#include "convolve/cpu/window.hpp"
#include "convolve/overlap_save/cpu/scheduler.hpp"
#include "convolve/repair/cpu/routines.hpp"
#include "convolve/repair/tile.hpp"

namespace papilio::cpu {
namespace {

using math::Role;

/// Points that are looked at together, on the stack.
constexpr i64 run_points = 256;
constexpr i64 stats_report_points = 1 << 20;
constexpr i64 point_bytes = 2 * sizeof(double);

/// Names a spectrum that is kept from tile to tile: the filter, and how it was read.
struct Label {
  i64 filter;
  math::Reading reading;
};
struct Labels {
  std::array<Label, recipe::Repair::max_spectra> each;
  i64 made;
};
static_assert(sizeof(Labels) <= recipe::label_bytes);

bool operator==(const Label& a, const Label& b) {
  const auto members = [](const Label& label) {
    return std::tie(label.filter, label.reading.kind, label.reading.low, label.reading.high,
                    label.reading.scale, label.reading.part);
  };
  return members(a) == members(b);
}

class RepairPlan final : public Plan<math::Convolution> {
 public:
  RepairPlan(const Processor& processor, recipe::Repair repair)
      : routines_(PAPILIO_ROUTINES(processor.isa, repair_routines())),
        recipe_(std::move(repair)),
        format_(processor, rings::complex128, TileFormat::Kind::right_angle),
        transform_(processor, recipe_.tiling),
        scheduler_(processor.threads, transform_, recipe_.tiling, recipe_.tiles,
                   recipe_.tile_bytes - recipe::tile_memory(recipe_.tiling), recipe_.memory_limit,
                   recipe_.may_spread) {
    reserve(scheduler_.bytes());
  }

  [[nodiscard]] i64 own_table_bytes() const override { return transform_.table_bytes(); }
  void run(const math::Convolution& job, const Run& run) const override;

 private:
  class TileWorkers;

  const RepairRoutines& routines_;
  recipe::Repair recipe_;
  TileFormat format_;
  RoundTrip transform_;
  TileScheduler scheduler_;
};

/// The operations that math::repair asks of the threads that share one tile.
class RepairPlan::TileWorkers {
 public:
  /// Its own memory holds the labels, the planes of sums and the spectra.
  TileWorkers(const RepairPlan& repair, const RoundTrip::TileWorkers& workers, std::byte* own, i64 filter)
      : repair_(repair),
        workers_(workers),
        own_(own),
        filter_(filter),
        points_(repair.recipe_.tiling.network.points) {}

  [[nodiscard]] double count_pending(const math::Tile& tile) const {
    double count = 0;
    Window(repair_.format_, tile, Role::result)
        .for_each_cell(0, points_, [&](const char* cell, i64 /*point*/, int /*half*/) {
          count += math::is_pending(tile.job, cell) ? 1 : 0;
        });
    return count;
  }

  [[nodiscard]] math::InputStats<double> stats(const math::Tile& tile, Role role, int part) const {
    const Window input(repair_.format_, tile, role, {.part = part});
    math::InputStats<double> all{};
    alignas(64) std::array<double, 2 * run_points> numbers;
    for (i64 point = 0; point < points_; point += run_points) {
      const i64 count = std::min(run_points, points_ - point);
      if (point % stats_report_points == 0) workers_.progress.report(0, 1);
      input.fill(reinterpret_cast<std::byte*>(numbers.data()), point, count, count);
      all = math::join(all, repair_.routines_.stats(numbers.data(), 2 * count));
    }
    return all;
  }

  void clear(const math::Tile& tile) const {
    std::memset(plane(0), 0, math::parts_of(tile.job) * points_ * point_bytes);
  }

  void add(const math::Tile& tile, const math::Round& round) const {
    const auto with_source = [&](Role role, const math::Reading& reading, const auto& use) {
      const Window input(repair_.format_, tile, role,
                         {reading.part, math::factor_for(reading), math::absent_for(reading)});
      const auto fill = [&](std::byte* data, i64 point, i64 count, i64 next) {
        input.fill(data, point, count, next);
        repair_.routines_.take(reading, reinterpret_cast<double*>(data), 2 * count);
      };
      use(RoundTrip::Source{std::cref(fill), input.ends()});
    };

    workers_.progress.report(0, 1);
    Labels& labels = *reinterpret_cast<Labels*>(own_);
    const i64 spectra = repair_.recipe_.spectra;
    const Label label{filter_, round.filter};
    const auto made =
        std::span(labels.each)
            .first(repair_.recipe_.tiling.has_one_piece(tile.job) ? std::min(labels.made, spectra) : 0);
    i64 slot = std::find_if(made.begin(), made.end(), [&](const Label& other) { return other == label; }) -
               made.begin();
    const auto spectrum = [&] {
      return reinterpret_cast<std::byte*>(plane(math::parts_of(tile.job) + slot));
    };
    if (slot == std::ssize(made)) {
      slot = labels.made++ % spectra;
      labels.each[slot] = label;
      with_source(Role::filter, round.filter, [&](const auto& filter) {
        repair_.transform_.find_spectrum(workers_, filter, spectrum());
      });
    }

    const double factor = 1 / repair_.recipe_.tiling.gain();
    const auto drain = [&](std::byte* data, i64 point, i64 count, i64 /*next*/) {
      repair_.routines_.add(round, plane(round.plane) + 2 * point, reinterpret_cast<double*>(data), 2 * count,
                            factor);
    };
    with_source(Role::signal, round.signal, [&](const auto& signal) {
      repair_.transform_.convolve(workers_, signal, spectrum(), std::cref(drain));
    });
  }

  void finish(const math::Tile& tile, const math::RepairState& state) const {
    const Window result(repair_.format_, tile, Role::result);
    const i64 lanes = repair_.format_.lanes;
    const bool reports_each_cell = recipe::taps_of(tile.job) >= terms_for_a_report;
    workers_.threads.for_each(
        {divide_up(points_, run_points), task_time::repaired_point * run_points}, workers_.progress,
        [&](i64 run, int /*worker*/, const Progress& inner) {
          const i64 first = run * run_points;
          result.for_each_cell(
              first, std::min(run_points, points_ - first), [&](char* cell, i64 point, int half) {
                const i64 place = point + (point & -lanes) + (1 - half) * lanes;
                if (math::repair_cell(tile.job, state, cell,
                                      {plane(0)[place], math::parts_of(tile.job) == 2 ? plane(1)[place] : 0}))
                  return;
                math::write_float_cell(tile.job, result.index_of(point, half));
                if (reports_each_cell) inner.report(0, 1);
              });
        });
  }

 private:
  [[nodiscard]] double* plane(i64 index) const {
    return reinterpret_cast<double*>(own_ + recipe::label_bytes) + 2 * index * points_;
  }

  const RepairPlan& repair_;
  RoundTrip::TileWorkers workers_;
  std::byte* own_;
  i64 filter_;
  i64 points_;
};

void RepairPlan::run(const math::Convolution& job, const Run& run) const {
  for (int slot = 0; slot < scheduler_.count(); ++slot) new (scheduler_.own(run.workspace, slot)) Labels{};
  const recipe::Tiling::Count count = recipe_.tiling.count(job);
  scheduler_.for_each(
      count.all(), run.workspace, run.progress,
      [&](i64 number, const RoundTrip::TileWorkers& sharing, int slot) {
        math::Tile tile(job, recipe_.tiling.cuts.data(), number / count.tiles, number % count.tiles);
        const TileWorkers workers(*this, sharing, scheduler_.own(run.workspace, slot), number / count.tiles);
        math::repair(workers, tile, repair_rates.round_terms);
      });
}

}  // namespace

std::unique_ptr<Plan<math::Convolution>> make_plan(const Processor& processor, const recipe::Repair& repair) {
  return std::make_unique<RepairPlan>(processor, repair);
}

}  // namespace papilio::cpu
