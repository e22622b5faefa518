// Convolution with halos, which suits a small input. A block's halo is the cells round it that its sums read.
#include <algorithm>
#include <cmath>

#include "convolve/exact/memory.hpp"
#include "convolve/no_plan.hpp"
#include "mpi/convolution.hpp"
#include "runtime/rates.hpp"

namespace papilio::mpi {
namespace {

/// An input of at most this many cells is cheap to send whole, and needs few points however thin a block is.
constexpr i64 small_cells = 1024;
/// Halos take at most this much of the budget, and leave the rest to the local plan.
constexpr double halo_share = 0.6;
/// Working on the result's own boxes saves an exchange. Compact parts are taken only if they have less than
/// this share of the points.
constexpr double compact_gain = 0.7;

/// A rough bound on what halos and a local plan hold for each point.
constexpr double repair_point_bytes = 96;

/// The greatest extents of any rank's part.
Extents greatest_part(const Group& group, const Division& parts) {
  const Box own = parts[group.rank()];
  return group.greatest(cells_of(own) > 0 ? own.shape : filled(own.shape.size(), 1));
}

/// The points of the transform of one whole item of the batch.
double item_points(const ConvolutionProblem& problem) {
  double points = 1;
  for (std::size_t axis = 0; axis < problem.axes.size(); ++axis) {
    const auto [convolved, start, length] = problem.axes[axis];
    if (convolved) points *= static_cast<double>(max_points(problem, axis, length, problem.b.shape()[axis]));
  }
  return points;
}

/// The points of a transform of just what this box of the result depends on, under a zero or constant
/// boundary.
double reached_points(const ConvolutionProblem& problem, const Box& box) {
  double points = 1;
  for (std::size_t axis = 0; axis < problem.axes.size(); ++axis) {
    if (!problem.axes[axis].convolved) continue;
    const Reach reach =
        reach_of(problem, axis, box.begin[axis], box.shape[axis], 0, problem.b.shape()[axis], true);
    points *= static_cast<double>(reach.cells + reach.taps);
  }
  return points;
}

/// Each rank fetches the parts of a and b that its blocks of the result depend on, and runs a local plan on
/// them.
class Halo {
 public:
  /// For the cells of `out`'s bounds, in parts of about equal size. Collective.
  Halo(Runner& runner, const ConvolutionProblem& problem, double budget, const Array& out)
      : runner_(runner), problem_(problem), budget_(budget) {
    const int ranks = runner.group().size();
    const Axes limbs = problem.options.limbs > 0 ? only(problem.axes.size()) : Axes();
    parts_ = runner.divide(out.bounds, limbs, {&out});
    part_ = greatest_part(runner.group(), parts_);
    const Division compact = shares_of(out.bounds, limbs, ranks, true);
    if (const Extents part = greatest_part(runner.group(), compact);
        points_of(part) < compact_gain * points_of(part_)) {
      parts_ = compact;
      part_ = part;
    }
    block_ = part_;

    while (ranks > 1 && bytes_for(block_) > halo_share * budget) {
      Extents best = block_;
      for (std::size_t axis = 0; axis < problem.axes.size(); ++axis) {
        Extents halved = block_;
        halved[axis] = divide_up(halved[axis], 2);
        if (halved != block_ && (best == block_ || bytes_for(halved) < bytes_for(best))) best = halved;
      }
      if (best == block_) {
        fits_ = false;
        return;
      }
      block_ = best;
    }
    if (ranks > 1) budget_ -= bytes_for(block_);
  }

  /// For one box on each of the first ranks, with this memory for each local plan.
  Halo(Runner& runner, const ConvolutionProblem& problem, double local_bytes, const Box& bounds,
       std::span<const Box> boxes)
      : runner_(runner),
        problem_(problem),
        budget_(local_bytes),
        parts_(listed({boxes.begin(), boxes.end()}, bounds)),
        part_(bounds.shape),
        block_(part_) {}

  /// The points that the busiest rank transforms, or infinity if its plan would have too little memory.
  [[nodiscard]] double busiest_points() const {
    if (!fits_ || !has_room_for_tiles()) return HUGE_VAL;
    return static_cast<double>(Blocks{whole(part_), block_}.count()) * points_of(block_);
  }

  /// Whether halos fit the budget, and are a better choice than the distributed transform.
  [[nodiscard]] bool is_preferred() const {
    const ConvolutionOptions& options = problem_.options;
    const int ranks = runner_.group().size();
    if (!fits_) return false;
    if (options.method == ConvolutionMethod::direct) return true;
    if (!has_room_for_tiles()) return false;
    if (ranks == 1) return true;
    double items = 1;
    for (const auto [convolved, start, length] : problem_.axes)
      items *= convolved ? 1 : static_cast<double>(length);
    if (options.method == ConvolutionMethod::transform && !needs_sums(problem_) && items < 4 * ranks)
      return false;
    const double cost = needs_sums(problem_)   ? mpi_rates.interpolated_point
                        : is_guarded(problem_) ? mpi_rates.guarded_point
                        : problem_.is_exact()  ? mpi_rates.exact_point
                                               : mpi_rates.point;
    return std::min(problem_.a.size(), problem_.b.size()) <= small_cells ||
           busiest_points() <= cost * items * item_points(problem_) / ranks;
  }

  /// Returns false, on all ranks, if any rank found no local plan that fits its memory or its device. Any
  /// other error is thrown.
  [[nodiscard]] bool run(Array a, const Array& b, const Array& out) const {
    ConvolutionOptions local = problem_.options;
    local.mode = Mode::full;
    local.axes = {};
    local.max_memory = static_cast<std::size_t>(budget_);
    for (std::size_t axis = 0; axis < problem_.axes.size(); ++axis) {
      if (!problem_.axes[axis].convolved) continue;
      local.axes.push_back(static_cast<i64>(axis));
      const i64 margin = problem_.b.shape()[axis] - 1;
      if (is_extended(axis, block_))
        a = shifted(a, axis, -margin, problem_.a.shape()[axis] + 2 * margin, -margin, local.boundary);
    }
    const auto need = [this](i64 Reach::* first, i64 Reach::* count) -> Need {
      return [this, first, count](const Box& chunk) {
        Box box;
        for (std::size_t axis = 0; axis < problem_.axes.size(); ++axis) {
          const Reach along = reach(axis, chunk);
          box.begin.push_back(along.*first);
          box.shape.push_back(along.*count);
        }
        return box;
      };
    };
    DistributedPass pass{
        "local convolutions with halos",
        {{a, need(&Reach::first_cell, &Reach::cells)}, {b, need(&Reach::first_tap, &Reach::taps)}},
        out.type};
    pass.takes_any_strides = runner_.group().size() == 1;
    pass.has_large_chunks = true;
    // A local plan streams arrays from the host to its GPU by itself, and so needs less memory there.
    pass.stays_on_host = a.own.place != Place::gpu && out.own.place != Place::gpu;
    pass.chunks = {parts_, [this](const Box& part) { return Blocks{part, block_}; }};
    std::string description;
    const auto prepare = [&](const Box& chunk) -> Task {
      const Layout signal(a.type, pass.sources[0].need(chunk).shape);
      const Layout filter(b.type, pass.sources[1].need(chunk).shape);
      local.window.clear();
      for (const i64 axis : local.axes) {
        const i64 start = reach(axis, chunk).start;
        local.window.push_back({start, start + chunk.shape[axis]});
      }
      const auto plan = runner_.plans().get(PlanKey("convolution", signal, filter, local), [&] {
        return papilio::ConvolutionPlan(runner_.device(), signal, filter, local);
      });
      if (runner_.is_rehearsal() && description.empty()) description = plan->describe();
      return [this, plan, run = runner_.local_options(plan->workspace_bytes())](auto in,
                                                                                const View<void>& result) {
        const papilio::Report done = plan->run(in[0], in[1], result, run);
        Report& report = runner_.report();
        report.method = std::max(report.method, done.method);
        report.primes = std::max(report.primes, done.primes);
        report.saturated += done.saturated;
        report.workspace_bytes =
            std::max(report.workspace_bytes, run.workspace.empty() ? done.workspace_bytes : 0);
      };
    };
    // An exact plan learns its memory from the values, so a run may find that it does not fit, as planning
    // may.
    int refusals = 0;
    const auto attempt = [&](const auto& work) {
      try {
        if (refusals == 0) work();
      } catch (const papilio::detail::NoPlanFits&) {
        ++refusals;
      }
    };
    pass.prepare = [&](const Box& chunk) -> Task {
      Task task;
      attempt([&] { task = prepare(chunk); });
      return [&attempt, task](auto in, const View<void>& result) { attempt([&] { task(in, result); }); };
    };
    const Report before = runner_.report();
    runner_.report().method = std::max(before.method, ConvolutionMethod::direct);
    runner_.run(pass, out);
    if (runner_.group().any(refusals > 0)) {
      runner_.report().saturated = before.saturated;
      runner_.note("  a rank's plan was refused, so in their place:");
      return false;
    }
    if (!description.empty())
      runner_.note("  on this rank, " + description.substr(0, description.size() - 1));
    return true;
  }

 private:
  /// Whether a local plan is likely to fit tiles that are twice as long as the smaller input. With less it
  /// would be far slower than the distributed transform, unless that needs exact sums and it does not.
  [[nodiscard]] bool has_room_for_tiles() const {
    const Type type = problem_.result.type();
    const bool is_exact = problem_.is_exact();
    if (!is_exact && needs_sums(problem_)) return true;
    // A tile and the filter's spectrum. The guard may take them in doubles.
    const bool is_single = math::part_of(type) == Type::float32 && !is_guarded(problem_);
    double bytes = is_exact ? recipe::usual_point_bytes(type, problem_.is_integer())
                            : (is_single ? 8 : 16) * (math::is_complex(type) ? 2 : 1);
    double small = 1;
    for (std::size_t axis = 0; axis < problem_.axes.size(); ++axis) {
      if (!problem_.axes[axis].convolved) continue;
      const i64 taps = problem_.b.shape()[axis];
      const i64 shorter = problem_.may_swap() ? std::min(taps, problem_.a.shape()[axis]) : taps;
      const i64 points = std::min(max_points(problem_, axis, block_[axis], taps), 2 * shorter - 1);
      bytes *= static_cast<double>(is_exact ? power_of_two(log2_up(points)) : points);
      small *= static_cast<double>(shorter);
    }
    return small <= small_cells || bytes <= budget_;
  }

  [[nodiscard]] double points_of(const Extents& block) const {
    double points = 1;
    for (std::size_t axis = 0; axis < problem_.axes.size(); ++axis) {
      const bool convolved = problem_.axes[axis].convolved;
      points *= static_cast<double>(
          convolved ? max_points(problem_, axis, block[axis], problem_.b.shape()[axis]) : block[axis]);
    }
    return points;
  }

  [[nodiscard]] double bytes_for(const Extents& block) const {
    auto a = static_cast<double>(size_of(problem_.a.type()));
    auto b = static_cast<double>(size_of(problem_.b.type()));
    for (std::size_t axis = 0; axis < problem_.axes.size(); ++axis) {
      const i64 cells = problem_.a.shape()[axis];
      const i64 taps = problem_.b.shape()[axis];
      const bool convolved = problem_.axes[axis].convolved;
      a *= static_cast<double>(std::min(cells, block[axis] + (convolved ? taps - 1 : 0)));
      b *= static_cast<double>(std::min(taps, block[axis] + (!convolved            ? 0
                                                             : problem_.may_swap() ? cells - 1
                                                                                   : taps)));
    }
    const auto result = static_cast<double>(cells_of(whole(block)) * bytes_of(problem_.result.type()));
    return (block == part_ ? 1 : 2) * (a + b + result) + static_cast<double>(runner_.mail_bytes());
  }

  /// Whether the halos on this axis are fetched with the boundary's repeats already in them.
  [[nodiscard]] bool is_extended(std::size_t axis, const Extents& block) const {
    const i64 taps = problem_.b.shape()[axis];
    return repeats(problem_) && runner_.group().size() > 1 &&
           (taps == 1 || block[axis] + taps - 1 < problem_.a.shape()[axis]);
  }

  /// The cells of the inputs that a chunk needs on one axis. A boundary that repeats a is fetched with the
  /// halo, or else the chunk takes the whole axis and the local plan extends it. The local plan also adds a
  /// constant boundary, since a's type might not hold the constant.
  [[nodiscard]] Reach reach(std::size_t axis, const Box& chunk) const {
    const i64 cells = problem_.a.shape()[axis];
    const i64 taps = problem_.b.shape()[axis];
    const i64 first = chunk.begin[axis];
    const i64 length = chunk.shape[axis];
    if (!problem_.axes[axis].convolved)
      return {cells > 1 ? first : 0, cells > 1 ? length : 1, taps > 1 ? first : 0, taps > 1 ? length : 1, 0};
    if (repeats(problem_) && !is_extended(axis, block_))
      return {0, cells, 0, taps, problem_.axes[axis].start + first};
    Reach found = reach_of(problem_, axis, first, length, 0, taps, !repeats(problem_));
    if (problem_.options.correlate) found.first_tap = taps - found.first_tap - found.taps;
    return found;
  }

  Runner& runner_;
  const ConvolutionProblem& problem_;
  /// Once the blocks are chosen, what their halos leave of the budget.
  double budget_;
  /// Each rank's part of the result, which it works through in blocks.
  Division parts_;
  /// The greatest extents of a part, and of a block.
  Extents part_;
  Extents block_;
  /// Whether the blocks and their halos could be made small enough for the budget.
  bool fits_ = true;
};

}  // namespace

bool convolve_with_halos(Runner& runner, const ConvolutionProblem& problem, double budget, const Array& a,
                         const Array& b, const Array& out) {
  const Halo halo(runner, problem, budget, out);
  if (!halo.is_preferred()) return false;
  runner.size_for("halos");
  return halo.run(a, b, out);
}

Repair repair_with_halos(Runner& runner, const ConvolutionProblem& problem, double budget, double max_cost,
                         std::span<const Box> boxes, const Array& a, const Array& b, const Array& out) {
  const auto ranks = static_cast<std::size_t>(runner.group().size());
  const double allowed_points = max_cost * item_points(problem) / static_cast<double>(ranks);
  // Boxes on the rim need little of either input, so each goes whole to one rank.
  double busiest = 0;
  double largest = 0;
  for (std::size_t index = 0; index < boxes.size(); ++index) {
    largest = std::max(largest, reached_points(problem, boxes[index]));
    if (index % ranks == ranks - 1 || index + 1 == boxes.size()) busiest += largest;
  }
  const double bytes = repair_point_bytes * largest + static_cast<double>(runner.mail_bytes());
  if (!repeats(problem) && busiest <= allowed_points && bytes <= budget) {
    // The transform's arrays are kept for the next run, if there is room beside them.
    double room = budget - static_cast<double>(runner.group().greatest({runner.held_bytes()})[0]);
    if (bytes > room) {
      runner.size_for("halos");
      room = budget;
    }
    for (std::size_t first = 0; first < boxes.size(); first += ranks) {
      const Halo halo(runner, problem, room / 2, out.bounds,
                      boxes.subspan(first, std::min(ranks, boxes.size() - first)));
      if (!halo.run(a, b, out)) return Repair::refused;
    }
    return Repair::done;
  }

  Array part = out;
  part.bounds = boxes[0];
  for (const Box& box : boxes) part.bounds = hull_of(part.bounds, box);
  const Halo halo(runner, problem, budget, part);
  if (halo.busiest_points() > allowed_points) return Repair::too_dear;
  runner.size_for("halos");
  return halo.run(a, b, part) ? Repair::done : Repair::refused;
}

}  // namespace papilio::mpi
