// The one step that every plan is made of: a pass, in which each rank gathers a chunk, works on it and
// scatters the result, while the cells of the next chunk and of the last one are under way.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "mpi/exchange.hpp"
#include "runtime/plan_cache.hpp"

namespace papilio::mpi {

using papilio::detail::PlanCache;
using papilio::detail::PlanKey;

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
  /// The type of the result's chunks.
  Type type;
  Chunks chunks{};
  /// Makes the local plans for a chunk.
  std::function<Task(const Box& chunk)> prepare{};
  /// Converts the result's chunks on their way to the target array.
  Convert deliver{};
  /// Arrays are used where they lie even if their rows are not dense.
  bool takes_any_strides = false;
  /// The task may be given one view as its only source and its result.
  bool may_work_in_place = false;
  /// The task writes columns that span a large array past the caches, and does so during its arithmetic.
  bool streams_columns = false;
  /// The chunks lie in the host's memory even on a rank that has a GPU.
  bool stays_on_host = false;
  /// The chunks may be as large as a rank's share, which is too large for shared memory.
  bool has_large_chunks = false;
};

struct ChunkSizes {
  /// The bytes of a chunk, and the most that it grows to so that its rows are not short.
  i64 usual;
  i64 widest;
};

/// Runs passes, and keeps their memory and local plans from one run to the next.
///
/// An algorithm is a function that calls `run` for each of its passes. A plan is made by rehearsing that
/// function: the passes then prepare themselves and write their descriptions, but move and compute nothing.
class Runner {
 public:
  /// Collective. `share_bytes` is the mean share of the inputs and the result.
  Runner(const Group& group, const Context& context, const Neighbours& neighbours, ChunkSizes chunk_sizes,
         double share_bytes);

  [[nodiscard]] const Group& group() const { return group_; }
  [[nodiscard]] LocalCells& cells() { return cells_; }
  [[nodiscard]] const Device& device() const { return cells_.device(); }
  [[nodiscard]] const cpu::Threads& threads() const { return cells_.threads(); }
  [[nodiscard]] i64 chunk_bytes() const { return chunk_sizes_.widest; }
  /// The memory that a rank may work in.
  [[nodiscard]] double allowed_bytes() const { return allowed_bytes_; }
  /// The bytes of all buffers for messages.
  [[nodiscard]] i64 mail_bytes() const { return group_.size() > 1 ? mail_.bytes() : 0; }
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

  /// Each rank's part of the work on `box`, whole on the `kept` axes. It follows the first of `arrays` that
  /// it can, whose cells then need not move. Collective, as are the next two and `run`.
  [[nodiscard]] Division divide(const Box& box, Axes kept, std::initializer_list<const Array*> arrays) const;
  /// Cuts those parts into chunks, whole on `axes`. An item is all cells on those axes at one index of the
  /// others. A task that `holds_several` chunks at once gets the narrowest.
  [[nodiscard]] Chunks chunks_of(const Box& box, Axes axes, i64 item_bytes,
                                 std::initializer_list<const Array*> arrays,
                                 bool holds_several = false) const;
  /// A pass from one source to the cells of `bounds`, in chunks that are whole on `axes`. They follow the
  /// source's pieces if they can, or else the target's. The caller sets `prepare`.
  [[nodiscard]] DistributedPass pass_of(const std::string& name, const Source& source, Type type,
                                        const Box& bounds, Axes axes, const Array* target = nullptr) const {
    const i64 item_bytes = cells_of(bounds.shape, axes) * bytes_of(type);
    return {name, {source}, type, chunks_of(bounds, axes, item_bytes, {&source.array, target})};
  }
  /// New memory for the cells of `bounds`, of which each rank has those in its part. It is on the rank's GPU
  /// if that has room.
  Array hold(Type type, const Box& bounds, const Division& parts);
  /// The same in the host's memory, for cells of this many words of 8 bytes, which lie densely.
  Array hold_planes(const Box& bounds, const Division& parts, i64 planes);
  void run(const DistributedPass& pass, const Array& target);
  /// This rank's part of the pass that is running.
  [[nodiscard]] const Box& part() const { return part_; }

  /// Memory for a task, on its device. It lasts until the next task is prepared.
  View<void> scratch(int index, Type type, const Extents& shape);
  /// Memory for factors that the CPU writes, and a task's device reads.
  Piece factors(Type type, const Box& box);
  RunOptions local_options(std::size_t workspace_bytes);
  /// Local plans, fields and tables of roots. They are all dropped when a pass begins with too many.
  PlanCache& plans() { return *plans_; }
  /// Tables of twiddles, of which the last few are kept.
  PlanCache& twiddles() { return twiddles_; }
  /// Frees the arrays and buffers, unless they were made for passes of the sizes that `key` stands for.
  void size_for(const std::string& key);

 private:
  class Pipeline;
  /// The indices of the buffers. 0 and 1 are those of the two sources.
  enum Role : int { result = 2, workspace, host_factors, first_scratch, roles = first_scratch + 2 };

  Array hold_in(Place place, Type type, const Box& bounds, const Division& parts, const Piece& own);
  void describe(const DistributedPass& pass, const Pipeline& pipeline);

  const Group& group_;
  Nodes nodes_;
  ChunkSizes chunk_sizes_;
  double allowed_bytes_;
  Mail mail_;
  LocalCells cells_;
  SharedMemory shared_;
  bool mpi_reaches_gpu_;
  /// Where the arrays between passes lie.
  Place held_place_;
  std::array<Memory, roles> buffers_{};
  std::vector<Memory> arrays_;
  std::optional<PlanCache> plans_{std::in_place, SIZE_MAX};
  PlanCache twiddles_;
  Box part_;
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

}  // namespace papilio::mpi
