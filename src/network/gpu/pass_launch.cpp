// Turns the passes of a network into launches of the pass kernel.
#include "network/gpu/pass_launch.hpp"

#include <algorithm>

namespace papilio::launch {
namespace {

using gpu::Action;

/// A global access coalesces well enough if neighbouring threads cover this many bytes, or this many points.
constexpr i64 line_bytes = 128;
constexpr i64 line_points = 16;
/// The bytes of points that a multiprocessor's registers hold, with as much again to work in.
constexpr i64 resident_bytes = 128 << 10;
/// With more points than this, too few registers are left for their addresses.
constexpr i64 resident_points = 24 << 10;

gpu::Phase move_phase(int thread_bits, int reversed_bits = 0) {
  return {thread_bits, Action::move, gpu::warp_bits, thread_bits, {}, 0, 0, reversed_bits, 0, 0, {}, {}};
}

template <class Functor>
Functor functor_of(const gpu::PassArguments& arguments, std::span<const std::byte> constants) {
  Functor functor{};
  functor.arguments = arguments;
  std::ranges::copy(constants, reinterpret_cast<std::byte*>(&functor.constants));
  return functor;
}

/// Whether each warp works only on its own contiguous part of the tile. Between two such phases, only the
/// warp need wait.
bool stays_in_warp(const gpu::Phase& phase) {
  return phase.column_bits == 0 &&
         std::max(phase.position + phase.bits, phase.reversed_bits) <= gpu::warp_bits + phase.thread_bits;
}

/// Calls `visit(std::type_identity<Ring>)` with the ring's arithmetic on a GPU.
template <class Visit>
void with_gpu_ring(RingId ring, const Visit& visit) {
  math::with_ring(ring, [&]<class Entry>(Entry /*entry*/) {
    if constexpr (std::is_void_v<typename Entry::OnGpu>) {
      fail(ErrorCode::device, "a GPU has no pass for this ring");
    } else {
      visit(std::type_identity<typename Entry::OnGpu>{});
    }
  });
}

}  // namespace

PassLaunch::PassLaunch(const recipe::Network& network, const recipe::Pass& pass, const Tables& tables,
                       const Role& role)
    : ring_(network.ring), tables_(&tables) {
  with_gpu_ring(ring_, [&]<class Ring>(std::type_identity<Ring> /*ring*/) {
    kernel.kind = gpu::kind_of<gpu::PassKernel<Ring, gpu::Variable<gpu::PassShape>>>;
  });
  const i64 point_bytes = point_bytes_of(network.ring);
  const int thread_bits = Machine::thread_bits_for(point_bytes);
  column_unit_ = std::min(role.columns & -role.columns, power_of_two(thread_bits));
  const bool in_columns = role.columns > 1;
  const bool reverses = role.source.reversed != 0 || role.sink.reversed != 0;
  gpu::PassShape& shape = form_.shape;
  const int length_bits = log2_down(network.length_of(pass));
  const int width_bits = log2_down(pass.width);
  const int stride_bits = log2_down(network.stride_of(pass));
  const int point_bits = log2_down(network.points);
  shape.tile_bits = length_bits + width_bits;
  arguments_.point_bits = point_bits;
  arguments_.rests = static_cast<gpu::u32>(network.points >> length_bits);
  arguments_.tables = tables.data();
  arguments_.table_stride = tables.stride();
  if (stride_bits > 0 || in_columns) {  // The transforms are neighbouring columns.
    shape.low_bits = width_bits;
    arguments_.high_position = stride_bits;
  } else if (reverses && point_bits > shape.tile_bits) {  // Rows whose reversals are neighbours.
    shape.low_bits = length_bits;
    arguments_.high_position = point_bits - width_bits;
  } else {
    shape.low_bits = arguments_.high_position = shape.tile_bits;
  }
  shape.root_exponent = network.root_exponent();
  shape.partial = point_bits < shape.tile_bits && !in_columns ? 1 : 0;
  shape.in_columns = in_columns ? 1 : 0;
  shape.grouped = role.grouped ? 1 : 0;
  shape.many_primes = network.primes.size() > (role.has_inverses ? 2 : 1) ? 1 : 0;
  shape.in_parts = pass.together > 1 ? 1 : 0;
  arguments_.part_bits = log2_down(pass.together);
  shape.has_inverses = role.has_inverses ? 1 : 0;
  shape.holds_spectrum = role.holds_spectrum ? 1 : 0;
  if (role.merges != nullptr) shape.short_bits = std::max(0, gpu::warp_bits + thread_bits - point_bits);
  shape.admits = role.admits ? 1 : 0;
  shape.canonical = role.canonical ? 1 : 0;
  shape.source = role.source;
  shape.sink = role.sink;

  struct Entry {
    int action;
    std::size_t step;
  };
  std::vector<Entry> entries;
  const std::size_t end = pass.first + pass.count;
  const bool has_spectra = role.image.bank != 0 && role.action == Action::filter;
  if (role.action != Action::merge) {
    for (std::size_t step = has_spectra ? end - 1 : pass.first; step < end; ++step)
      entries.push_back({step + 1 == end ? role.action : Action::split, step});
  }
  if (role.action == Action::merge || role.action == Action::filter) {
    for (std::size_t step = role.action == Action::merge ? end : end - 1; step-- > pass.first;)
      entries.push_back({Action::merge, step});
  }

  const auto position_of = [&](const Entry& entry) {
    return log2_down(network.steps[entry.step].stride) - stride_bits +
           (stride_bits > 0 || in_columns ? width_bits : 0);
  };
  // In a matrix, neighbouring threads have neighbouring columns, whatever the order of the rows.
  const auto add_move = [&](const gpu::End& end, const Entry& entry) {
    if (in_columns || end.in_registers != 0) return;
    if (end.reversed != 0) {
      add_phase(move_phase(thread_bits, std::min(point_bits, shape.tile_bits)));
    } else if (power_of_two(position_of(entry)) < std::min(line_points, line_bytes / point_bytes)) {
      add_phase(move_phase(thread_bits));
    }
  };
  if (!has_spectra) add_move(role.source, entries.front());
  for (const Entry& entry : entries) {
    const recipe::Step& step = network.steps[entry.step];
    const i64 neighbours = in_columns ? step.stride * column_unit_ : step.stride;
    const bool shares = position_of(entry) >= thread_bits && neighbours >= power_of_two(thread_bits) &&
                        (!in_columns || network.stride_of(pass) * column_unit_ >=
                                            std::min(pass.width, power_of_two(thread_bits)));
    const int table = tables[entry.step].high == nullptr ? gpu::Table::full
                      : shares                           ? gpu::Table::shared_product
                                                         : gpu::Table::product;
    const recipe::Step& merge = role.merges != nullptr ? role.merges->steps[entry.step] : step;
    gpu::Phase phase = move_phase(thread_bits);
    phase.action = entry.action;
    phase.position = position_of(entry);
    phase.bits = log2_down(step.radix);
    phase.twiddled[0] = static_cast<int>(step.twiddled);
    phase.twiddled[1] = static_cast<int>(merge.twiddled);
    phase.table = table;
    phase.table_lanes = tables.lanes(entry.step);
    add_phase(phase, tables[entry.step]);
  }
  if (role.action != Action::spectrum) add_move(role.sink, entries.back());
  // Short rows would each be written alone, in partial sectors. A last move lets a warp write several
  // together.
  if (in_columns && stride_bits == 0 && role.sink.reversed == 0 &&
      role.columns * point_bytes < line_bytes / 2 && length_bits >= 3 + thread_bits && width_bits > 2) {
    gpu::Phase phase = move_phase(thread_bits);
    phase.position = shape.tile_bits - thread_bits;
    phase.column_bits = width_bits;
    add_phase(phase);
  }

  shape.image = role.image;
  for (const bool sink : {false, true}) {
    for (int bit = 0; bit < thread_bits && (sink ? role.sink : role.source).is_image != 0; ++bit) {
      const int position = log2_down(flat_offset(end_phase(sink), bit));
      shape.image.bit_axes[sink ? 1 : 0][bit] = static_cast<int>(
          std::ranges::count_if(role.axis_shifts, [&](int shift) { return shift > position; }));
    }
  }

  kernel.threads = 1 << (shape.tile_bits - thread_bits);
  const i64 resident = std::min(resident_points, resident_bytes / point_bytes) >> shape.tile_bits;
  kernel.resident = static_cast<int>(std::clamp<i64>(resident, 1, 16));
  const int bytes = static_cast<int>(point_bytes);
  kernel.shared_bytes = shape.phase_count > 1 ? gpu::padded(1 << shape.tile_bits, bytes) * bytes : 0;
  kernel.constants = constants_of(shape);
}

void PassLaunch::add_phase(gpu::Phase phase, const gpu::Twiddles& twiddles) {
  gpu::PassShape& shape = form_.shape;
  const int index = shape.phase_count++;
  phase.crosses_warps =
      index > 0 && !(stays_in_warp(phase) && stays_in_warp(shape.phases[index - 1])) ? 1 : 0;
  const auto bytes = static_cast<int>(point_bytes_of(ring_));
  for (int bit = 0; bit < phase.thread_bits; ++bit) {
    phase.offsets[bit] = gpu::offset_of_bit(phase, bit);
    phase.shared_offsets[bit] = gpu::padded(phase.offsets[bit], bytes) * bytes;
  }
  shape.phases[index] = phase;
  arguments_.twiddles[index] = twiddles;
}

i64 PassLaunch::flat_offset(const gpu::Phase& phase, int bit) const {
  return gpu::spread(form_, arguments_, phase.offsets[bit]);
}

gpu::PassArguments PassLaunch::arguments(i64 transforms, const Strided& in, const Strided& out) const {
  const gpu::PassShape& shape = form_.shape;
  const i64 points = power_of_two(arguments_.point_bits);
  const auto lines = [&](const Strided& from, const gpu::End& end, const gpu::Phase& phase) {
    gpu::Lines lines{static_cast<char*>(const_cast<void*>(from.data)),
                     from.item_stride * from.element_bytes,
                     from.point_stride * from.element_bytes,
                     from.group_stride * from.element_bytes,
                     (from.period > 0 ? from.period : points) - 1,
                     from.period > 0 ? log2_down(points / from.period) : 0,
                     {},
                     {},
                     from.window};
    for (int bit = 0; bit < phase.thread_bits; ++bit) {
      lines.offsets[bit] =
          gpu::offset_of(lines, arguments_.point_bits, flat_offset(phase, bit), end.reversed != 0);
      lines.point_offsets[bit] = flat_offset(phase, bit) & (points - 1);
    }
    return lines;
  };
  gpu::PassArguments arguments = arguments_;
  arguments.total_points = transforms * points;
  const i64 columns = round_up(transforms, column_unit_);
  arguments.columns = static_cast<gpu::u32>(columns);
  arguments.group_tiles = static_cast<gpu::u32>(divide_up(columns * points, power_of_two(shape.tile_bits)));
  arguments.part_tiles =
      (in_columns() ? arguments.group_tiles : static_cast<gpu::u32>(points >> shape.tile_bits)) >>
      arguments.part_bits;
  arguments.in = lines(in, shape.source, end_phase(false));
  arguments.out = lines(out, shape.sink, end_phase(true));
  return arguments;
}

void PassLaunch::run(const Driver& driver, const gpu::PassArguments& arguments, Stream stream,
                     i64 groups) const {
  launch(driver, arguments, tables_->constants(), groups, stream);
}

void PassLaunch::run(const Driver& driver, const gpu::PassArguments& arguments, gpu::Images images,
                     Stream stream) const {
  for (const bool sink : {false, true}) {
    gpu::Image& image = sink ? images.result : images.source;
    for (int bit = 0; bit < gpu::max_thread_bits; ++bit) {
      const int axis = form_.shape.image.bit_axes[sink ? 1 : 0][bit];
      image.steps[bit] = static_cast<int>(flat_offset(end_phase(sink), bit) >> images.axes[axis].shift);
      image.offsets[bit] = image.steps[bit] * image.axes[axis].stride;
    }
  }
  launch(driver, arguments, std::as_bytes(std::span(&images, 1)), 1, stream);
}

void PassLaunch::launch(const Driver& driver, const gpu::PassArguments& arguments,
                        std::span<const std::byte> constants, i64 groups, Stream stream) const {
  with_gpu_ring(ring_, [&]<class Ring>(std::type_identity<Ring> /*ring*/) {
    auto functor = functor_of<gpu::PassKernel<Ring, gpu::Variable<gpu::PassShape>>>(arguments, constants);
    functor.form = form_;
    const i64 blocks = groups * arguments.group_tiles;
    driver.launch(kernel, form_.shape.image.is_gated != 0 ? driver.looping_blocks(kernel, blocks) : blocks,
                  &functor, stream);
  });
}

ChainLaunch::ChainLaunch(const PassLaunch& first, const PassLaunch& second, i64 runs)
    : kernel(first.kernel), launches_{&first, &second}, runs_(runs) {
  kernel.chained = second.kernel.constants;
  kernel.shared_bytes = std::max(kernel.shared_bytes, second.kernel.shared_bytes);
}

void ChainLaunch::run(const Driver& driver, const std::array<gpu::PassArguments, 2>& arguments, i64 groups,
                      std::byte* counters, Stream stream) const {
  // The columns of a matrix go through a run together.
  const gpu::PassArguments& first = arguments[0];
  const i64 runs = runs_ * (launches_[0]->in_columns() ? 1 : first.total_points >> first.point_bits);
  const auto each = static_cast<gpu::u32>(first.group_tiles / runs);
  const gpu::Relay relay = start_relay(driver, counters, groups * runs, {each, each}, stream);
  with_gpu_ring(launches_[0]->ring(), [&]<class Ring>(std::type_identity<Ring> /*ring*/) {
    using Link = gpu::PassKernel<Ring, gpu::Fixed<gpu::PassShape>>;
    const gpu::Chain<Link, Link> functor{relay,
                                         functor_of<Link>(arguments[0], launches_[0]->tables().constants()),
                                         functor_of<Link>(arguments[1], launches_[1]->tables().constants())};
    driver.launch(kernel, relay.blocks(), &functor, stream);
  });
}

FusedLaunch::FusedLaunch(const PassLaunch& first, const PassLaunch& second)
    : kernel(first.kernel), launches_{&first, &second} {
  kernel.chained = second.kernel.constants;
  kernel.is_fused = true;
  kernel.shared_bytes = std::max(kernel.shared_bytes, second.kernel.shared_bytes);
  // A thread holds its points twice.
  const int threads = point_bytes_of(first.ring()) == 4 ? 1024 : 768;
  kernel.resident = std::clamp(threads / kernel.threads, 1, 16);
}

void FusedLaunch::run(const Driver& driver, const std::array<gpu::PassArguments, 2>& arguments, i64 groups,
                      Stream stream) const {
  with_gpu_ring(launches_[0]->ring(), [&]<class Ring>(std::type_identity<Ring> /*ring*/) {
    using Link = gpu::PassKernel<Ring, gpu::Fixed<gpu::PassShape>>;
    const gpu::Fusion<Link, Link> functor{arguments[1].group_tiles / arguments[0].group_tiles,
                                          arguments[1].squares,
                                          functor_of<Link>(arguments[0], launches_[0]->tables().constants()),
                                          functor_of<Link>(arguments[1], launches_[1]->tables().constants())};
    driver.launch(kernel, groups * arguments[0].group_tiles, &functor, stream);
  });
}

}  // namespace papilio::launch
