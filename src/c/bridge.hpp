// What the parts of the C interface share: handles, checked arguments, and the barrier to exceptions.
#pragma once

#include <bit>
#include <memory>
#include <optional>
#include <string>

#include "base/fail.hpp"
#include "papilio/papilio.h"
#include "papilio/papilio.hpp"

namespace papilio::c {

/// The result points into `layout`.
papilio_layout borrow(const Layout& layout) noexcept;

/// For handles that point into themselves.
struct Pinned {
  Pinned() = default;
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
};

template <class Plan>
struct PlanHandle : Pinned {
  explicit PlanHandle(Plan made) : plan(std::move(made)) {}

  Plan plan;
  papilio_layout result_layout = borrow(plan.result_layout());
  std::string description = plan.describe();
};

}  // namespace papilio::c

/// Defines the handle `name` for a C++ plan, with its `name_destroy` and the four functions that read it.
#define PAPILIO_PLAN_HANDLE(name, Plan)                            \
  struct name : papilio::c::PlanHandle<Plan> {                     \
    using PlanHandle::PlanHandle;                                  \
  };                                                               \
  void name##_destroy(struct name* handle) { delete handle; }      \
  const papilio_layout* name##_result_layout(const name* handle) { \
    return handle != nullptr ? &handle->result_layout : nullptr;   \
  }                                                                \
  size_t name##_workspace_bytes(const name* handle) {              \
    return handle != nullptr ? handle->plan.workspace_bytes() : 0; \
  }                                                                \
  size_t name##_table_bytes(const name* handle) {                  \
    return handle != nullptr ? handle->plan.table_bytes() : 0;     \
  }                                                                \
  const char* name##_describe(const name* handle) {                \
    return handle != nullptr ? handle->description.c_str() : "";   \
  }

struct papilio_field {
  explicit papilio_field(papilio::Field made) : field(std::move(made)) {}

  papilio::Field field;
  std::string name = field.name();
};

struct papilio_device {
  explicit papilio_device(papilio::Device opened) : device(std::move(opened)) {}

  papilio::Device device;
  std::string name = device.name();
};

struct papilio_buffer : papilio::c::Pinned {
  template <class T>
  explicit papilio_buffer(papilio::Buffer<T> buffer) : device(buffer.device()) {
    const auto kept = std::make_shared<papilio::Buffer<T>>(std::move(buffer));
    owner = kept;
    view = {kept->data(), papilio::c::borrow(kept->layout()), &device};
  }

  papilio_device device;
  /// A Buffer of any element type.
  std::shared_ptr<void> owner;
  papilio_view view{};
};

namespace papilio::c {

/// Keeps the exception being handled for papilio_error_message, and gives its status. It is exported so
/// that the library for MPI shares that message.
PAPILIO_API papilio_status record_failure() noexcept;

template <class Work>
papilio_status guard(Work work) noexcept {
  try {
    work();
    return PAPILIO_OK;
  } catch (...) {
    return record_failure();
  }
}

[[noreturn]] void refuse(const auto&... parts) { fail(ErrorCode::invalid_value, parts...); }

template <class T>
T& required(T* pointer, std::string_view name) {
  if (pointer == nullptr) refuse(name, " is NULL, but is required");
  return *pointer;
}

/// Leaves in `*handle` a new handle to what `make` returns, or else NULL.
template <class Handle, class Make>
papilio_status create(Handle** handle, std::string_view name, Make make) noexcept {
  return guard([&] {
    required(handle, name) = nullptr;
    *handle = std::make_unique<Handle>(make()).release();
  });
}

/// The size with which a caller's struct begins, if a struct could have it.
std::size_t checked_size(const void* given, std::string_view name);
void read_sized(const void* given, void* known, std::size_t known_size, std::string_view name);

/// The caller's struct, from any version of the header, as this version's. A field added to a struct must
/// therefore start at or past its old sizeof, never in its tail padding. It must also leave no new padding,
/// which an older library would take for a field that is set.
template <class Options>
Options read_options(const Options* given) {
  Options options{};
  if (given != nullptr) read_sized(given, &options, sizeof options, "options");
  return options;
}

/// For enumerations that count from zero to `last`. `choices` names their constants.
template <class Enum>
Enum to_enum(std::int64_t value, Enum last, std::string_view name, std::string_view choices) {
  if (value < 0 || value > static_cast<std::int64_t>(last)) {
    refuse(name, " is ", value, "; use ", choices);
  }
  return static_cast<Enum>(value);
}

inline Directions to_directions(papilio_directions directions) {
  static_assert(PAPILIO_DIRECTIONS_INVERSE == static_cast<int>(Directions::inverse));
  return to_enum(directions, Directions::inverse, "options.directions",
                 "PAPILIO_DIRECTIONS_BOTH, _FORWARD or _INVERSE");
}

Type to_type(papilio_type type, std::string_view name, std::string_view member);

/// The `dtype` of an options struct, where zero means the default.
inline std::optional<Type> to_dtype(papilio_type dtype) {
  return dtype != 0 ? std::optional(to_type(dtype, "options", "dtype")) : std::nullopt;
}

/// The length of the lists that `names` tells of, each with one entry for an axis.
std::size_t checked_count(std::int32_t count, bool has_list, std::string_view names);

Device to_device(const papilio_device* device);
Layout to_layout(const papilio_layout* layout, std::string_view name);
/// T is void for a result, and const void for an input.
template <class T = void>
View<T> to_view(const papilio_view* view, std::string_view name) {
  const Layout layout = to_layout(&required(view, name).layout, name);
  if (view->data == nullptr && layout.size() > 0) {
    refuse("the data of ", name, " is NULL, but it has ", layout.size(), " elements");
  }
  return {view->data, layout, to_device(view->device)};
}
inline View<const void> to_input(const papilio_view* view, std::string_view name) {
  return to_view<const void>(view, name);
}
RunOptions to_run_options(const papilio_run_options* given);
inline Uint256 to_number(const papilio_uint256& number) { return std::bit_cast<Uint256>(number); }

// The library for MPI reads its options with these too.
ConvolutionOptions to_options(const papilio_convolution_options* given);
FftOptions to_options(const papilio_fft_options* given);
NttOptions to_options(const papilio_ntt_options* given, const Layout& layout);
LdeOptions to_options(const papilio_lde_options* given, const Layout& layout);

/// Calls `Transform`, a member function of the handle's plan that takes one array to another.
template <auto Transform, class Handle>
papilio_status run_transform(const Handle* handle, const papilio_view* in, const papilio_view* out,
                             const papilio_run_options* options) {
  return guard([&] {
    (required(handle, "plan").plan.*Transform)(to_input(in, "in"), to_view(out, "out"),
                                               to_run_options(options));
  });
}

}  // namespace papilio::c
