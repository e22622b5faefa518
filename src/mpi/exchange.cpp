// The copies and messages of an exchange.
#include "mpi/exchange.hpp"

#include <dlfcn.h>

#include "base/bytes.hpp"

namespace papilio::mpi {

// Open MPI and MPICH have this function, and other MPIs may lack it.
bool mpi_reaches(const Device& device) {
  const auto query = reinterpret_cast<int (*)()>(::dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
  return device.name().starts_with("cuda") && query != nullptr && query() != 0;
}

Exchange::Exchange(const Means& means) : means_(means) { requests_.fill(MPI_REQUEST_NULL); }

Cells Exchange::chunk_of(const Transfer& transfer, int worker) const {
  if (worker == means_.group.rank()) return transfer.chunk;
  const Type type = transfer.chunk.type;
  return {
      Piece::dense(transfer.link.box_of(worker), means_.shared.of(worker) + transfer.offset, bytes_of(type)),
      type};
}

void Exchange::move_held(const Transfer& transfer, const Piece& held, const Piece& other) const {
  const Cells in_array{held, transfer.link.array->type};
  const Cells in_chunk{other, transfer.chunk.type};
  means_.failure.guard([&] {
    transfer.link.gathers() ? means_.cells.move(in_array, in_chunk, *transfer.convert)
                            : means_.cells.move(in_chunk, in_array, *transfer.convert, transfer.streams);
  });
}

void Exchange::move_with(const Transfer& transfer, int worker) const {
  const int rank = means_.group.rank();
  const Array& array = *transfer.link.array;
  if (worker == rank ? transfer.is_in_place : !array.supplies(rank, worker)) return;
  const Piece chunk = chunk_of(transfer, worker).piece;
  array.for_each_own([&](const Piece& piece) {
    if (const Box box = overlap(piece.box, chunk.box); cells_of(box) > 0)
      move_held(transfer, piece.part(box), chunk.part(box));
  });
}

void Exchange::open(bool sends, std::size_t transfer) {
  Queue& queue = queues_[sends ? 1 : 0];
  queue.transfer = transfer;
  if (transfer == transfers_.size()) return;
  const Transfer& opened = transfers_[transfer];
  queue.route = Route(opened.link, means_.nodes, means_.group.rank(), sends == opened.link.gathers(),
                      means_.mail.message_bytes / bytes_of(opened.chunk.type));
}

bool Exchange::assign(int slot) {
  Queue& queue = queues_[sends(slot) ? 1 : 0];
  for (; queue.transfer < transfers_.size(); open(sends(slot), queue.transfer + 1)) {
    const Transfer& transfer = transfers_[queue.transfer];
    const bool holds = sends(slot) == transfer.link.gathers();
    const Route before = queue.route;
    Piece first;
    const auto message = queue.route.next([&](const Route::Fragment& fragment) {
      if (fragment.offset == 0)
        first = holds ? fragment.held : chunk_of(transfer, fragment.worker).piece.part(fragment.held.box);
    });
    if (!message) continue;
    // A GPU's cells always go through the mail, so MPI has only a few of its addresses to register.
    const bool is_direct = cells_of(first.box) == message->cells && first.place != Place::gpu &&
                           first.is_dense(bytes_of(transfer.chunk.type)) && !(holds && *transfer.convert);
    const Mail& mail = means_.mail;
    const Memory& memory = first.place == Place::gpu && mail.on_gpu.bytes > 0 ? mail.on_gpu : mail.on_host;
    slots_[slot] = {&transfer,    before,
                    *message,     is_direct ? first.data() : memory.begin() + slot * mail.message_bytes,
                    memory.place, is_direct};
    return true;
  }
  return false;
}

void Exchange::move_fragments(int slot) const {
  const Slot& own = slots_[slot];
  if (own.is_direct) return;
  const Transfer& transfer = *own.transfer;
  const Type type = transfer.chunk.type;
  Route(own.route).next([&](const Route::Fragment& fragment) {
    const Box& box = fragment.held.box;
    const Cells wire{
        Piece::dense(box, own.data + fragment.offset * bytes_of(type), bytes_of(type), own.place), type};
    if (sends(slot) == transfer.link.gathers()) return move_held(transfer, fragment.held, wire.piece);
    const Cells chunk{chunk_of(transfer, fragment.worker).piece.part(box), type};
    means_.failure.guard(
        [&] { sends(slot) ? means_.cells.move(chunk, wire) : means_.cells.move(wire, chunk); });
  });
}

void Exchange::post() {
  std::array<int, 2 * Mail::max_slots> assigned{};
  int count = 0;
  for (int slot = 0; slot < 2 * means_.mail.slots; ++slot) {
    if (requests_[slot] != MPI_REQUEST_NULL || !assign(slot)) continue;
    if (sends(slot)) move_fragments(slot);
    assigned[count++] = slot;
  }
  // A GPU must have packed what is sent, and unpacked what was received into the same buffers.
  if (count > 0) means_.failure.guard([&] { means_.cells.wait(); });
  for (const int slot : std::span(assigned).first(count)) {
    const Slot& own = slots_[slot];
    const auto bytes = static_cast<int>(own.message.cells * bytes_of(own.transfer->chunk.type));
    MPI_Comm communicator = means_.group.communicator();
    if (!sends(slot)) {
      MPI_Irecv(own.data, bytes, MPI_BYTE, own.message.peer, 0, communicator, &requests_[slot]);
      continue;
    }
    MPI_Isend(own.data, bytes, MPI_BYTE, own.message.peer, 0, communicator, &requests_[slot]);
    means_.report.bytes_sent += bytes;
    ++means_.report.messages_sent;
  }
}

void Exchange::start(std::span<const Transfer> transfers) {
  transfers_ = transfers;
  if (means_.nodes.count() == 1) return;
  open(false, 0);
  open(true, 0);
  post();
}

// All ranks post in one order, so the earliest message that is not done has both of its ends posted, and no
// cycle of waits can form.
void Exchange::finish() {
  const int rank = means_.group.rank();
  const int node = rank / means_.nodes.size;
  const int first = means_.nodes.first_of(node);
  const int size = means_.nodes.size_of(node);
  for (const Transfer& transfer : transfers_) {
    for (int distance = 1; distance < size; ++distance)
      move_with(transfer, first + (rank - first + distance) % size);
  }
  while (means_.nodes.count() > 1) {
    std::array<int, 2 * Mail::max_slots> done{};
    int count = 0;
    MPI_Waitsome(2 * means_.mail.slots, requests_.data(), &count, done.data(), MPI_STATUSES_IGNORE);
    if (count == MPI_UNDEFINED) break;
    for (const int slot : std::span(done).first(count)) {
      if (!sends(slot)) move_fragments(slot);
    }
    post();
  }
  transfers_ = {};
}

}  // namespace papilio::mpi
