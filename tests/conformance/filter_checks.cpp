// Guarded runs of separable convolution and of template matching, checked against their definitions.
#include "conformance/filter_checks.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "conformance/stage.hpp"
#include "support/convolution_rules.hpp"

namespace papilio::test {
namespace {

Array separable_on(Stage& stage, const Array& a, const std::vector<Array>& factors,
                   const ConvolutionOptions& options) {
  Guarded input = stage.input(a);
  std::vector<Guarded> lines;
  std::vector<View<const void>> views;
  views.reserve(factors.size());
  for (const Array& factor : factors) views.emplace_back(lines.emplace_back(stage.input(factor)).view());
  const SeparableConvolver plan(stage.device(), stage.planned(input), views, options);
  // It must have its own copies by now.
  lines.clear();
  Guarded out = stage.output(plan.result_layout());
  Report report;
  stage.run(plan, [&](const RunOptions& run) { report = plan.run(input.view(), out.view(), run); });
  if (options.max_memory != 0 && report.workspace_bytes > options.max_memory)
    throw std::runtime_error("the run took " + std::to_string(report.workspace_bytes) + " bytes");
  check_unchanged(input, a);
  return out.read();
}

Array outer_product(const std::vector<Array>& factors, const Extents& axes, std::size_t rank, Type type) {
  const auto axis_of = [&](std::size_t index) { return axes.empty() ? index : (axes[index] + rank) % rank; };
  Extents shape(std::vector<std::int64_t>(rank, 1));
  for (std::size_t index = 0; index < factors.size(); ++index) shape[axis_of(index)] = factors[index].size();
  Array product(type, shape);
  for (std::int64_t cell = 0; cell < product.size(); ++cell) {
    const Extents at = position_of(cell, shape);
    Complex weight = 1;
    for (std::size_t index = 0; index < factors.size(); ++index)
      weight *= factors[index].complex_at(at[axis_of(index)]);
    product.set_complex(cell, weight);
  }
  return product;
}

/// A value that is not finite counts as zero.
Array magnitudes_of(const Array& x) {
  Array sizes(Type::float64, x.shape());
  for (std::int64_t cell = 0; cell < x.size(); ++cell) {
    const Real size = std::abs(x.complex_at(cell));
    sizes.set(cell, std::isfinite(size) ? size : 0);
  }
  return sizes;
}

testing::AssertionResult is_outer_convolution(const Array& result, const Array& a,
                                              const std::vector<Array>& factors, ConvolutionOptions options) {
  const auto all_are = [&](bool (*test)(Type)) {
    return test(a.type()) && std::ranges::all_of(factors, test, &Array::type);
  };
  const bool is_exact = all_are(is_integer);
  const bool is_real = all_are([](Type type) { return !is_complex(type); });
  const Type type = result.type();
  const Array kernel = outer_product(factors, options.axes, a.shape().size(),
                                     is_exact  ? Type::int64
                                     : is_real ? Type::float64
                                               : Type::complex128);
  if (is_exact && !options.clip) return within(result, expected_convolution(a, kernel, options));
  options.clip = false;
  options.dtype = is_real ? Type::float64 : Type::complex128;
  const Expected truth = expected_convolution(a, kernel, options);
  if (truth.layout.shape() != result.shape())
    return testing::AssertionFailure() << to_string(result.layout());
  options.dtype = Type::float64;
  options.fill = std::visit([](auto fill) { return std::abs(std::complex<double>(fill)); }, options.fill);
  const Expected masses = expected_convolution(magnitudes_of(a), magnitudes_of(kernel), options);
  Real peak = 0;
  for (const Expected::Cell& cell : masses.cells) peak = std::max(peak, cell.value.real());

  const Real unit = is_exact ? 0 : 64 * epsilon(part_of(type) == Type::float64 ? type : Type::float32);
  for (const Expected::Cell& cell : truth.cells) {
    const Complex found = result.complex_at(cell.index);
    Complex wanted = cell.value;
    Real bound =
        unit * (options.method == ConvolutionMethod::direct ? masses.cells[cell.index].value.real() : peak);
    if (is_integer(type)) {
      wanted = std::clamp(wanted.real(), lowest(type), highest(type));
      bound += 0.5;
    } else {
      bound += epsilon(type) * std::max(std::abs(wanted), min_normal(type));
    }
    if (std::isfinite(std::abs(wanted))
            ? std::abs(found - wanted) <= bound
            : found == wanted || (std::isnan(found.real()) && std::isnan(wanted.real())))
      continue;
    return testing::AssertionFailure() << "cell " << to_string(position_of(cell.index, result.shape()))
                                       << " is " << found << ", and not " << wanted;
  }
  return testing::AssertionSuccess();
}

Array match_on(Stage& stage, const Array& image, const Array& pattern) {
  Guarded first = stage.input(image);
  Guarded second = stage.input(pattern);
  Guarded out = stage.output(match_template_layout(image.layout(), pattern.layout()));
  match_template(stage.device(), first.view(), second.view(), out.view());
  check_unchanged(first, image);
  check_unchanged(second, pattern);
  return out.read();
}

/// From their mean. The first value is taken off before, so that a large offset costs no digit.
std::vector<Real> deviations_of(std::vector<Real> values) {
  const Real first = values.front();
  Real total = 0;
  for (Real& value : values) total += value -= first;
  for (Real& value : values) value -= total / static_cast<Real>(values.size());
  return values;
}

std::int64_t index_of(const Extents& position, const Layout& layout) {
  return std::inner_product(position.begin(), position.end(), layout.strides().begin(), std::int64_t{0});
}

testing::AssertionResult are_scores(const Array& scores, const Array& image, const Array& pattern,
                                    Real tolerance) {
  const auto dot = [](const std::vector<Real>& x, const std::vector<Real>& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), Real{0});
  };
  const std::vector<Real> cells = image.values();
  const std::vector<Real> weights = deviations_of(pattern.values());
  std::vector<std::int64_t> offsets(pattern.size());
  for (std::int64_t tap = 0; tap < pattern.size(); ++tap)
    offsets[tap] = index_of(position_of(tap, pattern.shape()), image.layout());
  // Of many scores, a few thousand are checked. The stride is odd, so they come from every column.
  for (std::int64_t cell = 0; cell < scores.size(); cell += scores.size() / 4096 | 1) {
    const Extents at = position_of(cell, scores.shape());
    const Real* const corner = &cells[index_of(at, image.layout())];
    std::vector<Real> window(offsets.size());
    std::ranges::transform(offsets, window.begin(), [&](std::int64_t offset) { return corner[offset]; });
    window = deviations_of(std::move(window));
    const Real norms = std::sqrt(dot(window, window)) * std::sqrt(dot(weights, weights));
    const Real truth = norms == 0 ? 0 : dot(window, weights) / norms;
    const Real found = scores.at(cell);
    if (std::isnan(truth) ? std::isnan(found)
                          : std::abs(found) <= 1 && std::abs(found - truth) <= (norms == 0 ? 0 : tolerance))
      continue;
    return testing::AssertionFailure()
           << "score " << to_string(at) << " is " << found << ", and not " << truth;
  }
  return testing::AssertionSuccess();
}

}  // namespace

Array run_separable(const Array& a, const std::vector<Array>& factors, const ConvolutionOptions& options,
                    const Placement& placement) {
  Stage stage(placement);
  return separable_on(stage, a, factors, options);
}

testing::AssertionResult separates(const Array& a, const std::vector<Array>& factors,
                                   const ConvolutionOptions& options, const Placement& placement) {
  Stage stage(placement);
  testing::AssertionResult result = outcome_of(
      [&] { return is_outer_convolution(separable_on(stage, a, factors, options), a, factors, options); });
  return result ? result : result << "\nin " << to_string(options) << stage.notes();
}

Array run_match(const Array& image, const Array& pattern, const Placement& placement) {
  Stage stage(placement);
  return match_on(stage, image, pattern);
}

testing::AssertionResult matches(const Array& image, const Array& pattern, const Placement& placement,
                                 Real tolerance) {
  Stage stage(placement);
  testing::AssertionResult result =
      outcome_of([&] { return are_scores(match_on(stage, image, pattern), image, pattern, tolerance); });
  return result ? result : result << stage.notes();
}

}  // namespace papilio::test
