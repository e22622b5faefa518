// The sizes of elements and arrays, as the signed numbers that strides are.
#pragma once

#include "base/numbers.hpp"
#include "papilio/layout.hpp"

namespace papilio {

inline i64 bytes_of(Type type) { return static_cast<i64>(size_of(type)); }
/// The bytes of an array's elements, without any gaps between them.
inline i64 bytes_of(const Layout& layout) { return layout.size() * bytes_of(layout.type()); }

}  // namespace papilio
