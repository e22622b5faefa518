// Chooses the tiles of sliding sums for a CPU, and lays out their buffers.
#include <cmath>

#include "base/bytes.hpp"
#include "convolve/direct/recipe.hpp"
#include "convolve/sliding/buffers.hpp"
#include "convolve/tiling.hpp"

namespace papilio::recipe {
namespace {

constexpr i64 line_bytes = 64;
/// Shorter boxes take less time term by term.
constexpr i64 min_box_taps = 10;
/// A factor's sums then go through at most 32 + n / 28 roundings.
constexpr int factor_chain_terms = 32;

/// Rows that lie an odd number of cache lines apart share no set of the cache.
i64 padded(i64 bytes) { return round_up(bytes, line_bytes) | line_bytes; }

}  // namespace

bool is_box(const SlidingSums& convolution, int place) {
  const int axis = convolution.frame.order[place];
  return convolution.factors && axis >= 0 && convolution.factors->of[axis].weights.empty() &&
         convolution.job.axes[axis].filter >= min_box_taps;
}

bool has_line_bands(const SlidingSums& convolution) {
  const Frame& frame = convolution.frame;
  return convolution.factors && convolution.steps[frame.rows()] >= band_rows &&
         frame.axis(convolution.job, frame.columns()).filter > 1 && !is_box(convolution, frame.columns());
}

int chain_terms(const SlidingSums& convolution) {
  const math::Convolution& job = convolution.job;
  if (job.exact) return max_sliding_taps;
  if (convolution.factors) return factor_chain_terms;
  const double roundings = convolve_planner::max_roundings(job, convolution.lanes.type);
  const double taps = taps_of(job);
  if (taps <= roundings) return max_sliding_taps;
  // A chain ends before a group that would overfill it.
  const double terms = std::floor(roundings / 2) + 2;
  const double least = terms - (max_group_taps - 1);
  return least > 0 && terms + std::ceil(taps / least) - 1 <= roundings ? static_cast<int>(terms) : 0;
}

SlidingBuffers::SlidingBuffers(const SlidingSums& convolution, i64 lane_bytes) {
  const math::Convolution& job = convolution.job;
  const Frame& frame = convolution.frame;
  const std::vector<i64>& steps = convolution.steps;
  first = convolution.factors ? frame.first_convolved : frame.rows();
  for (int place = frame.first_convolved; place < first; ++place)
    planes *= frame.axis(job, place).filter + steps[place] - 1;
  const i64 pixel = steps[frame.channels()];
  const i64 halo = (frame.axis(job, frame.columns()).filter - 1) * pixel;
  const i64 line = steps[frame.columns()] * pixel + halo;
  // Sums along the lines run past the last one's end, by a band of vectors or by a vector for each channel.
  const i64 slack = round_up(halo * lane_bytes + (band_rows + 2 * pixel) * line_bytes, line_bytes);

  bytes = 0;
  // The first of two factors takes whole vectors of results, their halo, and a vector that aligns its loads.
  i64 slab_bytes = padded(line * lane_bytes + (convolution.factors ? 2 * line_bytes : 0));
  for (int place = frame.rows(); place >= first; --place) {
    const i64 kept = frame.axis(job, place).filter - 1;
    const i64 wanted = place == frame.rows() && frame.is_transposed(job) ? transposed_rows : band_rows;
    const bool sums_bands =
        !is_box(convolution, place) &&
        (kept > 0 || planes > 1 || (place == frame.rows() && has_line_bands(convolution)));
    const i64 all = sums_bands ? round_up(steps[place], band_rows) : steps[place];
    const i64 batch = std::min(all, is_box(convolution, place) ? round_up(wanted, kept + 1) : wanted);
    // Those that are kept move back to the start once for every `kept` new ones, or less often.
    const i64 capacity = kept + std::min(all, round_up(std::max<i64>(kept, 1), batch));
    levels[place] = {bytes, slab_bytes, batch, capacity};
    if (place == frame.rows()) plane_bytes = padded(capacity * slab_bytes + slack);
    bytes += place == frame.rows() ? planes * plane_bytes : capacity * slab_bytes;
    slab_bytes = padded(all * slab_bytes);
  }
  const auto reserve = [&](i64 size) { return std::exchange(bytes, bytes + round_up(size, line_bytes)); };
  const Level& rows = levels[frame.rows()];
  scratch = reserve(is_box(convolution, frame.columns())
                        ? std::min<i64>(rows.capacity, band_rows) * rows.slab_bytes + slack
                        : 0);
  places = reserve(line * i64{sizeof(i64)});
  sources = reserve(planes * i64{sizeof(char*)});
  bytes = round_up(bytes, workspace_alignment);
}

}  // namespace papilio::recipe

namespace papilio::convolve_planner {
namespace {

/// The cells in a line of a tile, and in all of a tile that has few rows. Its rows come to this many times
/// their halo.
constexpr i64 line_cells = 2048;
constexpr i64 min_tile_cells = 1 << 16;
constexpr i64 usual_halos = 16;
constexpr i64 min_rows = 64;

double time_of(const recipe::SlidingSums& convolution, const Machine& machine) {
  const CpuSlidingRates& rates = cpu_sliding_rates;
  const math::Convolution& job = convolution.job;
  const recipe::Frame& frame = convolution.frame;
  // Small integers mostly take floats, or less.
  const bool is_narrow = job.exact && !convolution.factors && size_of(job.signal.type) <= 2;
  const i64 lanes = machine.vector_bytes / (is_narrow ? 4 : bytes_of(convolution.lanes.type));
  const auto axis = [&](int place) -> const math::Axis& { return frame.axis(job, place); };
  const auto tiles_on = [&](int place) {
    return static_cast<double>(divide_up(axis(place).length, convolution.steps[place]));
  };
  const auto move_time = [&](bool is_dense, bool is_transposed) {
    const double cell = is_transposed ? rates.transposed_cell : rates.strided_cell;
    return rates.move + (is_dense ? 0 : cell * static_cast<double>(lanes));
  };

  double tiles = 1;
  double lines = 1;
  for (int place = 0; place <= frame.columns(); ++place) {
    tiles *= tiles_on(place);
    lines *= place < frame.columns() ? static_cast<double>(axis(place).length) : tiles_on(place);
  }
  const i64 pixel = axis(frame.channels()).length;
  const i64 taps = axis(frame.columns()).filter;
  const auto vectors = static_cast<double>(divide_up(convolution.steps[frame.columns()] * pixel, lanes));
  const double halo = static_cast<double>((taps - 1) * pixel) / static_cast<double>(lanes);
  double time =
      lines *
      (rates.row +
       vectors * move_time(frame.has_dense_lines(job, &math::Axis::result_stride, job.result.type), false));
  const double line_taps = recipe::taps_of(job) / static_cast<double>(taps);
  for (int place = frame.first_convolved; place <= frame.rows(); ++place) {
    const math::Axis& along = axis(place);
    const auto length = static_cast<double>(along.length);
    const auto filter = static_cast<double>(along.filter);
    const double bands =
        lines * vectors * static_cast<double>(round_up(along.length, recipe::band_rows)) / length;
    if (convolution.factors) {
      time += recipe::is_box(convolution, place) ? lines * vectors * rates.box / 2
              : along.filter > 1                 ? bands * filter * rates.term
                                                 : 0;
    } else if (place == frame.rows() && line_taps > 1) {
      time += bands * recipe::taps_of(job) * (along.filter > 2 ? rates.term : rates.lone_term);
    }
    lines *= 1 + tiles_on(place) * (filter - 1) / length;
  }
  if (taps > 1 && (convolution.factors || line_taps == 1)) {
    const double shared = pixel == 1 && taps > 2 * lanes ? rates.term : rates.lone_term;
    time += lines * (recipe::is_box(convolution, frame.columns())
                         ? (vectors + halo) * rates.box
                         : (vectors + std::min<double>(halo, recipe::band_rows)) * static_cast<double>(taps) *
                               shared);
  }
  const bool is_dense = frame.has_dense_lines(job, &math::Axis::signal_stride, job.signal.type);
  time += lines * (rates.row + (vectors + halo) * move_time(is_dense, frame.is_transposed(job)));
  const bool has_items = std::ranges::any_of(recipe::axes_of(job), &math::Axis::is_per_item);
  const double preparing =
      convolution.factors ? 0 : recipe::taps_of(job) * rates.tap * (has_items ? tiles : 1);
  return rates.run + tiles * rates.tile + preparing + time;
}

}  // namespace

double slide_in_vectors(recipe::SlidingSums& convolution, const Machine& machine) {
  const math::Convolution& job = convolution.job;
  const recipe::Frame& frame = convolution.frame;
  if (recipe::chain_terms(convolution) == 0) return never;
  std::vector<i64>& steps = convolution.steps;
  const auto axis = [&](int place) -> const math::Axis& { return frame.axis(job, place); };
  const int columns = frame.columns();
  const int first = convolution.factors ? frame.first_convolved : frame.rows();
  // Tiles are even, and whole bands of rows or cache lines of cells.
  const auto unit_of = [&](int place) -> i64 { return place == columns ? 16 : recipe::band_rows; };
  const auto set = [&](int place, i64 most) {
    steps[place] = std::min(axis(place).length, round_up(piece_of(axis(place).length, most), unit_of(place)));
  };
  const i64 pixel = steps[frame.channels()] = axis(frame.channels()).length;
  set(columns, std::max(line_cells / pixel, usual_halos * (axis(columns).filter - 1)));
  i64 cells = steps[columns] * pixel;
  for (int place = frame.rows(); place >= first; cells *= steps[place--])
    set(place, std::max({min_rows, min_tile_cells / cells, usual_halos * (axis(place).filter - 1)}));
  // The planes of a volume are read once for several planes of results.
  const bool is_volume = first == frame.first_convolved + 1;
  if (is_volume) set(first - 1, recipe::band_rows);

  // It shrinks where the halo weighs least, until its buffers fit. Those do not grow with the outermost step.
  const auto bytes = [&] {
    return recipe::SlidingBuffers(convolution, bytes_of(convolution.lanes.type)).bytes;
  };
  while ((convolution.workspace_bytes = bytes()) >
         std::min(machine.cache_bytes / 2, convolution.memory_limit)) {
    const i64 halos = convolution.workspace_bytes > convolution.memory_limit ? 0 : 4;
    int loosest = -1;
    double most = 0;
    for (int place = first + 1; place <= columns; ++place) {
      const i64 halo = axis(place).filter - 1;
      const double room = static_cast<double>(steps[place]) /
                          static_cast<double>(halo + (place == columns ? 64 / pixel : 0) + 1);
      if (steps[place] < std::max(2 * unit_of(place), halos * halo) || room <= most) continue;
      most = room;
      loosest = place;
    }
    if (loosest >= 0) {
      set(loosest, steps[loosest] / 2);
    } else if (is_volume && steps[first - 1] > 1) {
      steps[first - 1] /= 2;
    } else {
      break;
    }
  }
  const double spill =
      static_cast<double>(convolution.workspace_bytes) / static_cast<double>(machine.cache_bytes);
  return time_of(convolution, machine) * (1 + std::log2(std::max(1.0, spill)) / 2);
}

}  // namespace papilio::convolve_planner
