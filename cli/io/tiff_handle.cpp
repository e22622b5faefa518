// Sorts libtiff's messages, and reaches the tags that it does not know.
#include "io/tiff_handle.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <initializer_list>

namespace papilio::io {
namespace {

bool mentions(std::string_view message, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words,
                             [&](std::string_view word) { return message.find(word) != message.npos; });
}

/// Whether a codec's warning is about an outdated or unusual form, which it decodes all the same.
bool is_remark_on_form(std::string_view module, std::string_view message) {
  return module == "OJPEGSubsamplingCorrect" ||
         mentions(message, {"Old-style LZW", "old-style JPEG", "progressive mode", "JFIF revision",
                            "Invalid SOS parameters", "JPEG strip size exceeds"});
}

/// Whether a warning about a directory says that the file ends too soon, or that a tag which decides the
/// pixels' values or order was passed over.
bool concerns_pixels(TIFF* tiff, std::string_view message) {
  if (mentions(message, {"IO error"})) return true;
  if (!mentions(message, {"ignored", "ignoring", "Ignoring"})) return false;
  if (mentions(message, {"ColorMap"})) {
    // ImageJ gives deeper grey images a display table of 256 entries under this tag.
    std::uint16_t bits = 1;
    if (tiff != nullptr) TIFFGetField(tiff, TIFFTAG_BITSPERSAMPLE, &bits);
    return bits <= 8;
  }
  return mentions(message, {"Offsets", "ByteCounts", "Predictor", "JPEGTables", "FillOrder", "Photometric",
                            "YCbCrSubsampling", "YCbCrCoefficients", "SubIFD", "ImageDescription"});
}

}  // namespace

Tiff::Tiff(std::string name, std::string_view action, const std::function<TIFF*(TIFFOpenOptions*)>& open)
    : name_(std::move(name)), action_(action) {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                 TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
  handle_.reset(open(options.get()));
  check(handle_ != nullptr);
}

int Tiff::on_error(TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format, va_list values) {
  Tiff& owner = *static_cast<Tiff*>(self);
  static_cast<void>(std::vsnprintf(owner.error_.data(), sizeof(Message), format, values));
  if (owner.is_decoding_ && owner.damage_[0] == 0) owner.damage_ = owner.error_;
  return 1;
}

int Tiff::on_warning(TIFF* tiff, void* self, const char* module, const char* format, va_list values) {
  const Tiff& owner = *static_cast<Tiff*>(self);
  if (owner.damage_[0] != 0) return 1;
  Message message{};
  static_cast<void>(std::vsnprintf(message.data(), sizeof(Message), format, values));
  if (owner.is_decoding_ ? !is_remark_on_form(module != nullptr ? module : "", message.data())
                         : concerns_pixels(tiff, message.data())) {
    owner.damage_ = message;
  }
  return 1;
}

void Tiff::check(bool succeeded) const {
  if (!succeeded)
    fail(name_, "cannot {} the TIFF: {}", action_, error_[0] != 0 ? error_.data() : "it is damaged");
}

void Tiff::read_directory(std::uint64_t offset) const {
  damage_ = {};
  check(TIFFSetSubDirectory(get(), offset) == 1);
}

void Tiff::read_next_directory() const {
  damage_ = {};
  check(TIFFReadDirectory(get()) == 1);
}

void Tiff::check_tags() const {
  if (damage_[0] != 0) fail(name_, "the TIFF is damaged: {}", damage_.data());
}

void Tiff::decode(const std::function<bool()>& action) const {
  is_decoding_ = true;
  const bool succeeded = action();
  is_decoding_ = false;
  check(succeeded);
  check_tags();
}

// libtiff makes up a field for each unknown tag that it meets, with the file's type and a count. Which tags
// it knows, and whether those pass a count and of what width, depends on its version.
std::pair<const void*, std::size_t> Tiff::values_of(std::uint32_t tag, TIFFDataType type) const {
  const TIFFField* const field = TIFFFindField(get(), tag, type);
  void* data = nullptr;
  if (field == nullptr) return {};
  if (TIFFFieldPassCount(field) == 0) {
    if (TIFFFieldDataType(field) != TIFF_ASCII || TIFFGetField(get(), tag, &data) != 1) return {};
    return {data, std::strlen(static_cast<const char*>(data))};
  }
  std::uint32_t long_count = 0;
  std::uint16_t short_count = 0;
  if (TIFFFieldReadCount(field) == TIFF_VARIABLE2) {
    TIFFGetField(get(), tag, &long_count, &data);
  } else {
    TIFFGetField(get(), tag, &short_count, &data);
  }
  return {data, data != nullptr ? long_count + short_count : 0};
}

std::string Tiff::text(std::uint32_t tag) const {
  const auto [data, count] = values_of(tag, TIFF_ASCII);
  const std::string_view text(static_cast<const char*>(data), count);
  return std::string(text.substr(0, text.find('\0')));
}

void Tiff::set_values(std::uint32_t tag, TIFFDataType type, const void* values, std::size_t count) const {
  if (TIFFFindField(get(), tag, TIFF_ANY) == nullptr) {
    static std::array<char, 4> name = {"tag"};
    const bool passes_count = type != TIFF_ASCII;
    const short length = passes_count ? TIFF_VARIABLE2 : TIFF_VARIABLE;
    const TIFFFieldInfo info{tag, length, length, type, FIELD_CUSTOM, 1, passes_count, name.data()};
    check(TIFFMergeFieldInfo(get(), &info, 1) == 0);
  }
  if (TIFFFieldPassCount(TIFFFindField(get(), tag, TIFF_ANY)) == 0) return set(tag, values);
  set(tag, static_cast<std::uint32_t>(count), values);
}

}  // namespace papilio::io
