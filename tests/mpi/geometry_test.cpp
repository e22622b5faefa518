// Boxes, coordinates and routes, with all ranks played by one process.
#include <gtest/gtest.h>

#include <numeric>

#include "mpi/rows.hpp"

namespace papilio::mpi {
namespace {

using Cells = std::vector<i64>;

/// An array whose cells hold their row-major numbers, each rank's in the one global memory.
struct Numbered {
  Numbered(const Extents& shape, int ranks) : cells(cells_of(whole(shape))) {
    std::iota(cells.begin(), cells.end(), 0);
    std::vector<Box> boxes(ranks);
    for (int rank = 0; rank < ranks; ++rank) boxes[rank] = share_of(whole(shape), {}, rank, ranks);
    array = array_of("x", Type::int64, shape, boxes, true);
    for (std::vector<Piece>& pieces : array.pieces) {
      for (Piece& piece : pieces) piece = Piece::dense(array.bounds, cells.data(), 8).part(piece.box);
    }
  }
  Cells cells;
  Array array;
};

/// All cells of the array, with -1 for those that no rank holds.
Cells read(const Array& array) {
  Cells cells(cells_of(array.bounds), -1);
  for (const std::vector<Piece>& pieces : array.pieces) {
    for (const Piece& piece : pieces)
      copy_cells(piece, Piece::dense(array.bounds, cells.data(), 8).part(piece.box), 8);
  }
  return cells;
}

TEST(Geometry, SharesTileAnArrayEvenly) {
  for (const int ranks : {1, 2, 3, 7, 12, 97, 1000}) {
    for (const Extents& shape : {Extents{5}, {2, 2, 2}, {3, 100000}, {512, 512, 512}}) {
      std::vector<Box> boxes(ranks);
      for (int rank = 0; rank < ranks; ++rank) boxes[rank] = share_of(whole(shape), {}, rank, ranks);
      EXPECT_TRUE(array_of("x", Type::int8, shape, boxes, true).is_disjoint);
      for (const Box& box : boxes) EXPECT_LE(cells_of(box), cells_of(whole(shape)) * 9 / 8 / ranks + 2);
    }
  }
}

TEST(Geometry, RefusesGapsOverlapsAndStrays) {
  EXPECT_THROW(array_of("x", Type::int8, {4}, std::vector<Box>{{{0}, {2}}, {{3}, {1}}}, true), Error);
  EXPECT_THROW(array_of("x", Type::int8, {4}, std::vector<Box>{{{0}, {3}}, {{2}, {1}}}, true), Error);
  EXPECT_THROW(checked_box("x", {{3}, {2}}, {4}), Error);
  EXPECT_THROW(checked_box("x", {{0, 0}, {2, 1}}, {4}), Error);
}

TEST(Geometry, CoordinatesFollowTheirDefinitions) {
  for (const int ranks : {1, 2, 3, 7}) {
    const Numbered line({4}, ranks);
    const auto extended = [&](Boundary boundary) {
      return read(shifted(line.array, 0, -5, 12, 3, boundary));
    };
    EXPECT_EQ(extended(Boundary::zero), (Cells{-1, -1, -1, -1, -1, 0, 1, 2, 3, -1, -1, -1}));
    EXPECT_EQ(extended(Boundary::wrap), (Cells{3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2}));
    EXPECT_EQ(extended(Boundary::reflect), (Cells{3, 3, 2, 1, 0, 0, 1, 2, 3, 3, 2, 1}));
    EXPECT_EQ(extended(Boundary::mirror), (Cells{1, 2, 3, 2, 1, 0, 1, 2, 3, 2, 1, 0}));
    EXPECT_EQ(extended(Boundary::nearest), (Cells{0, 0, 0, 0, 0, 0, 1, 2, 3, 3, 3, 3}));
    EXPECT_EQ(read(reversed(line.array, 0)), (Cells{3, 2, 1, 0}));
    const Numbered longer({11}, ranks);
    EXPECT_EQ(read(swapped(split(longer.array, 0, 3), 0)), (Cells{0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, -1}));
  }
}

std::vector<std::vector<Box>> messages_of(const Link& link, int rank, bool sends, i64 max_cells) {
  std::vector<std::vector<Box>> by_peer(link.chunks.size());
  Route route(link, rank, sends, max_cells);
  for (Route::Message message; route.next(message);) by_peer[message.peer].push_back(message.box);
  return by_peer;
}

TEST(Geometry, EachSendMeetsItsReceiveAndHugeOnesAreCut) {
  constexpr int ranks = 7;
  constexpr i64 max_cells = i64{1} << 27;
  const Extents shape{140000, 140000};
  std::vector<Box> rows(ranks);
  for (int rank = 0; rank < ranks; ++rank) rows[rank] = share_of(whole(shape), {}, rank, ranks);
  const Array array = array_of("x", Type::complex128, shape, rows, true);
  EXPECT_EQ(divide(array.bounds, only(1), ranks, {&array}), rows);
  std::vector<Blocks> columns;
  for (const Box& box : divide(array.bounds, only(0), ranks, {&array})) columns.push_back({box, box.shape});
  const Need same = [](const Box& box) { return box; };
  for (const Need* const need : {&same, static_cast<const Need*>(nullptr)}) {
    const Link link{&array, columns, 0, need};
    i64 cells = 0;
    for (int from = 0; from < ranks; ++from) {
      for (int to = 0; to < ranks; ++to) {
        const std::vector<Box> sent = messages_of(link, from, true, max_cells)[to];
        EXPECT_EQ(sent, messages_of(link, to, false, max_cells)[from]);
        for (const Box& box : sent) {
          EXPECT_LE(cells_of(box), max_cells);
          cells += cells_of(box);
        }
      }
    }
    EXPECT_EQ(cells, cells_of(array.bounds) / ranks * (ranks - 1));
  }
}

}  // namespace
}  // namespace papilio::mpi
