// Plans products of polynomials: by which method, in which primes, and at what length.
#pragma once

#include <optional>

#include "ntt/problem.hpp"
#include "ntt/product/recipe.hpp"

namespace papilio::ntt_planner {

struct ProductChoice {
  enum class Method {
    schoolbook,
    /// One cyclic product, or several blocks of overlap-save.
    cyclic,
    /// A cyclic product that is a little too short, and another product for the coefficients that wrap round.
    with_top,
    /// A plain product, which is then taken modulo X^n - 1 or X^n + 1.
    folded,
  };
  Method method;
  /// The length of the transforms.
  i64 length;
  double nanoseconds;
};

/// Throws if the primes of the planes have no roots for such a product.
void check_product_lengths(i64 a_length, i64 b_length);

ProductChoice choose_product(const PolymulModulus& modulus, const recipe::ProductShape& shape,
                             const Machine& machine);

/// The product of the `count` highest coefficients of both inputs, from its middle on.
recipe::ProductShape top_of(recipe::ProductShape shape, i64 count);

/// Empty unless a CPU can take these sums in packets.
std::optional<recipe::Schoolbook> plan_schoolbook(const PolymulModulus& modulus,
                                                  const recipe::ProductShape& shape, const Machine& machine);

/// With `is_whole`, there is one block, even if the product is longer. Its `moduli` are set on any machine.
recipe::CyclicProduct plan_cyclic(const PolymulModulus& modulus, const recipe::ProductShape& shape,
                                  i64 length, bool is_whole, const Machine& machine);

}  // namespace papilio::ntt_planner
