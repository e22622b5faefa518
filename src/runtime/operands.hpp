// What every run does with its arrays: checks them, and brings them to its device.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "papilio/array.hpp"
#include "runtime/access.hpp"

namespace papilio {

/// The type and shape must be the expected ones, and the pointer must be fit for them.
void check_operand(std::string_view name, const View<const void>& view, const Layout& expected);

/// An output must overlap neither itself nor any of these inputs.
void check_output(std::string_view name, const View<const void>& out,
                  std::initializer_list<std::pair<std::string_view, const View<const void>*>> inputs);

/// For a direction that the plan has not prepared.
[[noreturn]] void fail_direction(bool inverse);

/// One of the caller's arrays.
struct Operand {
  std::string_view name;
  const View<const void>& view;
  /// The type and shape that it must have.
  const Layout& expected;
  /// If it is set, it tells whether an array that is on the device goes through a dense copy all the same.
  bool (*needs_copy)(const View<const void>& view) = nullptr;
};

/// What memory the output may share with an input: none, the very same elements, or any.
enum class Aliasing { none, in_place, any };

/// The arguments of a public function that runs on a device.
struct Call {
  const Device& device;
  /// At least one. `on_device` brings the first two.
  std::span<const Operand> inputs;
  const Operand& out;
  Aliasing aliasing;
  const RunOptions& options;

  /// Throws what is wrong with the arrays. Returns whether the output has a cell.
  [[nodiscard]] bool check() const;

  /// Calls `work(first input, last input, output)` with the arrays on the device, and delivers the output.
  template <class Work>
  void on_device(const Work& work) const;
};

/// Whether an array must come from the host to this device. One on a third device is an error.
bool is_fetched(const Operand& operand, const Device& device);

/// An array on the host: the caller's own, or a dense copy of one on a GPU.
class HostCopy {
 public:
  HostCopy(const View<const void>& array, Stream stream) : array_(array) {
    if (!array.device().is_cpu())
      copy(array, copy_.emplace(Device(), array.layout().type(), array.shape()), stream);
  }
  [[nodiscard]] View<const void> view() const { return copy_ ? View<const void>(*copy_) : array_; }

 private:
  const View<const void>& array_;
  std::optional<Buffer<void>> copy_;
};

/// An array as a device sees it: the caller's own, or a dense copy.
class Resident {
 public:
  Resident(const Operand& operand, const Device& device);

  /// Each does nothing unless there is a copy.
  void fetch(Stream stream);
  void deliver(Stream stream) const;

  [[nodiscard]] void* data() const { return const_cast<void*>(copy_ ? copy_->data() : view_.data()); }
  [[nodiscard]] const Layout& layout() const { return copy_ ? copy_->layout() : view_.layout(); }

 private:
  const View<const void>& view_;
  std::optional<Buffer<void>> copy_;
};

template <class Work>
void Call::on_device(const Work& work) const {
  Resident first(inputs[0], device);
  std::optional<Resident> second;
  if (inputs.size() > 1) second.emplace(inputs[1], device);
  const Resident result(out, device);
  first.fetch(options.stream);
  if (second) second->fetch(options.stream);
  work(first, second ? *second : first, result);
  result.deliver(options.stream);
}

}  // namespace papilio
