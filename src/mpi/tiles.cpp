// Convolves two large inputs: cuts the work to fit the memory, and runs a scheme's rounds on each part.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "convolve/interpolate/quotient.hpp"
#include "mpi/convolution.hpp"
#include "mpi/cyclic.hpp"
#include "mpi/guard.hpp"

namespace papilio::mpi {
namespace {

/// A caller's memory limit is refused if fitting it would take more than this many times the work.
constexpr double max_slowdown = 256;
/// A boundary's repeats are written out until an axis has at most `max_repeats`, or they would take more than
/// `repeats_share` of the budget.
constexpr i64 max_repeats = 8;
constexpr double repeats_share = 0.125;
/// Cells in doubt go to local plans at once if that takes at most the first of these times the transform,
/// which is less than a second transform would. After that they do so up to the second, and then take exact
/// sums.
constexpr double cheap_repair = 0.75;
constexpr double dear_repair = 16;

/// How often the boundary repeats the whole axis within these points.
i64 repeats_of(const ConvolutionProblem& problem, const Array& a, std::size_t axis, i64 points) {
  const i64 extent = a.bounds.shape[axis];
  const bool is_periodic = repeats(problem) && problem.options.boundary != Boundary::nearest;
  return is_periodic && problem.axes[axis].convolved && extent > 1 ? std::max<i64>(points / extent, 1) : 1;
}

/// Each repeat of a short axis would be a piece and a message of its own. So this writes the repeats out,
/// four at a time; the boundary extends the longer array to the same cells. It takes the memory from the
/// budget.
Array lengthened(Runner& runner, const ConvolutionProblem& problem, Array a, double& budget) {
  const Boundary boundary = problem.options.boundary;
  const double max_bytes = repeats_share * budget;
  for (double bytes = 0;;) {
    const auto count = [&](std::size_t axis) {
      return repeats_of(problem, a, axis, problem.axes[axis].length + problem.b.shape()[axis]);
    };
    std::size_t axis = 0;
    for (std::size_t other = 1; other < problem.axes.size(); ++other)
      axis = count(other) > count(axis) ? other : axis;
    const double longer =
        4 * static_cast<double>(cells_of(a.bounds) * bytes_of(a.type)) / runner.group().size();
    if (count(axis) <= max_repeats || longer > max_bytes) {
      budget -= bytes;
      return a;
    }
    bytes = longer;
    const Array from =
        shifted(a, axis, 0, 4 * a.bounds.shape[axis] - (boundary == Boundary::mirror ? 3 : 0), 0, boundary);
    const auto prepare = [&](const Box& /*chunk*/) -> Task {
      return [&](auto in, const View<void>& out) { copy(in[0], out, runner.cells().stream()); };
    };
    const DistributedPass pass{concat("repeats on axis ", axis),
                               {{from, lines_of({}, from.bounds)}},
                               a.type,
                               runner.chunks_of(from.bounds, {}, bytes_of(a.type), {}),
                               prepare};
    runner.size_for(concat("repeats ", from.bounds.shape));
    a = runner.hold(a.type, from.bounds, pass.chunks.parts);
    runner.run(pass, a);
  }
}

/// The extents of a tile of the result, and of a piece of b.
using Cuts = std::array<Extents, 2>;

/// The convolution of one item of the batch, in tiles of the result and pieces of b.
struct Tiles {
  Runner& runner;
  const ConvolutionProblem& problem;
  const Scheme& scheme;
  const Array& a;
  const Array& b;
  const Array& out;
  /// The cells of the result that it gives.
  Box wanted;

  [[nodiscard]] std::size_t rank() const { return problem.axes.size(); }
  [[nodiscard]] bool is_direct(const Cuts& cuts) const { return scheme.direct && cuts[1] == b.bounds.shape; }

  [[nodiscard]] Cyclic cyclic_of(Type type, Extents lengths) const {
    std::vector<std::size_t> order;
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      const bool is_only = order.empty() && axis + 1 == rank();
      lengths[axis] = Cyclic::fast_length(type, std::max<i64>(lengths[axis], is_only ? 2 : 1));
      if (lengths[axis] > 1) order.insert(order.begin(), axis);
    }
    return {runner, type, lengths,
            stages_of(runner, lengths, bytes_of(Cyclic::spectrum_type_of(type)), order)};
  }

  struct Cost {
    double bytes = 0;
    double work = 0;
    double passes = 0;
  };
  [[nodiscard]] Cost cost_of(const Cuts& cuts) const {
    Extents points = cuts[0];
    // A boundary extends the signal as far as the points go.
    Extents signal = problem.may_swap() ? a.bounds.shape : filled(rank(), 0);
    double penalty = 1;
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      if (problem.axes[axis].convolved)
        points[axis] = max_points(problem, axis, cuts[0][axis], cuts[1][axis]);
      if (!problem.may_swap()) signal[axis] = points[axis];
      // An axis that is too long counts as far too much memory.
      if (points[axis] > scheme.max_length) penalty *= 0x1p40 * static_cast<double>(points[axis]);
    }
    const auto parts = static_cast<double>(Blocks{wanted, cuts[0]}.count()) *
                       static_cast<double>(Blocks{b.bounds, cuts[1]}.count());
    Cost cost;
    std::optional<Type> type;
    for (const Scheme::Round& round : scheme.rounds) {
      if (std::exchange(type, round.type) == round.type) continue;
      const Cyclic cyclic = cyclic_of(round.type, points);
      cost.bytes = std::max(cost.bytes, penalty * cyclic.bytes({signal, cuts[1], cuts[0]}));
      cost.work = std::max(cost.work, parts * cyclic.points());
      cost.passes = parts * static_cast<double>(cyclic.passes() * std::ssize(scheme.rounds));
    }
    if (!is_direct(cuts))
      cost.bytes +=
          1.15 * static_cast<double>(cells_of(whole(cuts[0])) * scheme.planes * 8) / runner.group().size();
    cost.work = std::max(cost.work, parts);
    return cost;
  }

  /// Halves one extent at a time until the cuts fit the budget, each time that with the least bytes^2 * work.
  /// Throws if they cannot, and the budget comes from the caller's limit.
  [[nodiscard]] Cuts cuts_for(double budget) const {
    Cuts cuts{wanted.shape, b.bounds.shape};
    const std::size_t limit = problem.options.max_memory;
    const double max_work = limit > 0 ? max_slowdown * cost_of(cuts).work : HUGE_VAL;
    while (cost_of(cuts).bytes > budget) {
      Cuts best = cuts;
      double best_score = HUGE_VAL;
      for (std::size_t choice = 0; choice < 2 * rank(); ++choice) {
        Cuts halved = cuts;
        i64& extent = halved[choice % 2][choice / 2];
        extent = divide_up(extent, 2);
        const Cost cost = cost_of(halved);
        if (halved == cuts || cost.work > max_work || cost.bytes * cost.bytes * cost.work >= best_score)
          continue;
        best_score = cost.bytes * cost.bytes * cost.work;
        best = halved;
      }
      if (best == cuts) break;
      cuts = best;
    }
    if (const double excess = cost_of(cuts).bytes - budget; limit > 0 && excess > 0) {
      fail(ErrorCode::invalid_value, "max_memory is ", limit,
           " bytes, but each rank of this convolution needs at least ",
           limit + static_cast<u64>(std::ceil(excess)));
    }
    return cuts;
  }

  /// Adds what a piece of b gives to `target`, which is a tile of the result or of its planes.
  void add_piece(const Box& tile, const Box& piece, Array target, bool goes_direct) const {
    const Boundary boundary = problem.options.boundary;
    Array signal = a;
    Array filter = b;
    Extents points = tile.shape;
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      if (!problem.axes[axis].convolved) continue;
      const Reach reach = reach_of(problem, axis, tile.begin[axis], tile.shape[axis], piece.begin[axis],
                                   piece.shape[axis], boundary == Boundary::zero);
      if (reach.taps <= 0 || reach.cells <= 0) return;
      const i64 full = reach.cells + reach.taps - 1;
      const i64 begin = std::max<i64>(reach.start, 0);
      const i64 end = std::min(reach.start + tile.shape[axis], full);
      // What wraps round must land before the first cell that is wanted.
      points[axis] = std::max(end, full - begin);
      signal = shifted(signal, axis, reach.first_cell, reach.cells, 0, boundary);
      filter = shifted(filter, axis, reach.first_tap, reach.taps);
      target = shifted(target, axis, tile.begin[axis] + begin - reach.start, end - begin, begin);
    }
    for (const Scheme::Round& round : scheme.rounds) {
      cyclic_of(round.type, points)
          .run({signal, round.read_a, round.fill}, {filter, round.read_b},
               {target, goes_direct ? *scheme.direct : round.add}, round.field);
      if (runner.is_rehearsal()) return;
    }
  }

  void run_tile(const Box& tile, const Blocks& pieces) const {
    const Chunks chunks = runner.chunks_of(tile, {}, scheme.planes * 8, {});
    const Array planes = runner.hold_planes(tile, chunks.parts, scheme.planes);
    const Piece& own = planes.own;
    if (cells_of(own.box) > 0 && !runner.is_rehearsal())
      std::memset(own.data(), 0, cells_of(own.box) * scheme.planes * 8);
    for (i64 piece = 0; piece < (runner.is_rehearsal() ? 1 : pieces.count()); ++piece)
      add_piece(tile, pieces[piece], planes, false);

    const auto prepare = [&](const Box& chunk) -> Task {
      return [&, cells = spliced(tile, Axes().set(), chunk)](auto /*in*/, const View<void>& result) {
        on_threads(runner.threads(), cells, Effort::rounding, [&](const Box& box) {
          for_each_row(own.part(box), piece_of(result, cells).part(box), scheme.finish);
        });
      };
    };
    DistributedPass pass{.name = "rounding",
                         .sources = {},
                         .type = out.type,
                         .chunks = chunks,
                         .prepare = prepare,
                         .stays_on_host = true};
    if (const i64 limbs = problem.options.limbs; limbs > 0) {
      const Box with_limbs{inserted(tile.begin, rank(), 0), inserted(tile.shape, rank(), limbs)};
      const Extents block =
          inserted(runner.group().greatest(chunks[runner.group().rank()].block), rank(), limbs);
      pass.chunks = {shares_of(with_limbs, only(rank()), runner.group().size()),
                     [block](const Box& part) { return Blocks{part, block}; }};
    }
    runner.run(pass, out);
  }

  /// `items` is 0 for work that follows an item's first, which has told of its passes.
  void run(double budget, i64 items) const {
    const Cuts cuts = cuts_for(budget);
    const Blocks tiles{wanted, cuts[0]};
    const Blocks pieces{b.bounds, cuts[1]};
    runner.size_for(concat(cuts[0], cuts[1], is_direct(cuts) ? 0 : scheme.planes));
    if (items > 0)
      runner.expect(static_cast<double>(items) * (cost_of(cuts).passes + static_cast<double>(tiles.count())));
    runner.note(concat("  distributed transform: ", tiles.count(), " tiles of ", cuts[0], " by ",
                       pieces.count(), " pieces of ", cuts[1], " for each of ", items,
                       " items, or more as the values need"));
    for (i64 tile = 0; tile < (runner.is_rehearsal() ? 1 : tiles.count()); ++tile)
      is_direct(cuts) ? add_piece(tiles[tile], pieces[0], out, true) : run_tile(tiles[tile], pieces);
  }
};

Array reversed_to_correlate(const ConvolutionProblem& problem, Array b) {
  for (std::size_t axis = 0; axis < problem.axes.size() && problem.options.correlate; ++axis) {
    if (problem.axes[axis].convolved) b = reversed(b, axis);
  }
  return b;
}

/// Convolves one item. Under a guard, the cells that floats leave in doubt are then done again.
void convolve_item(Runner& runner, const ConvolutionProblem& problem, const std::array<Array, 3>& arrays,
                   double budget, i64 items) {
  const auto& [a, given, out] = arrays;
  const Array b = reversed_to_correlate(problem, given);
  const Box result = spliced(whole(a.bounds.shape), Axes().set(), out.bounds);
  const Scheme scheme = scheme_of(runner, problem, a, b);
  runner.report().primes = std::max(runner.report().primes, scheme.primes);
  const Tiles tiles{runner, problem, scheme, a, b, out, result};
  if (!scheme.is_noisy) return tiles.run(budget, items);

  std::vector pending{result};
  const auto repair = [&](double max_cost) {
    const Repair end = pending.empty() ? Repair::done
                                       : repair_with_halos(runner, problem, budget, max_cost, pending,
                                                           arrays[0], arrays[1], arrays[2]);
    if (end == Repair::refused) pending = {result};
    return end;
  };
  if (scheme.guard) {
    // The noise of K pieces of b adds up to at most sqrt(K) times that of the whole.
    Scheme::Guard guard = *scheme.guard;
    guard.floor *= std::sqrt(static_cast<double>(Blocks{b.bounds, tiles.cuts_for(budget)[1]}.count()));
    tiles.run(budget, std::exchange(items, 0));
    if (runner.is_rehearsal()) return;
    pending = doubtful_boxes(runner, problem, guard, a, b, out);
    const Repair first = repair(cheap_repair);
    if (first == Repair::done) return;
    const Scheme envelope{.rounds = {scheme.guard->envelope}, .direct = scheme.guard->envelope.add};
    if (const Tiles sizes{runner, problem, envelope, a, b, out, result};
        first == Repair::too_dear && guard.floor == scheme.guard->floor &&
        sizes.is_direct(sizes.cuts_for(budget))) {
      sizes.run(budget, 0);
      pending = marked_boxes(runner, out);
    }
  }
  if (repair(dear_repair) == Repair::done) return;
  const ConvolutionProblem exact = with_exact_sums(problem);
  const Scheme sums = scheme_of(runner, exact, a, b);
  runner.report().primes = std::max(runner.report().primes, sums.primes);
  for (const Box& box : pending) Tiles{runner, exact, sums, a, b, out, box}.run(budget, items);
}

}  // namespace

void convolve_by_transform(Runner& runner, const ConvolutionProblem& problem, double budget, Array a,
                           const Array& b, const Array& out) {
  a = lengthened(runner, problem, a, budget);
  Extents batch;
  for (std::size_t axis = 0; axis < problem.axes.size(); ++axis) {
    const ConvolutionProblem::Axis& along = problem.axes[axis];
    batch.push_back(along.convolved ? 1 : along.length);
  }
  const Blocks items{whole(batch), filled(batch.size(), 1)};
  for (i64 item = 0; item < (runner.is_rehearsal() ? 1 : items.count()); ++item) {
    std::array<Array, 3> arrays{a, b, out};
    for (Array& array : arrays) {
      for (std::size_t axis = 0; axis < batch.size(); ++axis) {
        if (!problem.axes[axis].convolved && array.bounds.shape[axis] > 1)
          array = shifted(array, axis, items[item].begin[axis], 1);
      }
    }
    convolve_item(runner, problem, arrays, budget, items.count());
  }
  runner.report().method = ConvolutionMethod::transform;
}

}  // namespace papilio::mpi
