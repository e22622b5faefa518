// From TIFF's encodings of a* and b* to signed numbers, and back.
#include "io/lab.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "io/types.hpp"

namespace papilio::io {
namespace {

/// Replaces a* and b* of each pixel by what `change` makes of them.
template <class T, class Change>
void change_chroma(const View<void>& array, const Change& change) {
  T* const cells = View<T>(static_cast<T*>(array.data()), array.layout()).data();
  const std::int64_t samples = array.shape()[array.shape().size() - 1];
  for (std::int64_t pixel = 0; pixel < array.layout().size(); pixel += samples) {
    for (const std::int64_t index : {pixel + 1, pixel + 2})
      cells[index] = static_cast<T>(change(cells[index]));
  }
}

template <class From, class To>
Pixels widen_lab(const std::string& name, const Pixels& pixels, int bits, bool has_offset,
                 const ReadOptions& options) {
  const Layout layout(type_of<To>, pixels.layout.shape());
  const Pixels wide{layout, allocate_pixels(name, bytes_of(layout), options)};
  std::copy_n(static_cast<const From*>(pixels.memory.get()), layout.size(),
              static_cast<To*>(wide.memory.get()));
  const int half = 1 << (bits - 1);
  change_chroma<To>(wide.view(), [&](To value) { return (has_offset ? value : value ^ half) - half; });
  return wide;
}

}  // namespace

Pixels signed_lab(const std::string& name, const Pixels& pixels, int bits, bool has_offset,
                  const ReadOptions& options) {
  if (bits > 16)
    fail(name, "cannot read Lab colours in unsigned samples of {} bits; save them as floats", bits);
  return bits <= 8 ? widen_lab<std::uint8_t, std::int16_t>(name, pixels, bits, has_offset, options)
                   : widen_lab<std::uint16_t, std::int32_t>(name, pixels, bits, has_offset, options);
}

void add_lab_offset(const View<void>& unrounded, Type stored) {
  const std::int64_t half = std::int64_t{1} << (8 * size_of(stored) - 1);
  if (unrounded.layout().type() == Type::int64) {
    change_chroma<std::int64_t>(unrounded,
                                [&](std::int64_t value) { return std::min(value, INT64_MAX - half) + half; });
  } else {
    change_chroma<double>(unrounded, [&](double value) { return value + static_cast<double>(half); });
  }
}

void remove_lab_offset(const View<void>& stored) {
  visit_integer(stored.layout().type(), [&]<class T>(T) {
    change_chroma<T>(stored, [](T value) { return value ^ (std::uint64_t{1} << (8 * sizeof(T) - 1)); });
  });
}

}  // namespace papilio::io
