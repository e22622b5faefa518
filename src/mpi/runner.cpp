// The memory of passes, and the pipeline that overlaps their work with their messages.
#include "mpi/runner.hpp"

#include <algorithm>

#include "device/cpu/processor.hpp"
#include "runtime/access.hpp"

namespace papilio::mpi {
namespace {

using papilio::detail::Access;

/// A rank stays within four times its share of the arrays, plus 64 MiB. One share is the arrays themselves,
/// and half of the 64 MiB is left to MPI and the caller.
constexpr double shares_to_work_in = 3;
constexpr double spare_bytes = 32 << 20;
/// Longer messages gain nothing on any network, and would leave the cache between packing and sending.
constexpr i64 max_message_bytes = 256 << 10;
/// A chunk of long lines may grow to this many of them, or else their rows would be a cell wide.
constexpr i64 min_items = 8;
/// The most local plans and tables that are kept. Only an exact convolution with many primes needs more.
constexpr std::size_t max_plans = 128;

void fill(const Piece& chunk, const Cell& cell, i64 cell_bytes) {
  if (cell.bytes == Cell().bytes) {
    std::memset(chunk.data(), 0, cells_of(chunk.box) * cell_bytes);
  } else {
    copy_cells(Piece::dense(chunk.box, cell.bytes.data(), 0), chunk, cell_bytes);
  }
}

}  // namespace

View<void> view_of(const Piece& piece, Type type) {
  Extents strides = piece.strides;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) strides[axis] /= bytes_of(type);
  return {piece.data(), Layout(type, piece.box.shape, strides)};
}

Piece piece_of(const View<const void>& view, const Box& box) {
  Piece piece{box, reinterpret_cast<std::intptr_t>(view.data()), view.layout().strides()};
  for (std::size_t axis = 0; axis < box.shape.size(); ++axis)
    piece.strides[axis] *= bytes_of(view.layout().type());
  return piece;
}

const cpu::Threads& threads_of(const Device& host) { return Access::opened(host)->processor()->threads; }

Device host_for(const Device& device) {
  if (!device.is_cpu()) return Device::cpu({.threads = 1});
  return Access::opened(device) != nullptr ? device : Device::cpu();
}

Runner::Runner(const Group& group, const Device& device, i64 chunk_bytes, double share_bytes)
    : group_(group),
      device_(device),
      host_(host_for(device)),
      chunk_bytes_(chunk_bytes),
      allowed_bytes_(shares_to_work_in * share_bytes + spare_bytes) {}

i64 Runner::message_bytes() const {
  constexpr i64 cell = sizeof(Cell);
  return std::clamp(chunk_bytes_ / 4 / cell * cell, cell, max_message_bytes);
}

i64 Runner::held_bytes() const {
  i64 bytes = 0;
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
}

void Runner::note(const std::string& line) {
  if (is_rehearsal()) description_ += line + '\n';
}

std::byte* Runner::grow(Memory& memory, i64 bytes) const {
  if (bytes > memory.bytes) {
    memory = {};
    if (device_.is_cpu()) {
      const auto buffer = std::make_shared<Buffer<std::uint8_t>>(device_, Extents{bytes});
      memory = {{buffer, buffer->data()}, bytes};
    } else {
      memory = {Access::opened(device_)->host_memory(bytes), bytes};
    }
  }
  return static_cast<std::byte*>(memory.data.get());
}

void Runner::size_for(const std::string& key) {
  if (std::exchange(sizes_, key) == key) return;
  buffers_ = {};
  arrays_.clear();
}

View<void> Runner::scratch(int index, Type type, const Extents& shape) {
  const Layout layout(type, shape);
  return {grow(buffers_.at(first_scratch + index), layout.size() * bytes_of(type)), layout};
}

RunOptions Runner::local_options(std::size_t workspace_bytes) {
  if (!device_.is_cpu()) return {.stream = is_rehearsal() ? nullptr : options_->stream};
  return {.workspace = {grow(buffers_[workspace], static_cast<i64>(workspace_bytes)), workspace_bytes}};
}

std::vector<Blocks> Runner::chunks_of(const Box& box, Axes axes, i64 item_bytes,
                                      std::initializer_list<const Array*> arrays) const {
  const i64 share = cells_of(box.shape, ~axes) / group_.size();
  const i64 items = std::max({chunk_bytes_ / item_bytes, std::min(min_items, share / 16), i64{1}});
  std::vector<Blocks> chunks;
  for (const Box& part : divide(box, axes, group_.size(), arrays))
    chunks.push_back(Blocks::within(part, power_of_two(log2_down(items)) * cells_of(box.shape, axes), axes));
  return chunks;
}

Array Runner::hold(Type type, const Box& bounds, std::span<const Blocks> chunks, i64 planes) {
  const i64 cell_bytes = planes * bytes_of(type);
  const i64 bytes = cells_of(overlap(chunks[group_.rank()].box, bounds)) * cell_bytes;
  // Reuses memory that no array has now: the smallest that is large enough, or else the largest.
  const auto merit = [&](const Memory& memory) {
    return std::tuple(memory.data.use_count() <= 1, memory.bytes >= bytes, -std::abs(memory.bytes - bytes));
  };
  const auto best = std::ranges::max_element(arrays_, {}, merit);
  Memory& memory = best != arrays_.end() && best->data.use_count() <= 1 ? *best : arrays_.emplace_back();
  const std::byte* const data = grow(memory, bytes);
  Array array{.type = type, .bounds = bounds, .pieces = {}, .memory = memory.data};
  for (const Blocks& own : chunks) {
    const Box box = overlap(own.box, bounds);
    array.pieces.emplace_back(cells_of(box) > 0 ? 1 : 0, Piece::dense(box, data, cell_bytes));
  }
  return array;
}

Transfer Runner::transfer_of(const DistributedPass& pass, const Array& target, int role, i64 round) const {
  const Source* const source = role == result ? nullptr : &pass.sources[role];
  const Array& array = source != nullptr ? source->array : target;
  Transfer transfer{.link = {&array, pass.chunks, round, source != nullptr ? &source->need : nullptr},
                    .chunk = {},
                    .chunk_type = source != nullptr ? source->chunk_type() : pass.type,
                    .convert = source != nullptr ? &source->convert : &pass.deliver};
  const Box box = transfer.link.box_of(group_.rank());
  const Piece* const piece = array.piece_with(box, group_.rank());
  const i64 cell_bytes = bytes_of(transfer.chunk_type);
  transfer.is_in_place = piece != nullptr && !*transfer.convert &&
                         (source == nullptr || !source->is_changed) &&
                         (pass.takes_any_strides || piece->strides[box.shape.size() - 1] == cell_bytes);
  transfer.chunk = transfer.is_in_place ? piece->part(box) : Piece::dense(box, nullptr, cell_bytes);
  return transfer;
}

void Runner::work(const DistributedPass& pass, std::span<const Transfer> in, const Transfer& out,
                  double done) const {
  if (options_->progress && !options_->progress(std::min(done / passes_, 1.0)))
    fail(ErrorCode::cancelled, "the run was cancelled");
  if (cells_of(out.chunk.box) == 0) return;
  std::vector<View<void>> views;
  for (const Transfer& source : in) views.push_back(view_of(source.chunk, source.chunk_type));
  pass.prepare(out.chunk.box)(views, view_of(out.chunk, out.chunk_type));
}

void Runner::run(const DistributedPass& pass, const Array& target) {
  if (plans().usage().first > max_plans) plans_.emplace(SIZE_MAX);
  const Blocks& own = pass.chunks[group_.rank()];
  const auto sources = static_cast<int>(pass.sources.size());
  const i64 rounds = std::ranges::max_element(pass.chunks, {}, &Blocks::count)->count();

  // Double buffering: even and odd rounds use the two halves of each buffer.
  std::array<i64, result + 1> halves{};
  for (int role = 0; role <= result; ++role) {
    for (i64 round = 0; round < own.count() && (role < sources || role == result); ++round) {
      const Transfer transfer = transfer_of(pass, target, role, round);
      const i64 bytes =
          transfer.is_in_place ? 0 : cells_of(transfer.chunk.box) * bytes_of(transfer.chunk_type);
      halves[role] = std::max(halves[role], round_up(bytes, workspace_alignment));
    }
    grow(buffers_[role], halves[role] * std::min<i64>(own.count(), 2));
  }
  std::byte* const mailboxes = grow(buffers_[mail], mail_bytes());
  if (is_rehearsal()) {
    for (i64 round = 0; round < own.count(); ++round) pass.prepare(own[round]);
    note(concat("  ", pass.name, ": ", rounds, rounds == 1 ? " round" : " rounds", " of up to ",
                std::ranges::max_element(pass.chunks, {}, &Blocks::count)->block));
    ++rehearsed_;
    return;
  }

  const auto placed = [&](int role, i64 round) {
    Transfer transfer = transfer_of(pass, target, role, round);
    if (transfer.is_in_place || round >= own.count()) return transfer;
    transfer.chunk.address =
        reinterpret_cast<std::intptr_t>(buffers_[role].data.get()) + round % 2 * halves[role];
    if (role != result && !transfer.link.array->covers(transfer.chunk.box, group_.rank()))
      fill(transfer.chunk, pass.sources[role].fill, bytes_of(transfer.chunk_type));
    return transfer;
  };
  std::array<std::array<Transfer, result>, 2> in{};
  std::array<Transfer, 2> out{};
  // A rank whose work fails goes on with the messages, so that no other waits for ever.
  FirstFailure failure;
  const Exchange::Means means{group_, threads(), message_bytes(), report_, failure};
  Exchange gather(means, 0, mailboxes);
  Exchange scatter(means, 1, mailboxes + mail_bytes() / 2);
  const auto fetch = [&](i64 round) {
    if (round == rounds) return;
    for (int role = 0; role < sources; ++role) in[round % 2][role] = placed(role, round);
    gather.start(std::span(in[round % 2]).first(sources));
  };
  group_.agree();
  fetch(0);
  for (i64 round = 0; round < rounds; ++round) {
    gather.finish();
    fetch(round + 1);
    out[round % 2] = placed(result, round);
    const double done = passes_done_ + static_cast<double>(round) / static_cast<double>(rounds);
    if (!failure.has_failed())
      failure.guard([&] { work(pass, std::span(in[round % 2]).first(sources), out[round % 2], done); });
    scatter.finish();
    scatter.start({&out[round % 2], 1});
  }
  scatter.finish();
  ++passes_done_;
  failure.rethrow();
}

}  // namespace papilio::mpi
