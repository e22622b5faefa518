// A plan that keeps its operand `b`, as a Python object: what Convolver and Multiplier share.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "arrays.hpp"
#include "call.hpp"
#include "gil.hpp"

namespace papilio::python {

template <class Plan>
class Prepared {
 public:
  /// `others` are the plan's arguments between `b` and the stream.
  template <class... Others>
  Prepared(const Place& place, std::uintptr_t stream, const Layout& a, const View<const void>& b,
           const Others&... others)
      : input_size_(std::max(a.size(), b.layout().size())) {
    interruptibly({}, [&](const RunOptions& /*options*/) {
      const Device where = place.device();
      plan_.emplace(where, a, b, others..., reinterpret_cast<Stream>(stream));
      device_ = where.name();
    });
  }

  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;

  ~Prepared() {
    // Freeing the spectrum waits for a GPU, whose queue may hold a callback that needs the GIL.
    if (device_ != "cpu") without_gil([&] { plan_.reset(); });
  }

  /// Binds all of the class but its constructor. Its `run` calls `work(plan, arrays, options)`.
  template <class Work>
  static nb::class_<Prepared> define(nb::module_& module, const char* name, Work work) {
    // `device` is the plan's own.
    const auto run = [name, work](const Prepared& self, nb::handle first, nb::handle out, nb::handle device,
                                  nb::handle threads, std::uintptr_t stream) {
      const Borrowed<const void> a("a", first);
      Call call(out, device, threads, stream);
      const Plan& plan = *self.plan_;
      const Type type = plan.result_layout().type();
      if (const Type out_type = call.out_type().value_or(type); out_type != type) {
        fail(ErrorCode::invalid_type, "out holds ", out_type, ", but this ", name, " gives ", type,
             "; make one with dtype=", out_type);
      }
      const auto with_plan = [owner = nb::find(&self), &plan, work](const Arrays& arrays,
                                                                    const RunOptions& options) {
        work(plan, arrays, options);
      };
      return call.run(plan.result_layout(), a.view(), a.view(), with_plan, self.input_size_);
    };
    const auto any = nb::arg().none();
    return nb::class_<Prepared>(module, name)
        .def_ro("device", &Prepared::device_)
        .def_prop_ro(
            "result_type",
            [](const Prepared& self) { return std::string(name_of(self.plan_->result_layout().type())); })
        .def_prop_ro("table_bytes", [](const Prepared& self) { return self.plan_->table_bytes(); })
        .def_prop_ro("workspace_bytes", [](const Prepared& self) { return self.plan_->workspace_bytes(); })
        .def("run", run, any, any, any, any, any);
  }

 private:
  std::optional<Plan> plan_;
  std::string device_;
  std::int64_t input_size_;
};

}  // namespace papilio::python
