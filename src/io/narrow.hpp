// Stores real values in an integer type that may not hold them.
#pragma once

#include <string>

#include "io/io.hpp"

namespace papilio::io {

/// Both arrays are dense. With `options.clip`, values are rounded by `options.rounding` and saturated;
/// without it, one that would change is an error about the file `name`. NaN is always an error.
void narrow(const View<const void>& from, const View<void>& to, const std::string& name,
            const WriteOptions& options);

}  // namespace papilio::io
