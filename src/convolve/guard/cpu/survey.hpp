// Gathers the peaks of one tile at a time, as its numbers pass through a CPU's cache.
#pragma once

#include <cstring>

#include "convolve/cpu/window.hpp"
#include "convolve/guard/cpu/routines.hpp"
#include "convolve/guard/noise.hpp"
#include "convolve/overlap_save/cpu/round_trip.hpp"

namespace papilio::cpu {

class Survey final : public RoundTrip::Observer {
 public:
  /// Each worker has `bytes_for(items)`, aligned for a vector, and `stride` from those of the one before.
  struct Memory {
    std::byte* data;
    i64 stride;
    int workers;
  };
  /// For each role there are the peaks and then the flags of NaNs, each in at least one vector.
  static constexpr i64 bytes_for(i64 items) { return 3 * 2 * std::max<i64>(64, items * i64{sizeof(double)}); }

  /// The tile has `items` side by side, or 1.
  Survey(const GuardRoutines& routines, const TileFormat& format, i64 items, const Memory& memory)
      : routines_(routines),
        format_(format),
        lane_bits_(log2_down(format.lanes)),
        items_(items),
        plane_bytes_(bytes_for(items) / 6),
        memory_(memory) {
    for (int worker = 0; worker < memory.workers; ++worker)
      std::memset(plane(math::Role::signal, worker), 0, bytes_for(items));
  }

  /// The signal's NaNs become zeros.
  void observe(math::Role role, std::byte* data, i64 point, i64 count, int worker) override {
    std::byte* const peaks = plane(role, worker);
    routines_.survey({data, 2 * count >> lane_bits_, point >> lane_bits_,
                      std::max<i64>(1, items_ >> lane_bits_), peaks, peaks + plane_bytes_},
                     role == math::Role::signal);
  }

  /// The largest magnitude of one item. A NaN outside the signal makes it NaN.
  [[nodiscard]] double peak(math::Role role, i64 item) const {
    return role != math::Role::signal && has_nan(role, item) ? math::not_a_number() : largest(role, item, 0);
  }
  [[nodiscard]] bool has_nan(math::Role role, i64 item) const {
    return largest(role, item, plane_bytes_) > 0;
  }

 private:
  [[nodiscard]] std::byte* plane(math::Role role, int worker) const {
    return memory_.data + worker * memory_.stride + 2 * static_cast<i64>(role) * plane_bytes_;
  }

  [[nodiscard]] double largest(math::Role role, i64 item, i64 offset) const {
    const auto of = [&]<class Real>(Real found) {
      for (int worker = 0; worker < memory_.workers; ++worker) {
        const auto* const lanes = reinterpret_cast<const Real*>(plane(role, worker) + offset);
        for (i64 lane = item; lane < (items_ > 1 ? item + 1 : format_.lanes); ++lane)
          found = std::max(found, lanes[lane]);
      }
      return double{found};
    };
    return format_.type == Type::float64 ? of(0.0) : of(0.0F);
  }

  const GuardRoutines& routines_;
  const TileFormat& format_;
  int lane_bits_;
  i64 items_;
  i64 plane_bytes_;
  Memory memory_;
};

}  // namespace papilio::cpu
