// papilio._core.Field, and the arithmetic on arrays of its elements.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "arguments.hpp"
#include "call.hpp"
#include "papilio/field.hpp"

namespace papilio::python {

/// Gives `number(index)` for each prime of the field, as Python integers.
template <class Number>
nb::tuple for_each_prime(const Field& field, const Number& number) {
  nb::list numbers;
  for (std::size_t index = 0; index < std::max<std::size_t>(field.list_size(), 1); ++index) {
    numbers.append(nb::int_(nb::cast(number(index).to_string())));
  }
  return nb::tuple(numbers);
}

/// A field, with what calls ask of it worked out once.
struct BoundField {
  Field field;
  /// Python compares and hashes fields by this.
  std::string name;
  nb::tuple moduli;

  /// `make` runs without the GIL, as it may have to factor p - 1.
  template <class Make>
  static BoundField from(const Make& make) {
    std::optional<Field> made;
    without_gil([&] { made = make(); });
    return {*made, made->name(), for_each_prime(*made, [&](std::size_t i) { return made->modulus(i); })};
  }
};

inline void define_field(nb::module_& module) {
  nb::class_<BoundField>(module, "Field")
      .def_static("named",
                  [](nb::handle name) {
                    const std::string_view text = to_text("field", name);
                    return BoundField::from([&] { return Field::named(text); });
                  })
      .def_static("of",
                  [](nb::handle prime) {
                    const Uint256 number = to_number(prime);
                    return BoundField::from([&] { return Field::of(number); });
                  })
      .def_static("of_list",
                  [](const std::vector<std::uint64_t>& primes) {
                    return BoundField::from([&] { return Field::of_list(primes); });
                  })
      .def_ro("name", &BoundField::name)
      .def_ro("moduli", &BoundField::moduli)
      .def_prop_ro("is_wide", [](const BoundField& self) { return self.field.is_wide(); })
      .def_prop_ro("is_list", [](const BoundField& self) { return self.field.list_size() > 0; })
      .def("shifts",
           [](const BoundField& self) {
             return for_each_prime(self.field, [&](std::size_t i) { return self.field.shift(i); });
           })
      .def(
          "roots_of_unity",
          [](const BoundField& self, nb::handle n) {
            const auto order = to_int<std::int64_t>("n", n);
            return for_each_prime(self.field,
                                  [&](std::size_t i) { return self.field.root_of_unity(order, i); });
          },
          nb::arg().none())
      .def(
          "negacyclic_roots",
          [](const BoundField& self, nb::handle n) {
            const auto length = to_int<std::int64_t>("n", n);
            return for_each_prime(self.field, [&](std::size_t i) {
              // Finding the least root takes time in proportion to the length.
              Uint256 root;
              without_gil([&] { root = self.field.negacyclic_root(length, i); });
              return root;
            });
          },
          nb::arg().none());
}

inline const Field& to_field(nb::handle field) { return nb::cast<const BoundField&>(field).field; }

/// `Operation` is Field::add, sub or mul; or with `IsPower`, the Field::pow that takes an array of exponents.
template <decltype(&Field::add) Operation, bool IsPower = false>
nb::object run_binary(nb::handle first, nb::handle second, nb::handle out, nb::handle device,
                      nb::handle threads, std::uintptr_t stream, nb::handle bound) {
  const Borrowed<const void> a("a", first);
  const Borrowed<const void> b(IsPower ? "exponent" : "b", second);
  const Field& field = to_field(bound);
  Call call(out, device, threads, stream);
  const Layout layout = IsPower ? field.power_layout(a.view().layout(), b.view().layout())
                                : field.result_layout(a.view().layout(), b.view().layout());
  return call.run_on_device(layout, a.view(), b.view(),
                            [field](const Device& where, const Arrays& arrays, const RunOptions& run) {
                              (field.*Operation)(where, arrays.first, arrays.last, arrays.out, run);
                            });
}

inline nb::object run_mul_add(nb::handle first, nb::handle second, nb::handle third, nb::handle out,
                              nb::handle device, nb::handle threads, std::uintptr_t stream,
                              nb::handle bound) {
  const Borrowed<const void> a("a", first);
  const Borrowed<const void> b("b", second);
  const Borrowed<const void> c("c", third);
  const Field& field = to_field(bound);
  Call call(out, device, threads, stream);
  call.set_middle(b.view());
  const Layout layout = field.result_layout(a.view().layout(), b.view().layout(), c.view().layout());
  return call.run_on_device(
      layout, a.view(), c.view(), [field](const Device& where, const Arrays& arrays, const RunOptions& run) {
        field.mul_add(where, arrays.first, *arrays.middle, arrays.last, arrays.out, run);
      });
}

inline nb::object run_dot(nb::handle first, nb::handle second, nb::handle out, nb::handle device,
                          nb::handle threads, std::uintptr_t stream, nb::handle bound, nb::handle axis) {
  const Borrowed<const void> a("a", first);
  const Borrowed<const void> b("b", second);
  const int axis_index = to_int("axis", axis);
  const Field& field = to_field(bound);
  Call call(out, device, threads, stream);
  const Layout layout = field.dot_layout(a.view().layout(), b.view().layout(), axis_index);
  return call.run_on_device(
      layout, a.view(), b.view(),
      [field, axis_index](const Device& where, const Arrays& arrays, const RunOptions& run) {
        field.dot(where, arrays.first, arrays.last, axis_index, arrays.out, run);
      });
}

inline nb::object run_powers(nb::handle base, nb::handle out, nb::handle device, nb::handle threads,
                             std::uintptr_t stream, nb::handle bound, nb::handle n) {
  const Borrowed<const void> x("x", base);
  const auto count = to_int<std::int64_t>("n", n);
  const Field& field = to_field(bound);
  Call call(out, device, threads, stream);
  const Layout layout = field.powers_layout(x.view().layout(), count);
  return call.run_on_device(layout, x.view(), x.view(),
                            [field, count](const Device& where, const Arrays& arrays, const RunOptions& run) {
                              field.powers(where, arrays.first, count, arrays.out, run);
                            });
}

inline nb::object run_pow_by_number(nb::handle base, nb::handle out, nb::handle device, nb::handle threads,
                                    std::uintptr_t stream, nb::handle bound, nb::handle exponent) {
  const Borrowed<const void> a("a", base);
  const Uint256 number = to_number(exponent);
  const Field& field = to_field(bound);
  Call call(out, device, threads, stream);
  const Layout layout = field.result_layout(a.view().layout());
  return call.run_on_device(
      layout, a.view(), a.view(),
      [field, number](const Device& where, const Arrays& arrays, const RunOptions& run) {
        field.pow(where, arrays.first, number, arrays.out, run);
      });
}

inline nb::object run_inv(nb::handle input, nb::handle out, nb::handle device, nb::handle threads,
                          std::uintptr_t stream, nb::handle bound) {
  const Borrowed<const void> a("a", input);
  const Field& field = to_field(bound);
  Call call(out, device, threads, stream);
  const Layout layout = field.result_layout(a.view().layout());
  return call.run_on_device(layout, a.view(), a.view(),
                            [field](const Device& where, const Arrays& arrays, const RunOptions& run) {
                              field.inv(where, arrays.first, arrays.out, run);
                            });
}

}  // namespace papilio::python
