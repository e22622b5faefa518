// Fourier transforms: on each axis, forward, X[k] is the sum of x[j] * exp(-2 pi i j k / n).
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "papilio/array.hpp"

namespace papilio {

/// The real kinds concern the last of the transformed axes. A spectrum of n real points is its first
/// n / 2 + 1 terms.
enum class FftKind : int {
  complex,      ///< Forward is fft, and inverse is ifft. The input may be real.
  real_input,   ///< Forward is rfft, and inverse is ihfft.
  real_output,  ///< Inverse is irfft, and forward is hfft.
};

/// The direction that is divided by the number of points. With `ortho`, both are divided by its root.
enum class Norm : int { backward, ortho, forward };

struct FftOptions {
  /// The transformed axes; negative ones count from the end. The others are a batch. With none given, they
  /// are the last axes, as many as `shape` has, or else all.
  Extents axes{};
  /// The transform's length on each of `axes`, to which the input is cut, or padded with zeros. By default it
  /// is the input's, or 2 (m - 1) for a real output from m terms. -1 means the input's own.
  Extents shape{};
  FftKind kind = FftKind::complex;
  Norm norm = Norm::backward;
  Directions directions = Directions::both;
};

namespace detail {
class Fft;
}

/// Immutable, cheap to copy, and safe to run from many threads at once.
class PAPILIO_API FftPlan {
 public:
  /// The plan is for this input type and shape. It is tuned for these strides and a dense output, and runs on
  /// any. float32 and complex64 give single precision; float16 is refused; other types, integers too, give
  /// double.
  FftPlan(const Device& device, const Layout& layout, const FftOptions& options = {});

  /// The type and shape that `out` must have, in either direction.
  [[nodiscard]] const Layout& result_layout() const noexcept;
  [[nodiscard]] std::size_t workspace_bytes() const noexcept;
  /// The memory that the plan itself keeps, on the host or its device.
  [[nodiscard]] std::size_t table_bytes() const noexcept;
  /// The recipe, for people to read.
  [[nodiscard]] std::string describe() const;

  /// The same view twice is in place; any other overlap is refused. On a GPU this only enqueues work,
  /// unless an array is on the host, which is copied there or back.
  void forward(const View<const void>& in, const View<void>& out, const RunOptions& options = {}) const;
  /// The same with exp(+2 pi i j k / n).
  void inverse(const View<const void>& in, const View<void>& out, const RunOptions& options = {}) const;

 private:
  std::shared_ptr<const detail::Fft> state_;
};

/// The least length from `least` on whose prime factors are at most 11, or at most 5 for real data.
PAPILIO_API std::int64_t next_fast_len(std::int64_t least, bool real = false);

namespace detail {
PAPILIO_API FftPlan cached_plan(const Device& device, const Layout& layout, const FftOptions& options);

template <class T>
Buffer<T> fft_once(const View<const void>& x, FftOptions options, Directions direction) {
  options.directions = direction;
  const FftPlan plan = cached_plan(x.device(), x.layout(), options);
  Buffer<T> result = result_of<T>(plan, x.device());
  if (direction == Directions::forward) {
    plan.forward(x, result);
  } else {
    plan.inverse(x, result);
  }
  return result;
}
}  // namespace detail

/// Each plans and runs once, on the device of `x`, and gives a result of type T there.
template <class T>
Buffer<T> fft(const View<const void>& x, const FftOptions& options = {}) {
  return detail::fft_once<T>(x, options, Directions::forward);
}
template <class T>
Buffer<T> ifft(const View<const void>& x, const FftOptions& options = {}) {
  return detail::fft_once<T>(x, options, Directions::inverse);
}
template <class T>
Buffer<T> rfft(const View<const void>& x, FftOptions options = {}) {
  options.kind = FftKind::real_input;
  return fft<T>(x, options);
}
template <class T>
Buffer<T> irfft(const View<const void>& x, FftOptions options = {}) {
  options.kind = FftKind::real_output;
  return ifft<T>(x, options);
}

}  // namespace papilio
