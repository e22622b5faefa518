// Cuts a number-theoretic transform into passes for a CPU. Each point of a tile holds the elements of several
// lines, so a row-major matrix is one long line with wider points, and is transformed where it lies.
#include <algorithm>
#include <limits>

#include "ntt/planner.hpp"

namespace papilio::ntt_planner {
namespace {

using recipe::Leaves;

constexpr i64 line_bytes = 64;
/// log2 of the largest radix, which is that of the leaves.
constexpr int radix_bits = 4;
/// A tile takes one part in this many of L2, which also holds its buffer, and the tile that is prefetched.
constexpr i64 tile_share_of_cache = 4;
/// Memory gives runs of this many bytes at nearly its full speed, and longer ones gain nothing.
constexpr i64 min_run_bytes = 256;
constexpr i64 max_run_bytes = 1024;
/// Items that fill their packets worse than this are slower than the transposes of leaves by lanes.
constexpr double min_packet_fill = 0.7;
/// The cost of a trip through memory, and what runs of `min_run_bytes` add to it, counted in steps.
constexpr double trip_cost = 1.5;
constexpr double short_run_cost = 0.4;

struct Tiles {
  i64 point_bytes;
  i64 lanes;
  /// The bytes of a tile, and of a point with all its items.
  i64 bytes;
  i64 row_bytes;
  /// Whether the innermost pass may take a strip of the items.
  bool has_strips;

  /// The bytes of a point in a tile of an outer pass, and in one of the innermost.
  [[nodiscard]] i64 outer_run(int bits) const {
    return std::clamp(bytes >> bits, lanes * point_bytes, max_run_bytes);
  }
  [[nodiscard]] i64 inner_run(int bits) const {
    return has_strips ? std::min(row_bytes, std::max(bytes >> bits, lanes * point_bytes)) : row_bytes;
  }
};

/// log2 of the length of each pass, from the outermost.
std::vector<int> pass_bits(int bits, const Tiles& tiles, int min_inner, NttMethod method) {
  if (method == NttMethod::six_step && bits > min_inner) {
    const int inner = std::max(min_inner, bits - bits / 2);
    if (tiles.row_bytes << inner <= tiles.bytes * tile_share_of_cache) return {bits - inner, inner};
  }
  const auto cost_of = [&](int length, i64 run, bool is_scattered) {
    const double crowding =
        std::max(0.0, static_cast<double>(run << length) / static_cast<double>(tiles.bytes) - 1);
    return static_cast<double>(divide_up(length, radix_bits)) + trip_cost + crowding +
           (is_scattered ? short_run_cost * min_run_bytes / static_cast<double>(run) : 0);
  };
  std::vector<int> best;
  double least = std::numeric_limits<double>::infinity();
  for (int inner = std::min(bits, min_inner);
       inner <= bits && (best.empty() || tiles.inner_run(inner) << inner <= 4 * tiles.bytes); ++inner) {
    const int rest = bits - inner;
    const int fewest = rest == 0                           ? 0
                       : method == NttMethod::cooley_tukey ? static_cast<int>(divide_up(rest, radix_bits))
                                                           : 1;
    for (int passes = fewest; passes <= divide_up(rest, radix_bits); ++passes) {
      // The outer passes share the steps evenly, and the first has the small radix.
      std::vector<int> lengths(passes + 1, inner);
      double cost = cost_of(inner, tiles.inner_run(inner), tiles.inner_run(inner) < tiles.row_bytes);
      for (int pass = passes, left = rest; pass > 0; left -= lengths[--pass]) {
        lengths[pass - 1] =
            pass == 1 ? left : static_cast<int>(divide_up(left, radix_bits)) / pass * radix_bits;
        cost += cost_of(lengths[pass - 1], tiles.outer_run(lengths[pass - 1]), true);
      }
      // Of equal costs, the one whose innermost pass has whole radices stays.
      cost += inner % radix_bits == 0 ? 0 : 0.01;
      if (cost >= least) continue;
      least = cost;
      best = std::move(lengths);
    }
  }
  return best;
}

}  // namespace

void arrange_for_vectors(recipe::Ntt& ntt, const Direction& direction, const Batch& batch,
                         const Machine& machine) {
  recipe::Network& network = ntt.network;
  const int bits = log2_down(direction.layout.shape()[direction.axis]);
  const i64 point_bytes = point_bytes_of(network.ring);
  const i64 lanes = machine.vector_bytes / std::min<i64>(point_bytes, 8);
  const int group_bits = radix_bits + log2_down(lanes);

  // Lines that are too short for a group of leaves go side by side, as the columns of a matrix do.
  const bool fills_packets = static_cast<double>(batch.columns) >=
                             min_packet_fill * static_cast<double>(round_up(batch.columns, lanes));
  const bool by_items = bits < group_bits || (batch.columns >= lanes && fills_packets);
  ntt.columns = batch.columns == 1 && by_items
                    ? std::min(ntt.batch, std::max(lanes, min_run_bytes / point_bytes))
                    : batch.columns;
  Tiles tiles{point_bytes, lanes, power_of_two(log2_down(machine.cache_bytes / tile_share_of_cache)),
              ntt.columns * point_bytes, by_items};
  // A pass that reverses short rows takes enough tiles together to fill the cache lines that it reads.
  const i64 together = !by_items && ntt.reverses_input && (ntt.merges || direction.interpolates)
                           ? power_of_two(log2_up(divide_up(line_bytes, tiles.row_bytes)))
                           : 1;
  if (tiles.row_bytes << bits > tiles.bytes) tiles.row_bytes *= std::max<i64>(1, together / 2);
  const std::vector<int> lengths =
      pass_bits(bits, tiles, by_items ? radix_bits : group_bits, direction.method);

  std::vector<int> radices;
  for (const int& length : lengths) {
    const std::vector<int> own = recipe::binary_radices(length, radix_bits);
    const i64 run = &length == &lengths.back()
                        ? (by_items ? tiles.inner_run(length) : ntt.columns * point_bytes)
                        : tiles.outer_run(length);
    network.passes.push_back({radices.size(), own.size(), run / point_bytes});
    radices.insert(radices.end(), own.begin(), own.end());
  }
  add_steps(ntt, radices, direction);
  network.passes.back().together = std::min(together, power_of_two(bits - lengths.back()));

  // The third step from the end can carry twiddles if it has the leaves' radix, and twiddles of its own.
  const bool carries = ntt.columns == 1 && lengths.back() >= 3 * radix_bits && bits > 3 * radix_bits;
  ntt.leaves = by_items ? Leaves::by_items : carries ? Leaves::carried : Leaves::by_lanes;
}

}  // namespace papilio::ntt_planner
