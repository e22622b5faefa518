// What the parts of the C interface share: handles, checked arguments, and the barrier to exceptions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "papilio/array.hpp"
#include "papilio/papilio.h"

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

[[noreturn]] void refuse(const std::string& message, ErrorCode code = ErrorCode::invalid_value);

template <class T>
T& required(T* pointer, std::string_view name) {
  if (pointer == nullptr) refuse(std::string(name) + " is NULL, but is required");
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
Enum to_enum(std::int32_t value, Enum last, std::string_view name, std::string_view choices) {
  if (value < 0 || value > static_cast<std::int32_t>(last)) {
    refuse(std::string(name) + " is " + std::to_string(value) + "; use " + std::string(choices));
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
View<void> to_view(const papilio_view* view, std::string_view name);
RunOptions to_run_options(const papilio_run_options* given);

}  // namespace papilio::c
