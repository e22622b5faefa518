// The public sums of products, and sequences of powers: arithmetic whose result has an axis less, or one
// more.
#include "base/float_state.hpp"
#include "ntt/elementwise/plan.hpp"
#include "ntt/field.hpp"
#include "runtime/access.hpp"

namespace papilio {
namespace {

using math::CellOperation;

/// Long sums are cut into parts, until there are this many on a CPU, and on a GPU. A part keeps at least so
/// many terms.
struct Parting {
  i64 parts;
  i64 terms;
};
constexpr Parting on_cpu{256, 1 << 14};
constexpr Parting on_gpu{1 << 18, 16};

Extents without(const Extents& extents, std::size_t axis) {
  Extents rest;
  for (std::size_t index = 0; index < extents.size(); ++index) {
    if (index != axis) rest.push_back(extents[index]);
  }
  return rest;
}

Extents with(Extents extents, i64 last) {
  extents.push_back(last);
  return extents;
}

/// The shape to which the inputs broadcast, and the axis that is summed.
struct DotProblem {
  DotProblem(const detail::FieldData& field, const Layout& a, const Layout& b, int given_axis)
      : shape(broadcast(element_layout("a", a, field.is_wide).shape(),
                        element_layout("b", b, field.is_wide).shape())),
        axis(checked_axis(given_axis, {Type::uint8, shape}, field.list_size(), field.is_wide, "sum")) {}

  [[nodiscard]] Layout result(const detail::FieldData& field, std::optional<Type> dtype) const {
    return result_layout_of(without(shape, axis), field.largest(), field.is_wide, dtype);
  }

  Extents shape;
  std::size_t axis;
};

/// Terms of sums: an array with the result's shape, and the elements from one term to the next.
struct Terms {
  Elements first;
  i64 step;

  /// From term `start` on, as a last axis of parts that start `apart` terms from each other.
  [[nodiscard]] Elements parts(i64 start, i64 count, i64 apart) const {
    const Layout& layout = first.layout;
    return {static_cast<std::byte*>(first.data) + start * step * first.element_bytes(),
            {layout.type(), with(layout.shape(), count), with(layout.strides(), apart * step)},
            first.wide};
  }
};

/// Sums `count` terms a b, or a alone if b is null. A CPU's parts are runs of terms. A GPU's take them by
/// turns, so that neighbouring threads read neighbouring terms.
void sum(const Device& device, const detail::FieldData& field, const Terms& a, const Terms* b, i64 count,
         const Elements& out, const Run& run) {
  const detail::Backend& backend = detail::Access::backend(device);
  const auto sum_parts = [&](i64 start, i64 parts, i64 apart, i64 terms, i64 step, const Elements& to,
                             const Run& own) {
    const std::optional<Elements> second =
        b != nullptr ? std::optional(b->parts(start, parts, apart)) : std::nullopt;
    math::CellJob job = cell_job(
        CellOperation::dot, {a.parts(start, parts, apart), second ? &*second : nullptr}, to, field.is_list);
    job.terms = terms;
    job.term_strides[0] = a.step * step;
    job.term_strides[1] = b != nullptr ? b->step * step : 0;
    run_cells(device, &field, out.element_bytes(), job, own);
  };
  const Parting parting = backend.is_host() ? on_cpu : on_gpu;
  const i64 cells = out.layout.size();
  const i64 parts = std::min(divide_up(parting.parts, cells), count / parting.terms);
  if (parts < 2) return sum_parts(0, 1, 0, count, 1, Terms{out, 0}.parts(0, 1, 0), run);

  // The terms that are left over make one more part. The parts lie along the axis that is denser in the
  // input.
  const i64 each = count / parts;
  const detail::Borrowed memory(backend, cells * (parts + 1) * out.element_bytes(), run.stream);
  const Type type = recipe::word_of(out.element_bytes());
  const bool are_adjacent = std::abs(a.step) == 1;
  Extents strides = Layout(type, out.layout.shape()).strides();
  for (std::size_t axis = 0; axis < strides.size() && are_adjacent; ++axis) strides[axis] *= parts + 1;
  const Terms partial{{memory.data(), {type, out.layout.shape(), strides}, out.wide},
                      are_adjacent ? 1 : cells};
  const bool by_turns = !backend.is_host();
  sum_parts(0, parts, by_turns ? 1 : each, each, by_turns ? parts : 1, partial.parts(0, parts, 1), run);
  const i64 rest = count - parts * each;
  const Run quiet{run.stream};
  if (rest > 0) {
    const auto after = [&](const Terms& terms) {
      return Terms{{terms.parts(parts * each, 1, 0).data, terms.first.layout, out.wide}, terms.step};
    };
    const std::optional<Terms> second = b != nullptr ? std::optional(after(*b)) : std::nullopt;
    sum(device, field, after(a), second ? &*second : nullptr, rest,
        {partial.parts(parts, 1, 0).data, partial.first.layout, out.wide}, quiet);
  }
  sum(device, field, partial, nullptr, parts + (rest > 0 ? 1 : 0), out, quiet);
}

Layout powers_layout_of(const detail::FieldData& field, const Layout& x, i64 n, std::optional<Type> dtype) {
  if (n < 0) fail(ErrorCode::invalid_value, "n is ", n, ", but a number of powers cannot be negative");
  Extents shape = element_layout("x", x, field.is_wide).shape();
  if (field.is_list && shape.empty()) shape.push_back(std::ssize(field.primes));
  check_list(field.list_size(), shape);
  return result_layout_of(with(shape, n), field.largest(), field.is_wide, dtype);
}

}  // namespace

Layout Field::dot_layout(const Layout& a, const Layout& b, int axis) const {
  return DotProblem(*data_, a, b, axis).result(*data_, std::nullopt);
}

void Field::dot(const Device& device, const View<const void>& a, const View<const void>& b, int axis,
                const View<void>& out, const RunOptions& options) const {
  if ((axis == 0 || axis == -1) && cpu::run_short(device, *data_, CellOperation::dot, a, b, out)) return;
  const bool wide = is_wide();
  const DotProblem problem(*data_, a.layout(), b.layout(), axis);
  const Layout result = problem.result(*data_, out.layout().type());
  const View<const void> written = out;
  const std::array inputs{element_operand("a", a, a.layout(), wide),
                          element_operand("b", b, b.layout(), wide)};
  const Operand output = element_operand("out", written, result, wide);
  const Call call{device, inputs, output, Aliasing::none, options};
  if (!call.check()) return;

  const DefaultFloatState float_state;
  call.on_device([&](const Resident& first, const Resident& last, const Resident& to) {
    const auto terms_of = [&](const Resident& array) {
      const Elements all = elements_of(array, wide);
      const Extents strides = broadcast_strides(all.layout, problem.shape.size());
      return Terms{{all.data,
                    {all.layout.type(), without(problem.shape, problem.axis), without(strides, problem.axis)},
                    wide},
                   strides[problem.axis]};
    };
    const Terms second = terms_of(last);
    sum(device, *data_, terms_of(first), &second, problem.shape[problem.axis], elements_of(to, wide),
        {options.stream, nullptr, {&options.progress}});
  });
}

Layout Field::powers_layout(const Layout& x, std::int64_t n) const {
  return powers_layout_of(*data_, x, n, std::nullopt);
}

void Field::powers(const Device& device, const View<const void>& x, std::int64_t n, const View<void>& out,
                   const RunOptions& options) const {
  const bool wide = is_wide();
  const Layout result = powers_layout_of(*data_, x.layout(), n, out.layout().type());
  const View<const void> written = out;
  const Operand input = element_operand("x", x, x.layout(), wide);
  const Operand output = element_operand("out", written, result, wide);
  const Call call{device, {&input, 1}, output, Aliasing::none, options};
  if (!call.check()) return;

  const DefaultFloatState float_state;
  call.on_device([&](const Resident& from, const Resident& /*same*/, const Resident& to) {
    const Elements results = elements_of(to, wide);
    const Elements bases = Terms{elements_of(from, wide), 0}.parts(0, 1, 0);
    run_cells(device, data_.get(), results.element_bytes(),
              cell_job(CellOperation::powers, {bases}, results, data_->is_list, results.layout.rank() - 1),
              {options.stream, nullptr, {&options.progress}});
  });
}

}  // namespace papilio
