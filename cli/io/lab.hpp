// Lab colours, whose a* and b* are signed even where a TIFF's sample type is not.
#pragma once

#include <string>

#include "io/formats.hpp"

namespace papilio::io {

/// Widens unsigned samples of so many bits to a signed type. CIELab stores a* and b* in two's complement, and
/// ICCLab, which `has_offset`, adds half of their range. `name` is the file's.
Pixels signed_lab(const std::string& name, const Pixels& pixels, int bits, bool has_offset,
                  const ReadOptions& options);

/// Whether the image has Lab colours, and TIFF keeps their signs in this unsigned type.
inline bool has_unsigned_lab(const Image& image, Type type) {
  return image.photometric == Photometric::lab && (type == Type::uint8 || type == Type::uint16);
}

/// Before int64 or float64 values are narrowed to such a type, `stored`: adds half of its range to a* and b*.
void add_lab_offset(const View<void>& unrounded, Type stored);
/// Afterwards: turns that into two's complement.
void remove_lab_offset(const View<void>& stored);

}  // namespace papilio::io
