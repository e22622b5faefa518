// Chooses how a GPU runs each stage of a Fourier transform, by a model of its cost in trips through memory.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <map>
#include <utility>

#include "base/bytes.hpp"
#include "base/element.hpp"
#include "fft/chirp.hpp"
#include "fft/factors.hpp"
#include "fft/planner.hpp"

namespace papilio::fft_planner {
namespace {

using recipe::FftPass;
using recipe::FftStage;

/// The preferred size of a tile. Several such blocks share a multiprocessor, and hide each other's loads.
constexpr i64 tile_bytes = 32 << 10;
constexpr i64 tile_threads = 128;
/// A thread of a staged tile may take a whole line, so the lines fill whole warps.
constexpr i64 staged_multiple = 32;
/// The rows of a strided tile fill a cache line where they can, and a sector at least.
constexpr i64 line_bytes = 128;
constexpr i64 sector_bytes = 32;
/// The data that two chained passes hand over at a time may take at most L2's size over this.
constexpr i64 chained_share_of_cache = 6;
/// A launch has this many axes (gpu::fourier_axes), for the other passes' indices and the batch.
constexpr std::size_t max_axes = 4;

/// The passes of one length, and their cost for each point. With no passes, there is no such candidate.
struct BlockCandidate {
  double cost = std::numeric_limits<double>::infinity();
  std::vector<FftPass> passes{};
};

class BlockChooser {
 public:
  BlockChooser(const recipe::Fft& fft, const Machine& machine)
      : fft_(fft), machine_(machine), point_bytes_(point_bytes_of(fft.ring)) {}

  void arrange(FftStage& stage) {
    const Extents strides = fft_.source_strides(stage);
    const std::vector<int> batch = recipe::batch_axes(fft_, stage);
    const Extents sink_strides = fft_.sink_strides(stage);
    const auto is_across = [&](const Extents& of) {
      return !batch.empty() && stage.axis >= 0 && std::abs(of[batch[0]]) < std::abs(of[stage.axis]);
    };
    stage.across = is_across(strides);
    choose(stage);
    // A convolution makes several trips between its ends, which rows that are mostly idle would all slow.
    if (stage.across && stage.padded > 0 &&
        contiguous_columns(stage) * bytes_of(stage.source_type) < 2 * sector_bytes) {
      stage.across = false;
      choose(stage);
    }
    const bool is_long = stage.passes.size() > 1;
    // A single pass may read lines and write columns.
    if (!stage.across && !is_long && stage.padded == 0 && is_across(sink_strides)) {
      FftStage strided = stage;
      strided.across = true;
      choose(strided);
      if (strided.passes.size() == 1) stage = strided;
    }
    if (stage.kind == FftKind::complex && !math::is_complex(stage.source_type) && stage.trig.type == 0 &&
        stage.length % 2 == 0 && (is_long || stage.padded > 0)) {
      stage.kind = FftKind::real_input;
      stage.fills_spectrum = true;
      choose(stage);
    }

    // A tile takes its columns from one axis, or from several that are contiguous. If they are few, it stacks
    // them along the next axis, or else need be no wider than they are.
    const i64 columns = contiguous_columns(stage);
    if (columns == stage.lines()) return;
    if (FftPass& pass = stage.passes[0]; stage.passes.size() == 1) {
      pass.stacked = 2 * columns <= pass.width;
    } else if (stage.across) {
      for (FftPass& each : stage.passes)
        each.width = std::min(each.width, power_of_two(log2_up(columns)) *
                                              (&each == &stage.passes.back() && is_mirrored_ ? 2 : 1));
    }
  }

 private:
  /// How many lines follow each other evenly in both arrays, from the innermost axis of the batch on.
  [[nodiscard]] i64 contiguous_columns(const FftStage& stage) const {
    const std::vector<int> batch = recipe::batch_axes(fft_, stage);
    const Extents from = fft_.source_strides(stage);
    const Extents to = fft_.sink_strides(stage);
    i64 columns = 1;
    for (const int axis : batch) {
      if (from[axis] != from[batch[0]] * columns || to[axis] != to[batch[0]] * columns) break;
      columns *= stage.shape[axis];
    }
    return columns;
  }

  /// Sets the stage's passes. A length with a large prime factor takes Bluestein's algorithm, at the cheapest
  /// padded length whose odd part is small.
  void choose(FftStage& stage) {
    stage.halved = stage.kind != FftKind::complex && stage.length % 2 == 0;
    const bool is_mirrored = stage.halved && stage.kind == FftKind::real_input;
    if (std::exchange(is_mirrored_, is_mirrored) != is_mirrored || is_trig_ != (stage.trig.type > 0))
      strided_.clear();
    is_trig_ = stage.trig.type > 0;
    is_complex_ = stage.kind == FftKind::complex;
    const i64 n = stage.points();
    BlockCandidate best = smooth(n, stage.across);
    if (!stage.across && best.passes.size() == 1) stage_if_short(best.passes[0]);
    stage.padded = 0;
    if (best.passes.empty()) {
      for (const i64 padded :
           smooth_lengths(recipe::Chirp::min_padded(n, stage.kind == FftKind::real_input && !stage.halved),
                          std::array{2, 3, 5})) {
        if (padded / (padded & -padded) > 45) continue;
        BlockCandidate candidate = smooth(padded, stage.across);
        candidate.cost *= static_cast<double>(padded);
        if (candidate.cost >= best.cost) continue;
        best = candidate;
        stage.padded = padded;
      }
    }
    stage.passes = best.passes;
    stage.cost = stage.padded > 0 ? 2 * best.cost / static_cast<double>(n) : best.cost;
  }

  /// Neighbouring threads of a first or last step take neighbouring points of a line. If it has too few
  /// butterflies for that, the lines go through shared memory, and any radices will do.
  void stage_if_short(FftPass& pass) {
    const i64 butterflies = pass.length / std::max(pass.radices.front(), pass.radices.back());
    if (pass.length == 1 || butterflies * point_bytes_ >= sector_bytes) return;
    pass.radices = search_for(16).radices(pass.length);
    pass.width = std::min(tile_bytes / point_bytes_, tile_threads * pass.radices[0]) / pass.length;
    if (pass.width > staged_multiple) pass.width -= pass.width % staged_multiple;
    pass.staged = true;
  }

  /// A radix above `max_radix` is taken only if there is no other.
  RadixSearch& search_for(i64 max_radix) {
    const auto cost = [this, max_radix](int radix) {
      return rates_.step + rates_.operation * operations_of(radix) +
             (radix > max_radix ? rates_.step * radix / 2 : 0);
    };
    return searches_.try_emplace(max_radix, cost, max_radix == 32).first->second;
  }

  /// The best passes for n points, or none if n has a prime factor that is too large for a radix.
  BlockCandidate smooth(i64 n, bool across) {
    const std::vector<i64> divisors = smooth_divisors(n, machine_.largest_prime_radix);
    if (divisors.empty()) return {};
    const BlockCandidate single = pass(n, across);
    const BlockCandidate several = strided(n, divisors);
    return several.passes.size() == 1 || single.cost <= several.cost ? single : several;
  }

  /// The best list of one or more passes with strided tiles. Results are memoised.
  BlockCandidate strided(i64 n, const std::vector<i64>& divisors) {
    if (const auto known = strided_.find(n); known != strided_.end()) return known->second;
    BlockCandidate best = pass(n, true, is_mirrored_);
    for (const i64 first : divisors) {
      if (first * first > (is_mirrored_ ? 2 * n : n) || first == n || (best.cost < 1.5 && first > 1)) break;
      if (first == 1 || n % first != 0) continue;
      const BlockCandidate head = pass(first, true);
      if (head.passes.empty()) break;
      BlockCandidate candidate = strided(n / first, divisors);
      if (candidate.passes.size() == max_axes) continue;
      candidate.cost += head.cost;
      candidate.passes.insert(candidate.passes.begin(), head.passes[0]);
      if (candidate.cost < best.cost) best = std::move(candidate);
    }
    return strided_[n] = best;
  }

  /// One pass of this length, or none if its tile does not fit shared memory. `across` makes the tile
  /// strided, and `mirrored` doubles it.
  BlockCandidate pass(i64 length, bool across, bool mirrored = false) {
    // The rest is for gaps. The kernel numbers a tile's points in 16 bits.
    const i64 room = std::min<i64>(machine_.near_bytes, 512 << 10) * 7 / (mirrored ? 16 : 8);
    const i64 min_width = across ? sector_bytes / point_bytes_ : 1;
    if (length > room / point_bytes_ / min_width) return {};
    const i64 column_bytes = length * point_bytes_;
    // Along a line, a step needs enough butterflies for neighbouring threads to fill a sector.
    // Radix 32 saves a step, but leaves few threads for real-FFT post-processing and for maps. Only the fixed
    // form has it.
    const bool takes_32 = machine_.largest_prime_radix > 16 && point_bytes_ == 8 && !is_trig_ &&
                          (across || (is_complex_ && length >= 1024));
    const i64 widest = takes_32 ? 32 : 16;
    RadixSearch& search =
        search_for(across ? widest : std::clamp<i64>(column_bytes / sector_bytes, 2, widest));
    const RadixSearch::Found found = search(length);
    FftPass pass{length, length == 1 ? std::vector{1} : search.radices(length)};
    // The first and last steps take the largest radices, so that they have the most global accesses in
    // flight.
    if (pass.radices.size() > 2)
      std::rotate(pass.radices.begin() + 1, pass.radices.begin() + 2, pass.radices.end());

    pass.width =
        std::max<i64>(1, std::min(tile_bytes / column_bytes, tile_threads * pass.radices[0] / length));
    double cost = 1 + found.cost;
    if (across) {
      pass.width = std::max(power_of_two(log2_down(pass.width)), line_bytes / point_bytes_);
      while (pass.width > min_width &&
             pass.width * column_bytes > (pass.width > 2 * min_width ? room / 2 : room))
        pass.width /= 2;
      const i64 row_bytes = pass.width * point_bytes_;
      cost += row_bytes >= line_bytes ? 0 : row_bytes > sector_bytes ? rates_.half_line : rates_.sector;
    }
    if (pass.width * column_bytes > room / 2) cost += rates_.lone_block;
    if (mirrored) pass.width *= 2;
    // The small term breaks ties in favour of passes of equal length.
    return {cost + 1e-6 * static_cast<double>(length), {pass}};
  }

  const recipe::Fft& fft_;
  const Machine& machine_;
  const GpuRates::Fft& rates_ = machine_.gpu_rates().fft;
  i64 point_bytes_;
  /// Real-FFT post-processing pairs terms k and n - k. So if the stage has several passes, a tile of the last
  /// also holds the mirror images of its columns.
  bool is_mirrored_ = false;
  bool is_complex_ = false;
  bool is_trig_ = false;
  std::map<i64, RadixSearch> searches_;
  std::map<i64, BlockCandidate> strided_;
};

/// Chains two passes where both work on one line at a time, or on one plane. That pays if the line or plane
/// fits L2 and the array does not.
void chain(recipe::Fft& fft, const Machine& machine) {
  const i64 point_bytes = point_bytes_of(fft.ring);
  const auto pays = [&](i64 points, i64 groups) {
    return points * point_bytes <= machine.cache_bytes / chained_share_of_cache &&
           points * point_bytes * groups > machine.cache_bytes;
  };
  for (std::size_t index = 0; index < fft.stages.size(); ++index) {
    FftStage& stage = fft.stages[index];
    const std::vector<int> batch = recipe::batch_axes(fft, stage);
    if (stage.across || batch.empty() || batch.size() >= max_axes || stage.passes[0].stacked) continue;
    if (stage.passes.size() == 2) {
      stage.passes[0].chained = pays(stage.passes[0].length * stage.passes[1].length, stage.lines());
    } else if (stage.passes.size() == 1 && index + 1 < fft.stages.size()) {
      const FftStage& next = fft.stages[index + 1];
      std::vector<int> same = batch;
      same[0] = stage.axis;
      stage.passes[0].chained =
          next.axis == batch[0] && next.passes.size() == 1 && !next.passes[0].stacked &&
          recipe::batch_axes(fft, next) == same &&
          pays(stage.sink_points() * next.length, stage.lines() / stage.shape[next.axis]);
      if (stage.passes[0].chained) ++index;
    }
  }
}

}  // namespace

void arrange_for_blocks(recipe::Fft& fft, const Machine& machine) {
  BlockChooser chooser(fft, machine);
  for (FftStage& stage : fft.stages) chooser.arrange(stage);
  if (machine.blocks_progress) chain(fft, machine);
}

}  // namespace papilio::fft_planner
