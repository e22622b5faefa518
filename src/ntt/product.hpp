// Plans products of polynomials: in which primes they are transformed, and at what length.
#pragma once

#include <vector>

#include "ntt/field.hpp"
#include "papilio/polymul.hpp"
#include "runtime/machine.hpp"

namespace papilio::ntt_planner {

struct Product {
  /// The length of the transforms. Unless they wrap, it holds all of the linear product.
  i64 length;
  /// Whether the transforms are themselves cyclic or negacyclic, as the product is, so that it needs no
  /// folding.
  bool wraps;
  /// The field's own primes; or with `in_planes`, other primes q_i whose product Q holds the integer product.
  /// Each of those has the scale 1 / (Q / q_i), so that its inverse transform gives the digits of the
  /// explicit CRT.
  std::vector<recipe::Prime> primes;
  bool in_planes;
};

/// Throws if the primes of the planes have no roots for such a product.
void check_product_lengths(i64 a_length, i64 b_length);

/// `field` is null for a modulus that is not a prime. Inputs are below 2^`input_bits`.
Product plan_product(const detail::FieldData* field, int input_bits, i64 a_length, i64 b_length, Wrap wrap,
                     const Machine& machine);

}  // namespace papilio::ntt_planner
