// Stores real values in an integer type that may not hold them.
#pragma once

#include <string>

#include "io/io.hpp"

namespace papilio::io {

/// Both arrays are dense. With `options.clip`, values are rounded by `options.rounding` and saturated;
/// without it, one that would change is an error about the file `name`. NaN is an error too, unless the file
/// `has_nodata`: then it becomes 0, for the caller to replace.
void narrow(const View<const void>& from, const View<void>& to, const std::string& name,
            const WriteOptions& options, bool has_nodata);

/// Tells how many of these integer cells were saturated, if any.
void note_saturated(const std::string& name, std::int64_t saturated, const Layout& cells,
                    const WriteOptions& options);

}  // namespace papilio::io
