// The calls of number-theoretic transforms, low-degree extension and polynomial products.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>

#include "arguments.hpp"
#include "call.hpp"
#include "fields.hpp"
#include "papilio/ntt.hpp"
#include "papilio/polymul.hpp"
#include "prepared.hpp"

namespace papilio::python {

template <Directions Direction>
nb::object run_ntt(nb::handle input, nb::handle out, nb::handle device, nb::handle threads,
                   std::uintptr_t stream, nb::handle field, nb::handle axis, nb::handle root,
                   nb::handle shift, nb::handle in_order, nb::handle out_order, bool negacyclic,
                   nb::handle method) {
  constexpr bool forward = Direction == Directions::forward;
  const Borrowed<const void> x("x", input);
  const Layout& layout = x.view().layout();
  Call call(out, device, threads, stream);
  const Order reads = choose<Order>("in_order", in_order);
  const Order writes = choose<Order>("out_order", out_order);
  // A plan's orders are those of its forward transform.
  const NttOptions options{.field = to_field(field),
                           .axis = to_int("axis", axis),
                           .root = to_numbers(root),
                           .shift = to_numbers(shift),
                           .negacyclic = negacyclic,
                           .in_order = forward ? reads : writes,
                           .out_order = forward ? writes : reads,
                           .method = choose<NttMethod>("method", method),
                           .dtype = call.out_type(),
                           .directions = Direction};
  const auto work = [](const NttPlan& plan, const Arrays& arrays, const RunOptions& run) {
    forward ? plan.forward(arrays.first, arrays.out, run) : plan.inverse(arrays.first, arrays.out, run);
  };
  return call.run_plan<NttPlan>("ntt", x.view(), x.view(), work, layout, options);
}

/// `second_out` receives the coefficients if they are written, and is otherwise ignored.
template <Coefficients Use>
nb::object run_extension(nb::handle input, nb::handle second_out, nb::handle out, nb::handle device,
                         nb::handle threads, std::uintptr_t stream, nb::handle field, nb::handle axis,
                         nb::handle root, nb::handle shift, nb::handle in_order, nb::handle out_order,
                         nb::handle blowup) {
  const Borrowed<const void> x(Use == Coefficients::given ? "coefficients" : "x", input);
  const Layout& layout = x.view().layout();
  Call call(out, device, threads, stream);
  const auto factor = to_int<std::int64_t>("blowup", blowup);
  const LdeOptions options{.field = to_field(field),
                           .axis = to_int("axis", axis),
                           .root = to_numbers(root),
                           .shift = to_numbers(shift),
                           .in_order = choose<Order>("in_order", in_order),
                           .out_order = choose<Order>("out_order", out_order),
                           .dtype = call.out_type(),
                           .coefficients = Use};
  if constexpr (Use == Coefficients::written) {
    const Borrowed<void> coefficients("coefficients", second_out);
    call.forbid_repeats();
    const auto work = [&coefficients](const LdePlan& plan, const Arrays& arrays, const RunOptions& run) {
      plan.run_with_coefficients(arrays.first, arrays.out, coefficients.view(), run);
    };
    return call.run_plan<LdePlan>("lde", x.view(), x.view(), work, layout, factor, options);
  } else {
    const auto work = [](const LdePlan& plan, const Arrays& arrays, const RunOptions& run) {
      plan.run(arrays.first, arrays.out, run);
    };
    return call.run_plan<LdePlan>("lde", x.view(), x.view(), work, layout, factor, options);
  }
}

/// For the extensions that have one output.
template <Coefficients Use>
nb::object run_lde(nb::handle input, nb::handle out, nb::handle device, nb::handle threads,
                   std::uintptr_t stream, nb::handle field, nb::handle axis, nb::handle root,
                   nb::handle shift, nb::handle in_order, nb::handle out_order, nb::handle blowup) {
  return run_extension<Use>(input, {}, out, device, threads, stream, field, axis, root, shift, in_order,
                            out_order, blowup);
}

inline Wrap to_wrap(nb::handle wrap) { return wrap.is_none() ? Wrap::none : choose<Wrap>("wrap", wrap, 1); }

/// `modulus` is a field or a number.
inline nb::object run_polymul(nb::handle first, nb::handle second, nb::handle out, nb::handle device,
                              nb::handle threads, std::uintptr_t stream, nb::handle modulus,
                              nb::handle wrap) {
  const Borrowed<const void> a("a", first);
  const Borrowed<const void> b("b", second);
  const Layout& a_layout = a.view().layout();
  const Layout& b_layout = b.view().layout();
  Call call(out, device, threads, stream);
  const PolymulOptions options{.wrap = to_wrap(wrap), .dtype = call.out_type()};
  const auto run_with = [&](const char* name, const auto& given) {
    const auto work = [](const PolymulPlan& plan, const Arrays& arrays, const RunOptions& run) {
      plan.run(arrays.first, arrays.last, arrays.out, run);
    };
    return call.run_plan<PolymulPlan>(name, a.view(), b.view(), work, a_layout, b_layout, given, options);
  };
  return nb::isinstance<nb::int_>(modulus) ? run_with("polymul modulo a number", to_number(modulus))
                                           : run_with("polymul in a field", to_field(modulus));
}

inline void define_multiplier(nb::module_& module) {
  const auto create = [](Prepared<Multiplier>* self, nb::handle second, nb::handle device, nb::handle threads,
                         std::uintptr_t stream, nb::handle a_shape, nb::handle a_dtype, nb::handle modulus,
                         nb::handle wrap, nb::handle dtype) {
    const Borrowed<const void> b("b", second);
    const Layout a = to_layout(a_shape, "a_dtype", a_dtype);
    const Place place(device, threads);
    PolymulOptions options{.wrap = to_wrap(wrap)};
    if (!dtype.is_none()) options.dtype = element_type("dtype", dtype);
    if (nb::isinstance<nb::int_>(modulus)) {
      new (self) Prepared<Multiplier>(place, stream, a, b.view(), to_number(modulus), options);
    } else {
      new (self) Prepared<Multiplier>(place, stream, a, b.view(), to_field(modulus), options);
    }
  };
  const auto work = [](const Multiplier& multiplier, const Arrays& arrays, const RunOptions& run) {
    multiplier.run(arrays.first, arrays.out, run);
  };
  const auto any = nb::arg().none();
  Prepared<Multiplier>::define(module, "Multiplier", work)
      .def("__init__", create, any, any, any, any, any, any, any, any, any);
}

inline nb::object run_bit_reverse(nb::handle input, nb::handle out, nb::handle device, nb::handle threads,
                                  std::uintptr_t stream, nb::handle axis) {
  const Borrowed<const void> x("x", input);
  const Layout& layout = x.view().layout();
  const int axis_index = to_int("axis", axis);
  Call call(out, device, threads, stream);
  return call.run_on_device(layout, x.view(), x.view(),
                            [axis_index](const Device& where, const Arrays& arrays, const RunOptions& run) {
                              bit_reverse(where, arrays.first, arrays.out, axis_index, run);
                            });
}

}  // namespace papilio::python
