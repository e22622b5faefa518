// What every run does with its arguments.
#include "runtime/operands.hpp"

#include <algorithm>

#include "base/overlap.hpp"
#include "runtime/access.hpp"

namespace papilio {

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
  const std::size_t alignment = size_of(layout.type()) / (layout.type() >= Type::complex64 ? 2 : 1);
  if (reinterpret_cast<std::uintptr_t>(view.data()) % alignment != 0) {
    fail(ErrorCode::invalid_value, name, " is not aligned: ", layout.type(), " needs a multiple of ",
         alignment, " bytes");
  }
}

void check_output(std::string_view name, const View<void>& out,
                  std::initializer_list<std::pair<std::string_view, const View<const void>*>> inputs) {
  if (may_overlap_itself(out.layout())) {
    fail(ErrorCode::invalid_value, name, " overlaps itself, with shape ", out.shape(), " and strides ",
         out.layout().strides(), "; each cell needs its own memory");
  }
  for (const auto& [input_name, input] : inputs) {
    if (detail::Access::same_memory(input->device(), out.device()) &&
        may_overlap(input->data(), input->layout(), out.data(), out.layout())) {
      fail(ErrorCode::invalid_value, name, " overlaps ", input_name, "; give it memory of its own");
    }
  }
}

void check_directions(Directions directions) {
  check_choice("directions", directions, Directions::inverse, "both, forward or inverse");
}

void fail_direction(bool inverse) {
  fail(ErrorCode::invalid_value, "the plan's directions leave out the ", inverse ? "inverse" : "forward",
       " transform");
}

bool is_fetched(std::string_view name, const View<const void>& view, const Device& device) {
  if (detail::Access::same_memory(view.device(), device)) return false;
  if (!view.device().is_cpu()) {
    fail(ErrorCode::invalid_value, name, " is on device ", view.device().name(), ", but the plan is for ",
         device.name(), "; copy it there, or to the host");
  }
  return true;
}

Resident::Resident(std::string_view name, const View<const void>& view, const Device& device, bool copies)
    : view_(view) {
  if (!is_fetched(name, view, device) && !copies) return;
  copy_.emplace(device, view.layout().type(), view.shape());
}

void Resident::fetch(Stream stream) {
  if (copy_) copy(view_, *copy_, stream);
}

void Resident::deliver(const View<void>& to, Stream stream) const {
  if (copy_) copy(*copy_, to, stream);
}

void Workspace::fail_short(std::size_t given, i64 promised) {
  fail(ErrorCode::invalid_value, "workspace has ", given, " bytes, but this run needs ",
       public_size(promised));
}

}  // namespace papilio
