// The sizes of a job and of its tiles.
#include "convolve/recipe.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace papilio::recipe {
namespace {

constexpr i64 strip_gap_bytes = 1280;

}  // namespace

i64 cells_of(const math::Convolution& job) {
  i64 cells = 1;
  for (const math::Axis& axis : axes_of(job)) cells *= axis.length;
  return cells;
}

double taps_of(const math::Convolution& job) {
  double taps = 1;
  for (const math::Axis& axis : axes_of(job)) taps *= static_cast<double>(axis.filter);
  return taps;
}

double terms_of(const math::Convolution& job) {
  const bool inside = job.boundary == math::Boundary::zero;
  double terms = 1;
  for (const math::Axis& axis : axes_of(job))
    terms *= static_cast<double>(inside ? std::min(axis.signal, axis.filter) : axis.filter);
  return terms;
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

i64 Tiling::cells() const {
  i64 cells = 1;
  for (const math::Cut& cut : cuts) cells *= cut.tile;
  return cells;
}

double Tiling::gain() const {
  const i64 items = network.steps.back().stride;
  return static_cast<double>(network.points) / static_cast<double>(items);
}

i64 Tiling::strip_bytes() const {
  const Pass& pass = network.passes[0];
  return network.length_of(pass) * pass.width * point_bytes_of(network.ring) + strip_gap_bytes;
}

bool Tiling::is_beyond(std::span<const i64> extents, i64 point) const {
  const i64 last = point + network.passes[0].width - 1;
  // Once the first and the last point differ on an axis, the indices on later axes may wrap to 0 between
  // them.
  for (int axis = first_axis(); axis < std::ssize(cuts); ++axis) {
    i64 unit = 1;
    for (const math::Cut& inner : std::span(cuts).subspan(axis + 1)) unit *= inner.tile;
    if (point / unit % cuts[axis].tile >= extents[axis]) return true;
    if (point / unit != last / unit) break;
  }
  return false;
}

}  // namespace papilio::recipe
