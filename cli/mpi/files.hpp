// Each rank's own part of a .npy file. Nothing here is collective, so a failure is local.
#pragma once

#include <cstdint>
#include <string>

#include "io/io.hpp"
#include "papilio/mpi.hpp"

namespace papilio::cli {

/// Where an array lies in a file: dense, in row-major or column-major order.
struct Stored {
  std::string path;
  std::int64_t offset;
  Layout layout;
};

/// A box for this rank, of which the file holds long runs.
mpi::Box box_to_read(const Layout& layout, int rank, int ranks);
/// The result keeps the file's order of axes.
io::Array read_box(const Stored& stored, const mpi::Box& box);
/// The cells are dense. `name` is for messages.
void write_box(const Stored& stored, const mpi::Box& box, const void* cells, const std::string& name);

}  // namespace papilio::cli
