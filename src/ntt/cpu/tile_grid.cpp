// The tiles of one pass, and where they lie.
#include "ntt/cpu/tile_grid.hpp"

#include <algorithm>

namespace papilio::cpu {

using kernel::detail::reverse_index;

TileGrid::TileGrid(const recipe::Ntt& ntt, const recipe::Pass& pass, i64 points, i64 items, i64 lanes,
                   const FieldMatrix& from, const FieldMatrix& to, const StageRoutines& stages)
    : stages_(stages),
      point_bytes_(point_bytes_of(ntt.network.ring)),
      lanes_(lanes),
      length_(ntt.network.length_of(pass)),
      block_bits_(log2_down(length_ * ntt.network.stride_of(pass))),
      has_one_step_(pass.count == 1),
      has_leaves_by_lanes_(ntt.leaves != recipe::Leaves::by_items && &pass == &ntt.network.passes.back()),
      blocks_(points >> block_bits_),
      items_(items),
      reverses_blocks_(blocks_ > 1 && (from.reversed_bits > 0 || to.reversed_bits > 0)) {
  const i64 stride = ntt.network.stride_of(pass);
  const auto is_flat = [&](const FieldMatrix& array) {
    return array.reversed_bits == 0 && array.point_stride == items * array.item_stride;
  };
  if (stride > 1 && is_flat(from) && is_flat(to)) {
    items_ *= stride;
  } else if (stride > 1) {
    if (items < lanes)
      width_ =
          std::min(stride, std::max(lanes, power_of_two(log2_down(std::max<i64>(1, pass.width / items)))));
    columns_ = stride / width_;
  } else if (from.reversed_bits > 0) {
    together_ = pass.together;
  }
  if (items_ > pass.width && width_ == 1 && !has_leaves_by_lanes_)
    strips_ = std::max<i64>(1, divide_up(items_ / lanes, std::max<i64>(1, pass.width / lanes)));
  if (strips_ > 1) together_ = 1;
}

i64 TileGrid::max_run(const recipe::Ntt& ntt, const recipe::Pass& pass, i64 lanes) {
  const i64 strip = round_up(pass.width, lanes) + lanes;
  if (&pass != &ntt.network.passes.back()) return std::max(strip, lanes * std::min(ntt.columns, lanes));
  return ntt.leaves != recipe::Leaves::by_items ? pass.width : strip;
}

Corner TileGrid::corner(i64 tile) const {
  Corner made{0, 0, items_};
  if (strips_ > 1) {  // The last strip takes the items that fill no packet.
    const i64 strip = tile % strips_;
    const i64 packets = items_ / lanes_;
    const auto start = [&](i64 index) {
      return (packets / strips_ * index + std::min(index, packets % strips_)) * lanes_;
    };
    made.item = start(strip);
    made.items = (strip + 1 == strips_ ? items_ : start(strip + 1)) - made.item;
    tile /= strips_;
  }
  const i64 block = tile >> log2_down(columns_);
  made.point = ((reverses_blocks_ ? reverse_index(block, log2_down(blocks_)) : block) << block_bits_) +
               (tile & (columns_ - 1)) * width_;
  return made;
}

i64 TileGrid::padded(i64 items) const {
  const bool fits = has_leaves_by_lanes_ || width_ > 1 || (items >= lanes_ && !has_one_step_);
  return fits ? items : (items + lanes_ - 1) & -lanes_;
}

i64 TileGrid::bytes_of(const FieldMatrix& array) const {
  return point_bytes_ > 8 ? point_bytes_ : papilio::bytes_of(array.type);
}

bool TileGrid::is_direct(const FieldMatrix& array, const Corner& corner) const {
  if (array.type != recipe::word_of(point_bytes_) || width_ > 1 || padded(corner.items) != corner.items ||
      (corner.items > 1 && array.item_stride != 1))
    return false;
  return !has_leaves_by_lanes_ || (array.reversed_bits == 0 && array.point_stride == corner.items);
}

i64 TileGrid::offset_of(const FieldMatrix& array, const Corner& corner) const {
  const i64 point = array.reversed_bits > 0 ? reverse_index(corner.point, array.reversed_bits) : corner.point;
  return point * array.point_stride + corner.item * array.item_stride;
}

i64 TileGrid::stride_of(const FieldMatrix& array) const {
  return array.point_stride * power_of_two(array.reversed_bits > 0 ? array.reversed_bits - block_bits_
                                                                   : block_bits_ - log2_down(length_));
}

std::pair<Patch, PatchCopy> TileGrid::patch_of(const FieldMatrix& array, const Corner& corner, i64 tiles,
                                               std::byte* stage) const {
  const bool reversed = array.reversed_bits > 0;
  const i64 stride = stride_of(array);
  Patch::Axis rows{tiles, array.point_stride};
  Patch::Axis points{length_, stride};
  if (width_ > 1) {
    rows = points;
    points = {width_, array.point_stride * (reversed ? power_of_two(array.reversed_bits) / width_ : 1)};
  } else if (reversed && tiles == 1 &&
             length_ >= lanes_ * lanes_) {  // Rows of a packet each can be transposed.
    rows = {lanes_, stride};
    points = {length_ / lanes_, lanes_ * stride};
  }
  const i64 items = padded(corner.items);
  return {{array.data, offset_of(array, corner), rows, points, {corner.items, array.item_stride}, reversed},
          {stage, points.extent * items, items}};
}

std::byte* TileGrid::slot_of(i64 tile, const Corner& corner, std::byte* stage) const {
  if (together_ == 1) return stage;
  return stage + reverse_index(tile, log2_down(together_)) * length_ * run(corner) * point_bytes_;
}

TileEnd TileGrid::read(const FieldMatrix& array, i64 tile, const Corner& corner,
                       const math::WordModulus& modulus, std::byte* stage) const {
  if (!is_direct(array, corner) && (tile & (together_ - 1)) == 0) {
    const auto [patch, copy] = patch_of(array, corner, together_, stage);
    stages_.gather(patch, array.type, modulus, copy);
  }
  return sink(array, tile, corner, stage);
}

TileEnd TileGrid::sink(const FieldMatrix& array, i64 tile, const Corner& corner, std::byte* stage) const {
  if (!is_direct(array, corner)) return {slot_of(tile, corner, stage), run(corner), false, array.has_words};
  return {array.data + offset_of(array, corner) * point_bytes_, stride_of(array), array.reversed_bits > 0,
          array.has_words};
}

void TileGrid::deliver(const FieldMatrix& array, const Corner& corner, const TileEnd& sink) const {
  if (is_direct(array, corner)) return;
  const auto [patch, copy] = patch_of(array, corner, 1, sink.data);
  stages_.scatter(patch, copy);
}

Prefetch TileGrid::memory_of(const FieldMatrix& array, const Corner& corner) const {
  const i64 bytes = bytes_of(array);
  const i64 stride = stride_of(array) * bytes;
  const i64 run_bytes = corner.items * bytes;
  if (width_ > 1 || stride <= 0 || (corner.items > 1 && array.item_stride != 1)) return {};
  const char* const first = reinterpret_cast<const char*>(array.data) + offset_of(array, corner) * bytes;
  if (stride == run_bytes) return {first, length_ * run_bytes, length_ * run_bytes, 0, 0};
  return {first, run_bytes, run_bytes, stride, length_ - 1};
}

Prefetch TileGrid::memory_after(const FieldMatrix& array, i64 tile) const {
  const i64 next = (tile & -together_) + together_;
  if (next >= tiles()) return {};
  const Prefetch memory = memory_of(array, corner(next));
  if (together_ == 1 || memory.runs == 0) return memory;
  const i64 rows = length_ / together_;
  const i64 run_bytes = together_ * memory.run_bytes;
  return {memory.at + (tile & (together_ - 1)) * rows * memory.stride, run_bytes, run_bytes, memory.stride,
          rows - 1};
}

bool TileGrid::fills_lines(const FieldMatrix& array, const Corner& corner) const {
  const i64 bytes = (corner.items | stride_of(array) | offset_of(array, corner)) * point_bytes_;
  return is_direct(array, corner) && point_bytes_ <= 8 && !has_leaves_by_lanes_ &&
         (bytes | reinterpret_cast<std::intptr_t>(array.data)) % line_bytes == 0;
}

}  // namespace papilio::cpu
