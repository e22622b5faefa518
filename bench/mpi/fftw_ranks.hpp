// FFTW-MPI as a peer: its transforms, and a convolution that is made of them.
#pragma once

#include <mpi.h>

#include <memory>

#include "papilio/mpi.hpp"
#include "table.hpp"

namespace papilio::bench {

/// Work on FFTW's own slabs of the first axis.
struct FftwRanks {
  Work run;
  /// This rank's box of the result, and its cells, whose rows may have gaps between them.
  mpi::Box box;
  View<const void> result;
};

/// Gives the cells of a box of input 0 or 1.
using Sampler = std::function<Buffer<void>(std::size_t input, const mpi::Box& box)>;

/// In complex128, out of place, with natural order out.
FftwRanks fftw_transform(MPI_Comm communicator, const Extents& shape, const Sampler& sample);
/// The full convolution of two float64 images of one shape. The spectra stay transposed.
FftwRanks fftw_convolution(MPI_Comm communicator, const Extents& shape, const Sampler& sample);

}  // namespace papilio::bench
