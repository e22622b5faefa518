// Distributed FFTs. A stage is one pass. A long axis takes two by the six-step split, or Bluestein's
// convolution.
#include <algorithm>
#include <tuple>

#include "base/fail.hpp"
#include "fft/problem.hpp"
#include "mpi/cyclic.hpp"

namespace papilio::mpi {
namespace {

/// If n2 is more than this many times n1, and is itself too long for a rank, the axis takes Bluestein's
/// chirp.
constexpr i64 max_aspect = 16;
/// The work of a chirp grows with the number of parts that it is cut into.
constexpr int max_chirp_parts = 8;

/// One direction of one transform.
struct Fourier {
  Runner& runner;
  /// The options with every axis listed, none of them negative, and with a length for each.
  const FftOptions& options;
  Type complex;
  bool inverse;

  [[nodiscard]] std::size_t real_axis() const { return options.axes[options.axes.size() - 1]; }
  [[nodiscard]] FftKind kind_on(Axes axes) const {
    return axes[real_axis()] ? options.kind : FftKind::complex;
  }
  [[nodiscard]] i64 length_of(std::size_t axis) const {
    return options.shape[std::ranges::find(options.axes, axis) - options.axes.begin()];
  }

  /// A pass of local transforms, to the cells of `bounds`.
  [[nodiscard]] DistributedPass pass_of(const Source& source, const FftOptions& local, Type type,
                                        const Box& bounds, const Array* target,
                                        const Hook& before = {}) const {
    Axes axes;
    for (const i64 axis : local.axes) axes.set(axis);
    DistributedPass pass =
        runner.pass_of(concat("FFT on axes ", local.axes), source, type, bounds, axes, target);
    pass.prepare = [this, local, before, need = source.need, from = source.chunk_type()](const Box& chunk) {
      const Box box = need(chunk);
      return [box, before,
              transform = local_transform<papilio::FftPlan>(runner, {from, box.shape}, local, inverse)](
                 auto in, const View<void>& out) {
        if (before) before(box, in[0]);
        transform(in[0], out);
      };
    };
    pass.sources[0].is_changed = static_cast<bool>(before);
    pass.streams_columns = true;
    pass.may_work_in_place = source.chunk_type() == type && source.need(bounds) == bounds;
    return pass;
  }

  /// By Hermitian symmetry, a real output is twice the real part of the transform of half a spectrum, once
  /// terms 0 and n / 2 have been halved.
  [[nodiscard]] double weight_of(std::size_t axis, i64 term) const {
    return kind_on(only(axis)) == FftKind::real_output && (term == 0 || 2 * term == length_of(axis)) ? 0.5
                                                                                                     : 1;
  }
  [[nodiscard]] Convert to_complex(const Array& x) const { return scaled(x.type, complex); }
  [[nodiscard]] Convert from_complex(const Array& y) const {
    return y.type == complex ? Convert() : scaled(complex, y.type, {.factor = 2});
  }

  void six_steps(const Array& x, std::size_t axis, const Array& y) const {
    const i64 length = length_of(axis);
    const i64 outer = outer_factor(length);
    const i64 inner = length / outer;
    const Array columns = split(x, axis, inner);
    Box bounds = columns.bounds;
    bounds.shape[axis] = outer;
    const auto along = [&](std::size_t half) {
      return FftOptions{.axes = {static_cast<i64>(half)}, .norm = options.norm};
    };

    Source source{columns, lines_of(only(axis), bounds)};
    Hook weigh;
    if (y.type != complex) {
      source.type = complex;
      source.convert = to_complex(x);
      weigh = multiplied(runner, axis, [&](i64 i, i64 j, std::span<Factor> factors) {
        for (Factor& factor : factors) factor = weight_of(axis, i * inner + j++);
      });
    }
    const DistributedPass first = pass_of(source, along(axis), complex, bounds, nullptr, weigh);
    const Array between = runner.hold(complex, bounds, first.chunks.parts);
    runner.run(first, between);

    const Array rows = swapped(split(y, axis, outer), axis);
    DistributedPass second = pass_of({between, lines_of(only(axis + 1), bounds)}, along(axis + 1), complex,
                                     bounds, &rows, complex_twiddles(runner, axis, length, inverse));
    second.deliver = from_complex(y);
    runner.run(second, rows);
  }

  /// The cyclic convolution that takes `points` points to `terms` terms on one axis of `box`.
  [[nodiscard]] Cyclic cyclic_for(const Box& box, std::size_t axis, i64 points, i64 terms) const {
    Extents lengths = box.shape;
    lengths[axis] = Cyclic::fast_length(complex, points + terms - 1);
    return {runner, complex, lengths, std::array{Stage{only(axis), axis, true}}};
  }

  /// Bluestein's algorithm: with h(j) = w^(j^2 / 2), w^(j k) is h(j) h(k) / h(k - j), so the transform is a
  /// convolution with 1 / h. This adds the part from the points x, which start at `first_point`, to the terms
  /// y, which start at `first_term`.
  void add_chirp(const Array& x, i64 first_point, std::size_t axis, const Array& y, i64 first_term) const {
    const i64 length = length_of(axis);
    const i64 points = x.bounds.shape[axis];
    const i64 terms = y.bounds.shape[axis];
    const Cyclic cyclic = cyclic_for(x.bounds, axis, points, terms);
    Extents lengths = x.bounds.shape;
    const i64 padded = lengths[axis] = Cyclic::fast_length(complex, points + terms - 1);
    const auto root = roots_of(runner, 2 * length, inverse);
    const auto h = [&](i64 j) {
      return root(static_cast<i64>(static_cast<__int128>(j) * j % static_cast<__int128>(2 * length)));
    };
    const auto times = [&](auto factor_of) {
      return multiplied(runner, axis, [&cyclic, axis, factor_of](i64 i, i64 j, std::span<Factor> factors) {
        for (Factor& factor : factors) factor = factor_of(i * cyclic.inner(axis) + j++);
      });
    };
    const auto n = static_cast<double>(length);
    const double scale = options.norm == Norm::ortho                   ? 1 / std::sqrt(n)
                         : (options.norm == Norm::backward) == inverse ? 1 / n
                                                                       : 1;
    const auto weight = [&](i64 j) { return weight_of(axis, j) * h(j); };
    const Cyclic::Operand signal{
        x, to_complex(x), {}, times([&](i64 j) { return j < points ? weight(first_point + j) : 0; })};
    // No rank holds the second input. Its cells are filled with 1, which the hook turns into the chirp.
    const Array unheld{{listed({}, whole(lengths))}, complex, whole(lengths), {}, true};
    const Cyclic::Operand kernel{
        unheld, {}, complex == Type::complex64 ? Cell::of(1.0F) : Cell::of(1.0), times([&](i64 j) {
          const i64 distance = j < terms ? j : j - padded;
          return distance > -points ? conj(h(first_term - first_point + distance)) : 0;
        })};
    cyclic.run(signal, kernel,
               {y,
                first_point == 0 ? from_complex(y) : added(complex, y.type, y.type == complex ? 1 : 2),
                {},
                times([&](i64 k) { return k < terms ? scale * h(first_term + k) : 0; })});
  }

  /// A real or narrow array is small beside its chirp, which must then go in parts to fit the memory. A
  /// transform that may be in place is never cut, and always has room.
  void chirp(const Array& x, std::size_t axis, const Array& y) const {
    const i64 points = x.bounds.shape[axis];
    const i64 terms = y.bounds.shape[axis];
    // The factors of one chunk need room too.
    double room = runner.allowed_bytes() - static_cast<double>(runner.chunk_bytes());
    for (const Array* const array : {&x, &y}) {
      if (!array->is_callers)
        room -= static_cast<double>(cells_of(array->bounds) * bytes_of(complex)) / runner.group().size();
    }
    const bool may_be_in_place = x.is_callers && y.is_callers && x.type == y.type && points == terms;
    i64 step = std::max(points, terms);
    for (int parts = 2; !may_be_in_place && parts <= max_chirp_parts; ++parts) {
      if (cyclic_for(x.bounds, axis, std::min(step, points), std::min(step, terms)).bytes({}) <= room) break;
      step = divide_up(std::max(points, terms), parts);
    }
    for (i64 term = 0; term < terms; term += step) {
      for (i64 point = 0; point < std::max<i64>(points, 1); point += step) {
        add_chirp(shifted(x, axis, point, std::clamp<i64>(points - point, 1, step)), point, axis,
                  shifted(y, axis, term, std::min(step, terms - term)), term);
      }
    }
  }

  /// The order of the axes that saves exchanges: first those that the input has whole, and last those that
  /// the output has whole. The axis of a real input comes first, and that of a real output last.
  [[nodiscard]] std::vector<std::size_t> order_of(const Array& in, const Array& out) const {
    const auto cut_axes = [&](const Array& array) {
      Extents cuts = filled(array.bounds.shape.size(), 0);
      for (std::size_t axis = 0; axis < cuts.size() && cells_of(array.own.box) > 0; ++axis)
        cuts[axis] = array.own.box.shape[axis] < array.bounds.shape[axis] ? 1 : 0;
      return runner.group().greatest(cuts);
    };
    const Extents in_cuts = cut_axes(in);
    const Extents out_cuts = cut_axes(out);
    std::vector<std::size_t> order(options.axes.begin(), options.axes.end());
    std::ranges::sort(order, {}, [&](std::size_t axis) {
      const FftKind kind = kind_on(only(axis));
      return std::tuple(kind != FftKind::real_input, kind == FftKind::real_output, in_cuts[axis],
                        -out_cuts[axis], max_rank - axis);
    });
    return order;
  }

  void run(Array x, const Array& out) const {
    const std::vector<std::size_t> order = order_of(x, out);
    Extents lengths = out.bounds.shape;
    Axes all;
    for (const std::size_t axis : order) {
      all.set(axis);
      lengths[axis] = length_of(axis);
      const i64 used = kind_on(only(axis)) == FftKind::real_output ? lengths[axis] / 2 + 1 : lengths[axis];
      x.bounds.shape[axis] = std::min(x.bounds.shape[axis], used);
    }
    const auto has_room = [&](std::size_t axis) {
      const bool is_halved = kind_on(only(axis)) != FftKind::complex && lengths[axis] % 2 == 0;
      return local_bytes(lengths[axis] / (is_halved ? 2 : 1), bytes_of(complex)) <=
             runner.allowed_bytes() / 2;
    };
    const std::vector<Stage> stages = spreads(runner, lengths, all) && std::ranges::all_of(order, has_room)
                                          ? std::vector{Stage{all}}
                                          : stages_of(runner, lengths, bytes_of(complex), order);
    for (const Stage& stage : stages) {
      const bool is_last = &stage == &stages.back();
      const Box bounds = spliced(x.bounds, stage.axes, out.bounds);
      if (stage.is_long) {
        const Array y = is_last ? out : runner.hold(complex, bounds, runner.divide(bounds, {}, {}));
        const i64 outer = outer_factor(lengths[stage.first]);
        const i64 inner = lengths[stage.first] / outer;
        const bool splits = inner <= max_aspect * outer ||
                            !is_long(runner, inner, bytes_of(complex), cells_of(whole(lengths)) / inner);
        splits ? six_steps(x, stage.first, y) : chirp(x, stage.first, y);
        x = y;
        continue;
      }
      FftOptions local{.kind = kind_on(stage.axes), .norm = options.norm};
      for (const i64 axis : options.axes) {
        if (!stage.axes[axis]) continue;
        local.axes.push_back(axis);
        local.shape.push_back(lengths[axis]);
      }
      const DistributedPass pass = pass_of({x, lines_of(stage.axes, x.bounds)}, local,
                                           is_last ? out.type : complex, bounds, is_last ? &out : nullptr);
      x = is_last ? out : runner.hold(complex, bounds, pass.chunks.parts);
      runner.run(pass, x);
    }
  }
};

}  // namespace

DistributedOperation fft_operation(const Layout& in, const FftOptions& options) {
  const FftProblem fft(in, options);
  if (std::ranges::any_of(fft.options.kinds, is_trig))
    fail(ErrorCode::invalid_value,
         "a distributed plan has no cosine or sine transforms; use a Fourier transform");
  const auto algorithm = [fft](Runner& runner, std::span<const Array> inputs, const Array& out,
                               bool inverse) {
    Fourier{runner, fft.options, fft.complex, inverse}.run(inputs[0], out);
  };
  return {fft.result, false, algorithm, options.directions, true};
}

}  // namespace papilio::mpi
