// Turns cells of text into an array of the type that keeps their values.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "io/io.hpp"
#include "papilio/convolve.hpp"

namespace papilio::io {

inline constexpr auto npos = std::string_view::npos;

class Cells;

/// A part of `Cells::all()`.
using Values = std::span<const std::string_view>;

/// Whether this is one decimal digit or more, and nothing else.
bool is_digits(std::string_view word);

/// The same after an optional sign.
bool is_whole(std::string_view word);

/// Removes a sign, and tells whether it was a minus.
bool take_sign(std::string_view& word);

/// Whether this is a whole, real or complex number, nan or inf.
bool is_number(std::string_view word);

/// The same, where a comma may be the decimal mark.
bool is_numeric_cell(std::string_view cell);

/// One number, in the type that keeps its value. A whole one that does not fit 64 bits gives nothing.
std::optional<Number> parse_number(std::string_view word);

/// Refuses the first of `values` that is not a number.
void check_numbers(const Cells& cells, Values values);

/// Whole numbers give int64, or uint64 where one needs it. Any other number among them makes the array
/// float64 or complex128. `values` fill `shape`. With `exact`, a whole number that such an array would round
/// is refused.
Array parse_numbers(const Cells& cells, Values values, const Extents& shape, bool exact);

}  // namespace papilio::io
