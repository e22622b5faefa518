// The C interface to number-theoretic transforms and low-degree extension.
#include <algorithm>
#include <span>
#include <vector>

#include "c/bridge.hpp"

namespace c = papilio::c;

PAPILIO_PLAN_HANDLE(papilio_ntt_plan, papilio::NttPlan)
PAPILIO_PLAN_HANDLE(papilio_lde_plan, papilio::LdePlan)

namespace {

static_assert(PAPILIO_ORDER_BITREV == static_cast<int>(papilio::Order::bitrev));
static_assert(PAPILIO_NTT_SIX_STEP == static_cast<int>(papilio::NttMethod::six_step));
static_assert(PAPILIO_COEFFICIENTS_WRITTEN == static_cast<int>(papilio::Coefficients::written));

papilio::Order to_order(papilio_order order, std::string_view name) {
  return c::to_enum(order, papilio::Order::bitrev, name, "PAPILIO_ORDER_NATURAL or _BITREV");
}

int to_axis(std::int32_t from_end, const papilio::Layout& layout, const papilio::Field& field) {
  const int last = std::max(static_cast<int>(layout.rank()) - (field.is_wide() ? 2 : 1), 0);
  if (from_end < 0 || from_end > last) {
    c::refuse("options.axis_from_end is ", from_end, "; for rank ", layout.rank(), " it must be from 0 to ",
              last, field.is_wide() ? ", since the words of a wide field do not count" : "");
  }
  return -1 - from_end;
}

/// A root or a shift.
std::vector<papilio::Uint256> to_numbers(const papilio_uint256* numbers, std::int32_t count,
                                         const papilio::Field& field, std::string_view name) {
  if (numbers == nullptr) {
    if (count != 0) c::refuse(name, "_count is ", count, ", but ", name, " is NULL");
    return {};
  }
  if (count != 0 && count != 1 && std::cmp_not_equal(count, field.list_size())) {
    c::refuse(name, "_count is ", count, "; use 1, or the number of primes if the field is a list");
  }
  std::vector<papilio::Uint256> result(std::max(count, 1));
  std::ranges::transform(std::span(numbers, result.size()), result.begin(), c::to_number);
  return result;
}

/// Fills the members that transforms and extensions share.
template <class Options, class Given>
Options shared_options(const Given& options, const papilio::Layout& layout) {
  Options result;
  if (options.field != nullptr) result.field = options.field->field;
  result.axis = to_axis(options.axis_from_end, layout, result.field);
  result.root = to_numbers(options.root, options.root_count, result.field, "options.root");
  result.shift = to_numbers(options.shift, options.shift_count, result.field, "options.shift");
  result.in_order = to_order(options.in_order, "options.in_order");
  result.out_order = to_order(options.out_order, "options.out_order");
  result.dtype = c::to_dtype(options.dtype);
  return result;
}

}  // namespace

papilio::NttOptions c::to_options(const papilio_ntt_options* given, const papilio::Layout& layout) {
  const papilio_ntt_options options = c::read_options(given);
  auto result = shared_options<papilio::NttOptions>(options, layout);
  result.negacyclic = options.negacyclic != 0;
  result.method = c::to_enum(options.method, papilio::NttMethod::six_step, "options.method",
                             "PAPILIO_NTT_AUTOMATIC, _DIRECT, _COOLEY_TUKEY or _SIX_STEP");
  result.directions = c::to_directions(options.directions);
  return result;
}

papilio::LdeOptions c::to_options(const papilio_lde_options* given, const papilio::Layout& layout) {
  const papilio_lde_options options = c::read_options(given);
  auto result = shared_options<papilio::LdeOptions>(options, layout);
  result.coefficients = c::to_enum(options.coefficients, papilio::Coefficients::written,
                                   "options.coefficients", "PAPILIO_COEFFICIENTS_UNUSED, _GIVEN or _WRITTEN");
  return result;
}

papilio_status papilio_ntt_plan_create(const papilio_device* device, const papilio_layout* layout,
                                       const papilio_ntt_options* options, papilio_ntt_plan** plan) {
  return c::create(plan, "plan", [&] {
    const papilio::Layout checked = c::to_layout(layout, "layout");
    return papilio::NttPlan(c::to_device(device), checked, c::to_options(options, checked));
  });
}

papilio_status papilio_ntt_plan_forward(const papilio_ntt_plan* plan, const papilio_view* in,
                                        const papilio_view* out, const papilio_run_options* options) {
  return c::run_transform<&papilio::NttPlan::forward>(plan, in, out, options);
}

papilio_status papilio_ntt_plan_inverse(const papilio_ntt_plan* plan, const papilio_view* in,
                                        const papilio_view* out, const papilio_run_options* options) {
  return c::run_transform<&papilio::NttPlan::inverse>(plan, in, out, options);
}

papilio_status papilio_ntt(const papilio_view* x, const papilio_ntt_options* options,
                           papilio_buffer** result) {
  return c::create(result, "result", [&] {
    const papilio::View<const void> in = c::to_input(x, "x");
    return papilio::ntt(in, c::to_options(options, in.layout()));
  });
}

papilio_status papilio_intt(const papilio_view* x, const papilio_ntt_options* options,
                            papilio_buffer** result) {
  return c::create(result, "result", [&] {
    const papilio::View<const void> in = c::to_input(x, "x");
    return papilio::intt(in, c::to_options(options, in.layout()));
  });
}

papilio_status papilio_bit_reverse(const papilio_device* device, const papilio_view* in,
                                   const papilio_view* out, int32_t axis,
                                   const papilio_run_options* options) {
  return c::guard([&] {
    papilio::bit_reverse(c::to_device(device), c::to_input(in, "in"), c::to_view(out, "out"), axis,
                         c::to_run_options(options));
  });
}

papilio_status papilio_lde_plan_create(const papilio_device* device, const papilio_layout* layout,
                                       int64_t blowup, const papilio_lde_options* options,
                                       papilio_lde_plan** plan) {
  return c::create(plan, "plan", [&] {
    const papilio::Layout checked = c::to_layout(layout, "layout");
    return papilio::LdePlan(c::to_device(device), checked, blowup, c::to_options(options, checked));
  });
}

papilio_status papilio_lde_plan_run(const papilio_lde_plan* plan, const papilio_view* in,
                                    const papilio_view* out, const papilio_run_options* options) {
  return c::run_transform<&papilio::LdePlan::run>(plan, in, out, options);
}

papilio_status papilio_lde_plan_run_with_coefficients(const papilio_lde_plan* plan, const papilio_view* in,
                                                      const papilio_view* out,
                                                      const papilio_view* coefficients,
                                                      const papilio_run_options* options) {
  return c::guard([&] {
    const papilio::LdePlan& checked = c::required(plan, "plan").plan;
    checked.run_with_coefficients(c::to_input(in, "in"), c::to_view(out, "out"),
                                  c::to_view(coefficients, "coefficients"), c::to_run_options(options));
  });
}

papilio_status papilio_lde(const papilio_view* x, int64_t blowup, const papilio_lde_options* options,
                           papilio_buffer** result) {
  return c::create(result, "result", [&] {
    const papilio::View<const void> in = c::to_input(x, "x");
    return papilio::lde(in, blowup, c::to_options(options, in.layout()));
  });
}

papilio_status papilio_encode(const papilio_view* coefficients, int64_t blowup,
                              const papilio_lde_options* options, papilio_buffer** result) {
  return c::create(result, "result", [&] {
    const papilio::View<const void> in = c::to_input(coefficients, "coefficients");
    return papilio::encode(in, blowup, c::to_options(options, in.layout()));
  });
}
