// The batch items of a convolution, from the definition of each option.
#include "support/convolution_items.hpp"

#include <variant>

#include "support/convolution_rules.hpp"
#include "support/random.hpp"

namespace papilio::test {

using std::int64_t;

ConvolutionItems::ConvolutionItems(const Array& a, const Array& b, const ConvolutionOptions& options)
    : a_(a, options.subnormals),
      b_(b, options.subnormals),
      type_(options.limbs > 0 ? Type::uint64 : options.dtype.value_or(result_type(a.type(), b.type()))),
      interpolates_(options.nan == NanPolicy::interpolate && !is_exact(a.type(), b.type(), options)),
      correlates_(options.correlate),
      boundary_(options.mode == Mode::valid ? Boundary::zero : options.boundary),
      shape_(a.shape()) {
  if (boundary_ == Boundary::constant)
    fill_ = std::visit([](auto fill) { return Complex(fill); }, options.fill);
  const std::vector<std::size_t> convolved = convolved_axes(options.axes, a.shape().size());
  std::vector<Axis> all;
  for (std::size_t index = 0; index < a.shape().size(); ++index) {
    Axis axis{.a = a.shape()[index], .b = b.shape()[index]};
    axis.a_stride = axis.a == 1 ? 0 : a.layout().strides()[index];
    axis.b_stride = axis.b == 1 ? 0 : b.layout().strides()[index];
    const auto found = std::ranges::find(convolved, index);
    axis.is_summed = std::ranges::any_of(options.sum_axes, [&](int64_t summed) {
      return (summed + a.shape().size()) % a.shape().size() == index;
    });
    if (axis.is_summed) {
      axis.a = axis.b = std::max(axis.a, axis.b);
      axis.keep(Mode::valid);
    } else if (found == convolved.end()) {
      axis.count = axis.a == 1 ? axis.b : axis.a;
    } else {
      options.window.empty() ? axis.keep(options.mode)
                             : axis.keep(options.window.at(found - convolved.begin()));
    }
    shape_[index] = axis.count;
    all.push_back(axis);
  }
  const Layout out(type_, shape_);
  shape_ = {};
  for (std::size_t index = 0; index < a.shape().size(); ++index) {
    all[index].out_stride = out.strides()[index];
    (std::ranges::count(convolved, index) == 0 && !all[index].is_summed ? batch_ : axes_)
        .push_back(all[index]);
    if (!all[index].is_summed) shape_.push_back(all[index].count);
  }
  if (axes_.empty()) axes_.emplace_back();
  for (const Axis& axis : axes_) item_cells_ *= axis.count;
}

void ConvolutionItems::select(int64_t item) {
  a_start_ = b_start_ = out_start_ = 0;
  for (auto axis = batch_.rbegin(); axis != batch_.rend(); item /= axis->count, ++axis) {
    a_start_ += item % axis->count * axis->a_stride;
    b_start_ += item % axis->count * axis->b_stride;
    out_start_ += item % axis->count * axis->out_stride;
  }
}

void ConvolutionItems::sample(int64_t count, const std::function<void(const Sample&)>& visit) const {
  Random random(out_start_);
  Sample cell;
  for (int64_t number = 0; number < std::min(count, item_cells_); ++number) {
    int64_t rest = number;
    if (count < item_cells_)
      rest = number < 2 ? number * (item_cells_ - 1) : random.between(0, item_cells_ - 1);
    cell.index = out_start_;
    for (std::size_t depth = axes_.size(); depth-- > 0; rest /= axes_[depth].count) {
      cell.k[depth] = axes_[depth].first + (rest % axes_[depth].count);
      cell.index += rest % axes_[depth].count * axes_[depth].out_stride;
    }
    visit(cell);
  }
}

ConvolutionItems::Line ConvolutionItems::line() const {
  const auto needed = [&](const Axis& axis) {
    const Range range{axis.first - axis.b + 1, axis.first + axis.count};
    return skips_outside() ? Range{std::max<int64_t>(range.begin, 0), std::min(range.end, axis.a)} : range;
  };
  const auto places_of = [&](auto range_of) {
    Places places;
    walk(
        range_of,
        [&](const Axis& axis, int64_t start, int64_t i) {
          return (start * (needed(axis).end - needed(axis).begin + axis.b - 1)) + i;
        },
        [&](int64_t place) { places.push_back(place); }, 0);
    return places;
  };
  Line line;
  line.a_places =
      places_of([&](const Axis& axis) { return Range{0, needed(axis).end - needed(axis).begin}; });
  line.b_places = places_of([](const Axis& axis) { return Range{0, axis.b}; });
  line.kept = places_of([&](const Axis& axis) {
    return Range{axis.first - needed(axis).begin, axis.first - needed(axis).begin + axis.count};
  });
  walk_a(needed, [&](Complex value) { line.a.push_back(value); });
  walk_b([&](Complex value) { line.b.push_back(value); });
  walk([](const Axis& axis) { return Range{0, axis.count}; },
       [](const Axis& axis, int64_t start, int64_t i) { return start + (i * axis.out_stride); },
       [&](int64_t index) { line.indices.push_back(index); }, out_start_);
  return line;
}

std::vector<ExactSum> ConvolutionItems::Line::part(bool imaginary, bool complexes) const {
  std::vector<ExactSum> result = sums(parts_of(a, false), parts_of(b, imaginary));
  if (!complexes) return result;
  Sequence signed_part = parts_of(a, true);
  for (Real& value : signed_part) value = imaginary ? value : -value;
  const std::vector<ExactSum> others = sums(signed_part, parts_of(b, !imaginary));
  for (std::size_t index = 0; index < result.size(); ++index) result[index] += others[index];
  return result;
}

}  // namespace papilio::test
