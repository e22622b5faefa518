// A network's twiddles, on a device.
#pragma once

#include <span>
#include <vector>

#include "device/gpu/driver.hpp"
#include "network/network.hpp"

namespace papilio::launch {

/// The twiddles of all steps. In a field, each prime has its ring's Constants and then its twiddles.
class Tables {
 public:
  /// `columns` is above 1 for a matrix. Neighbouring threads then share a block of each step, so no table is
  /// interleaved.
  Tables(const Driver& driver, const recipe::Network& network, i64 columns = 1);

  /// The twiddles and the constants of the first prime.
  const gpu::Twiddles& operator[](std::size_t step) const { return steps_[step]; }
  [[nodiscard]] std::span<const std::byte> constants() const { return constants_; }
  /// How many blocks a step's low table interleaves.
  [[nodiscard]] int lanes(std::size_t step) const { return lanes_[step]; }

  [[nodiscard]] const char* data() const { return reinterpret_cast<const char*>(memory_.data()); }
  /// Bytes from one prime's tables to the next.
  [[nodiscard]] i64 stride() const { return stride_; }
  [[nodiscard]] i64 bytes() const { return memory_.bytes(); }

 private:
  Uploaded memory_;
  std::vector<gpu::Twiddles> steps_;
  std::vector<int> lanes_;
  std::vector<std::byte> constants_;
  i64 stride_ = 0;
};

}  // namespace papilio::launch
