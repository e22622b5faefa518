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

/// Whether `values` is the forward transform of `coefficients`, in linear time: Horner's rule holds at so
/// many points of each line, and its values sum to n times its first coefficient, which leaves no cell
/// unread.
testing::AssertionResult obeys_horners_rule(const KnownField& field, const Array& coefficients,
                                            const Array& values, const NttOptions& options, int points);

}  // namespace papilio::test
