// What the commands make of tables of text: the cells that they read, and the shape that those stand for.
#pragma once

#include <cstddef>
#include <optional>

#include "commands.hpp"
#include "io/io.hpp"

namespace papilio::cli {

/// How to read the input with this index, if it is text.
io::TableOptions table_options(const Common& common, std::size_t input);

/// Says so if a flag that may have been meant for one input applies to two tables.
void note_shared_table_flags(const Common& common);

/// For the inputs of a convolution: text of one row or column is 1-D, unless the other has rows and columns.
/// Tables that could be meant in two ways are refused.
void settle_tables(const Common& common, io::Array& a, io::Array& b);

/// The same for a factor, which is the input with this index.
void settle_factor(const Common& common, std::size_t input, io::Array& a, const io::Array& factor);

/// For the input of a transform: text of one row or column is 1-D, apart from the words of a wide field.
/// A table that may be a list of samples and not a matrix is refused, unless a flag says which.
void settle_table(const Common& common, io::Array& input, const std::optional<Field>& field);

}  // namespace papilio::cli
