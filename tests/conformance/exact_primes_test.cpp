// The edges of each count of primes: every input is at its largest, and the width grows bit by bit.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "conformance/checks.hpp"
#include "support/data_kinds.hpp"

namespace papilio::test {
namespace {

using enum Type;
using enum ConvolutionMethod;

/// The device's primes are just under 2^50 or 2^31, and a sum of 42 bits tells which.
int prime_bits() {
  static const int bits = [] {
    std::map<ConvolutionMethod, Report> reports;
    const Array cells = filled(int64, {8}, 0x1p20L - 1);
    EXPECT_TRUE(convolves(cells, cells, {.methods = {transform}, .reports = &reports}));
    return reports[transform].primes == 1 ? 50 : 31;
  }();
  return bits;
}

/// The result is right, and the transform took just enough primes for sums of this many bits.
testing::AssertionResult takes_primes_for(Real bits, const Array& a, const Array& b,
                                          const ConvolutionOptions& options) {
  std::map<ConvolutionMethod, Report> reports;
  testing::AssertionResult right = convolves(a, b, {.options = options, .reports = &reports});
  if (!right) return right << "\nat " << bits << " bits";
  // Many primes reach further below the power of two.
  const Real min_prime_bits = prime_bits() - (bits < 500 ? 0.25 : 2);
  const int primes = reports[transform].primes;
  if (reports[transform].method != transform || primes < bits / prime_bits() ||
      primes > std::ceil((bits + 3) / min_prime_bits))
    return testing::AssertionFailure()
           << primes << " primes of " << prime_bits() << " bits for sums of " << bits;
  if (reports[direct].method != direct || reports[direct].primes != 0)
    return testing::AssertionFailure() << "direct sums are reported as a transform";
  return testing::AssertionSuccess();
}

using ExactPrimesOfIntegers = testing::TestWithParam<int>;

// Sums of 5 to 8 terms step by about a quarter of a bit. Those of 8 are just under a power of two.
TEST_P(ExactPrimesOfIntegers, AtEveryWidth) {
  const std::int64_t terms = 8 - GetParam();
  for (int width = 2; width <= 127; width += static_cast<int>(scaled(1, 5))) {
    const int b_bits = width / 2;
    const Real x = std::ldexp(1.0L, width - b_bits) - 1;
    const Real y = std::ldexp(1.0L, b_bits) - 1;
    for (const Real sign : {1, -1}) {
      ASSERT_TRUE(takes_primes_for(std::log2(x * y * terms), filled(uint64, {12}, x),
                                   filled(int64, {terms}, sign * y), {.limbs = 3}));
    }
  }
}
INSTANTIATE_TEST_SUITE_P(, ExactPrimesOfIntegers, testing::ValuesIn(some_of(4, 4, 1)));

/// Eight cells of this sign with every bit set that the width and the type allow, and one of the lowest bit.
Array widest(Type type, int low, int width, Real sign) {
  const int digits = std::min(width, 1 - std::ilogb(epsilon(type)));
  const Real most = std::ldexp(1 - std::ldexp(1.0L, -digits), low + width);
  Array cells = filled(type, {9}, sign * most);
  cells.set_complex(8, std::ldexp(1.0L, low));
  return cells;
}

struct FloatWidths {
  Type type;
  int first;
  int last;
  int step;
};

// The width is that of both inputs together.
const std::array float_widths{
    FloatWidths{float64, 4, 160, 1},   FloatWidths{float64, 161, 320, 1},
    FloatWidths{float64, 321, 520, 1}, FloatWidths{float64, 521, 4196, 49},
    FloatWidths{float32, 4, 554, 5},   FloatWidths{complex128, 4, 220, 1},
    FloatWidths{float16, 4, 80, 1},
};

using ExactPrimesOfFloats = testing::TestWithParam<int>;

TEST_P(ExactPrimesOfFloats, AtEveryWidth) {
  const auto [type, first, last, step] = float_widths.at(GetParam());
  const int stride = slow_tests_wanted() ? 1 : step * static_cast<int>(scaled(1, 11));
  for (int width = last; width >= first; width -= stride) {
    const auto input = [&, type = type](int bits, Real sign) {
      // As low as keeps the largest sums finite, or as the type allows.
      return widest(type, std::max(min_exponent(type), -bits), bits, sign);
    };
    const Array a = input(width / 2, 1);
    const Array b = input(width - (width / 2), width / stride % 2 == 0 ? 1 : -1);
    const Real bits =
        width + 3 + (is_complex(type) ? 1 : 0) + std::log2(1 - std::ldexp(1.0L, -width / 2)) * 2;
    ASSERT_TRUE(takes_primes_for(bits, a, b, {.exact = true, .rounding = every_rounding.at(width % 4)}));
  }
}
INSTANTIATE_TEST_SUITE_P(, ExactPrimesOfFloats, testing::Range<int>(0, float_widths.size()));

using ExactWidthsOfAnImage = testing::TestWithParam<int>;

// Here the automatic choice passes from a transform in floats, whose bound must hold, to primes. Constants
// and cells of alternating signs gather the whole error of a spectrum in one place.
TEST_P(ExactWidthsOfAnImage, AtTheirLargest) {
  const int width = 20 + (2 * GetParam());
  const Real x = std::ldexp(1.0L, width / 2) - 1;
  Random random(width);
  std::int64_t count = 0;
  const auto draw = [&] {
    const bool negative = GetParam() % 3 == 0 ? random.one_in(2) : GetParam() % 3 == 1 && ++count % 2 == 0;
    return negative ? -x : x;
  };
  EXPECT_TRUE(convolves(generated(int32, {scaled(301, 151), scaled(301, 151)}, draw),
                        generated(int32, {31, 31}, draw),
                        {.methods = {automatic, transform}, .samples = 30}));
}
INSTANTIATE_TEST_SUITE_P(, ExactWidthsOfAnImage, testing::ValuesIn(some_of(14, 14, 3)));

}  // namespace
}  // namespace papilio::test
