// Results that need IEEE arithmetic in the library, whichever flags its parent project compiles with.
#include <array>
#include <bit>
#include <cstdint>
#include <cstdio>
#include <papilio/papilio.hpp>

namespace pp = papilio;

namespace {

using Signal = std::array<double, 6>;
using Bits = std::array<std::uint64_t, 4>;

/// As bits, since this file's own comparisons may ignore NaN.
Bits sums_of_three(const Signal& signal, bool exact) {
  const std::array<double, 3> ones{1, 1, 1};
  std::array<double, 4> sums{};
  const pp::View<const double> a(signal.data(), {6});
  const pp::View<const double> b(ones.data(), {3});
  const pp::ConvolutionPlan plan(
      pp::Device(), a.layout(), b.layout(),
      {.mode = pp::Mode::valid, .exact = exact, .method = pp::ConvolutionMethod::transform});
  plan.run(a, b, pp::View<double>(sums.data(), {4}));
  return std::bit_cast<Bits>(sums);
}

bool cancels_exactly() {
  return sums_of_three({1e16, 1, -1e16, 0.5, 1e16, -1e16}, true) ==
         std::bit_cast<Bits>(std::array{1.0, -9999999999999998.0, 0.5, 0.5});
}

bool keeps_infinity_to_its_cell() {
  constexpr std::uint64_t infinity = 0x7ff0000000000000;
  const Bits sums = sums_of_three({std::bit_cast<double>(infinity), 1, 2, 3, 4, 5}, false);
  return sums[0] == infinity && sums[1] < infinity && sums[2] < infinity && sums[3] < infinity;
}

}  // namespace

int main() {
  try {
    if (cancels_exactly() && keeps_infinity_to_its_cell()) return 0;
    std::puts("A sum is wrong.");
  } catch (const std::exception& error) {
    std::puts(error.what());
  }
  return 1;
}
