// The butterflies of every transform, over any ring.
//
// A block of a transform is a polynomial modulo X^m - c. A split of radix R takes it to its R residues modulo
// X^(m/R) - w r^k, where w^R = c and r has order R: it multiplies input i by w^i, and takes a transform of
// length R. This is the Cooley-Tukey butterfly. A merge, its transpose, is the Gentleman-Sande butterfly: it
// transforms first, and multiplies output i by w^i. With the inverse roots, a merge undoes a split but for a
// factor R.
#pragma once

#include "papilio/kernel/ring/lane.hpp"
#include "papilio/kernel/ring/ring.hpp"

namespace papilio::math {

/// Which inputs of a split, or outputs of a merge, are multiplied by twiddles. The first twiddle is 1 unless
/// the step also scales, so `rest` skips it.
enum class Twiddled : int { none, rest, all };

inline namespace PAPILIO_TARGET {

/// Where in its block a split leaves output `slot`. A power-of-two radix leaves residue k at the bit reversal
/// of k, so the order of the result does not depend on the radices. The ring's fixed root is the
/// `root_exponent`-th power of the transform's, so slot s holds residue s * root_exponent modulo the radix,
/// and one butterfly serves every root. With radix 8 and exponent 3, slot 1 holds residue 3 = 0b011, at place
/// 0b110.
PAPILIO_KERNEL constexpr int place(int radix, int slot, int root_exponent) {
  const int k = slot * root_exponent % radix;
  if (radix % 2 != 0) return k;
  return ((k & 1) << 3 | (k & 2) << 1 | (k & 4) >> 1 | (k & 8) >> 3) * radix / 16;
}

/// The least number that is k modulo a and l modulo b, for coprime a and b (the Chinese remainder theorem).
PAPILIO_KERNEL constexpr int with_residues(int k, int a, int l, int b) {
  while (k % b != l) k += a;
  return k;
}

/// Transforms inputs First, First + Stride, ... into `out`, by radix-2 decimation in time. It goes depth
/// first and reads each input as late as it can, so that few values are live at once.
template <int N, int First, int Stride, class Ring, class Input>
PAPILIO_KERNEL void decimate(const Ring& ring, Input& input, typename Ring::Lazy* out) {
  if constexpr (N == 1 && First == 0) {
    out[0] = ring.lead(input(Constant<0>{}));
  } else if constexpr (N == 1) {
    out[0] = input(Constant<First>{});
  } else {
    decimate<N / 2, First, 2 * Stride>(ring, input, out);
    decimate<N / 2, First + Stride, 2 * Stride>(ring, input, out + N / 2);
    static_for<N / 2>([&](auto k) PAPILIO_INLINE { ring.template butterfly<N, k>(out[k], out[k + N / 2]); });
  }
}

/// The same butterflies, breadth first. A modular product is a long chain of dependent instructions, and in
/// this order a processor finds other products to run beside it. A ring may offer its butterfly in two
/// stages, `rotated` and `mix`, so that all the products of a level start before its sums.
template <int R, class Ring, class Input, class Output>
PAPILIO_KERNEL void transform_by_levels(const Ring& ring, Input& input, Output& output) {
  typename Ring::Lazy x[R];
  static_for<R>([&](auto i) PAPILIO_INLINE { x[i] = input(Constant<place(R, i, 1)>{}); });
  x[0] = ring.lead(x[0]);
  static_for<R == 16  ? 4
             : R == 8 ? 3
                      : R / 2>([&](auto level) PAPILIO_INLINE {
    constexpr int half = 1 << level;
    constexpr bool has_stages = requires { ring.template rotated<4, 1>(x[0]); };
    if constexpr (has_stages) {
      static_for<R / 2>([&](auto number) PAPILIO_INLINE {
        constexpr int k = number % half;
        constexpr int second = 2 * number - k + half;
        if constexpr (k > 0) x[second] = ring.template rotated<2 * half, k>(x[second]);
      });
    }
    static_for<R / 2>([&](auto number) PAPILIO_INLINE {
      constexpr int k = number % half;
      constexpr int first = 2 * number - k;
      if constexpr (has_stages) {
        ring.template mix<2 * half, k>(x[first], x[first + half]);
      } else {
        ring.template butterfly<2 * half, k>(x[first], x[first + half]);
      }
      if constexpr (2 * half == R) {
        output(Constant<k>{}, x[k]);
        output(Constant<k + half>{}, x[k + half]);
      }
    });
  });
}

/// A transform of odd length. With s_j = x_j + x_(R-j) and d_j = x_j - x_(R-j), outputs k and R - k are
/// (x_0 + sum of s_j cos(2 pi j k / R)) -+ i (sum of d_j sin(2 pi j k / R)), so they share both sums.
template <int R, class Ring, class Input, class Output>
PAPILIO_KERNEL void odd_transform(const Ring& ring, Input& input, Output& output) {
  using Lazy = typename Ring::Lazy;
  const Lazy first = ring.lead(input(Constant<0>{}));
  Lazy total = first;
  Lazy sums[R / 2];
  Lazy differences[R / 2];
  static_for<R / 2>([&](auto j) PAPILIO_INLINE {
    sums[j] = input(Constant<j + 1>{});
    differences[j] = input(Constant<R - 1 - j>{});
    ring.template butterfly<2, 0>(sums[j], differences[j]);
    total = ring.add(total, sums[j]);
  });
  output(Constant<0>{}, total);
  static_for<R / 2 + 1, 1>([&](auto k) PAPILIO_INLINE {
    Lazy even = first;
    Lazy odd = ring.zero();
    static_for<R / 2>([&](auto j) PAPILIO_INLINE {
      constexpr int power = (j + 1) * decltype(k)::value % R;
      even = ring.template add_cosine<R, power>(even, sums[j]);
      odd = ring.template add_sine<R, power>(odd, differences[j]);
    });
    ring.template butterfly<4, 1>(even, odd);
    output(k, even);
    output(Constant<R - decltype(k)::value>{}, odd);
  });
}

/// Calls `output(k, sum of input(i) r^(i k))`, for the ring's fixed root r of order R, which is up to 16 or
/// odd. All inputs are read before the first output, so the two may share their memory.
template <int R, class Ring, class Input, class Output>
PAPILIO_KERNEL void transform(const Ring& ring, Input input, Output output);

/// Good-Thomas: with coprime factors, an index map replaces the twiddles. Input B a + A b modulo A B is cell
/// (a, b) of an A x B array, and cell (k, l) of its two-dimensional transform is the output that is k modulo
/// A and l modulo B. For 2 x 3, the columns are inputs (0, 3), (2, 5) and (4, 1), and cell (1, 2) is output
/// 5.
template <int A, int B, class Ring, class Input, class Output>
PAPILIO_KERNEL void coprime_transform(const Ring& ring, Input& input, Output& output) {
  using Lazy = typename Ring::Lazy;
  Lazy x[A][B];
  static_for<B>([&](auto b) PAPILIO_INLINE {
    transform<A>(
        ring,
        [&](auto a) PAPILIO_INLINE { return input(Constant<(B * a + A * decltype(b)::value) % (A * B)>{}); },
        [&](int k, const Lazy& value) PAPILIO_INLINE { x[k][b] = value; });
  });
  static_for<A>([&](auto k) PAPILIO_INLINE {
    transform<B>(
        ring, [&](int b) PAPILIO_INLINE { return x[k][b]; },
        [&](auto l, const Lazy& value)
            PAPILIO_INLINE { output(Constant<with_residues(decltype(k)::value, A, l, B)>{}, value); });
  });
}

template <int R, class Ring, class Input, class Output>
PAPILIO_KERNEL void transform(const Ring& ring, Input input, Output output) {
  constexpr int factor = R == 15 ? 3 : R & -R;
  if constexpr (R == 1) {
    output(Constant<0>{}, ring.lead(input(Constant<0>{})));
  } else if constexpr (factor > 1 && factor < R) {
    coprime_transform<factor, R / factor>(ring, input, output);
  } else if constexpr (R % 2 != 0) {
    odd_transform<R>(ring, input, output);
  } else if constexpr (Packed<typename Ring::Lazy>) {
    transform_by_levels<R>(ring, input, output);
  } else {
    typename Ring::Lazy x[R];
    decimate<R / 2, 0, 2>(ring, input, x);
    decimate<R / 2, 1, 2>(ring, input, x + R / 2);
    static_for<R / 2>([&](auto k) PAPILIO_INLINE {
      ring.template butterfly<R, k>(x[k], x[k + R / 2]);
      output(k, x[k]);
      output(Constant<k + R / 2>{}, x[k + R / 2]);
    });
  }
}

PAPILIO_KERNEL constexpr bool is_twiddled(Twiddled twiddled, int i) {
  return i == 0 ? twiddled == Twiddled::all : twiddled != Twiddled::none;
}

/// Narrows the one value that a twiddled step does not multiply, as a product narrows the others. A step with
/// no twiddles needs none of that: it is the first split, whose inputs are narrow, or the last merge.
template <class Ring>
PAPILIO_KERNEL typename Ring::Value unmultiplied(const Ring& ring, Twiddled twiddled,
                                                 const typename Ring::Value& x) {
  if constexpr (requires { ring.narrow(x); }) {
    if (twiddled != Twiddled::none) return ring.narrow(x);
  }
  return x;
}

/// A Cooley-Tukey butterfly. It reads `load(i)` and `twiddle(i)`, and calls `store(slot, value)`.
template <int R, Ring Arithmetic, class Twiddles, class Load, class Store>
PAPILIO_KERNEL void split(const Arithmetic& ring, Twiddled twiddled, Twiddles twiddle, Load load,
                          Store store) {
  transform<R>(
      ring,
      [&](auto i) PAPILIO_INLINE {
        return is_twiddled(twiddled, i) ? ring.multiply(load(i), twiddle(i))
                                        : ring.lift(unmultiplied(ring, twiddled, load(i)));
      },
      [&](auto slot, const typename Arithmetic::Lazy& x) PAPILIO_INLINE { store(slot, ring.reduce(x)); });
}

/// A Gentleman-Sande butterfly. It reads `load(slot)` and `twiddle(i)`, and calls `store(i, value)`.
template <int R, Ring Arithmetic, class Twiddles, class Load, class Store>
PAPILIO_KERNEL void merge(const Arithmetic& ring, Twiddled twiddled, Twiddles twiddle, Load load,
                          Store store) {
  transform<R>(
      ring, [&](auto slot) PAPILIO_INLINE { return ring.lift(load(slot)); },
      [&](auto i, const typename Arithmetic::Lazy& x) PAPILIO_INLINE {
        store(i, is_twiddled(twiddled, i) ? ring.product(ring.reduce(x), twiddle(i))
                                          : unmultiplied(ring, twiddled, ring.reduce(x)));
      });
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
