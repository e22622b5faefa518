// papilio._mpi: the plans over a communicator, which comes as its Fortran handle.
//
// A rank whose arguments are wrong must tell the others before they wait for it. So each function reads its
// arguments, calls `start`, and only then communicates. The Python side makes the ranks agree in `start`.
#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "convolution.hpp"
#include "errors.hpp"
#include "fields.hpp"
#include "papilio/mpi.hpp"

namespace papilio::python {
namespace {

struct DistributedPlan {
  std::variant<mpi::FftPlan, mpi::NttPlan, mpi::LdePlan, mpi::ConvolutionPlan> plan;

  [[nodiscard]] const mpi::Plan& base() const {
    return *std::visit([](const mpi::Plan& any) { return &any; }, plan);
  }
};

nb::tuple to_tuple(const Extents& values) {
  nb::list list;
  for (const std::int64_t value : values) list.append(value);
  return nb::tuple(list);
}

nb::tuple from_box(const mpi::Box& box) { return nb::make_tuple(to_tuple(box.begin), to_tuple(box.shape)); }

/// Takes a tuple of its begin and its shape.
mpi::Box to_box(nb::handle box) { return {to_list("a box", box[0]), to_list("a box", box[1])}; }

/// Takes a tuple of its shape, its type's name and its box.
mpi::Input to_distributed(nb::handle input) {
  return {element_type("dtype", input[1]), to_list("a length in shape", input[0]), to_box(input[2])};
}

/// `where` is the communicator, the device, the threads, the result's box or None, and `start`.
template <class Plan, class... Arguments>
DistributedPlan make_distributed(const nb::tuple& where, const Arguments&... arguments) {
  const Place place(where[1], where[2]);
  mpi::Context context{MPI_Comm_f2c(nb::cast<MPI_Fint>(where[0]))};
  without_gil([&] { context.device = place.device(); });
  const std::optional<mpi::Box> out = where[3].is_none() ? std::nullopt : std::optional(to_box(where[3]));
  where[4]();
  std::optional<Plan> plan;
  without_gil([&] { plan.emplace(context, arguments..., out); });
  return {std::move(plan).value()};
}

DistributedPlan distributed_fft(const nb::tuple& where, nb::handle input, nb::handle kind, nb::handle shape,
                                nb::handle axes, nb::handle norm) {
  const auto chosen = choose<FftKind>("kind", kind);
  // Neither real kind can undo itself, so each has the one direction that is usual for it.
  const Directions directions = chosen == FftKind::complex      ? Directions::both
                                : chosen == FftKind::real_input ? Directions::forward
                                                                : Directions::inverse;
  return make_distributed<mpi::FftPlan>(
      where, to_distributed(input),
      FftOptions{.axes = to_list("an axis in axes", axes),
                 .shape = to_list("a length in s", shape),
                 .kind = chosen,
                 .norm = norm.is_none() ? Norm::backward : choose<Norm>("norm", norm),
                 .directions = directions});
}

/// The options that transforms and extensions share come as a tuple, in the order of their members.
template <class Options>
Options to_field_options(const nb::tuple& given) {
  return {.field = to_field(given[0]),
          .axis = to_int("axis", given[1]),
          .root = to_numbers(given[2]),
          .shift = to_numbers(given[3]),
          .in_order = choose<Order>("in_order", given[4]),
          .out_order = choose<Order>("out_order", given[5])};
}

DistributedPlan distributed_ntt(const nb::tuple& where, nb::handle input, const nb::tuple& given,
                                nb::handle negacyclic) {
  auto options = to_field_options<NttOptions>(given);
  options.negacyclic = to_bool("negacyclic", negacyclic);
  return make_distributed<mpi::NttPlan>(where, to_distributed(input), options);
}

DistributedPlan distributed_lde(const nb::tuple& where, nb::handle input, const nb::tuple& given,
                                nb::handle blowup, nb::handle from_coefficients) {
  auto options = to_field_options<LdeOptions>(given);
  if (to_bool("from_coefficients", from_coefficients)) options.coefficients = Coefficients::given;
  return make_distributed<mpi::LdePlan>(where, to_distributed(input), to_int<std::int64_t>("blowup", blowup),
                                        options);
}

DistributedPlan distributed_convolution(const nb::tuple& where, nb::handle a, nb::handle b,
                                        const nb::tuple& given, nb::handle correlate) {
  const mpi::Input signal = to_distributed(a);
  return make_distributed<mpi::ConvolutionPlan>(
      where, signal, to_distributed(b),
      to_convolution_options(given, signal.shape.size(), std::nullopt, to_bool("correlate", correlate)));
}

/// With one input, `last` is `first`. `out` is an array, or a function that makes one of this shape.
nb::object run_distributed(const DistributedPlan& self, nb::handle first, nb::handle last,
                           nb::handle given_out, std::uintptr_t stream, nb::handle shape, bool inverse,
                           nb::handle start) {
  const Borrowed<const void> a(first.is(last) ? "x" : "a", first);
  const Borrowed<const void> b("b", last);
  const Layout layout(self.base().result_layout().type(), to_list("shape", shape));
  nb::object out =
      PyCallable_Check(given_out.ptr()) != 0 ? allocate_like(given_out, layout) : nb::borrow(given_out);
  const Borrowed<void> result("out", out);
  start();
  interruptibly({.stream = reinterpret_cast<Stream>(stream)}, [&](const RunOptions& options) {
    std::visit(
        [&]<class Plan>(const Plan& plan) {
          if constexpr (std::is_same_v<Plan, mpi::ConvolutionPlan>) {
            plan.run(a.view(), b.view(), result.view(), options);
          } else if constexpr (std::is_same_v<Plan, mpi::LdePlan>) {
            plan.run(a.view(), result.view(), options);
          } else {
            inverse ? plan.inverse(a.view(), result.view(), options)
                    : plan.forward(a.view(), result.view(), options);
          }
        },
        self.plan);
  });
  return out;
}

/// Throws on all ranks if any gives an exception.
void agree(MPI_Fint communicator, nb::handle failure) {
  std::optional<Error> error;
  if (!failure.is_none()) {
    error.emplace(ErrorCode::device, nb::str(failure).c_str());
    for (const ErrorCode code :
         {ErrorCode::invalid_value, ErrorCode::invalid_type, ErrorCode::overflow, ErrorCode::out_of_memory}) {
      if (PyErr_GivenExceptionMatches(failure.ptr(), exception_for(code)) != 0)
        error.emplace(code, nb::str(failure).c_str());
    }
  }
  without_gil([&] {
    mpi::detail::together(MPI_Comm_f2c(communicator), [&] {
      if (error) throw Error(*error);
    });
  });
}

std::string library_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.data();
}

}  // namespace
}  // namespace papilio::python

NB_MODULE(_mpi, module) {
  namespace nb = nanobind;
  namespace python = papilio::python;
  using python::DistributedPlan;
  // It has the class of fields, and turns the library's errors into Python's.
  nb::module_::import_("papilio._core");
  module.def("library_version", python::library_version);
  python::define(module, "agree", python::agree);
  module.def("share_of", [](nb::handle shape, int rank, int ranks) {
    return python::from_box(papilio::mpi::share_of(python::to_list("a length in shape", shape), rank, ranks));
  });
  nb::class_<DistributedPlan>(module, "Plan")
      .def_prop_ro("communicator",
                   [](const DistributedPlan& self) {
                     return MPI_Comm_c2f(papilio::mpi::detail::communicator_of(self.base()));
                   })
      .def_prop_ro(
          "result_shape",
          [](const DistributedPlan& self) { return python::to_tuple(self.base().result_layout().shape()); })
      .def_prop_ro("result_dtype",
                   [](const DistributedPlan& self) {
                     return std::string(name_of(self.base().result_layout().type()));
                   })
      .def_prop_ro("result_box",
                   [](const DistributedPlan& self) { return python::from_box(self.base().result_box()); })
      .def("describe", [](const DistributedPlan& self) { return self.base().describe(); });
  python::define(module, "fft", python::distributed_fft);
  python::define(module, "ntt", python::distributed_ntt);
  python::define(module, "lde", python::distributed_lde);
  python::define(module, "convolution", python::distributed_convolution);
  python::define(module, "run", python::run_distributed);
}
