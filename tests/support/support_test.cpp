// The oracles agree with each other, and the checks catch what they are there to catch.
#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <sstream>
#include <stdexcept>

#include "support/arithmetic_oracle.hpp"
#include "support/compare.hpp"
#include "support/convolution_oracle.hpp"
#include "support/data_kinds.hpp"
#include "support/devices.hpp"
#include "support/fft_oracle.hpp"
#include "support/field_data.hpp"
#include "support/guarded.hpp"
#include "support/ntt_oracle.hpp"
#include "support/random.hpp"

namespace papilio::test {
namespace {

bool passes(Real actual, Real expected, Real bound) {
  return within(Array::of(Type::float64, {actual}),
                {.layout = {Type::float64, {1}}, .cells = {{.value = expected, .bound = bound}}});
}

/// The real parts of what the oracle gives, as text, in which a NaN equals a NaN.
std::string oracle_gives(const std::vector<Real>& a, const std::vector<Real>& b,
                         const ConvolutionOptions& options) {
  std::ostringstream text;
  for (const auto& cell :
       expected_convolution(Array::of(Type::float32, a), Array::of(Type::float32, b), options).cells) {
    text << (std::isnan(cell.value.real()) ? nan : cell.value.real()) << " ";
  }
  return text.str();
}

TEST(Comparator, RejectsNanAndInfinityWhateverTheBound) {
  for (const Real bound : {Real{0}, Real{1}, infinity, nan}) {
    EXPECT_FALSE(passes(nan, 1, bound));
    EXPECT_FALSE(passes(1, nan, bound));
    EXPECT_FALSE(passes(infinity, 1, bound));
    EXPECT_FALSE(passes(1, infinity, bound));
    EXPECT_FALSE(passes(nan, infinity, bound));
    EXPECT_FALSE(passes(-infinity, infinity, bound));
    EXPECT_TRUE(passes(nan, nan, bound));
    EXPECT_TRUE(passes(infinity, infinity, bound));
  }
}

TEST(Comparator, KeepsToTheBound) {
  EXPECT_TRUE(passes(1.5, 1, 0.5));
  EXPECT_FALSE(passes(1.5, 1, 0.25));
  EXPECT_FALSE(passes(0.5, 1, 0.25));
  EXPECT_FALSE(identical(Array::of(Type::float32, {0.0}), Array::of(Type::float32, {-0.0})));
}

TEST(Guards, AnUnwrittenOutputFails) {
  const Guarded output(Device(), Layout(Type::float32, {2}));
  EXPECT_FALSE(within(output.read(), {.layout = output.layout(), .cells = {{.bound = infinity}}}));
  EXPECT_FALSE(within(output.read(), {.layout = output.layout(), .finite = true}));
}

TEST(Guards, ShowAWriteBeforeBetweenOrAfterTheCells) {
  for (const int offset : {-1, 1, 5}) {
    Guarded array(Device(), Layout(Type::float32, {3}, {2}));
    static_cast<float*>(array.view().data())[offset] = 0;
    EXPECT_THROW(static_cast<void>(array.read()), std::runtime_error) << offset;
  }
  for (const int offset : {-1, 100}) {
    GuardedWorkspace workspace(Device(), 100);
    *(workspace.bytes().data() + offset) = std::byte{0};
    EXPECT_THROW(workspace.check(), std::runtime_error) << offset;
  }
}

TEST(Guards, PlaceCellsByTheirStrides) {
  const Array values(Type::int32, {2, 2}, {1, 2, 3, 4});
  Guarded array(Device(), values, Layout(Type::int32, {2, 2}, {-1, 3}));
  const auto* cells = static_cast<const std::int32_t*>(array.view().data());
  EXPECT_EQ((std::vector{cells[0], cells[3], cells[-1], cells[2]}), (std::vector{1, 2, 3, 4}));
  EXPECT_TRUE(identical(array.read(), values));
}

TEST(Arrays, RoundToFloat16) {
  const Array halves =
      Array::of(Type::float16, {1, -2049, 2051, 65519, 65520, 0x1p-24L, 0x1p-25L, 0x1.ffep-15L});
  EXPECT_EQ(halves.values(), (std::vector<Real>{1, -2048, 2052, 65504, infinity, 0x1p-24L, 0, 0x1p-14L}));
  EXPECT_EQ(halves.bytes()[1], std::byte{0x3c});
}

TEST(ConvolutionOracles, KnowEachOption) {
  using enum Boundary;
  const std::vector<Real> sixth{0, 0, 0, 0, 0, 1};
  EXPECT_EQ(oracle_gives({1, 2, 3}, sixth, {.boundary = wrap}), "2 3 1 2 3 1 2 3 ");
  EXPECT_EQ(oracle_gives({1, 2, 3}, sixth, {.boundary = reflect}), "2 3 3 2 1 1 2 3 ");
  EXPECT_EQ(oracle_gives({1, 2, 3}, sixth, {.boundary = mirror}), "2 1 2 3 2 1 2 3 ");
  EXPECT_EQ(oracle_gives({1, 2, 3}, sixth, {.boundary = nearest, .window = {{-4, 99}}}), "1 1 2 3 ");
  EXPECT_EQ(oracle_gives({1, 2}, {1, 10}, {.boundary = constant, .fill = 5.0, .correlate = true}),
            "15 21 52 ");
  EXPECT_EQ(oracle_gives({1, 2}, {1, infinity}, {}), "1 inf inf ");
  EXPECT_EQ(oracle_gives({4, nan, nan, 8}, {1, 3}, {.nan = NanPolicy::interpolate}), "4 16 nan 32 24 ");
  EXPECT_EQ(oracle_gives({0x1p-127L, 1}, {infinity}, {.subnormals = Subnormals::flush}), "nan inf ");
}

// These sums are long enough to be taken exactly, and are then taken again term by term.
TEST(ConvolutionOracles, AgreeWithEachOther) {
  Random random(1);
  for (int trial = 0; trial < 12; ++trial) {
    const Type type = trial % 4 == 0 ? Type::complex128 : Type::float64;
    Array a = random.array(type, {40, 2, random.between(36, 40)});
    const Array b = random.array(type, {random.between(38, 42), 1, 37});
    if (trial % 5 < 2) a.set_complex(random.between(0, a.size() - 1), trial % 5 == 0 ? infinity : nan);
    const ConvolutionOptions options{.axes = {-1, 0},
                                     .boundary = static_cast<Boundary>(trial % 6),
                                     .fill = 0.5,
                                     .window = {{1, -2}, {3, 70}},
                                     .nan = trial < 6 ? NanPolicy::propagate : NanPolicy::interpolate,
                                     .correlate = random.one_in(2)};
    const Expected exact = expected_convolution(a, b, options);
    Array result(type, exact.layout.shape());
    for (const Expected::Cell& cell : exact.cells) result.set_complex(cell.index, cell.value);
    EXPECT_TRUE(within(result, sampled_convolution(a, b, options, 200))) << to_string(options);
  }
}

/// The one cell in which all of `a` meets ones, by both ways of the exact oracle.
Real exact_total(Type type, const std::vector<Real>& a, ConvolutionOptions options) {
  options.mode = Mode::valid;
  options.exact = true;
  const Array terms = Array::of(type, a);
  const Array ones = filled(type, terms.shape(), 1);
  const Real total = expected_convolution(terms, ones, options).cells.at(0).value.real();
  EXPECT_TRUE(
      within(Array::of(options.dtype.value_or(type), {total}), sampled_convolution(terms, ones, options, 1)));
  return total;
}

TEST(ExactOracle, RoundsOnceInEachMode) {
  using enum Rounding;
  constexpr Type wide = Type::float64;
  const auto totals = [](const std::vector<Real>& a, Type type) {
    Array results(type, {4});
    for (const Rounding mode : {nearest, up, down, zero})
      results.set(static_cast<int>(mode), exact_total(wide, a, {.rounding = mode, .dtype = type}));
    return results;
  };
  const auto gives = [&](const std::vector<Real>& a, Type type, const std::vector<Real>& values) {
    return identical(totals(a, type), Array::of(type, values));
  };
  EXPECT_TRUE(gives({-1, -0x1p-53L, -0x1p-200L}, wide, {-1 - 0x1p-52, -1, -1 - 0x1p-52, -1}));
  EXPECT_TRUE(gives({1, 0x1p-53L}, wide, {1, 1 + 0x1p-52, 1, 1}));
  EXPECT_TRUE(gives({-1, 1}, wide, {0, 0, 0, 0}));
  EXPECT_TRUE(gives({65504, 16}, Type::float16, {infinity, infinity, 65504, 65504}));
  EXPECT_TRUE(gives({-0x1p-150L}, Type::float32, {-0.0L, -0.0L, -0x1p-149L, -0.0L}));
  EXPECT_TRUE(gives({0x1p-150L, 0x1p-900L}, Type::float32, {0x1p-149L, 0x1p-149L, 0, 0}));
  EXPECT_TRUE(gives({0x3p-150L, -0x1p-900L}, Type::float32, {0x1p-149L, 0x1p-148L, 0x1p-149L, 0x1p-149L}));
  EXPECT_TRUE(gives({infinity, -infinity}, wide, {nan, nan, nan, nan}));
}

TEST(ExactOracle, KnowsLimbsAndTheBitsOfZeroAndNan) {
  const Array a = Array::of(Type::int64, {-0x1p63L});
  const Array b = Array::of(Type::int8, {2, -1});
  EXPECT_TRUE(within(Array(Type::uint64, {2, 2}, {0, 0x1p64L - 1, 0x1p63L, 0}),
                     expected_convolution(a, b, {.limbs = 2})));
  EXPECT_TRUE(expected_convolution(a, b, {.window = {{1}}, .limbs = 1}).overflows());
  const Expected expected = expected_convolution(Array::of(Type::float32, {-0.0L, -nan}),
                                                 Array::of(Type::float32, {1}), {.exact = true});
  EXPECT_TRUE(within(Array::of(Type::float32, {0, nan}), expected));
  EXPECT_FALSE(within(Array::of(Type::float32, {-0.0L, nan}), expected));
  EXPECT_FALSE(within(Array::of(Type::float32, {0, -nan}), expected));
}

TEST(ExactOracle, AgreesWithItselfTermByTermOnEveryKindOfData) {
  int trial = 0;
  for (const DataKind& kind : data_kinds()) {
    auto [a, b, options] = draw_data(kind.name, {14, 21}, {3, 5});
    options.boundary = static_cast<Boundary>(++trial % 6);
    options.fill = 3.0;
    options.rounding = static_cast<Rounding>(trial % 4);
    options.correlate = trial % 3 == 0;
    const Expected all = expected_convolution(a, b, options);
    Array result(all.layout.type(), all.layout.shape());
    for (const Expected::Cell& cell : all.cells) result.set_complex(cell.index, cell.value);
    EXPECT_TRUE(within(result, sampled_convolution(a, b, options, result.size()))) << kind.name;
  }
}

TEST(NttOracles, TheTextbookTransformAgreesWithHornersRule) {
  const Array x = Random(2).array(Type::uint64, {64});
  for (const PrimeField& field : {goldilocks, goldilocks_plonky2}) {
    EXPECT_EQ(field.root_of_order(2), field.modulus - 1);
    const Array spectrum = textbook_ntt(field, x);
    for (int k = 0; k < 64; ++k) {
      EXPECT_EQ(spectrum.words()[k], evaluate(field, x.words(), field.power(field.root_of_order(64), k)));
    }
    EXPECT_TRUE(identical(textbook_intt(field, spectrum), residues(field, x)));
  }
  EXPECT_TRUE(identical(reordered(Array::of(Type::uint64, {0, 1, 2, 3, 4, 5, 6, 7}), Order::bitrev),
                        Array::of(Type::uint64, {0, 4, 2, 6, 1, 5, 3, 7})));
}

TEST(NttOracles, AgreeInEveryKindOfFieldAndCatchOneWrongCell) {
  Random random(3);
  for (const KnownField& field :
       {KnownField("babybear"), KnownField("bn254"), KnownField::of_list({257, 7681})}) {
    const Array x = random_residues(field, {2, 64, 3}, random);
    const NttOptions options{.axis = 1, .shift = {5}, .negacyclic = true, .in_order = Order::bitrev};
    Array spectrum = textbook_ntt(field, x, options);
    EXPECT_TRUE(obeys_horners_rule(field, x, spectrum, options));
    EXPECT_TRUE(identical(textbook_intt(field, spectrum, options), x));
    field.write(spectrum, 100, plus(field.read(spectrum, 100, 0), 1));
    EXPECT_FALSE(obeys_horners_rule(field, x, spectrum, options));
  }
}

TEST(NttOracles, KnowPublishedRoots) {
  EXPECT_EQ(KnownField::of(8380417).negacyclic_root(512), 1753);  // ML-DSA
  EXPECT_EQ(least_generator(998244353), 3);
  EXPECT_EQ(least_generator(goldilocks.modulus), 7);
  for (const KnownField field : field_names) {
    const Modulus& m = field.modulus();
    EXPECT_EQ(field.root(2), m.subtract(0, 1)) << field.name();
  }
}

TEST(NttOracles, ExtendTheIdentityToThePointsThemselves) {
  // Modulo 17 the least generator is 3, and the root of order 4 is 13.
  EXPECT_TRUE(identical(textbook_lde(KnownField::of(17), Array::of(Type::int8, {1, -1}), 2),
                        Array::of(Type::uint32, {3, 5, 14, 12})));
}

TEST(ArithmeticOracles, MultiplyAndWrapSmallPolynomials) {
  const KnownField ring = KnownField::modulo(100);
  const Array a(Type::int8, {2, 2}, {1, 2, -1, 0});
  const Array b = Array::of(Type::int8, {30, 60});
  EXPECT_EQ(exact_polymul(ring, a, b).values(), (std::vector<Real>{30, 20, 20, 70, 40, 0}));
  EXPECT_EQ(exact_polymul(ring, a, b, {.wrap = Wrap::cyclic}).values(), (std::vector<Real>{50, 20, 70, 40}));
  EXPECT_EQ(exact_polymul(ring, a, b, {.wrap = Wrap::negacyclic}).values(),
            (std::vector<Real>{10, 20, 70, 40}));
  EXPECT_EQ(exact_arithmetic(ring, Operation::sub, a, b).values(), (std::vector<Real>{71, 42, 69, 40}));
}

TEST(MissingDevices, FailOnlyWhenRequired) {
  const std::string before = environment("PAPILIO_TEST_REQUIRE");
  setenv("PAPILIO_TEST_REQUIRE", "avx512,cuda", 1);
  EXPECT_FALSE(is_required("sycl"));
  EXPECT_FALSE(is_required("avx"));
  EXPECT_FATAL_FAILURE(PAPILIO_NEED_DEVICE("cuda:999"), "required");
  setenv("PAPILIO_TEST_REQUIRE", before.c_str(), 1);
  EXPECT_EQ(why_missing("cpu"), std::nullopt);
}

TEST(FftOracle, AgreesWithTheDefinition) {
  for (const int n : {1, 2, 12, 31, 37, 64, 74, 105}) {
    const Array x = Random(n).array(Type::complex128, {n});
    std::vector<Complex> line(n);
    for (int j = 0; j < n; ++j) line[j] = x.complex_at(j);
    const std::vector<Complex> fast = textbook_dft(line, n % 2 == 0);
    const std::vector<Complex> direct = direct_dft(line, n % 2 == 0);
    for (int k = 0; k < n; ++k) EXPECT_LT(std::abs(fast[k] - direct[k]), 4e-17L) << n;
  }
}

TEST(FftOracle, RejectsNanAndSmallErrors) {
  const FftReference expected = fft_reference(Array::of(Type::float64, {1, 0, 0, 0}), {}, false);
  Array ones(Type::complex128, {4});
  for (int k = 0; k < 4; ++k) ones.set_complex(k, 1);
  EXPECT_TRUE(near(ones, expected));
  for (const Real wrong : {1e-15L, nan}) {
    ones.set_complex(2, {1, wrong});
    EXPECT_FALSE(near(ones, expected));
  }
}

}  // namespace
}  // namespace papilio::test
