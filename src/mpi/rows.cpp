// Copies and converts the cells of boxes.
#include "mpi/rows.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "base/walk.hpp"
#include "convolve/cell.hpp"

namespace papilio::mpi {
namespace {

constexpr i64 line_bytes = 64;
/// A short row ends before the hardware prefetcher has noticed it, so the rows this many bytes ahead are
/// prefetched.
constexpr i64 fetched_bytes = 2048;
/// A transposition reads this many rows side by side: few enough for one set of the cache.
constexpr i64 strip_cells = 8;

/// The axis on which one side is densest.
std::size_t densest(const Walk& walk, i64 WalkAxis::* stride) {
  const auto size = [&](const WalkAxis& axis) { return std::abs(axis.*stride); };
  return std::ranges::min_element(walk.axes.begin(), walk.axes.begin() + walk.rank, {}, size) -
         walk.axes.begin();
}

void copy_rows(const std::byte* from, std::byte* to, const WalkAxis& rows, i64 bytes) {
  const i64 ahead = divide_up(fetched_bytes, bytes);
  for (i64 row = 0; row < rows.extent; ++row) {
    for (i64 at = 0; at < std::min(bytes, fetched_bytes) && row + ahead < rows.extent; at += line_bytes) {
      __builtin_prefetch(from + (row + ahead) * rows.from_stride + at);
      __builtin_prefetch(to + (row + ahead) * rows.to_stride + at);
    }
    std::memcpy(to + row * rows.to_stride, from + row * rows.from_stride, bytes);
  }
}

/// `row` is dense where it is written, and `across` where it is read.
template <i64 Bytes>
void copy_strips(const std::byte* from, std::byte* to, WalkAxis row, WalkAxis across) {
  const bool transposes = std::abs(across.from_stride) < std::abs(row.from_stride);
  const i64 strip = transposes ? std::max(strip_cells, line_bytes / Bytes) : row.extent;
  for (i64 first = 0; first < row.extent; first += strip) {
    const i64 end = std::min(row.extent, first + strip);
    for (i64 j = 0; j < across.extent; ++j) {
      for (i64 i = first; i < end; ++i) {
        std::memcpy(to + i * row.to_stride + j * across.to_stride,
                    from + i * row.from_stride + j * across.from_stride, Bytes);
      }
    }
  }
}

template <class Real, int Parts>
Convert scaled_alike(const Scaling& scaling) {
  const auto re = static_cast<Real>(scaling.factor);
  const Real im = scaling.conjugates ? -re : re;
  return [re, im](const Row& row) {
    row.for_each<Real[Parts], Real[Parts]>([re, im](const Real(*from)[Parts], Real(*to)[Parts]) {
      for (int part = 0; part < Parts; ++part) (*to)[part] = (*from)[part] * (part == 0 ? re : im);
    });
  };
}

template <class Wide, class Real>
void multiply_row(const Row& row) {
  row.for_each<std::complex<Wide>, std::complex<Real>>([](const auto* w, auto* x) { *x = times(*x, *w); });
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

void copy_cells(const Piece& from, const Piece& to, i64 cell_bytes) {
  if (cells_of(to.box) == 0) return;
  Walk walk(to.box.shape, from.strides, to.strides);
  WalkAxis row = walk.take(densest(walk, &WalkAxis::to_stride));
  const bool is_dense = row.from_stride == cell_bytes && row.to_stride == cell_bytes;
  if (is_dense) {
    cell_bytes *= row.extent;
    row = walk.take(densest(walk, &WalkAxis::to_stride));
  }
  if (cell_bytes > 32 || !is_power_of_two(cell_bytes)) {
    return walk.for_each([&](i64 i, i64 j) { copy_rows(from.data() + i, to.data() + j, row, cell_bytes); });
  }
  constexpr std::array routines{copy_strips<1>, copy_strips<2>,  copy_strips<4>,
                                copy_strips<8>, copy_strips<16>, copy_strips<32>};
  const auto routine = routines[log2_down(cell_bytes)];
  const WalkAxis across = walk.rank > 0 ? walk.take(densest(walk, &WalkAxis::from_stride))
                                        : WalkAxis{1, row.from_stride, row.to_stride};
  walk.for_each([&](i64 i, i64 j) { routine(from.data() + i, to.data() + j, row, across); });
}

Convert scaled(Type from, Type to, const Scaling& scaling) {
  const bool is_plain = from == to && !scaling.flushes_input && !scaling.flushes_result;
  if (is_plain && from == Type::float64) return scaled_alike<double, 1>(scaling);
  if (is_plain && from == Type::complex128) return scaled_alike<double, 2>(scaling);
  if (is_plain && std::isnormal(static_cast<float>(scaling.factor))) {
    if (from == Type::float32) return scaled_alike<float, 1>(scaling);
    if (from == Type::complex64) return scaled_alike<float, 2>(scaling);
  }
  return [=](const Row& row) {
    row.for_each([&](const char* cell, char* result) {
      const math::Complex<double> x = math::read_cell(cell, from, scaling.flushes_input);
      math::write_cell(result, to,
                       {x.re * scaling.factor, (scaling.conjugates ? -x.im : x.im) * scaling.factor},
                       scaling.flushes_result);
    });
  };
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

Convert multiplying(Type from, Type to) {
  if (from == Type::complex64) return multiply_row<float, float>;
  return to == Type::complex64 ? multiply_row<double, float> : multiply_row<double, double>;
}

}  // namespace papilio::mpi
