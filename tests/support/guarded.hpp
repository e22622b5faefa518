// Memory on any device that shows stray reads and writes.
//
// All that is not a given value starts as bytes of 0xff: NaN in a float, and no canonical field element.
// So a read outside an input, a read of fresh workspace and a cell left unwritten all spoil the result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "papilio/array.hpp"
#include "support/array.hpp"

namespace papilio::test {

/// An array with any strides, between two guard zones.
class Guarded {
 public:
  /// An output. It starts `misalignment` elements past an aligned address.
  Guarded(const Device& device, const Layout& layout, std::int64_t misalignment = 0);
  /// An input.
  Guarded(const Device& device, const Array& values) : Guarded(device, values, values.layout()) {}
  Guarded(const Device& device, const Array& values, const Layout& layout, std::int64_t misalignment = 0);

  [[nodiscard]] View<void> view() { return {storage_.data() + origin_, layout_, storage_.device()}; }
  [[nodiscard]] const Layout& layout() const { return layout_; }

  /// Throws std::runtime_error if a guard zone, or a gap between cells, has been written.
  [[nodiscard]] Array read() const;

 private:
  Guarded(const Device& device, const Array* values, const Layout& layout, std::int64_t misalignment);

  Layout layout_;
  /// Bytes before the cell whose indices are all zero.
  std::int64_t origin_;
  Buffer<std::uint8_t> storage_;
};

/// A workspace between two guard zones.
class GuardedWorkspace {
 public:
  GuardedWorkspace(const Device& device, std::size_t bytes);

  [[nodiscard]] std::span<std::byte> bytes();
  /// Throws std::runtime_error if a guard zone has been written.
  void check() const;

 private:
  Buffer<std::uint8_t> storage_;
};

}  // namespace papilio::test
