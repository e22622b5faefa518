// The C interface to convolution.
#include <algorithm>
#include <cstring>

#include "api/c_bridge.hpp"
#include "papilio/convolve.hpp"

namespace c = papilio::c;

struct papilio_convolution_plan : c::PlanHandle<papilio::ConvolutionPlan> {
  using PlanHandle::PlanHandle;
};

namespace {

static_assert(PAPILIO_MODE_VALID == static_cast<int>(papilio::Mode::valid));
static_assert(PAPILIO_CONVOLUTION_TRANSFORM == static_cast<int>(papilio::ConvolutionMethod::transform));

papilio::ConvolutionOptions to_options(const papilio_convolution_options* given) {
  const papilio_convolution_options options = c::read_options(given);
  return {.mode = c::to_enum(options.mode, papilio::Mode::valid, "options.mode",
                             "PAPILIO_MODE_FULL, _SAME or _VALID"),
          .dtype = c::to_dtype(options.dtype),
          .method = c::to_enum(options.method, papilio::ConvolutionMethod::transform, "options.method",
                               "PAPILIO_CONVOLUTION_AUTOMATIC, _DIRECT or _TRANSFORM")};
}

}  // namespace

papilio_status papilio_convolution_plan_create(const papilio_device* device, const papilio_layout* a,
                                               const papilio_layout* b,
                                               const papilio_convolution_options* options,
                                               papilio_convolution_plan** plan) {
  return c::create(plan, "plan", [&] {
    return papilio::ConvolutionPlan{c::to_device(device), c::to_layout(a, "a"), c::to_layout(b, "b"),
                                    to_options(options)};
  });
}

void papilio_convolution_plan_destroy(papilio_convolution_plan* plan) { delete plan; }

const papilio_layout* papilio_convolution_plan_result_layout(const papilio_convolution_plan* plan) {
  return plan != nullptr ? &plan->result_layout : nullptr;
}

size_t papilio_convolution_plan_workspace_bytes(const papilio_convolution_plan* plan) {
  return plan != nullptr ? plan->plan.workspace_bytes() : 0;
}

size_t papilio_convolution_plan_table_bytes(const papilio_convolution_plan* plan) {
  return plan != nullptr ? plan->plan.table_bytes() : 0;
}

const char* papilio_convolution_plan_describe(const papilio_convolution_plan* plan) {
  return plan != nullptr ? plan->description.c_str() : "";
}

papilio_status papilio_convolution_plan_run(const papilio_convolution_plan* plan, const papilio_view* a,
                                            const papilio_view* b, const papilio_view* out,
                                            const papilio_run_options* options, papilio_report* report) {
  return c::guard([&] {
    const size_t report_size = report != nullptr ? c::checked_size(report, "report") : 0;
    const papilio::Report outcome = c::required(plan, "plan")
                                        .plan.run(c::to_view(a, "a"), c::to_view(b, "b"),
                                                  c::to_view(out, "out"), c::to_run_options(options));
    if (report == nullptr) return;
    const papilio_report whole{.size = report_size,
                               .workspace_bytes = outcome.workspace_bytes,
                               .method = static_cast<papilio_convolution_method>(outcome.method)};
    std::memcpy(report, &whole, std::min(report_size, sizeof whole));
  });
}

papilio_status papilio_convolve(const papilio_view* a, const papilio_view* b,
                                const papilio_convolution_options* options, papilio_buffer** result) {
  return c::create(result, "result", [&] {
    return papilio::convolve<void>(c::to_view(a, "a"), c::to_view(b, "b"), to_options(options));
  });
}
