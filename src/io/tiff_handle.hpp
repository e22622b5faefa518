// libtiff's handle as an object, with its errors as exceptions.
#pragma once

#include <tiffio.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <utility>

#include "io/messages.hpp"

namespace papilio::io {

/// Owns libtiff's state, and keeps its errors for the exception that follows.
class Tiff {
 public:
  /// `open` takes libtiff's options and gives its handle.
  template <class Open>
  Tiff(std::string name, std::string_view action, const Open& open)
      : name_(std::move(name)), action_(action) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                   TIFFOpenOptionsFree);
    if (!options) throw std::bad_alloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_message, &error_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_message, nullptr);
    handle_.reset(open(options.get()));
    check(handle_ != nullptr);
  }
  Tiff(const Tiff&) = delete;
  Tiff& operator=(const Tiff&) = delete;
  ~Tiff() = default;

  [[nodiscard]] TIFF* get() const noexcept { return handle_.get(); }
  [[nodiscard]] const std::string& name() const noexcept { return name_; }

  void check(bool succeeded) const {
    if (!succeeded)
      fail(name_, "cannot {} the TIFF: {}", action_, error_[0] != 0 ? error_.data() : "it is damaged");
  }

  template <class T>
  [[nodiscard]] T field(std::uint32_t tag, T absent = {}) const {
    TIFFGetField(get(), tag, &absent);
    return absent;
  }

  template <class... Values>
  void set(std::uint32_t tag, Values... values) const {
    check(TIFFSetField(get(), tag, values...) == 1);
  }

 private:
  using Message = std::array<char, 256>;

  static int on_message(TIFF* /*tiff*/, void* message, const char* /*module*/, const char* format,
                        va_list values) {
    if (message != nullptr) {
      static_cast<void>(
          std::vsnprintf(static_cast<Message*>(message)->data(), sizeof(Message), format, values));
    }
    return 1;
  }

  std::string name_;
  std::string_view action_;
  Message error_{};
  std::unique_ptr<TIFF, decltype(&TIFFClose)> handle_{nullptr, TIFFClose};
};

}  // namespace papilio::io
