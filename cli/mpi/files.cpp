// Reads and writes boxes of .npy files.
#include "files.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/walk.hpp"

namespace papilio::cli {
namespace {

/// MPI counts in 32 bits.
constexpr i64 max_bytes_at_once = 1 << 26;

/// The axes in the order in which the file has them, and back.
Extents in_file_order(const Layout& layout, Extents values) {
  for (std::size_t axis = 0; !layout.is_dense() && axis < values.size() / 2; ++axis)
    std::swap(values[axis], values[values.size() - 1 - axis]);
  return values;
}

/// Calls `move(file, offset, place, bytes, status)` for each run of the box.
template <class Move>
void for_each_run(const Stored& stored, const mpi::Box& box, int mode, const std::string& name,
                  const Move& move) {
  const char* const action = mode == MPI_MODE_RDONLY ? "read" : "write";
  const auto check = [&](int code) {
    if (code == MPI_SUCCESS) return;
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(code, text.data(), &length);
    io::fail(name, "cannot {}: {}; all ranks must see the same folder", action, text.data());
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

  MPI_File file = MPI_FILE_NULL;
  check(MPI_File_open(MPI_COMM_SELF, std::filesystem::absolute(stored.path).c_str(), mode, MPI_INFO_NULL,
                      &file));
  const std::unique_ptr<MPI_File, int (*)(MPI_File*)> closer(
      &file, [](MPI_File* open) { return *open == MPI_FILE_NULL ? 0 : MPI_File_close(open); });
  walk.for_each([&](i64 in_file, i64 in_memory) {
    for (i64 done = 0; done < run_bytes; done += max_bytes_at_once) {
      const auto bytes = static_cast<int>(std::min(max_bytes_at_once, run_bytes - done));
      MPI_Status status{};
      check(move(file, stored.offset + (corner + in_file) * size + done, in_memory * size + done, bytes,
                 &status));
      int moved = 0;
      MPI_Get_count(&status, MPI_BYTE, &moved);
      if (moved != bytes) io::fail(name, "cannot {}: only {} of {} bytes went through", action, moved, bytes);
    }
  });
  check(MPI_File_close(&file));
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
  for_each_run(stored, box, MPI_MODE_RDONLY, stored.path,
               [&](MPI_File file, i64 offset, i64 place, int bytes, MPI_Status* status) {
                 return MPI_File_read_at(file, offset, static_cast<char*>(cells->data()) + place, bytes,
                                         MPI_BYTE, status);
               });
  return {.view = {cells->data(),
                   Layout(layout.type(), box.shape, in_file_order(layout, cells->layout().strides()))},
          .owner = cells};
}

void write_box(const Stored& stored, const mpi::Box& box, const void* cells, const std::string& name) {
  for_each_run(stored, box, MPI_MODE_WRONLY, name,
               [&](MPI_File file, i64 offset, i64 place, int bytes, MPI_Status* status) {
                 return MPI_File_write_at(file, offset, static_cast<const char*>(cells) + place, bytes,
                                          MPI_BYTE, status);
               });
}

}  // namespace papilio::cli
