// The vector routines between the local transforms of a distributed plan.
#pragma once

#include "device/cpu/instruction_sets.hpp"
#include "mpi/magnitudes.hpp"

namespace papilio::cpu {

/// Rows of `length` to read, and as many to write. Strides count bytes.
struct RowPairs {
  const char* from;
  i64 from_stride;
  char* to;
  i64 to_stride;
  i64 rows;
  i64 length;
};

struct RowRoutines {
  /// Copies dense rows of bytes. With `streams`, whole cache lines get non-temporal stores.
  void (*copy)(const RowPairs& rows, bool streams);
  /// Makes those stores visible to other threads.
  void (*end_streams)();

  struct OfReal {
    /// Multiplies dense rows of complex numbers by those that are read, or with `broadcasts` each by one.
    void (*multiply)(const RowPairs& rows, bool broadcasts);
    /// Of the dense rows that are read, whose cells have one part or two.
    math::Magnitudes (*magnitudes)(const RowPairs& rows, int parts, double cap);
  };
  OfReal floats;
  OfReal doubles;
};

PAPILIO_FOR_EACH_ISA(RowRoutines row_routines())

}  // namespace papilio::cpu
