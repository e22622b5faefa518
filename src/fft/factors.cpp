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

std::vector<i64> prime_factors(i64 n) {
  std::vector<i64> factors;
  for (i64 factor = 2; factor * factor <= n; factor += factor == 2 ? 1 : 2) {
    for (; n % factor == 0; n /= factor) factors.push_back(factor);
  }
  if (n > 1) factors.push_back(n);
  return factors;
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
  constexpr double powers_of_two[] = {0, 2, 4, 6.5, 9, 11.6};
  if (is_power_of_two(radix)) return powers_of_two[log2_down(radix)];
  // Good-Thomas: coprime factors need no twiddles, so their counts add.
  const int part = radix == 15 ? 3 : radix & -radix;
  if (part > 1) return operations_of(part) + operations_of(radix / part);
  return (radix - 1) * (radix + 4.0) / radix;
}

RadixSearch::Found RadixSearch::operator()(i64 length) {
  if (length == 1) return {};
  const auto place = [&] {
    return std::ranges::lower_bound(found_, length, {}, &std::pair<i64, Found>::first);
  };
  if (const auto known = place(); known != found_.end() && known->first == length) return known->second;
  Found best{std::numeric_limits<double>::infinity()};
  const auto consider = [&](int radix) {
    if (length % radix != 0) return;
    const Found rest = (*this)(length / radix);
    if (const double cost = rest.cost + cost_(radix); cost < best.cost)
      best = {cost, rest.count + 1, std::max(rest.largest, radix), radix};
  };
  for (int radix = 2; radix <= length && (radix <= 16 || best.count == 0); ++radix) consider(radix);
  if (allows_32_) consider(32);
  return found_.insert(place(), {length, best})->second;
}

std::vector<int> RadixSearch::radices(i64 length) {
  std::vector<int> radices;
  for (; length > 1; length /= radices.back()) radices.push_back((*this)(length).taken);
  std::ranges::sort(radices, std::greater{});
  return radices;
}

}  // namespace papilio::fft_planner
