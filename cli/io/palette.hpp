// Replaces the indices of a palette image by their colours.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "io/messages.hpp"

namespace papilio::io {

/// Red, green, blue and alpha for each index.
using Palette = std::vector<std::array<std::uint8_t, 4>>;

/// `pixels` starts with `count` indices, and has room for as many colours of `Samples` bytes. `name` is the
/// file's.
template <std::size_t Samples>
void apply_palette(std::string_view name, const Palette& palette, std::size_t count, std::uint8_t* pixels) {
  for (std::size_t pixel = count; pixel-- > 0;) {
    const std::uint8_t index = pixels[pixel];
    if (index >= palette.size())
      fail(name, "the image is damaged: it uses colour {} of a palette of {}", index + 1, palette.size());
    std::memcpy(pixels + (Samples * pixel), palette[index].data(), Samples);
  }
}

}  // namespace papilio::io
