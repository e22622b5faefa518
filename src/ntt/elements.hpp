// Arrays of a field's elements, which are integers or, in a wide field, runs of four words.
#pragma once

#include <optional>
#include <string_view>

#include "base/bytes.hpp"
#include "base/uint256.hpp"
#include "papilio/ntt.hpp"
#include "runtime/operands.hpp"

namespace papilio {

inline i64 element_bytes(Type type, bool wide) { return wide ? 32 : bytes_of(type); }

/// An array on a plan's device. Its layout leaves out the axis of a wide element's words, and counts
/// elements.
struct Elements {
  void* data;
  Layout layout;
  bool wide;

  [[nodiscard]] i64 element_bytes() const { return papilio::element_bytes(layout.type(), wide); }
};

/// Checks that an input holds elements, and gives their layout. If a wide element's words are not adjacent,
/// that is the layout of the dense copy that a run makes.
Layout element_layout(std::string_view name, const Layout& layout, bool wide);

/// The dense layout of a result, as the caller sees it. `dtype` must hold every number below `modulus`.
Layout result_layout_of(Extents shape, const Uint256& modulus, bool wide, std::optional<Type> dtype);

/// Checks an `axis` option, and counts it from 0. A list of primes takes the first axis, so that is refused.
std::size_t checked_axis(int axis, const Layout& elements, std::size_t list_size, bool wide,
                         std::string_view verb = "transform");

/// NumPy's broadcast of two shapes. The message calls them the `what` of these names.
Extents broadcast(const Extents& a, const Extents& b, std::string_view what = "shape",
                  std::array<std::string_view, 2> names = {"a", "b"});
/// The strides with which an array of this layout repeats through a larger shape.
Extents broadcast_strides(const Layout& layout, std::size_t rank);
/// Throws unless a list of this size, if there is one, has a prime for each index of the first axis.
void check_list(std::size_t list_size, const Extents& shape, std::string_view what = "shape");

/// The operand for an array of elements. Wide ones go through a dense copy if their words are not adjacent,
/// or are not aligned to 16 bytes.
Operand element_operand(std::string_view name, const View<const void>& view, const Layout& expected,
                        bool wide);

inline Elements elements_of(const Resident& array, bool wide) {
  return {array.data(), element_layout("", array.layout(), wide), wide};
}

}  // namespace papilio
