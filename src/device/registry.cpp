// The device registry.
#include <array>
#include <charconv>
#include <map>
#include <mutex>

#include "device/cpu/backend.hpp"
#include "device/cuda/backend.hpp"
#include "device/sycl/backend.hpp"
#include "runtime/access.hpp"

namespace papilio {
namespace {

using detail::Access;
using detail::Backend;

struct Kind {
  std::string_view name;
  /// At least 1; throws why there is none.
  int (*count)();
  std::shared_ptr<Backend> (*open)(int index);
};

constexpr std::array kinds{Kind{"cuda", cuda::device_count, cuda::open},
                           Kind{"sycl", sycl_host::device_count, sycl_host::open}};

/// Each device is opened once and never closed: at exit, its driver may be gone before the last array.
std::shared_ptr<Backend> open_once(const Kind& kind, int index) {
  static std::mutex mutex;
  static auto& opened = *new std::map<std::pair<const Kind*, int>, std::shared_ptr<Backend>>;
  const std::scoped_lock lock(mutex);
  if (const auto found = opened.find({&kind, index}); found != opened.end()) return found->second;
  const int count = kind.count();
  if (index >= count) {
    fail(ErrorCode::device, "there ", count == 1 ? "is " : "are ", count, " of its kind, numbered from 0");
  }
  return opened[{&kind, index}] = kind.open(index);
}

}  // namespace

Backend& detail::Access::backend(const Device& device) {
  if (device.backend_) return *device.backend_;
  static const auto& host = *new std::shared_ptr<Backend>(cpu::open({}));
  return *host;
}

Device Device::cpu(const CpuOptions& options) { return Access::device(cpu::open(options)); }

Device Device::open(std::string_view name) {
  if (name == "cpu") return cpu();
  if (name.starts_with("sm_")) return Access::device(cuda::open_absent(name));
  const std::size_t colon = name.find(':');
  const std::string_view number = colon == std::string_view::npos ? "0" : name.substr(colon + 1);
  int index = -1;
  const char* const end = std::from_chars(number.data(), number.data() + number.size(), index).ptr;
  for (const Kind& kind : kinds) {
    if (name.substr(0, colon) != kind.name || index < 0 || end != number.data() + number.size()) continue;
    try {
      return Access::device(open_once(kind, index));
    } catch (const Error& error) {
      fail(error.code(), "device '", name, "' is not available: ", error.what());
    }
  }
  fail(ErrorCode::invalid_value, "device '", name, "' is unknown; use cpu, cuda, cuda:N, sycl or sycl:N");
}

std::string Device::name() const { return backend_ ? backend_->name() : "cpu"; }

bool Device::is_cpu() const noexcept { return Access::is_host(*this); }

void Device::synchronize(Stream stream) const {
  if (backend_) backend_->synchronize(stream);
}

std::vector<DeviceStatus> devices() {
  std::vector<DeviceStatus> found{{"cpu", true, cpu::open({})->description()}};
  const auto attempt = [&](const std::string& name, const auto& action) {
    try {
      action();
    } catch (const Error& error) {
      found.push_back({name, false, error.what()});
    }
  };
  for (const Kind& kind : kinds) {
    int count = 0;
    attempt(std::string(kind.name), [&] { count = kind.count(); });
    for (int index = 0; index < count; ++index) {
      const std::string name = concat(kind.name, ':', index);
      attempt(name, [&] { found.push_back({name, true, open_once(kind, index)->description()}); });
    }
  }
  return found;
}

}  // namespace papilio
