// Rounds true sums, which fit 128 bits, by shifting them.
#include "support/clip_oracle.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/convolution_rules.hpp"
#include "support/exact_oracle.hpp"

namespace papilio::test {
namespace {

__extension__ using Wide = __int128;

/// The numerator over 2^shift, for a shift of at least 1.
Wide round_fraction(Wide numerator, int shift, Rounding rounding) {
  const Wide floor = numerator >> shift;
  const Wide rest = numerator - floor * (Wide{1} << shift);
  const Wide half = Wide{1} << (shift - 1);
  if (rest == 0 || rounding == Rounding::down) return floor;
  if (rounding == Rounding::up) return floor + 1;
  if (rounding == Rounding::zero) return numerator < 0 ? floor + 1 : floor;
  return rest > half || (rest == half && floor % 2 != 0) ? floor + 1 : floor;
}

Array scaled_copy(const Array& whole, Type type, int shift) {
  Array result(type, whole.shape());
  for (std::int64_t cell = 0; cell < whole.size(); ++cell)
    result.set(cell, std::ldexp(whole.at(cell), -shift));
  return result;
}

}  // namespace

ClipCase::ClipCase(Random& random, const Extents& a_shape, const Extents& b_shape,
                   const ConvolutionOptions& given)
    : a(Type::int64, {}), b(a), options(given), numerators_(a), weights_(a), whole_options_(given) {
  using enum Type;
  options.clip = true;
  options.dtype = random.pick(std::array{int8, int16, int32, int64, int64, uint8, uint16, uint32, uint64});
  options.rounding = static_cast<Rounding>(random.between(0, 3));
  options.exact = !random.one_in(3);
  const bool are_integers = random.one_in(4);
  const Type a_type = are_integers ? int64 : random.pick(std::array{float32, float64});
  const Type b_type = are_integers ? int64 : random.pick(std::array{float32, float64, int64});

  const int result_bits = 8 * static_cast<int>(size_of(*options.dtype));
  const auto bits_of = [&](Type type, std::int64_t wanted) {
    const int most = !is_exact(a_type, b_type, options) ? 4 : type == float32 ? 24 : 53;
    return static_cast<int>(std::clamp<std::int64_t>(wanted, 2, most));
  };
  if (!are_integers)
    shift_ =
        static_cast<int>(random.one_in(2) || !options.exact ? random.between(0, 2) : random.between(3, 40));
  const std::int64_t bits = result_bits + shift_ - random.between(-1, 12);
  const int a_bits = bits_of(a_type, bits / 2);
  numerators_ = random.array(int64, a_shape, a_bits);
  weights_ = random.array(int64, b_shape, bits_of(b_type, bits - a_bits));
  a = scaled_copy(numerators_, a_type, shift_);
  b = scaled_copy(weights_, b_type, 0);
  options.fill = std::ldexp(3.0, -shift_);
  whole_options_.fill = std::int64_t{3};
  whole_options_.limbs = 2;
}

testing::AssertionResult ClipCase::gives(const Array& result, std::int64_t saturated) const {
  const Expected sums = exact_convolution(numerators_, weights_, whole_options_, 0);
  if (result.type() != options.dtype || 2 * result.size() != std::ssize(sums.cells))
    return testing::AssertionFailure() << "the result is " << to_string(result.layout());
  const auto low = static_cast<Wide>(lowest(result.type()));
  const auto high = static_cast<Wide>(highest(result.type()));
  const int slack = is_exact(a.type(), b.type(), options) ? 0 : 1;
  const auto limb = [&](std::int64_t index) {
    return static_cast<std::uint64_t>(sums.cells[index].value.real());
  };
  std::int64_t surely_outside = 0;
  std::int64_t maybe_outside = 0;
  for (std::int64_t cell = 0; cell < result.size(); ++cell) {
    const Wide sum = static_cast<std::int64_t>(limb(2 * cell + 1)) * (Wide{1} << 64) + limb(2 * cell);
    const Wide first = round_fraction(4 * sum - slack, shift_ + 2, options.rounding);
    const Wide last = round_fraction(4 * sum + slack, shift_ + 2, options.rounding);
    surely_outside += last < low || first > high ? 1 : 0;
    maybe_outside += first < low || last > high ? 1 : 0;
    if (const auto found = static_cast<Wide>(result.at(cell));
        found < std::clamp(first, low, high) || found > std::clamp(last, low, high)) {
      return testing::AssertionFailure()
             << "cell " << cell << " is " << result.at(cell) << ", and off by "
             << static_cast<Real>(found - std::clamp(first, low, high)) << ", for " << to_string(a.layout())
             << " and " << to_string(b.layout()) << " in " << to_string(options);
    }
  }
  if (saturated >= surely_outside && saturated <= maybe_outside) return testing::AssertionSuccess();
  return testing::AssertionFailure() << saturated << " cells are said to be saturated, and not "
                                     << surely_outside;
}

}  // namespace papilio::test
