// The distributed cyclic convolution.
#include "mpi/cyclic.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace papilio::mpi {
namespace {

/// A CPU transposes columns of this many points into lines before it transforms them.
constexpr i64 min_transposed_points = 1024;

Extents with_last(const Extents& values, std::size_t axis) {
  Extents moved = values;
  for (; axis + 1 < values.size(); ++axis) std::swap(moved[axis], moved[axis + 1]);
  return moved;
}

/// The same cells, with this axis moved to the end.
View<void> with_last(const View<void>& view, std::size_t axis) {
  const Layout& layout = view.layout();
  return {view.data(),
          {layout.type(), with_last(layout.shape(), axis), with_last(layout.strides(), axis)},
          view.device()};
}

}  // namespace

Type Cyclic::spectrum_type_of(Type type) {
  return type == Type::float32 ? Type::complex64 : type == Type::float64 ? Type::complex128 : type;
}

Cyclic::Cyclic(Runner& runner, Type type, const Extents& lengths, std::span<const Stage> stages)
    : runner_(runner),
      type_(type),
      spectrum_type_(spectrum_type_of(type)),
      inner_(filled(lengths.size(), 0)) {
  Extents shape = lengths;
  for (const Stage& stage : stages) {
    const std::size_t axis = stage.first;
    if (stage.is_long) {
      for (Step& later : steps_) later = {later.axes << 1, later.first + 1, later.twiddles};
    }
    steps_.push_back({stage.axes, axis});
    if (!stage.is_long) continue;
    shape = inserted(shape, axis, outer_factor(lengths[axis]));
    inner_[axis] = shape[axis + 1] /= shape[axis];
    steps_.push_back({only(axis + 1), axis + 1, lengths[axis]});
  }
  points_ = terms_ = whole(shape);
  if (type_ != spectrum_type_) terms_.shape[steps_[0].first] = shape[steps_[0].first] / 2 + 1;
}

i64 Cyclic::fast_length(Type type, i64 min_length) {
  if (type == Type::uint64 || min_length == 1) return power_of_two(log2_up(min_length));
  // A multiple of 16 fills whole vectors, which makes up for a few more points.
  const i64 multiple = min_length > 256 ? 16 : 2;
  return multiple * next_fast_len(divide_up(min_length, multiple), true);
}

i64 Cyclic::item_bytes(std::size_t step) const {
  return cells_of(terms_.shape, steps_[step].axes) * bytes_of(spectrum_type_);
}

double Cyclic::bytes(const std::array<Extents, 3>& extents) const {
  const double share =
      static_cast<double>(cells_of(terms_) * bytes_of(spectrum_type_)) / runner_.group().size();
  double item = 0;
  for (std::size_t step = 0; step < steps_.size(); ++step)
    item = std::max(item, static_cast<double>(item_bytes(step)));
  const double chunk = std::max(
      {item, std::min(share, static_cast<double>(runner_.chunk_bytes())), std::min(8 * item, share / 16)});
  // The middle pass holds both inputs and its result, which lack the padding of its own axes. If its axis is
  // half of a long one, the result overwrites a's spectrum, which then has the same cells.
  const Step& middle = steps_.back();
  double arrays = steps_.size() == 2 && middle.twiddles > 0 ? 2 : 3;
  if (steps_.size() == 2 && middle.twiddles == 0) {
    arrays = 0;
    for (const Extents& shape : extents)
      arrays += std::min(1.0, static_cast<double>(cells_of(shape, middle.axes)) /
                                  static_cast<double>(cells_of(points_.shape, middle.axes)));
  }
  // A share may be 15% over the mean. The 9 chunks are two for each source and for the result, two of
  // scratch, and one for a local plan's workspace.
  return arrays * 1.15 * share + 3 * item + 9 * chunk + static_cast<double>(runner_.mail_bytes());
}

Array Cyclic::with_splits(Array array) const {
  for (std::size_t axis = inner_.size(); axis-- > 0;) {
    if (inner_[axis] > 0) array = split(array, axis, inner_[axis]);
  }
  return array;
}

Cyclic::Work Cyclic::work_of(std::size_t step, const Box& from, bool inverse,
                             const std::optional<Field>& field, bool keeps_lines) const {
  const auto& [axes, first, twiddles] = steps_[step];
  const Layout layout(inverse ? spectrum_type_ : type_before(step),
                      keeps_lines ? with_last(from.shape, first) : from.shape);
  std::vector<Transform> transforms;
  Hook twiddle;
  if (field) {
    NttOptions options{.field = *field, .out_order = Order::bitrev, .dtype = Type::uint64};
    for (const i64 axis : list_of(axes)) {
      options.axis = static_cast<int>(axis);
      transforms.push_back(local_transform<papilio::NttPlan>(runner_, layout, options, inverse));
    }
    if (twiddles > 0) {
      options.axis = static_cast<int>(first) - 1;
      options.root = {field->root_of_unity(twiddles)};
      twiddle = modular_twiddles(runner_, options, points_.shape[first - 1], inverse);
    }
  } else {
    // The first axis of a stage is the last of its list, and so the real one.
    FftOptions options{.axes = list_of(axes)};
    for (const i64 axis : options.axes) options.shape.push_back(points_.shape[axis]);
    if (keeps_lines) options.axes = {-1};
    if (type_before(step) != spectrum_type_)
      options.kind = inverse ? FftKind::real_output : FftKind::real_input;
    transforms.push_back(local_transform<papilio::FftPlan>(runner_, layout, options, inverse));
    if (twiddles > 0) twiddle = complex_twiddles(runner_, first - 1, twiddles, inverse);
  }
  return [=, first = first](const Box& box, const View<void>& in, const View<void>& out) {
    if (keeps_lines)
      return inverse ? transforms[0](in, with_last(out, first)) : transforms[0](with_last(in, first), out);
    if (twiddle && !inverse) twiddle(box, in);
    for (const Transform& transform : transforms) transform(&transform == transforms.data() ? in : out, out);
    if (twiddle && inverse) twiddle(box, out);
  };
}

Source Cyclic::source_of(std::size_t step, const Array& array, const Operand& operand, bool in_field) const {
  const auto& [axes, first, twiddles] = steps_[step];
  // A local FFT pads with zeros by itself, as it first loads its lines.
  const bool is_padded =
      in_field || twiddles > 0 || (step == 0 && (operand.hook || operand.fill.bytes != Cell().bytes));
  const Need need =
      lines_of(axes, is_padded ? points_ : overlap(array.bounds, spliced(array.bounds, axes, points_)));
  if (step > 0) return {.array = array, .need = need, .is_changed = twiddles > 0};
  return {array, need, type_, operand.convert, operand.fill, static_cast<bool>(operand.hook)};
}

Array Cyclic::spectrum_of(const Operand& input, const std::optional<Field>& field) const {
  Array array = with_splits(input.array);
  for (std::size_t step = 0; step + 1 < steps_.size(); ++step) {
    const Axes axes = steps_[step].axes;
    const Box bounds = spliced(array.bounds, axes, terms_);
    DistributedPass pass =
        runner_.pass_of(concat("transform of an input on axes ", list_of(axes)),
                        source_of(step, array, input, field.has_value()), spectrum_type_, bounds, axes);
    pass.prepare = [&](const Box& chunk) -> Task {
      return [&, chunk, work = work_of(step, pass.sources[0].need(chunk), false, field)](
                 auto in, const View<void>& out) {
        if (step == 0 && input.hook) input.hook(spliced(chunk, axes, points_), in[0]);
        work(chunk, in[0], out);
      };
    };

    array = runner_.hold(spectrum_type_, bounds, pass.chunks.parts);
    runner_.run(pass, array);
  }
  return array;
}

Task Cyclic::middle_task(const Box& chunk, std::span<const Source> sources,
                         const std::array<const Operand*, 2>& inputs,
                         const std::optional<Field>& field) const {
  const std::size_t step = steps_.size() - 1;
  const auto& [axes, first, twiddles] = steps_[step];
  // The spectra are only multiplied, so they stay in lines, which saves three of six transpositions.
  const bool keeps_lines = !field && runner_.device().is_cpu() && axes.count() == 1 && twiddles == 0 &&
                           points_.shape[first] >= min_transposed_points;
  const Box terms = spliced(chunk, axes, terms_);
  const std::array forth{work_of(step, sources[0].need(chunk), false, field, keeps_lines),
                         work_of(step, sources[1].need(chunk), false, field, keeps_lines)};
  const Work back = work_of(step, terms, true, field, keeps_lines);
  const Box all = whole(keeps_lines ? with_last(terms.shape, first) : terms.shape);
  const std::array spectra{runner_.scratch(0, spectrum_type_, all.shape),
                           runner_.scratch(1, spectrum_type_, all.shape)};
  return [=, this](auto in, const View<void>& out) {
    for (const int index : {0, 1}) {
      if (step == 0 && inputs[index]->hook) inputs[index]->hook(chunk, in[index]);
      forth[index](chunk, in[index], spectra[index]);
    }
    if (field) {
      field->mul(runner_.device(), spectra[0], spectra[1], spectra[0], {.stream = runner_.cells().stream()});
    } else {
      runner_.cells().multiply({piece_of(spectra[0], all), spectrum_type_}, piece_of(spectra[1], all));
    }
    back(chunk, spectra[0], out);
  };
}

void Cyclic::run(const Operand& a, const Operand& b, const Operand& result,
                 const std::optional<Field>& field) const {
  const Array target = with_splits(result.array);
  Array array = spectrum_of(a, field);
  for (std::size_t step = steps_.size(); step-- > 0;) {
    const bool is_middle = step + 1 == steps_.size();
    const Axes axes = steps_[step].axes;
    const Box box = spliced(array.bounds, axes, points_);
    DistributedPass pass{
        concat(is_middle ? "transforms, product and inverse" : "inverse", " on axes ", list_of(axes)),
        {{array, lines_of(axes, terms_)}},
        type_before(step),
        runner_.chunks_of(box, axes, item_bytes(step), {&array, step == 0 ? &target : nullptr}, is_middle),
        {},
        step == 0 ? result.convert : Convert()};
    if (is_middle)
      pass.sources = {source_of(step, array, a, field.has_value()),
                      source_of(step, spectrum_of(b, field), b, field.has_value())};
    pass.prepare = [&](const Box& chunk) -> Task {
      const Task middle = is_middle ? middle_task(chunk, pass.sources, {&a, &b}, field) : Task();
      const Work back = is_middle ? Work() : work_of(step, spliced(chunk, axes, terms_), true, field);
      return [&, chunk, middle, back](auto in, const View<void>& out) {
        middle ? middle(in, out) : back(chunk, in[0], out);
        if (step == 0 && result.hook) result.hook(chunk, out);
      };
    };
    // If a's spectrum has the cells that this pass writes, the pass overwrites it, which saves an array.
    const Box bounds = spliced(box, axes, target.bounds);
    if (step == 0) {
      array = target;
    } else if (!is_middle || bounds != array.bounds) {
      array = runner_.hold(spectrum_type_, bounds, pass.chunks.parts);
    }
    runner_.run(pass, array);
  }
}

}  // namespace papilio::mpi
