// Small integer helpers.
#pragma once

#include <bit>
#include <cstdint>

namespace papilio {

using i64 = std::int64_t;
using u64 = std::uint64_t;

constexpr i64 divide_up(i64 a, i64 b) { return (a + b - 1) / b; }
constexpr i64 round_up(i64 a, i64 multiple) { return divide_up(a, multiple) * multiple; }
constexpr i64 power_of_two(int bits) { return i64{1} << bits; }
constexpr bool is_power_of_two(i64 n) { return std::has_single_bit(static_cast<u64>(n)); }
constexpr int log2_down(i64 n) { return 63 - std::countl_zero(static_cast<u64>(n)); }
constexpr int log2_up(i64 n) { return n <= 1 ? 0 : log2_down(n - 1) + 1; }

}  // namespace papilio
