// The C interface to number-theoretic transforms.
#include <algorithm>

#include "api/c_bridge.hpp"
#include "papilio/ntt.hpp"

namespace c = papilio::c;

struct papilio_ntt_plan : c::PlanHandle<papilio::NttPlan> {
  using PlanHandle::PlanHandle;
};

namespace {

static_assert(PAPILIO_ORDER_BITREV == static_cast<int>(papilio::Order::bitrev));

papilio::Order to_order(papilio_order order, std::string_view name) {
  return c::to_enum(order, papilio::Order::bitrev, name, "PAPILIO_ORDER_NATURAL or _BITREV");
}

papilio::NttOptions to_options(const papilio_ntt_options* given, const papilio::Layout& layout) {
  const papilio_ntt_options options = c::read_options(given);
  const int last = std::max(static_cast<int>(layout.rank()) - 1, 0);
  if (options.axis_from_end < 0 || options.axis_from_end > last) {
    c::refuse("options.axis_from_end is " + std::to_string(options.axis_from_end) + "; for rank " +
              std::to_string(layout.rank()) + " it must be from 0 to " + std::to_string(last));
  }
  papilio::NttOptions result{.axis = -1 - options.axis_from_end,
                             .in_order = to_order(options.in_order, "options.in_order"),
                             .out_order = to_order(options.out_order, "options.out_order"),
                             .directions = c::to_directions(options.directions)};
  if (options.field != nullptr) result.field = papilio::Field::named(options.field);
  return result;
}

}  // namespace

papilio_status papilio_ntt_plan_create(const papilio_device* device, const papilio_layout* layout,
                                       const papilio_ntt_options* options, papilio_ntt_plan** plan) {
  return c::create(plan, "plan", [&] {
    const papilio::Layout checked = c::to_layout(layout, "layout");
    return papilio::NttPlan(c::to_device(device), checked, to_options(options, checked));
  });
}

void papilio_ntt_plan_destroy(papilio_ntt_plan* plan) { delete plan; }

const papilio_layout* papilio_ntt_plan_result_layout(const papilio_ntt_plan* plan) {
  return plan != nullptr ? &plan->result_layout : nullptr;
}

size_t papilio_ntt_plan_workspace_bytes(const papilio_ntt_plan* plan) {
  return plan != nullptr ? plan->plan.workspace_bytes() : 0;
}

size_t papilio_ntt_plan_table_bytes(const papilio_ntt_plan* plan) {
  return plan != nullptr ? plan->plan.table_bytes() : 0;
}

const char* papilio_ntt_plan_describe(const papilio_ntt_plan* plan) {
  return plan != nullptr ? plan->description.c_str() : "";
}

papilio_status papilio_ntt_plan_forward(const papilio_ntt_plan* plan, const papilio_view* in,
                                        const papilio_view* out, const papilio_run_options* options) {
  return c::guard([&] {
    const papilio::NttPlan& checked = c::required(plan, "plan").plan;
    checked.forward(c::to_view(in, "in"), c::to_view(out, "out"), c::to_run_options(options));
  });
}

papilio_status papilio_ntt_plan_inverse(const papilio_ntt_plan* plan, const papilio_view* in,
                                        const papilio_view* out, const papilio_run_options* options) {
  return c::guard([&] {
    const papilio::NttPlan& checked = c::required(plan, "plan").plan;
    checked.inverse(c::to_view(in, "in"), c::to_view(out, "out"), c::to_run_options(options));
  });
}

papilio_status papilio_ntt(const papilio_view* x, const papilio_ntt_options* options,
                           papilio_buffer** result) {
  return c::create(result, "result", [&] {
    const papilio::View<void> in = c::to_view(x, "x");
    return papilio::ntt(in, to_options(options, in.layout()));
  });
}

papilio_status papilio_intt(const papilio_view* x, const papilio_ntt_options* options,
                            papilio_buffer** result) {
  return c::create(result, "result", [&] {
    const papilio::View<void> in = c::to_view(x, "x");
    return papilio::intt(in, to_options(options, in.layout()));
  });
}
