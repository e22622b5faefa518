// Python arguments as C++ values, with errors that name the argument.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/options.hpp"
#include "papilio/field.hpp"
#include "papilio/layout.hpp"

namespace papilio::python {

namespace nb = nanobind;

[[noreturn]] inline void refuse(ErrorCode code, std::string_view name, nb::handle value,
                                std::string_view expected) {
  fail(code, name, " is ", nb::repr(value).c_str(), ", but must be ", expected);
}

/// The view lasts as long as `value`.
inline std::string_view to_text(std::string_view name, nb::handle value) {
  if (!nb::isinstance<nb::str>(value)) refuse(ErrorCode::invalid_type, name, value, "a string");
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(value.ptr(), &size);
  if (text == nullptr) throw nb::python_error();
  return {text, static_cast<std::size_t>(size)};
}

/// Takes NumPy's integers too, but no Boolean.
template <class Integer = int>
Integer to_int(std::string_view name, nb::handle value) {
  if (PyIndex_Check(value.ptr()) == 0 || nb::isinstance<nb::bool_>(value)) {
    refuse(ErrorCode::invalid_type, name, value, "an integer");
  }
  int overflow = 0;
  const long long number = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (number == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  if (overflow != 0 || !std::in_range<Integer>(number)) {
    refuse(ErrorCode::invalid_value, name, value, "nearer to zero");
  }
  return static_cast<Integer>(number);
}

/// Takes NumPy's Booleans too, but nothing that merely has a truth value, such as "no".
inline bool to_bool(std::string_view name, nb::handle value) {
  if (value.is(Py_True) || value.is(Py_False)) return value.is(Py_True);
  if (!value.type().is(nb::module_::import_("numpy").attr("bool_"))) {
    refuse(ErrorCode::invalid_type, name, value, "True or False");
  }
  return static_cast<bool>(nb::bool_(value));
}

inline double to_double(std::string_view name, nb::handle value) {
  const double number = PyFloat_AsDouble(value.ptr());
  if (number == -1 && PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    refuse(ErrorCode::invalid_type, name, value, "a real number");
  }
  return number;
}

/// The items of an iterable other than a string, or else the value alone.
inline nb::tuple to_items(nb::handle value) {
  if (!nb::isinstance<nb::str>(value)) {
    if (const nb::object items = nb::steal(PyObject_GetIter(value.ptr()))) return nb::tuple(items);
    PyErr_Clear();
  }
  return nb::make_tuple(value);
}

/// Takes None or a tuple.
inline Extents to_list(std::string_view name, nb::handle values) {
  Extents list;
  if (values.is_none()) return list;
  for (const nb::handle value : nb::borrow<nb::tuple>(values))
    list.push_back(to_int<std::int64_t>(name, value));
  return list;
}

/// Takes a Python integer from 0 to 2^256 - 1.
inline Uint256 to_number(nb::handle value) {
  if (std::uint64_t word = 0; nb::try_cast(value, word)) return word;
  Uint256 number;
  nb::object rest = nb::borrow(value);
  for (std::uint64_t& word : number.words) {
    word = PyLong_AsUnsignedLongLongMask(rest.ptr());
    rest = rest >> nb::int_(64);
  }
  return number;
}

/// Takes a tuple of such integers.
inline std::vector<Uint256> to_numbers(nb::handle values) {
  std::vector<Uint256> numbers;
  for (const nb::handle value : nb::borrow<nb::tuple>(values)) numbers.push_back(to_number(value));
  return numbers;
}

/// Takes the name of one of an enumeration's values, from `first` up to `end`. `other` is what else the
/// argument may be, for the message.
template <class Enum>
Enum choose(std::string_view name, nb::handle value, std::size_t first = 0,
            std::size_t end = value_names<Enum>.size(), std::string_view other = {}) {
  const bool is_text = nb::isinstance<nb::str>(value);
  const std::string_view text = is_text ? to_text(name, value) : "";
  for (std::size_t index = first; index < end; ++index) {
    if (value_names<Enum>[index] == text) return static_cast<Enum>(index);
  }
  std::string expected = alternatives(std::span(value_names<Enum>).subspan(first, end - first), "'");
  if (!other.empty()) expected.append(", or ").append(other);
  refuse(is_text ? ErrorCode::invalid_value : ErrorCode::invalid_type, name, value, expected);
}

/// Binds a function whose arguments are given by position, and may be None.
template <class Result, class... Arguments>
void define(nb::module_& module, const char* name, Result (*function)(Arguments...)) {
  module.def(name, function, (static_cast<void>(sizeof(Arguments)), nb::arg().none())...);
}

}  // namespace papilio::python
