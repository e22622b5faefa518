// The C interface to convolution.
#include <algorithm>
#include <cstring>

#include "c/bridge.hpp"

namespace c = papilio::c;

PAPILIO_PLAN_HANDLE(papilio_convolution_plan, papilio::ConvolutionPlan)
PAPILIO_PLAN_HANDLE(papilio_convolver, papilio::Convolver)
PAPILIO_PLAN_HANDLE(papilio_separable_convolver, papilio::SeparableConvolver)

namespace {

static_assert(PAPILIO_MODE_VALID == static_cast<int>(papilio::Mode::valid));
static_assert(PAPILIO_BOUNDARY_CONSTANT == static_cast<int>(papilio::Boundary::constant));
static_assert(PAPILIO_NAN_INTERPOLATE == static_cast<int>(papilio::NanPolicy::interpolate));
static_assert(PAPILIO_ROUNDING_ZERO == static_cast<int>(papilio::Rounding::zero));
static_assert(PAPILIO_SUBNORMALS_FLUSH == static_cast<int>(papilio::Subnormals::flush));
static_assert(PAPILIO_CONVOLUTION_TRANSFORM == static_cast<int>(papilio::ConvolutionMethod::transform));

papilio::Number to_fill(const papilio_convolution_options& options) {
  if (options.fill == nullptr) return {};
  if (options.boundary != PAPILIO_BOUNDARY_CONSTANT) {
    c::refuse("options.fill is set, but options.boundary is ", options.boundary,
              "; use PAPILIO_BOUNDARY_CONSTANT, or leave the fill NULL");
  }
  const auto* parts = static_cast<const double*>(options.fill);
  switch (options.fill_type) {
    case PAPILIO_INT64: return *static_cast<const std::int64_t*>(options.fill);
    case PAPILIO_UINT64: return *static_cast<const std::uint64_t*>(options.fill);
    case PAPILIO_FLOAT64: return parts[0];
    case PAPILIO_COMPLEX128: return std::complex(parts[0], parts[1]);
    default:
      papilio::fail(papilio::ErrorCode::invalid_type, "options.fill_type is ", options.fill_type,
                    "; use PAPILIO_INT64, _UINT64, _FLOAT64 or _COMPLEX128");
  }
}

std::vector<papilio::View<const void>> to_factors(const papilio_view* factors, size_t count) {
  if (count > papilio::max_rank)
    c::refuse("count is ", count, "; an array has at most ", papilio::max_rank, " axes");
  std::vector<papilio::View<const void>> views;
  views.reserve(count);
  for (size_t index = 0; index < count; ++index)
    views.push_back(c::to_input(&c::required(factors, "factors") + index, "a factor"));
  return views;
}

/// Calls `run`, and fills in as much of its report as the caller's struct has room for.
template <class Run>
papilio_status run_and_report(papilio_report* report, const Run& run) {
  return c::guard([&] {
    const size_t size = report != nullptr ? c::checked_size(report, "report") : 0;
    const papilio::Report outcome = run();
    if (report == nullptr) return;
    const papilio_report whole{.size = size,
                               .workspace_bytes = outcome.workspace_bytes,
                               .method = static_cast<papilio_convolution_method>(outcome.method),
                               .primes = static_cast<size_t>(outcome.primes),
                               .saturated = static_cast<size_t>(outcome.saturated)};
    std::memcpy(report, &whole, std::min(size, sizeof whole));
  });
}

}  // namespace

papilio::ConvolutionOptions c::to_options(const papilio_convolution_options* given) {
  const papilio_convolution_options options = c::read_options(given);
  papilio::ConvolutionOptions result{
      .mode = c::to_enum(options.mode, papilio::Mode::valid, "options.mode",
                         "PAPILIO_MODE_FULL, _SAME or _VALID"),
      .boundary = c::to_enum(options.boundary, papilio::Boundary::constant, "options.boundary",
                             "PAPILIO_BOUNDARY_ZERO, _WRAP, _REFLECT, _MIRROR, _NEAREST or _CONSTANT"),
      .fill = to_fill(options),
      .nan = c::to_enum(options.nan, papilio::NanPolicy::interpolate, "options.nan",
                        "PAPILIO_NAN_PROPAGATE or _INTERPOLATE"),
      .exact = options.exact != 0,
      .rounding = c::to_enum(options.rounding, papilio::Rounding::zero, "options.rounding",
                             "PAPILIO_ROUNDING_NEAREST, _UP, _DOWN or _ZERO"),
      .subnormals = c::to_enum(options.subnormals, papilio::Subnormals::flush, "options.subnormals",
                               "PAPILIO_SUBNORMALS_KEEP or _FLUSH"),
      .dtype = c::to_dtype(options.dtype),
      .limbs = options.limbs,
      .method = c::to_enum(options.method, papilio::ConvolutionMethod::transform, "options.method",
                           "PAPILIO_CONVOLUTION_AUTOMATIC, _DIRECT or _TRANSFORM"),
      .max_memory = options.max_memory,
      .correlate = options.correlate != 0,
      .clip = options.clip != 0,
      .min_weight = options.min_weight};
  const std::size_t count = c::checked_count(
      options.count, options.axes != nullptr || options.window != nullptr, "options.axes and options.window");
  if (options.axes != nullptr) result.axes = papilio::Extents(std::span(options.axes, count));
  if (options.sum_count < 0 || std::cmp_greater(options.sum_count, papilio::max_rank) ||
      (options.sum_axes != nullptr) != (options.sum_count > 0)) {
    c::refuse("options.sum_count is ", options.sum_count,
              "; it must be the length of options.sum_axes, from 1 to ", papilio::max_rank,
              ", or 0 if that is NULL");
  }
  result.sum_axes = papilio::Extents(std::span(options.sum_axes, options.sum_count));
  if (options.window != nullptr) {
    for (const papilio_slice& slice : std::span(options.window, count)) {
      result.window.push_back({slice.begin, slice.end});
    }
  }
  return result;
}

papilio_status papilio_convolution_plan_create(const papilio_device* device, const papilio_layout* a,
                                               const papilio_layout* b,
                                               const papilio_convolution_options* options,
                                               papilio_convolution_plan** plan) {
  return c::create(plan, "plan", [&] {
    return papilio::ConvolutionPlan{c::to_device(device), c::to_layout(a, "a"), c::to_layout(b, "b"),
                                    c::to_options(options)};
  });
}

papilio_status papilio_convolution_plan_run(const papilio_convolution_plan* plan, const papilio_view* a,
                                            const papilio_view* b, const papilio_view* out,
                                            const papilio_run_options* options, papilio_report* report) {
  return run_and_report(report, [&] {
    const papilio::ConvolutionPlan& checked = c::required(plan, "plan").plan;
    return checked.run(c::to_input(a, "a"), c::to_input(b, "b"), c::to_view(out, "out"),
                       c::to_run_options(options));
  });
}

papilio_status papilio_convolver_create(const papilio_device* device, const papilio_layout* a,
                                        const papilio_view* b, const papilio_convolution_options* options,
                                        void* stream, papilio_convolver** convolver) {
  return c::create(convolver, "convolver", [&] {
    return papilio::Convolver{c::to_device(device), c::to_layout(a, "a"), c::to_input(b, "b"),
                              c::to_options(options), stream};
  });
}

papilio_status papilio_convolver_run(const papilio_convolver* convolver, const papilio_view* a,
                                     const papilio_view* out, const papilio_run_options* options,
                                     papilio_report* report) {
  return run_and_report(report, [&] {
    const papilio::Convolver& checked = c::required(convolver, "convolver").plan;
    return checked.run(c::to_input(a, "a"), c::to_view(out, "out"), c::to_run_options(options));
  });
}

papilio_status papilio_convolve(const papilio_view* a, const papilio_view* b,
                                const papilio_convolution_options* options, papilio_buffer** result) {
  return c::create(result, "result", [&] {
    return papilio::convolve<void>(c::to_input(a, "a"), c::to_input(b, "b"), c::to_options(options));
  });
}

papilio_status papilio_correlate(const papilio_view* a, const papilio_view* b,
                                 const papilio_convolution_options* options, papilio_buffer** result) {
  return c::create(result, "result", [&] {
    return papilio::correlate<void>(c::to_input(a, "a"), c::to_input(b, "b"), c::to_options(options));
  });
}

papilio_status papilio_separable_convolver_create(const papilio_device* device, const papilio_layout* a,
                                                  const papilio_view* factors, size_t count,
                                                  const papilio_convolution_options* options, void* stream,
                                                  papilio_separable_convolver** convolver) {
  return c::create(convolver, "convolver", [&] {
    return papilio::SeparableConvolver{c::to_device(device), c::to_layout(a, "a"), to_factors(factors, count),
                                       c::to_options(options), stream};
  });
}

papilio_status papilio_separable_convolver_run(const papilio_separable_convolver* convolver,
                                               const papilio_view* a, const papilio_view* out,
                                               const papilio_run_options* options, papilio_report* report) {
  return run_and_report(report, [&] {
    const papilio::SeparableConvolver& checked = c::required(convolver, "convolver").plan;
    return checked.run(c::to_input(a, "a"), c::to_view(out, "out"), c::to_run_options(options));
  });
}

papilio_status papilio_convolve_separable(const papilio_view* a, const papilio_view* factors, size_t count,
                                          const papilio_convolution_options* options,
                                          papilio_buffer** result) {
  return c::create(result, "result", [&] {
    return papilio::convolve_separable<void>(c::to_input(a, "a"), to_factors(factors, count),
                                             c::to_options(options));
  });
}

papilio_status papilio_match_template(const papilio_device* device, const papilio_view* image,
                                      const papilio_view* pattern, const papilio_view* out,
                                      const papilio_run_options* options) {
  return c::guard([&] {
    papilio::match_template(c::to_device(device), c::to_input(image, "image"),
                            c::to_input(pattern, "pattern"), c::to_view(out, "out"),
                            c::to_run_options(options));
  });
}
