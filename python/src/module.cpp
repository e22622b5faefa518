// papilio._core: finds a call's plan and runs it, on arrays that the Python side has made ready.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "arrays.hpp"
#include "call.hpp"
#include "convolution.hpp"
#include "entry_point.hpp"
#include "errors.hpp"
#include "fields.hpp"
#include "gil.hpp"
#include "modular.hpp"
#include "papilio/papilio.hpp"
#include "xla.hpp"

namespace papilio::python {
namespace {

nb::object run_fft(nb::handle input, nb::handle out, nb::handle device, nb::handle threads,
                   std::uintptr_t stream, nb::handle kind, bool inverse, nb::handle shape, nb::handle axes,
                   nb::handle norm, std::optional<bool> orthogonalize) {
  const Borrowed<const void> x("x", input);
  const Layout& layout = x.view().layout();
  Call call(out, device, threads, stream);
  const FftOptions options{.axes = to_list("axis", axes),
                           .shape = to_list("n", shape),
                           .kind = choose<FftKind>("kind", kind),
                           .norm = norm.is_none() ? Norm::backward : choose<Norm>("norm", norm),
                           .directions = inverse ? Directions::inverse : Directions::forward,
                           .orthogonalize = orthogonalize};
  const auto work = [inverse](const FftPlan& plan, const Arrays& arrays, const RunOptions& run) {
    inverse ? plan.inverse(arrays.first, arrays.out, run) : plan.forward(arrays.first, arrays.out, run);
  };
  return call.run_plan<FftPlan>("fft", x.view(), x.view(), work, layout, options);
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

}  // namespace
}  // namespace papilio::python

NB_MODULE(_core, module) {
  namespace python = papilio::python;
  nanobind::register_exception_translator(python::translate);
  // A daemon thread that is inside a call at exit holds its function, which is no leak to report.
  nanobind::set_leak_warnings(false);
  module.attr("version") = PAPILIO_PYTHON_VERSION;
  module.attr("EntryPoint") = python::EntryPoint::make_type();
  module.attr("Cancelled") = nanobind::handle(python::cancelled_type());
  python::define(module, "add_method_for_dynamo", python::EntryPoint::add_method_for_dynamo);
  python::define_known_types(module);
  module.attr("convolution_options") = python::convolution_option_names();
  python::define(module, "convolve", python::run_convolution<false>);
  python::define(module, "correlate", python::run_convolution<true>);
  python::define(module, "convolve_separable", python::run_separable);
  python::define(module, "match_template", python::run_match);
  python::define(module, "convolution_like", python::convolution_like);
  python::define_convolver(module);
  python::define(module, "fft", python::run_fft);
  module.def("next_fast_len", [](nanobind::handle target, bool real) {
    return papilio::next_fast_len(python::to_int<std::int64_t>("target", target), real);
  });
  python::define(module, "ntt", python::run_ntt<papilio::Directions::forward>);
  python::define(module, "intt", python::run_ntt<papilio::Directions::inverse>);
  python::define(module, "lde", python::run_lde<papilio::Coefficients::unused>);
  python::define(module, "encode", python::run_lde<papilio::Coefficients::given>);
  python::define(module, "lde_with_coefficients", python::run_extension<papilio::Coefficients::written>);
  python::define(module, "polymul", python::run_polymul);
  python::define_multiplier(module);
  python::define(module, "bit_reverse", python::run_bit_reverse);
  python::define_field(module);
  python::define(module, "add", python::run_binary<&papilio::Field::add>);
  python::define(module, "sub", python::run_binary<&papilio::Field::sub>);
  python::define(module, "mul", python::run_binary<&papilio::Field::mul>);
  python::define(module, "pow", python::run_binary<&papilio::Field::pow, true>);
  python::define(module, "pow_by_number", python::run_pow_by_number);
  python::define(module, "inv", python::run_inv);
  python::define(module, "mul_add", python::run_mul_add);
  python::define(module, "dot", python::run_dot);
  python::define(module, "powers", python::run_powers);
  python::xla::define(module);
  module.def("devices", python::usable_devices);
  module.def("empty", python::empty);
  module.def("synchronize", python::synchronize);
  module.def("cached_plans", [] { return python::PlanCache::shared().usage(); });
}
