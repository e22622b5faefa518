// Bad input to a plan gets the right code and a message that names the cause, and changes nothing.
#include <gtest/gtest.h>

#include "conformance/checks.hpp"

namespace papilio::test {
namespace {

using ErrorCode::invalid_type;
using ErrorCode::invalid_value;
using enum Type;
using Words = std::initializer_list<std::string_view>;

testing::AssertionResult refused(ErrorCode code, Words words, const Layout& a, const Layout& b,
                                 const ConvolutionOptions& options = {}) {
  return fails(code, words, [&] { const ConvolutionPlan plan(device(), a, b, options); });
}

testing::AssertionResult refused(ErrorCode code, Words words, const Layout& x,
                                 const NttOptions& options = {}) {
  return fails(code, words, [&] { const NttPlan plan(device(), x, options); });
}

/// The same memory, seen with another layout from `offset` bytes on.
View<void> seen_as(Guarded& array, const Layout& layout, std::int64_t offset = 0) {
  return {static_cast<std::byte*>(array.view().data()) + offset, layout, device()};
}

TEST(ConvolutionPlanErrors, Shapes) {
  EXPECT_TRUE(
      refused(invalid_value, {"rank", "(5, 6, 7)", "(8, 9)"}, {float32, {5, 6, 7}}, {float32, {8, 9}}));
  EXPECT_TRUE(refused(invalid_value, {}, {float32, {50, 60}}, Layout(float32, {})));
  EXPECT_TRUE(refused(invalid_value, {"0"}, {float32, {0}}, Layout(float32, {7})));
  EXPECT_TRUE(refused(invalid_value, {"0"}, {float32, {5, 6}}, {float32, {7, 0}}));
  EXPECT_TRUE(refused(invalid_value, {"valid", "17", "19"}, {float32, {17, 5}}, {float32, {4, 19}},
                      {.mode = Mode::valid}));
}

TEST(ConvolutionPlanErrors, Axes) {
  const Layout a(float32, {17, 50});
  const Layout b(float32, {19, 6});
  for (const std::int64_t axis :
       {std::int64_t{2}, std::int64_t{-3}, std::numeric_limits<std::int64_t>::min()}) {
    EXPECT_TRUE(refused(invalid_value, {"ax", std::to_string(axis)}, a, b, {.axes = {0, axis}}));
  }
  EXPECT_TRUE(refused(invalid_value, {"ax"}, a, a, {.axes = {1, -1}}));
  EXPECT_TRUE(refused(invalid_value, {"17", "19"}, a, b, {.axes = {1}}));
  EXPECT_TRUE(refused(invalid_value, {"0"}, {float32, {0, 0}}, {float32, {1, 3}}, {.axes = {1}}));
}

TEST(ConvolutionPlanErrors, Windows) {
  const Layout x(float32, {17, 50});
  EXPECT_TRUE(refused(invalid_value, {"window", "1", "2"}, x, x, {.window = {{0, 5}}}));
  EXPECT_TRUE(refused(invalid_value, {"window", "1", "2"}, x, x, {.axes = {0}, .window = {{0, 5}, {0, 5}}}));
  for (const Mode mode : {Mode::same, Mode::valid}) {
    EXPECT_TRUE(refused(invalid_value, {"window", "full"}, x, x, {.mode = mode, .window = {{0, 5}, {0, 5}}}));
  }
}

TEST(ConvolutionPlanErrors, Fills) {
  const Layout floats(float32, {7});
  const Layout integers(int32, {7});
  EXPECT_TRUE(refused(invalid_type, {"complex"}, floats, floats,
                      {.boundary = Boundary::constant, .fill = std::complex(1.0, 2.0)}));
  for (const double fill : {0.5, static_cast<double>(nan), static_cast<double>(infinity)}) {
    EXPECT_TRUE(refused(invalid_type, {"integer"}, integers, integers,
                        {.boundary = Boundary::constant, .fill = fill}))
        << fill;
  }
}

TEST(ConvolutionPlanErrors, AResultTooLargeToIndex) {
  EXPECT_TRUE(refused(invalid_value, {}, {float32, {1LL << 40, 1}}, {float32, {1, 1LL << 40}}));
}

TEST(ConvolutionPlanErrors, AnEmptyBatchOfArraysTooLargeToIndex) {
  const Layout huge(int8, {0, std::numeric_limits<std::int64_t>::max()});
  const Layout small(int8, {1, 18});
  EXPECT_TRUE(refused(invalid_value, {"a has shape", "2^48"}, huge, small, {.axes = {1}}));
  EXPECT_TRUE(refused(invalid_value, {"b has shape", "2^48"}, small, huge, {.axes = {1}}));
}

TEST(ConvolutionPlanErrors, Types) {
  const Layout floats(float32, {7});
  const Layout integers(int32, {7});
  for (const Type type : {float16, float64, int64}) {
    EXPECT_TRUE(refused(invalid_type, {"dtype", name_of(type)}, {complex64, {7}}, floats, {.dtype = type}));
    EXPECT_TRUE(
        refused(invalid_type, {"dtype", name_of(type)}, integers, Layout(complex128, {7}), {.dtype = type}));
  }
  EXPECT_TRUE(refused(invalid_type, {"dtype", "int64"}, floats, integers, {.dtype = int64}));
  EXPECT_TRUE(refused(invalid_type, {"dtype", "bool"}, floats, floats, {.dtype = boolean}));
}

TEST(ConvolutionPlanErrors, OptionsOutOfRange) {
  const Layout floats(float32, {7});
  EXPECT_TRUE(refused(invalid_value, {"mode", "77"}, floats, floats, {.mode = static_cast<Mode>(77)}));
  EXPECT_TRUE(refused(invalid_value, {"method", "77"}, floats, floats,
                      {.method = static_cast<ConvolutionMethod>(77)}));
  EXPECT_TRUE(
      refused(invalid_value, {"boundary", "77"}, floats, floats, {.boundary = static_cast<Boundary>(77)}));
  EXPECT_TRUE(refused(invalid_value, {"nan", "77"}, floats, floats, {.nan = static_cast<NanPolicy>(77)}));
  EXPECT_TRUE(refused(invalid_value, {"subnormals", "77"}, floats, floats,
                      {.subnormals = static_cast<Subnormals>(77)}));
  EXPECT_TRUE(refused(invalid_type, {"77"}, floats, floats, {.dtype = static_cast<Type>(77)}));
}

TEST(ExactErrors, OptionsThatDoNotGoTogether) {
  const Layout floats(float32, {7});
  const Layout integers(int32, {7});
  EXPECT_TRUE(refused(invalid_value, {"exact", "interpolate"}, floats, floats,
                      {.nan = NanPolicy::interpolate, .exact = true}));
  for (const Rounding rounding : {Rounding::up, Rounding::down, Rounding::zero}) {
    EXPECT_TRUE(refused(invalid_value, {"rounding", "exact"}, floats, floats, {.rounding = rounding}));
    EXPECT_TRUE(refused(invalid_value, {"rounding", "exact"}, integers, floats, {.rounding = rounding}));
  }
  for (const Rounding rounding : {Rounding::up, Rounding::down}) {
    EXPECT_TRUE(refused(invalid_value, {"rounding", "flush"}, floats, floats,
                        {.exact = true, .rounding = rounding, .subnormals = Subnormals::flush}));
  }
  EXPECT_TRUE(refused(invalid_value, {"rounding", "77"}, floats, floats,
                      {.exact = true, .rounding = static_cast<Rounding>(77)}));
  EXPECT_TRUE(refused(invalid_type, {"dtype", "int64"}, floats, integers, {.exact = true, .dtype = int64}));
}

TEST(ExactErrors, Limbs) {
  const Layout integers(int32, {7});
  for (const int limbs : {-1, 4})
    EXPECT_TRUE(
        refused(invalid_value, {"limbs", std::to_string(limbs)}, integers, integers, {.limbs = limbs}));
  for (const Type type : {int64, float64})
    EXPECT_TRUE(
        refused(invalid_value, {"limbs", name_of(type)}, integers, integers, {.dtype = type, .limbs = 2}));
  EXPECT_TRUE(refused(invalid_type, {"limbs", "integer"}, integers, Layout(float32, {7}),
                      {.exact = true, .limbs = 2}));
  const std::vector<std::int64_t> ones(max_rank, 1);
  const Layout deepest(int32, Extents(std::span(ones)));
  EXPECT_TRUE(refused(invalid_value, {"limbs", "31"}, deepest, deepest, {.limbs = 1}));
}

TEST(ExactErrors, AnIntegerFillThatNoFloatHolds) {
  for (const Type type : {float64, complex64}) {
    const Layout floats(type, {7});
    EXPECT_TRUE(
        refused(invalid_value, {"9007199254740993"}, floats, floats,
                {.boundary = Boundary::constant, .fill = (std::int64_t{1} << 53) + 1, .exact = true}));
  }
}

TEST(InterpolationErrors, AKernelWhoseSumIsZeroOrNotFinite) {
  const Array values = Random(1).array(float32, {2, 50});
  Guarded a(device(), values);
  // The first row of each is sound. The last sum is zero only if no term is lost.
  for (const std::vector<Real>& row :
       {std::vector<Real>{1, -2, 1, 0}, {1, nan, 1, 0}, {1, infinity, 1, 0}, {0x1p30, 1, -0x1p30, -1}}) {
    Guarded b(device(), Array(float32, {2, 4}, {1, 2, 3, 4, row[0], row[1], row[2], row[3]}));
    for (const ConvolutionMethod method : forced_methods) {
      const ConvolutionOptions options{
          .mode = Mode::same, .axes = {1}, .nan = NanPolicy::interpolate, .method = method};
      const ConvolutionPlan plan(device(), a.layout(), b.layout(), options);
      Guarded out(device(), values);
      EXPECT_TRUE(
          fails(invalid_value, {"interpolate", "sum"}, [&] { plan.run(a.view(), b.view(), out.view()); }));
      EXPECT_TRUE(identical(out.read(), values));
      EXPECT_TRUE(fails(invalid_value, {"interpolate", "sum"},
                        [&] { const Convolver made(device(), a.layout(), b.view(), options); }));
    }
  }
}

class ConvolutionRunErrors : public testing::Test {
 protected:
  testing::AssertionResult run_fails(ErrorCode code, Words words, const View<void>& first,
                                     const View<void>& second, const View<void>& result,
                                     const RunOptions& options = {}) {
    const Array before = out.read();
    testing::AssertionResult failed = fails(code, words, [&] { plan.run(first, second, result, options); });
    EXPECT_TRUE(identical(out.read(), before));
    EXPECT_TRUE(identical(a.read(), values));
    return failed;
  }

  Array values = Random(1).array(float32, {130, 140});
  Guarded a{device(), values};
  Guarded b{device(), Random(2).array(float32, {135, 141})};
  Guarded out{device(), values.layout()};
  ConvolutionPlan plan{
      device(), a.layout(), b.layout(), {.mode = Mode::same, .method = ConvolutionMethod::transform}};
};

TEST_F(ConvolutionRunErrors, ArraysThatAreNotThoseOfThePlan) {
  const Layout smaller(float32, {129, 140});
  const Layout integers(int32, values.shape());
  EXPECT_TRUE(run_fails(invalid_value, {"129", "130"}, seen_as(a, smaller), b.view(), out.view()));
  EXPECT_TRUE(run_fails(invalid_value, {"129", "135"}, a.view(), seen_as(b, smaller), out.view()));
  EXPECT_TRUE(run_fails(invalid_value, {"out", "129", "130"}, a.view(), b.view(), seen_as(out, smaller)));
  EXPECT_TRUE(run_fails(invalid_type, {"int32", "float32"}, seen_as(a, integers), b.view(), out.view()));
  EXPECT_TRUE(
      run_fails(invalid_type, {"out", "int32", "float32"}, a.view(), b.view(), seen_as(out, integers)));
}

TEST_F(ConvolutionRunErrors, NullPointers) {
  const View<void> null(nullptr, values.layout(), device());
  EXPECT_TRUE(run_fails(invalid_value, {"null"}, null, b.view(), out.view()));
  EXPECT_TRUE(run_fails(invalid_value, {"null"}, a.view(), b.view(), null));
}

TEST_F(ConvolutionRunErrors, OutputsThatOverlap) {
  for (const Extents& strides : {Extents{0, 1}, Extents{1, 1}, Extents{139, 1}, Extents{3, 2}}) {
    const View<void> folded = seen_as(out, {float32, values.shape(), strides});
    EXPECT_TRUE(run_fails(invalid_value, {"out", "overlap"}, a.view(), b.view(), folded))
        << to_string(strides);
  }
  EXPECT_TRUE(run_fails(invalid_value, {"out", "overlap"}, a.view(), b.view(), a.view()));
  const View<void> end_of_b = seen_as(b, {float32, values.shape(), {-140, -1}}, 4 * (b.layout().size() - 1));
  EXPECT_TRUE(run_fails(invalid_value, {"out", "overlap"}, a.view(), b.view(), end_of_b));
}

TEST_F(ConvolutionRunErrors, AWorkspaceThatIsTooSmall) {
  ASSERT_GT(plan.workspace_bytes(), 1);
  GuardedWorkspace workspace(device(), plan.workspace_bytes() - 1);
  EXPECT_TRUE(run_fails(invalid_value, {"workspace", std::to_string(plan.workspace_bytes())}, a.view(),
                        b.view(), out.view(), {.workspace = workspace.bytes()}));
}

TEST_F(ConvolutionRunErrors, OfAConvolver) {
  const auto making_fails = [&](Words words, const View<void>& kernel) {
    return fails(invalid_value, words, [&] { const Convolver made(device(), a.layout(), kernel); });
  };
  EXPECT_TRUE(making_fails({"null"}, {nullptr, b.layout(), device()}));
  EXPECT_TRUE(making_fails({"rank"}, seen_as(b, {float32, {9}})));

  const Convolver convolver(device(), a.layout(), b.view(),
                            {.mode = Mode::same, .method = ConvolutionMethod::transform});
  const Array before = out.read();
  const Layout smaller(float32, {129, 140});
  GuardedWorkspace workspace(device(), 1);
  EXPECT_TRUE(fails(invalid_value, {"129", "130"}, [&] { convolver.run(seen_as(a, smaller), out.view()); }));
  EXPECT_TRUE(fails(invalid_value, {"out", "129"}, [&] { convolver.run(a.view(), seen_as(out, smaller)); }));
  EXPECT_TRUE(fails(invalid_type, {"int32"},
                    [&] { convolver.run(seen_as(a, {int32, values.shape()}), out.view()); }));
  EXPECT_TRUE(fails(invalid_value, {"overlap"}, [&] { convolver.run(out.view(), out.view()); }));
  EXPECT_TRUE(fails(invalid_value, {"workspace"},
                    [&] { convolver.run(a.view(), out.view(), {.workspace = workspace.bytes()}); }));
  EXPECT_TRUE(identical(out.read(), before));
}

TEST(NttPlanErrors, Shapes) {
  EXPECT_TRUE(refused(invalid_value, {"1000", "power of two"}, {uint64, {1000}}));
  EXPECT_TRUE(refused(invalid_value, {"12", "power of two"}, {uint64, {12, 16}}, NttOptions{.axis = 0}));
  EXPECT_TRUE(refused(invalid_value, {"12"}, {uint64, {0, 12}}));
  EXPECT_TRUE(refused(invalid_value, {"0"}, {uint64, {4, 0}}));
  EXPECT_TRUE(refused(invalid_value, {"axis"}, {uint64, {}}));
  EXPECT_TRUE(refused(invalid_value, {"goldilocks"}, {uint64, {1LL << 33}}));
  for (const int axis : {2, -3, std::numeric_limits<int>::min()}) {
    EXPECT_TRUE(
        refused(invalid_value, {"axis", std::to_string(axis)}, {uint64, {4, 4}}, NttOptions{.axis = axis}));
  }
}

TEST(NttPlanErrors, TypesFieldsAndOptions) {
  for (const Type type : {float16, float32, float64, complex128}) {
    EXPECT_TRUE(refused(invalid_type, {name_of(type)}, {type, {16}}));
  }
  EXPECT_TRUE(
      fails(invalid_value, {"silverlocks", "goldilocks-plonky2"}, [] { Field::named("silverlocks"); }));
  const Layout x(uint64, {16});
  EXPECT_TRUE(refused(invalid_value, {"in_order", "77"}, x, NttOptions{.in_order = static_cast<Order>(77)}));
  EXPECT_TRUE(
      refused(invalid_value, {"out_order", "77"}, x, NttOptions{.out_order = static_cast<Order>(77)}));
  EXPECT_TRUE(
      refused(invalid_value, {"directions", "77"}, x, NttOptions{.directions = static_cast<Directions>(77)}));
}

class NttRunErrors : public testing::Test {
 protected:
  testing::AssertionResult run_fails(ErrorCode code, Words words, const View<void>& in,
                                     const View<void>& out) {
    testing::AssertionResult failed = fails(code, words, [&] { plan.forward(in, out); });
    EXPECT_TRUE(identical(memory.read(), values));
    return failed;
  }

  Array values = Random(1).array(uint64, {512});
  Guarded memory{device(), values};
  Layout layout{uint64, {16, 16}};
  View<void> first = seen_as(memory, layout);
  View<void> second = seen_as(memory, layout, 2048);
  NttPlan plan{device(), layout, {.directions = Directions::forward}};
};

TEST_F(NttRunErrors, ArraysThatAreNotThoseOfThePlan) {
  EXPECT_TRUE(run_fails(invalid_value, {"13", "16"}, seen_as(memory, {uint64, {13, 16}}), second));
  EXPECT_TRUE(run_fails(invalid_value, {"out", "13", "16"}, second, seen_as(memory, {uint64, {13, 16}})));
  EXPECT_TRUE(run_fails(invalid_type, {"uint32", "uint64"}, seen_as(memory, {uint32, {16, 16}}), second));
  EXPECT_TRUE(
      run_fails(invalid_type, {"out", "uint32", "uint64"}, second, seen_as(memory, {uint32, {16, 16}})));
  EXPECT_TRUE(run_fails(invalid_value, {"null"}, {nullptr, layout, device()}, second));
}

TEST_F(NttRunErrors, OverlapsOtherThanInPlace) {
  EXPECT_TRUE(run_fails(invalid_value, {"overlap"}, first, seen_as(memory, layout, 8)));
  EXPECT_TRUE(run_fails(invalid_value, {"overlap"}, first, seen_as(memory, layout, 2040)));
  EXPECT_TRUE(run_fails(invalid_value, {"overlap"}, first, seen_as(memory, {uint64, {16, 16}, {1, 16}})));
  const View<void> folded = seen_as(memory, {uint64, {16, 16}, {8, 1}});
  EXPECT_TRUE(run_fails(invalid_value, {"overlap"}, second, folded));
  EXPECT_TRUE(run_fails(invalid_value, {"overlap"}, folded, folded));
  EXPECT_NO_THROW(plan.forward(first, second));
  device().synchronize();
}

TEST_F(NttRunErrors, ADirectionThatWasNotPrepared) {
  EXPECT_TRUE(fails(invalid_value, {"inverse"}, [&] { plan.inverse(first, second); }));
  const NttPlan inverse(device(), layout, {.directions = Directions::inverse});
  EXPECT_TRUE(fails(invalid_value, {"forward"}, [&] { inverse.forward(first, second); }));
}

}  // namespace
}  // namespace papilio::test
