// Prime fields, their roots of unity, and arithmetic on arrays of their elements.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "papilio/array.hpp"

namespace papilio {

namespace detail {
struct FieldData;
[[noreturn]] PAPILIO_API void refuse_negative(std::int64_t value);
}  // namespace detail

/// A modulus, a root, a shift or an exponent.
struct PAPILIO_API Uint256 {
  /// Least significant first.
  std::array<std::uint64_t, 4> words{};

  constexpr Uint256(std::uint64_t value = 0) : words{value} {}
  /// Refuses a negative number.
  template <std::signed_integral Integer>
    requires(sizeof(Integer) <= sizeof(std::uint64_t))
  constexpr Uint256(Integer value) : words{static_cast<std::uint64_t>(value)} {
    if (value < 0) detail::refuse_negative(value);
  }
  constexpr explicit Uint256(const std::array<std::uint64_t, 4>& all) : words(all) {}

  /// Decimal digits, or hexadecimal ones after "0x".
  static Uint256 parse(std::string_view text);
  /// In decimal.
  [[nodiscard]] std::string to_string() const;

  friend bool operator==(const Uint256&, const Uint256&) = default;
};

/// A prime with a convention for its roots of unity, or a list of primes: one for each index of an array's
/// first axis. It is immutable and cheap to copy.
///
/// An input of any integer type stands for its residue, and results are canonical. They are uint32 for primes
/// under 2^31, and else uint64. A plan's `dtype`, or the type of `out` in the arithmetic below, may also be
/// uint64 in place of uint32, or a signed type of either size that holds every residue. In a wide field each
/// element, of inputs too, is a last axis of four little-endian uint64, which `axis` options do not count.
class PAPILIO_API Field {
 public:
  /// "goldilocks", "goldilocks-plonky2", "babybear", "babybear-risc0", "koalabear", "bn254" or "bls12-381";
  /// a prime, as Uint256::parse reads it; or a list, in which commas part the primes and may follow the last.
  static Field named(std::string_view name);
  /// Any prime under 2^255. From 2^62 on the field is wide, except that Goldilocks' prime means "goldilocks".
  static Field of(const Uint256& prime);
  /// Primes under 2^62.
  static Field of_list(std::span<const std::uint64_t> primes);

  /// `named` takes it back.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_wide() const noexcept;
  /// The number of primes in a list, or else 0.
  [[nodiscard]] std::size_t list_size() const noexcept;

  /// `index` picks a prime of a list.
  [[nodiscard]] Uint256 modulus(std::size_t index = 0) const;
  /// The default shift of a low-degree extension.
  [[nodiscard]] Uint256 shift(std::size_t index = 0) const;
  /// The default root of a cyclic transform of length `order`.
  [[nodiscard]] Uint256 root_of_unity(std::int64_t order, std::size_t index = 0) const;
  /// The default root of a negacyclic transform of this length. Its order is twice that.
  [[nodiscard]] Uint256 negacyclic_root(std::int64_t length, std::size_t index = 0) const;

  /// The default type and the shape of `out`, for the arithmetic below: on one input; on two or three,
  /// which broadcast as in NumPy; for `pow` with an array of exponents; for `dot`; and for `powers`.
  [[nodiscard]] Layout result_layout(const Layout& a) const;
  [[nodiscard]] Layout result_layout(const Layout& a, const Layout& b) const;
  [[nodiscard]] Layout result_layout(const Layout& a, const Layout& b, const Layout& c) const;
  [[nodiscard]] Layout power_layout(const Layout& a, const Layout& exponents) const;
  [[nodiscard]] Layout dot_layout(const Layout& a, const Layout& b, int axis = -1) const;
  [[nodiscard]] Layout powers_layout(const Layout& x, std::int64_t n) const;

  /// Each runs on `device`. On a GPU it only enqueues work, unless it may invert a zero or an array is on the
  /// host. `out` may be an input itself; any other overlap is refused.
  void add(const Device& device, const View<const void>& a, const View<const void>& b, const View<void>& out,
           const RunOptions& options = {}) const;
  void sub(const Device& device, const View<const void>& a, const View<const void>& b, const View<void>& out,
           const RunOptions& options = {}) const;
  void mul(const Device& device, const View<const void>& a, const View<const void>& b, const View<void>& out,
           const RunOptions& options = {}) const;
  /// a b + c.
  void mul_add(const Device& device, const View<const void>& a, const View<const void>& b,
               const View<const void>& c, const View<void>& out, const RunOptions& options = {}) const;
  /// Exponents are plain integers, in wide fields too. A negative one inverts, and 0^0 is 1.
  void pow(const Device& device, const View<const void>& a, const View<const void>& exponents,
           const View<void>& out, const RunOptions& options = {}) const;
  /// One exponent for all, which cannot be negative.
  void pow(const Device& device, const View<const void>& a, const Uint256& exponent, const View<void>& out,
           const RunOptions& options = {}) const;
  /// Inverting a zero is an error, here and in `pow`. `out` then holds 0 there, and the other results.
  void inv(const Device& device, const View<const void>& a, const View<void>& out,
           const RunOptions& options = {}) const;

  /// Sums a b along one axis of the shape that they broadcast to, which the result lacks. That cannot be the
  /// axis of a list's primes. An empty sum is 0. `out` must not overlap an input, here and in `powers`.
  void dot(const Device& device, const View<const void>& a, const View<const void>& b, int axis,
           const View<void>& out, const RunOptions& options = {}) const;
  /// 1, x, ..., x^(n - 1) for each element of x, along a new last axis. With a list of primes, an x of rank 0
  /// serves them all.
  void powers(const Device& device, const View<const void>& x, std::int64_t n, const View<void>& out,
              const RunOptions& options = {}) const;

 private:
  friend struct detail::Access;
  Field() = default;
  std::shared_ptr<const detail::FieldData> data_;
};

}  // namespace papilio
