// Multiplies an array by the matrix of each axis in turn.
#include "fftw/oracle.hpp"

#include <cmath>
#include <complex>
#include <numbers>

namespace papilio::test {
namespace {

using Wide = long double;
using Values = std::vector<std::complex<Wide>>;
using Index = std::ptrdiff_t;

constexpr Wide pi = std::numbers::pi_v<Wide>;

/// The weight of input j in output k.
Wide r2r_weight(fftw_r2r_kind kind, Index length, Index output, Index input) {
  const Wide n = length;
  const Wide k = output;
  const Wide j = input;
  const Wide angle = 2 * pi * j * k / n;
  const Wide first = input == 0 ? 1 : 2;
  const Wide last = input == length - 1 ? 1 : 2;
  switch (kind) {
    case FFTW_R2HC: return 2 * k <= n ? std::cos(angle) : std::sin(angle);
    case FFTW_HC2R: return 2 * j > n ? 2 * std::sin(angle) : (2 * j == n ? 1 : first) * std::cos(angle);
    case FFTW_DHT: return std::cos(angle) + std::sin(angle);
    case FFTW_REDFT00: return std::min(first, last) * std::cos(pi * j * k / (n - 1));
    case FFTW_REDFT10: return 2 * std::cos(pi * (j + 0.5L) * k / n);
    case FFTW_REDFT01: return first * std::cos(pi * j * (k + 0.5L) / n);
    case FFTW_REDFT11: return 2 * std::cos(pi * (j + 0.5L) * (k + 0.5L) / n);
    case FFTW_RODFT00: return 2 * std::sin(pi * (j + 1) * (k + 1) / (n + 1));
    case FFTW_RODFT10: return 2 * std::sin(pi * (j + 0.5L) * (k + 1) / n);
    case FFTW_RODFT01: return last * std::sin(pi * (j + 1) * (k + 0.5L) / n);
    case FFTW_RODFT11: return 2 * std::sin(pi * (j + 0.5L) * (k + 0.5L) / n);
  }
  return NAN;
}

Index extent_of(const FftwCase& transform, std::size_t axis, bool output) {
  const bool is_halved =
      axis + 1 == transform.dims.size() && transform.is_complex(output) && !transform.is_complex(!output);
  return is_halved ? transform.dims[axis].n / 2 + 1 : transform.dims[axis].n;
}

std::complex<Wide> weight_of(const FftwCase& transform, std::size_t axis, Index k, Index j) {
  const Index n = transform.dims[axis].n;
  if (transform.family == FftwFamily::r2r) return r2r_weight(transform.kinds[axis], n, k, j);
  const int sign = transform.family == FftwFamily::dft   ? transform.sign
                   : transform.family == FftwFamily::r2c ? -1
                                                         : 1;
  // In the real part of the sum, a term of half of a spectrum also stands for its conjugate.
  const bool has_conjugate = extent_of(transform, axis, false) < n && j > 0 && 2 * j < n;
  return std::polar<Wide>(has_conjugate ? 2 : 1, sign * 2 * pi * (j * k % n) / n);
}

Values along_axis(const FftwCase& transform, std::size_t axis, const Values& x) {
  Index inner = 1;
  for (std::size_t later = axis + 1; later < transform.dims.size(); ++later)
    inner *= extent_of(transform, later, false);
  const Index inputs = extent_of(transform, axis, false);
  const Index outputs = extent_of(transform, axis, true);
  const Index outer = std::ssize(x) / (inputs * inner);
  Values y(outer * outputs * inner);
  for (Index k = 0; k < outputs; ++k) {
    for (Index j = 0; j < inputs; ++j) {
      const std::complex<Wide> weight = weight_of(transform, axis, k, j);
      for (Index row = 0; row < outer; ++row) {
        for (Index column = 0; column < inner; ++column)
          y[(row * outputs + k) * inner + column] += weight * x[(row * inputs + j) * inner + column];
      }
    }
  }
  return y;
}

}  // namespace

std::vector<Index> FftwCase::offsets(bool output) const {
  std::vector<Index> found{0};
  const auto add_axis = [&](const fftw_iodim64& dim, Index extent) {
    std::vector<Index> longer;
    for (const Index start : found) {
      for (Index index = 0; index < extent; ++index)
        longer.push_back(start + index * (output ? dim.os : dim.is));
    }
    found = std::move(longer);
  };
  for (const fftw_iodim64& dim : batch) add_axis(dim, dim.n);
  for (std::size_t axis = 0; axis < dims.size(); ++axis) add_axis(dims[axis], extent_of(*this, axis, output));
  return found;
}

std::string fftw_fault(const FftwCase& transform, const std::vector<double>& before,
                       const std::vector<double>& after, double epsilon) {
  Values values;
  Wide largest = 0;
  for (const Index offset : transform.offsets(false)) {
    values.emplace_back(before.at(transform.ri + offset),
                        transform.is_complex(false) ? before.at(transform.ii + offset) : 0);
    largest = std::max(largest, std::abs(values.back()));
  }
  for (std::size_t axis = 0; axis < transform.dims.size(); ++axis) {
    values = along_axis(transform, axis, values);
    // Rounding errors grow with the values on the way, even where the result is small.
    for (const auto& value : values) largest = std::max(largest, std::abs(value));
  }

  std::vector<Wide> expected(before.begin(), before.end());
  std::vector<int> writes(before.size());
  const auto write = [&](Index place, Wide value) {
    expected.at(place) = value;
    ++writes[place];
  };
  const std::vector<Index> offsets = transform.offsets(true);
  for (std::size_t index = 0; index < offsets.size(); ++index) {
    write(transform.ro + offsets[index], values[index].real());
    if (transform.is_complex(true)) write(transform.io + offsets[index], values[index].imag());
  }
  // In place, c2r may leave anything in the padding of its rows.
  if (transform.family == FftwFamily::c2r && transform.ri == transform.ro) {
    for (const Index offset : transform.offsets(false)) {
      for (const Index place : {transform.ri + offset, transform.ii + offset}) {
        if (writes[place] == 0) writes[place] = 2;
      }
    }
  }
  const Wide bound = 8 * epsilon * largest * static_cast<Wide>(transform.dims.size());
  for (std::size_t place = 0; place < before.size(); ++place) {
    if (writes[place] > 1 || std::abs(after[place] - expected[place]) <= writes[place] * bound) continue;
    return (writes[place] == 1 ? "output " : "a real outside the output, ") + std::to_string(place) + " is " +
           std::to_string(after[place]) + " and must be " + std::to_string(expected[place]);
  }
  return "";
}

}  // namespace papilio::test
