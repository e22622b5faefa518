// Plans direct sums by columns.
#include <cmath>

#include "base/bytes.hpp"
#include "convolve/columns/recipe.hpp"

namespace papilio {

std::ostream& recipe::operator<<(std::ostream& stream, const ColumnSums& convolution) {
  return stream << "direct sums in float32, with the kernel in registers, " << convolution.walk.steps
                << " cells to a thread\n";
}

double convolve_planner::complete(recipe::ColumnSums& convolution, const Machine& machine) {
  using math::WindowSize;
  const math::Convolution& job = convolution.job;
  const math::Axis& columns = job.axes[job.rank - 1];
  const math::Axis rows =
      job.rank > 1 && job.axes[job.rank - 2].is_convolved() ? job.axes[job.rank - 2] : math::Axis{};
  if (machine.kind != Machine::Kind::blocks || rows.filter > WindowSize::max_rows ||
      columns.filter > WindowSize::max_columns ||
      recipe::taps_of(job) > static_cast<double>(rows.filter * columns.filter))
    return never;
  const GpuWalkRates& rates = gpu_walk_rates;
  const auto cells = static_cast<double>(recipe::cells_of(job));
  const double items = cells / static_cast<double>(rows.length * columns.length);
  recipe::ColumnWalk& walk =
      convolution.walk = {static_cast<int>(rows.filter), static_cast<int>(columns.filter)};
  walk.cut(rows.length, columns.length, rates.busy_threads * machine.processors / items);
  const double walks = items * static_cast<double>(walk.span * walk.segments);
  if (walks > 0x1p31) return never;

  const double step = rates.step + walk.columns * (rates.load + walk.rows * rates.term);
  const double compute =
      items * walk.all_steps() * step + walks * (rates.walk + walk.rows * walk.columns * rates.load);
  const double traffic = cells * static_cast<double>(bytes_of(job.signal.type) + bytes_of(job.result.type)) *
                         gpu_sliding_rates.byte;
  const double penalty = stride_penalty(job, 32, machine.gpu_rates().direct.strided_factor);
  return machine.gpu_rates().launch + std::max(static_cast<double>(walk.steps + walk.rows) * rates.wait,
                                               std::hypot(compute, traffic) * penalty / machine.processors);
}

}  // namespace papilio
