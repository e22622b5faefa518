// Agreements and reductions over a communicator.
#include "mpi/group.hpp"

#include <algorithm>
#include <cstdio>
#include <new>

#include "base/fail.hpp"

namespace papilio::mpi {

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

// Every agreement sends as many numbers, since a rank that has failed cannot know which one the others are
// in.
Group::Agreed Group::meet(const std::exception_ptr& failure, Extents& numbers) const {
  std::array<std::int64_t, max_rank + 1> all{};
  std::ranges::copy(numbers, all.begin());
  all.back() = failure ? size_ - rank_ : 0;
  int status = MPI_Allreduce(MPI_IN_PLACE, all.data(), all.size(), MPI_INT64_T, MPI_MAX, communicator_);
  if (status != MPI_SUCCESS) return failure_of(status);
  for (std::size_t index = 0; index < numbers.size(); ++index) numbers[index] = all[index];
  const int first = size_ - static_cast<int>(all.back());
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

Extents Group::greatest(Extents numbers) const {
  if (const Agreed agreed = meet(nullptr, numbers); agreed.code != ErrorCode{}) throw Agreed(agreed);
  return numbers;
}

void Group::agree() const { static_cast<void>(greatest({})); }

// An all-reduce may round sums differently on different ranks, which would then decide differently.
void Group::reduce(std::span<std::byte> values, int value_bytes, MPI_User_function* join) const {
  agree();
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(value_bytes, MPI_BYTE, &type);
  MPI_Type_commit(&type);
  MPI_Op operation = MPI_OP_NULL;
  MPI_Op_create(join, 1, &operation);
  const auto count = static_cast<int>(values.size() / value_bytes);
  MPI_Reduce(rank_ == 0 ? MPI_IN_PLACE : values.data(), rank_ == 0 ? values.data() : nullptr, count, type,
             operation, 0, communicator_);
  MPI_Bcast(values.data(), count, type, 0, communicator_);
  MPI_Op_free(&operation);
  MPI_Type_free(&type);
}

void Group::check_same(const std::string& words) const {
  // The greatest hash and the greatest complement of one are complements only if all hashes are equal.
  const auto hash = static_cast<i64>(std::hash<std::string>()(words) >> 1);
  if (const Extents found = greatest({hash, INT64_MAX - hash}); found[0] == INT64_MAX - found[1]) return;
  auto length = static_cast<int>(words.size());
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

}  // namespace papilio::mpi
