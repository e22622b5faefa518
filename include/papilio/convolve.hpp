// Convolution: on each convolved axis, full[k] is the sum of a[k - j] * b[j].
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "papilio/array.hpp"

namespace papilio {

enum class Mode : int {
  full,   ///< len(a) + len(b) - 1 cells.
  same,   ///< len(a) cells, from (len(b) - 1) / 2.
  valid,  ///< The cells where one input covers the other, whatever the boundary.
};

/// What `a` holds outside its range. Each example extends 1 2 3 by two cells.
enum class Boundary : int {
  zero,      ///< Nothing: those terms are left out.
  wrap,      ///< 1 2 3 1 2
  reflect,   ///< 1 2 3 3 2
  mirror,    ///< 1 2 3 2 1
  nearest,   ///< 1 2 3 3 3
  constant,  ///< The options' `fill`.
};

enum class NanPolicy : int {
  /// A NaN or an infinity reaches just the cells whose sums hold it.
  propagate,
  /// A NaN in `a` is a missing value. A cell is the sum of its other terms, times the sum of b over the part
  /// of that sum which met no NaN; or NaN, where that part is zero. The sum of b must be finite and not zero.
  interpolate,
};

/// Of an exact or a clipped result. Down and up give the tightest enclosure of an exact one.
enum class Rounding : int {
  nearest,  ///< Ties go to the even neighbour.
  up,
  down,
  zero,
};

enum class Subnormals : int {
  keep,
  /// Subnormal inputs count as zero, and a subnormal result becomes a zero of its sign.
  flush,
};

/// Direct sums or transforms. `automatic` takes the one that is expected to be faster, and keeps a
/// transform's noise out of the result. `transform` is the plain one, which drowns cells far smaller than the
/// others.
enum class ConvolutionMethod : int { automatic, direct, transform };

/// Cells [begin, end). As in Python, a negative index counts from the end, and both are clipped to the axis.
struct Slice {
  std::int64_t begin = 0;
  std::int64_t end = std::numeric_limits<std::int64_t>::max();
};

/// A boundary's value. An integer keeps every digit.
using Number = std::variant<std::int64_t, std::uint64_t, double, std::complex<double>>;

struct ConvolutionOptions {
  Mode mode = Mode::full;
  /// The convolved axes, by default all but `sum_axes`; negative ones count from the end. The others
  /// broadcast. If b has a lower rank than a, these are its axes, in its order.
  Extents axes{};
  Boundary boundary = Boundary::zero;
  /// For Boundary::constant. It does not change the result type, so it must be real for a real result, and
  /// whole for an integer one without `clip`.
  Number fill{};
  /// With Mode::full: the part of the result that is wanted on each of `axes`, in their order.
  std::vector<Slice> window{};
  NanPolicy nan = NanPolicy::propagate;
  /// Each float cell is the true sum, rounded once, with the same bits everywhere. Two integer inputs give an
  /// exact result without it, unless a boundary of NaN is interpolated. Not with NanPolicy::interpolate.
  bool exact = false;
  /// All but nearest need an exact result or `clip`. Up and down do not go with Subnormals::flush.
  Rounding rounding = Rounding::nearest;
  Subnormals subnormals = Subnormals::keep;
  /// The result type. By default floats promote as in NumPy, and two integer inputs give int64.
  std::optional<Type> dtype{};
  /// For two integer inputs, 1 to 3 make the result uint64, with one more last axis of this many limbs: each
  /// cell in two's complement, the lowest limb first. 3 hold any result.
  int limbs = 0;
  ConvolutionMethod method = ConvolutionMethod::automatic;
  /// Bytes of working memory beyond the inputs and the output, or 0 for no limit. The work is tiled to fit,
  /// or refused with the least that would do.
  std::size_t max_memory = 0;
  /// b is conjugated, and reversed on the convolved axes.
  bool correlate = false;
  /// With an integer `dtype`, whatever the real inputs: cells are rounded as `rounding` says, and saturated.
  /// A NaN cell is an error. Of an exact result that is the only rounding. Any rounding but nearest implies
  /// `exact`, except under NanPolicy::interpolate.
  bool clip = false;
  /// With NanPolicy::interpolate, from 0 to 1: a cell is NaN if its present weights come to less than this
  /// part of the sum of b's magnitudes.
  double min_weight = 0;
  /// Axes that broadcast, and are then summed and dropped from the result, as the input channels of a layer
  /// are. Each cell is one sum of all its terms. Not with NanPolicy::interpolate.
  Extents sum_axes{};
};

struct Report {
  /// Direct or transform. An exact run chooses for each tile, and this is transform if any tile took one.
  ConvolutionMethod method = ConvolutionMethod::automatic;
  /// The working memory of this run, with any copies of host arrays on a GPU.
  std::size_t workspace_bytes = 0;
  /// The most primes that a tile of an exact run took. It is 0 where sums, or a transform in floating point
  /// with a bound on its error, settled every cell.
  int primes = 0;
  /// The cells that `clip` moved to an end of the result type's range.
  std::int64_t saturated = 0;
};

namespace detail {
class Convolution;
class Separable;
}  // namespace detail

/// Immutable, cheap to copy, and safe to run from many threads at once.
class PAPILIO_API ConvolutionPlan {
 public:
  /// The plan is for these types and shapes. It is tuned for these strides, and runs on any.
  ConvolutionPlan(const Device& device, const Layout& a, const Layout& b,
                  const ConvolutionOptions& options = {});

  /// The type and shape that `out` must have.
  [[nodiscard]] const Layout& result_layout() const noexcept;
  /// It is 0 for an exact result, whose memory depends on the values: a run allocates it, within max_memory.
  [[nodiscard]] std::size_t workspace_bytes() const noexcept;
  /// The memory that the plan itself keeps, on the host or its device.
  [[nodiscard]] std::size_t table_bytes() const noexcept;
  /// The recipe, for people to read.
  [[nodiscard]] std::string describe() const;

  /// On a GPU this only enqueues work, unless the result is exact, NaNs are interpolated, or an array is on
  /// the host. Those are copied there and back, piece by piece if they are large. `out` must not overlap an
  /// input.
  Report run(const View<const void>& a, const View<const void>& b, const View<void>& out,
             const RunOptions& options = {}) const;

 private:
  std::shared_ptr<const detail::Convolution> state_;
};

/// A plan that keeps a copy of `b` and its spectrum, for many `a`s.
class PAPILIO_API Convolver {
 public:
  /// `b` is on the host or on the device. It is read after the work on `stream`, and before this returns.
  Convolver(const Device& device, const Layout& a, const View<const void>& b,
            const ConvolutionOptions& options = {}, Stream stream = nullptr);

  [[nodiscard]] const Layout& result_layout() const noexcept;
  [[nodiscard]] std::size_t workspace_bytes() const noexcept;
  /// With the copy of `b` and its spectrum.
  [[nodiscard]] std::size_t table_bytes() const noexcept;
  [[nodiscard]] std::string describe() const;

  /// As ConvolutionPlan::run, but interpolation does not wait for a GPU.
  Report run(const View<const void>& a, const View<void>& out, const RunOptions& options = {}) const;

 private:
  std::shared_ptr<const detail::Convolution> state_;
};

/// A plan that keeps a factor for each of the options' `axes`. The kernel is their outer product. It rounds
/// after each factor, so it takes neither `exact` nor `limbs`, and it has no `sum_axes`.
class PAPILIO_API SeparableConvolver {
 public:
  /// Each factor has one axis, and lies anywhere. It is read after the work on `stream`, and before this
  /// returns.
  SeparableConvolver(const Device& device, const Layout& a, std::span<const View<const void>> factors,
                     const ConvolutionOptions& options = {}, Stream stream = nullptr);

  [[nodiscard]] const Layout& result_layout() const noexcept;
  [[nodiscard]] std::size_t workspace_bytes() const noexcept;
  [[nodiscard]] std::size_t table_bytes() const noexcept;
  [[nodiscard]] std::string describe() const;

  /// As Convolver::run.
  Report run(const View<const void>& a, const View<void>& out, const RunOptions& options = {}) const;

 private:
  std::shared_ptr<const detail::Separable> state_;
};

/// The type and shape of match_template's result: float32, or float64 if an input needs that.
PAPILIO_API Layout match_template_layout(const Layout& image, const Layout& pattern);

/// The zero-mean normalised cross-correlation of `pattern` with each window of `image` that holds it whole.
/// Scores lie in [-1, 1], and are 0 where either is flat. `out` may hold either float32 or float64. The
/// pattern is read on the host, so this waits for a GPU's earlier work. It takes no workspace from the
/// options.
PAPILIO_API void match_template(const Device& device, const View<const void>& image,
                                const View<const void>& pattern, const View<void>& out,
                                const RunOptions& options = {});

namespace detail {
PAPILIO_API ConvolutionPlan cached_plan(const Device& device, const Layout& a, const Layout& b,
                                        const ConvolutionOptions& options);

/// What follows from a convolution's arguments on any device.
struct ConvolutionFacts {
  Layout result;
  bool is_exact;
};

/// Throws what is wrong with the arguments.
PAPILIO_API ConvolutionFacts facts_of(const Layout& a, const Layout& b, const ConvolutionOptions& options);
}  // namespace detail

/// Plans and runs once, on the device of the inputs, and gives a result of type T there.
template <class T>
Buffer<T> convolve(const View<const void>& a, const View<const void>& b,
                   const ConvolutionOptions& options = {}) {
  const Device& device = detail::device_of(a, b);
  const ConvolutionPlan plan =
      detail::cached_plan(device, a.layout(), b.layout(), detail::with_type<T>(options));
  Buffer<T> result = detail::result_of<T>(plan, device);
  plan.run(a, b, result);
  return result;
}

/// The same, with the options' `correlate` set.
template <class T>
Buffer<T> correlate(const View<const void>& a, const View<const void>& b,
                    const ConvolutionOptions& options = {}) {
  ConvolutionOptions reversed = options;
  reversed.correlate = true;
  return convolve<T>(a, b, reversed);
}

/// Plans and runs once, on the device of `a`, and gives a result of type T there.
template <class T>
Buffer<T> convolve_separable(const View<const void>& a, const std::vector<View<const void>>& factors,
                             const ConvolutionOptions& options = {}) {
  const SeparableConvolver plan(a.device(), a.layout(), factors, detail::with_type<T>(options));
  Buffer<T> result = detail::result_of<T>(plan, a.device());
  plan.run(a, result);
  return result;
}

/// Runs on the device of the inputs, and gives a result of type T there.
template <class T>
Buffer<T> match_template(const View<const void>& image, const View<const void>& pattern) {
  const Device& device = detail::device_of(image, pattern);
  const Layout layout = match_template_layout(image.layout(), pattern.layout());
  Buffer<T> result(device, detail::with_type<T>(ConvolutionOptions{}).dtype.value_or(layout.type()),
                   layout.shape());
  match_template(device, image, pattern, result);
  return result;
}

}  // namespace papilio
