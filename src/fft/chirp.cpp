// Computes a chirp and its spectrum.
#include "fft/chirp.hpp"

#include "papilio/fft.hpp"

namespace papilio::recipe {

math::Complex<double> entry_of(const ComplexTable& table, i64 index) {
  math::Complex<double> entry;
  std::memcpy(&entry, table.data() + index * sizeof entry, sizeof entry);
  return entry;
}

void transform_kernel(ComplexTable& kernel, i64 length) {
  const View<void> terms(const_cast<std::byte*>(kernel.data()), {Type::complex128, {length}});
  RunOptions options;
  if (const Progress progress = planning_progress(); progress.wanted()) options.progress = *progress.callback;
  detail::cached_plan(Device::cpu({.threads = 1}), terms.layout(),
                      FftOptions{.norm = Norm::forward, .directions = Directions::forward})
      .forward(terms, terms, options);
}

Chirp::Chirp(i64 points, i64 padded)
    : points_(points), half_(rings::complex128, points / 2 + 1), spectrum_(rings::complex128, padded) {
  // j^2 is reduced modulo 2 n as an integer, so large angles lose no accuracy.
  const Roots roots(2 * points);
  for (i64 j = 0, square = 0; j <= points / 2; ++j) {
    check_cancelled(j);
    half_.set(j, roots(square));
    square += 2 * j + 1;
    if (square >= 2 * points) square -= 2 * points;
  }
  for (i64 j = 0; j <= padded / 2; ++j) {
    check_cancelled(j);
    const math::Complex<double> term = j < points ? factor(j, true) : math::Complex<double>{};
    spectrum_.set(j, term);
    if (j > 0) spectrum_.set(padded - j, term);
  }
  transform_kernel(spectrum_, padded);
}

math::Complex<double> Chirp::factor(i64 j, bool conjugates) const {
  const bool mirrors = j > points_ / 2;
  const math::Complex<double> entry = entry_of(half_, mirrors ? points_ - j : j);
  const double sign = mirrors && points_ % 2 != 0 ? -1 : 1;
  return {sign * entry.re, (conjugates ? -sign : sign) * entry.im};
}

ComplexTable Chirp::factors(RingId ring, bool conjugates, i64 count) const {
  ComplexTable table(ring, count);
  for (i64 j = 0; j < count; ++j) {
    check_cancelled(j);
    table.set(j, factor(j, conjugates));
  }
  return table;
}

ComplexTable Chirp::spectrum(RingId ring, bool conjugates, double scale, i64 count) const {
  ComplexTable table(ring, count);
  for (i64 k = 0; k < count; ++k) {
    check_cancelled(k);
    const math::Complex<double> term = entry_of(spectrum_, k);
    table.set(k, math::Complex<double>{term.re * scale, term.im * (conjugates ? -scale : scale)});
  }
  return table;
}

}  // namespace papilio::recipe
