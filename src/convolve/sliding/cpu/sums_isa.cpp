// Sliding sums in registers, and boxes whose cost does not grow with their length.
#include "convolve/sliding/cpu/routines.hpp"
#include "device/cpu/native_isa.hpp"
#include "papilio/kernel/cpu/vector.hpp"
#include "papilio/kernel/operations.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

using kernel::detail::load_vector;
using kernel::detail::store_vector;
using math::static_for;

constexpr int band_rows = 8;

/// Prefetches a band of rows from left to right, over the steps of a loop.
class Prefetcher {
 public:
  PAPILIO_KERNEL Prefetcher(const RowsAhead& rows, i64 steps)
      : next_(rows.first),
        stride_(rows.stride),
        advance_(rows.first != nullptr ? math::u32(rows.row_bytes + steps - 1) / math::u32(steps) : 0) {}
  PAPILIO_KERNEL void step() {
    if (advance_ == 0) return;
    const char* at = next_;
    static_for<band_rows>([&](int /*row*/) PAPILIO_INLINE {
      __builtin_prefetch(at, 0, 2);
      at += stride_;
      asm("" : "+r"(at));
    });
    next_ += advance_;
  }

 private:
  const char* next_;
  i64 stride_;
  i64 advance_;
};

/// With `Adds`, all weights are 1.
template <class T, bool Adds = false>
struct Sums {
  using V = kernel::detail::Vector<T>;
  static constexpr i64 bytes = sizeof(V);
  static constexpr i64 size = sizeof(T);
  static constexpr i64 lanes = bytes / size;

  PAPILIO_KERNEL static V spread(T x) { return x - V{}; }

  PAPILIO_KERNEL static V with_term(V sum, V x, V weight) {
    return Adds ? sum + x : kernel::detail::multiply_add<T>(x, weight, sum);
  }

  template <class Sum>
  PAPILIO_KERNEL static void store_rows(std::byte* to, i64 pitch, Sum sum) {
    static_for<band_rows>([&](int i) PAPILIO_INLINE {
      store_vector(to, sum(i));
      to += pitch;
    });
  }

  /// `add(chain)` adds a chain's terms to the sums.
  template <class Add>
  PAPILIO_KERNEL static void sum_chains(const TapGroups& taps, V (&sums)[band_rows], Add add) {
    V totals[band_rows];
    for (int chain = 0;;) {
      static_for<band_rows>([&](int i) PAPILIO_INLINE { sums[i] = V{}; });
      add(taps.chains[chain]);
      if (chain > 0) static_for<band_rows>([&](int i) PAPILIO_INLINE { sums[i] += totals[i]; });
      if (++chain == taps.chain_count) return;
      static_for<band_rows>([&](int i) PAPILIO_INLINE { totals[i] = sums[i]; });
      asm("" : "+m"(totals));
    }
  }

  /// Sum i has the terms of the cells from `cells + i * pitch` on.
  template <int MaxTaps = 7>
  PAPILIO_KERNEL static void sum_taps(const std::byte* cells, i64 pitch, const TapGroups& taps,
                                      V (&sums)[band_rows]) {
    const i64* offset = taps.offsets;
    const auto* weight = static_cast<const T*>(taps.weights);
    sum_chains(taps, sums, [&](const TapGroups::Chain& chain) PAPILIO_INLINE {
      const auto add_groups = [&](auto count) PAPILIO_INLINE {
        for (int left = chain.groups[count - 1]; left > 0; --left, weight += count) {
          V weights[count];
          static_for<count>([&](int k) PAPILIO_INLINE { weights[k] = spread(weight[k]); });
          const std::byte* at = cells + *offset++;
          static_for<band_rows + count - 1>([&](int row) PAPILIO_INLINE {
            V x = load_vector<V>(at);
            kernel::detail::keep_in_register(x);
            at += pitch;
            if (!__builtin_constant_p(pitch)) asm("" : "+r"(at));  // Or each multiple takes a register.
            static_for<count>([&](int k) PAPILIO_INLINE {
              if (row - k >= 0 && row - k < band_rows)
                sums[row - k] = with_term(sums[row - k], x, weights[k]);
            });
          });
        }
      };
      static_for<math::min(MaxTaps, 3) + 1, 1>(add_groups);
      if constexpr (MaxTaps > 3) {
        if (chain.longest > 3) static_for<MaxTaps + 1, 4>(add_groups);
      }
    });
  }

  /// The same for taps along the lines, each in a group of its own. A load of 64 bytes that crosses a line of
  /// the cache takes twice as long as a shuffle of two that do not.
  PAPILIO_KERNEL static void sum_across(const std::byte* cells, i64 pitch, const TapGroups& taps,
                                        V (&sums)[band_rows]) {
    const i64* offset = taps.offsets;
    const auto* weight = static_cast<const T*>(taps.weights);
    sum_chains(taps, sums, [&](const TapGroups::Chain& chain) PAPILIO_INLINE {
      const i64* const end = offset + chain.groups[0];
      while (offset < end) {
        const i64 first = *offset & -bytes;
        V pairs[band_rows][2];
        const std::byte* at = cells + first;
        static_for<band_rows>([&](int i) PAPILIO_INLINE {
          static_for<2>([&](int k) PAPILIO_INLINE { pairs[i][k] = load_vector<V>(at + k * bytes); });
          at += pitch;
          if (!__builtin_constant_p(pitch)) asm("" : "+r"(at));
        });
        const auto add_tap = [&](auto shift) PAPILIO_INLINE {
          ++offset;
          const V factor = spread(*weight++);
          static_for<band_rows>([&](int i) PAPILIO_INLINE {
            sums[i] = with_term(sums[i], shift(pairs[i][0], pairs[i][1]), factor);
          });
        };
        if constexpr (size == 2) {
          while (offset < end && (*offset & -bytes) == first)
            add_tap(kernel::detail::ShortShift(int(*offset - first) / 2));
        } else {
          static_for<lanes>([&](auto shift) PAPILIO_INLINE {
            if (offset == end || *offset != first + shift * size) return;
            add_tap([=](V low, V high)
                        PAPILIO_INLINE { return kernel::detail::shifted<shift * size>(low, high); });
          });
        }
      }
    });
  }

  template <bool HasTwo>
  static bool sum_steps(const Band& band, const TapGroups& given) {
    const TapGroups taps = given;
    const TapGroups second = HasTwo ? *band.across.taps : given;
    const std::byte* const cells = band.cells;
    const i64 pitch = band.pitch;
    const i64 last = band.width * size - bytes;
    // All stores but the first and the last are aligned.
    const i64 skew =
        HasTwo || size == 2 || last < 4 * bytes ? 0 : i64(reinterpret_cast<u64>(band.sums) % bytes);
    const i64 steps = (last + skew + 2 * bytes - 1) / bytes;
    // The second factor follows far enough behind for the first one's stores to have reached the cache.
    const i64 halo = (band.across.lead + band.across.halo) * size;
    const i64 lag = HasTwo ? (halo + bytes - 1) / bytes + 2 : 0;
    const V scale = spread(T(band.scale));
    Prefetcher ahead(band.ahead, steps);
    V totals[2] = {};
    for (i64 step = -lag; step < steps; ++step) {
      V sums[band_rows];
      ahead.step();
      if (HasTwo && (step + lag - 1) * bytes < last + halo) {
        const i64 x = band.across.between == cells ? (step + lag) * bytes
                                                   : math::min((step + lag) * bytes, last + halo);
        sum_taps(cells + x, pitch, taps, sums);
        store_rows(band.across.between + x, band.across.pitch, [&](int i) PAPILIO_INLINE { return sums[i]; });
      }
      if (step < 0) continue;
      const i64 x = math::min(math::max<i64>(step * bytes - skew, 0), last);
      if constexpr (HasTwo && bytes < 64) {
        sum_taps<1>(band.across.between + band.across.lead * size + x, band.across.pitch, second, sums);
      } else if constexpr (HasTwo) {
        sum_across(band.across.between + band.across.lead * size + x, band.across.pitch, second, sums);
      } else {
        sum_taps(cells + x, pitch, taps, sums);
      }
      store_rows(band.sums + x, band.sum_pitch, [&](int i) PAPILIO_INLINE {
        if constexpr (size == 2) return sums[i];
        totals[i % 2] += sums[i];
        // Adding zero keeps a negative scale from giving -0.
        return kernel::detail::multiply_add<T>(sums[i], scale, V{});
      });
    }
    if constexpr (size == 2) {
      return true;
    } else {
      const auto total = kernel::detail::bit_cast<Native<T>>(totals[0] + totals[1]);
      return kernel::all(kernel::abs(total) < math::splat<Native<T>>(T(math::infinity())));
    }
  }
  static bool sum_band(const Band& band, const TapGroups& taps) {
    return band.across.taps != nullptr ? sum_steps<true>(band, taps) : sum_steps<false>(band, taps);
  }

  /// The rows count as one long line, but for gaps between them that a step can skip.
  static void sum_lines(const Lines& given, const TapGroups& groups) {
    const Lines lines = given;
    const TapGroups taps = groups;
    std::byte* at = lines.cells;
    for (i64 row = 0; row < lines.rows; ++row) {
      std::byte* const start = lines.cells + row * lines.pitch;
      for (at = at < start ? start : at; at < start + lines.width * size; at += band_rows * bytes) {
        V sums[band_rows];
        if (bytes == 64 && !taps.are_in_groups) {
          sum_across(at, bytes, taps, sums);
        } else {
          sum_taps(at, bytes, taps, sums);
        }
        static_for<band_rows>([&](int i) PAPILIO_INLINE { store_vector(at + i * bytes, sums[i]); });
      }
    }
  }

  /// Running sums of Count vectors, which move to a second chain every 16 terms.
  template <int Count>
  struct Running {
    V near[Count] = {};
    V far[Count] = {};

    PAPILIO_KERNEL void add(const std::byte* cells, i64 term) {
      if (size > 2 && term % 16 == 0) {
        static_for<Count>([&](int k) PAPILIO_INLINE {
          far[k] += near[k];
          near[k] = V{};
        });
      }
      static_for<Count>([&](int k) PAPILIO_INLINE { near[k] += load_vector<V>(cells + k * bytes); });
    }
    [[nodiscard]] PAPILIO_KERNEL V total(int k) const { return size > 2 ? far[k] + near[k] : near[k]; }
  };

  /// The method of van Herk, and of Gil and Werman. In blocks of `taps` rows, a window is a suffix of one
  /// block and a prefix of the next. Nothing is subtracted, so no sum holds a trace of a cell outside its
  /// window.
  template <int Count>
  PAPILIO_KERNEL static void box_columns(const Lines& lines, i64 taps, i64 x) {
    for (; x + (Count - 1) * bytes < lines.width * size; x += Count * bytes) {
      for (i64 first = 0; first < lines.rows; first += taps) {
        const i64 count = math::min(taps, lines.rows - first);
        std::byte* at = lines.cells + (first + taps) * lines.pitch + x;
        Running<Count> suffix;
        for (i64 row = taps - 1; row >= 0; --row) {
          suffix.add(at -= lines.pitch, row);
          if (row < count)
            static_for<Count>([&](int k) PAPILIO_INLINE { store_vector(at + k * bytes, suffix.total(k)); });
        }
        Running<Count> prefix;
        for (i64 row = 1; row < count; ++row) {
          prefix.add(at + taps * lines.pitch, row);
          at += lines.pitch;
          static_for<Count>([&](int k) PAPILIO_INLINE {
            store_vector(at + k * bytes, load_vector<V>(at + k * bytes) + prefix.total(k));
          });
        }
      }
    }
    if constexpr (Count > 1) box_columns<1>(lines, taps, x);
  }
  static void box_rows(const Lines& lines, i64 taps) { box_columns<4>(Lines(lines), taps, 0); }

  /// Doubling gives the sums of 1, 2, 4 and so on up to a vector's pixels. A window is some of the longest,
  /// which lie whole vectors apart as rows do, and one of the others for each bit of the rest.
  static void box_lines(const Lines& lines, i64 taps, i64 pixel, std::byte* rests) {
    // Fewer of the longest sums than this take less time term by term.
    constexpr i64 min_runs = 7;
    std::byte* const cells = lines.cells;
    const i64 step = pixel * size;
    const i64 wanted = (lines.rows - 1) * lines.pitch + lines.width * size;
    const i64 runs = taps / lanes;
    const auto at = [&](i64 x) PAPILIO_INLINE { return load_vector<V>(cells + x); };
    const auto each = [](i64 end, auto body) PAPILIO_INLINE {
      _Pragma("GCC unroll 4") for (i64 x = 0; x < end; x += bytes) body(x);
    };
    i64 taken = runs * lanes;
    for (i64 span = 1; span < lanes && span <= taps; span *= 2) {
      if ((taps & span) != 0) {
        const i64 first = taken * step;
        if (taken == runs * lanes) {
          each(wanted, [&](i64 x) PAPILIO_INLINE { store_vector(rests + x, at(first + x)); });
        } else {
          each(wanted, [&](i64 x) PAPILIO_INLINE {
            store_vector(rests + x, load_vector<V>(rests + x) + at(first + x));
          });
        }
        taken += span;
      }
      if (2 * span > taps) break;
      each(wanted + (taps - 2 * span) * step,
           [&](i64 x) PAPILIO_INLINE { store_vector(cells + x, at(x) + at(x + span * step)); });
    }
    const i64 apart = pixel * bytes;
    if (runs >= min_runs) box_rows({cells, apart, (wanted + apart - 1) / apart, pixel * lanes}, runs);
    const i64 terms = runs >= min_runs ? 1 : runs;
    const bool has_rests = taps % lanes != 0;
    static_for<min_runs>([&](auto count) PAPILIO_INLINE {
      if (terms != count) return;
      each(wanted, [&](i64 x) PAPILIO_INLINE {
        V sum = has_rests ? load_vector<V>(rests + x) : V{};
        static_for<count>([&](int k) PAPILIO_INLINE { sum += at(x + k * apart); });
        store_vector(cells + x, sum);
      });
    });
  }

  static constexpr LaneRoutines routines{sum_band, sum_lines, box_rows, box_lines};
};

}  // namespace

LaneRoutines lane_routines(Type lanes, bool is_box) {
  if (lanes == Type::float64) return Sums<double>::routines;
  if (lanes == Type::float32) return Sums<float>::routines;
  // A float's product comes free with its sum, but an integer's does not.
  return is_box ? Sums<unsigned short, true>::routines : Sums<unsigned short>::routines;
}

SlidingRoutines sliding_routines() { return {lane_routines, reader_of, writer_of}; }

}  // namespace papilio::cpu::PAPILIO_TARGET
