// Plans number-theoretic transforms: picks the ring, the direction of the network and its steps.
#include "ntt/planner.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/element.hpp"
#include "base/fail.hpp"
#include "base/modular.hpp"
#include "base/walk.hpp"

namespace papilio::ntt_planner {
namespace {

/// Sets the recipe's batch, and says how it lies in memory.
Batch find_batch(recipe::Ntt& ntt, const Direction& direction) {
  const Layout& layout = direction.layout;
  Extents shape = layout.shape();
  ntt.batch = std::max(std::ssize(direction.primes), layout.size() / shape[direction.axis]);
  if (direction.is_list) shape[0] = 1;
  const Walk lines(shape, layout.strides(), Layout(layout.type(), layout.shape()).strides(), direction.axis);
  const i64 stride = layout.strides()[direction.axis];
  const WalkAxis inner = lines.rank > 0 ? lines.axes[lines.densest(2)] : WalkAxis{};
  const i64 columns = inner.extent > 1 && std::abs(inner.from_stride) < std::abs(stride) ? inner.extent : 1;
  ntt.grouped = direction.is_list || lines.rank > 1;
  return {columns};
}

bool has_shift(const recipe::Network& network) {
  return std::ranges::any_of(network.primes, [](const auto& prime) { return prime.shift != 1; });
}

/// The numbers of the inverse of a transform of this length. Its root's inverse is a power of the root, and
/// 1 / n is p - (p - 1) / n, so only a shift takes a long power.
recipe::Prime inverse_of(const recipe::Prime& prime, i64 length) {
  const Modular field(prime.modulus);
  const Uint256 reciprocal = prime.modulus - ((prime.modulus - 1) >> log2_down(length));
  return {prime.modulus, field.power(prime.root, length - 1), field.inverse(prime.shift),
          field.multiply(prime.scale, reciprocal)};
}

}  // namespace

void add_steps(recipe::Ntt& ntt, std::span<const int> radices, const Direction& direction) {
  const auto add = [&](recipe::Network& network, i64 copies, bool is_inverse) {
    network.add_axis(radices, false, copies);
    if (has_shift(network) || (direction.interpolates && !is_inverse))
      network.steps.front().twiddled = math::Twiddled::rest;
    // An inverse's factor 1 / n goes into the twiddles of the second step, which multiplies all inputs but
    // one already, and has a short table.
    if (is_inverse) network.steps[network.steps.size() > 1 ? 1 : 0].twiddled = math::Twiddled::all;
  };
  add(ntt.network, direction.copies, direction.inverse);
  if (ntt.inverse) add(*ntt.inverse, 1, true);
}

RingId ring_for(std::span<const recipe::Prime> primes, i64 element_bytes, const Machine& machine) {
  const Uint256 largest = std::ranges::max(primes, {}, &recipe::Prime::modulus).modulus;
  const math::FieldNeeds needs{bit_width(largest), largest.words[0], machine.kind == Machine::Kind::vectors,
                               machine.has_fast_doubles};
  for (int index = 0; index < math::Rings::size; ++index) {
    bool serves = false;
    math::with_ring(RingId{index}, [&]<class Entry>(Entry /*entry*/) {
      if constexpr (Entry::is_field) {
        serves = Entry::point_bytes == element_bytes && (machine.has_ifma || !Entry::needs_ifma) &&
                 Entry::serves(needs);
      }
    });
    if (serves) return RingId{index};
  }
  fail(ErrorCode::invalid_value, "no ring holds the prime ", largest, " in ", element_bytes, " bytes");
}

std::vector<recipe::Prime> directed_primes(const Direction& direction) {
  std::vector<recipe::Prime> primes = direction.primes;
  if (!direction.inverse) return primes;
  for (recipe::Prime& prime : primes) prime = inverse_of(prime, direction.layout.shape()[direction.axis]);
  return primes;
}

recipe::Ntt plan(const Direction& direction, const Machine& machine) {
  const i64 n = direction.layout.shape()[direction.axis];
  recipe::Ntt ntt{.network = {.ring = ring_for(direction.primes, direction.result_bytes, machine),
                              .primes = directed_primes(direction)},
                  .input_type = direction.layout.type(),
                  .copies = direction.copies};
  if (direction.interpolates) {
    ntt.inverse = {.ring = ntt.network.ring};
    for (const recipe::Prime& prime : direction.primes) {
      const Uint256 root = Modular(prime.modulus).power(prime.root, direction.copies);
      ntt.inverse->primes.push_back(inverse_of({prime.modulus, root}, n));
    }
  }
  if (direction.multiplies) {
    ntt.inverse = {.ring = ntt.network.ring};
    for (const recipe::Prime& prime : direction.primes) ntt.inverse->primes.push_back(inverse_of(prime, n));
  }

  // A shift multiplies the coefficients, which are the input of splits and the output of merges. So with a
  // shift, the forward transform splits and the inverse merges. With none, either serves, and the orders
  // pick: a CPU reverses long rows best as it reads them. An extension keeps the first rule: it is never in
  // place, so its first pass can always reverse.
  const bool on_vectors = machine.kind == Machine::Kind::vectors;
  const Batch batch = find_batch(ntt, direction);
  const bool has_long_rows = on_vectors && batch.columns * direction.result_bytes >= machine.vector_bytes;
  ntt.merges =
      has_shift(ntt.network) || direction.extends || direction.copies > 1
          ? direction.inverse
          : direction.in_order == Order::bitrev || (has_long_rows && direction.out_order == Order::natural);
  ntt.reverses_input =
      n > 2 && (direction.in_order == Order::bitrev) != (ntt.merges || direction.interpolates);
  ntt.reverses_output = n * direction.copies > 2 && (direction.out_order == Order::bitrev) == ntt.merges;

  (on_vectors ? arrange_for_vectors : arrange_for_blocks)(ntt, direction, batch, machine);
  if (ntt.inverse && ntt.inverse->passes.empty()) ntt.inverse->passes = ntt.network.passes;
  return ntt;
}

}  // namespace papilio::ntt_planner
