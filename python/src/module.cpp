// papilio._core: finds a call's plan and runs it, on arrays that the Python side has made ready.
#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "arguments.hpp"
#include "arrays.hpp"
#include "gil.hpp"
#include "papilio/papilio.hpp"
#include "plan_cache.hpp"

namespace papilio::python {
namespace {

constexpr std::array<Choice<Mode>, 3> modes{{
    {"full", Mode::full},
    {"same", Mode::same},
    {"valid", Mode::valid},
}};
constexpr std::array<Choice<ConvolutionMethod>, 3> methods{{
    {"auto", ConvolutionMethod::automatic},
    {"direct", ConvolutionMethod::direct},
    {"transform", ConvolutionMethod::transform},
}};
constexpr std::array<Choice<FftKind>, 3> kinds{{
    {"complex", FftKind::complex},
    {"real_input", FftKind::real_input},
    {"real_output", FftKind::real_output},
}};
constexpr std::array<Choice<Norm>, 3> norms{{
    {"backward", Norm::backward},
    {"ortho", Norm::ortho},
    {"forward", Norm::forward},
}};
constexpr std::array<Choice<Order>, 2> orders{{
    {"natural", Order::natural},
    {"bitrev", Order::bitrev},
}};

/// CPU calls on fewer input elements keep the GIL. They take microseconds, and winning the GIL back from a
/// busy thread takes 5 ms.
constexpr std::int64_t least_elements_to_release_gil = 512;

PlanCache& plans() {
  // Never destroyed: at exit the GPU driver may be gone, and a daemon thread may still be running a plan.
  static auto* const cache = new PlanCache;
  return *cache;
}

/// The arguments that every operation has: where it runs and where it writes.
class Call {
 public:
  /// `out` is an array, or a function that makes one as numpy.empty does.
  Call(nb::handle out, nb::handle device, nb::handle threads, std::uintptr_t stream)
      : out_(nb::borrow(out)),
        device_(device.is_none() ? "cpu" : to_text("device", device)),
        threads_(threads.is_none() ? 0 : to_int("threads", threads)),
        stream_(reinterpret_cast<Stream>(stream)) {
    if (!threads.is_none() && threads_ < 1) {
      refuse(ErrorCode::invalid_value, "threads", threads, "at least 1, or None for all cores");
    }
    if (PyCallable_Check(out.ptr()) == 0) result_.emplace("out", out);
  }

  /// Empty if the caller gave no array.
  [[nodiscard]] std::optional<Type> out_type() const {
    return result_ ? std::optional(result_->view().layout().type()) : std::nullopt;
  }

  /// `parts` are all that `make(device)` depends on besides the device.
  template <class Plan, class Make, class... Parts>
  [[nodiscard]] Plan plan(const Make& make, const Parts&... parts) const {
    return plans().get<Plan>(PlanKey(parts..., device_, threads_), [&] {
      return make(is_cpu() ? Device::cpu({.threads = threads_}) : Device::open(device_));
    });
  }

  /// Calls `work(out, options)`, and gives the array that it wrote.
  template <class Work>
  nb::object run(const Layout& result_layout, std::int64_t input_elements, const Work& work) {
    if (!result_) {
      out_ = allocate_like(out_, result_layout);
      result_.emplace("out", out_);
    }
    const View<void>& out = result_->view();
    if (is_cpu() && out.device().is_cpu() && input_elements < least_elements_to_release_gil) {
      work(out, {.stream = stream_});
    } else {
      interruptibly({.stream = stream_}, [&](const RunOptions& options) { work(out, options); });
    }
    return out_;
  }

 private:
  [[nodiscard]] bool is_cpu() const noexcept { return device_ == "cpu"; }

  nb::object out_;
  std::optional<Borrowed<void>> result_;
  std::string_view device_;
  int threads_;
  Stream stream_;
};

std::optional<Type> result_type(nb::handle dtype, std::optional<Type> out_type) {
  if (dtype.is_none()) return out_type;
  const Type type = element_type(dtype).type;
  if (out_type && *out_type != type) {
    refuse(ErrorCode::invalid_type, "dtype", dtype,
           "None or " + std::string(name_of(*out_type)) + ", the type of out");
  }
  return type;
}

nb::object run_convolution(nb::handle first, nb::handle second, nb::handle out, nb::handle device,
                           nb::handle threads, std::uintptr_t stream, nb::handle mode, nb::handle dtype,
                           nb::handle method) {
  const Borrowed<const void> a("a", first);
  const Borrowed<const void> b("b", second);
  const Layout& a_layout = a.view().layout();
  const Layout& b_layout = b.view().layout();
  Call call(out, device, threads, stream);
  const ConvolutionOptions options{.mode = choose("mode", mode, modes),
                                   .dtype = result_type(dtype, call.out_type()),
                                   .method = choose("method", method, methods)};
  const auto plan = call.plan<ConvolutionPlan>(
      [&](const Device& where) { return ConvolutionPlan(where, a_layout, b_layout, options); }, "convolve",
      a_layout, b_layout, options.mode, options.dtype.value_or(Type{}), options.method);
  return call.run(
      plan.result_layout(), a_layout.size() + b_layout.size(),
      [&](const View<void>& result, const RunOptions& run) { plan.run(a.view(), b.view(), result, run); });
}

nb::object run_fft(nb::handle input, nb::handle out, nb::handle device, nb::handle threads,
                   std::uintptr_t stream, nb::handle kind, bool inverse, nb::handle shape, nb::handle axes,
                   nb::handle norm) {
  const Borrowed<const void> x("x", input);
  const Layout& layout = x.view().layout();
  Call call(out, device, threads, stream);
  const FftOptions options{.axes = to_list("axis", axes),
                           .shape = to_list("n", shape),
                           .kind = choose("kind", kind, kinds),
                           .norm = norm.is_none() ? Norm::backward : choose("norm", norm, norms),
                           .directions = inverse ? Directions::inverse : Directions::forward};
  const auto plan =
      call.plan<FftPlan>([&](const Device& where) { return FftPlan(where, layout, options); }, "fft", layout,
                         options.axes, options.shape, options.kind, options.norm, inverse);
  return call.run(plan.result_layout(), plan.result_layout().size(),
                  [&](const View<void>& result, const RunOptions& run) {
                    inverse ? plan.inverse(x.view(), result, run) : plan.forward(x.view(), result, run);
                  });
}

template <Directions Direction>
nb::object run_ntt(nb::handle input, nb::handle out, nb::handle device, nb::handle threads,
                   std::uintptr_t stream, nb::handle field, nb::handle axis, nb::handle in_order,
                   nb::handle out_order) {
  constexpr bool forward = Direction == Directions::forward;
  const Borrowed<const void> x("x", input);
  const Layout& layout = x.view().layout();
  Call call(out, device, threads, stream);
  const std::string_view field_name = to_text("field", field);
  const int axis_index = to_int("axis", axis);
  const Order reads = choose("in_order", in_order, orders);
  const Order writes = choose("out_order", out_order, orders);
  const auto make = [&](const Device& where) {
    // A plan's orders are those of its forward transform.
    return NttPlan(where, layout,
                   {.field = Field::named(field_name),
                    .axis = axis_index,
                    .in_order = forward ? reads : writes,
                    .out_order = forward ? writes : reads,
                    .directions = Direction});
  };
  const auto plan = call.plan<NttPlan>(make, "ntt", layout, field_name, axis_index, reads, writes, Direction);
  return call.run(plan.result_layout(), layout.size(), [&](const View<void>& result, const RunOptions& run) {
    forward ? plan.forward(x.view(), result, run) : plan.inverse(x.view(), result, run);
  });
}

std::vector<std::string> usable_devices() {
  std::vector<std::string> names;
  without_gil([&] {
    for (const DeviceStatus& status : devices()) {
      if (status.usable) names.push_back(status.name);
    }
  });
  return names;
}

void synchronize(int gpu, std::uintptr_t stream) {
  without_gil([&] { open_gpu(gpu).synchronize(reinterpret_cast<Stream>(stream)); });
}

PyObject* exception_for(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid_value: return PyExc_ValueError;
    case ErrorCode::invalid_type: return PyExc_TypeError;
    case ErrorCode::overflow: return PyExc_OverflowError;
    case ErrorCode::out_of_memory: return PyExc_MemoryError;
    case ErrorCode::device:
    case ErrorCode::cancelled: break;
  }
  return PyExc_RuntimeError;
}

void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    PyErr_Format(exception_for(error.code()), "%s", error.what());
  }
}

/// Binds a function whose arguments are given by position, and may be None.
template <class Result, class... Arguments>
void define(nb::module_& module, const char* name, Result (*function)(Arguments...)) {
  module.def(name, function, (static_cast<void>(sizeof(Arguments)), nb::arg().none())...);
}

}  // namespace
}  // namespace papilio::python

NB_MODULE(_core, module) {
  namespace python = papilio::python;
  nanobind::register_exception_translator(python::translate);
  // A daemon thread that is inside a call at exit holds its function, which is no leak to report.
  nanobind::set_leak_warnings(false);
  module.attr("version") = PAPILIO_PYTHON_VERSION;
  python::define(module, "convolve", python::run_convolution);
  python::define(module, "fft", python::run_fft);
  module.def("next_fast_len", [](nanobind::handle target, bool real) {
    return papilio::next_fast_len(python::to_int<std::int64_t>("target", target), real);
  });
  python::define(module, "ntt", python::run_ntt<papilio::Directions::forward>);
  python::define(module, "intt", python::run_ntt<papilio::Directions::inverse>);
  module.def("devices", python::usable_devices);
  module.def("empty", python::empty);
  module.def("synchronize", python::synchronize);
  module.def("cached_plans", [] { return std::pair(python::plans().size(), python::plans().bytes()); });
}
