// Fourier transforms: on each axis, forward, X[k] is the sum of x[j] * exp(-2 pi i j k / n).
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "papilio/array.hpp"

namespace papilio {

/// `real_input` and `real_output` concern the last of the transformed axes. A spectrum of n real points is
/// its first n / 2 + 1 terms.
enum class FftKind : int {
  complex,      ///< Forward is fft, and inverse is ifft. The input may be real.
  real_input,   ///< Forward is rfft, and inverse is ihfft.
  real_output,  ///< Inverse is irfft, and forward is hfft.
  /// The cosine and sine transforms of SciPy's types 1 to 4. Forward is dct or dst, and inverse is idct or
  /// idst. Real data stays real, and the two parts of complex data are transformed apart.
  dct1,
  dct2,
  dct3,
  dct4,
  dst1,
  dst2,
  dst3,
  dst4,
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
  /// A kind for each of `axes`, in place of `kind`.
  std::vector<FftKind> kinds{};
  /// Whether a cosine or sine transform weights its end points so that its matrix is orthogonal. By default
  /// it does if `norm` is `ortho`.
  std::optional<bool> orthogonalize{};
  /// The strides of the output that the plan is tuned for. By default it is dense.
  Extents out_strides{};
};

namespace detail {
class Fft;
}

/// Immutable, cheap to copy, and safe to run from many threads at once.
class PAPILIO_API FftPlan {
 public:
  /// The plan is for this input type and shape. It is tuned for these strides and `out_strides`, and runs on
  /// any. float32 and complex64 give single precision; 16-bit floats are refused; other types, integers too,
  /// give double.
  FftPlan(const Device& device, const Layout& layout, const FftOptions& options = {});

  /// The type and shape that `out` must have, in either direction.
  [[nodiscard]] const Layout& result_layout() const noexcept;
  [[nodiscard]] std::size_t workspace_bytes() const noexcept;
  /// The memory that the plan itself keeps, on the host or its device.
  [[nodiscard]] std::size_t table_bytes() const noexcept;
  /// The recipe, for people to read.
  [[nodiscard]] std::string describe() const;

  /// The same view twice is in place. So are a real array and half of a spectrum whose lines start at the
  /// same addresses and are dense, as with rows that are padded to 2 (n / 2 + 1) reals. Any other overlap is
  /// refused. On a GPU this only enqueues work,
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
