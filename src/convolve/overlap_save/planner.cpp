// Plans overlap-save convolution with its repair, and measures and prints its recipe.
#include <cmath>

#include "base/bytes.hpp"
#include "convolve/direct/recipe.hpp"
#include "convolve/overlap_save/recipe.hpp"
#include "convolve/tiling.hpp"

namespace papilio::recipe {

i64 tile_memory(const Tiling& tiling) {
  if (tiling.network.passes.size() == 1) return tiling.bytes();
  return tiling.block_points() / tiling.network.passes[0].width * tiling.strip_bytes();
}

i64 block_memory(const Tiling& tiling) {
  return tiling.network.passes.size() == 1 ? 0
                                           : 2 * tiling.block_points() * point_bytes_of(tiling.network.ring);
}

i64 filter_memory(const OverlapSave& convolution) {
  const Tiling& tiling = convolution.tiling;
  if (!convolution.pairs) return convolution.keeps_spectra ? 0 : tiling.bytes();
  const math::Tile tile(convolution.job, tiling.cuts.data(), 0, 0);
  const auto strips_of = [&](math::Role input) {
    std::vector<i64> extents(convolution.job.rank);
    for (int axis = 0; axis < convolution.job.rank; ++axis) extents[axis] = tile.side(input, axis).end;
    i64 strips = 0;
    for (i64 point = 0; point < tiling.block_points(); point += tiling.network.passes[0].width)
      strips += tiling.is_beyond(extents, point) ? 0 : 1;
    return strips * tiling.strip_bytes();
  };
  const i64 own = strips_of(math::Role::filter);
  return own + strips_of(math::Role::signal) <= tile_memory(tiling) ? 0 : own;
}

math::NoiseModel noise_model(const math::Convolution& job, const Tiling& tiling) {
  const Type working = tiling.real_type();
  const double signal = 1 / math::lift_of(job.signal.type, working);
  const double filter = 1 / math::lift_of(job.filter.type, working);
  return {{signal, filter, signal * filter / tiling.gain()},
          math::roundings_of(working, math::parts_of(job), std::log2(tiling.gain())),
          tiling.gain()};
}

bool has_sieve(const OverlapSave& convolution) {
  const math::Convolution& job = convolution.job;
  const auto is_of_layer = [](const math::Axis& axis) { return axis.is_per_item() || axis.is_summed; };
  return job.guards && !job.has_weights && convolution.tiling.real_type() == Type::float32 &&
         convolution.tiling.items() == 1 && std::ranges::any_of(axes_of(job), is_of_layer);
}

bool wants_doubles(const OverlapSave& convolution, const Machine& machine) {
  const math::Convolution& job = convolution.job;
  // Along a single axis, the stencil loads a cell for each term.
  const double slowness = std::ranges::count_if(axes_of(job), &math::Axis::is_convolved) == 1 ? 2 : 1;
  return job.guards && convolution.tiling.real_type() == Type::float32 && convolution.tiling.items() == 1 &&
         slowness * terms_of(job) >= machine.gpu_rates().guard.doubles_taps;
}

i64 peak_memory(const OverlapSave& convolution) {
  if (!convolution.job.guards) return 0;
  const i64 bytes =
      convolution.tiles_at_once * tile_peak_bytes + convolution.filters_at_once * i64{sizeof(std::uint32_t)};
  return round_up(convolution.tiling.items() * bytes + tile_peak_bytes, workspace_alignment);
}

i64 gate_memory(const OverlapSave& convolution) {
  const i64 gates = convolution.doubles ? convolution.doubles->tiling.count(convolution.job).all() : 0;
  return round_up((gates + 2 * convolution.stencil_buckets) * i64{sizeof(std::uint32_t)},
                  workspace_alignment);
}

i64 bank_peak_memory(const OverlapSave& convolution) {
  return round_up(convolution.tiling.count(convolution.job).tiles * tile_peak_bytes, workspace_alignment);
}

i64 bank_memory(const OverlapSave& convolution) {
  if (!convolution.is_bank) return 0;
  return bank_peak_memory(convolution) +
         convolution.tiling.count(convolution.job).tiles * convolution.tiling.bytes();
}

i64 room_of(const OverlapSave& convolution) {
  const i64 limit = convolution.memory_limit - convolution.kept_bytes;
  return convolution.job.guards ? std::max(limit / 2, convolution.workspace_bytes) : limit;
}

std::unique_ptr<MethodPlan> prepare_method(const detail::Backend& backend, const OverlapSave& convolution) {
  return backend.is_host() ? cpu::make_plan(backend, convolution)
                           : launch::make_plan(*backend.driver(), convolution);
}

std::ostream& operator<<(std::ostream& stream, const OverlapSave& convolution) {
  const Tiling& tiling = convolution.tiling;
  const i64 tiles = tiling.count(convolution.job).all();
  stream << (tiles == 1 ? "one transform" : concat("overlap-save, ", tiles, " tiles")) << " of "
         << tiling.shape(&math::Cut::tile) << " in ";
  if (!tiling.right_angle) stream << "complex ";
  stream << tiling.real_type();
  if (tiling.items() > 1) stream << ", " << tiling.items() << " items side by side";
  if (convolution.pairs) stream << ", paired with the kernel's";
  if (convolution.is_bank) stream << ", each transformed once for all kernels";
  if (convolution.keeps_spectra) stream << ", with the kernel's spectrum kept";
  return stream << '\n' << tiling.network;
}

}  // namespace papilio::recipe

namespace papilio::convolve_planner {
namespace {

/// Whether tiles are better in float64 from the start. Under a huge filter a cell needs a hundred
/// terms to clear it, and on a rim of the result, where rows of terms are short, the review takes them one by
/// one.
bool starts_in_doubles(const math::Convolution& job, const Machine& machine) {
  const double min_terms = machine.kind == Machine::Kind::vectors ? 1 << 17 : 1 << 21;
  constexpr i64 min_row_taps = 16;
  const math::Axis& row = job.axes[job.rank - 1];
  const auto is_short = [&](i64 cell) {
    const math::Side taps = math::taps_at(row, math::Boundary::zero, cell);
    return taps.end - taps.begin < min_row_taps;
  };
  return machine.has_fast_doubles && job.guards && takes_float32(job) && recipe::terms_of(job) >= min_terms &&
         recipe::taps_of(job) > static_cast<double>(row.filter) && (is_short(0) || is_short(row.length - 1));
}

double tile_in(RingId ring, recipe::OverlapSave& convolution, const Machine& machine) {
  convolution.tiling.network.ring = ring;
  convolution.tiling.right_angle = !math::is_complex(convolution.job.result.type);
  return (machine.kind == Machine::Kind::vectors ? tile_for_vectors : tile_for_blocks)(convolution, machine);
}

/// Adds tiles in float64 to a GPU's in float32, where direct sums would be far slower and there is room.
void add_doubles(recipe::OverlapSave& convolution, const Machine& machine, const auto& choose) {
  const math::Convolution& job = convolution.job;
  if (!recipe::wants_doubles(convolution, machine)) return;
  recipe::OverlapSave doubles{
      {{.job = job, .memory_limit = (convolution.memory_limit - convolution.kept_bytes) / 2}}};
  doubles.job.in_doubles = true;
  if (choose(doubles, machine) == never || doubles.tiling.items() > 1) return;
  convolution.doubles = std::make_shared<const recipe::OverlapSave>(std::move(doubles));
  const i64 bytes = std::max(convolution.workspace_bytes, convolution.doubles->workspace_bytes) +
                    recipe::gate_memory(convolution);
  if (bytes + convolution.kept_bytes > convolution.memory_limit) return convolution.doubles.reset();
  convolution.workspace_bytes = bytes;
}

/// Adds a stencil to a GPU's tiles, unless the repair is faster. Its queue takes the room that is left.
void add_stencil(recipe::OverlapSave& convolution, const Machine& machine) {
  const math::Convolution& job = convolution.job;
  recipe::Tiling sums{cut_for_stencil(job), {.ring = convolution.tiling.network.ring}};
  const i64 room = convolution.memory_limit - convolution.kept_bytes - convolution.workspace_bytes;
  if (!job.guards || sums.cuts.empty() || room < workspace_alignment ||
      recipe::terms_of(job) > machine.gpu_rates().guard.stencil_taps)
    return;
  constexpr i64 bucket_bytes = 2 * sizeof(std::uint32_t);
  constexpr i64 max_queue_bytes = 256 << 10;
  const i64 queue_bytes = std::min(room / workspace_alignment * workspace_alignment, max_queue_bytes);
  convolution.workspace_bytes -= recipe::gate_memory(convolution);
  convolution.stencil_buckets = std::min(sums.count(job).all(), queue_bytes / bucket_bytes);
  convolution.workspace_bytes += recipe::gate_memory(convolution);
  convolution.stencil = std::move(sums);
}

/// Makes a recipe a bank's, if its transformed signal takes no more memory than its result, and fits. Returns
/// the share of its time that is left.
double make_bank(recipe::OverlapSave& convolution, const Machine& machine) {
  // The share of a tile's time that its forward transform takes, less that of reading it back.
  constexpr double saved = 0.3;
  const math::Convolution& job = convolution.job;
  const recipe::Tiling& tiling = convolution.tiling;
  const i64 filters = tiling.count(job).filters;
  const auto has_own_signal = [](const math::Axis& axis) {
    return axis.is_per_item() && !axis.shares_signal;
  };
  if (filters == 1 || tiling.items() > 1 || tiling.network.steps.size() == 1 ||
      std::ranges::any_of(recipe::axes_of(job), has_own_signal))
    return 1;
  recipe::OverlapSave bank = convolution;
  bank.is_bank = true;
  bank.pairs = false;
  bank.workspace_bytes += recipe::bank_memory(bank);
  if (machine.kind == Machine::Kind::vectors)
    bank.workspace_bytes += recipe::filter_memory(bank) - recipe::filter_memory(convolution);
  if (recipe::bank_memory(bank) > recipe::cells_of(job) * bytes_of(job.result.type) ||
      2 * bank.workspace_bytes + bank.kept_bytes > bank.memory_limit)
    return 1;
  convolution = std::move(bank);
  return 1 - saved * (1 - 1 / static_cast<double>(filters));
}

}  // namespace

double choose_tiles(recipe::OverlapSave& convolution, const Machine& machine) {
  if (starts_in_doubles(convolution.job, machine)) {
    recipe::OverlapSave wide = convolution;
    if (const double time = tile_in(rings::complex128, wide, machine); time < never) {
      convolution = std::move(wide);
      return time;
    }
  }
  return tile_in(ring_for(convolution.job), convolution, machine);
}

double complete(recipe::OverlapSave& convolution, const Machine& machine) {
  double time = choose_tiles(convolution, machine);
  if (time == never) return never;
  time *= make_bank(convolution, machine);
  return add_guard(convolution, time, machine, choose_tiles);
}

double add_guard(recipe::OverlapSave& convolution, double time, const Machine& machine,
                 double (*choose)(recipe::OverlapSave&, const Machine&)) {
  const math::Convolution& job = convolution.job;
  const bool vectors = machine.kind == Machine::Kind::vectors;
  if (!vectors) {
    add_doubles(convolution, machine, choose);
    add_stencil(convolution, machine);
  }
  // The repair of two large inputs gets 2.25 times their result, so that all stays under 2.5 times.
  const i64 result_bytes = recipe::cells_of(job) * bytes_of(job.result.type);
  const i64 large_bytes = std::min(convolution.tiling.bytes(), result_bytes) / 8 * 18;
  convolution.repair = plan_repair(
      job, vectors ? recipe::room_of(convolution) : convolution.memory_limit - convolution.kept_bytes,
      std::max(convolution.workspace_bytes, large_bytes), machine);
  convolution.repair.may_spread = !convolution.pairs;
  convolution.workspace_bytes = std::max(convolution.workspace_bytes, convolution.repair.workspace_bytes);
  if (vectors) {
    const recipe::Tiling& tiling = convolution.tiling;
    const CpuRates::Guard& rates = machine.cpu_rates().guard;
    convolution.redo_time =
        (tiling.real_type() == Type::float32 ? rates.doubles_factor : rates.exact_factor) * time /
        static_cast<double>(tiling.count(job).all() * tiling.items());
    return time;
  }
  // The review, the stencil and the repair are launched whether or not they have work.
  const int launches =
      1 + (job.guards ? 1 : 0) + (recipe::has_sieve(convolution) ? 1 : 0) + (convolution.stencil ? 1 : 0);
  return time + launches * machine.gpu_rates().launch;
}

}  // namespace papilio::convolve_planner
