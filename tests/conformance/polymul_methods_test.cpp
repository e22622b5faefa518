// Products at the shapes that call for each method: as such, prepared, as squares and over their own inputs.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "conformance/field_checks.hpp"

namespace papilio::test {
namespace {

using enum Wrap;

/// On both sides of 22 and of 44 bits, where a coefficient takes another limb, and up to 2^64.
constexpr std::array<std::pair<int, int>, 12> powers_and_offsets{{{1, 0},
                                                                  {22, -1},
                                                                  {22, 0},
                                                                  {22, 1},
                                                                  {23, -2},
                                                                  {44, -1},
                                                                  {44, 0},
                                                                  {44, 1},
                                                                  {45, -2},
                                                                  {63, 2},
                                                                  {64, -1},
                                                                  {64, 0}}};

class PolymulSchoolbook : public Seeded {
 protected:
  std::pair<int, int> number = powers_and_offsets.at(GetParam());
  PolymulCall call{.modulus = KnownField::modulo(plus(two_to(number.first), number.second))};
};

TEST_P(PolymulSchoolbook, SumsTheGreatestResiduesAndAnyIntegers) {
  constexpr std::array<std::int64_t, 12> lengths{1, 2, 7, 8, 9, 16, 17, 33, 64, 127, 256, 257};
  for (int turn = 0; turn < trials(3 * lengths.size()); ++turn) {
    const std::int64_t length = lengths.at(((turn / 3) + GetParam()) % lengths.size());
    call.options.wrap = every_wrap.at((turn + GetParam()) % 3);
    const std::int64_t lines = random.one_in(2) ? 1 : 9;
    const Extents longer{lines, call.options.wrap == none ? length + random.length(600) - 1 : length};
    const Extents shorter{random.one_in(2) ? 1 : lines, length};
    EXPECT_TRUE(
        multiplies(greatest_residues(call.modulus, longer), greatest_residues(call.modulus, shorter), call));
    const Array a = random.array(random.pick(integer_types), shorter);
    EXPECT_TRUE(multiplies(a, random.array(random.one_in(2) ? Type::int64 : Type::uint64, longer), call));
  }
}
INSTANTIATE_TEST_SUITE_P(, PolymulSchoolbook, testing::ValuesIn(some_of(powers_and_offsets.size(), 5, 2)));

struct FactorShapes {
  Extents a;
  Extents b;
  Wrap wrap = none;
};

constexpr int shape_count = 14;

FactorShapes shapes_numbered(int index) {
  const std::array<FactorShapes, shape_count> all{{
      // Schoolbook sums.
      {{3, 700}, {1, 6}},
      {{5, 12}, {5, 12}, negacyclic},
      // Overlap-save blocks.
      {{12000}, {300}},
      {{1, 300}, {2, 5000}},
      {{2, 5000}, {2, 400}},
      {{1, 5000}, {2, 300}},
      // Results of 2^11 + 1, 2^11 + 40 and 1.2 times 2^11 coefficients, and an operand that is itself past
      // 2^11.
      {{1025}, {1025}},
      {{2, 1044}, {1, 1045}},
      {{1229}, {1229}},
      {{2049}, {350}},
      // One transform. 3329 lacks the roots for each of these, and 12289 for the last.
      {{2, 1000}, {2, 1000}},
      {{3, 256}, {1, 256}, negacyclic},
      {{700}, {700}, cyclic},
      {{4096}, {4096}, negacyclic},
  }};
  return all.at(index);
}

constexpr int sample_modulus_count = kind_count + 8;

const KnownField& sample_modulus(int index) {
  static const std::array<KnownField, sample_modulus_count - kind_count> others{
      KnownField::of(2),
      KnownField::of(3329),
      KnownField::of(12289),
      KnownField::modulo(1000000),
      KnownField::modulo(plus(two_to(40), 2)),
      KnownField::modulo(two_to(64)),
      curve25519_field(),
      interleaved_list()};
  return index < kind_count ? field_of_kind(index) : others.at(index - kind_count);
}

class PolymulMethods : public Seeded {
 protected:
  /// With the list's axis in front, if there is one.
  Array words(const Extents& shape) {
    Extents all;
    if (call.modulus.is_list()) all.push_back(call.modulus.count());
    for (const std::int64_t length : shape) all.push_back(length);
    return random_words(call.modulus, all, random);
  }

  /// `run(input, out)` gives `expected` where `out` starts at the input, a little before or after it, or so
  /// that they end together.
  template <class Run>
  void check_overlaps(const Array& input, const Array& expected, Run run) {
    const std::int64_t step = call.modulus.is_wide() ? 12 : 3;
    const std::array<std::int64_t, 4> offsets{0, step, -step, expected.size() - input.size()};
    Guarded memory(device(), Layout(expected.type(), {expected.size() + (2 * step)}));
    const auto at = [&](std::int64_t cell, const Layout& layout) {
      return View<void>(
          static_cast<std::byte*>(memory.view().data()) + ((step + cell) * size_of(layout.type())), layout,
          device());
    };
    for (int turn = 0; turn < trials(offsets.size()); ++turn) {
      const std::int64_t offset = offsets.at((turn + GetParam()) % offsets.size());
      copy(input.view(), at(offset, input.layout()));
      run(at(offset, input.layout()), at(0, expected.layout()));
      EXPECT_TRUE(identical(downloaded(at(0, expected.layout())), expected))
          << "the input is at cell " << offset << " of out";
    }
    EXPECT_NO_THROW(static_cast<void>(memory.read()));
  }

  FactorShapes shapes = shapes_numbered(GetParam() / sample_modulus_count);
  PolymulCall call{.modulus = sample_modulus(GetParam() % sample_modulus_count),
                   .options = {.wrap = shapes.wrap}};
  Array a = words(shapes.a);
  Array b = words(shapes.b);
};

TEST_P(PolymulMethods, MayWriteOverEitherInput) {
  const Array expected = call.expected(a, b);
  const PolymulPlan plan = call.plan(device(), a.layout(), b.layout());
  SCOPED_TRACE("modulo " + call.modulus.name() + ": " + plan.describe());
  Guarded first(device(), a);
  Guarded second(device(), b);
  Guarded apart(device(), plan.result_layout());
  plan.run(first.view(), second.view(), apart.view());
  ASSERT_TRUE(identical(apart.read(), expected));
  check_overlaps(a, expected, [&](const auto& in, const auto& out) { plan.run(in, second.view(), out); });
  check_overlaps(b, expected, [&](const auto& in, const auto& out) { plan.run(first.view(), in, out); });
  const Multiplier multiplier = call.multiplier(device(), a.layout(), second.view());
  check_overlaps(a, expected, [&](const auto& in, const auto& out) { multiplier.run(in, out); });
}

TEST_P(PolymulMethods, KeepAPreparedOperandOfAnyTypeAndStrides) {
  call.prepared = true;
  call.options.dtype = random.pick(call.modulus.result_types());
  call.placement = {.seed = random.word(), .on_host = random.one_in(3)};
  if (!call.modulus.is_wide()) b = random.array(random.pick(integer_types), b.shape());
  EXPECT_TRUE(multiplies(a, b, call));
}

TEST_P(PolymulMethods, Square) {
  const Array& x = a.size() <= b.size() ? a : b;
  if (random.one_in(2)) {
    call.placement.seed = random.word();
    EXPECT_TRUE(squares(x, call));
  } else {
    const PolymulPlan plan = call.plan(device(), x.layout(), x.layout());
    SCOPED_TRACE("modulo " + call.modulus.name() + ": " + plan.describe());
    check_overlaps(x, call.expected(x, x), [&](const auto& in, const auto& out) { plan.run(in, in, out); });
  }
}
INSTANTIATE_TEST_SUITE_P(, PolymulMethods,
                         testing::ValuesIn(some_of(shape_count* sample_modulus_count, 16, 4)));

using PolymulTwoPasses = Seeded;

TEST_P(PolymulTwoPasses, AsSquaresPreparedAndPastAPowerOfTwo) {
  const std::array<KnownField, 3> moduli{"babybear", field_of_kind(2), KnownField::of(12289)};
  PolymulCall call{.modulus = moduli.at(GetParam() / 3)};
  const std::int64_t half = scaled(1 << 16, 1 << 12);
  const auto words = [&](std::int64_t length) { return random_words(call.modulus, {length}, random); };
  if (GetParam() % 3 == 0) {
    EXPECT_TRUE(squares(words(half), call));
    return;
  }
  call.prepared = GetParam() % 3 == 1;
  call.options.wrap = call.prepared ? negacyclic : none;
  const Array a = words(call.prepared ? 2 * half : half + 20);
  EXPECT_TRUE(multiplies(a, words(a.size()), call));
}
INSTANTIATE_TEST_SUITE_P(, PolymulTwoPasses, testing::ValuesIn(some_of(9, 4, 1)));

using PolymulPrimeCounts = Seeded;

// The sums reach n (m - 1)^2, and span twice that in a negacyclic product. One or two primes of 50 bits hold
// a little under 2^50 or 2^100, so the moduli close in on that from both sides.
TEST_P(PolymulPrimeCounts, AreEnoughForTheGreatestSums) {
  const int bits = 50 * (1 + (GetParam() % 2)) - (GetParam() / 2 % 2);
  const std::int64_t length = GetParam() < 4 ? 1024 : 1500;
  constexpr std::array gaps{-0x1p-10L, 0.0L, 0x1p-20L, 0x1p-16L, 0x1p-13L, 0x1p-10L, 0x1p-7L, 0x1p-4L};
  for (int turn = 0; turn < trials(3 * gaps.size()); ++turn) {
    const Real greatest = std::sqrt(std::ldexp(1 - gaps.at(turn / 3), bits) / length);
    const PolymulCall call{.modulus = KnownField::modulo(static_cast<std::uint64_t>(greatest) + 1),
                           .options = {.wrap = every_wrap.at((turn + GetParam()) % 3)}};
    const Array a = greatest_residues(call.modulus, {length});
    EXPECT_TRUE(multiplies(a, a, call));
  }
}
INSTANTIATE_TEST_SUITE_P(, PolymulPrimeCounts, testing::ValuesIn(some_of(8, 3, 1)));

/// Squares the greatest residues at the lengths where the sums, or twice the sums, reach 2^150.
void fill_three_primes(const KnownField& modulus, std::int64_t full_length) {
  for (int turn = 0; turn < trials(4); ++turn) {
    const Array a = greatest_residues(modulus, {(full_length >> (turn % 2)) - (turn / 2 * full_length / 64)});
    EXPECT_TRUE(squares(a, {.modulus = modulus, .options = {.wrap = turn % 2 == 0 ? cyclic : negacyclic}}));
  }
}

TEST(PolymulThreePrimes, AreFilledByAWideModulus) {
  fill_three_primes(KnownField::of(prime_below(70, 1)), 1 << 10);
}

TEST(PolymulThreePrimes, AreFilledByLongProductsOfWords) {
  PAPILIO_NEED_SLOW();
  fill_three_primes(KnownField::modulo(two_to(64)), 1 << 22);
}

TEST(Multipliers, TakeAnEmptyBatchOnEitherSide) {
  const PolymulCall call{.modulus = "babybear", .prepared = true};
  EXPECT_TRUE(multiplies(Array(Type::uint32, {0, 500}), Array(Type::uint32, {700}), call));
  EXPECT_TRUE(multiplies(Array(Type::uint32, {1, 500}), Array(Type::uint32, {0, 700}), call));
}

}  // namespace
}  // namespace papilio::test
