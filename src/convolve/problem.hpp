// A convolution's checked problem, and its arrangement as the job that kernels see.
#pragma once

#include <utility>
#include <vector>

#include "convolve/exact/input_stats.hpp"
#include "convolve/exact/integers.hpp"
#include "convolve/recipe.hpp"

namespace papilio::convolve_planner {

template <class Integer>
math::exact::Term term_of(Integer value) {
  const bool negative = std::cmp_less(value, 0);
  return {negative ? 0 - static_cast<u64>(value) : static_cast<u64>(value), 0, negative};
}

std::complex<double> value_of(const Number& number);
/// The type that NumPy promotes two types to, but that any two integer types give int64.
Type promoted(Type a, Type b);
/// Gives b the rank of a. Its own axes become these, and it has one cell on the others.
Layout raised(const Layout& b, const Layout& a, const Extents& axes);

/// A convolution that has been checked, with the caller's axes.
struct ConvolutionProblem {
  /// `given` is b, which may have a lower rank. Throws what is wrong with it.
  ConvolutionProblem(const Layout& a, const Layout& given, const ConvolutionOptions& options);

  struct Axis {
    bool convolved = false;
    /// The result holds cells [start, start + length) of the full convolution.
    i64 start = 0;
    i64 length = 1;
  };
  Layout a;
  /// It has a's rank, even if the caller's has a lower one.
  Layout b;
  ConvolutionOptions options;
  std::vector<Axis> axes;
  Layout result;

  /// A layout of the caller's b, with a's rank.
  [[nodiscard]] Layout with_full_rank(const Layout& given) const;
  /// Whether the result drops this axis, whose `length` items are added up.
  [[nodiscard]] bool is_summed(std::size_t axis) const;
  [[nodiscard]] bool has_integer_inputs() const;
  /// Whether every sum is an integer: both inputs are integers, and so is any boundary's value.
  [[nodiscard]] bool is_integer() const;
  /// Whether a value may be missing. Beside two integer inputs, only a boundary of NaN can be.
  [[nodiscard]] bool interpolates() const;
  [[nodiscard]] bool is_exact() const { return options.exact || (has_integer_inputs() && !interpolates()); }
  /// Whether b may be the signal, which is the input that is cut into tiles.
  [[nodiscard]] bool may_swap() const;
};

/// A problem's types and options, as a job has them.
math::Convolution job_without_axes(const ConvolutionProblem& problem, bool swapped);

/// A problem as a job: without the input cells that no wanted sum reads, and without axes of one cell. A
/// summed axis becomes a convolved one with a reversed filter, of whose result only the one valid cell is
/// wanted.
class Arrangement {
 public:
  /// Its axes start in the order of the signal's strides, the densest last. The result must have a cell.
  Arrangement(const ConvolutionProblem& problem, bool swapped);

  /// The job has the problem's strides, and no data.
  [[nodiscard]] const math::Convolution& job() const { return job_; }
  /// Whether b is the signal.
  [[nodiscard]] bool swapped() const { return swapped_; }
  /// The same job with the batch axes first, then the summed ones and then the convolved ones, except that
  /// axis `last` goes last.
  [[nodiscard]] Arrangement ending_in(int last) const;
  /// The job for these arrays, whose strides may differ from the problem's.
  [[nodiscard]] math::Convolution bind(const void* a, const Layout& a_layout, const void* b,
                                       const Layout& b_layout, void* out, const Layout& out_layout) const;

 private:
  /// The job's cell x is the input's `first + x * step`.
  struct Run {
    i64 first = 0;
    i64 step = 1;
  };
  struct Source {
    Run signal;
    Run filter;
    /// The axis of the result, or -1 for one that is summed.
    int result_axis = -1;
  };

  bool swapped_;
  /// One for each of the caller's axes.
  std::vector<Source> sources_;
  /// The caller's number of each of the job's axes, or -1 for one that was added.
  std::vector<int> order_;
  math::Convolution job_{};
};

}  // namespace papilio::convolve_planner
