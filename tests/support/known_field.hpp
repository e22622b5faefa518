// What a field should be, worked out apart from the library; and how its elements lie in arrays.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "support/array.hpp"
#include "support/modulus.hpp"

namespace papilio::test {

inline constexpr std::array field_names{
    "goldilocks", "goldilocks-plonky2", "babybear", "babybear-risc0", "koalabear", "bn254", "bls12-381"};

class KnownField {
 public:
  /// One of `field_names`.
  KnownField(const char* name);
  KnownField(const PrimeField& field) : KnownField(std::string(field.name).c_str()) {}
  static KnownField of(const Uint256& prime);
  static KnownField of_list(const std::vector<Uint256>& primes);
  /// The integers modulo any number up to 2^64, or a larger prime. It has no roots, and no Field.
  static KnownField modulo(const Uint256& number);

  /// The library's own.
  [[nodiscard]] Field field() const { return Field::named(name_); }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_field() const { return kind_ != Kind::number; }
  [[nodiscard]] bool is_list() const { return kind_ == Kind::list; }
  [[nodiscard]] bool is_wide() const { return wide_; }
  /// Primes in a list, or else 1.
  [[nodiscard]] std::int64_t count() const { return std::ssize(primes_); }

  [[nodiscard]] const Modulus& modulus(std::size_t index = 0) const { return primes_[index].modulus; }
  [[nodiscard]] const Uint256& shift(std::size_t index = 0) const { return primes_[index].shift; }
  /// The least among the primes.
  [[nodiscard]] int two_adicity() const;
  [[nodiscard]] Uint256 root(std::int64_t order, std::size_t index = 0) const;
  /// The default for a negacyclic transform of half this length.
  [[nodiscard]] Uint256 negacyclic_root(std::int64_t order, std::size_t index = 0) const;

  /// The default type of results.
  [[nodiscard]] Type type() const;
  /// Every type that `dtype` may name.
  [[nodiscard]] std::vector<Type> result_types() const;
  /// These add and drop the word axis of a wide field.
  [[nodiscard]] Extents array_shape(Extents elements) const;
  [[nodiscard]] Extents element_shape(const Extents& array) const;
  [[nodiscard]] Array zeros(const Extents& elements, std::optional<Type> dtype = {}) const;

  /// The prime of element `index` of a row-major array of `size` elements.
  [[nodiscard]] std::size_t prime_of(std::int64_t index, std::int64_t size) const {
    return is_list() ? index / (size / count()) : 0;
  }
  /// The residue of element `index`, which may be of any integer type.
  [[nodiscard]] Uint256 read(const Array& x, std::int64_t index, std::size_t prime) const {
    if (wide_ || (x.type() != Type::uint64 && x.type() != Type::uint32)) return read_any(x, index, prime);
    const void* cells = x.bytes().data();
    const std::uint64_t word = x.type() == Type::uint64 ? static_cast<const std::uint64_t*>(cells)[index]
                                                        : static_cast<const std::uint32_t*>(cells)[index];
    return modulus(prime).words() == 1 ? word % modulus(prime).value().words[0] : word;
  }
  /// Stores as many low bits as an element of `x` has.
  void write(Array& x, std::int64_t index, const Uint256& value) const;

 private:
  enum class Kind { named, prime, list, number };
  struct Prime {
    /// `base` to the odd part of the prime less 1 is the root of the greatest order.
    Prime(const Uint256& prime, const Uint256& base);

    Modulus modulus;
    Uint256 shift;
    int two_adicity = 0;
    Uint256 root;
  };

  KnownField(Kind kind, std::string name, bool wide) : kind_(kind), name_(std::move(name)), wide_(wide) {}

  [[nodiscard]] Uint256 read_any(const Array& x, std::int64_t index, std::size_t prime) const;

  Kind kind_;
  std::string name_;
  bool wide_;
  std::vector<Prime> primes_;
};

std::int64_t cells_in(const Extents& shape);

}  // namespace papilio::test
