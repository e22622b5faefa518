// Where arrays live and plans run.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "papilio/error.hpp"

namespace papilio {

namespace detail {
class Backend;
struct Access;
}  // namespace detail

/// The caller's own parallel-for: calls `task(i)` once for each i below `count`, on any threads or on
/// one, and returns when all have ended.
using Executor = std::function<void(int count, const std::function<void(int)>& task)>;

struct CpuOptions {
  /// Zero means the cores allowed to the process within its CPU quota, or OMP_NUM_THREADS. Each run then also
  /// keeps within the limit that omp_set_num_threads has set for its calling thread.
  int threads = 0;
  /// Takes the place of the library's own threads.
  Executor executor{};
};

/// A CUstream or cudaStream_t on CUDA, where null is the legacy default stream. On SYCL it points to an
/// in-order sycl::queue, or is null for the device's own. The CPU ignores it.
using Stream = void*;

/// A cheap, shared handle.
class PAPILIO_API Device {
 public:
  /// The CPU, with default options.
  Device() = default;

  static Device cpu(const CpuOptions& options = {});
  /// "cpu", "cuda", "cuda:1", "sycl" or "sycl:0". A missing device is an error that says why.
  static Device open(std::string_view name);

  /// "cpu", "cuda:0", "sycl:0", ...
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_cpu() const noexcept;
  /// Waits for the work that was enqueued on `stream`.
  void synchronize(Stream stream = nullptr) const;

 private:
  friend struct detail::Access;
  std::shared_ptr<detail::Backend> backend_;
};

struct DeviceStatus {
  std::string name;
  bool usable = false;
  /// What the device is, or why it is missing.
  std::string description;
};

/// Every usable device, and one entry for each kind of which there is none.
PAPILIO_API std::vector<DeviceStatus> devices();

/// Which of a plan's transforms to prepare. One alone halves the planning time and the tables.
enum class Directions : int { both, forward, inverse };

struct RunOptions {
  Stream stream = nullptr;
  /// At least the plan's `workspace_bytes()` of the device's memory, for this run alone. With it, a run
  /// on arrays of that device allocates nothing; without it, the run takes its own.
  std::span<std::byte> workspace{};
  /// Called now and then during long work, on the calling thread, with the fraction done. Returning
  /// false ends the run with ErrorCode::cancelled and leaves the output unspecified.
  std::function<bool(double)> progress{};
};

namespace detail {

/// The threads of a CPU device that is opened now with default options.
PAPILIO_API int default_threads();

/// While it lives, the plans that this thread makes call `goes_on` now and then, with a fraction that means
/// nothing. Returning false ends the planning with ErrorCode::cancelled.
class PAPILIO_API CancellablePlanning {
 public:
  explicit CancellablePlanning(const std::function<bool(double)>& goes_on) noexcept;
  ~CancellablePlanning();
  CancellablePlanning(const CancellablePlanning&) = delete;
  CancellablePlanning& operator=(const CancellablePlanning&) = delete;

 private:
  const std::function<bool(double)>* outer_;
};

}  // namespace detail

}  // namespace papilio
