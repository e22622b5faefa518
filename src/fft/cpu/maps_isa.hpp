// What Fourier transforms do between their passes: twists, transposes and pointwise products. FftRoutines
// describes each. F is a ComplexFormat.
#pragma once

#include "fft/cpu/routines.hpp"
#include "network/cpu/complex_format_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

template <class F>
struct FftMaps {
  using Real = typename F::Real;
  using Lane = typename F::Lane;
  using Value = typename F::Value;
  using Single = ComplexFormat<Real>;
  static constexpr int lanes = F::lanes;
  static constexpr int packet = 2 * lanes;
  /// The mixed points that one vector holds.
  static constexpr int side = lanes == 1 ? 1 : lanes / 2;

  static void twist(const Twist& twist, const Tile& tile_in, i64 rows, const Matrix& to) {
    const Tile tile = tile_in;
    for (i64 k = 0; k < rows; ++k) {
      const Value twiddle = power(twist.roots, k * twist.exponent);
      const Real* at = static_cast<const Real*>(tile.data) + k * packet;
      Real* const row = static_cast<Real*>(to.data) + 2 * k * to.stride;
      for (i64 column = 0; column < tile.width; column += lanes, at += tile.pitch * packet) {
        F::store_mixed(row + 2 * math::min(column, tile.width - lanes), product(F::load(at), twiddle));
      }
    }
  }

  static void twist_transposed(const Twist& twist, const Tile& tile, i64 rows, const Matrix& to) {
    const auto* packets = static_cast<const Real*>(twist.packets);
    const auto* at = static_cast<const Real*>(tile.data);
    for (i64 next = 0; next < tile.width; next += lanes, at += tile.pitch * packet) {
      const i64 column = math::min(next, tile.width - lanes);
      const Matrix part{static_cast<Real*>(to.data) + 2 * column * to.stride, to.stride, to.storing};
      if (twist.roots.entries == nullptr) {
        write_columns(at, rows, part, [&](i64 first) PAPILIO_INLINE {
          return [row = packets + first * packet](int i) PAPILIO_INLINE { return F::load(row + i * packet); };
        });
        packets += rows * packet;
        continue;
      }
      // The twiddle of row first + i is that of row `first` times that of row i.
      const auto twiddle = [&](i64 k) PAPILIO_INLINE {
        return product(F::load(packets + k * packet), power(twist.roots, k * (twist.exponent + column)));
      };
      Value near[side];
      for (int i = 1; i < side; ++i) near[i] = twiddle(i);
      write_columns(at, rows, part, [&](i64 first) PAPILIO_INLINE {
        return [&, far = twiddle(first)](int i)
                   PAPILIO_INLINE { return i == 0 ? far : product(far, near[i]); };
      });
    }
    F::end_stores(to.storing);
  }

  static void transpose(const Matrix& from_in, i64 rows, i64 columns, const Matrix& to_in) {
    const Matrix from = from_in;
    const Matrix to = to_in;
    for (i64 y = 0; y < rows; y += lanes) {
      for (i64 x = 0; x < columns; x += lanes) {
        const i64 row = math::min(y, rows - lanes);
        const i64 column = math::min(x, columns - lanes);
        math::static_for<lanes / side>([&](auto half) PAPILIO_INLINE {
          const Real* const first =
              static_cast<const Real*>(from.data) + 2 * ((row + half * side) * from.stride + column);
          write_square([&](int i) PAPILIO_INLINE { return F::load(first + 2 * i * from.stride); },
                       static_cast<Real*>(to.data) + 2 * (column * to.stride + row + half * side), to.stride,
                       Storing::plainly);
        });
      }
    }
  }

  static void real_postprocess(const void* from, const void* factors, i64 half, i64 first, i64 end,
                               void* to) {
    const auto pair = [&]<class G>(G /*format*/, i64 k) PAPILIO_INLINE {
      const i64 mirrored = half - k - (G::lanes - 1);
      auto low = G::load_mixed(static_cast<const Real*>(from) + 2 * k);
      auto high = G::reverse(G::load_mixed(static_cast<const Real*>(from) + 2 * mirrored));
      math::real_postprocess(low, high, G::load_mixed(static_cast<const Real*>(factors) + 2 * k));
      G::store_mixed(static_cast<Real*>(to) + 2 * k, low);
      G::store_mixed(static_cast<Real*>(to) + 2 * mirrored, G::reverse(high));
    };
    i64 k = first;
    for (; k + lanes <= end; k += lanes) pair(F{}, k);
    for (; k < end; ++k) pair(Single{}, k);
  }

  static void multiply(const void* from, const void* factors, i64 count, void* to, Multiplying how) {
    const auto one = [&]<class G>(G /*format*/, i64 j) PAPILIO_INLINE {
      auto x = G::load_mixed(static_cast<const Real*>(from) + 2 * j);
      if (how.before) x.im = -x.im;
      auto factor =
          G::load_mixed(static_cast<const Real*>(factors) + 2 * (how.mirrors ? 1 - G::lanes - j : j));
      if (how.mirrors) factor = G::reverse(factor);
      x = typename G::Ring{}.product(x, factor);
      if (how.negates) x.re = -x.re;
      if (how.after != how.negates) x.im = -x.im;
      G::store_mixed(static_cast<Real*>(to) + 2 * j, x);
    };
    i64 j = 0;
    for (; j + lanes <= count; j += lanes) one(F{}, j);
    for (; j < count; ++j) one(Single{}, j);
  }

 private:
  /// How many reals ahead of a store its row is prefetched.
  static constexpr int fetched_reals = 256 / sizeof(Real);

  PAPILIO_KERNEL static Value product(const Value& a, const Value& b) {
    return typename F::Ring{}.product(a, b);
  }

  PAPILIO_KERNEL static Value power(const math::RootTable& roots, i64 exponent) {
    const math::Complex<double> root = math::power_of<double>(roots, exponent);
    return F::splat({Real(root.re), Real(root.im)});
  }

  /// Writes `side` rows of `lanes` mixed points as columns.
  template <class Row>
  PAPILIO_KERNEL static void write_square(Row row, Real* to, i64 stride, Storing storing) {
    if constexpr (lanes == 1) {
      F::store(to, row(0));
    } else {
      Lane halves[2][side];
      math::static_for<side>([&](auto i) PAPILIO_INLINE {
        const Value mixed = row(i);
        halves[0][i] = mixed.re;
        halves[1][i] = mixed.im;
      });
      math::static_for<2>([&](auto half) PAPILIO_INLINE {
        Lane::template transpose_runs<2>(halves[half]);
        math::static_for<side>([&](auto i) PAPILIO_INLINE {
          Real* const at = to + 2 * (half * side + i) * stride;
          if (storing == Storing::fetching) __builtin_prefetch(at + fetched_reals, 0, 2);
          F::store_lane(at, halves[half][i], storing);
        });
      });
    }
  }

  /// `twiddles(first)(i)` is the twiddle of row first + i.
  template <class Twiddles>
  PAPILIO_KERNEL static void write_columns(const Real* at, i64 rows, Matrix to, Twiddles twiddles) {
    for (i64 next = 0; next < rows; next += side) {
      const i64 first = math::min(next, rows - side);
      const auto twiddle = twiddles(first);
      write_square(
          [&](int i)
              PAPILIO_INLINE { return F::mix(product(F::load(at + (first + i) * packet), twiddle(i))); },
          static_cast<Real*>(to.data) + 2 * first, to.stride, to.storing);
    }
  }
};

}  // namespace papilio::cpu::PAPILIO_TARGET
