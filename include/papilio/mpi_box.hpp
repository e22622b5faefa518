// The part of a global array that one rank has. It is a part of mpi.hpp, and needs no MPI.
#pragma once

#include "papilio/layout.hpp"

namespace papilio::mpi {

/// The cells from `begin` on each axis, `shape` of them. One with no axes is empty, whatever the array.
struct Box {
  Extents begin{};
  Extents shape{};

  friend bool operator==(const Box&, const Box&) = default;
};

/// One of `ranks` boxes of about equal size that tile an array. They are slabs of the first axis that divides
/// well, and blocks where none does.
PAPILIO_API Box share_of(const Extents& shape, int rank, int ranks);

}  // namespace papilio::mpi
