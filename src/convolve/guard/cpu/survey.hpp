// Gathers the peaks of one tile at a time, as its numbers pass through a CPU's cache.
#pragma once

#include <vector>

#include "convolve/cpu/window.hpp"
#include "convolve/guard/cpu/routines.hpp"
#include "convolve/guard/noise.hpp"
#include "convolve/overlap_save/cpu/round_trip.hpp"

namespace papilio::cpu {

class Survey final : public RoundTrip::Observer {
 public:
  /// The tile has `items` side by side, or 1, and this many threads share it.
  Survey(const GuardRoutines& routines, const TileFormat& format, i64 items, int workers)
      : routines_(routines),
        lanes_(format.lanes),
        is_double_(format.type == Type::float64),
        items_(items),
        slots_(divide_up(items, lanes_)),
        workers_(workers),
        packets_(2 * slots_ * roles * workers) {}

  /// The signal's NaNs become zeros.
  void observe(math::Role role, std::byte* data, i64 point, i64 count, int worker) override {
    Packet* const own = &packets_[2 * slots_ * (static_cast<i64>(role) * workers_ + worker)];
    routines_.survey(
        {data, 2 * count >> log2_down(lanes_), point >> log2_down(lanes_), slots_, own, own + slots_},
        role == math::Role::signal);
  }

  void forget(math::Role role) {
    std::fill_n(&packets_[2 * slots_ * static_cast<i64>(role) * workers_], 2 * slots_ * workers_, Packet{});
  }

  /// The largest magnitude of one item since this role was forgotten. A NaN outside the signal makes it NaN.
  [[nodiscard]] double peak(math::Role role, i64 item) const {
    return role != math::Role::signal && has_nan(role, item) ? math::not_a_number() : largest(role, item, 0);
  }
  [[nodiscard]] bool has_nan(math::Role role, i64 item) const { return largest(role, item, slots_) > 0; }

 private:
  static constexpr i64 roles = 3;
  /// Room for a vector of any width. Narrower ones lie without gaps from the start of their run of slots.
  struct alignas(64) Packet {
    std::array<std::byte, 64> bytes;
  };

  [[nodiscard]] double largest(math::Role role, i64 item, i64 offset) const {
    const auto of = [&]<class Real>(Real found) {
      for (i64 worker = 0; worker < workers_; ++worker) {
        const auto* const lanes = reinterpret_cast<const Real*>(
            &packets_[2 * slots_ * (static_cast<i64>(role) * workers_ + worker) + offset]);
        found = std::max(found, items_ > 1 ? lanes[item] : *std::max_element(lanes, lanes + lanes_));
      }
      return double{found};
    };
    return is_double_ ? of(0.0) : of(0.0F);
  }

  const GuardRoutines& routines_;
  i64 lanes_;
  bool is_double_;
  i64 items_;
  i64 slots_;
  i64 workers_;
  /// For each role and each worker: the peaks, and then the flags of NaNs.
  std::vector<Packet> packets_;
};

}  // namespace papilio::cpu
