// The SYCL back end: finds the plug-in, and forwards to it.
#include "device/sycl/backend.hpp"

#include <atomic>
#include <cstdlib>
#include <filesystem>

#include "base/shared_library.hpp"
#include "device/gpu/driver.hpp"
#include "device/gpu/pinned_memory.hpp"
#include "device/sycl/plugin.hpp"
#include "kernel_digest.hpp"

namespace papilio::sycl_host {
namespace {

constexpr std::string_view path_advice =
    "the program needs DPC++'s lib folder in its rpath or in LD_LIBRARY_PATH";

std::filesystem::path plugin_file() {
  if (const char* const file = std::getenv("PAPILIO_SYCL_PLUGIN"); file != nullptr && *file != '\0')
    return file;
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&plugin_file), &self);
  return std::filesystem::path(self.dli_fname).replace_filename("libpapilio_sycl.so");
}

const papilio_sycl_plugin& plugin() {
  static const papilio_sycl_plugin* const opened = [] {
    const std::string file = plugin_file();
    if (std::error_code error; !std::filesystem::exists(file, error)) {
      fail(ErrorCode::device, "the SYCL plug-in ", file,
           " is not installed; build it with `make install WITH=sycl`, ",
           "or name it in PAPILIO_SYCL_PLUGIN");
    }
    // The runtime has no other switch for its cache of compiled kernels. A value that is already set stays.
    setenv("SYCL_CACHE_PERSISTENT", "1", 0);
    const SharedLibrary library(file);
    if (!library)
      fail(ErrorCode::device, "the SYCL plug-in does not open (", library.failure(), "); ", path_advice);
    decltype(&papilio_sycl_open) const open = library["papilio_sycl_open"];
    const papilio_sycl_plugin* const found = open(kernel_digest);
    if (found == nullptr)
      fail(ErrorCode::device, "the SYCL plug-in ", file, " is of another version of Papilio; rebuild it");
    return found;
  }();
  return *opened;
}

void check(const char* failure) {
  if (failure != nullptr) fail(ErrorCode::device, "SYCL failed: ", failure);
}

class Backend final : public launch::Driver {
 public:
  explicit Backend(int index) : index_(index) { check(plugin_.describe(index, &device_)); }

  [[nodiscard]] std::string name() const override { return concat("sycl:", index_); }
  [[nodiscard]] std::string identity() const override { return name(); }

  [[nodiscard]] std::string description() const override {
    const std::string name = device_.name;
    return name.substr(0, name.find_last_not_of(' ') + 1);
  }
  [[nodiscard]] Machine machine() const override {
    return {.kind = Machine::Kind::blocks,
            .has_fast_doubles = device_.has_fast_doubles,
            .has_matrix_products = device_.has_matrix_products,
            .near_bytes = device_.shared_bytes,
            .cache_bytes = device_.cache_bytes,
            .memory_bytes = device_.memory_bytes,
            .block_threads = device_.block_threads,
            .processors = device_.processors,
            .own_gpu_rates = device_.has_fast_doubles ? &sycl_gpu_rates : nullptr};
  }

  [[nodiscard]] void* allocate(i64 bytes) const override {
    return allocated(bytes, [&](void** data) { return plugin_.allocate(index_, bytes, data); });
  }
  void release(void* data) const noexcept override { plugin_.release(index_, data); }
  [[nodiscard]] void* borrow(i64 bytes, Stream stream) const override {
    return allocated(bytes, [&](void** data) { return plugin_.borrow(index_, stream, bytes, data); });
  }
  void give_back(void* data, Stream /*stream*/) const noexcept override { plugin_.give_back(index_, data); }

  [[nodiscard]] std::shared_ptr<std::byte[]> host_memory(i64 bytes) const override {
    return pinned_.take(bytes, [&] {
      void* const block =
          allocated(bytes, [&](void** data) { return plugin_.allocate_pinned(index_, bytes, data); });
      return launch::PinnedBlocks::Block(static_cast<std::byte*>(block),
                                         [this](void* data) { release(data); });
    });
  }
  [[nodiscard]] bool is_pinned(const void* data) const override {
    bool is_pageable = false;
    check(plugin_.is_pageable(index_, data, &is_pageable));
    return !is_pageable;
  }

  [[nodiscard]] std::shared_ptr<void> new_stream() const override {
    void* queue = nullptr;
    check(plugin_.borrow_queue(index_, &queue));
    return {queue, [&plugin = plugin_, index = index_](void* own) { plugin.give_back_queue(index, own); }};
  }
  [[nodiscard]] Stream planning_stream() const override { return planning_stream_.get(); }

  void start_transfer(const void* from, void* to, i64 bytes, Stream stream) const override {
    check(plugin_.transfer(index_, stream, from, to, bytes));
  }
  void synchronize(Stream stream) const override { check(plugin_.synchronize(index_, stream)); }
  [[nodiscard]] bool poll(Stream stream) const override {
    bool is_idle = false;
    check(plugin_.is_idle(index_, stream, &is_idle));
    return is_idle;
  }

  void load(std::span<launch::Kernel* const> kernels) const override {
    for (const launch::Kernel* kernel : kernels) {
      const auto kind = static_cast<int>(kernel->kind);
      if (!is_loaded_[kind]) check(plugin_.load(index_, kind));
      is_loaded_[kind] = true;
    }
  }
  void launch(const launch::Kernel& kernel, i64 blocks, const void* functor, Stream stream) const override {
    check(plugin_.launch(index_, stream, static_cast<int>(kernel.kind), functor, blocks, kernel.threads,
                         kernel.shared_bytes));
  }
  void clear(gpu::u32* words, i64 count, Stream stream) const override {
    check(plugin_.clear(index_, stream, words, count * sizeof(gpu::u32)));
  }

 private:
  template <class Allocate>
  void* allocated(i64 bytes, const Allocate& allocate) const {
    void* data = nullptr;
    check(allocate(&data));
    if (data == nullptr) fail(ErrorCode::out_of_memory, "cannot allocate ", bytes, " bytes on ", name());
    return data;
  }

  const papilio_sycl_plugin& plugin_ = plugin();
  int index_;
  papilio_sycl_device device_{};
  std::shared_ptr<void> planning_stream_ = Backend::new_stream();
  mutable launch::PinnedBlocks pinned_;
  mutable std::array<std::atomic<bool>, gpu::Kernels::size> is_loaded_{};
};

}  // namespace

int device_count() {
  int count = 0;
  check(plugin().count(&count));
  if (count == 0) {
    fail(ErrorCode::device, "the SYCL runtime sees no device; ", path_advice,
         ", and under MPI it needs HWLOC_PLUGINS_BLACKLIST=hwloc_opencl");
  }
  return count;
}

std::shared_ptr<detail::Backend> open(int index) { return std::make_shared<Backend>(index); }

}  // namespace papilio::sycl_host
