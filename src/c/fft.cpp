// The C interface to Fourier transforms.
#include "papilio/fft.hpp"
#include "c/options.hpp"

namespace c = papilio::c;

struct papilio_fft_plan : c::PlanHandle<papilio::FftPlan> {
  using PlanHandle::PlanHandle;
};

namespace {

static_assert(PAPILIO_FFT_REAL_OUTPUT == static_cast<int>(papilio::FftKind::real_output));
static_assert(PAPILIO_NORM_FORWARD == static_cast<int>(papilio::Norm::forward));

template <auto Transform>
papilio_status once(const papilio_view* x, const papilio_fft_options* options, papilio_buffer** result) {
  return c::create(result, "result", [&] { return Transform(c::to_view(x, "x"), c::to_options(options)); });
}

}  // namespace

papilio::FftOptions c::to_options(const papilio_fft_options* given) {
  const papilio_fft_options options = c::read_options(given);
  const std::size_t count = c::checked_count(
      options.count, options.axes != nullptr || options.shape != nullptr, "options.axes and options.shape");
  const auto list = [&](const std::int64_t* values) {
    return values == nullptr ? papilio::Extents() : papilio::Extents(std::span(values, count));
  };
  return {.axes = list(options.axes),
          .shape = list(options.shape),
          .kind = c::to_enum(options.kind, papilio::FftKind::real_output, "options.kind",
                             "PAPILIO_FFT_COMPLEX, _REAL_INPUT or _REAL_OUTPUT"),
          .norm = c::to_enum(options.norm, papilio::Norm::forward, "options.norm",
                             "PAPILIO_NORM_BACKWARD, _ORTHO or _FORWARD"),
          .directions = c::to_directions(options.directions)};
}

papilio_status papilio_fft_plan_create(const papilio_device* device, const papilio_layout* layout,
                                       const papilio_fft_options* options, papilio_fft_plan** plan) {
  return c::create(plan, "plan", [&] {
    return papilio::FftPlan(c::to_device(device), c::to_layout(layout, "layout"), c::to_options(options));
  });
}

void papilio_fft_plan_destroy(papilio_fft_plan* plan) { delete plan; }

const papilio_layout* papilio_fft_plan_result_layout(const papilio_fft_plan* plan) {
  return plan != nullptr ? &plan->result_layout : nullptr;
}

size_t papilio_fft_plan_workspace_bytes(const papilio_fft_plan* plan) {
  return plan != nullptr ? plan->plan.workspace_bytes() : 0;
}

size_t papilio_fft_plan_table_bytes(const papilio_fft_plan* plan) {
  return plan != nullptr ? plan->plan.table_bytes() : 0;
}

const char* papilio_fft_plan_describe(const papilio_fft_plan* plan) {
  return plan != nullptr ? plan->description.c_str() : "";
}

papilio_status papilio_fft_plan_forward(const papilio_fft_plan* plan, const papilio_view* in,
                                        const papilio_view* out, const papilio_run_options* options) {
  return c::guard([&] {
    c::required(plan, "plan")
        .plan.forward(c::to_view(in, "in"), c::to_view(out, "out"), c::to_run_options(options));
  });
}

papilio_status papilio_fft_plan_inverse(const papilio_fft_plan* plan, const papilio_view* in,
                                        const papilio_view* out, const papilio_run_options* options) {
  return c::guard([&] {
    c::required(plan, "plan")
        .plan.inverse(c::to_view(in, "in"), c::to_view(out, "out"), c::to_run_options(options));
  });
}

papilio_status papilio_fft(const papilio_view* x, const papilio_fft_options* options,
                           papilio_buffer** result) {
  return once<papilio::fft<void>>(x, options, result);
}

papilio_status papilio_ifft(const papilio_view* x, const papilio_fft_options* options,
                            papilio_buffer** result) {
  return once<papilio::ifft<void>>(x, options, result);
}

papilio_status papilio_rfft(const papilio_view* x, const papilio_fft_options* options,
                            papilio_buffer** result) {
  return once<papilio::rfft<void>>(x, options, result);
}

papilio_status papilio_irfft(const papilio_view* x, const papilio_fft_options* options,
                             papilio_buffer** result) {
  return once<papilio::irfft<void>>(x, options, result);
}

papilio_status papilio_next_fast_len(int64_t least, int real, int64_t* length) {
  return c::guard([&] { c::required(length, "length") = papilio::next_fast_len(least, real != 0); });
}
