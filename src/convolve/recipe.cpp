// The sizes of a job and of its tiles.
#include "convolve/recipe.hpp"

#include <algorithm>
#include <functional>

namespace papilio::recipe {
namespace {

constexpr i64 strip_gap_bytes = 1280;

template <class T, class Range, class Factor>
T product_of(const Range& range, Factor factor) {
  T product = 1;
  for (const auto& each : range) product *= static_cast<T>(std::invoke(factor, each));
  return product;
}

}  // namespace

i64 cells_of(const math::Convolution& job) { return product_of<i64>(axes_of(job), &math::Axis::length); }
double taps_of(const math::Convolution& job) { return product_of<double>(axes_of(job), &math::Axis::filter); }

int densest_convolved(const math::Convolution& job) {
  int convolved = job.rank - 1;
  while (convolved > 0 && !job.axes[convolved].is_convolved()) --convolved;
  return convolved;
}

double signal_cells_of(const math::Convolution& job) {
  return product_of<double>(axes_of(job),
                            [](const math::Axis& axis) { return axis.is_convolved() ? axis.signal : 1; });
}

double terms_of(const math::Convolution& job) {
  if (job.boundary != math::Boundary::zero) return taps_of(job);
  return product_of<double>(axes_of(job),
                            [](const math::Axis& axis) { return std::min(axis.signal, axis.filter); });
}

Tiling::Count Tiling::count(const math::Convolution& job) const {
  Count count;
  for (int axis = 0; axis < job.rank; ++axis)
    (job.axes[axis].is_per_item() ? count.filters : count.tiles) *=
        divide_up(job.axes[axis].length, cuts[axis].step);
  return count;
}

bool Tiling::has_one_piece(const math::Convolution& job) const {
  return std::ranges::equal(axes_of(job), cuts, {}, &math::Axis::filter, &math::Cut::piece);
}

std::string Tiling::shape(i64 math::Cut::* member) const {
  std::string shape;
  for (const math::Cut& cut : std::span(cuts).subspan(first_axis()))
    shape += concat(shape.empty() ? "" : " x ", cut.*member);
  return shape;
}

int Tiling::first_axis() const {
  const auto spans = [](const math::Cut& cut) { return cut.tile > 1; };
  return static_cast<int>(std::find_if(cuts.begin(), cuts.end() - 1, spans) - cuts.begin());
}

i64 Tiling::cells() const { return product_of<i64>(cuts, &math::Cut::tile); }

double Tiling::gain() const { return static_cast<double>(network.points) / static_cast<double>(items()); }

i64 Tiling::strip_bytes() const {
  const Pass& pass = network.passes[0];
  return network.length_of(pass) * pass.width * point_bytes_of(network.ring) + strip_gap_bytes;
}

bool Tiling::is_beyond(std::span<const i64> extents, i64 point) const {
  const i64 last = point + network.passes[0].width - 1;
  // Once the first and the last point differ on an axis, the indices on later axes may wrap to 0 between
  // them.
  for (int axis = first_axis(); axis < std::ssize(cuts); ++axis) {
    const i64 unit = product_of<i64>(std::span(cuts).subspan(axis + 1), &math::Cut::tile);
    if (point / unit % cuts[axis].tile >= extents[axis]) return true;
    if (point / unit != last / unit) break;
  }
  return false;
}

}  // namespace papilio::recipe
