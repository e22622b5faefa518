// Cuts the steps of a number-theoretic transform into passes for a CPU. Each point of a tile holds the
// elements of `columns` lines, so a row-major matrix is one long line with wider points, and is transformed
// where it lies.
#include <algorithm>

#include "ntt/planner.hpp"

namespace papilio::ntt_planner {
namespace {

constexpr i64 line_bytes = 64;
/// The radix of the leaf: the last step, in which each lane of a vector holds a different block.
constexpr i64 leaf_points = 16;
/// A tile that is gathered takes one part in this many of L2. Longer rows stream better.
constexpr i64 gathered_share_of_cache = 8;
/// A matrix with longer rows than this is cut into strips, so that a tile has enough points.
constexpr i64 max_row_bytes = 2048;
/// A strip's rows are at least this long, so that they stream.
constexpr i64 min_strip_bytes = 256;

}  // namespace

void arrange_for_vectors(recipe::Ntt& ntt, const Direction& direction, const Batch& batch,
                         const Machine& machine) {
  recipe::Network& network = ntt.network;
  const std::size_t steps = network.steps.size();
  const i64 n = network.points / ntt.copies;
  const i64 point_bytes = point_bytes_of(network.ring);
  const i64 lanes = machine.vector_bytes / std::min<i64>(point_bytes, 8);
  const i64 gathered = power_of_two(log2_down(machine.cache_bytes / gathered_share_of_cache)) / point_bytes;
  const i64 inner_length = network.length_of({batch.middle, steps - batch.middle});

  // Unless the columns fill whole vectors, the last step transposes a leaf for each lane.
  const bool has_leaves = inner_length >= leaf_points * lanes;
  const i64 lines = batch.columns > 1 ? batch.columns : ntt.batch / std::ssize(network.primes);
  ntt.columns = batch.columns;
  const bool in_strips =
      batch.columns * point_bytes > max_row_bytes || (!has_leaves && ntt.columns % lanes != 0);
  if (in_strips)
    ntt.columns =
        std::min(round_up(lines, lanes), std::max({min_strip_bytes / point_bytes, lanes, gathered / n}));

  // A pass that reverses takes enough tiles together to fill the cache lines that it reads or writes.
  const bool reverses = ntt.reverses_inner_end() && (ntt.merges || direction.extends);
  const i64 together = reverses ? power_of_two(log2_up(divide_up(line_bytes, ntt.columns * point_bytes))) : 1;
  const i64 resident = machine.cache_bytes / 2 / (point_bytes * ntt.columns);
  if (batch.middle > 0) {
    network.passes = {{0, batch.middle}, {batch.middle, steps - batch.middle}};
  } else {
    const std::size_t last_steps = n <= resident && !(reverses && ntt.copies > 1)
                                       ? steps
                                       : std::max(2, log2_down(std::max<i64>(1, resident / together)) / 4);
    // A single step runs on the array itself, if that is dense. Otherwise two share the cost of gathering.
    const bool direct = (batch.dense && !in_strips) || direction.method == NttMethod::cooley_tukey;
    cut_passes(network, 0, steps, last_steps, direct ? 1 : 2);
  }

  const i64 min_width = ntt.columns % lanes == 0 ? 1 : 2 * lanes;
  for (recipe::Pass& pass : network.passes) {
    const i64 fit =
        power_of_two(log2_down(std::max<i64>(1, gathered / network.length_of(pass) / ntt.columns)));
    pass.width = std::min(network.stride_of(pass), std::max(min_width, fit));
  }
  recipe::Pass& inner = network.passes.back();
  inner.together = std::min(together, network.points / network.length_of(inner));
  const bool several = network.passes.size() > 1;
  ntt.uses_copy = reverses && !ntt.merges && several;
  ntt.may_read_output = several || !ntt.reverses_output;
  // The input may lie where the first coset's output goes, so one task does all cosets, and that one last.
  if (ntt.copies > 1 && ntt.may_read_output) network.passes.front().together = ntt.copies;
}

}  // namespace papilio::ntt_planner
