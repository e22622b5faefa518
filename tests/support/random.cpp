// Seeded values, arrays and strides.
#include "support/random.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

namespace papilio::test {

// SplitMix64.
std::uint64_t Random::word() {
  std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
  mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
  return mixed ^ (mixed >> 31);
}

std::int64_t Random::between(std::int64_t low, std::int64_t high) {
  return low + static_cast<std::int64_t>(word() % static_cast<std::uint64_t>(high - low + 1));
}

std::int64_t Random::length(std::int64_t high) {
  const auto octaves = static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(high)));
  const std::int64_t low = std::int64_t{1} << between(0, octaves - 1);
  return between(low, std::min((2 * low) - 1, high));
}

// Box and Muller's.
double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(static_cast<double>((word() >> 11) + 1) * 0x1p-53));
  return radius * std::cos(static_cast<double>(word() >> 11) * 0x1p-52 * std::numbers::pi);
}

Array Random::array(Type type, const Extents& shape, int bits) {
  Array result(type, shape);
  if (is_complex(type)) {
    const Array parts = array(part_of(type), {2 * result.size()});
    std::ranges::copy(parts.bytes(), result.bytes().begin());
    return result;
  }
  if (type == Type::uint64) {
    for (std::uint64_t& cell : result.words()) cell = word() >> (64 - bits);
    return result;
  }
  if (type == Type::uint32) {
    auto* cells = reinterpret_cast<std::uint32_t*>(result.bytes().data());
    std::generate_n(cells, result.size(), [&] { return word() >> (64 - std::min(bits, 32)); });
    return result;
  }
  const bool floats = !is_integer(type);
  const bool is_signed = lowest(type) < 0;
  const int type_bits = type == Type::boolean ? 1 : 8 * static_cast<int>(size_of(type));
  const int shift = 64 - std::min(bits, type_bits);
  for (std::int64_t index = 0; index < result.size(); ++index) {
    const std::uint64_t drawn = word();
    const auto with_sign = static_cast<std::int64_t>(drawn);
    if (floats) {
      // Fixed point, with a full mantissa near 1, keeps the integers of the exact oracle short.
      result.set(index, type == Type::float64 ? (with_sign >> 10) * 0x1p-53L : (with_sign >> 39) * 0x1p-24L);
    } else {
      result.set(index,
                 is_signed ? static_cast<Real>(with_sign >> shift) : static_cast<Real>(drawn >> shift));
    }
  }
  return result;
}

Layout Random::strided(const Layout& layout) {
  std::vector<std::size_t> axes(layout.rank());
  std::iota(axes.begin(), axes.end(), 0);
  for (std::size_t left = axes.size(); left > 1; --left) std::swap(axes[left - 1], axes[word() % left]);

  Extents strides = layout.shape();
  std::int64_t step = one_in(3) ? between(2, 3) : 1;
  for (const std::size_t axis : axes) {
    strides[axis] = one_in(3) ? -step : step;
    step *= std::max<std::int64_t>(layout.shape()[axis], 1);
    if (one_in(2)) step += between(1, 3);
  }
  return {layout.type(), layout.shape(), strides};
}

}  // namespace papilio::test
