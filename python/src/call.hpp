// What every call from Python shares: its device, its cached plan and its result.
#pragma once

#include <nanobind/nanobind.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "arguments.hpp"
#include "arrays.hpp"
#include "gil.hpp"
#include "runtime/plan_cache.hpp"

namespace papilio::python {

/// CPU calls on fewer elements keep the GIL. They take microseconds, and winning the GIL back from a
/// busy thread takes 5 ms.
inline constexpr std::int64_t min_elements_to_release_gil = 512;

using detail::PlanCache;
using detail::PlanKey;

/// Where work runs. It lasts as long as `device`.
class Place {
 public:
  Place(nb::handle device, nb::handle threads)
      : device_(device.is_none() ? "cpu" : to_text("device", device)),
        threads_(threads.is_none() ? 0 : to_int("threads", threads)) {
    if (!threads.is_none() && threads_ < 1) {
      refuse(ErrorCode::invalid_value, "threads", threads, "at least 1, or None for all cores");
    }
  }

  [[nodiscard]] bool is_cpu() const noexcept { return device_ == "cpu"; }

  /// Opening a GPU may be slow, so call this without the GIL.
  [[nodiscard]] Device device() const {
    return is_cpu() ? Device::cpu({.threads = threads_}) : Device::open(device_);
  }

  /// `parts` are all that a plan depends on besides the device.
  template <class... Parts>
  [[nodiscard]] PlanKey key(const Parts&... parts) const {
    // A default plan has room for as many threads as it was allowed when it was made.
    return PlanKey(parts..., device_, threads_ > 0 ? threads_ : -detail::default_threads());
  }

  /// The cached plan with this key, or else one of these arguments. Planning goes on without the GIL.
  template <class Plan, class... Arguments>
  [[nodiscard]] std::shared_ptr<const Plan> plan(const PlanKey& key, const Arguments&... arguments) const {
    std::shared_ptr<const Plan> found = PlanCache::shared().find<Plan>(key);
    if (found) return found;
    interruptibly({}, [&](const RunOptions& /*options*/) {
      found = PlanCache::shared().get(key, [&] { return Plan(device(), arguments...); });
    });
    return found;
  }

  /// `name` tells the plan's type.
  template <class Plan, class... Arguments>
  [[nodiscard]] std::shared_ptr<const Plan> plan(const char* name, const Arguments&... arguments) const {
    return plan<Plan>(key(name, arguments...), arguments...);
  }

 private:
  std::string_view device_;
  int threads_;
};

/// The arguments that every operation has: where it runs and where it writes.
class Call : public Place {
 public:
  /// `out` is an array, or a function that makes one as numpy.empty does.
  Call(nb::handle out, nb::handle device, nb::handle threads, std::uintptr_t stream)
      : Place(device, threads), out_(nb::borrow(out)), stream_(reinterpret_cast<Stream>(stream)) {
    if (PyCallable_Check(out.ptr()) == 0) result_.emplace("out", out);
  }

  /// Empty if the caller gave no array.
  [[nodiscard]] std::optional<Type> out_type() const {
    return result_ ? std::optional(result_->view().layout().type()) : std::nullopt;
  }

  /// Calls `work(out, options)`, and gives the array that it wrote. `input_size` counts the elements of the
  /// largest input, where that may be larger than the result.
  template <class Work>
  nb::object run(const Layout& result_layout, const Work& work, std::int64_t input_size = 0) {
    if (!result_) {
      out_ = allocate_like(out_, result_layout);
      result_.emplace("out", out_);
    }
    const View<void>& out = result_->view();
    const std::int64_t elements = std::max(input_size, result_layout.size());
    if (is_cpu() && out.device().is_cpu() && elements < min_elements_to_release_gil) {
      work(out, {.stream = stream_});
    } else {
      interruptibly({.stream = stream_}, [&](const RunOptions& options) { work(out, options); });
    }
    return out_;
  }

 private:
  nb::object out_;
  std::optional<Borrowed<void>> result_;
  Stream stream_;
};

}  // namespace papilio::python
