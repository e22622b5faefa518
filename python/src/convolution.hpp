// The calls of convolution: planned through the cache, or prepared for one `b`.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "arrays.hpp"
#include "call.hpp"
#include "gil.hpp"
#include "papilio/convolve.hpp"
#include "prepared.hpp"

namespace papilio::python {

inline Extents to_axes(nb::handle axes) {
  if (axes.is_none()) return {};
  const nb::tuple items = to_items(axes);
  if (items.empty() || items.size() > max_rank) {
    refuse(ErrorCode::invalid_value, "axes", axes, "one or more different axes, or None for all");
  }
  return to_list("an axis in axes", items);
}

inline Extents to_sum_axes(nb::handle axes) {
  if (axes.is_none()) return {};
  const nb::tuple items = to_items(axes);
  if (items.size() > max_rank) refuse(ErrorCode::invalid_value, "sum_axes", axes, "different axes, or None");
  return to_list("an axis in sum_axes", items);
}

inline std::vector<Slice> to_window(nb::handle window, std::size_t rank) {
  std::vector<Slice> slices;
  if (window.is_none()) return slices;
  constexpr const char* expected = "one slice of integers for each convolved axis";
  for (const nb::handle item : to_items(window)) {
    if (PySlice_Check(item.ptr()) == 0) refuse(ErrorCode::invalid_type, "window", window, expected);
    if (const nb::object step = item.attr("step"); !step.is_none() && step.not_equal(nb::int_(1))) {
      refuse(ErrorCode::invalid_value, "the step of a slice in window", step,
             "1 or None; take the step from the result");
    }
    std::array<Py_ssize_t, 3> parts{};
    if (PySlice_Unpack(item.ptr(), &parts.at(0), &parts.at(1), &parts.at(2)) != 0) {
      PyErr_Clear();
      refuse(ErrorCode::invalid_type, "window", window, expected);
    }
    slices.push_back({parts[0], parts[1]});
  }
  // The library would take an empty list for no window.
  if (slices.empty() && rank > 0) refuse(ErrorCode::invalid_value, "window", window, expected);
  return slices;
}

/// Takes Python's numbers, and any library's scalars and arrays without axes. Gives nothing for the rest.
inline std::optional<Number> to_fill(nb::handle boundary) {
  if (nb::isinstance<nb::str>(boundary)) return std::nullopt;
  const bool is_scalar = nb::getattr(boundary, "ndim", nb::none()).equal(nb::int_(0));
  const nb::object value = is_scalar ? boundary.attr("item")() : nb::borrow(boundary);
  if (nb::isinstance<nb::float_>(value)) return PyFloat_AsDouble(value.ptr());
  if (PyComplex_Check(value.ptr()) != 0) {
    return std::complex(PyComplex_RealAsDouble(value.ptr()), PyComplex_ImagAsDouble(value.ptr()));
  }
  if (!nb::isinstance<nb::int_>(value)) return std::nullopt;
  if (std::int64_t whole = 0; nb::try_cast(value, whole)) return whole;
  if (std::uint64_t whole = 0; nb::try_cast(value, whole)) return whole;
  refuse(ErrorCode::overflow, "boundary", boundary,
         "within int64 or uint64; give a float if rounding is acceptable");
}

inline std::optional<Type> result_type(nb::handle dtype, std::optional<Type> out_type) {
  if (dtype.is_none()) return out_type;
  const Type type = element_type("dtype", dtype);
  if (out_type && *out_type != type) {
    refuse(ErrorCode::invalid_type, "dtype", dtype, concat("None or ", *out_type, ", the type of out"));
  }
  return type;
}

inline std::size_t to_memory_limit(nb::handle max_memory) {
  if (max_memory.is_none()) return 0;
  const auto bytes = to_int<std::int64_t>("max_memory", max_memory);
  if (bytes < 1) {
    refuse(ErrorCode::invalid_value, "max_memory", max_memory, "at least 1 byte, or None for no limit");
  }
  return static_cast<std::size_t>(bytes);
}

/// The members of ConvolutionOptions that have no keyword: they follow from `boundary`, from `dtype`, and
/// from the function that is called.
constexpr bool has_keyword(std::string_view option) {
  return option != "fill" && option != "limbs" && option != "correlate";
}

/// The keywords, in the order in which `to_convolution_options` takes their values.
inline nb::tuple convolution_option_names() {
  nb::list names;
  const ConvolutionOptions options;
  for_each_option(options, [&](std::string_view name, const auto& /*value*/) {
    if (has_keyword(name)) names.append(nb::str(name.data(), name.size()));
  });
  return nb::tuple(names);
}

/// Each value is read as its member's type asks. A dtype of "object" gives limbs.
inline ConvolutionOptions to_convolution_options(const nb::tuple& given, std::size_t rank,
                                                 std::optional<Type> out_type, bool correlate) {
  constexpr int limbs_of_any_sum = 3;
  ConvolutionOptions options{.correlate = correlate};
  std::size_t next = 0;
  for_each_option(options, [&]<class Member>(std::string_view name, Member& member) {
    if (!has_keyword(name)) return;
    const nb::handle value = given[next++];
    if constexpr (std::is_same_v<Member, Boundary>) {
      const std::optional<Number> fill = to_fill(value);
      options.fill = fill.value_or(Number{});
      member =
          fill ? Boundary::constant
               : choose<Boundary>(name, value, 0, static_cast<std::size_t>(Boundary::constant), "a number");
    } else if constexpr (std::is_enum_v<Member>) {
      member = choose<Member>(name, value);
    } else if constexpr (std::is_same_v<Member, bool>) {
      member = to_bool(name, value);
    } else if constexpr (std::is_same_v<Member, Extents>) {
      member = name == "axes" ? to_axes(value) : to_sum_axes(value);
    } else if constexpr (std::is_same_v<Member, std::vector<Slice>>) {
      member = to_window(value, rank);
    } else if constexpr (std::is_same_v<Member, std::optional<Type>>) {
      options.limbs = !value.is_none() && to_text(name, value) == "object" ? limbs_of_any_sum : 0;
      if (options.limbs == 0) member = result_type(value, out_type);
    } else if constexpr (std::is_same_v<Member, std::size_t>) {
      member = to_memory_limit(value);
    } else if constexpr (std::is_same_v<Member, double>) {
      member = to_double(name, value);
    } else if constexpr (!std::is_same_v<Member, Number>) {
      member = to_int<Member>(name, value);
    }
  });
  return options;
}

/// Runs a plan or a convolver. An overflow gets the remedy that only Python has.
template <class Plan, class... Arguments>
void run_with_advice(const Plan& plan, const Arguments&... arguments) {
  try {
    plan.run(arguments...);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::overflow) throw;
    fail(error.code(), error.what(), "; dtype=object holds any integer");
  }
}

template <bool Correlate>
nb::object run_convolution(nb::handle first, nb::handle second, nb::handle out, nb::handle device,
                           nb::handle threads, std::uintptr_t stream, const nb::tuple& given) {
  const Borrowed<const void> a("a", first);
  const Borrowed<const void> b("b", second);
  const Layout& a_layout = a.view().layout();
  const Layout& b_layout = b.view().layout();
  Call call(out, device, threads, stream);
  const auto options = to_convolution_options(given, a_layout.rank(), call.out_type(), Correlate);
  const auto work = [](const ConvolutionPlan& plan, const Arrays& arrays, const RunOptions& run) {
    run_with_advice(plan, arrays.first, arrays.last, arrays.out, run);
    return plan.table_bytes();  // It may wait for another thread's run.
  };
  return call.run_plan<ConvolutionPlan>("convolve", a.view(), b.view(), work, a_layout, b_layout, options);
}

/// Copies of factors that lie on the host. Their values are part of a plan's key.
class Factors {
 public:
  explicit Factors(const nb::tuple& lines) {
    for (const nb::handle line : lines) {
      const Layout layout = Borrowed<const void>("a factor", line).view().layout();
      const auto bytes = nb::cast<nb::bytes>(line.attr("tobytes")());
      const auto copy = std::make_shared<Buffer<void>>(Device(), layout.type(), layout.shape());
      std::copy_n(bytes.c_str(), bytes.size(), static_cast<char*>(copy->data()));
      copies_.push_back(copy);
      views_.emplace_back(copy->data(), Layout(layout.type(), layout.shape()));
      keys_.emplace_back(PlanKey(layout.type(), layout.shape()).bytes()).append(bytes.c_str(), bytes.size());
    }
  }

  [[nodiscard]] const std::vector<std::string>& keys() const noexcept { return keys_; }
  // NOLINTNEXTLINE(google-explicit-constructor): it is an argument of SeparableConvolver.
  operator std::span<const View<const void>>() const noexcept { return views_; }

 private:
  std::vector<std::shared_ptr<Buffer<void>>> copies_;
  std::vector<View<const void>> views_;
  std::vector<std::string> keys_;
};

inline nb::object run_separable(nb::handle first, nb::handle out, nb::handle device, nb::handle threads,
                                std::uintptr_t stream, const nb::tuple& lines, const nb::tuple& given) {
  const Borrowed<const void> a("a", first);
  const Layout& layout = a.view().layout();
  Call call(out, device, threads, stream);
  const auto options = to_convolution_options(given, layout.rank(), call.out_type(), /*correlate=*/false);
  const Factors factors(lines);
  const auto work = [](const SeparableConvolver& plan, const Arrays& arrays, const RunOptions& run) {
    plan.run(arrays.first, arrays.out, run);
    return plan.table_bytes();
  };
  return call.run_keyed<SeparableConvolver>(call.key("convolve_separable", layout, factors.keys(), options),
                                            a.view(), a.view(), work, layout, factors, options,
                                            reinterpret_cast<Stream>(stream));
}

inline nb::object run_match(nb::handle first, nb::handle second, nb::handle out, nb::handle device,
                            nb::handle threads, std::uintptr_t stream) {
  const Borrowed<const void> image("image", first);
  const Borrowed<const void> pattern("template", second);
  Call call(out, device, threads, stream);
  const auto work = [](const Device& where, const Arrays& arrays, const RunOptions& run) {
    match_template(where, arrays.first, arrays.last, arrays.out, run);
  };
  return call.run_on_device(match_template_layout(image.view().layout(), pattern.view().layout()),
                            image.view(), pattern.view(), work);
}

/// Checks a convolution of arrays of these shapes and types, and calls `allocate(shape, dtype)` for its
/// result.
inline nb::object convolution_like(nb::handle a_shape, nb::handle a_dtype, nb::handle b_shape,
                                   nb::handle b_dtype, nb::handle allocate, nb::handle device,
                                   nb::handle threads, const nb::tuple& given) {
  const Layout a = to_layout(a_shape, "a_dtype", a_dtype);
  const Layout b = to_layout(b_shape, "b", b_dtype);
  const Place place(device, threads);
  const auto options = to_convolution_options(given, a.rank(), std::nullopt, /*correlate=*/false);
  without_gil([&] { static_cast<void>(place.device()); });
  return allocate_like(allocate, detail::facts_of(a, b, options).result);
}

inline void define_convolver(nb::module_& module) {
  const auto create = [](Prepared<Convolver>* self, nb::handle second, nb::handle device, nb::handle threads,
                         std::uintptr_t stream, nb::handle a_shape, nb::handle a_dtype,
                         const nb::tuple& given) {
    const Borrowed<const void> b("b", second);
    const Layout a = to_layout(a_shape, "a_dtype", a_dtype);
    const Place place(device, threads);
    const auto options = to_convolution_options(given, a.rank(), std::nullopt, /*correlate=*/false);
    new (self) Prepared<Convolver>(place, stream, a, b.view(), options);
  };
  const auto work = [](const Convolver& convolver, const Arrays& arrays, const RunOptions& run) {
    run_with_advice(convolver, arrays.first, arrays.out, run);
  };
  const auto any = nb::arg().none();
  Prepared<Convolver>::define(module, "Convolver", work)
      .def("__init__", create, any, any, any, any, any, any, any);
}

}  // namespace papilio::python
