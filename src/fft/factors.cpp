// Divisors of lengths, smooth lengths, and the search for radices.
#include "fft/factors.hpp"

#include <algorithm>
#include <limits>

namespace papilio::fft_planner {

std::vector<i64> smooth_divisors(i64 n, int largest_prime) {
  std::vector<i64> divisors{1};
  for (i64 prime = 2; prime <= largest_prime && n > 1; ++prime) {
    const std::size_t before = divisors.size();
    for (; n % prime == 0; n /= prime) {
      for (std::size_t i = 0; i < before; ++i) divisors.push_back(divisors[divisors.size() - before] * prime);
    }
  }
  if (n > 1) return {};
  std::ranges::sort(divisors);
  return divisors;
}

std::vector<i64> smooth_lengths(i64 min_length, std::span<const int> primes) {
  const i64 max_length = power_of_two(log2_up(min_length));
  std::vector<i64> odd_parts{1};
  for (const int prime : primes) {
    for (std::size_t i = 0; prime > 2 && i < odd_parts.size(); ++i) {
      if (odd_parts[i] <= max_length / prime) odd_parts.push_back(odd_parts[i] * prime);
    }
  }
  std::vector<i64> lengths;
  for (const i64 odd : odd_parts) {
    const int bits = log2_up(divide_up(min_length, odd));
    if (odd <= max_length >> bits) lengths.push_back(odd << bits);
  }
  std::ranges::sort(lengths);
  return lengths;
}

double operations_of(int radix) {
  constexpr double powers_of_two[] = {0, 2, 4, 6.5, 9};
  if (is_power_of_two(radix)) return powers_of_two[log2_down(radix)];
  // Good-Thomas: coprime factors need no twiddles, so their counts add.
  const int part = radix == 15 ? 3 : radix & -radix;
  if (part > 1) return operations_of(part) + operations_of(radix / part);
  return (radix - 1) * (radix + 4.0) / radix;
}

const RadixSearch::Found& RadixSearch::operator()(i64 length) {
  if (const auto known = found_.find(length); known != found_.end()) return known->second;
  Found best{std::numeric_limits<double>::infinity()};
  for (int radix = 2; radix <= length && (radix <= 16 || best.radices.empty()); ++radix) {
    if (length % radix != 0) continue;
    Found found = (*this)(length / radix);
    found.cost += cost_(radix);
    found.radices.push_back(radix);
    if (found.cost < best.cost) best = std::move(found);
  }
  std::ranges::sort(best.radices, std::greater{});
  return found_[length] = std::move(best);
}

}  // namespace papilio::fft_planner
