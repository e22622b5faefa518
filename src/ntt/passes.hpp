// Cuts the steps of a transform into passes, for each kind of machine.
#pragma once

#include "ntt/planner.hpp"

namespace papilio::ntt_planner {

struct Batch {
  /// How many lines lie side by side, closer together than the points of one.
  i64 columns;
  /// Whether the input is in the result's type, and is one run of memory for each line or matrix.
  bool dense;
  /// The six-step method starts a pass at this step. Otherwise it is 0.
  std::size_t middle;
};

void arrange_for_vectors(recipe::Ntt& ntt, const Direction& direction, const Batch& batch,
                         const Machine& machine);
void arrange_for_blocks(recipe::Ntt& ntt, const Direction& direction, const Batch& batch,
                        const Machine& machine);

/// Appends passes for steps [begin, end). The last takes `last_steps`, and the others `outer_steps` each,
/// from the end.
void cut_passes(recipe::Network& network, std::size_t begin, std::size_t end, std::size_t last_steps,
                std::size_t outer_steps);

}  // namespace papilio::ntt_planner
