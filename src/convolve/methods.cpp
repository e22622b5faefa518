// Goes through the list of methods: to plan, to print and to prepare.
#include "convolve/methods.hpp"

namespace papilio::recipe {
namespace {

/// A method whose plan differs only by device has no `prepare_method` of its own.
template <class Recipe>
std::unique_ptr<MethodPlan> prepare_method(const detail::Backend& backend, const Recipe& method) {
  return backend.prepare(method);
}

}  // namespace

std::unique_ptr<MethodPlan> prepare_method(const detail::Backend& backend, const Convolution& convolution) {
  return std::visit([&](const auto& method) { return prepare_method(backend, method); }, convolution.method);
}

std::ostream& operator<<(std::ostream& stream, const Convolution& convolution) {
  std::visit([&](const auto& method) { stream << method; }, convolution.method);
  return stream;
}

}  // namespace papilio::recipe

namespace papilio::convolve_planner {
namespace {

template <class Recipe>
void consider(const recipe::Request& request, const Machine& machine, std::optional<Candidate>& best) {
  if (!Recipe::serves(request)) return;
  Recipe method{{request}};
  const double time = complete(method, machine);
  if (time < (best ? best->time : never) && method.workspace_bytes + method.kept_bytes <= method.memory_limit)
    best = Candidate{{std::move(method)}, time};
}

}  // namespace

std::optional<Candidate> choose(const recipe::Request& request, const Machine& machine) {
  std::optional<Candidate> best;
  [&]<class... Recipes>(std::type_identity<std::variant<Recipes...>> /*list*/) {
    (consider<Recipes>(request, machine, best), ...);
  }(std::type_identity<decltype(recipe::Convolution::method)>());
  return best;
}

}  // namespace papilio::convolve_planner
