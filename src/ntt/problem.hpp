// Transforms, low-degree extensions and products of polynomials that have been checked, whatever the device.
#pragma once

#include <array>
#include <vector>

#include "ntt/field.hpp"
#include "papilio/ntt.hpp"
#include "papilio/polymul.hpp"

namespace papilio {

struct NttProblem {
  /// Each throws what is wrong with the arguments.
  NttProblem(const Layout& input, const NttOptions& options);
  NttProblem(const Layout& input, i64 blowup, const LdeOptions& options);

  /// The input, without the axis of a wide element's words.
  Layout elements;
  std::size_t axis;
  /// For each prime, the numbers of the cyclic forward transform that has the result's length.
  std::vector<recipe::Prime> primes;
  Layout result;

  /// The bytes of one element of the result.
  i64 result_bytes = 0;

 private:
  NttProblem(const Layout& input, const Field& field, int given_axis);
  void set_result(const Extents& shape, const Field& field, std::optional<Type> dtype);
};

/// What the coefficients of a product are taken modulo: a field's primes, or any number from 2 to 2^64.
struct PolymulModulus {
  explicit PolymulModulus(const Field& given);
  explicit PolymulModulus(const Uint256& given);

  /// Null for a composite number, and for a prime under 2^64 whose field would take wide elements.
  detail::FieldPointer field;
  /// The modulus, or the largest of a list.
  Uint256 number;

  /// The modulus, or each of a list.
  [[nodiscard]] std::vector<Uint256> numbers() const;
  [[nodiscard]] bool is_wide() const { return field && field->is_wide; }
  [[nodiscard]] std::size_t list_size() const { return field && field->is_list ? field->primes.size() : 0; }
};

struct PolymulProblem {
  /// Throws what is wrong with the arguments.
  PolymulProblem(const Layout& a, const Layout& b, PolymulModulus given, const PolymulOptions& options);

  PolymulModulus modulus;
  Wrap wrap;
  /// For a and for b: the shape of the batch, and the number of coefficients.
  std::array<Extents, 2> batches;
  std::array<i64, 2> lengths{};
  /// The two batches, broadcast together.
  Extents batch;
  Layout result{Type::uint64, {}};
};

}  // namespace papilio
