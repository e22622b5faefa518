// Divides the axes of a transform into stages.
#include "mpi/stages.hpp"

#include <algorithm>
#include <cmath>

namespace papilio::mpi {
namespace {

/// With this many items for each rank, none has a quarter more than the mean.
constexpr i64 items_for_a_rank = 4;
/// What a local transform may need beside its arrays, in lines. A length with a large prime factor takes
/// Bluestein's chirp of twice the length, whose spectrum is found in doubles.
constexpr double smooth_lines = 2;
constexpr double rough_lines = 16;
/// The arrays between the stages leave a local transform this share of a rank's memory, and at least these
/// bytes.
constexpr double local_share = 1.0 / 16;
constexpr double ample_local_bytes = 16 << 20;

}  // namespace

double local_bytes(i64 length, i64 cell_bytes) {
  const double lines = next_fast_len(length) == length ? smooth_lines : rough_lines;
  return lines * static_cast<double>(length * cell_bytes);
}

bool is_long(const Runner& runner, i64 length, i64 cell_bytes, i64 lines) {
  if (length * cell_bytes <= runner.chunk_bytes() / 4) return false;
  return lines < 2 * items_for_a_rank * runner.group().size() ||
         local_bytes(length, cell_bytes) > std::max(ample_local_bytes, local_share * runner.allowed_bytes());
}

bool spreads(const Runner& runner, const Extents& shape, Axes axes) {
  const i64 items = cells_of(shape, ~axes);
  return items >= items_for_a_rank * runner.group().size() || items % runner.group().size() == 0;
}

std::vector<Stage> stages_of(const Runner& runner, const Extents& shape, i64 cell_bytes,
                             std::span<const std::size_t> order) {
  // A pass holds several items at once, so a large one must be a small part of a share.
  const i64 share_bytes = cells_of(whole(shape)) / runner.group().size() * cell_bytes;
  const i64 max_bytes = std::max(runner.chunk_bytes(), share_bytes / 16);
  std::vector<Stage> stages;
  for (const std::size_t axis : order) {
    const Axes joined = only(axis) | (stages.empty() ? Axes() : stages.back().axes);
    if (!stages.empty() && !stages.back().is_long && spreads(runner, shape, joined) &&
        cells_of(shape, joined) * cell_bytes <= max_bytes) {
      stages.back().axes = joined;
    } else {
      stages.push_back(
          {only(axis), axis, is_long(runner, shape[axis], cell_bytes, cells_of(shape, ~only(axis)))});
    }
  }
  return stages;
}

i64 outer_factor(i64 length) {
  auto factor = static_cast<i64>(std::sqrt(static_cast<double>(length)));
  while (length % factor != 0) --factor;
  return factor;
}

Extents list_of(Axes axes) {
  Extents list;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis]) list.push_back(static_cast<i64>(axis));
  }
  return list;
}

}  // namespace papilio::mpi
