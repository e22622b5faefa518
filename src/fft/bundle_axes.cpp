// Chooses the axes of a stage's bundles.
#include "fft/bundle_axes.hpp"

#include <limits>

#include "base/bytes.hpp"
#include "base/element.hpp"

namespace papilio::fft_planner {
namespace {

/// Transposes take at least this many bytes of each line.
constexpr i64 min_transposed_bytes = 16;

/// The source or the sink of a stage.
struct BundleSide {
  Type type;
  i64 points;
  i64 point_stride;
  i64 WalkAxis::* stride;

  [[nodiscard]] LaneAccess access(const BundleAxes& axes, bool stack_fits) const {
    if (math::is_integer(type)) return LaneAccess::singly;
    if (axes.items.*stride == 1) return LaneAccess::columns;
    const bool interleaves = stack_fits && axes.stack.*stride == 1 && axes.stack.extent == point_stride;
    if (point_stride != 1 && !interleaves) return LaneAccess::singly;
    if (points * point_stride * bytes_of(type) < min_transposed_bytes) return LaneAccess::singly;
    return point_stride == 1 ? LaneAccess::rows : LaneAccess::interleaved;
  }

  [[nodiscard]] double cycles(LaneAccess access, int lanes, const CpuRates::Fft& rates) const {
    const double each = access == LaneAccess::columns  ? rates.access
                        : access == LaneAccess::singly ? rates.gather * lanes / 2
                                                       : rates.access / 2 + rates.shuffle * log2_down(lanes);
    return each * static_cast<double>(points * (math::is_complex(type) ? 2 : 1));
  }
};

}  // namespace

BundleAxes bundle_axes(const recipe::FftStage& stage, const Extents& shape, const Extents& from,
                       const Extents& to, const BundleWork& work, const Machine& machine) {
  const CpuRates::Fft& rates = machine.cpu_rates().fft;
  const BundleSide source{stage.source_type, stage.source_points(), from[stage.axis], &WalkAxis::from_stride};
  const BundleSide sink{stage.sink_type, stage.sink_points(), to[stage.axis], &WalkAxis::to_stride};
  const Walk batch(shape, from, to, stage.axis);
  BundleAxes best;
  best.cost = std::numeric_limits<double>::infinity();
  for (std::size_t axis = 0; axis < std::max<std::size_t>(batch.rank, 1); ++axis) {
    BundleAxes axes{{}, {}, batch};
    axes.items = axes.others.take(axis);
    axes.stack = axes.others.take(axes.others.densest(1));
    const bool stack_fits = axes.stack.extent * work.tile_bytes <= machine.cache_bytes;
    axes.from = source.access(axes, stack_fits);
    axes.to = sink.access(axes, stack_fits);
    axes.cost = (work.cycles + source.cycles(axes.from, work.lanes, rates) +
                 sink.cycles(axes.to, work.lanes, rates)) *
                static_cast<double>(divide_up(axes.items.extent, work.lanes)) /
                static_cast<double>(axes.items.extent);
    if (axes.cost < best.cost) best = axes;
  }
  return best;
}

}  // namespace papilio::fft_planner
