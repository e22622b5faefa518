// Element types, extents and layouts.
#include "papilio/layout.hpp"

#include <cstdlib>
#include <limits>

#include "base/bytes.hpp"
#include "base/fail.hpp"
#include "base/numbers.hpp"

namespace papilio {
namespace {

struct TypeFacts {
  std::string_view name;
  std::size_t size;
};

const TypeFacts& facts_of(Type type) {
  static constexpr auto facts = std::to_array<TypeFacts>({{"bool", 1},
                                                          {"int8", 1},
                                                          {"int16", 2},
                                                          {"int32", 4},
                                                          {"int64", 8},
                                                          {"uint8", 1},
                                                          {"uint16", 2},
                                                          {"uint32", 4},
                                                          {"uint64", 8},
                                                          {"float16", 2},
                                                          {"float32", 4},
                                                          {"float64", 8},
                                                          {"complex64", 8},
                                                          {"complex128", 16},
                                                          {"bfloat16", 2}});
  if (type < Type::boolean || type > Type::bfloat16) {
    fail(ErrorCode::invalid_type, static_cast<int>(type), " is not the number of an element type");
  }
  return facts[static_cast<std::size_t>(type) - static_cast<std::size_t>(Type::boolean)];
}

/// The number of elements. Throws if their bytes overflow, where an empty axis counts as 1, so that the
/// strides of an empty array fit too.
i64 checked_size(Type type, const Extents& shape) {
  auto bytes = bytes_of(type);
  i64 size = 1;
  for (const i64 extent : shape) {
    if (extent < 0) fail(ErrorCode::invalid_value, "shape ", shape, " has a negative extent");
    if (__builtin_mul_overflow(bytes, std::max<i64>(extent, 1), &bytes)) {
      fail(ErrorCode::invalid_value, "shape ", shape, " of ", type, " needs 2^63 bytes or more");
    }
    size *= extent;
  }
  return size;
}

}  // namespace

std::size_t size_of(Type type) { return facts_of(type).size; }
std::string_view name_of(Type type) { return facts_of(type).name; }

std::ostream& operator<<(std::ostream& stream, const Extents& extents) {
  stream << '(';
  for (std::size_t axis = 0; axis < extents.size(); ++axis)
    stream << (axis == 0 ? "" : ", ") << extents[axis];
  return stream << (extents.size() == 1 ? ",)" : ")");
}

Extents::Extents(std::span<const std::int64_t> values) : size_(values.size()) {
  if (size_ > max_rank)
    fail(ErrorCode::invalid_value, "an array has ", size_, " axes; the most is ", max_rank);
  std::ranges::copy(values, values_.begin());
}

void Extents::push_back(std::int64_t value) {
  if (size_ == max_rank) fail(ErrorCode::invalid_value, "an array has more than ", max_rank, " axes");
  values_[size_++] = value;
}

Layout::Layout(Type type, const Extents& shape)
    : type_(type), shape_(shape), strides_(shape), size_(checked_size(type, shape)) {
  i64 stride = 1;
  for (std::size_t axis = rank(); axis-- > 0;) {
    strides_[axis] = stride;
    stride *= std::max<i64>(shape[axis], 1);
  }
}

Layout::Layout(Type type, const Extents& shape, const Extents& strides)
    : type_(type), shape_(shape), strides_(strides), size_(checked_size(type, shape)) {
  if (strides.size() != rank()) {
    fail(ErrorCode::invalid_value, "strides ", strides, " must have one entry for each axis of shape ",
         shape);
  }
  i64 room = std::numeric_limits<i64>::max() / bytes_of(type) - 1;
  for (std::size_t axis = 0; axis < rank(); ++axis) {
    const i64 steps = shape[axis] - 1;
    if (steps <= 0) continue;
    if (strides[axis] > room / steps || strides[axis] < -(room / steps)) {
      fail(ErrorCode::invalid_value, "shape ", shape, " with strides ", strides, " spans 2^63 bytes or more");
    }
    room -= steps * std::abs(strides[axis]);
  }
}

bool Layout::is_dense() const noexcept {
  i64 stride = 1;
  for (std::size_t axis = rank(); axis-- > 0 && size_ != 0;) {
    if (shape_[axis] != 1 && strides_[axis] != stride) return false;
    stride *= shape_[axis];
  }
  return true;
}

}  // namespace papilio
