// Takes one tile through the steps of a pass.
#include "ntt/cpu/tile_sweep.hpp"

#include <algorithm>

namespace papilio::cpu {
namespace {

/// The leaves that are transposed at a time take about this many bytes.
constexpr i64 transposed_bytes = 4096;

bool is_dense(const TileEnd& end, i64 run) { return end.stride == run && !end.reversed; }

}  // namespace

TileSweep::TileSweep(const recipe::Network& network, const recipe::Pass& pass, const Twiddles& twiddles,
                     bool merges, Leaves leaves, const StageRoutines& stages, const Machine& machine)
    : twiddles_(twiddles),
      stages_(stages),
      merges_(merges),
      point_bytes_(point_bytes_of(network.ring)),
      lanes_(twiddles.routines().lanes),
      length_(network.length_of(pass)),
      resident_bytes_(machine.near_bytes / 2) {
  const int root_exponent = network.root_exponent();
  has_plain_places_ = root_exponent == 1;
  for (int i = 0; i < field_leaf; ++i)
    packet_order_[i] = static_cast<int>(i % lanes_ * (field_leaf / lanes_) + i / lanes_);
  const FieldRoutines& routines = twiddles.routines();
  levels_.reserve(pass.count);
  for (std::size_t index = pass.first; index < pass.first + pass.count; ++index) {
    const recipe::Step& step = network.steps[index];
    const std::size_t left = network.steps.size() - index;
    const Kind kind = left == 1 && leaves != Leaves::by_items  ? Kind::leaves
                      : left == 3 && leaves == Leaves::carried ? Kind::carrying
                                                               : Kind::shared;
    const int side = merges ? 1 : 0;
    const i64 inner = step.stride / network.stride_of(pass);
    Level& level = levels_.emplace_back(Level{
        index,
        kind,
        kind == Kind::shared
            ? routines.steps[side][step.twiddled == math::Twiddled::none ? 0 : 1][log2_down(step.radix) - 1]
            : routines.steps_by_lanes[side],
        step.twiddled,
        step.radix,
        length_ / inner / step.radix,
        inner,
        {}});
    if (kind == Kind::carrying) level.twiddled = math::Twiddled::all;
    if (kind == Kind::leaves && leaves == Leaves::carried) level.twiddled = math::Twiddled::rest;
    for (int i = 0; i < step.radix; ++i) {
      level.orders[side][0][i] = i;
      level.orders[side][1][i] = math::place(step.radix, i, 1);
      level.orders[1 - side][0][i] = math::place(step.radix, i, root_exponent);
      level.orders[1 - side][1][i] = i * root_exponent & (step.radix - 1);
    }
  }
}

i64 TileSweep::groups_together(i64 run) const {
  const i64 group_bytes = field_leaf * lanes_ * run * point_bytes_;
  return power_of_two(std::max(0, log2_down(transposed_bytes) - log2_up(group_bytes)));
}

i64 TileSweep::scratch_bytes(i64 run) const {
  const i64 leaf_bytes = levels_.back().kind == Kind::leaves
                             ? std::max(transposed_bytes, field_leaf * lanes_ * run * point_bytes_)
                             : 0;
  return twiddles_.buffer_bytes() +
         round_up(levels_.size() > 1 ? length_ * run * point_bytes_ : 0, line_bytes) + leaf_bytes;
}

void TileSweep::run(const FieldTile& tile) const {
  std::byte* const buffer = tile.scratch + twiddles_.buffer_bytes();
  const i64 buffer_bytes = levels_.size() > 1 ? length_ * tile.run * point_bytes_ : 0;
  Work work{tile, {buffer, tile.run}, tile.scratch, buffer + round_up(buffer_bytes, line_bytes), 0};
  // A dense sink of aligned packets is its own buffer, which leaves more of the cache.
  const bool has_packets = tile.run % lanes_ == 0 || levels_.back().kind == Kind::leaves;
  if (is_dense(tile.to, tile.run) && has_packets && !tile.to.streams &&
      reinterpret_cast<std::uintptr_t>(tile.to.data) % line_bytes == 0 &&
      (tile.from.data != tile.to.data || is_dense(tile.from, tile.run)))
    work.buffer.data = tile.to.data;
  if (tile.ahead != nullptr) {
    i64 butterflies = 0;
    for (const Level& level : levels_) butterflies += level.blocks * level.inner;
    work.prefetches =
        static_cast<int>(divide_up(tile.ahead_bytes * lanes_, butterflies * tile.run * prefetch_part_bytes));
  }
  descend(work, 0, 0);
}

void TileSweep::descend(const Work& work, std::size_t level, i64 block) const {
  const Level& outer = levels_[level];
  const i64 child_bytes = outer.inner * work.tile.run * point_bytes_;
  // A group of leaves cannot be parted.
  const bool parts = level + (levels_.back().kind == Kind::leaves ? 2 : 1) < levels_.size();
  if (parts && child_bytes * outer.radix > resident_bytes_) {
    // Small children go on together, as many as fit.
    const i64 together = std::clamp<i64>(
        power_of_two(log2_down(resident_bytes_) - std::min(log2_down(resident_bytes_), log2_up(child_bytes))),
        1, outer.radix);
    if (!merges_) apply(work, level, block, 1);
    for (i64 child = block * outer.radix; child < (block + 1) * outer.radix; child += together) {
      if (together == 1) {
        descend(work, level + 1, child);
      } else {
        sweep_breadth_first(work, level + 1, child, together);
      }
    }
    if (merges_) apply(work, level, block, 1);
    return;
  }
  sweep_breadth_first(work, level, block, 1);
}

void TileSweep::sweep_breadth_first(const Work& work, std::size_t level, i64 first, i64 count) const {
  const int block_bits = log2_down(levels_[level].blocks);
  for (std::size_t done = 0; done < levels_.size() - level; ++done) {
    const std::size_t index = merges_ ? levels_.size() - 1 - done : level + done;
    const int bits = log2_down(levels_[index].blocks) - block_bits;
    apply(work, index, first << bits, count << bits);
  }
}

void TileSweep::apply(const Work& work, std::size_t index, i64 first, i64 count) const {
  const FieldTile& tile = work.tile;
  const Level& level = levels_[index];
  const TileEnd& from = index == (merges_ ? levels_.size() - 1 : 0) ? tile.from : work.buffer;
  const TileEnd& to = index == (merges_ ? 0 : levels_.size() - 1) ? tile.to : work.buffer;
  // A block's rows are single runs of memory unless an end has gaps. Then each point of a row stands for a
  // block, which only the outermost level needs.
  const bool by_points = level.inner > 1 && !(is_dense(from, tile.run) && is_dense(to, tile.run));
  const auto rows_of = [&](const TileEnd& end, int side) -> Rows {
    const int* const order = level.orders[side][end.reversed ? 1 : 0].data();
    if (!end.reversed)
      return {end.data, level.inner * end.stride,
              by_points ? end.stride : level.radix * level.inner * end.stride, order};
    if (by_points) return {end.data, end.stride, level.radix * end.stride, order, log2_down(level.inner)};
    return {end.data, level.blocks * end.stride, end.stride, order, log2_down(level.blocks)};
  };
  Butterflies job{.constants = twiddles_.constants(),
                  .from = rows_of(from, 0),
                  .to = rows_of(to, 1),
                  .first = first,
                  .count = by_points ? level.inner : count,
                  .width = by_points ? tile.run : level.inner * tile.run,
                  .column_step = lanes_,
                  .twiddles = nullptr,
                  .twiddle_stride = by_points ? 0 : twiddles_.row_bytes(level.step),
                  .twiddled = level.twiddled,
                  .radix = level.radix,
                  .admits = from.has_words,
                  .finishes = to.has_words,
                  .streams = to.streams,
                  .ahead = tile.ahead,
                  .prefetches = work.prefetches};
  const i64 before = tile.block * level.blocks;
  if (level.kind == Kind::leaves) return apply_leaves(work, level, job, from, to);
  if (level.kind == Kind::carrying) {
    // The packets of a leaf stand for blocks, since each has its own twiddles.
    const i64 block_bytes = job.from.block * point_bytes_;
    job.from.block = job.to.block = lanes_;
    job.first = 0;
    job.count = field_leaf / lanes_;
    job.column_step = field_leaf;
    job.twiddle_stride = twiddles_.row_bytes(levels_.back().step);
    for (i64 block = first; block < first + count; ++block) {
      job.from.data = from.data + block * block_bytes;
      job.to.data = to.data + block * block_bytes;
      job.twiddles = twiddles_.carried(before + block, work.twiddles);
      level.routine(job);
    }
    return;
  }
  const i64 together = std::min(count, Twiddles::max_rows);
  if (!by_points) job.count = together;
  for (; job.first < first + count; job.first += together) {
    if (level.twiddled != math::Twiddled::none)
      job.twiddles = twiddles_.rows(level.step, before + job.first, together, work.twiddles);
    level.routine(job);
  }
}

void TileSweep::apply_leaves(const Work& work, const Level& level, Butterflies job, const TileEnd& from,
                             const TileEnd& to) const {
  const i64 run = work.tile.run;
  const int lane_bits = log2_down(lanes_);
  const i64 first = job.first >> lane_bits;
  const i64 end = (job.first + job.count) >> lane_bits;
  const i64 before = work.tile.block * level.blocks >> lane_bits;
  job.first = 0;
  job.width = job.from.row = job.to.row = run * lanes_;
  job.from.block = job.to.block = field_leaf * job.width;
  // An end's leaves lie as the step has them, or the step transposes them itself, or they go through a
  // buffer.
  const auto is_buffered = [&](const TileEnd& end, Rows& rows, bool is_spectral) {
    if (is_spectral && end.has_transposed_leaves) return false;
    rows.transposes = run == 1 && point_bytes_ <= 8 && (!is_spectral || has_plain_places_);
    if (rows.transposes) rows.order = packet_order_.data();
    return !rows.transposes;
  };
  const bool buffers_from = is_buffered(from, job.from, merges_);
  const bool buffers_to = is_buffered(to, job.to, !merges_);
  job.count =
      std::min({end - first, buffers_from || buffers_to ? groups_together(run) : end, Twiddles::max_rows});
  for (i64 group = first; group < end; group += job.count) {
    std::byte* const source = from.data + group * job.from.block * point_bytes_;
    std::byte* const sink = to.data + group * job.from.block * point_bytes_;
    job.twiddles = twiddles_.rows(level.step, before + group, job.count, work.twiddles);
    job.from.data = buffers_from ? work.leaves : source;
    job.to.data = buffers_to ? work.leaves : sink;
    if (buffers_from) stages_.transpose[0](source, work.leaves, field_leaf * run, job.count);
    level.routine(job);
    if (buffers_to) stages_.transpose[1](work.leaves, sink, field_leaf * run, job.count);
  }
}

}  // namespace papilio::cpu
