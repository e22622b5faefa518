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
  const bool native = ntt.input_bytes() == direction.result_bytes && !math::is_signed(layout.type());
  return {columns, native && stride == columns, 0};
}

}  // namespace

void cut_passes(recipe::Network& network, std::size_t begin, std::size_t end, std::size_t last_steps,
                std::size_t outer_steps) {
  const auto before = std::ssize(network.passes);
  for (std::size_t count = last_steps; end > begin; count = outer_steps) {
    count = std::min(count, end - begin);
    end -= count;
    network.passes.insert(network.passes.begin() + before, {end, count});
  }
}

RingId ring_for(std::span<const recipe::Prime> primes, i64 element_bytes, const Machine& machine) {
  const Uint256 largest = std::ranges::max(primes, {}, &recipe::Prime::modulus).modulus;
  const math::FieldNeeds needs{bit_width(largest), largest.words[0], machine.kind == Machine::Kind::vectors,
                               machine.has_fma};
  for (int index = 0; index < math::Rings::size; ++index) {
    bool serves = false;
    math::with_ring(RingId{index}, [&]<class Entry>(Entry /*entry*/) {
      if constexpr (Entry::is_field) serves = Entry::point_bytes == element_bytes && Entry::serves(needs);
    });
    if (serves) return RingId{index};
  }
  fail(ErrorCode::invalid_value, "no ring holds the prime ", largest, " in ", element_bytes, " bytes");
}

std::vector<recipe::Prime> directed_primes(const Direction& direction) {
  std::vector<recipe::Prime> primes = direction.primes;
  if (!direction.inverse) return primes;
  for (recipe::Prime& prime : primes) {
    const Modular field(prime.modulus);
    const Uint256 length = field.reduce(direction.layout.shape()[direction.axis]);
    prime = {prime.modulus, field.inverse(prime.root), field.inverse(prime.shift),
             field.multiply(prime.scale, field.inverse(length))};
  }
  return primes;
}

recipe::Ntt plan(const Direction& direction, const Machine& machine) {
  const i64 n = direction.layout.shape()[direction.axis];
  recipe::Ntt ntt{.network = {.ring = ring_for(direction.primes, direction.result_bytes, machine),
                              .primes = directed_primes(direction)},
                  .input_type = direction.layout.type(),
                  .copies = direction.copies};
  recipe::Network& network = ntt.network;

  // A shift multiplies the coefficients, which are the input of splits and the output of merges. So with a
  // shift, the forward transform splits and the inverse merges. With none, either serves, and the input's
  // order picks. An extension keeps the first rule: it is never in place, so its first pass can always
  // reverse.
  const bool shifts = std::ranges::any_of(network.primes, [](const auto& prime) { return prime.shift != 1; });
  ntt.merges = shifts || direction.extends || direction.copies > 1 ? direction.inverse
                                                                   : direction.in_order == Order::bitrev;
  ntt.reverses_input = n > 2 && (direction.in_order == Order::bitrev) != ntt.merges;
  ntt.reverses_output = n * direction.copies > 2 && (direction.out_order == Order::bitrev) == ntt.merges;

  Batch batch = find_batch(ntt, direction);
  const bool on_vectors = machine.kind == Machine::Kind::vectors;
  const int radix_bits = on_vectors ? 4 : Machine::thread_bits_for(direction.result_bytes);
  const int outer_bits = direction.method == NttMethod::six_step ? log2_down(n) / 2 : 0;
  std::vector<int> radices = recipe::binary_radices(outer_bits, radix_bits);
  batch.middle = radices.size();
  for (const int radix : recipe::binary_radices(log2_down(n) - outer_bits, radix_bits))
    radices.push_back(radix);
  network.add_axis(radices, false, direction.copies);
  if (shifts) network.steps.front().twiddled = math::Twiddled::rest;
  // An inverse's factor 1 / n goes into the twiddles of the second step, which multiplies all inputs but one
  // already, and has a short table.
  if (direction.inverse) network.steps[network.steps.size() > 1 ? 1 : 0].twiddled = math::Twiddled::all;

  (on_vectors ? arrange_for_vectors : arrange_for_blocks)(ntt, direction, batch, machine);
  return ntt;
}

}  // namespace papilio::ntt_planner
