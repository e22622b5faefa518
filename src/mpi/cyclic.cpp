// The distributed cyclic convolution.
#include "mpi/cyclic.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace papilio::mpi {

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

double Cyclic::bytes(int arrays) const {
  const double share =
      static_cast<double>(cells_of(terms_) * bytes_of(spectrum_type_)) / runner_.group().size();
  double item = 0;
  for (std::size_t step = 0; step < steps_.size(); ++step)
    item = std::max(item, static_cast<double>(item_bytes(step)));
  const double chunk = std::max(
      {item, std::min(share, static_cast<double>(runner_.chunk_bytes())), std::min(8 * item, share / 16)});
  // A share may be 15% over the mean. The 9 chunks are two for each source and for the result, two of
  // scratch, and one for a local plan's workspace.
  return arrays * (1.15 * share + item) + 9 * chunk + static_cast<double>(runner_.mail_bytes());
}

Array Cyclic::with_splits(Array array) const {
  for (std::size_t axis = inner_.size(); axis-- > 0;) {
    if (inner_[axis] > 0) array = split(array, axis, inner_[axis]);
  }
  return array;
}

Cyclic::Work Cyclic::work_of(std::size_t step, const Box& chunk, bool inverse,
                             const std::optional<Field>& field) const {
  const auto& [axes, first, twiddles] = steps_[step];
  const Layout layout(inverse ? spectrum_type_ : type_before(step),
                      spliced(chunk, axes, inverse ? terms_ : points_).shape);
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
    if (type_before(step) != spectrum_type_)
      options.kind = inverse ? FftKind::real_output : FftKind::real_input;
    transforms.push_back(local_transform<papilio::FftPlan>(runner_, layout, options, inverse));
    if (twiddles > 0) twiddle = complex_twiddles(runner_, first - 1, twiddles, inverse);
  }
  return [=](const Box& box, const View<void>& in, const View<void>& out) {
    if (twiddle && !inverse) twiddle(box, in);
    for (const Transform& transform : transforms) transform(&transform == transforms.data() ? in : out, out);
    if (twiddle && inverse) twiddle(box, out);
  };
}

Source Cyclic::source_of(std::size_t step, const Array& array, const Operand& operand) const {
  const Need need = lines_of(steps_[step].axes, points_);
  if (step > 0) return {.array = array, .need = need, .is_changed = steps_[step].twiddles > 0};
  return {array, need, type_, operand.convert, operand.fill, static_cast<bool>(operand.hook)};
}

Array Cyclic::spectrum_of(const Operand& input, const std::optional<Field>& field) const {
  Array array = with_splits(input.array);
  for (std::size_t step = 0; step + 1 < steps_.size(); ++step) {
    const Axes axes = steps_[step].axes;
    const Box bounds = spliced(array.bounds, axes, terms_);
    DistributedPass pass = runner_.pass_of(concat("transform of an input on axes ", list_of(axes)),
                                           source_of(step, array, input), spectrum_type_, bounds, axes);
    pass.prepare = [&](const Box& chunk) -> Task {
      return [&, chunk, work = work_of(step, chunk, false, field)](auto in, const View<void>& out) {
        if (step == 0 && input.hook) input.hook(spliced(chunk, axes, points_), in[0]);
        work(chunk, in[0], out);
      };
    };

    array = runner_.hold(spectrum_type_, bounds, pass.chunks.parts);
    runner_.run(pass, array);
  }
  return array;
}

void Cyclic::multiply(const View<void>& product, const View<void>& factor, const std::optional<Field>& field) const {
  if (field) return field->mul(runner_.device(), product, factor, product, {.stream = runner_.cells().stream()});
  const Box all = whole(product.shape());
  runner_.cells().multiply({piece_of(product, all), spectrum_type_}, piece_of(factor, all));
}

void Cyclic::run(const Operand& a, const Operand& b, const Operand& result,
                 const std::optional<Field>& field) const {
  const Array target = with_splits(result.array);
  Array array = spectrum_of(a, field);
  for (std::size_t step = steps_.size(); step-- > 0;) {
    const bool is_middle = step + 1 == steps_.size();
    const Axes axes = steps_[step].axes;
    const auto prepare = [&](const Box& chunk) -> Task {
      const Work back = work_of(step, chunk, true, field);
      const Work forth = is_middle ? work_of(step, chunk, false, field) : Work();
      const Extents shape = spliced(chunk, axes, terms_).shape;
      const auto spectrum = [this, shape](int index) {
        return runner_.scratch(index, spectrum_type_, shape);
      };
      for (int index = 0; index < (is_middle ? 2 : 0); ++index) spectrum(index);
      return [&, chunk, back, forth, spectrum](auto in, const View<void>& out) {
        for (int index = 0; index < (is_middle ? 2 : 0); ++index) {
          const Hook& hook = (index == 0 ? a : b).hook;
          if (step == 0 && hook) hook(chunk, in[index]);
          forth(chunk, in[index], spectrum(index));
        }
        if (is_middle) multiply(spectrum(0), spectrum(1), field);
        back(chunk, is_middle ? spectrum(0) : in[0], out);
        if (step == 0 && result.hook) result.hook(chunk, out);
      };
    };
    const Box box = spliced(array.bounds, axes, points_);
    DistributedPass pass{
        concat(is_middle ? "transforms, product and inverse" : "inverse", " on axes ", list_of(axes)),
        {{array, lines_of(axes, terms_)}},
        type_before(step),
        runner_.chunks_of(box, axes, item_bytes(step), {&array, step == 0 ? &target : nullptr}),
        prepare,
        step == 0 ? result.convert : Convert()};
    if (is_middle) pass.sources = {source_of(step, array, a), source_of(step, spectrum_of(b, field), b)};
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
