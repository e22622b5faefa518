// Each kind of group against a loop over its members.
#include <algorithm>
#include <cstring>
#include <functional>

#include "support.hpp"

namespace papilio::kernel_test {
namespace {

/// True about once in `rarity` times.
bool rarely(int rarity) { return random_below(rarity) == 0; }

/// Sums and products are exact, so that only the order of the members matters and not the grouping.
MemberInput random_input(i64 thread, int rarity) {
  MemberInput in{};
  for (auto& byte : *reinterpret_cast<unsigned char(*)[sizeof(Parcels)]>(&in.parcels)) byte = random_word();
  in.source = u32(random_word());
  // The first sub-groups are all on one side, all on the other, and split one to 31.
  in.side = thread < 32 || (thread < 96 ? thread == 95 : rarely(2));
  in.vote = rarely(rarity) != (rarity % 2 == 1);

  const Complex units[] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
  const float special[] = {0.0F, -0.0F, std::numeric_limits<float>::quiet_NaN()};
  const auto real = [&](int sign) {
    return rarely(8) ? special[random_below(3)] : float(sign * random_below(2000));
  };
  const u32 bit = rarely(rarity) ? 1U << random_below(32) : 0;
  in.operands = {.integer_sum = i32(random_word()),
                 .integer_min = i32(random_word()),
                 .unsigned_max = u32(random_word()),
                 .bit_and = ~bit,
                 .bit_or = bit,
                 .bit_xor = u32(random_word()),
                 .wide_product = random_word() | 1,
                 .float_sum = float(random_below(41) - 20),
                 .float_min = real(1),
                 .double_max = real(-1),
                 .half_max = Half(real(-1)),
                 .logical_and = !rarely(rarity),
                 .logical_or = rarely(rarity),
                 .complex_product = thread == 3 ? Complex{1, 2} : units[random_below(4)],
                 .composed = {u32(random_word() | 1), u32(random_word())}};
  return in;
}

Operands combine(const Operands& a, const Operands& b) {
  return {i32(u32(a.integer_sum) + b.integer_sum),
          std::min(a.integer_min, b.integer_min),
          std::max(a.unsigned_max, b.unsigned_max),
          a.bit_and & b.bit_and,
          a.bit_or | b.bit_or,
          a.bit_xor ^ b.bit_xor,
          a.wide_product * b.wide_product,
          a.float_sum + b.float_sum,
          extreme<false>(a.float_min, b.float_min),
          extreme<true>(a.double_max, b.double_max),
          extreme<true>(a.half_max, b.half_max),
          a.logical_and && b.logical_and,
          a.logical_or || b.logical_or,
          a.complex_product * b.complex_product,
          Compose{}(a.composed, b.composed)};
}

/// The name of the first field that differs, or nothing.
std::string difference(const Operands& a, const Operands& b, bool complete) {
#define PAPILIO_COMPARE(field) \
  if (!identical(a.field, b.field)) return #field
  PAPILIO_COMPARE(integer_sum);
  PAPILIO_COMPARE(composed.scale);
  PAPILIO_COMPARE(composed.offset);
  if (!complete) return "";
  PAPILIO_COMPARE(integer_min);
  PAPILIO_COMPARE(unsigned_max);
  PAPILIO_COMPARE(bit_and);
  PAPILIO_COMPARE(bit_or);
  PAPILIO_COMPARE(bit_xor);
  PAPILIO_COMPARE(wide_product);
  PAPILIO_COMPARE(float_sum);
  PAPILIO_COMPARE(float_min);
  PAPILIO_COMPARE(double_max);
  PAPILIO_COMPARE(half_max);
  if (a.logical_and != b.logical_and || a.logical_or != b.logical_or) return "a logical operation";
  const bool same_product = a.complex_product.real == b.complex_product.real &&
                            a.complex_product.imaginary == b.complex_product.imaginary;
  return same_product ? "" : "complex_product";
}

struct Launch {
  Kind kind;
  int threads;
  int amount;
  std::vector<MemberInput> inputs;
  std::vector<MemberOutput> outputs;
};

/// The threads in the group of `thread`, in order, or none if it takes no part.
std::vector<i64> members_of(const Launch& launch, i64 thread) {
  const Kind kind = launch.kind;
  const bool branches = kind == Kind::tangle || kind == Kind::opportunistic;
  if (branches && !launch.inputs[thread].side) return {};
  if (kind == Kind::fixed_8 && thread % launch.threads / 8 % 3 == 1) return {};

  const i64 span = kind == Kind::root               ? std::ssize(launch.inputs)
                   : kind >= Kind::small_work_group ? launch.threads
                   : kind == Kind::fixed_1          ? 1
                   : kind == Kind::fixed_8          ? 8
                                                    : 32;
  std::vector<i64> members;
  for (i64 other = thread / span * span; other < (thread / span + 1) * span; ++other) {
    if ((branches || kind == Kind::ballot) && launch.inputs[other].side != launch.inputs[thread].side)
      continue;
    // Any subset may meet, so long as its members agree on it.
    if (kind == Kind::opportunistic && (launch.outputs[thread].lanes >> other % 32 & 1) == 0) continue;
    members.push_back(other);
  }
  return members;
}

void check_members(const Launch& launch, const std::vector<i64>& members) {
  const i64 size = std::ssize(members);
  const auto input = [&](i64 rank) -> const MemberInput& { return launch.inputs[members[rank]]; };
  std::vector<Operands> inclusive{input(0).operands};
  i64 votes = 0;
  u32 lanes = 0;
  for (i64 rank = 0; rank < size; ++rank) {
    if (rank > 0) inclusive.push_back(combine(inclusive.back(), input(rank).operands));
    votes += input(rank).vote;
    lanes |= 1U << members[rank] % 32;
  }
  const Operands identity{0,         0x7fffffff,       0,    ~0U,   0,      0,     1, 0, HUGE_VALF,
                          -HUGE_VAL, Half(-HUGE_VALF), true, false, {1, 0}, {1, 0}};

  for (i64 rank = 0; rank < size; ++rank) {
    const MemberOutput& out = launch.outputs[members[rank]];
    ASSERT_EQ(out.size, size);
    ASSERT_EQ(out.local_index, rank);
    ASSERT_EQ(out.lanes, lanes);
    ASSERT_EQ(out.leader, rank == 0);
    ASSERT_EQ(out.neighbour, members[size - 1 - rank]);
    ASSERT_TRUE(out.any == (votes > 0) && out.all == (votes == size) && out.none == (votes == 0));

    const auto came_from = [&](const Parcels& parcels, i64 source) {
      const Parcels& sent = input(source >= 0 && source < size ? source : rank).parcels;
      if (!out.complete) return std::memcmp(&parcels.of_3, &sent.of_3, sizeof sent.of_3) == 0;
      return std::memcmp(&parcels, &sent, sizeof sent) == 0;
    };
    ASSERT_TRUE(came_from(out.broadcast, launch.amount % size));
    if (launch.kind != Kind::root) {
      ASSERT_TRUE(came_from(out.by_index, input(rank).source % size));
      ASSERT_TRUE(came_from(out.by_xor, rank ^ launch.amount));
      ASSERT_TRUE(came_from(out.up, rank - launch.amount));
      ASSERT_TRUE(came_from(out.down, rank + launch.amount));
    }

    Operands exclusive = rank == 0 ? identity : inclusive[rank - 1];
    exclusive.composed = Compose{}({3, 5}, exclusive.composed);
    ASSERT_EQ(difference(out.reduced, inclusive.back(), out.complete), "") << "member " << rank;
    ASSERT_EQ(difference(out.inclusive, inclusive[rank], out.complete), "") << "member " << rank;
    ASSERT_EQ(difference(out.exclusive, exclusive, out.complete), "") << "member " << rank;
  }
}

void check_launch(const Launch& launch) {
  std::vector<bool> checked(launch.inputs.size());
  for (i64 thread = 0; thread < std::ssize(checked) && !testing::Test::HasFailure(); ++thread) {
    if (checked[thread]) continue;
    SCOPED_TRACE(testing::Message() << "the group of thread " << thread << ", amount " << launch.amount);
    const std::vector<i64> members = members_of(launch, thread);
    if (members.empty()) {
      ASSERT_EQ(launch.outputs[thread].size, 0x0101010101010101 * DeviceArray<i64>::untouched);
      continue;
    }
    ASSERT_EQ(members.front(), thread);
    check_members(launch, members);
    for (const i64 member : members) checked[member] = true;
  }
}

template <Kind Which>
void check_group(i64 groups = 5) {
  const i64 count = groups * GroupJob<Which>::threads;
  const std::pair<int, int> amounts_and_rarities[] = {{0, 2},          {1, 7},          {5, 30},   {8, 31},
                                                      {31, 1'000'000}, {37, 1'000'001}, {100, 301}};
  for (const auto& [amount, rarity] : amounts_and_rarities) {
    Launch launch{Which, GroupJob<Which>::threads, amount, {}, {}};
    for (i64 thread = 0; thread < count; ++thread) launch.inputs.push_back(random_input(thread, rarity));
    const DeviceArray inputs(launch.inputs);
    const DeviceArray<MemberOutput> outputs(count);
    const DeviceArray<i64> board(32 * count);
    const DeviceArray<Bytes<32>> slots(groups);
    run(GroupJob<Which>{inputs.data(), outputs.data(), board.data(), slots.data(), amount}, {groups});
    launch.outputs = outputs.read();
    check_launch(launch);
  }
}

TEST(Group, SubGroup) { check_group<Kind::sub_group>(); }
TEST(Group, FixedSizeOfOne) { check_group<Kind::fixed_1>(); }
TEST(Group, FixedSizeOfEight) { check_group<Kind::fixed_8>(); }
TEST(Group, Ballot) { check_group<Kind::ballot>(); }
TEST(Group, Tangle) { check_group<Kind::tangle>(); }
TEST(Group, Opportunistic) { check_group<Kind::opportunistic>(); }
TEST(Group, WorkGroupOfThreeSubGroups) { check_group<Kind::small_work_group>(); }
TEST(Group, WorkGroupOfElevenSubGroups) { check_group<Kind::large_work_group>(); }
TEST(Group, RootOfOneWorkGroup) { check_group<Kind::root>(1); }
TEST(Group, LargestRoot) { check_group<Kind::root>(max_root_groups()); }

TEST(Group, MultipliesMatricesOfBytes) {
  std::vector<Fragments> given(MatrixJob::threads);
  for (Fragments& own : given) {
    for (auto& byte : *reinterpret_cast<unsigned char(*)[sizeof own]>(&own)) byte = random_word();
  }
  const DeviceArray fragments(given);
  run(MatrixJob{fragments.data()}, {1});
  const std::vector<Fragments> found = fragments.read();
  const auto byte = [](u32 word, int index, bool is_signed) {
    const auto bits = static_cast<unsigned char>(word >> index % 4 * 8);
    return is_signed ? u32(static_cast<signed char>(bits)) : u32{bits};
  };
  for (int thread = 0; thread < MatrixJob::threads; ++thread) {
    const Fragments* const lanes = &given[thread & -32];
    for (int cell = 0; cell < 16; ++cell) {
      const int signs = cell / 4;
      const int row = thread % 32 / 4 + 8 * (cell % 4 / 2);
      const int column = 2 * (thread % 4) + cell % 2;
      auto sum = u32(given[thread].sums[signs][cell % 4]);
      for (int j = 0; j < 32; ++j) {
        sum += byte(lanes[4 * (row % 8) + j % 16 / 4].a[row / 8 + 2 * (j / 16)], j, signs / 2 != 0) *
               byte(lanes[4 * column + j % 16 / 4].b[j / 16], j, signs % 2 != 0);
      }
      ASSERT_EQ(found[thread].sums[signs][cell % 4], i32(sum)) << thread << ", " << cell;
    }
  }
}

}  // namespace
}  // namespace papilio::kernel_test
