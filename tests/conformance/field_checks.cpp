// Guarded transforms, extensions and products.
#include "conformance/field_checks.hpp"

#include <algorithm>
#include <bit>
#include <string>

#include "conformance/stage.hpp"

namespace papilio::test {
namespace {

std::string label(const char* name, const std::vector<Uint256>& numbers) {
  std::string text = numbers.empty() ? "" : std::string(", ") + name;
  for (const Uint256& number : numbers) text += " " + decimal(number);
  return text;
}

/// What transforms and extensions have in common.
template <class Call>
std::string points_of(const Call& call) {
  const auto order = [](Order which) { return which == Order::natural ? "natural" : "bitrev"; };
  return "field " + call.field.name() + ", " + order(call.in_order) + " to " + order(call.out_order) +
         ", axis " + std::to_string(call.axis) + label("root", call.root) + label("shift", call.shift);
}

std::string label(const NttCall& call) {
  constexpr std::array methods{"", ", direct", ", Cooley-Tukey", ", six-step"};
  return std::string(call.inverse ? "the inverse" : "the forward") + (call.negacyclic ? " negacyclic" : "") +
         " transform, " + points_of(call) + methods.at(static_cast<int>(call.method)) +
         (call.in_place ? ", in place" : "");
}

std::string label(const LdeCall& call) {
  constexpr std::array coefficients{"", ", from coefficients", ", with coefficients"};
  return "the extension by " + std::to_string(call.blowup) + ", " + points_of(call) +
         coefficients.at(static_cast<int>(call.coefficients));
}

std::string label(const PolymulCall& call) {
  return std::array{"the full", "the cyclic", "the negacyclic"}.at(static_cast<int>(call.options.wrap)) +
         std::string(call.modulus.is_field() ? " product in field " : " product modulo ") +
         call.modulus.name() + (call.prepared ? ", prepared" : "");
}

/// Throws if the input is changed, or coefficients are written wrong.
Array extend_on(Stage& stage, const Array& x, const LdeCall& call) {
  Guarded in = stage.input(x);
  const LdePlan plan = call.plan(stage.device(), stage.planned(in));
  Guarded out = stage.output(plan.result_layout());
  if (call.coefficients == Coefficients::written) {
    Guarded written = stage.output({plan.result_layout().type(), x.shape()});
    stage.run(plan, [&](const RunOptions& run) {
      plan.run_with_coefficients(in.view(), out.view(), written.view(), run);
    });
    const testing::AssertionResult right =
        identical(written.read(), textbook_coefficients(call.field, x, call.blowup, call.options()));
    if (!right) throw std::runtime_error(std::string("the coefficients are wrong: ") + right.message());
  } else {
    stage.run(plan, [&](const RunOptions& run) { plan.run(in.view(), out.view(), run); });
  }
  check_unchanged(in, x);
  return out.read();
}

template <class Plan, class... Inputs>
Array multiply_on(Stage& stage, const Plan& plan, Inputs&... inputs) {
  Guarded out = stage.output(plan.result_layout());
  stage.run(plan, [&](const RunOptions& run) { plan.run(inputs.view()..., out.view(), run); });
  return out.read();
}

/// Runs `check(stage)`, and adds the call to its failure.
template <class Check>
testing::AssertionResult staged(const Placement& placement, const std::string& call, Check check) {
  Stage stage(placement);
  testing::AssertionResult result = outcome_of([&] { return check(stage); });
  if (!result) result << "\nin " << call << stage.notes();
  return result;
}

}  // namespace

const KnownField& field_of_kind(int index) {
  static const std::array<KnownField, kind_count> fields{"goldilocks",
                                                         "babybear",
                                                         KnownField::of(prime_below(50, 22)),
                                                         KnownField::of(prime_below(60, 22)),
                                                         KnownField::of(prime_below(62, 22)),
                                                         "bn254"};
  return fields.at(index % kind_count);
}

const KnownField& mixed_list() {
  static const KnownField list =
      KnownField::of_list({prime_below(30, 20), prime_below(60, 20), prime_below(50, 20)});
  return list;
}

const KnownField& interleaved_list() {
  static const KnownField list = KnownField::of_list(
      {prime_below(40, 20), prime_below(30, 20), prime_below(60, 20), prime_below(29, 20)});
  return list;
}

const KnownField& field_or_list(int index) {
  const int kind = index % (kind_count + 1);
  return kind < kind_count ? field_of_kind(kind) : mixed_list();
}

const KnownField& curve25519_field() {
  static const KnownField field = KnownField::of(plus(two_to(255), -19));
  return field;
}

std::int64_t affordable(const KnownField& field, std::int64_t usual, std::int64_t reduced) {
  return std::max<std::int64_t>(1, scaled(usual, reduced) / (field.is_wide() ? 16 : 1));
}

NttOptions NttCall::options() const {
  return {.field = field.field(),
          .axis = axis,
          .root = root,
          .shift = shift,
          .negacyclic = negacyclic,
          .in_order = in_order,
          .out_order = out_order,
          .method = method,
          .dtype = dtype,
          .directions = inverse ? Directions::inverse : Directions::forward};
}

Array NttCall::expected(const Array& x) const {
  return (inverse ? textbook_intt : textbook_ntt)(field, x, options());
}

Array run_ntt(const Array& x, const NttCall& call) {
  Stage stage(call.placement);
  return transform_on(stage, x, call);
}

testing::AssertionResult transforms(const Array& x, const Array& expected, const NttCall& call) {
  return staged(call.placement, label(call),
                [&](Stage& stage) { return identical(transform_on(stage, x, call), expected); });
}

testing::AssertionResult transforms(const Array& x, const NttCall& call) {
  return transforms(x, call.expected(x), call);
}

testing::AssertionResult transforms_into(const Array& result, const NttCall& call) {
  const Array x = (call.inverse ? textbook_ntt : textbook_intt)(call.field, result, call.options());
  return transforms(x, residues(call.field, result, call.dtype), call);
}

testing::AssertionResult transforms_at_samples(const Array& x, const NttCall& call) {
  return staged(call.placement, label(call), [&](Stage& stage) {
    const Array result = transform_on(stage, x, call);
    testing::AssertionResult canonical = identical(result, residues(call.field, result, call.dtype));
    if (!canonical) return canonical << "so the result is not canonical";
    return obeys_horners_rule(call.field, call.inverse ? result : x, call.inverse ? x : result,
                              call.options());
  });
}

LdeOptions LdeCall::options() const {
  return {.field = field.field(),
          .axis = axis,
          .root = root,
          .shift = shift,
          .in_order = in_order,
          .out_order = out_order,
          .dtype = dtype,
          .coefficients = coefficients};
}

testing::AssertionResult extends(const Array& x, const LdeCall& call) {
  return staged(call.placement, label(call),
                [&](Stage& stage) { return identical(extend_on(stage, x, call), call.expected(x)); });
}

testing::AssertionResult extends_at_samples(const Array& x, const LdeCall& call) {
  return staged(call.placement, label(call), [&](Stage& stage) {
    const Array result = extend_on(stage, x, call);
    testing::AssertionResult canonical = identical(result, residues(call.field, result, call.dtype));
    if (!canonical) return canonical << "so the result is not canonical";
    return is_extension(call.field, x, result, call.blowup, call.options());
  });
}

PolymulPlan PolymulCall::plan(const Device& device, const Layout& a, const Layout& b) const {
  if (modulus.is_field()) return {device, a, b, modulus.field(), options};
  return {device, a, b, modulus.modulus().value(), options};
}

Multiplier PolymulCall::multiplier(const Device& device, const Layout& a, const View<const void>& b) const {
  if (modulus.is_field()) return {device, a, b, modulus.field(), options};
  return {device, a, b, modulus.modulus().value(), options};
}

testing::AssertionResult multiplies(const Array& a, const Array& b, const PolymulCall& call) {
  return staged(call.placement, label(call), [&](Stage& stage) {
    Guarded first = stage.input(a);
    Guarded second = stage.input(b);
    std::optional<Array> result;
    if (call.prepared) {
      const Multiplier multiplier = call.multiplier(stage.device(), stage.planned(first), second.view());
      check_unchanged(second, b);
      // It must have its own copy by now.
      copy(Array(b.type(), b.shape()).view(), second.view());
      result = multiply_on(stage, multiplier, first);
    } else {
      result = multiply_on(stage, call.plan(stage.device(), stage.planned(first), stage.planned(second)),
                           first, second);
      check_unchanged(second, b);
    }
    check_unchanged(first, a);
    return identical(*result, call.expected(a, b));
  });
}

testing::AssertionResult squares(const Array& a, const PolymulCall& call) {
  return staged(call.placement, label(call) + ", of one view twice", [&](Stage& stage) {
    Guarded in = stage.input(a);
    const Array result =
        multiply_on(stage, call.plan(stage.device(), stage.planned(in), stage.planned(in)), in, in);
    check_unchanged(in, a);
    return identical(result, call.expected(a, a));
  });
}

std::vector<Uint256> draw_roots(const KnownField& field, std::int64_t order, Random& random) {
  std::vector<Uint256> roots(field.count());
  for (std::size_t prime = 0; prime < roots.size(); ++prime) {
    roots[prime] = field.modulus(prime).power(field.root(order, prime), random.word() | 1);
  }
  return roots;
}

std::vector<Uint256> draw_shifts(const KnownField& field, Random& random) {
  std::vector<Uint256> shifts(random.one_in(2) ? 1 : field.count());
  for (Uint256& shift : shifts) shift = random_unit(field, random);
  return shifts;
}

void draw_variant(NttCall& call, std::int64_t length, Random& random) {
  call.inverse = random.one_in(2);
  call.in_place = random.one_in(2);
  call.negacyclic =
      random.one_in(3) && std::countr_zero(static_cast<std::uint64_t>(length)) < call.field.two_adicity();
  call.root.clear();
  call.shift.clear();
  if (random.one_in(3)) call.root = draw_roots(call.field, call.negacyclic ? 2 * length : length, random);
  if (random.one_in(2)) call.shift = draw_shifts(call.field, random);
}

std::pair<Extents, int> draw_shape(const KnownField& field, std::int64_t length, std::int64_t cells,
                                   Random& random) {
  Extents shape;
  if (field.is_list()) shape.push_back(field.count());
  const std::int64_t rank = std::ssize(shape) + random.between(1, 4);
  const std::int64_t axis = random.between(std::ssize(shape), rank - 1);
  std::int64_t room = std::max<std::int64_t>(2, cells / length / field.count());
  for (std::int64_t index = std::ssize(shape); index < rank; ++index) {
    shape.push_back(index == axis ? length : random.length(std::min<std::int64_t>(room, 40)));
    if (index != axis) room /= shape[index];
  }
  return {shape, static_cast<int>(random.one_in(2) ? axis : axis - rank)};
}

Array downloaded(const View<const void>& x) {
  Array host(x.layout().type(), x.shape());
  copy(x, host.view());
  return host;
}

}  // namespace papilio::test
