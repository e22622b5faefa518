// Reads the values of a distributed input, and reduces their statistics over all ranks.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>

#include "convolve/exact/input_stats.hpp"
#include "convolve/exact/integers.hpp"
#include "convolve/interpolate/quotient.hpp"
#include "convolve/repair/rounds.hpp"
#include "mpi/runner.hpp"

namespace papilio::mpi {

/// The number re + rest + i im. Only a 64-bit integer has a rest.
struct Value {
  double re = 0;
  double im = 0;
  double rest = 0;

  [[nodiscard]] double part(int index) const { return index == 0 ? re : im; }
};

/// What is read from a cell. Interpolation convolves two arrays that have 0 for a NaN: `numbers` has the
/// other values, and `presence` has ones in their places.
enum class Taking { values, numbers, presence };

struct Reader {
  Type type;
  bool flushes = false;
  bool conjugates = false;
  Taking taking = Taking::values;

  Value operator()(const char* cell) const {
    const math::Complex<double> x = math::read_cell(cell, type, flushes);
    if (taking != Taking::values && (std::isnan(x.re) || std::isnan(x.im))) return {};
    if (taking == Taking::presence) return {1};
    const bool has_rest = math::is_integer(type) && std::abs(x.re) >= 0x1p53;
    return {x.re, conjugates ? -x.im : x.im,
            has_rest ? math::exact::rest_of(math::exact::read_integer(cell, type)) : 0};
  }
};

/// Calls `take(found, row)` once for each row of the array, on some thread of some rank. Every rank gets all
/// the results, combined by `Found::join`.
template <class Found, class Take>
Found find_in(Runner& runner, const Array& array, const Take& take) {
  Found own;
  std::mutex mutex;
  const auto take_piece = [&](const Piece& piece) {
    on_threads(runner.threads(), piece.box, Effort::converting, [&](const Box& box) {
      Found found;
      for_each_row(piece.part(box), piece.part(box), [&](const Row& row) { take(found, row); });
      const std::scoped_lock lock(mutex);
      own.join(found);
    });
  };
  if (array.supplies(runner.group().rank(), 0))
    array.for_each_own([&](const Piece& piece) { runner.cells().read({piece, array.type}, take_piece); });
  return runner.group().joined(own);
}

struct InputStats {
  std::array<math::InputStats<double>, 2> parts{};
  /// These are taken only for an exact result.
  math::exact::InputStats<double> bits = math::exact::empty_stats<double>();
  /// The sum of the cells' sizes. It is taken only of finite cells, for a result that is not exact.
  double sum = 0;

  void take(const Value& x, int count, bool is_exact) {
    for (int part = 0; part < count; ++part)
      parts[part] = math::join(parts[part], math::stats_of(x.part(part)));
    if (!is_exact) return;
    for (const double number : {x.re, x.im, x.rest}) {
      if (number != 0) math::exact::take(bits, math::exact::finite_or_zero(number));
    }
  }
  void join(const InputStats& other) {
    parts = {math::join(parts[0], other.parts[0]), math::join(parts[1], other.parts[1])};
    bits = math::exact::join(bits, other.bits);
    sum += other.sum;
  }
};

/// A rehearsal has no values, and takes them to be ones.
inline InputStats stats_of(Runner& runner, const Array& array, const Reader& reader, bool is_exact) {
  if (runner.is_rehearsal()) {
    InputStats ones;
    ones.take({1}, 1, is_exact);
    ones.sum = static_cast<double>(cells_of(array.bounds));
    return ones;
  }
  const int parts = math::is_complex(reader.type) ? 2 : 1;
  // If all cells are finite, an inexact result needs only their sizes, which any device finds quickly.
  if (!is_exact) {
    std::vector<Piece> pieces;
    if (array.supplies(runner.group().rank(), 0))
      array.for_each_own([&](const Piece& piece) { pieces.push_back(piece); });
    InputStats own;
    for (const math::Magnitudes& sizes :
         runner.cells().magnitudes(pieces, reader.type, reader.flushes, HUGE_VAL)) {
      own.take({sizes.largest, sizes.largest}, parts, false);
      own.sum += sizes.sum;
    }
    if (const InputStats all = runner.group().joined(own); !std::isnan(all.sum)) return all;
  }
  return find_in<InputStats>(runner, array, [&](InputStats& found, const Row& row) {
    InputStats seen;
    row.for_each([&](const char* cell, char* /*same*/) { seen.take(reader(cell), parts, is_exact); });
    found.join(seen);
  });
}

inline math::KernelSums sums_of(Runner& runner, const Array& array, const Reader& reader) {
  if (runner.is_rehearsal()) return {{1, 0}, 1};
  struct Sums {
    std::array<math::CarefulSum, 3> parts{};

    void join(const Sums& other) {
      for (const int part : {0, 1, 2}) {
        const auto& [small_terms, large_terms, non_finite] = other.parts[part];
        parts[part].non_finite += non_finite;
        for (const double term : {small_terms.sum, small_terms.error}) parts[part].small_terms.add(term);
        for (const double term : {large_terms.sum, large_terms.error}) parts[part].large_terms.add(term);
      }
    }
  };
  const Sums sums = find_in<Sums>(runner, array, [&](Sums& found, const Row& row) {
    row.for_each([&](const char* cell, char* /*same*/) {
      const Value x = reader(cell);
      for (const int part : {0, 1}) found.parts[part].add(x.part(part));
      found.parts[2].add(std::hypot(x.re, x.im));
    });
  });
  return {{sums.parts[0].total(), sums.parts[1].total()}, sums.parts[2].total()};
}

}  // namespace papilio::mpi
