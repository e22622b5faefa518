// Finds the ranks that share a machine, and keeps their windows.
#include "mpi/node.hpp"

#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <numeric>
#include <vector>

namespace papilio::mpi {
namespace {

/// No system has larger pages.
constexpr i64 max_page_bytes = 64 << 10;

/// The greatest common divisor of the ranks at which a new machine begins.
struct RunLength {
  int divisor = 0;
  void join(const RunLength& other) { divisor = std::gcd(divisor, other.divisor); }
};

bool is_running() {
  int has_ended = 0;
  MPI_Finalized(&has_ended);
  return has_ended == 0;
}

}  // namespace

Neighbours Neighbours::of(const Group& group, const Device& device) {
  if (group.size() == 1) return {.has_gpus = !device.is_cpu()};
  // A launcher that gives each rank a GPU of its own leaves them all the name cuda:0.
  const char* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
  const std::size_t hash = std::hash<std::string>()(device.name() + (visible != nullptr ? visible : ""));
  Neighbours found{.nodes = {group.size()}, .has_gpus = group.any(!device.is_cpu())};
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(group.communicator(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int before = -1;
  if (found.has_gpus) {
    MPI_Comm users = MPI_COMM_NULL;
    MPI_Comm_split(machine, static_cast<int>(hash % INT_MAX), 0, &users);
    MPI_Comm_size(users, &found.device_users);
    MPI_Comm_free(&users);
  } else {
    const int own = group.rank();
    int local_rank = 0;
    MPI_Comm_rank(machine, &local_rank);
    MPI_Exscan(&own, &before, 1, MPI_INT, MPI_MAX, machine);
    if (local_rank == 0) before = -1;
  }
  MPI_Comm_free(&machine);
  const int run = group.joined(RunLength{before + 1 == group.rank() ? 0 : group.rank()}).divisor;
  found.nodes.size = run > 0 ? run : group.size();
  return found;
}

class SharedMemory::Window {
 public:
  using Pool = std::vector<std::shared_ptr<Window>>;

  /// The windows of a caller's communicator. Freeing that is collective, and frees them.
  static Pool& pool_of(MPI_Comm owner) {
    static const int key = [] {
      const auto free_pool = [](MPI_Comm /*owner*/, int /*key*/, void* value, void* /*state*/) {
        const std::unique_ptr<Pool> pool(static_cast<Pool*>(value));
        for (const std::shared_ptr<Window>& window : *pool) {
          window->free();
          window->is_closed = true;
        }
        return MPI_SUCCESS;
      };
      int made = MPI_KEYVAL_INVALID;
      MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_pool, &made, nullptr);
      return made;
    }();
    Pool* pool = nullptr;
    int is_set = 0;
    MPI_Comm_get_attr(owner, key, static_cast<void*>(&pool), &is_set);
    if (is_set == 0) MPI_Comm_set_attr(owner, key, pool = new Pool);
    return *pool;
  }

  explicit Window(int ranks) : segments(ranks) {}
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window() {
    if (communicator != MPI_COMM_NULL && is_running()) MPI_Comm_free(&communicator);
  }

  /// Returns false if MPI has no such window to give.
  bool allocate(i64 wanted) {
    free();
    MPI_Comm_set_errhandler(communicator, MPI_ERRORS_RETURN);
    void* base = nullptr;
    const int status = MPI_Win_allocate_shared(wanted + max_page_bytes, 1, MPI_INFO_NULL, communicator,
                                               static_cast<void*>(&base), &handle);
    MPI_Comm_set_errhandler(communicator, MPI_ERRORS_ARE_FATAL);
    if (status != MPI_SUCCESS) {
      handle = MPI_WIN_NULL;
      return false;
    }
    MPI_Win_lock_all(MPI_MODE_NOCHECK, handle);
    for (int rank = 0; rank < std::ssize(segments); ++rank) {
      MPI_Aint size = 0;
      int unit = 0;
      MPI_Win_shared_query(handle, rank, &size, &unit, static_cast<void*>(&base));
      // Each process maps whole pages, so all find the same first one.
      segments[rank] = reinterpret_cast<std::byte*>(round_up(reinterpret_cast<i64>(base), ::getpagesize()));
    }
    bytes = wanted;
    return true;
  }

  void free() {
    bytes = 0;
    if (handle == MPI_WIN_NULL || !is_running()) return;
    MPI_Win_unlock_all(handle);
    MPI_Win_free(&handle);
  }

  MPI_Comm communicator = MPI_COMM_NULL;
  MPI_Win handle = MPI_WIN_NULL;
  /// Each rank's memory, and its size.
  std::vector<std::byte*> segments;
  i64 bytes = 0;
  /// Its owner has been freed. A plan that outlives that sends messages.
  bool is_closed = false;
};

SharedMemory::SharedMemory(const Group& group, MPI_Comm owner, Nodes nodes) : group_(group), nodes_(nodes) {
  if (nodes.size == 1) return;
  const int node = group.rank() / nodes.size;
  Window::Pool& pool = Window::pool_of(owner);
  for (const std::shared_ptr<Window>& window : pool) {
    if (group.any(window.use_count() > 1 || std::ssize(window->segments) != nodes.size_of(node))) continue;
    window_ = window;
    return;
  }
  pool.reserve(pool.size() + 1);
  const auto made = std::make_shared<Window>(nodes.size_of(node));
  group.agree();
  MPI_Comm_split(group.communicator(), node, 0, &made->communicator);
  window_ = pool.emplace_back(made);
}

bool SharedMemory::reserve(i64 bytes) {
  bytes = round_up(bytes, ::getpagesize());
  bool has_failed = false;
  if (bytes > window_->bytes) {
    // A container may have little shared memory, and Open MPI hangs where it finds too little.
    struct statvfs space{};
    const bool is_short =
        ::statvfs("/dev/shm", &space) == 0 &&
        static_cast<i64>(space.f_bavail * space.f_frsize) < nodes_.size * (bytes + 2 * max_page_bytes);
    has_failed = group_.any(is_short) || !window_->allocate(bytes);
  }
  // Pages that are taken now cannot be found missing in the midst of a pass, which would end the process.
  if (!has_failed)
    has_failed = ::madvise(of(group_.rank()), bytes, MADV_POPULATE_WRITE) != 0 && errno != EINVAL;
  bytes_ = std::max(bytes_, bytes);
  if (!group_.any(has_failed)) return true;
  release();
  window_->free();
  window_.reset();
  return false;
}

void SharedMemory::release() {
  if (bytes() > 0 && is_running()) ::madvise(of(group_.rank()), bytes(), MADV_REMOVE);
  bytes_ = 0;
}

bool SharedMemory::is_usable() const { return window_ != nullptr && !window_->is_closed; }

i64 SharedMemory::bytes() const { return is_usable() ? std::min(bytes_, window_->bytes) : 0; }

std::byte* SharedMemory::of(int rank) const { return window_->segments[rank % nodes_.size]; }

void SharedMemory::synchronize() const {
  MPI_Win_sync(window_->handle);
  MPI_Barrier(window_->communicator);
  MPI_Win_sync(window_->handle);
}

}  // namespace papilio::mpi
