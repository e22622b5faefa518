// Comparisons that say where a result is wrong.
#include "support/compare.hpp"

#include <cstring>
#include <iomanip>
#include <sstream>
#include <string>

namespace papilio::test {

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
  constexpr int max_shown = 4;
  const std::size_t width = size_of(actual.type());
  std::ostringstream shown;
  shown << std::setprecision(20);
  std::int64_t wrong = 0;
  for (std::int64_t index = 0; index < actual.size(); ++index) {
    if (std::memcmp(got + (index * width), wanted + (index * width), width) == 0 || ++wrong > max_shown)
      continue;
    shown << "\n  " << to_string(position_of(index, actual.shape())) << " is ";
    if (is_complex(actual.type())) {
      shown << actual.complex_at(index) << ", not " << expected.complex_at(index);
    } else {
      shown << actual.at(index) << ", not " << expected.at(index);
    }
  }
  return testing::AssertionFailure() << wrong << " of " << actual.size() << " cells are wrong:" << shown.str()
                                     << "\n";
}

testing::AssertionResult within(const Array& actual, const Expected& expected) {
  const std::string faults = expected.faults_of(actual);
  return faults.empty() ? testing::AssertionSuccess() : testing::AssertionFailure() << faults;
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
