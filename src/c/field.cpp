// The C interface to fields and their arithmetic.
#include "c/bridge.hpp"

namespace c = papilio::c;

namespace {

const papilio::Field& field_of(const papilio_field* field) { return c::required(field, "field").field; }

/// Leaves in `*number` what `make` returns.
template <class Make>
papilio_status give(papilio_uint256* number, std::string_view name, Make make) noexcept {
  return c::guard([&] { c::required(number, name) = std::bit_cast<papilio_uint256>(make()); });
}

/// Field::add, sub, mul, or the pow that takes an array.
using Binary = decltype(&papilio::Field::add);

template <Binary Operation>
papilio_status combine(const papilio_field* field, const papilio_device* device, const papilio_view* a,
                       const papilio_view* b, const papilio_view* out, const papilio_run_options* options,
                       std::string_view b_name = "b") {
  return c::guard([&] {
    (field_of(field).*Operation)(c::to_device(device), c::to_input(a, "a"), c::to_input(b, b_name),
                                 c::to_view(out, "out"), c::to_run_options(options));
  });
}

}  // namespace

papilio_status papilio_uint256_parse(const char* text, papilio_uint256* number) {
  return give(number, "number", [&] { return papilio::Uint256::parse(&c::required(text, "text")); });
}

papilio_status papilio_field_create(const char* name, papilio_field** field) {
  return c::create(field, "field", [&] { return papilio::Field::named(&c::required(name, "name")); });
}

void papilio_field_destroy(papilio_field* field) { delete field; }

const char* papilio_field_name(const papilio_field* field) {
  return field != nullptr ? field->name.c_str() : "";
}

int papilio_field_is_wide(const papilio_field* field) {
  return field != nullptr && field->field.is_wide() ? 1 : 0;
}

size_t papilio_field_list_size(const papilio_field* field) {
  return field != nullptr ? field->field.list_size() : 0;
}

papilio_status papilio_field_modulus(const papilio_field* field, size_t index, papilio_uint256* modulus) {
  return give(modulus, "modulus", [&] { return field_of(field).modulus(index); });
}

papilio_status papilio_field_shift(const papilio_field* field, size_t index, papilio_uint256* shift) {
  return give(shift, "shift", [&] { return field_of(field).shift(index); });
}

papilio_status papilio_field_root_of_unity(const papilio_field* field, int64_t order, size_t index,
                                           papilio_uint256* root) {
  return give(root, "root", [&] { return field_of(field).root_of_unity(order, index); });
}

papilio_status papilio_field_negacyclic_root(const papilio_field* field, int64_t length, size_t index,
                                             papilio_uint256* root) {
  return give(root, "root", [&] { return field_of(field).negacyclic_root(length, index); });
}

papilio_status papilio_field_add(const papilio_field* field, const papilio_device* device,
                                 const papilio_view* a, const papilio_view* b, const papilio_view* out,
                                 const papilio_run_options* options) {
  return combine<&papilio::Field::add>(field, device, a, b, out, options);
}

papilio_status papilio_field_sub(const papilio_field* field, const papilio_device* device,
                                 const papilio_view* a, const papilio_view* b, const papilio_view* out,
                                 const papilio_run_options* options) {
  return combine<&papilio::Field::sub>(field, device, a, b, out, options);
}

papilio_status papilio_field_mul(const papilio_field* field, const papilio_device* device,
                                 const papilio_view* a, const papilio_view* b, const papilio_view* out,
                                 const papilio_run_options* options) {
  return combine<&papilio::Field::mul>(field, device, a, b, out, options);
}

papilio_status papilio_field_mul_add(const papilio_field* field, const papilio_device* device,
                                     const papilio_view* a, const papilio_view* b, const papilio_view* c,
                                     const papilio_view* out, const papilio_run_options* options) {
  return c::guard([&] {
    field_of(field).mul_add(c::to_device(device), c::to_input(a, "a"), c::to_input(b, "b"),
                            c::to_input(c, "c"), c::to_view(out, "out"), c::to_run_options(options));
  });
}

papilio_status papilio_field_pow(const papilio_field* field, const papilio_device* device,
                                 const papilio_view* a, const papilio_view* exponents,
                                 const papilio_view* out, const papilio_run_options* options) {
  return combine<&papilio::Field::pow>(field, device, a, exponents, out, options, "exponents");
}

papilio_status papilio_field_pow_uint256(const papilio_field* field, const papilio_device* device,
                                         const papilio_view* a, const papilio_uint256* exponent,
                                         const papilio_view* out, const papilio_run_options* options) {
  return c::guard([&] {
    field_of(field).pow(c::to_device(device), c::to_input(a, "a"),
                        c::to_number(c::required(exponent, "exponent")), c::to_view(out, "out"),
                        c::to_run_options(options));
  });
}

papilio_status papilio_field_inv(const papilio_field* field, const papilio_device* device,
                                 const papilio_view* a, const papilio_view* out,
                                 const papilio_run_options* options) {
  return c::guard([&] {
    field_of(field).inv(c::to_device(device), c::to_input(a, "a"), c::to_view(out, "out"),
                        c::to_run_options(options));
  });
}

papilio_status papilio_field_dot(const papilio_field* field, const papilio_device* device,
                                 const papilio_view* a, const papilio_view* b, int32_t axis,
                                 const papilio_view* out, const papilio_run_options* options) {
  return c::guard([&] {
    field_of(field).dot(c::to_device(device), c::to_input(a, "a"), c::to_input(b, "b"), axis,
                        c::to_view(out, "out"), c::to_run_options(options));
  });
}

papilio_status papilio_field_powers(const papilio_field* field, const papilio_device* device,
                                    const papilio_view* x, int64_t n, const papilio_view* out,
                                    const papilio_run_options* options) {
  return c::guard([&] {
    field_of(field).powers(c::to_device(device), c::to_input(x, "x"), n, c::to_view(out, "out"),
                           c::to_run_options(options));
  });
}
