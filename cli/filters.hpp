// The factors of a separable convolution, and the kernel that they stand for.
#pragma once

#include <span>

#include "commands.hpp"

namespace papilio::cli {

/// Reads the inputs after the first as lines. `a` is the first, which becomes a line too if it is text of
/// one.
std::vector<io::Array> read_factors(const Common& common, io::Array& a);

/// The factors' outer product, with the rank of `a`, or with its spatial axes if it is an image. Unless it
/// `has_values`, it has only the shape and the type. It sets the default of `axes`: all, or an image's last.
io::Array kernel_of(const std::string& subject, const io::Array& a, std::span<const io::Array> factors,
                    bool has_values, Extents& axes);

}  // namespace papilio::cli
