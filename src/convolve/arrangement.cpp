// Arranges a problem as a job: trims it, orders its axes, and binds it to arrays.
#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <tuple>

#include "base/bytes.hpp"
#include "convolve/problem.hpp"

namespace papilio::convolve_planner {
namespace {

static_assert(static_cast<int>(Boundary::constant) == static_cast<int>(math::Boundary::constant));
static_assert(static_cast<int>(Rounding::down) == static_cast<int>(kernel::Rounding::down));

void set_fill(math::Convolution& job, const Number& fill) {
  std::visit(
      [&]<class T>(const T& value) {
        if constexpr (std::is_integral_v<T>) {
          job.fill = {static_cast<double>(value), 0};
          job.fill_rest = math::exact::rest_of(term_of(value));
          job.fill_magnitude = term_of(value).magnitude;
        } else {
          job.fill = {std::real(value), std::imag(value)};
        }
      },
      fill);
}

}  // namespace

math::Convolution job_without_axes(const ConvolutionProblem& problem, bool swapped) {
  const ConvolutionOptions& options = problem.options;
  math::Convolution job{};
  job.signal = {nullptr, (swapped ? problem.b : problem.a).type(), options.correlate && swapped};
  job.filter = {nullptr, (swapped ? problem.a : problem.b).type(), options.correlate && !swapped};
  job.result = {nullptr, problem.result.type(), false};
  job.boundary = static_cast<math::Boundary>(options.boundary);
  if (options.boundary == Boundary::constant) set_fill(job, options.fill);
  job.flushes = options.subnormals == Subnormals::flush;
  job.interpolates = problem.interpolates();
  job.min_weight = options.min_weight;
  job.exact = problem.is_exact();
  job.guards = !job.exact && options.method != ConvolutionMethod::transform;
  job.has_integers = problem.is_integer();
  job.clips = options.clip;
  job.rounding = static_cast<kernel::Rounding>(options.rounding);
  job.limbs = options.limbs;
  return job;
}

Arrangement::Arrangement(const ConvolutionProblem& problem, bool swapped)
    : swapped_(swapped), job_(job_without_axes(problem, swapped)) {
  const ConvolutionOptions& options = problem.options;
  const Layout& signal = swapped ? problem.b : problem.a;
  const Layout& filter = swapped ? problem.a : problem.b;
  std::vector<math::Axis> axes;
  int result_axes = 0;
  for (std::size_t index = 0; index < signal.rank(); ++index) {
    const ConvolutionProblem::Axis& wanted = problem.axes[index];
    math::Axis& axis =
        axes.emplace_back(signal.shape()[index], filter.shape()[index], wanted.start, wanted.length);
    Source& source = sources_.emplace_back();
    if (problem.is_summed(index)) {
      if (axis.signal == 1) source.signal.step = 0;
      source.filter = axis.filter == 1 ? Run{0, 0} : Run{axis.filter - 1, -1};
      axis = {
          .signal = wanted.length, .filter = wanted.length, .start = wanted.length - 1, .is_summed = true};
      if (axis.is_convolved()) order_.push_back(static_cast<int>(index));
      continue;
    }
    source.result_axis = result_axes++;
    if (wanted.convolved && options.correlate)
      (swapped ? source.signal : source.filter) = {problem.b.shape()[index] - 1, -1};
    const auto trim = [&](i64& extent, i64 other, Run& run) {
      const i64 first = std::max<i64>(0, axis.start + 1 - other);
      extent = std::min(extent, axis.start + axis.length) - first;
      run.first += first * run.step;
      axis.start -= first;
    };
    // Trims the cells that no wanted sum reads. Under interpolation the filter stays whole, since its sum is
    // needed.
    if (wanted.convolved && (options.boundary == Boundary::zero || axis.filter == 1))
      trim(axis.signal, axis.filter, source.signal);
    if (wanted.convolved && problem.may_swap()) trim(axis.filter, axis.signal, source.filter);
    if (!wanted.convolved || axis.filter == 1 || (axis.signal == 1 && problem.may_swap())) {
      if (axis.signal == 1) source.signal.step = 0;
      if (axis.filter == 1) source.filter.step = 0;
      axis = {.signal = axis.length,
              .length = axis.length,
              .has_item_filters = axis.filter > 1,
              .shares_signal = axis.filter > 1 && axis.signal == 1};
    }
    if (axis.length > 1 || axis.is_convolved()) order_.push_back(static_cast<int>(index));
  }

  std::ranges::sort(order_, {}, [&](int index) {
    const bool broadcast = sources_[index].signal.step == 0;
    return std::tuple(!broadcast, broadcast ? 0 : -std::abs(signal.strides()[index]), index);
  });
  // Direct sums in vectors need an axis along which the filter stays the same, so one is added if there is
  // none.
  if (std::ranges::all_of(order_, [&](int index) { return axes[index].is_per_item(); }))
    order_.insert(order_.begin(), -1);
  for (const int index : order_) job_.axes[job_.rank++] = index < 0 ? math::Axis{} : axes[index];
  job_ = bind(nullptr, problem.a, nullptr, problem.b, nullptr, problem.result);
}

Arrangement Arrangement::ending_in(int last) const {
  std::vector<int> places(order_.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::sort(places, {}, [&](int axis) {
    const math::Axis& along = job_.axes[axis];
    return std::tuple(axis == last, along.is_convolved(), along.is_convolved() && !along.is_summed, axis);
  });
  Arrangement moved = *this;
  for (std::size_t axis = 0; axis < places.size(); ++axis) {
    moved.order_[axis] = order_[places[axis]];
    moved.job_.axes[axis] = job_.axes[places[axis]];
  }
  return moved;
}

math::Convolution Arrangement::bind(const void* a, const Layout& a_layout, const void* b,
                                    const Layout& b_layout, void* out, const Layout& out_layout) const {
  math::Convolution job = job_;
  const auto place = [&](const void* data, const Layout& layout, Run Source::* run,
                         i64 math::Axis::* stride) {
    const auto bytes = bytes_of(layout.type());
    for (int axis = 0; axis < job.rank; ++axis) {
      const int index = order_[axis];
      if (index >= 0) job.axes[axis].*stride = (sources_[index].*run).step * layout.strides()[index] * bytes;
    }
    auto* first = static_cast<char*>(const_cast<void*>(data));
    for (std::size_t index = 0; index < sources_.size() && data != nullptr; ++index)
      first += (sources_[index].*run).first * layout.strides()[index] * bytes;
    return first;
  };
  job.signal.data =
      place(swapped_ ? b : a, swapped_ ? b_layout : a_layout, &Source::signal, &math::Axis::signal_stride);
  job.filter.data =
      place(swapped_ ? a : b, swapped_ ? a_layout : b_layout, &Source::filter, &math::Axis::filter_stride);
  job.result.data = static_cast<char*>(out);
  for (int axis = 0; axis < job.rank; ++axis) {
    const int kept = order_[axis] < 0 ? -1 : sources_[order_[axis]].result_axis;
    if (kept >= 0) job.axes[axis].result_stride = out_layout.strides()[kept] * bytes_of(out_layout.type());
  }
  if (job.limbs > 0) job.limb_stride = out_layout.strides()[out_layout.rank() - 1] * i64{sizeof(u64)};
  return job;
}

}  // namespace papilio::convolve_planner
