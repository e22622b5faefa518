// The kernels between the local transforms of a distributed plan: scaling, products and statistics.
#pragma once

#include "device/gpu/threads.hpp"
#include "mpi/magnitudes.hpp"

namespace papilio::gpu {

/// The cells of two arrays of one shape. Strides count bytes.
struct CellPairs {
  static constexpr int max_axes = 32;
  const char* from;
  char* to;
  i64 cells;
  int rank;
  i64 extents[max_axes];
  i64 from_strides[max_axes];
  i64 to_strides[max_axes];

  /// Calls `visit(from, to)` for this thread's cells.
  template <class Group, class Visit>
  PAPILIO_KERNEL void for_each(const Group& group, Visit visit) const {
    for (i64 cell = group.global_index(); cell < cells; cell += group.count() * cell_threads) {
      i64 source = 0;
      i64 target = 0;
      i64 rest = cell;
      PAPILIO_DETAIL_ROLLED
      for (int axis = rank - 1; axis >= 0; --axis) {
        const i64 above = axis > 0 ? rest / extents[axis] : 0;
        source += (rest - above * extents[axis]) * from_strides[axis];
        target += (rest - above * extents[axis]) * to_strides[axis];
        rest = above;
      }
      visit(from + source, to + target);
    }
  }
};

/// Scales and converts cells, or multiplies complex ones. In float it takes only float32 and complex64 and
/// flushes nothing, and so needs no doubles.
template <class Real>
struct MapCells {
  CellPairs pairs;
  Type from_type;
  Type to_type;
  /// The factors of the real and the imaginary part.
  math::Complex<Real> scale;
  bool flushes_input;
  bool flushes_result;
  /// The cell that is there is multiplied by the one that is read, and is not replaced by it.
  bool multiplies;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    pairs.for_each(group, [&](const char* from, char* to) PAPILIO_INLINE {
      const auto* const x = reinterpret_cast<const Real*>(from);
      auto* const y = reinterpret_cast<Real*>(to);
      if (multiplies) {
        const math::Complex<Real> product{y[0] * x[0] - y[1] * x[1], y[0] * x[1] + y[1] * x[0]};
        y[0] = product.re;
        y[1] = product.im;
      } else if constexpr (sizeof(Real) == sizeof(float)) {
        y[0] = x[0] * scale.re;
        if (math::is_complex(to_type)) y[1] = math::is_complex(from_type) ? x[1] * scale.im : 0;
      } else {
        const math::Complex<double> cell = math::read_cell(from, from_type, flushes_input);
        math::write_cell(to, to_type, {cell.re * scale.re, cell.im * scale.im}, flushes_result);
      }
    });
  }
};

/// Each block writes the Magnitudes of its share of the cells that are read.
struct FindMagnitudes {
  CellPairs pairs;
  Type type;
  bool flushes;
  double cap;
  math::Magnitudes* found;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    math::Magnitudes own;
    pairs.for_each(group, [&](const char* cell, char* /*same*/) PAPILIO_INLINE {
      own = math::join(own, math::magnitudes_of(math::read_cell(cell, type, flushes), cap));
    });
    own = kernel::reduce(
        group, own, [](const math::Magnitudes& a, const math::Magnitudes& b) { return math::join(a, b); });
    if (group.is_leader()) found[group.index()] = own;
  }
};

}  // namespace papilio::gpu
