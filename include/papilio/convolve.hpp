// Convolution: on each axis, full[k] is the sum of a[k - j] * b[j].
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "papilio/array.hpp"

namespace papilio {

enum class Mode : int {
  full,   ///< len(a) + len(b) - 1 cells.
  same,   ///< len(a) cells, from (len(b) - 1) / 2.
  valid,  ///< The cells where one input covers the other.
};

enum class ConvolutionMethod : int { automatic, direct, transform };

struct ConvolutionOptions {
  Mode mode = Mode::full;
  /// The result type. By default floats promote as in NumPy, and two integer inputs give int64.
  std::optional<Type> dtype{};
  ConvolutionMethod method = ConvolutionMethod::automatic;
};

struct Report {
  /// Direct or transform.
  ConvolutionMethod method = ConvolutionMethod::automatic;
  std::size_t workspace_bytes = 0;
};

/// Immutable, cheap to copy, and safe to run from many threads at once.
class PAPILIO_API ConvolutionPlan {
 public:
  /// The plan is for these types and shapes. It is tuned for these strides, and runs on any.
  ConvolutionPlan(const Device& device, const Layout& a, const Layout& b,
                  const ConvolutionOptions& options = {});

  /// The type and shape that `out` must have.
  [[nodiscard]] const Layout& result_layout() const noexcept;
  [[nodiscard]] std::size_t workspace_bytes() const noexcept;
  /// The memory that the plan itself keeps, on the host or its device.
  [[nodiscard]] std::size_t table_bytes() const noexcept;
  /// The recipe, for people to read.
  [[nodiscard]] std::string describe() const;

  /// On a GPU this only enqueues work, unless the inputs are integers or an array is on the host, which
  /// is copied there or back. `out` must not overlap an input.
  Report run(const View<const void>& a, const View<const void>& b, const View<void>& out,
             const RunOptions& options = {}) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

/// Plans and runs once, on the device of the inputs, and gives a result of type T there.
template <class T>
Buffer<T> convolve(const View<const void>& a, const View<const void>& b, ConvolutionOptions options = {}) {
  if constexpr (!std::is_void_v<T>) options.dtype = options.dtype.value_or(type_of<T>);
  const Device& device = a.device().is_cpu() && !b.device().is_cpu() ? b.device() : a.device();
  const ConvolutionPlan plan(device, a.layout(), b.layout(), options);
  Buffer<T> result(device, plan.result_layout().type(), plan.result_layout().shape());
  plan.run(a, b, result);
  return result;
}

}  // namespace papilio
