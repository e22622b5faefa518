// Fourier transforms in long double.
#include "support/fft_oracle.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace papilio::test {
namespace {

using std::int64_t;
using Line = std::vector<Complex>;

/// std::complex would look for infinities in each product.
Complex times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

Line roots_of(int64_t n, bool inverse) {
  const auto root = [&](int64_t k) {
    return std::polar<Real>(1, (inverse ? 2 : -2) * std::numbers::pi_v<Real> * k / n);
  };
  constexpr int64_t near = 32;
  Line roots(n);
  for (int64_t k = 0; k < n; ++k)
    roots[k] = k < near || k % near == 0 ? root(k) : times(roots[k - k % near], roots[k % near]);
  return roots;
}

int64_t least_factor(int64_t n) {
  for (int64_t factor = 2; factor * factor <= n; ++factor) {
    if (n % factor == 0) return factor;
  }
  return n;
}

int64_t greatest_factor(int64_t n) { return least_factor(n) == n ? n : greatest_factor(n / least_factor(n)); }

/// Transforms every `step`-th point of x.
void cooley_tukey(const Complex* x, int64_t step, const Line& roots, Complex* out) {
  const int64_t n = std::ssize(roots) / step;
  if (n == 1) {
    *out = *x;
    return;
  }
  const int64_t p = least_factor(n);
  const int64_t m = n / p;
  for (int64_t i = 0; i < p; ++i) cooley_tukey(x + i * step, step * p, roots, out + i * m);
  std::array<Complex, 32> terms;
  for (int64_t k = 0; k < m; ++k) {
    for (int64_t i = 1; i < p; ++i) terms[i] = times(out[i * m + k], roots[i * k * step]);
    for (int64_t s = p; s-- > 0;) {
      Complex sum = out[k];
      for (int64_t i = 1, power = s; i < p; ++i, power += power + s < p ? s : s - p)
        sum += times(terms[i], roots[power * m * step]);
      out[s * m + k] = sum;
    }
  }
}

/// j k = (j^2 + k^2 - (k - j)^2) / 2 makes the transform a convolution.
Line by_convolution(const Line& x, bool inverse) {
  const auto n = std::ssize(x);
  const auto m = static_cast<int64_t>(std::bit_ceil(2 * x.size()));
  const Line roots = roots_of(2 * n, inverse);
  Line a(m);
  Line b(m);
  for (int64_t j = 0; j < n; ++j) {
    a[j] = times(x[j], roots[j * j % (2 * n)]);
    b[j] = b[(m - j) % m] = std::conj(roots[j * j % (2 * n)]);
  }
  a = textbook_dft(a, false);
  b = textbook_dft(b, false);
  for (int64_t k = 0; k < m; ++k) a[k] = times(a[k], b[k]) / static_cast<Real>(m);
  a = textbook_dft(a, true);
  a.resize(n);
  for (int64_t k = 0; k < n; ++k) a[k] = times(a[k], roots[k * k % (2 * n)]);
  return a;
}

/// Replaces each line along an axis by `change` of it, which has `length` points.
template <class Change>
void change_lines(Extents& shape, Line& values, int64_t axis, int64_t length, Change change) {
  int64_t outer = 1;
  int64_t inner = 1;
  for (int64_t other = 0; other < std::ssize(shape); ++other) {
    if (other != axis) (other < axis ? outer : inner) *= shape[other];
  }
  Line result(outer * length * inner);
  for (int64_t i = 0; i < outer * inner; ++i) {
    Line line(shape[axis]);
    for (int64_t j = 0; j < shape[axis]; ++j)
      line[j] = values[(i / inner * shape[axis] + j) * inner + i % inner];
    line = change(line);
    for (int64_t k = 0; k < length; ++k) result[(i / inner * length + k) * inner + i % inner] = line[k];
  }
  shape[axis] = length;
  values = std::move(result);
}

Line whole_spectrum(Line half, int64_t n) {
  half.resize(n / 2 + 1);
  Line whole(n);
  for (int64_t k = 0; k < n; ++k) whole[k] = 2 * k > n ? std::conj(half[n - k]) : half[k];
  whole[0].imag(0);
  if (n % 2 == 0) whole[n / 2].imag(0);
  return whole;
}

/// A cosine or sine transform, by SciPy's definition: twice the sum of x[j] cos(2 pi (j + a) (k + b) /
/// period), or of the sines, in which an end point that is its own mirror image counts half.
struct Trigonometric {
  bool sine;
  int type;
  int64_t n;

  Trigonometric(FftKind kind, bool inverse, int64_t points)
      : sine(kind >= FftKind::dst1), type((int(kind) - int(FftKind::dct1)) % 4 + 1), n(points) {
    if (inverse && (type == 2 || type == 3)) type = 5 - type;
  }

  [[nodiscard]] int64_t period() const { return 2 * (type > 1 ? n : sine ? n + 1 : n - 1); }
  [[nodiscard]] Real offset(bool is_half) const { return is_half ? 0.5L : sine ? 1 : 0; }
  [[nodiscard]] bool is_own_image(Real index) const { return index == 0 || 2 * index == period(); }

  [[nodiscard]] Line operator()(const Line& x, bool orthogonal) const {
    const Real a = offset(type == 2 || type == 4);
    const Real b = offset(type >= 3);
    const auto root = [&](Real power) {
      return std::polar<Real>(1, -2 * std::numbers::pi_v<Real> * power / period());
    };
    const Real end_weight = std::sqrt(0.5L);
    Line result(n);
    for (const Complex unit : {Complex{1, 0}, Complex{0, 1}}) {
      Line terms(period());
      for (int64_t j = 0; j < n; ++j)
        terms[j] = (x[j] / unit).real() *
                   (!is_own_image(j + a) ? 2
                    : orthogonal         ? 2 * end_weight
                                         : 1) *
                   root(j * b);
      if (std::ranges::count(terms, Complex{}) == period()) continue;
      terms = textbook_dft(terms, false);
      for (int64_t k = 0; k < n; ++k) {
        const Complex sum = times(terms[k], root(a * (k + b)));
        result[k] +=
            unit * (sine ? -sum.imag() : sum.real()) * (orthogonal && is_own_image(k + b) ? end_weight : 1);
      }
    }
    return result;
  }
};

}  // namespace

Line direct_dft(const Line& x, bool inverse) {
  const Line roots = roots_of(std::ssize(x), inverse);
  Line result(x.size());
  for (std::size_t k = 0; k < x.size(); ++k) {
    for (std::size_t j = 0; j < x.size(); ++j) result[k] += times(x[j], roots[j * k % x.size()]);
  }
  return result;
}

Line textbook_dft(const Line& x, bool inverse) {
  if (greatest_factor(std::ssize(x)) > 31) return by_convolution(x, inverse);
  Line result(x.size());
  cooley_tukey(x.data(), 1, roots_of(std::ssize(x), inverse), result.data());
  return result;
}

FftReference fft_reference(const Array& x, const FftOptions& options, bool inverse) {
  Extents shape = x.shape();
  const auto rank = std::ssize(shape);
  Line values(x.size());
  for (int64_t index = 0; index < x.size(); ++index) values[index] = x.complex_at(index);

  const int64_t count = !options.axes.empty()    ? std::ssize(options.axes)
                        : !options.shape.empty() ? std::ssize(options.shape)
                                                 : rank;
  Real points = 1;
  bool has_large_prime = false;
  bool is_real = x.type() < Type::complex64 && count > 0;
  // A real axis may as well go last, as long as a real input's other axes keep all their terms.
  for (int64_t index = 0; index < count; ++index) {
    const int64_t axis = !options.axes.empty() ? (options.axes[index] + rank) % rank : rank - count + index;
    const FftKind kind = !options.kinds.empty()                                ? options.kinds[index]
                         : index + 1 == count || options.kind >= FftKind::dct1 ? options.kind
                                                                               : FftKind::complex;
    const bool is_trigonometric = kind >= FftKind::dct1;
    is_real = kind == FftKind::real_output || (is_real && is_trigonometric);
    int64_t n = kind == FftKind::real_output ? 2 * (shape[axis] - 1) : shape[axis];
    if (!options.shape.empty()) n = options.shape[index] == -1 ? shape[axis] : options.shape[index];
    change_lines(shape, values, axis, kind == FftKind::real_input ? n / 2 + 1 : n, [&](Line line) {
      if (kind == FftKind::real_output) line = whole_spectrum(line, n);
      line.resize(n);
      if (!is_trigonometric) return textbook_dft(line, inverse);
      return Trigonometric(kind, inverse, n)(line,
                                             options.orthogonalize.value_or(options.norm == Norm::ortho));
    });
    if (is_trigonometric) n = Trigonometric(kind, inverse, n).period();
    points *= n;
    has_large_prime = has_large_prime || greatest_factor(n) > 13;
  }
  const bool divided = options.norm == (inverse ? Norm::backward : Norm::forward);
  const Real scale = options.norm == Norm::ortho ? 1 / std::sqrt(points) : divided ? 1 / points : 1;
  for (Complex& value : values) value *= scale;

  const bool single = x.type() == Type::float32 || x.type() == Type::complex64;
  const Type type =
      is_real ? (single ? Type::float32 : Type::float64) : (single ? Type::complex64 : Type::complex128);
  return {Layout(type, shape), std::move(values),
          (single ? 0x1p-23L : 0x1p-52L) * std::sqrt(std::log2(std::max<Real>(points, 4))) *
              (has_large_prime ? 3 : 1)};
}

testing::AssertionResult near(const Array& actual, const FftReference& expected) {
  if (actual.layout() != expected.layout) {
    return testing::AssertionFailure()
           << "the result is " << to_string(actual.layout()) << ", and not " << to_string(expected.layout);
  }
  Real error = 0;
  Real norm = 0;
  for (int64_t index = 0; index < actual.size(); ++index) {
    error += std::norm(actual.complex_at(index) - expected.values[index]);
    norm += std::norm(expected.values[index]);
  }
  if (std::sqrt(error) <= expected.bound * std::sqrt(norm)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the relative error is " << std::sqrt(error / norm) << ", above "
                                     << expected.bound;
}

}  // namespace papilio::test
