// Reads and writes boxes of .npy files.
#include "files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/walk.hpp"
#include "io/file.hpp"

namespace papilio::cli {
namespace {

/// The axes in the order in which the file has them, and back.
Extents in_file_order(const Layout& layout, Extents values) {
  for (std::size_t axis = 0; !layout.is_dense() && axis < values.size() / 2; ++axis)
    std::swap(values[axis], values[values.size() - 1 - axis]);
  return values;
}

/// Calls `move(file, offset, place, bytes)` for each run of the box. It gives what pread or pwrite gives.
template <class Move>
void for_each_run(const Stored& stored, const mpi::Box& box, int mode, const std::string& name,
                  const Move& move) {
  const char* const action = mode == O_RDONLY ? "read" : "write";
  const auto check = [&](bool has_worked, const char* advice = "") {
    if (!has_worked) io::fail(name, "cannot {}: {}{}", action, std::strerror(errno), advice);
  };
  const Layout& layout = stored.layout;
  const Layout own(layout.type(), in_file_order(layout, box.shape));
  if (own.size() == 0) return;
  const auto size = static_cast<i64>(size_of(layout.type()));
  i64 corner = 0;
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) corner += box.begin[axis] * layout.strides()[axis];
  Walk walk(own.shape(), in_file_order(layout, layout.strides()), own.strides());
  const bool has_runs = walk.rank > 0 && walk.axes[walk.rank - 1].from_stride == 1;
  const i64 run_bytes = size * (has_runs ? walk.take(walk.rank - 1).extent : 1);

  io::Descriptor file(::open(stored.path.c_str(), mode | O_CLOEXEC));
  check(file.get() >= 0, "; all ranks must see the same folder");
  walk.for_each([&](i64 in_file, i64 in_memory) {
    for (i64 done = 0; done < run_bytes;) {
      const i64 moved = move(file.get(), stored.offset + (corner + in_file) * size + done,
                             in_memory * size + done, run_bytes - done);
      check(moved >= 0);
      if (moved == 0) io::fail(name, "cannot {}: the file ends too soon", action);
      done += moved;
    }
  });
  // Rank 0 renames the file, but cannot put another machine's pages on the disk.
  if (mode != O_RDONLY) check(::fdatasync(file.get()) == 0 || errno == EINVAL);
  check(file.reset());
}

}  // namespace

mpi::Box box_to_read(const Layout& layout, int rank, int ranks) {
  const mpi::Box box = mpi::share_of(in_file_order(layout, layout.shape()), rank, ranks);
  return {in_file_order(layout, box.begin), in_file_order(layout, box.shape)};
}

io::Array read_box(const Stored& stored, const mpi::Box& box) {
  const Layout& layout = stored.layout;
  const auto cells =
      std::make_shared<Buffer<void>>(Device(), layout.type(), in_file_order(layout, box.shape));
  for_each_run(stored, box, O_RDONLY, stored.path, [&](int file, i64 offset, i64 place, i64 bytes) {
    return ::pread(file, static_cast<char*>(cells->data()) + place, bytes, offset);
  });
  return {.view = {cells->data(),
                   Layout(layout.type(), box.shape, in_file_order(layout, cells->layout().strides()))},
          .owner = cells};
}

void write_box(const Stored& stored, const mpi::Box& box, const void* cells, const std::string& name) {
  for_each_run(stored, box, O_WRONLY, name, [&](int file, i64 offset, i64 place, i64 bytes) {
    return ::pwrite(file, static_cast<const char*>(cells) + place, bytes, offset);
  });
}

}  // namespace papilio::cli
