// The products of polynomials that are timed.
#include "product_problem.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "common.hpp"

namespace papilio::bench {

std::string ProductProblem::name() const {
  return fmt::format("{0} product 2^{1} * 2^{1}", modulus, log_length);
}

PolymulPlan ProductProblem::plan(const Device& device) const {
  const test::KnownField field = field_called(modulus);
  const Layout layout(field.type(), field.array_shape({std::int64_t{1} << log_length}));
  if (field.is_field()) return {device, layout, layout, field.field()};
  return {device, layout, layout, field.modulus().value()};
}

ProductData::ProductData(const ProductProblem& problem)
    : problem(problem),
      field(field_called(problem.modulus)),
      a(random_elements(field, {std::int64_t{1} << problem.log_length}, 1)),
      b(random_elements(field, {std::int64_t{1} << problem.log_length}, 2)) {}

void ProductData::check(const std::string& who, const test::Array& product) const {
  const test::Modulus& m = field.modulus();
  bool right = canonical_sums(field, product).has_value();
  for (int sample = 0; sample < 2; ++sample) {
    const auto value_of = [&](const test::Array& x) {
      return Line{.field = &field, .cells = &x, .length = x.shape()[0]}.evaluate(
          m.reduce(random_word(sample)));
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
