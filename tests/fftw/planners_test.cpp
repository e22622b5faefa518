// Each planner against direct sums, and the arguments that they refuse.
#include <gtest/gtest.h>

#include <climits>
#include <source_location>

#include "fftw/cases.hpp"

namespace papilio::test {
namespace {

using enum FftwFamily;
using Dims = std::vector<fftw_iodim64>;

/// Whether the description of the plan, which is then destroyed, has these words.
bool says(Handle plan, const char* words) {
  return taken(API(sprint_plan)(OwnedPlan(plan).get())).find(words) != std::string::npos;
}

class Planners : public testing::Test {
 protected:
  /// Where the input and an output that is apart start, in reals.
  static constexpr std::ptrdiff_t first = 1000;
  static constexpr std::ptrdiff_t second = 3000;

  /// Runs and destroys a plan. It must do what the case says, whose arrays are interleaved unless it says
  /// otherwise.
  void expect_does(Handle plan, FftwCase c, std::source_location caller = std::source_location::current()) {
    SCOPED_TRACE("line " + std::to_string(caller.line()));
    const OwnedPlan owned(plan);
    ASSERT_NE(plan, nullptr);
    EXPECT_TRUE(block.is_untouched());
    if (c.ri == 0) c.ri = first;
    if (c.ro == 0) c.ro = second;
    if (c.ii == 0) c.ii = c.ri + 1;
    if (c.io == 0) c.io = c.ro + 1;
    API(execute)(plan);
    EXPECT_EQ(block.fault(c), "");
    // A copy keeps the block's address.
    const Block fresh(5000);
    block = fresh;
  }

  Block block{5000};
  Real* x = block.real(first);
  Real* y = block.real(second);
  Complex* cx = block.complex(first);
  Complex* cy = block.complex(second);
  const std::array<int, 4> shape{2, 3, 4, 5};
};

TEST_F(Planners, BasicComplex) {
  expect_does(API(plan_dft_1d)(131, cx, cy, FFTW_FORWARD, FFTW_MEASURE), {dft, {{131, 2, 2}}});
  expect_does(API(plan_dft_1d)(64, cx, cx, FFTW_BACKWARD, FFTW_PATIENT),
              {.dims = {{64, 2, 2}}, .ro = first, .sign = 1});
  expect_does(API(plan_dft_1d)(1, cx, cy, FFTW_FORWARD, 0), {dft, {{1, 2, 2}}});
  expect_does(API(plan_dft_2d)(3, 5, cx, cy, FFTW_BACKWARD, 0),
              {.dims = {{3, 10, 10}, {5, 2, 2}}, .sign = 1});
  expect_does(API(plan_dft_3d)(2, 3, 5, cx, cy, FFTW_FORWARD, 0),
              {dft, {{2, 30, 30}, {3, 10, 10}, {5, 2, 2}}});
  expect_does(API(plan_dft)(4, shape.data(), cx, cy, FFTW_FORWARD, 0),
              {dft, {{2, 120, 120}, {3, 40, 40}, {4, 10, 10}, {5, 2, 2}}});
  expect_does(API(plan_dft)(0, nullptr, cx, cy, FFTW_FORWARD, 0), {dft});
}

TEST_F(Planners, BasicReal) {
  expect_does(API(plan_dft_r2c_1d)(30, x, cy, 0), {r2c, {{30, 1, 2}}});
  expect_does(API(plan_dft_r2c_2d)(3, 6, x, cy, 0), {r2c, {{3, 6, 8}, {6, 1, 2}}});
  expect_does(API(plan_dft_r2c_3d)(2, 3, 5, x, cy, 0), {r2c, {{2, 15, 18}, {3, 5, 6}, {5, 1, 2}}});
  expect_does(API(plan_dft_r2c)(2, shape.data(), x, cy, 0), {r2c, {{2, 3, 4}, {3, 1, 2}}});
  expect_does(API(plan_dft_c2r_1d)(31, cx, y, 0), {c2r, {{31, 2, 1}}});
  expect_does(API(plan_dft_c2r_2d)(3, 6, cx, y, FFTW_PRESERVE_INPUT), {c2r, {{3, 8, 6}, {6, 2, 1}}});
  expect_does(API(plan_dft_c2r_3d)(2, 3, 5, cx, y, 0), {c2r, {{2, 18, 15}, {3, 6, 5}, {5, 2, 1}}});
  expect_does(API(plan_dft_c2r)(2, shape.data(), cx, y, 0), {c2r, {{2, 4, 3}, {3, 2, 1}}});
}

TEST_F(Planners, RealRowsArePaddedInPlace) {
  expect_does(API(plan_dft_r2c_2d)(3, 6, x, cx, 0),
              {.family = r2c, .dims = {{3, 8, 8}, {6, 1, 2}}, .ro = first});
  expect_does(API(plan_dft_r2c_2d)(3, 1, x, cx, 0),
              {.family = r2c, .dims = {{3, 2, 2}, {1, 1, 2}}, .ro = first});
  expect_does(API(plan_dft_c2r_3d)(2, 3, 5, cx, x, 0),
              {.family = c2r, .dims = {{2, 18, 18}, {3, 6, 6}, {5, 2, 1}}, .ro = first});
}

TEST_F(Planners, EveryRealToRealKind) {
  for (int number = FFTW_R2HC; number <= FFTW_RODFT11; ++number) {
    const auto kind = static_cast<Kind>(number);
    const auto other = static_cast<Kind>((number + 2) % 11);
    for (const int n : {1, 2, 3, 16, 45}) {
      SCOPED_TRACE(testing::Message() << "kind " << number << " of length " << n);
      if (n == 1 && kind == FFTW_REDFT00) continue;
      expect_does(API(plan_r2r_1d)(n, x, y, kind, 0), {.family = r2r, .dims = {{n, 1, 1}}, .kinds = {kind}});
      expect_does(API(plan_r2r_2d)(n, 4, x, x, kind, other, 0),
                  {.family = r2r, .dims = {{n, 4, 4}, {4, 1, 1}}, .ro = first, .kinds = {kind, other}});
    }
  }
  const FftwCase mixed{.family = r2r,
                       .dims = {{2, 12, 12}, {3, 4, 4}, {4, 1, 1}},
                       .kinds = {FFTW_RODFT10, FFTW_DHT, FFTW_REDFT01}};
  expect_does(API(plan_r2r_3d)(2, 3, 4, x, y, FFTW_RODFT10, FFTW_DHT, FFTW_REDFT01, 0), mixed);
  expect_does(API(plan_r2r)(3, shape.data(), x, y, mixed.kinds.data(), 0), mixed);
}

TEST_F(Planners, Advanced) {
  const std::array n{3, 4};
  const std::array wide{0, 7};
  const int* const none = nullptr;
  expect_does(API(plan_many_dft)(2, n.data(), 2, cx, wide.data(), 2, 1, cy, none, -1, 12, FFTW_BACKWARD, 0),
              {.dims = {{3, 28, -8}, {4, 4, -2}}, .batch = {{2, 2, 24}}, .sign = 1});
  expect_does(API(plan_many_dft_r2c)(2, n.data(), 2, x, none, 1, 12, cy, wide.data(), 1, 30, 0),
              {r2c, {{3, 4, 14}, {4, 1, 2}}, {{2, 12, 60}}});
  expect_does(API(plan_many_dft_c2r)(2, n.data(), 2, cx, none, 2, 1, y, wide.data(), 3, -1, 0),
              {c2r, {{3, 12, 21}, {4, 4, 3}}, {{2, 2, -1}}});
  const std::vector kinds{FFTW_HC2R, FFTW_REDFT11};
  expect_does(API(plan_many_r2r)(2, n.data(), 5, x, none, 5, 1, y, none, 1, 12, kinds.data(), 0),
              {.family = r2r, .dims = {{3, 20, 4}, {4, 5, 1}}, .batch = {{5, 1, 12}}, .kinds = kinds});
  // Windows that overlap, a result that is transposed in place, and an empty batch.
  expect_does(API(plan_many_dft_r2c)(1, &n[1], 9, x, none, 1, 2, cy, none, 1, 3, 0),
              {r2c, {{4, 1, 2}}, {{9, 2, 6}}});
  expect_does(API(plan_many_dft)(1, &n[1], 6, cx, none, 1, 4, cx, none, 6, 1, FFTW_FORWARD, 0),
              {.dims = {{4, 2, 12}}, .batch = {{6, 8, 2}}, .ro = first});
  expect_does(API(plan_many_dft)(1, &n[1], 0, cx, none, 1, 4, cy, none, 1, 4, FFTW_FORWARD, 0),
              {dft, {{4, 2, 2}}, {{0, 8, 8}}});
}

TEST_F(Planners, GuruStridesCountTheElementsOfEachPointer) {
  const Iodim dim{6, 3, -1};
  const Iodim batch{2, 1, 8};
  const Iodim64 dim64{6, 3, -1};
  const Iodim64 batch64{2, 1, 8};
  const auto in_reals = [](FftwFamily family, int in_unit, int out_unit) {
    return FftwCase{.family = family,
                    .dims = {{6, 3 * in_unit, -out_unit}},
                    .batch = {{2, in_unit, 8 * out_unit}},
                    .kinds = {FFTW_DHT}};
  };
  const Kind kind = FFTW_DHT;
  expect_does(API(plan_guru_dft)(1, &dim, 1, &batch, cx, cy, FFTW_FORWARD, 0), in_reals(dft, 2, 2));
  expect_does(API(plan_guru_dft_r2c)(1, &dim, 1, &batch, x, cy, 0), in_reals(r2c, 1, 2));
  expect_does(API(plan_guru_dft_c2r)(1, &dim, 1, &batch, cx, y, 0), in_reals(c2r, 2, 1));
  expect_does(API(plan_guru_r2r)(1, &dim, 1, &batch, x, y, &kind, 0), in_reals(r2r, 1, 1));
  expect_does(API(plan_guru64_dft)(1, &dim64, 1, &batch64, cx, cy, FFTW_FORWARD, 0), in_reals(dft, 2, 2));
  expect_does(API(plan_guru64_dft_r2c)(1, &dim64, 1, &batch64, x, cy, 0), in_reals(r2c, 1, 2));
  expect_does(API(plan_guru64_dft_c2r)(1, &dim64, 1, &batch64, cx, y, 0), in_reals(c2r, 2, 1));

  const auto split = [&](FftwFamily family) {
    FftwCase c = in_reals(family, 1, 1);
    c.ii = first + 100;
    c.io = second - 100;
    return c;
  };
  expect_does(API(plan_guru_split_dft)(1, &dim, 1, &batch, x, x + 100, y, y - 100, 0), split(dft));
  expect_does(API(plan_guru_split_dft_r2c)(1, &dim, 1, &batch, x, y, y - 100, 0), split(r2c));
  expect_does(API(plan_guru_split_dft_c2r)(1, &dim, 1, &batch, x, x + 100, y, 0), split(c2r));
}

TEST_F(Planners, RankZeroTransposes) {
  const Dims matrix{{37, 41, 1}, {41, 1, 37}};
  for (const std::ptrdiff_t out : {first, second}) {
    expect_does(API(plan_guru64_r2r)(0, nullptr, 2, matrix.data(), x, block.real(out), nullptr, 0),
                {.family = r2r, .batch = matrix, .ro = out});
  }
}

TEST_F(Planners, AxesOfOnePointDoNotCountTowardsTheRank) {
  std::vector<int> n(50, 1);
  n[20] = 6;
  expect_does(API(plan_dft)(50, n.data(), cx, cy, FFTW_FORWARD, 0), {dft, {{6, 2, 2}}});
}

TEST_F(Planners, NoFlagIsRefused) {
  for (const unsigned flags :
       {FFTW_WISDOM_ONLY, FFTW_EXHAUSTIVE | FFTW_UNALIGNED | FFTW_DESTROY_INPUT, UINT_MAX})
    expect_does(API(plan_dft_c2r_1d)(12, cx, y, flags), {c2r, {{12, 2, 1}}});
}

TEST_F(Planners, WrongArgumentsGiveNull) {
  EXPECT_EQ(API(plan_dft_1d)(0, cx, cy, FFTW_FORWARD, 0), nullptr);
  EXPECT_EQ(API(plan_dft_r2c_2d)(4, -1, x, cy, 0), nullptr);
  EXPECT_EQ(API(plan_dft)(-1, shape.data(), cx, cy, FFTW_FORWARD, 0), nullptr);
  EXPECT_EQ(API(plan_dft)(1, nullptr, cx, cy, FFTW_FORWARD, 0), nullptr);
  EXPECT_EQ(API(plan_dft_3d)(INT_MAX, INT_MAX, INT_MAX, cx, cy, FFTW_FORWARD, 0), nullptr);
  EXPECT_EQ(API(plan_many_dft)(1, shape.data(), -1, cx, nullptr, 1, 2, cy, nullptr, 1, 2, FFTW_FORWARD, 0),
            nullptr);
  EXPECT_EQ(API(plan_r2r_1d)(1, x, y, FFTW_REDFT00, 0), nullptr);
  EXPECT_EQ(API(plan_r2r_1d)(4, x, y, static_cast<Kind>(11), 0), nullptr);
  EXPECT_EQ(API(plan_r2r)(1, shape.data(), x, y, nullptr, 0), nullptr);
  const Iodim64 far{2, PTRDIFF_MIN, PTRDIFF_MAX};
  EXPECT_EQ(API(plan_guru64_dft)(1, &far, 0, nullptr, cx, cy, FFTW_FORWARD, 0), nullptr);
  EXPECT_EQ(API(plan_guru64_r2r)(0, nullptr, 1, &far, x, y, nullptr, 0), nullptr);
}

TEST_F(Planners, UsualLayoutsNeedNoCopy) {
  const auto copies = [](Handle plan) { return says(plan, "Copy of"); };
  const Iodim dim{16, 2, 2};
  EXPECT_FALSE(copies(API(plan_dft_2d)(8, 8, cx, cx, FFTW_FORWARD, 0)));
  EXPECT_FALSE(copies(API(plan_dft_r2c_2d)(8, 8, x, cx, 0)));
  EXPECT_FALSE(copies(API(plan_dft_c2r_1d)(9, cx, x, 0)));
  EXPECT_FALSE(copies(API(plan_r2r_1d)(9, x, x, FFTW_REDFT10, 0)));
  EXPECT_FALSE(copies(API(plan_guru_split_dft)(1, &dim, 0, nullptr, x, x + 1, y, y + 1, 0)));
  EXPECT_FALSE(copies(API(plan_guru_split_dft)(1, &dim, 0, nullptr, x + 1, x, y + 1, y, 0)));
  EXPECT_TRUE(copies(API(plan_guru_split_dft)(1, &dim, 0, nullptr, x, x + 100, y, y + 100, 0)));
}

TEST_F(Planners, ALongBatchGoesInPiecesUnlessItsItemsMix) {
  const auto check = [](const FftwCase& c, bool is_in_pieces) {
    Block wide(90000);
    Handle plan = plan_case(c, wide);
    API(execute)(plan);
    EXPECT_EQ(wide.fault(c), "");
    EXPECT_EQ(says(plan, "pieces of the batch"), is_in_pieces);
  };
  check({dft, {{4, 1, 1}}, {{5000, 4, 4}}, 0, 20000, 40000, 60000}, true);
  check({dft, {{4, 1, 1}}, {{5000, 4, 4}}, 0, 20000, 0, 20000}, true);
  check({dft, {{4, 1, 1}}, {{5000, 4, 4}}, 0, 20000, 0, 20001}, false);
  check({.family = r2r,
         .dims = {{4, 1, 1}},
         .batch = {{5000, -4, -4}},
         .ri = 20000,
         .ro = 20000,
         .kinds = {FFTW_DHT}},
        true);
  check({.family = r2r, .dims = {{4, 1, 1}}, .batch = {{5000, 4, 5}}, .kinds = {FFTW_DHT}}, false);
}

TEST(AnyLayout, GivesTheDirectSums) {
  std::minstd_rand random(1);
  CaseMaker maker([&](int count) { return static_cast<int>(random() / 7 % count); });
  for (int index = 0; index < 2000; ++index)
    ASSERT_EQ(maker.try_one(index % 50 == 0), "") << "case " << index;
}

}  // namespace
}  // namespace papilio::test
