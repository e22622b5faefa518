// Guarded transforms, extensions and products in any field, checked against the oracles.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "conformance/checks.hpp"
#include "support/arithmetic_oracle.hpp"
#include "support/field_data.hpp"
#include "support/ntt_oracle.hpp"

namespace papilio::test {

inline constexpr std::array every_wrap{Wrap::none, Wrap::cyclic, Wrap::negacyclic};

/// A field for each kind of arithmetic, with roots of order 2^22: Goldilocks, BabyBear, the greatest primes
/// under 2^50, 2^60 and 2^62, and BN254. `index` wraps around.
const KnownField& field_of_kind(int index);
inline constexpr int kind_count = 6;
/// Three primes, of 30, 60 and 50 bits.
const KnownField& mixed_list();
/// Four primes, of 40, 30, 60 and 29 bits, so that those which take the same arithmetic are not neighbours.
const KnownField& interleaved_list();
/// Modulo 2^255 - 19, which has no root of order 8.
const KnownField& curve25519_field();

/// The kinds, and after them the mixed list. `index` wraps around.
const KnownField& field_or_list(int index);

/// `scaled`, and a sixteenth of that in a wide field, where the library and the oracles take as much longer.
std::int64_t affordable(const KnownField& field, std::int64_t usual, std::int64_t reduced);

/// The options are NttOptions', with the orders of the forward transform.
struct NttCall {
  KnownField field = goldilocks;
  int axis = -1;
  std::vector<Uint256> root{};
  std::vector<Uint256> shift{};
  bool negacyclic = false;
  Order in_order = Order::natural;
  Order out_order = Order::natural;
  NttMethod method = NttMethod::automatic;
  std::optional<Type> dtype{};
  bool inverse = false;
  bool in_place = false;
  Placement placement{};

  [[nodiscard]] NttOptions options() const;
  [[nodiscard]] NttPlan plan(const Device& device, const Layout& layout) const {
    return {device, layout, options()};
  }
  [[nodiscard]] Array expected(const Array& x) const;
};

/// Plans one direction and runs it. Throws if a separate input or a guard zone is written.
Array run_ntt(const Array& x, const NttCall& call = {});

/// The call turns `x` into `expected`, or into what the textbook transform gives.
testing::AssertionResult transforms(const Array& x, const Array& expected, const NttCall& call);
testing::AssertionResult transforms(const Array& x, const NttCall& call = {});
/// The call gives the residues of `result`, from the input that the textbook says it takes.
testing::AssertionResult transforms_into(const Array& result, const NttCall& call);
/// The result is canonical and obeys Horner's rule. It takes linear time.
testing::AssertionResult transforms_at_samples(const Array& x, const NttCall& call);

struct LdeCall {
  KnownField field = goldilocks;
  std::int64_t blowup = 2;
  int axis = -1;
  std::vector<Uint256> root{};
  std::vector<Uint256> shift{};
  Order in_order = Order::natural;
  Order out_order = Order::natural;
  std::optional<Type> dtype{};
  Coefficients coefficients = Coefficients::unused;
  Placement placement{};

  [[nodiscard]] LdeOptions options() const;
  [[nodiscard]] LdePlan plan(const Device& device, const Layout& layout) const {
    return {device, layout, blowup, options()};
  }
  [[nodiscard]] Array expected(const Array& x) const { return textbook_lde(field, x, blowup, options()); }
};

testing::AssertionResult extends(const Array& x, const LdeCall& call = {});
/// As `transforms_at_samples`. Coefficients that are written are all checked.
testing::AssertionResult extends_at_samples(const Array& x, const LdeCall& call);

struct PolymulCall {
  KnownField modulus;
  PolymulOptions options{};
  /// By a Multiplier, and not a plan.
  bool prepared = false;
  Placement placement{};

  [[nodiscard]] PolymulPlan plan(const Device& device, const Layout& a, const Layout& b) const;
  [[nodiscard]] Multiplier multiplier(const Device& device, const Layout& a, const View<const void>& b) const;
  [[nodiscard]] Array expected(const Array& a, const Array& b) const {
    return exact_polymul(modulus, a, b, options);
  }
};

testing::AssertionResult multiplies(const Array& a, const Array& b, const PolymulCall& call);
/// A plan is given the same view twice.
testing::AssertionResult squares(const Array& a, const PolymulCall& call);

/// The last two bits of `index` pick the orders.
template <class Call>
void set_orders(Call& call, int index) {
  call.in_order = index % 4 < 2 ? Order::natural : Order::bitrev;
  call.out_order = index % 2 == 0 ? Order::natural : Order::bitrev;
}

/// One root of this order for each prime, and seldom the default one.
std::vector<Uint256> draw_roots(const KnownField& field, std::int64_t order, Random& random);
/// One shift, or one for each prime. They are not reduced.
std::vector<Uint256> draw_shifts(const KnownField& field, Random& random);
/// Draws the direction, the root, the shift, and whether the call is negacyclic and in place.
void draw_variant(NttCall& call, std::int64_t length, Random& random);

/// A shape of about `cells` elements or fewer that has `length` on some axis, which is returned as a caller
/// might give it. A list has its own axis first.
std::pair<Extents, int> draw_shape(const KnownField& field, std::int64_t length, std::int64_t cells,
                                   Random& random);

/// The parameter picks a case, and seeds the choices that the case leaves open.
class Seeded : public testing::TestWithParam<int> {
 protected:
  Random random{static_cast<std::uint64_t>(GetParam())};
};

/// A dense copy on the host.
Array downloaded(const View<const void>& x);

}  // namespace papilio::test
