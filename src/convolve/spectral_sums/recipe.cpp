// Numbers the spectra of a block, and finds their places in its workspace.
#include "convolve/spectral_sums/recipe.hpp"

#include <algorithm>
#include <numeric>

namespace papilio::recipe {

using math::Products;
using math::Role;

Chunk::Chunk(const OverlapSave& block, const math::Convolution& job) : block_(block), job_(job) {
  std::ranges::copy(block.pieces_at_once, at_once_.on);
}

i64 Chunk::pieces(int axis) const {
  return divide_up(job_.axes[axis].filter, block_.tiling.cuts[axis].piece);
}

bool Chunk::next() {
  for (int axis = job_.rank - 1; axis >= 0; first_.on[axis--] = 0) {
    first_.on[axis] += at_once_.on[axis];
    if (first_.on[axis] < pieces(axis)) return true;
  }
  return false;
}

i64 Chunk::all() const {
  i64 chunks = 1;
  for (int axis = 0; axis < job_.rank; ++axis) chunks *= divide_up(pieces(axis), at_once_.on[axis]);
  return chunks;
}

Chunk Chunk::whole() const {
  Chunk chunk(block_, job_);
  for (int axis = 0; axis < job_.rank; ++axis) chunk.at_once_.on[axis] = pieces(axis);
  return chunk;
}

i64 Chunk::count(Role role, int axis) const {
  const math::Axis& along = job_.axes[axis];
  if (role != Role::result && pieces(axis) > 1)
    return std::min(at_once_.on[axis], pieces(axis) - first(axis));
  const bool is_shared =
      role == Role::signal ? along.shares_signal : role == Role::filter && !along.is_per_item();
  return is_shared ? 1 : divide_up(along.length, block_.tiling.cuts[axis].step);
}

i64 Chunk::count(Role role) const {
  i64 spectra = 1;
  for (int axis = 0; axis < job_.rank; ++axis) spectra *= count(role, axis);
  return spectra;
}

math::Tile Chunk::tile(Role role, i64 number) const {
  const std::vector<math::Cut>& cuts = block_.tiling.cuts;
  math::Tile tile(job_, cuts.data(), 0, 0);
  for (int axis = job_.rank - 1; axis >= 0; --axis) {
    const i64 spectra = count(role, axis);
    const i64 digit = number % spectra;
    number /= spectra;
    if (pieces(axis) > 1) {
      tile.tap.on[axis] =
          (first(axis) + (role == Role::signal && descends(axis) ? spectra - 1 - digit : digit)) *
          cuts[axis].piece;
    } else {
      tile.at.on[axis] = digit * cuts[axis].step;
    }
  }
  return tile;
}

// The sums are numbered as the tiles of any convolution are: filter by filter.
i64 Chunk::unit(Role role, int axis) const {
  const bool is_per_item = job_.axes[axis].is_per_item();
  i64 spectra = 1;
  for (int other = 0; other < job_.rank; ++other) {
    const bool is_apart = role == Role::result && job_.axes[other].is_per_item() != is_per_item;
    if (is_apart ? is_per_item : other > axis) spectra *= count(role, other);
  }
  return count(role, axis) > 1 ? spectra : 0;
}

Products Chunk::products(i64 pitch) const {
  const Chunk filters = block_.keeps_spectra ? whole() : *this;
  const auto side_of = [&](int axis) {
    const math::Axis& along = job_.axes[axis];
    return pieces(axis) > 1      ? Products::pieces
           : along.shares_signal ? Products::columns
           : along.is_per_item() ? Products::groups
                                 : Products::rows;
  };
  const auto count_on = [&](int axis) { return count(pieces(axis) > 1 ? Role::signal : Role::result, axis); };
  // The longest axis of the pieces comes last, for the innermost loop.
  std::array<int, math::max_block_axes> all_axes{};
  const std::span order = std::span(all_axes).first(job_.rank);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int axis) {
    return std::tuple(side_of(axis), pieces(axis) > 1 ? count_on(axis) : 0, axis);
  });

  Products products{};
  std::ranges::fill(products.counts, 1);
  products.pitch = pitch;
  products.is_first = products.is_last = true;
  for (int place = 0; place < job_.rank; ++place) {
    const int axis = order[place];
    const auto count = static_cast<math::u32>(count_on(axis));
    math::Spectra units{static_cast<math::i32>(unit(Role::signal, axis)),
                        static_cast<math::i32>(filters.unit(Role::filter, axis)),
                        static_cast<math::i32>(unit(Role::result, axis))};
    if (descends(axis)) units.filter = -units.filter;
    products.axes[place] = {count, units};
    products.counts[side_of(axis)] *= count;
    std::fill(products.starts + side_of(axis) + 1, std::end(products.starts), place + 1);
    products.is_first = products.is_first && first(axis) == 0;
    products.is_last = products.is_last && first(axis) + at_once_.on[axis] >= pieces(axis);
  }
  return products;
}

i64 Chunk::first_filter() const {
  const Chunk filters = block_.keeps_spectra ? whole() : *this;
  i64 number = 0;
  for (int axis = 0; axis < job_.rank; ++axis) {
    number += (first(axis) - filters.first(axis) + (descends(axis) ? count(Role::filter, axis) - 1 : 0)) *
              filters.unit(Role::filter, axis);
  }
  return number;
}

SpectrumMemory::SpectrumMemory(const OverlapSave& block, Machine::Kind kind) {
  constexpr i64 gap_bytes = 128;
  const bool on_cpu = kind == Machine::Kind::vectors;
  const Chunk chunk(block, block.job);
  const i64 signal_count = chunk.count(Role::signal);
  const i64 filter_count = block.keeps_spectra ? 0 : chunk.count(Role::filter);
  const i64 sum_count = chunk.count(Role::result);
  const auto aligned = [](i64 size) { return round_up(size, workspace_alignment); };
  pitch = block.tiling.bytes() + (on_cpu ? gap_bytes : 0);
  filter_peaks = signal_count * tile_peak_bytes;
  sum_peaks = filter_peaks + filter_count * tile_peak_bytes;
  unit_peaks = sum_peaks + sum_count * tile_peak_bytes;
  signals = aligned(unit_peaks + sum_count * tile_peak_bytes);
  filters = signals + signal_count * pitch;
  // On a GPU, the passes of the inverse transforms work where the inputs' spectra were.
  const bool is_reused = !on_cpu && block.tiling.network.passes.size() != 1;
  sums = signals + std::max(signal_count + filter_count, is_reused ? sum_count : 0) * pitch;
  errors = sums + sum_count * pitch;
  bytes = aligned(errors + (chunk.all() > 1 ? sum_count * pitch : 0));
}

std::ostream& operator<<(std::ostream& stream, const SpectralSums& convolution) {
  const OverlapSave& block = convolution.block;
  return stream << Chunk(block, block.job).whole().products(0).counts[Products::pieces]
                << " pieces of the kernel summed in the spectrum, in blocks of " << cells_of(block.job)
                << " cells, each by " << block;
}

}  // namespace papilio::recipe
