// Arranges the taps of a filter in groups and chains.
#include "convolve/sliding/cpu/taps.hpp"

#include <algorithm>

#include "base/bytes.hpp"

namespace papilio::cpu {

using recipe::max_group_taps;

void Taps::add_column(i64 offset, const double* weights, i64 stride, i64 count) {
  // The cycles of a band under a group of each length: those of its loads or of its products, and its start.
  constexpr std::array<int, max_group_taps + 1> cycles{0, 10, 11, 14, 18, 22, 26, 30};
  // For the taps from each one on: the fewest cycles, and the length of the first group, or 0 to skip a zero.
  std::array<int, max_taps + 1> least;
  std::array<int, max_taps> lengths;
  least[count] = 0;
  for (i64 first = count - 1; first >= 0; --first) {
    least[first] = weights[first * stride] == 0 ? least[first + 1] : std::numeric_limits<int>::max();
    lengths[first] = 0;
    for (int length = 1; length <= max_group_taps && first + length <= count; ++length) {
      if (cycles[length] + least[first + length] >= least[first]) continue;
      least[first] = cycles[length] + least[first + length];
      lengths[first] = length;
    }
  }
  for (i64 first = 0; first < count; first += listed_[group_count_++].count) {
    listed_[group_count_] = {offset + first * pitch_, lengths[first] > 0 ? weights + first * stride : nullptr,
                             static_cast<int>(stride), std::max(lengths[first], 1)};
  }
}

void Taps::add_line(const double* weights, i64 count, i64 pixel) {
  const i64 step = pixel * bytes_of(lanes_);
  const i64 apart = pitch_ > 0 && pitch_ % step == 0 ? pitch_ / step : count;
  for (i64 first = 0; first < std::min(apart, count); ++first)
    add_column(first * step, weights + first, apart, divide_up(count - first, apart));
}

void Taps::close() {
  const std::span all = std::span(listed_).first(group_count_);
  const auto zeros = std::ranges::partition(all, [](const Group& group) { return group.weights != nullptr; });
  auto first = all.begin();
  do {
    auto end = first;
    for (int terms = 0; end != zeros.begin() && (end == first || terms + end->count <= chain_terms_); ++end)
      terms += end->count;
    add_chain({std::exchange(first, end), end});
  } while (first != zeros.begin());
  nonzero_chains_ = chain_count_;
  zero_count_ = static_cast<int>(zeros.size());
  if (!zeros.empty()) add_chain(zeros);
}

TapGroups Taps::lifted(i64 pitch, std::span<i64> offsets) const {
  for (int group = 0; group < offset_count_; ++group)
    offsets[group] = offsets_[group] / pitch_ * pitch + offsets_[group] % pitch_;
  return {chains_.data(), chain_count_, offsets.data(), lifted_.data(), is_in_groups()};
}

void Taps::add_chain(std::span<const Group> groups) {
  TapGroups::Chain& chain = chains_.at(chain_count_++) = {};
  for (int length = 1; length <= max_group_taps; ++length) {
    for (const Group& group : groups) {
      if (group.count != length) continue;
      ++chain.groups[length - 1];
      chain.longest = length;
      offsets_[offset_count_++] = group.offset;
      for (i64 k = 0; k < length; ++k, ++weight_count_) {
        const double weight = group.weights != nullptr ? group.weights[k * group.stride] : 0;
        const auto set = [&]<class T>(T value) {
          reinterpret_cast<T*>(weights_.data())[weight_count_] = value;
          if constexpr (std::floating_point<T>)
            reinterpret_cast<T*>(lifted_.data())[weight_count_] = value * T(math::product_lift(lanes_));
        };
        if (lanes_ == Type::float64) {
          set(weight);
        } else if (lanes_ == Type::float32) {
          set(static_cast<float>(weight));
        } else {
          set(static_cast<unsigned short>(static_cast<i64>(weight)));
        }
      }
    }
  }
}

}  // namespace papilio::cpu
