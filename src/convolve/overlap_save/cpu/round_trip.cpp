// Convolves one tile on a CPU, in one pass or two.
#include "convolve/overlap_save/cpu/round_trip.hpp"

#include <algorithm>
#include <cstring>

namespace papilio::cpu {
namespace {

using math::Role;

/// With one pass: the bytes of each row of the first step that are done at a time.
constexpr i64 run_bytes = 4096;
/// Cells are prefetched this many rows of a strip, or strips of a block, ahead.
constexpr i64 lead = 2;

/// The tables of many primes share the cache, so each is made as if that were this small.
constexpr i64 prime_cache_bytes = 64 << 10;

const TileRoutines& routines_for(Isa isa, RingId ring) {
  return ring == rings::complex64 ? PAPILIO_ROUTINES(isa, complex_routines<float>())
                                  : PAPILIO_ROUTINES(isa, complex_routines<double>());
}

int leaf_lanes(const TileRoutines& routines, const recipe::Network& network) {
  return network.steps.back().stride > 1 ? 1 : routines.lanes;
}

Tables tables_of(const recipe::Network& network, const TileRoutines& routines, const recipe::Prime& prime) {
  return {network, leaf_lanes(routines, network), {.cache_bytes = prime_cache_bytes}, &prime};
}

/// A strip's gap ends with a note for each input: the number of its strip that lies in this place, or -1.
template <class Byte>
auto& note_of(Byte* strips, i64 place, i64 strip_bytes, math::Role input) {
  using Note = std::conditional_t<std::is_const_v<Byte>, const i64, i64>;
  return reinterpret_cast<Note*>(strips + (place + 1) * strip_bytes)[input == Role::signal ? -1 : -2];
}

/// The same workers, with the progress of `count` fifths of their work, from fifth number `first` on.
RoundTrip::TileWorkers fifths(const RoundTrip::TileWorkers& workers, i64 first, i64 count) {
  return {workers.threads, workers.tile, workers.blocks, workers.progress.part(first, 5, count),
          workers.observer};
}

}  // namespace

RoundTrip::RoundTrip(const Processor& processor, const recipe::Tiling& tiling, const InField* field)
    : tiling_(tiling),
      point_bytes_(point_bytes_of(tiling.network.ring)),
      routines_(field != nullptr ? field->routines : routines_for(processor.isa, tiling.network.ring)),
      tables_(field != nullptr
                  ? tables_of(tiling.network, routines_, field->forward)
                  : Tables(tiling.network, leaf_lanes(routines_, tiling.network), processor.machine)) {
  const recipe::Network& network = tiling.network;
  if (field != nullptr) inverse_tables_ = tables_of(network, routines_, field->inverse);
  const i64 items = network.steps.back().stride;
  const i64 group = items > 1 ? items : i64{network.steps.back().radix} * leaf_lanes(routines_, network);
  unit_ = network.points;
  for (std::size_t index = 0; index < network.steps.size(); ++index) {
    const recipe::Step& step = network.steps[index];
    const bool leaf = step.stride == 1;
    if (inverse_tables_) tables_[index].inverse = &(*inverse_tables_)[index];
    const StepRoutines both =
        leaf ? StepRoutines{routines_.filter, nullptr} : routines_.step(step.radix, step.twiddled);
    both_ways_.levels.push_back({&tables_[index], both.split, both.merge, step.radix, step.stride});
    forward_.levels.push_back(
        {&tables_[index], leaf ? routines_.spectrum : both.split, nullptr, step.radix, step.stride});
    if (step.stride % group == 0) unit_ = step.stride;
  }
  if (items > 1) both_ways_.levels.push_back({&tables_[0], routines_.product, nullptr, 1, items});
  for (Sweep* const sweep : {&forward_, &both_ways_, &splits_, &merges_}) {
    sweep->point_bytes = point_bytes_;
    sweep->resident_points =
        std::max(unit_, resident_points(processor.machine, point_bytes_, items > 1 ? 0 : group));
  }
  first_half_ = second_half_ = both_ways_;
  first_half_.levels.pop_back();
  for (std::size_t index = 0; index < first_half_.levels.size(); ++index)
    first_half_.levels[index].up = second_half_.levels[index].down = nullptr;
  signal_forward_ = forward_;
  backward_ = second_half_;
  backward_.levels.back().down = routines_.inverse;
  if (!has_two_passes()) return;

  width_ = network.passes[0].width;
  strips_ = tiling.block_points() / width_;
  blocks_ = network.points / tiling.block_points();
  strip_bytes_ = tiling.strip_bytes();
  for (const Level& level : std::span(both_ways_.levels).first(network.passes[0].count)) {
    splits_.levels.push_back({level.table, level.down, nullptr, level.radix, level.stride / strips_});
    merges_.levels.push_back({level.table, nullptr, level.up, level.radix, level.stride / strips_});
  }
}

double RoundTrip::time_of(i64 points, std::size_t steps) const {
  return task_time::tile_step * static_cast<double>(points * point_bytes_) * static_cast<double>(steps);
}

Work RoundTrip::all_blocks() const {
  return {blocks_, time_of(strips_ * width_, 2 * tiling_.network.passes[1].count)};
}

void RoundTrip::in_one_pass(const TileWorkers& workers, const Sweep& sweep, const Move& fill, std::byte* data,
                            const std::byte* spectrum, const Move* drain, Prefetch* ahead) const {
  const Level& level = sweep.levels[0];
  const i64 points = tiling_.network.points;
  const i64 run = run_bytes / point_bytes_;
  const i64 next = std::min(run, tiling_.cuts.back().tile);
  // Each sweep shows the points that it starts with, or ends with, or both.
  const bool shows_signal = &sweep == &both_ways_ || &sweep == &first_half_ || &sweep == &signal_forward_;
  const bool shows_filter = &sweep == &forward_;
  if (level.stride < unit_ || points <= sweep.resident_points) {
    fill(data, 0, points, next);
    if (shows_signal) workers.show(Role::signal, data, 0, points, 0);
    sweep.run(0, 0, data, spectrum, ahead);
    if (drain != nullptr || shows_filter)
      workers.show(shows_filter ? Role::filter : Role::result, data, 0, points, 0);
    if (drain != nullptr && *drain) (*drain)(data, 0, points, next);
    return;
  }
  const auto first_step = [&](const Move& move, bool up) {
    for (i64 column = 0; column < level.stride; column += run) {
      const Blocks blocks{data + column * point_bytes_,         nullptr, level.stride,
                          std::min(run, level.stride - column), 0,       1};
      if (up) level.up(level.table->merging(), blocks);
      for (i64 point = column; point < points && move; point += level.stride) {
        std::byte* const row = data + point * point_bytes_;
        if (up) workers.show(Role::result, row, point, blocks.width, 0);
        move(row, point, blocks.width, next);
        if (!up && shows_signal) workers.show(Role::signal, row, point, blocks.width, 0);
      }
      if (!up && level.down != nullptr) level.down(*level.table, blocks);
    }
  };
  first_step(fill, false);
  for (int block = 0; block < level.radix; ++block) {
    const i64 offset = block * level.stride * point_bytes_;
    sweep.run(1, block, data + offset, spectrum == nullptr ? nullptr : spectrum + offset, ahead);
    if (shows_filter) workers.show(Role::filter, data + offset, block * level.stride, level.stride, 0);
  }
  if (drain != nullptr) first_step(*drain, true);
}

i64 RoundTrip::split_strips(const TileWorkers& workers, const Source& source, std::byte* strips, Role input,
                            bool is_shown) const {
  const auto note = [&](i64 place, Role of) -> i64& { return note_of(strips, place, strip_bytes_, of); };
  const bool is_guest = input == Role::filter && strips == workers.tile;
  i64 places = 0;
  for (i64 strip = 0; strip < strips_; ++strip) {
    const bool is_zero = tiling_.is_beyond(source.ends, strip * width_);
    while (is_guest && !is_zero && note(places, Role::signal) >= 0) note(places++, input) = -1;
    if (!is_zero || input == Role::signal) note(places++, input) = is_zero ? -1 : strip;
  }
  const i64 block_points = strips_ * width_;
  workers.threads.for_each({places, time_of(blocks_ * width_, 2 + splits_.levels.size())}, workers.progress,
                           [&](i64 place, int worker) {
                             const i64 strip = note(place, input);
                             if (strip < 0) return;
                             std::byte* const data = strips + place * strip_bytes_;
                             for (i64 block = 0; block < blocks_; ++block) {
                               std::byte* const row = data + block * width_ * point_bytes_;
                               const i64 point = block * block_points + strip * width_;
                               source.fill(row, point, width_, lead * block_points);
                               if (is_shown) workers.show(input, row, point, width_, worker);
                             }
                             splits_.run(0, 0, data);
                           });
  return places;
}

void RoundTrip::merge_strips(const TileWorkers& workers, const Move& drain) const {
  const i64 block_points = strips_ * width_;
  workers.threads.for_each({strips_, time_of(blocks_ * width_, 2 + merges_.levels.size())}, workers.progress,
                           [&](i64 strip, int worker) {
                             std::byte* const data = workers.tile + strip * strip_bytes_;
                             merges_.run(0, 0, data);
                             for (i64 block = 0; block < blocks_ && drain; ++block) {
                               std::byte* const row = data + block * width_ * point_bytes_;
                               const i64 point = block * block_points + strip * width_;
                               workers.show(Role::result, row, point, width_, worker);
                               drain(row, point, width_, lead * block_points);
                             }
                           });
}

void RoundTrip::gather(const std::byte* strips, i64 count, Role input, i64 block, std::byte* to) const {
  const i64 bytes = width_ * point_bytes_;
  i64 filled = 0;
  for (i64 place = 0; place < count; ++place) {
    const i64 strip = note_of(strips, place, strip_bytes_, input);
    if (strip < 0) continue;
    const std::byte* const from = strips + place * strip_bytes_ + block * bytes;
    for (i64 line = 0; line < bytes && place + lead < count; line += line_bytes)
      __builtin_prefetch(from + lead * strip_bytes_ + line, 0, 2);
    std::memset(to + filled * bytes, 0, (strip - filled) * bytes);
    std::memcpy(to + strip * bytes, from, bytes);
    filled = strip + 1;
  }
  std::memset(to + filled * bytes, 0, (strips_ - filled) * bytes);
}

void RoundTrip::scatter(const std::byte* from, i64 block, std::byte* strips) const {
  const i64 bytes = width_ * point_bytes_;
  for (i64 strip = 0; strip < strips_; ++strip)
    std::memcpy(strips + strip * strip_bytes_ + block * bytes, from + strip * bytes, bytes);
}

Prefetch RoundTrip::block_of(const std::byte* strips, i64 count, i64 block) const {
  if (count == 0 || block == blocks_) return {};
  const i64 bytes = width_ * point_bytes_;
  return {reinterpret_cast<const char*>(strips) + block * bytes, bytes, bytes, strip_bytes_, count - 1};
}

void RoundTrip::convolve_blocks(const TileWorkers& workers, const std::byte* spectrum,
                                const std::byte* filter, i64 places, const std::byte* kept) const {
  const i64 bytes = width_ * point_bytes_;
  workers.threads.for_each(all_blocks(), workers.progress, [&](i64 block, int worker) {
    std::byte* const data = workers.blocks + worker * recipe::block_memory(tiling_);
    std::byte* const room = data + strips_ * bytes;
    const Prefetch next_filter = block_of(filter, filter == workers.tile ? 0 : places, block + 1);
    Prefetch ahead = block_of(workers.tile, strips_, block + 1);
    ahead.then = &next_filter;
    if (kept != nullptr) {
      std::memcpy(data, kept + block * strips_ * bytes, strips_ * bytes);
    } else {
      gather(workers.tile, strips_, Role::signal, block, data);
    }
    if (spectrum == nullptr) {
      gather(filter, places, Role::filter, block, room);
      forward_.run(splits_.levels.size(), block, room, nullptr, &ahead);
      workers.show(Role::filter, room, block * strips_ * width_, strips_ * width_, worker);
    }
    (kept != nullptr ? second_half_ : both_ways_)
        .run(splits_.levels.size(), block, data,
             spectrum == nullptr ? room : spectrum + block * strips_ * bytes, &ahead);
    scatter(data, block, workers.tile);
  });
}

void RoundTrip::for_each_run(const recipe::Tiling& tiling, const TileWorkers& workers, double point_time,
                             const std::function<void(i64, i64, i64, int)>& visit) {
  const recipe::Network& network = tiling.network;
  const i64 point_bytes = point_bytes_of(network.ring);
  const bool in_strips = network.passes.size() > 1;
  const i64 width = in_strips ? network.passes[0].width : std::min(network.points, run_bytes / point_bytes);
  const i64 strips = in_strips ? tiling.block_points() / width : 1;
  const i64 strip_bytes = in_strips ? tiling.strip_bytes() : 0;
  workers.threads.for_each({network.points / width, point_time * static_cast<double>(width)},
                           workers.progress, [&](i64 run, int worker) {
                             visit(run % strips * strip_bytes + run / strips * width * point_bytes,
                                   run * width, width, worker);
                           });
}

void RoundTrip::transform(const TileWorkers& workers, const Sweep& sweep, const Source& source,
                          std::byte* to) const {
  if (!has_two_passes()) return in_one_pass(workers, sweep, source.fill, to, nullptr, nullptr);
  const bool is_filter = &sweep == &forward_;
  split_strips(fifths(workers, 0, 2), source, workers.tile, Role::signal, !is_filter);
  workers.threads.for_each(all_blocks(), workers.progress.part(2, 5, 3), [&](i64 block, int worker) {
    std::byte* const data = to + block * strips_ * width_ * point_bytes_;
    gather(workers.tile, strips_, Role::signal, block, data);
    sweep.run(splits_.levels.size(), block, data);
    if (is_filter) workers.show(Role::filter, data, block * strips_ * width_, strips_ * width_, worker);
  });
}

void RoundTrip::find_spectrum(const TileWorkers& workers, const Source& source, std::byte* spectrum,
                              Role input) const {
  transform(workers, input == Role::filter ? forward_ : signal_forward_, source, spectrum);
}

void RoundTrip::invert(const TileWorkers& workers, const std::byte* spectrum, const Move& drain) const {
  const auto no_fill = [](std::byte* /*data*/, i64 /*point*/, i64 /*count*/, i64 /*next*/) {};
  if (!has_two_passes()) return in_one_pass(workers, backward_, no_fill, workers.tile, spectrum, &drain);
  const i64 bytes = width_ * point_bytes_;
  workers.threads.for_each(all_blocks(), workers.progress.part(0, 2), [&](i64 block, int worker) {
    std::byte* const data = workers.blocks + worker * recipe::block_memory(tiling_);
    backward_.run(splits_.levels.size(), block, data, spectrum + block * strips_ * bytes);
    scatter(data, block, workers.tile);
  });
  merge_strips(fifths(workers, 3, 2), drain);
}

void RoundTrip::split(const TileWorkers& workers, const Source& signal, std::byte* kept) const {
  transform(workers, first_half_, signal, kept);
}

void RoundTrip::finish(const TileWorkers& workers, const std::byte* kept, const std::byte* spectrum,
                       const Move& drain, Prefetch* ahead) const {
  const auto fill = [&](std::byte* data, i64 point, i64 count, i64 /*next*/) {
    std::memcpy(data, kept + point * point_bytes_, count * point_bytes_);
  };
  if (!has_two_passes())
    return in_one_pass(workers, second_half_, std::cref(fill), workers.tile, spectrum, &drain, ahead);
  convolve_blocks(fifths(workers, 0, 3), spectrum, nullptr, 0, kept);
  merge_strips(fifths(workers, 3, 2), drain);
}

void RoundTrip::convolve(const TileWorkers& workers, const Source& signal, const std::byte* spectrum,
                         const Move& drain, Prefetch* ahead) const {
  if (!has_two_passes())
    return in_one_pass(workers, both_ways_, signal.fill, workers.tile, spectrum, &drain, ahead);
  split_strips(fifths(workers, 0, 1), signal, workers.tile, Role::signal, true);
  convolve_blocks(fifths(workers, 1, 3), spectrum, nullptr, 0);
  merge_strips(fifths(workers, 4, 1), drain);
}

void RoundTrip::convolve(const TileWorkers& workers, const Source& signal, const Source& filter,
                         std::byte* strips, const Move& drain) const {
  split_strips(fifths(workers, 0, 1), signal, workers.tile, Role::signal, true);
  const i64 places = split_strips(fifths(workers, 1, 1), filter, strips, Role::filter, false);
  convolve_blocks(fifths(workers, 2, 2), nullptr, strips, places);
  merge_strips(fifths(workers, 4, 1), drain);
}

}  // namespace papilio::cpu
