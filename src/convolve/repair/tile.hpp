// Repairs the pending cells of one tile, in any amount of memory and with no help from a host.
//
// First come the rounds of convolve/repair/rounds.hpp, which settle the cells that non-finite numbers reach,
// and those that stand clear of the noise of a transform in doubles. Under a guard, the others then take the
// rounds of convolve/repair/digits.hpp, or direct sums if those are less work.
#pragma once

#include "convolve/direct/cell_sum.hpp"
#include "convolve/guard/noise.hpp"
#include "convolve/repair/digits.hpp"

namespace papilio::math {

/// How far the repair of a tile has come.
struct RepairState {
  enum Stage : int { values, digits, sums };
  Stage stage;
  Findings found;
  Digits split;
};

inline namespace PAPILIO_TARGET {

/// Writes a cell from its planes, or leaves it pending for the next stage. Returns false if it needs a direct
/// sum.
PAPILIO_KERNEL bool repair_cell(const Convolution& job, const RepairState& state, char* cell,
                                Complex<double> sum) {
  if (!job.exact && !is_pending(job, cell)) return true;
  if (state.stage != RepairState::values)
    return state.stage == RepairState::digits && finish_cell(job, state.split, cell, sum);
  // 32 times Findings::noise exceeds the derived bound of a transform.
  if (!job.guards || !(size_of(sum) <= 64 * state.found.noise / tolerance_of(job.result.type)))
    finish_cell(job, state.found, cell, sum);
  return true;
}

/// TileWorkers is the threads that work on the tile, with their memory, and has these members:
///   count_pending(tile)      the pending cells of the result, or as many as take as long to sum directly;
///   stats(tile, role, part)  the InputStats of one input, for the tile's present piece of the filter;
///   clear(tile)              sets the planes of sums to zero;
///   add(tile, round)         convolves that piece, and adds the result to the round's plane;
///   finish(tile, state)      calls `repair_cell` for each cell, and sums those that it cannot write.
///
/// A round takes as long for each cell of a tile as `round_terms` terms of a direct sum.
template <class TileWorkers>
PAPILIO_KERNEL void repair(TileWorkers& workers, Tile& tile, double round_terms) {
  const Convolution& job = tile.job;
  const int parts = parts_of(job);
  RepairState state{};
  Findings& found = state.found;
  PAPILIO_DETAIL_ROLLED
  for (int pass = 0; pass < (job.guards ? 2 : 1); ++pass) {
    const double pending = job.exact ? 1 : workers.count_pending(tile);
    if (pending == 0) return;
    int rounds = rounds_of(job);
    if (pass == 0) {
      do {
        PAPILIO_DETAIL_ROLLED
        for (int index = 0; index < 2 * parts; ++index) {
          const Role role = index < parts ? Role::signal : Role::filter;
          InputStats<double>& all = index < parts ? found.signal[index] : found.filter[index - parts];
          all = join(all, workers.stats(tile, role, index % parts));
        }
      } while (tile.next_piece());
      if (job.exact && all_finite(found)) return;
      set_exponents(found);
      found.noise = noise_for(found.signal[0].nonzeros + found.signal[1].nonzeros,
                              found.filter[0].nonzeros + found.filter[1].nonzeros);
    } else {
      state.split = digits_of(job, found);
      rounds = rounds_of(job, state.split);
      double terms_per_cell = pending * parts;
      PAPILIO_DETAIL_ROLLED
      for (int axis = 0; axis < job.rank; ++axis)
        terms_per_cell *= double(tile.cuts[axis].piece) / double(tile.cuts[axis].tile);
      state.stage = terms_per_cell < round_terms * rounds ? RepairState::sums : RepairState::digits;
    }

    workers.clear(tile);
    do {
      PAPILIO_DETAIL_ROLLED
      for (int index = 0; index < rounds && state.stage != RepairState::sums && tile.meets_signal();
           ++index) {
        Round round{};
        if (pass == 0 ? find_round(job, found, index, round) : find_round(found, state.split, index, round))
          workers.add(tile, round);
      }
    } while (tile.next_piece());
    workers.finish(tile, state);
  }
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
