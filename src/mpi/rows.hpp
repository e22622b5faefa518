// Copies and converts the cells of boxes in the host's memory, row by row.
#pragma once

#include <cstddef>
#include <functional>

#include "device/cpu/threads.hpp"
#include "mpi/cpu/routines.hpp"
#include "partition/division.hpp"

namespace papilio::mpi {

/// A row of cells to read, and one to write. Strides count bytes.
struct Row {
  const std::byte* from;
  i64 from_stride;
  std::byte* to;
  i64 to_stride;
  i64 count;

  /// Calls `visit(from, to)` for each cell.
  template <class From = char, class To = char, class Visit>
  void for_each(const Visit& visit) const {
    const Row row = *this;
    if (row.from_stride == sizeof(From) && row.to_stride == sizeof(To)) {
      for (i64 i = 0; i < row.count; ++i)
        visit(reinterpret_cast<const From*>(row.from) + i, reinterpret_cast<To*>(row.to) + i);
      return;
    }
    for (i64 i = 0; i < row.count; ++i) {
      visit(reinterpret_cast<const From*>(row.from + i * row.from_stride),
            reinterpret_cast<To*>(row.to + i * row.to_stride));
    }
  }
};

/// Converts a row, in place of a plain copy.
using Convert = std::function<void(const Row&)>;

// For each of these, the two pieces must have the same shape.
void for_each_row(const Piece& from, const Piece& to, const Convert& visit);
/// With `streams`, it writes past the caches.
void copy_cells(const cpu::RowRoutines& routines, const Piece& from, const Piece& to, i64 cell_bytes,
                bool streams);
/// Multiplies the cells of `to` by those of `from`. Both have this complex type.
void multiply_cells(const cpu::RowRoutines& routines, const Piece& from, const Piece& to, Type type);

math::Magnitudes magnitudes_of_cells(const cpu::RowRoutines& routines, const Piece& cells, Type type,
                                     bool flushes, double cap);

/// Rough nanoseconds for a cell.
enum class Effort { copying = 1, converting = 3, rounding = 20 };

/// Calls `work(part)` for parts of the box, whole on the `kept` axes, on as many threads as pay. It allocates
/// nothing.
template <class Work>
void on_threads(const cpu::Threads& threads, const Box& box, Effort effort, const Work& work,
                Axes kept = {}) {
  const double nanoseconds = static_cast<double>(cells_of(box)) * static_cast<int>(effort);
  const int parts = threads.workers_for({threads.count(), nanoseconds / threads.count()});
  if (parts == 1) return work(box);
  threads.for_each({parts, nanoseconds}, {}, [&](i64 part, int /*worker*/) {
    work(share_of(box, kept, static_cast<int>(part), parts, true));
  });
}

struct Scaling {
  double factor = 1;
  bool conjugates = false;
  bool flushes_input = false;
  bool flushes_result = false;

  friend bool operator==(const Scaling&, const Scaling&) = default;
};

/// The one kind of Convert that a GPU runs too.
struct Scaled {
  Type from;
  Type to;
  Scaling scaling;

  /// Whether arithmetic in floats gives the result.
  [[nodiscard]] bool is_single() const;
  void operator()(const Row& row) const;
};

/// Converts any type to a float or complex one, with this scaling. A real type takes the real part. It is
/// empty where a plain copy does that.
Convert scaled(Type from, Type to, const Scaling& scaling = {});
/// Adds the cells that it reads, times `factor`, to those that are there. Both types are float or complex.
Convert added(Type from, Type to, double factor);

}  // namespace papilio::mpi
