// The named fields.
#pragma once

#include <string_view>

#include "base/numbers.hpp"

namespace papilio::detail {

struct FieldData {
  std::string_view name;
  u64 prime;
  /// A root of order 2^`root_bits`.
  u64 root;
  int root_bits;
};

const FieldData& field_named(std::string_view name);

}  // namespace papilio::detail
