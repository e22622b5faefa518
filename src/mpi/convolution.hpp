// What the two ways to convolve share: with halos, and through the distributed transform.
#pragma once

#include <optional>
#include <vector>

#include "convolve/problem.hpp"
#include "mpi/runner.hpp"

namespace papilio::mpi {

using convolve_planner::ConvolutionProblem;

inline bool repeats(const ConvolutionProblem& problem) {
  return problem.options.boundary != Boundary::zero && problem.options.boundary != Boundary::constant;
}

/// On one axis, the cells of the inputs that some cells of the result hold.
struct Reach {
  /// Of a, where it may pass the ends; and of b, after a correlation has reversed it.
  i64 first_cell;
  i64 cells;
  i64 first_tap;
  i64 taps;
  /// The first of those cells of the result, within the full convolution of just these.
  i64 start;
};

/// For the result's cells from `first`, and the taps from `first_tap`. With `clips`, it keeps within a.
Reach reach_of(const ConvolutionProblem& problem, std::size_t axis, i64 first, i64 length, i64 first_tap,
               i64 taps, bool clips);
/// The points of a cyclic convolution that gives `length` cells of the result from `taps` taps: the most,
/// wherever they lie.
i64 max_points(const ConvolutionProblem& problem, std::size_t axis, i64 length, i64 taps);

/// One rank's working memory.
struct Budget {
  double bytes;
  /// The caller's max_memory, or 0.
  std::size_t limit;

  /// Throws if the caller's limit is under `least`.
  void check(double least) const;
};

/// The result is a sum of rounds, each one cyclic convolution of what is read from the inputs. They add up in
/// planes: words that lie side by side for each cell.
struct Scheme {
  struct Round {
    /// The working type, with its field if it is uint64.
    Type type;
    std::optional<Field> field;
    Convert read_a;
    Convert read_b;
    /// What a holds beyond its ends.
    Cell fill;
    /// To the first plane of each cell.
    Convert add;
  };
  std::vector<Round> rounds{};
  i64 planes = 0;
  /// From the planes to the result. It may throw.
  Convert finish{};
  /// Where it is set, the one round may go straight to the result through it.
  Convert direct{};
  int primes = 0;
  /// The longest axis that all rounds can transform.
  i64 max_length = i64{1} << 40;
};

/// Surveys the inputs, which are one item of a batch, and finds the rounds for their values.
Scheme scheme_of(Runner& runner, const ConvolutionProblem& problem, const Array& a, const Array& b);

/// Goes through the items of the batch, the tiles of the result and the pieces of b that fit the budget.
void convolve_by_transform(Runner& runner, const ConvolutionProblem& problem, Budget budget, Array a, Array b,
                           const Array& out);

}  // namespace papilio::mpi
