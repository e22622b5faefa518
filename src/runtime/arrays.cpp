// Allocating arrays, and copying them within and between devices.
#include "base/bytes.hpp"
#include "base/overlap.hpp"
#include "runtime/access.hpp"
#include "runtime/host_memory.hpp"
#include "runtime/operands.hpp"

namespace papilio {

using detail::Access;

void detail::check_type(Type expected, Type given) {
  if (expected != given) fail(ErrorCode::invalid_type, "an array of ", expected, " cannot hold ", given);
}

void* detail::allocate(const Device& device, const Layout& layout) {
  const i64 bytes = std::max<i64>(bytes_of(layout), 1);
  return device.is_cpu() ? cpu::allocate(bytes) : Access::backend(device).allocate(bytes);
}

void detail::release(const Device& device, void* data) noexcept {
  if (device.is_cpu()) {
    cpu::release(data);
  } else {
    Access::backend(device).release(data);
  }
}

void copy(const View<const void>& from, const View<void>& to, Stream stream) {
  const Layout& layout = from.layout();
  check_operand("from", from, layout);
  check_operand("to", to, layout);
  if (Access::same_memory(from.device(), to.device()) &&
      same_elements(from.data(), layout, to.data(), to.layout()))
    return;
  check_output("to", to, {{"from", &from}});
  if (layout.size() == 0) return;

  const auto through = [&](const Device& device) {
    Buffer<void> between(device, layout.type(), layout.shape());
    copy(from, between, stream);
    copy(between, to, stream);
  };
  if (Access::same_memory(from.device(), to.device())) {
    const detail::Backend& backend = Access::backend(to.device());
    backend.copy(from.data(), to.data(), bytes_of(layout.type()), Walk(layout, to.layout()), stream);
    backend.synchronize(stream);
  } else if (!from.device().is_cpu() && !to.device().is_cpu()) {
    through(Device());
  } else if (!layout.is_dense()) {
    through(from.device());
  } else if (!to.layout().is_dense()) {
    through(to.device());
  } else {
    Access::backend(to.device().is_cpu() ? from.device() : to.device())
        .transfer(from.data(), to.data(), bytes_of(layout), stream);
  }
}

}  // namespace papilio
