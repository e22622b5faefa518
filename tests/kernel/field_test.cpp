// The fields' arithmetic, and their transforms in registers and across a packet's lanes.
#include "papilio/kernel/field.hpp"
#include "field_checks.hpp"

namespace papilio::kernel_test {
namespace {

using enum FieldName;

template <FieldName Name>
void check_arithmetic() {
  using Word = WordIn<Name>;
  const Modulo m{primes[int(Name)]};
  constexpr int count = 4 * FieldJob<Name>::threads;
  std::vector<Row<Word>> any(count);
  std::vector<Row<Word>> a(count);
  std::vector<Row<Word>> b(count);
  for (int i = 0; i < count; ++i) {
    std::ranges::generate(any[i].cell,
                          [&] { return i % 2 == 0 ? random_word() : m.p + random_below(3) - 1; });
    std::ranges::generate(a[i].cell, [&] { return m.random(); });
    std::ranges::generate(b[i].cell, [&] { return m.random(); });
  }
  const DeviceArray on_any(any);
  const DeviceArray on_a(a);
  const DeviceArray on_b(b);
  const DeviceArray<FieldResults<Word>> results(2 * count);
  run(FieldJob<Name>{on_any.data(), on_a.data(), on_b.data(), results.data()}, {4});
  u64 index = 0;
  for (const FieldResults<Word>& out : results.read()) {
    const u64 row = index++ / 2;
    ASSERT_GE(out.lanes, 1);
    for (int i = 0; i < out.lanes; ++i) {
      const u64 x = a[row].cell[i];
      const u64 y = b[row].cell[i];
      ASSERT_EQ(out.reduced.cell[i], any[row].cell[i] % m.p);
      ASSERT_EQ(out.sum.cell[i], m.add(x, y));
      ASSERT_EQ(out.difference.cell[i], m.add(x, m.p - y));
      ASSERT_EQ(out.product.cell[i], m.multiply(x, y));
      ASSERT_EQ(out.power.cell[i], m.power(x, row * row));
      ASSERT_EQ(out.inverse.cell[i], m.power(x, m.p - 2));
    }
  }
}

TEST(Field, BabyBear) {
  check_arithmetic<babybear>();
  check_transforms<babybear, 16, 1>();
  check_transforms<babybear, 16, 0>();
}

TEST(Field, KoalaBear) {
  check_arithmetic<koalabear>();
  check_transforms<koalabear, 2, 1>();
  check_transforms<koalabear, 1, 0>();
}

TEST(Field, Goldilocks) {
  check_arithmetic<goldilocks>();
  check_transforms<goldilocks, 4, 1>();
  check_transforms<goldilocks, 16, 1>();
  check_transforms<goldilocks, 16, 0>();
}

TEST(Field, APrimeOf62Bits) {
  check_arithmetic<word62>();
  check_transforms<word62, 8, 1>();
  check_transforms<word62, 8, 0>();
}

TEST(Field, APrimeWithFewRoots) {
  check_arithmetic<few_roots>();
  check_transforms<few_roots, 4, 1>();
}

TEST(Field, HasTheRootsOfTheLibrarysFields) {
  EXPECT_EQ(k::babybear.root(1 << 27), 440564289U);
  EXPECT_EQ(k::koalabear.root(1 << 24), 1791270792U);
  EXPECT_EQ(k::goldilocks.root(u64{1} << 32), 1753635133440165772U);
}

TEST(Field, RefusesWhatItCannotServe) {
  EXPECT_THROW(k::PrimeField<u32>(3221225473, 5), Error);
  EXPECT_THROW(k::PrimeField<u32>(2013265921, 4), Error);
  EXPECT_THROW(k::PrimeField<u32>(513 * 1025, 3), Error);
  EXPECT_THROW(k::PrimeField<u32>(3329, 3), Error);
  EXPECT_EQ((k::PrimeField<u32, 256>(3329, 3).prime()), 3329U);
  EXPECT_THROW((void)k::babybear.root(1 << 28), Error);
}

}  // namespace
}  // namespace papilio::kernel_test
