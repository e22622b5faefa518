// Copies lines between arrays and the lanes of bundles. BundleRoutines describes each. F is a ComplexFormat.
#pragma once

#include "fft/cpu/bundle_routines.hpp"
#include "network/cpu/complex_format_isa.hpp"
#include "papilio/kernel/cpu/vector.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

template <class F, bool Reads>
class BundleCopies {
  using Real = typename F::Real;
  using Lane = typename F::Lane;
  static constexpr int lanes = F::lanes;
  /// The reals in 16 bytes.
  static constexpr int block = Lane::block;

 public:
  static void rows(const Lanes& lines_in, const Taps& taps, void* tiles, i64 pitch) {
    const Lanes lines = lines_in;
    BundleCopies copies(taps, tiles);
    for (i64 next = 0; next < lines.lines; next += lanes, copies.tile_ += pitch * lanes) {
      // Idle lanes read the last line. They write it too, before its own lane does.
      Real* rows[lanes];
      const i64 first = math::max<i64>(0, math::min(next, lines.lines - lanes));
      for (int lane = 0; lane < lanes; ++lane)
        rows[lane] = static_cast<Real*>(lines.data) + math::min(first + lane, lines.lines - 1) * lines.stride;
      const i64 count = copies.count_;
      i64 done = 0;
      for (; count >= lanes && count - done > lanes / 2; done += lanes)
        copies.square(rows, math::min(done, count - lanes), lines.ahead);
      for (; done < count; done += block) copies.strip(rows, math::min(done, count - block), lines.ahead);
    }
  }

  static void columns(const Lanes& lines, const Taps& taps, void* tiles, i64 pitch) {
    const BundleCopies copies(taps, tiles);
    if (lines.lines >= lanes)
      return lines.parts == 1 ? copies.points<1, true>(lines, pitch) : copies.points<2, true>(lines, pitch);
    return lines.parts == 1 ? copies.points<1, false>(lines, pitch) : copies.points<2, false>(lines, pitch);
  }

 private:
  PAPILIO_KERNEL BundleCopies(const Taps& taps, void* tile)
      : slots_(taps.slots),
        weights_(static_cast<const Real*>(taps.weights)),
        count_(taps.count),
        tile_(static_cast<Real*>(tile)) {}

  PAPILIO_KERNEL Real* slot(i64 tap) const { return tile_ + i64{slots_[tap]} * lanes; }
  PAPILIO_KERNEL Lane weight(i64 tap) const { return Lane::broadcast(weights_[tap]); }
  PAPILIO_KERNEL Lane get(i64 tap) const { return F::load_lane(slot(tap)) * weight(tap); }
  PAPILIO_KERNEL void put(i64 tap, Lane x) const { F::store_lane(slot(tap), x * weight(tap)); }
  PAPILIO_KERNEL static void prefetch(const Real* at) { __builtin_prefetch(at, 0, 2); }

  /// Transposes `lanes` reals of each row, from `first` on.
  PAPILIO_KERNEL void square(Real* const* rows, i64 first, i64 ahead) const {
    if (ahead != 0) math::static_for<lanes>([&](int i) PAPILIO_INLINE { prefetch(rows[i] + first + ahead); });
    Lane x[lanes];
    math::static_for<lanes>(
        [&](int i) PAPILIO_INLINE { x[i] = Reads ? F::load_lane(rows[i] + first) : get(first + i); });
    // A row is seldom aligned, so loading it for each of its two shuffles would cost four accesses.
    if constexpr (Reads)
      math::static_for<lanes>([&](int i)
                                  PAPILIO_INLINE { kernel::detail::keep_in_register(x[i].lanes.raw); });
    kernel::transpose(x);
    math::static_for<lanes>([&](int i) PAPILIO_INLINE {
      const int last = lanes - 1 - i;
      Reads ? put(first + i, x[i]) : F::store_lane(rows[last] + first, x[last]);
    });
  }

  /// Transposes 16 bytes of each row. Vector i holds those of rows i, i + block, and so on.
  PAPILIO_KERNEL void strip(Real* const* rows, i64 first, i64 ahead) const {
    if (ahead != 0 && first == 0)
      math::static_for<lanes>([&](int i) PAPILIO_INLINE { prefetch(rows[i] + ahead); });
    Lane x[block];
    math::static_for<block>([&](int i) PAPILIO_INLINE {
      if constexpr (Reads) {
        x[i] = kernel::detail::bit_cast<Lane>(
            joined<lanes>(rows + i, first, kernel::detail::Counting<0, lanes>{}));
      } else {
        x[i] = get(first + i);
      }
    });
    math::static_for<block / 2>([&](int /*round*/) PAPILIO_INLINE {
      Lane next[block];
      math::static_for<block / 2>([&](int i) PAPILIO_INLINE {
        next[i] = Lane::template unzip_blocks<1, 0>(x[2 * i], x[2 * i + 1]);
        next[i + block / 2] = Lane::template unzip_blocks<1, 1>(x[2 * i], x[2 * i + 1]);
      });
      math::static_for<block>([&](int i) PAPILIO_INLINE { x[i] = next[i]; });
    });
    if constexpr (Reads) {
      math::static_for<block>([&](int i) PAPILIO_INLINE { put(first + i, x[i]); });
    } else {
      math::static_for<lanes>([&](auto i) PAPILIO_INLINE {
        constexpr int last = lanes - 1 - decltype(i)::value;
        store_block<last / block * block>(rows[last] + first, x[last % block],
                                          kernel::detail::Counting<0, block>{});
      });
    }
  }

  template <int Count, int... Each>
  PAPILIO_KERNEL static kernel::detail::Vector<Real, Count> joined(
      Real* const* rows, i64 first, kernel::detail::Indices<Each...> /*lanes*/) {
    if constexpr (Count == block) {
      return kernel::detail::load_vector<kernel::detail::Vector<Real, block>>(*rows + first);
    } else {
      const kernel::detail::Counting<0, Count / 2> half;
      return __builtin_shufflevector(joined<Count / 2>(rows, first, half),
                                     joined<Count / 2>(rows + Count / 2, first, half), Each...);
    }
  }

  template <int First, int... Each>
  PAPILIO_KERNEL static void store_block(Real* to, Lane x, kernel::detail::Indices<Each...> /*lanes*/) {
    const auto all = kernel::detail::bit_cast<kernel::detail::Vector<Real, lanes>>(x);
    kernel::detail::store_vector(to, __builtin_shufflevector(all, all, (First + Each)...));
  }

  /// Copies columns, a row of the array at a time. Unless `Full`, there are fewer than `lanes`.
  template <int Parts, bool Full>
  PAPILIO_KERNEL void points(const Lanes lines, i64 pitch) const {
    auto* row = static_cast<Real*>(lines.data);
    for (i64 tap = 0; tap < count_; tap += Parts, row += lines.stride) {
      Real* slots[Parts];
      Lane weights[Parts];
      math::static_for<Parts>([&](int part) PAPILIO_INLINE {
        slots[part] = slot(tap + part);
        weights[part] = weight(tap + part);
      });
      for (i64 next = 0, offset = 0; next < lines.lines; next += lanes, offset += pitch * lanes) {
        Real* const at = row + (Full ? Parts * math::min(next, lines.lines - lanes) : 0);
        Lane x[Parts];
        math::static_for<Parts>([&](int i) PAPILIO_INLINE {
          if (lines.ahead != 0) prefetch(at + i * lanes + lines.ahead);
          x[i] = !Reads ? F::load_lane(slots[i] + offset) * weights[i]
                 : Full ? F::load_lane(at + i * lanes)
                        : kernel::load_partial<Lane>(at + i * lanes, Parts * lines.lines - i * lanes);
        });
        if constexpr (Parts == 2) {
          const Lane low = Reads ? Lane::evens(x[0], x[1]) : Lane::template zip<0>(x[0], x[1]);
          x[1] = Reads ? Lane::odds(x[0], x[1]) : Lane::template zip<1>(x[0], x[1]);
          x[0] = low;
        }
        math::static_for<Parts>([&](int i) PAPILIO_INLINE {
          if constexpr (Reads) {
            F::store_lane(slots[i] + offset, x[i] * weights[i]);
          } else {
            kernel::store_partial(at + i * lanes, x[i], Full ? lanes : Parts * lines.lines - i * lanes);
          }
        });
      }
    }
  }

  const math::i32* slots_;
  const Real* weights_;
  i64 count_;
  Real* tile_;
};

}  // namespace papilio::cpu::PAPILIO_TARGET
