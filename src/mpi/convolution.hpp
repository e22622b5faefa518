// What the two distributed convolutions share: that with halos, and that through the distributed transform.
#pragma once

#include <optional>
#include <vector>

#include "convolve/problem.hpp"
#include "mpi/runner.hpp"

namespace papilio::mpi {

using convolve_planner::ConvolutionProblem;

/// Whether the boundary extends a with a's own cells.
inline bool repeats(const ConvolutionProblem& problem) {
  return problem.options.boundary != Boundary::zero && problem.options.boundary != Boundary::constant;
}

/// Direct sums and interpolation promise more than a transform in floats can give.
inline bool needs_sums(const ConvolutionProblem& problem) {
  return problem.options.method == ConvolutionMethod::direct || problem.interpolates();
}

/// Whether a transform in floats must keep its noise out of the result.
inline bool is_guarded(const ConvolutionProblem& problem) {
  return problem.options.method == ConvolutionMethod::automatic && !problem.is_exact() &&
         !problem.interpolates();
}

/// The distributed transform keeps the promises of `needs_sums` with exact sums. Interpolation counts the
/// zeros of a zero boundary as present, so they become a constant.
ConvolutionProblem with_exact_sums(ConvolutionProblem problem);

/// On one axis, the cells of the inputs that a range of the result depends on. For example, cells 10 to 13 of
/// a full result with 3 taps need cells 8 to 13 of a, and start at cell 2 of the convolution of just those.
struct Reach {
  /// The range of a, which may pass its ends; and that of b, after a correlation has reversed it.
  i64 first_cell;
  i64 cells;
  i64 first_tap;
  i64 taps;
  /// Where the range of the result starts within the full convolution of just these two ranges.
  i64 start;
};

/// The reach of `length` cells of the result from `first`, and of `taps` taps from `first_tap`. With `clips`,
/// it keeps within a.
Reach reach_of(const ConvolutionProblem& problem, std::size_t axis, i64 first, i64 length, i64 first_tap,
               i64 taps, bool clips);
/// The most points that a cyclic convolution needs on this axis to give any `length` cells of the result from
/// `taps` taps.
i64 max_points(const ConvolutionProblem& problem, std::size_t axis, i64 length, i64 taps);

/// Convolves each block of the result by a local plan, within `budget` bytes on each rank. Returns false, on
/// all ranks, where the distributed transform must do the work instead.
bool convolve_with_halos(Runner& runner, const ConvolutionProblem& problem, double budget, const Array& a,
                         const Array& b, const Array& out);

/// After a refusal, some cells of the result may have been overwritten with nonsense.
enum class Repair { done, too_dear, refused };
/// Does these boxes of one item's result again in that way, unless the busiest rank would transform more than
/// `max_cost` times its share of the item's points. Collective.
Repair repair_with_halos(Runner& runner, const ConvolutionProblem& problem, double budget, double max_cost,
                         std::span<const Box> boxes, const Array& a, const Array& b, const Array& out);

/// How the distributed transform gives a result. Each round is one cyclic convolution of what it reads from
/// the inputs, and adds to a plane. The planes are words of 8 bytes that lie side by side for each cell.
struct Scheme {
  struct Round {
    /// The working type, with its field if it is uint64.
    Type type;
    std::optional<Field> field;
    Convert read_a;
    Convert read_b;
    /// What a holds beyond its ends.
    Cell fill;
    /// Adds the round's result to a cell's planes, given the address of the first.
    Convert add;
  };
  std::vector<Round> rounds{};
  i64 planes = 0;
  /// Turns a cell's planes into the result. It may throw.
  Convert finish{};
  /// If it is set, there is one round, and this turns that round's cells into the result without any planes.
  std::optional<Convert> direct{};
  /// Where `direct` needs a guard: a cell is in doubt unless its size exceeds `floor`, or the magnitudes of
  /// its terms do. The `envelope` sums those, and marks the cells that stay in doubt as pending.
  struct Guard {
    double floor;
    Round envelope;
    /// The mean size of a cell of a, and of b.
    std::array<double, 2> mean_sizes;
  };
  std::optional<Guard> guard{};
  /// The rounds are in floats, and their noise may do harm.
  bool is_noisy = false;
  int primes = 0;
  /// The longest axis that all rounds can transform.
  i64 max_length = i64{1} << 40;
};

/// Takes the statistics of the inputs, which are one item of a batch, and finds the rounds that their values
/// need.
Scheme scheme_of(Runner& runner, const ConvolutionProblem& problem, const Array& a, const Array& b);

/// Goes through the items of the batch, the tiles of the result and the pieces of b that fit the budget.
void convolve_by_transform(Runner& runner, const ConvolutionProblem& problem, double budget, Array a,
                           const Array& b, const Array& out);

}  // namespace papilio::mpi
