// Seeded random combinations of every option of convolution, inexact and exact.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "conformance/checks.hpp"
#include "conformance/stage.hpp"
#include "support/data_kinds.hpp"

namespace papilio::test {
namespace {

class RandomCase {
 public:
  RandomCase(std::uint64_t seed, bool exact) : random_(seed), options_{.exact = exact} {
    draw_shapes();
    draw_part();
    draw_types();
    draw_edges();
  }

  testing::AssertionResult holds() {
    const Array a = draw_a();
    const Array b = draw_b();
    ConvolutionSweep sweep{.methods = {options_.method},
                           .options = options_,
                           .prepared = random_.one_in(3),
                           .placement = {.seed = random_.word()}};
    if (random_.one_in(3)) sweep.placement.seed.reset();
    sweep.placement.on_host = random_.one_in(6);
    if (is_exact(a_type_, b_type_, options_)) {
      if (device().is_cpu())
        sweep.placement.device = Device::cpu({.threads = random_.pick(std::array{1, 1, 2, 3})});
      if (random_.one_in(4)) limit_exact_memory(a, b, sweep);
    } else if (!sweep.placement.on_host && random_.one_in(4)) {
      limit_memory(a.layout(), b, sweep);
    }
    return convolves(a, b, sweep);
  }

  [[nodiscard]] std::string text() const {
    return to_string(Layout(a_type_, a_shape_)) + " * " + to_string(Layout(b_type_, b_shape_)) + ", " +
           to_string(options_) + notes_;
  }

 private:
  [[nodiscard]] bool is_convolved(std::size_t axis) const { return std::ranges::count(convolved_, axis) > 0; }
  [[nodiscard]] bool interpolates() const { return options_.nan == NanPolicy::interpolate; }
  [[nodiscard]] bool has_integers() const { return is_integer(a_type_) && is_integer(b_type_); }
  [[nodiscard]] Type type() const { return options_.dtype.value_or(result_type(a_type_, b_type_)); }

  /// Whether the full result has at most so many cells, and few enough terms for the oracle.
  [[nodiscard]] bool is_small(const Extents& a, const Extents& b, std::int64_t max_cells) const {
    std::int64_t cells = 1;
    std::int64_t terms = 1;
    for (std::size_t axis = 0; axis < a.size(); ++axis) {
      cells *= is_convolved(axis) ? a[axis] + b[axis] - 1 : std::max(a[axis], b[axis]);
      terms *= is_convolved(axis) ? b[axis] : 1;
    }
    return cells <= max_cells && cells * terms <= 60 * max_cells + 5000;
  }

  /// Axes grow from one cell, in random steps, for as long as the case stays small.
  void draw_shapes() {
    const std::int64_t rank = random_.one_in(12)
                                  ? random_.between(7, max_rank)
                                  : random_.pick(std::array{0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6});
    std::vector<std::int64_t> order;
    for (std::int64_t axis = 0; axis < rank; ++axis) {
      a_shape_.push_back(1);
      order.insert(order.begin() + random_.between(0, axis), random_.one_in(3) ? axis - rank : axis);
    }
    b_shape_ = a_shape_;
    if (rank == 0) return;
    if (random_.one_in(2)) options_.axes = Extents(std::span(order).first(random_.between(1, rank)));
    convolved_ = convolved_axes(options_.axes, rank);

    max_cells_ = random_.pick(std::array<std::int64_t, 5>{60, 500, 2000, 8000, scaled(30000, 4000)});
    const std::int64_t b_share = random_.between(2, 7);
    for (std::int64_t step = 0; step < 30 + rank; ++step) {
      Extents a = a_shape_;
      Extents b = b_shape_;
      const std::int64_t axis = random_.between(0, rank - 1);
      const bool grows_b = random_.between(1, 10) <= b_share;
      std::int64_t& length = (grows_b ? b : a)[axis];
      std::int64_t& other = (grows_b ? a : b)[axis];
      length += random_.between(1, length * (rank > 6 ? 1 : 3));
      if (!is_convolved(axis) && other > 1) other = length;
      if (!is_small(a, b, max_cells_)) continue;
      a_shape_ = a;
      b_shape_ = b;
    }
    const std::int64_t axis = random_.between(0, rank - 1);
    if (is_convolved(axis) || !random_.one_in(20)) return;
    a_shape_[axis] = 0;
    b_shape_[axis] = random_.between(0, 1);
  }

  void draw_part() {
    options_.correlate = random_.one_in(3);
    options_.mode = random_.pick(every_mode);
    if (options_.mode == Mode::valid && !one_covers_the_other(a_shape_, b_shape_, options_.axes))
      options_.mode = Mode::full;
    if (options_.mode != Mode::full || random_.one_in(2)) return;
    for (const std::size_t axis : convolved_) {
      const std::int64_t full = a_shape_[axis] + b_shape_[axis] - 1;
      Slice slice{.begin = random_.length(full) - 1};
      if (!random_.one_in(4)) slice.end = random_.between(slice.begin + 1, full + 2);
      if (random_.one_in(3)) slice.begin -= full + random_.between(0, 1);
      if (random_.one_in(3) && slice.end < full) slice.end -= full;
      options_.window.push_back(slice);
    }
    if (!options_.window.empty() && random_.one_in(20)) options_.window.back() = {3, 2};
  }

  Type draw_type() {
    if (!random_.one_in(options_.exact ? 2 : 4)) return random_.pick(inexact_types);
    return random_.one_in(9) ? Type::boolean : random_.pick(integer_types);
  }

  void draw_types() {
    a_type_ = random_.one_in(3) ? random_.pick(float_types) : draw_type();
    b_type_ = random_.one_in(2) ? a_type_ : draw_type();
    if (random_.one_in(4)) {
      const Type asked =
          has_integers() && random_.one_in(2) ? random_.pick(integer_types) : random_.pick(inexact_types);
      if (is_complex(asked) || !is_complex(type())) options_.dtype = asked;
    }
    bits_ = random_.pick(std::array{3, 7, type() == Type::float16 ? 3 : 24, has_integers() ? 64 : 5});
    options_.method = static_cast<ConvolutionMethod>(random_.pick(std::array{0, 1, 2, 2}));
    if (random_.one_in(4)) options_.subnormals = Subnormals::flush;
    if (options_.exact) return draw_exact_options();
    if (random_.one_in(4)) options_.nan = NanPolicy::interpolate;
  }

  void draw_exact_options() {
    if (random_.one_in(3)) bits_ = 64;
    options_.rounding = random_.pick(every_rounding);
    if (options_.subnormals == Subnormals::flush && options_.rounding != Rounding::zero)
      options_.rounding = Rounding::nearest;
    if (has_integers() && !options_.dtype && a_shape_.size() < max_rank)
      options_.limbs = static_cast<int>(random_.between(0, 3));
  }

  /// For an exact result, floats may have any range of exponents, and any array margins of zeros.
  Array draw_values(const char* name, Type type, const Extents& shape, int bits) {
    Array array = random_.array(type, shape, bits);
    if (!options_.exact) return array;
    if (!is_integer(type) && random_.one_in(2)) {
      const int span = static_cast<int>(random_.length(max_cells_ <= 500 ? 2100 : 200));
      const int middle = random_.one_in(2)
                             ? 0
                             : static_cast<int>(random_.between(min_exponent(type), greatest_exponent(type)));
      const int low = std::max(middle - span, min_exponent(type));
      const int high = std::min(middle + span, greatest_exponent(type));
      array = spread(random_, type, shape, low, high);
      notes_ +=
          "\n" + std::string(name) + " has exponents " + std::to_string(low) + " to " + std::to_string(high);
    }
    if (array.size() == 0 || !random_.one_in(3)) return array;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::int64_t begin = random_.between(0, shape[axis] / 2);
      const std::int64_t end = random_.between(begin + 1, shape[axis]);
      for (std::int64_t index = 0; index < array.size(); ++index) {
        const std::int64_t place = index / array.layout().strides()[axis] % shape[axis];
        if (place < begin || place >= end) array.set_complex(index, 0);
      }
    }
    notes_ += "\n" + std::string(name) + " has margins of zeros";
    return array;
  }

  void draw_edges() {
    if (random_.one_in(4)) return;
    options_.boundary = random_.pick(every_boundary);
    options_.fill = random_.between(-9, 9);
    if (has_integers() || random_.one_in(4)) return;
    const auto value =
        static_cast<double>(random_.pick(std::array<Real, 6>{0, 0.375, -2.5, nan, nan, -infinity}));
    options_.fill = value;
    if (is_complex(type()) && random_.one_in(2)) options_.fill = std::complex(0.25, value);
  }

  /// Puts one of `values` in a few cells or in many, which are scattered or in one run.
  void sprinkle(const char* name, Array& array, std::initializer_list<Real> values) {
    if (array.size() == 0 || is_integer(array.type())) return;
    const std::int64_t count = random_.one_in(2) ? 1 : random_.length(array.size());
    const bool together = random_.one_in(2);
    const std::int64_t first = random_.between(0, array.size() - count);
    for (std::int64_t done = 0; done < count; ++done) {
      const std::int64_t index = together ? first + done : random_.between(0, array.size() - 1);
      Complex cell = array.complex_at(index);
      is_complex(array.type()) && random_.one_in(2) ? cell.imag(random_.pick(values))
                                                    : cell.real(random_.pick(values));
      array.set_complex(index, cell);
    }
    notes_ += "\n" + std::to_string(count) + " cells of " + name + " are of " +
              testing::PrintToString(std::vector<double>(values.begin(), values.end()));
  }

  Array draw_a() {
    Array a = draw_values("a", a_type_, a_shape_, bits_);
    if (!is_integer(a_type_) && random_.one_in(options_.subnormals == Subnormals::flush ? 2 : 10)) {
      a = a.times(2 * min_normal(a_type_));
      notes_ += "\na is scaled to the subnormals";
    }
    if (random_.one_in(4)) sprinkle("a", a, {0});
    if (random_.one_in(5)) sprinkle("a", a, {infinity, -infinity});
    if (interpolates() || random_.one_in(5)) sprinkle("a", a, {nan});
    return a;
  }

  Array draw_b() {
    Array b = draw_values("b", b_type_, b_shape_, interpolates() ? 6 : bits_);
    if (interpolates()) {
      // The sum must not be zero, as that of short numbers of both signs may well be.
      if (!is_integer(b_type_) && b_type_ != Type::float16 && random_.one_in(3)) return b;
      for (std::int64_t index = 0; index < b.size(); ++index) {
        const Complex cell = b.complex_at(index);
        b.set_complex(index, {std::abs(cell.real()) + (is_integer(b_type_) ? 1 : 0x1p-7L), cell.imag()});
      }
      return b;
    }
    if (random_.one_in(4)) sprinkle("b", b, {0, min_normal(b_type_) / 2});
    if (random_.one_in(8)) sprinkle("b", b, {infinity, -infinity, infinity, nan});
    return b;
  }

  /// The very least that will do makes tiny tiles, so only small cases get it.
  void limit_memory(const Layout& a, const Array& b, ConvolutionSweep& sweep) {
    // The least may depend on the strides.
    sweep.placement.seed.reset();
    const auto bytes_under = [&](std::size_t limit) {
      sweep.options.max_memory = limit;
      return sweep.prepared ? Convolver(device(), a, b.view(), sweep.options).workspace_bytes()
                            : ConvolutionPlan(device(), a, b.layout(), sweep.options).workspace_bytes();
    };
    const std::size_t share = max_cells_ <= 500 ? 0 : bytes_under(0) / random_.between(2, 5);
    options_.max_memory = std::max(min_memory(bytes_under), share);
    sweep.options.max_memory = options_.max_memory;
  }

  void limit_exact_memory(const Array& a, const Array& b, ConvolutionSweep& sweep) {
    options_.max_memory =
        enough_memory(a, b, sweep, max_cells_ <= 500 ? 1 : random_.between(5, 40) * max_cells_);
    sweep.options.max_memory = options_.max_memory;
  }

  Random random_;
  ConvolutionOptions options_;
  Extents a_shape_;
  Extents b_shape_;
  std::vector<std::size_t> convolved_;
  std::int64_t max_cells_ = 1;
  Type a_type_{};
  Type b_type_{};
  int bits_ = 0;
  std::string notes_;
};

void check_random_cases(int group, bool exact) {
  const int count = trials(slow_tests_wanted() ? 100 : 5);
  for (int trial = 0; trial < count; ++trial) {
    const int seed = (1000 * group) + trial;
    RandomCase drawn(seed, exact);
    ASSERT_TRUE(outcome_of([&] { return drawn.holds(); })) << "seed " << seed << ": " << drawn.text();
  }
}

using ConvolveAtRandom = testing::TestWithParam<int>;

TEST_P(ConvolveAtRandom, WithEveryOption) { check_random_cases(GetParam(), false); }
INSTANTIATE_TEST_SUITE_P(, ConvolveAtRandom, testing::ValuesIn(some_of(200, 200, 24)));

using ExactAtRandom = testing::TestWithParam<int>;

TEST_P(ExactAtRandom, WithEveryOption) { check_random_cases(1000 + GetParam(), true); }
INSTANTIATE_TEST_SUITE_P(, ExactAtRandom, testing::ValuesIn(some_of(120, 120, 24)));

}  // namespace
}  // namespace papilio::test
