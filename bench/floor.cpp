// The least time that a machine's memory and arithmetic allow for a problem.
#include "floor.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "base/bytes.hpp"
#include "table.hpp"

namespace papilio::bench {
namespace {

/// For each complex point and level of a split-radix transform, with fused multiply-adds.
constexpr double level_operations = 8.0 / 3;
constexpr double product_operations = 4;

/// Enough independent sums to cover the latency of two units.
constexpr int sums = 12;
constexpr int turns = 1 << 14;

/// Gives the operations that it did.
template <class Doubles>
[[gnu::always_inline]] inline double multiply_add() {
  static volatile double unknown = 0.5;
  const Doubles factor = Doubles{} + unknown;
  Doubles each[sums];
  for (Doubles& sum : each) sum = Doubles{} + unknown;
  for (int turn = 0; turn < turns; ++turn) {
#pragma GCC unroll 16
    for (Doubles& sum : each) sum = sum * factor + factor;
  }
  for (const Doubles& sum : each) unknown = sum[0] / 2;
  return double{turns} * sums * sizeof(Doubles) / sizeof(double);
}

using Two [[gnu::vector_size(16)]] = double;

#ifdef __x86_64__
using Four [[gnu::vector_size(32)]] = double;
using Eight [[gnu::vector_size(64)]] = double;
[[gnu::target("avx2,fma")]] double multiply_add_avx2() { return multiply_add<Four>(); }
[[gnu::target("avx512f")]] double multiply_add_avx512() { return multiply_add<Eight>(); }
#endif

/// In the vectors that Papilio uses.
double widest_multiply_add() {
#ifdef __x86_64__
  static const std::string cpu = devices()[0].description;
  if (cpu.starts_with("avx512")) return multiply_add_avx512();
  if (cpu.starts_with("avx2")) return multiply_add_avx2();
#endif
  return multiply_add<Two>();
}

double best_seconds(const Work& work) { return by_turns({work}, wall_clock, 0.05, 20)[0].best; }

double copy_seconds(std::int64_t bytes) {
  Buffer<std::uint8_t> memory(Device(), {2 * bytes});
  std::memset(memory.data(), 1, 2 * bytes);
  return best_seconds([&] { std::memcpy(memory.data(), memory.data() + bytes, bytes); });
}

/// By direct sums, or by the best tiles of any side, whichever takes fewer.
double operations_of(const ConvolutionProblem& problem) {
  const auto cells = static_cast<double>(problem.full().size());
  const auto filter = static_cast<double>(problem.b.columns);
  const int rank = problem.rank();
  // A real cell is half a point. The signal goes there and back, and the filter there once.
  const auto by_tiles = [&](double tiles, double side) {
    const double points = std::pow(side, rank) / 2;
    return points * ((2 * tiles + 1) * level_operations * std::log2(points) + tiles * product_operations);
  };
  const auto whole = static_cast<double>(problem.full().columns);
  double least = std::min(cells * static_cast<double>(problem.b.size()), by_tiles(1, whole));
  for (std::int64_t side = 2 * problem.b.columns; side < problem.full().columns; side += side / 8 + 1) {
    const auto tile = static_cast<double>(side);
    least = std::min(least, by_tiles(cells / std::pow(tile - filter + 1, rank), tile));
  }
  return least;
}

}  // namespace

Floors Floors::of_one_core() {
  const double operations = widest_multiply_add();
  const double rate = operations / best_seconds(widest_multiply_add);
  constexpr std::int64_t bytes = 128 << 20;
  fmt::print("one core: {:.1f} G multiply-adds of doubles a second; a copy of 128 MiB moves {:.1f} GB/s\n",
             rate * 1e-9, 2 * bytes / copy_seconds(bytes) * 1e-9);
  return {copy_seconds, 2 * rate, rate};
}

double Floors::of(const FftProblem& problem) const {
  const auto points = static_cast<double>(problem.points()) / (problem.real ? 2 : 1);
  return larger_of(bytes_of(problem.signal()) + bytes_of(problem.spectrum()),
                   problem.batch * points * std::log2(points) * level_operations /
                       (problem.single ? float_rate_ : double_rate_));
}

double Floors::of(const ConvolutionData& data) const {
  const bool is_single = data.problem.type == Type::float32 && !data.problem.options.exact;
  return larger_of(bytes_of(data.a.layout()) + bytes_of(data.b.layout()) + bytes_of(data.out.layout()),
                   operations_of(data.problem) / (is_single ? float_rate_ : double_rate_));
}

double Floors::of(const NttProblem& problem) const {
  if (problem.field == "bn254") return 0;
  // Rough counts for a butterfly: a product with its reduction, a sum, a difference and their corrections.
  // Vectors multiply 32-bit halves of words, and primes under 2^50 need no correction in doubles.
  const double butterfly = problem.field == "babybear" ? 12 / float_rate_
                           : problem.field == "50-bit" ? 8 / double_rate_
                                                       : 16 / double_rate_;
  return of(problem, butterfly / 2);
}

double Floors::of(const NttProblem& problem, double pace) const {
  // An extension by 2 is three transforms, and writes two of them.
  return larger_of((problem.lde ? 3 : 2) * bytes_of(problem.layout()),
                   (problem.lde ? 3 : 1) * problem.work() * pace);
}

}  // namespace papilio::bench
