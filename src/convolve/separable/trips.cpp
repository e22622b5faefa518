// Plans a separable convolution as trips through memory.
#include "convolve/separable/trips.hpp"

#include <cmath>

#include "base/bytes.hpp"
#include "convolve/direct/cell_sum.hpp"

namespace papilio::convolve_planner {
namespace {

using recipe::Interval;

/// No transform is faster than the sliding sums of so few taps, so none is planned to compare.
constexpr i64 max_short_taps = 48;
/// A box's weight is applied at the end, if it is within this factor of 1. Then that of several still is a
/// float.
constexpr double max_box_weight = 0x1p40;

const char* weight_at(const Factor& factor, i64 tap) {
  return static_cast<const char*>(factor.weights.data()) + tap * bytes_of(factor.weights.layout().type());
}

/// The array that some trips have made, and what its boundary holds.
struct Stage {
  Layout layout;
  Number fill;
  /// If the first stage held integers, the range of its true values.
  std::optional<Interval> values;
};

class TripPlanner {
 public:
  TripPlanner(const ConvolutionProblem& problem, std::span<const Factor> factors, i64 limit,
              const Machine& machine)
      : problem_(problem),
        factors_(factors),
        limit_(limit),
        machine_(machine),
        job_(job_without_axes(problem, false)) {
    // Under a directed rounding, the least error may move a cell, so the sums are as accurate as doubles
    // allow.
    job_.exact = problem.is_integer();
    job_.in_doubles = job_.rounding != kernel::Rounding::nearest;
    const bool is_single = recipe::working_type(job_) == Type::float32;
    between_ = math::is_complex(job_.result.type) ? (is_single ? Type::complex64 : Type::complex128)
                                                  : recipe::working_type(job_);
    for (const Factor& factor : factors) read(factor);
  }

  /// The fastest trips for the factors from `first` on: some of them together, and then the rest.
  [[nodiscard]] std::vector<Trip> plan(const Stage& stage, std::size_t first) const {
    const std::size_t count = factors_.size();
    for (std::size_t end = count; end > first; --end) {
      const Stage next = after(stage, first, end);
      std::optional<Trip> trip = end == first + 1
                                     ? trip_of_one(stage, next, first, !is_short(first) && may_transform())
                                     : sliding(stage, next, first, end);
      if (!trip) continue;
      std::vector<Trip> trips = end < count ? plan(next, end) : std::vector<Trip>();
      trips.insert(trips.begin(), *std::move(trip));
      if (end == first + 1 || are_short(first, end)) return trips;
      const Stage alone = after(stage, first, first + 1);
      std::vector<Trip> apart = plan(alone, first + 1);
      apart.insert(apart.begin(), trip_of_one(stage, alone, first, may_transform()));
      return time_of(apart) < time_of(trips) ? apart : trips;
    }
    return {};
  }

 private:
  struct Weights {
    recipe::Factors::Factor factor;
    /// That of a box, or else 1.
    double scale = 1;
    recipe::WeightBounds bounds;
    math::Complex<double> total;
  };

  void read(const Factor& given) {
    Weights& made = weights_.emplace_back();
    std::vector<double>& values = made.factor.weights;
    math::ComplexSum total;
    for (i64 tap = 0; tap < given.weights.layout().size(); ++tap) {
      const math::Complex<double> weight =
          math::read_cell(weight_at(given, tap), given.weights.layout().type(), job_.flushes);
      made.bounds.add(values.emplace_back(weight.re));
      total.add(weight, {1, 0}, math::is_complex(given.weights.layout().type()));
    }
    made.total = total.total();
    made.factor.bounds = made.bounds;
    const double size = std::abs(values[0]);
    if (size < 1 / max_box_weight || !(size <= max_box_weight) ||
        std::ranges::count(values, values[0]) < std::ssize(values))
      return;
    made.scale = values[0];
    made.factor = {{}, {static_cast<double>(values.size()), 0, 1}};
  }

  /// Under a directed rounding an ordinary trip is exact, which costs far more than its planner can foresee.
  [[nodiscard]] bool may_transform() const {
    return problem_.options.method != ConvolutionMethod::direct && !job_.in_doubles;
  }
  [[nodiscard]] bool is_short(std::size_t index) const {
    return factors_[index].weights.layout().size() <= max_short_taps;
  }
  [[nodiscard]] bool are_short(std::size_t first, std::size_t end) const {
    while (first < end && is_short(first)) ++first;
    return first == end;
  }
  [[nodiscard]] double time_of(const std::vector<Trip>& trips) const {
    // What a trip leaves between goes to memory that is new, and far from the cache.
    const double byte_time =
        machine_.kind == Machine::Kind::vectors ? machine_.cpu_rates().direct.copied_byte : 0;
    double time = 0;
    for (const Trip& trip : trips)
      time += trip.method.time + byte_time * static_cast<double>(bytes_of(trip.result));
    return time;
  }

  /// A constant boundary becomes its own sum under each factor.
  [[nodiscard]] Number fill_after(const Number& fill, std::size_t index) const {
    const std::complex<double> value = value_of(fill);
    if (problem_.options.boundary != Boundary::constant) return fill;
    if (!job_.exact) {
      const auto [re, im] = weights_[index].total;
      return math::is_complex(between_) ? Number(value * std::complex(re, im)) : Number(value.real() * re);
    }
    __extension__ using Wide = __int128;
    Wide total = 0;
    const Type type = factors_[index].weights.layout().type();
    for (i64 tap = 0; tap < factors_[index].weights.layout().size(); ++tap) {
      const char* const cell = weight_at(factors_[index], tap);
      total += math::is_signed(type) ? Wide{math::read_as<i64>(cell, type, 0)}
                                     : Wide{math::read_as<u64>(cell, type, 0)};
    }
    const Wide whole =
        std::visit([](const auto& number) { return static_cast<Wide>(std::real(number)); }, fill);
    i64 product = 0;
    if (__builtin_mul_overflow(std::holds_alternative<i64>(fill) ? Wide{std::get<i64>(fill)} : whole, total,
                               &product))
      fail(ErrorCode::overflow, "the boundary's value does not fit int64 after a factor; give float factors");
    return product;
  }

  [[nodiscard]] Stage after(Stage stage, std::size_t first, std::size_t end) const {
    if (end == factors_.size()) return {problem_.result, {}, {}};
    Extents shape = stage.layout.shape();
    for (std::size_t index = first; index < end; ++index) {
      shape[factors_[index].axis] = problem_.axes[factors_[index].axis].length;
      stage.fill = fill_after(stage.fill, index);
      recipe::WeightBounds bounds = weights_[index].bounds;
      bounds.unit = 1;
      if (!bounds.are_finite()) stage.values.reset();
      if (stage.values) stage.values = stage.values->under(bounds);
    }
    if (!job_.exact) return {{between_, shape}, stage.fill, stage.values};
    return {{recipe::interval_of(Type::int32).holds(stage.values.value()) ? Type::int32 : Type::int64, shape},
            stage.fill,
            stage.values};
  }

  [[nodiscard]] std::optional<Trip> sliding(const Stage& from, const Stage& to, std::size_t first,
                                            std::size_t end) const {
    recipe::SlidingSums sums{{{.job = job_, .memory_limit = limit_}}, recipe::Factors{.values = from.values}};
    math::Convolution& job = sums.job;
    recipe::Factors& factors = *sums.factors;
    job.signal.type = from.layout.type();
    job.result.type = to.layout.type();
    job.clips = job.clips && end == factors_.size();
    job.fill = {value_of(from.fill).real(), 0};
    if (problem_.options.boundary != Boundary::constant) job.fill = {};
    job.rank = static_cast<int>(from.layout.rank());
    factors.of.resize(job.rank);
    for (int axis = 0; axis < job.rank; ++axis) {
      job.axes[axis] = {.signal = from.layout.shape()[axis], .length = to.layout.shape()[axis]};
      factors.of[axis].bounds.positive = 1;
    }
    for (std::size_t index = first; index < end; ++index) {
      const Weights& weights = weights_[index];
      const std::size_t axis = factors_[index].axis;
      job.axes[axis].filter = factors_[index].weights.layout().size();
      job.axes[axis].start = problem_.axes[axis].start;
      factors.of[axis] = weights.factor;
      factors.scale *= weights.scale;
      const i64 listed = std::ssize(weights.factor.weights);
      if (!weights.bounds.are_finite() || listed == 1 || listed > recipe::max_sliding_taps)
        return std::nullopt;
    }
    Trip trip{to.layout, {{sums}, 0}};
    job = trip.bind(nullptr, from.layout, nullptr, nullptr, to.layout);
    const double size = std::abs(factors.scale);
    if (problem_.options.method == ConvolutionMethod::transform || !recipe::SlidingSums::serves(sums) ||
        size < 1 / recipe::max_scale || size > recipe::max_scale)
      return std::nullopt;
    const double time = complete(sums, machine_);
    if (time == never) return std::nullopt;
    trip.method = {{std::move(sums)}, time};
    return trip;
  }

  /// Sliding sums of one factor, unless they cannot serve it, or it `compares` and finds a faster method.
  [[nodiscard]] Trip trip_of_one(const Stage& from, const Stage& to, std::size_t index, bool compares) const {
    std::optional<Trip> slid = sliding(from, to, index, index + 1);
    if (slid && !compares) return *std::move(slid);
    Trip other = ordinary(from, to, index);
    if (slid && slid->method.time <= other.method.time) return *std::move(slid);
    return other;
  }

  [[nodiscard]] Trip ordinary(const Stage& from, const Stage& to, std::size_t index) const {
    const Factor& factor = factors_[index];
    const ConvolutionProblem::Axis& wanted = problem_.axes[factor.axis];
    ConvolutionOptions options = problem_.options;
    options.mode = Mode::full;
    options.axes = {static_cast<i64>(factor.axis)};
    options.window = {{wanted.start, wanted.start + wanted.length}};
    options.fill = from.fill;
    options.dtype = to.layout.type();
    options.correlate = options.exact = false;
    options.max_memory = limit_ < no_limit ? limit_ : 0;
    if (index + 1 < factors_.size()) {
      options.clip = false;
      options.rounding = Rounding::nearest;
    }
    const ConvolutionProblem one(from.layout, factor.weights.layout(), options);
    Choice choice = convolve_planner::plan(one, false, machine_);
    return {to.layout, {std::move(choice.recipe), choice.time}, index, one.b, std::move(choice.arrangement)};
  }

  const ConvolutionProblem& problem_;
  std::span<const Factor> factors_;
  i64 limit_;
  const Machine& machine_;
  /// What all trips have in common.
  math::Convolution job_;
  /// The type of inexact values between trips.
  Type between_;
  std::vector<Weights> weights_;
};

}  // namespace

math::Convolution Trip::bind(const void* from, const Layout& from_layout, const void* weights, void* to,
                             const Layout& to_layout) const {
  if (arrangement && filter) return arrangement->bind(from, from_layout, weights, *filter, to, to_layout);
  math::Convolution job = method.recipe.common().job;
  job.signal.data = static_cast<char*>(const_cast<void*>(from));
  job.result.data = static_cast<char*>(to);
  for (int axis = 0; axis < job.rank; ++axis) {
    job.axes[axis].signal_stride = from_layout.strides()[axis] * bytes_of(job.signal.type);
    job.axes[axis].result_stride = to_layout.strides()[axis] * bytes_of(job.result.type);
  }
  return job;
}

std::vector<Trip> plan_trips(const ConvolutionProblem& problem, std::span<const Factor> factors, i64 limit,
                             const Machine& machine) {
  Stage stage{problem.a, problem.options.fill, {}};
  if (math::is_integer(problem.a.type())) {
    const Interval values = recipe::interval_of(problem.a.type());
    const double fill = problem.options.boundary == Boundary::constant ? value_of(stage.fill).real() : 0;
    stage.values = {std::min(values.low, fill), std::max(values.high, fill)};
  }
  return TripPlanner(problem, factors, limit, machine).plan(stage, 0);
}

}  // namespace papilio::convolve_planner
