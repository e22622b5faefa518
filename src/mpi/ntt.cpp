// Distributed number-theoretic transforms and extensions: one pass over a batch, or the split of a long axis.
#include <utility>

#include "base/fail.hpp"
#include "mpi/stages.hpp"
#include "mpi/twiddles.hpp"
#include "ntt/elements.hpp"
#include "ntt/field.hpp"
#include "ntt/problem.hpp"
#include "runtime/access.hpp"

namespace papilio::mpi {
namespace {

using papilio::detail::Access;

/// The problem as the options of a plain cyclic transform, with a root and a shift for each prime.
NttOptions settled(const NttOptions& given, const NttProblem& problem) {
  NttOptions options{.field = given.field,
                     .axis = static_cast<int>(problem.axis),
                     .in_order = given.in_order,
                     .out_order = given.out_order,
                     .method = given.method,
                     .dtype = problem.result.type()};
  for (const recipe::Prime& prime : problem.primes) {
    options.root.push_back(prime.root);
    options.shift.push_back(prime.shift);
  }
  return options;
}

/// The options with each root and each shift raised to these powers.
NttOptions raised(NttOptions options, i64 root_power, i64 shift_power) {
  for (std::size_t index = 0; index < options.root.size(); ++index) {
    const Modular& modular = Access::data(options.field).primes[index].modular;
    options.root[index] = modular.power(options.root[index], root_power);
    options.shift[index] = modular.power(options.shift[index], shift_power);
  }
  return options;
}

/// The options for one chunk. A list of primes has one for each row, so a chunk takes those of its own rows.
NttOptions for_chunk(Runner& runner, NttOptions options, const Box& chunk) {
  if (options.field.list_size() == 0) return options;
  const auto rows = [&](const auto& all) {
    return std::vector(all.begin() + chunk.begin[0], all.begin() + chunk.begin[0] + chunk.shape[0]);
  };
  options.field = *runner.plans().get(PlanKey("rows of a list", chunk.begin[0], chunk.shape[0]), [&] {
    papilio::detail::FieldData part = Access::data(options.field);
    part.primes = rows(part.primes);
    part.name = concat(part.short_name(), " from row ", chunk.begin[0]);
    return Access::field(std::make_shared<const papilio::detail::FieldData>(std::move(part)));
  });
  options.root = rows(options.root);
  options.shift = rows(options.shift);
  return options;
}

Axes line_axes(const NttOptions& options, const Box& box) {
  return only(options.axis) | (options.field.is_wide() ? only(box.shape.size() - 1) : Axes());
}

bool is_one_pass(const Runner& runner, const NttOptions& options, const Array& out) {
  const Axes axes = line_axes(options, out.bounds);
  const Extents& shape = out.bounds.shape;
  return spreads(runner, shape, axes) ||
         !is_long(runner, cells_of(shape, axes), bytes_of(out.type), cells_of(shape, ~axes));
}

/// A pass along the options' axis, from the cells that `from` has there to those of `bounds`.
DistributedPass pass_of(Runner& runner, const char* name, const NttOptions& options, const Array& in,
                        const Box& from, const Box& bounds, const Array* target) {
  const Axes axes = line_axes(options, bounds);
  return runner.pass_of(concat(name, " on axis ", options.axis), {in, lines_of(axes, from)},
                        options.dtype.value(), bounds, axes, target);
}

/// `in` may be shorter than `out`, and zeros then follow it.
void transform(Runner& runner, const NttOptions& options, const Array& in, const Array& out, bool inverse) {
  const auto pass_along = [&](const NttOptions& local, const Array& x, const Box& bounds, const Array* target,
                              i64 outer) {
    DistributedPass pass = pass_of(runner, "NTT", local, x, bounds, bounds, target);
    pass.sources[0].is_changed = outer > 0 && !inverse;
    // Columns in place would take a trip of their own for their bit reversal.
    pass.may_work_in_place = x.type == local.dtype && std::ssize(bounds.shape) == local.axis + 1;
    pass.prepare = [&runner, &options, local, outer, inverse, type = x.type](const Box& chunk) -> Task {
      const Transform transform = local_transform<papilio::NttPlan>(runner, {type, chunk.shape},
                                                                    for_chunk(runner, local, chunk), inverse);
      const Hook twiddle =
          outer > 0 ? modular_twiddles(runner, for_chunk(runner, options, chunk), outer, inverse) : Hook();
      return [=](auto from, const View<void>& to) {
        if (twiddle && !inverse) twiddle(chunk, from[0]);
        transform(from[0], to);
        if (twiddle && inverse) twiddle(chunk, to);
      };
    };
    return pass;
  };
  if (is_one_pass(runner, options, out)) return runner.run(pass_along(options, in, out.bounds, &out, 0), out);

  // The six-step split. Reversing the bits of j1 n2 + j2 reverses those of j1 and of j2, and exchanges the
  // two. So the matrix of coefficients lies transposed if it is in bit-reversed order. That of the values,
  // with k = k1 + n1 k2, lies transposed if it is in natural order.
  const auto axis = static_cast<std::size_t>(options.axis);
  const i64 outer = outer_factor(out.bounds.shape[axis]);
  const i64 inner = out.bounds.shape[axis] / outer;
  const auto matrix_of = [&](const Array& array, bool has_values) {
    const bool is_transposed =
        has_values ? options.out_order == Order::natural : options.in_order == Order::bitrev;
    return is_transposed ? swapped(split(array, axis, outer), axis) : split(array, axis, inner);
  };
  const NttOptions columns = raised(options, inner, inner);
  NttOptions rows = raised(options, outer, 1);
  ++rows.axis;
  const Array x = matrix_of(in, inverse);
  const Array y = matrix_of(out, !inverse);
  const DistributedPass first =
      pass_along(inverse ? rows : columns, x, y.bounds, nullptr, inverse ? outer : 0);
  const Array between = runner.hold(out.type, y.bounds, first.chunks.parts);
  runner.run(first, between);
  runner.run(pass_along(inverse ? columns : rows, between, y.bounds, &y, inverse ? 0 : outer), y);
}

void extend(Runner& runner, const NttOptions& options, i64 blowup, Coefficients use, const Array& in,
            const Array& out) {
  if (is_one_pass(runner, options, out)) {
    DistributedPass pass = pass_of(runner, "LDE", options, in, in.bounds, out.bounds, &out);
    pass.prepare = [&](const Box& chunk) -> Task {
      const NttOptions own = for_chunk(runner, options, chunk);
      const Layout layout(in.type, pass.sources[0].need(chunk).shape);
      const auto plan = runner.plans().get(PlanKey("LDE", layout.shape(), own), [&] {
        return papilio::LdePlan(
            runner.device(), layout, blowup,
            {own.field, own.axis, own.root, own.shift, own.in_order, own.out_order, own.dtype, use});
      });
      const RunOptions run = runner.local_options(plan->workspace_bytes());
      return [=](auto from, const View<void>& to) { plan->run(from[0], to, run); };
    };
    return runner.run(pass, out);
  }
  const bool is_given = use == Coefficients::given;
  if (is_given && options.in_order == Order::natural) return transform(runner, options, in, out, false);

  const auto hold = [&] { return runner.hold(out.type, in.bounds, runner.divide(in.bounds, {}, {&in})); };
  NttOptions down = raised(options, blowup, 0);
  down.out_order = std::exchange(down.in_order, Order::natural);
  NttOptions up = options;
  up.in_order = Order::natural;
  const Array coefficients = hold();
  if (is_given) {
    // Zeros can follow only coefficients in natural order. A transform and its inverse put them in that.
    NttOptions from_reversed = down;
    from_reversed.in_order = Order::bitrev;
    const Array values = hold();
    transform(runner, from_reversed, in, values, false);
    transform(runner, down, values, coefficients, true);
  } else {
    transform(runner, down, in, coefficients, true);
  }
  transform(runner, up, coefficients, out, false);
}

}  // namespace

DistributedOperation ntt_operation(const Layout& in, const NttOptions& options) {
  const NttProblem problem(in, options);
  const NttOptions plain = settled(options, problem);
  const auto algorithm = [plain](Runner& runner, std::span<const Array> inputs, const Array& out,
                                 bool inverse) { transform(runner, plain, inputs[0], out, inverse); };
  return {problem.result, options.field.is_wide(), algorithm, options.directions, true};
}

DistributedOperation lde_operation(const Layout& in, i64 blowup, const LdeOptions& options) {
  if (options.coefficients == Coefficients::written) {
    fail(ErrorCode::invalid_value,
         "a distributed extension cannot write its coefficients; take an inverse NTT, and extend its result "
         "with the coefficients given");
  }
  const NttProblem problem(in, blowup, options);
  const NttOptions plain = settled(
      {.field = options.field, .in_order = options.in_order, .out_order = options.out_order}, problem);
  return {problem.result, options.field.is_wide(),
          [plain, blowup, use = options.coefficients](Runner& runner, std::span<const Array> inputs,
                                                      const Array& out, bool /*inverse*/) {
            extend(runner, plain, blowup, use, inputs[0], out);
          }};
}

}  // namespace papilio::mpi
