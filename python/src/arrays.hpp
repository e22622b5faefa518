// DLPack arrays as views, and buffers as DLPack arrays.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "arguments.hpp"
#include "gil.hpp"
#include "papilio/array.hpp"

namespace papilio::python {

using Code = nb::dlpack::dtype_code;

inline nb::dlpack::dtype dlpack_of(Type type) {
  const Code code = type == Type::bfloat16    ? Code::Bfloat
                    : type >= Type::complex64 ? Code::Complex
                    : type >= Type::float16   ? Code::Float
                    : type >= Type::uint8     ? Code::UInt
                    : type >= Type::int8      ? Code::Int
                                              : Code::Bool;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

/// The element type for which `matches(type)` holds. The floats, which are the most usual, are tried first.
inline std::optional<Type> find_type(const auto& matches) {
  for (int index = static_cast<int>(Type::bfloat16); index > 0; --index) {
    if (matches(Type{index})) return Type{index};
  }
  return std::nullopt;
}

inline constexpr std::string_view offered_types =
    "an integer type, float16, bfloat16, float32, float64, complex64 or complex128";

/// `value` is NumPy's name for the type.
inline Type element_type(std::string_view name, nb::handle value) {
  const std::string_view text = to_text(name, value);
  if (const auto found = find_type([&](Type type) { return name_of(type) == text; })) return *found;
  refuse(ErrorCode::invalid_type, name, value, offered_types);
}

inline Layout to_layout(nb::handle a_shape, std::string_view dtype_name, nb::handle dtype) {
  const nb::tuple items = to_items(a_shape);
  if (items.size() > max_rank) {
    refuse(ErrorCode::invalid_value, "a_shape", a_shape, "at most " + std::to_string(max_rank) + " lengths");
  }
  const Extents shape = to_list("a length in a_shape", items);
  if (std::ranges::any_of(shape, [](std::int64_t length) { return length < 0; })) {
    refuse(ErrorCode::invalid_value, "a_shape", a_shape, "free of negative lengths");
  }
  return {element_type(dtype_name, dtype), shape};
}

inline Device open_gpu(int index) { return Device::open("cuda:" + std::to_string(index)); }

/// Holds an array, or a DLPack capsule, for the length of a call. T is `void` if it is written, and
/// `const void` if not. In a call that is recorded, a tuple of a shape and a type stands for a dense input.
template <class T>
class Borrowed {
 public:
  Borrowed(std::string_view name, nb::handle object)
      : name_(name),
        array_(is_stand_in(object) ? Array() : nb::cast<Array>(object, /*convert=*/false)),
        view_(is_stand_in(object) ? View<T>(nullptr, to_layout(object[0], name, object[1]))
                                  : View<T>(array_.data(), layout(), device())) {}

  [[nodiscard]] const View<T>& view() const noexcept { return view_; }

 private:
  using Array = std::conditional_t<std::is_const_v<T>, nb::ndarray<nb::ro>, nb::ndarray<>>;

  static bool is_stand_in(nb::handle object) { return PyTuple_Check(object.ptr()) != 0; }

  [[nodiscard]] Type type() const {
    const nb::dlpack::dtype dtype = array_.dtype();
    if (const auto found = find_type([&](Type type) { return dlpack_of(type) == dtype; })) return *found;
    fail(ErrorCode::invalid_type, name_, " holds a special ", int{dtype.bits}, "-bit type; convert it to ",
         offered_types);
  }

  [[nodiscard]] Layout layout() const {
    const std::size_t rank = array_.ndim();
    if (rank > max_rank) {
      fail(ErrorCode::invalid_value, name_, " has ", rank, " axes, but at most ", max_rank, " are taken");
    }
    const Type element = type();
    const std::size_t size = size_of(element);
    Extents strides(std::span(array_.stride_ptr(), rank));
    for (std::size_t axis = 0; axis < rank; ++axis) {
      // CuPy 14 divides a negative stride by the element's size as an unsigned number. The stride in bytes is
      // still right modulo 2^64.
      const auto bytes = static_cast<std::int64_t>(static_cast<std::uint64_t>(strides[axis]) * size);
      strides[axis] = bytes / static_cast<std::int64_t>(size);
    }
    return {element, Extents(std::span(array_.shape_ptr(), rank)), strides};
  }

  [[nodiscard]] Device device() const {
    const int kind = array_.device_type();
    const bool on_gpu = kind == nb::device::cuda::value || kind == nb::device::cuda_managed::value;
    return on_gpu ? open_gpu(array_.device_id()) : Device();
  }

  std::string_view name_;
  Array array_;
  View<T> view_;
};

/// NumPy aligns to 16 bytes, so that vectors straddle lines of the cache and no store can pass it. From this
/// size on, a result is an aligned view of a slightly larger array.
inline constexpr std::size_t min_aligned_bytes = 1 << 20;
inline constexpr std::size_t result_alignment = 64;

inline bool is_aligned_result(const Layout& layout) {
  return layout.size() * size_of(layout.type()) >= min_aligned_bytes;
}

/// Calls `allocate(shape, dtype)`, which has the signature of numpy.empty.
inline nb::object allocate_like(nb::handle allocate, const Layout& layout) {
  nb::list shape;
  for (const std::int64_t length : layout.shape()) shape.append(length);
  const std::string_view type = name_of(layout.type());
  const nb::str dtype(type.data(), type.size());
  const bool is_bfloat = layout.type() == Type::bfloat16;
  if (!is_aligned_result(layout) && !is_bfloat) return allocate(shape, dtype);
  const nb::module_ numpy = nb::module_::import_("numpy");
  if (!allocate.is(numpy.attr("empty"))) return allocate(shape, dtype);
  if (is_bfloat)
    fail(ErrorCode::invalid_type,
         "the result is bfloat16, which NumPy lacks; give PyTorch's or JAX's arrays");
  const nb::object memory = allocate(layout.size() * size_of(layout.type()) + result_alignment, "uint8");
  const auto address = reinterpret_cast<std::uintptr_t>(nb::cast<nb::ndarray<>>(memory).data());
  return numpy.attr("ndarray")(shape, dtype, memory, (0 - address) % result_alignment);
}

/// A new array in the library's own memory, on a GPU or, with a negative index, on the host.
inline nb::ndarray<nb::array_api> empty(const std::vector<std::int64_t>& shape, nb::handle dtype, int gpu) {
  const Type type = element_type("dtype", dtype);
  std::unique_ptr<Buffer<void>> buffer;
  without_gil([&] {
    buffer = std::make_unique<Buffer<void>>(gpu < 0 ? Device() : open_gpu(gpu), type, Extents(shape));
  });
  const nb::capsule owner(buffer.get(), [](void* pointer) noexcept {
    // Freeing waits for the GPU, whose queue may hold a callback that needs the GIL.
    without_gil([&] { delete static_cast<Buffer<void>*>(pointer); });
  });
  void* data = buffer.release()->data();
  const std::vector<std::size_t> lengths(shape.begin(), shape.end());
  const int kind = gpu < 0 ? nb::device::cpu::value : nb::device::cuda::value;
  return {data, lengths.size(), lengths.data(), owner, nullptr, dlpack_of(type), kind, gpu < 0 ? 0 : gpu};
}

}  // namespace papilio::python
