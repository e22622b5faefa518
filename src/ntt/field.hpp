// Prime fields with their roots of unity and coset shifts.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/modular.hpp"
#include "network/network.hpp"

namespace papilio::detail {

struct PrimeData {
  Modular modular;
  /// The default coset shift of a low-degree extension.
  Uint256 shift;
  /// A root of order 2^`root_bits`, the largest power of two that has one.
  Uint256 root;
  int root_bits;
  /// Whether a negacyclic transform takes the least root of its order, as libraries for homomorphic
  /// encryption do.
  bool takes_least_root;
  /// Those least roots, by log2 of their order, or 0 until a search has found one.
  std::shared_ptr<std::array<std::atomic<u64>, 64>> least_roots =
      std::make_shared<std::array<std::atomic<u64>, 64>>();

  [[nodiscard]] bool has_root(i64 order) const { return log2_up(order) <= root_bits; }
  /// The root of this order, which must be a power of two that has one.
  [[nodiscard]] Uint256 root_of(i64 order) const;
  /// The root of this order that a negacyclic transform takes by default.
  [[nodiscard]] Uint256 negacyclic_root_of(i64 order) const;
};

struct FieldData {
  std::string name;
  std::vector<PrimeData> primes;
  bool is_list = false;
  bool is_wide = false;

  /// For each instruction set of a CPU: what arithmetic on packets needs, which its first use works out.
  struct Packets {
    std::once_flag once;
    Type type{};
    RingId ring{};
    std::vector<std::byte> constants;
  };
  std::shared_ptr<std::array<Packets, 4>> packets = std::make_shared<std::array<Packets, 4>>();

  /// 0 unless it is a list.
  [[nodiscard]] std::size_t list_size() const { return is_list ? primes.size() : 0; }
  [[nodiscard]] Uint256 largest() const;
  /// The name, or the size of a list.
  [[nodiscard]] std::string short_name() const;
  /// For messages: the field's name, or that of one prime of a list.
  [[nodiscard]] std::string title(std::size_t index) const;
  /// Throws unless `order` is a power of two that has a root. `what` says whose order it is.
  void check_order(std::size_t index, i64 order, std::string_view what) const;
  /// Throws unless there is a negacyclic transform of this length.
  void check_negacyclic(std::size_t index, i64 length, std::string_view what) const;
};

using FieldPointer = std::shared_ptr<const FieldData>;

FieldPointer field_named(std::string_view name);
FieldPointer field_of(const Uint256& prime);
FieldPointer field_of_list(std::span<const u64> primes);

/// The roots and shifts that a caller gave: none, one for all primes, or one for each.
struct Roots {
  const std::vector<Uint256>& root;
  const std::vector<Uint256>& shift;
  bool negacyclic = false;
  /// Whether the default shift is the field's, and not 1.
  bool shifts = false;
};

/// Checks the caller's numbers, and gives those of the forward transform of this length for each prime.
std::vector<recipe::Prime> transform_primes(const FieldData& field, i64 length, const Roots& roots,
                                            std::string_view what);

}  // namespace papilio::detail
