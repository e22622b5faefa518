// Turns the passes of a network into launches of the pass kernel.
#include "backend/launch/passes.hpp"

#include <algorithm>

#include "recipe/twiddles.hpp"

namespace papilio::launch {
namespace {

using gpu::Action;

/// Threads that lie side by side in a step of at least this stride share their block of it.
constexpr i64 half_warp = 16;
/// A global access is contiguous enough where neighbouring threads cover this many bytes.
constexpr i64 line_bytes = 128;
/// Bytes of points that a multiprocessor's registers hold, with as much again to work in.
constexpr i64 resident_bytes = 128 << 10;

int table_lanes(const recipe::Step& step) { return step.stride < half_warp ? half_warp : 1; }

gpu::Phase move_phase(int reversed_bits = 0) {
  return {Action::move, gpu::warp_bits, gpu::thread_bits, 0, 0, 0, reversed_bits, 0};
}

/// Whether each warp works on its own 512 neighbouring points.
bool stays_in_warp(const gpu::Phase& phase) {
  return std::max(phase.position + phase.bits, phase.reversed_bits) <= gpu::warp_bits + gpu::thread_bits;
}

}  // namespace

Tables::Tables(const Driver& driver, const recipe::Network& network) {
  std::vector<std::byte> bytes;
  std::vector<recipe::TwiddleTable> tables;
  tables.reserve(network.steps.size());
  for (std::size_t index = 0; index < network.steps.size(); ++index) {
    tables.push_back(
        recipe::add_twiddles(network, index, {.lanes = table_lanes(network.steps[index])}, bytes));
  }
  if (bytes.empty()) return;
  steps_.reserve(tables.size());
  memory_ = Uploaded(driver, bytes);
  const std::byte* const base = memory_.data();
  for (std::size_t index = 0; index < tables.size(); ++index) {
    const recipe::Step& step = network.steps[index];
    const recipe::TwiddleTable& table = tables[index];
    steps_.push_back({base + table.low, table.low_blocks == step.blocks ? nullptr : base + table.high,
                      log2_down(step.stride * step.radix), static_cast<gpu::u32>(step.blocks - 1),
                      log2_down(table.low_blocks)});
  }
}

PassLaunch::PassLaunch(const recipe::Network& network, const recipe::Pass& pass, const Tables& tables,
                       const Role& role)
    : kernel{static_cast<gpu::Kind>(network.ring)} {
  gpu::PassShape& shape = form_.shape;
  const int length_bits = log2_down(network.length_of(pass));
  const int width_bits = log2_down(pass.width);
  const int stride_bits = log2_down(network.stride_of(pass));
  const int point_bits = log2_down(network.points);
  shape.tile_bits = length_bits + width_bits;
  arguments_.point_bits = point_bits;
  if (stride_bits > 0) {  // The transforms are neighbouring columns.
    shape.low_bits = width_bits;
    arguments_.high_position = stride_bits;
  } else if (role.reverses && point_bits > shape.tile_bits) {  // Rows whose reversals are neighbours.
    shape.low_bits = length_bits;
    arguments_.high_position = point_bits - width_bits;
  } else {
    shape.low_bits = arguments_.high_position = shape.tile_bits;
  }
  while ((role.source.is_image || role.sink.is_image) && shape.row_bits < shape.tile_bits &&
         gpu::spread(form_, arguments_, 1 << shape.row_bits) < power_of_two(role.column_bits)) {
    ++shape.row_bits;
  }
  shape.turn = network.turn();
  shape.partial = point_bits < shape.tile_bits ? 1 : 0;
  shape.canonical = role.canonical ? 1 : 0;
  shape.source = role.source;
  shape.sink = role.sink;

  struct Entry {
    int action;
    std::size_t step;
  };
  std::vector<Entry> entries;
  const std::size_t end = pass.first + pass.count;
  if (role.action != Action::merge) {
    for (std::size_t step = pass.first; step < end; ++step)
      entries.push_back({step + 1 == end ? role.action : Action::split, step});
  }
  if (role.action == Action::merge || role.action == Action::filter) {
    for (std::size_t step = role.action == Action::merge ? end : end - 1; step-- > pass.first;)
      entries.push_back({Action::merge, step});
  }

  const i64 point_bytes = recipe::point_bytes(network.ring);
  const auto position_of = [&](const Entry& entry) {
    return log2_down(network.steps[entry.step].stride) - stride_bits + (stride_bits > 0 ? width_bits : 0);
  };
  const auto is_scattered = [&](const Entry& entry) {
    return (point_bytes << position_of(entry)) < line_bytes;
  };
  if (entries.empty() || is_scattered(entries.front())) add_phase(move_phase());
  for (const Entry& entry : entries) {
    const recipe::Step& step = network.steps[entry.step];
    const int lanes = table_lanes(step);
    const bool shares = power_of_two(position_of(entry)) >= half_warp;
    const int table = tables[entry.step].high == nullptr ? gpu::Table::whole
                      : shares                           ? gpu::Table::shared_product
                                                         : gpu::Table::product;
    add_phase({entry.action, position_of(entry), log2_down(step.radix), static_cast<int>(step.twiddled),
               table, lanes, 0, 0},
              tables[entry.step]);
  }
  if (role.reverses) {
    add_phase(move_phase(std::min(point_bits, shape.tile_bits)));
  } else if (!entries.empty() && role.action != Action::spectrum && is_scattered(entries.back())) {
    add_phase(move_phase());
  }

  kernel.threads = 1 << (shape.tile_bits - gpu::thread_bits);
  kernel.resident =
      static_cast<int>(std::clamp<i64>(resident_bytes / (point_bytes << shape.tile_bits), 1, 16));
  kernel.shared_bytes =
      shape.phase_count > 1 ? static_cast<int>(gpu::padded(1 << shape.tile_bits) * point_bytes) : 0;
  kernel.constants = constants_of(shape);
}

void PassLaunch::add_phase(gpu::Phase phase, const gpu::Twiddles& twiddles) {
  gpu::PassShape& shape = form_.shape;
  const int index = shape.phase_count++;
  phase.crosses_warps =
      index > 0 && !(stays_in_warp(phase) && stays_in_warp(shape.phases[index - 1])) ? 1 : 0;
  shape.phases[index] = phase;
  arguments_.twiddles[index] = twiddles;
}

i64 PassLaunch::flat_offset(const gpu::Phase& phase, int bit) const {
  return gpu::spread(form_, arguments_, gpu::offset_in_tile(phase, 1 << bit));
}

gpu::PassArguments PassLaunch::arguments(i64 transforms, const Strided& in, const Strided& out) const {
  const auto lines = [&](const Strided& from, const gpu::Phase& phase) {
    gpu::Lines lines{static_cast<char*>(const_cast<void*>(from.data)),
                     from.item_stride * from.element_bytes,
                     from.point_stride * from.element_bytes,
                     {}};
    for (int bit = 0; bit < gpu::thread_bits; ++bit) {
      lines.offsets[bit] =
          gpu::offset_of(lines, arguments_.point_bits, flat_offset(phase, bit), phase.reversed_bits > 0);
    }
    return lines;
  };
  gpu::PassArguments arguments = arguments_;
  arguments.total_points = transforms << arguments.point_bits;
  arguments.in = lines(in, end_phase(false));
  arguments.out = lines(out, end_phase(true));
  return arguments;
}

void PassLaunch::add_images(gpu::PassArguments& arguments, const gpu::Tiles& tiles, const Tiled& signal,
                            const Tiled& result) const {
  const auto image = [&](const Tiled& from, const gpu::Phase& phase) {
    gpu::Image image{};
    image.data = static_cast<char*>(from.grid.data);
    for (const int axis : {0, 1}) {
      image.extent[axis] = from.grid.extent[axis];
      image.stride[axis] = from.grid.stride[axis] * static_cast<i64>(size_of(from.grid.type));
      image.origin[axis] = from.origin[axis];
      image.first[axis] = static_cast<int>(from.first[axis]);
    }
    for (int bit = 0; bit < gpu::thread_bits; ++bit) {
      const i64 point = flat_offset(phase, bit);
      image.offsets[bit] =
          (point >> tiles.column_bits) * image.stride[0] + (point & (tiles.extent[1] - 1)) * image.stride[1];
    }
    image.half_offset = tiles.extent[0] / 2 * image.stride[0];
    return image;
  };
  arguments.tiles = tiles;
  arguments.signal = image(signal, end_phase(false));
  arguments.result = image(result, end_phase(true));
}

void PassLaunch::run(const Driver& driver, const gpu::PassArguments& arguments, Stream stream) const {
  math::static_for<int(gpu::Kind::float_sums)>([&](auto kind) {
    if (int(kernel.kind) != kind) return;
    const gpu::Kernel<decltype(kind)::value> functor{arguments, {}, form_};
    driver.launch(kernel, divide_up(arguments.total_points, power_of_two(form_.shape.tile_bits)), &functor,
                  stream);
  });
}

ChainLaunch::ChainLaunch(const PassLaunch& first, const PassLaunch& second)
    : kernel(first.kernel),
      first_(&first),
      group_tiles_(std::max(first.group_tiles(), second.group_tiles())) {
  kernel.chained = second.kernel.constants;
  kernel.shared_bytes = std::max(kernel.shared_bytes, second.kernel.shared_bytes);
}

i64 ChainLaunch::counter_bytes(i64 transforms) const {
  return (1 + first_->tiles(transforms) / group_tiles_) * i64{sizeof(gpu::u32)};
}

void ChainLaunch::run(const Driver& driver, const std::array<gpu::PassArguments, 2>& arguments,
                      std::byte* counters, Stream stream) const {
  const i64 tiles = first_->tiles(arguments[0].total_points >> arguments[0].point_bits);
  const auto each = static_cast<gpu::u32>(group_tiles_);
  const gpu::Relay relay = start_relay(driver, counters, tiles / group_tiles_, {each, each}, stream);
  math::static_for<int(gpu::Kind::float_sums)>([&](auto kind) {
    if (int(kernel.kind) != kind) return;
    using Link = gpu::Kernel<decltype(kind)::value, gpu::Fixed<>>;
    const gpu::Chain<Link, Link> functor{relay, {arguments[0], {}, {}}, {arguments[1], {}, {}}};
    driver.launch(kernel, relay.blocks(), &functor, stream);
  });
}

}  // namespace papilio::launch
