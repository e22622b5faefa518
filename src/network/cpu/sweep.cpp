// Runs the steps of a pass over one tile.
#include "network/cpu/sweep.hpp"

#include <algorithm>
#include <numeric>

#include "network/twiddles.hpp"

namespace papilio::cpu {

Tables::Tables(const recipe::Network& network, int leaf_lanes, const Machine& machine,
               const recipe::Prime* prime) {
  const std::size_t count = network.steps.size();
  std::vector<std::byte> bytes;
  if (prime != nullptr) bytes = recipe::field_constants(network.ring, network.longest_axis(), *prime);
  std::vector<recipe::TwiddleTable> tables;
  for (std::size_t index = 0; index < count; ++index) {
    // Reading a full table beats multiplying two short ones while it takes at most half of L2.
    const i64 row_bytes = network.steps[index].radix * point_bytes_of(network.ring);
    recipe::TwiddleFormat format{
        .planar = true,
        .full_table_blocks = std::max(recipe::min_full_table_blocks, machine.cache_bytes / 2 / row_bytes)};
    if (index + 1 == count) format.lanes = leaf_lanes;
    tables.push_back(recipe::add_twiddles(network, prime, index, format, bytes));
  }
  // Rows are read a packet at a time, so a short last row needs padding after it.
  lines_.resize(divide_up(std::ssize(bytes), sizeof(Line)) + point_bytes_of(network.ring) / 4);
  auto* const base = reinterpret_cast<std::byte*>(lines_.data());
  std::ranges::copy(bytes, base);

  const int root_exponent = network.root_exponent();
  for (std::size_t index = 0; index < tables.size(); ++index) {
    const recipe::Step& step = network.steps[index];
    const recipe::TwiddleTable& table = tables[index];
    const bool is_full = table.low_blocks == step.blocks;
    const i64 blocks =
        prime == nullptr && index + 1 == count ? std::lcm<i64>(step.blocks, leaf_lanes) : step.blocks;
    steps_.push_back({step.twiddled,
                      base + table.low,
                      is_full ? nullptr : base + table.high,
                      is_full ? blocks : table.low_blocks,
                      blocks,
                      {},
                      base});
    for (int slot = 0; slot < step.radix; ++slot)
      steps_.back().places[slot] = math::place(step.radix, slot, root_exponent);
  }
}

void Sweep::run(std::size_t level, i64 block, std::byte* data, const std::byte* spectrum,
                Prefetch* ahead) const {
  if (level == levels.size()) return;
  const auto apply = [&](const Level& step, bool up, i64 count) {
    if (const StepRoutine routine = up ? step.up : step.down)
      routine(up ? step.table->merging() : *step.table,
              {data, spectrum, step.stride, step.stride, block * count, count, ahead});
  };
  const Level& outer = levels[level];
  if (outer.radix * outer.stride > resident_points) {
    apply(outer, false, 1);
    for (int child = 0; child < outer.radix; ++child) {
      const i64 offset = child * outer.stride * point_bytes;
      run(level + 1, block * outer.radix + child, data + offset,
          spectrum == nullptr ? nullptr : spectrum + offset, ahead);
    }
    apply(outer, true, 1);
    return;
  }
  i64 count = 1;
  for (std::size_t index = level; index < levels.size(); count *= levels[index++].radix) {
    apply(levels[index], false, count);
  }
  for (std::size_t index = levels.size(); index-- > level;) {
    count /= levels[index].radix;
    apply(levels[index], true, count);
  }
}

i64 resident_points(const Machine& machine, i64 point_bytes, i64 leaf_points) {
  return std::max(machine.near_bytes / 2 / point_bytes, 8 * leaf_points);
}

}  // namespace papilio::cpu
