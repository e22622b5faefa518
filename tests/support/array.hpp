// Dense host arrays of any type: the inputs and results that tests reason about.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "papilio/array.hpp"

namespace papilio::test {

/// Holds every value of every real element type exactly.
using Real = long double;
using Complex = std::complex<Real>;

inline constexpr Real nan = std::numeric_limits<Real>::quiet_NaN();
inline constexpr Real infinity = std::numeric_limits<Real>::infinity();

class Array {
 public:
  /// Zeros.
  Array(Type type, const Extents& shape);
  Array(Type type, const Extents& shape, const std::vector<Real>& values);
  /// One axis.
  static Array of(Type type, const std::vector<Real>& values);

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] Type type() const { return layout_.type(); }
  [[nodiscard]] const Extents& shape() const { return layout_.shape(); }
  [[nodiscard]] std::int64_t size() const { return layout_.size(); }

  /// Indices are row-major.
  [[nodiscard]] Real at(std::int64_t index) const;
  void set(std::int64_t index, Real value);
  /// These two take complex types as well.
  [[nodiscard]] Complex complex_at(std::int64_t index) const;
  void set_complex(std::int64_t index, Complex value);
  [[nodiscard]] std::vector<Real> values() const;
  [[nodiscard]] Array times(Real factor) const;

  [[nodiscard]] std::span<std::byte> bytes() { return bytes_; }
  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }
  /// The cells of a uint64 array.
  [[nodiscard]] std::span<std::uint64_t> words();
  [[nodiscard]] std::span<const std::uint64_t> words() const;

  [[nodiscard]] View<void> view() { return {bytes_.data(), layout_}; }
  [[nodiscard]] View<const void> view() const { return {bytes_.data(), layout_}; }

 private:
  Layout layout_;
  std::vector<std::byte> bytes_;
};

/// Booleans count.
inline bool is_integer(Type type) { return type < Type::float16; }
inline bool is_complex(Type type) { return type == Type::complex64 || type == Type::complex128; }
/// A real type is its own part. The functions below tell of a complex type's parts.
Type part_of(Type type);
/// The least and greatest finite values.
Real lowest(Type type);
Real highest(Type type);
Real epsilon(Type type);
Real min_normal(Type type);
/// An integer type changes nothing.
Real rounded(Real value, Type type);

/// Of a row-major index.
Extents position_of(std::int64_t index, const Extents& shape);

/// "(3, 4)".
std::string to_string(const Extents& extents);
/// "float32 (3, 4)", and the strides unless it is dense.
std::string to_string(const Layout& layout);

}  // namespace papilio::test
