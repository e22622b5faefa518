// Plans number-theoretic transforms: picks the ring, the direction of the network and its steps.
#include <algorithm>
#include <cstdlib>

#include "base/element.hpp"
#include "base/modular.hpp"
#include "base/walk.hpp"
#include "ntt/passes.hpp"
#include "ring/goldilocks.hpp"

namespace papilio::ntt_planner {
namespace {

using recipe::Ring;

/// Sets the recipe's batch, and says how it lies in memory.
Batch find_batch(recipe::Ntt& ntt, const Problem& problem) {
  const Layout& layout = problem.layout;
  Extents shape = layout.shape();
  ntt.batch = std::max(std::ssize(problem.primes), layout.size() / shape[problem.axis]);
  if (problem.is_list) shape[0] = 1;
  const Walk lines(shape, layout.strides(), Layout(layout.type(), layout.shape()).strides(), problem.axis);
  const i64 stride = layout.strides()[problem.axis];
  const WalkAxis inner = lines.rank > 0 ? lines.axes[lines.densest(2)] : WalkAxis{};
  const i64 columns = inner.extent > 1 && std::abs(inner.from_stride) < std::abs(stride) ? inner.extent : 1;
  ntt.grouped = problem.is_list || lines.rank > 1;
  const bool native = ntt.input_bytes() == problem.result_bytes && !math::is_signed(layout.type());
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

Ring ring_for(std::span<const recipe::Prime> primes, i64 element_bytes, const Machine& machine) {
  if (element_bytes == 4) return Ring::word31;
  if (element_bytes > 8) return machine.kind == Machine::Kind::vectors ? Ring::wide_limbs : Ring::wide_words;
  const Uint256 largest = std::ranges::max(primes, {}, &recipe::Prime::modulus).modulus;
  if (largest == math::goldilocks_prime) return Ring::goldilocks;
  if (bit_width(largest) <= 50 && machine.has_fma) return Ring::float50;
  return bit_width(largest) <= 60 ? Ring::word60 : Ring::word62;
}

std::vector<recipe::Prime> directed_primes(const Problem& problem) {
  std::vector<recipe::Prime> primes = problem.primes;
  if (!problem.inverse) return primes;
  for (recipe::Prime& prime : primes) {
    const Modular field(prime.modulus);
    const Uint256 length = field.reduce(problem.layout.shape()[problem.axis]);
    prime = {prime.modulus, field.inverse(prime.root), field.inverse(prime.shift),
             field.multiply(prime.scale, field.inverse(length))};
  }
  return primes;
}

recipe::Ntt plan(const Problem& problem, const Machine& machine) {
  const i64 n = problem.layout.shape()[problem.axis];
  recipe::Ntt ntt{.network = {.ring = ring_for(problem.primes, problem.result_bytes, machine),
                              .primes = directed_primes(problem)},
                  .input_type = problem.layout.type(),
                  .copies = problem.copies};
  recipe::Network& network = ntt.network;

  // A shift belongs to the coefficients, which are a split's input and a merge's output. With none, either
  // serves, and the input's order picks. Only an extension is sure that its first pass can reverse.
  const bool shifts = std::ranges::any_of(network.primes, [](const auto& prime) { return prime.shift != 1; });
  ntt.merges =
      shifts || problem.extends || problem.copies > 1 ? problem.inverse : problem.in_order == Order::bitrev;
  ntt.reverses_input = n > 2 && (problem.in_order == Order::bitrev) != ntt.merges;
  ntt.reverses_output = n * problem.copies > 2 && (problem.out_order == Order::bitrev) == ntt.merges;

  Batch batch = find_batch(ntt, problem);
  const bool on_vectors = machine.kind == Machine::Kind::vectors;
  const int radix_bits = on_vectors ? 4 : Machine::thread_bits_for(problem.result_bytes);
  const int outer_bits = problem.method == NttMethod::six_step ? log2_down(n) / 2 : 0;
  std::vector<int> radices = recipe::binary_radices(outer_bits, radix_bits);
  batch.middle = radices.size();
  for (const int radix : recipe::binary_radices(log2_down(n) - outer_bits, radix_bits))
    radices.push_back(radix);
  network.add_axis(radices, false, problem.copies);
  if (shifts) network.steps.front().twiddled = math::Twiddled::rest;
  // The second step multiplies all inputs but one already, and its table is short.
  if (problem.inverse) network.steps[network.steps.size() > 1 ? 1 : 0].twiddled = math::Twiddled::all;

  (on_vectors ? arrange_for_vectors : arrange_for_blocks)(ntt, problem, batch, machine);
  return ntt;
}

}  // namespace papilio::ntt_planner
