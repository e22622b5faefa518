// A back end that launches the kernels of device/gpu/kernels.hpp. CUDA and SYCL supply memory, loading and
// launching.
#pragma once

#include <array>
#include <bit>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "device/gpu/kernels.hpp"
#include "runtime/backend.hpp"

namespace papilio::launch {

/// A kernel to be loaded, and the configuration of its launches.
struct Kernel {
  gpu::Kind kind;
  int threads = gpu::cell_threads;
  /// How many blocks should fit one multiprocessor together. This caps a thread's registers.
  int resident = 1;
  int shared_bytes = 0;
  /// The members of its shape, and for a gpu::Chain or a gpu::Fusion those of the second pass's shape.
  std::vector<int> constants{};
  std::optional<std::vector<int>> chained{};
  bool is_fused = false;
  /// Its blocks wait for each other, so all must run at once.
  bool cooperative = false;
  /// Set by Driver::load.
  void* handle = nullptr;
};

/// The Kernel of a functor whose blocks have one size.
template <class Functor>
Kernel kernel_of(int shared_bytes = 0, int threads = gpu::cell_threads) {
  return {gpu::kind_of<Functor>, threads, gpu::resident_threads<Functor> / threads, shared_bytes};
}

/// The ints that make up a shape, as the template arguments of a gpu::Fixed. Trailing zeros are left out.
template <class Shape>
std::vector<int> constants_of(const Shape& shape) {
  const auto members = std::bit_cast<std::array<int, sizeof(Shape) / sizeof(int)>>(shape);
  std::vector<int> constants(members.begin(), members.end());
  while (!constants.empty() && constants.back() == 0) constants.pop_back();
  return constants;
}

class Driver : public detail::Backend {
 public:
  /// Makes these kernels ready to launch, all at once.
  virtual void load(std::span<Kernel* const> kernels) const = 0;
  /// `functor` is the entry of gpu::Kernels that has the kernel's kind, or two fixed ones joined.
  virtual void launch(const Kernel& kernel, i64 blocks, const void* functor, Stream stream) const = 0;
  /// Enqueues a copy of bytes between any two kinds of memory.
  virtual void start_transfer(const void* from, void* to, i64 bytes, Stream stream) const = 0;
  /// Enqueues the zeroing of these words.
  virtual void clear(gpu::u32* words, i64 count, Stream stream) const = 0;
  /// Whether the work on a stream has ended. A device that cannot tell waits for that.
  [[nodiscard]] virtual bool poll(Stream stream) const {
    synchronize(stream);
    return true;
  }

  /// The number of blocks for a kernel whose threads loop over `cells`: no more than fill the device.
  [[nodiscard]] i64 blocks_for(i64 cells) const;

  /// The blocks to launch for a kernel whose fixed form can loop over this many. A device that runs that form
  /// takes no more than fill it, so that a launch with nothing to do is short.
  [[nodiscard]] virtual i64 looping_blocks(const Kernel& /*kernel*/, i64 blocks) const { return blocks; }

  void transfer(const void* from, void* to, i64 bytes, Stream stream) const final;
  void copy(const void* from, void* to, i64 element_bytes, const Walk& walk, Stream stream) const override;
  [[nodiscard]] const Driver* driver() const final { return this; }
};

/// A copy of some bytes on a device.
class Uploaded {
 public:
  Uploaded() = default;
  Uploaded(const Driver& driver, std::span<const std::byte> bytes);

  [[nodiscard]] const std::byte* data() const { return data_.get(); }
  [[nodiscard]] i64 bytes() const { return bytes_; }

 private:
  std::shared_ptr<std::byte> data_;
  i64 bytes_ = 0;
};

/// Enqueues the zeroing of a chain's 1 + `groups` counters, and returns its schedule.
gpu::Relay start_relay(const Driver& driver, std::byte* counters, i64 groups,
                       std::array<gpu::u32, 2> group_tiles, Stream stream);

}  // namespace papilio::launch
