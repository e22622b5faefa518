// Allocating and copying the host's memory, which needs no back end.
#pragma once

#include "base/walk.hpp"

namespace papilio::cpu {

inline constexpr i64 huge_page_bytes = 2 << 20;

void* allocate(i64 bytes);
void release(void* data) noexcept;
void copy(const void* from, void* to, i64 element_bytes, Walk walk);

}  // namespace papilio::cpu
