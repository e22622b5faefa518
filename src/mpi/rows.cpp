// Copies and converts the cells of boxes.
#include "mpi/rows.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "base/bytes.hpp"
#include "base/walk.hpp"
#include "convolve/cell.hpp"

namespace papilio::mpi {
namespace {

/// A transposition goes through a square of at most this many bytes a side, so that it reads and writes whole
/// cache lines, each at one go.
constexpr i64 square_bytes = 256;
constexpr i64 square_rows = 64;

/// The axis on which one side is densest.
std::size_t densest(const Walk& walk, i64 WalkAxis::* stride) {
  const auto size = [&](const WalkAxis& axis) { return std::abs(axis.*stride); };
  return std::ranges::min_element(walk.axes.begin(), walk.axes.begin() + walk.rank, {}, size) -
         walk.axes.begin();
}

/// Two pieces as rows along the densest axis of the second, and the loops round those.
struct RowWalk {
  Walk others;
  WalkAxis row;
  WalkAxis across;

  RowWalk(const Piece& from, const Piece& to)
      : others(to.box.shape, from.strides, to.strides),
        row(others.take(densest(others, &WalkAxis::to_stride))),
        across(others.take(densest(others, &WalkAxis::to_stride))) {}

  /// Calls `visit(rows)` for rows of this length, all of them in the end.
  template <class Visit>
  void for_each(const Piece& from, const Piece& to, i64 length, const Visit& visit) const {
    others.for_each([&](i64 source, i64 sink) {
      visit(cpu::RowPairs{reinterpret_cast<const char*>(from.data()) + source, across.from_stride,
                          reinterpret_cast<char*>(to.data()) + sink, across.to_stride, across.extent,
                          length});
    });
  }
};

/// `row` is densest where it is written, and `across` where it is read.
template <i64 Bytes>
void copy_strided(const cpu::RowRoutines& routines, const char* from, char* to, WalkAxis row, WalkAxis across,
                  bool streams) {
  if (row.to_stride != Bytes || across.from_stride != Bytes || row.extent == 1) {
    for (i64 j = 0; j < across.extent; ++j) {
      for (i64 i = 0; i < row.extent; ++i) {
        std::memcpy(to + i * row.to_stride + j * across.to_stride,
                    from + i * row.from_stride + j * across.from_stride, Bytes);
      }
    }
    return;
  }
  constexpr i64 side = std::min(square_bytes / Bytes, square_rows);
  alignas(cpu::line_bytes) std::array<char, side * side * Bytes> square;  // NOLINT(*-member-init)
  for (i64 j = 0; j < across.extent; j += side) {
    const i64 rows = std::min(side, across.extent - j);
    for (i64 i = 0; i < row.extent; i += side) {
      const i64 columns = std::min(side, row.extent - i);
      for (i64 column = 0; column < columns; ++column) {
        const char* const cells = from + (i + column) * row.from_stride + j * Bytes;
        for (i64 at = 0; at < side * Bytes; at += cpu::line_bytes)
          __builtin_prefetch(cells + side * Bytes + at);
        for (i64 k = 0; k < rows; ++k)
          std::memcpy(&square[(k * side + column) * Bytes], cells + k * Bytes, Bytes);
      }
      routines.copy({square.data(), side * Bytes, to + j * across.to_stride + i * Bytes, across.to_stride,
                     rows, columns * Bytes},
                    streams);
    }
  }
}

/// Both types are float or complex, and have as many parts.
template <class From, class To, int Parts>
void scale_row(const Row& row, const Scaling& scaling) {
  using Wider = std::common_type_t<From, To>;
  const auto re = static_cast<Wider>(scaling.factor);
  const Wider im = scaling.conjugates ? -re : re;
  row.for_each<From[Parts], To[Parts]>([re, im](const From(*from)[Parts], To(*to)[Parts]) {
    for (int part = 0; part < Parts; ++part)
      (*to)[part] = static_cast<To>((*from)[part] * (part == 0 ? re : im));
  });
}

template <class From, class To>
void scale_row(const Row& row, const Scaling& scaling, bool is_complex) {
  is_complex ? scale_row<From, To, 2>(row, scaling) : scale_row<From, To, 1>(row, scaling);
}

}  // namespace

void for_each_row(const Piece& from, const Piece& to, const Convert& visit) {
  if (cells_of(to.box) == 0) return;
  Walk walk(to.box.shape, from.strides, to.strides);
  const WalkAxis row = walk.take(densest(walk, &WalkAxis::to_stride));
  walk.for_each([&](i64 from_offset, i64 to_offset) {
    visit({from.data() + from_offset, row.from_stride, to.data() + to_offset, row.to_stride, row.extent});
  });
}

void copy_cells(const cpu::RowRoutines& routines, const Piece& from, const Piece& to, i64 cell_bytes,
                bool streams) {
  if (cells_of(to.box) == 0) return;
  constexpr i64 max_cell_bytes = 32;
  Walk walk(to.box.shape, from.strides, to.strides);
  WalkAxis row = walk.take(densest(walk, &WalkAxis::to_stride));
  if (row.from_stride == cell_bytes && row.to_stride == cell_bytes) {
    cell_bytes *= row.extent;
    row = walk.take(densest(walk, &WalkAxis::to_stride));
  }
  const auto* const source = reinterpret_cast<const char*>(from.data());
  auto* const sink = reinterpret_cast<char*>(to.data());
  if (cell_bytes > max_cell_bytes || !is_power_of_two(cell_bytes)) {
    walk.for_each([&](i64 i, i64 j) {
      routines.copy({source + i, row.from_stride, sink + j, row.to_stride, row.extent, cell_bytes}, streams);
    });
  } else {
    constexpr std::array copies{copy_strided<1>, copy_strided<2>,  copy_strided<4>,
                                copy_strided<8>, copy_strided<16>, copy_strided<32>};
    const auto copy = copies[log2_down(cell_bytes)];
    const WalkAxis across = walk.take(densest(walk, &WalkAxis::from_stride));
    walk.for_each([&](i64 i, i64 j) { copy(routines, source + i, sink + j, row, across, streams); });
  }
  if (streams) routines.end_streams();
}

void multiply_cells(const cpu::RowRoutines& routines, const Piece& from, const Piece& to, Type type) {
  if (cells_of(to.box) == 0) return;
  const auto multiply = (type == Type::complex64 ? routines.floats : routines.doubles).multiply;
  const RowWalk walk(from, to);
  const WalkAxis& row = walk.row;
  const bool is_dense =
      row.to_stride == bytes_of(type) && (row.from_stride == 0 || row.from_stride == row.to_stride);
  walk.for_each(from, to, is_dense ? row.extent : 1, [&](cpu::RowPairs rows) {
    for (i64 left = is_dense ? 1 : row.extent; left > 0;
         --left, rows.from += row.from_stride, rows.to += row.to_stride)
      multiply(rows, row.from_stride == 0);
  });
}

math::Magnitudes magnitudes_of_cells(const cpu::RowRoutines& routines, const Piece& cells, Type type,
                                     bool flushes, double cap) {
  math::Magnitudes found;
  if (cells_of(cells.box) == 0) return found;
  const Type part = math::part_of(type);
  const RowWalk walk(cells, cells);
  if (!flushes && (part == Type::float32 || part == Type::float64) && walk.row.to_stride == bytes_of(type)) {
    const auto measure = (part == Type::float32 ? routines.floats : routines.doubles).magnitudes;
    walk.for_each(cells, cells, walk.row.extent, [&](const cpu::RowPairs& rows) {
      found = math::join(found, measure(rows, part == type ? 1 : 2, cap));
    });
    return found;
  }
  const auto take = [&](const Row& row) {
    row.for_each([&](const char* cell, char* /*same*/) {
      found = math::join(found, math::magnitudes_of(math::read_cell(cell, type, flushes), cap));
    });
  };
  for_each_row(cells, cells, std::cref(take));
  return found;
}

bool Scaled::is_single() const {
  return math::part_of(from) == Type::float32 && math::part_of(to) == Type::float32 &&
         !scaling.flushes_input && !scaling.flushes_result &&
         std::isnormal(static_cast<float>(scaling.factor));
}

void Scaled::operator()(const Row& row) const {
  const bool is_complex = math::is_complex(to);
  if (math::is_complex(from) == is_complex && !scaling.flushes_input && !scaling.flushes_result) {
    const auto is = [&](Type source, Type sink) {
      return math::part_of(from) == source && math::part_of(to) == sink;
    };
    if (is_single()) return scale_row<float, float>(row, scaling, is_complex);
    if (is(Type::float32, Type::float64)) return scale_row<float, double>(row, scaling, is_complex);
    if (is(Type::float64, Type::float32)) return scale_row<double, float>(row, scaling, is_complex);
    if (is(Type::float64, Type::float64)) return scale_row<double, double>(row, scaling, is_complex);
  }
  row.for_each([&](const char* cell, char* result) {
    const math::Complex<double> x = math::read_cell(cell, from, scaling.flushes_input);
    math::write_cell(result, to,
                     {x.re * scaling.factor, (scaling.conjugates ? -x.im : x.im) * scaling.factor},
                     scaling.flushes_result);
  });
}

Convert scaled(Type from, Type to, const Scaling& scaling) {
  Scaling needed = scaling;
  needed.conjugates &= math::is_complex(from);
  return from == to && needed == Scaling() ? Convert() : Scaled{from, to, needed};
}

Convert added(Type from, Type to, double factor) {
  return [=](const Row& row) {
    row.for_each([&](const char* cell, char* sum) {
      const math::Complex<double> x = math::read_float_cell(cell, from);
      const math::Complex<double> old = math::read_float_cell(sum, to);
      math::write_cell(sum, to, {old.re + factor * x.re, old.im + factor * x.im}, false);
    });
  };
}

}  // namespace papilio::mpi
