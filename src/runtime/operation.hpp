// The root of a tree of plans, which a public plan holds; and the one sequence by which it runs.
#pragma once

#include <memory>
#include <string>

#include "base/float_state.hpp"
#include "runtime/operands.hpp"
#include "runtime/plan_cache.hpp"
#include "runtime/workspace.hpp"

namespace papilio::detail {

/// Child plans free their tables through the back end, which may die with its last Device. So that is kept in
/// a base class, which is destroyed after PlanBase and its children.
struct OnDevice {
  const Device device;
  const Backend& backend = Access::backend(device);
};

class Operation : public OnDevice, public PlanBase, public std::enable_shared_from_this<Operation> {
 public:
  Operation(const Device& device, const Layout& result) : OnDevice{device}, result(result) {}

  const Layout result;

  [[nodiscard]] std::size_t public_workspace_bytes() const {
    return Workspace::public_size(workspace_bytes());
  }

  [[nodiscard]] std::string description() const { return concat(*this); }

 protected:
  /// A graph that captures a run reads the plan's tables at each replay, so it keeps the plan alive.
  void keep_with_graph(Stream stream) const {
    if (backend.is_capturing(stream)) backend.keep_with_graph(stream, shared_from_this());
  }

  /// Checks a call, and calls `work(first input, last input, output, run)` with its arrays on the device and
  /// a workspace of these bytes.
  template <class Work>
  void run_call(const Call& call, i64 workspace_bytes, const Work& work) const {
    if (call.check()) run_checked(call, workspace_bytes, work);
  }

  template <class Work>
  void run_checked(const Call& call, i64 workspace_bytes, const Work& work) const {
    keep_with_graph(call.options.stream);
    const DefaultFloatState float_state;
    call.on_device([&](const Resident& first, const Resident& last, const Resident& out) {
      const Workspace workspace(backend, workspace_bytes, call.options);
      work(first, last, out, workspace.run());
    });
  }
};

/// The public plan with these arguments, from the shared cache if the device allows that. `name` tells its
/// type.
template <class Plan, class... Arguments>
Plan cached(std::string_view name, const Device& device, const Arguments&... arguments) {
  const auto make = [&] { return Plan(device, arguments...); };
  const std::string identity = Access::backend(device).identity();
  return identity.empty() ? make() : *PlanCache::shared().get(PlanKey(name, identity, arguments...), make);
}

}  // namespace papilio::detail
