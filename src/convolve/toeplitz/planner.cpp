// Plans exact sums by Toeplitz products.
#include <cmath>

#include "base/bytes.hpp"
#include "convolve/sliding/lanes.hpp"
#include "convolve/tiling.hpp"
#include "convolve/toeplitz/block.hpp"
#include "convolve/toeplitz/recipe.hpp"

namespace papilio {

using math::ToeplitzBlock;

bool recipe::ToeplitzSums::serves(const Request& request) {
  const math::Convolution& job = request.job;
  if (request.transforms || !request.may_attempt || !job.exact || !job.has_integers || job.limbs > 0 ||
      job.rounds_to_integer || size_of(job.signal.type) > 2 || math::is_complex(job.result.type))
    return false;
  const Interval values = interval_of(job.signal.type);
  return values.low <= job.fill.re && job.fill.re <= values.high &&
         (math::is_integer(job.result.type) || job.rounding == kernel::Rounding::nearest) &&
         std::ranges::none_of(axes_of(job), &math::Axis::is_per_item);
}

recipe::ToeplitzTile::ToeplitzTile(const math::Convolution& job, const Frame& frame, bool is_wide)
    : rows(i64{4} * ToeplitzBlock::pairs(is_wide)) {
  const math::Axis& columns = frame.axis(job, frame.columns());
  const i64 pixel = frame.axis(job, frame.channels()).length;
  step = ToeplitzBlock::columns / pixel / 8 * 8;
  lead = (columns.start - (columns.filter - 1)) * pixel & 7;
  groups = divide_up(frame.axis(job, frame.rows()).filter + 1, 4);
  chunks = divide_up(lead + (columns.filter - 1) * pixel + 8, 8);
  // Four rows in turn then start in different banks: see gpu::ToeplitzSums.
  pitch = round_up(ToeplitzBlock::columns + 8 * chunks + 8 - 64, 128) + 64;
  plane_bytes = (rows + 4 * groups) * pitch;
  // The offset of each row in the signal follows the planes.
  shared_bytes = plane_bytes * bytes_of(job.signal.type) + (rows + 4 * groups) * i64{sizeof(i64)};
}

std::ostream& recipe::operator<<(std::ostream& stream, const ToeplitzSums& /*convolution*/) {
  return stream << "exact direct sums, as Toeplitz products of bytes\n";
}

double convolve_planner::complete(recipe::ToeplitzSums& convolution, const Machine& machine) {
  // So many products of two pairs of bytes fit 31 bits.
  constexpr double max_taps = 1 << 14;
  constexpr i64 max_channels = 8;
  const math::Convolution& job = convolution.job;
  const double taps = recipe::taps_of(job);
  if (!machine.has_matrix_products || taps == 1 || taps > max_taps) return never;
  const recipe::Frame& frame = convolution.frame = recipe::frames_of(job, max_channels).back();
  // A product takes four rows at once.
  if (frame.first_convolved < frame.rows() || frame.axis(job, frame.rows()).length < 4) return never;
  // A run may start at any column, and a filter of a wide type may turn out to need either tile.
  const recipe::ToeplitzTile tile(job, frame, size_of(job.signal.type) == 2 || size_of(job.filter.type) == 2);
  const i64 most_bytes = (i64{4} * ToeplitzBlock::pairs(size_of(job.signal.type) == 2) + 4 * tile.groups) *
                         (tile.pitch + 128 + i64{sizeof(i64)});
  if (most_bytes * bytes_of(job.signal.type) > machine.near_bytes) return never;
  convolution.workspace_bytes =
      recipe::flag_bytes + tile.groups * (tile.chunks + 1) * 2 * ToeplitzBlock::matrix_bytes;

  const GpuSlidingRates& rates = gpu_sliding_rates;
  const math::Axis& rows = frame.axis(job, frame.rows());
  const math::Axis& columns = frame.axis(job, frame.columns());
  const i64 pixel = frame.axis(job, frame.channels()).length;
  const double blocks =
      static_cast<double>(recipe::cells_of(job)) / static_cast<double>(rows.length * columns.length * pixel) *
      static_cast<double>(divide_up(rows.length, tile.rows) * divide_up(columns.length, tile.step));
  const i64 planes = bytes_of(job.signal.type) * (size_of(job.filter.type) == 2 ? 2 : 1);
  const double compute = static_cast<double>(tile.rows * tile.groups * tile.chunks * planes) * rates.matrices;
  const double traffic = static_cast<double>(tile.rows * ToeplitzBlock::columns *
                                             (bytes_of(job.signal.type) + bytes_of(job.result.type))) *
                         rates.byte;
  return 2 * machine.gpu_rates().launch +
         std::max(1.0, blocks / machine.processors) * std::hypot(compute, traffic);
}

}  // namespace papilio
