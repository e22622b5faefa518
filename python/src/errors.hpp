// The library's errors as Python's exceptions.
#pragma once

#include <nanobind/nanobind.h>

#include <exception>
#include <new>

#include "papilio/error.hpp"

namespace papilio::python {

/// papilio._core.Cancelled, which a call on a device that only compiles ends with.
inline PyObject* cancelled_type() {
  static PyObject* const type = PyErr_NewException("papilio._core.Cancelled", PyExc_RuntimeError, nullptr);
  return type;
}

inline PyObject* exception_for(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid_value: return PyExc_ValueError;
    case ErrorCode::invalid_type: return PyExc_TypeError;
    case ErrorCode::overflow: return PyExc_OverflowError;
    case ErrorCode::out_of_memory: return PyExc_MemoryError;
    case ErrorCode::cancelled: return cancelled_type();
    case ErrorCode::device: break;
  }
  return PyExc_RuntimeError;
}

/// Sets Python's error for one of the library's, and throws any other exception on.
inline void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    PyErr_Format(exception_for(error.code()), "%s", error.what());
  }
}

/// Gives `make()` as Python's C interface would: a new reference, or null with the error set.
template <class Make>
PyObject* or_error(const Make& make) {
  try {
    return make().release().ptr();
  } catch (nanobind::python_error& error) {
    error.restore();
  } catch (const Error&) {
    translate(std::current_exception(), nullptr);
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

}  // namespace papilio::python
