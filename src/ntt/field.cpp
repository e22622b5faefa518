// The named fields.
#include "ntt/field.hpp"

#include <array>

#include "base/fail.hpp"
#include "math/goldilocks.hpp"

namespace papilio::detail {

const FieldData& field_named(std::string_view name) {
  static constexpr std::array fields{
      FieldData{"goldilocks", math::goldilocks_prime, 1753635133440165772, 32},
      FieldData{"goldilocks-plonky2", math::goldilocks_prime, 7277203076849721926, 32},
  };
  for (const FieldData& field : fields) {
    if (field.name == name) return field;
  }
  std::string known;
  for (const FieldData& field : fields) known += concat(known.empty() ? "" : ", ", field.name);
  fail(ErrorCode::invalid_value, "field '", name, "' is unknown; the fields are ", known);
}

}  // namespace papilio::detail
