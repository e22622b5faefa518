// The work on cells between local plans, done where they lie: copies, conversions, products and statistics.
#pragma once

#include <array>
#include <complex>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "mpi/rows.hpp"
#include "papilio/array.hpp"

namespace papilio::mpi {

/// One cell of any type.
struct Cell {
  alignas(double) std::array<std::byte, sizeof(std::complex<double>)> bytes{};

  template <class Word>
  static Cell of(Word word) {
    Cell cell;
    std::memcpy(cell.bytes.data(), &word, sizeof word);
    return cell;
  }
};

struct Cells {
  Piece piece;
  Type type;
};

struct Memory {
  std::shared_ptr<void> data;
  i64 bytes = 0;
  Place place = Place::host;

  [[nodiscard]] std::byte* begin() const { return static_cast<std::byte*>(data.get()); }
};

/// The threads of a CPU. It must be an opened Device, as `host_for` gives one, and not the default.
const cpu::Threads& threads_of(const Device& host);
/// Where a rank that has this device does the work that only a CPU can.
Device host_for(const Device& device);

Piece piece_of(const View<const void>& view, const Box& box);

/// Work on a GPU is only enqueued. The members here wait for it before the CPU touches pinned memory.
class LocalCells {
 public:
  /// Cells go between a GPU and pageable memory in parts of `stage_bytes`.
  LocalCells(const Device& device, i64 stage_bytes);

  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] const Device& host() const { return host_; }
  [[nodiscard]] const cpu::Threads& threads() const { return threads_of(host_); }
  [[nodiscard]] bool has_gpu() const { return driver_ != nullptr; }
  /// The best place for cells that the CPU works on.
  [[nodiscard]] Place host_place() const { return has_gpu() ? Place::pinned : Place::host; }
  [[nodiscard]] Stream stream() const { return stream_; }
  [[nodiscard]] i64 held_bytes() const { return stages_[0].bytes + stages_[1].bytes; }

  /// Makes sure that `memory` has this size and place. What it held may be lost.
  std::byte* grow(Memory& memory, i64 bytes, Place place);
  [[nodiscard]] View<void> view_of(const Cells& cells) const;

  /// Tells of work that others have enqueued on this stream, which all later work here takes too.
  void follow(Stream stream);
  /// Waits for the GPU, if it has work.
  void wait();

  /// Copies or converts. With `streams`, a CPU's copy goes past the caches.
  void move(const Cells& from, const Cells& to, const Convert& convert = {}, bool streams = false);
  void fill(const Cells& cells, const Cell& cell);
  /// Multiplies complex cells by factors of their own type, which lie where the cells' device reaches them.
  void multiply(const Cells& cells, const Piece& factors);
  /// The Magnitudes of each piece.
  std::vector<math::Magnitudes> magnitudes(std::span<const Piece> pieces, Type type, bool flushes,
                                           double cap);
  /// Calls `visit(part)` for parts of the cells, which the CPU can read there.
  void read(const Cells& cells, const std::function<void(const Piece&)>& visit);

 private:
  void move_on_host(const Cells& from, const Cells& to, const Convert& convert, bool streams);
  void move_on_gpu(const Cells& from, const Cells& to, const Scaled* scaled);
  void move_in_stages(const Cells& from, const Cells& to, const Convert& convert);
  /// Pinned room for a part, of which a stage has a cell at least.
  Cells stage(int index, const Box& part, Type type);

  Device device_;
  Device host_;
  const cpu::RowRoutines& routines_;
  const launch::Driver* driver_;
  i64 stage_bytes_;
  std::array<Memory, 2> stages_{};
  /// The last fill, and its copy on the GPU.
  std::optional<Cell> fill_;
  Memory fill_on_gpu_;
  Stream stream_ = nullptr;
  bool is_busy_ = false;
};

}  // namespace papilio::mpi
