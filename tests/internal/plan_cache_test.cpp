// The cache of plans: its bound, its order of eviction, and the calls that fill it.
#include "runtime/plan_cache.hpp"

#include <gtest/gtest.h>

#include <vector>

#include "papilio/papilio.hpp"

namespace papilio::detail {
namespace {

struct Tables {
  [[nodiscard]] std::size_t table_bytes() const { return bytes; }
  std::size_t bytes;
};

TEST(PlanCache, DropsThePlansThatWereUsedLongestAgo) {
  constexpr std::size_t mebibyte = 1 << 20;
  PlanCache cache(8 * mebibyte);
  const auto use = [&](int key) { cache.get(PlanKey(key), [] { return Tables{2 * mebibyte}; }); };
  for (const int key : {1, 2, 3, 1, 4}) use(key);
  EXPECT_TRUE(cache.find<Tables>(PlanKey(1)));
  EXPECT_FALSE(cache.find<Tables>(PlanKey(2)));
  EXPECT_TRUE(cache.find<Tables>(PlanKey(4)));
  EXPECT_LE(cache.usage().second, 8 * mebibyte);
}

TEST(PlanCache, KeepsAnOversizePlanOnlyOnceItIsMadeAgain) {
  constexpr std::size_t mebibyte = 1 << 20;
  PlanCache cache(8 * mebibyte);
  int made = 0;
  const auto use = [&](int key, std::size_t mebibytes) {
    cache.get(PlanKey(key), [&] {
      ++made;
      return Tables{mebibytes * mebibyte};
    });
  };
  use(1, 100);
  EXPECT_FALSE(cache.find<Tables>(PlanKey(1)));
  for (const int key : {2, 1, 2, 1, 2, 1, 2}) use(key, 100);
  EXPECT_EQ(made, 4);
  for (int key = 3; key < 11; ++key) use(key, 1);
  EXPECT_FALSE(cache.find<Tables>(PlanKey(1)));
  EXPECT_FALSE(cache.find<Tables>(PlanKey(2)));
}

TEST(PlanCache, ServesTheFunctionsThatPlanAndRunOnce) {
  const std::vector<double> a(37, 1.0);
  const std::vector<double> b(11, 2.0);
  const std::size_t before = PlanCache::shared().usage().first;
  for (int call = 0; call < 2; ++call) {
    const auto c = convolve<double>(View(a.data(), {37}), View(b.data(), {11}));
    EXPECT_EQ(PlanCache::shared().usage().first, before + 1);
    EXPECT_NEAR(c.data()[20], 22.0, 1e-12);
  }
}

}  // namespace
}  // namespace papilio::detail
