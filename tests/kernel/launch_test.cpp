// Launches: where each thread finds itself, its address spaces, and what is refused.
#include <algorithm>

#include "papilio/error.hpp"
#include "support.hpp"

namespace papilio::kernel_test {
namespace {

template <class Job>
void expect_refusal(k::Extent groups, const std::string& beginning) {
  try {
    run(Job{}, groups);
    ADD_FAILURE() << "not refused: " << beginning;
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::invalid_value);
    EXPECT_TRUE(std::string(error.what()).starts_with(beginning)) << error.what();
  }
}

TEST(Launch, PlacesThreadsInThreeDimensions) {
  const i64 sizes[] = {8, 4, 3, 96};
  const i64 counts[] = {2, 5, 3, 30};
  const DeviceArray<Place> device_places(96 * 30);
  run(PlaceJob{device_places.data()}, {2, 5, 3});

  i64 thread = 0;
  for (const Place& place : device_places.read()) {
    const i64 local = thread % 96;
    const i64 group = thread++ / 96;
    const i64 locals[] = {local % 8, local / 8 % 4, local / 32, local};
    const i64 groups[] = {group % 2, group / 2 % 5, group / 10, group};
    for (int axis = 0; axis < 4; ++axis) {
      ASSERT_EQ(place.size[axis], sizes[axis]);
      ASSERT_EQ(place.count[axis], counts[axis]);
      ASSERT_EQ(place.local_index[axis], locals[axis]);
      ASSERT_EQ(place.index[axis], groups[axis]);
      ASSERT_EQ(place.global_index[axis], groups[axis] * sizes[axis] + locals[axis]);
    }
    ASSERT_TRUE(place.sub_group == local / 32 && place.sub_groups == 3);
    ASSERT_TRUE(place.quartet == local / 4 && place.quartets == 24);
    ASSERT_EQ(place.sum, 95 * 96 / 2);
  }
}

TEST(Launch, FusesNoProductIntoAReduction) {
  const DeviceArray<Place> device_places(96);
  run(PlaceJob{device_places.data()}, {1});
  const std::vector<Place> places = device_places.read();
  for (int thread = 0; thread < 96; ++thread) {
    const float own = 1.1F + float(thread);
    const float other = 1.1F + float(thread ^ 1);
    ASSERT_EQ(places[thread].squares, own * own + other * other) << "thread " << thread;
  }
}

TEST(Launch, CastsAndUpdatesEachAddressSpace) {
  constexpr int count = SpaceJob::threads;
  const DeviceArray numbers(std::vector(count, 7));
  const DeviceArray<SpaceResults> results(count);
  run(SpaceJob{numbers.data(), results.data()}, {1});

  int thread = 0;
  for (const SpaceResults& out : results.read()) {
    ASSERT_TRUE(out.read[0] == 7 && out.read[1] == 100 + thread && out.read[2] == 200 + thread);
    for (int from = 0; from < 3; ++from) {
      for (int to = 0; to < 3; ++to)
        ASSERT_EQ(out.accepted[from][to], from == to || !is_gpu()) << from << " to " << to;
    }
    ASSERT_EQ(out.shared_sum, float{count} * (count - 1) / 2);
    ASSERT_EQ(out.shared_max, u64{count - 1} << 40);
    ++thread;
  }
}

TEST(Launch, GivesMoreThan48KiBOfSharedMemory) {
  std::vector<unsigned char> bytes(LargeSharedJob::shared_bytes);
  std::ranges::generate(bytes, random_word);
  const DeviceArray device_bytes(bytes);
  run(LargeSharedJob{device_bytes.data()}, {1});
  std::ranges::reverse(bytes);
  EXPECT_TRUE(device_bytes.read() == bytes);
}

TEST(Launch, OfNoGroupsDoesNothing) {
  EXPECT_NO_THROW(run(SpaceJob{}, {0}));
  EXPECT_NO_THROW(run(PlaceJob{}, {4, 0, 4}));
}

TEST(Launch, RefusesWhatCannotRun) {
  expect_refusal<SpaceJob>({-1}, "groups is -1, but must be from 0 to 2147483647");
  expect_refusal<SpaceJob>({i64{1} << 32}, "groups is 4294967296");
  expect_refusal<PlaceJob>({1, 65536, 1}, "groups.y is 65536, but must be from 0 to 65535");
  expect_refusal<ImpossibleSharedJob>({1}, "shared_bytes is 1073741824, but must be from 0 to ");
}

TEST(Launch, RefusesARootGroupThatWouldHang) {
  const i64 most = max_root_groups();
  expect_refusal<GroupJob<Kind::root>>({most + 1}, "groups is " + std::to_string(most + 1) +
                                                       ", but must be from 0 to " + std::to_string(most));
}

}  // namespace
}  // namespace papilio::kernel_test
