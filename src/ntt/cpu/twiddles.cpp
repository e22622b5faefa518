// Makes a field's twiddles with the ring's own products.
//
// With L blocks and stride m, twiddle i of block j is w^i, where w = (shift root^reverse(j))^m. So bit b of j
// multiplies the block's row by the powers of root^(m L / 2^(b + 1)), and a table doubles bit by bit. Each
// such row of powers is the square of another.
#include "ntt/cpu/twiddles.hpp"

#include <algorithm>
#include <cstring>

#include "network/twiddles.hpp"

namespace papilio::cpu {
namespace {

/// A step keeps its twiddles ready if they take at most this many bytes.
constexpr i64 max_ready_bytes = 32 << 10;
/// log2 of the leaves whose twiddles are kept ready.
constexpr int ready_leaf_bits = 8;

}  // namespace

Twiddles::Twiddles(const recipe::Network& network, RingId ring, const recipe::Prime& prime, Isa isa,
                   Leaves leaves)
    : routines_(field_routines(isa, ring)),
      constants_(recipe::field_constants(ring, network.points, prime)),
      entry_row_(field_leaf * point_bytes_of(ring)) {
  const std::size_t count = network.steps.size();
  const i64 lanes = routines_.lanes;
  const int bits = log2_down(network.points);
  const auto bytes_of = [&](TwiddleForm form) {
    return i64{field_leaf} * routines_.twiddle_bytes[static_cast<int>(form)] *
           (form == TwiddleForm::by_lanes ? lanes : 1);
  };

  // Sizes come first, so that all tables share one allocation.
  struct Sizes {
    i64 low, high, ready;
  };
  std::vector<Sizes> sizes;
  sizes.reserve(count);
  steps_.reserve(count);
  for (std::size_t index = 0; index < count; ++index) {
    const int block_bits = log2_down(network.steps[index].blocks);
    const bool has_leaves = index + 1 == count && leaves != Leaves::by_items;
    const bool carries = index + 3 == count && leaves == Leaves::carried;
    const TwiddleForm form = has_leaves ? TwiddleForm::by_lanes : TwiddleForm::shared;
    Step step{form, bytes_of(form), 0, -1, nullptr, nullptr, nullptr};
    if (has_leaves && (leaves == Leaves::carried || block_bits <= ready_leaf_bits)) {
      step.ready_bits = std::min(block_bits, ready_leaf_bits) - log2_down(lanes);
    } else if (!has_leaves && !carries && step.row_bytes << block_bits <= max_ready_bytes) {
      step.ready_bits = block_bits;
    }
    step.low_bits = std::min(block_bits, std::max(log2_down(max_rows), (block_bits + 1) / 2));
    sizes.push_back({entry_row_ << step.low_bits, entry_row_ << (block_bits - step.low_bits),
                     step.ready_bits < 0 ? 0 : step.row_bytes << step.ready_bits});
    bytes_ += sizes.back().low + sizes.back().high + sizes.back().ready;
    if (step.ready_bits < 0) {
      buffer_bytes_ = std::max(buffer_bytes_, carries ? bytes_of(TwiddleForm::by_lanes) * field_leaf / lanes
                                                      : step.row_bytes * max_rows);
    }
    steps_.push_back(step);
  }
  // The rows of the powers of 1, of the scale, and of root^(2^k) and shift^(2^k) for each k; and room to
  // transpose a group of leaves.
  const i64 power_rows = 2 + 2 * bits;
  bytes_ += (power_rows + lanes) * entry_row_ + line_bytes;
  memory_ = std::make_unique_for_overwrite<std::byte[]>(bytes_);
  std::byte* next = memory_.get() + (0 - reinterpret_cast<std::uintptr_t>(memory_.get())) % line_bytes;
  const auto take = [&](i64 bytes) { return std::exchange(next, next + bytes); };
  std::byte* const ones = take(power_rows * entry_row_);
  std::byte* const scales = ones + entry_row_;
  const auto powers = [&](bool of_shift, int k) {
    return ones + (2 + 2 * k + (of_shift ? 1 : 0)) * entry_row_;
  };
  std::byte* const group = take(lanes * entry_row_);

  const Modular field(prime.modulus);
  const i64 entry_bytes = point_bytes_of(ring);
  std::array<Uint256, 4> words{1, prime.scale, 1, 1};
  for (int i = 0; i < field_leaf; ++i) {
    for (int row = 0; row < 4; ++row)
      std::memcpy(ones + row * entry_row_ + i * entry_bytes, &words[row], entry_bytes);
    words[2] = field.multiply(words[2], prime.root);
    if (prime.shift != 1) words[3] = field.multiply(words[3], prime.shift);
  }
  routines_.make_entries(constants(), ones, 4 * field_leaf);
  const auto times = [&](const std::byte* table, i64 rows, const std::byte* row, std::byte* out) {
    multiply({table, -1, row, false, rows * field_leaf, TwiddleForm::entries, out});
  };
  for (int k = 1; k < bits; ++k) {
    for (const bool of_shift : {false, true})
      times(powers(of_shift, k - 1), 1, powers(of_shift, k - 1), powers(of_shift, k));
  }

  for (std::size_t index = 0; index < count; ++index) {
    const recipe::Step& given = network.steps[index];
    Step& step = steps_[index];
    step.low = take(sizes[index].low);
    step.high = take(sizes[index].high);
    if (given.twiddled == math::Twiddled::none) continue;
    const int block_bits = log2_down(given.blocks);
    const int stride_bits = log2_down(given.stride);
    // Given its first row, fills a table for the blocks' bits from `begin` to `end`.
    const auto fill = [&](std::byte* table, int begin, int end) {
      for (int bit = begin; bit < end; ++bit) {
        const i64 rows = power_of_two(bit - begin);
        times(table, rows, powers(false, stride_bits + block_bits - 1 - bit), table + rows * entry_row_);
      }
    };
    const auto fill_high = [&](const std::byte* factor, int end) {
      times(powers(true, stride_bits), 1, factor, step.high);
      fill(step.high, step.low_bits, end);
    };
    std::memcpy(step.low, ones, entry_row_);
    fill(step.low, 0, step.low_bits);
    if (step.form == TwiddleForm::by_lanes) {
      for (i64 at = 0; at < sizes[index].low; at += lanes * entry_row_) {
        std::memcpy(group, step.low + at, lanes * entry_row_);
        stage_routines(isa, entry_bytes).transpose[0](group, step.low + at, field_leaf, 1);
      }
    }
    const bool is_carried = step.form == TwiddleForm::by_lanes && leaves == Leaves::carried;
    if (is_carried) {  // The shift and the scale are carried, so the ready table is made without them.
      std::memcpy(step.high, ones, entry_row_);
      fill(step.high, step.low_bits, ready_leaf_bits);
    } else {
      fill_high(given.twiddled == math::Twiddled::all ? scales : ones, block_bits);
    }
    if (step.ready_bits >= 0) {
      step.ready = take(sizes[index].ready);
      expand(step, 0, power_of_two(step.ready_bits), step.form, step.ready);
    }
    if (is_carried) fill_high(given.twiddled == math::Twiddled::all ? scales : ones, block_bits);
  }
}

void Twiddles::expand(const Step& step, i64 first, i64 count, TwiddleForm form, std::byte* out) const {
  const bool by_lanes = step.form == TwiddleForm::by_lanes;
  const i64 each = by_lanes ? routines_.lanes : 1;
  const i64 low_blocks = power_of_two(step.low_bits);
  const i64 blocks = std::min(count * each, low_blocks);
  for (i64 block = first * each; block < (first + count) * each; block += blocks) {
    multiply({step.low + (block & (low_blocks - 1)) * entry_row_, -1,
              step.high + (block >> step.low_bits) * entry_row_, by_lanes, blocks * field_leaf, form, out});
    out += blocks * field_leaf * routines_.twiddle_bytes[static_cast<int>(form)];
  }
}

const void* Twiddles::rows(std::size_t step, i64 first, i64 count, std::byte* buffer) const {
  const Step& own = steps_[step];
  if (own.ready != nullptr) return own.ready + (first & (power_of_two(own.ready_bits) - 1)) * own.row_bytes;
  expand(own, first, count, own.form, buffer);
  return buffer;
}

const void* Twiddles::carried(i64 block, std::byte* buffer) const {
  const Step& leaves = steps_.back();
  const i64 lanes = routines_.lanes;
  const i64 entry_bytes = entry_row_ / field_leaf;
  alignas(line_bytes) std::array<std::array<std::byte, field_leaf * sizeof(math::WideWord)>, 3> rows;
  auto& [own, low, factors] = rows;
  expand(steps_[steps_.size() - 3], block, 1, TwiddleForm::entries, own.data());
  // What is carried is the row of the block's first leaf, which is lane 0 of a group.
  const i64 leaf = block << ready_leaf_bits;
  const std::byte* const group = leaves.low + (leaf & (power_of_two(leaves.low_bits) - 1)) * entry_row_;
  for (int i = 0; i < field_leaf; ++i)
    std::memcpy(&low[i * entry_bytes], group + i * lanes * entry_bytes, entry_bytes);
  multiply({low.data(), -1, leaves.high + (leaf >> leaves.low_bits) * entry_row_, false, field_leaf,
            TwiddleForm::entries, factors.data()});
  for (i64 packet = 0; packet < field_leaf / lanes; ++packet) {
    multiply({&factors[packet * lanes * entry_bytes], 0, own.data(), true, field_leaf * lanes,
              TwiddleForm::by_lanes, buffer + packet * leaves.row_bytes});
  }
  return buffer;
}

}  // namespace papilio::cpu
