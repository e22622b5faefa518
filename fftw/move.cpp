// Orders the loops of a Move, and runs them.
#include "move.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace papilio::fftw {
namespace {

using Cursor = Move::Cursor;
using Loop = Move::Loop;

Cursor advanced(Cursor cursor, const Loop& loop, i64 count) {
  for (std::size_t index = 0; index < cursor.size(); ++index) cursor[index] += count * loop.steps[index];
  return cursor;
}

template <class Real, int parts, Move::Operation operation>
struct Mover {
  static constexpr i64 size = sizeof(Real);

  [[gnu::always_inline]] static void move_row(const Cursor& start, const Loop& row) {
    const auto at = [&](int stream, i64 index) {
      return reinterpret_cast<std::byte*>(start[stream]) + index * row.steps[stream];
    };
    for (i64 index = 0; index < row.count; ++index) {
      Real a = 0;
      Real b = 0;
      std::memcpy(&a, at(0, index), size);
      if constexpr (parts == 2) std::memcpy(&b, at(1, index), size);
      if constexpr (operation == Move::Operation::butterfly) b = std::exchange(a, a - b) + b;
      std::memcpy(at(2, index), &a, size);
      if constexpr (parts == 2) std::memcpy(at(3, index), &b, size);
    }
  }

  /// Moves the plane if its columns are these numbers of reals apart, where 2 means interleaved parts. The
  /// compiler vectorises a row only if it knows that.
  template <int a, int b, int x, int y>
  static bool move_plane_with(Cursor cursor, const Loop& rows, const Loop& columns) {
    const Loop known{columns.count, {a * size, b * size, x * size, y * size}};
    if (columns.steps != known.steps) return false;
    if ((a == 2 && cursor[1] != cursor[0] + size) || (x == 2 && cursor[3] != cursor[2] + size)) return false;
    const Loop down = rows;
    for (i64 row = 0; row < down.count; ++row) {
      if (a == 2) cursor[1] = cursor[0] + size;
      if (x == 2) cursor[3] = cursor[2] + size;
      move_row(cursor, known);
      cursor = advanced(cursor, down, 1);
    }
    return true;
  }

  /// The planes of dense, split and halfcomplex arrays.
  static bool move_usual_plane(const Cursor& start, const Loop& rows, const Loop& columns) {
    if constexpr (operation == Move::Operation::butterfly) {
      return move_plane_with<2, 2, 1, -1>(start, rows, columns);
    } else if constexpr (parts == 1) {
      return move_plane_with<1, 1, 1, 1>(start, rows, columns);
    } else {
      return move_plane_with<1, 1, 2, 2>(start, rows, columns) ||
             move_plane_with<2, 2, 1, 1>(start, rows, columns) ||
             move_plane_with<1, -1, 2, 2>(start, rows, columns) ||
             move_plane_with<2, 2, 1, -1>(start, rows, columns) ||
             move_plane_with<2, 2, 2, 2>(start, rows, columns);
    }
  }

  /// A transposition goes by square tiles, whose lines stay in the cache until all of each is used.
  static void move_plane(const Cursor& start, const Loop& rows, const Loop& columns) {
    if (move_usual_plane(start, rows, columns)) return;
    constexpr i64 tile = 32;
    const bool transposes = rows.count > 1 && std::abs(rows.steps[0]) < std::abs(columns.steps[0]);
    const i64 width = transposes ? tile : columns.count;
    for (i64 top = 0; top < rows.count; top += tile) {
      for (i64 left = 0; left < columns.count; left += width) {
        const Loop piece{std::min(width, columns.count - left), columns.steps};
        for (i64 row = top; row < std::min(top + tile, rows.count); ++row)
          move_row(advanced(advanced(start, rows, row), columns, left), piece);
      }
    }
  }
};

template <class Real>
auto plane_mover(std::size_t parts, Move::Operation operation) {
  using enum Move::Operation;
  if (operation == butterfly) return Mover<Real, 2, butterfly>::move_plane;
  return parts == 1 ? Mover<Real, 1, copy>::move_plane : Mover<Real, 2, copy>::move_plane;
}

/// Puts the loop that writes most densely last, joins those that are one run of memory, and puts the loop
/// that reads most densely, of the others, last but one.
std::vector<Loop> ordered(std::vector<Loop> given) {
  std::ranges::sort(given, std::greater(), [](const Loop& loop) { return std::abs(loop.steps[2]); });
  std::vector<Loop> loops;
  for (Loop loop : given) {
    if (!loops.empty() && advanced({}, loop, loop.count) == advanced({}, loops.back(), 1)) {
      loop.count *= loops.back().count;
      loops.pop_back();
    }
    loops.push_back(loop);
  }
  // Starting a row takes as long as moving several elements does, so a plane of short rows goes by columns.
  if (loops.size() == 2 && loops[1].count < std::min<i64>(loops[0].count, 12)) std::swap(loops[0], loops[1]);
  while (loops.size() < 2) loops.insert(loops.begin(), {1, {}});
  const auto rows = std::ranges::min_element(loops.begin(), loops.end() - 1, {},
                                             [](const Loop& loop) { return std::abs(loop.steps[0]); });
  std::rotate(rows, rows + 1, loops.end() - 1);
  return loops;
}

}  // namespace

Move::Move(const Parts& from, const Parts& to, Operation operation)
    : move_plane_(to[0].layout.type() == Type::float32 ? plane_mover<float>(to.size(), operation)
                                                       : plane_mover<double>(to.size(), operation)),
      operation_(operation) {
  const Layout& layout = to[0].layout;
  const auto real_bytes = static_cast<i64>(size_of(layout.type()));
  const std::array places{&from.front(), &from.back(), &to.front(), &to.back()};
  std::ranges::transform(places, bases_.begin(), &Place::base);
  std::ranges::transform(places, offsets_.begin(), &Place::offset);
  std::vector<Loop> loops;
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape()[axis] == 1) continue;
    Loop& loop = loops.emplace_back(Loop{layout.shape()[axis], {}});
    std::ranges::transform(places, loop.steps.begin(),
                           [&](const Place* place) { return place->layout.strides()[axis] * real_bytes; });
  }
  loops_ = ordered(std::move(loops));
}

void Move::run(const Bases& bases) const {
  Cursor start{};
  for (std::size_t index = 0; index < start.size(); ++index)
    start[index] = bases[static_cast<int>(bases_[index])] + offsets_[index];
  if (start[0] != start[2]) run_loops(0, start);
}

void Move::run_loops(std::size_t depth, const Cursor& cursor) const {
  const Loop& loop = loops_[depth];
  if (depth + 2 == loops_.size()) return move_plane_(cursor, loop, loops_.back());
  for (i64 index = 0; index < loop.count; ++index) run_loops(depth + 1, advanced(cursor, loop, index));
}

std::string Move::describe() const {
  i64 count = 1;
  for (const Loop& loop : loops_) count *= loop.count;
  return (operation_ == Operation::copy ? "Copy of " : "Differences and sums of ") + std::to_string(count) +
         (count == 1 ? " element" : " elements");
}

}  // namespace papilio::fftw
