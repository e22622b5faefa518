// Moves the points of a tile on a CPU from and to the array that it lies on.
#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <span>

#include "convolve/cpu/routines.hpp"
#include "convolve/recipe.hpp"
#include "device/cpu/processor.hpp"
#include "network/cpu/routines.hpp"

namespace papilio::cpu {

/// How the cells of a tile lie in memory: in row-major order, in packets.
struct TileFormat {
  enum class Kind {
    /// A point is one part of a cell.
    real,
    /// A packet of real parts is followed by one of imaginary parts.
    complex,
    /// As `complex`, but the two parts are the halves of a real tile's first axis.
    right_angle
  };
  TileFormat(const Processor& processor, RingId ring, Kind kind);

  Kind kind;
  const RowRoutines& routines;
  Type type;
  i64 real_bytes;
  i64 lanes;

  [[nodiscard]] int halves() const { return kind == Kind::real ? 1 : 2; }
};

struct WindowOptions {
  /// Which part of a complex cell is moved, unless the tile holds both.
  int part = 0;
  double factor = 1;
  /// The value of a point that has no cell.
  double absent = 0;
  /// Fills a real tile of doubles with what each integer has beyond its nearest double.
  bool rests = false;
};

/// The least magnitude of the numbers that have been drained, lane by lane.
struct alignas(64) Least {
  std::array<float, 16> floats;
  std::array<double, 8> doubles;

  Least() {
    floats.fill(std::numeric_limits<float>::infinity());
    doubles.fill(math::infinity());
  }
  [[nodiscard]] double value() const {
    return std::min<double>(std::ranges::min(floats), std::ranges::min(doubles));
  }
};

/// The view that one tile has of one of a job's arrays.
class Window {
 public:
  Window(const TileFormat& format, const math::Tile& tile, math::Role role,
         const WindowOptions& options = {});

  /// Reads points [point, point + count) from the array into `data`, and prefetches those `next` points
  /// further on.
  void fill(std::byte* data, i64 point, i64 count, i64 next) const;
  /// The same for points in one row of a real tile. If it `may_alias`, and the array holds them as the tile
  /// would, it gives their address there instead.
  const void* view(std::byte* data, i64 point, i64 count, bool may_alias) const;
  /// Writes such points to the array. Complex ones come mirrored, with their parts swapped. Returns whether
  /// all that it wrote is finite.
  bool drain(const std::byte* data, i64 point, i64 count, i64 next, Least* least = nullptr) const;

  /// Calls `visit(cell, point, half)` for each cell of the result that lies on these points.
  template <class Visit>
  void for_each_cell(i64 point, i64 count, const Visit& visit) const {
    for_each_line(point, count, [&](const Line& line) {
      for (i64 x = line.begin; x < line.end; ++x)
        visit(line.data + (line.corner + x) * row().stride, point + line.offset + x, line.half);
    });
  }
  /// The same for a real tile, as `visit(first cell, stride, point, count)` for each run of them.
  template <class Visit>
  void for_each_run(i64 point, i64 count, const Visit& visit) const {
    for_each_line(point, count, [&](const Line& line) {
      if (line.begin == line.end) return;
      visit(line.data + (line.corner + line.begin) * row().stride, row().stride,
            point + line.offset + line.begin, line.end - line.begin);
    });
  }
  [[nodiscard]] math::Index index_of(i64 point, int half) const;
  /// The bytes from a cell of the array to the one that lies this many points further on in the tile.
  [[nodiscard]] i64 bytes_to(i64 next) const;

  /// The array's memory under the tile, if that is one dense row or a matrix of them.
  [[nodiscard]] Prefetch footprint() const;

  /// On each axis, the tile's cells from this one on are absent.
  [[nodiscard]] std::span<const i64> ends() const { return std::span(ends_).first(tile_.job.rank); }

 private:
  /// Cells [begin, end) of `count` are present, and cell x is `corner + x` of the array's row at `data`. That
  /// is null where the row holds the fill.
  struct Line {
    char* data;
    i64 corner;
    i64 begin;
    i64 end;
    i64 count;
    /// The line's start, in points from the first that was asked for.
    i64 offset;
    int half;
  };
  struct Span : math::Side {
    /// The tile's extent, which is halved on the first axis of a right-angle tile.
    i64 points;
    int axis;
  };

  [[nodiscard]] const Span& row() const { return spans_[rank_ - 1]; }
  void fill_line(const Line& line, i64 ahead, std::byte* to) const;

  /// Moves to cell x of a side. Returns whether that is present.
  bool move(char*& data, const math::Side& side, i64 x) const {
    if (x < side.begin || x >= side.end) return false;
    const i64 cell = math::extend(tile_.job.boundary, side.corner + x, side.extent);
    data = cell < 0 || data == nullptr ? nullptr : data + cell * side.stride;
    return true;
  }

  template <class Visit>
  void for_each_line(i64 point, i64 count, const Visit& visit) const {
    const i64 width = row().points;
    i64 number = point / width;
    i64 column = point - number * width;
    for (i64 offset = 0; offset < count; ++number, column = 0) {
      const i64 piece = std::min(count - offset, width - column);
      char* inner = data_;
      bool is_there = is_there_;
      i64 rest = number;
      for (int axis = rank_ - 2; axis > 0; --axis) {
        is_there = move(inner, spans_[axis], rest % spans_[axis].points) && is_there;
        rest /= spans_[axis].points;
      }
      for (int half = 0; half < format_.halves(); ++half) {
        char* data = inner;
        const bool present = (rank_ == 1 || move(data, spans_[0], rest + half * half_cells_)) && is_there;
        const i64 x = column + (rank_ == 1 ? half * half_cells_ : 0);
        const i64 begin = std::clamp<i64>(row().begin - x, 0, piece);
        const i64 end = present ? std::clamp(row().end - x, begin, piece) : begin;
        visit(Line{data, row().corner + x, begin, end, piece, offset, half});
      }
      offset += piece;
    }
  }

  const TileFormat& format_;
  const math::Tile& tile_;
  const math::Operand& operand_;
  WindowOptions options_;
  /// The array's address, moved along the axes that the tile does not span.
  char* data_;
  bool is_there_ = true;
  int rank_ = 0;
  std::array<Span, math::max_axes> spans_;
  std::array<i64, math::max_axes> ends_;
  /// In a right-angle tile, the cells from the first half to the second.
  i64 half_cells_ = 0;
  /// For each half: its part of a cell, and what happens to that.
  std::array<int, 2> parts_{};
  std::array<Staging, 2> stagings_{};
  RowRoutines::Fill fill_ = nullptr;
  RowRoutines::Drain drain_ = nullptr;
};

}  // namespace papilio::cpu
