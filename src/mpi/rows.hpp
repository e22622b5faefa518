// Copies and converts the cells of boxes in the host's memory, row by row.
#pragma once

#include <complex>
#include <cstddef>
#include <functional>

#include "device/cpu/threads.hpp"
#include "partition/boxes.hpp"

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

// For both of these, the two pieces must have the same shape.
void for_each_row(const Piece& from, const Piece& to, const Convert& visit);
void copy_cells(const Piece& from, const Piece& to, i64 cell_bytes);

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
};

/// Converts any type to a float or complex one, with this scaling. A real type takes the real part.
Convert scaled(Type from, Type to, const Scaling& scaling = {});
/// Adds the cells that it reads, times `factor`, to those that are there. Both types are float or complex.
Convert added(Type from, Type to, double factor);
/// Multiplies the cells that are there by those that it reads. Both types are complex, and `from` is at least
/// as wide.
Convert multiplying(Type from, Type to);

/// A complex product without the slow checks for infinities that std::complex makes.
template <class Real, class Wide>
std::complex<Real> times(std::complex<Real> x, std::complex<Wide> w) {
  return {static_cast<Real>(x.real() * w.real() - x.imag() * w.imag()),
          static_cast<Real>(x.real() * w.imag() + x.imag() * w.real())};
}

}  // namespace papilio::mpi
