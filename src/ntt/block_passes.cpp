// Cuts the steps of a number-theoretic transform into passes for a GPU.
#include <algorithm>
#include <utility>

#include "ntt/planner.hpp"

namespace papilio::ntt_planner {
namespace {

using recipe::Pass;

/// log2 of the threads in a block. Several such blocks share a multiprocessor, and hide each other's loads.
constexpr int block_thread_bits = 8;
constexpr int wide_thread_bits = 7;
/// The steps in a pass over strided points. More would leave a tile too few columns to fill cache lines.
constexpr std::size_t strided_steps = 2;
/// A tile's rows should cover this many bytes.
constexpr i64 covered_bytes = 128;
/// A thread keeps to one column of a matrix only while a tile has no more of them than a warp has threads.
constexpr i64 max_columns = 32;
constexpr i64 min_columns = 4;
/// The points that two chained passes hand over at a time take at most one part in this many of L2.
constexpr i64 chained_share_of_cache = 6;

/// The size of a GPU's blocks for one ring.
struct Blocks {
  i64 point_bytes;
  /// log2 of the points that a thread holds in registers.
  int radix_bits;
  /// log2 of the points in a block, and of the most that it can hold.
  int bits;
  int max_bits;
  /// Bailey's six-step method takes n points as a matrix of about sqrt(n) by sqrt(n), and transforms its
  /// columns and then its rows. This is the first step of the rows. For other methods it is 0.
  std::size_t middle;
};

/// Appends passes for steps [begin, end). The last takes `last_steps`, and the others `outer_steps` each,
/// counted from the end. Steps 0 to 5 with 3 and 2 become the passes {0}, {1, 2} and {3, 4, 5}.
void cut_passes(recipe::Network& network, std::size_t begin, std::size_t end, std::size_t last_steps,
                std::size_t outer_steps) {
  const auto before = std::ssize(network.passes);
  for (std::size_t count = last_steps; end > begin; count = outer_steps) {
    count = std::min(count, end - begin);
    end -= count;
    network.passes.insert(network.passes.begin() + before, {end, count});
  }
}

/// Whether a pass's transforms have fewer points than a thread holds.
bool is_short(const recipe::Network& network, const Pass& pass, const Blocks& blocks) {
  return network.length_of(pass) < power_of_two(blocks.radix_bits);
}

/// Lengthens each short pass. It takes all steps of the next pass if that leaves a tile enough columns, and
/// else one of them. The pass that starts at `middle` gives up none.
void lengthen_passes(recipe::Network& network, std::size_t middle, const Blocks& blocks) {
  std::vector<Pass>& passes = network.passes;
  for (std::size_t index = 0; index + 1 < passes.size(); ++index) {
    Pass& next = passes[index + 1];
    if (!is_short(network, passes[index], blocks) || next.count == 1 || next.first == middle) continue;
    const i64 width = power_of_two(blocks.bits) / network.length_of(next) / network.length_of(passes[index]);
    const std::size_t taken = width >= min_columns ? next.count : 1;
    passes[index].count += taken;
    next = {next.first + taken, next.count - taken};
    if (next.count == 0) passes.erase(passes.begin() + static_cast<i64>(index) + 1);
  }
}

/// Cuts the passes for a batch whose lines are transformed one by one.
void cut_lines(recipe::Ntt& ntt, const Blocks& blocks) {
  recipe::Network& network = ntt.network;
  const std::size_t steps = network.steps.size();
  const i64 tile = power_of_two(blocks.bits);
  const std::size_t middle = network.points / ntt.copies > tile ? blocks.middle : 0;
  cut_passes(network, 0, middle, strided_steps, strided_steps);

  // Passes of equal work overlap their arithmetic with their memory traffic best, so the last takes one more
  // step only to save a pass. A pass that reverses takes no more: its tile must hold several transforms, to
  // write whole cache lines.
  const bool reverses = ntt.reverses_inner_end() || (ntt.inverse && ntt.reverses_input);
  std::size_t last_steps = strided_steps;
  if (network.length_of({middle, steps - middle}) <= tile) {
    last_steps = steps;
  } else if ((steps - middle) % last_steps == 1 && !reverses && blocks.point_bytes <= 8 &&
             blocks.bits >= static_cast<int>(last_steps + 1) * blocks.radix_bits) {
    ++last_steps;
  }
  cut_passes(network, middle, steps, last_steps, strided_steps);
  if (middle == 0 && network.passes.size() > 2) lengthen_passes(network, middle, blocks);
  for (Pass& pass : network.passes) pass.width = tile / network.length_of(pass);
}

/// Cuts the passes for the columns of a row-major matrix. Returns false, and leaves no passes, if one would
/// be too short to fill a thread's registers.
///
/// Rows that are not whole 32-byte sectors are slower than the same batch as lines, because the last pass
/// then writes parts of sectors.
bool cut_matrix(recipe::Ntt& ntt, const Blocks& blocks) {
  recipe::Network& network = ntt.network;
  cut_passes(network, 0, blocks.middle, strided_steps, strided_steps);
  cut_passes(network, blocks.middle, network.steps.size(), strided_steps, strided_steps);
  std::vector<Pass>& passes = network.passes;
  lengthen_passes(network, blocks.middle, blocks);
  for (Pass& pass : passes)
    pass.width = std::min(max_columns, power_of_two(blocks.bits) / network.length_of(pass));
  if (std::ranges::none_of(passes, [&](const Pass& pass) { return is_short(network, pass, blocks); }))
    return true;
  passes.clear();
  return false;
}

/// Chains the innermost two passes where that pays: they share a launch and meet in L2, which saves a trip
/// through memory for a batch that outgrows it. They must work on the same runs of points, and a reversal
/// spreads those of the last pass. Chaining the pass that reverses gains under 3% on an H100.
void chain(const recipe::Ntt& ntt, recipe::Network& network, bool reverses, const Blocks& blocks,
           const Machine& machine) {
  const std::size_t passes = network.passes.size();
  if (!machine.blocks_progress || passes < (ntt.fuses ? 3 : 2) || is_wide(network.ring)) return;
  if (reverses && ntt.columns == 1 && (passes > 2 || ntt.copies > 1)) return;
  Pass& outer = network.passes[passes - 2];
  const Pass& inner = network.passes.back();
  const i64 tile = network.length_of(outer) * outer.width;
  const i64 run = network.length_of(outer) * network.stride_of(outer);
  outer.chained = tile == network.length_of(inner) * inner.width && run >= tile &&
                  run * ntt.columns * blocks.point_bytes <= machine.cache_bytes / chained_share_of_cache &&
                  ntt.batch * network.points * blocks.point_bytes > machine.cache_bytes;
}

/// Doubling a block fills more of each cache line. The two passes of a chain must keep to one size.
void widen(recipe::Network& network, i64 columns, const Blocks& blocks) {
  bool follows_chain = false;
  for (Pass& pass : network.passes) {
    const i64 widest =
        std::min({columns > 1 ? max_columns : network.stride_of(pass), covered_bytes / blocks.point_bytes,
                  power_of_two(blocks.max_bits) / network.length_of(pass)});
    if (!std::exchange(follows_chain, pass.chained) && !pass.chained && 2 * pass.width <= widest)
      pass.width *= 2;
  }
}

}  // namespace

void arrange_for_blocks(recipe::Ntt& ntt, const Direction& direction, const Batch& batch,
                        const Machine& machine) {
  recipe::Network& network = ntt.network;
  Blocks blocks{};
  blocks.point_bytes = point_bytes_of(network.ring);
  blocks.radix_bits = Machine::thread_bits_for(blocks.point_bytes);
  blocks.max_bits = machine.block_bits(blocks.point_bytes);
  blocks.bits = std::min((is_wide(network.ring) ? wide_thread_bits : block_thread_bits) + blocks.radix_bits,
                         blocks.max_bits);
  const int bits = log2_down(direction.layout.shape()[direction.axis]);
  const int outer_bits = direction.method == NttMethod::six_step ? bits / 2 : 0;
  std::vector<int> radices = recipe::binary_radices(outer_bits, blocks.radix_bits);
  blocks.middle = radices.size();
  for (const int radix : recipe::binary_radices(bits - outer_bits, blocks.radix_bits))
    radices.push_back(radix);
  // An odd number of full steps leaves one by itself, which is too little work for a trip of small words.
  // With one step halved, the two innermost passes are short enough to chain.
  if (direction.interpolates && batch.columns > 1 && blocks.point_bytes == 4 && blocks.middle == 0 &&
      bits % (2 * blocks.radix_bits) == blocks.radix_bits && radices.size() > 3) {
    const int half = 1 << (blocks.radix_bits / 2);
    radices.insert(radices.end() - 1, half);
    radices[radices.size() - 4] = half;
  }
  add_steps(ntt, radices, direction);

  if (batch.columns > 1 && cut_matrix(ntt, blocks)) {
    ntt.columns = batch.columns;
  } else {
    cut_lines(ntt, blocks);
  }
  // A block of an extension's outermost pass must hold the same points of each coset.
  const Pass& outermost = network.passes.front();
  const bool has_parts = network.passes.size() > 1 && network.stride_of(outermost) >= outermost.width;
  // Wide elements leave no registers for a second tile.
  ntt.fuses = machine.blocks_progress && !is_wide(network.ring) &&
              (direction.multiplies || (direction.interpolates && has_parts));
  if (ntt.inverse) ntt.inverse->passes = network.passes;
  const auto finish = [&](recipe::Network& own, bool reverses) {
    if (!direction.multiplies) chain(ntt, own, reverses, blocks, machine);
    widen(own, ntt.columns, blocks);
  };
  finish(network, ntt.reverses_inner_end());
  if (ntt.inverse) finish(*ntt.inverse, ntt.reverses_input);
  // The cosets of an extension read the same input, and all but one then find it in L2.
  Pass& first = network.passes.front();
  if (!first.chained && network.passes.size() > 1 && network.stride_of(first) >= first.width)
    first.together = ntt.copies;
  ntt.fuses = ntt.fuses && first.together == ntt.copies;
  // A pass that reverses reads or writes the tiles of other blocks, so it cannot work in place.
  ntt.uses_copy =
      network.passes.size() > 1 && (ntt.reverses_output || (ntt.reverses_input && !direction.extends));
}

}  // namespace papilio::ntt_planner
