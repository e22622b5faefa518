// Boxes, coordinates and routes, with all ranks played by one process.
#include <gtest/gtest.h>

#include <cstring>
#include <map>
#include <numeric>

#include "partition/route.hpp"

namespace papilio::mpi {
namespace {

using Numbers = std::vector<i64>;
using BoxOf = std::function<Box(int rank)>;

/// What the ranks find together by two reductions.
Holdings holdings_of(const Extents& shape, int ranks, const BoxOf& box_of) {
  GridHints hints;
  for (int rank = 0; rank < ranks; ++rank) hints.join({box_of(rank), rank});
  for (const Holdings& candidate : regular_holdings(hints, shape, ranks)) {
    int rank = 0;
    while (rank < ranks && same_cells(candidate.boxes[rank], box_of(rank))) ++rank;
    if (rank == ranks) return candidate;
  }
  std::vector<Box> boxes(ranks);
  for (int rank = 0; rank < ranks; ++rank) boxes[rank] = box_of(rank);
  return Holdings::irregular(boxes, shape);
}

Array shared_out(const Extents& shape, int rank, int ranks) {
  return array_of("x", {Type::int64, shape}, {Holdings::Kind::tiles, shares_of(whole(shape), {}, ranks)},
                  rank, true);
}

/// All cells of a view of the line 0, 1, 2, ..., with -1 for those that no rank holds.
Numbers read(i64 length, int ranks, const std::function<Array(const Array&)>& view_of) {
  Numbers line(length);
  std::iota(line.begin(), line.end(), 0);
  Numbers cells;
  for (int rank = 0; rank < ranks; ++rank) {
    Array held = shared_out({length}, rank, ranks);
    held.own = Piece::dense(held.bounds, line.data(), 8).part(held.own.box);
    const Array array = view_of(held);
    cells.resize(cells_of(array.bounds), -1);
    array.for_each_own([&](const Piece& piece) {
      const Blocks each = Blocks::within(piece.box, 1);
      for (i64 cell = 0; cell < each.count(); ++cell)
        std::memcpy(Piece::dense(array.bounds, cells.data(), 8).part(each[cell]).data(),
                    piece.part(each[cell]).data(), 8);
    });
    if (rank == ranks - 1) {
      EXPECT_EQ(array.has_holes, std::ranges::count(cells, -1) > 0);
    }
  }
  return cells;
}

Array input_of(const Extents& shape, const std::vector<Box>& boxes) {
  const auto ranks = static_cast<int>(boxes.size());
  return array_of("x", {Type::int8, shape}, holdings_of(shape, ranks, [&](int rank) { return boxes[rank]; }),
                  0, true);
}

TEST(Geometry, SharesTileAnArrayEvenly) {
  for (const int ranks : {1, 2, 3, 7, 12, 97, 500}) {
    for (const Extents& shape : {Extents{5}, {2, 2, 2}, {3, 100000}, {512, 512, 512}}) {
      const Division shares = shares_of(whole(shape), {}, ranks);
      std::vector<Box> boxes(ranks);
      for (int rank = 0; rank < ranks; ++rank) {
        boxes[rank] = shares[rank];
        EXPECT_LE(cells_of(boxes[rank]), cells_of(whole(shape)) * 9 / 8 / ranks + 2);
        EXPECT_TRUE(cells_of(boxes[rank]) == 0 ||
                    contains(shares.hull(rank / 2, (rank + ranks + 1) / 2), boxes[rank]));
      }
      EXPECT_TRUE(array_of("x", {Type::int8, shape}, Holdings::irregular(boxes, shape), 0, true).is_disjoint);
    }
  }
}

TEST(Geometry, RefusesGapsOverlapsAndStrays) {
  EXPECT_THROW(input_of({4}, {{{0}, {2}}, {{3}, {1}}}), Error);
  EXPECT_THROW(input_of({4}, {{{0}, {3}}, {{2}, {1}}}), Error);
  // Three corners of a grid of 2 x 2.
  EXPECT_THROW(input_of({4, 4}, {{{0, 0}, {2, 2}}, {{0, 2}, {2, 2}}, {{2, 0}, {2, 2}}}), Error);
  EXPECT_THROW(checked_box("x", {{3}, {2}}, {4}), Error);
  EXPECT_THROW(checked_box("x", {{0, 0}, {2, 1}}, {4}), Error);
}

TEST(Geometry, RecognisesTheUsualGrids) {
  using enum Holdings::Kind;
  const auto kind_of = [](const Numbers& edges) {
    const auto parts = static_cast<int>(edges.size()) - 1;
    const i64 n = edges.back();
    // The rank's number counts along the last axis slowest, and one more rank has nothing.
    return holdings_of({n, 5, n}, parts * parts + 1,
                       [&](int rank) {
                         const int row = rank % parts;
                         const int column = rank / parts;
                         if (column == parts) return empty_box(3);
                         return Box{{edges[row], 0, edges[column]},
                                    {edges[row + 1] - edges[row], 5, edges[column + 1] - edges[column]}};
                       })
        .kind;
  };
  for (const Numbers& edges : {Numbers{0, 3, 5, 8, 10},
                               {0, 2, 5, 7, 10},
                               {0, 3, 6, 8, 10},
                               {0, 2, 4, 7, 10},
                               {0, 3, 6, 9, 10},
                               {0, 2, 4, 6, 10},
                               {0, 3, 6, 9, 9},
                               {0, 10, 10}})
    EXPECT_EQ(kind_of(edges), tiles) << edges[1] << ' ' << edges[2];
  EXPECT_EQ(kind_of({0, 1, 5, 6, 10}), irregular);
  EXPECT_EQ(holdings_of({4, 4}, 3, [](int /*rank*/) { return whole({4, 4}); }).kind, replicas);
}

TEST(Geometry, CoordinatesFollowTheirDefinitions) {
  for (const int ranks : {1, 2, 3, 7}) {
    const auto extended = [&](Boundary boundary) {
      return read(4, ranks, [&](const Array& line) { return shifted(line, 0, -5, 12, 3, boundary); });
    };
    EXPECT_EQ(extended(Boundary::zero), (Numbers{-1, -1, -1, -1, -1, 0, 1, 2, 3, -1, -1, -1}));
    EXPECT_EQ(extended(Boundary::wrap), (Numbers{3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2}));
    EXPECT_EQ(extended(Boundary::reflect), (Numbers{3, 3, 2, 1, 0, 0, 1, 2, 3, 3, 2, 1}));
    EXPECT_EQ(extended(Boundary::mirror), (Numbers{1, 2, 3, 2, 1, 0, 1, 2, 3, 2, 1, 0}));
    EXPECT_EQ(extended(Boundary::nearest), (Numbers{0, 0, 0, 0, 0, 0, 1, 2, 3, 3, 3, 3}));
    EXPECT_EQ(read(4, ranks, [](const Array& line) { return reversed(line, 0); }), (Numbers{3, 2, 1, 0}));
    EXPECT_EQ(read(11, ranks, [](const Array& line) { return swapped(split(line, 0, 3), 0); }),
              (Numbers{0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, -1}));
  }
}

Chunks in_one_round(const Division& parts) {
  return {parts, [](const Box& part) { return Blocks{part, part.shape}; }};
}

/// For each peer, the messages in their order. A message is its fragments' workers and boxes.
using Messages = std::map<int, std::vector<std::vector<std::pair<int, Box>>>>;

Messages messages_of(const Link& link, Nodes nodes, int rank, bool holds, i64 max_cells) {
  Messages by_peer;
  Route route(link, nodes, rank, holds, max_cells);
  std::vector<std::pair<int, Box>> fragments;
  const auto take = [&](const Route::Fragment& fragment) {
    fragments.emplace_back(fragment.worker, fragment.held.box);
  };
  while (const auto message = route.next(take)) {
    EXPECT_LE(message->cells, max_cells);
    by_peer[message->peer].push_back(std::exchange(fragments, {}));
  }
  return by_peer;
}

TEST(Geometry, EachSendMeetsItsReceiveAndHugeOnesAreCut) {
  constexpr int ranks = 7;
  constexpr i64 max_cells = i64{1} << 27;
  const Extents shape{140000, 140000};
  const Chunks columns = in_one_round(shares_of(whole(shape), only(0), ranks));
  // The ranks of a node, and how many pairs of ranks are on different nodes.
  for (const auto& [size, pairs] : {std::pair{1, 42}, {2, 36}, {3, 30}, {5, 20}, {7, 0}}) {
    std::array<Messages, ranks> of_holders;
    std::array<Messages, ranks> of_proxies;
    for (int rank = 0; rank < ranks; ++rank) {
      const Array array = shared_out(shape, rank, ranks);
      EXPECT_TRUE(can_follow(array, array.bounds, only(1), ranks));
      EXPECT_FALSE(can_follow(array, array.bounds, only(0), ranks));
      EXPECT_EQ(following(array, array.bounds, only(1))[rank], array.own.box);
      of_holders[rank] = messages_of({&array, &columns}, {ranks, size}, rank, true, max_cells);
      of_proxies[rank] = messages_of({&array, &columns}, {ranks, size}, rank, false, max_cells);
      EXPECT_EQ(std::ssize(of_holders[rank]), divide_up(ranks, size) - 1);
    }
    i64 cells = 0;
    for (int holder = 0; holder < ranks; ++holder) {
      for (int proxy = 0; proxy < ranks; ++proxy) {
        EXPECT_EQ(of_holders[holder][proxy], of_proxies[proxy][holder]);
        for (const auto& message : of_holders[holder][proxy]) {
          for (const auto& fragment : message) cells += cells_of(fragment.second);
        }
      }
    }
    EXPECT_EQ(cells, cells_of(whole(shape)) / (i64{ranks} * ranks) * pairs);
  }
}

/// The division, with a count of the boxes and hulls that are asked of it.
Division counted(const Division& division, i64& count) {
  return {[division, &count](int first, int end) {
    ++count;
    return division.hull(first, end);
  }};
}

/// Each of these ranks must have so many peers either way, and find them from at most `max_lookups` boxes.
void check_lookups(const Extents& shape, Holdings holdings, Axes kept, const Division& parts,
                   const Need& need, i64 peers, i64 max_lookups) {
  constexpr int ranks = 100000;
  ASSERT_EQ(holdings.kind, Holdings::Kind::tiles);
  i64 lookups = 0;
  holdings.boxes = counted(holdings.boxes, lookups);
  const Chunks chunks = in_one_round(counted(parts, lookups));
  for (const int rank : {1, 32768, 50321, ranks - 2}) {
    lookups = 0;
    const Array array = array_of("x", {Type::float32, shape}, holdings, rank, true);
    EXPECT_TRUE(can_follow(array, array.bounds, kept, ranks));
    for (const bool holds : {true, false})
      EXPECT_EQ(std::ssize(messages_of({&array, &chunks, 0, &need}, {ranks, 1}, rank, holds, INT64_MAX)),
                peers);
    EXPECT_LE(lookups, max_lookups) << "on rank " << rank;
  }
}

TEST(Geometry, ARankAmong100000LooksOnlyAtItsPeers) {
  const Extents image{6400000, 1000};
  const Holdings slabs =
      holdings_of(image, 100000, [](int rank) { return Box{{i64{64} * rank, 0}, {64, 1000}}; });
  const Need halo = [](const Box& rows) { return Box{{rows.begin[0] - 3, 0}, {rows.shape[0] + 6, 1000}}; };
  check_lookups(image, slabs, only(1), slabs.boxes, halo, 2, 300);

  // Pencils in a grid of 400 x 250 turn within its rows, and then within its columns.
  const Extents volume{8000, 8000, 8000};
  const auto pencils = [&](std::size_t slow, std::size_t fast) {
    return holdings_of(volume, 100000, [&](int rank) {
      Box box = whole(volume);
      box.begin[slow] = rank / 250 * (box.shape[slow] = 20);
      box.begin[fast] = rank % 250 * (box.shape[fast] = 32);
      return box;
    });
  };
  const Need same = [](const Box& box) { return box; };
  const Holdings middle = pencils(0, 2);
  check_lookups(volume, pencils(0, 1), only(2), middle.boxes, same, 249, 12 * 249);
  check_lookups(volume, middle, only(1), pencils(1, 2).boxes, same, 399, 100 * 399);
}

}  // namespace
}  // namespace papilio::mpi
