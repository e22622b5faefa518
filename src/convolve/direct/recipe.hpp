// Convolution by direct sums, in floating point.
#pragma once

#include "convolve/recipe.hpp"

namespace papilio::recipe {

struct DirectSums : Method {
  /// Neighbouring cells are summed together, from a copy of their tile of the signal. Without cuts, which
  /// only a GPU may choose, each cell is summed by itself from the arrays. The network has only its ring,
  /// which tells the precision.
  Tiling tiling{};

  static bool serves(const Request& request) { return request.has_float_sums() && !request.transforms; }
};

/// On a CPU: the most taps in one piece of the filter, and the memory of one thread.
inline constexpr i64 max_piece_taps = 256;
i64 sum_memory(const math::Convolution& job, std::span<const math::Cut> cuts, Type working);
/// What sums in tiles multiply their weights by, and divide their totals by: see math::product_lift.
double weight_lift(const math::Convolution& job, Type working);

std::ostream& operator<<(std::ostream& stream, const DirectSums& convolution);

}  // namespace papilio::recipe

namespace papilio::convolve_planner {

double complete(recipe::DirectSums& convolution, const Machine& machine);

/// The most roundings in the working type that a term of a sum may go through.
double max_roundings(const math::Convolution& job, Type working);

/// The cuts of a GPU's stencil, or none if it cannot serve the job.
std::vector<math::Cut> cut_for_stencil(const math::Convolution& job);

/// What a CPU's tiles start from, and the memory that they may grow to.
struct SumTiles {
  Type working;
  i64 lanes;
  i64 room;
  i64 row_packets;
  i64 piece_taps;
};
/// Sets a cut for each axis, and gives their memory. That exceeds the room only if the first tile does.
i64 cut_for_sums(const math::Convolution& job, const SumTiles& tiles, std::span<math::Cut> cuts);

}  // namespace papilio::convolve_planner

namespace papilio::cpu {
std::unique_ptr<MethodPlan> make_plan(const Processor& processor, const recipe::DirectSums& convolution);
}

namespace papilio::launch {
std::unique_ptr<MethodPlan> make_plan(const Driver& driver, const recipe::DirectSums& convolution);
}
