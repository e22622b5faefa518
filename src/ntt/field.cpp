// Named fields, the checks of other primes, and the choice of a transform's roots.
#include "ntt/field.hpp"

#include <algorithm>
#include <array>

#include "base/fail.hpp"
#include "base/primes.hpp"
#include "papilio/kernel/ring/goldilocks.hpp"

namespace papilio::detail {
namespace {

constexpr int max_word_bits = 62;
constexpr int max_wide_bits = 255;

/// A named field, with the coset shift and the root that its usual libraries take.
struct Convention {
  std::string_view name;
  std::string_view prime;
  u64 shift;
  /// The root of the largest order 2^k. If 0, it is shift^((p - 1) / 2^k).
  u64 root = 0;
};

constexpr std::array conventions{
    Convention{"goldilocks", "0xffffffff00000001", 7, 1753635133440165772},
    Convention{"goldilocks-plonky2", "0xffffffff00000001", 14293326489335486720U, 7277203076849721926},
    Convention{"babybear", "0x78000001", 31, 440564289},
    Convention{"babybear-risc0", "0x78000001", 3, 137},
    Convention{"koalabear", "0x7f000001", 3, 1791270792},
    Convention{"bn254", "0x30644e72e131a029b85045b68181585d2833e84879b9709143e1f593f0000001", 5},
    Convention{"bls12-381", "0x73eda753299d7d483339d80809a1d80553bda402fffe5bfeffffffff00000001", 7},
};

PrimeData prime_data(const Modular& modular, u64 shift, u64 root, bool takes_least_root) {
  const Uint256 order = modular.modulus() - 1;
  const int bits = trailing_zeros(order);
  return {modular, shift, root != 0 ? root : modular.power(shift, order >> bits), bits, takes_least_root};
}

PrimeData checked_prime(const Uint256& prime) {
  if (bit_width(prime) > max_wide_bits) {
    fail(ErrorCode::invalid_value, "the modulus ", prime,
         " has 256 bits, but a field's prime must be under 2^255");
  }
  if (!is_prime(prime)) {
    fail(ErrorCode::invalid_value, "the modulus ", prime,
         " is not prime; a field needs a prime, though polymul takes any modulus from 2 to 2^64");
  }
  const Modular modular(prime);
  if (bit_width(prime) > max_word_bits) return prime_data(modular, least_non_residue(modular), 0, false);
  return prime_data(modular, least_generator(prime.words[0]), 0, true);
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

[[noreturn]] void fail_wide_member(const Uint256& prime) {
  fail(ErrorCode::invalid_value, "the list of primes holds ", prime, ", but each must be under 2^62");
}

FieldPointer field_of_numbers(std::string_view text) {
  if (text.find(',') == std::string_view::npos) return field_of(Uint256::parse(text));
  std::vector<u64> primes;
  while (!text.empty()) {
    const std::size_t end = std::min(text.size(), text.find(','));
    const Uint256 prime = Uint256::parse(trimmed(text.substr(0, end)));
    if (bit_width(prime) > 64) fail_wide_member(prime);
    primes.push_back(prime.words[0]);
    text.remove_prefix(std::min(text.size(), end + 1));
  }
  return field_of_list(primes);
}

/// The caller's root or shift for the prime with this index. A single number serves all primes.
Uint256 chosen(const FieldData& field, std::size_t index, std::string_view name,
               const std::vector<Uint256>& numbers) {
  if (numbers.size() != 1 && numbers.size() != field.primes.size()) {
    fail(ErrorCode::invalid_value, name, " has ", numbers.size(), " numbers, but must have 1",
         field.primes.size() > 1 ? concat(", or ", field.primes.size(), ": one for each prime") : "");
  }
  return numbers[numbers.size() == 1 ? 0 : index];
}

void check_root(const PrimeData& prime, const Uint256& root, i64 order, bool negacyclic) {
  int bits = 0;
  Uint256 power = prime.modular.reduce(root);
  for (; power != 1 && bits < prime.root_bits; ++bits) power = prime.modular.multiply(power, power);
  if (power == 1 && bits == log2_down(order)) return;
  fail(ErrorCode::invalid_value, "root ", root, " has ",
       power == 1   ? concat("order ", Uint256(1) << bits)
       : power == 0 ? "no order"
                    : "an order that is not a power of two",
       " modulo ", prime.modular.modulus(), ", but must have order ", order,
       negacyclic ? ", twice the length" : "", "; ", prime.root_of(order), " would do");
}

}  // namespace

Uint256 PrimeData::root_of(i64 order) const {
  return modular.power(root, Uint256(1) << (root_bits - log2_down(order)));
}

Uint256 PrimeData::negacyclic_root_of(i64 order) const {
  if (!takes_least_root) return root_of(order);
  std::atomic<u64>& least = (*least_roots)[log2_down(order)];
  if (least == 0) least = Uint256(least_root_like(modular, root_of(order).words[0], order)).words[0];
  return least.load();
}

Uint256 FieldData::largest() const {
  Uint256 most;
  for (const PrimeData& prime : primes) most = std::max(most, prime.modular.modulus());
  return most;
}

std::string FieldData::short_name() const { return is_list ? concat(primes.size(), "-prime") : name; }

std::string FieldData::title(std::size_t index) const {
  const std::string number = primes[index].modular.modulus().to_string();
  return is_list || name == number ? "the prime " + number : name;
}

void FieldData::check_order(std::size_t index, i64 order, std::string_view what) const {
  const PrimeData& prime = primes[index];
  if (order > 0 && is_power_of_two(order) && prime.has_root(order)) return;
  const bool is_near = order > 0 && log2_up(order) < 62 && prime.has_root(order);
  fail(ErrorCode::invalid_value, what, "; ", title(index), " needs a power of two from 1 to 2^",
       prime.root_bits,
       is_near ? concat(", such as ", power_of_two(log2_down(order)), " or ", power_of_two(log2_up(order)))
               : "");
}

void FieldData::check_negacyclic(std::size_t index, i64 length, std::string_view what) const {
  check_order(index, length, what);
  if (log2_down(length) < std::min(primes[index].root_bits, 62)) return;
  fail(ErrorCode::invalid_value, what, ", so a negacyclic transform needs a root of order ",
       Uint256(length) << 1, "; ", title(index), " has roots up to order 2^", primes[index].root_bits);
}

FieldPointer field_named(std::string_view name) {
  // Never destroyed, so that the fields need no owner, and threads that copy them share no counter.
  static const auto& named = *[] {
    std::vector<FieldData> fields;
    for (const Convention& convention : conventions) {
      const Uint256 prime = Uint256::parse(convention.prime);
      fields.push_back({std::string(convention.name),
                        {prime_data(Modular(prime), convention.shift, convention.root, false)},
                        false,
                        bit_width(prime) > 64});
    }
    return new std::vector(std::move(fields));
  }();
  for (const FieldData& field : named) {
    if (field.name == name) return {FieldPointer(), &field};
  }
  if (!name.empty() && name.front() >= '0' && name.front() <= '9') return field_of_numbers(trimmed(name));
  std::string known;
  for (const FieldData& field : named) known += field.name + ", ";
  fail(ErrorCode::invalid_value, "field '", name, "' is unknown; the fields are ", known,
       "a prime, or a list of primes");
}

FieldPointer field_of(const Uint256& prime) {
  if (prime == math::goldilocks_prime) return field_named("goldilocks");
  return std::make_shared<const FieldData>(
      FieldData{prime.to_string(), {checked_prime(prime)}, false, bit_width(prime) > max_word_bits});
}

FieldPointer field_of_list(std::span<const u64> primes) {
  if (primes.empty()) fail(ErrorCode::invalid_value, "the list of primes is empty; give it at least one");
  FieldData field{"", {}, true, false};
  for (const u64 prime : primes) {
    if (bit_width(prime) > max_word_bits) fail_wide_member(prime);
    field.primes.push_back(checked_prime(prime));
    field.name += concat(prime, ',');
  }
  if (primes.size() > 1) field.name.pop_back();
  return std::make_shared<const FieldData>(std::move(field));
}

std::vector<recipe::Prime> transform_primes(const FieldData& field, i64 length, const Roots& roots,
                                            std::string_view what) {
  std::vector<recipe::Prime> primes;
  for (std::size_t index = 0; index < field.primes.size(); ++index) {
    const PrimeData& prime = field.primes[index];
    (field.*(roots.negacyclic ? &FieldData::check_negacyclic : &FieldData::check_order))(index, length, what);
    const i64 order = roots.negacyclic ? 2 * length : length;
    recipe::Prime made{prime.modular.modulus(), 1, roots.shifts ? prime.shift : 1};
    if (!roots.root.empty()) {
      const Uint256 root = chosen(field, index, "root", roots.root);
      check_root(prime, root, order, roots.negacyclic);
      made.root = prime.modular.reduce(root);
    } else {
      made.root = roots.negacyclic ? prime.negacyclic_root_of(order) : prime.root_of(order);
    }
    if (!roots.shift.empty()) {
      const Uint256 shift = chosen(field, index, "shift", roots.shift);
      made.shift = prime.modular.reduce(shift);
      if (made.shift == 0)
        fail(ErrorCode::invalid_value, "shift is ", shift, ", but must not be zero modulo ", made.modulus);
    }
    if (roots.negacyclic) {  // shift root^(2 k + 1) is (shift root) (root^2)^k.
      made.shift = prime.modular.multiply(made.shift, made.root);
      made.root = prime.modular.multiply(made.root, made.root);
    }
    primes.push_back(made);
  }
  return primes;
}

}  // namespace papilio::detail
