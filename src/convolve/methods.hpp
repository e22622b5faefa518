// The list of convolution's methods. Each has a folder of its own, with its recipe, its planner and its
// plans.
#pragma once

#include <optional>
#include <variant>

#include "convolve/clip/recipe.hpp"
#include "convolve/columns/recipe.hpp"
#include "convolve/direct/recipe.hpp"
#include "convolve/dots/recipe.hpp"
#include "convolve/exact/recipe.hpp"
#include "convolve/interpolate/recipe.hpp"
#include "convolve/kronecker/recipe.hpp"
#include "convolve/overlap_save/recipe.hpp"
#include "convolve/sliding/recipe.hpp"
#include "convolve/spectral_sums/recipe.hpp"
#include "convolve/tiling.hpp"
#include "convolve/toeplitz/recipe.hpp"
#include "convolve/transpose/recipe.hpp"

namespace papilio::recipe {

struct Convolution {
  std::variant<DirectSums, SlidingSums, ToeplitzSums, DotProducts, ColumnSums, OverlapSave, SpectralSums,
               ExactSums, ExactTiles, Kronecker, Clipped, Interpolated, Transposed>
      method;

  [[nodiscard]] const Method& common() const {
    return *std::visit([](const Method& base) { return &base; }, method);
  }
};

inline std::ostream& operator<<(std::ostream& stream, const Convolution& convolution) {
  return std::visit([&](const auto& method) -> std::ostream& { return stream << method; },
                    convolution.method);
}

/// A method whose plan differs only by device has no `prepare_method` of its own.
std::unique_ptr<MethodPlan> prepare_method(const detail::Backend& backend,
                                           const std::derived_from<Method> auto& method) {
  return backend.prepare(method);
}

inline std::unique_ptr<MethodPlan> prepare_method(const detail::Backend& backend,
                                                  const Convolution& convolution) {
  return std::visit([&](const auto& method) { return prepare_method(backend, method); }, convolution.method);
}

/// Interpolation divides by parts of a kernel's sum, and multiplies by all of it.
inline void check_kernel_sum(math::Complex<double> sum) {
  if (const double size = math::size_of(sum); size == 0 || !math::is_finite(size)) {
    fail(ErrorCode::invalid_value, "the sum of b is ", size == 0 ? "zero" : "not finite",
         ", but nan interpolate needs a finite sum that is not zero; use propagate, or another kernel");
  }
}

}  // namespace papilio::recipe

namespace papilio::convolve_planner {

struct Candidate {
  recipe::Convolution recipe;
  /// The nanoseconds that the planner expects, on one core or on a whole GPU.
  double time;
};

/// Whether tiles can serve a job.
bool has_transform(const math::Convolution& job);

/// The fastest of the methods that serve a request and fit its limit, if there is one. Each method's
/// `complete` fills in a recipe that holds only the request, and returns the time that it expects, or
/// `never`.
std::optional<Candidate> choose(const recipe::Request& request, const Machine& machine);

}  // namespace papilio::convolve_planner
