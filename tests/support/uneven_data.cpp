// Kinds of data whose convolution has cells of very different sizes.
#include "support/uneven_data.hpp"

#include <cmath>

#include "support/data_kinds.hpp"

namespace papilio::test {
namespace {

using std::int64_t;
using Pair = std::pair<Array, Array>;

/// Multiplies each cell by `factor(its place)`, where a place runs from 0 to 1 on each axis.
template <class Factor>
Array shaped(Array array, Factor factor) {
  std::vector<Real> place(array.shape().size());
  for (int64_t index = 0; index < array.size(); ++index) {
    const Extents position = position_of(index, array.shape());
    for (std::size_t axis = 0; axis < place.size(); ++axis)
      place[axis] = static_cast<Real>(position[axis]) / static_cast<Real>(array.shape()[axis]);
    array.set_complex(index, array.complex_at(index) * Real(factor(place)));
  }
  return array;
}

/// Multiplies the cells in a ball by one factor, and the rest by another.
Array with_ball(Random& random, const Array& array, Real inside, Real outside) {
  const Real centre = static_cast<Real>(random.between(30, 70)) / 100;
  const Real radius = static_cast<Real>(random.between(10, 35)) / 100;
  return shaped(array, [&](const std::vector<Real>& place) {
    Real squares = 0;
    for (const Real x : place) squares += (x - centre) * (x - centre);
    return squares < radius * radius ? inside : outside;
  });
}

Array positive(Random& random, Type type, const Extents& shape) {
  return generated(type, shape, [&] { return std::abs(random.normal()); });
}

/// Its ends lie from 4 to 12 deviations from its centre.
Array bell(Random& random, Type type, const Extents& shape) {
  return gaussian(type, shape, static_cast<Real>(shape[0]) / static_cast<Real>(random.between(8, 24)));
}

/// 2 to a power that is this many hundredths of the greatest.
Real large(Type type, int64_t hundredths) {
  return std::ldexp(Real{1}, static_cast<int>(greatest_exponent(part_of(type)) * hundredths / 100));
}

Array with_spikes(Random& random, Array array) {
  for (int64_t count = random.between(1, 4); count > 0; --count)
    array.set_complex(random.between(0, array.size() - 1), large(array.type(), random.between(10, 60)));
  return array;
}

Array fading(Random& random, const Array& array) {
  const Real end = 1 / large(array.type(), random.between(10, 50));
  return shaped(array, [&](const std::vector<Real>& place) { return std::pow(end, place[0]); });
}

Array stars(Random& random, Type type, const Extents& shape) {
  Array sky(type, shape);
  for (int64_t count = random.between(1, 30); count > 0; --count)
    sky.set_complex(random.between(0, sky.size() - 1), std::exp2(random.normal() * 3));
  return sky;
}

Array tone(Random& random, Type type, const Extents& shape) {
  const auto step = static_cast<Real>(random.normal());
  Real phase = 0;
  return generated(type, shape, [&] { return std::cos(phase += step); });
}

}  // namespace

const std::vector<UnevenKind>& uneven_kinds() {
#define KIND(name, first, second)                                                                           \
  UnevenKind {                                                                                              \
    name, [](Random& random, Type type, const Extents& a, const Extents& b) { return Pair{first, second}; } \
  }
  static const std::vector<UnevenKind> kinds{
      KIND("noise", normal(random, type, a), normal(random, type, b)),
      KIND("the rim of a blur", positive(random, type, a), bell(random, type, b)),
      KIND("spikes", with_spikes(random, normal(random, type, a)), bell(random, type, b)),
      KIND("spikes in both", with_spikes(random, positive(random, type, a)),
           shaped(with_spikes(random, normal(random, type, b)),
                  [&](const auto& /*place*/) { return 1 / large(type, 40); })),
      KIND("a black region", with_ball(random, positive(random, type, a), 0, 1), bell(random, type, b)),
      KIND("a black surround", with_ball(random, normal(random, type, a), 1, 0),
           fading(random, normal(random, type, b))),
      KIND("a dim region", with_ball(random, normal(random, type, a), 1 / large(type, 30), 1),
           normal(random, type, b)),
      KIND("fading signals", fading(random, normal(random, type, a)),
           fading(random, normal(random, type, b))),
      KIND("long tails", gaussian(type, a, static_cast<Real>(a[0]) / 70), bell(random, type, b)),
      KIND("stars", stars(random, type, a), bell(random, type, b)),
      KIND("stars in both", stars(random, type, a), stars(random, type, b)),
      KIND("tones", with_ball(random, tone(random, type, a), 0x1p-12, 1), tone(random, type, b))};
#undef KIND
  return kinds;
}

void punch_holes(Random& random, Array& array) {
  array = with_ball(random, array, nan, 1);
  for (int64_t count = random.between(0, 3); count > 0; --count)
    array.set_complex(random.between(0, array.size() - 1), nan);
}

}  // namespace papilio::test
