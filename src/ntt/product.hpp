// Plans products of polynomials: in which primes they are transformed, and at what length.
#pragma once

#include <vector>

#include "ntt/field.hpp"
#include "papilio/polymul.hpp"
#include "runtime/machine.hpp"

namespace papilio::ntt_planner {

struct Product {
  /// Of the transforms. If they do not wrap as the product does, it is long enough for all of it.
  i64 length;
  bool wraps;
  /// The field's own primes; or others, from whose planes the true integer product is put together. Then each
  /// scale is 1 / (the product of the other primes).
  std::vector<recipe::Prime> primes;
  bool in_planes;
};

/// Throws if the primes of the planes have no roots for such a product.
void check_product_lengths(i64 a_length, i64 b_length);

/// `field` is null for a modulus that is not a prime. Inputs are below 2^`input_bits`.
Product plan_product(const detail::FieldData* field, int input_bits, i64 a_length, i64 b_length, Wrap wrap,
                     const Machine& machine);

}  // namespace papilio::ntt_planner
