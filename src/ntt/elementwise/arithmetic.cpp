// The public fields, and arithmetic on arrays of their elements.
#include "ntt/field.hpp"

#include "base/float_state.hpp"
#include "base/overlap.hpp"
#include "ntt/elementwise/plan.hpp"
#include "runtime/access.hpp"

namespace papilio {
namespace {

using math::CellOperation;

const detail::PrimeData& prime_at(const detail::FieldData& field, std::size_t index) {
  if (index < field.primes.size()) return field.primes[index];
  fail(ErrorCode::invalid_value, "index is ", index, ", but must be below ", field.primes.size(),
       ", the number of the field's primes");
}

struct Arithmetic {
  CellOperation operation;
  const View<const void>& a;
  /// These two may be null.
  const View<const void>* b;
  Uint256 exponent = 0;
  const View<const void>* c = nullptr;
};

std::string_view second_name(CellOperation operation) {
  return operation == CellOperation::power ? "exponents" : "b";
}

Layout layout_of(const detail::FieldData& field, CellOperation operation, const Layout& a, const Layout* b,
                 const Layout* c = nullptr, std::optional<Type> dtype = {}) {
  Extents shape = element_layout("a", a, field.is_wide).shape();
  if (b != nullptr) {
    const bool wide = field.is_wide && operation != CellOperation::power;
    shape = broadcast(shape, element_layout(second_name(operation), *b, wide).shape());
  }
  if (c != nullptr) {
    const Extents third = element_layout("c", *c, field.is_wide).shape();
    shape = broadcast(shape, third, "shape", {"a b", "c"});
  }
  check_list(field.list_size(), shape);
  return result_layout_of(shape, field.largest(), field.is_wide, dtype);
}

void run(const detail::FieldData& field, const Device& device, const Arithmetic& work, const View<void>& out,
         const RunOptions& options) {
  const View<const void>& b = work.b != nullptr ? *work.b : work.a;
  if (cpu::run_short(device, field, work.operation, work.a, b, out)) return;
  const View<const void>& c = work.c != nullptr ? *work.c : work.a;
  const View<const void> written = out;
  const bool wide = field.is_wide;
  const bool b_is_wide = wide && work.operation != CellOperation::power;
  const Layout result =
      layout_of(field, work.operation, work.a.layout(), work.b != nullptr ? &b.layout() : nullptr,
                work.c != nullptr ? &c.layout() : nullptr, out.layout().type());
  const std::array inputs{element_operand("a", work.a, work.a.layout(), wide),
                          element_operand(second_name(work.operation), b, b.layout(), b_is_wide),
                          element_operand("c", c, c.layout(), wide)};
  const Operand output = element_operand("out", written, result, wide);
  const Call call{device,
                  std::span(inputs).first(work.c != nullptr   ? 3
                                          : work.b != nullptr ? 2
                                                              : 1),
                  output, Aliasing::in_place, options};
  if (!call.check()) return;

  const DefaultFloatState float_state;
  Outcome outcome;
  call.on_device([&](const Resident& first, const Resident& last, const Resident& to) {
    const Elements results = elements_of(to, wide);
    std::optional<Elements> second;
    if (work.b != nullptr) second = elements_of(last, b_is_wide);
    std::optional<Resident> addend;
    std::optional<Elements> third;
    if (work.c != nullptr) {
      addend.emplace(inputs[2], device).fetch(options.stream);
      third = elements_of(*addend, wide);
    }
    math::CellJob job = cell_job(
        work.operation, {elements_of(first, wide), second ? &*second : nullptr, third ? &*third : nullptr},
        results, field.is_list);
    job.exponent = to_wide(work.exponent);
    run_cells(device, &field, results.element_bytes(), job,
              {options.stream, nullptr, {&options.progress}, &outcome});
  });
  if (outcome.inverted_zero) {
    fail(ErrorCode::invalid_value, "a holds a zero, which has no inverse modulo ",
         field.is_list ? "its prime" : field.largest().to_string());
  }
}

}  // namespace

Field Field::named(std::string_view name) { return detail::Access::field(detail::field_named(name)); }
Field Field::of(const Uint256& prime) { return detail::Access::field(detail::field_of(prime)); }
Field Field::of_list(std::span<const std::uint64_t> primes) {
  return detail::Access::field(detail::field_of_list(primes));
}

std::string Field::name() const { return data_->name; }
bool Field::is_wide() const noexcept { return data_->is_wide; }
std::size_t Field::list_size() const noexcept { return data_->list_size(); }
Uint256 Field::modulus(std::size_t index) const { return prime_at(*data_, index).modular.modulus(); }
Uint256 Field::shift(std::size_t index) const { return prime_at(*data_, index).shift; }

Uint256 Field::root_of_unity(std::int64_t order, std::size_t index) const {
  const detail::PrimeData& prime = prime_at(*data_, index);
  data_->check_order(index, order, concat("the order is ", order));
  return prime.root_of(order);
}

Uint256 Field::negacyclic_root(std::int64_t length, std::size_t index) const {
  const detail::PrimeData& prime = prime_at(*data_, index);
  data_->check_negacyclic(index, length, concat("the length is ", length));
  return prime.negacyclic_root_of(2 * length);
}

Layout Field::result_layout(const Layout& a) const {
  return layout_of(*data_, CellOperation::invert, a, nullptr);
}
Layout Field::result_layout(const Layout& a, const Layout& b) const {
  return layout_of(*data_, CellOperation::add, a, &b);
}
Layout Field::result_layout(const Layout& a, const Layout& b, const Layout& c) const {
  return layout_of(*data_, CellOperation::multiply_add, a, &b, &c);
}
Layout Field::power_layout(const Layout& a, const Layout& exponents) const {
  return layout_of(*data_, CellOperation::power, a, &exponents);
}

void Field::add(const Device& device, const View<const void>& a, const View<const void>& b,
                const View<void>& out, const RunOptions& options) const {
  run(*data_, device, {CellOperation::add, a, &b}, out, options);
}

void Field::sub(const Device& device, const View<const void>& a, const View<const void>& b,
                const View<void>& out, const RunOptions& options) const {
  run(*data_, device, {CellOperation::subtract, a, &b}, out, options);
}

void Field::mul(const Device& device, const View<const void>& a, const View<const void>& b,
                const View<void>& out, const RunOptions& options) const {
  run(*data_, device, {CellOperation::multiply, a, &b}, out, options);
}

void Field::mul_add(const Device& device, const View<const void>& a, const View<const void>& b,
                    const View<const void>& c, const View<void>& out, const RunOptions& options) const {
  run(*data_, device, {CellOperation::multiply_add, a, &b, 0, &c}, out, options);
}

void Field::pow(const Device& device, const View<const void>& a, const View<const void>& exponents,
                const View<void>& out, const RunOptions& options) const {
  run(*data_, device, {CellOperation::power, a, &exponents}, out, options);
}

void Field::pow(const Device& device, const View<const void>& a, const Uint256& exponent,
                const View<void>& out, const RunOptions& options) const {
  run(*data_, device, {CellOperation::power, a, nullptr, exponent}, out, options);
}

void Field::inv(const Device& device, const View<const void>& a, const View<void>& out,
                const RunOptions& options) const {
  run(*data_, device, {CellOperation::invert, a, nullptr}, out, options);
}

}  // namespace papilio
