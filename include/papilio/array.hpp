// Arrays: a View borrows memory and a Buffer owns it. With T = void, the layout alone tells the type.
#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

#include "papilio/device.hpp"
#include "papilio/layout.hpp"

namespace papilio {

namespace detail {
PAPILIO_API void check_type(Type expected, Type given);
PAPILIO_API void* allocate(const Device& device, const Layout& layout);
PAPILIO_API void release(const Device& device, void* data) noexcept;

struct Release {
  Device device;
  void operator()(void* data) const noexcept { release(device, data); }
};
}  // namespace detail

template <class T>
class View {
 public:
  /// `data` is the element whose indices are all zero.
  View(T* data, const Layout& layout, Device device = {})
      : data_(data), layout_(layout), device_(std::move(device)) {
    if constexpr (!std::is_void_v<T>) detail::check_type(type_of<T>, layout.type());
  }

  View(T* data, const Extents& shape, Device device = {})
    requires(!std::is_void_v<T>)
      : View(data, Layout(type_of<T>, shape), std::move(device)) {}

  View(T* data, const Extents& shape, const Extents& strides, Device device = {})
    requires(!std::is_void_v<T>)
      : View(data, Layout(type_of<T>, shape, strides), std::move(device)) {}

  template <class U>
    requires std::convertible_to<U*, T*>
  View(const View<U>& other) : data_(other.data()), layout_(other.layout()), device_(other.device()) {}

  [[nodiscard]] T* data() const noexcept { return data_; }
  [[nodiscard]] const Layout& layout() const noexcept { return layout_; }
  [[nodiscard]] const Extents& shape() const noexcept { return layout_.shape(); }
  [[nodiscard]] const Device& device() const noexcept { return device_; }

 private:
  T* data_;
  Layout layout_;
  Device device_;
};

/// Dense, row-major and uninitialised.
template <class T>
class Buffer {
 public:
  Buffer(const Device& device, const Extents& shape)
    requires(!std::is_void_v<T>)
      : Buffer(device, type_of<T>, shape) {}

  Buffer(const Device& device, Type type, const Extents& shape)
      : layout_(type, shape), data_(detail::allocate(device, layout_), {device}) {
    if constexpr (!std::is_void_v<T>) detail::check_type(type_of<T>, type);
  }

  [[nodiscard]] T* data() noexcept { return static_cast<T*>(data_.get()); }
  [[nodiscard]] const T* data() const noexcept { return static_cast<const T*>(data_.get()); }
  [[nodiscard]] const Layout& layout() const noexcept { return layout_; }
  [[nodiscard]] const Extents& shape() const noexcept { return layout_.shape(); }
  [[nodiscard]] const Device& device() const noexcept { return data_.get_deleter().device; }

  template <class U>
    requires(std::convertible_to<T*, U*> && !std::is_const_v<U>)
  operator View<U>() {
    return {data(), layout_, device()};
  }

  template <class U>
    requires std::convertible_to<const T*, const U*>
  operator View<const U>() const {
    return {data(), layout_, device()};
  }

 private:
  Layout layout_;
  std::unique_ptr<void, detail::Release> data_;
};

/// Copies between arrays of one type and shape, with any strides and on any devices. It is ordered
/// after the work on `stream`, and has ended when it returns.
PAPILIO_API void copy(const View<const void>& from, const View<void>& to, Stream stream = nullptr);

// What the functions that plan and run once share.
namespace detail {

inline const Device& device_of(const View<const void>& a, const View<const void>& b) {
  return a.device().is_cpu() && !b.device().is_cpu() ? b.device() : a.device();
}

template <class T, class Options>
Options with_type(Options options) {
  if constexpr (!std::is_void_v<T>) options.dtype = options.dtype.value_or(papilio::type_of<T>);
  return options;
}

template <class T, class Plan>
Buffer<T> result_of(const Plan& plan, const Device& device) {
  return {device, plan.result_layout().type(), plan.result_layout().shape()};
}

}  // namespace detail

}  // namespace papilio
