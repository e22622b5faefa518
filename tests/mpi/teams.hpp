// Sub-communicators of every size, and arrays that are dealt out to their ranks in random boxes.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "papilio/mpi.hpp"
#include "support/devices.hpp"
#include "support/random.hpp"

namespace papilio::test {

inline View<void> part_of(Array& array, const mpi::Box& box) {
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < box.begin.size(); ++axis)
    offset += box.begin[axis] * array.layout().strides()[axis];
  return {array.bytes().data() + offset * static_cast<std::int64_t>(size_of(array.type())),
          Layout(array.type(), box.shape, array.layout().strides())};
}

inline Array fetched(const View<const void>& view) {
  Array array(view.layout().type(), view.shape());
  copy(view, array.view());
  return array;
}

/// MPI is made to say that each run of this many ranks has a machine of its own, or with a negative number
/// that the ranks take that many machines in turn. At 0 it tells the truth.
inline int machine_ranks = 0;

/// The ranks of one sub-communicator. They all draw the same random numbers.
struct Team {
  mpi::Context context;
  int rank = 0;
  int size = 0;
  Random random{0};
  std::optional<Buffer<void>> held{};

  /// Shares, everything on one rank or on all, or cuts at random places, which leave some ranks nothing.
  mpi::Box box_of(const Extents& shape) {
    const mpi::Box all = mpi::share_of(shape, 0, 1);
    const std::int64_t kind = random.between(0, 7);
    if (kind < 2) return mpi::share_of(shape, rank, size);
    if (kind == 2) return all;
    std::vector<mpi::Box> boxes{all};
    while (std::ssize(boxes) < size) {
      mpi::Box& old = boxes[random.word() % boxes.size()];
      mpi::Box made = old;
      const std::size_t axis = random.word() % shape.size();
      old.shape[axis] = kind == 3 ? 0 : random.between(0, old.shape[axis]);
      made.begin[axis] += old.shape[axis];
      made.shape[axis] -= old.shape[axis];
      boxes.push_back(made);
    }
    return boxes[rank];
  }

  mpi::Input input_of(const Array& array) { return {array.type(), array.shape(), box_of(array.shape())}; }

  /// A box of an input, where it lies or as a copy on the device. That lasts until the next.
  View<void> hold(Array& array, const mpi::Box& box) {
    if (random.one_in(2)) return part_of(array, box);
    copy(part_of(array, box), held.emplace(context.device, array.type(), box.shape));
    return *held;
  }

  /// On rank 0, the array of which each rank has a box.
  [[nodiscard]] Array joined(const Layout& layout, const mpi::Box& box, const Array& own) const {
    Array all(layout.type(), layout.shape());
    copy(own.view(), part_of(all, box));
    join(all);
    return all;
  }

  /// A rank's array has zeros outside its box.
  void join(Array& array) const {
    const std::span<std::byte> bytes = array.bytes();
    MPI_Reduce(rank == 0 ? MPI_IN_PLACE : bytes.data(), bytes.data(), static_cast<int>(bytes.size()),
               MPI_BYTE, MPI_BOR, 0, context.communicator);
  }

  /// Gives `run` this rank's box of a result, on the host or the device, and joins all boxes on rank 0.
  Array result_of(const mpi::Plan& plan, const std::function<void(const View<void>&)>& run) {
    Array result(plan.result_layout().type(), plan.result_layout().shape());
    const View<void> own = part_of(result, plan.result_box());
    if (random.one_in(2)) {
      Buffer<void> dense(context.device, result.type(), own.shape());
      run(dense);
      copy(dense, own);
    } else {
      run(own);
    }
    join(result);
    return result;
  }
};

/// Teams of 1 to 9 and of 12 ranks each call `body`, so many times. Their chunks, and so their messages, are
/// mostly tiny, which takes small arrays down every path. Now and then half of the ranks stay on the CPU, and
/// mostly the ranks seem to be on several machines.
inline void on_teams(int times, const std::function<void(Team&)>& body) {
  const std::string name = environment("PAPILIO_TEST_DEVICE");
  const Device cpu = Device::cpu({.threads = 1});
  const Device device = name.empty() || name == "cpu" ? cpu : Device::open(name);
  // A GPU compiles kernels for each shape.
  if (!device.is_cpu()) times = std::max(times / 8, 1);
  if (slow_tests_wanted()) times *= 10;
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (const std::vector<int>& ends : {std::vector{12}, {8, 12}, {7, 10, 12}, {6, 11, 12}, {9, 12}}) {
    Team team{{.device = device}};
    const int end = *std::ranges::upper_bound(ends, rank % 12);
    MPI_Comm_split(MPI_COMM_WORLD, end, -rank, &team.context.communicator);
    MPI_Comm_rank(team.context.communicator, &team.rank);
    MPI_Comm_size(team.context.communicator, &team.size);
    for (int time = 0; time < times; ++time) {
      SCOPED_TRACE(testing::Message() << "case " << time << " on " << team.size << " ranks");
      team.random = Random(1000003 * time + 101 * team.size + end);
      team.context.chunk_bytes = team.random.pick(std::array{0, 256, 1000, 4096});
      team.context.device = team.random.one_in(4) && team.rank % 2 == 1 ? cpu : device;
      machine_ranks = team.random.pick(std::array{0, 0, 1, 2, 3, 5, -2});
      try {
        body(team);
      } catch (const Error& error) {
        ADD_FAILURE() << error.what();
      }
    }
    MPI_Comm_free(&team.context.communicator);
  }
  machine_ranks = 0;
}

}  // namespace papilio::test
