// Bad input to fields, transforms, extensions and products gets the right code, and a message with its
// numbers.
#include <gtest/gtest.h>

#include "conformance/field_checks.hpp"

namespace papilio::test {
namespace {

using ErrorCode::invalid_type;
using ErrorCode::invalid_value;
using enum Type;
using Words = std::initializer_list<std::string_view>;

testing::AssertionResult no_ntt(ErrorCode code, Words words, const Layout& x, const NttOptions& options) {
  return fails(code, words, [&] { const NttPlan plan(device(), x, options); });
}

testing::AssertionResult no_lde(ErrorCode code, Words words, const Layout& x, std::int64_t blowup,
                                const LdeOptions& options = {}) {
  return fails(code, words, [&] { const LdePlan plan(device(), x, blowup, options); });
}

template <class Modulus>
testing::AssertionResult no_product(ErrorCode code, Words words, const Layout& a, const Layout& b,
                                    const Modulus& modulus, const PolymulOptions& options = {}) {
  return fails(code, words, [&] { const PolymulPlan plan(device(), a, b, modulus, options); });
}

/// Memory that no refused call may change.
class Untouched : public testing::Test {
 protected:
  void TearDown() override { EXPECT_TRUE(identical(memory_.read(), values_)); }

  View<void> at(std::int64_t word, const Layout& layout) {
    return {static_cast<std::uint64_t*>(memory_.view().data()) + word, layout, device()};
  }
  View<void> at(std::int64_t word, std::int64_t length) { return at(word, Layout(uint64, {length})); }

  Field babybear = Field::named("babybear");
  Field bn254 = Field::named("bn254");
  Field list = Field::named("17,97,193");

 private:
  Array values_ = Random(1).array(uint64, {512});
  Guarded memory_{device(), values_};
};

using FieldErrors = Untouched;

TEST_F(FieldErrors, TextThatIsNoNumber) {
  for (const char* text : {"", "0x", "12a", "-5", "1.5", "0xg"}) {
    EXPECT_TRUE(fails(invalid_value, {text}, [&] { Uint256::parse(text); })) << text;
  }
  for (const std::string& text : {"0x1" + std::string(64, '0'), std::string(78, '9')}) {
    EXPECT_TRUE(fails(invalid_value, {"256"}, [&] { Uint256::parse(text); })) << text;
  }
}

TEST_F(FieldErrors, ANegativeNumberIsNotTakenForALargeOne) {
  EXPECT_TRUE(fails(invalid_value, {"-1", "residue"}, [] { const NttOptions options{.shift = {-1}}; }));
  static_assert(Uint256(7) == Uint256(7U));
}

TEST_F(FieldErrors, NumbersThatAreNoPrimes) {
  // Among them a Carmichael number, and strong pseudoprimes to the first 4, 9, 12 and 13 prime bases.
  for (const char* text : {"0", "1", "4", "561", "3215031751", "4294967297", "3825123056546413051",
                           "18446744073709551615", "318665857834031151167461", "3317044064679887385961981"}) {
    EXPECT_TRUE(fails(invalid_value, {text, "prime"}, [&] { Field::of(number(text)); })) << text;
    EXPECT_TRUE(fails(invalid_value, {text, "prime"}, [&] { Field::named(text); })) << text;
  }
  EXPECT_TRUE(fails(invalid_value, {"255"}, [] { Field::of(prime_above(255, 1)); }));
}

TEST_F(FieldErrors, Lists) {
  EXPECT_TRUE(fails(invalid_value, {}, [] { Field::of_list({}); }));
  EXPECT_TRUE(fails(invalid_value, {"91", "prime"}, [] { Field::named("17,91"); }));
  EXPECT_TRUE(fails(invalid_value, {}, [] { Field::named("17,,97"); }));
  for (const Uint256& prime : {prime_above(62, 1), Uint256(goldilocks.modulus), prime_above(64, 1)}) {
    EXPECT_TRUE(fails(invalid_value, {decimal(prime), "62"}, [&] { Field::named("17," + decimal(prime)); }));
  }
  EXPECT_TRUE(fails(invalid_value, {"index", "3"}, [&] { static_cast<void>(list.modulus(3)); }));
  EXPECT_TRUE(fails(invalid_value, {"index", "7"}, [&] { static_cast<void>(babybear.shift(7)); }));
}

TEST_F(FieldErrors, OrdersThatHaveNoRoot) {
  for (const std::int64_t order : {0, -4, 7}) {
    EXPECT_TRUE(fails(invalid_value, {std::to_string(order)},
                      [&] { static_cast<void>(babybear.root_of_unity(order)); }));
  }
  EXPECT_TRUE(
      fails(invalid_value, {"babybear", "27"}, [&] { static_cast<void>(babybear.root_of_unity(1 << 28)); }));
}

TEST_F(FieldErrors, Operands) {
  const auto no_sum = [](ErrorCode code, Words words, const Field& field, const View<void>& a,
                         const View<void>& b, const View<void>& out) {
    return fails(code, words, [&] { field.add(device(), a, b, out); });
  };
  const View<void> x = at(0, 13);
  EXPECT_TRUE(no_sum(invalid_value, {"13", "14"}, babybear, x, at(100, 14), at(200, 13)));
  EXPECT_TRUE(no_sum(invalid_value, {"out", "13", "14"}, babybear, x, x, at(200, 14)));
  EXPECT_TRUE(no_sum(invalid_value, {"overlap"}, babybear, x, x, at(1, 13)));
  EXPECT_TRUE(no_sum(invalid_value, {"overlap"}, babybear, x, at(100, 1), at(100, 13)));
  EXPECT_TRUE(no_sum(invalid_value, {"13", "3"}, list, x, x, at(200, 13)));
  EXPECT_TRUE(no_sum(invalid_value, {"13", "4"}, bn254, x, x, at(200, 13)));
  EXPECT_TRUE(no_sum(invalid_type, {"float64"}, babybear, x, at(100, Layout(float64, {13})), at(200, 13)));
  EXPECT_TRUE(no_sum(invalid_type, {"uint16"}, babybear, x, x, at(200, Layout(uint16, {13}))));
  EXPECT_TRUE(
      no_sum(invalid_type, {"int64"}, Field::named("goldilocks"), x, x, at(200, Layout(int64, {13}))));
  EXPECT_TRUE(fails(invalid_type, {"float64"},
                    [&] { babybear.pow(device(), x, at(100, Layout(float64, {13})), at(200, 13)); }));
}

TEST_F(FieldErrors, LengthsThatHaveNoNegacyclicRoot) {
  for (const std::int64_t length :
       std::initializer_list<std::int64_t>{0, -4, 7, 1 << 27, std::int64_t{1} << 62})
    EXPECT_TRUE(fails(invalid_value, {}, [&] { static_cast<void>(babybear.negacyclic_root(length)); }))
        << length;
  EXPECT_TRUE(fails(invalid_value, {}, [] { static_cast<void>(Field::of(2).negacyclic_root(1)); }));
  EXPECT_TRUE(fails(invalid_value, {"index", "3"}, [&] { static_cast<void>(list.negacyclic_root(4, 3)); }));
}

TEST_F(FieldErrors, Addends) {
  const View<void> x = at(0, 13);
  const auto refused = [&](ErrorCode code, Words words, const View<void>& c, const View<void>& out) {
    return fails(code, words, [&] { babybear.mul_add(device(), x, x, c, out); });
  };
  EXPECT_TRUE(refused(invalid_value, {"13", "14"}, at(100, 14), at(200, 13)));
  EXPECT_TRUE(refused(invalid_value, {"out"}, at(100, Layout(uint64, {2, 13})), at(200, 13)));
  EXPECT_TRUE(refused(invalid_value, {"overlap"}, at(100, 13), at(101, 13)));
  EXPECT_TRUE(refused(invalid_type, {"float64"}, at(100, Layout(float64, {13})), at(200, 13)));
}

TEST_F(FieldErrors, DotProducts) {
  const View<void> x = at(0, Layout(uint64, {3, 4}));
  const auto refused = [&](ErrorCode code, Words words, const Field& field, const View<void>& b, int axis,
                           const View<void>& out) {
    return fails(code, words, [&] { field.dot(device(), x, b, axis, out); });
  };
  EXPECT_TRUE(refused(invalid_value, {"axis", "2"}, babybear, x, 2, at(200, 3)));
  EXPECT_TRUE(refused(invalid_value, {"axis"}, babybear, x, -3, at(200, 3)));
  EXPECT_TRUE(refused(invalid_value, {"axis"}, list, x, 0, at(200, 4)));
  EXPECT_TRUE(refused(invalid_value, {"axis"}, bn254, x, 1, at(200, 4)));
  EXPECT_TRUE(refused(invalid_value, {"4", "5"}, babybear, at(100, 5), 1, at(200, 3)));
  EXPECT_TRUE(refused(invalid_value, {"out", "3", "4"}, babybear, x, 1, at(200, 4)));
  EXPECT_TRUE(refused(invalid_value, {"overlap"}, babybear, at(100, 4), 0, at(100, 4)));
  EXPECT_TRUE(refused(invalid_type, {"float64"}, babybear, at(100, Layout(float64, {4})), 1, at(200, 3)));
}

TEST_F(FieldErrors, Powers) {
  const auto refused = [&](ErrorCode code, Words words, const Field& field, const View<void>& x,
                           std::int64_t n, const View<void>& out) {
    return fails(code, words, [&] { field.powers(device(), x, n, out); });
  };
  const Layout table(uint64, {2, 7});
  EXPECT_TRUE(refused(invalid_value, {"-7"}, babybear, at(0, 2), -7, at(200, table)));
  EXPECT_TRUE(refused(invalid_value, {"out", "7", "8"}, babybear, at(0, 2), 8, at(200, table)));
  EXPECT_TRUE(refused(invalid_value, {"overlap"}, babybear, at(0, 2), 7, at(0, table)));
  EXPECT_TRUE(refused(invalid_value, {"2", "3"}, list, at(0, 2), 7, at(200, table)));
  EXPECT_TRUE(refused(invalid_type, {"float64"}, babybear, at(0, Layout(float64, {2})), 7, at(200, table)));
}

using NttOptionErrors = Untouched;

TEST_F(NttOptionErrors, LengthsBeyondTheField) {
  EXPECT_TRUE(no_ntt(invalid_value, {"babybear", "27"}, {uint32, {1 << 28}}, {.field = babybear}));
  EXPECT_TRUE(no_ntt(invalid_value, {"babybear", "negacyclic"}, {uint32, {1 << 27}},
                     {.field = babybear, .negacyclic = true}));
  EXPECT_TRUE(no_ntt(invalid_value, {"17", "32"}, {uint32, {3, 32}}, {.field = list}));
  EXPECT_TRUE(no_ntt(invalid_value, {"2"}, {uint32, {1}}, {.field = Field::of(2), .negacyclic = true}));
}

TEST_F(NttOptionErrors, RootsOfAnotherOrder) {
  const Field field = Field::of(97);
  EXPECT_TRUE(no_ntt(invalid_value, {"root", "194"}, {uint32, {8}}, {.field = field, .root = {194}}));
  // Modulo 97, 22 has order 4, 33 has order 8, 8 has order 16 and 5 has order 96.
  for (const std::uint64_t root : {1, 22, 8, 5}) {
    EXPECT_TRUE(no_ntt(invalid_value, {"root", std::to_string(root), "8"}, {uint32, {8}},
                       {.field = field, .root = {root}}));
  }
  EXPECT_TRUE(no_ntt(invalid_value, {"root", "33", "16"}, {uint32, {8}},
                     {.field = field, .root = {33}, .negacyclic = true}));
  EXPECT_TRUE(no_ntt(invalid_value, {"root", "96"}, {uint32, {1}}, {.field = field, .root = {96}}));
  EXPECT_TRUE(no_ntt(invalid_value, {"root", "16", "97"}, {uint32, {3, 2}}, {.field = list, .root = {16}}));
  EXPECT_TRUE(no_ntt(invalid_value, {"root", "12345"}, {uint64, {8, 4}}, {.field = bn254, .root = {12345}}));
}

TEST_F(NttOptionErrors, ShiftsOfZeroAndTheWrongCountOfNumbers) {
  EXPECT_TRUE(no_ntt(invalid_value, {"shift", "0"}, {uint64, {8}}, {.shift = {0}}));
  EXPECT_TRUE(no_ntt(invalid_value, {"shift", "97"}, {uint32, {3, 8}}, {.field = list, .shift = {97}}));
  EXPECT_TRUE(no_ntt(invalid_value, {"shift", "2", "3"}, {uint32, {3, 8}}, {.field = list, .shift = {5, 5}}));
  EXPECT_TRUE(no_ntt(invalid_value, {"root", "2"}, {uint64, {1}}, {.root = {1, 1}}));
}

TEST_F(NttOptionErrors, ShapesOfListsAndWideElements) {
  EXPECT_TRUE(no_ntt(invalid_value, {"3", "5"}, {uint32, {5, 8}}, {.field = list}));
  EXPECT_TRUE(no_ntt(invalid_value, {"axis"}, {uint32, {2, 8}}, {.field = Field::named("17,97"), .axis = 0}));
  EXPECT_TRUE(no_ntt(invalid_value, {"4", "16"}, {uint64, {8, 16}}, {.field = bn254}));
  EXPECT_TRUE(no_ntt(invalid_value, {"axis"}, {uint64, {4}}, {.field = bn254}));
  EXPECT_TRUE(no_ntt(invalid_value, {"axis", "1"}, {uint64, {8, 4}}, {.field = bn254, .axis = 1}));
  EXPECT_TRUE(no_ntt(invalid_type, {"uint32", "uint64"}, {uint32, {8, 4}}, {.field = bn254}));
}

TEST_F(NttOptionErrors, MethodsAndResultTypes) {
  EXPECT_TRUE(no_ntt(invalid_value, {"direct", "32768"}, {uint64, {1 << 15}}, {.method = NttMethod::direct}));
  EXPECT_TRUE(no_ntt(invalid_value, {"method", "77"}, {uint64, {8}}, {.method = static_cast<NttMethod>(77)}));
  for (const Type type : {uint32, int64, float64}) {
    EXPECT_TRUE(no_ntt(invalid_type, {name_of(type)}, {uint64, {8}}, {.dtype = type}));
  }
  EXPECT_TRUE(no_ntt(invalid_type, {"int32"}, {uint64, {8}},
                     {.field = Field::of(prime_above(31, 3)), .dtype = int32}));
  EXPECT_TRUE(no_ntt(invalid_type, {"uint16"}, {uint64, {8}}, {.field = Field::of(17), .dtype = uint16}));
  EXPECT_TRUE(no_ntt(invalid_type, {"int64"}, {uint64, {8, 4}}, {.field = bn254, .dtype = int64}));
}

TEST_F(NttOptionErrors, InPlaceWithAnotherWidth) {
  const NttPlan plan(device(), {uint64, {16}}, {.field = babybear, .directions = Directions::forward});
  EXPECT_TRUE(
      fails(invalid_value, {"overlap"}, [&] { plan.forward(at(0, 16), at(0, plan.result_layout())); }));
}

using LdeErrors = Untouched;

TEST_F(LdeErrors, Plans) {
  const Layout x(uint64, {16});
  for (const std::int64_t blowup : {0, -2, 3, 12}) {
    EXPECT_TRUE(no_lde(invalid_value, {"blowup", std::to_string(blowup)}, x, blowup));
  }
  EXPECT_TRUE(no_lde(invalid_value, {}, x, std::int64_t{1} << 62));
  EXPECT_TRUE(no_lde(invalid_value, {"babybear", "27"}, x, 1 << 24, {.field = babybear}));
  EXPECT_TRUE(no_lde(invalid_value, {"12", "power of two"}, {uint64, {12}}, 2));
  EXPECT_TRUE(no_lde(invalid_value, {"axis", "5"}, x, 2, {.axis = 5}));
  EXPECT_TRUE(no_lde(invalid_value, {"root", "4096", "32"}, x, 2, {.root = {4096}}));  // Its order is 16.
  EXPECT_TRUE(no_lde(invalid_value, {"shift", "0"}, x, 2, {.shift = {0}}));
  EXPECT_TRUE(no_lde(invalid_value, {"out_order", "77"}, x, 2, {.out_order = static_cast<Order>(77)}));
  EXPECT_TRUE(no_lde(invalid_type, {"float32"}, {float32, {16}}, 2));
}

TEST_F(LdeErrors, Runs) {
  const LdePlan plan(device(), {uint64, {16}}, 4);
  EXPECT_TRUE(fails(invalid_value, {"out", "32", "64"}, [&] { plan.run(at(0, 16), at(100, 32)); }));
  EXPECT_TRUE(fails(invalid_value, {"8", "16"}, [&] { plan.run(at(0, 8), at(100, 64)); }));
  EXPECT_TRUE(fails(invalid_value, {"overlap"}, [&] { plan.run(at(0, 16), at(0, 64)); }));
  EXPECT_TRUE(fails(invalid_value, {"overlap"}, [&] { plan.run(at(63, 16), at(0, 64)); }));
}

TEST_F(LdeErrors, Coefficients) {
  const View<void> in = at(0, 16);
  const View<void> out = at(100, 64);
  EXPECT_TRUE(no_lde(invalid_value, {"coefficients", "77"}, in.layout(), 4,
                     {.coefficients = static_cast<Coefficients>(77)}));
  for (const Coefficients use : {Coefficients::unused, Coefficients::given}) {
    const LdePlan plan(device(), in.layout(), 4, {.coefficients = use});
    EXPECT_TRUE(
        fails(invalid_value, {"coefficients"}, [&] { plan.run_with_coefficients(in, out, at(200, 16)); }));
    EXPECT_TRUE(fails(invalid_value, {"overlap"}, [&] { plan.run(in, at(0, 64)); }));
  }
  const LdePlan plan(device(), in.layout(), 4, {.coefficients = Coefficients::written});
  const auto refused = [&](ErrorCode code, Words words, const View<void>& coefficients) {
    return fails(code, words, [&] { plan.run_with_coefficients(in, out, coefficients); });
  };
  EXPECT_TRUE(fails(invalid_value, {"coefficients"}, [&] { plan.run(in, out); }));
  EXPECT_TRUE(refused(invalid_value, {"coefficients", "16", "64"}, at(200, 64)));
  EXPECT_TRUE(refused(invalid_type, {"coefficients", "uint32"}, at(200, Layout(uint32, {16}))));
  for (const std::int64_t word : {0, 15, 163}) EXPECT_TRUE(refused(invalid_value, {"overlap"}, at(word, 16)));
}

using PolymulErrors = Untouched;

TEST_F(PolymulErrors, Plans) {
  const Layout x(uint64, {13});
  const Uint256 ten = 10;
  for (const Uint256& modulus : {Uint256(0), Uint256(1), plus(two_to(64), 1)}) {
    EXPECT_TRUE(no_product(invalid_value, {decimal(modulus)}, x, x, modulus));
  }
  EXPECT_TRUE(no_product(invalid_value, {"13", "14"}, x, {uint64, {14}}, ten, {.wrap = Wrap::cyclic}));
  EXPECT_TRUE(no_product(invalid_value, {"wrap", "77"}, x, x, ten, {.wrap = static_cast<Wrap>(77)}));
  EXPECT_TRUE(no_product(invalid_value, {"17", "19"}, {uint64, {17, 5}}, {uint64, {19, 5}}, ten));
  EXPECT_TRUE(no_product(invalid_value, {"0"}, x, {uint64, {0}}, ten));
  EXPECT_TRUE(no_product(invalid_value, {"axis"}, {uint64, {}}, x, ten));
  EXPECT_TRUE(no_product(invalid_value, {"3", "5"}, {uint64, {5, 8}}, {uint64, {5, 8}}, list));
  EXPECT_TRUE(no_product(invalid_value, {}, {uint64, {3}}, {uint64, {1}}, list));
  EXPECT_TRUE(no_product(invalid_value, {"4", "13"}, x, x, bn254));
  EXPECT_TRUE(no_product(invalid_type, {"float64"}, x, {float64, {13}}, ten));
  EXPECT_TRUE(no_product(invalid_type, {"uint32"}, x, x, plus(two_to(32), 1), {.dtype = uint32}));
}

TEST_F(PolymulErrors, Runs) {
  const View<void> x = at(0, 100);
  const PolymulPlan plan(device(), x.layout(), x.layout(), two_to(64));
  EXPECT_TRUE(fails(invalid_value, {"out", "199", "200"}, [&] { plan.run(x, x, at(200, 200)); }));
  EXPECT_TRUE(fails(invalid_value, {"99", "100"}, [&] { plan.run(x, at(0, 99), at(200, 199)); }));
  EXPECT_TRUE(
      fails(invalid_value, {"overlap"}, [&] { plan.run(x, x, at(200, Layout(uint64, {199}, {0}))); }));
}

// The operands are too long for schoolbook sums, which may need no workspace.
TEST_F(PolymulErrors, AWorkspaceThatIsTooSmall) {
  Guarded x(device(), Array(uint64, {2000}));
  const PolymulPlan plan(device(), x.layout(), x.layout(), two_to(64));
  Guarded out(device(), plan.result_layout());
  ASSERT_GT(plan.workspace_bytes(), 1);
  GuardedWorkspace workspace(device(), plan.workspace_bytes() - 1);
  EXPECT_TRUE(fails(invalid_value, {"workspace", std::to_string(plan.workspace_bytes())},
                    [&] { plan.run(x.view(), x.view(), out.view(), {.workspace = workspace.bytes()}); }));
}

TEST_F(PolymulErrors, Multipliers) {
  const View<void> x = at(0, 13);
  const auto refused = [&](ErrorCode code, Words words, const View<void>& b, const Uint256& modulus,
                           Wrap wrap = Wrap::none) {
    return fails(code, words,
                 [&] { const Multiplier made(device(), x.layout(), b, modulus, {.wrap = wrap}); });
  };
  EXPECT_TRUE(refused(invalid_value, {"1"}, x, 1));
  EXPECT_TRUE(refused(invalid_value, {"0"}, at(100, 0), 10));
  EXPECT_TRUE(refused(invalid_value, {"13", "14"}, at(100, 14), 10, Wrap::cyclic));
  EXPECT_TRUE(refused(invalid_type, {"float64"}, at(100, Layout(float64, {13})), 10));
  const Multiplier multiplier(device(), x.layout(), x, two_to(64));
  EXPECT_TRUE(fails(invalid_value, {"out", "25", "26"}, [&] { multiplier.run(x, at(200, 26)); }));
  EXPECT_TRUE(fails(invalid_value, {"12", "13"}, [&] { multiplier.run(at(0, 12), at(200, 25)); }));
}

using BitReverseErrors = Untouched;

TEST_F(BitReverseErrors, ShapesTypesAndOverlaps) {
  const auto refused = [](ErrorCode code, Words words, const View<void>& in, const View<void>& out,
                          int axis = -1) {
    return fails(code, words, [&] { bit_reverse(device(), in, out, axis); });
  };
  EXPECT_TRUE(refused(invalid_value, {"12", "power of two"}, at(0, 12), at(100, 12)));
  EXPECT_TRUE(refused(invalid_value, {"axis", "5"}, at(0, 16), at(100, 16), 5));
  EXPECT_TRUE(refused(invalid_value, {"out", "16", "32"}, at(0, 16), at(100, 32)));
  EXPECT_TRUE(refused(invalid_type, {"uint64", "float64"}, at(0, 16), at(100, Layout(float64, {16}))));
  EXPECT_TRUE(refused(invalid_value, {"overlap"}, at(0, 16), at(1, 16)));
}

}  // namespace
}  // namespace papilio::test
