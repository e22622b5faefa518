// What every run does with its arguments: checks them, brings them to its device, and finds a workspace.
#pragma once

#include <array>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>

#include "papilio/array.hpp"
#include "runtime/access.hpp"
#include "runtime/backend.hpp"

namespace papilio {

/// The type and shape must be the expected ones, and the pointer must be fit for them.
void check_operand(std::string_view name, const View<const void>& view, const Layout& expected);

/// An output must overlap neither itself nor any of these inputs.
void check_output(std::string_view name, const View<void>& out,
                  std::initializer_list<std::pair<std::string_view, const View<const void>*>> inputs);

void check_directions(Directions directions);
/// For a direction that the plan has not prepared.
[[noreturn]] void fail_direction(bool inverse);

/// Whether an array must come from the host to this device. One on a third device is an error.
bool is_fetched(std::string_view name, const View<const void>& view, const Device& device);

/// A graph that captures a run reads the plan's tables at each replay, so it keeps the plan's `state` alive.
template <class State>
void keep_with_graph(const Device& device, Stream stream, const std::shared_ptr<State>& state) {
  if (detail::Access::is_host(device)) return;
  const detail::Backend& backend = *detail::Access::opened(device);
  if (backend.is_capturing(stream)) backend.keep_with_graph(stream, state);
}

/// An array as a device sees it: the caller's own, or a dense copy of one that is on the host.
class Resident {
 public:
  /// With `copies`, it is a copy wherever the array is.
  Resident(std::string_view name, const View<const void>& view, const Device& device, bool copies = false);

  /// Each does nothing where the array is on the device already.
  void fetch(Stream stream);
  void deliver(const View<void>& to, Stream stream) const;

  [[nodiscard]] void* data() const { return const_cast<void*>(copy_ ? copy_->data() : view_.data()); }
  [[nodiscard]] const Layout& layout() const { return copy_ ? copy_->layout() : view_.layout(); }

 private:
  const View<const void>& view_;
  std::optional<Buffer<void>> copy_;
};

/// The caller's workspace, or one that is borrowed for a run.
class Workspace {
 public:
  /// What a caller must give, at any alignment, for a program that needs `bytes`.
  static std::size_t public_size(i64 bytes) { return bytes == 0 ? 0 : bytes + workspace_alignment; }

  Workspace(const detail::Backend& backend, i64 bytes, const RunOptions& options)
      : Workspace(backend, bytes, options, bytes) {}
  /// A run that needs more than the plan has `promised` borrows it all.
  Workspace(const detail::Backend& backend, i64 bytes, const RunOptions& options, i64 promised)
      : backend_(backend), run_{options.stream, nullptr, {&options.progress}} {
    if (bytes == 0) return;
    if (options.workspace.empty() || bytes > promised) {
      borrowed_ = bytes > std::ssize(local_) || !backend.is_host();
      run_.workspace =
          borrowed_ ? static_cast<std::byte*>(backend.borrow(bytes, options.stream)) : local_.data();
      return;
    }
    if (options.workspace.size() < public_size(promised)) fail_short(options.workspace.size(), promised);
    const auto address = reinterpret_cast<std::uintptr_t>(options.workspace.data());
    run_.workspace = options.workspace.data() + (0 - address) % workspace_alignment;
  }
  ~Workspace() {
    if (borrowed_) backend_.give_back(run_.workspace, run_.stream);
  }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  [[nodiscard]] const Run& run() const { return run_; }

 private:
  [[noreturn]] static void fail_short(std::size_t given, i64 promised);

  const detail::Backend& backend_;
  Run run_;
  bool borrowed_ = false;
  /// A short transform takes less time than an allocation does.
  alignas(workspace_alignment) std::array<std::byte, 20 << 10> local_;
};

}  // namespace papilio
