// Runs number-theoretic transforms and extensions on a CPU: each pass is one trip through memory.
//
// An extension's inverse ends with the pass with which its cosets begin. That tile stays in cache between the
// two, so two passes each way make three trips. The coefficients lie where the first coset's values will.
#include <algorithm>
#include <optional>

#include "base/modular.hpp"
#include "ntt/cpu/network_sweeps.hpp"
#include "ntt/cpu/tile_grid.hpp"

namespace papilio::cpu {
namespace {

/// The points in one task of a bit reversal.
constexpr i64 reversal_points = 1 << 15;
/// A task has several tiles, so that each can prefetch the next: up to this many, if that leaves enough
/// tasks.
constexpr i64 max_task_tiles = 16;
constexpr i64 tasks_for_a_thread = 8;
/// A line or a matrix of up to this many bytes is a task, if there are enough of them.
constexpr i64 max_task_bytes = 4 << 20;
/// In a larger one than this, what is not written in place goes past the caches, and so is not read first.
constexpr i64 min_streamed_bytes = 32 << 20;

class NetworkPlan final : public Plan<recipe::Lines> {
 public:
  NetworkPlan(const Processor& processor, const recipe::Ntt& ntt)
      : threads_(processor.threads),
        ntt_(ntt),
        point_bytes_(point_bytes_of(ntt.network.ring)),
        cache_bytes_(processor.machine.cache_bytes),
        lanes_(field_routines(processor.isa, ntt.network.ring).lanes),
        stages_(stage_routines(processor.isa, point_bytes_)),
        sweeps_(processor, ntt.network, ntt.merges, ntt.leaves) {
    if (ntt.inverse) inverse_.emplace(processor, *ntt.inverse, true, ntt.leaves);
    for (const recipe::Prime& prime : ntt.network.primes)
      moduli_.push_back(point_bytes_ > 8 ? math::WordModulus{} : Modular(prime.modulus).word());

    const std::size_t passes = ntt.network.passes.size();
    for (std::size_t pass = passes; pass-- > 0 && (ntt.merges || (ntt.inverse && pass > 0));)
      trips_.push_back({pass, true, false});
    for (std::size_t pass = 0; pass < passes && !ntt.merges; ++pass)
      trips_.push_back({pass, ntt.inverse && pass == 0, true});

    for (std::size_t index = 0; index < passes; ++index) {
      const recipe::Pass& pass = ntt.network.passes[index];
      const i64 run = TileGrid::max_run(ntt, pass, lanes_);
      const i64 tile_bytes = round_up(ntt.network.length_of(pass) * run * point_bytes_, line_bytes);
      stage_bytes_ = std::max(stage_bytes_, tile_bytes * pass.together);
      if (index == 0 && (ntt.inverse || ntt.copies > 1)) kept_bytes_ = tile_bytes;
      sweep_bytes_ = std::max({sweep_bytes_, sweeps_.scratch_bytes(index, run),
                               inverse_ ? inverse_->scratch_bytes(index, run) : 0});
    }
    scratch_bytes_ = round_up(stage_bytes_ + kept_bytes_ + sweep_bytes_, workspace_alignment);
    threads_ = threads_.at_most(
        threads_.workers_for({ntt.batch * ntt.network.points / 16, time_of(16, ntt.network.steps.size())}));
    scratch_ = reserve(threads_.count() * scratch_bytes_);
  }

  void describe(std::ostream& stream) const override { stream << ntt_; }
  [[nodiscard]] i64 own_table_bytes() const override {
    return sweeps_.table_bytes() + (inverse_ ? inverse_->table_bytes() : 0);
  }

  /// A unit is a line or a matrix. It goes through all its trips before the next, so it may stay in cache.
  void run(const recipe::Lines& lines, const Run& run) const override {
    const i64 items = lines.items.extent;
    const i64 unit_items = trips_.size() == 1 || ntt_.leaves != recipe::Leaves::by_items
                               ? std::min(items, ntt_.network.passes.back().width)
                               : items;
    const i64 strips = divide_up(items, unit_items);
    const i64 units = lines.groups.extent * strips;
    const i64 points = ntt_.network.points;
    const auto unit_of = [&](i64 number) {
      const i64 group = units == 1 ? 0 : number / strips;
      const i64 item = (number - group * strips) * unit_items;
      const i64 count = std::min(unit_items, items - item);
      const auto matrix = [&](const void* data, Type type, i64 bytes, i64 WalkAxis::* stride, bool reversed,
                              i64 length) {
        return FieldMatrix{static_cast<std::byte*>(const_cast<void*>(data)) +
                               (group * (lines.groups.*stride) + item * (lines.items.*stride)) * bytes,
                           type,
                           lines.points.*stride,
                           count == 1 ? lines.points.*stride : lines.items.*stride,
                           reversed ? log2_down(length) : 0,
                           true};
      };
      return Unit{matrix(lines.in, ntt_.input_type, ntt_.input_bytes(), &WalkAxis::from_stride,
                         ntt_.reverses_input, points / ntt_.copies),
                  matrix(lines.out, recipe::word_of(point_bytes_), point_bytes_, &WalkAxis::to_stride,
                         ntt_.reverses_output, points),
                  count,
                  moduli_.size() > 1 ? group : 0,
                  units * points * unit_items * point_bytes_ > cache_bytes_,
                  points * unit_items * point_bytes_ > min_streamed_bytes};
    };
    const auto scratch_of = [&](int worker) { return run.at(scratch_) + worker * scratch_bytes_; };
    const auto run_alone = [&](const Unit& unit, std::byte* scratch) {
      run_unit(unit, [&](i64 /*trip*/, i64 /*trips*/, const Work& work, const auto& body) {
        body(0, work.tasks, scratch);
      });
    };

    const Work each{units, time_of(points * unit_items, ntt_.network.steps.size())};
    const bool is_short = points * unit_items * point_bytes_ <= max_task_bytes;
    if (is_short && units == 1 && threads_.count() == 1) return run_alone(unit_of(0), scratch_of(0));
    if (is_short && (units >= 2 * threads_.count() || trips_.size() == 1))
      return threads_.for_each(each, run.progress,
                               [&](i64 unit, int worker) { run_alone(unit_of(unit), scratch_of(worker)); });
    for (i64 unit = 0; unit < units; ++unit) {
      const Run part = run.part(unit, units);
      run_unit(unit_of(unit), [&](i64 trip, i64 trips, const Work& work, const auto& body) {
        const i64 least = ntt_.network.passes.back().together;
        const i64 tiles =
            std::max(least, power_of_two(log2_down(std::clamp<i64>(
                                work.tasks / (tasks_for_a_thread * threads_.count()), 1, max_task_tiles))));
        threads_.for_each({divide_up(work.tasks, tiles), work.nanoseconds_each * static_cast<double>(tiles)},
                          part.part(trip, trips).progress, [&](i64 task, int worker) {
                            body(task * tiles, std::min(work.tasks, (task + 1) * tiles), scratch_of(worker));
                          });
      });
    }
  }

 private:
  /// What a trip does with the tiles of a pass. One that does both merges first.
  struct Trip {
    std::size_t pass;
    bool merges;
    bool splits;
  };
  struct Unit {
    FieldMatrix in;
    FieldMatrix out;
    i64 items;
    i64 prime;
    /// Whether the run outgrows L2, and whether this unit outgrows all caches.
    bool prefetches;
    bool streams;
  };

  [[nodiscard]] double time_of(i64 elements, std::size_t steps) const {
    return sweep_time(elements, steps, point_bytes_);
  }

  /// `loop(trip, trips, work, body)` must call `body(first, end, scratch)` on ranges that cover the work's
  /// tasks.
  template <class Loop>
  void run_unit(Unit unit, const Loop& loop) const {
    // The passes after the first work in place, in the result's own order. A row that fills no packet would
    // be scattered in all of them, so it takes a reversal of its own. So does an input that is the result
    // too.
    const i64 passes = std::ssize(trips_);
    const bool reverses_last =
        passes > 1 && unit.out.reversed_bits > 0 && ntt_.leaves != recipe::Leaves::by_items;
    if (reverses_last) unit.out.reversed_bits = 0;
    const bool reverses_first =
        passes > 1 && unit.in.data == unit.out.data && unit.in.reversed_bits != unit.out.reversed_bits;
    const i64 trips = passes + (reverses_first ? 1 : 0) + (reverses_last ? 1 : 0);
    i64 done = 0;
    const auto reverse = [&] {
      const i64 points = ntt_.network.points;
      const i64 parts =
          power_of_two(log2_down(std::clamp<i64>(points * unit.items / reversal_points, 1, points)));
      const Patch patch{
          unit.out.data, 0, {1, 0}, {points, unit.out.point_stride}, {unit.items, unit.out.item_stride},
          false};
      loop(done++, trips, {parts, time_of(points * unit.items / parts, 0)},
           [&](i64 first, i64 end, std::byte* /*scratch*/) {
             for (i64 part = first; part < end; ++part) stages_.reverse(patch, part, parts);
           });
    };
    if (reverses_first) {
      reverse();
      unit.in.reversed_bits = unit.out.reversed_bits;
    }
    FieldMatrix between = unit.out;
    between.has_words = false;
    for (const Trip& trip : trips_) {
      const FieldMatrix& from = &trip == &trips_.front() ? unit.in : between;
      const FieldMatrix& to = &trip == &trips_.back() ? unit.out : between;
      const recipe::Pass& pass = ntt_.network.passes[trip.pass];
      const i64 points = ntt_.network.points / (trip.merges || trip.pass == 0 ? ntt_.copies : 1);
      const TileGrid grid(ntt_, pass, points, unit.items, lanes_, from, to, stages_);
      const i64 cosets = trip.splits && trip.pass == 0 ? ntt_.copies : 1;
      loop(done++, trips, {grid.tiles(), time_of(points * unit.items / grid.tiles() * cosets, pass.count)},
           [&](i64 first, i64 end, std::byte* scratch) {
             for (i64 tile = first; tile < end; ++tile)
               run_tile(unit, trip, grid, from, to, tile, cosets, scratch);
           });
    }
    if (reverses_last) reverse();
  }

  void run_tile(const Unit& unit, const Trip& trip, const TileGrid& grid, const FieldMatrix& from,
                const FieldMatrix& to, i64 number, i64 cosets, std::byte* scratch) const {
    std::byte* const stage = scratch + sweep_bytes_;
    std::byte* const kept = stage + stage_bytes_;
    Corner corner = grid.corner(number);
    const i64 coset_points = ntt_.network.points / cosets;
    FieldTile tile{
        grid.read(from, number, corner, moduli_[unit.prime], cosets > 1 && !trip.merges ? kept : stage),
        {},
        grid.run(corner),
        grid.block(corner),
        scratch};

    // A sweep prefetches what the next one writes, unless that has just been read; the last, the next tile.
    const bool is_in_place = from.data == to.data;
    const bool streams = unit.streams && grid.fills_lines(to, corner);
    Prefetch next = unit.prefetches ? grid.memory_after(from, number) : Prefetch{};
    Prefetch written;
    const auto sweep = [&](const NetworkSweeps& sweeps, i64 fetched_coset, bool is_last) {
      const bool writes =
          unit.prefetches && fetched_coset < cosets && (fetched_coset > 0 || !is_in_place) && !streams;
      written = writes ? grid.memory_of(to, {corner.point % coset_points + fetched_coset * coset_points,
                                             corner.item, corner.items})
                       : Prefetch{};
      written.then = is_last ? &next : nullptr;
      tile.ahead_bytes = prefetched_bytes(written);
      tile.ahead = tile.ahead_bytes > 0 ? &written : nullptr;
      sweeps.sweep(unit.prime, trip.pass).run(tile);
    };

    const NetworkSweeps& merges = inverse_ ? *inverse_ : sweeps_;
    if (trip.merges && trip.splits) {
      tile.to = {kept, tile.run};
      sweep(merges, is_in_place ? 1 : 0, false);
      tile.from = tile.to;
    }
    for (i64 coset = 0; coset < cosets; ++coset) {
      if (coset > 0) corner.point += coset_points;
      tile.block = grid.block(corner);
      tile.to = grid.sink(to, number, corner, stage);
      tile.to.streams = streams && (coset > 0 || !is_in_place);
      const i64 lead = !trip.merges || !trip.splits ? 0 : is_in_place ? 2 : 1;
      sweep(trip.splits ? sweeps_ : merges, coset + lead,
            coset == std::max<i64>(0, cosets - std::max<i64>(1, lead)));
      grid.deliver(to, corner, tile.to);
    }
  }

  Threads threads_;
  recipe::Ntt ntt_;
  i64 point_bytes_;
  i64 cache_bytes_;
  i64 lanes_;
  const StageRoutines& stages_;
  NetworkSweeps sweeps_;
  std::optional<NetworkSweeps> inverse_;
  std::vector<math::WordModulus> moduli_;
  std::vector<Trip> trips_;
  /// Each worker has a sweep's scratch, a stage, and a tile of the coefficients that all cosets read.
  i64 sweep_bytes_ = 0;
  i64 stage_bytes_ = 0;
  i64 kept_bytes_ = 0;
  i64 scratch_bytes_ = 0;
  Region scratch_;
};

}  // namespace

std::unique_ptr<Plan<recipe::Lines>> make_plan(const Processor& processor, const recipe::Ntt& ntt) {
  return std::make_unique<NetworkPlan>(processor, ntt);
}

}  // namespace papilio::cpu
