// Plans number-theoretic transforms.
#pragma once

#include "ntt/field.hpp"
#include "papilio/ntt.hpp"
#include "recipe/machine.hpp"
#include "recipe/recipe.hpp"

namespace papilio::ntt_planner {

/// Orders are those of this direction's own input and output.
struct Problem {
  const detail::FieldData* field;
  Layout layout;
  std::size_t axis;
  bool inverse;
  Order in_order;
  Order out_order;
};

/// Checks the problem, and throws what is wrong with it.
recipe::Ntt plan(const Problem& problem, const recipe::Machine& machine);

}  // namespace papilio::ntt_planner
