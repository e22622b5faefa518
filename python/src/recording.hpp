// A call that has been read but not run, from which a compiled program runs it later, without Python.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "task.hpp"

namespace papilio::python {

/// The call is made for the CPU, with a recording as its `out` and a shape and a type for each input. The
/// recording holds no Python object, and no plan, so that the cache's bound holds.
struct Recording {
  /// It gets the plan, or the Device if the call needs no plan.
  Task::Work work;
  /// The key of the CPU's plan, and what finds or makes the plan with any key.
  std::optional<PlanKey> key;
  std::function<std::shared_ptr<const void>(const PlanKey&, const Device&)> find_plan;
  /// It may make the CPU's plan.
  std::function<Layout()> result_layout;
  Device cpu;

  /// Makes the plan, unless the cache has it.
  void prepare(const Device& device) const {
    if (key) find_plan(key_on(device), device);
  }

  void run(const Device& device, const Arrays& arrays, Stream stream) const {
    if (!key) {
      work(&device, arrays, {.stream = stream});
      return;
    }
    const PlanKey own = key_on(device);
    const std::size_t table_bytes = work(find_plan(own, device).get(), arrays, {.stream = stream});
    if (table_bytes > 0) PlanCache::free(PlanCache::shared().recount(own.bytes(), table_bytes));
  }

 private:
  [[nodiscard]] PlanKey key_on(const Device& device) const {
    const std::string_view on_cpu = key ? key->bytes() : "";
    return key && device.is_cpu() ? *key : PlanKey("recorded", on_cpu, device.name());
  }
};

}  // namespace papilio::python
