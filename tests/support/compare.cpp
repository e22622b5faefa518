// Comparisons that say where a result is wrong.
#include "support/compare.hpp"

#include <cmath>
#include <cstring>
#include <iomanip>
#include <sstream>
#include <string>

namespace papilio::test {
namespace {

Extents position_of(std::int64_t index, const Extents& shape) {
  Extents position = shape;
  for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    position[axis] = index % shape[axis];
  return position;
}

template <class IsRight, class Expected>
testing::AssertionResult every_cell(const Array& actual, IsRight is_right, Expected expected) {
  constexpr int most_shown = 4;
  std::ostringstream shown;
  shown << std::setprecision(20);
  std::int64_t wrong = 0;
  for (std::int64_t index = 0; index < actual.size(); ++index) {
    if (is_right(index) || ++wrong > most_shown) continue;
    shown << "\n  " << to_string(position_of(index, actual.shape())) << " is " << actual.at(index) << ", not "
          << expected(index);
  }
  if (wrong == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << wrong << " of " << actual.size() << " cells are wrong:" << shown.str()
                                     << "\n";
}

Real rounded(Real value, Type type) {
  if (type == Type::float32) return static_cast<float>(value);
  return type == Type::float64 ? static_cast<double>(value) : value;
}

}  // namespace

testing::AssertionResult identical(const Array& actual, const Array& expected) {
  if (actual.layout() != expected.layout()) {
    return testing::AssertionFailure()
           << to_string(actual.layout()) << " is not " << to_string(expected.layout());
  }
  const std::byte* got = actual.bytes().data();
  const std::byte* wanted = expected.bytes().data();
  if (actual.size() == 0 || std::memcmp(got, wanted, actual.bytes().size()) == 0) {
    return testing::AssertionSuccess();
  }
  const std::size_t width = size_of(actual.type());
  return every_cell(
      actual,
      [&](std::int64_t index) {
        return std::memcmp(got + (index * width), wanted + (index * width), width) == 0;
      },
      [&](std::int64_t index) { return expected.at(index); });
}

testing::AssertionResult within(const Array& actual, const Reference& expected, Real bound) {
  if (actual.shape() != expected.shape) {
    return testing::AssertionFailure()
           << "the shape is " << to_string(actual.shape()) << ", not " << to_string(expected.shape);
  }
  const auto is_right = [&](std::int64_t index) {
    const Real got = actual.at(index);
    const Real wanted = expected.cells[index];
    if (std::isnan(wanted)) return std::isnan(got);
    if (std::isfinite(got) && std::isfinite(wanted) && std::abs(got - wanted) <= bound) return true;
    return got == rounded(wanted, actual.type());
  };
  testing::AssertionResult result =
      every_cell(actual, is_right, [&](std::int64_t index) { return expected.cells[index]; });
  if (!result) result << "  with a bound of " << bound << "\n";
  return result;
}

testing::AssertionResult fails(ErrorCode code, std::initializer_list<std::string_view> words,
                               const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    const std::string message = error.what();
    if (error.code() != code) {
      return testing::AssertionFailure() << "the code is " << static_cast<int>(error.code()) << ", not "
                                         << static_cast<int>(code) << ": " << message;
    }
    if (message.empty()) return testing::AssertionFailure() << "the error has no message";
    for (const std::string_view word : words) {
      if (message.find(word) == std::string::npos) {
        return testing::AssertionFailure() << "\"" << word << "\" is not in the message: " << message;
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "there was no error";
}

}  // namespace papilio::test
