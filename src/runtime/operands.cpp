// Checks the arrays of a run, and copies them to and from its device.
#include "runtime/operands.hpp"

#include "base/element.hpp"
#include "base/overlap.hpp"

namespace papilio {
namespace {

void check_apart(std::string_view input_name, const View<const void>& input, std::string_view name,
                 const View<const void>& out) {
  if (detail::Access::same_memory(input.device(), out.device()) &&
      may_overlap(input.data(), input.layout(), out.data(), out.layout()))
    fail(ErrorCode::invalid_value, name, " overlaps ", input_name, "; give it memory of its own");
}

}  // namespace

void check_operand(std::string_view name, const View<const void>& view, const Layout& expected) {
  const Layout& layout = view.layout();
  if (layout.type() != expected.type()) {
    fail(ErrorCode::invalid_type, name, " is ", layout.type(), ", but must be ", expected.type());
  }
  if (layout.shape() != expected.shape()) {
    fail(ErrorCode::invalid_value, name, " has shape ", layout.shape(), ", but must have shape ",
         expected.shape());
  }
  if (layout.size() == 0) return;
  if (view.data() == nullptr)
    fail(ErrorCode::invalid_value, name, " has shape ", layout.shape(), " and a null pointer");
  const std::size_t alignment = size_of(layout.type()) / (math::is_complex(layout.type()) ? 2 : 1);
  if (reinterpret_cast<std::uintptr_t>(view.data()) % alignment != 0) {
    fail(ErrorCode::invalid_value, name, " is not aligned: ", layout.type(), " needs a multiple of ",
         alignment, " bytes");
  }
}

void check_output(std::string_view name, const View<const void>& out,
                  std::initializer_list<std::pair<std::string_view, const View<const void>*>> inputs) {
  if (may_overlap_itself(out.layout())) {
    fail(ErrorCode::invalid_value, name, " overlaps itself, with shape ", out.shape(), " and strides ",
         out.layout().strides(), "; each cell needs its own memory");
  }
  for (const auto& [input_name, input] : inputs) check_apart(input_name, *input, name, out);
}

void fail_direction(bool inverse) {
  fail(ErrorCode::invalid_value, "the plan's directions leave out the ", inverse ? "inverse" : "forward",
       " transform");
}

bool Call::check() const {
  for (const Operand& input : inputs) check_operand(input.name, input.view, input.expected);
  check_operand(out.name, out.view, out.expected);
  check_output(out.name, out.view, {});
  for (const Operand& input : inputs) {
    const bool is_in_place =
        aliasing == Aliasing::in_place &&
        same_elements(input.view.data(), input.view.layout(), out.view.data(), out.view.layout());
    if (aliasing != Aliasing::any && !is_in_place) check_apart(input.name, input.view, out.name, out.view);
  }
  return out.expected.size() > 0;
}

bool is_fetched(const Operand& operand, const Device& device) {
  const View<const void>& view = operand.view;
  if (detail::Access::same_memory(view.device(), device)) return false;
  if (!view.device().is_cpu()) {
    fail(ErrorCode::invalid_value, operand.name, " is on device ", view.device().name(),
         ", but the plan is for ", device.name(), "; copy it there, or to the host");
  }
  return true;
}

Resident::Resident(const Operand& operand, const Device& device) : view_(operand.view) {
  if (is_fetched(operand, device) || (operand.needs_copy != nullptr && operand.needs_copy(view_)))
    copy_.emplace(device, view_.layout().type(), view_.shape());
}

void Resident::fetch(Stream stream) {
  if (copy_) copy(view_, *copy_, stream);
}

void Resident::deliver(Stream stream) const {
  if (copy_) copy(*copy_, {const_cast<void*>(view_.data()), view_.layout(), view_.device()}, stream);
}

}  // namespace papilio
