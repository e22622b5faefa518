// Runs the interval dot product on the target that this file is compiled for, and checks it against integers.
#include <cstdio>
#include <exception>
#include <random>
#include <thread>
#include <vector>

#include "interval_dot.hpp"

#include "target.hpp"

namespace {

constexpr int length = 100'003;

struct Problem {
  alignas(64) float x[length];
  alignas(64) float y[length];
  Interval result;
};

#if !defined(PAPILIO_TARGET_CPU)

void solve(Problem& problem) {
  on_device(problem, [](auto& queue, Problem& copy) {
    k::launch(queue, 16, IntervalDot{copy.x, copy.y, length, &copy.result});
  });
}

#else

void solve(Problem& problem) {
  const IntervalDot dot{problem.x, problem.y, length, &problem.result};
  constexpr int workers = 4;
  std::vector<std::jthread> threads(workers);
  for (int i = 0; i < workers; ++i)
    threads[i] = std::jthread([&, i] { dot.add_to_result(dot.part(i, workers)); });
}

#endif

}  // namespace

int main() try {
  // Whole numbers, so that the true result is easy to have. Their products are too long for a float.
  static Problem problem;
  std::mt19937 random;
  long exact = 0;
  for (int i = 0; i < length; ++i) {
    problem.x[i] = float(random() % 100'000);
    problem.y[i] = float(random() % 100'000);
    exact += long(problem.x[i]) * long(problem.y[i]);
  }

  solve(problem);
  const auto [low, high] = problem.result;
  std::printf("%.0f <= %ld <= %.0f\n", low, exact, high);
  return long(low) < exact && exact < long(high) && high - low < high / 1000 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
