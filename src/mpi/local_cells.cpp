// Sends the work on cells to the CPU's threads or to the GPU, and stages what only one of them can reach.
#include "mpi/local_cells.hpp"

#include <algorithm>
#include <mutex>

#include "base/bytes.hpp"
#include "device/cpu/processor.hpp"
#include "device/gpu/driver.hpp"
#include "runtime/access.hpp"

namespace papilio::mpi {
namespace {

/// A thread of gpu::FindMagnitudes takes this many cells at least.
constexpr i64 min_thread_cells = 16;

const cpu::Processor& processor_of(const Device& host) {
  return *papilio::detail::Access::opened(host)->processor();
}

const cpu::RowRoutines& row_routines_of(const Device& host) {
  using namespace cpu;  // NOLINT(google-build-using-namespace): the macro names the sets' namespaces.
  return PAPILIO_ROUTINES(processor_of(host).isa, row_routines());
}

Extents in_cells(Extents strides, Type type) {
  for (std::size_t axis = 0; axis < strides.size(); ++axis) strides[axis] /= bytes_of(type);
  return strides;
}

gpu::CellPairs pairs_of(const Piece& from, const Piece& to) {
  const Walk walk(to.box.shape, from.strides, to.strides);
  gpu::CellPairs pairs{reinterpret_cast<const char*>(from.data()),
                       reinterpret_cast<char*>(to.data()),
                       walk.size(),
                       static_cast<int>(walk.rank),
                       {},
                       {},
                       {}};
  for (std::size_t axis = 0; axis < walk.rank; ++axis) {
    pairs.extents[axis] = walk.axes[axis].extent;
    pairs.from_strides[axis] = walk.axes[axis].from_stride;
    pairs.to_strides[axis] = walk.axes[axis].to_stride;
  }
  return pairs;
}

template <class Functor>
void launch_over(const launch::Driver& driver, const Functor& functor, i64 blocks, Stream stream) {
  launch::Kernel kernel = launch::kernel_of<Functor>();
  driver.load(std::array{&kernel});
  driver.launch(kernel, blocks, &functor, stream);
}

template <class Real>
void map_cells(const launch::Driver& driver, const gpu::CellPairs& pairs, const Scaled& scaled,
               bool multiplies, Stream stream) {
  const auto& [factor, conjugates, flushes_input, flushes_result] = scaled.scaling;
  const auto scale = static_cast<Real>(factor);
  launch_over(driver,
              gpu::MapCells<Real>{pairs,
                                  scaled.from,
                                  scaled.to,
                                  {scale, conjugates ? -scale : scale},
                                  flushes_input,
                                  flushes_result,
                                  multiplies},
              driver.blocks_for(pairs.cells), stream);
}

}  // namespace

const cpu::Threads& threads_of(const Device& host) { return processor_of(host).threads; }

Device host_for(const Device& device) {
  if (!device.is_cpu()) return Device::cpu({.threads = 1});
  return papilio::detail::Access::opened(device) != nullptr ? device : Device::cpu();
}

Piece piece_of(const View<const void>& view, const Box& box) {
  Piece piece{box, reinterpret_cast<std::intptr_t>(view.data()), view.layout().strides(),
              view.device().is_cpu() ? Place::host : Place::gpu};
  for (std::size_t axis = 0; axis < box.shape.size(); ++axis)
    piece.strides[axis] *= bytes_of(view.layout().type());
  return piece;
}

LocalCells::LocalCells(const Device& device, i64 stage_bytes)
    : device_(device),
      host_(host_for(device)),
      routines_(row_routines_of(host_)),
      driver_(device.is_cpu() ? nullptr : papilio::detail::Access::opened(device)->driver()),
      stage_bytes_(stage_bytes) {}

std::byte* LocalCells::grow(Memory& memory, i64 bytes, Place place) {
  if (bytes == 0 || (bytes <= memory.bytes && place == memory.place)) return memory.begin();
  wait();
  memory = {};
  if (place == Place::pinned) {
    memory = {driver_->host_memory(bytes), bytes, place};
  } else {
    const auto buffer =
        std::make_shared<Buffer<std::uint8_t>>(place == Place::gpu ? device_ : host_, Extents{bytes});
    memory = {{buffer, buffer->data()}, bytes, place};
  }
  return memory.begin();
}

View<void> LocalCells::view_of(const Cells& cells) const {
  const auto& [piece, type] = cells;
  return {piece.data(), Layout(type, piece.box.shape, in_cells(piece.strides, type)),
          piece.place == Place::gpu ? device_ : Device()};
}

void LocalCells::follow(Stream stream) {
  stream_ = stream;
  is_busy_ = has_gpu();
}

void LocalCells::wait() {
  if (std::exchange(is_busy_, false)) driver_->synchronize(stream_);
}

Cells LocalCells::stage(int index, const Box& part, Type type) {
  return {
      Piece::dense(part, grow(stages_.at(index), stage_bytes_, Place::pinned), bytes_of(type), Place::pinned),
      type};
}

void LocalCells::move(const Cells& from, const Cells& to, const Convert& convert, bool streams) {
  if (cells_of(to.piece.box) == 0) return;
  const auto touches = [&](Place place) { return from.piece.place == place || to.piece.place == place; };
  if (!touches(Place::gpu)) return move_on_host(from, to, convert, streams);
  const auto* const scaled = convert.target<Scaled>();
  if (!touches(Place::host) && (!convert || scaled != nullptr)) return move_on_gpu(from, to, scaled);
  move_in_stages(from, to, convert);
}

void LocalCells::move_on_host(const Cells& from, const Cells& to, const Convert& convert, bool streams) {
  if (from.piece.place == Place::pinned || to.piece.place == Place::pinned) wait();
  on_threads(threads(), to.piece.box, convert ? Effort::converting : Effort::copying, [&](const Box& box) {
    convert ? for_each_row(from.piece.part(box), to.piece.part(box), convert)
            : copy_cells(routines_, from.piece.part(box), to.piece.part(box), bytes_of(to.type), streams);
  });
}

void LocalCells::move_on_gpu(const Cells& from, const Cells& to, const Scaled* scaled) {
  const i64 cell_bytes = bytes_of(to.type);
  is_busy_ = true;
  if (scaled != nullptr) {
    (scaled->is_single() ? map_cells<float> : map_cells<double>)(*driver_, pairs_of(from.piece, to.piece),
                                                                 *scaled, false, stream_);
  } else if (from.piece.is_dense(cell_bytes) && to.piece.is_dense(cell_bytes)) {
    driver_->start_transfer(from.piece.data(), to.piece.data(), cells_of(to.piece.box) * cell_bytes, stream_);
  } else {
    const Walk walk(to.piece.box.shape, in_cells(from.piece.strides, to.type),
                    in_cells(to.piece.strides, to.type));
    driver_->copy(from.piece.data(), to.piece.data(), cell_bytes, walk, stream_);
  }
}

void LocalCells::move_in_stages(const Cells& from, const Cells& to, const Convert& convert) {
  const auto* const scaled = convert.target<Scaled>();
  const Blocks parts =
      Blocks::within(to.piece.box, stage_bytes_ / std::max(bytes_of(from.type), bytes_of(to.type)));
  for (i64 number = 0; number < parts.count(); ++number) {
    const Box box = parts[number];
    Cells source{from.piece.part(box), from.type};
    const Cells sink{to.piece.part(box), to.type};
    if (source.piece.place == Place::gpu) {
      const Cells staged = stage(0, box, from.type);
      move_on_gpu(std::exchange(source, staged), staged, nullptr);
    }
    const bool returns = sink.piece.place == Place::gpu;
    const Cells near = returns ? stage(1, box, to.type) : sink;
    // A conversion may add to the cells that are there.
    if (returns && convert && scaled == nullptr) move_on_gpu(sink, near, nullptr);
    move_on_host(source, near, convert, false);
    if (returns) move_on_gpu(near, sink, nullptr);
  }
}

void LocalCells::fill(const Cells& cells, const Cell& cell) {
  const Piece& piece = cells.piece;
  if (cells_of(piece.box) == 0) return;
  if (piece.place == Place::gpu) {
    if (!fill_ || fill_->bytes != cell.bytes) {
      fill_.reset();
      driver_->transfer(cell.bytes.data(), grow(fill_on_gpu_, sizeof cell, Place::gpu), sizeof cell, stream_);
      fill_ = cell;
    }
    return move({Piece::dense(piece.box, fill_on_gpu_.begin(), 0, Place::gpu), cells.type}, cells);
  }
  if (cell.bytes != Cell().bytes)
    return move({Piece::dense(piece.box, cell.bytes.data(), 0), cells.type}, cells);
  move({piece, cells.type}, cells, [bytes = bytes_of(cells.type)](const Row& row) {
    if (row.to_stride == bytes) return static_cast<void>(std::memset(row.to, 0, row.count * bytes));
    row.for_each([bytes](const char* /*same*/, char* to) { std::memset(to, 0, bytes); });
  });
}

void LocalCells::multiply(const Cells& cells, const Piece& factors) {
  const auto& [piece, type] = cells;
  if (cells_of(piece.box) == 0) return;
  if (piece.place == Place::gpu) {
    is_busy_ = true;
    (type == Type::complex64 ? map_cells<float> : map_cells<double>)(*driver_, pairs_of(factors, piece),
                                                                     {type, type, {}}, true, stream_);
    return;
  }
  on_threads(threads(), piece.box, Effort::copying, [&](const Box& box) {
    multiply_cells(routines_, factors.part(box), piece.part(box), cells.type);
  });
}

std::vector<math::Magnitudes> LocalCells::magnitudes(std::span<const Piece> pieces, Type type, bool flushes,
                                                     double cap) {
  std::vector<math::Magnitudes> found(pieces.size());
  if (pieces.empty()) return found;
  if (pieces[0].place != Place::gpu) {
    wait();
    std::mutex mutex;
    for (std::size_t index = 0; index < pieces.size(); ++index) {
      on_threads(threads(), pieces[index].box, Effort::copying, [&](const Box& box) {
        const math::Magnitudes part =
            magnitudes_of_cells(routines_, pieces[index].part(box), type, flushes, cap);
        const std::scoped_lock lock(mutex);
        found[index] = math::join(found[index], part);
      });
    }
    return found;
  }

  std::vector<i64> first_block{0};
  for (const Piece& piece : pieces)
    first_block.push_back(first_block.back() +
                          driver_->blocks_for(divide_up(cells_of(piece.box), min_thread_cells)));
  Memory memory;
  auto* const blocks = reinterpret_cast<math::Magnitudes*>(
      grow(memory, first_block.back() * i64{sizeof found[0]}, Place::pinned));
  is_busy_ = true;
  for (std::size_t index = 0; index < pieces.size(); ++index) {
    launch_over(*driver_,
                gpu::FindMagnitudes{pairs_of(pieces[index], pieces[index]), type, flushes, cap,
                                    blocks + first_block[index]},
                first_block[index + 1] - first_block[index], stream_);
  }
  wait();
  for (std::size_t index = 0; index < pieces.size(); ++index) {
    for (i64 block = first_block[index]; block < first_block[index + 1]; ++block)
      found[index] = math::join(found[index], blocks[block]);
  }
  return found;
}

void LocalCells::read(const Cells& cells, const std::function<void(const Piece&)>& visit) {
  wait();
  if (cells.piece.place != Place::gpu) return visit(cells.piece);
  const Blocks parts = Blocks::within(cells.piece.box, stage_bytes_ / bytes_of(cells.type));
  for (i64 number = 0; number < parts.count(); ++number) {
    const Cells staged = stage(0, parts[number], cells.type);
    move_on_gpu({cells.piece.part(parts[number]), cells.type}, staged, nullptr);
    wait();
    visit(staged.piece);
  }
}

}  // namespace papilio::mpi
