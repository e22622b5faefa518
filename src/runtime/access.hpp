// The library's way into its public handles.
#pragma once

#include <memory>
#include <utility>

#include "papilio/ntt.hpp"
#include "runtime/backend.hpp"

namespace papilio::detail {

struct Access {
  static Backend& backend(const Device& device);
  static Device device(std::shared_ptr<Backend> backend) {
    Device device;
    device.backend_ = std::move(backend);
    return device;
  }
  /// Null for the default device. It needs no registry, so the library for MPI may call it.
  static Backend* opened(const Device& device) { return device.backend_.get(); }
  /// Device::is_cpu, to be inlined.
  static bool is_host(const Device& device) { return !device.backend_ || device.backend_->is_host(); }
  /// Whether arrays of one can be used in place on the other.
  static bool same_memory(const Device& a, const Device& b) {
    return a.is_cpu() ? b.is_cpu() : a.backend_ == b.backend_;
  }
  static const FieldData& data(const Field& field) { return *field.data_; }
  static const std::shared_ptr<const FieldData>& pointer(const Field& field) { return field.data_; }
  static Field field(std::shared_ptr<const FieldData> data) {
    Field field;
    field.data_ = std::move(data);
    return field;
  }
};

}  // namespace papilio::detail
