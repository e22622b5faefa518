// papilio._core.EntryPoint: a Python function whose code torch.compile never sees, and whose calls may be
// repeated without it.
//
// TorchDynamo compiles by taking over the evaluation of Python frames (PEP 523). In place of a call of such
// an object it traces papilio._dynamo. A call that is left out of the graph switches it off for its length.
// A wrapper in Python would itself be compiled, and would add 4% to the smallest calls.
#pragma once

#include <nanobind/nanobind.h>
#include <structmember.h>

#include <array>
#include <cstddef>

#include "errors.hpp"
#include "repeats.hpp"

namespace papilio::python {

namespace nb = nanobind;

class EntryPoint {
 public:
  /// Python's type, which is called with the function and whether it repeats. Its objects bind to an instance
  /// as functions do.
  static nb::object make_type() {
    static std::array<PyMemberDef, 4> members{{
        {"__vectorcalloffset__", T_PYSSIZET, offsetof(EntryPoint, vectorcall_), READONLY, nullptr},
        {"__dictoffset__", T_PYSSIZET, offsetof(EntryPoint, attributes_), READONLY, nullptr},
        {"__weaklistoffset__", T_PYSSIZET, offsetof(EntryPoint, weak_references_), READONLY, nullptr},
    }};
    static std::array<PyGetSetDef, 2> properties{
        {{"__dict__", PyObject_GenericGetDict, nullptr, nullptr, nullptr}}};
    static std::array<PyMethodDef, 2> methods{{{"__reduce__", reduce, METH_NOARGS, nullptr}}};
    std::array<PyType_Slot, 9> slots{{
        {Py_tp_new, reinterpret_cast<void*>(create)},
        {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
        {Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
        {Py_tp_descr_get, reinterpret_cast<void*>(bind)},
        {Py_tp_repr, reinterpret_cast<void*>(show)},
        {Py_tp_members, members.data()},
        {Py_tp_getset, properties.data()},
        {Py_tp_methods, methods.data()},
    }};
    PyType_Spec spec{"papilio._core.EntryPoint", sizeof(EntryPoint), 0,
                     Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR | Py_TPFLAGS_IMMUTABLETYPE,
                     slots.data()};
    nb::object type = nb::steal(PyType_FromSpec(&spec));
    if (!type) throw nb::python_error();
    return type;
  }

  /// Dynamo looks up a special method in the dictionary of the type. The interpreter calls the type's slot,
  /// which this leaves as it is.
  static void add_method_for_dynamo(nb::handle type, nb::handle name, nb::handle function) {
    auto* const raw = reinterpret_cast<PyTypeObject*>(type.ptr());
    if (PyDict_SetItem(raw->tp_dict, name.ptr(), function.ptr()) != 0) throw nb::python_error();
    PyType_Modified(raw);
  }

 private:
  static EntryPoint& from(PyObject* self) { return *reinterpret_cast<EntryPoint*>(self); }

  static PyObject* create(PyTypeObject* type, PyObject* arguments, PyObject* /*keywords*/) {
    PyObject* function = nullptr;
    int repeats = 0;
    if (PyArg_ParseTuple(arguments, "Op", &function, &repeats) == 0) return nullptr;
    PyObject* const self = PyType_GenericAlloc(type, 0);
    if (self == nullptr) return nullptr;
    from(self).vectorcall_ = call;
    from(self).function_ = Py_NewRef(function);
    from(self).repeats_ = repeats != 0 ? new (std::nothrow) Repeats : nullptr;
    return self;
  }

  static void destroy(PyObject* self) {
    PyTypeObject* const type = Py_TYPE(self);
    PyObject_ClearWeakRefs(self);
    delete from(self).repeats_;
    Py_DecRef(from(self).function_);
    Py_DecRef(from(self).uncompiled_);
    Py_DecRef(from(self).attributes_);
    type->tp_free(self);
    Py_DECREF(type);
  }

  static PyObject* call(PyObject* self, PyObject* const* arguments, std::size_t count, PyObject* names) {
    const bool is_hooked =
        _PyInterpreterState_GetEvalFrameFunc(PyInterpreterState_Get()) != _PyEval_EvalFrameDefault &&
        !is_dynamo_idle();
    PyObject* const function = is_hooked ? from(self).without_dynamo() : from(self).function_;
    if (function == nullptr) return nullptr;
    Repeats* const repeats = from(self).repeats_;
    if (repeats == nullptr || is_hooked) return PyObject_Vectorcall(function, arguments, count, names);
    return or_error([&] { return repeats->call(function, arguments, count, names); });
  }

  /// Dynamo's hook may stay in place while it compiles nothing on this thread, as when a whole graph runs.
  static bool is_dynamo_idle() {
    static PyObject* callback_of_thread = nullptr;
    if (callback_of_thread == nullptr) {
      PyObject* const hook = PyDict_GetItemString(PyImport_GetModuleDict(), "torch._C._dynamo.eval_frame");
      if (hook == nullptr) return false;
      callback_of_thread = nb::getattr(hook, "get_eval_frame_callback", nb::handle()).release().ptr();
      if (callback_of_thread == nullptr) return false;
    }
    const nb::object callback = nb::steal(PyObject_CallNoArgs(callback_of_thread));
    if (!callback) PyErr_Clear();
    return callback && callback.is_none();
  }

  /// Gives a borrowed reference, or null with Python's error set.
  PyObject* without_dynamo() {
    if (uncompiled_ != nullptr) return uncompiled_;
    // Debuggers and profilers take over frames too.
    PyObject* const dynamo = PyDict_GetItemString(PyImport_GetModuleDict(), "torch._dynamo");
    if (dynamo == nullptr) return function_;
    nb::object made = nb::steal(PyObject_CallMethod(dynamo, "disable", "O", function_));
    if (!made) return nullptr;
    // Another thread may have come first.
    if (uncompiled_ == nullptr) uncompiled_ = made.release().ptr();
    return uncompiled_;
  }

  static PyObject* bind(PyObject* self, PyObject* instance, PyObject* /*type*/) {
    return instance == nullptr || instance == Py_None ? Py_NewRef(self) : PyMethod_New(self, instance);
  }

  static PyObject* show(PyObject* self) { return PyObject_Repr(from(self).function_); }

  /// It is pickled by name, as a function is.
  static PyObject* reduce(PyObject* self, PyObject* /*unused*/) {
    return PyObject_GetAttrString(self, "__qualname__");
  }

  [[maybe_unused]] PyObject header_;
  vectorcallfunc vectorcall_;
  PyObject* function_;
  /// torch.compiler.disable(function_), once it has been needed.
  PyObject* uncompiled_;
  Repeats* repeats_;
  PyObject* attributes_;
  [[maybe_unused]] PyObject* weak_references_;
};

}  // namespace papilio::python
