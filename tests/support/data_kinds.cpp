// The kinds of data for exact convolution.
#include "support/data_kinds.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string>
#include <utility>

namespace papilio::test {
namespace {

using enum Type;

/// The outer product of `line(length)` over the axes.
template <class Line>
Array separable(Type type, const Extents& shape, Line line) {
  std::vector<Real> cells{1};
  for (const std::int64_t length : shape) {
    const std::vector<Real> factors = line(length);
    std::vector<Real> grown;
    for (const Real cell : cells) {
      for (const Real factor : factors) grown.push_back(cell * factor);
    }
    cells = std::move(grown);
  }
  return {type, shape, cells};
}

template <Type A, Type B, int Limbs = 0>
DrawnData integers(Random& random, const Extents& a, const Extents& b) {
  return {random.array(A, a), random.array(B, b), {.exact = true, .limbs = Limbs}};
}

template <Type T>
DrawnData normals(Random& random, const Extents& a, const Extents& b) {
  return {normal(random, T, a), normal(random, T, b)};
}

template <Type T, int Sigma>
DrawnData blurred(Random& random, const Extents& a, const Extents& b) {
  return {normal(random, T, a), gaussian(T, b, Sigma)};
}

/// Calls `change(index)` for one random cell in `every`, and for one at least.
template <class Change>
void scatter(Random& random, const Array& array, std::int64_t every, Change change) {
  for (std::int64_t done = 0; done <= array.size() / every; ++done)
    change(random.between(0, array.size() - 1));
}

DrawnData sky(Random& random, const Extents& a, const Extents& b) {
  Array image = generated(float64, a, [&] { return 1000 + (30 * random.normal()); });
  scatter(random, image, 10000, [&](std::int64_t index) { image.set(index, image.at(index) + 1e9); });
  return {std::move(image), gaussian(float64, b, 2)};
}

DrawnData sparse_stars(Random& random, const Extents& a, const Extents& b) {
  Array image(float64, a);
  scatter(random, image, 500, [&](std::int64_t index) { image.set(index, std::exp(5 * random.normal())); });
  return {std::move(image), gaussian(float64, b, 2)};
}

/// Whole sums of one bit more than the type has, so that every odd one is a tie. In about two cells of five a
/// tiny term breaks the tie.
template <Type T>
DrawnData ties(Random& random, const Extents& a, const Extents& b) {
  Array kernel = generated(T, b, [&] { return random.between(1, 3); });
  const std::vector<Real> weights = kernel.values();
  const auto mean = static_cast<std::int64_t>(3 / epsilon(T) / std::reduce(weights.begin(), weights.end()));
  Array image = generated(T, a, [&] { return mean + random.between(-mean / 8, mean / 8); });
  const Real tiny = std::pow(epsilon(T), 4);
  scatter(random, image, 2 * kernel.size(),
          [&](std::int64_t index) { image.set(index, random.one_in(2) ? tiny : -tiny); });
  return {std::move(image), std::move(kernel)};
}

/// Every other cell is huge, with signs by turns, under a kernel that is level over runs of four cells.
DrawnData cancellation(Random& random, const Extents& a, const Extents& b) {
  DrawnData data = normals<float64>(random, a, b);
  const std::int64_t a_row = a[a.size() - 1];
  const std::int64_t b_row = b[b.size() - 1];
  for (std::int64_t index = 0; index < data.a.size(); ++index) {
    if (index % a_row % 2 == 0) data.a.set(index, index % a_row % 4 == 0 ? 1e40 : -1e40);
  }
  for (std::int64_t index = 0; index < data.b.size(); ++index) {
    const std::int64_t column = index % b_row;
    data.b.set(index, column < b_row / 4 * 4 ? data.b.at(index - (column % 4)) : 0);
  }
  return data;
}

/// Boxes of one value, each three kernels wide, under a kernel that is odd about its centre. Most sums are 0.
template <Type T>
DrawnData flat_regions(Random& random, const Extents& a, const Extents& b) {
  DrawnData data{Array(T, a), gaussian(T, b, 4)};
  const Array levels = normal(random, T, {101});
  for (std::int64_t index = 0; index < data.a.size(); ++index) {
    std::int64_t box = 0;
    std::int64_t rest = index;
    for (std::size_t axis = a.size(); axis-- > 0; rest /= a[axis])
      box = (box * 37) + (rest % a[axis] / (3 * b[axis]));
    data.a.set(index, levels.at(box % levels.size()));
  }
  const std::int64_t last = data.b.size() - 1;
  for (std::int64_t index = 0; 2 * index <= last; ++index)
    data.b.set(last - index, 2 * index == last ? 0 : -data.b.at(index));
  return data;
}

/// The kernel stays under 1, so that few sums overflow.
DrawnData whole_range(Random& random, const Extents& a, const Extents& b) {
  const int least = min_exponent(float64);
  return {spread(random, float64, a, least, greatest_exponent(float64)),
          spread(random, float64, b, least, -1)};
}

DrawnData one_outlier(Random& random, const Extents& a, const Extents& b) {
  DrawnData data = normals<float64>(random, a, b);
  data.a.set(random.between(0, data.a.size() - 1), 1e300);
  return data;
}

DrawnData with_nans(Random& random, const Extents& a, const Extents& b) {
  DrawnData data = blurred<float32, 4>(random, a, b);
  scatter(random, data.a, 100, [&](std::int64_t index) { data.a.set(index, nan); });
  return data;
}

DrawnData binomials(Random& /*random*/, const Extents& a, const Extents& b) {
  return {binomial(a), binomial(b)};
}

}  // namespace

Array filled(Type type, const Extents& shape, Real value) {
  return generated(type, shape, [=] { return value; });
}

Array normal(Random& random, Type type, const Extents& shape) {
  return generated(type, shape, [&] { return random.normal(); });
}

Array spread(Random& random, Type type, const Extents& shape, int low, int high) {
  const int fraction_bits = -std::ilogb(epsilon(type));
  return generated(type, shape, [&] {
    const Real mantissa = 1 + (static_cast<Real>(random.word() >> (64 - fraction_bits)) * epsilon(type));
    const Real magnitude = std::ldexp(mantissa, static_cast<int>(random.between(low, high)));
    return random.one_in(2) ? magnitude : -magnitude;
  });
}

Array gaussian(Type type, const Extents& shape, Real sigma) {
  return separable(type, shape, [&](std::int64_t length) {
    std::vector<Real> line(length);
    for (std::int64_t i = 0; i < length; ++i)
      line[i] = std::exp(-std::pow((i - ((length - 1) / 2.0L)) / sigma, 2) / 2);
    const Real sum = std::reduce(line.begin(), line.end());
    for (Real& cell : line) cell /= sum;
    return line;
  });
}

Array binomial(const Extents& shape) {
  return separable(float64, shape, [](std::int64_t length) {
    std::vector<Real> line(length);
    const auto tosses = static_cast<Real>(length - 1);
    for (std::int64_t k = 0; k < length; ++k) {
      line[k] = std::exp(std::lgamma(tosses + 1) - std::lgamma(k + 1.0L) - std::lgamma(tosses - k + 1) -
                         (tosses * std::log(2.0L)));
    }
    return line;
  });
}

int min_exponent(Type type) { return std::ilogb(min_normal(type) * epsilon(type)); }
int greatest_exponent(Type type) { return std::ilogb(highest(type)); }

const std::vector<DataKind>& data_kinds() {
  static const std::vector<DataKind> kinds{
      {"8-bit integers", integers<uint8, int8>},
      {"16-bit integers", integers<uint16, int16>},
      {"64-bit integers", integers<int64, int64, 3>},
      {"f32 normal", normals<float32>},
      {"f64 normal", normals<float64>},
      {"c64 normal", normals<complex64>},
      {"f32 Gaussian sigma 4", blurred<float32, 4>},
      {"f32 Gaussian sigma 2", blurred<float32, 2>},
      {"f64 Gaussian sigma 2", blurred<float64, 2>},
      {"f64 sky with stars", sky},
      {"f64 sparse stars", sparse_stars},
      {"f32 ties", ties<float32>},
      {"f64 ties", ties<float64>},
      {"f64 cancellation", cancellation},
      {"f32 flat regions", flat_regions<float32>},
      {"f64 flat regions", flat_regions<float64>},
      {"f64 whole range", whole_range},
      {"f64 one outlier", one_outlier},
      {"f32 1% NaN", with_nans},
      {"f64 binomials", binomials},
  };
  return kinds;
}

DrawnData draw_data(std::string_view kind, const Extents& a, const Extents& b) {
  const auto found = std::ranges::find(data_kinds(), kind, &DataKind::name);
  if (found == data_kinds().end())
    throw std::invalid_argument("no kind of data is called " + std::string(kind));
  Random random(1);
  return found->draw(random, a, b);
}

}  // namespace papilio::test
