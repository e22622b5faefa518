// The ancillary chunks of a PNG that say what its pixels mean, and that libpng is not asked to interpret.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "io/file.hpp"
#include "io/image.hpp"

namespace papilio::io {

/// Adds gamma, resolution and orientation to the image, from a file that libpng has read to its end. An
/// animation is an error. `faulty` names the chunks that libpng warned of.
void read_chunks(const InputFile& file, const std::set<std::string>& faulty, Image& image);

/// The chunks that say them, which go before the pixels.
std::vector<PngChunk> chunks_for(Image& image);

}  // namespace papilio::io
