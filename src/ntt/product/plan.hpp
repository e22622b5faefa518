// Makes the plan of a product of polynomials, on arrays that are on its device.
#pragma once

#include "ntt/problem.hpp"
#include "ntt/product/recipe.hpp"

namespace papilio {

std::unique_ptr<ProductPlan> make_product(const detail::Backend& backend, const PolymulModulus& modulus,
                                          const recipe::ProductShape& shape);

}  // namespace papilio
