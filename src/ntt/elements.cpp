// Checks and views arrays of a field's elements.
#include "ntt/elements.hpp"

#include "base/element.hpp"
#include "base/wide_modulus.hpp"

namespace papilio {
namespace {

constexpr i64 wide_words = 4;

/// Whether each wide element's four words are adjacent, and all strides are multiples of four words.
bool has_whole_elements(const Layout& layout) {
  const std::size_t last = layout.rank() - 1;
  for (std::size_t axis = 0; axis < last; ++axis) {
    if (layout.shape()[axis] > 1 && layout.strides()[axis] % wide_words != 0) return false;
  }
  return layout.strides()[last] == 1;
}

}  // namespace

Layout element_layout(std::string_view name, const Layout& layout, bool wide) {
  if (!math::is_integer(layout.type()))
    fail(ErrorCode::invalid_type, name, " is ", layout.type(),
         ", but arithmetic modulo a number takes integers");
  if (!wide) return layout;
  constexpr std::string_view form = "; an element of a 256-bit field is a last axis of four uint64";
  if (layout.type() != Type::uint64) fail(ErrorCode::invalid_type, name, " is ", layout.type(), form);
  if (layout.rank() == 0 || layout.shape()[layout.rank() - 1] != wide_words)
    fail(ErrorCode::invalid_value, name, " has shape ", layout.shape(), form);
  const Extents shape(std::span(layout.shape().begin(), layout.rank() - 1));
  if (!has_whole_elements(layout)) return {Type::uint64, shape};
  Extents strides;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    strides.push_back(layout.strides()[axis] / wide_words);
  return {Type::uint64, shape, strides};
}

Layout result_layout_of(Extents shape, const Uint256& modulus, bool wide, std::optional<Type> dtype) {
  const bool is_small = bit_width(modulus) <= 31;
  const Type type = dtype.value_or(is_small ? Type::uint32 : Type::uint64);
  const bool fits_signed = !wide && bit_width(modulus - 1) <= 63;
  if (type != Type::uint64 && !(type == Type::int64 && fits_signed) &&
      !(is_small && (type == Type::uint32 || type == Type::int32))) {
    fail(ErrorCode::invalid_type, "out or dtype is ", type, ", but modulo ", modulus, " it must be ",
         is_small      ? "uint32, int32, uint64 or int64"
         : fits_signed ? "uint64 or int64"
                       : "uint64");
  }
  if (wide) shape.push_back(wide_words);
  return {type, shape};
}

std::size_t checked_axis(int axis, const Layout& elements, std::size_t list_size, bool wide,
                         std::string_view verb) {
  const auto rank = static_cast<int>(elements.rank());
  if (rank == 0)
    fail(ErrorCode::invalid_value, "the input has no axis to ", verb,
         wide ? " beside that of an element's four words" : "", "; give it at least one");
  if (axis < -rank || axis >= rank) {
    fail(ErrorCode::invalid_value, "axis ", axis, " is out of range for shape ", elements.shape(), "; use ",
         -rank, " to ", rank - 1);
  }
  const auto index = static_cast<std::size_t>((axis + rank) % rank);
  if (list_size > 0 && index == 0) {
    fail(ErrorCode::invalid_value, "axis ", axis, " is the first of shape ", elements.shape(),
         ", which a list of primes takes for itself; ", verb, " a later axis");
  }
  check_list(list_size, elements.shape());
  return index;
}

Extents broadcast(const Extents& a, const Extents& b, std::string_view what,
                  std::array<std::string_view, 2> names) {
  const Extents& shorter = a.size() < b.size() ? a : b;
  Extents shape = a.size() < b.size() ? b : a;
  for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
    i64& extent = shape[shape.size() - shorter.size() + axis];
    if (extent == 1) extent = shorter[axis];
    if (shorter[axis] != extent && shorter[axis] != 1) {
      fail(ErrorCode::invalid_value, names[0], " has ", what, ' ', a, " and ", names[1], " has ", b,
           ", which do not broadcast; counted from the end, two lengths must be equal, or one must be 1");
    }
  }
  return shape;
}

Extents broadcast_strides(const Layout& layout, std::size_t rank) {
  Extents strides;
  while (strides.size() + layout.rank() < rank) strides.push_back(0);
  for (std::size_t axis = 0; axis < layout.rank(); ++axis)
    strides.push_back(layout.shape()[axis] == 1 ? 0 : layout.strides()[axis]);
  return strides;
}

void check_list(std::size_t list_size, const Extents& shape, std::string_view what) {
  if (list_size == 0 || (!shape.empty() && shape[0] == static_cast<i64>(list_size))) return;
  fail(ErrorCode::invalid_value, "the list has ", list_size, list_size == 1 ? " prime" : " primes",
       ", but the first axis of ", what, ' ', shape, " must have one index for each");
}

Operand element_operand(std::string_view name, const View<const void>& view, const Layout& expected,
                        bool wide) {
  const auto is_unfit = [](const View<const void>& array) {
    return !has_whole_elements(array.layout()) ||
           reinterpret_cast<std::uintptr_t>(array.data()) % alignof(math::WideWord) != 0;
  };
  return {name, view, expected, wide ? +is_unfit : nullptr};
}

}  // namespace papilio
