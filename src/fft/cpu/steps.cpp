// Builds and runs the steps of one pass. An inverse transform is a forward one with each butterfly's inputs
// in reverse, and conjugate twiddles, so it needs no routines of its own.
#include "fft/cpu/steps.hpp"

#include <algorithm>
#include <array>

#include "network/cpu/routines.hpp"

namespace papilio::cpu {
namespace {

/// Columns that lie a multiple of this many bytes apart would compete for a few cache sets.
constexpr i64 conflict_bytes = 1024;
/// A result larger than this would not stay in L3, so it is written with non-temporal stores.
constexpr i64 streamed_bytes = 32 << 20;

int input_in(int slot, int radix, bool inverse) { return inverse ? (radix - slot) % radix : slot; }

}  // namespace

const FftRoutines& routines_on(Isa widest, RingId ring, int lanes) {
  for (Isa isa = Isa::baseline; isa <= widest; isa = Isa{static_cast<int>(isa) + 1}) {
    const FftChoices& choices = fft_choices(isa, ring);
    if (choices.native.lanes == lanes) return choices.native;
    if (choices.narrow.lanes == lanes) return choices.narrow;
  }
  fail(ErrorCode::device, "the CPU has no routines on ", lanes, " lanes");
}

const FftChoices& fft_choices(Isa isa, RingId ring) {
  return ring == rings::complex64 ? PAPILIO_ROUTINES(isa, fft_routines<float>())
                                  : PAPILIO_ROUTINES(isa, fft_routines<double>());
}

Steps::Steps(const FftContext& context, const recipe::FftPass& pass, Use use, double scale)
    : length_(pass.length),
      width_(pass.width),
      lanes_(context.routines.lanes),
      inverse_(context.inverse),
      prefetches_(context.fetches_ahead),
      packet_bytes_(lanes_ * context.point_bytes() / (use == Use::real_bundle ? 2 : 1)),
      pitch_(use == Use::line ? length_ / lanes_
                              : length_ + (length_ * packet_bytes_ % conflict_bytes == 0 ? 1 : 0)),
      resident_bytes_(context.machine.near_bytes / 2) {
  const bool line = use == Use::line;
  const auto routines_of = line ? context.routines.for_line : context.routines.for_columns;
  begin_ = routines_of(pass.radices[0]).begin;
  leaf_ = radix_of(context, pass.radices[0]);
  const bool real = use == Use::real_bundle;
  const bool finishes = line || use == Use::columns;
  if (real || use == Use::bundle) {
    levels_.push_back({(real ? context.bundles->halfcomplex : context.bundles->leaves)(leaf_.size),
                       {leaf_, 1, nullptr, 1},
                       length_ / leaf_.size,
                       leaf_.size * packet_bytes_});
  }

  // Digit reversal: block b of the tile takes first-step butterfly `inputs[b]`. With radices 2, 2, 2,
  // `inputs` is 0, 2, 1, 3, and butterfly j reads points j and j + 4.
  std::vector<math::i32> inputs{0};
  i64 span = leaf_.size;
  for (const int radix : std::span(pass.radices).subspan(1)) {
    const std::size_t count = inputs.size();
    const i64 blocks = length_ / span / radix;
    for (int slot = 1; slot < radix; ++slot) {
      for (std::size_t i = 0; i < count; ++i)
        inputs.push_back(static_cast<math::i32>(inputs[i] + input_in(slot, radix, inverse_) * blocks));
    }
    const bool last = blocks == 1 && finishes;
    const Combination step = combination(context, radix, span, line, last ? scale : 1);
    span *= radix;
    if (last) {
      last_ = step;
    } else {
      levels_.push_back({real ? context.bundles->halfcomplex(radix) : routines_of(radix).combine, step,
                         blocks, step.span * radix * packet_bytes_});
    }
  }
  if (pass.radices.size() == 1) last_ = {{1, nullptr}, length_, nullptr, scale};
  if (finishes) finish_ = routines_of(last_.radix.size).finish;

  order_ = inputs;
  for (std::size_t block = 0; block < inputs.size(); ++block)
    order_[inputs[block]] = static_cast<math::i32>(block);
}

Radix Steps::radix_of(const FftContext& context, int size) {
  if (size <= 16) return {size, nullptr};
  const recipe::Roots roots(size);
  std::vector<recipe::Precise> powers(size);
  for (int i = 0; i < size; ++i) powers[i] = roots(i);
  const int half = size / 2;
  const i64 rows = round_up(half, 4);
  recipe::ComplexTable& table = tables_.emplace_back(context.ring, rows * half);
  for (i64 k = 1, index = 0; k <= rows; ++k) {
    for (i64 j = 0, power = k; j < half; ++j, power += power + k < size ? k : k - size)
      table.set(index++, powers[power]);
  }
  return {size, table.data()};
}

Combination Steps::combination(const FftContext& context, int radix, i64 span, bool line, double scale) {
  const recipe::Roots roots(span * radix, inverse_);
  const int lanes = line ? lanes_ : 1;
  std::array<int, 16> points{};
  for (int lane = 0; lane < lanes; ++lane) points[lane] = context.point_of(lane);
  recipe::ComplexTable table(context.ring, span * (radix - 1));
  i64 index = 0;
  for (i64 place = 0; place < span; place += lanes) {
    for (int slot = 1; slot < radix; ++slot, ++index) {
      const int input = input_in(slot, radix, inverse_);
      for (int lane = 0; lane < lanes; ++lane) {
        const recipe::Precise root = roots((place + points[lane]) * input);
        table.set_parts(2 * index * lanes + lane, (2 * index + 1) * lanes + lane,
                        {root.re * scale, root.im * scale});
      }
    }
  }
  const void* const twiddles = tables_.emplace_back(std::move(table)).data();
  return {radix_of(context, radix), span / lanes, twiddles, scale};
}

void Steps::begin(const void* from, i64 stride, const Tile& tile) const {
  const i64 count = std::ssize(order_);
  const i64 apart = count * stride;
  begin_({leaf_, count, order_.data(), stride, inverse_ ? (leaf_.size - 1) * apart : apart,
          inverse_ ? -apart : apart},
         from, tile);
  if (levels_.empty()) return;
  auto* data = static_cast<std::byte*>(tile.data);
  for (i64 column = 0; column < tile.width; column += lanes_, data += tile.pitch * packet_bytes_) {
    combine(levels_.size(), data, levels_.back().blocks);
  }
}

Matrix Steps::matrix(void* data, i64 stride, i64 width, i64 rows) const {
  const i64 point_bytes = packet_bytes_ / lanes_;
  // Non-temporal stores of partial cache lines, as narrower vectors would make, are slower than plain ones.
  const bool fills_cache_lines =
      packet_bytes_ == 2 * line_bytes && width % lanes_ == 0 &&
      (reinterpret_cast<std::intptr_t>(data) | stride * point_bytes) % line_bytes == 0;
  if (fills_cache_lines && rows * stride * point_bytes > streamed_bytes)
    return {data, stride, Storing::streaming};
  return {data, stride, prefetches_ ? Storing::fetching : Storing::plainly};
}

/// Runs the first `levels` middle steps, depth first, on `blocks` neighbouring blocks of the last of them.
void Steps::combine(std::size_t levels, std::byte* data, i64 blocks) const {
  const Level& top = levels_[levels - 1];
  if (levels > 1 && blocks > 1 && blocks * top.block_bytes > resident_bytes_) {
    const i64 group = std::max<i64>(1, resident_bytes_ / top.block_bytes);
    for (i64 first = 0; first < blocks; first += group)
      combine(levels, data + first * top.block_bytes, std::min(group, blocks - first));
    return;
  }
  if (levels > 1) combine(levels - 1, data, blocks * top.step.radix.size);
  top.combine(top.step, data, blocks);
}

i64 Steps::tile_bytes(i64 columns) const {
  const i64 packets = divide_up(std::min(columns, width_ + lanes_ - 1), lanes_);
  return round_up(pitch_ * packets * packet_bytes_, workspace_alignment);
}

double Steps::nanoseconds() const {
  return task_time::fft_packet_step *
         static_cast<double>(pitch_ * divide_up(width_, lanes_) * (std::ssize(levels_) + 2));
}

i64 Steps::table_bytes() const {
  i64 bytes = std::ssize(order_) * i64{sizeof(math::i32)};
  for (const recipe::ComplexTable& table : tables_) bytes += table.bytes();
  return bytes;
}

}  // namespace papilio::cpu
