// libtiff's handle as an object, with its errors, and its warnings about pixels, as exceptions.
#pragma once

#include <tiffio.h>

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "io/messages.hpp"

namespace papilio::io {

/// Owns libtiff's state, and keeps its messages for the exception that follows.
class Tiff {
 public:
  /// `open` takes libtiff's options and gives its handle.
  Tiff(std::string name, std::string_view action, const std::function<TIFF*(TIFFOpenOptions*)>& open);
  Tiff(const Tiff&) = delete;
  Tiff& operator=(const Tiff&) = delete;
  ~Tiff() = default;

  [[nodiscard]] TIFF* get() const noexcept { return handle_.get(); }
  [[nodiscard]] const std::string& name() const noexcept { return name_; }

  void check(bool succeeded) const;

  /// Makes another directory the current one.
  void read_directory(std::uint64_t offset) const;
  void read_next_directory() const;
  /// Fails if libtiff passed over a tag of the current directory that its pixels depend on.
  void check_tags() const;
  /// Fails unless `action` returns true, with no message from a codec. A codec that meets damage makes up the
  /// rest of its pixels, and only warns.
  void decode(const std::function<bool()>& action) const;

  /// For the tags that libtiff knows, with the types that it documents.
  template <class T>
  [[nodiscard]] T field(std::uint32_t tag, T absent = {}) const {
    TIFFGetField(get(), tag, &absent);
    return absent;
  }
  template <class... Values>
  void set(std::uint32_t tag, Values... values) const {
    check(TIFFSetField(get(), tag, values...) == 1);
  }

  /// These serve for tags that libtiff may not know. An empty value stands for an absent tag.
  template <class T>
  [[nodiscard]] std::vector<T> list(std::uint32_t tag) const {
    const auto [data, count] = values_of(tag, data_type<T>);
    return {static_cast<const T*>(data), static_cast<const T*>(data) + count};
  }
  [[nodiscard]] std::string text(std::uint32_t tag) const;
  /// The number of values, of any type.
  [[nodiscard]] std::size_t count(std::uint32_t tag) const { return values_of(tag, TIFF_NOTYPE).second; }
  template <class T>
  void set_list(std::uint32_t tag, const std::vector<T>& values) const {
    if (!values.empty()) set_values(tag, data_type<T>, values.data(), values.size());
  }
  void set_text(std::uint32_t tag, const std::string& text) const {
    if (!text.empty()) set_values(tag, TIFF_ASCII, text.c_str(), text.size() + 1);
  }

 private:
  using Message = std::array<char, 256>;

  template <class T>
    requires std::is_same_v<T, double> || std::is_same_v<T, std::uint16_t>
  static constexpr TIFFDataType data_type = std::is_same_v<T, double> ? TIFF_DOUBLE : TIFF_SHORT;

  static int on_error(TIFF* tiff, void* self, const char* module, const char* format, va_list values);
  static int on_warning(TIFF* tiff, void* self, const char* module, const char* format, va_list values);

  [[nodiscard]] std::pair<const void*, std::size_t> values_of(std::uint32_t tag, TIFFDataType type) const;
  void set_values(std::uint32_t tag, TIFFDataType type, const void* values, std::size_t count) const;

  std::string name_;
  std::string_view action_;
  Message error_{};
  /// The first message that casts doubt on the current directory's pixels.
  mutable Message damage_{};
  mutable bool is_decoding_ = false;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> handle_{nullptr, TIFFClose};
};

}  // namespace papilio::io
