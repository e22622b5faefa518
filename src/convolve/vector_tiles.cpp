// Chooses tiles for a CPU, among lengths with factors 2, 3 and 5.
#include <limits>
#include <utility>
#include <vector>

#include "convolve/tiling.hpp"

namespace papilio::convolve_planner {
namespace {

using recipe::Axis;
using recipe::Machine;

// Nanoseconds for one packet of complex points, there and back.
constexpr double step_cost[] = {0, 0, 3.4, 4.6, 4.4, 6.0, 0, 0, 6.2};  // By radix.
constexpr double fixed_cost = 22;  // The last step, the product, and reading and writing.
// The same, for 128 bytes of a step whose block has outgrown L1, L2 and a core's share of L3.
constexpr double beyond_near_cost = 1.0;
constexpr double beyond_cache_cost = 3.5;
constexpr double beyond_shared_cache_cost = 8;
constexpr double shared_cache_bytes = 4 << 20;
constexpr double row_cost = 40;
constexpr double tile_cost = 150;
/// How much slower tiles are whose rows run along the axis of the larger stride.
constexpr double strided_penalty = 2.5;
/// Tiles stay under this where the filter is small, so that a thread's memory does not grow with the image.
constexpr double roomy_tile_bytes = 12 << 20;

struct Candidate {
  Axis axis;
  std::vector<int> radices;
};

/// Odd radices go first, so that the blocks of the last step come in multiples of the lanes.
std::vector<int> radices_of(i64 length) {
  std::vector<int> radices;
  for (const int odd : {5, 3}) {
    for (; length % odd == 0; length /= odd) radices.push_back(odd);
  }
  int bits = log2_down(length);
  for (auto steps = static_cast<int>(divide_up(bits, 3)); steps > 0; --steps) {
    radices.push_back(1 << divide_up(bits, steps));
    bits -= log2_down(radices.back());
  }
  return radices;
}

/// Tiles that are `multiple` times a smooth number, where `absent` of that factor gets no step of its own.
std::vector<Candidate> candidates(const Axis& axis, i64 multiple, i64 absent) {
  const i64 shortest = shortest_tile(axis);
  const i64 longest = multiple * power_of_two(log2_up(divide_up(whole_tile(axis), multiple)));
  std::vector<Candidate> found;
  for (const i64 odd : {1, 3, 5, 9, 15, 25, 27, 45, 75}) {
    for (i64 tile = multiple * odd; tile <= longest; tile *= 2) {
      if (tile >= shortest) found.push_back({cut(axis, tile), radices_of(tile / absent)});
    }
  }
  return found;
}

double time_of(const Candidate& rows, const Candidate& columns, double packet_points, double point_bytes,
               const Machine& machine) {
  const double points = static_cast<double>(rows.axis.tile) * static_cast<double>(columns.axis.tile) / 2;
  double compute = fixed_cost;
  double traffic = 0;
  double block_bytes = points * point_bytes;
  const auto add_trip = [&](double bytes) {
    const auto cache = static_cast<double>(machine.cache_bytes);
    if (bytes > static_cast<double>(machine.near_bytes)) traffic += beyond_near_cost;
    if (bytes > cache / 2) traffic += beyond_cache_cost;
    if (bytes > shared_cache_bytes) traffic += beyond_shared_cache_cost;
  };
  add_trip(2 * block_bytes);  // The spectrum.
  for (const Candidate* along : {&rows, &columns}) {
    for (const int radix : along->radices) {
      compute += step_cost[radix];
      add_trip(block_bytes);
      block_bytes /= radix;
    }
  }
  const double each = points * (compute / packet_points + traffic * point_bytes / 128) +
                      row_cost * static_cast<double>(rows.axis.tile) + tile_cost;
  // The filter's transform is half a tile.
  const double time =
      each * (static_cast<double>(rows.axis.tiles) * static_cast<double>(columns.axis.tiles) + 0.5);
  const double filter = static_cast<double>(rows.axis.filter) * static_cast<double>(columns.axis.filter);
  return points * point_bytes > std::max(roomy_tile_bytes, 16 * filter * point_bytes) ? 4 * time : time;
}

}  // namespace

double tile_for_vectors(recipe::Convolution& convolution, const Machine& machine) {
  const i64 point_bytes = recipe::point_bytes(convolution.network.ring);
  const i64 lanes = 2 * i64{machine.vector_bytes} / point_bytes;
  // The last step transposes blocks of leaf x lanes points of one row.
  const i64 leaf = std::max<i64>(lanes, 8);
  double best_time = std::numeric_limits<double>::infinity();
  std::pair<Candidate, Candidate> best;
  const auto consider = [&](const std::vector<Candidate>& all_rows, const std::vector<Candidate>& all_columns,
                            double penalty) {
    for (const Candidate& rows : all_rows) {
      for (const Candidate& columns : all_columns) {
        const double time = penalty * time_of(rows, columns, static_cast<double>(lanes),
                                              static_cast<double>(point_bytes), machine);
        if (time < best_time) {
          best_time = time;
          best = {rows, columns};
        }
      }
    }
  };
  for (const bool transposed : {false, true}) {
    const Axis& rows = convolution.axes[transposed ? 1 : 0];
    const Axis& columns = convolution.axes[transposed ? 0 : 1];
    if (transposed && columns.source < 0) break;
    const double penalty = transposed ? strided_penalty : 1;
    if (rows.filter == 1)
      consider({{cut(rows, 1), {}}}, candidates(columns, 2 * leaf * lanes, 2 * leaf), penalty);
    if (rows.source >= 0) consider(candidates(rows, 2, 2), candidates(columns, leaf * lanes, leaf), penalty);
  }

  auto& [rows, columns] = best;
  convolution.axes = {rows.axis, columns.axis};
  columns.radices.push_back(static_cast<int>(leaf));
  recipe::Network& network = convolution.network;
  network.add_axis(rows.radices, convolution.folded_axis() == 0);
  network.add_axis(columns.radices, convolution.folded_axis() == 1);
  network.passes = {{0, network.steps.size()}};
  return best_time;
}

}  // namespace papilio::convolve_planner
