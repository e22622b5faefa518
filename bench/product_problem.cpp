// The products of polynomials that are timed.
#include "product_problem.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "common.hpp"

namespace papilio::bench {

std::string ProductProblem::name() const {
  return fmt::format("{} product 2^{} * {}{}{}", modulus, log_length,
                     short_length ? count_name(*short_length) : fmt::format("2^{}", log_length),
                     lines > 1 ? " x " + count_name(lines) : "", negacyclic ? " negacyclic" : "");
}

PolymulPlan ProductProblem::plan(const Device& device) const {
  const test::KnownField field = field_called(modulus);
  const Layout a(field.type(), field.array_shape({lines, a_length()}));
  const Layout b(field.type(), field.array_shape({lines, b_length()}));
  const PolymulOptions options{.wrap = negacyclic ? Wrap::negacyclic : Wrap::none};
  if (field.is_field()) return {device, a, b, field.field(), options};
  return {device, a, b, field.modulus().value(), options};
}

ProductData::ProductData(const ProductProblem& problem)
    : problem(problem),
      field(field_called(problem.modulus)),
      a(random_elements(field, {problem.lines, problem.a_length()}, 1)),
      b(random_elements(field, {problem.lines, problem.b_length()}, 2)) {}

void ProductData::check(const std::string& who, const test::Array& product) const {
  const test::Modulus& m = field.modulus();
  bool right = canonical_sums(field, product).has_value();
  for (int sample = 0; sample < 3; ++sample) {
    const std::int64_t line = (problem.lines - 1) * sample / 2;
    // A negacyclic product keeps its values only at the roots of X^n + 1.
    const Uint256 point = problem.negacyclic
                              ? m.power(field.root(2 * problem.a_length()), random_word(sample) | 1)
                              : m.reduce(random_word(sample));
    const auto value_of = [&](const test::Array& x) {
      return Line{.field = &field, .cells = &x, .length = x.shape()[1], .first = line * x.shape()[1]}
          .evaluate(point);
    };
    right = right && value_of(product) == m.multiply(value_of(a), value_of(b));
  }
  if (!right) throw std::runtime_error(fmt::format("wrong result on {} from {}", problem.name(), who));
}

ReadyProduct::ReadyProduct(const ProductData& data, const Device& device, Stream stream)
    : plan_(data.problem.plan(device)),
      a_(device, data.a.type(), data.a.shape()),
      b_(device, data.b.type(), data.b.shape()),
      out_(device, plan_.result_layout().type(), plan_.result_layout().shape()),
      workspace_(device, {static_cast<std::int64_t>(plan_.workspace_bytes())}),
      options_{.stream = stream, .workspace = span_of(workspace_)} {
  copy(data.a.view(), a_, stream);
  copy(data.b.view(), b_, stream);
  run();
  data.check("Papilio:\n" + describe(), downloaded(out_, stream));
}

}  // namespace papilio::bench
