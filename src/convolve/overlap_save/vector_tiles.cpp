// Chooses tiles for a CPU, among lengths with factors 2, 3 and 5.
#include <cmath>
#include <vector>

#include "convolve/overlap_save/recipe.hpp"
#include "convolve/tiling.hpp"

namespace papilio::convolve_planner {
namespace {

/// A core's share of L3.
constexpr double shared_cache_bytes = 4 << 20;
/// An exact tile has rows of at least this length, so that the last step in a field has a block for each
/// lane.
constexpr i64 min_exact_row = 64;
/// Tiles stay under this where the filter is small, so that a thread's memory does not grow with the image.
constexpr double roomy_tile_bytes = 12 << 20;
/// A tile of more than this many times L2 goes in two passes.
constexpr i64 caches_for_two_passes = 2;
/// The first of two passes should leave this many blocks, for threads to share.
constexpr i64 min_blocks = 64;
/// The fewest and the most bytes in one row of a strip.
constexpr i64 min_strip_row = 256;
constexpr i64 max_strip_row = 2048;
/// Packets of a batch's items that may lie side by side.
constexpr i64 max_item_packets = 16;

struct Vectors {
  Vectors(RingId ring, const Machine& machine)
      : point_bytes(point_bytes_of(ring)),
        lanes((facts_of(ring).is_field ? 1 : 2) * i64{machine.vector_bytes} / point_bytes) {}

  i64 point_bytes;
  i64 lanes;
  /// The last step transposes blocks of leaf x lanes points.
  i64 leaf = std::max<i64>(lanes, 8);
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

struct Candidate {
  math::Cut cut{};
  /// The radices of this axis, without that of the tile's last step.
  std::vector<int> radices{};
};

/// The tiles of one axis, up to `longest` or the whole axis. Each is `multiple` times a number with factors
/// 2, 3 and 5, or for an exact job a power of two. On an axis that `is_cyclic`, a wrapped signal's period
/// is a tile with no halo.
std::vector<Candidate> candidates(const math::Axis& axis, const math::Convolution& job, i64 multiple,
                                  i64 longest, bool is_cyclic) {
  const math::Boundary boundary = job.boundary;
  const i64 least = job.exact && &axis == &job.axes[job.rank - 1] ? min_exact_row : 1;
  longest = std::max(longest, power_of_two(log2_up(whole_tile(axis, boundary))));
  std::vector<Candidate> found;
  for (const i64 odd : {1, 3, 5, 9, 15, 25, 27, 45, 75}) {
    for (i64 tile = multiple * odd; tile <= longest; tile *= 2) {
      if (tile < std::max(axis.filter, least)) continue;
      const bool is_period = is_cyclic && !job.exact && boundary == math::Boundary::wrap &&
                             tile == axis.signal && tile == axis.length;
      found.push_back({is_period ? math::Cut{tile, tile, 0, axis.filter} : cut(axis, boundary, tile),
                       radices_of(tile / multiple)});
    }
    if (job.exact) break;
  }
  std::ranges::sort(found, {}, [](const Candidate& candidate) { return candidate.cut.tile; });
  return found;
}

bool takes_two_passes(double bytes, const Machine& machine) {
  return bytes > static_cast<double>(caches_for_two_passes * machine.cache_bytes);
}

class VectorModel {
 public:
  VectorModel(const recipe::OverlapSave& convolution, const Machine& machine)
      : convolution_(convolution), machine_(machine), vectors_(convolution.tiling.network.ring, machine) {}

  Cost operator()(std::span<const Candidate* const> chosen) const {
    const math::Convolution& job = convolution_.job;
    const bool has_leaf = job.axes[job.rank - 1].is_convolved();
    double cells = 1;
    double filters = 1;
    double tiles = 1;
    double taps = 1;
    int bits = convolution_.tiling.right_angle ? -1 : 0;
    for (int axis = 0; axis < job.rank; ++axis) {
      const math::Cut& cut = chosen[axis]->cut;
      cells *= static_cast<double>(cut.tile);
      (job.axes[axis].is_per_item() ? filters : tiles) *= tiles_of(job.axes[axis], cut);
      taps *= static_cast<double>(cut.piece);
      bits += std::countr_zero(static_cast<u64>(cut.tile));
    }
    if (has_leaf && bits < log2_down(vectors_.leaf * vectors_.lanes)) return {};
    if (job.exact && std::log2(cells) > max_exact_bits) return {};
    const auto point_bytes = static_cast<double>(vectors_.point_bytes);
    const double points = convolution_.tiling.right_angle ? cells / 2 : cells;
    const double bytes = points * point_bytes;
    const bool staged = takes_two_passes(bytes, machine_);
    const double memory = bytes * (1 + (convolution_.keeps_spectra ? filters : 1) + (staged ? 0.3 : 0)) +
                          static_cast<double>(recipe::note_memory(has_leaf ? 1 : chosen.back()->cut.tile));
    if (memory > static_cast<double>(convolution_.memory_limit)) return Cost::oversize(memory);

    double compute = rates_.product + (has_leaf ? rates_.leaf : 0);
    double traffic = trip(2 * bytes);  // The spectrum.
    const double quarters_of_l2 = 4 * bytes / static_cast<double>(machine_.cache_bytes);
    if (quarters_of_l2 > 1)
      traffic += rates_.crowded_l2 * (quarters_of_l2 < 4 ? std::log2(quarters_of_l2) / 2 : 1);
    if (staged) traffic += 2 * trip(bytes);
    double block_bytes = bytes;
    for (const Candidate* along : chosen) {
      for (const int radix : along->radices) {
        compute += step_costs_[radix];
        traffic +=
            trip(staged ? std::min(block_bytes, static_cast<double>(machine_.cache_bytes) / 2) : block_bytes);
        block_bytes /= radix;
      }
    }
    if (machine_.vector_bytes < 64) compute *= rates_.narrow_factor;
    const double rows = cells / static_cast<double>(chosen.back()->cut.tile) * math::parts_of(job);
    const double each =
        points * (compute / static_cast<double>(vectors_.lanes) + traffic * point_bytes / 128) +
        rates_.row * rows + (job.exact ? rates_.exact_tile : rates_.tile);
    // A filter's transform is half a tile, or less if it is paired with the only one.
    const double time = each * filters *
                        (tiles + (convolution_.keeps_spectra ? 0
                                  : staged && tiles == 1     ? 0.2
                                                             : 0.5));
    return Cost::of_time(bytes > std::max(roomy_tile_bytes, 16 * taps * point_bytes) ? 4 * time : time);
  }

 private:
  [[nodiscard]] double trip(double bytes) const {
    return (bytes > static_cast<double>(machine_.near_bytes) ? rates_.beyond_l1 : 0) +
           (2 * bytes > static_cast<double>(machine_.cache_bytes) ? rates_.beyond_l2 : 0) +
           (bytes > shared_cache_bytes ? rates_.beyond_l3 : 0);
  }

  const recipe::OverlapSave& convolution_;
  const Machine& machine_;
  const CpuRates::OverlapSave& rates_ = machine_.cpu_rates().overlap_save;
  /// By radix.
  std::array<double, 9> step_costs_{0, 0, rates_.radix_2, rates_.radix_3, rates_.radix_4, rates_.radix_5,
                                    0, 0, rates_.radix_8};
  Vectors vectors_;
};

/// The first pass takes steps until two blocks fit L2, while a strip does too.
void split_passes(recipe::Network& network, i64 unit, const Vectors& vectors, const Machine& machine) {
  const i64 room = machine.cache_bytes / 2 / vectors.point_bytes;
  std::size_t outer = 0;
  i64 block = network.points;
  for (; outer + 1 < network.steps.size() && network.steps[outer].stride % unit == 0; ++outer) {
    const bool enough = 2 * block <= room && network.points / block >= min_blocks;
    const i64 blocks = network.points / network.steps[outer].stride;
    if (outer > 0 && (enough || blocks * min_strip_row > room * vectors.point_bytes)) break;
    block = network.steps[outer].stride;
  }
  if (outer == 0) return;
  i64 width = std::min(max_strip_row / vectors.point_bytes, room / (network.points / block));
  width = std::max(width / vectors.lanes, i64{1}) * vectors.lanes;
  while (block % width != 0) width -= vectors.lanes;
  network.passes = {{0, outer, width}, {outer, network.steps.size() - outer}};
}

}  // namespace

void set_vector_network(recipe::Tiling& tiling, const math::Convolution& job, const Machine& machine) {
  recipe::Network& network = tiling.network;
  const Vectors vectors(network.ring, machine);
  int last = job.rank - 1;
  while (tiling.cuts[last].tile == 1) --last;
  for (int axis = tiling.first_axis(); axis <= last; ++axis) {
    const bool right_angle = tiling.right_angle && axis == tiling.first_axis();
    const i64 points = tiling.cuts[axis].tile / (right_angle ? 2 : 1);
    if (!job.axes[axis].is_convolved()) {
      network.add_batch(points);
      continue;
    }
    std::vector<int> radices = radices_of(axis == last ? points / vectors.leaf : points);
    if (axis == last) radices.push_back(static_cast<int>(vectors.leaf));
    network.add_axis(radices, right_angle);
  }
  network.passes = {{0, network.steps.size()}};
  if (takes_two_passes(static_cast<double>(tiling.bytes()), machine))
    split_passes(network, vectors.lanes * (job.axes[last].is_convolved() ? vectors.leaf : 1), vectors,
                 machine);
}

double tile_for_vectors(recipe::OverlapSave& convolution, const Machine& machine) {
  const math::Convolution& job = convolution.job;
  recipe::Tiling& tiling = convolution.tiling;
  const Vectors vectors(tiling.network.ring, machine);
  std::vector<std::vector<Candidate>> choices;
  i64 halves = tiling.right_angle ? 2 : 1;
  for (const math::Axis& axis : recipe::axes_of(job)) {
    const bool last = std::ssize(choices) + 1 == job.rank;
    std::vector<Candidate>& found = choices.emplace_back();
    if (axis.is_convolved()) {
      // The axis that is halved for right-angle convolution keeps a step, so that the network is never empty.
      found = candidates(axis, job, halves * (last ? vectors.leaf : 1),
                         last ? 2 * std::max(vectors.leaf * vectors.lanes, job.exact ? min_exact_row : 0) : 4,
                         halves == 1);
      if (!last && halves == 2 && found.front().cut.tile == 2) found.erase(found.begin());
      halves = 1;
    } else if (last) {
      for (i64 packets = 1; packets <= max_item_packets; packets *= 2)
        found.push_back({cut(axis, job.boundary, packets * vectors.lanes)});
    } else {
      found.emplace_back();
    }
  }
  const VectorModel model(convolution, machine);
  const std::vector<const Candidate*> best = cheapest(choices, model);
  const Cost cost = model(best);
  if (!cost.fits()) return never;
  for (const Candidate* candidate : best) tiling.cuts.push_back(candidate->cut);
  set_vector_network(tiling, job, machine);
  if (convolution.keeps_spectra) convolution.kept_bytes = tiling.count(job).filters * tiling.bytes();
  convolution.pairs =
      tiling.network.passes.size() > 1 && tiling.count(job).tiles == 1 && !convolution.keeps_spectra;
  convolution.workspace_bytes = recipe::note_memory(tiling.items()) + recipe::filter_memory(convolution) +
                                recipe::tile_memory(tiling) + recipe::block_memory(tiling);
  const double bytes =
      static_cast<double>(recipe::cells_of(job)) * static_cast<double>(size_of(job.result.type));
  const CpuRates::OverlapSave& rates = machine.cpu_rates().overlap_save;
  return (cost.time + rates.array_byte * bytes) * stride_penalty(job, 64, rates.strided_factor);
}

}  // namespace papilio::convolve_planner
