// What every call from Python shares: its device, its cached plan and its result.
#pragma once

#include <nanobind/nanobind.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "arguments.hpp"
#include "arrays.hpp"
#include "recording.hpp"
#include "task.hpp"

namespace papilio::python {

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

 private:
  std::string_view device_;
  int threads_;
};

/// The arguments that every operation has: where it runs and where it writes.
class Call : public Place {
 public:
  /// `out` is an array, a function that makes one as numpy.empty does, or a Recording.
  Call(nb::handle out, nb::handle device, nb::handle threads, std::uintptr_t stream)
      : Place(device, threads), out_(nb::borrow(out)), stream_(reinterpret_cast<Stream>(stream)) {
    if (PyCallable_Check(out.ptr()) == 0 && !nb::try_cast(out, recording_, /*convert=*/false))
      result_.emplace("out", out);
  }

  /// Empty if the caller gave no array.
  [[nodiscard]] std::optional<Type> out_type() const {
    return result_ ? std::optional(result_->view().layout().type()) : std::nullopt;
  }

  /// For work that holds an array beyond those of `Arrays`.
  void forbid_repeats() noexcept { is_repeatable_ = false; }

  /// The second of three inputs, which must outlive the call.
  void set_middle(const View<const void>& middle) noexcept {
    middle_ = &middle;
    forbid_repeats();
  }

  /// Runs a task, and gives the array that it wrote.
  nb::object run(Task task, const Layout& result_layout, const View<const void>& first,
                 const View<const void>& last, const void* plan = nullptr) {
    if (!result_) {
      out_ = allocate_like(out_, result_layout);
      result_.emplace("out", out_);
    }
    task.is_on_cpu = is_cpu();
    task.is_repeatable = is_repeatable_;
    run_task(std::make_shared<Task>(std::move(task)), plan, {first, last, result_->view(), middle_}, stream_);
    return out_;
  }

  /// Runs `work(arrays, options)`, which must hold all that it needs.
  template <class Work>
  nb::object run(const Layout& result_layout, const View<const void>& first, const View<const void>& last,
                 Work work, std::int64_t own_elements = 0) {
    const auto without_plan = [work = std::move(work)](const void* /*plan*/, const Arrays& arrays,
                                                       const RunOptions& options) {
      work(arrays, options);
      return std::size_t{0};
    };
    return run({.work = without_plan, .own_elements = own_elements}, result_layout, first, last);
  }

  /// Runs `work(device, arrays, options)`, which needs no plan.
  template <class Work>
  nb::object run_on_device(const Layout& result_layout, const View<const void>& first,
                           const View<const void>& last, const Work& work) {
    if (recording_ == nullptr) {
      return run(result_layout, first, last,
                 [work, where = opened()](const Arrays& arrays, const RunOptions& options) {
                   work(where, arrays, options);
                 });
    }
    recording_->work = [work](const void* where, const Arrays& arrays, const RunOptions& options) {
      work(*static_cast<const Device*>(where), arrays, options);
      return std::size_t{0};
    };
    recording_->result_layout = [result_layout] { return result_layout; };
    recording_->cpu = device();
    return out_;
  }

  /// Runs `work(plan, arrays, options)` with the cached plan of these arguments. `name` tells its type. The
  /// work may give what Task::Work does.
  template <class Plan, class Work, class... Arguments>
  nb::object run_plan(const char* name, const View<const void>& first, const View<const void>& last,
                      Work work, const Arguments&... arguments) {
    return run_keyed<Plan>(key(name, arguments...), first, last, work, arguments...);
  }
  /// The same, for arguments that do not make a key themselves.
  template <class Plan, class Work, class... Arguments>
  nb::object run_keyed(PlanKey found_by, const View<const void>& first, const View<const void>& last,
                       Work work, const Arguments&... arguments) {
    const auto with_plan = [=](const void* cached, const Arrays& arrays, const RunOptions& options) {
      const Plan& own = *static_cast<const Plan*>(cached);
      if constexpr (std::is_void_v<decltype(work(own, arrays, options))>) {
        work(own, arrays, options);
        return std::size_t{0};
      } else {
        return work(own, arrays, options);
      }
    };
    if (recording_ != nullptr) {
      const auto find_plan = [arguments...](const PlanKey& key, const Device& where) {
        return PlanCache::shared().get(key, [&] { return Plan(where, arguments...); });
      };
      const auto layout = [=, cpu = device()] { return find_plan(found_by, cpu)->result_layout(); };
      *recording_ = {with_plan, found_by, find_plan, layout, device()};
      return out_;
    }
    const std::shared_ptr<const Plan> found = plan<Plan>(found_by, arguments...);
    return run({with_plan, std::move(found_by)}, found->result_layout(), first, last, found.get());
  }

 private:
  /// The device, which is opened without the GIL.
  [[nodiscard]] Device opened() const {
    if (is_cpu()) return device();
    Device gpu;
    without_gil([&] { gpu = device(); });
    return gpu;
  }

  nb::object out_;
  Recording* recording_ = nullptr;
  const View<const void>* middle_ = nullptr;
  std::optional<Borrowed<void>> result_;
  Stream stream_;
  bool is_repeatable_ = true;
};

}  // namespace papilio::python
