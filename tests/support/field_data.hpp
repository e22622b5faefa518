// Arrays of field elements to test with. Shapes count elements, and so leave out the word axis.
#pragma once

#include <vector>

#include "support/known_field.hpp"
#include "support/random.hpp"

namespace papilio::test {

/// The canonical residues of an array of any integer type.
Array residues(const KnownField& field, const Array& x, std::optional<Type> dtype = {});

/// Every bit of the field's own type is random, so that most elements are not canonical.
Array random_words(const KnownField& field, const Extents& shape, Random& random);
Array random_residues(const KnownField& field, const Extents& shape, Random& random);
/// A number of 256 bits that no prime of the field divides.
Uint256 random_unit(const KnownField& field, Random& random);

/// Each element is its modulus less 1.
Array greatest_residues(const KnownField& field, const Extents& shape);

/// 0, 1, the modulus and its neighbours, its half and its multiples, and the ends of words and half words.
std::vector<Uint256> edge_values(const Modulus& modulus);

/// Edge values along the last axis, cut to the field's own type: first lines of p - 1 and of all ones, then
/// Walsh functions, then lines at random. A Walsh function picks one of two values by the parity of some bits
/// of the index, which drives some sum or difference of each layer of butterflies to the end of its range.
Array edge_lines(const KnownField& field, const Extents& shape, Random& random);

}  // namespace papilio::test
