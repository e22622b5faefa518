// Chooses tiles for a GPU, among powers of two: fused in one block where the filter is small, and else
// in passes through a workspace.
#include <cmath>

#include "convolve/overlap_save/recipe.hpp"
#include "convolve/tiling.hpp"

namespace papilio::convolve_planner {
namespace {

using math::Cut;

constexpr int radix_bits = Machine::thread_bits;
/// log2 of the fewest points of a block: one warp of threads with 16 each.
constexpr int min_bits = 9;
/// A kernel has room for this many steps there and back.
constexpr int max_steps = 5;
/// Bytes in a block of a pass. Several such blocks share a multiprocessor, and hide each other's loads.
constexpr i64 pass_bytes = 32 << 10;
/// Contiguous bytes in each row of a strided pass: one cache line.
constexpr i64 line_bytes = 128;
/// Kernels index a tile's axes with 32 bits.
constexpr int max_axis_bits = 30;
constexpr int max_tile_bits = 48;
/// log2 of the most items of a batch that lie side by side.
constexpr int max_item_bits = 6;

/// A fused tile that suits the filter alone is kept unless another is this much faster, so that images of any
/// size share their compiled kernels.
constexpr double reuse_preference = 1.6;

/// Bytes of tiles in one launch of a pass. Fewer would stay in L2, but the ends of their launches cost more.
i64 launch_bytes(const Machine& machine) { return 3 * machine.cache_bytes; }

/// The most bytes of the guard's peaks.
constexpr i64 max_peak_bytes = 1 << 20;

/// The bytes of the guard's peaks for one tile and one filter.
i64 peak_bytes(const math::Convolution& job, i64 items) {
  return job.guards ? items * (recipe::tile_peak_bytes + i64{sizeof(std::uint32_t)}) : 0;
}

/// At least the flags, and the peaks of one tile with their padding.
i64 header_bytes(const math::Convolution& job, i64 items) {
  return recipe::flag_bytes + (job.guards ? peak_bytes(job, items) + 2 * workspace_alignment : 0);
}

/// The bits of a point's number in a tile. Each pass takes a run of them, and each axis's part of a run has
/// its own radices. A complex tile of 64 x 256 has bits 0 to 7 in its rows and 8 to 13 in its columns, so a
/// pass over bits [6, 14) takes 2 bits of the rows and 6 of the columns.
class Bits {
 public:
  Bits(const math::Convolution& job, std::span<const Cut* const> cuts, bool right_angle) {
    for (int axis = job.rank - 1; axis >= 0; --axis) {
      const int bits = log2_down(cuts[axis]->tile);
      if (job.axes[axis].is_convolved()) {
        borders_[axes_++] = total_;
      } else {
        items_ += bits;
      }
      total_ += bits;
    }
    cell_bits_ = total_;
    total_ -= right_angle ? 1 : 0;
    borders_[axes_] = total_;
  }

  [[nodiscard]] int total() const { return total_; }
  [[nodiscard]] int cell_bits() const { return cell_bits_; }
  /// The low bits, which number the items of a batch, and which no step transforms.
  [[nodiscard]] int items() const { return items_; }
  [[nodiscard]] int axes() const { return axes_; }
  /// How many of bits [bottom, top) belong to an axis. Axes count from the innermost.
  [[nodiscard]] int within(int axis, int bottom, int top) const {
    return std::max(0, std::min(top, borders_[axis + 1]) - std::max(bottom, borders_[axis]));
  }
  [[nodiscard]] int steps(int bottom, int top) const {
    int steps = 0;
    for (int axis = 0; axis < axes_; ++axis)
      steps += static_cast<int>(divide_up(within(axis, bottom, top), radix_bits));
    return steps;
  }

 private:
  std::array<int, math::max_axes + 1> borders_{};
  int axes_ = 0;
  int items_ = 0;
  int total_ = 0;
  int cell_bits_ = 0;
};

struct PassBits {
  int bottom;
  int top;
  /// log2 of the points that one block holds.
  int bits;
};

class BlockModel {
 public:
  BlockModel(const math::Convolution& job, const recipe::OverlapSave& convolution, const Machine& machine)
      : job_(job),
        convolution_(convolution),
        machine_(machine),
        point_bytes_(point_bytes_of(convolution.tiling.network.ring)),
        max_block_bits_(machine.block_bits(point_bytes_)) {}

  struct Choice {
    std::vector<PassBits> passes{};
    Cost cost{};
  };

  [[nodiscard]] Choice choose(std::span<const Cut* const> cuts) const {
    const Bits bits(job_, cuts, convolution_.tiling.right_angle);
    if (bits.total() < min_bits || bits.total() > max_tile_bits) return {};
    // An exact tile also has a network in doubles, of half as many points.
    if (job_.exact && (bits.cell_bits() <= min_bits || bits.cell_bits() > max_exact_bits)) return {};
    const int block = std::min({max_block_bits_, bits.total(), log2_down(pass_bytes / point_bytes_)});
    const int strided = block - log2_down(line_bytes / point_bytes_);
    const int usual = std::max(
        strided, bits.total() - strided * static_cast<int>(divide_up(bits.total() - block, strided)));
    Choice best;
    // A last pass of whole rows lets all before it leave out the columns that hold only zeros.
    for (int last : {bits.total() <= max_block_bits_ ? bits.total() : usual, log2_down(cuts.back()->tile)}) {
      if (last > std::min(max_block_bits_, bits.total())) continue;
      last = std::max(last, bits.items() > 0 ? min_bits : 1);
      while (bits.steps(0, last) > max_steps) --last;
      if (last <= bits.items() || (bits.items() > 0 && last < min_bits)) continue;
      std::vector<PassBits> passes;
      for (int top = bits.total(); top > last; top = passes.back().bottom) {
        const auto left = divide_up(top - last, strided);
        passes.push_back({top - static_cast<int>(divide_up(top - last, left)), top, std::min(block, top)});
      }
      passes.push_back({bits.items(), last, bits.items() > 0 ? last : std::max(last, block)});
      if (std::ranges::any_of(passes, [](const PassBits& pass) { return pass.bits < min_bits; })) continue;
      if (const Cost cost = cost_of(cuts, bits, passes); cost < best.cost) best = {passes, cost};
      if (passes.size() == 1) break;
    }
    return best;
  }

  Cost operator()(std::span<const Cut* const> cuts) const { return choose(cuts).cost; }

 private:
  [[nodiscard]] Cost cost_of(std::span<const Cut* const> cuts, const Bits& bits,
                             const std::vector<PassBits>& passes) const {
    double filters = 1;
    double tiles = 1;
    for (int axis = 0; axis < job_.rank; ++axis)
      (job_.axes[axis].is_per_item() ? filters : tiles) *= tiles_of(job_.axes[axis], *cuts[axis]);
    const double bytes = std::ldexp(static_cast<double>(point_bytes_), bits.total());
    const double memory = bytes * ((convolution_.keeps_spectra ? filters : 1) + (passes.size() > 1 ? 1 : 0));
    if (memory + static_cast<double>(header_bytes(job_, power_of_two(bits.items()))) >
        static_cast<double>(convolution_.memory_limit))
      return Cost::oversize(memory);

    const math::Axis& row = job_.axes[job_.rank - 1];
    const Cut& across = *cuts.back();
    const bool one_across = tiles_of(row, across) == 1;
    const auto share = [&](i64 cells) {
      return std::min(1.0, static_cast<double>(cells) / static_cast<double>(across.tile));
    };
    // Rows shorter than a cache line waste a part of each one that they touch.
    const double row_bytes = static_cast<double>(std::min(across.step, row.length) * point_bytes_) / 2;
    double signal = one_across && row_bytes >= line_bytes ? 0 : rates_.trip * line_bytes / 4 / row_bytes;
    double filter = 0;
    for (const PassBits& pass : passes) {
      const double one_way = rates_.step / 2 * bits.steps(pass.bottom, pass.top);
      const double trip =
          rates_.trip +
          (pass.bits == max_block_bits_ ? rates_.lone_block / static_cast<double>(passes.size()) : 0);
      const bool prunes = row.is_convolved() && power_of_two(pass.bottom) >= across.tile;
      filter += (one_way + trip) * (prunes ? share(row.filter) : 1);
      const double live =
          prunes && one_across && job_.boundary == math::Boundary::zero ? share(row.signal) : 1;
      signal += &pass == &passes.back() ? 2 * one_way + trip : (one_way + trip) * (1 + live);
    }
    const double each = bytes / 8;
    if (convolution_.keeps_spectra) filter = 0;
    if (passes.size() == 1) {
      const auto waves = [&](double blocks) { return std::max(1.0, blocks / machine_.processors); };
      return Cost::of_time(each * (signal * std::ceil(waves(filters * tiles)) + filter * waves(filters) / 2) +
                           3 * machine_.gpu_rates().launch);
    }
    const double at_once = std::max(1.0, std::floor(static_cast<double>(launch_bytes(machine_)) / bytes));
    const double launches =
        static_cast<double>(2 * passes.size() - 1) * (std::ceil(filters * tiles / at_once) + 0.5);
    return Cost::of_time(rates_.passes_factor * filters * each * (tiles * signal + filter) /
                             machine_.processors +
                         launches * machine_.gpu_rates().launch);
  }

  const math::Convolution& job_;
  const recipe::OverlapSave& convolution_;
  const Machine& machine_;
  const GpuRates::OverlapSave& rates_ = machine_.gpu_rates().overlap_save;
  i64 point_bytes_;
  int max_block_bits_;
};

template <class CostOf>
std::vector<Cut> search(const math::Convolution& job, const CostOf& cost) {
  std::vector<std::vector<Cut>> choices;
  for (const math::Axis& axis : recipe::axes_of(job)) {
    const bool last = std::ssize(choices) + 1 == job.rank;
    const int most = axis.is_convolved() ? std::max(log2_up(whole_tile(axis, job.boundary)), min_bits + 1)
                     : last              ? std::min(log2_up(axis.length), max_item_bits)
                                         : 0;
    std::vector<Cut>& found = choices.emplace_back();
    const int least = std::max(log2_up(axis.filter), job.exact && last ? radix_bits : 0);
    for (int bits = least; bits <= std::min(most, max_axis_bits); ++bits)
      found.push_back(cut(axis, job.boundary, power_of_two(bits)));
    if (found.empty()) return {};
  }
  std::vector<Cut> cuts;
  for (const Cut* const best : cheapest(choices, cost)) cuts.push_back(*best);
  return cuts;
}

std::vector<const Cut*> pointers_to(const std::vector<Cut>& cuts) {
  std::vector<const Cut*> pointers;
  pointers.reserve(cuts.size());
  for (const Cut& cut : cuts) pointers.push_back(&cut);
  return pointers;
}

/// The same filter on a signal so long that its ends do not matter.
math::Convolution endless(math::Convolution job) {
  const auto convolved = std::ranges::count_if(recipe::axes_of(job), &math::Axis::is_convolved);
  for (math::Axis& axis : recipe::axes_of(job)) {
    if (!axis.is_convolved()) continue;
    axis.signal = std::max(power_of_two(static_cast<int>(28 / convolved)), 8 * axis.filter);
    axis.length = axis.signal;
    axis.start = axis.filter - 1;
  }
  return job;
}

void set_network(recipe::Tiling& tiling, const Bits& bits, const std::vector<PassBits>& passes) {
  recipe::Network& network = tiling.network;
  for (int axis = bits.axes() - 1; axis >= 0; --axis) {
    std::vector<int> radices;
    for (const PassBits& pass : passes) {
      const std::vector<int> part =
          recipe::binary_radices(bits.within(axis, pass.bottom, pass.top), radix_bits);
      radices.insert(radices.end(), part.begin(), part.end());
    }
    network.add_axis(radices, tiling.right_angle && axis == bits.axes() - 1);
  }
  network.add_batch(power_of_two(bits.items()));
  std::size_t first = 0;
  for (const PassBits& pass : passes) {
    const auto count = static_cast<std::size_t>(bits.steps(pass.bottom, pass.top));
    network.passes.push_back({first, count, power_of_two(pass.bits - (pass.top - pass.bottom))});
    first += count;
  }
}

}  // namespace

void set_block_network(recipe::Tiling& tiling, const math::Convolution& job, const Machine& machine) {
  const recipe::OverlapSave convolution{{{.job = job, .memory_limit = no_limit}}, tiling};
  const std::vector<const Cut*> cuts = pointers_to(tiling.cuts);
  set_network(tiling, Bits(job, cuts, tiling.right_angle),
              BlockModel(job, convolution, machine).choose(cuts).passes);
}

double tile_for_blocks(recipe::OverlapSave& convolution, const Machine& machine) {
  const math::Convolution& job = convolution.job;
  if (job.rank > math::max_block_axes) return never;
  const BlockModel model(job, convolution, machine);
  std::vector<Cut> cuts = search(job, model);
  if (cuts.empty()) return never;
  BlockModel::Choice choice = model.choose(pointers_to(cuts));

  const math::Convolution longer = endless(job);
  const BlockModel usual_model(longer, convolution, machine);
  std::vector<Cut> usual = search(longer, [&](std::span<const Cut* const> tried) {
    const BlockModel::Choice found = usual_model.choose(tried);
    return found.passes.size() == 1 ? found.cost : Cost{};
  });
  for (std::size_t axis = 0; axis < usual.size(); ++axis)
    usual[axis] = cut(job.axes[axis], job.boundary, usual[axis].tile);
  // Items with filters of their own are those of a layer, whose shape comes again and again.
  if (!usual.empty() && std::ranges::none_of(recipe::axes_of(job), &math::Axis::is_per_item)) {
    const BlockModel::Choice other = model.choose(pointers_to(usual));
    if (other.passes.size() == 1 &&
        other.cost.time < reuse_preference * choice.cost.time + 8 * machine.gpu_rates().launch) {
      cuts = usual;
      choice = other;
    }
  }
  if (!choice.cost.fits()) return never;

  recipe::Tiling& tiling = convolution.tiling;
  tiling.cuts = cuts;
  set_network(tiling, Bits(job, pointers_to(cuts), tiling.right_angle), choice.passes);
  const recipe::Tiling::Count count = tiling.count(job);
  if (convolution.keeps_spectra) convolution.kept_bytes = count.filters * tiling.bytes();
  const bool fused = choice.passes.size() == 1;
  const i64 peaks = peak_bytes(job, tiling.items());
  const i64 spare =
      convolution.memory_limit - header_bytes(job, tiling.items()) + peaks - convolution.kept_bytes;
  const i64 at_once =
      std::max<i64>(1, std::min(2 * launch_bytes(machine), spare) / (2 * tiling.bytes() + peaks));
  convolution.filters_at_once = std::min(count.filters, at_once);
  convolution.tiles_at_once = std::min(count.all(), at_once);
  const i64 tiles =
      (convolution.keeps_spectra ? 0 : convolution.filters_at_once) + (fused ? 0 : convolution.tiles_at_once);
  // Fused tiles need no memory but that of their peaks.
  if (fused && job.guards) {
    const i64 fit = std::min(max_peak_bytes, spare - tiles * tiling.bytes()) / peaks;
    convolution.tiles_at_once = std::clamp(fit, convolution.tiles_at_once, count.all());
  }
  convolution.workspace_bytes =
      recipe::flag_bytes + recipe::peak_memory(convolution) + tiles * tiling.bytes();
  return choice.cost.time * stride_penalty(job, 32, machine.gpu_rates().overlap_save.strided_factor);
}

}  // namespace papilio::convolve_planner
