// Finds the blocks of a method that has another one sum each of them, and that method.
#pragma once

#include "convolve/blocks.hpp"
#include "convolve/methods.hpp"

namespace papilio::convolve_planner {

/// The job that gives one block's sums, and the bytes of the arrays that the outer method keeps for it.
struct BlockSums {
  math::Convolution job;
  i64 bytes;
};

struct BlockChoice {
  math::Convolution block;
  i64 bytes;
  /// The nanoseconds that one block's sums take.
  double time;
};

/// Fills in a recipe that has `block_sums`, unless nothing fits its limit. `sums_of(block)` gives BlockSums.
template <class Recipe, class SumsOf>
std::optional<BlockChoice> choose_blocks(Recipe& convolution, const Machine& machine, const SumsOf& sums_of) {
  // On a CPU a block stays in the last cache. On a GPU it is enough to pay for its launches and a wait.
  const i64 usual_bytes = machine.kind == Machine::Kind::vectors ? 8 << 20 : 512 << 20;
  // Without a limit, a block is this many times as long as its halo, so that little work is done twice.
  constexpr i64 usual_halos = 16;
  const i64 limit = convolution.memory_limit + workspace_alignment;
  math::Convolution block = convolution.job;
  while (sums_of(block).bytes > usual_bytes && halve_result(block, usual_halos)) {
  }
  // The block takes at most half of a limit if it can, and leaves the rest to the method that sums it.
  while (sums_of(block).bytes > limit / 2 && halve_result(block, 1)) {
  }
  recipe::Request request = static_cast<const recipe::Request&>(convolution);
  do {
    const auto [job, bytes] = sums_of(block);
    if (bytes >= limit) continue;
    request.job = job;
    request.outer_bytes = convolution.outer_bytes + bytes;
    request.memory_limit = convolution.memory_limit - bytes;
    request.keeps_spectra = convolution.keeps_spectra && has_all_filters(block, convolution.job);
    std::optional<Candidate> sums = choose(request, machine);
    if (!sums) continue;
    convolution.block_sums = std::make_shared<const recipe::Convolution>(std::move(sums->recipe));
    const recipe::Method& inner = convolution.block_sums->common();
    convolution.keeps_spectra = inner.keeps_spectra;
    convolution.kept_bytes = inner.kept_bytes;
    convolution.workspace_bytes = inner.workspace_bytes + bytes;
    return BlockChoice{block, bytes, sums->time};
  } while (halve_result(block, 1));
  return std::nullopt;
}

}  // namespace papilio::convolve_planner
