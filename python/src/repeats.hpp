// Repeats a function's earlier calls on new arrays, without running its Python code.
//
// That code checks and converts arguments, and takes longer than a small transform. Where a call has come
// down to one task on the caller's own arrays, a later call with the same signature runs that task at once.
// Where it has come down to one node of PyTorch's autograd, a later call makes such a node at once.
#pragma once

#include <string>
#include <unordered_map>

#include "arrays.hpp"
#include "signature.hpp"
#include "task.hpp"

namespace papilio::python {

class Repeats {
 public:
  /// Gives what a vectorcall of the function would.
  nb::object call(PyObject* function, PyObject* const* arguments, std::size_t flags, PyObject* names) {
    const auto call_function = [&] {
      nb::object result = nb::steal(PyObject_Vectorcall(function, arguments, flags, names));
      if (!result) throw nb::python_error();
      return result;
    };
    Signature signature;
    if (!signature.read(arguments, PyVectorcall_NARGS(flags), names, nullptr)) return call_function();
    if (signature.needs_gradient()) {
      const nb::object result = take_shortcut(signature);
      return result ? result : learn_shortcut(arguments, flags, names, signature, call_function());
    }
    if (const auto found = known_.find(signature.bytes()); found != known_.end()) {
      // Another thread may drop the entry meanwhile.
      const std::shared_ptr<const Repeat> repeat = found->second;
      if (nb::object result = run(*repeat, signature)) return result;
    }

    // Noting a call takes time, which is lost on one that never comes again.
    const std::size_t hash = Hash()(signature.bytes());
    if (std::exchange(seen_[hash % seen_.size()], hash) != hash) return call_function();
    Listener listener;
    nb::object result = call_function();
    if (const Trace::Run* const only = listener.only_run(); only != nullptr && only->task->is_repeatable) {
      auto repeat = std::make_shared<Repeat>(*only);
      Signature again;
      if (again.read(arguments, PyVectorcall_NARGS(flags), names, &repeat->constants) &&
          again.bytes() == signature.bytes() && locate(*repeat, signature, result)) {
        if (known_.size() >= max_signatures) known_.clear();
        known_[std::string(signature.bytes())] = std::move(repeat);
      }
    }
    return result;
  }

 private:
  static constexpr std::size_t max_signatures = 256;
  static constexpr int fresh = -1;

  struct Repeat : Trace::Run {
    explicit Repeat(const Trace::Run& run) : Trace::Run(run) {}
    /// Which of the signature's arrays each of the task's is. The last may be `fresh`, and then has this
    /// shape and type.
    std::array<int, 3> places{};
    nb::object shape;
    nb::object dtype;
    std::vector<nb::object> constants;
  };

  struct Shortcut {
    /// It takes the signature's arrays.
    nb::object function;
    std::vector<nb::object> constants;
  };

  class Listener {
   public:
    Listener() { ++trace_.listeners; }
    ~Listener() {
      if (--trace_.listeners == 0) trace_.last.reset();
    }
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;

    /// Null unless just one task has run.
    [[nodiscard]] const Trace::Run* only_run() const {
      return trace_.runs == runs_ + 1 ? trace_.last.get() : nullptr;
    }

   private:
    Trace& trace_ = Trace::of_thread();
    std::uint64_t runs_ = trace_.runs;
  };

  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  /// Finds the task's arrays among the arguments and the result. Returns false if one was a copy, or if they
  /// lay on two devices.
  static bool locate(Repeat& repeat, const Signature& signature, nb::handle result) {
    const std::span<const Signature::Array> given = signature.arrays();
    for (std::size_t index = 0; index < repeat.arrays.size(); ++index) {
      const Trace::Array& array = repeat.arrays[index];
      const bool is_out = index + 1 == repeat.arrays.size();
      const auto found = std::ranges::find_if(given, [&](const Signature::Array& one) {
        return one.data == array.data && (!is_out || result.is(one.object));
      });
      if (array.layout.size() == 0 || array.device.name() != repeat.arrays[0].device.name() ||
          (found == given.end() && !is_out))
        return false;
      repeat.places[index] = found == given.end() ? fresh : static_cast<int>(found - given.begin());
    }
    // An argument that the task has not seen may have been read in another way.
    for (const Signature::Array& one : given) {
      if (std::ranges::count(repeat.arrays, one.data, &Trace::Array::data) == 0) return false;
    }
    if (repeat.places.back() != fresh) return true;
    Signature made;
    if (!made.add_array(result.ptr()) || !made.kind().empty.is(signature.kind().empty) ||
        made.arrays()[0].data != repeat.arrays.back().data)
      return false;
    repeat.shape = nb::tuple(result.attr("shape"));
    repeat.dtype = result.attr("dtype");
    // A conversion of the task's result may lie where that one lay.
    const Layout& layout = repeat.arrays.back().layout;
    const auto type = nb::cast<std::string>(nb::str(repeat.dtype));
    return to_list("shape", repeat.shape) == layout.shape() &&
           type.substr(type.find('.') + 1) == name_of(layout.type());
  }

  /// Gives null if the function must run after all. So it does to raise any error of allocation.
  static nb::object run(const Repeat& repeat, const Signature& signature) {
    const std::optional<PlanKey>& key = repeat.task->key;
    const std::shared_ptr<const void> plan = key ? PlanCache::shared().find<void>(*key) : nullptr;
    if (key && !plan) return {};
    const std::span<const Signature::Array> given = signature.arrays();
    const ArrayKind kind = signature.kind();
    const auto& [first, last, out] = repeat.arrays;
    const auto [first_place, last_place, out_place] = repeat.places;
    Stream stream = nullptr;
    if (!signature.has_numpy_arrays()) {
      const nb::object handle = attempt(kind.stream, given[0].object);
      if (!handle) return {};
      stream = PyLong_AsVoidPtr(handle.ptr());
    }

    nb::object result;
    Signature made;
    if (out_place != fresh) {
      result = nb::borrow(given[out_place].object);
      if (kind.note_written) kind.note_written(result);
    } else {
      result = !signature.has_numpy_arrays()
                   ? attempt(kind.empty, repeat.shape, repeat.dtype, given[0].object)
               : is_aligned_result(out.layout) ? allocate_like(kind.empty, out.layout)
                                               : attempt(kind.empty, repeat.shape, repeat.dtype);
      if (!result || !made.add_array(result.ptr())) return {};
    }
    const View<const void> first_view(given[first_place].data, first.layout, first.device);
    const View<const void> last_view(given[last_place].data, last.layout, last.device);
    const View<void> out_view(out_place != fresh ? given[out_place].data : made.arrays()[0].data, out.layout,
                              out.device);
    run_task(repeat.task, plan.get(), {first_view, last_view, out_view}, stream);
    return result;
  }

  static nb::object call_on_arrays(nb::handle function, const Signature& signature, nb::handle first = {}) {
    std::array<PyObject*, 1 + Signature::max_arrays> list{first.ptr()};
    std::size_t count = first ? 1 : 0;
    for (const Signature::Array& array : signature.arrays()) list[count++] = array.object;
    nb::object result = nb::steal(PyObject_Vectorcall(function.ptr(), list.data(), count, nullptr));
    if (!result) throw nb::python_error();
    return result;
  }

  /// Gives null if the function must run.
  nb::object take_shortcut(const Signature& signature) const {
    const auto found = shortcuts_.find(signature.bytes());
    if (found == shortcuts_.end()) return {};
    const nb::object function = found->second.function;
    // There is no stream under a mode that must see the call.
    if (!attempt(signature.kind().stream, signature.arrays()[0].object)) return {};
    return call_on_arrays(function, signature);
  }

  /// Gives `result`, which the function has given for these arguments.
  nb::object learn_shortcut(PyObject* const* arguments, std::size_t flags, PyObject* names,
                            const Signature& signature, nb::object result) {
    Shortcut shortcut{call_on_arrays(signature.kind().shortcut, signature, result), {}};
    Signature again;
    if (!shortcut.function.is_none() &&
        again.read(arguments, PyVectorcall_NARGS(flags), names, &shortcut.constants) &&
        again.bytes() == signature.bytes()) {
      // Dropping an object may let another thread in, so the table is first moved away.
      if (shortcuts_.size() >= max_signatures) std::exchange(shortcuts_, {}).clear();
      shortcuts_.try_emplace(std::string(signature.bytes()), std::move(shortcut));
    }
    return result;
  }

  std::unordered_map<std::string, std::shared_ptr<const Repeat>, Hash, std::equal_to<>> known_;
  std::unordered_map<std::string, Shortcut, Hash, std::equal_to<>> shortcuts_;
  /// The hashes of some signatures that have come once.
  std::array<std::size_t, max_signatures> seen_{};
};

/// Binds the functions by which Python tells signatures of its types.
inline void define_known_types(nb::module_& module) {
  const auto kept = [](nb::handle object) { return object.is_none() ? nb::handle() : object.inc_ref(); };
  const auto any = nb::arg().none();
  module.def(
      "add_array_kind",
      [=](nb::handle type, nb::handle empty, nb::handle describe, nb::handle stream, nb::handle note_written,
          nb::handle shortcut) {
        KnownTypes::all().arrays.push_back(
            {kept(type), kept(empty), kept(describe), kept(stream), kept(note_written), kept(shortcut)});
      },
      any, any, any, any, any, any);
  module.def("add_constant_type",
             [=](nb::handle type) { KnownTypes::all().constants.push_back(kept(type)); });
  module.def("set_field_type", [=](nb::handle type) { KnownTypes::all().field = kept(type); });
}

}  // namespace papilio::python
