// How an array lies in memory: element type, shape and strides.
#pragma once

#include <algorithm>
#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <type_traits>

#include "papilio/error.hpp"
#include "papilio/type.hpp"

namespace papilio {

/// Bytes in one element.
PAPILIO_API std::size_t size_of(Type type);
/// NumPy's name for the type, such as "float32".
PAPILIO_API std::string_view name_of(Type type);

namespace detail {

template <class T>
consteval Type type_of() {
  if constexpr (std::is_same_v<T, bool>) {
    return Type::boolean;
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    constexpr int width = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
    return static_cast<Type>(static_cast<int>(std::is_signed_v<T> ? Type::int8 : Type::uint8) + width);
  } else if constexpr (std::is_same_v<T, float>) {
    return Type::float32;
  } else if constexpr (std::is_same_v<T, double>) {
    return Type::float64;
  } else if constexpr (std::is_same_v<T, std::complex<float>>) {
    return Type::complex64;
  } else {
    static_assert(std::is_same_v<T, std::complex<double>>, "not an element type of Papilio");
    return Type::complex128;
  }
}

}  // namespace detail

/// Of bool, an integer of up to 64 bits, float, double, or a std::complex of those two. The 16-bit floats
/// have no C++ type: use a View<void>.
template <class T>
inline constexpr Type type_of = detail::type_of<std::remove_cv_t<T>>();

/// The most axes that an array may have.
inline constexpr std::size_t max_rank = 32;

/// A shape, strides or a list of axes: up to max_rank numbers. Never allocates.
class PAPILIO_API Extents {
 public:
  Extents() = default;
  Extents(std::initializer_list<std::int64_t> values) : Extents(std::span(values.begin(), values.size())) {}
  explicit Extents(std::span<const std::int64_t> values);

  void push_back(std::int64_t value);

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] const std::int64_t* begin() const noexcept { return values_.data(); }
  [[nodiscard]] const std::int64_t* end() const noexcept { return values_.data() + size_; }
  std::int64_t operator[](std::size_t axis) const noexcept { return values_[axis]; }
  std::int64_t& operator[](std::size_t axis) noexcept { return values_[axis]; }

  friend bool operator==(const Extents& a, const Extents& b) noexcept { return std::ranges::equal(a, b); }

 private:
  std::array<std::int64_t, max_rank> values_{};
  std::size_t size_ = 0;
};

/// Strides count elements, and may be negative or zero. Sizes that overflow 63 bits are refused.
class PAPILIO_API Layout {
 public:
  /// Dense and row-major.
  Layout(Type type, const Extents& shape);
  Layout(Type type, const Extents& shape, const Extents& strides);

  [[nodiscard]] Type type() const noexcept { return type_; }
  [[nodiscard]] const Extents& shape() const noexcept { return shape_; }
  [[nodiscard]] const Extents& strides() const noexcept { return strides_; }
  [[nodiscard]] std::size_t rank() const noexcept { return shape_.size(); }
  /// The number of elements.
  [[nodiscard]] std::int64_t size() const noexcept { return size_; }
  /// Whether the elements lie in row-major order with no gaps.
  [[nodiscard]] bool is_dense() const noexcept;

  friend bool operator==(const Layout&, const Layout&) = default;

 private:
  Type type_;
  Extents shape_;
  Extents strides_;
  std::int64_t size_;
};

}  // namespace papilio
