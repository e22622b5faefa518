// The memory of passes, and the division of their work.
#include "mpi/runner.hpp"

#include <algorithm>

#include "mpi/pipeline.hpp"
#include "runtime/access.hpp"

namespace papilio::mpi {
namespace {

/// A rank stays within four times its share of the arrays, plus 64 MiB. One share is the arrays themselves,
/// and 40 of the 64 MiB are left to MPI and the caller.
constexpr double shares_to_work_in = 3;
constexpr double spare_bytes = 24 << 20;
/// Tables of twiddles take at most this part of that.
constexpr double twiddles_share = 1.0 / 16;
/// Over TCP, Open MPI sends a message of under 64 KiB at once. A longer one waits for the receiver's answer,
/// which costs a round trip, and queues behind that rank's own data, so that the link carries one direction
/// at a time.
constexpr i64 max_message_bytes = 63 << 10;
constexpr i64 min_slots = 4;
constexpr i64 min_stage_bytes = 16 << 10;
/// A chunk of long lines may grow to this many of them, or else their rows would be a cell wide.
constexpr i64 min_items = 8;
/// The rows of a chunk of columns need the first of these bytes. A chunk that must outgrow the cache for that
/// takes the second. So does one that is read from a caller's array, whose pitch is often a power of two, and
/// it takes `callers_row_items` at least.
constexpr i64 min_row_bytes = 128;
constexpr i64 good_row_bytes = 256;
constexpr i64 callers_row_items = 32;
/// From this stride on, the rows of a held array are an odd number of cache lines apart, so that a column
/// falls into all sets of the caches.
constexpr i64 min_padded_stride = 4096;
/// The most local plans and tables that are kept. Only an exact convolution with many primes needs more.
constexpr std::size_t max_plans = 128;

/// A GPU waits once for each batch of messages, so it sends each peer its part of a chunk in one.
Mail mail_for(i64 chunk_bytes, const Neighbours& neighbours) {
  constexpr i64 cell = sizeof(Cell);
  const i64 for_peer = neighbours.has_gpus ? chunk_bytes / std::max(neighbours.nodes.ranks, 2) : 0;
  const i64 bytes =
      std::max(std::max(std::min(chunk_bytes / 4, max_message_bytes), for_peer) / cell * cell, cell);
  return {bytes, static_cast<int>(std::clamp<i64>(2 * chunk_bytes / bytes, min_slots, Mail::max_slots))};
}

/// The bytes from the first cell of a piece with positive strides to the end of its last row.
i64 extent_of(const Piece& piece) {
  return cells_of(piece.box) > 0 ? piece.box.shape[0] * piece.strides[0] : 0;
}

}  // namespace

Runner::Runner(const Group& group, const Context& context, const Neighbours& neighbours,
               ChunkSizes chunk_sizes, double share_bytes)
    : group_(group),
      nodes_(neighbours.nodes),
      chunk_sizes_(chunk_sizes),
      allowed_bytes_(shares_to_work_in * share_bytes + spare_bytes),
      mail_(mail_for(chunk_sizes.widest, neighbours)),
      cells_(context.device, std::max(mail_.message_bytes, min_stage_bytes)),
      shared_(group, context.communicator, nodes_),
      mpi_reaches_gpu_(cells_.has_gpu() && mpi_reaches(context.device)),
      held_place_(cells_.host_place()),
      twiddles_(static_cast<std::size_t>(twiddles_share * allowed_bytes_)) {
  if (!cells_.has_gpu()) return;
  const i64 gpu_bytes =
      papilio::detail::Access::opened(device())->machine().memory_bytes / neighbours.device_users;
  if (allowed_bytes_ + share_bytes <= static_cast<double>(gpu_bytes)) held_place_ = Place::gpu;
}

i64 Runner::held_bytes() const {
  i64 bytes = shared_.bytes() + mail_.on_host.bytes + mail_.on_gpu.bytes + cells_.held_bytes();
  for (const Memory& memory : buffers_) bytes += memory.bytes;
  for (const Memory& memory : arrays_) bytes += memory.bytes;
  return bytes;
}

void Runner::begin(const RunOptions* options) {
  options_ = options;
  report_ = {};
  if (is_rehearsal()) rehearsed_ = 0;
  passes_ = rehearsed_;
  passes_done_ = 0;
  if (is_rehearsal()) return;
  // The caller's earlier work on the stream may still be writing arrays on the host.
  cells_.follow(options->stream);
  cells_.wait();
}

void Runner::note(const std::string& line) {
  if (is_rehearsal()) description_ += line + '\n';
}

void Runner::size_for(const std::string& key) {
  if (std::exchange(sizes_, key) == key) return;
  cells_.wait();
  buffers_ = {};
  arrays_.clear();
  mail_.on_host = mail_.on_gpu = {};
  shared_.release();
}

View<void> Runner::scratch(int index, Type type, const Extents& shape) {
  const Layout layout(type, shape);
  const Place place = cells_.has_gpu() ? Place::gpu : Place::host;
  return {cells_.grow(buffers_.at(first_scratch + index), bytes_of(layout), place), layout, device()};
}

Piece Runner::factors(Type type, const Box& box) {
  cells_.wait();
  const Place place = cells_.host_place();
  return Piece::dense(box, cells_.grow(buffers_[host_factors], cells_of(box) * bytes_of(type), place),
                      bytes_of(type), place);
}

RunOptions Runner::local_options(std::size_t workspace_bytes) {
  if (cells_.has_gpu()) return {.stream = cells_.stream()};
  return {.workspace = {cells_.grow(buffers_[workspace], static_cast<i64>(workspace_bytes), Place::host),
                        workspace_bytes}};
}

Division Runner::divide(const Box& box, Axes kept, std::initializer_list<const Array*> arrays) const {
  Extents refusals;
  for (const Array* const array : arrays)
    refusals.push_back(array != nullptr && can_follow(*array, box, kept, group_.size()) ? 0 : 1);
  if (!refusals.empty()) refusals = group_.greatest(refusals);
  for (std::size_t index = 0; index < refusals.size(); ++index) {
    if (refusals[index] == 0) return following(*arrays.begin()[index], box, kept);
  }
  return shares_of(box, kept, group_.size());
}

Chunks Runner::chunks_of(const Box& box, Axes axes, i64 item_bytes,
                         std::initializer_list<const Array*> arrays, bool holds_several) const {
  const i64 item_cells = cells_of(box.shape, axes);
  const bool reads_callers =
      arrays.size() > 0 && arrays.begin()[0]->is_callers && !axes[box.shape.size() - 1];
  const bool is_narrow =
      !reads_callers && (holds_several || min_row_bytes * item_cells <= 2 * chunk_sizes_.usual);
  const i64 row_items = std::max((is_narrow ? min_row_bytes : good_row_bytes) * item_cells / item_bytes,
                                 reads_callers ? callers_row_items : 1);
  const i64 share = cells_of(box.shape, ~axes) / group_.size();
  // Planes have long rows however few they are. Lines may be columns, here or in the target.
  const bool has_planes =
      axes.count() > 1 && axes[box.shape.size() - 1] && box.shape[box.shape.size() - 1] >= min_items;
  const i64 for_rows =
      std::max(std::min(row_items, chunk_sizes_.widest / item_bytes), std::min(min_items, share / 16));
  const i64 items = std::max({chunk_sizes_.usual / item_bytes, has_planes ? 1 : for_rows, i64{1}});
  return {divide(box, axes, arrays), [max_cells = power_of_two(log2_down(items)) * item_cells, axes](
                                         const Box& part) { return Blocks::within(part, max_cells, axes); }};
}

Array Runner::hold(Type type, const Box& bounds, const Division& parts) {
  Piece own = Piece::dense(overlap(parts[group_.rank()], bounds), nullptr, bytes_of(type));
  for (std::size_t axis = bounds.shape.size() - 1; axis-- > 0 && held_place_ != Place::gpu;) {
    const i64 stride = own.strides[axis + 1] * own.box.shape[axis + 1];
    const bool is_padded = stride >= min_padded_stride && own.box.shape[axis] > 1;
    own.strides[axis] = is_padded ? round_up(stride, cpu::line_bytes) | cpu::line_bytes : stride;
  }
  return hold_in(held_place_, type, bounds, parts, own);
}

Array Runner::hold_planes(const Box& bounds, const Division& parts, i64 planes) {
  const Piece own =
      Piece::dense(overlap(parts[group_.rank()], bounds), nullptr, planes * bytes_of(Type::uint64));
  return hold_in(Place::host, Type::uint64, bounds, parts, own);
}

Array Runner::hold_in(Place place, Type type, const Box& bounds, const Division& parts, const Piece& own) {
  const i64 bytes = extent_of(own);
  // Reuses memory that no array has now: the smallest that is large enough, or else the largest.
  const auto is_free = [&](const Memory& memory) {
    return memory.data.use_count() <= 1 && memory.place == place;
  };
  const auto merit = [&](const Memory& memory) {
    return std::tuple(is_free(memory), memory.bytes >= bytes, -std::abs(memory.bytes - bytes));
  };
  const auto best = std::ranges::max_element(arrays_, {}, merit);
  Memory& memory = best != arrays_.end() && is_free(*best)
                       ? *best
                       : arrays_.emplace_back(Memory{.data = {}, .place = place});
  const auto address = reinterpret_cast<std::intptr_t>(cells_.grow(memory, bytes, place));
  const Division boxes{
      [parts, bounds](int first, int end) { return overlap(parts.hull(first, end), bounds); }};
  return {{boxes}, type, bounds, {own.box, address, own.strides, place}, false, false, memory.data};
}

void Runner::describe(const DistributedPass& pass, const Pipeline& pipeline) {
  note(concat(
      "  ", pass.name, ": ", pipeline.rounds(), pipeline.rounds() == 1 ? " round" : " rounds", " of up to ",
      group_.greatest(cells_of(part_) > 0 ? pass.chunks.cut(part_).block : filled(part_.shape.size(), 0)),
      pipeline.way()));
}

void Runner::run(const DistributedPass& pass, const Array& target) {
  if (plans().usage().first > max_plans) {
    cells_.wait();
    plans_.emplace(SIZE_MAX);
  }
  part_ = pass.chunks.parts[group_.rank()];
  Pipeline pipeline(*this, pass, target);
  if (!is_rehearsal()) {
    pipeline.run();
    ++passes_done_;
    return;
  }
  const Blocks own = pass.chunks.cut(part_);
  for (i64 round = 0; round < own.count(); ++round) pass.prepare(own[round]);
  describe(pass, pipeline);
  ++rehearsed_;
}

}  // namespace papilio::mpi
