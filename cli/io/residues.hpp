// Turns integers of any size, written as text, into elements of a field.
#pragma once

#include <optional>
#include <string_view>

#include "io/io.hpp"
#include "io/numbers.hpp"

namespace papilio::io {

/// The canonical residue of an optional sign and then decimal digits, or hexadecimal ones after "0x". Any
/// other word gives nothing.
std::optional<Uint256> parse_residue(std::string_view word, const Uint256& modulus);

/// Refuses the first of `values` that is not such an integer.
void check_integers(const Cells& cells, Values values);

/// All the cells, which fill the rows and columns of `shape`, as uint64. A list has one prime for each row,
/// and a wide field adds the axis of words.
Array parse_residues(const Cells& cells, Extents shape, const Field& field);

}  // namespace papilio::io
