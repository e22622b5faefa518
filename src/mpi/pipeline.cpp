// Places the chunks of a pass, and overlaps their work with their exchanges.
#include "mpi/pipeline.hpp"

#include <algorithm>

namespace papilio::mpi {
namespace {

/// An array of which a node has more than this would not stay in L3, so it is written past the caches.
constexpr i64 streamed_bytes = 32 << 20;

}  // namespace

Runner::Pipeline::Pipeline(Runner& runner, const DistributedPass& pass, const Array& target)
    : runner_(runner),
      pass_(pass),
      target_(target),
      sources_(static_cast<int>(pass.sources.size())),
      place_(runner.cells_.has_gpu() && !pass.stays_on_host ? Place::gpu : runner.cells_.host_place()) {
  while (!take_buffers()) {
  }
}

bool Runner::Pipeline::take_buffers() {
  is_shared_ = runner_.shared_.is_usable() && !pass_.has_large_chunks;
  const i64 own_rounds = pass_.chunks.cut(runner_.part_).count();
  // After the bytes of each role: the rounds, and what tells the least shared memory that any rank has.
  Extents sizes{0, 0, 0, own_rounds, INT64_MAX - runner_.shared_.bytes()};
  for (int role = 0; role <= result; ++role) {
    for (i64 round = 0; round < own_rounds && (role < sources_ || role == result); ++round) {
      const Transfer transfer = transfer_of(role, round);
      const i64 bytes =
          transfer.is_in_place ? 0 : cells_of(transfer.chunk.piece.box) * bytes_of(transfer.chunk.type);
      sizes[role] = std::max(sizes[role], round_up(bytes, workspace_alignment));
    }
    if (!is_shared_)
      runner_.cells_.grow(runner_.buffers_[role], sizes[role] * std::min<i64>(own_rounds, 2), place_);
  }
  if (Mail& mail = runner_.mail_; (is_shared_ ? runner_.nodes_.count() : runner_.group_.size()) > 1) {
    runner_.cells_.grow(mail.on_host, mail.bytes(), runner_.cells_.host_place());
    if (runner_.mpi_reaches_gpu_) runner_.cells_.grow(mail.on_gpu, mail.bytes(), Place::gpu);
  }

  // Shared buffers have one size on all ranks, so that each finds the others' chunks.
  Extents greatest = runner_.group_.greatest(sizes);
  is_aliased_ = is_shared_ && pass_.may_work_in_place && greatest[0] > 0 && greatest[result] > 0;
  if (is_aliased_) greatest[0] = greatest[result] = std::max(greatest[0], greatest[result]);
  rounds_ = greatest[result + 1];
  i64 bytes = 0;
  for (int role = 0; role <= result; ++role) {
    halves_[role] = is_shared_ ? greatest[role] : sizes[role];
    offsets_[role] = std::exchange(bytes, bytes + halves_[role] * std::min<i64>(rounds_, 2));
  }
  return !is_shared_ || bytes <= INT64_MAX - greatest[result + 2] || runner_.shared_.reserve(bytes);
}

std::string_view Runner::Pipeline::way() const {
  if (runner_.group_.size() == 1) return "";
  if (is_shared_ && halves_ == decltype(halves_){}) return ", in place";
  if (is_shared_)
    return runner_.nodes_.count() == 1 ? ", through shared memory"
                                       : ", through shared memory and messages to nodes";
  if (place_ != Place::gpu) return ", by messages";
  return runner_.mpi_reaches_gpu_ ? ", by messages from the GPU" : ", by messages through pinned memory";
}

Transfer Runner::Pipeline::transfer_of(int role, i64 round) const {
  const Source* const source = role == result ? nullptr : &pass_.sources[role];
  const Array& array = source != nullptr ? source->array : target_;
  const Link link{&array, &pass_.chunks, round, source != nullptr ? &source->need : nullptr};
  const Type type = source != nullptr ? source->chunk_type() : pass_.type;
  const Box box = link.box_of(runner_.group_.rank());
  const i64 half = round % 2 * halves_[role];
  const i64 own_bytes = cells_of(array.own.box) * bytes_of(array.type);
  Transfer transfer{.link = link,
                    .chunk = {Piece::dense(box, nullptr, bytes_of(type), place_), type},
                    .convert = source != nullptr ? &source->convert : &pass_.deliver,
                    .offset = is_aliased_ ? round % 4 * halves_[role] : offsets_[role] + half,
                    .streams = own_bytes * runner_.nodes_.size > streamed_bytes};
  const std::byte* const buffer =
      is_shared_ ? runner_.shared_.of(runner_.group_.rank()) : runner_.buffers_[role].begin();
  transfer.chunk.piece.address =
      reinterpret_cast<std::intptr_t>(buffer) + (is_shared_ ? transfer.offset : half);

  // Other ranks of the node can read a result that they want too only if it is in shared memory.
  const bool is_wanted_twice = is_shared_ && !array.is_disjoint;
  // A local plan sees only its chunk, and would read each line of a large array before it writes it.
  const bool spans_array =
      pass_.streams_columns && own_bytes > streamed_bytes && box.shape[0] == array.own.box.shape[0];
  const bool is_streamed = transfer.streams && place_ == Place::host &&
                           cells_of(box) * bytes_of(type) <= runner_.chunk_bytes() && !spans_array;
  const bool needs_buffer = source != nullptr ? source->is_changed : is_wanted_twice || is_streamed;
  if (needs_buffer || *transfer.convert || cells_of(box) == 0 ||
      (array.own.place == Place::gpu) != (place_ == Place::gpu))
    return transfer;
  array.for_each_own([&](const Piece& piece) {
    if (!contains(piece.box, box) ||
        !(pass_.takes_any_strides || piece.strides[box.shape.size() - 1] == bytes_of(type)))
      return;
    transfer.is_in_place = true;
    transfer.chunk.piece = piece.part(box);
  });
  return transfer;
}

void Runner::Pipeline::fill(i64 round) const {
  for (int role = 0; role < sources_; ++role) {
    const Source& source = pass_.sources[role];
    const Transfer transfer = transfer_of(role, round);
    if (transfer.is_in_place) continue;
    const auto fill_box = [&](const Box& box) {
      runner_.cells_.fill({transfer.chunk.piece.part(box), transfer.chunk.type}, source.fill);
    };
    Box rest = transfer.chunk.piece.box;
    const Box held = overlap(rest, source.array.bounds);
    if (source.array.has_holes || cells_of(held) == 0) {
      fill_box(rest);
      continue;
    }
    // Peels off what lies before and after the held cells, axis by axis.
    for (std::size_t axis = 0; axis < rest.shape.size() && rest != held; ++axis) {
      Box end = rest;
      end.shape[axis] = held.begin[axis] - rest.begin[axis];
      fill_box(end);
      end.begin[axis] = end_of(held, axis);
      end.shape[axis] = end_of(rest, axis) - end.begin[axis];
      fill_box(end);
      rest = spliced(rest, only(axis), held);
    }
  }
}

void Runner::Pipeline::work(i64 round, const Exchange& exchange) const {
  const RunOptions& options = *runner_.options_;
  const double done = runner_.passes_done_ + static_cast<double>(round) / static_cast<double>(rounds_);
  if (options.progress && !options.progress(std::min(done / runner_.passes_, 1.0)))
    fail(ErrorCode::cancelled, "the run was cancelled");
  const Transfer out = transfer_of(result, round);
  if (cells_of(out.chunk.piece.box) == 0) return;
  LocalCells& cells = runner_.cells_;
  std::vector<View<void>> views;
  for (int role = 0; role < sources_; ++role) {
    const Transfer in = transfer_of(role, round);
    exchange.move_own(in);
    views.push_back(cells.view_of(in.chunk));
  }
  if (place_ != Place::gpu) cells.wait();
  const Task task = pass_.prepare(out.chunk.piece.box);
  cells.follow(options.stream);
  task(views, cells.view_of(out.chunk));
  cells.follow(options.stream);
  exchange.move_own(out);
}

void Runner::Pipeline::run() {
  const bool waits = is_shared_ && halves_ != decltype(halves_){};
  const Nodes nodes = is_shared_ ? runner_.nodes_ : Nodes{runner_.group_.size(), 1};
  // A rank whose work fails goes on with the exchanges, so that no other waits for ever.
  FirstFailure failure;
  Exchange exchange(
      {runner_.group_, nodes, runner_.shared_, runner_.mail_, runner_.cells_, runner_.report_, failure});
  std::array<Transfer, result + 1> transfers{};
  failure.guard([&] { fill(0); });
  for (i64 step = 0; step < rounds_ + 2; ++step) {
    if (waits) runner_.shared_.synchronize();
    std::size_t count = 0;
    for (int role = 0; role < sources_ && step < rounds_; ++role)
      transfers[count++] = transfer_of(role, step);
    if (step >= 2) transfers[count++] = transfer_of(result, step - 2);
    exchange.start(std::span(transfers).first(count));
    failure.guard([&] {
      if (failure.has_failed()) return;
      if (step >= 1 && step <= rounds_) work(step - 1, exchange);
      if (step + 1 < rounds_) fill(step + 1);
    });
    exchange.finish();
  }
  if (waits) runner_.shared_.synchronize();
  failure.rethrow();
}

}  // namespace papilio::mpi
