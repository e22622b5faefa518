// Cuts the steps of a transform into passes, for each kind of machine.
#pragma once

#include "ntt/planner.hpp"

namespace papilio::ntt_planner {

/// How a batch of lines lies in memory. A line is the points of one transform.
struct Batch {
  /// How many lines lie side by side, closer together than the points of one.
  i64 columns;
  /// Whether the input is in the result's type, and is one run of memory for each line or matrix.
  bool dense;
  /// Bailey's six-step method takes n points as a matrix of about sqrt(n) by sqrt(n), and transforms its
  /// columns and then its rows. This is the first step of the rows. For other methods it is 0.
  std::size_t middle;
};

/// These two set a recipe's passes and their tiles, for a CPU and for a GPU.
void arrange_for_vectors(recipe::Ntt& ntt, const Direction& direction, const Batch& batch,
                         const Machine& machine);
void arrange_for_blocks(recipe::Ntt& ntt, const Direction& direction, const Batch& batch,
                        const Machine& machine);

/// Appends passes for steps [begin, end). The last takes `last_steps`, and the others `outer_steps` each,
/// counted from the end. Steps 0 to 5 with 3 and 2 become the passes {0}, {1, 2} and {3, 4, 5}.
void cut_passes(recipe::Network& network, std::size_t begin, std::size_t end, std::size_t last_steps,
                std::size_t outer_steps);

}  // namespace papilio::ntt_planner
