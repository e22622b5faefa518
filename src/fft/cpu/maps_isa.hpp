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
    for_each_square(rows, columns, [&](i64 row, i64 column) PAPILIO_INLINE {
      math::static_for<lanes / side>([&](auto half) PAPILIO_INLINE {
        const Real* const first =
            static_cast<const Real*>(from.data) + 2 * ((row + half * side) * from.stride + column);
        write_square([&](int i) PAPILIO_INLINE { return F::load(first + 2 * i * from.stride); },
                     static_cast<Real*>(to.data) + 2 * (column * to.stride + row + half * side), to.stride,
                     Storing::plainly);
      });
    });
  }

  static void transpose_reals(const Matrix& from_in, i64 rows, i64 columns, const Matrix& to_in) {
    const Matrix from = from_in;
    const Matrix to = to_in;
    for_each_square(rows, columns, [&](i64 row, i64 column) PAPILIO_INLINE {
      Lane square[lanes];
      math::static_for<lanes>([&](int i) PAPILIO_INLINE {
        square[i] = F::load_lane(static_cast<const Real*>(from.data) + (row + i) * from.stride + column);
      });
      if constexpr (lanes > 1) kernel::transpose(square);
      math::static_for<lanes>([&](int i) PAPILIO_INLINE {
        F::store_lane(static_cast<Real*>(to.data) + (column + i) * to.stride + row, square[i]);
      });
    });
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
    if (how.reads_reals) return multiply_as<true, false>(from, factors, count, to, how);
    if (how.writes_reals) return multiply_as<false, true>(from, factors, count, to, how);
    multiply_as<false, false>(from, factors, count, to, how);
  }

  /// The compiler hoists only so many tests out of a loop, so two are constants.
  template <bool ReadsReals, bool WritesReals>
  static void multiply_as(const void* from, const void* factors, i64 count, void* to, Multiplying how) {
    const auto one = [&]<class G>(G /*format*/, i64 j) PAPILIO_INLINE {
      auto x = ReadsReals
                   ? typename G::Value{in_lane_order<G>(G::load_lane(static_cast<const Real*>(from) + j)),
                                       typename G::Ring{}.zero().im}
                   : G::load_mixed(static_cast<const Real*>(from) + 2 * j);
      if (how.before) x.im = -x.im;
      auto factor =
          G::load_mixed(static_cast<const Real*>(factors) + 2 * (how.mirrors ? 1 - G::lanes - j : j));
      if (how.mirrors) factor = G::reverse(factor);
      x = typename G::Ring{}.product(x, factor);
      if (how.negates) x.re = -x.re;
      if (how.after != how.negates) x.im = -x.im;
      if constexpr (WritesReals) return G::store_lane(static_cast<Real*>(to) + j, in_point_order<G>(x.re));
      G::store_mixed(static_cast<Real*>(to) + 2 * j, x);
    };
    for_each_packet(count, one);
  }

  static void rotate(void* data, const void* fine, math::Complex<double> coarse, i64 count) {
    for_each_packet(count, [&]<class G>(G /*format*/, i64 j) PAPILIO_INLINE {
      const typename G::Ring ring;
      const auto far = G::splat({Real(coarse.re), Real(coarse.im)});
      const auto factor =
          ring.add(far, ring.product(far, G::load_mixed(static_cast<const Real*>(fine) + 2 * j)));
      Real* const at = static_cast<Real*>(data) + 2 * j;
      G::store_mixed(at, ring.product(G::load_mixed(at), factor));
    });
  }

 private:
  /// Calls `body(row, column)` at the corner of each square of `lanes`. The last ones overlap their
  /// neighbours.
  template <class Body>
  PAPILIO_KERNEL static void for_each_square(i64 rows, i64 columns, Body body) {
    for (i64 y = 0; y < rows; y += lanes) {
      for (i64 x = 0; x < columns; x += lanes)
        body(math::min(y, rows - lanes), math::min(x, columns - lanes));
    }
  }

  /// Calls `body(format, first point)` on whole packets, and then on the single points that are left.
  template <class Body>
  PAPILIO_KERNEL static void for_each_packet(i64 count, Body body) {
    i64 j = 0;
    for (; j + lanes <= count; j += lanes) body(F{}, j);
    for (; j < count; ++j) body(Single{}, j);
  }

  /// These two go between neighbouring numbers and the order of point_of_lane.
  template <class G>
  PAPILIO_KERNEL static typename G::Lane in_lane_order(typename G::Lane x) {
    if constexpr (G::lanes == 1) {
      return x;
    } else {
      return Lane::pick(x, x, [](int lane) { return point_of_lane(lane, lanes, sizeof(Real)); });
    }
  }
  template <class G>
  PAPILIO_KERNEL static typename G::Lane in_point_order(typename G::Lane x) {
    if constexpr (G::lanes == 1) {
      return x;
    } else {
      return Lane::pick(x, x, [](int point) {
        int lane = 0;
        while (point_of_lane(lane, lanes, sizeof(Real)) != point) ++lane;
        return lane;
      });
    }
  }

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
