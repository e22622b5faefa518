// How ranks agree on a failure, and exchange the chunks of a round.
#include "mpi/transport.hpp"

#include <algorithm>
#include <cstdio>
#include <new>

#include "base/bytes.hpp"
#include "base/fail.hpp"

namespace papilio::mpi {
namespace {

bool gathers(const Transfer& transfer) { return transfer.link.need != nullptr; }

/// A message holds the sender's type.
i64 cell_bytes(const Transfer& transfer) {
  return bytes_of(gathers(transfer) ? transfer.link.array->type : transfer.chunk_type);
}

}  // namespace

Group::Group(MPI_Comm communicator) : communicator_(communicator) {
  int has_begun = 0;
  int has_ended = 0;
  MPI_Initialized(&has_begun);
  MPI_Finalized(&has_ended);
  if (has_begun == 0 || has_ended != 0)
    fail(ErrorCode::invalid_value, "MPI is not running; call this between MPI_Init and MPI_Finalize");
  int has_two_groups = 0;
  if (communicator != MPI_COMM_NULL) MPI_Comm_test_inter(communicator, &has_two_groups);
  if (communicator == MPI_COMM_NULL || has_two_groups != 0) {
    fail(ErrorCode::invalid_value, "the communicator is ",
         has_two_groups != 0 ? "an inter-communicator" : "MPI_COMM_NULL", "; give an intra-communicator");
  }
  MPI_Comm_rank(communicator, &rank_);
  MPI_Comm_size(communicator, &size_);
}

MPI_Comm Group::duplicate() const {
  MPI_Comm made = MPI_COMM_NULL;
  if (const int status = MPI_Comm_dup(communicator_, &made); status != MPI_SUCCESS)
    throw Error(ErrorCode::device, failure_of(status).message.data());
  MPI_Comm_set_errhandler(made, MPI_ERRORS_ARE_FATAL);
  return made;
}

Group::Agreed Group::failure_of(int status) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  Agreed failure{ErrorCode::device};
  static_cast<void>(
      std::snprintf(failure.message.data(), failure.message.size(), "MPI failed: %s", text.data()));
  return failure;
}

Group::Agreed Group::meet(const std::exception_ptr& failure) const {
  int first = failure ? rank_ : size_;
  int status = MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, communicator_);
  if (status != MPI_SUCCESS) return failure_of(status);
  Agreed agreed;
  if (first == size_) return agreed;
  // A failure of rank 0 is most often that of every rank, so its message names no rank.
  const auto note = [&](ErrorCode code, const char* message) {
    agreed.code = code;
    char* const text = agreed.message.data();
    const int used = first == 0 ? 0 : std::snprintf(text, agreed.message.size(), "rank %d: ", first);
    static_cast<void>(std::snprintf(text + used, agreed.message.size() - used, "%s", message));
  };
  try {
    if (first == rank_) std::rethrow_exception(failure);
  } catch (const Error& error) {
    note(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    note(ErrorCode::out_of_memory, "out of memory");
  } catch (const std::exception& error) {
    note(ErrorCode::cancelled, error.what());
  } catch (...) {
    note(ErrorCode::cancelled, "a callback threw an exception of unknown type");
  }
  status = MPI_Bcast(&agreed, sizeof agreed, MPI_BYTE, first, communicator_);
  return status == MPI_SUCCESS ? agreed : failure_of(status);
}

void Group::agree() const {
  if (const Agreed agreed = meet(nullptr); agreed.code != ErrorCode{}) throw Agreed(agreed);
}

void Group::check_same(const std::string& words) const {
  auto length = static_cast<int>(words.size());
  agree();
  MPI_Bcast(&length, 1, MPI_INT, 0, communicator_);
  std::string first = words;
  first.resize(length);
  agree();
  MPI_Bcast(first.data(), length, MPI_CHAR, 0, communicator_);
  if (first == words) return;
  // Finds the first argument that differs. Semicolons separate the arguments.
  const std::size_t same = std::ranges::mismatch(first, words).in1 - first.begin();
  const std::size_t begin = same == 0 ? 0 : first.rfind(';', same - 1) + 1;
  const auto argument = [&](const std::string& all) {
    return all.substr(begin, all.find(';', begin) - begin);
  };
  fail(ErrorCode::invalid_value, "this rank has ", argument(words), ", but rank 0 has ", argument(first),
       "; all ranks must give the same");
}

void detail::together(MPI_Comm communicator, const std::function<void()>& work) {
  Group(communicator).guard(work);
}

Exchange::Exchange(const Means& means, int tag, std::byte* buffers)
    : means_(means), tag_(tag), buffers_(buffers) {
  requests_.fill(MPI_REQUEST_NULL);
}

void Exchange::move(const Transfer& transfer, const Piece& from, const Piece& to, bool arrives) const {
  const Convert& convert = *transfer.convert;
  const bool converts = arrives && convert;
  means_.failure.guard([&] {
    on_threads(means_.threads, to.box, converts ? Effort::converting : Effort::copying, [&](const Box& box) {
      converts ? for_each_row(from.part(box), to.part(box), convert)
               : copy_cells(from.part(box), to.part(box), cell_bytes(transfer));
    });
  });
}

void Exchange::move_own(bool gathered) const {
  for (const Transfer& transfer : transfers_) {
    if (transfer.is_in_place || gathers(transfer) != gathered) continue;
    for (const Piece& piece : transfer.link.array->pieces[means_.group.rank()]) {
      const Box box = overlap(piece.box, transfer.chunk.box);
      const Piece held = piece.part(box);
      const Piece worked = transfer.chunk.part(box);
      move(transfer, gathered ? held : worked, gathered ? worked : held, true);
    }
  }
}

Piece Exchange::buffer_of(int slot, const Transfer& transfer, const Box& box) const {
  return Piece::dense(box, buffers_ + slot * means_.message_bytes, cell_bytes(transfer));
}

void Exchange::open(bool sends, std::size_t transfer) {
  Queue& queue = queues_[sends ? 1 : 0];
  queue.transfer = transfer;
  if (transfer == transfers_.size()) return;
  const Transfer& opened = transfers_[transfer];
  queue.route = Route(opened.link, means_.group.rank(), sends, means_.message_bytes / cell_bytes(opened));
}

void Exchange::post(int slot) {
  const bool sends = slot >= slots;
  Queue& queue = queues_[sends ? 1 : 0];
  Route::Message message;
  while (queue.transfer < transfers_.size() && !queue.route.next(message)) open(sends, queue.transfer + 1);
  if (queue.transfer == transfers_.size()) return;

  const Transfer& transfer = transfers_[queue.transfer];
  const i64 size = cell_bytes(transfer);
  const auto bytes = static_cast<int>(cells_of(message.box) * size);
  const Piece place = (sends == gathers(transfer) ? *message.piece : transfer.chunk).part(message.box);
  const bool is_direct = place.is_dense(size) && (sends || !*transfer.convert);
  const Piece wire = is_direct ? place : buffer_of(slot, transfer, message.box);
  MPI_Comm communicator = means_.group.communicator();
  if (!sends) {
    arrivals_[slot] = {is_direct ? nullptr : &transfer, place};
    MPI_Irecv(wire.data(), bytes, MPI_BYTE, message.peer, tag_, communicator, &requests_[slot]);
    return;
  }
  if (!is_direct) move(transfer, place, wire, false);
  MPI_Isend(wire.data(), bytes, MPI_BYTE, message.peer, tag_, communicator, &requests_[slot]);
  means_.report.bytes_sent += bytes;
  ++means_.report.messages_sent;
}

void Exchange::start(std::span<const Transfer> transfers) {
  transfers_ = transfers;
  open(false, 0);
  open(true, 0);
  for (int slot = 0; slot < 2 * slots; ++slot) post(slot);
  move_own(false);
}

// All ranks post in one order, so the earliest message that is not done has both of its ends posted, and no
// cycle of waits can form.
void Exchange::finish() {
  move_own(true);
  while (true) {
    int slot = 0;
    MPI_Waitany(2 * slots, requests_.data(), &slot, MPI_STATUS_IGNORE);
    if (slot == MPI_UNDEFINED) break;
    if (slot < slots && arrivals_[slot].transfer != nullptr) {
      const auto& [transfer, place] = arrivals_[slot];
      move(*transfer, buffer_of(slot, *transfer, place.box), place, true);
    }
    post(slot);
  }
  transfers_ = {};
}

}  // namespace papilio::mpi
