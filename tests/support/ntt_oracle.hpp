// The right results of number-theoretic transforms, by ways that share nothing with the library.
//
// Inputs are of any integer type. Of the options, `field`, `method` and `directions` are not read.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>

#include "papilio/ntt.hpp"
#include "support/array.hpp"
#include "support/known_field.hpp"

namespace papilio::test {

/// `index` with its log2(length) bits reversed.
std::int64_t bit_reversed(std::int64_t index, std::int64_t length);

/// An array of any type in natural order put into `order` along `axis`, or back again. `axis` counts the
/// words of wide elements too.
Array reordered(const Array& x, Order order, int axis = -1);

/// By radix 2. The inverse reads in `out_order` and writes in `in_order`, as a plan does.
Array textbook_ntt(const KnownField& field, const Array& x, const NttOptions& options = {});
Array textbook_intt(const KnownField& field, const Array& x, const NttOptions& options = {});
Array textbook_lde(const KnownField& field, const Array& x, std::int64_t blowup,
                   const LdeOptions& options = {});
/// The coefficients of the polynomials that `textbook_lde` evaluates: in natural order, and padded with zeros
/// to `growth` times their number.
Array textbook_coefficients(const KnownField& field, const Array& x, std::int64_t blowup,
                            const LdeOptions& options, std::int64_t growth = 1);

/// Whether `values` is the forward transform of `coefficients`, in linear time. In each line, Horner's rule
/// gives two sampled values from the coefficients, and one sampled coefficient from the values. The latter
/// gives each value a weight of its own, so that a single one that is wrong or misplaced shows.
testing::AssertionResult obeys_horners_rule(const KnownField& field, const Array& coefficients,
                                            const Array& values, const NttOptions& options);
/// The same of `values` as the extension of `x`. Only the interpolation of `x` takes more than linear time.
testing::AssertionResult is_extension(const KnownField& field, const Array& x, const Array& values,
                                      std::int64_t blowup, const LdeOptions& options);

}  // namespace papilio::test
