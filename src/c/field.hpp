// What the C interfaces of fields, transforms and products share.
#pragma once

#include <bit>
#include <string>
#include <utility>

#include "c/bridge.hpp"
#include "papilio/field.hpp"

struct papilio_field {
  explicit papilio_field(papilio::Field made) : field(std::move(made)) {}

  papilio::Field field;
  std::string name = field.name();
};

namespace papilio::c {

inline Uint256 to_number(const papilio_uint256& number) { return std::bit_cast<Uint256>(number); }

}  // namespace papilio::c
