// Chooses tiles for a GPU, among powers of two: fused in one block where the filter is small, and else
// in passes through a workspace.
#include <cmath>
#include <limits>

#include "base/fail.hpp"
#include "convolve/tiling.hpp"

namespace papilio::convolve_planner {
namespace {

using recipe::Axis;
using recipe::Machine;

constexpr int radix_bits = Machine::thread_bits;
/// One warp.
constexpr int least_bits = 9;
/// Bytes in a block of a pass. Several such blocks share a multiprocessor, and hide each other's loads.
constexpr i64 pass_bytes = 32 << 10;
/// Contiguous bytes in each row of a strided pass: one cache line.
constexpr i64 line_bytes = 128;
/// Kernels index a tile's axes with 32 bits.
constexpr int most_axis_bits = 30;

// Nanoseconds on one multiprocessor for 8 bytes of a tile.
constexpr double step_cost = 0.10;  // There and back.
constexpr double trip_cost = 0.50;  // A read and a write of global memory.
/// A block that fills its multiprocessor waits for its own loads.
constexpr double lone_block_cost = 0.25;
constexpr double launch_cost = 3000;
/// A tile that suits the filter alone is kept unless another is this much faster, so that images of any
/// size share their compiled kernels.
constexpr double reuse_preference = 1.6;

struct Choice {
  std::array<Axis, 2> axes{};
  double time = std::numeric_limits<double>::infinity();
};

recipe::Network network_of(recipe::Ring ring, i64 rows, i64 columns, const Machine& machine) {
  const i64 point_bytes = recipe::point_bytes(ring);
  const int column_bits = log2_down(columns);
  const int bits = log2_down(rows / 2) + column_bits;
  const int most = machine.block_bits(point_bytes);
  const int block = bits <= most ? bits : std::min(most, log2_down(pass_bytes / point_bytes));
  const int strided = block - log2_down(line_bytes / point_bytes);

  // Each pass takes a run of the index's bits, and each axis's part of a run has its own radices.
  std::array<std::vector<int>, 2> radices;
  recipe::Network network{.ring = ring};
  const int strided_passes = static_cast<int>(divide_up(bits - block, strided));
  const int last = std::max(strided, bits - strided_passes * strided);
  for (int top = bits, left = strided_passes; left >= 0; --left) {
    const int bottom = left == 0 ? 0 : top - static_cast<int>(divide_up(top - last, left));
    const int border = std::clamp(column_bits, bottom, top);
    const std::size_t first = radices[0].size() + radices[1].size();
    for (const int axis : {0, 1}) {
      const std::vector<int> part =
          recipe::binary_radices(axis == 0 ? top - border : border - bottom, radix_bits);
      radices[axis].insert(radices[axis].end(), part.begin(), part.end());
    }
    network.passes.push_back(
        {first, radices[0].size() + radices[1].size() - first, power_of_two(block - (top - bottom))});
    top = bottom;
  }
  network.add_axis(radices[0], true);
  network.add_axis(radices[1], false);
  return network;
}

i64 tiles_at_once(const recipe::Network& network, const Machine& machine) {
  return std::max<i64>(1, machine.cache_bytes / 2 / (network.points * recipe::point_bytes(network.ring)));
}

double time_of(const std::array<Axis, 2>& axes, recipe::Ring ring, const Machine& machine) {
  const recipe::Network network = network_of(ring, axes[0].tile, axes[1].tile, machine);
  const auto trips = static_cast<double>(2 * network.passes.size() - 1);
  const double bytes = static_cast<double>(network.points) * static_cast<double>(recipe::point_bytes(ring));
  const double tiles = static_cast<double>(axes[0].tiles) * static_cast<double>(axes[1].tiles);
  // Rows shorter than a cache line waste a part of each one that they touch.
  const double row_bytes = static_cast<double>(axes[1].step * recipe::point_bytes(ring)) / 2;
  const double waste = axes[1].tiles == 1 ? 0 : line_bytes / 4.0 / row_bytes;
  double cost = step_cost * static_cast<double>(network.steps.size()) + trip_cost * (trips + waste);
  if (trips > 1) {
    const double launches =
        trips * (std::ceil(tiles / static_cast<double>(tiles_at_once(network, machine))) + 0.5);
    return (tiles + 0.5) * bytes / 8 * cost / machine.processors + launches * launch_cost;
  }
  if (log2_down(network.points) == machine.block_bits(recipe::point_bytes(ring))) cost += lone_block_cost;
  return (std::ceil(tiles / machine.processors) + 0.5) * bytes / 8 * cost + 2 * launch_cost;
}

Choice search(const Axis& rows, const Axis& columns, recipe::Ring ring, const Machine& machine) {
  Choice best;
  const int most_row_bits = std::min(most_axis_bits, std::max(log2_up(whole_tile(rows)), least_bits + 1));
  const int most_column_bits = std::min(most_axis_bits, log2_up(whole_tile(columns)));
  for (int row_bits = std::max(1, log2_up(shortest_tile(rows))); row_bits <= most_row_bits; ++row_bits) {
    for (int column_bits = log2_up(shortest_tile(columns)); column_bits <= most_column_bits; ++column_bits) {
      if (row_bits - 1 + column_bits < least_bits || row_bits + column_bits > 48) continue;
      const std::array axes{cut(rows, power_of_two(row_bits)), cut(columns, power_of_two(column_bits))};
      const double time = time_of(axes, ring, machine);
      if (time < best.time) best = {axes, time};
    }
  }
  return best;
}

/// The same axis of a signal so long that its ends do not matter.
Axis endless(Axis axis, int bits) {
  if (axis.source < 0) return axis;
  const i64 length = std::max(power_of_two(bits), 8 * axis.filter);
  return {.source = axis.source, .signal = length, .filter = axis.filter, .length = length + axis.filter - 1};
}

}  // namespace

double tile_for_blocks(recipe::Convolution& convolution, const Machine& machine) {
  const recipe::Ring ring = convolution.network.ring;
  auto [rows, columns] = convolution.axes;
  if (rows.source < 0) std::swap(rows, columns);  // The rows are folded, so a lone axis goes there.

  Choice choice = search(rows, columns, ring, machine);
  const int bits = columns.source < 0 ? 28 : 14;
  const Choice usual = search(endless(rows, bits), endless(columns, bits), ring, machine);
  if (std::isfinite(usual.time)) {
    const std::array axes{cut(rows, usual.axes[0].tile), cut(columns, usual.axes[1].tile)};
    const double time = time_of(axes, ring, machine);
    const bool fused =
        log2_down(axes[0].tile * axes[1].tile / 2) <= machine.block_bits(recipe::point_bytes(ring));
    if (time < reuse_preference * choice.time + (fused ? 8 * launch_cost : 0)) choice = {axes, time};
  }
  if (!std::isfinite(choice.time)) {
    fail(ErrorCode::invalid_value, "on this device the smaller input may have at most 2^", most_axis_bits,
         " cells on an axis");
  }

  convolution.axes = choice.axes;
  convolution.network = network_of(ring, choice.axes[0].tile, choice.axes[1].tile, machine);
  convolution.tiles_at_once = std::min(convolution.tiles(), tiles_at_once(convolution.network, machine));
  return choice.time;
}

}  // namespace papilio::convolve_planner
