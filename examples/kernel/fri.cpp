// Runs a round of FRI on the target that this file is compiled for, and checks it by Horner's rule.
#include "fri.hpp"

#include <algorithm>
#include <cstdio>
#include <exception>
#include <random>
#include <vector>

#include "target.hpp"

namespace {

constexpr int count = 8;
constexpr k::u32 beta = 123'456'789;
constexpr k::u64 prime = k::babybear.prime();

struct Problem {
  alignas(64) k::u32 polynomials[count * points];
  alignas(64) k::u32 places[points / 2];
  alignas(64) k::u32 folded[count * points / 2];
};

void solve(Problem& problem) {
  constexpr int packets = count * points / 2 / Words::size;
#if defined(PAPILIO_TARGET_CPU)
  Evaluate{problem.polynomials}.in_packets(count);
  for (int i = 0; i < packets; ++i) Fold{problem.polynomials, problem.places, beta, problem.folded}.packet(i);
#else
  on_device(problem, [](auto& queue, Problem& copy) {
    k::launch(queue, count, Evaluate{copy.polynomials});
    k::launch(queue, packets / Fold::threads, Fold{copy.polynomials, copy.places, beta, copy.folded});
  });
#endif
}

}  // namespace

int main() try {
  static Problem problem;
  std::mt19937 random;
  std::ranges::generate(problem.polynomials, [&] { return random() % prime; });
  const std::vector coefficients(std::begin(problem.polynomials), std::end(problem.polynomials));
  // In bit-reversed order, each further bit of a pair's number multiplies its x by a root of twice the order.
  problem.places[0] = 1;
  for (int bit = 1; bit < points / 2; bit *= 2) {
    const k::u64 root = k::babybear.root(4 * bit);
    for (int i = 0; i < bit; ++i) problem.places[bit + i] = problem.places[i] * root % prime;
  }

  solve(problem);
  int wrong = 0;
  for (int i = 0; i < count * points / 2; ++i) {
    const k::u32* const own = &coefficients[2 * i / points * points];
    const k::u64 x = problem.places[i % (points / 2)];
    k::u64 value = 0;
    for (int j = points - 2; j >= 0; j -= 2)
      value = (value * (x * x % prime) + own[j] + k::u64{beta} * own[j + 1]) % prime;
    wrong += value != problem.folded[i] ? 1 : 0;
  }
  std::printf("%d polynomials of %d points were folded, and %d values are wrong\n", count, points, wrong);
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
