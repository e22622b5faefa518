// Lays out and uploads a network's twiddles.
#include "network/gpu/tables.hpp"

#include <algorithm>

#include "network/twiddles.hpp"

namespace papilio::launch {
namespace {

/// In a step of at least this stride, neighbouring threads share a block. In a shorter one, they have
/// different blocks, which the table interleaves so that their loads coalesce.
constexpr int half_warp = 16;
/// The most blocks of a full table. Several primes divide this among them.
constexpr i64 full_table_blocks = 4096;
/// The columns of a matrix share their loads from a table, so it may be larger, up to this many times.
constexpr i64 max_sharing = 4;

}  // namespace

Tables::Tables(const Driver& driver, const recipe::Network& network, i64 columns) {
  for (const recipe::Step& step : network.steps)
    lanes_.push_back(step.stride < half_warp && columns == 1 && !is_wide(network.ring) ? half_warp : 1);

  std::vector<std::byte> bytes;
  std::vector<recipe::TwiddleTable> tables(network.steps.size());
  const auto add_steps = [&](const recipe::Prime* prime, i64 max_blocks, std::vector<std::byte>& to) {
    for (std::size_t index = 0; index < tables.size(); ++index)
      tables[index] = recipe::add_twiddles(network, prime, index,
                                           {.lanes = lanes_[index], .full_table_blocks = max_blocks}, to);
  };
  if (network.primes.empty()) add_steps(nullptr, full_table_blocks, bytes);
  for (const recipe::Prime& prime : network.primes) {
    std::vector<std::byte> own = recipe::field_constants(network.ring, network.longest_axis(), prime);
    if (constants_.empty()) constants_ = own;
    const i64 max_blocks =
        std::max<i64>(recipe::min_full_table_blocks,
                      full_table_blocks * std::min(columns, max_sharing) / std::ssize(network.primes));
    add_steps(&prime, max_blocks, own);
    stride_ = round_up(std::ssize(own), workspace_alignment);
    own.resize(stride_);
    bytes.insert(bytes.end(), own.begin(), own.end());
  }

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

}  // namespace papilio::launch
