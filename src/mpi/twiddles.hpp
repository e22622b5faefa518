// The factors between the two passes of a six-step split, and others that depend on a cell's place.
#pragma once

#include <complex>
#include <functional>
#include <span>

#include "mpi/runner.hpp"
#include "ring/roots.hpp"

namespace papilio::mpi {

/// Changes a chunk in place, on its device.
using Hook = std::function<void(const Box& chunk, const View<void>& cells)>;

using Factor = std::complex<double>;
/// Sets the factors of the cells (i, j) of a split axis, for one i and each j from `first` on.
using Factors = std::function<void(i64 i, i64 first, std::span<Factor> factors)>;
/// A hook that multiplies complex cells by those factors. `axis` is that of i.
Hook multiplied(Runner& runner, std::size_t axis, const Factors& factors);

/// Gives a function from j in [0, order) to exp(-2 pi i j / order), or with `inverse` to its conjugate.
inline auto roots_of(Runner& runner, i64 order, bool inverse) {
  const auto roots =
      runner.plans().get(PlanKey("roots", order, inverse), [&] { return recipe::Roots(order, inverse); });
  return [roots](i64 exponent) {
    const recipe::Precise root = (*roots)(exponent);
    return Factor(static_cast<double>(root.re), static_cast<double>(root.im));
  };
}

/// The product with w^(k1 j2), or with its inverse, for chunks that are whole on the axis after `axis`.
Hook complex_twiddles(Runner& runner, std::size_t axis, i64 length, bool inverse);
/// The same twiddles in a field. The options give the field, w and the axis of k1, which has `outer` points.
/// k1 lies in their output order, and j2 in their input order. With a list of primes, they are the chunk's.
Hook modular_twiddles(Runner& runner, const NttOptions& options, i64 outer, bool inverse);

}  // namespace papilio::mpi
