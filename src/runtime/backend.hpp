// What a back end offers: memory, and programs that run recipes.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "base/fail.hpp"
#include "base/walk.hpp"
#include "convolve/clip/saturate.hpp"
#include "convolve/exact/box.hpp"
#include "convolve/recipe.hpp"
#include "fft/recipe.hpp"
#include "ntt/elementwise/cells.hpp"
#include "ntt/recipe.hpp"
#include "papilio/device.hpp"
#include "runtime/machine.hpp"

namespace papilio {

/// Reports the progress of one part of a run, as a fraction of the whole.
struct Progress {
  const std::function<bool(double)>* callback = nullptr;
  double begin = 0;
  double share = 1;

  [[nodiscard]] bool wanted() const { return callback != nullptr && *callback; }
  [[nodiscard]] Progress part(i64 index, i64 count, i64 parts = 1) const {
    const double each = share / static_cast<double>(count);
    return {callback, begin + each * static_cast<double>(index), each * static_cast<double>(parts)};
  }
  /// Throws if the caller cancels.
  void report(i64 done, i64 count) const {
    if (wanted() && !(*callback)(part(done, count).begin))
      fail(ErrorCode::cancelled, "the run was cancelled");
  }
};

/// What an exact or a clipped convolution found, and did.
struct Outcome {
  bool transformed = false;
  int primes = 0;
  /// The most memory that it had allocated at once.
  i64 bytes = 0;
  /// It has set non-finite numbers aside.
  bool non_finite = false;
  /// If not 0, it left out tiles, which need up to this many primes and more memory than it has.
  int wanted_primes = 0;
  i64 saturated = 0;

  /// With that of work that came before it, or after.
  void join(const Outcome& other) {
    *this = {transformed || other.transformed,
             std::max(primes, other.primes),
             std::max(bytes, other.bytes),
             non_finite || other.non_finite,
             std::max(wanted_primes, other.wanted_primes),
             saturated + other.saturated};
  }
};

struct Run {
  Stream stream = nullptr;
  std::byte* workspace = nullptr;
  Progress progress{};
  /// An exact or a clipped convolution fills it in.
  Outcome* outcome = nullptr;
  /// Of the recipe's limit on memory, this much is taken already.
  i64 taken_bytes = 0;
  /// The caller waits for a GPU to end this work, so the program may do so too, and report progress
  /// meanwhile.
  bool is_awaited = false;
};

}  // namespace papilio

namespace papilio::recipe {

/// Transforms along `points`, one for each index of `items` and of `groups`: at most the recipe's batch. With
/// a list of primes, each group has its own. Strides count elements, wide ones too.
struct Lines {
  const void* in;
  void* out;
  WalkAxis points;
  WalkAxis items;
  WalkAxis groups;
};

template <class Job>
class Program {
 public:
  virtual ~Program() = default;
  [[nodiscard]] virtual i64 workspace_bytes() const = 0;
  [[nodiscard]] virtual i64 table_bytes() const = 0;
  virtual void run(const Job& job, const Run& run) const = 0;
};

using NttProgram = Program<Lines>;

/// A job may be shorter than its recipe's, on any axis but in its filter, and may start elsewhere if the
/// recipe's starts after the filter's margin.
class ConvolutionProgram : public Program<math::Convolution> {
 public:
  /// Where the recipe keeps spectra, this makes them from the job's filter, before the first run.
  virtual void keep_spectra(const math::Convolution& /*job*/, const Run& /*run*/) {}
  /// Only exact tiles have it.
  [[nodiscard]] virtual math::exact::Box find_box(const math::Convolution& /*job*/, math::Role /*input*/,
                                                  Stream /*stream*/) const {
    return {};
  }
};

/// It counts the saturated cells in the run's outcome, throws at a NaN, and so waits for a GPU. Its workspace
/// is `flag_bytes`.
using ClipProgram = std::function<void(const math::ClipJob& clip, const Run& run)>;

class CellProgram {
 public:
  virtual ~CellProgram() = default;
  /// Fills in the job's constants. Returns false if it was to invert a zero; only a job that may do so waits
  /// for a GPU, and takes memory there.
  [[nodiscard]] virtual bool run(math::CellJob job, const Run& run) const = 0;
};

struct FftJob {
  const void* in;
  void* out;
  const Extents* in_strides;
  const Extents* out_strides;
  /// The strides are known to be the recipe's.
  bool as_planned = false;

  /// The work array comes first in the workspace.
  [[nodiscard]] std::byte* data(FftArray array, std::byte* workspace) const {
    if (array == FftArray::work) return workspace;
    return static_cast<std::byte*>(array == FftArray::input ? const_cast<void*>(in) : out);
  }
  [[nodiscard]] const Extents& strides(FftArray array, const Extents* work) const {
    return *(array == FftArray::work ? work : array == FftArray::input ? in_strides : out_strides);
  }
};

class FftProgram {
 public:
  virtual ~FftProgram() = default;
  /// It depends on the strides, and on whether the job is in place.
  [[nodiscard]] virtual i64 workspace_bytes(const FftJob& job) const = 0;
  [[nodiscard]] virtual i64 table_bytes() const = 0;
  virtual void run(const FftJob& job, const Run& run) const = 0;
};

[[noreturn]] inline void fail_overflow(const math::Convolution& job) {
  if (job.limbs > 0)
    fail(ErrorCode::overflow, "a cell of the result does not fit ", job.limbs, " limbs; 3 hold any");
  fail(ErrorCode::overflow, "a cell of the result does not fit ", job.result.type,
       "; choose a wider or a float dtype");
}

[[noreturn]] inline void fail_clipped_nan(Type result) {
  fail(ErrorCode::invalid_value, "a cell of the result is nan, which no ", result,
       " stands for, even with clip; choose a float dtype");
}

}  // namespace papilio::recipe

namespace papilio::detail {

/// A back end must outlive its programs.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::string description() const = 0;
  [[nodiscard]] virtual Machine machine() const = 0;
  [[nodiscard]] virtual bool is_host() const { return false; }

  [[nodiscard]] virtual void* allocate(i64 bytes) const = 0;
  virtual void release(void* data) const noexcept = 0;
  /// Memory for the work on one stream. It may be given back as soon as that work is enqueued.
  [[nodiscard]] virtual void* borrow(i64 bytes, Stream /*stream*/) const { return allocate(bytes); }
  virtual void give_back(void* data, Stream /*stream*/) const noexcept { release(data); }

  /// Host memory that transfers reach at full speed.
  [[nodiscard]] virtual std::shared_ptr<std::byte[]> host_memory(i64 bytes) const {
    return std::make_shared_for_overwrite<std::byte[]>(bytes);
  }
  /// A stream whose work may overlap that of all others.
  [[nodiscard]] virtual std::shared_ptr<void> new_stream() const { return nullptr; }

  /// One such stream that is kept, on which plans upload their tables.
  [[nodiscard]] virtual Stream planning_stream() const { return nullptr; }
  /// Whether work on a stream may still be writing to this host memory.
  [[nodiscard]] virtual bool is_pinned(const void* /*data*/) const { return false; }
  /// Whether the work on this stream goes into a graph, and so cannot be waited for.
  [[nodiscard]] virtual bool is_capturing(Stream /*stream*/) const { return false; }
  /// Keeps `owner` alive for as long as the graph that this stream is capturing, and all copies of it.
  virtual void keep_with_graph(Stream /*stream*/, const std::shared_ptr<const void>& /*owner*/) const {}

  /// Copies from or to the host, after the work on `stream`, and waits.
  virtual void transfer(const void* from, void* to, i64 bytes, Stream stream) const = 0;
  /// Enqueues a copy within the device.
  virtual void copy(const void* from, void* to, i64 element_bytes, const Walk& walk, Stream stream) const = 0;
  virtual void synchronize(Stream stream) const = 0;

  [[nodiscard]] virtual std::unique_ptr<recipe::NttProgram> prepare(const recipe::Ntt& ntt) const = 0;
  [[nodiscard]] virtual std::unique_ptr<recipe::CellProgram> prepare(const recipe::Cellwise& cells) const = 0;
  [[nodiscard]] virtual std::unique_ptr<recipe::ConvolutionProgram> prepare(
      const recipe::Convolution& convolution) const = 0;
  [[nodiscard]] virtual std::unique_ptr<recipe::FftProgram> prepare(const recipe::Fft& fft) const = 0;
  [[nodiscard]] virtual recipe::ClipProgram prepare_clip() const = 0;
};

/// Memory for the work on one stream.
class Borrowed {
 public:
  Borrowed(const Backend& backend, i64 bytes, Stream stream)
      : backend_(backend), stream_(stream), data_(static_cast<std::byte*>(backend.borrow(bytes, stream))) {}
  ~Borrowed() { backend_.give_back(data_, stream_); }
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;

  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  const Backend& backend_;
  Stream stream_;
  std::byte* data_;
};

/// Memory that goes back to its back end with its last owner.
inline std::shared_ptr<std::byte> allocate_shared(const Backend& backend, i64 bytes) {
  return {static_cast<std::byte*>(backend.allocate(bytes)),
          [&backend](std::byte* data) { backend.release(data); }};
}

}  // namespace papilio::detail
