// Finds the workspace of a run.
#pragma once

#include <array>

#include "runtime/backend.hpp"

namespace papilio {

/// The caller's workspace, or one that is borrowed for a run.
class Workspace {
 public:
  /// What a caller must give, at any alignment, for a plan that needs `bytes`.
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
  [[noreturn, gnu::noinline]] static void fail_short(std::size_t given, i64 promised) {
    fail(ErrorCode::invalid_value, "workspace has ", given, " bytes, but this run needs ",
         public_size(promised));
  }

  const detail::Backend& backend_;
  Run run_;
  bool borrowed_ = false;
  /// A short transform takes less time than an allocation does.
  alignas(workspace_alignment) std::array<std::byte, 20 << 10> local_;
};

}  // namespace papilio
