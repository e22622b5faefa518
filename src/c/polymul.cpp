// The C interface to products of polynomials.
#include "c/bridge.hpp"

namespace c = papilio::c;

PAPILIO_PLAN_HANDLE(papilio_polymul_plan, papilio::PolymulPlan)
PAPILIO_PLAN_HANDLE(papilio_multiplier, papilio::Multiplier)

namespace {

static_assert(PAPILIO_WRAP_NEGACYCLIC == static_cast<int>(papilio::Wrap::negacyclic));

/// Calls `make` with the field or the number, and with the other options.
template <class Make>
auto with_modulus(const papilio_polymul_options* given, const Make& make) {
  const papilio_polymul_options options = c::read_options(given);
  const papilio::Uint256 number = c::to_number(options.modulus);
  const bool has_field = options.field != nullptr;
  if (has_field == (number != 0)) {
    c::refuse(has_field ? "options.field and options.modulus are both set; set one of them"
                        : "options.field is NULL and options.modulus is 0; set one of them");
  }
  const papilio::PolymulOptions rest{
      .wrap = c::to_enum(options.wrap, papilio::Wrap::negacyclic, "options.wrap",
                         "PAPILIO_WRAP_NONE, _CYCLIC or _NEGACYCLIC"),
      .dtype = c::to_dtype(options.dtype)};
  return has_field ? make(options.field->field, rest) : make(number, rest);
}

}  // namespace

papilio_status papilio_polymul_plan_create(const papilio_device* device, const papilio_layout* a,
                                           const papilio_layout* b, const papilio_polymul_options* options,
                                           papilio_polymul_plan** plan) {
  return c::create(plan, "plan", [&] {
    return with_modulus(options, [&](const auto& modulus, const papilio::PolymulOptions& rest) {
      return papilio::PolymulPlan{c::to_device(device), c::to_layout(a, "a"), c::to_layout(b, "b"), modulus,
                                  rest};
    });
  });
}

papilio_status papilio_polymul_plan_run(const papilio_polymul_plan* plan, const papilio_view* a,
                                        const papilio_view* b, const papilio_view* out,
                                        const papilio_run_options* options) {
  return c::guard([&] {
    const papilio::PolymulPlan& checked = c::required(plan, "plan").plan;
    checked.run(c::to_input(a, "a"), c::to_input(b, "b"), c::to_view(out, "out"), c::to_run_options(options));
  });
}

papilio_status papilio_multiplier_create(const papilio_device* device, const papilio_layout* a,
                                         const papilio_view* b, const papilio_polymul_options* options,
                                         void* stream, papilio_multiplier** multiplier) {
  return c::create(multiplier, "multiplier", [&] {
    return with_modulus(options, [&](const auto& modulus, const papilio::PolymulOptions& rest) {
      return papilio::Multiplier{
          c::to_device(device), c::to_layout(a, "a"), c::to_input(b, "b"), modulus, rest, stream};
    });
  });
}

papilio_status papilio_multiplier_run(const papilio_multiplier* multiplier, const papilio_view* a,
                                      const papilio_view* out, const papilio_run_options* options) {
  return c::guard([&] {
    const papilio::Multiplier& checked = c::required(multiplier, "multiplier").plan;
    checked.run(c::to_input(a, "a"), c::to_view(out, "out"), c::to_run_options(options));
  });
}

papilio_status papilio_polymul(const papilio_view* a, const papilio_view* b,
                               const papilio_polymul_options* options, papilio_buffer** result) {
  return c::create(result, "result", [&] {
    return with_modulus(options, [&](const auto& modulus, const papilio::PolymulOptions& rest) {
      return papilio::polymul(c::to_input(a, "a"), c::to_input(b, "b"), modulus, rest);
    });
  });
}
