// Plans number-theoretic transforms.
#include "ntt/planner.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/fail.hpp"
#include "math/element.hpp"

namespace papilio::ntt_planner {
namespace {

using recipe::Machine;
using recipe::Pass;

/// The widest radix that needs only shifts inside.
constexpr int radix_bits = 4;
/// Steps in a pass over strided points. More would leave too few columns for whole cache lines.
constexpr std::size_t strided_steps = 2;
/// log2 of the points in a GPU block. Four such blocks share a multiprocessor, and hide each other's loads.
constexpr int block_bits = 12;
/// A tile that the CPU gathers takes one part in this many of L2. Longer rows stream better.
constexpr i64 gathered_share_of_cache = 8;
/// What two chained passes hand over at a time takes at most one part in this many of a GPU's L2.
constexpr i64 chained_share_of_cache = 6;

void check(const Problem& problem) {
  const Type type = problem.layout.type();
  if (!math::is_integer(type)) {
    fail(ErrorCode::invalid_type, "the input is ", type, "; a number-theoretic transform takes integers");
  }
  const i64 n = problem.layout.shape()[problem.axis];
  const int most = problem.field->root_bits;
  if (!is_power_of_two(n) || n > power_of_two(most)) {
    std::string near;
    if (n > 0 && n < power_of_two(most)) {
      near = concat(", such as ", power_of_two(log2_down(n)), " or ", power_of_two(log2_up(n)));
    }
    fail(ErrorCode::invalid_value, "axis ", problem.axis, " has length ", n, "; ", problem.field->name,
         " needs a power of two from 1 to 2^", most, near);
  }
}

/// The last pass takes `last_steps`, and the others `outer_steps` each, from the end.
std::vector<Pass> cut_passes(std::size_t steps, std::size_t last_steps,
                             std::size_t outer_steps = strided_steps) {
  std::vector<Pass> passes;
  std::size_t count = std::min(steps, last_steps);
  do {
    steps -= count;
    passes.insert(passes.begin(), {steps, count});
    count = std::min(steps, outer_steps);
  } while (steps > 0);
  return passes;
}

/// Whether neighbouring transforms lie closer together than the points of one, and fill a vector.
bool batch_is_inner(const Problem& problem, i64 lanes) {
  const Layout& layout = problem.layout;
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape()[axis] >= lanes &&
        std::abs(layout.strides()[axis]) < std::abs(layout.strides()[problem.axis])) {
      return true;
    }
  }
  return false;
}

void arrange_for_vectors(recipe::Ntt& ntt, const Problem& problem, const Machine& machine) {
  recipe::Network& network = ntt.network;
  const i64 point_bytes = recipe::point_bytes(network.ring);
  const i64 lanes = machine.vector_bytes / point_bytes;
  // Within one transform, the last step transposes a block of radix x lanes points.
  ntt.across = network.points < (lanes << radix_bits) || batch_is_inner(problem, lanes);

  const i64 resident = machine.cache_bytes / 2 / point_bytes / (ntt.across ? 2 * lanes : 1);
  const std::size_t last_steps =
      network.points <= resident ? network.steps.size() : std::max(2, log2_down(resident) / radix_bits);
  // A single step runs on the array itself, if that is dense. Otherwise two share the cost of gathering.
  const bool dense =
      !ntt.across && ntt.input_type == Type::uint64 && problem.layout.strides()[problem.axis] == 1;
  network.passes = cut_passes(network.steps.size(), last_steps, dense ? 1 : strided_steps);
  for (Pass& pass : network.passes) {
    const i64 side_by_side = ntt.across ? round_up(ntt.batch, lanes) : network.stride_of(pass);
    const i64 fit = power_of_two(log2_down(machine.cache_bytes / gathered_share_of_cache)) / point_bytes;
    pass.width = std::min(side_by_side, std::max(2 * lanes, fit / network.length_of(pass)));
  }
}

void arrange_for_blocks(recipe::Ntt& ntt, const Machine& machine) {
  recipe::Network& network = ntt.network;
  const int bits = std::min(block_bits, machine.block_bits(recipe::point_bytes(network.ring)));
  const std::size_t steps = network.steps.size();
  // Passes of equal work overlap their arithmetic with their memory traffic best, so the last takes a third
  // step only to save a pass. One that reverses needs its other rows, to write whole cache lines.
  std::size_t last_steps = strided_steps;
  if (network.points <= power_of_two(bits)) {
    last_steps = steps;
  } else if (steps % 2 != 0 && bits >= 3 * radix_bits && (ntt.merges || !ntt.reverses)) {
    last_steps = 3;
  }
  network.passes = cut_passes(steps, last_steps);
  for (Pass& pass : network.passes) pass.width = power_of_two(bits) / network.length_of(pass);

  // The innermost two passes work on the same runs of points, unless a reversal spreads the last one's.
  const std::size_t passes = network.passes.size();
  if (!machine.blocks_progress || passes < 2 || (ntt.reverses && !ntt.merges && passes > 2)) return;
  Pass& outer = network.passes[passes - 2];
  const i64 point_bytes = recipe::point_bytes(network.ring);
  const i64 run_bytes = network.length_of(outer) * network.stride_of(outer) * point_bytes;
  outer.chained = run_bytes <= machine.cache_bytes / chained_share_of_cache &&
                  ntt.batch * network.points * point_bytes > machine.cache_bytes;
}

}  // namespace

recipe::Ntt plan(const Problem& problem, const Machine& machine) {
  check(problem);
  const detail::FieldData& field = *problem.field;
  const i64 n = problem.layout.shape()[problem.axis];
  recipe::Ntt ntt{.network = {.ring = recipe::Ring::goldilocks},
                  .input_type = problem.layout.type(),
                  .batch = std::max<i64>(1, problem.layout.size() / n),
                  .merges = problem.in_order == Order::bitrev,
                  .reverses = problem.in_order == problem.out_order && n > 2};
  recipe::Network& network = ntt.network;
  network.add_axis(recipe::binary_radices(log2_down(n), radix_bits), false);
  network.root = power_mod(field.root, power_of_two(field.root_bits) / n, field.prime);
  if (problem.inverse && n > 1) {
    network.root = inverse_mod(network.root, field.prime);
    network.scale = inverse_mod(n, field.prime);
    // The second step multiplies all inputs but one already, and its table is short.
    network.steps[network.steps.size() > 1 ? 1 : 0].twiddled = math::Twiddled::all;
  }
  if (machine.kind == Machine::Kind::vectors) {
    arrange_for_vectors(ntt, problem, machine);
  } else {
    arrange_for_blocks(ntt, machine);
  }
  return ntt;
}

}  // namespace papilio::ntt_planner
