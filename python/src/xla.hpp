// The handlers by which XLA's programs run recorded calls, on XLA's threads and streams and without the GIL.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "arrays.hpp"
#include "recording.hpp"
#include "xla_api.hpp"

namespace papilio::python::xla {

/// A call in a compiled program, whose arrays are dense.
struct CustomCall {
  Recording recording;
  /// The inputs, and then the result.
  std::vector<Layout> layouts;
  /// The argument `device`.
  std::optional<std::string> device;

  [[nodiscard]] Device device_for(const Device& home) const {
    if (!home.is_cpu() && device.value_or("cuda") == "cuda") return home;
    return device.value_or("cpu") == "cpu" ? recording.cpu : Device::open(*device);
  }
};

/// The calls that this process has lowered, by the key that is their only attribute. None is ever removed,
/// as nothing tells when a program is dropped.
class CustomCalls {
 public:
  static CustomCalls& all() {
    // XLA's threads may still run while the process exits.
    static auto* const calls = new CustomCalls;
    return *calls;
  }

  const CustomCall& add(const std::string& key, const CustomCall& call) {
    const std::scoped_lock lock(mutex_);
    return calls_.try_emplace(key, call).first->second;
  }

  const CustomCall& find(const Attributes& attributes) {
    const std::scoped_lock lock(mutex_);
    if (attributes.count == 1 && attributes.kinds[0] == Attributes::text_kind) {
      const auto& key = *static_cast<const Text*>(attributes.values[0]);
      const auto found = calls_.find(std::string_view(key.data, key.size));
      if (found != calls_.end()) return found->second;
    }
    fail(ErrorCode::invalid_value,
         "this program calls Papilio, but was lowered in another process; lower its function in this one");
  }

 private:
  std::mutex mutex_;
  std::map<std::string, CustomCall, std::less<>> calls_;
};

/// `home` holds the arrays.
inline void run(const CallFrame& frame, const Device& home, Stream stream) {
  const CustomCall& call = CustomCalls::all().find(frame.attributes);
  const std::size_t inputs = call.layouts.size() - 1;
  const auto view = [&](std::size_t index) {
    const Buffer& buffer = *(index < inputs ? frame.inputs.items[index] : frame.results.items[0]);
    const Layout& layout = call.layouts[index];
    if (!std::ranges::equal(std::span(buffer.shape, buffer.rank), layout.shape()))
      fail(ErrorCode::invalid_value, "XLA has changed the shape of a call's array");
    return View<void>(buffer.data, layout, home);
  };
  if (!std::cmp_equal(frame.inputs.count, inputs) || frame.results.count != 1)
    fail(ErrorCode::invalid_value, "XLA has changed the number of a call's arrays");
  const View<const void> first = view(0);
  const View<const void> middle = view(inputs / 2);
  const View<const void> last = view(inputs - 1);
  const View<void> out = view(inputs);
  call.recording.run(call.device_for(home), {first, last, out, &middle}, stream);
}

/// The size that XLA expects in a header: it leaves out the padding after the last member.
template <class Struct, class Last>
Header header_of(const Struct& whole, const Last& last) {
  const auto* const start = reinterpret_cast<const char*>(&whole);
  return {static_cast<std::size_t>(reinterpret_cast<const char*>(&last) - start) + sizeof(Last)};
}

inline Status new_error(const Api& api, Code code, const char* message) {
  NewError error{.header = {}, .message = message, .code = code};
  error.header = header_of(error, error.code);
  return api.new_error(&error);
}

inline Code code_of(ErrorCode code) {
  if (code == ErrorCode::invalid_value || code == ErrorCode::invalid_type) return Code::invalid_argument;
  if (code == ErrorCode::overflow) return Code::out_of_range;
  return code == ErrorCode::out_of_memory ? Code::resource_exhausted : Code::internal;
}

template <class Answer>
Status ask(Status (*function)(Query<Answer>*), const CallFrame& frame, Answer& answer) {
  Query<Answer> query{.header = {}, .context = frame.context, .answer = {}};
  query.header = header_of(query, query.answer);
  Status status = function(&query);
  answer = query.answer;
  return status;
}

template <bool OnCuda>
Status handle(const CallFrame* frame) noexcept {
  if (const Extension* const extension = frame->header.extension;
      extension != nullptr && extension->type == MetadataRequest::type) {
    Metadata& metadata = *reinterpret_cast<const MetadataRequest*>(extension)->answer;
    metadata.version = {.header = {sizeof(Version)}, .major = major_version, .minor = minor_version};
    // So XLA keeps the call out of its CUDA graphs: a run may plan, or wait for the GPU.
    metadata.traits = 0;
    return nullptr;
  }
  const Api& api = *frame->api;
  try {
    Stream stream = nullptr;
    std::int32_t ordinal = 0;
    if constexpr (OnCuda) {
      if (Status status = ask(api.stream, *frame, stream)) return status;
      if (Status status = ask(api.device_ordinal, *frame, ordinal)) return status;
    }
    run(*frame, OnCuda ? open_gpu(ordinal) : Device(), stream);
    return nullptr;
  } catch (const Error& error) {
    return new_error(api, code_of(error.code()), error.what());
  } catch (const std::bad_alloc& error) {
    return new_error(api, Code::resource_exhausted, error.what());
  } catch (const std::exception& error) {
    return new_error(api, Code::internal, error.what());
  }
}

inline void define(nb::module_& module) {
  nb::class_<Recording>(module, "Recording").def(nb::init<>()).def("result", [](const Recording& self) {
    Layout layout(Type::uint8, {});
    interruptibly({}, [&](const RunOptions& /*options*/) { layout = self.result_layout(); });
    return std::pair(std::vector(layout.shape().begin(), layout.shape().end()),
                     std::string(name_of(layout.type())));
  });
  const auto add = [](const std::string& key, const Recording& recording, const nb::tuple& arrays,
                      nb::handle device, nb::handle home) {
    CustomCall made{.recording = recording, .layouts = {}, .device = {}};
    for (const nb::handle array : arrays) made.layouts.push_back(to_layout(array[0], "an array", array[1]));
    if (!device.is_none()) made.device = to_text("device", device);
    const CustomCall& call = CustomCalls::all().add(key, made);
    if (home.is_none()) return;
    const std::string_view name = to_text("home", home);
    interruptibly({}, [&](const RunOptions& /*options*/) {
      call.recording.prepare(call.device_for(Device::open(name)));
    });
  };
  const auto any = nb::arg().none();
  module.def("add_xla_call", add, any, any, any, any, any);
  module.def("xla_handler", [](bool on_cuda) {
    return nb::capsule(reinterpret_cast<void*>(on_cuda ? handle<true> : handle<false>));
  });
}

}  // namespace papilio::python::xla
