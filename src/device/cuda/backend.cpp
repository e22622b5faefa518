// The CUDA back end: memory, loading and launching, in the device's primary context.
#include "device/cuda/backend.hpp"

#include <algorithm>
#include <atomic>
#include <limits>
#include <map>
#include <mutex>

#include "device/cuda/disk_cache.hpp"
#include "device/cuda/driver_api.hpp"
#include "device/cuda/graphs.hpp"
#include "device/gpu/pinned_memory.hpp"

namespace papilio::cuda {
namespace {

/// Bytes of borrowed workspace that are kept for later runs. Mapping them anew takes milliseconds.
constexpr u64 kept_pool_bytes = u64{512} << 20;

/// Plans whose graphs have ended are freed whenever other memory is, or once this much more has been
/// allocated.
constexpr i64 bytes_between_frees = i64{64} << 20;

/// The shared memory that a kernel may have without opting in to more.
constexpr int default_shared_bytes = 48 << 10;
/// No kernel has more static shared memory than this.
constexpr int max_static_shared_bytes = 1 << 10;

const DriverApi& api() {
  static const DriverApi opened = [] {
    const SharedLibrary library("libcuda.so.1");
    if (!library) fail(ErrorCode::device, "the NVIDIA driver is not installed (", library.failure(), ")");
    DriverApi made{library};
    made.check(made.init(0), "start");
    return made;
  }();
  return opened;
}

/// Makes a context current for a scope, and then restores the thread's own.
class Current {
 public:
  Current(const DriverApi& api, Handle context) : api_(api) {
    if (Handle own = nullptr; api.current_context(&own) == 0 && own == context) return;
    status_ = api.push_context(context);
    has_pushed_ = status_ == 0;
  }
  ~Current() {
    Handle popped = nullptr;
    if (has_pushed_) api_.pop_context(&popped);
  }
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;

  void check(Status status, const char* doing) const { api_.check(status_ != 0 ? status_ : status, doing); }

 private:
  const DriverApi& api_;
  Status status_ = 0;
  bool has_pushed_ = false;
};

/// Makes a context current for a call that allocates, frees or waits. While any thread captures a graph, the
/// driver by default takes such a call for a mistake, and ends that capture. Ours are on memory and streams
/// that no graph has.
class CurrentBesideCaptures : public Current {
 public:
  CurrentBesideCaptures(const DriverApi& api, Handle context)
      : Current(api, context), exchange_(api.exchange_capture_mode) {
    exchange_(&mode_);
  }
  ~CurrentBesideCaptures() { exchange_(&mode_); }
  CurrentBesideCaptures(const CurrentBesideCaptures&) = delete;
  CurrentBesideCaptures& operator=(const CurrentBesideCaptures&) = delete;

 private:
  Status (*exchange_)(int*);
  int mode_ = capture_mode_relaxed;
};

struct LoadedKernel {
  Handle handle = nullptr;
  std::atomic<bool> has_run = false;
};

int find_device(int index) {
  int device = 0;
  api().check(api().device(&device, index), "find the device");
  return device;
}

int driver_version() {
  int version = 0;
  api().check(api().version(&version), "tell its version");
  return version;
}

class Backend final : public launch::Driver {
 public:
  explicit Backend(int index)
      : index_(index), device_(find_device(index)), compiler_(architecture(), driver_version()) {
    std::size_t bytes = 0;
    api_.check(api_.device_memory(&bytes, device_), "measure the device's memory");
    machine_ = {.kind = Machine::Kind::blocks,
                .has_fast_doubles = attribute(Attribute::double_slowdown) <= 4,
                .has_matrix_products = architecture() >= 80,
                .near_bytes = attribute(Attribute::shared_bytes),
                .cache_bytes = attribute(Attribute::cache_bytes),
                .memory_bytes = static_cast<i64>(bytes),
                .block_threads = attribute(Attribute::block_threads),
                .processors = attribute(Attribute::processors),
                .blocks_progress = attribute(Attribute::launches_together) != 0,
                .largest_prime_radix = largest_prime_radix};
  }

  [[nodiscard]] std::string name() const override { return concat("cuda:", index_); }
  [[nodiscard]] std::string identity() const override { return name(); }

  [[nodiscard]] std::string description() const override {
    char name[256] = {};
    api_.check(api_.device_name(name, sizeof(name) - 1, device_), "name the device");
    return concat(name, ", sm_", architecture(), ", ", machine_.memory_bytes >> 20, " MiB, ",
                  compiler_.version());
  }
  [[nodiscard]] Machine machine() const override { return machine_; }

  [[nodiscard]] void* allocate(i64 bytes) const override {
    void* data = nullptr;
    const CurrentBesideCaptures current(api_, context());
    if (allocated_since_free_.fetch_add(bytes) + bytes > bytes_between_frees) {
      allocated_since_free_ = 0;
      free_retired();
    }
    // The driver refuses a size of zero.
    const auto attempt = [&] { return api_.allocate(&data, std::max<i64>(bytes, 1)); };
    const Status status = attempt();
    check_allocation(current, status != 0 && free_retired() ? attempt() : status, bytes);
    return data;
  }
  void release(void* data) const noexcept override {
    const CurrentBesideCaptures current(api_, context_);
    api_.release(data);  // It waits for the work that is under way.
    allocated_since_free_ = 0;
    free_retired();
  }
  [[nodiscard]] void* borrow(i64 bytes, Stream stream) const override {
    const CurrentBesideCaptures current(api_, context());
    if (pool_ == nullptr && is_capturing(stream))
      fail(ErrorCode::device,
           "this GPU has no memory pools, so a run that a graph captures needs a workspace");
    if (pool_ == nullptr) return allocate(bytes);
    void* data = nullptr;
    check_allocation(current, api_.allocate_from_pool(&data, std::max<i64>(bytes, 1), pool_, stream), bytes);
    return data;
  }
  void give_back(void* data, Stream stream) const noexcept override {
    if (pool_ == nullptr) return release(data);
    const CurrentBesideCaptures current(api_, context_);
    api_.release_to_pool(data, stream);
  }

  [[nodiscard]] std::shared_ptr<std::byte[]> host_memory(i64 bytes) const override {
    return pinned_.take(bytes, [&] {
      void* data = nullptr;
      const CurrentBesideCaptures current(api_, context());
      check_allocation(current, api_.allocate_host(&data, bytes), bytes);
      return launch::PinnedBlocks::Block(static_cast<std::byte*>(data), releaser(api_.release_host));
    });
  }
  [[nodiscard]] std::shared_ptr<void> new_stream() const override {
    Handle stream = nullptr;
    const CurrentBesideCaptures current(api_, context());
    current.check(api_.create_stream(&stream, stream_non_blocking), "make a stream");
    return {stream, releaser(api_.destroy_stream)};
  }
  [[nodiscard]] std::shared_ptr<void> make_current() const override {
    return std::make_shared<Current>(api_, context());
  }
  [[nodiscard]] Stream planning_stream() const override {
    context();
    return planning_stream_;
  }
  [[nodiscard]] bool is_pinned(const void* data) const override {
    const Current current(api_, context());
    int attribute = pointer_memory_type;
    unsigned type = 0;
    void* value = &type;
    api_.check(api_.pointer_attributes(1, &attribute, &value, data), "look up a pointer");
    return type != 0;  // The driver gives type 0 for memory that it does not know.
  }

  [[nodiscard]] bool is_capturing(Stream stream) const override {
    // The legacy default stream is never captured.
    if (stream == nullptr) return false;
    const Current current(api_, context());
    int status = 0;
    return api_.capture_status(stream, &status) == 0 && status != 0;
  }
  void keep_with_graph(Stream stream, const std::shared_ptr<const void>& owner) const override {
    const Current current(api_, context());
    int status = 0;
    Handle graph = nullptr;
    current.check(api_.capture_info(stream, &status, nullptr, &graph, nullptr, nullptr),
                  "find a stream's graph");
    if (graph != nullptr) cuda::keep_with_graph(api_, graph, owner);
  }

  void start_transfer(const void* from, void* to, i64 bytes, Stream stream) const override {
    const CurrentBesideCaptures current(api_, context());
    current.check(api_.copy(to, from, bytes, stream), "copy");
  }
  void synchronize(Stream stream) const override {
    const CurrentBesideCaptures current(api_, context());
    current.check(api_.synchronize(stream), "finish the work on a stream");
  }
  [[nodiscard]] bool poll(Stream stream) const override {
    constexpr Status not_ready = 600;
    const CurrentBesideCaptures current(api_, context());
    const Status status = api_.query(stream);
    if (status != not_ready) current.check(status, "finish the work on a stream");
    return status != not_ready;
  }

  void load(std::span<launch::Kernel* const> kernels) const override {
    std::set<std::string> missing;
    for (const launch::Kernel* kernel : kernels) {
      std::string entry = entry_name(*kernel);
      const std::scoped_lock lock(mutex_);
      if (!kernels_.contains(entry)) missing.insert(std::move(entry));
    }
    const auto binaries = DiskCache(DiskCache::default_folder()).find_or_compile(compiler_, missing);

    const CurrentBesideCaptures current(api_, context());
    const std::scoped_lock lock(mutex_);
    for (launch::Kernel* kernel : kernels) {
      const std::string entry = entry_name(*kernel);
      if (!kernels_.contains(entry)) {
        const Binary& binary = binaries.at(entry);
        // Putting code into a context waits for all of its streams. A library leaves that to the first
        // launch.
        Handle library = nullptr;
        Handle handle = nullptr;
        current.check(
            api_.load_library(&library, binary.cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
            "load a kernel");
        current.check(api_.kernel(&handle, library, binary.symbol.c_str()), "find a kernel");
        kernels_[entry].handle = handle;
      }
      kernel->handle = &kernels_[entry];
    }
  }

  void launch(const launch::Kernel& kernel, i64 blocks, const void* functor, Stream stream) const override {
    if (blocks > std::numeric_limits<int>::max())
      fail(ErrorCode::device, "the work takes ", blocks,
           " blocks, but CUDA launches under 2^31; split the batch");
    LoadedKernel& loaded = *static_cast<LoadedKernel*>(kernel.handle);
    const auto start = [&](const Current& current) {
      const auto by = [&](auto call, auto... extra) {
        return call(loaded.handle, blocks, 1, 1, kernel.threads, 1, 1, kernel.shared_bytes, stream, &functor,
                    extra...);
      };
      current.check(kernel.cooperative ? by(api_.launch_together) : by(api_.launch, nullptr),
                    "launch a kernel");
    };
    if (loaded.has_run.load(std::memory_order_acquire)) return start(Current(api_, context()));

    // The first launch loads the kernel, which allocates. Asking for shared memory makes the host wait for
    // that.
    const CurrentBesideCaptures current(api_, context());
    if (kernel.shared_bytes + max_static_shared_bytes > default_shared_bytes) {
      current.check(api_.set_kernel_attribute(function_dynamic_shared_bytes, kernel.shared_bytes,
                                              loaded.handle, device_),
                    "reserve shared memory");
    }
    start(current);
    loaded.has_run.store(true, std::memory_order_release);
  }

  [[nodiscard]] i64 looping_blocks(const launch::Kernel& kernel, i64 blocks) const override {
    return std::min(blocks, i64{kernel.resident} * machine_.processors);
  }

  void clear(gpu::u32* words, i64 count, Stream stream) const override {
    const Current current(api_, context());
    current.check(api_.fill(words, 0, count, stream), "clear memory");
  }

 private:
  [[nodiscard]] int attribute(Attribute which) const {
    int value = 0;
    api_.check(api_.attribute(&value, which, device_), "describe the device");
    return value;
  }

  [[nodiscard]] int architecture() const {
    return 10 * attribute(Attribute::major) + attribute(Attribute::minor);
  }

  [[nodiscard]] std::function<void(void*)> releaser(Status (*release)(void*)) const {
    return [&api = api_, context = context_, release](void* handle) {
      const CurrentBesideCaptures current(api, context);
      release(handle);
    };
  }

  static void check_allocation(const Current& current, Status status, i64 bytes) {
    if (status != 0) current.check(status, concat("allocate ", bytes, " bytes").c_str());
  }

  /// A context takes hundreds of megabytes, so listing the devices makes none.
  Handle context() const {
    if (started_.load(std::memory_order_acquire)) return context_;
    const std::scoped_lock lock(start_mutex_);
    if (context_ == nullptr) api_.check(api_.retain_context(&context_, device_), "make a context");
    const CurrentBesideCaptures current(api_, context_);
    if (planning_stream_ == nullptr)
      current.check(api_.create_stream(&planning_stream_, stream_non_blocking), "make a stream");
    if (pool_ == nullptr && attribute(Attribute::has_memory_pools) != 0) {
      const PoolProperties properties{.device = device_};
      u64 kept = kept_pool_bytes;
      current.check(api_.create_pool(&pool_, &properties), "make a memory pool");
      current.check(api_.set_pool_attribute(pool_, pool_release_threshold, &kept), "set up a memory pool");
    }
    started_.store(true, std::memory_order_release);
    return context_;
  }

  const DriverApi& api_ = api();
  int index_;
  int device_;
  Compiler compiler_;
  Machine machine_;

  mutable std::mutex start_mutex_;
  mutable std::atomic<bool> started_ = false;
  mutable Handle context_ = nullptr;
  mutable Handle pool_ = nullptr;
  mutable Handle planning_stream_ = nullptr;
  mutable std::atomic<i64> allocated_since_free_ = 0;
  mutable launch::PinnedBlocks pinned_;

  mutable std::mutex mutex_;
  /// Kernels stay loaded. They are specialised on so little that their number is bounded.
  mutable std::map<std::string, LoadedKernel> kernels_;
};

}  // namespace

int device_count() {
  int count = 0;
  api().check(api().device_count(&count), "count the devices");
  if (count == 0) fail(ErrorCode::device, "the NVIDIA driver sees no GPU");
  return count;
}

std::shared_ptr<detail::Backend> open(int index) { return std::make_shared<Backend>(index); }

}  // namespace papilio::cuda
