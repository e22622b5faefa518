// The launches that take tiles through a transform.
#include "convolve/overlap_save/gpu/tile_launches.hpp"

#include <algorithm>

namespace papilio::launch {
namespace {

using gpu::Action;
using gpu::u32;

void set_factors(gpu::Image& image, double first, double second) {
  for (const int half : {0, 1}) {
    image.factors64[half] = half == 0 ? first : second;
    image.factors32[half] = static_cast<float>(image.factors64[half]);
  }
}

}  // namespace

RoundTrip::RoundTrip(const recipe::Network& network, const MakeLaunch& make, bool is_bank) {
  const std::size_t passes = network.passes.size();
  for (std::size_t pass = 0; pass < passes; ++pass) {
    const bool last = pass + 1 == passes;
    filter_.push_back(make(pass, last ? Action::spectrum : Action::split, math::Role::filter));
    signal_.push_back(make(pass,
                           !last     ? Action::split
                           : is_bank ? Action::spectrum
                                     : Action::filter,
                           math::Role::signal));
  }
  if (is_bank) result_.push_back(make(passes - 1, Action::filter, math::Role::signal));
  for (std::size_t pass = passes - 1; pass-- > 0;)
    (is_bank ? result_ : signal_).push_back(make(pass, Action::merge, math::Role::signal));
}

std::vector<Kernel*> RoundTrip::kernels() {
  std::vector<Kernel*> kernels;
  for (auto* launches : {&filter_, &signal_, &result_}) {
    for (PassLaunch& launch : *launches) kernels.push_back(&launch.kernel);
  }
  return kernels;
}

TileLaunches::TileLaunches(const Driver& driver, const math::Convolution& job, const recipe::Tiling& tiling,
                           int bank)
    : driver_(driver), tiling_(tiling), bank_(bank), tables_(driver, tiling.network) {
  int shift = 0;
  for (int axis = job.rank - 1; axis >= tiling_.first_axis(); shift += log2_down(tiling_.cuts[axis--].tile)) {
    if (tiling_.cuts[axis].tile == 1) continue;
    order_.insert(order_.begin(), axis);
    shifts_.insert(shifts_.begin(), shift);
  }
  for (int axis = job.rank - 1; axis >= 0; --axis) {
    if (tiling_.cuts[axis].tile == 1) order_.push_back(axis);
  }

  launches_ = RoundTrip(
      tiling_.network,
      [&](std::size_t pass, int action, math::Role input) { return launch_of(job, pass, action, input); },
      bank != gpu::ImageBank::none);
}

bool TileLaunches::prunes(std::size_t pass) const {
  const recipe::Network& network = tiling_.network;
  return network.steps.back().stride == 1 && columns() > 1 && pass + 1 < network.passes.size() &&
         network.stride_of(network.passes[pass]) >= columns();
}

PassLaunch TileLaunches::launch_of(const math::Convolution& job, std::size_t pass, int action,
                                   math::Role input) const {
  const auto end = [&](bool used, math::Role role) {
    return pass == 0 && used ? gpu::End{1, static_cast<int>(math::operand_of(job, role).type), 0}
                             : gpu::End{};
  };
  Role role{
      .action = action,
      .source =
          end(action != Action::merge && !(bank_ != gpu::ImageBank::none && action == Action::filter), input),
      .sink = end(action == Action::merge || action == Action::filter, math::Role::result),
      .axis_shifts = shifts_};
  if (pass == 0) {
    role.image.rank = static_cast<int>(shifts_.size());
    role.image.right_angle = tiling_.right_angle ? 1 : 0;
    role.image.extends =
        role.source.is_image != 0 && input == math::Role::signal && job.boundary != math::Boundary::zero ? 1
                                                                                                         : 0;
    role.image.is_piece = bank_ == gpu::ImageBank::of_sums && input == math::Role::filter ? 1 : 0;
    role.image.flushes = job.flushes ? 1 : 0;
  }
  const bool has_peaks = action == Action::spectrum || (pass == 0 && input == math::Role::signal);
  if (job.guards && has_peaks) {
    role.image.guard = tiling_.items() > 1 ? gpu::ImageGuard::side_by_side : gpu::ImageGuard::one_item;
    role.image.is_filter = input == math::Role::filter ? 1 : 0;
  }
  role.image.bank = input == math::Role::signal && action >= Action::filter ? bank_ : gpu::ImageBank::none;
  role.image.is_gated = job.in_doubles ? 1 : 0;
  role.image.exact = job.exact ? 1 : 0;
  role.image.rounding = role.sink.is_image != 0 ? static_cast<int>(job.rounding) : 0;
  role.image.pruned = action != Action::merge && pass > 0 && prunes(pass - 1) ? 1 : 0;
  return {tiling_.network, tiling_.network.passes[pass], tables_, role};
}

gpu::Images TileLaunches::images_of(const math::Convolution& job, math::Role input) const {
  const bool is_filter = input == math::Role::filter;
  const recipe::Tiling::Count count = tiling_.count(job);
  gpu::Images images{};
  images.batch_axes = job.rank - static_cast<int>(shifts_.size());
  images.filter_tiles = count.filters == 1 ? 0 : static_cast<u32>(is_filter ? 1 : count.tiles);
  images.item_bits = log2_down(tiling_.items());
  images.boundary = job.boundary;
  images.fill = job.fill;
  images.live_columns = static_cast<u32>(columns());
  images.column_mask = images.live_columns - 1;
  for (int index = 0; index < job.rank; ++index) {
    const math::Axis& axis = job.axes[order_[index]];
    const math::Cut& cut = tiling_.cuts[order_[index]];
    const i64 tiles = is_filter && !axis.is_per_item() ? 1 : divide_up(axis.length, cut.step);
    images.axes[index] = {axis.signal,
                          static_cast<u32>(tiles),
                          static_cast<u32>(cut.step),
                          static_cast<int>(cut.tile),
                          index < std::ssize(shifts_) ? shifts_[index] : 0,
                          axis.is_per_item() ? 1 : 0};
    gpu::Image::Axis& source = images.source.axes[index];
    if (is_filter) {
      const bool is_shared = axis.role() == math::AxisRole::batch;
      source = {0, axis.filter_stride, 0,
                is_shared            ? cut.tile
                : axis.is_per_item() ? axis.length
                                     : axis.filter,
                0};
    } else if (job.boundary == math::Boundary::zero) {
      source = {axis.start - cut.skip, axis.signal_stride, 0, axis.signal, 0};
    } else {
      source = {axis.start - cut.skip, axis.signal_stride, axis.start - cut.skip, axis.start + axis.length,
                0};
    }
    images.result.axes[index] = {-cut.skip, axis.result_stride, 0, axis.length, static_cast<int>(cut.skip)};
    if (order_[index] + 1 == job.rank && tiles == 1)
      images.live_columns = static_cast<u32>(std::min(cut.tile, source.end - source.origin));
  }

  const math::Operand& operand = math::operand_of(job, input);
  const auto lift = [&](const math::Operand& of) { return math::lift_of(of.type, tiling_.real_type()); };
  set_factors(images.source, lift(operand),
              operand.conjugated && !tiling_.right_angle ? -lift(operand) : lift(operand));
  set_factors(images.result, 1 / (tiling_.gain() * lift(job.signal) * lift(job.filter)), 0);
  const auto place = [&](gpu::Image& image, const math::Operand& array) {
    image.data = array.data;
    image.half_offset =
        tiling_.right_angle ? images.axes[0].cells / 2 * image.axes[0].stride : math::part_bytes(array.type);
  };
  place(images.source, operand);
  place(images.result, job.result);
  return images;
}

void TileLaunches::run(math::Role input, gpu::Images& images, std::byte* between, i64 first, i64 count,
                       Stream stream) const {
  const std::vector<PassLaunch>& launches = launches_.of(input);
  const Strided lines{between, point_bytes_of(tiling_.network.ring), tiling_.network.points, 1};
  images.first_tile = static_cast<u32>(first);
  for (std::size_t pass = 0; pass < launches.size(); ++pass) {
    images.idle_mask = input != math::Role::result && prunes(pass) ? images.column_mask : 0;
    launches[pass].run(driver_, launches[pass].arguments(count, lines, lines), images, stream);
  }
}

}  // namespace papilio::launch
