// Computes the roots and the tables of exact convolution's primes.
#include "convolve/exact/prime_list.hpp"

#include <cmath>
#include <map>

#include "base/modular.hpp"
#include "base/primes.hpp"

namespace papilio::recipe {
namespace {

/// Their product has 4399 bits. Products of two doubles span 4196, which leaves room for any count of terms.
constexpr int float_primes = 88;

/// A root of unity whose order is this power of two. A quadratic non-residue g has g^((p - 1) / 2) = -1, so
/// g^((p - 1) / order) has exactly that order.
Uint256 root_of(const Modular& field, i64 order) {
  const u64 group = field.modulus().words[0] - 1;
  Uint256 base = 2;
  while (field.power(base, group / 2) == 1) base = base + 1;
  return field.power(base, group / order);
}

}  // namespace

ExactPrimes::ExactPrimes(RingId ring, int root_bits) : ring_(ring) {
  const int bits = ring == rings::float50 ? 50 : 31;
  const std::size_t count = ring == rings::float50 ? float_primes : math::exact::max_primes;
  const i64 step = power_of_two(root_bits);
  for (i64 number = power_of_two(bits) - step + 1; primes_.size() < count && number > power_of_two(bits - 2);
       number -= step) {
    if (is_prime(number)) primes_.push_back(number);
  }
  tables_ = std::make_unique_for_overwrite<std::byte[]>(primes_.size() * table_bytes);
}

ExactPrimes& ExactPrimes::of(RingId ring, int root_bits) {
  static std::mutex mutex;
  static auto& lists = *new std::map<std::pair<RingId, int>, ExactPrimes>;
  const std::scoped_lock lock(mutex);
  return lists.try_emplace({ring, root_bits}, ring, root_bits).first->second;
}

int ExactPrimes::count_for(double bits) const {
  int count = 0;
  for (; bits > 0; ++count) bits -= std::log2(static_cast<double>(primes_.at(count)));
  return count;
}

Prime ExactPrimes::for_network(int index, i64 length, bool inverse) const {
  const Modular field(primes_[index]);
  const Uint256 root = root_of(field, length);
  return {field.modulus(), inverse ? field.inverse(root) : root};
}

template <class Number>
void ExactPrimes::fill_table(int index) {
  const u64 prime = primes_[index];
  const Modular field(prime);
  const Uint256 one = field.power_of_two(ring_ == rings::word31 ? 32 : 0);
  const auto balanced = [&](u64 x) {
    return static_cast<Number>(static_cast<i64>(2 * x > prime ? x - prime : x));
  };
  const auto factor = [&](const Uint256& x) { return field.multiply(x, one).words[0]; };

  auto& table = *new (tables_.get() + index * table_bytes) math::exact::Prime<Number>{};
  table.prime = static_cast<Number>(prime);
  table.reciprocal = ring_ == rings::word31 ? static_cast<Number>((0 - negated_inverse(prime)) & 0xffffffff)
                                            : 1 / table.prime;
  table.imaginary = balanced(factor(root_of(field, 4)));
  for (int other = 0; other < index; ++other)
    table.inverses[other] = balanced(factor(field.inverse(field.reduce(primes_[other]))));
  u64 power = factor(field.inverse(field.power_of_two(-math::exact::min_power)));
  for (Number& entry : table.powers) {
    entry = balanced(power);
    power = math::add(field.word(), power, power);
  }
}

const std::byte* ExactPrimes::tables(int count) {
  const std::scoped_lock lock(mutex_);
  for (; filled_ < count; ++filled_)
    ring_ == rings::word31 ? fill_table<i64>(filled_) : fill_table<double>(filled_);
  return tables_.get();
}

}  // namespace papilio::recipe
