// Plans an exact convolution by Kronecker substitution.
#include "convolve/blocks.hpp"
#include "convolve/kronecker/recipe.hpp"

namespace papilio {

std::ostream& recipe::operator<<(std::ostream& stream, const Kronecker& convolution) {
  return stream << "along one axis, by Kronecker substitution: " << convolution.line;
}

double convolve_planner::complete(recipe::Kronecker& convolution, const Machine& machine) {
  constexpr int min_axes = 3;
  const math::Convolution& job = convolution.job;
  const auto axes = recipe::axes_of(job);
  const auto first = std::ranges::find_if(axes, &math::Axis::is_convolved);
  // It always gives the full result, so it does not suit a plan whose runs may be for any small part.
  const auto suits = [](const math::Axis& axis) {
    return axis.is_convolved() && axis.start < axis.filter - 1;
  };
  if (machine.kind != Machine::Kind::vectors || axes.end() - first < min_axes ||
      std::cmp_greater_equal(job.rank, max_rank) || !std::all_of(first, axes.end(), suits))
    return never;

  recipe::ExactTiles& line = convolution.line = {{static_cast<const recipe::Request&>(convolution)}};
  line.keeps_spectra = convolution.keeps_spectra = false;
  line.job.rank = static_cast<int>(first - axes.begin()) + 1;
  math::Axis& whole = line.job.axes[line.job.rank - 1] = {};
  for (const math::Axis& axis : std::span(first, axes.end())) {
    const i64 full = axis.signal + axis.filter - 1;
    if (whole.length > power_of_two(max_exact_bits) / full) return never;
    whole.signal = (whole.signal - 1) * full + axis.signal;
    whole.filter = (whole.filter - 1) * full + axis.filter;
    whole.length *= full;
  }
  line.job.limb_stride = sizeof(u64);
  i64 bytes = 0;
  for (const math::Role role : {math::Role::signal, math::Role::filter, math::Role::result})
    bytes += make_dense(line.job, role);
  line.memory_limit -= bytes;
  if (line.memory_limit <= 0) return never;
  const double time = complete(line, machine);
  convolution.workspace_bytes = line.workspace_bytes + bytes;
  const CpuRates::DirectSums& rates = machine.cpu_rates().direct;
  return time + rates.copied_byte * static_cast<double>(bytes) +
         rates.copied_row * static_cast<double>(recipe::cells_of(job)) /
             static_cast<double>(axes.back().length);
}

}  // namespace papilio
