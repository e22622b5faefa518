// Goldilocks transforms over lengths, orders, batches, strides, types and edge values.
#include <gtest/gtest.h>

#include <bit>
#include <fstream>
#include <iterator>
#include <string>
#include <utility>

#include "conformance/checks.hpp"
#include "conformance/field_checks.hpp"

namespace papilio::test {
namespace {

constexpr std::uint64_t prime = goldilocks.modulus;

/// The parameter picks a row of a table, or is a seed. Its last two bits pick the orders.
class Ordered : public testing::TestWithParam<int> {
 protected:
  static int row() { return GetParam() / 4; }

  NttCall call{.in_order = GetParam() % 4 < 2 ? Order::natural : Order::bitrev,
               .out_order = GetParam() % 2 == 0 ? Order::natural : Order::bitrev};
  Random random{static_cast<std::uint64_t>(GetParam())};
};

/// Random words and their transform. The last one is kept, since four cases in a row ask for it.
const std::pair<Array, Array>& known_pair(const PrimeField& field, std::int64_t length) {
  static std::optional<std::pair<Array, Array>> pair;
  static std::string_view name;
  if (!pair || pair->first.size() != length || name != field.name) {
    const Array x = residues(field, Random(length).array(Type::uint64, {length}));
    pair.emplace(x, textbook_ntt(field, x));
    name = field.name;
  }
  return *pair;
}

using NttLengths = Ordered;

// Short lengths try both fields, in place and not. Long ones take turns.
TEST_P(NttLengths, MatchTheTextbookInBothDirections) {
  if (row() > scaled(22, 18)) GTEST_SKIP() << "slow on this device: set PAPILIO_TEST_SLOW=1";
  const int turns = row() <= scaled(16, 10) ? 4 : 1;
  for (int turn = 0; turn < turns; ++turn) {
    const PrimeField& field = (row() + (turn / 2)) % 2 == 0 ? goldilocks : goldilocks_plonky2;
    call.field = field;
    const auto& [x, spectrum] = known_pair(field, std::int64_t{1} << row());
    const Array in = reordered(x, call.in_order);
    const Array out = reordered(spectrum, call.out_order);
    call.inverse = false;
    call.in_place = (row() + GetParam() + turn) % 2 == 0;
    EXPECT_TRUE(transforms(in, out, call));
    call.inverse = true;
    call.in_place = !call.in_place;
    EXPECT_TRUE(transforms(out, in, call));
  }
}
INSTANTIATE_TEST_SUITE_P(, NttLengths, testing::Range(0, 4 * 23));

using NttLongLengths = Ordered;

TEST_P(NttLongLengths, MatchHornersRuleAndComeBack) {
  const bool quick = device().is_cpu() ? GetParam() == (4 * 23) + 1 : row() <= scaled(24, 0);
  if (!quick) PAPILIO_NEED_SLOW();
  const std::int64_t length = std::int64_t{1} << row();
  const Array x = residues(goldilocks, random.array(Type::uint64, {length}));
  const Array in = reordered(x, call.in_order);
  call.in_place = call.out_order == Order::bitrev;
  const Array out = run_ntt(in, call);
  for (int sample = 0; sample < 6; ++sample) {
    const std::int64_t k = sample == 0 ? length - 1 : random.between(0, length - 1);
    const std::uint64_t point = goldilocks.power(goldilocks.root_of_order(length), k);
    EXPECT_EQ(out.words()[call.out_order == Order::natural ? k : bit_reversed(k, length)],
              evaluate(goldilocks, x.words(), point))
        << "cell " << k;
  }
  call.inverse = true;
  EXPECT_TRUE(transforms(out, in, call));
}
INSTANTIATE_TEST_SUITE_P(, NttLongLengths, testing::Range(4 * 23, 4 * 28));

struct Batch {
  Extents shape;
  int axis;
};

// Counts on both sides of a vector's and a block's width, with the lines adjacent and interleaved.
const std::array batches{
    Batch{{1000, 1}, 1},     Batch{{333, 2}, -1},        Batch{{1031, 16}, -1}, Batch{{67, 256}, 1},
    Batch{{5, 4096}, -1},    Batch{{3, 65536}, -1},      Batch{{4, 1001}, 0},   Batch{{256, 3}, 0},
    Batch{{256, 67}, -2},    Batch{{4096, 16}, 0},       Batch{{65536, 9}, 0},  Batch{{3, 256, 5}, 1},
    Batch{{1, 4096, 1}, -2}, Batch{{2, 3, 16, 5, 2}, 2},
};

using NttBatches = Ordered;

TEST_P(NttBatches, KeepTheirLinesApart) {
  const Batch& batch = batches.at(row());
  const Array x = random.array(Type::uint64, batch.shape);
  call.axis = batch.axis;
  for (const bool inverse : {false, true}) {
    call.inverse = inverse;
    call.in_place = random.one_in(2);
    // Each direction costs a GPU its own kernels, so there the directions take turns.
    if (!device().is_cpu() && inverse != ((row() + GetParam()) % 2 == 0)) continue;
    EXPECT_TRUE(transforms(x, call));
  }
}
INSTANTIATE_TEST_SUITE_P(, NttBatches, testing::Range<int>(0, 4 * batches.size()));

using NttViews = Ordered;

TEST_P(NttViews, OfRandomRanksAxesAndStrides) {
  for (int trial = 0; trial < trials(12); ++trial) {
    const std::int64_t length = std::int64_t{1} << random.between(0, scaled(17, 14));
    const auto [shape, axis] = draw_shape(goldilocks, length, scaled(60000, 20000), random);
    call.field = random.one_in(2) ? goldilocks : goldilocks_plonky2;
    call.axis = axis;
    call.inverse = random.one_in(2);
    call.in_place = random.one_in(2);
    call.placement.seed = random.word();
    ASSERT_TRUE(transforms(random.array(Type::uint64, shape), call));
  }
}
INSTANTIATE_TEST_SUITE_P(, NttViews, testing::Range(0, 4 * 10));

using NttTypes = testing::TestWithParam<int>;

TEST_P(NttTypes, StandForTheirResidues) {
  const Type type = integer_types.at(GetParam());
  Random random(GetParam());
  for (const std::int64_t length : {1, 256, 65536}) {
    if (!device().is_cpu() && length != (GetParam() % 3 == 0 ? 65536 : 256)) continue;
    Array x = random.array(type, {3, length});
    x.set(0, lowest(type));
    x.set(1, highest(type));
    x.set(2, lowest(type) < 0 ? -1 : 0);
    EXPECT_TRUE(transforms(x, {.inverse = GetParam() % 2 == 1, .placement = {.seed = random.word()}}));
  }
}
INSTANTIATE_TEST_SUITE_P(, NttTypes, testing::Range<int>(0, integer_types.size()));

constexpr std::array<std::int64_t, 6> edge_lengths{1, 2, 16, 256, 4096, 65536};

class NttEdges : public Ordered {
 protected:
  Array edges() {
    const std::int64_t length = edge_lengths.at(row());
    return edge_lines(goldilocks, {std::clamp<std::int64_t>(scaled(200000, 30000) / length, 4, 500), length},
                      random);
  }
};

TEST_P(NttEdges, AsInputs) {
  call.inverse = (row() + GetParam()) % 2 == 0;
  EXPECT_TRUE(transforms(edges(), call));
}

// Random inputs all but never give a result within 2^32 of 0 or p, where a last reduction goes wrong.
TEST_P(NttEdges, AsOutputs) {
  call.inverse = (row() + GetParam()) % 2 == 0;
  EXPECT_TRUE(transforms_into(edges(), call));
}
INSTANTIATE_TEST_SUITE_P(, NttEdges, testing::Range<int>(0, 4 * edge_lengths.size()));

TEST(Ntt, AnEmptyBatchWritesNothing) {
  for (const Batch& batch : {Batch{{0, 16}, -1}, Batch{{16, 0}, 0}, Batch{{3, 0, 65536}, 2}}) {
    const Array empty(Type::uint64, batch.shape);
    EXPECT_TRUE(transforms(empty, empty, {.axis = batch.axis}));
    EXPECT_TRUE(transforms(empty, empty, {.axis = batch.axis, .inverse = true, .in_place = true}));
  }
}

TEST(Ntt, ThirtyTwoAxes) {
  Extents shape;
  for (std::size_t axis = 0; axis < max_rank; ++axis) shape.push_back(axis % 4 == 0 ? 2 : 1);
  shape[13] = 16;
  EXPECT_TRUE(transforms(Random(1).array(Type::uint64, shape), {.axis = 13, .placement = {.seed = 1}}));
}

TEST(Ntt, AnInputMayRepeatItsCells) {
  const Array fives(Type::uint64, {3, 256}, std::vector<Real>(768, 5));
  Guarded in(device(), fives, Layout(Type::uint64, fives.shape(), {0, 0}));
  Guarded out(device(), fives.layout());
  NttPlan(device(), in.layout(), {.directions = Directions::forward}).forward(in.view(), out.view());
  EXPECT_TRUE(identical(out.read(), textbook_ntt(goldilocks, fives)));
}

TEST(Ntt, OnePlanServesBothDirectionsAndHostArrays) {
  Random random(2);
  const Array x = residues(goldilocks, random.array(Type::uint64, {5, 4096}));
  const NttPlan plan(device(), x.layout(), {.out_order = Order::bitrev});
  EXPECT_EQ(plan.result_layout(), x.layout());
  EXPECT_FALSE(plan.describe().empty());
  Guarded host(Device(), x, random.strided(x.layout()));
  Guarded there(device(), x.layout());
  plan.forward(host.view(), there.view());
  plan.forward(host.view(), host.view());
  EXPECT_TRUE(identical(there.read(), reordered(textbook_ntt(goldilocks, x), Order::bitrev)));
  EXPECT_TRUE(identical(host.read(), there.read()));
  plan.inverse(there.view(), host.view());
  EXPECT_TRUE(identical(host.read(), x));
}

TEST(Ntt, OneCallTakesTheOrdersOfItsOwnInputAndOutput) {
  const Array x = residues(goldilocks, Random(3).array(Type::uint64, {256}));
  Guarded in(device(), x);
  Array host(Type::uint64, x.shape());
  const Buffer<std::uint64_t> spectrum = ntt<std::uint64_t>(in.view(), {.out_order = Order::bitrev});
  EXPECT_EQ(spectrum.device().name(), device().name());
  copy(spectrum, host.view());
  EXPECT_TRUE(identical(host, reordered(textbook_ntt(goldilocks, x), Order::bitrev)));
  copy(intt(spectrum, {.in_order = Order::bitrev}), host.view());
  EXPECT_TRUE(identical(host, x));
}

/// The quoted numbers of the "roots" list that follows the Goldilocks prime.
std::vector<std::uint64_t> published_roots(const std::string& json) {
  const std::size_t list = json.find('[', json.find('"' + std::to_string(prime) + '"'));
  std::vector<std::uint64_t> roots;
  for (std::size_t at = list; json.at(at) != ']'; at = json.find_first_of(",]", at + 1)) {
    roots.push_back(std::stoull(json.substr(json.find('"', at) + 1, 20)));
  }
  return roots;
}

using NttKnownAnswers = testing::TestWithParam<int>;

TEST_P(NttKnownAnswers, UseTheRootsThatPlonky3Publishes) {
  const std::string path = PAPILIO_TEST_VECTORS "/two_adic_root_tables.json";
  std::ifstream file(path);
  if (!file) GTEST_SKIP() << "there is no " << path;
  const std::vector<std::uint64_t> roots = published_roots({std::istreambuf_iterator<char>(file), {}});
  ASSERT_EQ(roots.size(), 33);
  // This ties the oracle, and through it every longer transform, to the table.
  for (int bits = 0; bits <= 32; ++bits)
    EXPECT_EQ(goldilocks.root_of_order(std::int64_t{1} << bits), roots[bits]);
  Array impulse(Type::uint64, {std::int64_t{1} << GetParam()});
  impulse.set(1, 1);
  EXPECT_EQ(run_ntt(impulse).words()[1], roots[GetParam()]);
}
INSTANTIATE_TEST_SUITE_P(, NttKnownAnswers, testing::Range(1, 19));

}  // namespace
}  // namespace papilio::test
