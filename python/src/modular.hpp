// The calls of number-theoretic transforms, low-degree extension and polynomial products.
#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <cstdint>
#include <vector>

#include "arguments.hpp"
#include "call.hpp"
#include "fields.hpp"
#include "papilio/ntt.hpp"
#include "papilio/polymul.hpp"

namespace papilio::python {

inline constexpr std::array<Choice<Order>, 2> orders{{
    {"natural", Order::natural},
    {"bitrev", Order::bitrev},
}};
inline constexpr std::array<Choice<NttMethod>, 4> ntt_methods{{
    {"auto", NttMethod::automatic},
    {"direct", NttMethod::direct},
    {"cooley-tukey", NttMethod::cooley_tukey},
    {"six-step", NttMethod::six_step},
}};
inline constexpr std::array<Choice<Wrap>, 2> wraps{{
    {"cyclic", Wrap::cyclic},
    {"negacyclic", Wrap::negacyclic},
}};

template <Directions Direction>
nb::object run_ntt(nb::handle input, nb::handle out, nb::handle device, nb::handle threads,
                   std::uintptr_t stream, nb::handle field, nb::handle axis, nb::handle root,
                   nb::handle shift, nb::handle in_order, nb::handle out_order, bool negacyclic,
                   nb::handle method) {
  constexpr bool forward = Direction == Directions::forward;
  const Borrowed<const void> x("x", input);
  const Layout& layout = x.view().layout();
  const BoundField& bound = to_field(field);
  Call call(out, device, threads, stream);
  const Order reads = choose("in_order", in_order, orders);
  const Order writes = choose("out_order", out_order, orders);
  // A plan's orders are those of its forward transform.
  const NttOptions options{.field = bound.field,
                           .axis = to_int("axis", axis),
                           .root = to_numbers(root),
                           .shift = to_numbers(shift),
                           .negacyclic = negacyclic,
                           .in_order = forward ? reads : writes,
                           .out_order = forward ? writes : reads,
                           .method = choose("method", method, ntt_methods),
                           .dtype = call.out_type(),
                           .directions = Direction};
  const auto plan =
      call.plan<NttPlan>([&](const Device& where) { return NttPlan(where, layout, options); }, "ntt", layout,
                         bound.name, options.axis, options.root, options.shift, negacyclic, reads, writes,
                         options.method, options.dtype.value_or(Type{}), Direction);
  return call.run(plan.result_layout(), layout.size(), [&](const View<void>& result, const RunOptions& run) {
    forward ? plan.forward(x.view(), result, run) : plan.inverse(x.view(), result, run);
  });
}

inline nb::object run_lde(nb::handle input, nb::handle out, nb::handle device, nb::handle threads,
                          std::uintptr_t stream, nb::handle field, nb::handle axis, nb::handle root,
                          nb::handle shift, nb::handle in_order, nb::handle out_order, nb::handle blowup) {
  const Borrowed<const void> x("x", input);
  const Layout& layout = x.view().layout();
  const BoundField& bound = to_field(field);
  Call call(out, device, threads, stream);
  const auto factor = to_int<std::int64_t>("blowup", blowup);
  const LdeOptions options{.field = bound.field,
                           .axis = to_int("axis", axis),
                           .root = to_numbers(root),
                           .shift = to_numbers(shift),
                           .in_order = choose("in_order", in_order, orders),
                           .out_order = choose("out_order", out_order, orders),
                           .dtype = call.out_type()};
  const auto plan =
      call.plan<LdePlan>([&](const Device& where) { return LdePlan(where, layout, factor, options); }, "lde",
                         layout, factor, bound.name, options.axis, options.root, options.shift,
                         options.in_order, options.out_order, options.dtype.value_or(Type{}));
  return call.run(plan.result_layout(), plan.result_layout().size(),
                  [&](const View<void>& result, const RunOptions& run) { plan.run(x.view(), result, run); });
}

/// `modulus` is a field or a number.
inline nb::object run_polymul(nb::handle first, nb::handle second, nb::handle out, nb::handle device,
                              nb::handle threads, std::uintptr_t stream, nb::handle modulus,
                              nb::handle wrap) {
  const Borrowed<const void> a("a", first);
  const Borrowed<const void> b("b", second);
  const Layout& a_layout = a.view().layout();
  const Layout& b_layout = b.view().layout();
  Call call(out, device, threads, stream);
  const PolymulOptions options{.wrap = wrap.is_none() ? Wrap::none : choose("wrap", wrap, wraps),
                               .dtype = call.out_type()};
  const auto plan_for = [&](const auto& ring, const auto&... key) {
    return call.plan<PolymulPlan>(
        [&](const Device& where) { return PolymulPlan(where, a_layout, b_layout, ring, options); }, key...,
        a_layout, b_layout, options.wrap, options.dtype.value_or(Type{}));
  };
  const PolymulPlan plan = [&] {
    if (nb::isinstance<nb::int_>(modulus)) {
      const Uint256 number = to_number(modulus);
      return plan_for(number, "polymul modulo a number", number);
    }
    const BoundField& bound = to_field(modulus);
    return plan_for(bound.field, "polymul in a field", bound.name);
  }();
  return call.run(
      plan.result_layout(), plan.result_layout().size(),
      [&](const View<void>& result, const RunOptions& run) { plan.run(a.view(), b.view(), result, run); });
}

inline nb::object run_bit_reverse(nb::handle input, nb::handle out, nb::handle device, nb::handle threads,
                                  std::uintptr_t stream, nb::handle axis) {
  const Borrowed<const void> x("x", input);
  const Layout& layout = x.view().layout();
  const int axis_index = to_int("axis", axis);
  Call call(out, device, threads, stream);
  return call.run(layout, layout.size(), [&](const View<void>& result, const RunOptions& run) {
    bit_reverse(call.device(), x.view(), result, axis_index, run);
  });
}

}  // namespace papilio::python
