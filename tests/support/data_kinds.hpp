// The kinds of data on which exact convolution is tested and timed. Each stresses another way to the result.
#pragma once

#include <string_view>
#include <vector>

#include "papilio/convolve.hpp"
#include "support/array.hpp"
#include "support/random.hpp"

namespace papilio::test {

/// An array whose cells, or their parts, are the values of `draw()` in row-major order.
template <class Draw>
Array generated(Type type, const Extents& shape, Draw draw) {
  Array array(type, shape);
  for (std::int64_t index = 0; index < array.size(); ++index) {
    const Real real = draw();
    array.set_complex(index, {real, is_complex(type) ? draw() : Real{0}});
  }
  return array;
}

Array filled(Type type, const Extents& shape, Real value);
Array normal(Random& random, Type type, const Extents& shape);
/// Full mantissas of both signs, with exponents from `low` to `high`.
Array spread(Random& random, Type type, const Extents& shape, int low, int high);
/// Centred, with a sum of 1 and its whole tails.
Array gaussian(Type type, const Extents& shape, Real sigma);
/// On each axis, the probabilities of so many heads in one toss fewer than it has cells.
Array binomial(const Extents& shape);

/// The exponents of a float type's least subnormal and of its greatest number.
int min_exponent(Type type);
int greatest_exponent(Type type);

struct DrawnData {
  Array a;
  Array b;
  ConvolutionOptions options{.exact = true};
};

struct DataKind {
  std::string_view name;
  DrawnData (*draw)(Random& random, const Extents& a, const Extents& b);
};

const std::vector<DataKind>& data_kinds();
/// The kind of this name, always with the same seed.
DrawnData draw_data(std::string_view kind, const Extents& a, const Extents& b);

}  // namespace papilio::test
