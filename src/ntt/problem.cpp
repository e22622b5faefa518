// Checks transforms and extensions, and finds their roots and results.
#include "ntt/problem.hpp"

#include "base/options.hpp"
#include "ntt/elements.hpp"
#include "ntt/field.hpp"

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

}  // namespace papilio
