// Checks transforms, extensions and products, and finds their roots and results.
#include "ntt/problem.hpp"

#include "base/options.hpp"
#include "base/primes.hpp"
#include "ntt/elements.hpp"
#include "ntt/product/planner.hpp"

namespace papilio {

NttProblem::NttProblem(const Layout& input, const Field& field, int given_axis)
    : elements(element_layout("the input", input, field.is_wide())),
      axis(checked_axis(given_axis, elements, field.list_size(), field.is_wide())),
      result(elements) {}

void NttProblem::set_result(const Extents& shape, const Field& field, std::optional<Type> dtype) {
  result = result_layout_of(shape, detail::Access::data(field).largest(), field.is_wide(), dtype);
  result_bytes = element_bytes(result.type(), field.is_wide());
}

NttProblem::NttProblem(const Layout& input, const NttOptions& options)
    : NttProblem(input, options.field, options.axis) {
  check_names(options);
  set_result(elements.shape(), options.field, options.dtype);
  const i64 length = elements.shape()[axis];
  primes = detail::transform_primes(detail::Access::data(options.field), length,
                                    {options.root, options.shift, options.negacyclic},
                                    concat("axis ", axis, " has length ", length));
}

NttProblem::NttProblem(const Layout& input, i64 blowup, const LdeOptions& options)
    : NttProblem(input, options.field, options.axis) {
  check_names(options);
  if (blowup < 1 || !is_power_of_two(blowup))
    fail(ErrorCode::invalid_value, "blowup is ", blowup, ", but must be a power of two: 1, 2, 4, ...");
  const detail::FieldData& field = detail::Access::data(options.field);
  Extents shape = elements.shape();
  const std::string what = concat("axis ", axis, " has length ", shape[axis]);
  for (std::size_t index = 0; index < field.primes.size(); ++index)
    field.check_order(index, shape[axis], what);
  if (log2_down(shape[axis]) + log2_down(blowup) > 62)
    fail(ErrorCode::invalid_value, what, ", and blowup ", blowup, " makes it longer than 2^62");
  shape[axis] *= blowup;
  primes = detail::transform_primes(field, shape[axis],
                                    {.root = options.root, .shift = options.shift, .shifts = true},
                                    concat(what, ", which blowup ", blowup, " makes ", shape[axis]));
  set_result(shape, options.field, options.dtype);
}

PolymulModulus::PolymulModulus(const Field& given)
    : field(detail::Access::pointer(given)), number(field->largest()) {}

PolymulModulus::PolymulModulus(const Uint256& given) : number(given) {
  if (number < 2)
    fail(ErrorCode::invalid_value, "modulus is ", number, ", but must be from 2 to 2^64, or a field");
  const bool fits_word = number <= Uint256(1) << 64;
  if (!fits_word || is_prime(number)) field = detail::field_of(number);
  if (fits_word && is_wide()) field = nullptr;
}

std::vector<Uint256> PolymulModulus::numbers() const {
  if (!field) return {number};
  std::vector<Uint256> all;
  for (const detail::PrimeData& prime : field->primes) all.push_back(prime.modular.modulus());
  return all;
}

PolymulProblem::PolymulProblem(const Layout& a, const Layout& b, PolymulModulus given,
                               const PolymulOptions& options)
    : modulus(std::move(given)), wrap(options.wrap) {
  const bool wide = modulus.is_wide();
  const std::array elements{element_layout("a", a, wide), element_layout("b", b, wide)};
  for (const int index : {0, 1}) {
    const Extents& shape = elements[index].shape();
    lengths[index] = shape.empty() ? 0 : shape[shape.size() - 1];
    if (lengths[index] == 0) {
      fail(ErrorCode::invalid_value, index == 0 ? "a" : "b", " has shape ", shape,
           ", but its last axis must hold at least one coefficient");
    }
    batches[index] = Extents(std::span(shape.begin(), shape.size() - 1));
  }
  check_names(options);
  if (wrap != Wrap::none && lengths[0] != lengths[1]) {
    fail(ErrorCode::invalid_value, "a has ", lengths[0], " coefficients and b has ", lengths[1],
         ", but a product that wraps needs equal lengths");
  }
  batch = broadcast(batches[0], batches[1], "the batch shape");
  check_list(modulus.list_size(), batch, "the batch shape");
  ntt_planner::check_product_lengths(lengths[0], lengths[1]);
  Extents shape = batch;
  shape.push_back(wrap == Wrap::none ? lengths[0] + lengths[1] - 1 : lengths[0]);
  result = result_layout_of(shape, modulus.number, wide, options.dtype);
}

}  // namespace papilio
