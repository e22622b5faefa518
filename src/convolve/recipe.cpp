// The sizes of a convolution's plan, and how it prints.
#include "convolve/recipe.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "base/fail.hpp"
#include "runtime/machine.hpp"

namespace papilio::recipe {
namespace {

constexpr i64 strip_gap_bytes = 1280;

std::string shape_of(const Tiling& tiling, i64 math::Cut::* member) {
  std::string shape;
  for (const math::Cut& cut : std::span(tiling.cuts).subspan(tiling.first_axis()))
    shape += concat(shape.empty() ? "" : " x ", cut.*member);
  return shape;
}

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
  // Past an axis on which the points differ, they may start again from 0.
  for (int axis = first_axis(); axis < std::ssize(cuts); ++axis) {
    i64 unit = 1;
    for (const math::Cut& inner : std::span(cuts).subspan(axis + 1)) unit *= inner.tile;
    if (point / unit % cuts[axis].tile >= extents[axis]) return true;
    if (point / unit != last / unit) break;
  }
  return false;
}

i64 sum_memory(const Convolution& convolution) {
  const Tiling& tiling = convolution.tiling;
  i64 results = 1;
  for (const math::Cut& cut : tiling.cuts) results *= cut.step;
  // Each part has its signal, its sums and their errors.
  const i64 cells = math::parts_of(convolution.job) * (tiling.cells() + 2 * results);
  return round_up(cells * bytes_of(tiling.real_type()), workspace_alignment);
}

i64 tile_memory(const Tiling& tiling) {
  if (tiling.network.passes.size() == 1) return tiling.bytes();
  return tiling.block_points() / tiling.network.passes[0].width * tiling.strip_bytes();
}

double weight_lift(const Convolution& convolution) {
  // One product is rounded once, and a narrower result cannot tell what underflows.
  const Type working = convolution.tiling.real_type();
  const bool may_lose = math::part_of(convolution.job.result.type) == working &&
                        taps_of(convolution.job) * math::parts_of(convolution.job) > 1;
  return may_lose ? math::product_lift(working) : 1;
}

i64 block_memory(const Tiling& tiling) {
  return tiling.network.passes.size() == 1 ? 0
                                           : 2 * tiling.block_points() * point_bytes_of(tiling.network.ring);
}

i64 filter_memory(const Convolution& convolution) {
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

std::ostream& operator<<(std::ostream& stream, const Convolution& convolution) {
  const Tiling& tiling = convolution.tiling;
  if (convolution.block_sums) {
    return stream << "clipped to " << convolution.job.result.type << " in blocks of "
                  << cells_of(convolution.block_sums->job) << " cells, each by " << *convolution.block_sums;
  }
  if (convolution.method != Convolution::Method::transform) {
    if (convolution.job.exact) return stream << "exact direct sums\n";
    if (convolution.method == Convolution::Method::cell_sums) return stream << "direct sums in float64\n";
    return stream << "direct sums in " << tiling.real_type() << ", tiles of "
                  << shape_of(tiling, &math::Cut::step) << '\n';
  }
  const i64 tiles = tiling.count(convolution.job).all();
  if (convolution.job.exact) {
    stream << "exact, " << tiles << (tiles == 1 ? " tile of " : " tiles of ")
           << shape_of(tiling, &math::Cut::tile);
    if (convolution.exact.asked == ConvolutionMethod::direct) return stream << ", by direct sums\n";
    return stream << (convolution.exact.asked == ConvolutionMethod::transform
                          ? ""
                          : ", by the way that suits each")
                  << ", with primes under 2^" << (tiling.network.ring == rings::float50 ? 50 : 31) << '\n'
                  << tiling.network;
  }
  stream << (tiles == 1 ? "one transform" : concat("overlap-save, ", tiles, " tiles")) << " of "
         << shape_of(tiling, &math::Cut::tile) << " in ";
  if (!tiling.right_angle) stream << "complex ";
  stream << tiling.real_type();
  if (const i64 items = tiling.network.steps.back().stride; items > 1)
    stream << ", " << items << " items side by side";
  if (convolution.pairs) stream << ", paired with the kernel's";
  if (convolution.keeps_spectra) stream << ", with the kernel's spectrum kept";
  return stream << '\n' << tiling.network;
}

}  // namespace papilio::recipe
