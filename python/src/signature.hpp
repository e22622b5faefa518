// All that a call's arguments say apart from the addresses and the contents of the arrays among them, as
// bytes.
#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "papilio/device.hpp"

namespace papilio::python {

namespace nb = nanobind;

/// Calls a Python function. Gives null, with no error set, if it raises an ordinary exception or gives None.
template <class... Arguments>
nb::object attempt(nb::handle function, const Arguments&... arguments) {
  const std::array<PyObject*, sizeof...(Arguments)> list{nb::handle(arguments).ptr()...};
  nb::object result = nb::steal(PyObject_Vectorcall(function.ptr(), list.data(), list.size(), nullptr));
  if (!result) {
    if (PyErr_ExceptionMatches(PyExc_Exception) == 0) throw nb::python_error();
    PyErr_Clear();
  }
  return result && result.is_none() ? nb::object() : result;
}

/// An exact type of array, with the functions of papilio._repeat.ArrayKind. NumPy's has only `empty`.
struct ArrayKind {
  nb::handle type;
  nb::handle empty;
  nb::handle describe;
  nb::handle stream;
  nb::handle note_written;
  nb::handle shortcut;
};

/// The types that signatures know beyond Python's own. Their objects live as long as the process.
struct KnownTypes {
  /// NumPy's comes first.
  std::vector<ArrayKind> arrays;
  /// The objects of these never change, so that their addresses stand for them.
  std::vector<nb::handle> constants;
  /// papilio.Field, which stands for its `_bound`.
  nb::handle field;

  static KnownTypes& all() {
    static KnownTypes types;
    return types;
  }
};

class Signature {
 public:
  static constexpr std::size_t max_arrays = 3;

  /// An argument that is an array.
  struct Array {
    PyObject* object;
    void* data;
  };

  /// Reads the arguments of a vectorcall. Returns false if one is of a kind that it does not know, if arrays
  /// are of two libraries or there is none, or if all that is too long. The constants are added to `kept`
  /// unless it is null; a signature holds for as long as they live.
  bool read(PyObject* const* arguments, std::size_t count, PyObject* names, std::vector<nb::object>* kept) {
    kept_ = kept;
    if (!add(detail::default_threads()) || (names != nullptr && !add_value(names))) return false;
    for (PyObject* const argument :
         std::span(arguments, count + (names != nullptr ? PyTuple_GET_SIZE(names) : 0))) {
      if (!(kind_of(argument) >= 0 ? add_array(argument) : add_value(argument))) return false;
    }
    return array_count_ > 0;
  }

  /// Adds one array. Returns false unless it is of the same library as the others.
  bool add_array(PyObject* object) {
    const int kind = kind_of(object);
    if (kind < 0 || array_count_ == max_arrays) return false;
    if (array_count_ > 0 && !KnownTypes::all().arrays[kind].empty.is(this->kind().empty)) return false;
    kind_ = kind;
    void* data = nullptr;
    if (!add(Tag::array) || !add(kind) || !(kind == 0 ? add_numpy(object, data) : add_foreign(object, data)))
      return false;
    // Alignment may decide on a copy. Arrays that start at one address are not told apart later.
    std::uint8_t place = reinterpret_cast<std::uintptr_t>(data) % 16;
    for (std::size_t other = 0; other < array_count_; ++other)
      place |= arrays_[other].data == data ? 16 << other : 0;
    arrays_[array_count_++] = {object, data};
    return data != nullptr && add(place);
  }

  [[nodiscard]] std::string_view bytes() const { return {bytes_.data(), size_}; }
  [[nodiscard]] std::span<const Array> arrays() const { return std::span(arrays_).first(array_count_); }
  /// Whether autograd must learn of the call.
  [[nodiscard]] bool needs_gradient() const { return needs_gradient_; }
  [[nodiscard]] bool has_numpy_arrays() const { return kind_ == 0; }
  [[nodiscard]] ArrayKind kind() const { return KnownTypes::all().arrays[kind_]; }

 private:
  enum class Tag : std::uint8_t { array, constant, text, integer, real, tuple, list, slice, field, line };

  /// What NumPy's `__array_struct__` points to.
  struct ArrayInterface {
    int two;
    int rank;
    char kind;
    int item_bytes;
    int flags;
    const std::intptr_t* shape;
    const std::intptr_t* strides;
    void* data;
  };

  static int kind_of(PyObject* object) {
    const std::vector<ArrayKind>& kinds = KnownTypes::all().arrays;
    for (std::size_t index = 0; index < kinds.size(); ++index) {
      if (kinds[index].type.is(nb::handle(object).type())) return static_cast<int>(index);
    }
    return -1;
  }

  bool add(const void* from, std::size_t count) {
    if (count > bytes_.size() - size_) return false;
    if (count > 0) std::memcpy(&bytes_[size_], from, count);
    size_ += count;
    return true;
  }
  bool add(const auto& value) { return add(&value, sizeof value); }

  static nb::object interface_of(PyObject* object) {
    static PyObject* const name = PyUnicode_InternFromString("__array_struct__");
    nb::object capsule = nb::steal(PyObject_GetAttr(object, name));
    if (!capsule) throw nb::python_error();
    return capsule;
  }

  bool add_numpy(PyObject* object, void*& data) {
    const nb::object capsule = interface_of(object);
    const auto& array = *static_cast<const ArrayInterface*>(PyCapsule_GetPointer(capsule.ptr(), nullptr));
    data = array.data;
    const std::size_t list_bytes = array.rank * sizeof(std::intptr_t);
    return add(array.rank) && add(array.kind) && add(array.item_bytes) && add(array.flags) &&
           add(array.shape, list_bytes) && add(array.strides, list_bytes);
  }

  /// A short line of numbers inside a sequence counts with its values.
  bool add_line(PyObject* object) {
    const nb::object capsule = interface_of(object);
    const auto& array = *static_cast<const ArrayInterface*>(PyCapsule_GetPointer(capsule.ptr(), nullptr));
    if (array.rank != 1 || std::string_view("biufc").find(array.kind) == std::string_view::npos) return false;
    bool fits =
        add(Tag::line) && add(array.kind) && add(array.item_bytes) && add(array.flags) && add(array.shape[0]);
    for (std::intptr_t index = 0; fits && index < array.shape[0]; ++index)
      fits = add(static_cast<const char*>(array.data) + index * array.strides[0], array.item_bytes);
    return fits;
  }

  bool add_foreign(PyObject* object, void*& data) {
    const nb::object facts = attempt(kind().describe, object);
    if (!facts) return false;
    data = PyLong_AsVoidPtr(PyTuple_GET_ITEM(facts.ptr(), 0));
    needs_gradient_ = needs_gradient_ || PyTuple_GET_ITEM(facts.ptr(), 1) == Py_True;
    return add_items(Tag::tuple, facts.ptr(), 1);
  }

  // NOLINTBEGIN(misc-no-recursion): each level adds bytes, of which there are few.
  bool add_items(Tag tag, PyObject* sequence, std::size_t first = 0) {
    const std::span items(PySequence_Fast_ITEMS(sequence), PySequence_Fast_GET_SIZE(sequence));
    return add(tag) && add(items.size()) &&
           std::ranges::all_of(items.subspan(first), [&](PyObject* item) { return add_value(item); });
  }

  bool add_value(PyObject* value) {
    if (value == Py_None || PyBool_Check(value)) return add(Tag::constant) && add_address(value);
    if (PyUnicode_CheckExact(value)) {
      const auto length = static_cast<std::size_t>(PyUnicode_GET_LENGTH(value));
      return PyUnicode_IS_COMPACT_ASCII(value) && add(Tag::text) && add(length) &&
             add(PyUnicode_DATA(value), length);
    }
    if (PyLong_CheckExact(value)) {
      // Moduli and roots reach 2^64.
      int overflow = 0;
      const long long number = PyLong_AsLongLongAndOverflow(value, &overflow);
      std::uint64_t word = number;
      return (overflow == 0 || nb::try_cast(nb::handle(value), word)) && add(Tag::integer) && add(overflow) &&
             add(word);
    }
    if (PyFloat_CheckExact(value)) return add(Tag::real) && add(PyFloat_AS_DOUBLE(value));
    if (PyTuple_CheckExact(value)) return add_items(Tag::tuple, value);
    if (PyList_CheckExact(value)) return add_items(Tag::list, value);
    if (PySlice_Check(value)) {
      const auto& slice = *reinterpret_cast<PySliceObject*>(value);
      return add(Tag::slice) && add_value(slice.start) && add_value(slice.stop) && add_value(slice.step);
    }
    if (kind_of(value) == 0) return add_line(value);
    const KnownTypes& known = KnownTypes::all();
    if (known.field.is(nb::handle(value).type())) {
      static PyObject* const name = PyUnicode_InternFromString("_bound");
      return add(Tag::field) && add_value(nb::getattr(value, name, Py_Ellipsis).ptr());
    }
    const auto holds = [&](nb::handle type) {
      return PyObject_TypeCheck(value, reinterpret_cast<PyTypeObject*>(type.ptr())) != 0;
    };
    if (!std::ranges::any_of(known.constants, holds)) return false;
    if (kept_ != nullptr) kept_->push_back(nb::borrow(value));
    return add(Tag::constant) && add_address(value);
  }
  // NOLINTEND(misc-no-recursion)

  bool add_address(PyObject* value) { return add(reinterpret_cast<std::uintptr_t>(value)); }

  std::array<char, 2560> bytes_;
  std::size_t size_ = 0;
  std::array<Array, max_arrays> arrays_;
  std::size_t array_count_ = 0;
  int kind_ = 0;
  bool needs_gradient_ = false;
  std::vector<nb::object>* kept_ = nullptr;
};

}  // namespace papilio::python
