// Transforms in every field: cosets, primes at the edges of words, lists, types, roots and methods.
#include <gtest/gtest.h>

#include <algorithm>

#include "conformance/field_checks.hpp"

namespace papilio::test {
namespace {

/// The longest transform of at most `most` points, with room for a negacyclic one if the field has any.
std::int64_t longest(const KnownField& field, std::int64_t most) {
  return std::min(most, std::int64_t{1} << std::clamp(field.two_adicity() - 1, 0, 30));
}

using NttCosets = Seeded;

// Each order, shift and direction at each length. Outside Goldilocks, the variants of long lines take turns.
TEST_P(NttCosets, ObeyHornersRuleInEveryOrderAndDirection) {
  const std::int64_t length = std::int64_t{1} << (GetParam() / kind_count);
  NttCall call{.field = field_of_kind(GetParam())};
  if (length > affordable(call.field, 1 << 24, 1 << 15)) PAPILIO_NEED_SLOW();
  const bool all = slow_tests_wanted() || GetParam() % kind_count == 0;
  const std::int64_t budget = all ? 16 : affordable(call.field, 1 << 20, 1) / length;
  const Array x = random_words(call.field, {length}, random);
  const auto start = static_cast<int>(random.between(0, 15));
  for (int turn = 0; turn < trials(std::clamp<int>(budget, 1, 16)); ++turn) {
    const int variant = (start + (5 * turn)) % 16;
    set_orders(call, variant);
    call.inverse = variant / 4 % 2 == 1;
    call.shift = variant < 8 && device().is_cpu() ? std::vector<Uint256>{} : draw_shifts(call.field, random);
    call.in_place = random.one_in(2);
    EXPECT_TRUE(length <= 1024 ? transforms(x, call) : transforms_at_samples(x, call));
  }
}
INSTANTIATE_TEST_SUITE_P(, NttCosets, testing::ValuesIn(some_of(21 * kind_count, 70, 24)));

using NttNegacyclic = Seeded;

TEST_P(NttNegacyclic, UsesTheDefaultRootInEveryOrderAndDirection) {
  constexpr std::array lengths{1, 2, 4, 8, 32, 256, 2048, 8192, 65536};
  NttCall call{.field = field_of_kind(GetParam()), .negacyclic = true};
  const std::int64_t length =
      std::min<std::int64_t>(lengths.at(GetParam() / kind_count), affordable(call.field, 1 << 16, 1 << 13));
  const Array x = random_words(call.field, {length > 256 ? 1 : 5, length}, random);
  for (int turn = 0; turn < trials(8); ++turn) {
    const int variant = turn + GetParam() + (GetParam() / kind_count);
    set_orders(call, variant);
    call.inverse = variant / 4 % 2 == 1;
    call.in_place = random.one_in(2);
    EXPECT_TRUE(length <= 2048 ? transforms(x, call) : transforms_at_samples(x, call));
  }
}
INSTANTIATE_TEST_SUITE_P(, NttNegacyclic, testing::ValuesIn(some_of(9 * kind_count, 12, 8)));

/// The named fields; both sides of each bound at which arithmetic changes; tiny primes; and wide ones.
KnownField edge_field(int index) {
  if (index < std::ssize(field_names)) return field_names.at(index);
  static const std::vector<Uint256> primes = [] {
    std::vector<Uint256> all{2, 3, 17, 8380417, 998244353, plus(two_to(255), -19)};
    for (const int bits : {30, 31, 32, 50, 52, 60, 61, 62, 64, 128}) {
      all.insert(all.end(), {prime_below(bits, 17), prime_above(bits, 17)});
    }
    // With fewer roots, these come nearer to their bounds.
    for (const int bits : {30, 31, 50, 60, 62, 255}) all.push_back(prime_below(bits, 5));
    all.push_back(prime_below(255, 17));
    return all;
  }();
  return KnownField::of(primes.at(index - field_names.size()));
}
constexpr int edge_field_count = 40;

class NttPrimes : public Seeded {
 protected:
  /// A device that compiles kernels keeps to one length and order, which all primes of a kind then share.
  template <class Check>
  void for_each_length(Check check) {
    for (const std::int64_t most : {1, 2, 16, 128, 4096, 65536}) {
      if (!device().is_cpu() && most != scaled(4096, 128)) continue;
      const std::int64_t length = longest(call.field, std::min(most, affordable(call.field, 1 << 15, 2048)));
      const std::int64_t lines =
          std::clamp<std::int64_t>(affordable(call.field, 30000, 2000) / length, 3, 150);
      if (device().is_cpu()) {
        set_orders(call, static_cast<int>(random.between(0, 3)));
        draw_variant(call, length, random);
      }
      check(edge_lines(call.field, {lines, length}, random));
    }
  }

  NttCall call{.field = edge_field(GetParam()), .out_order = Order::bitrev};
};

TEST_P(NttPrimes, TakeEdgeInputs) {
  for_each_length([&](const Array& x) { EXPECT_TRUE(transforms(x, call)); });
}

// Random inputs all but never give a result near 0 or p, where a last reduction goes wrong.
TEST_P(NttPrimes, GiveEdgeOutputs) {
  call.inverse = true;
  for_each_length([&](const Array& x) { EXPECT_TRUE(transforms_into(x, call)); });
}

TEST_P(NttPrimes, TransformTheGreatestResidueInEveryCell) {
  const std::int64_t length = std::min(std::int64_t{1} << std::min(call.field.two_adicity(), 12),
                                       affordable(call.field, 1 << 16, 128));
  const Array x = greatest_residues(call.field, {3, length});
  for (int variant = 1; variant <= trials(8); ++variant) {
    set_orders(call, variant);
    call.inverse = variant > 4;
    EXPECT_TRUE(transforms_at_samples(x, call));
  }
}
INSTANTIATE_TEST_SUITE_P(, NttPrimes, testing::Range(0, edge_field_count));

KnownField list_numbered(int index) {
  switch (index % 7) {
    case 0: return mixed_list();
    case 1: return KnownField::of_list({prime_below(60, 17)});
    case 2: return KnownField::of_list({prime_below(31, 17), 786433, prime_below(30, 17), 786433});
    case 3: return KnownField::of_list({prime_below(50, 17), prime_above(31, 17)});
    case 4: return KnownField::of_list({prime_below(30, 17), prime_above(60, 17), prime_below(62, 17)});
    case 5: return KnownField::of_list({17, prime_below(62, 5), 97});
    default: {
      std::vector<Uint256> chain;
      for (int bits = 40; bits <= 60; ++bits) chain.push_back(prime_below(bits, 17));
      return KnownField::of_list(chain);
    }
  }
}

using NttLists = Seeded;

TEST_P(NttLists, GiveEachIndexOfTheFirstAxisItsPrime) {
  NttCall call{.field = list_numbered(GetParam())};
  for (int trial = 0; trial < trials(10); ++trial) {
    const std::int64_t length = longest(call.field, std::int64_t{1} << random.between(0, scaled(13, 9)));
    const auto [shape, axis] = draw_shape(call.field, length, scaled(30000, 5000), random);
    call.axis = axis;
    set_orders(call, static_cast<int>(random.between(0, 3)));
    draw_variant(call, length, random);
    call.placement.seed = random.word();
    ASSERT_TRUE(transforms(random_words(call.field, shape, random), call));
  }
}

TEST_P(NttLists, TakeEdgeValuesInResidueBatches) {
  NttCall call{.field = list_numbered(GetParam()), .negacyclic = true, .out_order = Order::bitrev};
  const std::int64_t length =
      longest(call.field, GetParam() == 0 ? scaled(1 << 16, 1 << 11) : scaled(1024, 64));
  const Array x = edge_lines(call.field, {call.field.count(), 4, length}, random);
  call.inverse = GetParam() >= 7;
  EXPECT_TRUE(call.inverse ? transforms_into(x, call) : transforms(x, call));
}
INSTANTIATE_TEST_SUITE_P(, NttLists, testing::ValuesIn(some_of(14, 9, 5)));

TEST(NttList, SharesOneRootAmongItsPrimes) {
  // 30^2 + 1 = 17 * 53, so 30 has order 4 modulo both.
  const KnownField list = KnownField::of_list({17, 53});
  EXPECT_TRUE(transforms(Random(1).array(Type::int8, {2, 4}), {.field = list, .root = {30}}));
}

using NttResultTypes = Seeded;

TEST_P(NttResultTypes, TakeEveryInputTypeAndGiveEveryTypeThatHoldsTheResidues) {
  const std::array<KnownField, 6> fields{
      "babybear",       KnownField::of(257), KnownField::of(prime_below(32, 17)),
      field_of_kind(2), field_of_kind(4),    mixed_list()};
  NttCall call{.field = fields.at(GetParam() % 6)};
  const Type type = integer_types.at(GetParam() / 6);
  const std::vector<Type> results = call.field.result_types();
  for (int turn = 0; turn < trials(static_cast<int>(results.size())); ++turn) {
    const std::int64_t length =
        longest(call.field, random.pick(std::array<std::int64_t, 4>{1, 16, 256, scaled(1 << 14, 1024)}));
    Array x = random.array(type, {3, length});
    x.set(0, lowest(type));
    x.set(1, highest(type));
    x.set(2, lowest(type) < 0 ? -1 : 0);
    call.dtype = results[(turn + GetParam() / 6) % results.size()];
    set_orders(call, static_cast<int>(random.between(0, 3)));
    draw_variant(call, length, random);
    call.in_place = call.dtype == type;
    call.placement.seed = random.one_in(2) ? std::optional(random.word()) : std::nullopt;
    EXPECT_TRUE(transforms(x, call));
  }
}
INSTANTIATE_TEST_SUITE_P(, NttResultTypes, testing::ValuesIn(some_of(6 * integer_types.size(), 16, 8)));

using NttMethods = Seeded;

TEST_P(NttMethods, GiveTheSameBits) {
  constexpr std::array methods{NttMethod::direct, NttMethod::cooley_tukey, NttMethod::six_step};
  NttCall call{.field = field_or_list(GetParam()), .method = methods.at(GetParam() % 3)};
  const bool direct = call.method == NttMethod::direct;
  const std::int64_t most = direct ? affordable(call.field, 1 << 9, 1 << 7) * (call.field.is_wide() ? 4 : 1)
                                   : affordable(call.field, 1 << 16, 1 << 12);
  for (std::int64_t length = device().is_cpu() ? 1 : most >> (GetParam() % 2); length <= most;
       length *= device().is_cpu() ? 2 : 4) {
    const auto [shape, axis] = draw_shape(call.field, length, direct ? 1000 : 4000, random);
    call.axis = axis;
    set_orders(call, static_cast<int>(random.between(0, 3)));
    draw_variant(call, length, random);
    call.placement.seed = random.word();
    ASSERT_TRUE(transforms(random_words(call.field, shape, random), call));
  }
}
INSTANTIATE_TEST_SUITE_P(, NttMethods, testing::ValuesIn(some_of(3 * (kind_count + 1), 14, 7)));

TEST(NttMethod, DirectReachesItsLimitAndSixStepGoesFar) {
  Random random(1);
  NttCall call{.field = "babybear", .method = NttMethod::direct};
  EXPECT_TRUE(transforms(
      random_words(call.field, {slow_tests_wanted() ? 1 << 14 : scaled(1 << 12, 1 << 9)}, random), call));
  EXPECT_NO_THROW(static_cast<void>(call.plan(device(), Layout(Type::uint32, {1 << 14}))));
  call.method = NttMethod::six_step;
  EXPECT_TRUE(transforms_at_samples(random_words(call.field, {scaled(1 << 21, 1 << 13)}, random), call));
}

TEST(NttLongest, ReachesTheLastRootOfTheField) {
  Random random(1);
  for (const std::uint64_t prime : {17, 257, 65537}) {
    const KnownField field = KnownField::of(prime);
    const auto length = static_cast<std::int64_t>(prime - 1);
    if (length > scaled(65536, 256)) continue;
    EXPECT_TRUE(transforms(random_words(field, {length}, random), {.field = field}));
    EXPECT_TRUE(transforms(random_words(field, {length / 2}, random), {.field = field, .negacyclic = true}));
  }
}

TEST(NttOneCall, GivesTheTypeOfTheFieldOrTheOneAskedFor) {
  Random random(1);
  for (const KnownField field : {"babybear", "bn254"}) {
    const Array x = random_residues(field, {2, 64}, random);
    Guarded in(device(), x);
    const NttOptions options{.field = field.field(), .shift = {3}, .out_order = Order::bitrev};
    const Buffer<void> spectrum = ntt(in.view(), options);
    EXPECT_TRUE(identical(downloaded(spectrum), textbook_ntt(field, x, options)));
    const Buffer<std::uint64_t> back =
        intt<std::uint64_t>(spectrum, {.field = field.field(), .shift = {3}, .in_order = Order::bitrev});
    EXPECT_TRUE(identical(downloaded(back), residues(field, x, Type::uint64)));
  }
}

}  // namespace
}  // namespace papilio::test
