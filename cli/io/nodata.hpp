// Missing samples, which are a nodata value in a file and NaN in an array.
#pragma once

#include <array>
#include <string>

#include "io/formats.hpp"

namespace papilio::io {

/// Room for a sample of any type.
using SampleBytes = std::array<char, 16>;

/// The sample that has this value, or 0 if the type has none.
SampleBytes sample_bytes(Type type, long double value);

/// As GDAL's tag has it.
std::string nodata_text(long double nodata);

/// Puts NaN for each sample but alpha that has the image's nodata value, or whose pixel has a 0 in `mask`,
/// which may be null. If any is missing, integers become floats that hold them exactly. `name` is the file's.
Pixels nodata_as_nan(const std::string& name, const Pixels& pixels, const Image& image, const char* mask,
                     const ReadOptions& options);

/// Gives a result's missing cells a value that no other cell has, which is the image's own where possible,
/// and makes that the image's nodata. `unrounded` has NaN there, and is null if the result was not narrowed.
void mark_nodata(const std::string& name, const View<void>* unrounded, const View<void>& stored, Image& image,
                 const WriteOptions& options);

}  // namespace papilio::io
