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
  EXPECT_TRUE(refused(invalid_value, {"3", "2"}, {float32, {5, 6, 7}}, {float32, {5, 6, 7}}));
  EXPECT_TRUE(refused(invalid_value, {}, {float32, {50, 60}}, Layout(float32, {17})));
  EXPECT_TRUE(refused(invalid_value, {"0"}, {float32, {0}}, Layout(float32, {7})));
  EXPECT_TRUE(refused(invalid_value, {"0"}, {float32, {5, 6}}, {float32, {7, 0}}));
  EXPECT_TRUE(refused(invalid_value, {"valid", "17", "19"}, {float32, {17, 5}}, {float32, {4, 19}},
                      {.mode = Mode::valid}));
}

TEST(ConvolutionPlanErrors, AResultTooLargeToIndex) {
  EXPECT_TRUE(refused(invalid_value, {}, {float32, {1LL << 40, 1}}, {float32, {1, 1LL << 40}}));
}

TEST(ConvolutionPlanErrors, Types) {
  const Layout floats(float32, {7});
  const Layout integers(int32, {7});
  for (const Type type : {float16, complex64, complex128}) {
    EXPECT_TRUE(refused(invalid_type, {name_of(type)}, {type, {7}}, floats));
    EXPECT_TRUE(refused(invalid_type, {name_of(type)}, floats, Layout(type, {7})));
    EXPECT_TRUE(refused(invalid_type, {name_of(type)}, floats, floats, {.dtype = type}));
    EXPECT_TRUE(refused(invalid_type, {name_of(type)}, integers, integers, {.dtype = type}));
  }
  EXPECT_TRUE(refused(invalid_type, {"dtype", "int64"}, floats, integers, {.dtype = int64}));
  EXPECT_TRUE(refused(invalid_type, {"dtype", "bool"}, floats, floats, {.dtype = boolean}));
}

TEST(ConvolutionPlanErrors, IntegersHaveNoTransform) {
  const Layout integers(int32, {7});
  EXPECT_TRUE(refused(invalid_value, {"method", "direct"}, integers, integers,
                      {.method = ConvolutionMethod::transform}));
}

TEST(ConvolutionPlanErrors, OptionsOutOfRange) {
  const Layout floats(float32, {7});
  EXPECT_TRUE(refused(invalid_value, {"mode", "77"}, floats, floats, {.mode = static_cast<Mode>(77)}));
  EXPECT_TRUE(refused(invalid_value, {"method", "77"}, floats, floats,
                      {.method = static_cast<ConvolutionMethod>(77)}));
  EXPECT_TRUE(refused(invalid_type, {"77"}, floats, floats, {.dtype = static_cast<Type>(77)}));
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
