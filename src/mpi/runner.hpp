// The one step that every plan is made of: a pass, in which each rank gathers a chunk, works on it and
// scatters the result, while the messages of the next chunk and of the last one are under way.
#pragma once

#include <array>
#include <complex>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "mpi/transport.hpp"
#include "runtime/plan_cache.hpp"

namespace papilio::mpi {

using papilio::detail::PlanCache;
using papilio::detail::PlanKey;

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

struct Source {
  Array array;
  Need need{};
  /// The type of the chunks, if `convert` changes it from the array's.
  std::optional<Type> type{};
  Convert convert{};
  /// The value, in the chunks' type, of the cells that no rank holds.
  Cell fill{};
  /// The task writes to its chunks.
  bool is_changed = false;

  [[nodiscard]] Type chunk_type() const { return type.value_or(array.type); }
};

/// The work on one chunk, with a view for each source.
using Task = std::function<void(std::span<const View<void>> in, const View<void>& out)>;

struct DistributedPass {
  std::string name;
  std::vector<Source> sources;
  /// The type of the result's chunks, and the chunks of each rank.
  Type type;
  std::vector<Blocks> chunks{};
  /// Makes the local plans for a chunk.
  std::function<Task(const Box& chunk)> prepare{};
  /// Converts the result's chunks on their way to the target array.
  Convert deliver{};
  /// Arrays are used where they lie even if their rows are not dense.
  bool takes_any_strides = false;
};

/// The threads of a CPU. It must be an opened Device, as `host_for` gives one, and not the default.
const cpu::Threads& threads_of(const Device& host);
/// Where a rank that has this device does the light work between two local plans.
Device host_for(const Device& device);

/// Runs passes, and keeps their memory and local plans from one run to the next.
///
/// An algorithm is a function that calls `run` for each of its passes. A plan is made by rehearsing that
/// function: the passes then prepare themselves and write their descriptions, but move and compute nothing.
class Runner {
 public:
  /// `share_bytes` is the mean share of the inputs and the result.
  Runner(const Group& group, const Device& device, i64 chunk_bytes, double share_bytes);

  [[nodiscard]] const Group& group() const { return group_; }
  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] const Device& host() const { return host_; }
  [[nodiscard]] const cpu::Threads& threads() const { return threads_of(host_); }
  [[nodiscard]] i64 chunk_bytes() const { return chunk_bytes_; }
  /// The memory that a rank may work in.
  [[nodiscard]] double allowed_bytes() const { return allowed_bytes_; }
  [[nodiscard]] i64 message_bytes() const;
  /// The bytes of all buffers for messages: two exchanges, each with slots to send and to receive.
  [[nodiscard]] i64 mail_bytes() const {
    return group_.size() > 1 ? 4 * Exchange::slots * message_bytes() : 0;
  }
  [[nodiscard]] i64 held_bytes() const;
  [[nodiscard]] const std::string& description() const { return description_; }
  [[nodiscard]] bool is_rehearsal() const { return options_ == nullptr; }
  [[nodiscard]] Report& report() { return report_; }

  /// Starts a run, or with null a rehearsal.
  void begin(const RunOptions* options);
  /// Tells the progress callback how many passes the run has in all, where that is not the number rehearsed.
  void expect(double passes) { passes_ = passes; }
  /// Adds a line to the description.
  void note(const std::string& line);

  /// Cuts `box` into chunks for each rank, whole on `axes`, after `divide`. An item is all cells on those
  /// axes at one index of the others.
  [[nodiscard]] std::vector<Blocks> chunks_of(const Box& box, Axes axes, i64 item_bytes,
                                              std::initializer_list<const Array*> arrays) const;
  /// A pass from one source to the cells of `bounds`, in chunks that are whole on `axes`. They follow the
  /// source's pieces if they can, or else the target's. The caller sets `prepare`.
  [[nodiscard]] DistributedPass pass_of(const std::string& name, const Source& source, Type type,
                                        const Box& bounds, Axes axes, const Array* target = nullptr) const {
    const i64 item_bytes = cells_of(bounds.shape, axes) * bytes_of(type);
    return {name, {source}, type, chunks_of(bounds, axes, item_bytes, {&source.array, target})};
  }
  /// New memory for the cells of `bounds`, of which each rank has those in its chunks. A cell is followed by
  /// room for `planes - 1` more.
  Array hold(Type type, const Box& bounds, std::span<const Blocks> chunks, i64 planes = 1);
  void run(const DistributedPass& pass, const Array& target);

  /// Memory for a task. It lasts until the next task is prepared.
  View<void> scratch(int index, Type type, const Extents& shape);
  RunOptions local_options(std::size_t workspace_bytes);
  /// Local plans, fields and tables of roots. They are all dropped when a pass begins with too many.
  PlanCache& plans() { return *plans_; }
  /// Frees the arrays and buffers, unless they were made for passes of the sizes that `key` stands for.
  void size_for(const std::string& key);

 private:
  struct Memory {
    std::shared_ptr<void> data;
    i64 bytes = 0;
  };
  /// The indices of the buffers. 0 and 1 are those of the two sources.
  enum Role : int { result = 2, workspace, mail, first_scratch, roles = first_scratch + 2 };

  std::byte* grow(Memory& memory, i64 bytes) const;
  /// Where this rank has a source's chunk, or with `Role::result` the result's. If the chunk needs a buffer,
  /// its address is left null.
  [[nodiscard]] Transfer transfer_of(const DistributedPass& pass, const Array& target, int role,
                                     i64 round) const;
  void work(const DistributedPass& pass, std::span<const Transfer> in, const Transfer& out,
            double done) const;

  const Group& group_;
  Device device_;
  Device host_;
  i64 chunk_bytes_;
  double allowed_bytes_;
  std::array<Memory, roles> buffers_{};
  std::vector<Memory> arrays_;
  std::optional<PlanCache> plans_{std::in_place, SIZE_MAX};
  std::string sizes_;
  std::string description_;
  const RunOptions* options_ = nullptr;
  Report report_;
  double rehearsed_ = 0;
  double passes_ = 0;
  double passes_done_ = 0;
};

/// One kind of distributed plan, with its arguments checked. It depends only on the global shapes, so every
/// rank finds the same.
struct DistributedOperation {
  Layout result;
  /// The last axis holds the words of one number, which the default boxes keep together.
  bool has_words = false;
  /// Runs the passes. It is called only for a result that has a cell.
  std::function<void(Runner& runner, std::span<const Array> in, const Array& out, bool inverse)> algorithm{};
  Directions directions = Directions::forward;
  bool may_run_in_place = false;
  /// The caller's limit on each rank's memory, or 0.
  std::size_t max_memory = 0;
};

DistributedOperation fft_operation(const Layout& in, const FftOptions& options);
DistributedOperation ntt_operation(const Layout& in, const NttOptions& options);
DistributedOperation lde_operation(const Layout& in, i64 blowup, const LdeOptions& options);
DistributedOperation convolution_operation(const Layout& a, const Layout& b,
                                           const ConvolutionOptions& options);

/// The Need of a pass that transforms whole lines: on `axes`, a chunk needs all that `box` has.
inline Need lines_of(Axes axes, const Box& box) {
  return [=](const Box& chunk) { return spliced(chunk, axes, box); };
}

View<void> view_of(const Piece& piece, Type type);
Piece piece_of(const View<const void>& view, const Box& box);

}  // namespace papilio::mpi
