// The list of convolution's methods. Each has a folder of its own, with its recipe, its planner and its
// plans.
#pragma once

#include <optional>
#include <variant>

#include "convolve/clip/recipe.hpp"
#include "convolve/direct/recipe.hpp"
#include "convolve/exact/recipe.hpp"
#include "convolve/overlap_save/recipe.hpp"
#include "convolve/tiling.hpp"

namespace papilio::recipe {

struct Convolution {
  std::variant<DirectSums, OverlapSave, ExactSums, ExactTiles, Clipped> method;

  [[nodiscard]] const Method& common() const {
    return std::visit([](const Method& base) -> const Method& { return base; }, method);
  }
};

std::ostream& operator<<(std::ostream& stream, const Convolution& convolution);
std::unique_ptr<MethodPlan> prepare_method(const detail::Backend& backend, const Convolution& convolution);

}  // namespace papilio::recipe

namespace papilio::convolve_planner {

struct Candidate {
  recipe::Convolution recipe;
  /// The nanoseconds that the planner expects, on one core or on a whole GPU.
  double time;
};

/// The fastest of the methods that serve a request and fit its limit, if there is one. Each method's
/// `complete` fills in a recipe that holds only the request, and returns the time that it expects, or
/// `never`.
std::optional<Candidate> choose(const recipe::Request& request, const Machine& machine);

}  // namespace papilio::convolve_planner
