// Comparisons that say where a result is wrong, and that no NaN slips through.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <initializer_list>
#include <string_view>

#include "papilio/error.hpp"
#include "support/array.hpp"
#include "support/convolution_oracle.hpp"

namespace papilio::test {

/// The same type, shape and bits.
testing::AssertionResult identical(const Array& actual, const Array& expected);

/// Expected::faults_of finds nothing.
testing::AssertionResult within(const Array& actual, const Expected& expected);

/// `call` throws an Error with this code, and its message holds each of `words`.
testing::AssertionResult fails(ErrorCode code, std::initializer_list<std::string_view> words,
                               const std::function<void()>& call);

}  // namespace papilio::test
